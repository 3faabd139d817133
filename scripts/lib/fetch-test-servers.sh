# shellcheck shell=bash
# What the hosting tests need and Debian 12 lacks. Nothing is installed. Needs common.sh and fetch-wordpress.sh.

# fetch_second_php: makes sure that .cache/php-8.4 holds Debian 13's PHP, laid out to be mounted as /usr/local.
fetch_second_php() (
  local folder=${root:?}/.cache/php-8.4 package program extension libraries loader
  [[ ! -d $folder ]] || return 0

  say "Fetching PHP 8.4 from Debian's packages..."
  local work=$folder.partial
  rm -rf "$work"
  use_suite "$work/apt" trixie
  apt-get -c "$work/apt/apt.conf" -qq -o Debug::NoLocking=true --download-only --no-install-recommends --yes \
    install php8.4-{fpm,cli,mysql,xml,mbstring} >&2
  mkdir -p "$work"/{bin,sbin,conf.d}
  for package in "$work"/apt/cache/archives/*.deb; do
    dpkg-deb --extract "$package" "$work/debian"
  done
  rm -rf "$work/apt"

  # It needs a newer C library than this system's, and so runs under that library's own loader.
  libraries=usr/lib/$(gcc -print-multiarch)
  loader=$(cd "$work/debian" && echo "$libraries"/ld-linux*.so.*)
  {
    echo "extension_dir = /usr/local/debian/$(cd "$work/debian" && echo usr/lib/php/20*)"
    for extension in mysqlnd mysqli ctype fileinfo iconv phar posix tokenizer mbstring xml dom simplexml; do
      echo "extension = $extension"
    done
  } >"$work/conf.d/extensions.ini"
  for program in bin/php8.4 sbin/php-fpm8.4; do
    cat >"$work/$program" <<SCRIPT
#!/bin/sh
export PHP_INI_SCAN_DIR=/usr/local/conf.d:/etc/platen/php.d
exec /usr/local/debian/$loader --library-path /usr/local/debian/$libraries /usr/local/debian/usr/$program "\$@"
SCRIPT
  done
  chmod -R a+rX "$work"
  chmod 755 "$work"/bin/* "$work"/sbin/*
  mv "$work" "$folder"
)

# fetch_s3_server: makes sure that .cache/seaweedfs/bin/weed is there.
fetch_s3_server() {
  [[ ! -x ${root:?}/.cache/seaweedfs/bin/weed ]] || return 0
  command -v micromamba >/dev/null || die "The tests' S3 server, SeaweedFS, comes from conda-forge: install micromamba."
  say "Fetching SeaweedFS from conda-forge..."
  micromamba create --yes --quiet --prefix "$root/.cache/seaweedfs" --channel conda-forge seaweedfs=4.18 >&2
}

# shellcheck shell=bash
# Gets WordPress from Debian's packages without installing them or touching the system's apt state.
# Needs common.sh.

# The mirror that this machine already uses for Debian 12.
debian_mirror() {
  # shellcheck disable=SC2016  # apt's placeholders, not the shell's.
  apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
    awk '!found && $1 ~ /^(bookworm|(old)*stable)$/ && $2 ~ /debian/ { sub(/\/$/, "", $2); print $2; found = 1 }'
}

# use_suite FOLDER SUITE: makes FOLDER/apt.conf, with which apt sees that suite alone, and nothing as installed.
use_suite() {
  local folder=$1 suite=$2 mirror
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || die "apt's sources name no Debian 12 mirror, so its packages cannot be fetched."

  mkdir -p "$folder/lists/partial" "$folder/cache" "$folder/none"
  : >"$folder/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$folder/sources.list"
  cat >"$folder/apt.conf" <<EOF
Dir::Etc::sourcelist "$folder/sources.list";
Dir::Etc::sourceparts "$folder/none";
Dir::State::lists "$folder/lists";
Dir::State::status "$folder/status";
Dir::Cache "$folder/cache";
APT::Default-Release "";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Acquire::Retries "3";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
EOF
  apt-get -c "$folder/apt.conf" -qq --error-on=any update >&2
}

# download_packages FOLDER SUITE PACKAGE...: leaves the .deb files in FOLDER.
download_packages() {
  local folder=$1
  use_suite "$folder" "$2"
  shift 2
  (cd "$folder" && apt-get -c "$folder/apt.conf" -qq download "$@" >&2)
}

# unpack_wordpress FOLDER: makes FOLDER/wordpress, a plain WordPress tree, of the packages in FOLDER.
unpack_wordpress() {
  local folder=$1 package link
  for package in "$folder"/*.deb; do
    dpkg-deb --extract "$package" "$folder/tree"
  done
  local source=$folder/tree/usr/share/wordpress
  rm -f "$source/wp-config.php" "$source/.htaccess"
  # Debian replaces bundled libraries with links to its own packages. Absolute ones must stay in this tree.
  while IFS= read -r -d '' link; do
    if [[ -e $folder/tree$(readlink "$link") ]]; then
      ln -sfn "$folder/tree$(readlink "$link")" "$link"
    fi
  done < <(find "$folder/tree" -lname '/*' -print0)
  find "$source" -xtype l -delete
  cp -RL --preserve=timestamps "$source" "$folder/wordpress"
}

# fetch_wordpress VERSION: makes sure that .cache/wordpress/VERSION holds that WordPress.
fetch_wordpress() (
  local version=$1 cache=${root:?}/.cache/wordpress suite theme found
  case $version in
    7.1) suite=unstable theme=twentytwentyfive ;;
    6.1) suite=bookworm theme=twentytwentythree ;;
    *) die "WordPress $version is not available: choose 7.1 or 6.1." ;;
  esac

  # Several sites may start at once: one fetches and the rest wait.
  mkdir -p "$cache"
  exec 9>"$cache/$version.lock"
  flock 9
  [[ ! -d $cache/$version ]] || return 0

  say "Fetching WordPress $version from Debian's packages..."
  local work=$cache/$version.partial
  rm -rf "$work"
  download_packages "$work" "$suite" wordpress "wordpress-theme-$theme" \
    libphp-phpmailer php-getid3 libjs-underscore libjs-lodash libjs-cropper libjs-jquery-ui
  unpack_wordpress "$work"

  found=$(sed -n "s/^\$wp_version = '\(.*\)';/\1/p" "$work/wordpress/wp-includes/version.php")
  if [[ $found != "$version" && $found != "$version".* ]]; then
    say "warning: Debian $suite now has WordPress $found, which is used in place of $version."
  fi
  mv "$work/wordpress" "$cache/$version"
  rm -rf "$work"
)

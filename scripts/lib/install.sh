# shellcheck shell=bash
# Installs what is missing on Debian 12, and does nothing when all is there. Needs common.sh.

build_packages=(
  g++ cmake ninja-build ccache mold pkg-config ca-certificates
  libboost1.81-dev libboost-json1.81-dev libvalijson-dev libre2-dev libcpp-jwt-dev nlohmann-json3-dev libcli11-dev
  libtomlplusplus-dev libfmt-dev libspdlog-dev libdtl-dev libutf8proc-dev libmagic-dev libcurl4-openssl-dev
  libsodium-dev libssl-dev libsqlite3-dev libgumbo-dev libarchive-dev libseccomp-dev libgeoip-dev
  liboath-dev libqrencode-dev libpq-dev libcrypt-dev
)
site_packages=(mariadb-server-core php8.2-{fpm,cli,mysql,gd,xml,mbstring,curl,zip,intl} curl ca-certificates)
hosting_packages=(
  runit bubblewrap restic msmtp socat procps mariadb-client rsync rclone openssh-client geoip-database nftables
)
browser_packages=()
server_packages=(pebble python3-pyftpdlib openssl iproute2)
fleet_packages=(
  openssh-server sudo postfix opendkim proftpd-core proftpd-mod-crypto lego
  dnsmasq-base python3-aiosmtpd python3-dkim mmdebstrap systemd systemd-container
)
packaging_packages=(dpkg-dev file)
test_packages=(libgtest-dev libgmock-dev sqlite3 postgresql-15 tzdata wrk)
fuzz_packages=(clang-19 libclang-rt-19-dev llvm-19)
lint_packages=(clang-tidy-19 clang-format-19 shellcheck php8.2-cli php8.2-xml php-codesniffer)

# These often come from outside apt, and Debian's package would then clash with the user's own.
command -v caddy >/dev/null || site_packages+=(caddy)
command -v npm >/dev/null || build_packages+=(nodejs npm)
# Chromium needs a session bus. Left to choose one, apt would bring in the system bus and make systemd the init.
command -v chromium >/dev/null || browser_packages+=(chromium dbus-x11)

is_installed() {
  [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# install_packages GROUP...: the groups are build, site, hosting (which includes site), browser, servers (for
# hosted sites to talk to in tests), fleet (what the tests of many servers add), packaging, test, fuzz and lint.
install_packages() {
  local group package wanted=() missing=()
  command -v apt-get >/dev/null || die "This script needs Debian 12."
  for group in "$@"; do
    case $group in
      build) wanted+=("${build_packages[@]}") ;;
      site) wanted+=("${site_packages[@]}") ;;
      hosting) wanted+=("${site_packages[@]}" "${hosting_packages[@]}") ;;
      browser) wanted+=("${browser_packages[@]}") ;;
      servers) wanted+=("${server_packages[@]}") ;;
      fleet) wanted+=("${fleet_packages[@]}") ;;
      packaging) wanted+=("${packaging_packages[@]}") ;;
      test) wanted+=("${test_packages[@]}") ;;
      fuzz) wanted+=("${fuzz_packages[@]}") ;;
      lint) wanted+=("${lint_packages[@]}") ;;
      *) die "There is no group of packages named $group." ;;
    esac
  done
  for package in $(printf '%s\n' "${wanted[@]}" | sort -u); do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  say "Installing ${missing[*]}..."
  if ((EUID == 0)); then
    "${root:?}/scripts/lib/apt-install" "${missing[@]}" >&2
  elif command -v sudo >/dev/null; then
    sudo "$root/scripts/lib/apt-install" "${missing[@]}" >&2
  else
    die "Installing needs root or sudo. As root, run: $root/scripts/lib/apt-install ${missing[*]}"
  fi
}

# Among them is the Node that runs the tests: Debian 12's is too old for the conformance suite.
install_node_modules() {
  local installed=$root/node_modules/.installed-lock.json
  cmp --silent "$root/package-lock.json" "$installed" && return
  say "Installing the Node packages..."
  (cd "$root" && npm ci --include=dev --no-audit --no-fund --loglevel=error >&2)
  cp "$root/package-lock.json" "$installed"
}

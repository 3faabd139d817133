# shellcheck shell=bash
# What every script needs: the project's folder, and messages.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# Debian keeps the servers in /usr/sbin, which an ordinary user's PATH lacks.
export PATH="$PATH:/usr/sbin:/sbin"
# shellcheck disable=SC2034  # The scripts that source this file read it.
readonly root

# Progress goes to standard error, so that standard output holds results alone.
say() {
  printf '%s\n' "$*" >&2
}

die() {
  say "error: $*"
  exit 1
}

# shellcheck shell=bash
# Builds into build/. Needs common.sh.

# The program alone. A tree that was set up with tests stays so, which spares a rebuild.
build_program() (
  cd "${root:?}" || exit
  say "Building Platen..."
  [[ -f build/build.ninja ]] || cmake --preset default --log-level=WARNING -DPLATEN_TESTS=OFF >&2
  cmake --build --preset default --target platen >&2
)

# build_with_tests TARGET...: `all` is everything.
build_with_tests() (
  cd "$root" || exit
  say "Building Platen and its tests..."
  cmake --preset default --log-level=WARNING -DPLATEN_TESTS=ON >&2
  cmake --build --preset default --target "$@" >&2
)

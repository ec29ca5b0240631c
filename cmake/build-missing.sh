#!/bin/sh
# Builds the built-in plugin of this name if it is missing, or with no name all that are.
# The host of a build tree calls it.
set -eu
folder=$(dirname "$0")
missing=
# shellcheck disable=SC2043 # CMake fills the names in
for name in @plugins@; do
  [ "${1:-$name}" != "$name" ] || [ -e "$folder/lib$name.so" ] || missing="$missing $name"
done
[ -n "$missing" ] || exit 0
echo "Building, for its first use:$missing"
# shellcheck disable=SC2086 # each name is a word
exec flock "$0" "@CMAKE_COMMAND@" --build "@PROJECT_BINARY_DIR@" \
  --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target $missing

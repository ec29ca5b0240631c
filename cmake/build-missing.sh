#!/bin/sh
# Builds the built-in plugin of this name if it is missing, or with no name all that are.
# The host of a build tree calls it, and so does installing.
set -eu
folder=$(dirname "$0")
missing='' wanted=''
# shellcheck disable=SC2043 # CMake fills the names in
for name in @plugin_names@; do
  [ ! -e "$folder/lib$name.so" ] || continue
  missing="$missing $name"
  [ "${1:-$name}" != "$name" ] || wanted="$wanted $name"
done
[ -n "$missing" ] || exit 0
[ -n "$wanted" ] || { echo "These plugins are built on their first use:$missing" && exit 0; }
echo "Building, for its first use:$wanted"
# shellcheck disable=SC2086 # each name is a word
exec flock "$0" "@CMAKE_COMMAND@" --build "@PROJECT_BINARY_DIR@" \
  --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target $wanted

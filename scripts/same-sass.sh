#!/usr/bin/env bash
# Checks that each file assembles to the same SASS as typed, aligned and compact. Run it as ./x same-sass.
set -euo pipefail

# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

ptxplore=$1
shift
for tool in ptxas cuobjdump nvdisasm; do
  have "$tool" || die "$tool is not on PATH. It comes with the CUDA toolkit."
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Cubins with line information differ whenever white space does, so this prints their SASS.
sass() {
  # shellcheck disable=SC2086
  ptxas $options "$1" -o "$work/cubin" 2>"$work/log" && cuobjdump -sass "$work/cubin"
}

# Leaves in $options the first that ptxas takes the file with. It has dropped old targets, and separate
# compilation (-c), which allows external symbols, came with PTX 3.1.
assemble_as_typed() {
  local target
  target=$(sed -n 's/.*\.target[^/]*\(sm_[0-9]*[af]\{0,1\}\).*/\1/p' "$1" | sed -n 1p)
  for options in "-arch $target -c" "-arch $target" -c ''; do
    sass "$1" >"$work/typed" && return
  done
  return 1
}

same=0 different=0 skipped=0
for file in "$@"; do
  [ -f "$file" ] || die "$file is missing."
  if ! assemble_as_typed "$file"; then
    echo "skipped, since ptxas refuses it: $file"
    skipped=$((skipped + 1))
    continue
  fi
  is_same=true
  for style in '' --compact; do
    if ! "$ptxplore" fmt ${style:+"$style"} "$file" >"$work/printed.ptx" ||
      ! sass "$work/printed.ptx" >"$work/printed" || ! cmp -s "$work/typed" "$work/printed"; then
      echo "DIFFERENT after fmt $style: $file"
      sed -n 1,3p "$work/log"
      is_same=false
    fi
  done
  if $is_same; then same=$((same + 1)); else different=$((different + 1)); fi
done

echo "$same the same, $different different, $skipped skipped"
[ "$different" = 0 ] && [ "$same" -gt 0 ]

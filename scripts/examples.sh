#!/usr/bin/env bash
# Compiles each public/examples/ID.cu to ID.ptx with the nvcc on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/common.sh

for tool in nvcc ptxas; do
  have $tool || die "$tool is not on PATH. It comes with the CUDA toolkit, and needs no GPU."
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd public/examples

for source in *.cu; do
  id=${source%.cu}
  grep -q "\"id\": *\"$id\"" index.json || die "public/examples/index.json does not list $id."
  say "Compiling $source"
  arch=$(sed -n 's|^//.*Needs \(sm_[0-9a-z]*\)\..*|\1|p' "$source")
  # The names of inlined static functions hold a hash of the source's absolute path, unless the
  # front end (cicc) is given another path to hash.
  nvcc -ccbin "${NVCC_CCBIN:-g++}" -ptx -lineinfo -arch="${arch:-sm_80}" \
    -Xcicc --orig_src_path_name -Xcicc "$source" "$source" -o "$scratch/raw.ptx"
  # nvcc records absolute paths. Base names are the same on every machine.
  sed -E 's|^([[:space:]]*\.file[[:space:]]+[0-9]+[[:space:]]+")[^"]*/|\1|' \
    "$scratch/raw.ptx" >"$scratch/$id.ptx"
  ptxas -arch="${arch:-sm_80}" "$scratch/$id.ptx" -o /dev/null
  cp "$scratch/$id.ptx" "$id.ptx"
done

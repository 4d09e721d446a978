#!/usr/bin/env bash
# Records what NVIDIA's tools say of tests/fixtures/cost/spill.cu, and what their occupancy calculator answers.
set -euo pipefail
cd tests/fixtures/cost
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

nvcc -ptx -lineinfo -arch sm_80 spill.cu -o - | sed "s|$PWD/||" >spill.ptx
for target in sm_80 sm_90a; do
  ptxas -v -arch $target spill.ptx -o $target.cubin 2>&1 | grep -v 'Compile time' >$target.log
  { echo "arch = $target" && cuobjdump -res-usage $target.cubin; } >$target.usage
done
ptxas -lineinfo -arch sm_80 spill.ptx -o "$scratch/lines.cubin"
nvdisasm --print-code --print-line-info-ptx "$scratch/lines.cubin" >ptx-lines.sass
nvdisasm --print-code --print-line-info "$scratch/lines.cubin" >source-lines.sass
cuobjdump -sass -fun calls sm_80.cubin >no-lines.sass

nvcc --cudart none occupancy.cpp -o "$scratch/occupancy"
"$scratch/occupancy" >occupancy.tsv

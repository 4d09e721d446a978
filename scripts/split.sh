#!/usr/bin/env bash
# Replaces the page's wasm in dist/ by a first part and the parts that load on first use. Trunk cannot do this itself.
set -euo pipefail

target=${CARGO_TARGET_DIR:-target}
parts=$target/split
rm -rf "$parts"
wasm-split-cli "$target/wasm32-unknown-unknown/web/ptxplore_app.wasm" "$parts" --out-name ptxplore-app
wasm-bindgen "$parts/ptxplore-app.wasm" --target web --out-dir "$parts" --no-typescript --no-demangle --keep-lld-exports
node scripts/compact-wasm/imports.mjs "$parts/ptxplore-app_bg.wasm" "$parts/ptxplore-app.js"
rm "$parts/ptxplore-app.wasm" dist/*.wasm

# The parts of one build work only with each other, so their names carry its checksum. A tab that was opened before an
# update then never gets a newer one.
stamp=$(cat "$parts"/*.wasm | cksum | cut -d ' ' -f 1)
stamped() { sed -E "s/\.wasm([\"'])/.$stamp.wasm\1/g; s/(from\"\.\/__wasm_split)\.js/\1.$stamp.js/g"; }
pairs=()
for part in "$parts"/*.wasm; do pairs+=("$part" "dist/$(basename "$part" .wasm).$stamp.wasm"); done
node scripts/compact-wasm/main.mjs "${pairs[@]}"
npx esbuild --minify --log-level=error <"$parts/ptxplore-app.js" | stamped >dist/ptxplore-app.js
node scripts/compact-wasm/pack.mjs "$parts/__wasm_split.js" dist "$stamp" |
  npx esbuild --minify --log-level=error | stamped >"dist/__wasm_split.$stamp.js"
page=$(stamped <dist/index.html)
printf '%s\n' "$page" >dist/index.html

#!/usr/bin/env bash
# Replaces the page's wasm in dist/ by a first part and the parts that load on first use. Trunk cannot do this itself.
set -euo pipefail

target=${CARGO_TARGET_DIR:-target}
parts=$target/split
rm -rf "$parts"
wasm-split-cli "$target/wasm32-unknown-unknown/web/ptxplore_app.wasm" "$parts" --out-name ptxplore-app
wasm-bindgen "$parts/ptxplore-app.wasm" --target web --out-dir "$parts" --no-typescript --no-demangle --keep-lld-exports
rm "$parts/ptxplore-app.wasm"
for part in "$parts"/*.wasm; do node_modules/.bin/wasm-strip "$part" -o "dist/${part##*/}"; done
npx esbuild "$parts"/*.js --minify --outdir=dist --log-level=error

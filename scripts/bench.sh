# shellcheck shell=bash
# Runs the benchmarks of docs/performance.md. Builds on toolchain.sh and test-setup.sh.

SENTRYWARD_VERSION=0.1.1

# Prints the path of the hazard checker's peer, which is installed into a virtual environment of its own.
find_sentryward() {
  local dir=$CACHE/sentryward-$SENTRYWARD_VERSION
  [ -x "$dir/bin/sentryward" ] ||
    { python3 -m venv "$dir" && "$dir/bin/pip" install --quiet "sentryward==$SENTRYWARD_VERSION"; } >&2 || return 1
  echo "$dir/bin/sentryward"
}

# run_benchmarks [native|page] [ARGS]: ARGS go to Playwright, as in `page -g opening`.
run_benchmarks() {
  local part=${1:-all} target=${CARGO_TARGET_DIR:-$root/target} nvcc sentryward
  [[ $part =~ ^(all|native|page)$ ]] || bad_usage "bench takes native or page."
  export PTXPLORE_SHARED=${PTXPLORE_SHARED:-$(dirname "$root")/shared}
  export PTXPLORE_USUAL=$PTXPLORE_SHARED/corpus/nvcc/thrust_sort_scan.sm_80.ptx
  [ -f "$PTXPLORE_USUAL" ] || die "$PTXPLORE_USUAL is missing. Set PTXPLORE_SHARED to the shared test data."
  if [ "$part" = native ]; then setup_native; else setup_page; fi
  nvcc=$(find_nvcc) || die "The benchmarks need nvcc and ptxas on PATH, or a conda to install them."
  setup_large_module
  PTXPLORE_HUGE=$(compiled_module huge) || die "The benchmarks need ${NVCC_CCBIN:-g++} to compile their inputs."
  export PTXPLORE_HUGE PTXPLORE_BENCH=$target/bench/release/ptxplore-bench PTXPLORE_TIMING=$target/timing
  run cargo build --locked --release --manifest-path bench/Cargo.toml --target-dir "$target/bench"
  export PTXPLORE_MATMUL=$target/bench/matmul
  run cc -O1 bench/matmul.c -o "$PTXPLORE_MATMUL"

  if [ "$part" != page ]; then
    run cargo build --locked --release -p ptxplore
    run "$PTXPLORE_BENCH" parse "$PTXPLORE_USUAL"
    run "$PTXPLORE_BENCH" check "$target/release/ptxplore" "$(dirname "$nvcc")/ptxas" \
      "$PTXPLORE_USUAL" "$PTXPLORE_LARGE" "$PTXPLORE_HUGE"
    [ -z "${PTXPLORE_BASELINE:-}" ] ||
      run "$PTXPLORE_BENCH" baseline "$target/release/ptxplore" "$PTXPLORE_BASELINE/target/release/ptxplore" \
        "$PTXPLORE_USUAL" "$PTXPLORE_LARGE" "$PTXPLORE_HUGE"
    run "$PTXPLORE_BENCH" keystroke "$PTXPLORE_LARGE"
    run "$PTXPLORE_BENCH" lsp "$target/release/ptxplore" "$PTXPLORE_LARGE"
    run "$PTXPLORE_BENCH" values "$PTXPLORE_USUAL" "$PTXPLORE_LARGE" "$PTXPLORE_HUGE"
    run "$PTXPLORE_BENCH" layout
    run "$PTXPLORE_BENCH" run "$PTXPLORE_MATMUL"
    run "$PTXPLORE_BENCH" modern "$PTXPLORE_SHARED/modern"
    sentryward=$(find_sentryward) || die "The benchmarks need Python 3.10 or newer, with venv, to install sentryward."
    run "$PTXPLORE_BENCH" hazards "$target/release/ptxplore" "$sentryward" "$PTXPLORE_SHARED/hazards"
  fi
  if [ "$part" != native ]; then
    setup_browser
    build_site
    run cargo build --locked -p ptxplore-api --example timing --target "$WASM" --profile web
    run wasm-bindgen "$target/$WASM/web/examples/timing.wasm" --target no-modules --out-dir "$PTXPLORE_TIMING"
    run npx playwright test --config bench/page "${@:2}"
  fi
}

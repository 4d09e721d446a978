#!/usr/bin/env bash
# Sets up, serves, builds and tests PTX Explorer. See docs/development.md.
set -euo pipefail
# Some installers catch Ctrl-C and just fail, which must not start the next way of installing.
trap 'exit 130' INT

root=$(CDPATH='' cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/common.sh
. "$root/scripts/common.sh"
# shellcheck source=scripts/toolchain.sh
. "$root/scripts/toolchain.sh"
# shellcheck source=scripts/test-setup.sh
. "$root/scripts/test-setup.sh"
# shellcheck source=scripts/bench.sh
. "$root/scripts/bench.sh"
# shellcheck source=scripts/fuzz.sh
. "$root/scripts/fuzz.sh"
make_absolute PTXPLORE_SHARED PTXPLORE_LARGE
caller=$PWD
cd "$root"

usage() {
  cat <<'EOF'
Usage: ./x COMMAND

  serve [ARGS]  Serve the explorer and rebuild it on every change; ARGS go to trunk serve
  build         Write the static site to dist/
  package       Write the JavaScript package's tarball to web/api/build/
  test          Run every check: format, lints, Rust tests, docs and browser tests
  bench [native|page]
                Measure every figure of docs/performance.md; needs the shared test data
  fuzz TARGET [MINUTES]
                Fuzz read, run or link, by default for 20 minutes; needs a C++ compiler
  examples      Compile public/examples/*.cu to PTX; needs nvcc
  same-sass [FILES]
                Check that formatting changes no SASS, by default in the shared corpus; needs ptxas
  verdicts      Ask ptxas about the cases in tests/conformance/modules/; --write records its answers
  assemble      Put the examples of the reference and the lessons through ptxas

serve, build, package, test, bench and fuzz install the tools they need. See docs/development.md.
EOF
}

build_site() {
  setup_wasm_split
  run trunk build --release --cargo-profile web --features split
  run bash scripts/split.sh
  run node scripts/package.mjs
  mkdir -p dist/api
  cp web/api/build/package/{*.js,LICENSE-*} dist/api/
}

# Optimising the page keeps one core busy for minutes, so it gets a head start. build_site shows any error.
precompile_page() {
  cargo build -p ptxplore-app --target "$WASM" --profile web --features split >/dev/null 2>&1 &
  trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
}

run_tests() {
  setup_page
  require_linters
  precompile_page
  setup_browser
  setup_large_module

  local bench=(--manifest-path bench/Cargo.toml) fuzz=(--manifest-path fuzz/Cargo.toml)
  run cargo fmt --all --check
  run cargo fmt "${bench[@]}" --check
  run cargo fmt "${fuzz[@]}" --check
  run cargo clippy --all-targets -- -D warnings
  run cargo clippy -p ptxplore-app -p ptxplore-api --target "$WASM" --all-targets -- -D warnings
  run cargo clippy "${bench[@]}" --target-dir "${CARGO_TARGET_DIR:-target}" --all-targets -- -D warnings
  run cargo clippy "${fuzz[@]}" --target-dir "${CARGO_TARGET_DIR:-target}" --no-default-features -- -D warnings
  run cargo build -p ptxplore-core --no-default-features --features serde,demangle,explain,sim --target "$WASM" \
    --config profile.dev.package.ptxplore-core.opt-level=0
  run cargo clippy -p ptxplore-core --no-default-features -- -D warnings
  run cargo test
  RUSTDOCFLAGS="${RUSTDOCFLAGS:-} -D warnings" run cargo doc --no-deps -p ptxplore-core --all-features
  run npm run lint
  run npm run typecheck
  build_site
  run node --test tests/package/*.test.js
  run npm test
}

run_same_sass() {
  local file files=() corpus=${PTXPLORE_SHARED:-$(dirname "$root")/shared}/corpus
  for file in "$@"; do
    case $file in /*) files+=("$file") ;; *) files+=("$caller/$file") ;; esac
  done
  if [ $# = 0 ]; then
    [ -f "$corpus/MANIFEST.tsv" ] || die "$corpus is missing. Name some files, or set PTXPLORE_SHARED."
    while read -r file _; do files+=("$corpus/$file"); done < <(sed 1d "$corpus/MANIFEST.tsv")
  fi
  setup_native
  run cargo build -p ptxplore
  bash scripts/same-sass.sh "${CARGO_TARGET_DIR:-target}/debug/ptxplore" "${files[@]}"
}

run_assemble() {
  local modules=${CARGO_TARGET_DIR:-target}/site-modules
  setup_native
  rm -rf "$modules"
  run cargo run --bin ptxplore-site -- --modules "$modules"
  node scripts/assemble.mjs "$modules"
}

bad_usage() {
  printf 'error: %s\n\n' "$*" >&2
  usage >&2
  exit 2
}

command=${1:-help}
[ $# -le 1 ] || [[ $command =~ ^(serve|bench|fuzz|same-sass|verdicts)$ ]] || bad_usage "$command takes no arguments."
case $command in
  serve)
    shift
    setup_page
    exec trunk serve --cargo-profile web-dev "$@"
    ;;
  build)
    setup_page
    build_site
    ;;
  package)
    setup_page
    run node scripts/package.mjs
    ;;
  test) run_tests ;;
  bench) run_benchmarks "${@:2}" ;;
  fuzz) run_fuzzer "${@:2}" ;;
  examples) exec bash scripts/examples.sh ;;
  same-sass) run_same_sass "${@:2}" ;;
  verdicts) exec node scripts/verdicts.mjs "${@:2}" ;;
  assemble) run_assemble ;;
  help | -h | --help) usage ;;
  *) bad_usage "there is no command '$command'." ;;
esac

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
# shellcheck source=scripts/test.sh
. "$root/scripts/test.sh"
# shellcheck source=scripts/bench.sh
. "$root/scripts/bench.sh"
# shellcheck source=scripts/fuzz.sh
. "$root/scripts/fuzz.sh"
# shellcheck source=scripts/editors.sh
. "$root/scripts/editors.sh"
# shellcheck source=scripts/python.sh
. "$root/scripts/python.sh"
make_absolute PTXPLORE_BASELINE PTXPLORE_SHARED PTXPLORE_LARGE PTXPLORE_SITE
caller=$PWD
cd "$root"

usage() {
  cat <<'EOF'
Usage: ./x COMMAND

  serve [ARGS]  Serve the explorer and rebuild it on every change; ARGS go to trunk serve
  build         Write the static site to dist/
  package       Write the JavaScript package's tarball to web/api/build/
  extension     Write the VS Code extension to editors/vscode/build/
  wheel         Write the Python package's wheel, with the site in it, to python/build/
  test          Run every check: format, lints, Rust tests, docs and browser tests
  triton        Test the Python package on real Triton kernels
  pip-install   Test the Python package as pip builds it from the last commit
  bench [native|page]
                Measure every figure of docs/performance.md; needs the shared test data
  fuzz TARGET [MINUTES]
                Fuzz read, run, link or intake, by default for 20 minutes; needs a C++ compiler
  examples      Compile public/examples/*.cu to PTX; needs nvcc
  costs         Record what NVIDIA's tools say in tests/fixtures/cost/; needs nvcc and a C++ compiler
  same-sass [FILES]
                Check that formatting changes no SASS, by default in the shared corpus; needs ptxas
  round-trip [--compile] [PATHS]
                Lift, compile and run cases, by default the shared ones; needs nvcc
  verdicts      Ask ptxas about the cases in tests/conformance/modules/; --write records its answers
  assemble      Put the examples of the reference and the lessons through ptxas

serve, build, package, test, bench and fuzz install the tools they need. See docs/development.md.
EOF
}

build_site() {
  setup_wasm_split
  run trunk build --locked --release --cargo-profile web --features split
  run bash scripts/split.sh
  # Naming the page too gives the core the page's features, so that it is not compiled again.
  run node scripts/package.mjs --package ptxplore-app --features ptxplore-app/split
  node scripts/licences.mjs ptxplore-app "$WASM" node_modules/{@codemirror,@lezer,@marijn}/* \
    node_modules/{crelt,style-mod,w3c-keyname} >dist/LICENSE-THIRD-PARTY.txt
  mkdir -p dist/api
  cp web/api/build/package/{*.js,LICENSE-*} dist/api/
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
  run cargo build --locked -p ptxplore
  bash scripts/same-sass.sh "${CARGO_TARGET_DIR:-target}/debug/ptxplore" "${files[@]}"
}

run_round_trip() {
  local path paths=() target=${CARGO_TARGET_DIR:-target}
  for path in "$@"; do
    case $path in /* | --compile) paths+=("$path") ;; *) paths+=("$caller/$path") ;; esac
  done
  if [ $# = 0 ] || [ "$*" = --compile ]; then
    paths+=("${PTXPLORE_SHARED:-$(dirname "$root")/shared}/execution")
  fi
  setup_native
  run cargo build --locked -p ptxplore
  node scripts/round-trip.mjs "$target/debug/ptxplore" "$target/round-trip" "${paths[@]}"
}

run_assemble() {
  local modules=${CARGO_TARGET_DIR:-target}/site-modules
  setup_native
  rm -rf "$modules"
  run cargo run --locked --bin ptxplore-site -- --modules "$modules"
  node scripts/assemble.mjs "$modules"
}

bad_usage() {
  printf 'error: %s\n\n' "$*" >&2
  usage >&2
  exit 2
}

command=${1:-help}
[ $# -le 1 ] || [[ $command =~ ^(serve|bench|fuzz|same-sass|round-trip|verdicts)$ ]] || bad_usage "$command takes no arguments."
case $command in
  serve)
    shift
    setup_page
    exec trunk serve --locked --cargo-profile web-dev "$@"
    ;;
  build)
    setup_page
    build_site
    ;;
  package)
    setup_page
    run node scripts/package.mjs
    ;;
  extension) pack_extension ;;
  wheel) build_wheel ;;
  test) run_tests ;;
  triton) test_triton ;;
  pip-install) test_pip_install ;;
  bench) run_benchmarks "${@:2}" ;;
  fuzz) run_fuzzer "${@:2}" ;;
  examples) exec bash scripts/examples.sh ;;
  costs) exec bash scripts/costs.sh ;;
  same-sass) run_same_sass "${@:2}" ;;
  round-trip) run_round_trip "${@:2}" ;;
  verdicts) exec node scripts/verdicts.mjs "${@:2}" ;;
  assemble) run_assemble ;;
  help | -h | --help) usage ;;
  *) bad_usage "there is no command '$command'." ;;
esac

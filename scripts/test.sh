# shellcheck shell=bash
# The steps of ./x test. Builds on toolchain.sh and test-setup.sh.

setup_test_tools() {
  setup_test_browser
  setup_firefox
  setup_large_module
}

# Optimising the page and the package keeps one core busy for minutes, so they get a head start. build_site shows any error.
precompile_wasm() {
  cargo build --locked --target "$WASM" --profile web -p ptxplore-app -p ptxplore-api --features ptxplore-app/split >/dev/null 2>&1 &
}

check_format() {
  run cargo fmt --all --check
  run cargo fmt --manifest-path bench/Cargo.toml --check
  run cargo fmt --manifest-path fuzz/Cargo.toml --check
}

check_scripts() {
  run npm run lint
  run npm run typecheck
}

# A lint has no use for an optimised build script, which takes five times as long to compile.
clippy() {
  run cargo clippy --locked --target-dir "${CARGO_TARGET_DIR:-target}" \
    --config profile.dev.package.ptxplore-core.opt-level=0 "$@" -- -D warnings
}

# Their tests are in JavaScript, so --all-targets would only lint the same code twice.
# With the profile and features of the site, the macros and build scripts are not compiled again.
lint_web() {
  clippy -p ptxplore-app -p ptxplore-api --target "$WASM" --profile web --features ptxplore-app/split --lib --bins --examples
}

lint_bench_and_fuzz() {
  clippy --manifest-path bench/Cargo.toml --all-targets
  clippy --manifest-path fuzz/Cargo.toml --no-default-features
}

lint_no_std() {
  clippy -p ptxplore-core --no-default-features --features serde,demangle,explain,sim --target "$WASM"
  clippy -p ptxplore-core --no-default-features
}

check_rustdoc() {
  RUSTDOCFLAGS="${RUSTDOCFLAGS:-} -D warnings" run cargo doc --locked --no-deps -p ptxplore-core --all-features
}

run_tests() {
  trap 'kill $(jobs -p) 2>/dev/null || true; print_step_times' EXIT
  step 'Build tools' setup_page
  require_linters
  precompile_wasm
  step 'Browsers and test data' setup_test_tools

  step 'rustfmt' check_format
  step 'JavaScript lints and types' check_scripts
  step 'Python lints and types' lint_python
  step 'Clippy: native crates' clippy --all-targets
  step 'Clippy: bench and fuzz' lint_bench_and_fuzz
  step 'Clippy: core without std' lint_no_std
  step 'Rust tests: compiling' run cargo test --locked --no-run
  step 'Rust tests: running' run cargo test --locked
  step 'Editors' test_editors
  step 'rustdoc' check_rustdoc
  step 'Site and package' build_site
  step 'Clippy: page and package' lint_web
  step 'Package tests' run node --test --test-concurrency=2 tests/package/*.test.js
  step 'Python tests' test_python
  step 'Firefox tests' run npm run test:firefox
  step 'Chromium tests' run npm test
}

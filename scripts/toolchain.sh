# shellcheck shell=bash
# Finds or installs the tools that build the page, and puts them on PATH.

# shellcheck source=scripts/conda.sh
. "$(dirname "${BASH_SOURCE[0]}")/conda.sh"

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/ptx-explorer
make_absolute CACHE
WASM=wasm32-unknown-unknown
# conda-forge has the wasm standard library for only some releases of Rust.
CONDA_RUST_VERSION=1.96.0
TRUNK_VERSION=0.21.14
WASM_SPLIT_VERSION=0.2.4
MIN_NODE_VERSION=20.19

# version_at_least HAVE WANT: compares the major and minor numbers of two versions.
version_at_least() {
  awk -v have="$1" -v want="$2" 'BEGIN {
    split(have, h, "."); split(want, w, ".")
    exit !(h[1] + 0 > w[1] + 0 || (h[1] + 0 == w[1] + 0 && h[2] + 0 >= w[2] + 0))
  }'
}

# Prints the version from a line like "trunk 0.21.14", or nothing if the program does not run.
version_of() {
  { "$1" --version 2>/dev/null || true; } | awk 'NR == 1 { print $2 }'
}

min_rust_version() {
  sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml
}

have_rust() {
  have cargo && version_at_least "$(version_of rustc)" "$(min_rust_version)"
}

have_wasm_std() {
  local std=("$(rustc --print target-libdir --target $WASM)"/libstd-*)
  [ -e "${std[0]}" ]
}

have_trunk() {
  version_at_least "$(version_of trunk)" $TRUNK_VERSION
}

require_linker() {
  have cc || die "Rust needs a C compiler (cc) to link. Install build-essential on Debian or Ubuntu," \
    "or run xcode-select --install on macOS."
}

require_node() {
  if ! have node || ! have npm; then
    die "Node.js $MIN_NODE_VERSION or newer and npm are needed. Install them from https://nodejs.org."
  fi
  local version
  version=$(node --version)
  version_at_least "${version#v}" $MIN_NODE_VERSION ||
    die "Node.js $MIN_NODE_VERSION or newer is needed, and this is $version."
}

# Cargo would take clippy and rustfmt from its home folder first unless that folder is on PATH,
# and they would belong to another Rust.
use_conda_toolchain() {
  PATH=$CACHE/toolchain/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  export PATH
}

# Takes a Rust with the wasm target, and Trunk, from PATH or else from an earlier install.
find_toolchain() {
  export PATH=$CACHE/trunk-$TRUNK_VERSION/bin:$PATH
  if have_rust && have_wasm_std && have_trunk; then
    return 0
  fi
  conda_env_is_whole "$CACHE/toolchain" || return 1

  local path=$PATH
  use_conda_toolchain
  if ! { have_rust && have_wasm_std && have_trunk; }; then
    PATH=$path
    return 1
  fi
}

install_toolchain() {
  if conda_create "$CACHE/toolchain" \
    rust=$CONDA_RUST_VERSION rust-std-$WASM=$CONDA_RUST_VERSION trunk; then
    use_conda_toolchain
    return 0
  fi

  have_rust || die "Rust $(min_rust_version) or newer is needed." \
    "Run rustup update, or install it from https://rustup.rs."
  if ! have_wasm_std; then
    have rustup || die "This Rust has no $WASM target, and there is no rustup to add it." \
      "Install the target the way Rust was installed, or install rustup or micromamba."
    say "Installing Rust's $WASM target with rustup"
    rustup target add $WASM
  fi
  if ! have_trunk; then
    say "Installing Trunk $TRUNK_VERSION into $CACHE/trunk-$TRUNK_VERSION (this takes several minutes)"
    cargo install trunk --version $TRUNK_VERSION --locked --force --root "$CACHE/trunk-$TRUNK_VERSION"
  fi
}

# Such a build runs fast enough, and compiles in a fraction of the time.
install_unoptimised() {
  local install=(env CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false cargo install --debug --force "$@")
  "${install[@]}" --locked && return 0
  # A mirror of the registry can lack a version that the tool's own lock file names.
  say "Installing $1 with its lock file failed. Trying again with the newest versions of its dependencies"
  "${install[@]}"
}

# The program must be of exactly the version of the crate that the page links.
setup_wasm_bindgen() {
  local version
  version=$(sed -n '/^name = "wasm-bindgen"$/ { n; s/^version = "\(.*\)"/\1/p; }' Cargo.lock)
  [ -n "$version" ] || die "Cargo.lock names no version of wasm-bindgen."

  local dir=$CACHE/wasm-bindgen-$version
  export PATH=$dir/bin:$PATH
  if [ "$(version_of wasm-bindgen)" != "$version" ]; then
    say "Installing wasm-bindgen $version into $dir (this takes about two minutes)"
    install_unoptimised wasm-bindgen-cli --version "$version" --bin wasm-bindgen --root "$dir"
  fi
}

setup_wasm_split() {
  local dir=$CACHE/wasm-split-$WASM_SPLIT_VERSION
  export PATH=$dir/bin:$PATH
  if [ ! -x "$dir/bin/wasm-split-cli" ]; then
    say "Installing wasm-split $WASM_SPLIT_VERSION into $dir (this takes about a minute)"
    install_unoptimised wasm_split_cli_support --version $WASM_SPLIT_VERSION --features build-binary --root "$dir"
  fi
}

# npm writes its own copy of the lock file last, so an interrupted install has none.
setup_node_modules() {
  local stamp=node_modules/.package-lock.json
  if [ ! -f $stamp ] || [ package-lock.json -nt $stamp ]; then
    say "Installing npm packages into node_modules"
    npm ci --include=dev --no-audit --no-fund
  fi
}

configure_trunk() {
  # Offline, Trunk downloads no tools. It also runs Cargo offline, so the crates are fetched first.
  export TRUNK_OFFLINE=true TRUNK_SKIP_VERSION_CHECK=true
  cargo fetch --locked
  # Trunk refuses to start when NO_COLOR has any value but true or false.
  if [ -n "${NO_COLOR:-}" ]; then export NO_COLOR=true; else unset NO_COLOR; fi
}

# Sets up everything that building the page needs.
setup_page() {
  require_linker
  require_node
  find_toolchain || install_toolchain
  setup_wasm_bindgen
  setup_node_modules
  configure_trunk
}

# Sets up any Rust that is new enough. The page's is preferred, so that nothing is compiled twice.
setup_native() {
  require_linker
  find_toolchain || have_rust || install_toolchain
}

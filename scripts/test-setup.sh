# shellcheck shell=bash
# Finds or installs what only the tests and benchmarks need. Builds on toolchain.sh.

CUDA_VERSION=13.2

require_linters() {
  cargo clippy --version >/dev/null 2>&1 || die "Clippy is missing. Run: rustup component add clippy"
  cargo fmt --version >/dev/null 2>&1 || die "rustfmt is missing. Run: rustup component add rustfmt"
}

# find_program VARIABLE NAME...: exports the path of the first of the programs that runs.
find_program() {
  local variable=$1 name path
  shift
  for name in "$@"; do
    # On Ubuntu, chromium-browser and firefox can be stubs that only say to install a snap.
    if path=$(command -v "$name") && "$path" --version >/dev/null 2>&1; then
      export "$variable=$path"
      return 0
    fi
  done
  return 1
}

# use_chosen VARIABLE: if the variable is set, makes it the path of the program that it names.
use_chosen() {
  if [ -z "${!1:-}" ]; then
    unset "$1"
    return 1
  fi
  find_program "$1" "${!1}" || die "$1 is '${!1}', which is not a browser that runs."
}

# Installs a Debian package, if this is root on a system that has it.
apt_install() {
  [ "$(id -u)" = 0 ] && have apt-get || return 1
  say "Installing $1 with apt-get"
  # One unreachable source fails the update, and the install may well work without it.
  [ -n "${apt_is_updated:-}" ] || apt-get update -qq || true
  apt_is_updated=true
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$1"
}

find_chromium() {
  find_program PTXPLORE_BROWSER chromium chromium-browser google-chrome \
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'
}

# Exports PTXPLORE_BROWSER, or leaves it unset for Playwright's own Chromium.
setup_browser() {
  if use_chosen PTXPLORE_BROWSER || find_chromium || { apt_install chromium && find_chromium; }; then
    return 0
  fi
  say "Installing Playwright's own Chromium, unless it is there already"
  npx playwright install chromium ||
    die "The browser tests need Chromium or Chrome. Install one, or set PTXPLORE_BROWSER to its path."
}

find_headless_shell() {
  find_program PTXPLORE_BROWSER chromium-headless-shell chrome-headless-shell
}

# The whole browser builds a window for each test, which takes more time than most tests. The headless shell does not.
setup_test_browser() {
  use_chosen PTXPLORE_BROWSER || find_headless_shell ||
    { apt_install chromium-headless-shell && find_headless_shell; } || setup_browser
}

find_firefox() {
  find_program PTXPLORE_FIREFOX firefox firefox-esr /Applications/Firefox.app/Contents/MacOS/firefox
}

find_conda_firefox() {
  local dir=$CACHE/firefox
  conda_env_is_whole "$dir" || conda_create "$dir" firefox || return 1
  find_program PTXPLORE_FIREFOX "$dir/bin/firefox"
}

# Exports PTXPLORE_FIREFOX.
setup_firefox() {
  use_chosen PTXPLORE_FIREFOX || find_firefox || { apt_install firefox-esr && find_firefox; } || find_conda_firefox ||
    die "The tests need Firefox. Install it from https://www.firefox.com or with your package manager," \
      "or set PTXPLORE_FIREFOX to its path."
}

# Prints the path of an nvcc: the one on PATH, or else one from conda-forge.
find_nvcc() {
  command -v nvcc && return 0
  local dir=$CACHE/cuda-$CUDA_VERSION
  conda_env_is_whole "$dir" ||
    conda_create "$dir" cuda-version=$CUDA_VERSION cuda-nvcc-tools cuda-nvcc-impl \
      cuda-cudart-dev cuda-cccl >&2 || return 1
  echo "$dir/bin/nvcc"
}

# compiled_module NAME: prints the path of the PTX of the shared large/NAME.cu, compiled once for each source.
compiled_module() {
  local source=$PTXPLORE_SHARED/large/$1.cu cxx=${NVCC_CCBIN:-g++} module nvcc
  module=$CACHE/$1-$(cksum <"$source" | awk '{ print $1 }').ptx
  if [ ! -f "$module" ]; then
    have "$cxx" && nvcc=$(find_nvcc) || return 1
    say "Compiling $source into $module"
    mkdir -p "$CACHE"
    "$nvcc" -ccbin "$cxx" -std=c++17 -w -ptx -G -arch=sm_80 "$source" -o "$module.partial" >&2 || return 1
    mv "$module.partial" "$module"
  fi
  echo "$module"
}

# With the shared test data, exports PTXPLORE_LARGE: 8.7 MB of PTX.
setup_large_module() {
  if [ -n "${PTXPLORE_LARGE:-}" ]; then
    [ -f "$PTXPLORE_LARGE" ] || die "PTXPLORE_LARGE names $PTXPLORE_LARGE, which is not a file."
    return 0
  fi
  unset PTXPLORE_LARGE
  [ -n "${PTXPLORE_SHARED:-}" ] || return 0
  [ -f "$PTXPLORE_SHARED/large/large.cu" ] || die "$PTXPLORE_SHARED has no large/large.cu. Set PTXPLORE_SHARED to the shared test data."
  if PTXPLORE_LARGE=$(compiled_module large); then
    export PTXPLORE_LARGE
  else
    unset PTXPLORE_LARGE
    say "Leaving PTXPLORE_LARGE unset: the large module needs ${NVCC_CCBIN:-g++}, and nvcc or a conda to install it"
  fi
}

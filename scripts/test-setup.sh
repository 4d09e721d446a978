# shellcheck shell=bash
# Finds or installs what only the tests and benchmarks need. Builds on toolchain.sh.

CUDA_VERSION=13.2

require_linters() {
  cargo clippy --version >/dev/null 2>&1 || die "Clippy is missing. Run: rustup component add clippy"
  cargo fmt --version >/dev/null 2>&1 || die "rustfmt is missing. Run: rustup component add rustfmt"
}

# Exports PTXPLORE_BROWSER if a Chromium or Chrome is installed.
find_browser() {
  local name path
  for name in chromium chromium-browser google-chrome \
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'; do
    # Ubuntu's chromium-browser can be a stub that only says to install a snap.
    if path=$(command -v "$name") && "$path" --version >/dev/null 2>&1; then
      export PTXPLORE_BROWSER=$path
      return 0
    fi
  done
  return 1
}

install_debian_chromium() {
  [ "$(id -u)" = 0 ] && have apt-get || return 1
  say "Installing Chromium with apt-get"
  # One unreachable source fails the update, and the install may well work without it.
  apt-get update -qq || true
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends chromium
}

setup_browser() {
  if [ -n "${PTXPLORE_BROWSER:-}" ]; then
    PTXPLORE_BROWSER=$(command -v "$PTXPLORE_BROWSER") ||
      die "PTXPLORE_BROWSER does not name a program. Set it to the path of Chromium or Chrome."
    return 0
  fi
  unset PTXPLORE_BROWSER
  if find_browser || { install_debian_chromium && find_browser; }; then
    return 0
  fi
  say "Installing Playwright's own Chromium, unless it is there already"
  npx playwright install chromium ||
    die "The browser tests need Chromium or Chrome. Install one, or set PTXPLORE_BROWSER to its path."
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

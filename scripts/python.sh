# shellcheck shell=bash
# Lints, builds and tests the Python package. Builds on toolchain.sh.
# shellcheck disable=SC2030,SC2031 # What reads `scratch` runs inside the subshell that sets it.

MIN_PYTHON_VERSION=3.11
NUMPY=numpy==2.4.6
# mypy reads NumPy's types.
PYTHON_TOOLS=(maturin==1.17.3 mypy==2.5.0 "$NUMPY" ruff==0.17.8)
PYTHON_TEST_PACKAGES=(ml_dtypes==0.7.0 "$NUMPY" pytest==9.2.0)
TRITON_VERSION=3.9.0

# Debian's Python comes without what a virtual environment needs.
python_can_make_environments() {
  version_at_least "$(version_of "$1")" $MIN_PYTHON_VERSION && "$1" -c 'import ensurepip, venv' 2>/dev/null
}

# Sets `python`: the one on PATH, or else one from conda-forge.
setup_python() {
  python=python3
  python_can_make_environments $python && return 0
  python=$CACHE/python/bin/python3
  conda_env_is_whole "$CACHE/python" || conda_create "$CACHE/python" python=3.13 ||
    die "Python $MIN_PYTHON_VERSION or newer is needed, with its venv module (python3-venv on Debian or Ubuntu)."
}

# python_environment NAME PACKAGE...: makes the cache's environment NAME, unless it has just these packages.
python_environment() {
  local dir=$CACHE/$1
  shift
  [ "$(cat "$dir/installed" 2>/dev/null)" = "$*" ] && "$dir/bin/python" -c '' 2>/dev/null && return 0
  setup_python
  say "Installing $* into $dir"
  "$python" -m venv --clear "$dir"
  "$dir/bin/python" -m pip install --quiet --no-compile --disable-pip-version-check "$@"
  echo "$*" >"$dir/installed"
}

# Sets `python_tools` to the folder of their programs.
setup_python_tools() {
  python_environment python-tools "${PYTHON_TOOLS[@]}"
  python_tools=$CACHE/python-tools/bin
}

# make_wheel FOLDER ARGS...: replaces the folder's contents with a wheel. ARGS go to maturin.
make_wheel() {
  setup_python_tools
  rm -rf "$1"
  run "$python_tools/maturin" build --manifest-path python/Cargo.toml --interpreter "$python_tools/python" --out "$@"
}

# This profile has the core that `cargo test` built.
make_test_wheel() {
  make_wheel "$1" --profile dev --compatibility linux --auditwheel skip --compression-level 1
}

# in_new_environment COMMAND...: runs it with `scratch` as a folder outside the checkout, whose `env` is a new
# virtual environment.
in_new_environment() (
  setup_python_tools
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  "$python_tools/python" -m venv --without-pip "$scratch/env"
  "$@"
)

install_in_scratch() {
  run "$python_tools/python" -m pip --python "$scratch/env/bin/python" install --quiet --no-compile \
    --disable-pip-version-check "$@"
}

# run_pytest PYTHON ARGS...: Python would otherwise import the package's source from the current folder.
run_pytest() {
  PYTHONDONTWRITEBYTECODE=1 run "$1" -P -m pytest --quiet -p no:cacheprovider "${@:2}"
}

lint_python() {
  setup_python_tools
  run "$python_tools/ruff" check --no-cache .
  run "$python_tools/ruff" format --no-cache --check .
  (cd python && run "$python_tools/mypy" --cache-dir "$CACHE/python-tools/mypy")
  PYO3_PYTHON=$python_tools/python clippy -p ptxplore-python
}

test_wheel() {
  make_test_wheel "$scratch/wheel"
  install_in_scratch "$scratch"/wheel/*.whl "${PYTHON_TEST_PACKAGES[@]}"
  run_pytest "$scratch/env/bin/python" python/tests --ignore python/tests/triton
  # The native module's stubs can only be compared with it once it is built.
  "$python_tools/python" -m zipfile --extract "$scratch"/wheel/*.whl "$scratch/unpacked"
  (cd "$scratch/unpacked" && run "$python_tools/python" -m mypy.stubtest ptxplore._native)
}

# Needs the site, and a browser.
test_python() {
  in_new_environment test_wheel
}

test_wheel_with_triton() {
  python_environment triton triton==$TRITON_VERSION "${PYTHON_TEST_PACKAGES[@]}"
  make_test_wheel "$scratch/wheel"
  run "$CACHE/triton/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps \
    --target "$scratch/package" "$scratch"/wheel/*.whl
  PYTHONPATH=$scratch/package TRITON_CACHE_DIR=$scratch/triton run_pytest "$CACHE/triton/bin/python" python/tests/triton
}

test_triton() {
  setup_native
  in_new_environment test_wheel_with_triton
}

# The commit has no site, so the tests of `show` are left out.
test_install_from_git() {
  install_in_scratch "git+file://$PWD@$(git rev-parse HEAD)#subdirectory=python" "${PYTHON_TEST_PACKAGES[@]}"
  run_pytest "$scratch/env/bin/python" python/tests --ignore python/tests/triton --ignore python/tests/test_show.py
}

test_pip_install() {
  setup_native
  unset PTXPLORE_SITE
  in_new_environment test_install_from_git
}

build_wheel() {
  if [ -z "${PTXPLORE_SITE:-}" ]; then
    setup_page
    build_site
  else
    setup_native
  fi
  make_wheel python/build --profile release --strip
}

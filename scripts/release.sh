#!/usr/bin/env bash
# The steps of .github/workflows/release.yml. Each adds files to release/, after trying them outside the checkout.
# Unlike the other scripts, it also runs in Git's bash on Windows.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/common.sh
. scripts/common.sh
# shellcheck source=scripts/python.sh
. scripts/python.sh

version=$(cargo pkgid --locked -p ptxplore | sed 's/.*[#@]//')
host=$(rustc -vV | sed -n 's/^host: //p')
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p release
cp public/examples/saxpy.{ptx,launch.json} "$scratch"

check_tag() {
  [ "$1" = "v$version" ] || die "the tag is $1, but Cargo.toml has version $version."
  [ "$(node -p 'require("./editors/vscode/package.json").version')" = "$version" ] ||
    die "editors/vscode/package.json does not have version $version."
}

# `./x test` has built and tried these.
collect_portable() {
  tar -czf "release/ptx-explorer-site-$version.tar.gz" dist
  cp "web/api/build/ptxplore-$version.tgz" release/
  cp editors/vscode/build/ptx-explorer.vsix "release/ptx-explorer-$version.vsix"
}

try_command() (
  cd "$scratch"
  run "$1" check saxpy.ptx
  run "$1" run saxpy.ptx --launch saxpy.launch.json
)

build_binary() {
  local name=ptxplore-$version-$host
  run cargo install --locked --path cli --no-track --root "$scratch"
  mv "$scratch/bin" "$scratch/$name"
  cp LICENSE-MIT LICENSE-APACHE "$scratch/$name"
  node scripts/licences.mjs ptxplore "$host" >"$scratch/$name/LICENSE-THIRD-PARTY"
  try_command "$scratch/$name/ptxplore"
  tar -C "$scratch" -czf "release/$name.tar.gz" "$name"
}

# maturin packs every LICENSE-* of that folder.
write_wheel_licences() {
  node scripts/licences.mjs ptxplore-python "$host" | cat - dist/LICENSE-THIRD-PARTY.txt >python/LICENSE-THIRD-PARTY
}

try_wheel() {
  local bin=$scratch/env/bin
  [[ $host != *windows* ]] || bin=$scratch/env/Scripts
  python3 -m venv "$scratch/env"
  run "$bin/python" -m pip install --quiet python/build/*.whl "${PYTHON_TEST_PACKAGES[@]}"
  try_command "$bin/ptxplore"
  # The other tests need a browser or Unix signals.
  run_pytest "$bin/python" python/tests/test_{analyses,arrays,run,show}.py -k 'not in_a_frame'
  cp python/build/*.whl release/
}

case ${1:-} in
  check-tag) check_tag "${2:-}" ;;
  portable) collect_portable ;;
  binary) build_binary ;;
  wheel-licences) write_wheel_licences ;;
  wheel) try_wheel ;;
  *) die "usage: $0 check-tag TAG | portable | binary | wheel-licences | wheel" ;;
esac

# Builds every package from a tag such as v0.2.0, tries each, and attaches them to a draft release.
# See docs/development.md.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  CARGO_INCREMENTAL: 0

jobs:
  # What is the same on every system. The tests build all three, and install and use the two packages.
  portable:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: bash scripts/release.sh check-tag "$GITHUB_REF_NAME"
      - run: ./x test
      - run: bash scripts/release.sh portable
      - uses: actions/upload-artifact@v4
        with:
          name: release-portable
          path: release/
      - uses: actions/upload-artifact@v4
        with:
          name: site
          path: dist/

  native:
    needs: portable
    strategy:
      fail-fast: false
      matrix:
        # A Linux binary needs the C library of the system that built it, or a newer one.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          name: site
          path: dist/
      - run: bash scripts/release.sh binary
      - run: bash scripts/release.sh wheel-licences
      # On Linux this builds in a container, so that the wheel also suits older systems.
      - uses: PyO3/maturin-action@v1
        with:
          args: --manifest-path python/Cargo.toml --profile release --strip --out python/build
          manylinux: "2_28"
      - run: bash scripts/release.sh wheel
      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ matrix.os }}
          path: release/

  publish:
    needs: native
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: release-*
          merge-multiple: true
      - run: sha256sum -- * | tee "$RUNNER_TEMP/SHA256SUMS"
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag -- * "$RUNNER_TEMP/SHA256SUMS"
        env:
          GH_TOKEN: ${{ github.token }}

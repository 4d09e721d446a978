# shellcheck shell=bash
# Packs the VS Code extension, and tests the editors' side of the language server. Builds on toolchain.sh.

EXTENSION=editors/vscode
# The first with inlay hints.
MIN_NEOVIM_VERSION=0.10

# Writes $EXTENSION/build/ptx-explorer.vsix.
pack_extension() {
  require_node
  local stamp=$EXTENSION/node_modules/.package-lock.json
  if [ ! -f $stamp ] || [ $EXTENSION/package-lock.json -nt $stamp ]; then
    say "Installing npm packages into $EXTENSION/node_modules"
    # The install scripts fetch or compile what only signing and publishing need.
    npm ci --prefix $EXTENSION --include=dev --ignore-scripts --no-audit --no-fund
  fi
  run npm run --prefix $EXTENSION bundle
  run npm run --prefix $EXTENSION pack
}

# Prints the path of a Neovim that is new enough: the one on PATH, or else one from conda-forge.
find_neovim() {
  local version dir=$CACHE/neovim
  version=$(version_of nvim)
  if version_at_least "${version#v}" $MIN_NEOVIM_VERSION; then
    command -v nvim
  else
    conda_env_is_whole "$dir" || conda_create "$dir" "nvim>=$MIN_NEOVIM_VERSION" >&2 || return 1
    echo "$dir/bin/nvim"
  fi
}

# Needs the debug build of ptxplore, and the root's npm packages.
test_editors() {
  local neovim
  neovim=$(find_neovim) ||
    die "The tests need Neovim $MIN_NEOVIM_VERSION or newer on PATH, or a conda to install it. See https://neovim.io."
  pack_extension
  run npm run --prefix $EXTENSION typecheck
  run npx oxlint --deny-warnings $EXTENSION/src $EXTENSION/bundle.mjs
  PTXPLORE_NEOVIM=$neovim run node --test tests/editors/*.test.js
}

# shellcheck shell=bash
# Environments of conda-forge packages, which are used through PATH and never activated.

# Prints the first of micromamba, mamba and conda that is installed.
find_conda() {
  local conda
  for conda in micromamba mamba conda; do
    if have $conda; then
      echo $conda
      return 0
    fi
  done
  return 1
}

# An environment cannot be built aside and moved into place, as its programs record their own path.
# So a marker file lies beside it until it is whole.
conda_env_is_whole() {
  [ -d "$1/conda-meta" ] && [ ! -e "$1.incomplete" ]
}

# conda_create DIR PACKAGE...: replaces DIR with a new environment. Fails if there is no conda.
conda_create() {
  local dir=$1 conda
  shift
  conda=$(find_conda) || return 1
  say "Installing $* from conda-forge into $dir"
  if mkdir -p "$(dirname "$dir")" && touch "$dir.incomplete" && rm -rf "$dir" &&
    "$conda" create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "$@"; then
    rm "$dir.incomplete"
  else
    say "$conda could not install them"
    return 1
  fi
}

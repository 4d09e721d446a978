# shellcheck shell=bash
# Helpers for the scripts behind ./x. All of them must run under macOS's bash 3.2.

have() { command -v "$1" >/dev/null 2>&1; }

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# Shows a command, then runs it.
run() {
  say "$*"
  "$@"
}

# Makes the paths in the named variables absolute, so that they survive a change of directory.
make_absolute() {
  local name
  for name in "$@"; do
    case ${!name:-} in
      '' | /*) ;;
      *) export "$name=$PWD/${!name}" ;;
    esac
  done
}

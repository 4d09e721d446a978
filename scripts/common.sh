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

step_times=

# step NAME COMMAND...: runs the command, and records its time for print_step_times.
step() {
  local name=$1 start=$SECONDS
  shift
  "$@"
  step_times+=$(printf '\n%6d s  %s' $((SECONDS - start)) "$name")
}

print_step_times() {
  printf '\nTime of each finished step:%s\n%6d s  In all\n' "$step_times" "$SECONDS" >&2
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

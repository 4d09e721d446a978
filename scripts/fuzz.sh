# shellcheck shell=bash
# Runs one of the targets in fuzz/ under cargo-fuzz. Builds on toolchain.sh.

LONGEST_INPUT=3000
# A container needs room for its headers.
LONGEST_CONTAINER=12000

# seed_corpus TARGET FOLDER
seed_corpus() {
  mkdir -p "$2"
  if [ "$1" = link ]; then
    cp tests/fixtures/storage/l* public/examples/*.json "$2"
    echo '{"name":"a.ptx","text":"ret;","selection":[0,4],"panes":["run"],"launch":"{}"}' >"$2/link.json"
  elif [ "$1" = intake ]; then
    cp tests/fixtures/intake/* tests/fixtures/cost/*.{cubin,log,sass,usage} "$2"
  else
    find tests public/examples -name '*.ptx' -size -${LONGEST_INPUT}c -exec cp {} "$2" \;
    cargo run --locked --bin ptxplore-site -- --modules "$2"
    # One kernel for each family of instructions, which random changes would hardly find.
    awk -F '\t' -v folder="$2" '$4 == "accept" && !seen[$1]++ {
      file = folder "/" $1 ".ptx"
      print ".entry k(.param .u64 p) { ld.param.u64 %rd1, [p]; mov.u32 %r2, %tid.x;", $6, "}" >file
      close(file)
    }' tests/conformance/cases.tsv
  fi
}

# run_fuzzer TARGET [MINUTES]
run_fuzzer() {
  local target=${1:-} minutes=${2:-20} longest=$LONGEST_INPUT
  [ "$target" != intake ] || longest=$LONGEST_CONTAINER
  [ -f "fuzz/targets/$target.rs" ] || bad_usage "fuzz takes read, run, link or intake."
  setup_native
  export PATH=$PATH:$CACHE/cargo-fuzz/bin
  have cargo-fuzz || run cargo install cargo-fuzz --locked --debug --root "$CACHE/cargo-fuzz"
  [ -d "fuzz/corpus/$target" ] || seed_corpus "$target" "fuzz/corpus/$target"
  # cargo-fuzz has no --locked, so this stops it from changing the lock file.
  cargo fetch --locked --manifest-path fuzz/Cargo.toml
  # The code has no `unsafe` for a sanitizer to watch, and without one a stable Rust will do.
  run cargo fuzz run --sanitizer none --codegen-units 16 "$target" -- \
    -max_total_time=$((60 * minutes)) -max_len=$longest -timeout=10 -rss_limit_mb=2048
}

// Headless Neovim, set up with the lines of the manual and nothing else.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { test } from "node:test";

const here = import.meta.dirname;
const root = resolve(here, "../..");

test("Neovim shows our diagnostics and hints, and applies a fix", (context) => {
  const home = mkdtempSync(join(tmpdir(), "ptxplore-neovim-"));
  context.after(() => rmSync(home, { recursive: true }));
  const [init, kernel] = [join(home, "init.lua"), join(home, "a kernel.ptx")];
  writeFileSync(init, readFileSync(join(root, "docs/editors.md"), "utf8").match(/```lua\n(.*?)```/s)[1]);
  writeFileSync(kernel, readFileSync(join(here, "kernel.ptx"), "utf8").replace("ld.global", "ld.glbal"));

  const PATH = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug") + delimiter + process.env.PATH;
  const run = spawnSync(
    process.env.PTXPLORE_NEOVIM ?? "nvim",
    ["--headless", "-n", "-i", "NONE", "-u", init, kernel, "-c", "luafile neovim.lua", "-c", "cquit"],
    { cwd: here, env: { PATH, HOME: home, LANG: "C.UTF-8" }, encoding: "utf8", timeout: 120_000 },
  );
  assert.equal(run.status, 0, run.error ?? run.stderr);
  const seen = JSON.parse(run.stdout);

  assert.deepEqual(seen.diagnostics, [{ code: "bad-modifier", marked: ".glbal" }]);
  assert.match(seen.broken, /^E .*ld\.glbal\.f32/m);
  assert.match(seen.mended, /ld\.global\.f32 value, \[address\]; x\[32·tid\.x\] ⚠ 32 sectors/);
  assert.doesNotMatch(seen.mended, /^E /m);
  assert.deepEqual(seen.colours, ["property"]);
});

// Puts every module in a folder through ptxas, for the target that the module names.
import { readdirSync, readFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { ptxas } from "./ptxas.mjs";

const folder = process.argv[2] ?? ".";
const newest = Math.max(...ptxas("--list-version").stdout.split(/\s+/).map(Number));
const oldest = Math.min(...Array.from(ptxas("--list-arch").stdout.matchAll(/\d+/g), Number));
const counts = { passed: 0, failed: 0, skipped: 0 };

for (const file of readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ptx")).sort()) {
  const path = join(folder, file);
  const text = readFileSync(path, "utf8");
  if (Number(/\.version\s+(\d+\.\d+)/.exec(text)?.[1]) > newest) {
    counts.skipped += 1;
    continue;
  }
  const [, number, suffix] = /\.target\s+sm_(\d+)([af]?)/.exec(text) ?? ["", oldest, ""];
  const run = ptxas("-arch", `sm_${Math.max(Number(number), oldest)}${suffix}`, path, "-o", devNull);
  counts[run.status === 0 ? "passed" : "failed"] += 1;
  if (run.status !== 0 || run.stderr) console.log(`${file}:\n${run.stderr.trimEnd() || "ptxas crashed"}`);
}
console.log(`${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} too new for this ptxas`);
process.exitCode = counts.failed > 0 ? 1 : 0;

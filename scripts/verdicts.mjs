// Asks ptxas about every case in tests/conformance/modules/, whose README gives the format.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ptxas } from "./ptxas.mjs";

const folder = fileURLToPath(new URL("../tests/conformance/modules/", import.meta.url));
const CASE = /^=== (.*?)(?: \[(\d+\.\d+) (.*)\])?\n(?:--- (.*)\n)?((?:(?!=== ).*\n)*)/gm;
const OLDEST_ARCHITECTURE = 75;

/** @type {(version: string | undefined, target: string) => string} */
function header(version, target) {
  if (!version) return "";
  return `.version ${version}\n.target ${target}\n${Number(version) >= 2.3 ? ".address_size 64\n" : ""}`;
}

/**
 * The highest architecture that the module names, or the oldest that ptxas still assembles for.
 * @param {string} text
 */
function architecture(text) {
  const named = [...text.matchAll(/\b(?:sm|compute)_(\d+)([af]?)\b/g)];
  const usable = named.filter(([, number = ""]) => architectures.includes(number));
  const [, number, suffix] = usable.sort((a, b) => Number(b[1]) - Number(a[1]))[0] ?? ["", OLDEST_ARCHITECTURE, ""];
  return `sm_${number}${suffix}`;
}

/** @param {string} text */
function verdict(text) {
  const path = join(scratch, "case.ptx");
  writeFileSync(path, text);
  /** @param {...string} options */
  const assemble = (...options) => ptxas(...options, "-arch", architecture(text), path, "-o", join(scratch, "out"));
  // A module is valid if it assembles for linking, which PTX has had since 3.1, or as a whole program.
  const canLink = !(Number(/\.version (\d+\.\d+)/.exec(text)?.[1]) < 3.1);
  const linked = canLink ? assemble("-c") : undefined;
  const whole = linked?.status === 0 ? linked : assemble();
  const run = whole.status === 0 ? whole : (linked ?? whole);
  /** @param {RegExp} pattern */
  const first = (pattern) => pattern.exec(run.stderr)?.[1]?.replaceAll(path, "case.ptx").trim();
  if (run.status !== 0) return `reject: ${first(/(?:error|fatal) *: (.*)/) ?? "ptxas crashed"}`;
  const warning = first(/warning *: (.*)/);
  return warning ? `accept: ${warning}` : "accept";
}

const args = process.argv.slice(2);
const shouldWrite = args.includes("--write");
const chosen = args.filter((arg) => arg !== "--write");
const versions = ptxas("--list-version").stdout.split(/\s+/);
const architectures = ptxas("--list-arch").stdout.split(/\s+/);
const newest = Math.max(...versions.map(Number));
const scratch = mkdtempSync(join(tmpdir(), "verdicts-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

const counts = { asked: 0, changed: 0, skipped: 0 };
for (const file of chosen.length > 0 ? chosen : readdirSync(folder).filter((name) => name.endsWith(".txt"))) {
  const before = readFileSync(join(folder, file), "utf8");
  const after = before.replace(CASE, (whole, name, version, target, recorded, body) => {
    if (Number(version) > newest) {
      counts.skipped += 1;
      return whole;
    }
    const found = verdict(header(version, target) + body);
    counts.asked += 1;
    if (found !== recorded) {
      counts.changed += 1;
      console.log(`${file}: ${name}\n  was ${recorded ?? "not recorded"}\n  now ${found}`);
    }
    return `${whole.slice(0, whole.indexOf("\n"))}\n--- ${found}\n${body}`;
  });
  if (shouldWrite) writeFileSync(join(folder, file), after);
}
console.log(`${counts.asked} asked, ${counts.changed} changed, ${counts.skipped} too new for this ptxas`);
process.exitCode = counts.changed > 0 && !shouldWrite ? 1 : 0;

// Lifts each execution case to CUDA C++, compiles that with nvcc, and runs the result on the case's own launch.
// Run it as ./x round-trip. With --compile it only asks whether nvcc and ptxas take the C++.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const [ptxplore = "", work = "", ...rest] = process.argv.slice(2);
const onlyCompiles = rest.includes("--compile");

/**
 * Gives a program's output, and throws its first complaint if it fails.
 * @param {string} program
 * @param {...string} args
 */
function run(program, ...args) {
  const result = spawnSync(program, args, { encoding: "utf8", maxBuffer: 1 << 30 });
  if (result.error) {
    console.error(`error: ${program} is needed on PATH.`);
    process.exit(2);
  }
  const lines = result.stderr.split("\n");
  if (result.status !== 0) throw new Error(`${basename(program)}: ${lines.find((line) => /error/i.test(line)) ?? lines[0]}`);
  return result.stdout;
}

/**
 * Integers of 64 bits do not fit a number, so each integer is kept as its text.
 * @param {string} text
 * @returns {{ buffers: Record<string, (string | number)[]>, tolerance?: number }}
 */
function readBuffers(text) {
  return JSON.parse(text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (word) => (/^-?\d{16,}$/.test(word) ? `"${word}"` : word)));
}

/**
 * @param {string} stem The path of a case, without `.ptx`.
 * @param {string} compiled
 */
function compare(stem, compiled) {
  const launch = `${stem}.launch.json`;
  /** @type {{ args: { buffer?: string, type?: string }[] }} */
  const { args } = JSON.parse(readFileSync(launch, "utf8"));
  const { buffers, tolerance = 0 } = readBuffers(readFileSync(`${stem}.expected.json`, "utf8"));
  const found = readBuffers(run(ptxplore, "run", compiled, "--launch", launch, "--format", "json")).buffers;
  for (const [name, values] of Object.entries(buffers)) {
    const type = args.find((argument) => argument.buffer === name)?.type ?? "";
    const round = type === "f32" ? Math.fround : Number;
    values.forEach((wanted, index) => {
      const value = found[name]?.[index];
      const [a, b] = [round(Number(value)), round(Number(wanted))];
      const isClose = type.includes("f") && (a === b || Math.abs(a - b) <= tolerance * Math.max(Math.abs(a), Math.abs(b)));
      if (value !== wanted && !isClose) throw new Error(`${name}[${index}] is ${value}, expected ${wanted}`);
    });
  }
}

const oldest = Math.min(...Array.from(run("nvcc", "--list-gpu-code").matchAll(/\d+/g), Number));
const files = rest
  .filter((path) => path !== "--compile")
  .flatMap((path) =>
    statSync(path).isDirectory() ? readdirSync(path, { recursive: true, encoding: "utf8" }).map((name) => join(path, name)) : [path],
  )
  .filter((path) => path.endsWith(".ptx") && (onlyCompiles || existsSync(path.replace(/ptx$/, "expected.json"))))
  .sort();
const knownMisses = new Set(readFileSync(new URL("../tests/known-misses/round-trip.txt", import.meta.url), "utf8").split("\n"));
let [failures, surprises] = [0, 0];
for (const file of files) {
  const folder = join(work, basename(dirname(file)));
  const [source, compiled] = [join(folder, basename(file).replace(/ptx$/, "cu")), join(folder, basename(file))];
  const [, number, suffix] = /\.target\s+sm_(\d+)([af]?)/.exec(readFileSync(file, "utf8")) ?? ["", oldest, ""];
  const target = `sm_${Math.max(Number(number), oldest)}${suffix}`;
  const isKnownMiss = !onlyCompiles && knownMisses.has(`${basename(folder)}/${basename(file)}`);
  mkdirSync(folder, { recursive: true });
  try {
    writeFileSync(source, run(ptxplore, "lift", file));
    run("nvcc", "-ptx", "-arch", target, ...(onlyCompiles ? ["-rdc=true"] : []), source, "-o", compiled);
    if (onlyCompiles) run("ptxas", "-c", "-O0", "-arch", target, compiled, "-o", `${compiled}.o`);
    else compare(file.replace(/\.ptx$/, ""), compiled);
    if (isKnownMiss) {
      surprises += 1;
      console.log(`${file}: it is listed as a known miss, but passes`);
    }
  } catch (error) {
    failures += 1;
    surprises += isKnownMiss ? 0 : 1;
    console.log(`${file}${isKnownMiss ? " (known miss)" : ""}: ${error instanceof Error ? error.message : error}`);
  }
}
console.log(`${files.length - failures} of ${files.length} ${onlyCompiles ? "compile" : "give the expected answers"}. The C++ is in ${work}.`);
process.exitCode = surprises > 0 || files.length === 0 ? 1 : 0;

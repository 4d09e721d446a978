import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));
export const fixturePath = (path) => join(checkout, "tests/fixtures/corpus", path);
export const fixture = (path) => readFileSync(fixturePath(path), "utf8");

/** A folder outside the checkout, which goes when the tests end. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "ptxplore-")));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs a program that must succeed, and returns what it prints. */
export function run(cwd, program, ...args) {
  const { status, stdout, stderr, error } = spawnSync(program, args, { cwd, encoding: "utf8", maxBuffer: Infinity });
  assert.equal(status, 0, `${program} ${args.join(" ")}\n${error ?? stdout + stderr}`);
  return stdout;
}

/** Installs the tarball of `./x package` in an empty project, and imports both entry points from there. */
export async function installPackage() {
  const [project, build] = [scratch(), join(checkout, "web/api/build")];
  const tarball = readdirSync(build).find((name) => name.endsWith(".tgz"));
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  run(project, "npm", "install", "--offline", "--no-audit", "--no-fund", join(build, tarball));
  const importer = join(project, "both.js");
  writeFileSync(importer, 'export * as ptx from "ptxplore"; export * as parser from "ptxplore/parser";');
  return { project, ...(await import(pathToFileURL(importer))) };
}

/** Every node of a tree, parents first. */
export function nodesOf(tree) {
  const nodes = tree.modules.flatMap((module) => module.items);
  for (const node of nodes) nodes.push(...(node.children ?? []));
  return nodes;
}

export const kernel = (body) => `.version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\n${body}\n}\n`;

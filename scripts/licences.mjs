// Prints the licences of the libraries that a build holds, with each text once.
// Usage: node scripts/licences.mjs CRATE TARGET [FOLDER OF AN NPM PACKAGE]...
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const [crate = "", target = "", ...npmFolders] = process.argv.slice(2);

/** @type {(...args: string[]) => string} */
const cargo = (...args) => execFileSync("cargo", [...args, "--locked"], { encoding: "utf8", maxBuffer: Infinity });

/** @type {{ packages: { name: string, version: string, source: string | null, manifest_path: string }[] }} */
const { packages } = JSON.parse(cargo("metadata", "--format-version", "1", "--filter-platform", target));
const tree = `\n${cargo("tree", "--package", crate, "--target", target, "--edges", "normal,no-proc-macro", "--prefix", "none")}`;
const crates = packages.filter(({ source, name, version }) => source && tree.includes(`\n${name} v${version}`));
const libraries = [
  ...crates.map(({ name, manifest_path }) => ({ name, folder: dirname(manifest_path) })),
  ...npmFolders.map((folder) => ({ name: folder.replace(/^node_modules\//, ""), folder })),
];

/** @type {Map<string, string[]>} */
const users = new Map();
for (const { name, folder } of libraries) {
  for (const file of readdirSync(folder, { withFileTypes: true })) {
    if (!file.isFile() || !/^licen[cs]e/i.test(file.name)) continue;
    const text = readFileSync(join(folder, file.name), "utf8");
    users.set(text, [...(users.get(text) ?? []), name]);
  }
}
console.log([...users].map(([text, names]) => `==== ${names.join(", ")} ====\n\n${text}`).join("\n"));

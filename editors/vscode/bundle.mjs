// Writes build/: the extension in one file, and the licences of all that is in it.

import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

rmSync("build", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outdir: "build",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
  metafile: true,
  logLevel: "warning",
});

const packages = new Set(Object.keys(metafile.inputs).flatMap((path) => path.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
const licences = ["../..", ...packages].flatMap((folder) => {
  const owner = packages.has(folder) ? folder.split("node_modules/").at(-1) : "PTX Explorer, under either licence";
  const files = readdirSync(folder).filter((name) => /^licen[cs]e/i.test(name));
  if (files.length === 0) throw new Error(`${folder} has no licence file`);
  return files.map((name) => `==== ${owner} ====\n\n${readFileSync(`${folder}/${name}`, "utf8")}`);
});
writeFileSync("build/LICENSE.txt", licences.join("\n"));

// Builds the JavaScript package, and its tarball, in web/api/build/. Run it as ./x package.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { deflateRawSync, gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

const [CRATE, TARGET] = ["ptxplore-api", "wasm32-unknown-unknown"];
const [api, build] = ["web/api", "web/api/build"];
const [generated, staged] = [`${build}/generated`, `${build}/package`];
const entryPoints = { ptxplore: `${api}/ts/index.ts`, parser: `${api}/ts/parser.ts`, "kernels-wasm": `${api}/ts/kernels-wasm.ts` };

/** @type {(path: string) => string} */
const read = (path) => readFileSync(path, "utf8");
/** @type {(program: string, ...args: string[]) => unknown} */
const run = (program, ...args) => execFileSync(program, args, { stdio: "inherit" });
/** @type {(program: string, ...args: string[]) => string} */
const outputOf = (program, ...args) => execFileSync(program, args, { encoding: "utf8", maxBuffer: Infinity });

/**
 * Writes the module that `Wasm` in ts/engine.ts describes, and returns the binary.
 * @param {string} name
 */
function wrap(name) {
  const linked = join(workspace.target_directory, TARGET, "web", `${name}.wasm`);
  const trimming = ["--remove-name-section", "--remove-producers-section", "--omit-default-module-path"];
  run("wasm-bindgen", linked, "--target", "no-modules", ...trimming, "--out-dir", `${generated}/bindgen`);
  /** @param {string} suffix */
  const bindgen = (suffix) => `${generated}/bindgen/${name}${suffix}`;
  const binary = readFileSync(bindgen("_bg.wasm"));
  // The bindings hold one instance for good. Inside a function, each call has its own.
  writeFileSync(
    `${generated}/${name}.js`,
    `export default {
      packed: "${deflateRawSync(binary, { level: 9 }).toString("base64")}",
      instantiate(module) { ${read(bindgen(".js"))}; wasm_bindgen.initSync({ module }); return wasm_bindgen; },
    };`,
  );
  writeFileSync(
    `${generated}/${name}.d.ts`,
    `${read(bindgen(".d.ts"))}
    declare const wasm: import("../../ts/engine.js").Wasm<typeof wasm_bindgen>;
    export default wasm;`,
  );
  return binary;
}

/**
 * The string unions come from the core's own enums, so they cannot drift.
 * @param {BufferSource} binary
 */
async function writeVocabulary(binary) {
  const { default: wasm } = await import(pathToFileURL(`${generated}/full.js`).href);
  /** @type {[string, string[]][]} */
  const unions = Object.entries(wasm.instantiate(new WebAssembly.Module(binary)).vocabulary());
  const declarations = unions.map(([name, members]) => {
    return `export type ${name} =${members.map((member) => `\n  | ${JSON.stringify(member)}`).join("")};\n`;
  });
  for (const folder of [generated, `${staged}/types`]) {
    writeFileSync(`${folder}/vocabulary.d.ts`, declarations.join("\n"));
  }
}

// Further arguments go to Cargo.
run("cargo", "build", "--locked", "--package", CRATE, "--target", TARGET, "--profile", "web", ...process.argv.slice(2));
/** @type {{ target_directory: string, packages: { name: string, version: string }[] }} */
const workspace = JSON.parse(outputOf("cargo", "metadata", "--locked", "--format-version", "1", "--no-deps"));
const version = workspace.packages.find(({ name }) => name === CRATE)?.version;

rmSync(build, { recursive: true, force: true });
mkdirSync(`${staged}/types`, { recursive: true });
wrap("parser");
wrap("kernels");
await writeVocabulary(wrap("full"));
run("npx", "tsc", "--project", api);
rmSync(`${staged}/types/kernels-wasm.d.ts`);
buildSync({ entryPoints, outdir: staged, bundle: true, minify: true, format: "esm", target: "es2022", external: ["./kernels-wasm.js"] });

writeFileSync(`${staged}/package.json`, JSON.stringify({ ...JSON.parse(read(`${api}/package.json`)), version }, null, 2));
writeFileSync(`${staged}/LICENSE-THIRD-PARTY`, outputOf("node", "scripts/licences.mjs", CRATE, TARGET, "node_modules/fflate"));
copyFileSync("docs/javascript.md", `${staged}/README.md`);
for (const licence of ["LICENSE-MIT", "LICENSE-APACHE"]) copyFileSync(licence, `${staged}/${licence}`);

for (const name of Object.keys(entryPoints)) {
  console.log(`${name}.js: ${Math.ceil(gzipSync(read(`${staged}/${name}.js`)).length / 1000)} KB gzipped`);
}
console.log(`${build}/${outputOf("npm", "pack", "--silent", "--pack-destination", build, `./${staged}`).trim()}`);

// The tarball, as a project outside the checkout meets it.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { checkout, fixture, installPackage, kernel, run } from "./support.js";

const { project, ptx } = await installPackage();
const installed = join(project, "node_modules/ptxplore");
const write = (name, text) => writeFileSync(join(project, name), text);
const readme = readFileSync(join(installed, "README.md"), "utf8");
const examples = [...readme.matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code);

test("it carries its licences, and brings no other package", () => {
  const licences = readdirSync(installed).filter((name) => name.startsWith("LICENSE"));
  assert.deepEqual(licences.sort(), ["LICENSE-APACHE", "LICENSE-MIT", "LICENSE-THIRD-PARTY"]);
  assert.deepEqual(readdirSync(join(project, "node_modules")).filter((name) => !name.startsWith(".")), ["ptxplore"]);
});

test("the parser entry point is at most 300 KB gzipped", () => {
  assert.ok(gzipSync(readFileSync(join(installed, "parser.js"))).length <= 300_000);
});

test("the README's examples print what their comments say", () => {
  assert.ok(examples.length > 0);
  for (const code of examples) {
    write("example.js", code);
    const promised = [...code.matchAll(/\/\/ → (.*\n)/g)].map(([, line]) => line);
    assert.equal(run(project, "node", "example.js"), promised.join(""));
  }
});

test("it works through require, and through a bundler with no settings", () => {
  const use = 'console.log(format("ret ;"))';
  write("required.cjs", `const { format } = require("ptxplore"); ${use}`);
  write("imported.js", `import { format } from "ptxplore"; ${use}`);
  buildSync({ absWorkingDir: project, entryPoints: ["imported.js"], bundle: true, outfile: "bundled.js" });
  for (const script of ["required.cjs", "bundled.js"]) assert.equal(run(project, "node", script), "ret;\n\n");
});

/** Real results as typed literals: `tsc` refuses a field that is missing, extra or of another type. */
async function typedResults() {
  const broken = kernel(`.reg .b32 a, a; .local .b8 x[4000000001][4000000001]; st.local.b8 [x], 1;
    @!%p1 mov.b64 %rd1, 0xFFFFFFFFFFFFFFFF; mov.f32 %f1, 0f7FC00000; frobnicate; shfl.up.b32 a, a, 1, 0
    ld.f32 %f1, [%rd1-4]; ret; bra L; L:`);
  const small = [broken, "", fixture("pasted/bare-instructions.txt"), fixture("pasted/clean.ptx")];
  const larger = ["nvcc/calls.sm_80.ptx", "nvcc/hopper.sm_90a.ptx", "triton/matmul.sm_80.ptx"].map(fixture);
  const [blackwell, hopper] = ["blackwell", "hopper"].map((name) => readFileSync(join(checkout, `public/examples/${name}.ptx`), "utf8"));
  const race = kernel(".shared .b32 x; .reg .b32 a; mov.u32 a, %tid.x; st.shared.b32 [x], a; trap;");
  const calls = [
    ["Anatomy", await ptx.anatomy(blackwell)],
    ["AccessReport", await ptx.accesses(hopper)],
    ["Diff", await ptx.diff(larger[2], hopper)],
    ["RunReport", await ptx.run(race, { block: 64, profile: true }).catch(({ report }) => report)],
    ...small.map((text) => ["Tree", ptx.parse(text)]),
    ...[...small, "%laneid", "mad", ".reg .b32 a"].map((text) => ["Answer", ptx.explain(text)]),
    ...[...small, ...larger].flatMap((text) => [
      ["Diagnostic[]", ptx.check(text)],
      ["Stats", ptx.stats(text)],
      ["Graphs", ptx.cfg(text)],
    ]),
  ];
  const literals = calls.map(([type, result], index) => `export const r${index}: ptx.${type} = ${JSON.stringify(result, null, 1)};`);
  return `import type * as ptx from "ptxplore";\n${literals.join("\n")}`;
}

for (const [module, moduleResolution] of [["nodenext", "nodenext"], ["esnext", "bundler"]]) {
  test(`its types fit real results under strict tsc, with ${moduleResolution} resolution`, async () => {
    write("results.ts", await typedResults());
    write("usage.ts", readFileSync(new URL("usage.ts", import.meta.url)));
    // With no DOM, no Node types and no `skipLibCheck`, the declarations must stand by themselves.
    const strictness = { strict: true, exactOptionalPropertyTypes: true, lib: ["es2022"], types: [] };
    write("tsconfig.json", JSON.stringify({ compilerOptions: { module, moduleResolution, noEmit: true, ...strictness } }));
    run(project, join(checkout, "node_modules/.bin/tsc"));
  });
}

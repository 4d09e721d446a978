// Running kernels, and the analyses that load on first use, from the installed tarball.
import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkout, installPackage, kernel, run } from "./support.js";

const { project, ptx } = await installPackage();
const example = (name) => readFileSync(join(checkout, `public/examples/${name}.ptx`), "utf8");
const saxpy = example("saxpy");
const ramp = (length) => Float32Array.from({ length }, (_, index) => index);
const taking = (parameters, body) => kernel(`.reg .b32 %r<4>; .reg .b64 %rd<4>;\n${body}`).replace("k()", `k(${parameters})`);

test("only the first call that needs the interpreter loads it", () => {
  const file = join(project, "node_modules/ptxplore/kernels-wasm.js");
  renameSync(file, `${file}.away`);
  const script = 'import { check, lift } from "ptxplore"; console.log(check("ret;").length, await lift("ret;").catch(({ code }) => code))';
  assert.equal(run(project, "node", "--input-type=module", "-e", script), "1 ERR_MODULE_NOT_FOUND\n");
  renameSync(`${file}.away`, file);
});

test("arrays change in place, and numbers take the types of their parameters", async () => {
  const [x, y] = [ramp(64), ramp(64)];
  const report = await ptx.run(saxpy, { grid: 2, block: 32, args: [60, 2, x, y] });
  assert.deepEqual(y, ramp(64).map((value) => (value < 60 ? 3 * value : value)));
  assert.deepEqual([report.kernel, report.fault, report.warnings, x], ["saxpy", null, [], ramp(64)]);
});

test("views of one array alias, and what lies beside a view is out of bounds", async () => {
  const whole = ramp(40);
  await ptx.run(saxpy, { block: 32, args: [8, 1, whole.subarray(1, 9), whole.subarray(1, 20)] });
  assert.deepEqual(whole, ramp(40).map((value) => (value >= 1 && value < 9 ? 2 * value : value)));
  await assert.rejects(ptx.run(saxpy, { block: 32, args: [8, 1, whole.subarray(0, 9), whole.subarray(1, 20)] }), /^RunError: race/);
  await assert.rejects(ptx.run(saxpy, { block: 32, args: [9, 1, whole.subarray(0, 8), whole.subarray(8)] }), (error) => {
    assert.ok(error instanceof ptx.RunError);
    assert.equal(error.report.fault.kind, "out-of-bounds");
    assert.match(error.message, new RegExp(`\n  ${error.report.fault.site.line} \\| ld.global`));
    return true;
  });
});

test("integers are exact to 64 bits, in structures too", async () => {
  const text = taking(".param .u64 a, .param .align 8 .b8 s[24]", "ld.param.u64 %rd1, [a]; ld.param.u64 %rd2, [s+16]; ld.param.s32 %rd3, [s]; st.global.v2.u64 [%rd2], {%rd1, %rd3};");
  const out = new BigInt64Array(2);
  await ptx.run(text, { block: 1, args: [-(2n ** 62n) - 1n, { struct: [{ type: "s32", value: -7 }, { offset: 16, array: out }] }] });
  assert.deepEqual([...out], [-(2n ** 62n) - 1n, -7n]);
});

test("a tensor map is made over an array", async () => {
  const text = taking(".param .align 64 .b8 map[128]", `.shared .align 128 .f32 tile[8]; st.shared.v4.f32 [tile], {1.0, 2.0, 3.0, 4.0}; st.shared.v4.f32 [tile+16], {5.0, 6.0, 7.0, 8.0};
    fence.proxy.async; cvta.param.u64 %rd1, map; cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%rd1, {4, 0}], [tile];
    cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;`).replace("sm_80", "sm_90");
  const memory = new Float32Array(16);
  await ptx.run(text, { block: 1, args: [{ tensor_map: { memory, dims: [8, 2], strides: [32], box: [4, 2] } }] });
  assert.deepEqual([...memory], [0, 0, 0, 0, 1, 2, 3, 4, 0, 0, 0, 0, 5, 6, 7, 8]);
});

test("what does not fit is refused by name, and changes nothing", async () => {
  const x = ramp(8);
  const refusals = [
    [saxpy, { block: 8, args: [8, 1, x] }, /^TypeError.*takes 4 arguments/],
    [saxpy, { block: 8, args: [1.5, 1, x, x] }, /^TypeError.*1\.5/],
    [saxpy, { block: 8, args: [8, 1, x, [1, 2]] }, /^TypeError: `arg3` must be a typed array/],
    [saxpy, { block: 8, args: [8, 1, x, new DataView(x.buffer)] }, /^TypeError: `arg3` must be/],
    [saxpy, { args: [8, 1, x, x] }, /^TypeError.*block/],
    [saxpy, { block: 8, threads: 8 }, /^TypeError: run: there is no option `threads`/],
    [saxpy, { block: 8, kernel: "nope" }, /^RangeError.*`saxpy`/],
    [taking(".param .b32 a", "ret;"), { block: 1, args: [2] }, /^TypeError.*does not tell the type of `args\[0\]`/],
    [kernel("frobnicate;"), { block: 1 }, /^SyntaxError: line 5/],
    [kernel(".reg .b32 a; mov.u32 a, 0; L: add.u32 a, a, 1; bra L;"), { block: 1, max_steps: 100 }, /^RunError: limit/],
  ];
  await Promise.all(refusals.map(([text, options, expected]) => assert.rejects(ptx.run(text, options), expected)));
  assert.deepEqual(x, ramp(8));
});

test("accesses and the anatomy follow a launch", async () => {
  const strided = taking(".param .u64 p, .param .u32 n", "ld.param.u64 %rd1, [p]; ld.param.u32 %r1, [n]; mov.u32 %r2, %tid.x; mad.wide.u32 %rd1, %r1, %r2, %rd1; st.global.u32 [%rd1], %r2;");
  const sectors = async (launch) => (await ptx.accesses(strided, { launch })).accesses[0].sectors;
  assert.deepEqual([await sectors(), await sectors({ block: 32, args: [ramp(1), 4] }), await sectors({ block: 32, args: [ramp(1), 128] })], [null, 4, 32]);
  assert.deepEqual((await ptx.anatomy(example("hopper"))).roles.map(({ warps }) => warps), [[0, 1, 2, 3], [4]]);
  assert.equal((await ptx.anatomy(saxpy, { launch: { block: 96 } })).threads, 96);
});

test("lift gives C++, and the spans of a diff index each text", async () => {
  assert.match(await ptx.lift(saxpy), /__global__ void saxpy/);
  const [old, now] = ["/* 😀 */ add.s32 a, b, 1;", "add.s32 a, b, 2;"];
  const { same, parts } = await ptx.diff(old, now);
  const [{ old: before, new: after }] = parts[0].rows;
  assert.deepEqual([same, old.slice(before.span.start, before.span.end), now.slice(after.span.start, after.span.end)], [false, "add.s32 a, b, 1;", now]);
  assert.deepEqual([(await ptx.diff(saxpy, saxpy)).same, (await ptx.diff("?", "?")).same], [true, false]);
});

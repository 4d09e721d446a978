// The interpreter is compiled differently for WebAssembly, so it too is held against the known answers.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkout, installPackage } from "./support.js";

const { ptx } = await installPackage();
const folder = join(process.env.PTXPLORE_SHARED ?? join(checkout, "tests/fixtures"), "execution");

const ARRAYS = {
  u8: Uint8Array,
  s8: Int8Array,
  u16: Uint16Array,
  s16: Int16Array,
  u32: Uint32Array,
  s32: Int32Array,
  u64: BigUint64Array,
  s64: BigInt64Array,
  f32: Float32Array,
  f64: Float64Array,
};

/** Long integers become strings, so that they stay exact. */
const readJson = (path) => JSON.parse(readFileSync(path, "utf8").replace(/(?<![\d."])-?\d{16,}(?![\d.e"])/g, '"$&"'));
const numberOf = (type) => (/^[us]64$/.test(type) ? BigInt : Number);
const arrayOf = (type, values) => ARRAYS[type].from(values, (value) => numberOf(type)(value));

function argumentOf({ buffer, type, data, len, value }) {
  if (!buffer) return { type, value: numberOf(type)(value) };
  return data ? arrayOf(type, data) : new ARRAYS[type](len);
}

const cases = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".expected.json"));
assert.notEqual(cases.length, 0);

for (const name of cases) {
  const stem = name.replace(".expected.json", "");
  test(`${stem} gives its answers`, async () => {
    const launch = readJson(join(folder, `${stem}.launch.json`));
    const args = launch.args.map(argumentOf);
    await ptx.run(readFileSync(join(folder, `${stem}.ptx`), "utf8"), { ...launch, args });
    const { buffers, tolerance = 0 } = readJson(join(folder, name));
    for (const [buffer, values] of Object.entries(buffers)) {
      const position = launch.args.findIndex((argument) => argument.buffer === buffer);
      const { type } = launch.args[position];
      const [found, wanted] = [args[position], arrayOf(type, values)];
      const isClose = (value, index) => type.startsWith("f") && Math.abs(value - wanted[index]) <= tolerance * Math.abs(wanted[index]);
      assert.deepEqual(found.map((value, index) => (isClose(value, index) ? wanted[index] : value)), wanted, buffer);
    }
  });
}

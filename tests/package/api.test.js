// What the synchronous functions give, from the installed tarball.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, installPackage, kernel, nodesOf } from "./support.js";

const { ptx, parser } = await installPackage();
const ALL = ["parse", "check", "format", "explain", "stats", "cfg"];
const errorsOf = (text) => ptx.check(text).filter(({ severity }) => severity === "error");
const slice = (text, { start, end }) => text.slice(start, end);

test("each entry point offers its functions, with the same results", () => {
  assert.deepEqual(Object.keys(ptx), [...ALL, "RunError", "accesses", "anatomy", "diff", "lift", "run"].toSorted());
  assert.deepEqual(Object.keys(parser), ["format", "parse"]);
  const text = fixture("nvcc/calls.sm_80.ptx");
  assert.deepEqual(parser.parse(text), ptx.parse(text));
  assert.equal(parser.format(text), ptx.format(text));
});

test("results survive JSON unchanged", () => {
  const text = fixture("triton/vector_add.sm_80.ptx") + "oops";
  for (const name of ALL) {
    const result = ptx[name](text);
    assert.deepEqual(JSON.parse(JSON.stringify(result)), result, name);
  }
});

test("constants that a number cannot hold are strings", () => {
  const values = {
    "0x1FFFFFFFFFFFFF": Number.MAX_SAFE_INTEGER,
    "0x20000000000001": "9007199254740993",
    "-9007199254740991": Number.MIN_SAFE_INTEGER,
    "-9007199254740993": "-9007199254740993",
    "0xFFFFFFFFFFFFFFFF": "18446744073709551615",
    "0f3DCCCCCD": Math.fround(0.1),
    "0f7FC00000": "NaN",
    "0dFFF0000000000000": "-inf",
  };
  for (const [literal, value] of Object.entries(values)) {
    assert.equal(nodesOf(ptx.parse(`mov.b64 %rd1, ${literal};`)).at(-1).value, value, literal);
  }
  const [{ summary }] = ptx.stats(kernel(".local .b8 x[4000000001][4000000001]; st.local.b8 [x], 1;")).functions;
  assert.equal(summary.memory.local.bytes, "16000000008000000001");
});

test("an opcode named like a property of every object leaves the counts a plain object", () => {
  const { opcodes } = ptx.stats(kernel("__proto__ %r1; constructor %r1; ret;"));
  assert.deepEqual(Object.entries(opcodes), [["__proto__", 1], ["constructor", 1], ["ret", 1]]);
  assert.equal(Object.getPrototypeOf(opcodes), Object.prototype);
});

test("options pick a module, a function and a style", () => {
  const dump = kernel("ret;") + kernel("L: @%p1 bra L;\nexit;").replace(" k(", " _ZN2ns3sumIfEEvPT_(");
  assert.equal(ptx.parse(dump).modules.length, 2);
  assert.equal(ptx.parse(dump, { module: 2 }).modules.length, 1);
  assert.deepEqual(ptx.check(dump, { module: 1 }), []);
  assert.deepEqual(ptx.check(dump, { module: 2 }).map(({ code }) => code), ["several-modules", "undeclared"]);
  assert.match(ptx.format(dump, { module: 1, compact: true }), /\.entry k\(\)\{ret;\}\n$/);
  const { entries, functions } = ptx.stats(dump, { function: "sum" });
  assert.deepEqual([entries, functions.map(({ module }) => module)], [2, [2]]);
  assert.deepEqual(ptx.cfg(dump, { function: "sum", module: undefined }).functions.map(({ loops }) => loops.length), [1]);
});

test("explain takes instructions and single words", () => {
  const { instructions, topic, errors } = ptx.explain("mad.lo.s32 %r1, %r3, %r4, %r5");
  assert.deepEqual([instructions[0].formula, topic, errors], ["%r1 = low 32 bits of (%r3 × %r4) + %r5", null, []]);
  assert.equal(ptx.explain("%laneid").topic.title, "%laneid");
  assert.equal(ptx.explain("frobnicate.s32 %r1").errors[0].code, "unknown-instruction");
  assert.deepEqual(ptx.explain(""), { instructions: [], topic: null, errors: [] });
});

const ODD = { accents: "é×語", astral: "😀𝒳", "lone surrogates": "\uD800 \uDC00", "a BOM": "\uFEFF", CRLF: "é\r\n\r\n" };
for (const [name, odd] of Object.entries(ODD)) {
  // Long enough to cross the marks that the core keeps for converting offsets.
  const comment = `/* ${odd.repeat(700)} */ `;
  const withOdd = (...lines) => (name === "a BOM" ? odd : "") + lines.map((line) => comment + line).join("\r\n");

  test(`spans index the string, with ${name}`, () => {
    const lines = [".version 8.0", ".target sm_80", ".entry k() {", ".reg .b32 a;", ".reg .b32 a;", "mov.b32 a, 1", "ret; }"];
    const text = withOdd(...lines);
    const tree = parser.parse(text);
    const leaves = nodesOf(tree).filter((node) => !node.children);
    assert.ok(leaves.length > 10);
    for (const leaf of leaves) assert.equal(slice(text, leaf.span), leaf.text);
    assert.equal(tree.modules[0].span.end, text.length);

    const duplicate = errorsOf(text).find(({ code }) => code === "duplicate");
    assert.deepEqual([duplicate.related.span.start, duplicate.span.start], [text.indexOf("a;"), text.lastIndexOf("a;")]);
    assert.equal(duplicate.line, text.slice(0, duplicate.span.start).split("\n").length);
    const { fix } = tree.diagnostics.find(({ code }) => code === "missing-semicolon");
    assert.equal(text.slice(0, fix.span.start) + fix.replacement + text.slice(fix.span.end), text.replace("a, 1", "a, 1;"));
  });

  test(`explain's spans ignore the semicolon that it adds, with ${name}`, () => {
    const text = withOdd("add.s32 %r1, %r2, 1", "ld.global.f32 %f1, [%rd1+4];");
    const parts = ptx.explain(text).instructions.flatMap(({ modifiers, operands }) => [...modifiers, ...operands]);
    assert.equal(parts.length, 8);
    for (const part of parts) assert.equal(slice(text, part.span), part.text);
  });
}

test("text that is not PTX gets a diagnostic, and comes back unformatted", () => {
  const cuda = fixture("not-ptx/cuda-source.cu");
  const { modules, diagnostics } = ptx.parse(cuda);
  assert.deepEqual([modules, diagnostics.map(({ code }) => code)], [[], ["not-ptx"]]);
  assert.equal(ptx.format(cuda), cuda);
});

test("bad arguments throw, and say why", () => {
  for (const name of ALL) {
    for (const text of [undefined, null, 1, ["ret;"], Symbol(), Object.create(null)]) {
      assert.throws(() => ptx[name](text), { name: "TypeError", message: new RegExp(`^${name}: the text must be a string`) });
    }
  }
  const refusals = [
    [() => ptx.parse(Buffer.from("ret;")), /TypeError.*not an object \(Buffer\); decode it/],
    [() => ptx.check("", null), /TypeError.*options must be an object, not null/],
    [() => ptx.format("", { compcat: true }), /TypeError.*no option `compcat`; it takes `module` and `compact`/],
    [() => ptx.format("", { compact: "yes" }), /TypeError.*`compact` must be true or false, not a string/],
    [() => ptx.stats("", { function: 1 }), /TypeError.*`function` must be a string, not 1/],
    ...[0, 1.5, NaN, "1"].map((module) => [() => ptx.cfg("", { module }), /TypeError.*`module` must be a whole number/]),
    ...[2, 2 ** 32 + 1].map((module) => [() => ptx.check("ret;", { module }), /RangeError.*no such module: the text has 1/]),
    ...[ptx.stats, ptx.cfg].map((call) => [() => call(kernel(""), { function: "f" }), /RangeError.*no function is named `f`/]),
  ];
  for (const [call, error] of refusals) assert.throws(call, error);
  assert.equal(ptx.stats(kernel("ret;")).instructions, 1);
});

test("text past a limit throws", () => {
  const tooLong = /RangeError: the text is longer than 256 MiB/;
  const text = " ".repeat(2 ** 28 + 1);
  for (const name of ALL) assert.throws(() => ptx[name](text), tooLong);
  assert.throws(() => ptx.check("語".repeat(2 ** 28 / 3 + 1)), tooLong);
  const rows = `.section .debug_info {\n${".b8 1,2,3,4,5,6,7,8\n".repeat(810_000)}}`;
  assert.throws(() => parser.parse(rows), /RangeError: the tree has more than 8 million nodes/);
  assert.equal(parser.parse("ret;").modules.length, 1);
});

test("deep nesting overflows no stack", () => {
  const nested = (blocks, levels) => {
    const statement = `mov.b32 a, ${"(".repeat(levels)}1${")".repeat(levels)};`;
    return kernel(`.reg .b32 a; ${"{".repeat(blocks)}${statement}${"}".repeat(blocks)}`);
  };
  const [deepest, beyond] = [nested(1023, 250), [nested(100_000, 1), nested(1023, 100_000)]];
  assert.deepEqual(errorsOf(deepest), []);
  assert.equal(nodesOf(parser.parse(deepest)).filter(({ kind }) => kind === "block").length, 1024);
  for (const text of beyond) assert.deepEqual(errorsOf(text).map(({ code }) => code), ["limit-exceeded"]);
  for (const text of [deepest, ...beyond]) for (const name of ALL) assert.ok(ptx[name](text));
});

test("calls that are cut short do not poison later ones", () => {
  const text = kernel(`${"{".repeat(1000)}ret;${"}".repeat(1000)}`);
  let attempts = 0;
  // Uses up the JavaScript stack, and then tries at ever smaller depths until one call has room.
  const callFromTheBottom = (depth) => {
    try {
      return callFromTheBottom(depth + 1);
    } catch (error) {
      if (depth % 50 !== 0) throw error;
      attempts += 1;
      return ptx.check(text);
    }
  };
  assert.deepEqual(ptx.check(text), []);
  assert.deepEqual(callFromTheBottom(0), []);
  assert.ok(attempts > 10);
});

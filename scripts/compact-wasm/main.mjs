// Rewrites wasm modules so that they compress better. Usage: node main.mjs [INPUT OUTPUT]...
//
// gzip finds repeats only within 32 KB, so functions that are alike are put side by side. Names go, and so does the
// padding that the linker leaves in numbers. No instruction changes. It reads the binary itself, because the npm
// build of wabt crashes on the text of some parts.
import { readFileSync, writeFileSync } from "node:fs";
import { Copier, leb } from "./copier.mjs";
import { bySimilarity } from "./order.mjs";

const HEADER_BYTES = 8;
const [CUSTOM, FUNCTION, GLOBAL, EXPORT, START, ELEMENT, CODE] = [0, 3, 6, 7, 8, 9, 10];

/** How to copy each section, besides the code, that can name a function. @type {Record<number, (from: Copier) => unknown>} */
const COPY = {
  [GLOBAL]: (from) => from.vector(() => (from.byte(), from.byte(), from.expression())),
  [EXPORT]: (from) => from.vector(() => (from.name(), from.byte() === 0 ? from.functionIndex() : from.unsigned())),
  [START]: (from) => from.functionIndex(),
  [ELEMENT]: (from) => from.vector(() => copyElements(from)),
};

/** @param {Copier} from */
function copyElements(from) {
  const flags = from.unsigned();
  const [isActive, namesTable, hasType, hasExpressions] = [!(flags & 1), (flags & 3) === 2, flags & 3, flags & 4];
  if (namesTable) from.unsigned();
  if (isActive) from.expression();
  if (hasType) from.byte();
  from.vector(() => (hasExpressions ? from.expression() : from.functionIndex()));
}

/**
 * @param {Buffer} body
 * @param {(index: number) => number} [renumber]
 */
function copyBody(body, renumber) {
  const from = new Copier(body, renumber);
  from.vector(() => (from.unsigned(), from.byte()));
  from.expression();
  return from.output;
}

const sized = (/** @type {Buffer} */ bytes) => Buffer.concat([Buffer.from(leb(bytes.length)), bytes]);
const vector = (/** @type {Uint8Array[]} */ items) => Buffer.concat([Buffer.from(leb(items.length)), ...items]);

/** @param {Buffer<ArrayBuffer>} binary */
function compact(binary) {
  /** @type {Map<number, Buffer>} */
  const sections = new Map();
  for (const from = new Copier(binary.subarray(HEADER_BYTES)); !from.isDone; ) sections.set(from.byte(), from.take());
  sections.delete(CUSTOM);

  const [declared, code] = [new Copier(sections.get(FUNCTION) ?? vector([])), new Copier(sections.get(CODE) ?? vector([]))];
  const [types, bodies] = [declared.vector(() => declared.unsigned()), code.vector(() => copyBody(code.take()))];
  const order = bySimilarity(bodies);
  // Imported functions come first, and stay where they are.
  const imported = WebAssembly.Module.imports(new WebAssembly.Module(binary)).filter(({ kind }) => kind === "function").length;
  const moved = new Map(order.map((old, index) => [imported + old, imported + index]));
  const renumber = (/** @type {number} */ index) => moved.get(index) ?? index;

  /** @type {(id: number, contents: Buffer) => Buffer} */
  function rewritten(id, contents) {
    if (id === FUNCTION) return vector(order.map((old) => Buffer.from(leb(Number(types[old])))));
    if (id === CODE) return vector(order.map((old) => sized(copyBody(/** @type {Buffer} */ (bodies[old]), renumber))));
    const [copy, from] = [COPY[id], new Copier(contents, renumber)];
    copy?.(from);
    return copy ? from.output : contents;
  }
  const written = [...sections].flatMap(([id, contents]) => [Buffer.of(id), sized(rewritten(id, contents))]);
  return Buffer.concat([binary.subarray(0, HEADER_BYTES), ...written]);
}

const paths = process.argv.slice(2);
while (paths.length > 0) {
  const [input = "", output = ""] = paths.splice(0, 2);
  const compacted = compact(readFileSync(input));
  if (!WebAssembly.validate(compacted)) throw new Error(`${input} is not valid once it is rewritten`);
  writeFileSync(output, compacted);
}

// Rewrites wasm modules so that they compress better. Usage: node main.mjs [INPUT OUTPUT]...
//
// gzip finds repeats only within 32 KB, so functions that are alike are put side by side. Names go, and so do
// unused types and the padding that the linker leaves in numbers. No instruction changes. It reads the binary itself,
// because the npm build of wabt crashes on the text of some parts.
import { readFileSync, writeFileSync } from "node:fs";
import { Copier, leb, readSections, sized, vector, writeSections } from "./copier.mjs";
import { bySimilarity } from "./order.mjs";

const [CUSTOM, TYPE, FUNCTION, GLOBAL, EXPORT, START, ELEMENT, CODE] = [0, 1, 3, 6, 7, 8, 9, 10];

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
 * @param {(index: number) => number} [retype]
 */
function copyBody(body, renumber, retype) {
  const from = new Copier(body, renumber, retype);
  from.vector(() => (from.unsigned(), from.byte()));
  from.expression();
  return from.output;
}

/**
 * @param {Buffer} section
 * @param {number[]} kept
 */
function keepTypes(section, kept) {
  const from = new Copier(section);
  const values = () => from.vector(() => from.byte());
  const types = from.vector(() => Buffer.from([from.byte(), ...[values(), values()].flatMap((list) => leb(list.length).concat(list))]));
  return vector(kept.map((index) => /** @type {Buffer} */ (types[index])));
}

/** @param {Buffer<ArrayBuffer>} binary */
function compact(binary) {
  const sections = new Map(readSections(binary));
  sections.delete(CUSTOM);

  const [declared, code] = [new Copier(sections.get(FUNCTION) ?? vector([])), new Copier(sections.get(CODE) ?? vector([]))];
  const [types, bodies] = [declared.vector(() => declared.unsigned()), code.vector(() => copyBody(code.take()))];
  const order = bySimilarity(bodies);
  // Imported functions come first, and stay where they are.
  const imported = WebAssembly.Module.imports(new WebAssembly.Module(binary)).filter(({ kind }) => kind === "function").length;
  const moved = new Map(order.map((old, index) => [imported + old, imported + index]));
  const renumber = (/** @type {number} */ index) => moved.get(index) ?? index;

  // Each part is given every type of the whole page. One that imports no function keeps those that it uses.
  /** @type {number[]} */
  const usedTypes = [];
  const retype = (/** @type {number} */ index) => (imported > 0 ? index : usedTypes.includes(index) ? usedTypes.indexOf(index) : usedTypes.push(index) - 1);

  /** @type {(id: number, contents: Buffer) => Buffer} */
  function rewritten(id, contents) {
    if (id === FUNCTION) return vector(order.map((old) => Buffer.from(leb(retype(Number(types[old]))))));
    if (id === CODE) return vector(order.map((old) => sized(copyBody(/** @type {Buffer} */ (bodies[old]), renumber, retype))));
    const [copy, from] = [COPY[id], new Copier(contents, renumber)];
    copy?.(from);
    return copy ? from.output : contents;
  }
  for (const [id, contents] of sections) sections.set(id, rewritten(id, contents));
  const allTypes = sections.get(TYPE);
  if (allTypes && imported === 0) sections.set(TYPE, keepTypes(allTypes, usedTypes));
  return writeSections([...sections]);
}

const paths = process.argv.slice(2);
while (paths.length > 0) {
  const [input = "", output = ""] = paths.splice(0, 2);
  writeFileSync(output, compact(readFileSync(input)));
}

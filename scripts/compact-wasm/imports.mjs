// Gives short names to what a module imports from wasm-bindgen's script, in both files. Usage: node imports.mjs WASM SCRIPT
//
// Each long name ends in a hash, which does not compress.
import { readFileSync, writeFileSync } from "node:fs";
import { Copier, leb, readSections, sized, vector, writeSections } from "./copier.mjs";

const IMPORT = 2;
const HASHED = /\b__wbg_\w+_[0-9a-f]{16}\b/g;

/** @type {Map<string, string>} */
const names = new Map();

/** @param {string} text */
function shortened(text) {
  return text.replaceAll(HASHED, (long) => {
    const short = names.get(long) ?? `_${names.size.toString(36)}`;
    names.set(long, short);
    return short;
  });
}

/** @param {Buffer} section */
function withShortNames(section) {
  const from = new Copier(section);
  function entry() {
    const [module, name, kind, type] = [from.take(), from.take(), from.byte(), from.unsigned()];
    if (kind !== 0) throw new Error(`the import ${name} is not a function`);
    return Buffer.concat([sized(module), sized(Buffer.from(shortened(name.toString()))), Buffer.of(kind, ...leb(type))]);
  }
  return vector(from.vector(entry));
}

const [wasm = "", script = ""] = process.argv.slice(2);
writeFileSync(wasm, writeSections(readSections(readFileSync(wasm)).map(([id, contents]) => [id, id === IMPORT ? withShortNames(contents) : contents])));
writeFileSync(script, shortened(readFileSync(script, "utf8")));

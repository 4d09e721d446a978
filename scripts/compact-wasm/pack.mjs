// Puts the small chunks into two files, and prints a loader that finds them there. Usage: node pack.mjs LOADER FOLDER STAMP
//
// Each set of parts that shares any code has a chunk, so there are scores, and most are a few hundred bytes. Together
// they take one request and compress better. A pack is a wasm module with one custom section, so that hosts compress it.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { leb } from "./copier.mjs";

const LARGEST_PACKED = 12_000;

/** Every visit loads this part, so its pack has no other's chunks. */
const FIRST_PART = "explain";

/** The start of a module, and of a custom section. */
const HEADER = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, 0];

/** The parts that need a chunk, the code up to its fetch, and its name. */
const CHUNK = /(\/\* ([\w, ]+) \*\/\s*const __chunk_\d+ = [^;]*?)fetch\(new URL\("\.\/(chunk_\d+)\.wasm", import\.meta\.url\)\)/g;

const UNPACK = `
const packs = new Map();
async function unpack(name, fromEnd, length) {
  if (!packs.has(name)) {
    const read = (response) => (response.ok ? response.arrayBuffer() : Promise.reject(new Error(response.status + " for " + name)));
    packs.set(name, fetch(new URL(name, import.meta.url)).then(read));
    packs.get(name).catch(() => packs.delete(name));
  }
  const pack = await packs.get(name);
  return new Response(new Uint8Array(pack, pack.byteLength - fromEnd, length), { headers: { "content-type": "application/wasm" } });
}
`;

const [loader = "", folder = "", stamp = ""] = process.argv.slice(2);

/** Each is filled from its end. @type {Record<"chunk_first" | "chunk_later", Buffer>} */
const packs = { chunk_first: Buffer.alloc(0), chunk_later: Buffer.alloc(0) };

const code = readFileSync(loader, "utf8").replace(CHUNK, (whole, before, parts, name) => {
  const path = `${folder}/${name}.${stamp}.wasm`;
  const chunk = readFileSync(path);
  if (chunk.length > LARGEST_PACKED) return whole;
  const pack = parts.split(", ").includes(FIRST_PART) ? "chunk_first" : "chunk_later";
  packs[pack] = Buffer.concat([chunk, packs[pack]]);
  rmSync(path);
  return `${before}unpack("./${pack}.wasm", ${packs[pack].length}, ${chunk.length})`;
});

for (const [name, chunks] of Object.entries(packs)) {
  if (chunks.length === 0) throw new Error(`${name} is empty. Has the form of wasm-split's loader changed?`);
  // The section's name is empty.
  writeFileSync(`${folder}/${name}.${stamp}.wasm`, Buffer.concat([Buffer.from([...HEADER, ...leb(chunks.length + 1), 0]), chunks]));
}
process.stdout.write(code + UNPACK);

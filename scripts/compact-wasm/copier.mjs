// Copies parts of a wasm binary, with each number in its shortest form and each function and type under its new index.

/** @param {number} value */
export function leb(value) {
  const bytes = [];
  for (; value > 0x7f; value >>>= 7) bytes.push((value & 0x7f) | 0x80);
  return [...bytes, value];
}

export const sized = (/** @type {Buffer} */ bytes) => Buffer.concat([Buffer.from(leb(bytes.length)), bytes]);
export const vector = (/** @type {Uint8Array[]} */ items) => Buffer.concat([Buffer.from(leb(items.length)), ...items]);

const HEADER = Buffer.from("\0asm\u0001\0\0\0");

/**
 * @param {Buffer} binary
 * @returns {[number, Buffer][]} The id and the contents of each.
 */
export function readSections(binary) {
  /** @type {[number, Buffer][]} */
  const sections = [];
  for (const from = new Copier(binary.subarray(HEADER.length)); !from.isDone; ) sections.push([from.byte(), from.take()]);
  return sections;
}

/** @param {[number, Buffer][]} sections */
export function writeSections(sections) {
  const binary = Buffer.concat([HEADER, ...sections.flatMap(([id, contents]) => [Buffer.of(id), sized(contents)])]);
  if (!WebAssembly.validate(binary)) throw new Error("the rewritten module is not valid");
  return binary;
}

/**
 * The immediates of a range of opcodes: `u` is unsigned, `s` signed, `f` a function, `t` a type, `r` a block's type,
 * `v` a vector of unsigned numbers, and `b` a byte.
 * @type {(...ranges: [number, number, string][]) => Map<number, string>}
 */
const table = (...ranges) =>
  new Map(ranges.flatMap(([first, last, kinds]) => Array.from({ length: last - first + 1 }, (_, step) => [first + step, kinds])));

const [BLOCK, IF, END] = [0x02, 0x04, 0x0b];
const PLAIN = table(
  [0x00, 0x01, ""], [BLOCK, IF, "r"], [0x05, 0x05, ""], [END, END, ""], [0x0c, 0x0d, "u"], [0x0e, 0x0e, "vu"], [0x0f, 0x0f, ""],
  [0x10, 0x10, "f"], [0x11, 0x11, "tu"], [0x1a, 0x1b, ""], [0x1c, 0x1c, "v"], [0x20, 0x26, "u"], [0x28, 0x3e, "uu"],
  [0x3f, 0x40, "u"], [0x41, 0x42, "s"], [0x43, 0x43, "bbbb"], [0x44, 0x44, "bbbbbbbb"], [0x45, 0xc4, ""],
  [0xd0, 0xd0, "s"], [0xd1, 0xd1, ""], [0xd2, 0xd2, "f"],
);
/** Bulk memory and tables, and SIMD. */
const PREFIXED = new Map([
  [0xfc, table([0, 7, ""], [8, 8, "uu"], [9, 9, "u"], [10, 10, "uu"], [11, 11, "u"], [12, 12, "uu"], [13, 13, "u"], [14, 14, "uu"], [15, 17, "u"])],
  [0xfd, table([0, 11, "uu"], [12, 13, "b".repeat(16)], [14, 20, ""], [21, 34, "b"], [35, 83, ""], [84, 91, "uub"], [92, 93, "uu"], [94, 255, ""])],
]);

export class Copier {
  #input;
  #renumber;
  #retype;
  #at = 0;
  /** @type {number[]} */
  #output = [];

  /**
   * @param {Buffer} input
   * @param {(index: number) => number} renumber Gives a function's new index.
   * @param {(index: number) => number} retype Gives a type's.
   */
  constructor(input, renumber = (index) => index, retype = (index) => index) {
    this.#input = input;
    this.#renumber = renumber;
    this.#retype = retype;
  }

  get isDone() {
    return this.#at === this.#input.length;
  }

  get output() {
    return Buffer.from(this.#output);
  }

  #read() {
    return this.#input.readUInt8(this.#at++);
  }

  #readUnsigned() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.#read();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  byte() {
    const byte = this.#read();
    this.#output.push(byte);
    return byte;
  }

  unsigned() {
    const value = this.#readUnsigned();
    this.#output.push(...leb(value));
    return value;
  }

  signed() {
    const bytes = [this.#read()];
    while (Number(bytes.at(-1)) > 0x7f) bytes.push(this.#read());
    // The last byte is padding if it only repeats the sign of the one before.
    while (bytes.length > 1 && bytes.at(-1) === (Number(bytes.at(-2)) & 0x40 ? 0x7f : 0)) bytes.splice(-2, 2, Number(bytes.at(-2)) & 0x7f);
    this.#output.push(...bytes);
  }

  functionIndex() {
    this.#output.push(...leb(this.#renumber(this.#readUnsigned())));
  }

  typeIndex() {
    this.#output.push(...leb(this.#retype(this.#readUnsigned())));
  }

  /** A negative byte for a value's type, or else a type's index as a signed number. */
  #blockType() {
    if ((this.#input.readUInt8(this.#at) & 0xc0) === 0x40) return void this.byte();
    const bytes = leb(this.#retype(this.#readUnsigned()));
    this.#output.push(...(Number(bytes.at(-1)) & 0x40 ? [...bytes.map((byte) => byte | 0x80), 0] : bytes));
  }

  /** Gives bytes that follow their length, and copies nothing. */
  take() {
    const length = this.#readUnsigned();
    return this.#input.subarray(this.#at, (this.#at += length));
  }

  /**
   * @template Item
   * @param {() => Item} copy
   */
  vector(copy) {
    return Array.from({ length: this.unsigned() }, copy);
  }

  name() {
    this.vector(() => this.byte());
  }

  /** Instructions up to the `end` that closes them. */
  expression() {
    for (let depth = 1; depth > 0; ) {
      const opcode = this.byte();
      const kinds = PLAIN.get(opcode) ?? PREFIXED.get(opcode)?.get(this.unsigned());
      if (kinds === undefined) throw new Error(`the instruction 0x${opcode.toString(16)} is not known`);
      for (const kind of kinds) {
        if (kind === "u") this.unsigned();
        else if (kind === "s") this.signed();
        else if (kind === "f") this.functionIndex();
        else if (kind === "t") this.typeIndex();
        else if (kind === "r") this.#blockType();
        else if (kind === "v") this.vector(() => this.unsigned());
        else this.byte();
      }
      depth += Number(opcode >= BLOCK && opcode <= IF) - Number(opcode === END);
    }
  }
}

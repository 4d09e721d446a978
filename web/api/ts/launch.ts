// From a launch with typed arrays to the JSON that the core reads, and the memory that goes with it.
import type { Argument, Launch, TypedArray } from "./types/index.js";

const ELEMENT_TYPES: Record<string, string | undefined> = {
  Int8Array: "s8",
  Uint8Array: "u8",
  Uint8ClampedArray: "u8",
  Int16Array: "s16",
  Uint16Array: "u16",
  Int32Array: "s32",
  Uint32Array: "u32",
  BigInt64Array: "s64",
  BigUint64Array: "u64",
  Float16Array: "f16",
  Float32Array: "f32",
  Float64Array: "f64",
};

/** The widest element, whose alignment the views of one buffer keep. */
const WIDEST = 8;

/** An argument that points into a buffer, once that is known. */
interface View {
  array: TypedArray;
  name: string;
  pointer: { pointer?: string; byte_offset?: number };
}

/** Views that overlap, and so are one buffer. */
interface Group {
  views: [View, ...View[]];
  start: number;
  end: number;
}

/** The tag tells the kind also of an array from another realm, or of a subclass. */
const elementType = (value: unknown): string | undefined => (ArrayBuffer.isView(value) ? ELEMENT_TYPES[Reflect.get(value, Symbol.toStringTag)] : undefined);

const bytesOf = ({ buffer, byteOffset, byteLength }: TypedArray): Uint8Array => new Uint8Array(buffer, byteOffset, byteLength);

function numberText(value: number | bigint): string {
  if (Object.is(value, -0)) return "-0.0";
  if (typeof value === "number" && !Number.isFinite(value)) return String(value).replace("Infinity", "inf").toLowerCase();
  // The shortest digits of a large number are not its exact value.
  return String(Number.isInteger(value) ? BigInt(value) : value);
}

function convert(value: unknown, name: string, views: View[]): unknown {
  if (elementType(value)) {
    views.push({ array: value as TypedArray, name, pointer: {} });
    return views.at(-1)?.pointer;
  }
  const { type, value: number, struct, tensor_map: map, offset, array, ...rest } = Object(value) as Record<string, unknown>;
  const place = offset === undefined ? {} : { offset };
  if (typeof value === "object" && Object.keys(rest).length === 0) {
    if (elementType(array)) return Object.assign(convert(array, name, views) as object, place);
    if (Array.isArray(struct)) return { ...place, struct: struct.map((member, index) => convert(member, `${name}_${index}`, views)) };
    if (map) return { ...place, tensor_map: { ...map, type: Reflect.get(map, "type") ?? elementType(Reflect.get(map, "memory")), memory: convert(Reflect.get(map, "memory"), name, views) } };
    if (type) return { ...place, type, value: typeof number === "number" || typeof number === "bigint" ? numberText(number) : number };
  }
  throw new TypeError(`\`${name}\` must be a typed array, \`{ type, value }\`, \`{ struct }\` or \`{ tensor_map }\`, or else a number that is a whole argument`);
}

function overlapping(views: View[]): Group[] {
  const groups: Group[] = [];
  for (const view of [...views].sort((one, other) => one.array.byteOffset - other.array.byteOffset)) {
    const { buffer, byteOffset: start, byteLength } = view.array;
    const group = groups.find(({ views: [first], end }) => first.array.buffer === buffer && start < end);
    if (group) Object.assign(group, { start: group.start - (group.start % WIDEST), end: Math.max(group.end, start + byteLength) }).views.push(view);
    else groups.push({ views: [view], start, end: start + byteLength });
  }
  return groups;
}

/** `memory` has a copy of each buffer, and `writeBack` gives the arrays what is in it by then. */
export function encode({ args = [], ...sizes }: Launch, { hasContents = true } = {}): { json: string; memory: Uint8Array[]; writeBack: () => void } {
  const views: View[] = [];
  const argument = (value: Argument, index: number): unknown => (typeof value === "number" || typeof value === "bigint" ? numberText(value) : convert(value, `arg${index}`, views));
  const converted = Array.from(args, argument);
  const groups = overlapping(views);
  const buffers = groups.map(({ views: members, start, end }) => {
    const [{ name, array }] = members;
    const type = members.every((it) => elementType(it.array) === elementType(array)) ? elementType(array) : "u8";
    for (const view of members) Object.assign(view.pointer, { pointer: name, byte_offset: view.array.byteOffset - start });
    const len = (end - start) / (type === "u8" ? 1 : array.BYTES_PER_ELEMENT);
    return hasContents ? { buffer: name, type, file: name } : { buffer: name, type, len };
  });
  const memory = hasContents ? groups.map(({ views: [{ array }], start, end }) => new Uint8Array(array.buffer, start, end - start).slice()) : [];
  const writeBack = (): void => {
    groups.forEach(({ views: members, start }, index) => {
      for (const { array } of members) bytesOf(array).set(memory[index]?.subarray(array.byteOffset - start).subarray(0, array.byteLength) ?? []);
    });
  };
  return { json: JSON.stringify({ ...sizes, ...(converted.length > 0 && { args: converted }), buffers }), memory, writeBack };
}

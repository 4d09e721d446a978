import type { ElementType, FaultKind } from "../vocabulary.js";
import type { Options } from "./options.js";
import type { Integer } from "./syntax.js";

/** Any typed array. Give `bf16` or 8-bit floats as their bits, in a `Uint16Array` or a `Uint8Array`. */
export interface TypedArray extends ArrayBufferView {
  readonly BYTES_PER_ELEMENT: number;
}

/** A number, or the sizes along x, y and z. */
export type Extent = number | readonly number[];

/** A `CUtensorMap`, with the arguments of `cuTensorMapEncodeTiled`. Every list starts with the innermost dimension. */
export interface TensorMap {
  memory: TypedArray;
  dims: readonly number[];
  /** In bytes, for each dimension but the first. */
  strides?: readonly number[];
  box: readonly number[];
  swizzle?: 0 | 32 | 64 | 128 | "128_atom32" | "128_atom64";
  /** Such as `bf16`. It is that of `memory` if left out. */
  type?: string;
  element_strides?: readonly number[];
  outside?: "zero" | "nan";
  interleave?: 0 | 16 | 32;
  im2col?: { lower: readonly number[]; upper: readonly number[]; mode?: "w" | "w128" };
}

type Value = { type: ElementType; value: number | bigint | string } | { array: TypedArray } | { struct: readonly Member[] } | { tensor_map: TensorMap };

/** Without an `offset` in bytes, it follows the member before it, aligned as in C. */
export type Member = TypedArray | (Value & { offset?: number });

/** A bare number takes the type of its parameter, and an array passes its address. */
export type Argument = number | bigint | TypedArray | Value;

export interface Launch {
  block: Extent;
  grid?: Extent | undefined;
  cluster?: Extent | undefined;
  /** Dynamic shared memory for each block. */
  shared_bytes?: number | undefined;
  args?: readonly Argument[] | undefined;
}

export interface RunOptions extends Options, Launch {
  /** As typed or demangled. It may be left out if there is only one. */
  kernel?: string | undefined;
  /** Count what each instruction did. */
  profile?: boolean | undefined;
  /** Fault after so many steps, each one instruction of one warp. */
  max_steps?: number | undefined;
}

export interface RunReport {
  kernel: string;
  steps: Integer;
  /** The text from `printf`. */
  printed: string;
  fault: Fault | null;
  /** Hazards, and lesser warnings. */
  warnings: Fault[];
  /** A sentence for each kind of hazard that this run could not look for. */
  unchecked: string[];
  profile?: InstructionProfile[];
}

export interface Fault {
  kind: FaultKind;
  message: string;
  help?: string;
  step: Integer;
  site: Site;
  /** The other access of a race. */
  other?: Site;
  notes?: { text: string; site: Site | null }[];
}

export interface Site {
  line: number;
  column: number;
  block: [number, number, number];
  thread: [number, number, number];
  address: Integer | null;
}

/** All but `worst_ways` are totals. */
export interface InstructionProfile {
  line: number;
  text: string;
  executions: Integer;
  active_lanes: Integer;
  global_accesses: Integer;
  sectors: Integer;
  shared_accesses: Integer;
  conflicts: Integer;
  worst_ways: number;
}

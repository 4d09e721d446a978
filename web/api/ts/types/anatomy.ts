import type { Activity, BarrierKind } from "../vocabulary.js";
import type { Integer } from "./syntax.js";

/** What `anatomy` gives. A figure that is not known is `null`. */
export interface Anatomy {
  kernel: string;
  /** One line on what the kernel is. */
  headline: string;
  threads: number;
  block_assumed: boolean;
  /** M, N and K. */
  tile: [number, number, number] | null;
  roles: WarpRole[];
  shared: (Region & { offset: Integer; bytes: Integer })[];
  tensor: (Region & { column: Integer; columns: Integer })[];
  /** `barrier` is an index into `barriers`. */
  mbarriers: { offset: Integer; count: number | null; barrier: number }[];
  barriers: Barrier[];
  /** The main loop is first. */
  loops: MainLoop[];
  /** What could not be worked out. */
  unknown: { text: string; lines: number[] }[];
}

/** Some warps, and one thing that they do. */
export interface Party {
  warps: number[];
  activity: Activity;
  lines: number[];
}

export interface WarpRole {
  name: string;
  warps: number[];
  /** Its budget from `setmaxnreg`. */
  registers: number | null;
  duties: Party[];
}

export interface Region {
  name: string;
  size_known: boolean;
  stages: number;
  /** The operand of a product that it holds, such as `A`. */
  matrix: string | null;
  writers: Party[];
  readers: Party[];
}

export interface Barrier {
  name: string;
  kind: BarrierKind;
  offsets: Integer[];
  count: number | null;
  count_known: boolean;
  expected_bytes: Integer | null;
  arrivals: Party[];
  waits: Party[];
  /** The names of regions. */
  fills: string[];
  frees: string[];
  init_lines: number[];
}

/** The counts are those of one turn. */
export interface MainLoop {
  warps: number[];
  /** The first and the last. */
  lines: [number, number];
  trips: string | null;
  flops: Integer | null;
  bytes_loaded: Integer | null;
  bytes_stored: Integer | null;
}

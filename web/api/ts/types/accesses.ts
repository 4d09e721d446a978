import type { Direction, Grade } from "../vocabulary.js";

/** What `accesses` gives. */
export interface AccessReport {
  functions: FunctionAccesses[];
  /** In text order. A copy has one for each address. */
  accesses: JudgedAccess[];
}

export interface FunctionAccesses {
  name: string;
  /** The block that the verdicts hold for. It is `null` if the function is too large to judge. */
  block: [number, number, number] | null;
  block_assumed: boolean;
  /** Indices into `accesses`. */
  worst_first: number[];
  /** The counters and named parts of its addresses. */
  definitions: { name: string; text: string }[];
}

export interface JudgedAccess {
  function: string;
  line: number;
  /** The opcode with its modifiers. */
  instruction: string;
  /** It is `generic` if that is not known. */
  space: string;
  direction: Direction;
  /** For each lane. A bulk copy has `null`. */
  bytes: number | null;
  /** An expression. */
  address: string;
  loop_depth: number;
  grade: Grade;
  /** For the worst warp in global memory, if that is certain. */
  sectors: number | null;
  /** The same for bank conflicts in shared memory. */
  ways: number | null;
  cost: { ideal: number; best: number; worst: number; is_certain: boolean } | null;
  cause: string;
}

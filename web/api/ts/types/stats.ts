import type { FindingKind, InstructionClass } from "../vocabulary.js";
import type { Needs } from "./explain.js";
import type { Integer, Version } from "./syntax.js";

/** What `stats` gives. Counts are static: an instruction counts once, however often it runs. */
export interface Stats {
  /** The number of kernels. */
  entries: number;
  /** The number of device functions with a body. */
  funcs: number;
  instructions: number;
  /** A count for each first word: `cp.async.wait_all` counts as `cp`. */
  opcodes: Record<string, number>;
  /** The option `function` shortens this list, and leaves the totals alone. */
  functions: FunctionStats[];
  modules: ModuleStats[];
}

export interface ModuleStats {
  /** Its number, from 1. */
  module: number;
  version: Version | null;
  target: string | null;
  instructions: number;
}

export interface FunctionStats {
  /** As typed. */
  name: string;
  kind: "entry" | "func";
  /** The number of its module, from 1. */
  module: number;
  line: number;
  /** The number of input parameters. */
  parameters: number;
  instructions: number;
  summary: Summary;
}

/** A count for each class of instruction that occurs. `unknown` counts those with no known form. */
export type Mix = Partial<Record<InstructionClass | "unknown", number>>;

export interface Summary {
  /** The numbers of each header directive: `{".maxntid": [256, 1, 1]}`. */
  launch_bounds: Record<string, Integer[]>;
  /** Names as typed. */
  callers: string[];
  /** Names as typed. */
  callees: string[];
  /** The number of calls through a pointer. */
  indirect_calls: number;
  /** A kernel's shared and constant memory include what its callees use. */
  memory: Record<"shared" | "local" | "constant" | "parameters", Footprint>;
  mix: Mix;
  loops: LoopMix[];
  accesses: Accesses[];
  needs: Needs;
  /** The most virtual registers that are live at once, or `null` if counting them would take too long. */
  peak_live_registers: number | null;
  /** Each that can go more than one way. `uniform` says that all threads of a warp go the same way. */
  branches: { line: number; uniform: boolean }[];
  findings: Finding[];
}

export interface Footprint {
  bytes: Integer;
  /** Whether an array of no stated size comes on top. */
  dynamic: boolean;
}

export interface LoopMix {
  line: number;
  /** 1 for a loop inside no other. */
  depth: number;
  /** The index of the loop directly around it. */
  parent: number | null;
  /** Its instructions, those of inner loops included. */
  mix: Mix;
}

/** The loads, or the stores, of one width in one state space. */
export interface Accesses {
  kind: "load" | "store";
  /** Such as `global`, or `generic` if the instruction names none. */
  space: string;
  /** What one thread moves with one instruction. */
  bytes: number;
  count: number;
}

/** Something that deserves a look. It is never an error. */
export interface Finding {
  kind: FindingKind;
  /** What was seen and why it matters. */
  reason: string;
  lines: number[];
}

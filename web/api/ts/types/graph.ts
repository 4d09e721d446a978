import type { EdgeKind } from "../vocabulary.js";

/** What `cfg` gives. */
export interface Graphs {
  functions: Graph[];
}

/** Blocks and loops are named by their indices. */
export interface Graph {
  /** As typed. It is empty for a snippet's bare statements. */
  name: string;
  line: number;
  /** In text order. The function starts at the first. */
  blocks: Block[];
  edges: Edge[];
  loops: Loop[];
}

export interface Block {
  id: number;
  /** The label by which branches reach it. */
  label: string | null;
  /** The line of its first instruction. */
  line: number | null;
  /** How many it has. */
  instructions: number;
  /** Whether any path from the start leads here. */
  reachable: boolean;
  /** Whether the function can end here. */
  exits: boolean;
  /** The nearest block that every path to this one goes through. */
  dominator: number | null;
  /** How many loops it is inside. */
  loop_depth: number;
}

export interface Edge {
  from: number;
  to: number;
  kind: EdgeKind;
  /** Whether it starts a loop's next round. */
  is_back: boolean;
  /** Whether it closes a cycle that can be entered at several blocks, and so is no loop. */
  is_irreducible: boolean;
}

export interface Loop {
  /** The block through which it is entered. */
  header: number;
  /** The loop directly around it. */
  parent: number | null;
  /** 1 for a loop inside no other. */
  depth: number;
  /** How many it has, those of inner loops included. */
  instructions: number;
  /** Its blocks, those of inner loops included. */
  blocks: number[];
}

export type * from "../vocabulary.js";
export type * from "./explain.js";
export type * from "./graph.js";
export type * from "./options.js";
export type * from "./stats.js";
export type * from "./syntax.js";

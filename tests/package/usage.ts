// Only type-checked, in a project that has installed the tarball.
import { cfg, check, explain, format, stats, type Severity } from "ptxplore";
import { parse, type SyntaxNode } from "ptxplore/parser";

const words = (node: SyntaxNode): string[] => (node.children ? node.children.flatMap(words) : [node.text]);

export const all: string[] = parse("").modules.flatMap((module) => module.items.flatMap(words));
export const severities: Severity[] = check(format("", { compact: true })).map(({ severity }) => severity);
export const loops: number[] = cfg("", { function: "k", module: undefined }).functions.map((graph) => graph.loops.length);
export const bytes: bigint[] = stats("").functions.map(({ summary }) => BigInt(summary.memory.shared.bytes));

// @ts-expect-error: the text is a string.
parse(new Uint8Array());
// @ts-expect-error: `parse` has no such option.
parse("", { compact: true });
// @ts-expect-error: there is no such code.
check("").some(({ code }) => code === "no-such-code");
// @ts-expect-error: there is no such opcode.
explain("").instructions.some(({ opcode }) => opcode === "frobnicate");
// @ts-expect-error: there is no such kind.
parse("").modules.some(({ items }) => items.some(({ kind }) => kind === "statement"));

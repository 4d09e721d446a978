// Only type-checked, in a project that has installed the tarball.
import { cfg, check, explain, format, run, stats, type Severity } from "ptxplore";
import { parse, type SyntaxNode } from "ptxplore/parser";

const words = (node: SyntaxNode): string[] => (node.children ? node.children.flatMap(words) : [node.text]);

export const all: string[] = parse("").modules.flatMap((module) => module.items.flatMap(words));
export const severities: Severity[] = check(format("", { compact: true })).map(({ severity }) => severity);
export const loops: number[] = cfg("", { function: "k", module: undefined }).functions.map((graph) => graph.loops.length);
export const bytes: bigint[] = stats("").functions.map(({ summary }) => BigInt(summary.memory.shared.bytes));

export const printed: Promise<string> = run("", { block: [8, 4], args: [1, 2n, new Float32Array(4), { type: "f16", value: 1 }] }).then((it) => it.printed);

// @ts-expect-error: an array is a typed one.
void run("", { block: 1, args: [[1, 2]] });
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

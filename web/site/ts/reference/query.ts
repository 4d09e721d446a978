// What a query asks for. It may be a name, a few words, or a line of PTX or CUDA pasted whole.

export interface Query {
  /** In lower case. */
  text: string;
  /** The names in it as they were typed, with the likeliest subject first. */
  names: string[];
  /** Whether it has punctuation or spelling that a phrase would not. */
  isCode: boolean;
}

/** A guard, or a label, before an instruction. */
const PREFIX = /^(?:[\w$]+:\s+)?(?:@!?[%\w]\S*\s+)?/;
/** `sm90a`, `SM-90`, `compute_90` and `compute capability 8.6`. */
const TARGET = /\b(?:sm|cc|compute(?: capability)?)[ _-]?(\d+)\.?(\d[af]?)\b/gi;
/** A name, and the `(` that follows if it is called. */
const NAME = /([.%@]*[a-z_$](?:[\w$.]|::)*)(\s*(?:<[^<>()]*>)?\()?/gi;
/** A whole kernel may be pasted, and every entry is tried on each name. */
const LONGEST = 200;
const NOT_CALLS = new Set(["if", "for", "while", "switch"]);

/** In a line of CUDA, a call says most, and a plain word such as `int` least. */
function weight(name: string, isCalled: boolean): number {
  if (isCalled && !NOT_CALLS.has(name)) return 2;
  return /[A-Z_.%]/.test(name) ? 1 : 0;
}

/** `memcpy_async` for `cuda::memcpy_async`. PTX has `::` only after a dot. */
const withoutNamespace = (name: string): string => name.replace(/^(?:\w+::)+/, "");

export function readQuery(typed: string): Query {
  const text = typed.trim().slice(0, LONGEST).replace(PREFIX, "").replace(TARGET, "sm_$1$2");
  const found = [...text.matchAll(NAME)].map(([, name = "", call]) => ({ name, weight: weight(name, call !== undefined) }));
  // An instruction starts with its subject.
  const isInstruction = /^[a-z]\w*\s+[%[$]/.test(text);
  if (!isInstruction) found.sort((a, b) => b.weight - a.weight);
  return {
    text: text.toLowerCase(),
    names: found.map(({ name }) => withoutNamespace(name)),
    isCode: /[.%,;=[(_]/.test(text),
  };
}

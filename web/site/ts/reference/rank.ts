// Which pages answer a query, best first.

export interface Entry {
  name: string;
  path: string;
  /** Only an instruction has a title and modifiers. */
  title?: string;
  modifiers?: string[];
  about: string;
  /** Other names for it. */
  words: string[];
}

const lower = (text: string): string => text.toLowerCase();
const bare = (name: string): string => lower(name).replace(/^[.%@_]+/, "");
const dotted = (name: string): string[] => name.split(".").map((word) => word.replace(/::.*/, ""));
const wordsOf = (text: string): string[] => lower(text).match(/\w+/g) ?? [];

/** How many words of `query` are the name's own, if it has them all: `mad.cc` for `mad.lo.cc.u32`. */
function sharedWords(name: string, query: string): number {
  const [own, typed] = [dotted(name), dotted(query)];
  return own[0] === typed[0] && own.every((word) => typed.includes(word)) ? own.length : 0;
}

/** For a query that is one word, or the mnemonic of a pasted instruction. */
function scoreName(entry: Entry, query: string): number {
  const [name, wanted] = [bare(entry.name), bare(query)];
  if (!wanted) return lower(entry.name).startsWith(query) ? 50 : 0;
  const aliases = entry.words.map(bare);
  const modifiers = (entry.modifiers ?? []).map(bare);
  const shared = sharedWords(name, wanted);
  const hasOnlyItsModifiers = wanted.split(".").slice(1).every((word) => modifiers.includes(word));
  const sign = /^[.%]/.exec(query)?.[0] ?? "";
  const isSameKind = entry.name.startsWith(sign);

  if (lower(entry.name) === query) return 100;
  if (name === wanted) return isSameKind ? 95 : 60;
  if (entry.words.some((word) => lower(word) === query)) return 92;
  if (shared && hasOnlyItsModifiers) return 80 + shared;
  if (name.startsWith(wanted) && isSameKind) return 70;
  if (aliases.includes(dotted(wanted)[0] ?? "")) return 68;
  if (shared) return 60 + shared;
  if (aliases.some((alias) => alias.startsWith(wanted))) return 45;
  if (name.includes(wanted)) return 35;
  return modifiers.some((modifier) => modifier === wanted || modifier.split("::").includes(wanted)) ? 25 : 0;
}

/** For plain words, each of which must start a word of the entry. */
function scoreText(entry: Entry, query: string): number {
  const typed = wordsOf(query);
  const hasAll = (text: string): boolean => {
    const own = wordsOf(text);
    return typed.length > 0 && typed.every((word) => own.some((other) => other.startsWith(word)));
  };
  const heading = [entry.name, entry.title ?? "", ...entry.words].join(" ");
  if (lower(entry.title ?? "") === query) return 90;
  if (lower(entry.title ?? "").startsWith(query)) return 55;
  if (hasAll(heading)) return 50;
  return hasAll(`${heading} ${entry.about}`) ? 20 : 0;
}

export function rank(entries: Entry[], text: string): Entry[] {
  const query = lower(text).trim().replace(/^@!?\S+\s+/, "").replace(/\s*(;|\(\))$/, "");
  if (!query) return [];
  const [first = "", ...rest] = query.split(/\s+/);
  const isCode = rest.length === 0 || /[.%,[]/.test(query);
  return entries
    .map((entry) => ({ entry, score: Math.max(isCode ? scoreName(entry, first) : 0, scoreText(entry, query)) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.entry.name.length - b.entry.name.length)
    .map(({ entry }) => entry);
}

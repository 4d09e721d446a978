// Which pages answer a query, best first.

import { type Query, readQuery } from "./query";

export interface Entry {
  name: string;
  path: string;
  /** Only an instruction has a title and modifiers. */
  title?: string;
  modifiers?: string[];
  /** Only a part of a lesson or of the manual has this. Its name is a heading, and `about` is its vocabulary. */
  place?: string;
  about: string;
  /** Other names for it. */
  words: string[];
}

const lower = (text: string): string => text.toLowerCase();
const bare = (name: string): string => lower(name).replace(/^[.%@_]+/, "");
const dotted = (name: string): string[] => name.split(".").map((word) => word.replace(/::.*/, ""));
const wordsOf = (text: string): string[] => lower(text).match(/\w+/g) ?? [];
const squashed = (text: string): string => lower(text).replace(/[\W_]/g, "");
const stem = (word: string): string => word.replace(/(?<=^[a-z]{4,})(?:s|ed|ing)$/, "");

/** How many words of `query` are the name's own, if it has them all: `mad.cc` for `mad.lo.cc.u32`. */
function sharedWords(name: string, query: string): number {
  const [own, typed] = [dotted(name), dotted(query)];
  return own[0] === typed[0] && own.every((word) => typed.includes(word)) ? own.length : 0;
}

/** For a name that is all there. */
function scoreWhole(entry: Entry, typed: string): number {
  const [query, name, wanted] = [lower(typed), bare(entry.name), bare(typed)];
  const aliases = entry.words.map(bare);
  const modifiers = (entry.modifiers ?? []).map(bare);
  const shared = sharedWords(name, wanted);
  const hasOnlyItsModifiers = wanted.split(".").slice(1).every((word) => modifiers.includes(word));
  // Of the entries that share another name, the one with most such names is the most general.
  const breadth = aliases.length / 1000;

  if (lower(entry.name) === query) return 100;
  if (name === wanted) return isSameKind(entry, query) ? 95 : 60;
  if (entry.words.some((word) => lower(word) === query)) return 92 + breadth;
  if (shared && hasOnlyItsModifiers) return 80 + shared;
  if (aliases.includes(dotted(wanted)[0] ?? "")) return 68;
  if (shared) return 60 + shared;

  // CUDA has families of names around one that is listed, or around an instruction's own: `atomicSub`, `__fmul_rn`.
  const family = Math.max(0, ...aliases.filter((alias) => wanted.startsWith(alias)).map((alias) => alias.length));
  if (family > 2 && /[A-Z_]/.test(typed)) return 40 + family / 10 + breadth;
  const isIntrinsic = query.startsWith("__") && entry.title !== undefined && wanted.slice(0, name.length + 2).includes(name);
  return isIntrinsic ? 30 + name.length / 10 : 0;
}

function isSameKind(entry: Entry, query: string): boolean {
  return entry.name.startsWith(/^[.%]/.exec(query)?.[0] ?? "");
}

/** For a word that may be only a part of a name, or a modifier. */
function scorePart(entry: Entry, query: string): number {
  const [name, wanted] = [bare(entry.name), bare(query)];
  if (!wanted) return lower(entry.name).startsWith(query) ? 50 : 0;
  if (name !== wanted && name.startsWith(wanted) && isSameKind(entry, query)) return 70;
  if (entry.words.some((word) => bare(word).startsWith(wanted))) return 45;
  if (name.includes(wanted)) return 35;
  return entry.modifiers?.map(bare).some((modifier) => modifier === wanted || modifier.split("::").includes(wanted)) ? 25 : 0;
}

/** For code. Whatever an earlier name finds comes before all that a later one finds. */
function scoreNames(entry: Entry, names: string[]): number {
  if (entry.place) return 0;
  const index = names.findIndex((name) => scoreWhole(entry, name) > 0);
  return index < 0 ? 0 : scoreWhole(entry, names[index]!) + 100 * (names.length - 1 - index);
}

/** For plain words, each of which must start a word of the entry. */
function scoreText(entry: Entry, query: string): number {
  const typed = wordsOf(query).map(stem);
  const hasAll = (text: string): boolean => {
    const own = wordsOf(text);
    return typed.length > 0 && typed.every((word) => own.some((other) => other.startsWith(word)));
  };
  if (entry.place) {
    // A page comes before a section, and a lesson before the manual.
    const forLesson = Number(entry.path.startsWith("learn/"));
    if (hasAll(entry.name)) return (entry.path.includes("#") ? 21 : 23) + forLesson;
    return hasAll(`${entry.name} ${entry.about}`) ? 10 + forLesson : 0;
  }
  const heading = [entry.name, entry.title ?? "", ...entry.words].join(" ");
  if (lower(entry.title ?? "") === query) return 90;
  if (squashed(entry.name) === squashed(query) && typed.length > 1) return 88;
  if (lower(entry.title ?? "").startsWith(query)) return 55;
  if (hasAll(heading)) return 50;
  if (!hasAll(`${heading} ${entry.about}`)) return 0;
  // `.shared` for `shared memory`.
  return bare(entry.name) === wordsOf(query)[0] ? 52 : 20;
}

function score(entry: Entry, { text, names, isCode }: Query): number {
  const isOneWord = !/\s/.test(text);
  return Math.max(
    isCode || isOneWord ? scoreNames(entry, names) : 0,
    isOneWord && !entry.place ? scorePart(entry, text.replace(/[(;].*/, "") || text) : 0,
    // The arguments of a call would match by chance.
    /\([^)]/.test(text) ? 0 : scoreText(entry, text),
  );
}

function ranked(entries: Entry[], query: Query): Entry[] {
  if (!query.text) return [];
  return entries
    .map((entry) => ({ entry, points: score(entry, query) }))
    .filter(({ points }) => points > 0)
    .sort((a, b) => b.points - a.points || (a.entry.place ? 0 : a.entry.name.length - b.entry.name.length))
    .map(({ entry }) => entry);
}

export function rank(entries: Entry[], typed: string): Entry[] {
  const query = readQuery(typed);
  const found = ranked(entries, query);
  if (found.some((entry) => !entry.place)) return found;
  // A long text can have all the words by chance, so go on to the subject alone: `race` of `race condition`.
  return [...new Set([...found, ...ranked(entries, readQuery(query.names[0] ?? ""))])];
}

// What a student has done. Each exercise has a record of its own, so that two tabs never undo each other's work.
// docs/architecture.md gives the format.

const PREFIX = "ptx-explorer/exercise/";
const VERSION = 1;

export interface Work {
  solved: boolean;
  /** The code, if the student has changed it. */
  text?: string | undefined;
  /** Code that was put aside, the latest last. */
  earlier: string[];
}

type Stored = Partial<Record<"version" | keyof Work, unknown>>;

/** The work with other code in front. What was there is put aside. */
export function withText(work: Work, text: string | undefined): Work {
  return { ...work, text, earlier: aside([...work.earlier, work.text], text) };
}

/** The work with the latest code that was put aside in front. What was there goes last in turn, so that each comes round. */
export function withEarlierText(work: Work): Work {
  const text = work.earlier.at(-1) ?? work.text;
  return { ...work, text, earlier: aside([work.text, ...work.earlier], text) };
}

/** Each of the texts at its last place, but for the one in front. */
function aside(texts: (string | undefined)[], front: string | undefined): string[] {
  return texts.filter((text, index): text is string => text !== undefined && text !== front && texts.lastIndexOf(text) === index);
}

export class Progress {
  /** What could not be stored. It lasts as long as the page. */
  readonly #unsaved = new Map<string, Work>();
  readonly #onUnsaved: (isAny: boolean) => void;

  constructor(onUnsaved: (isAny: boolean) => void) {
    this.#onUnsaved = onUnsaved;
    addEventListener("beforeunload", (event) => {
      if ([...this.#unsaved.values()].some(({ text }) => text !== undefined)) event.preventDefault();
    });
  }

  get(key: string): Work {
    const [unsaved, stored] = [this.#unsaved.get(key), workOf(read(key))];
    if (!unsaved) return stored;
    // Another tab may have stored something since, which the next write must not drop.
    const earlier = aside([...stored.earlier, stored.text, ...unsaved.earlier], unsaved.text);
    return { solved: unsaved.solved || stored.solved, text: unsaved.text, earlier };
  }

  /** Stores the work. If that fails, it is kept for as long as the page is open, unless `mayGoOn` says no. */
  set(key: string, work: Work, mayGoOn = (): boolean => true): void {
    if (write(key, work)) this.#unsaved.delete(key);
    else if (mayGoOn()) this.#unsaved.set(key, work);
    this.#onUnsaved(this.#unsaved.size > 0);
  }

  /** Calls `show` now, when another tab stores something, and on coming back to a page that the browser kept. */
  watch(show: () => void): void {
    show();
    addEventListener("storage", show);
    addEventListener("pageshow", show);
  }
}

function workOf(stored: Stored): Work {
  const { solved, text, earlier }: Stored = stored.version === VERSION ? stored : {};
  return {
    solved: solved === true,
    text: typeof text === "string" ? text : undefined,
    earlier: Array.isArray(earlier) ? earlier.filter((each) => typeof each === "string") : [],
  };
}

function read(key: string): Stored {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key) ?? "{}") ?? {};
  } catch {
    // Storage is blocked, or the record is damaged.
    return {};
  }
}

function write(key: string, work: Work): boolean {
  const isFromLaterRelease = Number(read(key).version) > VERSION;
  if (isFromLaterRelease) return false;
  const earlier = work.earlier.length > 0 ? work.earlier : undefined;
  try {
    localStorage.setItem(PREFIX + key, JSON.stringify({ version: VERSION, ...work, earlier }));
    return true;
  } catch {
    // Storage is blocked or full.
    return false;
  }
}

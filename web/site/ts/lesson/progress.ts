// What a student has done. Each exercise has a record of its own, so that two tabs never undo each other's work.
// docs/architecture.md gives the format.

const PREFIX = "ptx-explorer/exercise/";
const VERSION = 1;

export interface Work {
  solved: boolean;
  /** The code, if the student has changed it. */
  text?: string | undefined;
}

type Stored = Partial<Record<"version" | "solved" | "text", unknown>>;

export class Progress {
  /** What could not be stored. It lasts as long as the page. */
  readonly #unsaved = new Map<string, Work>();
  readonly #onUnsaved: () => void;

  constructor(onUnsaved: () => void) {
    this.#onUnsaved = onUnsaved;
  }

  get(key: string): Work {
    const { version, solved, text } = read(key);
    const stored = { solved: solved === true, text: typeof text === "string" ? text : undefined };
    return this.#unsaved.get(key) ?? (version === VERSION ? stored : { solved: false });
  }

  update(key: string, change: Partial<Work>): void {
    const work = { ...this.get(key), ...change };
    if (write(key, work)) {
      this.#unsaved.delete(key);
    } else {
      this.#unsaved.set(key, work);
      this.#onUnsaved();
    }
  }

  /** Calls `show` now, when another tab stores something, and on coming back to a page that the browser kept. */
  watch(show: () => void): void {
    show();
    addEventListener("storage", show);
    addEventListener("pageshow", show);
  }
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
  try {
    localStorage.setItem(PREFIX + key, JSON.stringify({ version: VERSION, ...work }));
    return true;
  } catch {
    // Storage is blocked or full.
    return false;
  }
}

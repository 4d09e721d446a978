// The <ptx-explorer> element, which docs/embedding.md describes. This file stays small: the rest loads on demand.
import type { Range } from "./host";
import type { Handle, HostEvent } from "./ptxplore-app.js";

type App = typeof import("./ptxplore-app.js") & Pick<typeof import("./editor.js"), "watchForCrash">;

const SITE = new URL(".", import.meta.url).href;
const DEFAULT_PANES = "source inspector";
const LOWER_PANES = new Set(["inspector", "problems", "uses"]);

/** Pixels: a line of the editor, the bars around it, the lower panes, and the tallest element that sizes itself. */
const [LINE, BARS, LOWER, TALLEST] = [19, 84, 170, 720];

// Nothing that the page sets is inherited, but for its colour scheme.
const FRAME_RULES = `
  :host { display: block; color-scheme: inherit; }
  :host([hidden]) { display: none; }
  :host([theme="light"]) { color-scheme: light !important; }
  :host([theme="dark"]) { color-scheme: dark !important; }
  :host([theme="auto"]) { color-scheme: light dark !important; }
  .frame { all: initial; --lower: ${LOWER}px; direction: ltr; color-scheme: inherit; display: block; box-sizing: border-box; height: 100%;
    overflow: hidden; isolation: isolate; border: 1px solid light-dark(#dde1e7, #2d333e); border-radius: 8px; }
  .frame:has(slot) { overflow: auto; padding: 12px; color: CanvasText; font: 12px/19px monospace; white-space: pre; }
  .failure { margin: 0 0 1em; font: 600 13px system-ui, sans-serif; white-space: normal; }`;

let loading: Promise<[App, CSSStyleSheet]> | undefined;

function sheetOf(rules: string): CSSStyleSheet {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(rules);
  return sheet;
}

async function fetchBlob(url: string): Promise<Blob> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status} for ${url}`);
  return response.blob();
}

/** One download serves every element of the page. After a failure, the next element tries again. */
function load(): Promise<[App, CSSStyleSheet]> {
  return (loading ??= Promise.all([
    Promise.all([import("./ptxplore-app.js"), import("./editor.js")]).then(async ([app, { watchForCrash }]) => {
      await app.default();
      return { ...app, watchForCrash };
    }),
    fetchBlob(`${SITE}explorer.css`).then(async (rules) => sheetOf(await rules.text())),
  ]).catch((error: unknown) => {
    loading = undefined;
    throw error;
  }));
}

/** Takes away the blank lines and the indentation that the surrounding HTML adds. */
function unindented(text: string): string {
  const lines = text.replace(/^(?:[ \t]*\n)+/, "").trimEnd().split("\n");
  const indents = lines.map((line) => line.search(/\S/)).filter((indent) => indent >= 0);
  const least = indents.reduce((a, b) => Math.min(a, b), Infinity);
  return lines.map((line) => line.slice(least)).join("\n");
}

class PtxExplorer extends HTMLElement {
  static readonly observedAttributes = ["src", "link", "launch", "panes", "readonly"];

  readonly #frame = Object.assign(document.createElement("div"), { className: "frame" });
  readonly #root = this.attachShadow({ mode: "open" });
  readonly #size = new CSSStyleSheet();
  readonly #watcher = new IntersectionObserver(
    (entries) => entries.some((entry) => entry.isIntersecting) && void this.ready.catch(() => undefined),
    { rootMargin: "200px" },
  );
  #handle: Handle | undefined;
  #crashWatch: AbortController | undefined;
  #starting: Promise<void> | undefined;
  /** The text to start with, if it is not the element's content. */
  #kept: string | undefined;
  /** Set while the attributes that the element had before it was defined are reported. Its text was set after them. */
  #isUpgrading = false;

  constructor() {
    super();
    this.#root.adoptedStyleSheets = [sheetOf(FRAME_RULES), this.#size];
    this.#root.append(this.#frame);
    // The page cannot see that the focus is in an editor, and would act on its own shortcuts.
    for (const type of ["keydown", "keypress", "keyup"]) this.#frame.addEventListener(type, (event) => event.stopPropagation());
    this.#frame.append(document.createElement("slot"));
    // A text that was set before the element was defined is a plain property, which hides the setter.
    const early: unknown = Object.getOwnPropertyDescriptor(this, "text")?.value;
    if (Reflect.deleteProperty(this, "text") && early !== undefined) [this.#kept, this.#isUpgrading] = [String(early), true];
  }

  connectedCallback(): void {
    this.#isUpgrading = false;
    this.#fit();
    this.#watcher.observe(this);
  }

  disconnectedCallback(): void {
    this.#watcher.disconnect();
    this.#stop();
  }

  attributeChangedCallback(name: string, before: string | null, after: string | null): void {
    if (before === after) return;
    const wasStarted = this.#starting !== undefined;
    this.#stop();
    if ((name === "src" || name === "link") && !this.#isUpgrading) this.#kept = undefined;
    if (wasStarted) this.ready.catch(() => undefined);
  }

  /** Settles when the text is shown. Reading it starts the loading. */
  get ready(): Promise<void> {
    return (this.#starting ??= this.#start());
  }

  get text(): string {
    return this.#handle && !this.#handle.isOpening() ? this.#handle.text() : this.#firstText();
  }

  set text(text: string) {
    this.#kept = text;
    this.#handle?.openText(this.getAttribute("name") ?? "", text);
  }

  get selection(): Range | undefined {
    return this.#handle?.selection();
  }

  /** Checks an exercise of a lesson against the text and the selection. */
  async judge(exercise: string): Promise<{ passed: boolean; message: string }> {
    await this.ready;
    await this.#opened();
    if (!this.#handle) throw new Error("the explorer is not on the page");
    return this.#handle.judge(exercise);
  }

  #firstText(): string {
    return this.#kept ?? unindented(this.textContent ?? "");
  }

  #panes(): string[] {
    return (this.getAttribute("panes")?.trim() || DEFAULT_PANES).split(/[\s,]+/);
  }

  /** A height in the page's own style sheet overrides this one. */
  #fit(): void {
    const panes = this.#panes();
    const isElsewhere = this.hasAttribute("src") || this.hasAttribute("link");
    const isAlone = panes.every((pane) => pane === "source" || LOWER_PANES.has(pane));
    const fewestLines = isAlone ? 3 : panes.includes("run") ? 24 : 14;
    const lines = isElsewhere ? 22 : Math.max(this.#firstText().split("\n").length, fewestLines);
    const height = lines * LINE + BARS + (panes.some((pane) => LOWER_PANES.has(pane)) ? LOWER : 0);
    this.#size.replaceSync(`:host { height: ${Math.min(height, TALLEST)}px; }`);
  }

  async #start(): Promise<void> {
    // `ready` has stored this very promise by the next step.
    await Promise.resolve();
    const starting = this.#starting;
    try {
      const src = this.#kept === undefined ? this.getAttribute("src") : null;
      const [[app, sheet], blob] = await Promise.all([load(), src === null ? null : fetchBlob(src)]);
      if (starting === undefined || starting !== this.#starting) return;
      this.#fit();
      if (!this.#root.adoptedStyleSheets.includes(sheet)) this.#root.adoptedStyleSheets.push(sheet);
      this.#frame.replaceChildren();
      this.#crashWatch = new AbortController();
      app.watchForCrash(this.#frame, {
        signal: this.#crashWatch.signal,
        onTrap: (text) => ([this.#handle, this.#kept] = [undefined, text?.toString() ?? this.#kept]),
      });
      const embedded = { panes: this.#panes(), readonly: this.hasAttribute("readonly"), launch: this.getAttribute("launch") };
      const handle = (this.#handle = new app.Handle(this.#frame, { site: SITE, embedded }, (what) => this.#relay(what)));
      const name = this.getAttribute("name") ?? src?.split(/[?#]/)[0]?.split("/").at(-1) ?? "";
      const link = this.#kept === undefined ? this.getAttribute("link")?.split("#").at(-1) : undefined;
      if (blob && this.#kept === undefined) handle.openFile(new File([blob], name));
      else if (!link || !handle.openLink(link)) handle.openText(name, this.#firstText());
      await this.#opened();
    } catch (error) {
      const textContent = `PTX Explorer could not start: ${error instanceof Error ? error.message : String(error)}`;
      const message = Object.assign(document.createElement("p"), { className: "failure", role: "alert", textContent });
      this.#frame.replaceChildren(message, document.createElement("slot"));
      throw error;
    }
  }

  async #opened(): Promise<void> {
    // oxlint-disable-next-line no-await-in-loop
    while (this.#handle?.isOpening()) await new Promise((resolve) => setTimeout(resolve, 10));
  }

  /** Frees the explorer and keeps its text. */
  #stop(): void {
    if (this.#handle) this.#kept = this.#handle.isOpening() ? this.#kept : this.#handle.text();
    this.#crashWatch?.abort();
    this.#handle?.free();
    this.#handle = this.#starting = undefined;
    this.#frame.replaceChildren(document.createElement("slot"));
  }

  #relay(event: HostEvent): void {
    if (event === "change" || event === "select") this.dispatchEvent(new Event(`ptx-${event}`, { bubbles: true }));
  }
}

if (!customElements.get("ptx-explorer")) customElements.define("ptx-explorer", PtxExplorer);

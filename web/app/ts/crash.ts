// After a trap the wasm's memory cannot be trusted, so this works from the editor's own copy of the text.
import { EditorState, type Text } from "@codemirror/state";
import { EditorView, lineNumbers } from "@codemirror/view";
import type { Mirror } from "./mirror";

export const mirrors = new WeakMap<EditorView, Mirror>();

/** A panic and a failed allocation trap. A stack that overflows is a `RangeError`, or in Firefox an `InternalError`. */
function isTrap(error: unknown): boolean {
  const frames = error instanceof Error ? (error.stack ?? "").split("\n").filter((line) => /wasm-function|\.wasm/.test(line)) : [];
  // A page that embeds the explorer may have wasm of its own. Safari names no file.
  const isForeign = frames.some((frame) => frame.includes("://") && !frame.includes(new URL(".", import.meta.url).href));
  const isOverflow = frames.length > 0 && /^(Range|Internal)Error$/.test((error as Error).name);
  return (error instanceof WebAssembly.RuntimeError || isOverflow) && !isForeign;
}

function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function showCrashScreen(root: HTMLElement, doc: Text | undefined, restart: (() => void) | undefined): void {
  const download = (): void => {
    make("a", { href: URL.createObjectURL(new Blob([doc?.toString() ?? ""])), download: "rescued.ptx" }).click();
  };
  const message = "PTX Explorer has stopped, from lack of memory or a fault of its own.";
  const advice = doc?.length ? " Your text is safe below: download or copy it before you reload." : "";
  const notice = make("div", { className: "notice", role: "alert" }, make("span", {}, message + advice));
  if (doc?.length) notice.append(make("button", { className: "action", onclick: download }, "Download the text"));
  if (restart) notice.append(make("button", { className: "action", onclick: restart }, "Restart"));
  const parent = make("div", { className: "editor" });
  const screen = make("div", { className: "explorer crashed" }, notice, parent);
  Object.assign(screen.dataset, (root.firstElementChild as HTMLElement | null)?.dataset);
  root.replaceChildren(screen);
  const label = EditorView.contentAttributes.of({ "aria-label": "PTX source", tabindex: "0" });
  void new EditorView({ parent, doc, extensions: [lineNumbers(), label, EditorState.readOnly.of(true)] });
}

export interface CrashOptions {
  /** Ends the watch. */
  signal?: AbortSignal;
  onTrap?: (text: Text | undefined) => void;
  restart?: () => void;
}

/** If the wasm traps, puts a message and the user's text in the place of the explorer in `root`. */
export function watchForCrash(root: HTMLElement, { signal, onTrap, restart }: CrashOptions): void {
  let hasCrashed = false;
  function examine(error: unknown): void {
    if (hasCrashed || !isTrap(error)) return;
    hasCrashed = true;
    const view = EditorView.findFromDOM(root);
    const mirror = view ? mirrors.get(view) : undefined;
    const doc = mirror?.offered ?? view?.state.doc;
    mirror?.forget();
    view?.destroy();
    showCrashScreen(root, doc, restart);
    onTrap?.(doc);
  }
  addEventListener("error", (event) => examine(event.error), { signal });
  addEventListener("unhandledrejection", (event) => examine(event.reason), { signal });
}

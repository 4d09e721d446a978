import type { Extension } from "@codemirror/state";
import { Decoration, ViewPlugin, WidgetType, type DecorationSet, type EditorView, type ViewUpdate } from "@codemirror/view";
import { hide } from "./hidden-text";
import type { Host } from "./host";
import { hasCaughtUp, hasEffect, type Mirror } from "./mirror";

class ReadableName extends WidgetType {
  readonly #name: string;

  constructor(name: string) {
    super();
    this.#name = name;
  }

  override eq(other: ReadableName): boolean {
    return other.#name === this.#name;
  }

  override toDOM(): HTMLElement {
    return Object.assign(document.createElement("span"), { className: "t-symbol demangled", textContent: this.#name });
  }

  override ignoreEvent(): boolean {
    return false;
  }
}

/** Draws readable names in the place of mangled ones, without changing the text. */
export function readableNames(host: Host, mirror: Mirror): Extension {
  function rename(view: EditorView): DecorationSet {
    const names = view.visibleRanges.flatMap(({ from, to }) => host.readableNames(from, to));
    return Decoration.set(names.map(([{ from, to }, name]) => Decoration.replace({ widget: new ReadableName(name) }).range(from, to)));
  }

  return ViewPlugin.define(
    (view) => ({
      decorations: rename(view),
      update(update: ViewUpdate): void {
        if (mirror.lags) this.decorations = this.decorations.map(update.changes);
        else if (update.docChanged || update.viewportChanged || hasEffect(update, hide) || hasCaughtUp(update)) this.decorations = rename(update.view);
      },
    }),
    { decorations: (plugin) => plugin.decorations },
  );
}

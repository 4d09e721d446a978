import { autocompletion, type CompletionContext, type CompletionResult } from "@codemirror/autocomplete";
import type { Extension } from "@codemirror/state";
import { hoverTooltip } from "@codemirror/view";
import type { Host } from "./host";
import type { Mirror } from "./mirror";

/** The host's words as an element, with what is in `backticks` set as code. */
export function prose(tag: "p" | "strong", text: string): HTMLElement {
  const element = document.createElement(tag);
  text.split("`").forEach((part, index) => {
    element.append(index % 2 ? Object.assign(document.createElement("code"), { textContent: part }) : part);
  });
  return element;
}

export function hoverCards(host: Host): Extension {
  return hoverTooltip(
    async (_view, position, side) => {
      const card = await host.card(side < 0 ? position - 1 : position);
      if (!card) return null;
      const dom = Object.assign(document.createElement("div"), { className: "card" });
      dom.append(prose("strong", card.title), ...card.paragraphs.map((text) => prose("p", text)));
      return { pos: card.from, end: card.to, above: true, create: () => ({ dom }) };
    },
    { hoverTime: 450, hideOnChange: true },
  );
}

export function completion(host: Host, mirror: Mirror): Extension {
  async function complete(context: CompletionContext): Promise<CompletionResult | null> {
    context.addEventListener("abort", () => {}, { onDocChange: true });
    if (context.explicit) mirror.catchUp();
    await mirror.settled();
    const found = context.aborted ? undefined : await host.complete(context.pos);
    if (!found) return null;
    const options = found.words.map(([label, meaning]) => ({ label, detail: meaning.replaceAll("`", "") }));
    // The host has filtered and ordered them.
    return { from: found.from, options, filter: false };
  }
  return autocompletion({ override: [complete], icons: false });
}

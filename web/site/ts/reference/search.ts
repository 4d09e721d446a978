// The search field: a combobox whose options are links.

import { type Entry, rank } from "./rank";

const firstSentence = (text: string): string => text.split(/(?<=\.) /)[0] ?? "";

function option(entry: Entry, index: number, root: string): HTMLAnchorElement {
  const link = Object.assign(document.createElement("a"), { id: `result-${index}`, href: root + entry.path, role: "option", tabIndex: -1 });
  link.append(
    Object.assign(document.createElement(entry.place ? "b" : "code"), { textContent: entry.name }),
    " ",
    Object.assign(document.createElement("span"), { textContent: entry.title ?? entry.place ?? firstSentence(entry.about) }),
  );
  return link;
}

function tally(count: number): string {
  if (count === 0) return "Nothing has this name or these words.";
  return count === 1 ? "1 result" : `${count} results`;
}

export function connectSearch(box: HTMLElement): void {
  const input = box.querySelector("input")!;
  const list = box.querySelector<HTMLElement>("[role=listbox]")!;
  const status = box.querySelector("[role=status]")!;
  const root = box.dataset.root ?? "";
  let entries: Promise<Entry[]> | undefined;
  let options: HTMLAnchorElement[] = [];
  let chosen = 0;

  const load = (): Promise<Entry[]> => (entries ??= fetch(`${root}reference/search.json`).then((response) => response.json()));

  function choose(index: number): void {
    chosen = (index + options.length) % options.length;
    options.forEach((link, at) => (link.ariaSelected = String(at === chosen)));
    input.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
    options[chosen]?.scrollIntoView({ block: "nearest" });
  }

  function show(found: Entry[], message = ""): void {
    options = found.map((entry, index) => option(entry, index, root));
    list.replaceChildren(...options);
    list.hidden = options.length === 0;
    input.ariaExpanded = String(options.length > 0);
    status.textContent = message;
    choose(0);
  }

  async function search(): Promise<void> {
    try {
      const found = rank(await load(), input.value);
      if (document.activeElement === input) show(found, input.value.trim() ? tally(found.length) : "");
    } catch {
      entries = undefined;
      show([], "The search index could not be loaded.");
    }
  }

  input.addEventListener("focus", search);
  input.addEventListener("input", search);
  input.addEventListener("blur", () => show([]));
  // A click on an option or the scroll bar must not close the list.
  list.parentElement!.addEventListener("mousedown", (event) => event.preventDefault());
  input.addEventListener("keydown", async (event) => {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      choose(chosen + (event.key === "ArrowDown" ? 1 : -1));
    } else if (event.key === "Escape") {
      show([]);
    } else if (event.key === "Enter") {
      // A quick typist is here before the index.
      if (options.length === 0) await search();
      options[chosen]?.click();
    }
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
}

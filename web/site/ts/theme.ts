// The light or dark theme, which the explorer shares. It runs before the first paint.

const KEY = "ptx-explorer/theme";
const root: HTMLElement = document.documentElement;

/** Storage throws where the user has blocked it, and the theme then lasts for one page. */
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {}
}

function restore(): void {
  withStorage((storage) => {
    const stored = storage.getItem(KEY);
    if (stored) root.dataset.theme = stored;
  });
}

function toggle(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  root.dataset.theme = next;
  withStorage((storage) => storage.setItem(KEY, next));
}

restore();
addEventListener("storage", restore);
addEventListener("DOMContentLoaded", () => document.querySelector(".masthead .theme")?.addEventListener("click", toggle));
root.classList.add("has-script");

export {};

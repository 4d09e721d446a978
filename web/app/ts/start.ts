import { watchForCrash } from "./editor.js";
import init, { Handle, type HostEvent } from "./ptxplore-app.js";

const BLANK = "#new";

/** Even reading `localStorage` throws when the user has blocked site data. */
function ifAllowed(storage: () => Storage): Storage | undefined {
  try {
    return storage();
  } catch {
    return undefined;
  }
}

/** A plain reload may take the last release's scripts from the cache. Offline it would only lose the page. */
async function reloadAfresh(): Promise<void> {
  const files = performance.getEntriesByType("resource").map(({ name }) => name).filter((url) => /\.(js|css)$/.test(url));
  try {
    await Promise.all(files.map((url) => fetch(url, { cache: "reload" })));
    location.reload();
  } catch {
    alert("The site cannot be reached, so the page was not reloaded.");
  }
}

function follow(event: HostEvent): void {
  if (event === "reload") void reloadAfresh();
  // Once the work is no longer a link's, a reload must not bring the link back.
  else if (event !== "select" && location.hash) history.replaceState(null, "", location.pathname + location.search);
}

/** Starts with no text, since the one that was open may trap again. */
function restart(): void {
  history.replaceState(null, "", `${location.pathname}${BLANK}`);
  location.reload();
}

const root = document.getElementById("explorer") as HTMLElement;
try {
  await init();
  root.replaceChildren();
  watchForCrash(root, { restart });
  const options = { site: new URL(".", import.meta.url).href };
  const explorer = new Handle(root, options, follow, ifAllowed(() => localStorage), ifAllowed(() => sessionStorage));
  const openLink = (): boolean => explorer.openLink(location.hash.slice(1));
  addEventListener("hashchange", openLink);
  if (location.hash === BLANK) explorer.openBlank();
  else if (!openLink()) explorer.restore();
} catch (error) {
  const message = document.createElement("p");
  message.className = "splash";
  message.textContent = `PTX Explorer could not start: ${String(error)}`;
  root.replaceChildren(message);
}

import init, { mount } from "./ptxplore-app.js";

/** Even reading `localStorage` throws when the user has blocked site data. */
function ifAllowed(storage: () => Storage): Storage | undefined {
  try {
    return storage();
  } catch {
    return undefined;
  }
}

const root = document.getElementById("explorer") as HTMLElement;
try {
  await init();
  root.replaceChildren();
  mount(root, ifAllowed(() => localStorage), ifAllowed(() => sessionStorage));
} catch (error) {
  const message = document.createElement("p");
  message.className = "splash";
  message.textContent = `PTX Explorer could not start: ${String(error)}`;
  root.replaceChildren(message);
}

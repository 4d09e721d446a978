// The page for an iframe: its query gives the element's attributes, and its fragment a share link.
const explorer = document.createElement("ptx-explorer");
const query = new URLSearchParams(location.search);
explorer.setAttribute("theme", "auto");
for (const name of ["src", "name", "panes", "launch", "theme", "readonly"]) {
  const value = query.get(name);
  if (value !== null) explorer.setAttribute(name, value);
}

function followLink(): void {
  if (location.hash) explorer.setAttribute("link", location.hash);
}

followLink();
addEventListener("hashchange", followLink);
document.body.append(explorer);

// Two explorers on a page of another origin, whose styles are at odds with theirs.
import { once } from "node:events";
import { createServer } from "node:http";
import { test as base, expect } from "@playwright/test";
import { Explorer, fixtureText, seriousViolations } from "./explorer.js";

const CLASHING = `
  * { font: italic 31px/3 serif !important; color: hotpink !important; letter-spacing: 4px; text-transform: uppercase; }
  body { direction: rtl; --row: 90px; --chroma: 0; --surface: red; }
  div, button, .row, .explorer, .pane, .cm-line { background: lime !important; padding: 30px; }
  #gap { height: 3000px; }`;

const foreignPage = (site) => `<!doctype html>
  <html lang="en"><title>Course notes</title>
  <link rel="stylesheet" href="clashing.css">
  <script type="module" src="${site}embed.js"></script>
  <p class="status toolbar">Our own paragraph</p>
  <section id="gap"></section>
  <ptx-explorer id="inline" panes="source table inspector">
    mov.u32 %r1, %tid.x;
      // &lt;b&gt;kept as text&lt;/b&gt;
    add.s32 %r2, %r1, 1;
  </ptx-explorer>
  <ptx-explorer id="fetched" src="kernel.ptx" theme="dark" readonly></ptx-explorer>
  <ptx-explorer id="missing" src="missing.ptx"></ptx-explorer>
  <ptx-explorer id="mistyped" panes="source tabel">ret;</ptx-explorer>`;

const test = base.extend({
  foreign: async ({ page, baseURL }, use) => {
    const { origin } = new URL(baseURL);
    const policy = `default-src 'none'; script-src ${origin} 'wasm-unsafe-eval'; style-src 'self'; connect-src 'self' ${origin}`;
    const files = {
      "/": ["text/html", foreignPage(baseURL)],
      "/clashing.css": ["text/css", CLASHING],
      // As PowerShell writes a redirected output.
      "/kernel.ptx": ["text/plain", Buffer.from("\ufeff.entry far_away()\r\n{\r\n  ret;\r\n}\r\n", "utf16le")],
    };
    const server = createServer(({ url }, response) => {
      if (!files[url]) return response.writeHead(404).end();
      response.writeHead(200, { "content-type": files[url][0], "content-security-policy": policy }).end(files[url][1]);
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    const [requests, faults] = [[], []];
    page.on("request", (request) => requests.push(request.url().split("/").at(-1)));
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    const embed = async (id) => {
      const element = page.locator(`#${id}`);
      await element.scrollIntoViewIfNeeded();
      return Object.assign(new Explorer(element), { element });
    };
    await use({ requests, embed });
    server.close();
    expect(faults).toEqual([]);
  },
});

test("nothing large loads until one is scrolled into view, and then once for both", async ({ foreign, page }) => {
  await page.evaluate(async () => {
    await customElements.whenDefined("ptx-explorer");
    // Observers report in the order of their making, so by now each element knows whether it is in view.
    await new Promise((resolve) => new IntersectionObserver(resolve).observe(document.body));
    await new Promise(requestAnimationFrame);
  });
  expect(foreign.requests).toEqual(["", "clashing.css", "embed.js"]);
  await expect((await foreign.embed("inline")).rows).toHaveCount(2);
  await expect((await foreign.embed("fetched")).source).toContainText("far_away");
  for (const file of ["ptxplore-app_bg.", "explorer.css", "editor.js"]) {
    expect(foreign.requests.filter((name) => name.startsWith(file))).toHaveLength(1);
  }
});

test("styles cross neither way", async ({ foreign, page }) => {
  const [inline, fetched] = [await foreign.embed("inline"), await foreign.embed("fetched")];
  const line = inline.line("mov.u32");
  await expect(line).toHaveCSS("font-size", "12px");
  for (const [property, value] of [["font-style", "normal"], ["letter-spacing", "normal"], ["text-transform", "none"], ["direction", "ltr"]]) {
    await expect(line).toHaveCSS(property, value);
  }
  await expect(inline.rows.first()).toHaveCSS("height", "22px");
  await expect(inline.element.locator(".explorer")).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await expect(fetched.element.locator(".explorer")).toHaveCSS("background-color", "rgb(20, 23, 28)");
  await expect(page.getByText("Our own paragraph")).toHaveCSS("display", "block");
  expect(await page.evaluate(() => document.styleSheets.length + document.adoptedStyleSheets.length)).toBe(1);
});

test("each has its own text, selection and panes, and stores nothing", async ({ foreign, page }) => {
  const [fetched, inline] = [await foreign.embed("fetched"), await foreign.embed("inline")];
  await page.evaluate(() => document.addEventListener("ptx-change", ({ target }) => (window.changed = target.id)));
  await inline.row("add").getByText("add").click();
  await expect(inline.inspector).toContainText("Add %r1 and 1");
  await expect(inline.inspector.getByRole("link")).toHaveAttribute("href", /\/some\/course\/reference\/instructions\/add\.html$/);
  await expect(fetched.inspector).not.toContainText("Add");
  await expect(inline.tree.or(fetched.table)).toHaveCount(0);

  await inline.source.press("ControlOrMeta+End");
  await page.keyboard.type(" ret;");
  await expect(inline.rows).toHaveCount(3);
  const text = "mov.u32 %r1, %tid.x;\n  // <b>kept as text</b>\nadd.s32 %r2, %r1, 1; ret;";
  expect(await inline.element.evaluate((element) => [element.text, window.changed, localStorage.length])).toEqual([text, "inline", 0]);

  await fetched.source.press("x");
  expect(await fetched.element.evaluate((element) => element.text)).toBe(".entry far_away()\n{\n  ret;\n}\n");

  // Moving it, as frameworks do, loses no edit.
  await inline.element.evaluate((element) => document.body.prepend(element));
  await expect((await foreign.embed("inline")).rows).toHaveCount(3);
  await inline.element.evaluate((element) => (element.text = "trap;"));
  await expect(inline.rows).toHaveText([/trap/]);
});

test("a missing file and an unknown pane are named", async ({ foreign }) => {
  await expect((await foreign.embed("missing")).element.getByRole("alert")).toContainText("404 for missing.ptx");
  await expect((await foreign.embed("mistyped")).element.getByRole("alert")).toContainText('no pane named "tabel"');
});

test("an embedded text opens in the whole explorer", async ({ foreign, page }) => {
  const inline = await foreign.embed("inline");
  const opening = page.context().waitForEvent("page");
  await inline.element.getByRole("button", { name: "Open in PTX Explorer" }).click();
  await expect(new Explorer(await opening).source).toContainText("add.s32 %r2, %r1, 1;");
});

test("the page for an iframe shows a share link", async ({ page }) => {
  await page.goto(`embed.html?panes=source+table&readonly#${fixtureText("storage/link-v1.txt").trim()}`);
  await expect(new Explorer(page).rows).toHaveCount(3);
  expect(await seriousViolations(page)).toEqual([]);
});

test("a text that is set before the element is defined is shown", async ({ foreign, page }) => {
  await page.evaluate(() => {
    // An element of another document is upgraded only when it is moved here.
    const element = document.implementation.createHTMLDocument().createElement("ptx-explorer");
    element.setAttribute("src", "kernel.ptx");
    document.body.prepend(Object.assign(element, { id: "early", text: "trap;" }));
  });
  const early = await foreign.embed("early");
  await expect(early.source).toHaveText("trap;");
  await early.element.evaluate((element) => (element.text = ""));
  await expect(early.source).toHaveText("Paste PTX here.");
});

test("no event of a key reaches the page", async ({ foreign, page }) => {
  const inline = await foreign.embed("inline");
  const heard = await page.evaluateHandle(() => {
    const types = [];
    for (const type of ["keydown", "keypress", "keyup"]) document.addEventListener(type, () => types.push(type));
    return types;
  });
  await inline.source.press("s");
  expect(await heard.jsonValue()).toEqual([]);
});

test("the views of values work alone, with no pointer and the given launch", async ({ foreign, page }) => {
  await page.evaluate(() => {
    const text = ".entry k(.param .u64 p) {\nld.param.u64 %rd1, [p];\nmov.u32 %r1, %tid.x;\nmad.wide.u32 %rd2, %r1, 8, %rd1;\nst.global.u32 [%rd2], 0;\n}";
    const element = Object.assign(document.createElement("ptx-explorer"), { id: "values", text });
    element.setAttribute("panes", "source accesses code");
    element.setAttribute("launch", '{"block": 64, "args": [{"buffer": "out", "type": "u32", "len": 128}]}');
    document.body.prepend(element);
  });
  const embedded = await foreign.embed("values");
  await embedded.expectHint("st.global", "out[2·tid.x]");
  await expect(embedded.element.getByRole("region", { name: "Access list" })).toContainText("Block 64 × 1 × 1, from the launch");
  await expect(embedded.button("Edit the launch")).toHaveCount(0);
  await embedded.button("Code").click();
  await expect(embedded.element.getByRole("listbox", { name: "CUDA C++" })).toContainText("threadIdx.x");
});

// The main paths through the built page, in Firefox. Playwright supports only its own build of Firefox, so Puppeteer drives it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { after, afterEach, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { launch } from "puppeteer-core";

const SOURCE = '[role=textbox][aria-label="PTX source"]';
const TREE = '[role=tree][aria-label="Syntax tree"]';
const TABLE = '[role=grid][aria-label="Instructions"]';
const PROBLEMS = '[role=listbox][aria-label="Problems"]';
const STATUS = "[role=contentinfo]";

const faults = [];
let server, browser, page;

/** Waits for an element that matches the selector and holds the text. */
async function find(selector, text) {
  const search = (css, wanted) => [...document.querySelectorAll(css)].find((element) => element.textContent.includes(wanted));
  try {
    return await page.waitForFunction(search, { polling: 50 }, selector, text);
  } catch (cause) {
    throw new Error(`No ${selector} holds "${text}"`, { cause });
  }
}

const press = async (name) => (await find("button", name)).click();

/** Replaces the whole text, key by key. */
async function type(text) {
  const modifier = process.platform === "darwin" ? "Meta" : "Control";
  await page.focus(SOURCE);
  await page.keyboard.down(modifier);
  await page.keyboard.press("a");
  await page.keyboard.up(modifier);
  await page.keyboard.type(text);
}

before(async () => {
  assert.ok(process.env.PTXPLORE_FIREFOX, "Set PTXPLORE_FIREFOX to the path of Firefox, or run ./x test.");
  const script = fileURLToPath(new URL("../browser/serve.js", import.meta.url));
  server = spawn(process.execPath, [script, "0", "/some/course/"], { stdio: ["ignore", "pipe", "inherit"] });
  const [address] = await once(server.stdout, "data");
  browser = await launch({
    browser: "firefox",
    executablePath: process.env.PTXPLORE_FIREFOX,
    defaultViewport: { width: 1440, height: 900 },
    timeout: 60_000,
  });
  page = await browser.newPage();
  page.on("pageerror", (error) => faults.push(String(error)));
  await page.goto(String(address).trim());
});

afterEach(() => assert.deepEqual(faults.splice(0), []));

after(async () => {
  server?.kill();
  await browser?.close();
});

// The tests share the page, and each goes on from the one before.
test("the first visit fills the source, the tree and the table", async () => {
  await find(`${SOURCE} .t-opcode`, "mad");
  await find(`${TREE} [role=treeitem]`, ".version");
  await find(`${TABLE} [data-column=opcode]`, "fma");
});

test("hovering an opcode in the source lights it in all three panes", async () => {
  await (await find(`${SOURCE} .t-opcode`, "mad")).hover();
  await Promise.all([SOURCE, TREE, TABLE].map((pane) => find(`${pane} [data-linked]`, "mad")));
});

test("a kernel runs to its end", async () => {
  await press("Run");
  await press("Run kernel");
  await find("[role=status]", "Finished");
});

test("a typed mistake is underlined and listed", async () => {
  await type("ld.globl.f32 %f1, 1;");
  await find(`${PROBLEMS} [role=option]`, ".globl");
  await find(`${SOURCE} .cm-lintRange-error`, ".globl");
});

test("a draft survives a reload", async () => {
  await type("trap; // kept");
  await find(SOURCE, "trap; // kept");
  await find(STATUS, "Draft saved");
  await page.reload();
  await find(SOURCE, "trap; // kept");
  await find(STATUS, "1 instruction");
});

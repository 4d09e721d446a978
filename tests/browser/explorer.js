// The page as the tests drive it. Every test also fails on a script error, a breach of the
// Content-Security-Policy or a request to another host.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";

export { expect };

export const fixture = (path) => fileURLToPath(new URL(`../fixtures/${path}`, import.meta.url));
export const fixtureText = (path) => readFileSync(fixture(path), "utf8");

export const file = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

/** Gives numbers below a bound, from Park and Miller's generator. */
export function seeded(seed) {
  let state = seed * 7919;
  return (bound) => Math.floor(((state = (state * 48_271) % 2_147_483_647) / 2_147_483_647) * bound);
}

/** The tabs of the arrangements that have any. */
const VIEWS = { Read: ["Tree", "Summary", "Lines"], Understand: ["Anatomy", "Code", "Accesses", "Graph", "Cost"] };

/** Where an element is. The page replaces elements as it marks them, and one that has just gone has no box. */
export async function boxOf(locator) {
  let box;
  await expect.poll(async () => (box = await locator.boundingBox())).not.toBeNull();
  return box;
}

export class Explorer {
  constructor(page) {
    this.page = page;
    this.source = page.getByRole("textbox", { name: "PTX source" });
    this.tree = page.getByRole("tree", { name: "Syntax tree" });
    this.table = page.getByRole("grid", { name: "Instructions" });
    this.rows = this.table.locator("[role=row]:has([role=gridcell])");
    this.problems = page.getByRole("listbox", { name: "Problems" }).getByRole("option");
    this.inspector = page.getByRole("region", { name: "Inspector" });
    this.status = page.getByRole("contentinfo");
    this.title = page.locator(".file-name");
    this.breakpoints = page.locator(".cm-lineNumbers .breakpoint");
    this.filter = page.getByRole("searchbox", { name: "Filter instructions" });
  }

  async visit() {
    await this.page.goto("./");
    await expect(this.status).toContainText("instruction");
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** Turns to the arrangement that has a view, and brings the view to the front. */
  async show(view) {
    const purpose = Object.keys(VIEWS).find((name) => VIEWS[name].includes(view));
    await this.page.getByRole("navigation", { name: "Arrangements" }).getByRole("button", { name: purpose ?? view }).click();
    if (purpose) await this.page.locator(".pane-bar").getByRole("button", { name: view, exact: true }).locator("visible=true").click();
  }

  /** Goes to a function, and lists only its instructions. */
  async limitTo(name) {
    await this.button("Go to a kernel or module").click();
    await this.page.getByRole("option", { name }).click();
    await this.button("This function").click();
  }

  /** Replaces the whole text, and goes to its start. */
  async paste(text) {
    await this.source.focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.pasteHere(text);
    await this.page.keyboard.press("ControlOrMeta+Home");
  }

  /** Goes through the editor's paste handler. */
  async pasteHere(text) {
    await this.source.evaluate((element, pasted) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", pasted);
      element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }, text);
  }

  /** Gives files to Open, whatever becomes of them. */
  async choose(files) {
    await this.page.locator(".toolbar input[type=file]").setInputFiles(files);
  }

  async open(ptx, ...others) {
    await this.choose(others.length > 0 ? [ptx, ...others] : ptx);
    await expect(this.title).toHaveText(ptx.name ?? ptx.split("/").at(-1));
    await expect(this.status.getByRole("progressbar", { name: "Opening" })).toHaveCount(0);
  }

  async drop(target, { name, buffer }) {
    const dataTransfer = await this.page.evaluateHandle(([fileName, bytes]) => {
      const data = new DataTransfer();
      data.items.add(new File([Uint8Array.from(bytes)], fileName));
      return data;
    }, [name, [...buffer]]);
    await target.dispatchEvent("drop", { dataTransfer });
  }

  async saved() {
    await expect(this.status).toContainText("Draft saved");
  }

  /** Opens the Drafts menu, and gives the entries that are not folded away. */
  async drafts() {
    await this.button("Drafts").click();
    return this.page.locator(".drafts > .entry-row:not(.deleted) .entry, .drafts > .entry:has(.failed)");
  }

  /** From now until a reload, or until the result is called, every write is refused. */
  async fillStorage() {
    const restore = await this.page.evaluateHandle(() => {
      const { put } = IDBObjectStore.prototype;
      IDBObjectStore.prototype.put = () => {
        throw new DOMException("full", "QuotaExceededError");
      };
      return () => Object.assign(IDBObjectStore.prototype, { put }) && undefined;
    });
    return () => restore.evaluate((undo) => undo());
  }

  async toggleBreakpoint(line) {
    await this.page.locator(".cm-lineNumbers").getByText(String(line), { exact: true }).click();
  }

  async example(title) {
    await this.button("Examples").click();
    await this.page.getByRole("button", { name: title }).click();
  }

  line(text) {
    return this.source.locator(".cm-line", { hasText: text });
  }

  /** Waits until the line that has some text has this hint, or none. */
  async expectHint(text, hint) {
    if (hint) await expect(this.line(text)).toHaveAttribute("data-hint", hint);
    else await expect(this.line(text)).not.toHaveAttribute("data-hint");
  }

  /** Moves the pointer to a word of a source line. The editor replaces elements as it marks them. */
  async pointAt(lineText, word) {
    const box = await boxOf(this.line(lineText).getByText(word, { exact: true }).last());
    await this.page.mouse.move(box.x + box.width / 2, box.y + box.height / 2);
  }

  async clickAt(lineText, word) {
    await this.pointAt(lineText, word);
    await this.page.mouse.down();
    await this.page.mouse.up();
  }

  row(text) {
    return this.rows.filter({ hasText: text });
  }

  column(name) {
    return this.rows.locator(`[data-column=${name}]`);
  }

  treeRow(text) {
    return this.tree.getByRole("treeitem").filter({ hasText: text });
  }

  async download(buttonName) {
    const started = this.page.waitForEvent("download");
    await this.button(buttonName).click();
    return readFileSync(await (await started).path(), "utf8");
  }
}

export const linked = (pane) => pane.locator("[data-linked=exact]");
export const selected = (pane) => pane.locator("[aria-selected=true]");

/** What axe-core finds serious or critical on the page as it is now. */
export async function seriousViolations(page) {
  // By default axe-core describes every element that passes, and opens a second page to merge the results of frames.
  const { violations } = await new AxeBuilder({ page }).options({ resultTypes: ["violations"] }).setLegacyMode().analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  return serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}: ${node.failureSummary}`));
}

export const test = base.extend({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads the pattern.
  faults: async ({}, use) => use([]),
  explorer: async ({ page, baseURL, faults }, use) => {
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("request", (request) => {
      if (!request.url().startsWith(baseURL) && !/^(blob|data):/.test(request.url())) faults.push(request.url());
    });
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    const explorer = new Explorer(page);
    await explorer.visit();
    await use(explorer);
    expect(faults).toEqual([]);
  },
});

// Long work: how long it takes, and the longest that it keeps the page from answering. The peer is a bare CodeMirror.
import { writeFile } from "node:fs/promises";
import { expect, test, type Page } from "@playwright/test";
import { chain, labels, productLoop } from "../../tests/browser/long";
import { bare, explorer, latencies, longestStall, percentile, report } from "./support";

const PATIENCE = { timeout: 400_000 };

const button = (page: Page, name: string): Promise<void> => page.getByRole("button", { name, exact: true }).click();

/** Playwright would send a buffer through the page's own thread, so the text goes by way of a file. */
async function fileOf(name: string, text: string): Promise<string> {
  const path = test.info().outputPath(name);
  await writeFile(path, text);
  return path;
}

async function atRest(page: Page): Promise<void> {
  await expect(page.getByText("No problems")).toBeAttached(PATIENCE);
  await expect(page.locator(".activity")).toBeHidden(PATIENCE);
  await expect(page.getByRole("contentinfo")).toContainText("Draft saved", PATIENCE);
}

/** The longest stall of a bare CodeMirror that opens a file. */
async function peerStall(page: Page, file: string): Promise<number> {
  await bare.visit(page);
  const stall = await longestStall(page, async () => {
    await page.locator("input[type=file]").setInputFiles(file);
    await expect(page.locator(".cm-gutterElement").nth(20)).toBeAttached(PATIENCE);
    await page.waitForTimeout(200);
  });
  report("bare CodeMirror opening it, longest stall", stall);
  await explorer.visit(page);
  return stall;
}

async function open(page: Page, file: string): Promise<void> {
  await page.locator("input[type=file]").setInputFiles(file);
  await expect(page.locator("#table-row-20 [role=gridcell]").first()).toBeAttached(PATIENCE);
}

async function measure(page: Page, what: string, peer: number, act: () => Promise<void>): Promise<void> {
  const start = performance.now();
  const stall = await longestStall(page, act);
  report(`${what}, in all`, performance.now() - start);
  report(`${what}, longest stall`, stall, peer);
}

test("one function of a million instructions", async ({ page }) => {
  const file = await fileOf("million.ptx", chain(890_000));
  const peer = await peerStall(page, file);
  await measure(page, "opening", peer, () => open(page, file));
  await measure(page, "analysing, checking, saving", peer, () => atRest(page));
  await measure(page, "the summary", peer, async () => {
    await button(page, "Summary");
    await expect(page.getByText("Instruction mix")).toBeVisible(PATIENCE);
  });
  await measure(page, "the graph", peer, async () => {
    await button(page, "Understand");
    await button(page, "Graph");
    await expect(page.locator(".canvas .block").first()).toBeVisible(PATIENCE);
  });
});

test("a trace through 100,000 instructions with 200 live registers", async ({ page }) => {
  const file = await fileOf("chain.ptx", chain(100_000));
  const peer = await peerStall(page, file);
  await open(page, file).then(() => atRest(page));
  await page.getByRole("grid").press("End");
  await page.keyboard.press("ArrowUp");
  await measure(page, "tracing", peer, async () => {
    await button(page, "Trace");
    await expect(page.getByText(/instructions marked/)).toBeVisible(PATIENCE);
  });
});

test("comparing two modules of a million labels", async ({ page }) => {
  const [file, other] = [await fileOf("old.ptx", labels(1_000_000, "ret;")), await fileOf("new.ptx", labels(1_000_000, "exit;"))];
  const peer = await peerStall(page, file);
  await open(page, file).then(() => atRest(page));
  await button(page, "Compare");
  await measure(page, "reading the other build", peer, async () => {
    await page.getByLabel("File to compare with").setInputFiles(other);
    await expect(page.getByRole("progressbar", { name: "Comparing" })).toBeVisible(PATIENCE);
    await expect(page.getByRole("contentinfo")).toContainText("Draft saved", PATIENCE);
  });
  await measure(page, "comparing", peer, () => expect(page.getByText(/\d differences?$/)).toBeVisible(PATIENCE));
});

test("guessing the launch of a long loop of products", async ({ page }) => {
  const file = await fileOf("products.ptx", productLoop());
  const keys = async (): Promise<number> => {
    await page.locator(".cm-content").click();
    return percentile(await latencies(page, "keydown", () => page.keyboard.type(" ".repeat(20), { delay: 300 })), 0.95);
  };
  await bare.visit(page);
  await page.locator("input[type=file]").setInputFiles(file);
  const peer = await keys();
  report("bare CodeMirror keystroke", peer);
  await explorer.visit(page);
  await open(page, file).then(() => atRest(page));
  await measure(page, "guessing", peer, async () => {
    await button(page, "Run");
    await expect(page.getByRole("textbox", { name: "Threads x" })).toBeVisible(PATIENCE);
  });
  report("keystroke while guessing again", await keys(), peer);
});

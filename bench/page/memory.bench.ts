// Memory over many edits, rows and files.
import { expect, test, type Page } from "@playwright/test";
import { explorer, given, open, placeCaret } from "./support";

async function sample(page: Page, label: string): Promise<void> {
  await expect(page.getByText("Checking…", { exact: true })).toBeHidden();
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("HeapProfiler.collectGarbage");
  const [{ usedSize }, { nodes, jsEventListeners }] = [await devtools.send("Runtime.getHeapUsage"), await devtools.send("Memory.getDOMCounters")];
  // Starting the module again gives the running instance's exports.
  const wasm = await page.evaluate<number>(`import("./ptxplore-app.js").then((app) => app.initSync().memory.buffer.byteLength)`);
  const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1).padStart(6)} MB`;
  console.log(`${label.padEnd(12)} wasm ${megabytes(wasm)}  heap ${megabytes(usedSize)}  ${nodes} nodes  ${jsEventListeners} listeners`);
}

async function edit(page: Page): Promise<void> {
  await placeCaret(page, 0.25);
  for (let edits = 0; edits < 1000; edits += 250) {
    for (let line = 0; line < 10; line++) {
      await page.keyboard.type("\nadd.s32 %r1, %r1, 40000;");
      await page.waitForTimeout(400);
    }
    await sample(page, `${edits + 250} edits`);
  }
}

test("1,000 edits of an example, in which each key reaches every pane", async ({ page }) => {
  await page.goto("./");
  await expect(page.getByText("No problems.")).toBeVisible();
  await edit(page);
});

test("1,000 edits of the large module", async ({ page }) => {
  await explorer.visit(page);
  await open(page, explorer, given("LARGE"));
  await edit(page);
});

test("600 screens of the large module's table", async ({ page }) => {
  await explorer.visit(page);
  await open(page, explorer, given("LARGE"));
  for (let screens = 150; screens <= 600; screens += 150) {
    await page.getByRole("grid").evaluate(async (list) => {
      // A longer step would draw only a preview.
      for (let half = 0; half < 300; half++) {
        list.scrollBy(0, 400);
        await painted();
      }
    });
    await sample(page, `${screens} screens`);
  }
});

test("50 loads of the large and the usual module in turn", async ({ page }) => {
  await explorer.visit(page);
  for (let loads = 1; loads <= 50; loads++) {
    const file = given(loads % 2 ? "LARGE" : "USUAL");
    await page.locator("input[type=file]").setInputFiles(file);
    await expect(page.locator(".file-name")).toHaveText(file.split("/").at(-1) ?? "");
    await expect(page.getByText("Checking…", { exact: true })).toBeHidden();
    if (loads % 10 === 0) await sample(page, `${loads} loads`);
  }
});

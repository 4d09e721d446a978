// Long work shows its progress, leaves the page in use, and can be cancelled. The benchmarks time it.
import { expect, file, test } from "./explorer.js";
import { chain, labels, productLoop } from "./long.ts";

/** A slow processor, so that the work outlasts the clicks of a test. */
async function slowDown(page, rate) {
  await (await page.context().newCDPSession(page)).send("Emulation.setCPUThrottlingRate", { rate });
}

async function cancelAndResume(explorer, name) {
  // Other jobs may come first, on the slow processor too.
  await expect(explorer.status.getByRole("progressbar", { name })).toBeVisible({ timeout: 60_000 });
  await explorer.button("Cancel").click();
  await expect(explorer.status).toContainText(`${name} was cancelled`);
  await explorer.button("Resume").click();
  await slowDown(explorer.page, 1);
}

test("the first analysis of a huge function", async ({ explorer, page }) => {
  await slowDown(page, 4);
  await explorer.open(file("long.ptx", chain(200_000)));
  await expect(explorer.row("mov").first()).toBeVisible();
  await cancelAndResume(explorer, "Analysing");
  await expect(explorer.column("loop").last()).toHaveText("1");
  await expect(page.getByText("No problems")).toBeVisible({ timeout: 60_000 });
});

test("a trace through 100,000 instructions", async ({ explorer, page }) => {
  await explorer.open(file("long.ptx", chain(100_000)));
  await expect(explorer.rows.first()).toBeVisible();
  await explorer.table.press("End");
  await page.keyboard.press("ArrowUp");
  await explorer.button("Trace").click();
  await expect(explorer.inspector).toContainText(/100,\d+ instructions marked for st\.global/, { timeout: 60_000 });
  await expect(explorer.source.locator("[data-traced]").first()).toBeVisible();
});

test("comparing two long modules", async ({ explorer, page }) => {
  await explorer.open(file("old.ptx", labels(150_000, "ret;")));
  await expect(page.getByText("No problems")).toBeVisible({ timeout: 60_000 });
  await explorer.button("Compare").click();
  await slowDown(page, 4);
  await page.getByLabel("File to compare with").setInputFiles(file("new.ptx", labels(150_000, "exit;")));
  await cancelAndResume(explorer, "Comparing");
  await expect(page.getByRole("region", { name: "Comparison" }).getByRole("status")).toHaveText(/^[12] difference/, { timeout: 60_000 });
});

test("guessing the launch of a long loop of products", async ({ explorer, page }) => {
  await explorer.paste(productLoop());
  await slowDown(page, 8);
  await explorer.button("Run").click();
  await cancelAndResume(explorer, "Guessing a launch");
  await explorer.source.pressSequentially("// still typing\n");
  await explorer.button("Step").click();
  await expect(page.getByText(/Line \d+ is next/)).toBeVisible({ timeout: 60_000 });
});

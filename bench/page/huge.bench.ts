// The huge module opens with progress, scrolls to its ends and hovers.
import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { bare, explorer, given, latencies, longestStall, open, percentile, placeCaret, report } from "./support";

test("the huge module", async ({ page }) => {
  await bare.visit(page);
  const peer = await open(page, bare, given("HUGE"));
  report("bare CodeMirror", peer);

  await explorer.visit(page);
  const progress = await page.evaluateHandle(() => {
    const seen = new Set<number>();
    const look = (): number => requestAnimationFrame(() => (seen.add(document.querySelector("progress")?.value ?? 0), look()));
    look();
    return seen;
  });
  report("all three panes", await open(page, explorer, given("HUGE")), peer);
  console.log(`The progress bar was drawn at ${await progress.evaluate((seen) => seen.size)} values.`);
  const checked = async (): Promise<void> => expect(page.getByText("Checking…", { exact: true })).toBeHidden();
  report("longest stall while checking", await longestStall(page, checked));

  const table = page.getByRole("grid");
  const lines = readFileSync(given("HUGE"), "latin1").split("\n").length;
  await expect(async () => {
    await page.locator(".cm-scroller").evaluate((element) => element.scrollTo(0, element.scrollHeight));
    await expect(page.locator(".cm-gutterElement", { hasText: `${lines}` })).toBeInViewport({ timeout: 1000 });
  }).toPass();
  await table.evaluate((element) => element.scrollTo(0, element.scrollHeight));
  const rows = await table.getAttribute("aria-rowcount");
  const last = table.locator(`[aria-rowindex="${rows}"]`);
  await expect(last).toBeInViewport();
  const hover = await latencies(page, "mousemove", () => last.locator("[data-column=opcode] span").hover());
  await expect(last).toHaveAttribute("data-linked");
  report(`hover on the last of ${Number(rows) - 1} rows`, Math.max(...hover));

  await placeCaret(page, 0.25);
  report("keystroke, median", percentile(await latencies(page, "keydown", () => page.keyboard.type(" // a few more keys", { delay: 100 })), 0.5));
});

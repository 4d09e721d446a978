import { expect, seriousViolations, test } from "./explorer.js";
import { RunPane } from "./run-pane.js";

async function timeline(run) {
  await run.press("Run kernel");
  await run.press("Timeline");
  return run.pane.locator(".timeline");
}

test("the timeline has a row for each warp and unit, and a bar leads to its step", async ({ explorer, page }) => {
  await explorer.example("Hopper pipeline");
  await expect(explorer.title).toContainText("hopper");
  const run = await RunPane.on(explorer);
  const sheet = await timeline(run);
  await expect(sheet.locator(".names span")).toHaveText([...[0, 1, 2, 3, 4].map((warp) => `warp ${warp}`), "TMA", "tensor core"]);
  await expect(sheet).toContainText("Order, not time.");
  expect(await seriousViolations(page)).toEqual([]);
  await sheet.locator("svg").click({ position: { x: 1, y: 5.5 * 22 } });
  await expect(sheet.locator(".reading")).toContainText("TMA: copy on line");
  await expect(explorer.source.locator("[data-selected]").first()).toContainText("cp.async.bulk.tensor");
  await expect(run.progress).not.toContainText("Finished");
  // What came later stays, and the keys move along it.
  await expect(sheet.locator(".names span")).toHaveCount(7);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(explorer.source.locator("[data-selected]").first()).toContainText("wgmma.mma_async");
});

test("a wait that never ends is marked", async ({ explorer }) => {
  const text = ".entry k() {\nmov.u32 %r1, %tid.x;\nsetp.lt.u32 %p1, %r1, 32;\n@%p1 bra OTHER;\nbar.sync 1, 64;\nret;\nOTHER: bar.sync 2, 64;\nret;\n}";
  const run = await RunPane.on(explorer, `.version 8.0\n.target sm_80\n.address_size 64\n${text.replace("{", "{ .reg .b32 %r1; .reg .pred %p1;")}`, 64);
  const sheet = await timeline(run);
  await expect(sheet.locator(".legend")).toContainText(/stuck.*reported/);
  await expect(sheet.locator("path.blamed")).toHaveAttribute("d", /^M/);
});

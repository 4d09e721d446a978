// A real CUDA library is listed, searched and opened. PTXPLORE_LIBRARY names it, and cuobjdump on PATH is the peer.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { explorer, longestStall, report } from "./support";

const library = process.env.PTXPLORE_LIBRARY ?? "";

async function timed(act: () => unknown): Promise<number> {
  const start = performance.now();
  await act();
  return performance.now() - start;
}

test("a library", async ({ page }) => {
  test.skip(library === "", "PTXPLORE_LIBRARY is not set");
  console.log(`${(statSync(library).size / 1e6).toFixed(0)} MB`);
  const peer = await timed(() => expect(spawnSync("cuobjdump", ["-ptx", library], { stdio: "ignore" }).status).toBe(0));
  report("cuobjdump -ptx", peer);

  await explorer.visit(page);
  const dialog = page.getByRole("dialog");
  const stall = await longestStall(page, async () => {
    const listed = await timed(async () => {
      await page.locator(".toolbar input[type=file]").setInputFiles(library);
      await dialog.getByRole("option").first().waitFor();
    });
    report("until the modules are listed", listed, peer);
    const named = await timed(() => dialog.getByText(/^[\d,]+ modules, /).waitFor());
    report(`until it says "${await dialog.getByRole("status").textContent()}"`, listed + named, peer);
  });
  report("longest stall", stall);
  await dialog.getByRole("combobox").press("PageDown");
  const opened = await timed(async () => {
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Modules" }).waitFor();
  });
  report("opening a module", opened);
});

import { readFileSync } from "node:fs";
import { boxOf, expect, file, fixture, fixtureText, seriousViolations, test } from "./explorer.js";
import { RunPane } from "./run-pane.js";

const RAMP = readFileSync(fixture("arrays/ramp.npy"));

async function hazard(explorer, name) {
  await explorer.open(fixture(`hazards/${name}.bad.ptx`), fixture(`hazards/${name}.launch.json`));
  const run = await RunPane.on(explorer);
  await run.press("Run kernel");
  return run;
}

async function faultyCopy(explorer) {
  await explorer.open(...["arrays/copy.ptx", "storage/launch-v1-arrays.json", "arrays/ramp.npy"].map(fixture));
  return RunPane.on(explorer);
}

test("a pasted kernel that hangs says why, with no launch", async ({ explorer, page }) => {
  const run = await RunPane.on(explorer, fixtureText("hazards/producer_first_parity.bad.ptx"));
  await run.press("Run kernel");
  await expect(run.alert).toContainText(/deadlock.*waits for ever on the mbarrier/);
  await expect(run.alert.getByRole("listitem").filter({ hasText: "on line" })).not.toHaveCount(0);
  await run.alert.getByRole("button", { name: /^Line/ }).first().click();
  await expect(explorer.source.locator("[data-blamed]").first()).toContainText("mbarrier.try_wait");
  expect(await seriousViolations(page)).toEqual([]);
});

test("both sides of a race can be stepped to", async ({ explorer }) => {
  const run = await hazard(explorer, "ring_released_early");
  await expect(run.progress).toContainText("with 1 hazard");
  await expect(explorer.source.locator("[data-blamed]").first()).toContainText(/cp.async.bulk|ld.shared/);
  await run.pane.getByRole("group", { name: "Output" }).getByRole("button", { name: /^Step to line/ }).last().click();
  await expect(run.current).toContainText("ld.shared");
  await run.alert.getByRole("button", { name: /^Step to line/ }).first().click();
  await expect(run.current).toContainText("cp.async.bulk");
  await expect(run.alert).toContainText("async race");
});

test("a wrong element shows in the difference, and leads to its last write", async ({ explorer, page }) => {
  const run = await faultyCopy(explorer);
  await run.press("Run kernel");
  await expect(run.alert).toContainText("y[1, 0, 2]");
  await run.press("Show");
  const map = run.pane.getByRole("application", { name: "Heat map" });
  const { width, height } = await boxOf(map);
  await map.click({ position: { x: (width * 2.5) / 4, y: (height * 3.5) / 6 } });
  await expect(run.pane).toContainText("y[1, 0, 2] is inf, and should be 14");
  await expect(run.alert).toContainText(/last write.*[Tt]hread \(?14/);
  await expect(explorer.source.locator("[data-selected]")).toHaveText("st.global.f32 [%y], %f;");
  expect(await seriousViolations(page)).toEqual([]);

  const started = page.waitForEvent("download");
  await run.press("Save .npy");
  const saved = readFileSync(await (await started).path());
  expect([saved.length, saved.readFloatLE(128 + 4 * 13), saved.readFloatLE(128 + 4 * 14)]).toEqual([RAMP.length, 13, Infinity]);
});

test("a run stops at the first infinity, and a stop that names nothing says so", async ({ explorer }) => {
  const run = await faultyCopy(explorer);
  await run.set("Stop at", "z[3]");
  await run.press("Run kernel");
  await expect(run.alert).toContainText("z[3] is not nan");
  await run.set("Stop at", "nan");
  await run.press("Run kernel");
  await expect(run.alert).toContainText(/computes .* in %f/);
  await expect(run.current).toHaveText("st.global.f32 [%y], %f;");
});

test("an array is chosen in the form and kept with the draft, and a broken one is refused", async ({ explorer, page }) => {
  await explorer.open(fixture("arrays/copy.ptx"));
  await explorer.choose(file("cut.npy", RAMP.subarray(0, 200)));
  await expect(page.getByText(/cut\.npy.*is cut short/)).toBeVisible();
  await explorer.choose(fixture("arrays/ramp.npy"));
  const run = await RunPane.on(explorer, undefined, 12);
  await run.pane.getByRole("combobox", { name: "x contents" }).selectOption("array file");
  await run.pane.getByRole("combobox", { name: "x file" }).selectOption("ramp.npy");
  await explorer.saved();
  await page.reload();
  await explorer.show("Run");
  await run.press("Run kernel");
  await run.press("Memory");
  await run.pane.getByRole("combobox", { name: "Memory region" }).selectOption("x (global)");
  await expect(run.memory).toHaveText(Array.from({ length: 24 }, (_, index) => `${index}`));
});

test("a draft stored with an array opens whole", async ({ explorer, page }) => {
  await page.evaluate(async ({ heading, workspace }) => {
    for (const array of workspace.attachments.arrays) array.bytes = Uint8Array.from(array.bytes);
    const request = indexedDB.open("ptx-explorer");
    await new Promise((resolve) => request.addEventListener("success", resolve));
    const transaction = request.result.transaction(["headings", "workspaces"], "readwrite");
    transaction.objectStore("headings").put(heading, heading.id);
    transaction.objectStore("workspaces").put(workspace, heading.id);
    await new Promise((resolve) => transaction.addEventListener("complete", resolve));
    sessionStorage.clear();
  }, JSON.parse(fixtureText("storage/draft-v2-arrays.json")));
  await page.reload();
  await expect(explorer.title).toHaveText("copy.ptx");
  const run = await RunPane.on(explorer);
  await run.press("Run kernel");
  await expect(run.alert).toContainText("y[1, 0, 2]");
});

import { expect, file, fixtureText, selected, seriousViolations, test } from "./explorer.js";

const pane = (page) => page.getByRole("region", { name: "Anatomy" });
const part = (page, name) => pane(page).getByRole("region", { name, exact: true });
const graph = (page) => page.getByRole("group", { name: "Control-flow graph" });
const BLACKWELL = fixtureText("../../public/examples/blackwell.ptx");

test("the Blackwell example opens on its anatomy and its main loop, and answers the four questions", async ({ explorer, page }) => {
  await explorer.example("Blackwell pipeline");
  await expect(pane(page)).toContainText("A 128 × 32 × 64 tile, f16 × f16 → f32, by tcgen05.mma, fed by TMA through 3 stages.");
  await expect(part(page, "Roles").locator(".role > button")).toHaveText(["epilogue warps 0–3", "load (TMA) warp 4", "multiply warp 5"]);
  await expect(part(page, "Main loop").getByRole("listitem").first()).toContainText(/warp 5: multiply.*524,288 FLOPs/);
  await expect(part(page, "Shared memory").getByRole("listitem").first()).toContainText(/A\s*3 × 16,384 B.*warp 4 TMA load.*warp 5 tcgen05.mma/);
  await expect(part(page, "Barriers").getByRole("listitem").first()).toContainText(/warp 4.*A and B are full.*warp 5 wait/);
  await expect(part(page, "Main loop").getByRole("button").first()).toHaveAttribute("data-selected");
  await expect(explorer.source.locator("[data-selected]").first()).toBeInViewport();
});

test("a region of one column says so", async ({ explorer, page }) => {
  await explorer.show("Understand");
  await explorer.paste(".entry k() .reqntid 32 { .reg .b32 %r<2>; mov.b32 %r0, 0; tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r1}, [%r0]; ret; }");
  await expect(part(page, "Tensor memory")).toContainText("1 column at 0");
});

test("a plain kernel has a short anatomy, which follows an edit", async ({ explorer, page }) => {
  await explorer.show("Understand");
  await expect(pane(page)).toContainText("It has no main loop, no shared memory, no barrier.");
  await explorer.paste(".entry k() .reqntid 64 { bar.sync 3; ret; }");
  await expect(part(page, "Barriers")).toContainText("barrier 3");
  await explorer.paste("");
  await expect(pane(page)).toContainText("No code yet");
});

test("a part and its instructions light each other, and clicks go through them", async ({ explorer, page }) => {
  await explorer.open(file("b.ptx", BLACKWELL));
  await explorer.show("Understand");
  const loads = part(page, "Roles").getByRole("button", { name: "TMA load", exact: true });
  const chosen = explorer.source.locator("[data-selected]").first();
  await loads.click();
  await expect(chosen).toContainText("cp.async.bulk.tensor");
  const line = page.locator(".cm-lineNumbers .cm-activeLineGutter");
  const first = await line.textContent();
  await loads.click();
  await expect(line).not.toHaveText(first);
  await expect(explorer.source.locator("[data-linked]").first()).toContainText("cp.async.bulk.tensor");
  await explorer.pointAt("cp.async.bulk.tensor", "cp");
  await expect(loads).toHaveAttribute("data-linked");
  await expect(part(page, "Roles").getByRole("button", { name: "tcgen05.mma" })).not.toHaveAttribute("data-linked");
});

test("choosing a role dims the other roles' code in every pane, until the text changes", async ({ explorer, page }) => {
  await explorer.open(file("b.ptx", BLACKWELL));
  await explorer.show("Understand");
  await pane(page).getByRole("button", { name: "load (TMA) warp 4" }).press("Enter");
  await expect(explorer.status).toContainText("Showing warp 4: load (TMA)");
  await explorer.show("Read");
  await explorer.filter.fill("tcgen05.mma");
  await expect(explorer.rows.first()).toHaveAttribute("data-dimmed");
  await explorer.rows.first().click();
  await expect(selected(explorer.tree)).toHaveAttribute("data-dimmed");
  await expect(explorer.source.locator("[data-dimmed]", { hasText: "tcgen05.mma" }).first()).toBeVisible();
  await explorer.filter.fill("cp.async.bulk.tensor");
  await expect(explorer.rows).toHaveCount(2);
  await expect(explorer.table.locator("[data-dimmed]")).toHaveCount(0);
  await explorer.paste(".entry k() { ret; }");
  await expect(explorer.status).not.toContainText("Showing");
});

test("a large graph opens on the main loop, and roles and loops fold", async ({ explorer, page }) => {
  await explorer.open(file("b.ptx", BLACKWELL));
  await explorer.show("Graph");
  const role = (name) => page.getByRole("group", { name: "Landmarks" }).getByRole("button", { name });
  await expect(role("warp 4: load (TMA)")).toHaveAttribute("aria-expanded", "false");
  await expect(role("warp 5: multiply")).toHaveAttribute("aria-expanded", "true");
  await expect(graph(page).locator(".block", { hasText: "mbarrier.try_wait" }).first()).toBeAttached();
  const boxes = async () => {
    await explorer.button("Fit").click();
    return new Set((await graph(page).locator("path.blocks").getAttribute("d")).split("M")).size;
  };
  const first = await boxes();
  await role("warp 4: load (TMA)").click();
  await expect.poll(boxes).toBeGreaterThan(first);
  await role("warp 4: load (TMA)").click();
  await expect.poll(boxes).toBe(first);
  await explorer.button("Fold loops").click();
  await expect(explorer.button("Unfold loops")).toBeFocused();
  await expect.poll(boxes).toBeLessThan(first);
});

for (const [colorScheme, width] of [["light", 1280], ["dark", 390]]) {
  test(`the anatomy fits ${width} px, and axe-core finds nothing serious in the ${colorScheme} theme`, async ({ explorer, page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await explorer.example("Blackwell pipeline");
    await expect(part(page, "Barriers")).toContainText("are full");
    expect(await pane(page).locator(".parts").evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    expect(await seriousViolations(page)).toEqual([]);
  });
}

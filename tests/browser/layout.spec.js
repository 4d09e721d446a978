import { boxOf, expect, file, selected, test } from "./explorer.js";

test("all three panes are side by side at 1280 px, and a divider drags", async ({ explorer, page }) => {
  await page.setViewportSize({ width: 1280, height: 720 });
  await Promise.all([explorer.source, explorer.tree, explorer.table].map((pane) => expect(pane).toBeInViewport()));
  const divider = await boxOf(page.getByRole("separator", { name: "Resize source and tree" }));
  await page.mouse.move(divider.x + 1, 300);
  await page.mouse.down();
  await page.mouse.move(300, 300);
  await page.mouse.up();
  await expect.poll(async () => Math.round((await boxOf(explorer.tree)).x)).toBe(301);
});

test("a phone shows one pane at a time, each at the selection", async ({ explorer, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  const tab = (name) => page.getByRole("navigation", { name: "Panes" }).getByRole("button", { name });
  await expect(explorer.table).toBeHidden();
  await tab("Instructions").click();
  await explorer.row("ret").getByText("ret").click();
  await tab("Tree").click();
  await expect(selected(explorer.tree)).toBeInViewport();
  await tab("Source").click();
  await expect(explorer.source.locator("[data-selected]")).toBeInViewport();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});

test("the theme follows the system until it is switched, and is remembered", async ({ explorer, page }) => {
  const root = page.locator(".explorer");
  const [light, dark] = ["rgb(255, 255, 255)", "rgb(20, 23, 28)"];
  await expect(root).toHaveCSS("background-color", light);
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(root).toHaveCSS("background-color", dark);
  await explorer.button("Switch between light and dark").click();
  await page.reload();
  await expect(root).toHaveCSS("background-color", light);
});

test("a tab keeps the keyboard's focus when its view takes over the pane", async ({ explorer }) => {
  const pressAndKeep = async (name) => {
    await explorer.button(name).press("Enter");
    await expect(explorer.page.getByRole("region", { name }).getByRole("button", { name, exact: true })).toBeFocused();
  };
  await pressAndKeep("Summary");
  await pressAndKeep("Tree");
  await explorer.show("Understand");
  await pressAndKeep("Code");
  await pressAndKeep("Graph");
});

test("on a phone the table's operands start in view", async ({ explorer, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await explorer.visit();
  await page.getByRole("navigation", { name: "Panes" }).getByRole("button", { name: "Instructions" }).click();
  await expect(explorer.column("operands").first()).toBeInViewport({ ratio: 0.5 });
});

/** The texts of the labels and fields that are cut short, or that reach past the window. */
function cutOff(page, selector) {
  return page.locator(selector).evaluateAll((elements) =>
    elements
      .filter((element) => element.scrollWidth > element.clientWidth + 1 || element.getBoundingClientRect().right > innerWidth)
      .map((element) => element.textContent || element.placeholder),
  );
}

for (const width of [1280, 390]) {
  test(`no label is cut off at ${width} px`, async ({ explorer, page }) => {
    await page.setViewportSize({ width, height: 800 });
    await explorer.fillStorage();
    await explorer.open(file(`${"long_".repeat(30)}.ptx`, `.entry matmul_kernel() {\n${"ret;\n".repeat(12_000)}}`));
    if (width < 900) await page.getByRole("navigation", { name: "Panes" }).getByRole("button", { name: "Instructions" }).click();
    await expect(explorer.status).toContainText("Storage is full");
    expect((await boxOf(explorer.filter)).width).toBeGreaterThan(90);
    await explorer.example("SAXPY");
    await explorer.drafts();
    await expect(page.locator(".drafts")).toContainText("long_long");
    expect(await cutOff(page, ".table-tools > *, .opener span, .keeping, .drafts, .drafts .entry")).toEqual([]);
  });
}

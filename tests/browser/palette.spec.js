import { expect, selected, seriousViolations, test } from "./explorer.js";

const palette = (page) => page.getByRole("dialog", { name: "Command palette" });

async function find(page, words) {
  await page.keyboard.press("ControlOrMeta+k");
  await expect(palette(page).getByRole("combobox")).toBeFocused();
  await page.keyboard.type(words);
  return palette(page).getByRole("option").first();
}

async function pick(page, words) {
  await expect(await find(page, words)).toContainText(words);
  await page.keyboard.press("Enter");
  await expect(palette(page)).toHaveCount(0);
}

test("the palette goes to a kernel, a label and a reference page, and shows the keys", async ({ explorer, page }) => {
  await explorer.paste(".entry first() { ret; }\n.entry second() {\nbra DONE;\nDONE: ret;\n}");
  await pick(page, "second");
  await expect(explorer.button("Go to a kernel or module")).toHaveText("second");
  await pick(page, "DONE");
  await expect(selected(explorer.tree)).toContainText("DONE");
  const opened = page.context().waitForEvent("page");
  await pick(page, "ldmatrix");
  await expect((await opened).getByRole("heading", { level: 1 })).toContainText("ldmatrix");
  await expect(await find(page, "step back")).toContainText("F7");
  expect(await seriousViolations(page)).toEqual([]);
  await page.keyboard.type("!!");
  await expect(palette(page)).toContainText("Nothing matches");
  await page.keyboard.press("Escape");
  await expect(palette(page)).toHaveCount(0);
});

for (const width of [1440, 390]) {
  test(`the palette's actions work from another arrangement at ${width} px`, async ({ explorer, page }) => {
    await page.setViewportSize({ width, height: 800 });
    await explorer.paste(".entry k() { mov.u32   %r1,1; ret; }");
    const from = (words) => page.keyboard.press("Alt+2").then(() => pick(page, words));
    await from("Format the text");
    await expect(explorer.source.locator(".cm-line")).not.toHaveCount(1);
    await from("Undo the edit");
    await expect(explorer.source.locator(".cm-line")).toHaveCount(1);
    await from("Redo the edit");
    await expect(explorer.source.locator(".cm-line")).not.toHaveCount(1);
    await from("Filter instructions");
    await expect(explorer.filter).toBeFocused();
    await from("List only this function");
    await expect(explorer.button("This function")).toHaveAttribute("aria-pressed", "true");
    await from("Show or hide values");
    await expect(explorer.button("Values")).toHaveAttribute("aria-pressed", "false");
    const download = async (words) => (await Promise.all([page.waitForEvent("download"), from(words)]))[0].suggestedFilename();
    expect([await download("Save the text"), await download("Export the table"), await download("Export the tree")].map((it) => it.split(".").at(-1))).toEqual(["ptx", "csv", "json"]);
    const opens = async (words, button) => {
      await from(words);
      await expect(explorer.button(button)).toHaveAttribute("aria-expanded", "true");
      await page.keyboard.press("Escape");
    };
    await opens("Drafts", "Drafts");
    await opens("Share a link", "Share");
    await opens("Hide lines", "View");
    await opens("Choose the table's columns", "Columns");
    await from("Search and replace");
    await expect(page.locator(".cm-search")).toBeVisible();
    await from("Run, continue or pause");
    await expect(page.getByRole("region", { name: "Run", exact: true }).getByRole("status")).toContainText("Finished");
  });
}

test("Alt and a digit choose an arrangement, and Understand comes back to its last view", async ({ explorer, page }) => {
  await explorer.show("Code");
  await page.keyboard.press("Alt+4");
  await expect(page.getByRole("region", { name: "Comparison" })).toBeVisible();
  await page.keyboard.press("Alt+1");
  await expect(explorer.tree).toBeVisible();
  await page.keyboard.press("Alt+2");
  await expect(page.getByRole("region", { name: "Code" })).toBeVisible();
  await expect(explorer.tree).toBeHidden();
});

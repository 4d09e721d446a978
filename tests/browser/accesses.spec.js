// The Accesses view.
import { Explorer, expect, file, fixture, fixtureText, linked, selected, seriousViolations, test } from "./explorer.js";

const PATTERNS = fixtureText("accesses/patterns.ptx");

const pane = (page) => page.getByRole("region", { name: "Access list" });
const list = (page) => page.getByRole("listbox", { name: "Accesses" });
const rows = (page) => list(page).getByRole("option");
const chosen = (page) => page.getByRole("group", { name: "Chosen access" });

async function pick(explorer, kernel) {
  await explorer.button("Go to a kernel or module").click();
  await explorer.page.getByRole("option", { name: kernel }).click();
}

test("the worst access is first, with its picture, and is linked both ways", async ({ explorer, page }) => {
  await explorer.open(fixture("accesses/patterns.ptx"));
  await explorer.show("Accesses");
  await pick(explorer, "tile_plain");
  await expect(rows(page)).toHaveCount(3);
  await expect(rows(page).first()).toContainText(/Line 259wasteful: 32 ways.*shared read, 4 B.*128 bytes apart/);
  await expect(pane(page)).toContainText("Block 32 × 8 × 1, assumed");
  await expect(chosen(page)).toContainText("32-way bank conflict");
  await expect(chosen(page)).toContainText("0 128 256");
  await rows(page).first().click();
  await expect(linked(explorer.source)).toHaveText(/^ld.shared.f32/);
  await explorer.pointAt("[%r8], %f1", "%f1");
  await expect(list(page).locator("[data-linked]")).toContainText("Line 251");
  await explorer.clickAt("[%r8], %f1", "%f1");
  await expect(selected(list(page))).toContainText("Line 251");
  await expect(chosen(page)).toContainText("No bank conflict");
  await list(page).press("Home");
  await expect(explorer.source.locator("[data-selected]")).toHaveText(/^ld.shared.f32/);
  await page.mouse.move(0, 0);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    expect(await seriousViolations(page)).toEqual([]);
  }
});

test("a verdict that waits for a parameter leads to the launch, and follows it", async ({ explorer, page }) => {
  await explorer.open(fixture("accesses/patterns.ptx"));
  await pick(explorer, "row_per_thread");
  await explorer.show("Accesses");
  await expect(rows(page).first()).toContainText("32 sectors?");
  const give = async (button, value) => {
    await explorer.button(button).click();
    await page.getByRole("form", { name: "Launch" }).getByRole("textbox", { name: /2 value$/ }).fill(value);
    await explorer.show("Accesses");
  };
  await give("Give its value", "2");
  await expect(rows(page).first()).toContainText(/wasteful: 8(–9)? sectors.*= 2 from the launch/);
  await expect(pane(page)).toContainText("from the launch");
  await rows(page).first().click();
  await expect(explorer.line("%f6, [%rd5]")).toHaveAttribute("data-cost", /^8/);
  await give("Edit the launch", "1");
  await expect(pane(page)).toContainText("2 efficient");
  await expect(explorer.line("%f6, [%rd5]")).not.toHaveAttribute("data-cost");
});

test("a launch that does not fit is not used, and says why", async ({ explorer, page }) => {
  await explorer.open(file("p.ptx", PATTERNS), file("l.json", '{"kernel": "unit_stride", "block": 32, "args": [{"type": "u8", "value": 1}]}'));
  await explorer.show("Accesses");
  await expect(pane(page)).toContainText("The launch is not used");
  await expect(rows(page)).toHaveCount(2);
});

test("a finding of the summary leads here, and a link keeps the view", async ({ explorer, page, browser }) => {
  await explorer.open(fixture("accesses/patterns.ptx"));
  await pick(explorer, "array_of_structs");
  await explorer.show("Summary");
  await page.getByRole("button", { name: /^Line 103\..*12 sectors/ }).click();
  await expect(selected(list(page))).toContainText("Line 103");
  await explorer.button("Share").click();
  const reader = new Explorer(await browser.newPage());
  await reader.page.goto(await page.getByRole("textbox", { name: "Share link" }).inputValue());
  await expect(selected(list(reader.page))).toContainText("Line 103");
  await reader.page.close();
});

test("each kind of text gives a clear state", async ({ explorer, page }) => {
  await explorer.show("Accesses");
  for (const [text, state] of [
    [".extern .func f(.param .u32 a);", "No code yet"],
    [".entry k() { ret; }", "has no access"],
    ["ld.global.f32 %f1, [%rd1];", "comes from outside this code"],
    [".entry k() {\nmov.u32 %r1, %tid.x;\nshl.b32 %r2, %r1, 3;\nadd.s32 %r3,\nst.shared.u32 [%r2], 0;\nld.shared.u32 %r4, [%r2];", "2 ways"],
  ]) {
    await explorer.paste(text);
    await expect(pane(page)).toContainText(state);
  }
});

test("of thousands of accesses only those in view are drawn", async ({ explorer, page }) => {
  const loads = Array.from({ length: 5000 }, (_, index) => `ld.shared.u32 %r3, [%r2+${4 * index}];`);
  await explorer.open(file("many.ptx", `.entry k() {\nmov.u32 %r1, %tid.x;\nshl.b32 %r2, %r1, 2;\n${loads.join("\n")}\n}`));
  await explorer.show("Accesses");
  await expect(pane(page)).toContainText("5,000 efficient");
  await list(page).press("End");
  await expect(selected(list(page))).toContainText("Line 5003");
  expect(await rows(page).count()).toBeLessThan(40);
});

test("a function that is too large for values says so", async ({ explorer, page }) => {
  // Each register needs a join at the head of every loop.
  const each = (line) => Array.from({ length: 1200 }, (_, index) => line(index)).join("\n");
  const body = [each((at) => `L${at}: membar.cta;`), each((at) => `add.u32 %r${at}, %r${at}, 1;`), each((at) => `@%p bra L${1199 - at};`)];
  await explorer.open(file("deep.ptx", `.entry k() {\n${body.join("\n")}\nst.shared.u32 [%r0], 0;\n}`));
  await explorer.rows.first().click();
  await expect(explorer.inspector).toContainText("too large to work out its values");
  await explorer.show("Accesses");
  await expect(pane(page)).toContainText("too large to work out its addresses");
  await explorer.show("Code");
  await expect(page.getByRole("listbox", { name: "CUDA C++" }).getByRole("option").first()).toBeVisible();
});

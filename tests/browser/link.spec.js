import { expect, linked, selected, test } from "./explorer.js";

const KERNEL = `// 缩放 🚀 größe
.version 8.0
.target sm_80
.address_size 64
.visible .entry copy(.param .u64 cell)
{
  .reg .b64 %rd<3>;
  .reg .f32 %f<3>;
  ld.param.u64 %rd1, [cell];
  /* 🚀 é */ ld.global.f32 %f1, [%rd1+-4];
  add.f32 %f2, %f1, 0f3F800000;
  st.global.f32 [%rd1], %f2;
  ret;
}
`;

test.beforeEach(async ({ explorer }) => {
  await explorer.paste(KERNEL);
  await expect(explorer.rows).toHaveCount(5);
});

async function expectLinkedEverywhere(explorer, text) {
  await expect(linked(explorer.source)).toHaveText([text]);
  await expect(linked(explorer.table).first()).toHaveText(text);
  await expect(linked(explorer.table).filter({ hasNotText: text })).toHaveCount(0);
  await expect(linked(explorer.tree)).toContainText([text]);
}

test("hovering a modifier in the source lights it in the tree and table", async ({ explorer }) => {
  await explorer.pointAt("ld.global", ".global");
  await expectLinkedEverywhere(explorer, ".global");
  await expect(explorer.table.locator("[role=row][data-linked]")).toContainText("[%rd1+-4]");
  await expect(explorer.tree.locator("[role=treeitem][data-linked]")).toContainText("ld.global.f32");
});

test("hovering an operand in the table lights it in the source and tree", async ({ explorer }) => {
  await explorer.row("+-4").getByText("[", { exact: true }).hover();
  await expectLinkedEverywhere(explorer, "[%rd1+-4]");
  await explorer.row("+-4").getByText("-4", { exact: true }).hover();
  await expectLinkedEverywhere(explorer, "-4");
});

test("hovering a row of the tree lights the instruction in the source and table", async ({ explorer }) => {
  await explorer.treeRow("st.global").getByText("instruction").hover();
  await expect(linked(explorer.source)).toHaveText(["st.global.f32 [%rd1], %f2;"]);
  await expect(linked(explorer.table)).toContainText(["[%rd1], %f2"]);
  await explorer.status.hover();
  await expect(explorer.page.locator("[data-linked]")).toHaveCount(0);
});

test("the link stays exact after edits", async ({ explorer, page }) => {
  await page.keyboard.insertText("// 𝔘𝔫𝔦 ünï\n");
  await explorer.clickAt("add.f32", "%f1");
  await page.keyboard.press("Home");
  await page.keyboard.insertText("/* 😀 */ neg.f32 %f1, %f1; ");
  await expect(explorer.rows).toHaveCount(6);
  await explorer.row("0f3F800000").getByText("0f3F800000").hover();
  await expectLinkedEverywhere(explorer, "0f3F800000");
  await explorer.pointAt("neg.f32", "neg");
  await expectLinkedEverywhere(explorer, "neg");
});

test("the caret selects, and the tree opens to the decoded value", async ({ explorer }) => {
  await explorer.clickAt("add.f32", "0f3F800000");
  await expect(selected(explorer.tree)).toContainText(/float.*0f3F800000.*= 1\.0/);
  await expect(selected(explorer.table).locator("[data-selected]")).toHaveText("0f3F800000");
});

test("a selection scrolls the other panes, and a hover does not", async ({ explorer }) => {
  await explorer.paste(Array.from({ length: 400 }, (_, index) => `mov.u32 %r${index}, ${index};`).join("\n"));
  await explorer.table.evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await explorer.column("operands").getByText("%r399").hover();
  await expect(linked(explorer.column("operands"))).toHaveText(["%r399"]);
  await expect(explorer.line("%r0,")).toBeInViewport();
  await explorer.column("operands").getByText("%r399").click();
  await expect(explorer.source.locator("[data-selected]")).toHaveText("%r399");
  await expect(explorer.source.locator("[data-selected]")).toBeInViewport();
  await expect(selected(explorer.tree)).toContainText("%r399");
  await expect(selected(explorer.tree)).toBeInViewport();
});

test("the tree is walked by keyboard", async ({ explorer, page }) => {
  const after = async (keys, text) => {
    await keys.reduce((done, key) => done.then(() => page.keyboard.press(key)), Promise.resolve());
    await expect(selected(explorer.tree)).toContainText(text);
  };
  await explorer.tree.focus();
  await after(["Home"], ".version 8.0");
  await after(["End", "ArrowUp"], "st.global");
  await after(["ArrowRight", "ArrowRight"], /opcode.*st/);
  await after(["ArrowDown"], ".global");
  await expect(explorer.source.locator("[data-selected]")).toHaveText(".global");
  await after(["ArrowLeft", "ArrowLeft", "ArrowDown"], "ret;");
  await after(["ArrowLeft"], "body");
  await after(["Enter"], "body");
  await expect(explorer.treeRow("ret;")).toHaveCount(0);
});

test("the table is walked by keyboard, down to one operand", async ({ explorer, page }) => {
  await explorer.table.focus();
  await page.keyboard.press("End");
  await page.keyboard.press("ArrowUp");
  await expect(explorer.source.locator("[data-selected]")).toHaveText("st.global.f32 [%rd1], %f2;");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  await expect(explorer.source.locator("[data-selected]")).toHaveText(".global");
  await page.keyboard.press("Enter");
  await expect(explorer.source).toBeFocused();
});

test("an opened row stays open when text above it changes", async ({ explorer, page }) => {
  await explorer.treeRow("parameters").dblclick();
  await expect(explorer.treeRow(".param .u64 cell")).toBeVisible();
  await explorer.source.focus();
  await page.keyboard.press("ControlOrMeta+Home");
  await page.keyboard.type("// more\n");
  await expect(explorer.column("line").first()).toHaveText("10");
  await expect(explorer.treeRow(".param .u64 cell")).toBeVisible();
});

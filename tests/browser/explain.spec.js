import { expect, linked, selected, test } from "./explorer.js";

const kernel = (body, target = "sm_80") => `.version 8.0
.target ${target}
.address_size 64
.entry k(.param .u64 out)
{
.reg .b32 %r<6>;
.reg .f32 %f<3>;
${body}
}`;

test("the first visit explains an instruction", async ({ explorer }) => {
  await expect(explorer.inspector).toContainText("saxpy_param_0");
});

test("the Inspector explains the selected instruction, and its parts are linked", async ({ explorer }) => {
  await explorer.paste(kernel("mad.lo.s32 %r1, %r3, %r4, %r5;"));
  await explorer.clickAt("mad.lo", "mad");
  await expect(explorer.inspector).toContainText("%r1 = low 32 bits of (%r3 × %r4) + %r5");
  await expect(explorer.inspector).toContainText("Needs PTX 1.0, any target");
  await explorer.inspector.getByRole("definition").filter({ hasText: "low half" }).hover();
  await expect(linked(explorer.source)).toHaveText([".lo"]);
});

test("the Inspector explains a directive", async ({ explorer }) => {
  await explorer.paste(kernel("ret;"));
  await explorer.clickAt(".target", "sm_80");
  await expect(explorer.inspector).toContainText("A100");
});

test("the tree names slots and operands", async ({ explorer }) => {
  await explorer.paste(kernel("cvt.rn.f32.s32 %f1, %r1;"));
  await explorer.clickAt("cvt.rn", ".s32");
  await expect(selected(explorer.tree)).toContainText(/^atype.*\.s32/);
  await expect(explorer.treeRow("d (written)")).toContainText("%f1");
});

test("hover cards explain a modifier, a special register, a literal and a name", async ({ explorer, page }) => {
  await explorer.paste(kernel("setp.lo.u32 _, %r1, 4;\nmov.u32 %r2, %laneid;\nmov.f32 %f1, 0f3F800000;"));
  const expectCard = async (line, word, text) => {
    await explorer.status.hover();
    await expect(page.locator(".card")).toHaveCount(0);
    await explorer.pointAt(line, word);
    await expect(page.locator(".card")).toContainText(text);
  };
  await expectCard("setp", ".lo", "unsigned");
  await expectCard("%laneid", "%laneid", "warp");
  await expectCard("0f3F", "0f3F800000", "The 32-bit float 1.0");
  await expectCard("0f3F", "%f1", "Declared on line 7");
});

test("a type error appears as it is typed, and leads to the declaration", async ({ explorer, page }) => {
  await explorer.paste(kernel("ret;"));
  await explorer.clickAt("ret", "ret");
  await page.keyboard.press("Home");
  await page.keyboard.insertText("add.s32 %r1, %f2, 1;");
  await expect(explorer.problems).toContainText(["%f2 is .f32, but add.s32 needs a 32-bit integer"]);
  await expect(explorer.source.locator(".cm-lintRange-error")).toHaveText(["%f2"]);
  await explorer.problems.getByRole("button", { name: "declared here (line 7)" }).click();
  await expect(page.locator(".cm-lineNumbers .cm-activeLineGutter")).toHaveText("7");
});

test("one click adds a rounding mode, and another the needed target", async ({ explorer, page }) => {
  await explorer.paste(kernel("div.f32 %f1, %f1, %f2;\ncp.async.wait_all;", "sm_70"));
  await explorer.problems.getByRole("button", { name: "Add .rn" }).click();
  await expect(explorer.problems).toHaveCount(1);
  await explorer.problems.getByRole("button", { name: "Use .target sm_80" }).click();
  await expect(page.getByText("No problems.")).toBeVisible();
  await expect(explorer.source).toContainText(/sm_80.*div\.rn\.f32/);
});

test("the underline offers its fix too", async ({ explorer, page }) => {
  await explorer.paste(kernel("ld.golbal.u32 %r1, [%r2];"));
  await explorer.source.locator(".cm-lintRange-error").hover();
  await page.locator(".cm-tooltip").getByRole("button", { name: "Write .global" }).click();
  await expect(explorer.line("ld.")).toHaveText("ld.global.u32 %r1, [%r2];");
});

test("completion offers opcodes, valid next modifiers and registers", async ({ explorer, page }) => {
  await explorer.paste(kernel("ret;"));
  await explorer.clickAt("ret", "ret");
  await page.keyboard.press("End");
  const labels = page.locator(".cm-completionLabel");
  await page.keyboard.type("\nmu");
  await expect(labels).toContainText(["mul", "mul24"]);
  await page.keyboard.type("l.wide.");
  await expect(labels).toHaveText([".u16", ".u32", ".s16", ".s32"]);
  await labels.last().click();
  await page.keyboard.type(" %f");
  await expect(labels).toHaveText(["%f0", "%f1", "%f2"]);
  await expect(explorer.line("mul")).toHaveText("mul.wide.s32 %f");
});

test("Format tidies the text in one step that can be undone", async ({ explorer, page }) => {
  const untidy = ".entry k(){mov.u32   %r1,1; // one\nret;}";
  await explorer.paste(untidy);
  await explorer.button("Format").click();
  await expect(explorer.line("mov")).toHaveText(/^\s+mov\.u32\s+%r1, 1;\s+\/\/ one$/);
  await explorer.source.focus();
  await page.keyboard.press("ControlOrMeta+z");
  await expect(explorer.source.locator(".cm-line")).toHaveText(untidy.split("\n"));
});

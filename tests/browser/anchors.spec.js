// What the user has chosen follows the text through edits.
import { expect, file, selected, test } from "./explorer.js";

const TWO = `.entry first() { trap; }

.entry second()
{
mov.u32 %r1, %tid.x;
add.s32   %r2,%r1, 1;
st.global.u32 [%rd1], %r2;
}`;

const picker = (explorer) => explorer.button("Go to a kernel or module");

test("the current function stays when another is pasted above it", async ({ explorer, page }) => {
  await explorer.paste(TWO);
  await explorer.clickAt("add.s32", "add");
  await explorer.show("Summary");
  await explorer.source.locator(".cm-line").nth(1).click();
  await explorer.pasteHere(".entry pasted() { exit; }");
  await expect(explorer.status).toContainText("3 kernels");
  await expect(page.getByRole("region", { name: "Summary" }).getByRole("heading", { level: 2 })).toHaveText("second");
  await explorer.show("Graph");
  await expect(page.getByRole("group", { name: "Control-flow graph" })).toContainText("st.global");
  await explorer.button("Run").click();
  await expect(page.getByRole("form", { name: "Launch" }).locator(".title code")).toHaveText("second");
  await expect(picker(explorer)).toHaveText("second");
});

test("what is shown of a function follows an edit in a function above it", async ({ explorer, page }) => {
  await explorer.paste(TWO.replace(".entry second", ".entry middle() { ret; }\n.entry second").replace("add.s32", "add.s33"));
  await explorer.toggleBreakpoint(8);
  await expect(explorer.column("line")).toHaveText(["1", "3", "6", "7", "8"]);
  await expect(explorer.problems.filter({ hasText: ".s33" })).toContainText("7:");
  await explorer.clickAt("trap", "trap");
  await page.keyboard.press("End");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("Enter");
  await expect(explorer.column("line")).toHaveText(["1", "4", "7", "8", "9"]);
  await expect(explorer.problems.filter({ hasText: ".s33" })).toContainText("8:");
  await expect(explorer.breakpoints).toHaveText(["9"]);
});

test("a breakpoint, the function filter and the selection outlast Format and its undo", async ({ explorer, page }) => {
  await explorer.paste(TWO);
  await explorer.toggleBreakpoint(6);
  await explorer.limitTo("second");
  await explorer.clickAt("st.global", "%r2");
  const holds = async (line) => {
    await expect(explorer.breakpoints).toHaveText([line]);
    await expect(explorer.column("opcode")).toHaveText(["mov", "add", "st"]);
    await expect(selected(explorer.table).locator("[data-selected]").first()).toHaveText("%r2");
  };
  await explorer.button("Format").click();
  await holds("9");
  await page.keyboard.press("ControlOrMeta+z");
  await holds("6");
});

test("a breakpoint outlasts replacing every match around it", async ({ explorer, page }) => {
  await explorer.paste(TWO);
  await explorer.toggleBreakpoint(6);
  await explorer.source.press("ControlOrMeta+f");
  await page.getByRole("textbox", { name: "Find" }).pressSequentially("u32");
  await page.getByRole("textbox", { name: "Replace" }).pressSequentially("b32");
  await explorer.button("replace all").click();
  await expect(explorer.column("type")).toHaveText(["", ".b32", ".s32", ".b32"]);
  await expect(explorer.breakpoints).toHaveText(["6"]);
});

test("a figure of the summary clears an old filter, and its rows follow an edit", async ({ explorer, page }) => {
  await explorer.paste(TWO);
  await explorer.clickAt("add.s32", "add");
  await explorer.filter.fill("trap");
  await explorer.show("Summary");
  await explorer.button("memory 1").click();
  await expect(explorer.column("opcode")).toHaveText(["st"]);
  await explorer.source.press("ControlOrMeta+Home");
  await page.keyboard.type("\n\n");
  await expect(explorer.column("line")).toHaveText(["9"]);
});

test("keys never edit a hidden line", async ({ explorer, page }) => {
  await explorer.open(file("k.ptx", "mov.u32 %r1, 12\n.loc 1 23 45\nret;"));
  await explorer.button("View").click();
  await page.getByLabel("Hide .loc lines").check();
  await page.keyboard.press("Escape");
  await expect(explorer.source).not.toContainText(".loc");
  await explorer.clickAt("mov.u32", "mov");
  for (const key of ["End", "Backspace", "End", ";", "ArrowRight", " ", "Backspace", "Backspace"]) {
    // oxlint-disable-next-line no-await-in-loop
    await page.keyboard.press(key);
  }
  await expect(explorer.source).toContainText(".loc");
  expect(await explorer.download("Save")).toBe("mov.u32 %r1, 1;\n.loc 1 23 45\nret;");
});

test("after a long paste, every pane shows the first instruction", async ({ explorer, page }) => {
  await explorer.source.press("ControlOrMeta+a");
  await explorer.pasteHere(`${"// preamble\n".repeat(200)}.entry k() {\nneg.s32 %r1, 1;\n${"ret;\n".repeat(200)}}`);
  await expect(explorer.line("neg.s32")).toBeInViewport();
  await expect(explorer.row("neg")).toBeInViewport();
  await expect(selected(explorer.tree)).toBeInViewport();
  await expect(page.locator(".cm-content [data-selected]")).toHaveText("neg.s32 %r1, 1;");
});

test("a double click makes one fix, which the keys and the button undo", async ({ explorer, page }) => {
  const text = "mvo.u32 %r1, 1;\nmvo.u32 %r2, 2;";
  await explorer.paste(text);
  const fix = explorer.problems.locator(".fix").first();
  await expect(fix).toHaveAttribute("aria-disabled", "false");
  await fix.click();
  await expect(explorer.problems).toHaveCount(2);
  await expect(fix).toHaveAttribute("aria-disabled", "false");
  await fix.dispatchEvent("click", { detail: 2 });
  await page.keyboard.press("ControlOrMeta+z");
  await expect(explorer.problems).toHaveCount(3);
  await explorer.button("Redo the edit").click();
  await expect(explorer.problems).toHaveCount(2);
  await explorer.button("Undo the edit").click();
  expect(await explorer.download("Save")).toBe(text);
});

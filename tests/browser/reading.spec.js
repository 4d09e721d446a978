import { boxOf, expect, file, fixture, linked, selected, test } from "./explorer.js";

const lines = (page) => page.getByRole("listbox", { name: "Source lines" });

const INLINED = `.version 8.0
.target sm_80
.entry k() { // the kernel
.reg .b32 %r1;
.loc 1 2 5
mov.u32 %r1, 1;
.loc 2 9 1, function_name name, inlined_at 1 2 5
add.u32 %r1, %r1, 1;
.loc 1 3 1
ret;
}
.file 1 "src/k.cu"
.file 2 "lib.h"
.section .debug_str { name: .b8 0 }`;

test("an example comes with its source, linked both ways", async ({ explorer, page }) => {
  await explorer.show("Lines");
  const line = lines(page).getByRole("option").filter({ hasText: "blockIdx.x" });
  await line.hover();
  await expect(linked(explorer.source)).toContainText(["%ctaid.x", "%ntid.x", "%tid.x", "mad.lo"]);
  await explorer.row("mad").getByText("mad").click();
  await expect(selected(lines(page))).toContainText("blockIdx.x");
});

test("inlined code names its chain, and a dropped source file gives the text", async ({ explorer, page }) => {
  await explorer.paste(INLINED);
  await expect(explorer.column("source")).toHaveText(["k.cu:2", "lib.h:9 ← k.cu:2", "k.cu:3"]);
  await explorer.show("Lines");
  await page.locator("input[type=file]").setInputFiles(file("k.cu", "void k() {\r\n  next(<b>1</b>);\r\n}\r\n"));
  await expect(lines(page).getByRole("option")).toHaveText(["k.cu", "22  next(<b>1</b>);", "13}", /^lib\.h.*Drop this file/, "19"]);
  await expect(explorer.rows).toHaveCount(3);
});

test("the lines can be sorted by their instructions", async ({ explorer, page }) => {
  await explorer.paste(".entry k() {\n.loc 1 1 1\ntrap;\n.loc 1 2 1\ntrap; trap; trap;\n.loc 1 3 1\ntrap; ret;\n}");
  await explorer.show("Lines");
  await explorer.button("Most first").click();
  await expect(lines(page).locator(".place")).toHaveText(["2", "3", "1"]);
});

test("noise is hidden without changing the text", async ({ explorer, page }) => {
  await explorer.paste(INLINED);
  await explorer.button("View").click();
  await page.getByRole("checkbox", { name: /^Hide/ }).evaluateAll((boxes) => boxes.forEach((box) => box.click()));
  const code = [".version 8.0", ".target sm_80", ".entry k() {", "mov.u32 %r1, 1;", "add.u32 %r1, %r1, 1;", "ret;", "}"];
  await expect(explorer.source.locator(".cm-line")).toHaveText(code);
  await expect(explorer.treeRow(".loc")).toHaveCount(0);
  expect(await explorer.download("Save")).toBe(INLINED);
});

test("names are shown demangled, parameters too", async ({ explorer, page }) => {
  await explorer.open(fixture("corpus/pasted/clean.ptx"));
  await explorer.button("View").click();
  await page.getByRole("checkbox", { name: "Demangle names" }).check();
  await expect(explorer.line("ld.param.u64").first()).toContainText("[scale_param_0]");
  await expect(explorer.column("operands").first()).toHaveText("%rd1, [scale_param_0]");
});

test("a fragment's cell names its lane and register, and a register lights its cells", async ({ explorer }) => {
  await explorer.paste("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16\n{%r1, %r2}, {%r3, %r4}, {%r5}, {%r6, %r7};");
  await explorer.clickAt("mma", "mma");
  const grid = explorer.inspector.getByRole("img", { name: "A 16×8" });
  const { width, height } = await boxOf(grid);
  await grid.hover({ position: { x: (5.5 * width) / 8, y: (9.5 * height) / 16 } });
  await expect(explorer.inspector).toContainText("A[9, 5]: lane 6, %r4, part 2 of 2");
  await expect(linked(explorer.source)).toHaveText(["%r4"]);
  await explorer.pointAt("%r3", "%r3");
  await expect(grid.locator(".of-register")).toHaveAttribute("d", /^(M\d [0-7]h[^M]*){64}$/);
});

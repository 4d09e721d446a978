import { expect, file, fixture, fixtureText, test } from "./explorer.js";

const summary = (page) => page.getByRole("region", { name: "Summary" });

test("the summary of a Triton matmul has its loop, and a figure filters the table", async ({ explorer, page }) => {
  await explorer.open(fixture("corpus/triton/matmul.sm_80.ptx"));
  await explorer.show("Summary");
  await expect(summary(page)).toContainText(".reqntid 128");
  await expect(explorer.button("shared set at launch")).toBeVisible();
  await summary(page).locator(".loop-mix").getByRole("button", { name: "tensor 64" }).click();
  await expect(page.getByText("64 of 734")).toBeVisible();
  await explorer.button("Show all").click();
  await expect(page.getByText("734 of 734")).toBeVisible();
});

test("pasted output of ptxas shows the real registers", async ({ explorer, page }) => {
  await explorer.show("Summary");
  await expect(summary(page)).toContainText("Registers here are virtual");
  await page.getByRole("textbox", { name: "Output of ptxas -v" }).fill(`ptxas info    : Compiling entry function 'saxpy' for 'sm_80'
ptxas info    : Function properties for saxpy
    0 bytes stack frame, 8 bytes spill stores, 4 bytes spill loads
ptxas info    : Used 10 registers, used 0 barriers, 376 bytes cmem[0]`);
  await expect(summary(page)).toContainText("10 real registers, 8 B spill stores, 4 B spill loads");
});

test("a finding leads to its place, and a callee to its own summary", async ({ explorer, page }) => {
  await explorer.paste(".func helper() { ret; }\n.entry k() {\ncall helper, ();\nL: div.u32 %r1, %r1, %r2;\n@%p1 bra L;\n}");
  await explorer.clickAt("call helper", "call");
  await explorer.show("Summary");
  await summary(page).getByRole("button", { name: /^Line 4\./ }).click();
  await expect(explorer.column("opcode")).toHaveText(["div"]);
  await explorer.button("helper 1 call").click();
  await expect(summary(page).getByRole("heading", { level: 2 })).toHaveText("helper");
});

test("two builds of a kernel differ by one line, although the registers were renumbered", async ({ explorer, page }) => {
  const before = fixtureText("corpus/triton/matmul.sm_80.ptx");
  const after = before.replaceAll(/%r(\d+)/g, (_, number) => `%r${Number(number) + 1}`).replace("%r<", "%r<1").replace(/\tret;/, "\tmembar.gl;\n\tret;");
  await explorer.open(file("before.ptx", before));
  await explorer.button("Compare").click();
  await page.getByLabel("File to compare with").setInputFiles(file("after.ptx", after));
  const comparison = page.getByRole("region", { name: "Comparison" });
  await expect(comparison.getByRole("status")).toHaveText("1 difference");
  await expect(comparison.locator("[data-status=added]")).toContainText(["membar.gl;"]);
  await expect(comparison.getByRole("listitem").first()).toContainText(/matmul.*sync \d+ → \d+/);
  await explorer.button("Close").click();
  await expect(explorer.table).toBeVisible();
});

test("any two functions can be compared, and a file that is not PTX is never the same", async ({ explorer, page }) => {
  await explorer.paste(".entry k() { mov.u32 %r1, 1; }");
  await explorer.button("Compare").click();
  const verdict = page.getByRole("region", { name: "Comparison" }).getByRole("status");
  await page.getByLabel("File to compare with").setInputFiles(file("two.ptx", ".entry a() { trap; } .entry b() { mov.u32 %r7, 2; }"));
  await page.getByLabel("What to compare").selectOption({ label: "the current function with b" });
  await expect(page.locator("[data-status=changed]").last()).toContainText(/%r1, 1;.*%r7, 2;/);
  await page.getByLabel("File to compare with").setInputFiles(fixture("corpus/not-ptx/cuda-source.cu"));
  await expect(page.getByRole("alert")).toContainText("Attached cuda-source.cu as a source");
  await page.getByLabel("File to compare with").setInputFiles(file("broken.ptx", ".entry k() { mov.u32 %r1, 1; ? }"));
  await expect(verdict).toContainText("but a file has errors");
  await explorer.button("Read").press("Enter");
  await expect(explorer.table).toBeVisible();
});

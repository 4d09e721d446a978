// Values in the source, the Inspector and the table.
import { expect, file, fixture, linked, seriousViolations, test } from "./explorer.js";
import { chain } from "./long.ts";

const STRIDED = `.entry k(.param .u64 x, .param .u32 n) {
  .reg .b32 %r<6>; .reg .b64 %rd<3>; .reg .f32 %f1; .reg .pred %p;
  ld.param.u64 %rd1, [x];
  ld.param.u32 %r3, [n];
  mov.u32 %r1, %tid.x;
  shl.b32 %r2, %r1, 5;
  mad.wide.u32 %rd2, %r2, 4, %rd1;
  mov.u32 %r4, 0;
AGAIN:
  ld.global.f32 %f1, [%rd2];
  add.u32 %r4, %r4, 1; setp.lt.u32 %p, %r4, %r3;
  @%p bra AGAIN;
}`;

const values = (explorer) => explorer.inspector.getByRole("group", { name: "Values" });

test("hints stand beside the text, and are no part of it", async ({ explorer, page }) => {
  await explorer.paste(STRIDED);
  await explorer.expectHint("shl.b32", "32·tid.x");
  await explorer.expectHint("ld.global", "x[32·tid.x]");
  await expect(explorer.line("ld.global")).toHaveAttribute("data-cost", "32 sectors");
  await explorer.expectHint("AGAIN:", /^k = 0, 1, …/);
  await explorer.expectHint("setp.lt", /^k \+ 1; .* < n$/);
  await explorer.expectHint("mov.u32 %r1");
  await expect(explorer.line("shl.b32")).toHaveText("shl.b32 %r2, %r1, 5;");
  expect(await explorer.download("Save")).toBe(STRIDED);
  const { nodes } = await (await page.context().newCDPSession(page)).send("Accessibility.getFullAXTree");
  expect(nodes.filter(({ name }) => name?.value.includes("k = 0, 1"))).toEqual([]);
});

test("a long hint does not widen the editor", async ({ explorer, page }) => {
  await explorer.paste(`.entry k(.param .u32 ${"n".repeat(20)}) {\nld.param.u32 %r1, [${"n".repeat(20)}];\nmad.lo.u32 %r2, %r1, %ctaid.x, %r1;\nxor.b32 %r3, %r2, %r1;\n}`);
  await explorer.expectHint("xor.b32", /.{50}/);
  expect(await page.locator(".cm-scroller").evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
});

test("the switch is remembered", async ({ explorer, page }) => {
  await explorer.paste(STRIDED);
  await explorer.expectHint("shl.b32", "32·tid.x");
  await explorer.button("Values").click();
  await explorer.expectHint("shl.b32");
  await explorer.saved();
  await page.reload();
  await expect(explorer.row("shl").locator("[data-column=value]")).toHaveText("32·tid.x");
  await explorer.expectHint("shl.b32");
  await explorer.button("Values").click();
  await explorer.expectHint("shl.b32", "32·tid.x");
});

for (const [length, padding] of [["short", ""], ["long", `\n// ${"-".repeat(600_000)}`]]) {
  test(`no old hint is drawn after a key in a ${length} text`, async ({ explorer, page }) => {
    await explorer.open(file("k.ptx", STRIDED + padding));
    await explorer.expectHint("ld.global", "x[32·tid.x]");
    await explorer.clickAt("shl.b32", "5");
    await page.keyboard.press("End");
    await page.keyboard.press("ArrowLeft");
    await page.keyboard.press("Shift+ArrowLeft");
    await page.keyboard.type("1");
    expect(await explorer.line("ld.global").getAttribute("data-hint")).not.toBe("x[32·tid.x]");
    await explorer.expectHint("ld.global", "x[2·tid.x]");
    await expect(explorer.row("shl").locator("[data-column=value]")).toHaveText("2·tid.x");
  });
}

test("a long function gets its hints from a job", async ({ explorer }) => {
  await explorer.open(file("chain.ptx", chain(20_000)));
  await explorer.expectHint("setp.eq", "tid.x == 0");
});

test("the Inspector gives the value and the verdict, and a definition leads to its instruction", async ({ explorer, page }) => {
  await explorer.paste(STRIDED);
  await explorer.clickAt("ld.global", "ld");
  await expect(values(explorer)).toContainText("address = x[32·tid.x]");
  await expect(values(explorer)).toContainText("32 sectors global read, 4 B: lanes are 128 bytes apart: 32·tid.x.");
  await page.mouse.move(0, 0);
  expect(await seriousViolations(page)).toEqual([]);
  await explorer.clickAt("mad.wide", "%r2");
  const register = values(explorer).getByRole("button").first();
  await expect(register).toHaveText("%r2 = 32·tid.x");
  await register.hover();
  await expect(linked(explorer.source)).toHaveText("shl.b32 %r2, %r1, 5;");
  await register.click();
  await expect(explorer.source.locator("[data-selected]")).toHaveText("shl.b32 %r2, %r1, 5;");
  await explorer.clickAt("AGAIN:", "AGAIN");
  await expect(values(explorer)).toContainText("k = 0, 1, …");
});

test("a hover card has the register's value", async ({ explorer, page }) => {
  await explorer.paste(STRIDED);
  await explorer.expectHint("shl.b32", "32·tid.x");
  await explorer.pointAt("mad.wide", "%r2");
  await expect(page.locator(".card")).toContainText("Value: 32·tid.x");
});

test("a descriptor is a table of fields", async ({ explorer, page }) => {
  await explorer.open(fixture("flow/matmul.sm_90.ptx"));
  await explorer.filter.fill("wgmma.mma_async");
  await explorer.rows.first().locator("[data-column=line]").click();
  await expect(values(explorer).getByRole("table", { name: /^Fields of b/ }).getByRole("row", { name: /swizzle/ })).toContainText(/\d+-byte/);
  await page.mouse.move(0, 0);
  expect(await seriousViolations(page)).toEqual([]);
});

test("the table filters and exports values", async ({ explorer }) => {
  await explorer.paste(STRIDED);
  await explorer.filter.fill("value:[32·tid");
  await expect(explorer.column("value")).toHaveText(["x[32·tid.x]"]);
  expect(await explorer.download("Export the table as CSV")).toContain(",x[32·tid.x],");
});

test("a launch may know its kernel by the demangled name, and a buffer's name stays text", async ({ explorer }) => {
  const launch = { kernel: "k", block: 32, args: [{ buffer: "<b>in</b>", type: "f32", len: 1024 }, { type: "u32", value: 1 }] };
  await explorer.open(file("k.ptx", STRIDED.replace("k(", "_Z1kPfj(")), file("k.json", JSON.stringify(launch)));
  await explorer.expectHint("ld.global", "<b>in</b>[32·tid.x]");
  await explorer.show("Read");
  await expect(explorer.column("value").filter({ hasText: "<b>in</b>[" })).toHaveCount(1);
});

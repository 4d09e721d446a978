import { Explorer, expect, fixtureText, seriousViolations, test } from "./explorer.js";
import { RunPane } from "./run-pane.js";

const kernel = (body, declarations = "") => `.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 out)
{
  .reg .pred %p1; .reg .b32 %r<9>; .reg .b64 %rd<5>; ${declarations}
  mov.u32 %r1, %tid.x;
${body}
  ld.param.u64 %rd1, [out];
  mul.wide.u32 %rd2, %r1, 4;
  add.s64 %rd3, %rd1, %rd2;
  st.global.u32 [%rd3], %r2;
  ret;
}
`;

const DIVERGENT = kernel(`  setp.lt.u32 %p1, %r1, 8;
  @%p1 bra FEW;
  mul.lo.s32 %r2, %r1, 100;
  bra JOIN;
FEW:
  neg.s32 %r2, %r1;
JOIN:`);

const COLUMN = kernel(
  `  mov.u32 %r3, tile;
  mad.lo.s32 %r4, %r1, 128, %r3;
  st.shared.u32 [%r4], %r1;
  ld.shared.u32 %r2, [%r4];`,
  ".shared .align 4 .b8 tile[4224];",
);

const REVERSE = kernel(
  `  mov.u32 %r3, tile;
  mad.lo.s32 %r4, %r1, 4, %r3;
  st.shared.u32 [%r4], %r1;
  bar.sync 0;
  sub.s32 %r5, 63, %r1;
  mad.lo.s32 %r6, %r5, 4, %r3;
  ld.shared.u32 %r2, [%r6];`,
  ".shared .align 4 .b8 tile[256];",
);

test("a divergent kernel steps forward and back, lit in source, table and graph", async ({ explorer, page }) => {
  const run = await RunPane.on(explorer, DIVERGENT, 32);
  await run.press("Step", 2);
  await expect(run.current).toHaveText("@%p1 bra FEW;");
  await expect(run.register("%p1")).toHaveText([..."T".repeat(8), ..."F".repeat(24)]);
  await expect(run.pane.locator("[data-changed]")).toHaveCount(32);

  await page.keyboard.press("n");
  await expect(run.lanes).toContainText("24 active8 waiting on another path");
  await expect(run.current).toHaveText("mul.lo.s32 %r2, %r1, 100;");
  await page.keyboard.press("F10");
  await expect(run.register("%r2").nth(9)).toHaveText("900");
  await expect(run.register("%r2").nth(1)).toHaveText("");
  await run.pane.getByLabel("Hex").check();
  await expect(run.register("%r2").nth(9)).toHaveText("384");
  await run.press("Step back");
  await expect(run.register("%r2")).toHaveCount(0);

  await explorer.show("Read");
  await expect(explorer.table.locator("[data-current]")).toContainText("mul");
  await explorer.show("Graph");
  await run.press("Step", 2);
  await expect(page.locator(".canvas [data-current]")).toContainText("neg.s32");
  await explorer.button("Run").click();
  await expect(run.lanes).toContainText("8 active24 waiting");
  await run.press("Step");
  await expect(run.lanes).toContainText("32 active");
});

test("a 32-way bank conflict vanishes with padding", async ({ explorer }) => {
  const run = await RunPane.on(explorer, COLUMN, 32);
  const access = run.pane.getByRole("listitem").filter({ hasText: "ld.shared" });
  await run.press("Run kernel");
  await run.press("Accesses");
  await expect(access).toContainText("32-way bank conflict");
  await expect(run.pane.getByRole("listitem").filter({ hasText: "st.global" })).toContainText("4 sectors");
  await explorer.show("Read");
  for (const [column, text] of [["runs", "1"], ["lanes", "32"], ["conflicts", "31 (32-way)"]]) {
    await expect(explorer.row("%r2, [%r4]").locator(`[data-column=${column}]`)).toHaveText(text);
  }

  await explorer.paste(COLUMN.replace("%r1, 128", "%r1, 132"));
  await expect(explorer.column("runs")).toHaveCount(0);
  await run.press("Run");
  await run.press("Run kernel");
  await run.press("Accesses");
  await expect(access).toContainText("No bank conflict");
});

test("a missing bar.sync is caught as a race that names both accesses", async ({ explorer }) => {
  const run = await RunPane.on(explorer, REVERSE, 64);
  await run.press("Run kernel");
  await expect(run.memory.first()).toHaveText("63");
  await expect(run.alert).toBeEmpty();

  await explorer.paste(REVERSE.replace("bar.sync 0;", ""));
  await run.press("Run kernel");
  const race = run.pane.locator("[data-kind=race]").first();
  await expect(race.getByRole("button", { name: "Line 10", exact: true })).toBeVisible();
  await race.getByRole("button", { name: "Line 14", exact: true }).click();
  await expect(explorer.source.locator("[data-selected]")).toContainText("ld.shared");
});

test("a breakpoint stops the chosen warp, and moves with an edit", async ({ explorer, page }) => {
  const run = await RunPane.on(explorer, REVERSE, 64);
  await explorer.toggleBreakpoint(14);
  await explorer.source.press("ControlOrMeta+Home");
  await page.keyboard.type("\n");
  await expect(page.locator(".cm-lineNumbers .breakpoint")).toHaveText("15");
  await run.pane.getByRole("spinbutton", { name: "Warp" }).fill("1");
  await page.keyboard.press("Enter");
  await page.keyboard.press("F6");
  await expect(run.current).toContainText("ld.shared");
  await expect(run.register("%r5").first()).toHaveText("31");
  await run.press("Continue");
  await expect(run.progress).toContainText("Finished");
});

test("an edit outside the kernel ends the run, and the next one sees it", async ({ explorer, page }) => {
  const text = kernel("  ld.global.u32 %r2, [seed];").replace(".visible", ".global .u32 seed = 7;\n.func idle() { ret; }\n.visible");
  const run = await RunPane.on(explorer, text, 32);
  await run.press("Step", 2);
  await expect(run.register("%r2").first()).toHaveText("7");
  await explorer.clickAt("seed = 7", "seed");
  await page.keyboard.press("End");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.type("1");
  await expect(run.current).toHaveCount(0);
  await run.press("Step", 2);
  await expect(run.register("%r2").first()).toHaveText("71");
});

test("an endless loop leaves the page responsive, and pauses", async ({ explorer }) => {
  const run = await RunPane.on(explorer, kernel("  mov.u32 %r2, 0;\nAGAIN: add.s32 %r2, %r2, 1;\n  bra AGAIN;"));
  await run.press("Run kernel");
  await expect(run.progress).toContainText("Running");
  await explorer.clickAt("mul.wide", "mul");
  await expect(explorer.inspector).toContainText("Multiply");
  await run.press("Pause");
  await expect(run.progress).toContainText("is next");
  await run.press("Restart");
  await expect(run.current).toHaveCount(0);
});

test("a pasted saxpy runs with one click, and a short buffer faults", async ({ explorer, page }) => {
  const saxpy = await (await page.request.get("examples/saxpy.ptx")).text();
  const run = await RunPane.on(explorer, saxpy.replaceAll("saxpy", "axpy"));
  await run.press("Run kernel");
  await expect(run.progress).toContainText("Finished");
  await expect(run.pane.getByRole("combobox", { name: "Memory region" })).toBeVisible();

  await run.press("Launch");
  await run.set("param_3 length", "3");
  await run.press("Run kernel");
  await expect(run.alert.locator("[data-kind=out-of-bounds]")).toContainText("line 50");
  await expect(run.current).toContainText("ld.global");
  expect(await seriousViolations(page)).toEqual([]);
  await run.press("Launch");
  await run.set("param_0 value", "many");
  await expect(run.alert).toContainText("param_0");
});

test("a share link and a draft carry the launch", async ({ explorer, page, browser }) => {
  const run = await RunPane.on(explorer, DIVERGENT, 12);
  await page.reload();
  await run.press("Run");
  await expect(page.getByRole("textbox", { name: "Threads x" })).toHaveValue("12");
  await run.press("Share");
  const reader = new RunPane(new Explorer(await browser.newPage()));
  await reader.explorer.page.goto(await page.getByRole("textbox", { name: "Share link" }).inputValue());
  await reader.press("Step");
  await expect(reader.register("%r1")).toHaveCount(12);
  await reader.explorer.page.close();
});

const SCALE = `.version 8.0
.target sm_80
.address_size 64
.visible .entry scale(.param .u64 out, .param .f32 factor)
{
  .reg .f32 %f1; .reg .b64 %rd1;
  ld.param.u64 %rd1, [out];
  ld.param.f32 %f1, [factor];
  st.global.f32 [%rd1], %f1;
}
.visible .entry idle() { ret; }
`;

test("a field that is wrong says so, keeps the rest of the form, and stops the run", async ({ explorer, page }) => {
  const run = await RunPane.on(explorer, SCALE, 3);
  const field = (name) => run.pane.getByRole("textbox", { name, exact: true });
  await field("factor value").fill("1,5");
  await expect(field("factor value")).toHaveAccessibleDescription(/1\.5/);
  await page.keyboard.press("F6");
  await expect(run.progress).toHaveText("Not run: the launch has a mistake");
  await field("factor value").fill("7.0f");

  await field("Threads y").fill("0");
  await run.pane.getByRole("combobox", { name: "factor type" }).selectOption("f64");
  await expect(field("Threads y")).toHaveAccessibleDescription(/at least 1/);
  await expect(field("factor value")).toHaveAccessibleDescription(/4 bytes/);
  await run.press("Run kernel");
  await expect(field("Threads x")).toBeFocused();
  await expect(field("Threads x")).toHaveValue("3");
  await expect(field("factor value")).toHaveValue("7.0f");

  await run.pane.getByRole("combobox", { name: "factor type" }).selectOption("f32");
  await field("Threads y").fill("1");
  await page.keyboard.press("F6");
  await expect(run.memory.first()).toHaveText(/^7(\.0)?$/);
});

const MAPPED = `.version 8.0
.target sm_90
.address_size 64
.visible .entry mapped(.param .align 64 .b8 image[128], .param .u64 table) .reqntid 1
{
  .reg .pred %p1; .reg .b32 %r<3>; .reg .b64 %rd<4>;
  .shared .align 128 .b8 tile[256];
  .shared .align 8 .b64 full;
  mov.b64 %rd1, image;
  cvta.param.u64 %rd1, %rd1;
  mov.u32 %r1, 0;
  mbarrier.init.shared.b64 [full], 1;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 256;
  cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%rd1, {%r1, %r1}], [full];
WAIT:
  mbarrier.try_wait.parity.shared.b64 %p1, [full], 0;
  @!%p1 bra WAIT;
  ld.shared.u32 %r2, [tile+4];
  ld.param.u64 %rd2, [table];
  ld.global.u64 %rd3, [%rd2];
  st.global.u32 [%rd3], %r2;
}
`;

test("a cluster, a tensor map, stored pointers and extra buffers outlast an edit, a reload and a link", async ({ explorer, page, browser }) => {
  const run = await RunPane.on(explorer, MAPPED);
  const field = (name, pane = run.pane) => pane.getByRole("textbox", { name, exact: true });
  await expect(field("image map box")).toHaveValue("32, 2");
  await expect(field("table values")).toHaveValue("&out");
  await expect(run.pane.getByRole("button", { name: "Remove out" })).toBeDisabled();

  await run.press("Add a buffer");
  await run.set("table values", "&buffer1+8");
  await run.press("Remove out");
  await run.set("Grid x", "2");
  await run.set("Cluster x", "2");
  await run.set("image map box", "16, 4");
  await run.pane.getByRole("combobox", { name: "image map swizzle" }).selectOption("64");
  const expectAll = async (pane) => {
    await expect(field("Cluster x", pane)).toHaveValue("2");
    await expect(field("image map box", pane)).toHaveValue("16, 4");
    await expect(pane.getByRole("combobox", { name: "image map swizzle" })).toHaveValue("64");
    await expect(field("table values", pane)).toHaveValue("&buffer1+8");
    await expect(field("buffer1 length", pane)).toHaveValue("256");
    await expect(field("out length", pane)).toHaveCount(0);
  };
  await page.reload();
  await run.press("Run");
  await expectAll(run.pane);

  await run.press("Share");
  const reader = new RunPane(new Explorer(await browser.newPage()));
  await reader.explorer.page.goto(await page.getByRole("textbox", { name: "Share link" }).inputValue());
  await expectAll(reader.pane);
  await reader.press("Run kernel");
  await expect(reader.progress).toContainText("Finished");
  await reader.explorer.page.close();
});

test("a mistake in a cluster, a tensor map or a pointer is shown at its field, also on a phone", async ({ explorer, page }) => {
  const run = await RunPane.on(explorer, MAPPED);
  const field = (name) => run.pane.getByRole("textbox", { name, exact: true });
  const invalid = run.pane.locator("input[aria-invalid]");
  await run.set("image map strides", "100");
  await expect(field("image map strides")).toHaveAccessibleDescription(/multiple of 16/);
  await expect(invalid).toHaveCount(1);
  await run.set("image map strides", "256");

  await run.set("table values", "&nowhere");
  await expect(field("table values")).toHaveAccessibleDescription(/no buffer named nowhere/);
  await run.set("table values", "&out");
  await run.set("Cluster y", "17");
  await expect(field("Cluster y")).toHaveAccessibleDescription(/limit of 16/);
  await run.set("Cluster y", "");
  await expect(invalid).toHaveCount(0);

  await page.setViewportSize({ width: 390, height: 800 });
  const form = run.pane.getByRole("form", { name: "Launch" });
  await expect(form).toBeVisible();
  expect(await form.evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
  expect(await seriousViolations(page)).toEqual([]);
});

test("each kernel has its own launch, and the form is that of the picker's kernel", async ({ explorer, page }) => {
  const run = await RunPane.on(explorer, SCALE, 3);
  const threads = run.pane.getByRole("textbox", { name: "Threads x" });
  const pick = (name) => run.press("Go to a kernel or module").then(() => page.getByRole("option", { name }).click());
  await run.press("Run kernel");
  await expect(run.progress).toContainText("Finished");
  await pick("idle");
  await expect(run.pane.locator(".title code")).toHaveText("idle");
  await run.set("Threads x", "9");
  await page.reload();
  await run.press("Run");
  await expect(threads).toHaveValue("9");
  await pick("scale");
  await expect(threads).toHaveValue("3");
});

test("an example's launch, once edited, outlasts a reload", async ({ explorer, page }) => {
  await RunPane.on(explorer, undefined, 7);
  await page.reload();
  await explorer.button("Run").click();
  await expect(page.getByRole("textbox", { name: "Threads x" })).toHaveValue("7");
});

const ROLES = kernel(`  mov.u32 %r2, 0;
  setp.lt.u32 %p1, %r1, 32;
  @%p1 bra JOIN;
  neg.s32 %r2, %r1;
JOIN:`);

test("a breakpoint that only another warp reaches stops that warp", async ({ explorer }) => {
  const run = await RunPane.on(explorer, ROLES, 96);
  await run.set("out length", "96");
  await explorer.toggleBreakpoint(11);
  await run.press("Run kernel");
  await expect(run.current).toContainText("neg.s32");
  await expect(run.pane.getByRole("spinbutton", { name: "Warp" })).toHaveValue("1");
  await run.press("Continue");
  await expect(run.progress).toContainText("Finished");
});

test("a finished run names the code that it did not reach", async ({ explorer }) => {
  const run = await RunPane.on(explorer, ROLES, 32);
  await run.press("Run kernel");
  await expect(run.pane.getByRole("note")).toHaveText("This run did not reach, and so did not check, 1 instruction. Lines: 11");
});

test("the guessed launch finds a missing barrier", async ({ explorer }) => {
  const run = await RunPane.on(explorer, fixtureText("execution/kernels/matmul_tiled.ptx").replace(/bar\.sync\s+0;/, ""));
  await run.press("Run kernel");
  await expect(run.pane.locator("[data-kind=race]").first()).toBeVisible();
});

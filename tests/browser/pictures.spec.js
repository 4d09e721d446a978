import { boxOf, expect, fixtureText, seriousViolations, test } from "./explorer.js";

/** Triton's product with a warp that loads by TMA, one that multiplies, and four that store. */
const TRITON = fixtureText("pictures/matmul_specialised.sm_100.ptx");

/** Each block of a pair gives the other a word. The block of rank 1 waits for its own first. */
const PAIR = `.version 8.6
.target sm_90
.address_size 64
.visible .entry k(.param .u64 out) .reqntid 32 .reqnctapercluster 2
{
  .reg .pred %p; .reg .b32 %rank, %peer, %value, %to, %gate;
  .shared .align 8 .b64 gates[2];
  .shared .align 4 .u32 inbox;
  mov.u32 %rank, %cluster_ctarank;
  elect.sync _|%p, -1;
  @%p mbarrier.init.shared.b64 [gates+8], 1;
  @%p mbarrier.arrive.expect_tx.shared.b64 _, [gates+8], 4;
  barrier.cluster.arrive;
  barrier.cluster.wait;
  xor.b32 %peer, %rank, 1;
  add.u32 %value, %rank, 70;
  mapa.shared::cluster.u32 %to, inbox, %peer;
  mapa.shared::cluster.u32 %gate, gates+8, %peer;
  @%p st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%to], %value, [%gate];
WAIT:
  mbarrier.try_wait.parity.shared.b64 %p, [gates+8], 0;
  @!%p bra WAIT;
  barrier.cluster.arrive;
  barrier.cluster.wait;
  ret;
}
`;

async function runPane(explorer, text) {
  if (text) await explorer.paste(text);
  await explorer.button("Run").click();
  const pane = explorer.page.getByRole("region", { name: "Run", exact: true });
  const rows = (name) => pane.getByRole("table", { name, exact: true }).locator("[role=row]:has([role=cell])");
  return {
    pane,
    progress: pane.getByRole("status").first(),
    mbarriers: rows("mbarriers"),
    operations: rows("Operations"),
    figure: (name) => pane.getByRole("figure", { name, exact: true }),
    button: (name) => pane.getByRole("button", { name, exact: true }),
  };
}

/** Moves the pointer to the middle of a cell of a picture. */
async function pointAt(picture, [row, rows], [column, columns]) {
  await picture.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await boxOf(picture);
  await picture.page().mouse.move(x + ((column + 0.5) / columns) * width, y + ((row + 0.5) / rows) * height);
}

test("a pasted Triton kernel for sm_100 steps with no typing, and its work is drawn", async ({ explorer, page }) => {
  const run = await runPane(explorer, TRITON);
  await run.button("Operations").click();
  await run.button("Step").click();
  await expect(run.progress).toContainText("is next, after 1 step");

  // The first warp goes on until it waits for the finished product.
  await run.button("Continue").click();
  await expect(run.progress).toContainText("Finished");
  await run.operations.filter({ hasText: "tcgen05.ld" }).click();
  await page.keyboard.press("F9");
  await page.keyboard.press("F6");
  await expect(explorer.source.locator("[data-current]")).toContainText("tcgen05.ld");
  await run.button("Operations").click();
  await expect(run.mbarriers.last()).toContainText(/^global_smem\+\d+/);

  const product = run.operations.filter({ hasText: "tcgen05.mma 128×64×16" }).first();
  await product.click();
  await expect(explorer.source.locator("[data-linked]").first()).toContainText("tcgen05.mma");
  await expect(run.figure("Product")).toContainText("A 128×16 f16 · B 16×64 f16 · D 128×64 f32");
  await pointAt(run.figure("Product").locator("[data-role=D] svg"), [1, 2], [1, 2]);
  const [, row, column] = (await run.figure("Product").locator(".reading").textContent()).match(/D\[(\d+), (\d+)\]/);
  await expect(run.figure("Product")).toContainText(`lane ${row}, column ${column} of block 0`);
  expect(await seriousViolations(page)).toEqual([]);

  // The 128-byte swizzle puts piece p of row r in place p xor r.
  await run.pane.getByRole("table", { name: "Operations" }).evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await run.operations.filter({ hasText: "TMA load" }).first().click();
  await expect(run.figure("Box")).toContainText("64×128 of the");
  const places = Array.from({ length: 64 }, (_, cell) => String((cell % 8) ^ (cell >> 3)));
  await expect(run.figure("Tile").getByRole("table", { name: "In shared memory" }).locator("[data-hue]")).toHaveText(places);

  await run.button("Tensor memory").click();
  await expect(run.pane).toContainText("Allocated: columns 0–63. Written: columns 0–63.");
  await pointAt(run.pane.locator(".map svg"), [7, 8], [1, 2]);
  await expect(run.pane.locator("td[data-pointed]")).toHaveAttribute("title", /not written/);
  await page.setViewportSize({ width: 390, height: 844 });
  expect(await seriousViolations(page)).toEqual([]);
});

test("a block of rank 1 shows its own wait, mbarrier and shared memory", async ({ explorer, page }) => {
  const run = await runPane(explorer, PAIR);
  await explorer.toggleBreakpoint(21);
  await run.button("Step").click();
  await page.keyboard.press(">");
  await expect(run.pane.locator(".rank")).toHaveText("rank 1 of 2");
  await run.button("Continue").click();
  await run.button("Operations").click();
  await run.button("Step").click();
  await expect(run.progress).toContainText("Waiting on line 21 for phase 0 of gates+8");
  await expect(run.mbarriers.locator("> *")).toHaveText(["gates+8", "0", "0 of 1", "4", "warp 0"]);
  await expect(run.operations.filter({ hasText: "gates+8 of rank 0" })).toHaveAttribute("data-state", "in-flight");

  await run.button("Step").click();
  await expect(run.mbarriers.locator("> *")).toHaveText(["gates+8", "1", "1 of 1", "0", ""]);
  await run.button("Memory").click();
  await run.pane.getByRole("combobox", { name: "Memory region" }).selectOption({ label: "inbox (shared)" });
  await expect(run.pane.getByRole("table", { name: "Memory" }).getByRole("cell")).toHaveText(["70"]);
});

test("only a kernel that needs them has the sheets, and mma is drawn by its fragments", async ({ explorer }) => {
  await explorer.example("SAXPY");
  const run = await runPane(explorer);
  await expect(run.pane.locator(".sheets .tab")).toHaveText(["Launch", "Registers", "Memory", "Timeline", "Accesses", "Output"]);
  await explorer.paste(fixtureText("corpus/triton/matmul.sm_80.ptx"));
  await run.button("Operations").click();
  await expect(run.pane.getByRole("img", { name: "A 16×16" })).toBeVisible();
  await expect(run.button("Tensor memory")).toHaveCount(0);
});

test("a long run counts its blocks, and can be paused", async ({ explorer }) => {
  const run = await runPane(explorer, ".version 8.0\n.target sm_80\n.visible .entry k() { ret; }\n");
  await run.pane.getByRole("textbox", { name: "Threads x", exact: true }).fill("1");
  await run.pane.getByRole("textbox", { name: "Grid x", exact: true }).fill("200000000");
  await run.button("Run kernel").click();
  await expect(run.progress).toContainText(/Running: [1-9][\d,]* of 200,000,000 blocks done/);
  await expect(run.pane.getByRole("progressbar", { name: "Blocks done" })).toBeVisible();
  await run.button("Pause").click();
  await expect(run.progress).toContainText("This warp is done");
});

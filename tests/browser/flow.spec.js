import { boxOf, expect, fixture, linked, test } from "./explorer.js";

const KERNEL = `.version 8.0
.target sm_80
.address_size 64
.entry k(.param .u64 out)
{
.reg .b32 %r<3>; .reg .b64 %rd<3>; .reg .pred %p1;
ld.param.u64 %rd1, [out];
mov.u32 %r1, 0;
mov.u32 %r2, %tid.x;
AGAIN:
add.u32 %r1, %r1, 1;
setp.lt.u32 %p1, %r1, 9;
@%p1 bra AGAIN;
mad.wide.u32 %rd2, %r2, 4, %rd1;
st.global.u32 [%rd2], %r1;
ret;
trap;
}`;

const uses = (page) => page.getByRole("listbox", { name: "Uses" }).getByRole("option");
const graph = (page) => page.getByRole("group", { name: "Control-flow graph" });
const caretLine = (page) => page.locator(".cm-lineNumbers .cm-activeLineGutter");

test.beforeEach(async ({ explorer }) => {
  await explorer.paste(KERNEL);
  await expect(explorer.rows).toHaveCount(10);
});

test("a register's reads and writes are marked apart, and its reaching definitions listed", async ({ explorer, page }) => {
  await explorer.clickAt("add.u32", "%r1");
  await expect(explorer.source.locator("[data-access=written]")).toHaveCount(2);
  await expect(explorer.source.locator("[data-access=read]")).toHaveCount(3);
  await expect(uses(page).filter({ hasText: "comes from" })).toContainText([/8mov/, /11add/]);
});

test("a use leads to its declaration, and back", async ({ explorer, page }) => {
  await explorer.clickAt("bra AGAIN", "AGAIN");
  await uses(page).getByText("declared").click();
  await expect(caretLine(page)).toHaveText("10");
  await explorer.button("Back").click();
  await expect(caretLine(page)).toHaveText("13");
});

test("a store's address is traced back to its kernel parameter", async ({ explorer }) => {
  await explorer.clickAt("st.global", "%rd2");
  await explorer.button("Trace").click();
  await expect(explorer.source.locator("[data-traced]")).toContainText(["[out]", "%tid.x", "mad.wide"]);
  await expect(explorer.inspector).toContainText(/3 instructions marked for %rd/);
  await explorer.button("List").click();
  await expect(explorer.column("line")).toHaveText(["7", "9", "14"]);
  await explorer.button("Trace").click();
  await expect(explorer.source.locator("[data-traced]")).toHaveCount(0);
});

test("the graph shows the loop and the unreachable block, and is linked", async ({ explorer, page }) => {
  await explorer.show("Graph");
  await expect(graph(page).locator(".note")).toHaveText(["3 instructions", "▾ loop of 3 instructions, depth 1", "3 instructions", "unreachable"]);
  await graph(page).locator(".line", { hasText: "setp" }).hover();
  await expect(linked(explorer.source)).toHaveText(["setp.lt.u32 %p1, %r1, 9;"]);
  await explorer.pointAt("mad.wide", "mad");
  await expect(graph(page).locator(".line[data-linked]")).toContainText("mad.wide");
});

test("keys walk the graph's instructions across blocks, and lead to the source", async ({ explorer, page }) => {
  await explorer.clickAt("setp", "%r1");
  await explorer.show("Graph");
  const current = graph(page).locator(".line[data-selected]");
  for (const [key, text] of [["ArrowDown", "bra"], ["ArrowDown", "mad.wide"], ["ArrowUp", "bra"], ["ArrowUp", "setp"]]) {
    await graph(page).press(key);
    await expect(current).toContainText(text);
  }
  await graph(page).press("Enter");
  await expect(page.getByRole("textbox", { name: "PTX source" })).toBeFocused();
  await expect(caretLine(page)).toHaveText("12");
});

test("the graph says which branches may split a warp", async ({ explorer, page }) => {
  await explorer.paste(`.entry k(.param .u32 n) {
    ld.param.u32 %r1, [n];
    setp.eq.u32 %p1, %r1, 0;
    @%p1 bra DONE;
    mov.u32 %r2, %tid.x;
    setp.eq.u32 %p2, %r2, 0;
    @%p2 bra DONE;
    trap;
    DONE: ret;
  }`);
  await explorer.show("Graph");
  await expect(graph(page).locator(".verdict")).toHaveText(["uniform", "may diverge"]);
});

test("the graph of a thousand blocks pans, zooms and fits with few elements", async ({ explorer, page }) => {
  const blocks = Array.from({ length: 1000 }, (_, index) => `L${index}: @%p1 bra L${(index * 37) % 1000};`);
  await explorer.paste(blocks.join("\n"));
  await explorer.show("Graph");
  await expect(page.getByText(/^1,000 blocks/)).toBeVisible();
  const drawing = graph(page).locator("svg > g");
  const [frame, before] = [await boxOf(graph(page)), await boxOf(drawing)];
  await graph(page).hover();
  await page.mouse.wheel(0, 300);
  await expect.poll(async () => Math.round(before.y - (await boxOf(drawing)).y)).toBe(300);
  await explorer.button("Zoom in").click();
  await expect.poll(async () => (await boxOf(drawing)).height).toBeGreaterThan(before.height);
  await explorer.button("Fit").click();
  await expect.poll(async () => (await boxOf(drawing)).height).toBeLessThan(frame.height);
  expect(await page.locator("*").count()).toBeLessThan(5000);
});

test("in a Triton matmul, the main loop is found and its mma instructions are counted", async ({ explorer, page }) => {
  await explorer.open(fixture("corpus/triton/matmul.sm_80.ptx"));
  await explorer.filter.fill("loop: is:product");
  await expect(page.getByText("64 of 734")).toBeVisible();
  await explorer.column("opcode").first().click();
  await explorer.show("Graph");
  await expect(graph(page).locator(".block[data-selected] .note")).toContainText("loop of");
  await expect(graph(page).locator(".block[data-selected]")).toBeInViewport();
});

test("in a Triton matmul, a store's address is traced to the output's parameter", async ({ explorer }) => {
  await explorer.open(fixture("corpus/triton/matmul.sm_80.ptx"));
  await explorer.filter.fill("st.global");
  await explorer.column("operands").first().getByText(/^%rd/).click();
  await explorer.button("Trace").click();
  await explorer.filter.fill("is:traced ld.param.b64");
  await expect(explorer.column("operands")).toContainText(["matmul_param_2"]);
  await expect(explorer.rows).toHaveCount(1);
});

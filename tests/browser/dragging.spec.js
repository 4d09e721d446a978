// While something is dragged the page does less, and it catches up when that rests.
import { boxOf, expect, file, selected, test } from "./explorer.js";

const MOVES = file("moves.ptx", Array.from({ length: 2000 }, (_, index) => `mov.u32 %r1, ${index};\n`).join(""));

test("a jump of a list shows at once the rows that it then settles on", async ({ explorer }) => {
  await explorer.open(MOVES);
  await expect(explorer.rows.first()).toBeVisible();
  const jump = async (list) => {
    const previewed = await list.evaluate(async (element) => {
      const drawn = new Promise((resolve) => element.addEventListener("scroll", () => requestAnimationFrame(resolve)));
      element.scrollTop = 1000 * 22;
      await drawn;
      const row = element.querySelectorAll(".preview .row")[5];
      return { text: row.textContent, top: row.getBoundingClientRect().top };
    });
    await expect(list.locator(".preview .row")).toHaveCount(0);
    const settled = list.locator("[id$=-row-1005]");
    expect(previewed.text).toMatch(/100\d/);
    await expect(settled).toContainText(previewed.text);
    expect((await boxOf(settled)).y).toBe(previewed.top);
  };
  await jump(explorer.table);
  await jump(explorer.tree);
});

test("after a jump, the lines around the view get their colours too", async ({ explorer, page }) => {
  await explorer.open(MOVES);
  await page.locator(".cm-scroller").evaluate((scroller) => scroller.scrollTo(0, 1000 * 19));
  await expect(explorer.line("1010;").locator(".t-opcode")).toBeVisible();
  await expect(explorer.line(", 1045;").locator(".t-opcode")).toBeAttached();
  await expect(explorer.line(", 1045;")).not.toBeInViewport();
});

test("the other panes follow a dragged selection while the button is still down", async ({ explorer, page }) => {
  await explorer.open(MOVES);
  await explorer.pointAt(", 9;", "mov");
  await page.mouse.down();
  await expect(selected(explorer.table).locator("[data-column=line]")).toHaveText("10");
  await explorer.pointAt(", 2;", "mov");
  await expect(selected(explorer.table).locator("[data-column=line]")).toHaveText("3");
});

import { expect, file, linked, selected, test } from "./explorer.js";

const generated = (text) => file("generated.ptx", text);

/** The real 8.7 MB module if ./x test has built it, or else one of the same size. */
function largeModule() {
  const body = "\t.loc 1 2 3\n\tadd.s32 %r1, %r1, 1; // a comment of about the usual length\n".repeat(60);
  const kernel = (index) => `.visible .entry k${index}()\n{\n\t.reg .b32 %r1;\n${body}\tret;\n}\n`;
  const kernels = Array.from({ length: 2000 }, (_, index) => kernel(index)).join("");
  return process.env.PTXPLORE_LARGE ?? generated(`.version 8.0\n.target sm_80\n${kernels}.file 1 "a.cu"\n`);
}

const scrollToEnd = (list) => list.evaluate((element) => element.scrollTo(0, element.scrollHeight));

async function expectLastRowInView(explorer) {
  const last = await explorer.table.getAttribute("aria-rowcount");
  const row = explorer.table.locator(`[aria-rowindex="${last}"]`);
  await expect(row).toBeInViewport({ ratio: 0.3 });
  return row;
}

test("a large module opens and scrolls with few elements", async ({ explorer, page }) => {
  const expectFewElements = async () => expect(await page.locator("*").count()).toBeLessThan(5000);
  await explorer.open(largeModule());
  await expect(explorer.status).toContainText(/\d{3},\d{3} instructions/);
  await expectFewElements();

  await expect(explorer.rows.first()).toBeVisible();
  await Promise.all([explorer.table, explorer.tree, page.locator(".cm-scroller")].map(scrollToEnd));
  const last = await expectLastRowInView(explorer);
  await expectFewElements();

  await last.getByText("ret", { exact: true }).click();
  await expect(selected(explorer.tree)).toBeInViewport();
  await expect(linked(explorer.source)).toHaveText(["ret"]);
  await explorer.button("Go to a kernel or module").click();
  await expectFewElements();
});

test("a list taller than a browser allows reaches its last row", async ({ explorer }) => {
  await explorer.open(generated("ret;\n".repeat(1_600_000)));
  await expect(explorer.status).toContainText("1,600,000 instructions");
  await expect(explorer.rows.first()).toBeVisible();
  await scrollToEnd(explorer.table);
  await expect(await expectLastRowInView(explorer)).toContainText("1600000");
});

test("rows that have scrolled out of view give their memory back", async ({ explorer, page }) => {
  const memory = () => page.evaluate(`import("./ptxplore-app.js").then((app) => app.initSync().memory.buffer.byteLength)`);
  const scrollPages = (pages) =>
    explorer.table.evaluate(async (list, count) => {
      // A longer step would draw only a preview.
      for (let half = 0; half < 2 * count; half++) {
        list.scrollBy(0, 400);
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      }
    }, pages);
  await explorer.open(generated("ret;\n".repeat(5000)));
  await expect(explorer.status).toContainText("5,000 instructions");
  await expect(page.getByText("Checking…", { exact: true })).toBeHidden();
  await scrollPages(10);
  const before = await memory();
  await scrollPages(100);
  expect((await memory()) - before).toBeLessThan(1_500_000);
});

test("typing in a long text reaches the other panes and the draft", async ({ explorer, page }) => {
  await explorer.open(generated(`ret;\n${"// a line of padding\n".repeat(30_000)}`));
  await expect(explorer.status).toContainText("1 instruction");
  await explorer.source.getByText("ret", { exact: true }).click();
  await page.keyboard.press("End");
  await page.keyboard.type("\nexit; // é\ntrapp");
  await page.keyboard.press("Backspace");
  await page.keyboard.type(";");
  await expect(explorer.status).toContainText("3 instructions");
  await expect(explorer.source.locator(".t-opcode")).toHaveText(["ret", "exit", "trap"]);
  await expect(selected(explorer.table)).toContainText("trap");

  await page.keyboard.type(" brkpt;");
  await page.reload();
  await expect(explorer.status).toContainText("4 instructions");
});

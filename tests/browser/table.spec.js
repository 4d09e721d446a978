import { boxOf, expect, fixture, selected, test } from "./explorer.js";

const TWO_FUNCTIONS = `.version 8.0
.target sm_80
.func _ZN2ns6helperEi() {
  st.shared.u32 [%r1], 1;
  ret;
}
.entry _Z4mainIfEvPT_() {
  @!%p1 ld.global.u32 %r1, [%rd1];
  add.s32 %r1, %r1, 1;
  ld.shared.u32 %r2, [%r1];
}`;

test.beforeEach(async ({ explorer }) => {
  await explorer.paste(TWO_FUNCTIONS);
  await expect(explorer.rows).toHaveCount(5);
});

test("a row has the instruction as written, and what it means", async ({ explorer }) => {
  const cells = explorer.row(".global").getByRole("gridcell");
  const written = ["8", "main<…>", "", "@!%p1", "ld", ".global.u32", "%r1, [%rd1]"];
  await expect(cells).toHaveText([...written, "%rd1[0]", "memory", ".u32", ".global", "%r1", "%p1, %rd1", ""]);
});

test("a heading sorts one way and then the other", async ({ explorer }) => {
  await explorer.button("opcode").click();
  await expect(explorer.column("opcode")).toHaveText(["add", "ld", "ld", "ret", "st"]);
  await explorer.table.getByRole("button", { name: "opcode" }).click();
  await expect(explorer.column("line")).toHaveText(["4", "5", "8", "10", "9"]);
});

test("numbers in a column sort by value", async ({ explorer }) => {
  await explorer.paste(["%r10", "%r9", "%rd1", "%r100"].map((name) => `mov.u32 ${name}, 0;`).join("\n"));
  await explorer.button("operands").click();
  await expect(explorer.column("operands")).toHaveText(["%r9, 0", "%r10, 0", "%r100, 0", "%rd1, 0"]);
});

test("the filter takes words, exclusions and columns", async ({ explorer, page }) => {
  await explorer.filter.fill("ld.GLOBAL");
  await expect(explorer.column("line")).toHaveText(["8"]);
  await expect(page.getByText("1 of 5")).toBeVisible();
  await explorer.filter.fill("shared -opcode:st");
  await expect(explorer.column("line")).toHaveText(["10"]);
  await explorer.filter.fill("wgmma");
  await expect(page.getByText("No instruction matches.")).toBeVisible();
});

test("the filter takes a class, a type, a state space and a register that is read or written", async ({ explorer }) => {
  const expectLines = async (filter, lines) => {
    await explorer.filter.fill(filter);
    await expect(explorer.column("line"), filter).toHaveText(lines);
  };
  // No two neighbours keep the same lines, so no filter can pass on the rows of the last.
  await expectLines("class:integer", ["9"]);
  await expectLines("space:shared", ["4", "10"]);
  await expectLines("type:s32", ["9"]);
  await expectLines("writes:%r1", ["8", "9"]);
  await expectLines("reads:%r1", ["4", "9", "10"]);
  await expectLines("reads:%r", []);
});

test("the columns of a long table keep their widths through an edit", async ({ explorer, page }) => {
  // Only every other row is measured, so one more row at the top would swap the short ones for the long ones.
  await explorer.paste("ret;\nadd.s32 %r100, %r200, %r300;\n".repeat(75));
  await expect(explorer.status).toContainText("150 instructions");
  const heading = explorer.table.getByRole("columnheader", { name: "operands" });
  const before = await boxOf(heading);
  await page.keyboard.type("ret;\n");
  await expect(explorer.status).toContainText("151 instructions");
  expect(await boxOf(heading)).toEqual(before);
});

test("the bar's labels fit beside a five-figure count", async ({ explorer, page }) => {
  await page.setViewportSize({ width: 1440, height: 900 });
  await explorer.paste("ret;\n".repeat(20_000));
  await expect(page.getByText("20,000 of 20,000")).toBeVisible();
  for (const label of ["This function", "Columns"]) {
    const cut = await page.getByText(label, { exact: true }).evaluate((text) => text.scrollWidth - text.clientWidth);
    expect(cut, label).toBe(0);
  }
});

test("a column can be hidden", async ({ explorer, page }) => {
  await explorer.button("Columns").click();
  await page.getByRole("checkbox", { name: "function" }).uncheck();
  await expect(explorer.table.getByRole("columnheader")).toContainText(["line", "loop"]);
  await expect(explorer.column("function")).toHaveCount(0);
});

test("the table is filtered by function, through edits", async ({ explorer, page }) => {
  await explorer.limitTo("ns::helper(int)");
  await expect(explorer.column("opcode")).toHaveText(["st", "ret"]);
  await explorer.source.press("ControlOrMeta+Home");
  await page.keyboard.type("// new\n");
  await expect(explorer.column("line")).toHaveText(["5", "6"]);
});

test("the picker finds a kernel by its demangled name", async ({ explorer, page }) => {
  await explorer.button("Go to a kernel or module").click();
  await expect(page.getByRole("combobox", { name: "Find a function" })).toBeFocused();
  await page.keyboard.type("main<float>");
  await page.keyboard.press("Enter");
  await expect(selected(explorer.tree)).toContainText("main<…>");
  await expect(explorer.button("Go to a kernel or module")).toHaveText("main<…>");
});

test("the picker reaches each module of a dump", async ({ explorer, page }) => {
  await explorer.open(fixture("corpus/pasted/cuobjdump-dump.txt"));
  await explorer.button("Go to a kernel or module").click();
  await page.getByRole("option", { name: "Module 2" }).click();
  await expect(explorer.status).toContainText("Module 2 of 8");
  await expect(explorer.source.locator("[data-selected]")).toBeInViewport();
});

test("CSV has the rows that are shown, and no cell is a formula", async ({ explorer }) => {
  await explorer.filter.fill("global");
  const [heading, ...rows] = (await explorer.download("Export the table as CSV")).trim().split("\n");
  expect(heading).toBe("line,function,loop,guard,opcode,modifiers,operands,value,class,type,space,writes,reads,source");
  expect(rows).toEqual([`8,main<…>,,'@!%p1,ld,.global.u32,"%r1, [%rd1]",%rd1[0],memory,.u32,.global,%r1,"%p1, %rd1",`]);
});

test("CSV has only the columns that are shown, says that it is UTF-8, and hides no formula behind a semicolon", async ({ explorer, page }) => {
  await explorer.paste('.file 1 "a;=1+1"\n.entry k() {\n.loc 1 2 3\nret; }');
  await explorer.button("Columns").click();
  await page.getByRole("checkbox", { name: /^(?!line|source)/ }).evaluateAll((boxes) => boxes.forEach((box) => box.click()));
  expect(await explorer.download("Export the table as CSV")).toBe('\ufeffline,source\n4,"a;\'=1+1:2"\n');
});

test("instances of a template are told apart, in CSV too", async ({ explorer }) => {
  await explorer.paste(".entry _Z3sumIfLi64EEvPT_() { ret; }\n.entry _Z3sumIiLi64EEvPT_() { ret; }");
  await expect(explorer.column("function")).toHaveText(["sum<float, …>", "sum<int, …>"]);
  expect(await explorer.download("Export the table as CSV")).toMatch(/sum<float.*\n.*sum<int/);
});

test("is:product keeps the products, and not their fences and waits", async ({ explorer }) => {
  await explorer.paste(`wgmma.fence.sync.aligned;
    AGAIN: wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f1, %f2, %f3, %f4}, %rd1, %rd2, 1, 1, 1, 0, 0;
    wgmma.commit_group.sync.aligned;
    bra AGAIN;`);
  await explorer.filter.fill("loop: is:product");
  await expect(explorer.column("line")).toHaveText(["2"]);
});

test("the table scrolls sideways to the selected operand", async ({ explorer }) => {
  await explorer.paste("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%f1, %f2, %f3, %f4},\n{%r1, %r2, %r3, %r4}, {%r5, %r6},\n{%f1, %f2, %f3, %f4};");
  await explorer.clickAt("%r5", "%r6");
  await expect(explorer.table.locator("[data-column=operands] [data-selected]")).toBeInViewport({ ratio: 1 });
});

test("JSON has the whole tree", async ({ explorer }) => {
  const { modules } = JSON.parse(await explorer.download("Export the tree as JSON"));
  expect(modules[0].items.map((item) => item.kind)).toEqual(["version", "target", "function", "function"]);
  const body = modules[0].items[2].children.find((child) => child.field === "body");
  expect(body.children.map((statement) => statement.line)).toEqual([4, 5]);
});

test("a column is resized by dragging or by keys, and a double click gives its own width back", async ({ explorer, page }) => {
  const grip = page.getByRole("separator", { name: "Resize opcode" });
  const width = async () => Math.round((await boxOf(explorer.column("opcode").first())).width);
  const [before, { x, y, width: thickness }] = [await width(), await boxOf(grip)];
  await page.mouse.move(x + thickness / 2, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + thickness + 60, y + 5);
  await page.mouse.up();
  await expect.poll(width).toBeGreaterThan(before + 50);
  const dragged = await width();
  await grip.press("ArrowLeft");
  await expect.poll(width).toBe(dragged - 16);
  await grip.dblclick();
  await expect.poll(width).toBe(before);
  await expect(explorer.table.locator("[aria-sort=ascending], [aria-sort=descending]", { hasText: "opcode" })).toHaveCount(0);
});

// What ptxas made of the text.
import { expect, file, fixture, fixtureText, linked, seriousViolations, test } from "./explorer.js";

const cost = (page) => page.getByRole("region", { name: "Cost" });
const sass = (page) => page.getByRole("listbox", { name: "SASS" });

async function openSpill(explorer, ...others) {
  await explorer.open(fixture("cost/spill.ptx"), ...others);
  await explorer.limitTo("spill");
}

test("a cubin gives real registers and spills, and the occupancy follows the choices", async ({ explorer, page }) => {
  await openSpill(explorer);
  await explorer.choose(fixture("cost/sm_80.cubin"));
  await expect(cost(page).getByRole("cell")).toHaveText(["32", "20 B", "20 B", "24 B", "1,200 B"]);
  await expect(cost(page).getByRole("status")).toContainText("100%: 2 blocks with 64 of 64 warps");
  await cost(page).getByLabel("Dynamic shared bytes").fill("100000");
  await expect(cost(page).getByRole("status")).toContainText("50%: 1 block with 32 of 64 warps on each SM, limited by shared memory");
  await cost(page).getByLabel("GPU").selectOption("sm_75");
  await expect(cost(page).getByRole("status")).toContainText(/No block fits.*The figures are for sm_80/);
  await cost(page).getByLabel("Threads of a block").fill("2000");
  await expect(cost(page).getByRole("status")).toHaveText("A block has from 1 to 1,024 threads.");
});

test("the SASS is linked both ways, has its spills marked, and outlasts a reload", async ({ explorer, page }) => {
  await openSpill(explorer);
  await explorer.choose(file("report.txt", fixtureText("cost/sm_80.log") + fixtureText("cost/ptx-lines.sass")));
  await explorer.button("Next of 10 spills").click();
  await expect(sass(page).getByRole("option", { selected: true })).toContainText(/STL.*spill/);
  await sass(page).getByRole("option", { name: /LDG/ }).first().click();
  await expect(linked(explorer.source).first()).toContainText("ld");
  await expect(explorer.inspector).toContainText("Form: ld");
  expect(await seriousViolations(page)).toEqual([]);
  await explorer.saved();
  await page.reload();
  await explorer.show("Cost");
  await expect(cost(page)).toContainText("SASS for sm_80");
});

test("pasted errors of ptxas land on their lines, follow them, and go when those change", async ({ explorer, page }) => {
  await explorer.paste(".version 8.0\n.target sm_80\n.entry k() {\nexit;\nret;\n}");
  await explorer.pasteHere("ptxas k.ptx, line 4; error   : Not liked\nptxas fatal   : Ptx assembly aborted due to errors");
  await expect(explorer.problems).toHaveText([/4:1.*ptxas: Not liked/]);
  await expect(explorer.source).not.toContainText("Not liked");
  await explorer.source.press("Enter");
  await expect(explorer.problems).toHaveText([/5:1/]);
  await explorer.clickAt("exit;", "exit");
  await page.keyboard.press("Home");
  await page.keyboard.type("//");
  await expect(page.getByText("No problems.")).toBeVisible();
});

test("Compare starts with an overview that has each build's real resources, and keeps a pair made by hand", async ({ explorer, page }) => {
  const rows = page.getByRole("table", { name: "Changed functions" }).locator("tbody tr");
  await openSpill(explorer, fixture("cost/sm_80.cubin"));
  await explorer.button("Compare").click();
  const rebuilt = fixtureText("cost/spill.ptx").replace("bar.sync \t0;", "membar.gl; membar.gl;");
  await page.getByLabel("File to compare with").setInputFiles([file("new.ptx", rebuilt), file("new.log", fixtureText("cost/sm_80.log").replace("Used 18", "Used 20"))]);
  await expect(rows).toHaveText([/^spill.*sync \+1/, /^calls.*registers 18 → 20/]);
  expect(await seriousViolations(page)).toEqual([]);
  await page.getByLabel("What to compare").selectOption({ label: "the current function with calls" });
  await explorer.saved();
  await page.reload();
  await explorer.button("Compare").click();
  await expect(rows.filter({ hasText: "spill → calls" })).toHaveCount(1);
});

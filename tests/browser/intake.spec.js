// PTX inside logs, strings, diffs and binaries.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, file, fixture, fixtureText, seriousViolations, test } from "./explorer.js";

const folder = process.env.PTXPLORE_SHARED ? join(process.env.PTXPLORE_SHARED, "intake") : fixture("intake");
const samples = readFileSync(join(folder, "EXPECTED.tsv"), "utf8").trim().split("\n").slice(1).map((row) => row.split("\t"));
const SEVERAL_MODULES = /\.(so|a|whl)$/;

const note = (page) => page.getByRole("note");
const fetched = (page, part) => page.evaluate((wanted) => performance.getEntriesByType("resource").some(({ name }) => name.includes(wanted)), part);

test("every sample opens with its instructions and no error", async ({ explorer, page }) => {
  /* oxlint-disable no-await-in-loop */
  for (const [name, kernels, instructions] of samples) {
    await explorer.choose(join(folder, name));
    if (kernels === "none") {
      await expect(page.getByRole("alert")).toContainText("only machine code (SASS)");
      continue;
    }
    if (SEVERAL_MODULES.test(name)) await explorer.button("Open all").click();
    if (name.endsWith(".diff")) await page.getByRole("region", { name: "Comparison" }).getByRole("button", { name: "Close" }).click();
    await expect(note(page)).toContainText(`In ${name}, the PTX was found by`);
    await expect(explorer.status).toContainText(new RegExp(`${kernels} kernels?.* ${instructions} instructions`));
    await expect(page.getByRole("button", { name: /^Problems \(\d+\)/ })).toBeVisible();
    await expect(explorer.status).not.toContainText("error");
  }
  /* oxlint-enable no-await-in-loop */
});

test("a pasted log keeps its line numbers and its original, also after a reload", async ({ explorer, page }) => {
  const log = fixtureText("intake/ci-log.txt").replace("%r2, %r1, 1;", "%r2, %r1;");
  expect(await fetched(page, "split_intake")).toBe(false);
  await explorer.paste(log);
  await expect(explorer.problems).toContainText([`${log.split("\n").findIndex((line) => line.includes("%r2, %r1;")) + 1}:`]);
  await explorer.saved();
  await page.reload();
  await explorer.button("Original").click();
  await expect(page.getByRole("list", { name: "Original text" })).toContainText("##[group]Run cat");
  expect(await seriousViolations(page)).toEqual([]);
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  expect(await fetched(page, "split_binary")).toBe(false);
});

test("a library is searched, and one module of it opens with its real registers", async ({ explorer, page }) => {
  await explorer.drop(explorer.table, file("libtwo.so", readFileSync(fixture("intake/libtwo.so"))));
  const modules = page.getByRole("listbox", { name: "Modules" }).getByRole("option");
  await expect(modules).toHaveText([/sm_80.*clamp_scale/, /sm_90.*clamp_scale/, /sm_80/, /sm_90/]);
  expect(await seriousViolations(page)).toEqual([]);
  await page.getByRole("combobox", { name: "Find a kernel or a target" }).fill("clamp sm_90");
  await expect(modules).toHaveCount(1);
  await page.keyboard.press("Enter");
  await expect(explorer.title).toHaveText("libtwo.2.sm_90.ptx");
  await explorer.show("Cost");
  await expect(page.getByRole("table", { name: "Resources" }).getByRole("rowheader")).toHaveText(["sm_80", "sm_90"]);
  await explorer.button("Modules").click();
  await modules.nth(2).click();
  await expect(explorer.title).toHaveText("libtwo.3.sm_80.ptx");
});

test("a diff opens in Compare, with its old side on the left", async ({ explorer, page }) => {
  await explorer.paste(fixtureText("intake/whole-module.diff"));
  await expect(page.getByRole("table", { name: "Changed functions" })).toContainText("30 → 31");
  await expect(page.locator(".compare [data-status=added]").first()).toContainText("mov.f32");
  await explorer.button("as the old side").click();
  await expect(page.getByRole("table", { name: "Changed functions" })).toContainText("31 → 30");
});

test("the source of the open text stays its source, whatever asm it has", async ({ explorer, page }) => {
  await explorer.paste(".entry _Z8checksumPK5uint4Pj() { ret; }");
  await explorer.choose(fixture("intake/inline-asm.cu"));
  await expect(page.getByRole("alert")).toContainText("Attached inline-asm.cu as a source");
  await expect(explorer.column("opcode")).toHaveText(["ret"]);
});

test("a binary that is cut short is refused, and the text stays", async ({ explorer, page }) => {
  await explorer.choose(file("cut.fatbin", readFileSync(fixture("intake/lz4.fatbin")).subarray(0, 3000)));
  await expect(page.getByRole("alert")).toContainText("Could not open cut.fatbin: a fatbin is damaged or cut short");
  await expect(explorer.title).toHaveText("saxpy.ptx");
});

import { readFileSync } from "node:fs";
import { expect, fixture, fixtureText, seeded, test } from "./explorer.js";

const examples = JSON.parse(readFileSync(new URL("../../public/examples/index.json", import.meta.url), "utf8"));
const pastedRows = fixtureText("corpus/pasted/EXPECTED.tsv").trim().split("\n").slice(1).map((row) => row.split("\t"));

test("the first visit shows a working example", async ({ explorer }) => {
  await expect(explorer.status).toContainText("sm_80 · 1 kernel");
  await expect(explorer.row("fma")).toBeVisible();
  await expect(explorer.line("mad.lo.s32").locator(".t-opcode")).toHaveText("mad");
});

/** Runs a check on each case in turn, in one page. Before each, the page shows an error and no instruction. */
async function forEachCase(explorer, cases, check) {
  for (const [name, detail] of cases) {
    // oxlint-disable-next-line no-await-in-loop
    await test.step(name, async () => {
      await explorer.paste(".oops");
      await expect(explorer.problems.filter({ hasText: /^error/ })).toBeVisible();
      await expect(explorer.rows).toHaveCount(0);
      await check(name, detail);
    });
  }
}

test("every example opens without a problem", async ({ explorer, page }) => {
  await forEachCase(explorer, examples.map(({ id, title }) => [id, title]), async (id, title) => {
    await explorer.example(title);
    await expect(explorer.title).toHaveText(`${id}.ptx`);
    await explorer.show("Read");
    await expect(explorer.rows.first()).toBeVisible();
    await expect(page.getByText("No problems.")).toBeVisible();
  });
});

test("every kind of pasted file opens with all its instructions", async ({ explorer, page }) => {
  await forEachCase(explorer, pastedRows, async (name, instructions) => {
    await explorer.open(fixture(`corpus/pasted/${name}`));
    await expect(explorer.status).toContainText(`${Number(instructions).toLocaleString("en")} instructions`);
    await expect(page.getByText("No problems.").or(explorer.problems.first())).toBeVisible();
    await expect(explorer.problems.filter({ hasText: /^error/ })).toHaveCount(0);
  });
});

test("text pasted from Compiler Explorer is explored, with notes", async ({ explorer }) => {
  await explorer.paste(fixtureText("corpus/pasted/compiler-explorer.txt"));
  await expect(explorer.rows).toHaveCount(19);
  await expect(explorer.problems).toContainText(["snippet", "demangled"]);
});

test("pasted CUDA gets one error that says how to get PTX", async ({ explorer }) => {
  await explorer.paste(fixtureText("corpus/not-ptx/cuda-source.cu"));
  await expect(explorer.problems).toContainText([/CUDA C\+\+ source.*nvcc -ptx/]);
  await expect(explorer.rows).toHaveCount(0);
});

test("a dropped file is opened, not inserted", async ({ explorer, page }) => {
  const dataTransfer = await page.evaluateHandle(() => {
    const data = new DataTransfer();
    data.items.add(new File(["mov.u32 %r1, 7;\r\nret;\r\n"], "dropped.ptx"));
    return data;
  });
  await explorer.source.dispatchEvent("drop", { dataTransfer });
  await expect(explorer.column("opcode")).toHaveText(["mov", "ret"]);
  await expect(explorer.column("line")).toHaveText(["1", "2"]);
});

test("three mistakes give three underlined errors, and the rest is explored", async ({ explorer }) => {
  await explorer.paste(".version 8.0\n.target sm_80\n.entry k()\n{\nret\nmov.f32 %f1, 1.0f;\nld.u32 %r1, [%rd1-4];\nexit;\n}");
  await expect(explorer.problems).toContainText([/5:4.*missing ;/, /6:14.*1\.0f is not a number/, /7:18.*offset/]);
  await expect(explorer.source.locator(".cm-lintRange-error")).toHaveText(["1.0f", "-"]);
  await expect(explorer.column("opcode")).toHaveText(["ret", "mov", "ld", "exit"]);
});

test("a problem leads to its place, and its fix can be undone", async ({ explorer, page }) => {
  await explorer.paste(".version 8.0\n.target sm_80\n.entry k()\n{\nret\n}");
  await explorer.problems.getByRole("button", { name: "Add ;" }).click();
  await expect(explorer.line("ret")).toHaveText("ret;");
  await expect(explorer.problems).toHaveCount(0);
  await explorer.source.focus();
  await page.keyboard.press("ControlOrMeta+z");
  await explorer.problems.getByText("missing").click();
  await expect(explorer.source).toBeFocused();
  await page.keyboard.type("; exit;");
  await expect(explorer.column("opcode")).toHaveText(["ret", "exit"]);
});

test("the source can be searched and folded", async ({ explorer, page }) => {
  await explorer.paste(".entry k()\n{\nmov.u32 %r1, %r1;\nret;\n}");
  await page.keyboard.press("ControlOrMeta+f");
  await page.keyboard.type("%r1");
  await expect(page.locator(".cm-searchMatch")).toHaveCount(2);
  await page.keyboard.press("Escape");
  await page.getByTitle("Fold line").last().click();
  await expect(explorer.source.locator(".cm-line")).toHaveText([".entry k()", "{…}"]);
  await expect(explorer.rows).toHaveCount(2);
});

test("markup in the text stays text", async ({ explorer, page }) => {
  await explorer.paste('.file 1 "<img src=x>"\n.pragma "<img src=x>" <img src=x>;');
  await expect(explorer.treeRow(".file")).toContainText("<img src=x>");
  await expect(explorer.problems.first()).toBeVisible();
  await expect(page.locator("img:not(.cm-widgetBuffer)")).toHaveCount(0);
});

test("keys go where the caret is, however the marks move around it", async ({ explorer, page }) => {
  const random = seeded(1);
  await explorer.paste("exit;first;");
  await expect(explorer.problems).not.toHaveCount(0);
  await page.keyboard.press("End");
  let [before, after] = ["exit;first;", ""];
  for (const key of [..."w0;", ...Array.from({ length: 120 }, () => "w0; %r,.<"[random(9)])]) {
    if (key === "<") [before, after] = [before.slice(0, -1), before.slice(-1) + after];
    else before += key;
    // oxlint-disable-next-line no-await-in-loop -- Some pauses are long enough for the checker's underlines.
    await page.keyboard.press(key === "<" ? "ArrowLeft" : key, { delay: random(10) === 0 ? 250 : 0 });
  }
  expect(await explorer.download("Save")).toBe(before + after);
});

// The Code view.
import { expect, linked, selected, seriousViolations, test } from "./explorer.js";

const code = (page) => page.getByRole("listbox", { name: "CUDA C++" });
const line = (page, text) => code(page).getByRole("option").filter({ hasText: text });

test("a statement is linked to its instructions both ways, and a click selects", async ({ explorer, page }) => {
  await explorer.show("Code");
  await expect(code(page)).toContainText("__global__ void saxpy(");
  await line(page, "fma").hover();
  await expect(linked(explorer.source).last()).toHaveText(/^st.global.f32/);
  expect(await linked(explorer.source).count()).toBeGreaterThan(2);
  await explorer.pointAt("setp.ge", "setp");
  await expect(linked(code(page))).toContainText("if (");
  await line(page, "fma").click();
  await expect(explorer.source.locator("[data-selected]")).toHaveText(/^st.global.f32/);
  await explorer.clickAt("setp.ge", "setp");
  await expect(selected(code(page))).toContainText("if (");
  await code(page).press("ArrowDown");
  await expect(selected(code(page))).not.toContainText("if (");
  await page.mouse.move(0, 0);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    expect(await seriousViolations(page)).toEqual([]);
  }
});

test("it shows the current function and follows edits, while Copy and Download give the module", async ({ explorer, page }) => {
  const kernel = (name) => `.entry ${name}(.param .u64 out) {\n.reg .b64 %rd1;\nld.param.u64 %rd1, [out];\nst.global.u32 [%rd1], 41;\n}\n`;
  await explorer.paste(kernel("first") + kernel("second").replace("41", "52"));
  await explorer.show("Code");
  await expect(code(page)).toContainText("= 41");
  await explorer.clickAt("52", "52");
  await page.keyboard.press("End");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.type("7");
  await expect(code(page)).toContainText("= 527");
  await expect(code(page)).not.toContainText("first");
  const module = await explorer.download("Download the module as CUDA C++");
  expect(module).toMatch(/void first\([^]*= 41[^]*void second\([^]*= 527/);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await explorer.button("Copy the module as CUDA C++").click();
  await expect(page.getByText("Copied the module.")).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(module);
});

test("a snippet and a broken function have code, and a prototype has none", async ({ explorer, page }) => {
  await explorer.show("Code");
  await explorer.paste("mov.u32 %r1, %tid.x;\nst.shared.u32 [%r1], 5;");
  await expect(code(page)).toContainText("threadIdx.x");
  await explorer.paste(".entry cut() {\nfrob.b32 %r1, <b>;\nadd.s32 %r2,");
  await expect(code(page)).toContainText("void cut(");
  await explorer.paste(".extern .func f(.param .u32 a);");
  await expect(page.getByRole("region", { name: "Code" })).toContainText("No code yet");
});

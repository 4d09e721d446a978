import { expect, seriousViolations, test } from "./explorer.js";

for (const colorScheme of ["light", "dark"]) {
  test(`axe-core finds nothing serious in any pane, in the ${colorScheme} theme`, async ({ explorer, page }) => {
    await page.emulateMedia({ colorScheme });
    expect(await seriousViolations(page)).toEqual([]);
    await explorer.clickAt("fma.rn", "%f2");
    await explorer.show("Summary");
    expect(await seriousViolations(page)).toEqual([]);
    await explorer.show("Graph");
    await explorer.button("Share").click();
    expect(await seriousViolations(page)).toEqual([]);
    await explorer.paste("add.s32 %r1, %r2;\nld.globl.f32 %f1, [%rd1];");
    await explorer.show("Lines");
    await expect(explorer.status).toContainText("2 errors");
    expect(await seriousViolations(page)).toEqual([]);
  });
}

test("the page's own policy refuses inline scripts and styles", async ({ page }) => {
  await page.goto("./");
  const refused = await page.evaluate(async () => {
    const directives = [];
    const both = new Promise((resolve) => {
      document.addEventListener("securitypolicyviolation", (event) => directives.push(event.effectiveDirective) === 2 && resolve());
    });
    document.head.append(Object.assign(document.createElement("script"), { textContent: "window.ran = true" }));
    document.head.append(Object.assign(document.createElement("style"), { textContent: "body { display: none }" }));
    await both;
    return [directives.toSorted(), window.ran];
  });
  expect(refused).toEqual([["script-src-elem", "style-src-elem"], undefined]);
});

import { expect, test } from "@playwright/test";

test("a page imports the package from the site, with no bundler and under a strict policy", async ({ page, baseURL }) => {
  const script = `
    import { check, explain, lift } from "./api/ptxplore.js";
    import { parse } from "./api/parser.js";
    const text = "/* 😀 */ frobnicate.s32 %r1;";
    const { span } = check(text).find(({ severity }) => severity === "error");
    const deep = parse(".entry k() " + "{".repeat(1000) + "}".repeat(1000));
    const results = [text.slice(span.start, span.end), explain("%laneid").topic.title, deep.modules[0].items[0].kind, (await lift(".entry k() {}")).includes("__global__")];
    document.body.textContent = results.join(" ");`;
  await page.route(`${baseURL}mine.js`, (route) => route.fulfill({ contentType: "text/javascript", body: script }));
  await page.route(`${baseURL}mine.html`, (route) =>
    route.fulfill({
      contentType: "text/html",
      headers: { "Content-Security-Policy": "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'" },
      body: '<!doctype html><script type="module" src="mine.js"></script>',
    }),
  );
  await page.goto("mine.html");
  await expect(page.locator("body")).toHaveText("frobnicate %laneid function true");
});

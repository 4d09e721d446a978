import { randomBytes } from "node:crypto";
import { deflateSync } from "node:zlib";
import { Explorer, expect, fixtureText, selected, test } from "./explorer.js";

const LINK = fixtureText("storage/link-v1.txt").trim();
const OWN = "// my own work\nadd.s32 %r1, %r2, 41;";

const pressed = (explorer, name) => expect(explorer.button(name).first()).toHaveAttribute("aria-pressed", "true");

test("a link carries the text, the selection and the open panes, and nothing reaches the server", async ({ explorer, page, browser }) => {
  await explorer.paste("// größe 😀\n.entry k() {\n mov.u32 %r1, %tid.x;\n shl.b32 %r2, %r1, 2;\n}");
  await explorer.clickAt("shl.b32", "%r2");
  await explorer.show("Graph");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await explorer.button("Share").click();
  await expect(page.getByText("Copied.")).toBeVisible();
  const link = await page.getByRole("textbox", { name: "Share link" }).inputValue();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(link);
  expect(new URL(link).search).toBe("");

  const reader = new Explorer(await browser.newPage());
  await reader.page.goto(link);
  await expect(reader.source).toContainText("// größe 😀");
  await expect(reader.source.locator("[data-selected]")).toHaveText("%r2");
  await expect(reader.page.getByRole("group", { name: "Control-flow graph" })).toContainText("shl.b32");
  await reader.show("Read");
  await expect(selected(reader.tree)).toContainText("%r2");
  await reader.page.close();
});

test("a link carries the filter, the function, the front tabs and the selected text, and scrolls to the selection", async ({ explorer, page, browser }) => {
  await explorer.paste(`.entry a() { ret; }\n.entry b() {\n${"mov.u32 %r1, 1;\n".repeat(300)}neg.s32 %r2, %r1;\nret;\n}`);
  await explorer.filter.fill("%r");
  await explorer.limitTo(/^kernel b/);
  await explorer.source.press("ControlOrMeta+End");
  await explorer.clickAt("neg.s32", "%r2");
  await page.keyboard.press("Shift+End");
  await page.getByRole("button", { name: /^Problems/ }).click();
  const range = await page.evaluate(() => getSelection().toString());
  await explorer.button("Share").click();

  const reader = new Explorer(await browser.newPage());
  await reader.page.goto(await page.getByRole("textbox", { name: "Share link" }).inputValue());
  await expect(selected(reader.table)).toBeInViewport();
  await expect(selected(reader.tree)).toBeInViewport();
  await expect(reader.filter).toHaveValue("%r");
  await expect(reader.button("Go to a kernel or module")).toHaveText("b");
  await pressed(reader, "This function");
  await expect(reader.page.getByRole("region", { name: "Problem list" })).toBeVisible();
  expect([await reader.page.evaluate(() => getSelection().toString()), range]).toEqual([range, expect.stringContaining(", %r1;")]);
  await reader.page.close();
});

test("a version 1 link opens whole, and leaves the user's draft alone even when edited", async ({ explorer, page }) => {
  await explorer.paste(OWN);
  await page.goto(`./#${LINK}`);
  await expect(explorer.source.locator("[data-selected]")).toHaveText("add.s32 %r2, %r1, 7;");
  await pressed(explorer, "Summary");
  await pressed(explorer, "Graph");

  await explorer.source.press("ControlOrMeta+End");
  await page.keyboard.type("// seen");
  await expect.poll(() => page.url()).not.toContain("#");
  await page.reload();
  await expect(explorer.source).toContainText("// seen");
  await (await explorer.drafts()).filter({ hasText: "untitled.ptx" }).click();
  await expect(explorer.source).toContainText("my own work");
});

test("work that storage refused survives opening a link or an example", async ({ explorer, page }) => {
  await explorer.fillStorage();
  await explorer.paste(OWN);
  page.on("dialog", (question) => question.accept());
  await page.goto(`./#${LINK}`);
  await expect(explorer.source).toContainText("shared_kernel");
  await (await explorer.drafts()).filter({ hasText: "Could not be stored" }).click();
  await expect(explorer.source).toContainText("my own work");
});

for (const [kind, fragment, message] of [
  ["truncated", LINK.slice(0, -20), "damaged or was cut short"],
  ["damaged", `${LINK.slice(0, 40)}AAAA${LINK.slice(44)}`, "damaged or was cut short"],
  ["over-inflating", `v1.${deflateSync(Buffer.alloc(40 << 20, 32)).toString("base64url")}z`, "more than the limit of 4 MiB"],
  ["newer", "v7.abc", "newer version"],
]) {
  test(`a ${kind} link says so, over the user's own text`, async ({ explorer, page }) => {
    await explorer.paste(OWN);
    await page.goto("about:blank");
    await page.goto(`./#${fragment}`);
    await expect(page.getByRole("alert")).toContainText(message);
    await expect(explorer.source).toContainText("my own work");
  });
}

test("a text too large for a link is offered as a download", async ({ explorer, page }) => {
  const text = `${randomBytes(80_000).toString("base64").replace(/.{80}/g, "// $&\n").replace(/[^\n]*$/, "")}ret;`;
  await explorer.paste(text);
  await explorer.button("Share").click();
  await expect(page.getByRole("alert")).toContainText("too large for a link");
  expect(await explorer.download("Download")).toBe(text);
});

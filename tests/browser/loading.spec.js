// What a visit downloads, and when.
import { expect, fixtureText, test } from "./explorer.js";

test("the first instruction is explained without the tools, which come when the pointer moves", async ({ explorer, page }) => {
  const tools = () => page.evaluate(() => performance.getEntriesByType("resource").filter(({ name }) => name.includes("split_tools")).length);
  await expect(explorer.inspector).toContainText("Form: ld");
  await expect(page.getByText("No problems.")).toBeVisible();
  expect(await tools()).toBe(0);
  await page.mouse.move(700, 20);
  await expect.poll(tools).toBe(1);
});

test("the example's values come when the pointer moves, and those of a draft at once", async ({ explorer, page }) => {
  await expect(page.getByText("No problems.")).toBeVisible();
  expect(await page.evaluate(() => performance.getEntriesByType("resource").filter(({ name }) => name.includes("split_values")))).toEqual([]);
  await page.mouse.move(700, 20);
  await explorer.expectHint("mad.lo", /tid\.x/);
  await explorer.paste("mov.u32 %r1, %tid.x;\nshl.b32 %r2, %r1, 2;");
  await explorer.saved();
  await page.reload();
  await explorer.expectHint("shl.b32", "4·tid.x");
});

test("an explanation that could not be downloaded comes with a retry", async ({ explorer, page }) => {
  // Whatever waits for the part tries in turn, so it must fail until the very click.
  const clicked = await page.evaluateHandle(() => {
    const texts = [];
    addEventListener("click", ({ target }) => texts.push(target.textContent), true);
    return texts;
  });
  await page.route("**/split_tools*", async (route) => ((await clicked.jsonValue()).includes("Try again") ? route.continue() : route.abort()));
  await explorer.clickAt("mad.lo", "mad");
  await expect(page.getByRole("alert")).toContainText("could not be downloaded");
  await explorer.button("Try again").click();
  await expect(explorer.inspector).toContainText("Form: mad");
});

test("a link that could not be unpacked stays in the address", async ({ explorer, page }) => {
  const link = fixtureText("storage/link-v1.txt").trim();
  await page.route("**/split_export*", (route) => route.abort());
  await page.goto(`./#${link}`);
  await expect(page.getByRole("alert")).toContainText("Could not open the link");
  await expect(explorer.status.getByRole("progressbar")).toHaveCount(0);
  expect(page.url()).toContain(link);
});

test("values whose shared code could not be downloaded come with a retry", async ({ explorer, page }) => {
  await page.route("**/chunk_later*", (route) => route.fulfill({ status: 404 }));
  await page.mouse.move(700, 20);
  await expect(page.getByRole("alert")).toContainText("could not be downloaded");
  await page.unrouteAll();
  await explorer.button("Try again").click();
  await explorer.expectHint("mad.lo", /tid\.x/);
});

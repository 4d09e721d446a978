// Bad input, lost connections and full memory.
import { expect, file, fixtureText, test } from "./explorer.js";

const kernel = (body) => `.version 8.0\n.target sm_80\n.address_size 64\n.entry k()\n{\n${body}\n}\n`;

/** Brings every view to the front in turn, so that each has to deal with the text. */
async function showEveryView(explorer) {
  for (const [tab, region] of [["Summary"], ["Lines", "Source lines"], ["Tree"], ["Anatomy"], ["Graph"], ["Run"], ["Read", "Table"]]) {
    // oxlint-disable-next-line no-await-in-loop
    await explorer.show(tab).then(() => explorer.page.getByRole("region", { name: region ?? tab, exact: true }).waitFor());
  }
}

const EXTREMES = {
  "1,000 nested blocks": [kernel(`${"{".repeat(1000)}ret;${"}".repeat(1000)}`), "1 instruction"],
  "blocks nested past the limit": [kernel("{".repeat(100_000)), "error"],
  "an expression nested past the limit": [kernel(`mov.u32 %r1, ${"(".repeat(100_000)}1;`), "error"],
  "a 5 MB line": [`.global .b8 data[] = {${"100, ".repeat(1_000_000)}1};${kernel("ret;")}`, "1 instruction"],
  "200,000 errors": [kernel("mov.u32 ,;\n".repeat(200_000)), "error"],
  "an enormous register range and array": [kernel(".reg .b32 %r<4000000000>;\n.shared .b8 s[4000000000];\nmov.u32 %r3999999999, s;"), "1 instruction"],
  "an unterminated comment": [kernel("ret; /* and so on"), "error"],
};

for (const [name, [text, status]] of Object.entries(EXTREMES)) {
  test(`every view copes with ${name}`, async ({ explorer, page }) => {
    await explorer.open(file("generated.ptx", text));
    await expect(explorer.status).toContainText(status);
    await explorer.table.press("End");
    await showEveryView(explorer);
    await expect(page.getByText("has stopped")).toHaveCount(0);
  });
}

test("a file past the limit is refused, and the text stays", async ({ explorer, page }) => {
  await explorer.paste("ret;");
  await page.locator("input[type=file]").evaluate((input) => {
    const [megabyte, data] = [new Blob([new Uint8Array(1 << 20)]), new DataTransfer()];
    data.items.add(new File(Array(257).fill(megabyte), "vast.ptx"));
    input.files = data.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });
  await expect(page.getByRole("alert")).toContainText("Could not open vast.ptx: it is larger than the limit of 256 MiB.");
  await expect(explorer.column("opcode")).toHaveText(["ret"]);
});

test("markup in a file's name and in its text stays text in every view", async ({ explorer, page }) => {
  const markup = "<img src=x onerror=alert(1)>";
  await explorer.open(file(`${markup}.ptx`, `${kernel(`.loc 1 1 1\nret /* ${markup} */;`)}.file 1 "${markup}"\n`));
  await showEveryView(explorer);
  await expect(explorer.column("source")).toHaveText([`${markup}:1`]);
  await explorer.button("Drafts").click();
  await expect(page.getByRole("button", { name: `Delete ${markup}.ptx` })).toBeVisible();
  await expect(page.locator("img")).toHaveCount(0);
});

test("the rest of the code loads on first use, and a failed download can be tried again", async ({ explorer, page }) => {
  await page.route("**/split_analysis.*.wasm", (route) => route.abort());
  await explorer.show("Graph");
  await expect(page.getByRole("alert")).toContainText("could not be downloaded");
  await page.unrouteAll();
  await explorer.button("Try again").click();
  await expect(page.getByRole("group", { name: "Control-flow graph" })).toContainText("fma");
});

test("the notice of a failed download goes when a retry succeeds", async ({ explorer, page }) => {
  await page.route("**/split_export*.wasm", (route) => route.abort());
  await explorer.button("Format").click();
  await expect(page.getByRole("alert")).toContainText("could not be downloaded");
  await page.unrouteAll();
  await explorer.button("Format").click();
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a tab that outlives its release asks for its own parts, and offers a reload that keeps the work", async ({ explorer, page }) => {
  await explorer.paste(kernel("trap;"));
  const asked = page.waitForRequest("**/split_run*");
  await page.route("**/split_run*", (route) => route.fulfill({ status: 404 }));
  await explorer.button("Run").click();
  expect((await asked).url()).toMatch(/split_run\.\d+\.wasm$/);
  await Promise.all([page.waitForEvent("load"), explorer.button("Reload, keeping my work").click()]);
  await expect(explorer.column("opcode")).toHaveText(["trap"]);
});

test("when the wasm runs out of memory, the page says so and the text survives", async ({ explorer, faults, page }) => {
  await explorer.paste("trap;");
  await explorer.saved();
  await page.evaluate(async () => {
    const { memory } = (await import("./ptxplore-app.js")).initSync();
    memory.grow(65_536 - memory.buffer.byteLength / 65_536);
  });
  const pasted = fixtureText("corpus/pasted/clean.ptx").repeat(5000);
  await explorer.pasteHere(pasted);
  await expect(page.getByRole("alert")).toContainText("Your text is safe");
  expect((await explorer.download("Download the text")) === `${pasted}trap;`).toBe(true);

  await explorer.button("Restart").click();
  await explorer.button("Drafts").click();
  await page.getByRole("button", { name: /^untitled\.ptx/ }).click();
  await expect(explorer.column("opcode")).toHaveText(["trap"]);
  expect(faults.splice(0).join()).toContain("unreachable");
});

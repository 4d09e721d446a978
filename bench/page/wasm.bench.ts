// The size of the WebAssembly, and its speed beside the native build's.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test, type Browser, type Page } from "@playwright/test";
import { builds, type Build } from "./builds";
import { explorer, given, report } from "./support";

const ROUNDS = 5;
const TURN_MS = 300;
const IDLE_MS = 2000;
const ROOT = new URL("../../", import.meta.url);

const read = (path: string): Buffer => readFileSync(new URL(path, ROOT));
/** A wasm memory never shrinks, so glibc is told to keep freed pages too. */
const env = { MALLOC_TRIM_THRESHOLD_: `${2 ** 30}`, MALLOC_MMAP_THRESHOLD_: `${2 ** 25}` };
const native = (...args: string[]): string => execFileSync(given("BENCH"), args, { encoding: "utf8", env });

function reportSize(what: string, bodies: Buffer[]): void {
  const bytes = bodies.reduce((sum, body) => sum + gzipSync(body).length, 0);
  console.log(`${what.padEnd(48)}${(bytes / 1000).toFixed(0).padStart(9)} KB gzipped`);
}

/** What a new visitor's page asks of a build until it is idle. */
async function requests(browser: Browser, { folder, url }: Build, act: (page: Page) => Promise<void>): Promise<Buffer[]> {
  const [page, paths] = [await browser.newPage(), new Set<string>()];
  page.on("requestfinished", (request) => paths.add(request.url().slice(url.length) || "index.html"));
  await act(page);
  // Playwright reports an idle network only once for each page.
  for (let before = -1; paths.size > before; await page.waitForTimeout(IDLE_MS)) before = paths.size;
  await page.close();
  return [...paths].map((path) => readFileSync(join(folder, path)));
}

for (const build of builds) {
  test(`downloads of ${build.name}`, async ({ browser }) => {
    const first = await requests(browser, build, async (page) => {
      await page.route(/(split|chunk)_[\w.]+\.wasm/, (route) => route.abort());
      await page.goto(build.url);
      await Promise.all([".cm-line .t-opcode", "#tree-row-5 .kind", "#table-row-5 .t-opcode"].map((part) => page.locator(part).first().waitFor()));
    });
    reportSize("until the three panes are filled", first);

    async function visit(page: Page): Promise<void> {
      await page.goto(build.url);
      await expect(page.getByText("No problems.")).toBeVisible();
      await expect(page.getByRole("region", { name: "Inspector" })).toContainText("Form:");
    }
    reportSize("until idle, with the checker and the Inspector", await requests(browser, build, visit));
    reportSize("once the pointer has moved", await requests(browser, build, (page) => visit(page).then(() => page.mouse.move(700, 20))));

    const inBuild = (path: string): Buffer => readFileSync(join(build.folder, path));
    const parts = readdirSync(build.folder).filter((name) => /^(split|chunk)_/.test(name));
    reportSize("with every part", [...first, ...parts.map(inBuild)]);
    for (const path of ["api/parser.js", "api/ptxplore.js"]) reportSize(path, [inBuild(path)]);
  });
}

test("parsing the usual module", async ({ page }) => {
  const subject = await page.evaluateHandle<{ parse(): number }>(
    `${readFileSync(`${given("TIMING")}/timing.js`, "utf8")}
     wasm_bindgen.initSync({ module: Uint8Array.from(atob("${readFileSync(`${given("TIMING")}/timing_bg.wasm`, "base64")}"), (c) => c.charCodeAt(0)) });
     new wasm_bindgen.Subject(${JSON.stringify(readFileSync(given("USUAL"), "utf8"))})`,
  );
  let [peer, ours] = [Infinity, Infinity];
  for (let round = 0; round < ROUNDS; round++) {
    peer = Math.min(peer, Number(native("turn", given("USUAL"))));
    const fastest = await subject.evaluate((wasm, turn) => {
      let best = Infinity;
      for (const end = performance.now() + turn; performance.now() < end; ) best = Math.min(best, wasm.parse());
      return best;
    }, TURN_MS);
    ours = Math.min(ours, fastest);
  }
  report("native", peer);
  report("wasm", ours, peer);
});

test("the matrix multiplication in the Run pane", async ({ page }) => {
  const file = (name: string, path: string): { name: string; mimeType: string; buffer: Buffer } => ({ name, mimeType: "text/plain", buffer: read(path) });
  const [, instructions, peer] = /^(\d+) thread-instructions[^]*history on.* ([\d.]+) ms/.exec(native("run", given("MATMUL"))) ?? [];
  await explorer.visit(page);
  await page
    .locator("input[type=file]")
    .setInputFiles([file("matmul.ptx", "tests/fixtures/execution/kernels/matmul_tiled.ptx"), file("launch.json", "bench/matmul.launch.json")]);
  const pane = page.getByRole("region", { name: "Run" });
  await expect(pane).toContainText("Not started");
  let ours = Infinity;
  for (let round = 0; round < ROUNDS; round++) {
    const time = await pane.evaluate(async (element) => {
      const press = (key: string): boolean => element.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
      press("F4");
      const start = await painted();
      press("F6");
      while (!element.querySelector(".progress")?.textContent?.startsWith("Finished")) await new Promise((resolve) => setTimeout(resolve));
      return performance.now() - start;
    });
    ours = Math.min(ours, time);
  }
  report("native, with races and history", Number(peer));
  report(`in the page: ${(Number(instructions) / ours / 1000).toFixed(1)} million a second`, ours, Number(peer));
});

// The large module in the explorer, beside a bare CodeMirror.
import { test, type Page } from "@playwright/test";
import { builds } from "./builds";
import { bare, explorer, explorerOf, given, latencies, longestStall, open, percentile, placeCaret, report, type Subject } from "./support";

const ROUNDS = 5;
const TURNS = 3;
const SAMPLES = 34;
const TYPED = "\nadd.s32 %r1, %r1, 4;".repeat(2);

/** Shares of the way down the text. The debug sections come last. */
const IN_CODE = 0.25;
const PLACES = { "in the debug data": 0.9, "in a function": IN_CODE };

async function show(page: Page, subject: Subject): Promise<number> {
  await subject.visit(page);
  const time = await open(page, subject, given("LARGE"));
  await page.waitForTimeout(1500);
  return time;
}

/** The pauses differ, so that keys meet every phase of a frame. After each line there is time for a re-check to start. */
function keystrokes(page: Page): Promise<number[]> {
  return latencies(page, "keydown", async () => {
    for (const [index, key] of [...TYPED].entries()) {
      await page.keyboard.press(key === "\n" ? "Enter" : key);
      await page.waitForTimeout((key === ";" ? 500 : 60) + ((index * 37) % 200));
    }
    await page.waitForTimeout(600);
  });
}

async function hovers(page: Page, selector: string): Promise<number[]> {
  const box = await page.locator(selector).boundingBox();
  if (!box) throw new Error(`${selector} is not shown`);
  return latencies(page, "mousemove", async () => {
    for (let index = 0; index < SAMPLES; index++) {
      await page.mouse.move(box.x + 100 + ((index * 53) % 220), box.y + 30 + ((index * 89) % 500));
      await page.waitForTimeout(30 + (index % 17));
    }
  });
}

/** Moves by `pixels` at a time, or else jumps about as a dragged bar does, which replaces every row. */
function scrolls(page: Page, selector: string, pixels?: number): Promise<number[]> {
  return page.locator(selector).evaluate(
    async (list, { samples, step }) => {
      const times = [];
      for (let index = 1; index <= samples; index++) {
        await new Promise((resolve) => setTimeout(resolve, 30 + (index % 17)));
        const start = performance.now();
        list.scrollTop = step ? list.scrollTop + step : (((index * 37) % 101) / 101) * list.scrollHeight;
        times.push((await painted()) - start);
      }
      return times;
    },
    { samples: SAMPLES, step: pixels },
  );
}

/** Presses in the source, and selects up and down the lines in view. */
async function selections(page: Page): Promise<number[]> {
  await placeCaret(page, IN_CODE);
  const box = await page.locator(PANES.source).boundingBox();
  if (!box) throw new Error("the source is not shown");
  await page.mouse.move(box.x + 150, box.y + 280);
  await page.mouse.down();
  const times = await hovers(page, PANES.source);
  await page.mouse.up();
  if (await page.evaluate(() => getSelection()?.isCollapsed)) throw new Error("nothing was selected");
  return times;
}

const PANES = { source: ".cm-scroller", tree: "[role=tree]", table: "[role=grid]" };

test("opening", async ({ page }) => {
  const [peer, ours] = [[] as number[], builds.map((build) => ({ build, times: [] as number[] }))];
  for (let round = 0; round < ROUNDS; round++) {
    peer.push(await show(page, bare));
    for (const { build, times } of ours) times.push(await show(page, explorerOf(build)));
  }
  report("bare CodeMirror, median", percentile(peer, 0.5));
  for (const { build, times } of ours) report(`${build.name}: all three panes, median`, percentile(times, 0.5), percentile(peer, 0.5));
});

test("typing and scrolling, at the 95th percentile", async ({ page, browser }) => {
  const other = await browser.newPage();
  await show(other, bare);
  await show(page, explorer);
  const [peer, ours] = [[] as number[], new Map<string, number[]>()];
  const note = (what: string, times: number[]): unknown => ours.set(what, [...(ours.get(what) ?? []), ...times]);
  const stalls = { peer: [] as number[], ours: [] as number[] };
  async function typeInPeer(): Promise<void> {
    await placeCaret(other, IN_CODE);
    stalls.peer.push(await longestStall(other, async () => void peer.push(...(await keystrokes(other)))));
  }
  // The two take turns, so that a busy spell of the machine cannot hit only one of them.
  for (let turn = 0; turn < TURNS; turn++) {
    await typeInPeer();
    for (const [what, place] of Object.entries(PLACES)) {
      await placeCaret(page, place);
      stalls.ours.push(await longestStall(page, async () => void note(`keystroke ${what}`, await keystrokes(page))));
    }
    await typeInPeer();
    for (const [name, selector] of Object.entries(PANES)) note(`scroll the ${name} by 120 px`, await scrolls(page, selector, 120));
  }
  report("bare CodeMirror keystroke", percentile(peer, 0.95));
  for (const [what, times] of ours) report(what, percentile(times, 0.95), percentile(peer, 0.95));
  report("longest stall of the bare CodeMirror", Math.max(...stalls.peer));
  report("longest stall while typing and re-checking", Math.max(...stalls.ours), Math.max(...stalls.peer));
});

test("hovering, at the 95th percentile", async ({ page, browser }) => {
  const [other, pipeline] = [await browser.newPage(), await browser.newPage()];
  await show(other, bare);
  await show(page, explorer);
  await placeCaret(page, IN_CODE);
  await explorer.visit(pipeline);
  await pipeline.locator("input[type=file]").setInputFiles(`${given("SHARED")}/modern/attention_f16.sm_100.ptx`);
  await pipeline.getByRole("button", { name: "Understand" }).click();
  await pipeline.getByRole("region", { name: "Main loop" }).getByRole("button").first().click();
  const places = [
    ...Object.entries(PANES).map(([name, selector]) => ({ name, selector, of: page, times: [] as number[] })),
    { name: "anatomy", selector: ".anatomy .parts", of: pipeline, times: [] as number[] },
  ];
  const peer: number[] = [];
  for (let turn = 0; turn < TURNS; turn++) {
    peer.push(...(await hovers(other, PANES.source)));
    for (const { of, selector, times } of places) times.push(...(await hovers(of, selector)));
  }
  report("bare CodeMirror", percentile(peer, 0.95));
  for (const { name, times } of places) report(`hover in the ${name}`, percentile(times, 0.95), percentile(peer, 0.95));
});

test("dragging, at the 95th percentile", async ({ browser }) => {
  const [peer, pages] = [await browser.newPage(), new Map<string, Page>()];
  await show(peer, bare);
  for (const build of builds) {
    const page = await browser.newPage();
    await show(page, explorerOf(build));
    pages.set(build.name, page);
  }
  const [keys, drags] = [[] as number[], new Map<string, number[]>()];
  const note = (what: string, times: number[]): unknown => drags.set(what, [...(drags.get(what) ?? []), ...times]);
  for (let turn = 0; turn < TURNS; turn++) {
    await placeCaret(peer, IN_CODE);
    keys.push(...(await keystrokes(peer)));
    note("bare CodeMirror: drag the bar", await scrolls(peer, PANES.source));
    note("bare CodeMirror: drag a selection", await selections(peer));
    for (const [name, page] of pages) {
      for (const [pane, selector] of Object.entries(PANES)) note(`${name}: drag the ${pane}'s bar`, await scrolls(page, selector));
      note(`${name}: drag a selection`, await selections(page));
    }
  }
  report("bare CodeMirror keystroke", percentile(keys, 0.95));
  for (const [what, times] of drags) report(what, percentile(times, 0.95), percentile(keys, 0.95));
});

import { fileURLToPath } from "node:url";
import { expect, type Page } from "@playwright/test";
import { buildSync } from "esbuild";
import { current, type Build } from "./builds";

/** A path that ./x bench has put in the environment. */
export function given(name: "SHARED" | "USUAL" | "LARGE" | "HUGE" | "BENCH" | "MATMUL" | "TIMING"): string {
  const path = process.env[`PTXPLORE_${name}`];
  if (!path) throw new Error(`PTXPLORE_${name} is not set. Run ./x bench.`);
  return path;
}

export function percentile(values: number[], share: number): number {
  return [...values].sort((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? NaN;
}

export function report(what: string, milliseconds: number, peer?: number): void {
  const ratio = peer === undefined ? "" : `${(milliseconds / peer).toFixed(2).padStart(8)}x`;
  console.log(`${what.padEnd(48)}${milliseconds.toFixed(1).padStart(9)} ms${ratio}`);
}

declare global {
  /** Settles with the time just after the next frame is drawn. */
  function painted(): Promise<number>;
}

function definePainted(): void {
  globalThis.painted = () =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.addEventListener("message", () => resolve(performance.now()));
      port1.start();
      requestAnimationFrame(() => port2.postMessage(null));
    });
}

/** A page to measure. */
export interface Subject {
  visit(page: Page): Promise<void>;
  /** Selectors that all match once a file with many lines is shown. */
  shown: string[];
}

const LONG_TEXT = ".cm-gutterElement:nth-child(25)";

export const explorerOf = ({ url }: Build): Subject => ({
  async visit(page) {
    await page.goto(url);
    await expect(page.getByRole("contentinfo")).toContainText("instruction");
    await page.getByRole("button", { name: "Drafts" }).click();
    await page.getByRole("button", { name: /^New/ }).click();
    await expect(page.getByRole("contentinfo")).toContainText("No PTX");
    await page.evaluate(definePainted);
  },
  shown: [LONG_TEXT, "#tree-row-20 .kind", "#table-row-20 [role=gridcell]"],
});

export const explorer = explorerOf(current);

export const bare: Subject = {
  async visit(page) {
    const entryPoints = [fileURLToPath(new URL("bare.ts", import.meta.url))];
    await page.goto("about:blank");
    await page.addScriptTag({ content: buildSync({ entryPoints, bundle: true, minify: true, write: false }).outputFiles[0]?.text });
    await page.evaluate(definePainted);
  },
  shown: [LONG_TEXT],
};

/** The time from choosing a file to the frame that shows it. */
export async function open(page: Page, { shown }: Subject, file: string): Promise<number> {
  const timing = await page.evaluateHandle((selectors) => {
    const chosen = new Promise<Event>((resolve) => addEventListener("change", resolve, { capture: true }));
    const elapsed = chosen.then(async ({ timeStamp }) => {
      while (!selectors.every((selector) => document.querySelector(selector))) await new Promise((resolve) => setTimeout(resolve));
      return (await painted()) - timeStamp;
    });
    return { elapsed };
  }, shown);
  await page.locator("input[type=file]").setInputFiles(file);
  return timing.evaluate(({ elapsed }) => elapsed);
}

/** For each event of a type that `act` causes, the time from the event to the next frame. */
export async function latencies(page: Page, type: "keydown" | "mousemove", act: () => Promise<void>): Promise<number[]> {
  const watch = await page.evaluateHandle((name) => {
    const times: Promise<number>[] = [];
    addEventListener(name, ({ timeStamp }) => times.push(painted().then((end) => end - timeStamp)), { capture: true });
    return times;
  }, type);
  await act();
  return watch.evaluate((times) => Promise.all(times));
}

/** The longest that a timer had to wait while `act` ran. */
export async function longestStall(page: Page, act: () => Promise<void>): Promise<number> {
  const watch = await page.evaluateHandle(() => {
    const state = { last: performance.now(), longest: 0, timer: 0 };
    state.timer = window.setInterval(() => {
      [state.longest, state.last] = [Math.max(state.longest, performance.now() - state.last), performance.now()];
    }, 4);
    return state;
  });
  await act();
  return watch.evaluate(({ timer, longest }) => (clearInterval(timer), longest));
}

/** Puts the caret at the end of the line that lies this share of the way down the text. */
export async function placeCaret(page: Page, share: number): Promise<void> {
  const scroller = page.locator(".cm-scroller");
  await scroller.evaluate((element, part) => element.scrollTo(0, element.scrollHeight * part), share);
  await page.waitForTimeout(500);
  await scroller.click({ position: { x: 200, y: 200 } });
  await page.keyboard.press("End");
  await page.waitForTimeout(500);
}

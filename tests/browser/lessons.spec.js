import { Explorer, expect, fixtureText, seriousViolations, test } from "./explorer.js";

const LESSON = "learn/first-kernel.html";
const KEY = "ptx-explorer/exercise/first-kernel/add-instead";

class Exercise {
  constructor(page, id) {
    this.root = page.locator(`#exercise-${id}`);
    this.element = this.root.locator("ptx-explorer");
    this.editor = Object.assign(new Explorer(page), { source: this.root.getByRole("textbox", { name: "PTX source" }) });
    this.verdict = this.root.locator(".verdict");
    this.solved = this.root.getByText("Solved", { exact: true });
  }

  async show() {
    await this.element.scrollIntoViewIfNeeded();
    await expect(this.editor.source).toBeVisible();
    return this;
  }

  text() {
    return this.element.evaluate((element) => element.text);
  }

  async replace(old, replacement) {
    await this.editor.paste((await this.text()).replace(old, replacement));
  }

  async select(opcode) {
    await this.editor.line(opcode).getByText(opcode.split(".")[0], { exact: true }).click();
  }

  button(name) {
    return this.root.locator(".actions").getByRole("button", { name, exact: true });
  }

  press(name) {
    return this.button(name).click();
  }

  shows(text) {
    return expect.poll(() => this.text()).toContain(text);
  }

  showsStart() {
    return expect.poll(() => this.text()).toMatch(/^\.version/);
  }

  /** Puts a comment before the code. */
  async sign(name) {
    await this.replace(/^/, `// ${name}\n`);
    await this.shows(name);
  }
}

function blockStorage() {
  Object.defineProperty(window, "localStorage", {
    get() {
      throw new DOMException("blocked", "SecurityError");
    },
  });
}

const mayLeave = (page) => page.evaluate(() => dispatchEvent(new Event("beforeunload", { cancelable: true })));

function fillStorage() {
  Storage.prototype.setItem = () => {
    throw new DOMException("full", "QuotaExceededError");
  };
}

async function open(page, id, lesson = LESSON) {
  await page.goto(lesson);
  return new Exercise(page, id).show();
}

test("the index leads to a lesson, whose snippet is live and whose links go on", async ({ explorer: { page } }) => {
  await page.goto("learn/");
  await page.getByRole("link", { name: "A first kernel" }).click();
  const snippet = page.locator(".snippet");
  await expect(snippet).toContainText("out[t] = a * in[t];");
  await snippet.locator(".cm-line").getByText("st", { exact: true }).click();
  await expect(snippet.getByRole("region", { name: "Inspector" })).toContainText("Store %f3");

  await page.getByRole("link", { name: "Next Registers and types" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Registers and types");
  await expect(page.getByRole("link", { name: "Previous A first kernel" })).toBeVisible();
});

test("finding an instruction: a wrong pick is explained, and the right one passes", async ({ explorer: { page } }) => {
  const exercise = await open(page, "find-the-load");
  await exercise.select("st.global");
  await exercise.press("Check");
  await expect(exercise.verdict).toContainText("does something else: Store %f3");
  await expect(exercise.solved).toBeHidden();

  await exercise.select("ld.global");
  await exercise.press("Check");
  await expect(exercise.verdict).toHaveText("Correct.");
  await expect(exercise.solved).toBeVisible();
});

test("mending an error: deleting the line fails, and a mend passes", async ({ explorer: { page } }) => {
  const exercise = await open(page, "mend-the-store");
  const start = await exercise.text();
  await exercise.press("Check");
  await expect(exercise.verdict).toContainText("has an error");

  await exercise.replace(/st\.global.*/, "");
  await exercise.press("Check");
  await expect(exercise.verdict).toContainText("out[1] is 0, but should be 2.5.");

  await exercise.press("Start over");
  await expect.poll(() => exercise.text()).toBe(start);
  await exercise.replace(/st\.global.*/, "st.f32.global [ %rd7 ],%f3 ;");
  await exercise.press("Check");
  await expect(exercise.verdict).toHaveText("Correct.");
});

test("changing the code: the work survives a reload, and reaches other tabs", async ({ explorer: { page }, context }) => {
  const index = await context.newPage();
  await index.goto("learn/");
  const tally = index.getByRole("listitem").filter({ hasText: "A first kernel" });
  await expect(tally).toContainText("0 of 3 solved");
  const twin = await open(await context.newPage(), "add-instead");

  const exercise = await open(page, "add-instead");
  await exercise.replace("mul.f32", "add.f32");
  await exercise.press("Check");
  await expect(exercise.verdict).toContainText("out[1] is 3.5, but should be 5.");
  await exercise.replace(/add\.f32.*/, "fma.rn.f32 %f3, %f1, %f2, %f1;");
  await exercise.press("Check");
  await expect(exercise.verdict).toHaveText("Correct.");

  await expect(tally).toContainText("1 of 3 solved");
  await expect.poll(() => twin.text()).toContain("fma.rn.f32");
  await page.reload();
  await exercise.show();
  await expect(exercise.solved).toBeVisible();
  await expect(exercise.editor.source).toContainText("fma.rn.f32");
});

test("starting over can be undone, after a reload and after a new attempt too", async ({ explorer: { page } }) => {
  const exercise = await open(page, "add-instead");
  await expect(exercise.button("Undo start over")).toBeHidden();
  await exercise.sign("first");
  await exercise.button("Start over").dblclick();
  await exercise.showsStart();
  await expect(exercise.button("Undo start over")).toBeVisible();

  await page.reload();
  await exercise.show();
  await exercise.showsStart();
  await exercise.press("Undo start over");
  await exercise.shows("first");
  await expect(exercise.button("Start over")).toBeFocused();

  for (const name of ["second", "third"]) {
    await exercise.press("Start over");
    await exercise.showsStart();
    await exercise.sign(name);
  }
  for (const name of ["second", "first", "third"]) {
    await exercise.press("Earlier attempt");
    await exercise.shows(name);
  }
});

test("two tabs on one exercise lose nothing", async ({ explorer: { page }, context }) => {
  const twin = await open(await context.newPage(), "add-instead");
  const exercise = await open(page, "add-instead");
  await exercise.sign("first");
  await twin.shows("first");
  await twin.press("Start over");
  await exercise.showsStart();
  await exercise.press("Undo start over");
  await twin.shows("first");

  // A write in the page itself sends it no event, like one from a tab that it has not heard from yet.
  await page.evaluate((entry) => localStorage.setItem(...entry), [KEY, fixtureText("storage/exercise-v1.json")]);
  await exercise.sign("second");
  await exercise.press("Earlier attempt");
  await exercise.shows("My own attempt");
  await exercise.press("Earlier attempt");
  await twin.shows("second");
});

for (const [state, spoil] of Object.entries({ blocked: blockStorage, full: fillStorage })) {
  test(`with storage ${state}, starting over and leaving ask first`, async ({ explorer: { page } }) => {
    await page.addInitScript(spoil);
    const exercise = await open(page, "add-instead");
    expect(await mayLeave(page)).toBe(true);
    await exercise.sign("mine");
    const answer = async (action, act) => {
      const asked = page.waitForEvent("dialog").then(async (dialog) => (await dialog[action](), dialog.type()));
      await act();
      return asked;
    };
    expect(await answer("dismiss", () => exercise.press("Start over"))).toBe("confirm");
    await exercise.shows("mine");
    await answer("accept", () => exercise.press("Start over"));
    await exercise.showsStart();
    await exercise.press("Undo start over");
    await exercise.shows("mine");
    expect(await mayLeave(page)).toBe(false);
  });
}

for (const width of [1280, 390]) {
  test(`the verdict comes into view at ${width} px`, async ({ explorer: { page } }) => {
    await page.setViewportSize({ width, height: 720 });
    const exercise = await open(page, "add-instead");
    await exercise.button("Check").evaluate((button) => button.scrollIntoView({ block: "end" }));
    await exercise.press("Check");
    await expect(exercise.verdict).toContainText("should be");
    await expect(exercise.verdict).toBeInViewport({ ratio: 1 });
  });
}

test("a snippet runs with the lesson's launch, and its race is reported", async ({ explorer: { page } }) => {
  await page.goto("learn/missing-barrier.html");
  const snippet = page.locator(".snippet ptx-explorer").first();
  await snippet.scrollIntoViewIfNeeded();
  await snippet.getByRole("button", { name: "Run kernel" }).click();
  await snippet.getByRole("button", { name: /^Output/ }).click();
  await expect(snippet).toContainText("with no barrier in between");
});

test("an exercise is judged by running: on its measures, its faults and its end", async ({ explorer: { page } }) => {
  const exercise = await open(page, "pad-the-tile", "learn/bank-conflicts.html");
  for (const [old, replacement, verdict] of [
    ["", "", "has a 32-way bank conflict"],
    [/128/g, "132", "4096 bytes"],
    [/4096(.*)ret;/s, "4224$1AGAIN: bra AGAIN;", "Does a loop never stop?"],
    ["AGAIN: bra AGAIN;", "ret;", "Correct."],
  ]) {
    await exercise.replace(old, replacement);
    await exercise.press("Check");
    await expect(exercise.verdict).toContainText(verdict);
  }
  await expect(exercise.solved).toBeVisible();
});

test("a barrier that only one warp comes to is refused, though the values are right", async ({ explorer: { page } }) => {
  const exercise = await open(page, "barrier-in-a-branch", "learn/missing-barrier.html");
  await exercise.replace("READ:", "READ: bar.sync 0;");
  await exercise.press("Check");
  await expect(exercise.verdict).toContainText("only some threads");
});

test("hints come one by one, and an answer can be seen", async ({ explorer: { page } }) => {
  const { root } = await open(page, "add-instead");
  await expect(root.getByText("Hint 2 of 2")).toBeHidden();
  await root.getByText("Hint 1 of 2").click();
  await expect(root.getByText("You need one more instruction")).toBeVisible();
  await expect(root.getByText("Make sure that the store")).toBeHidden();
  await root.getByText("Hint 2 of 2").click();
  await expect(root.getByText("Make sure that the store")).toBeVisible();
  await root.getByText("Show an answer").click();
  await expect(root.locator(".answer pre")).toContainText("add.f32 %f4, %f3, %f1;");
});

test("stored progress opens, a damaged record is ignored, and a later one is kept", async ({ explorer: { page } }) => {
  const openWith = async (record) => {
    await page.evaluate((entry) => localStorage.setItem(...entry), [KEY, record]);
    return open(page, "add-instead");
  };
  let exercise = await openWith(fixtureText("storage/exercise-v1.json"));
  await expect(exercise.solved).toBeVisible();
  await expect(exercise.editor.source).toContainText("My own attempt");

  exercise = await openWith(fixtureText("storage/exercise-v1-earlier.json"));
  await exercise.press("Undo start over");
  await expect(exercise.editor.source).toContainText("My second attempt");

  exercise = await openWith("{");
  await expect(exercise.editor.source).toContainText(".entry scale");

  exercise = await openWith('{"version":2}');
  await exercise.replace("mul.f32", "add.f32");
  await expect(page.locator(".unsaved")).toBeVisible();
  expect(await page.evaluate((key) => localStorage.getItem(key), KEY)).toBe('{"version":2}');
});

test("with storage blocked, an exercise still works and the page says so", async ({ explorer: { page } }) => {
  await page.addInitScript(blockStorage);
  const exercise = await open(page, "find-the-load");
  await exercise.select("ld.global");
  await exercise.press("Check");
  await expect(exercise.solved).toBeVisible();
  await expect(page.locator(".unsaved")).toContainText("will not store your progress");
});

for (const colorScheme of ["light", "dark"]) {
  test(`a lesson and the index have no serious violation in the ${colorScheme} theme`, async ({ explorer: { page } }) => {
    await page.emulateMedia({ colorScheme });
    const exercise = await open(page, "find-the-load");
    await exercise.select("ld.global");
    await exercise.press("Check");
    await exercise.root.getByText("Show an answer").click();
    await page.locator("ptx-explorer").evaluateAll((all) => Promise.all(all.map((element) => element.ready)));
    expect(await seriousViolations(page)).toEqual([]);

    await page.goto("learn/");
    expect(await seriousViolations(page)).toEqual([]);
  });
}

import { randomBytes } from "node:crypto";
import { Explorer, expect, file, fixture, fixtureText, test } from "./explorer.js";

test("typed text survives a reload", async ({ explorer, page }) => {
  await explorer.paste("ret;");
  await page.keyboard.type("exit; // größe\n");
  await page.reload();
  await expect(explorer.column("opcode")).toHaveText(["exit", "ret"]);
  await expect(explorer.source).toContainText("größe");
});

test("the last keys in a long text survive a reload", async ({ explorer, page }) => {
  await explorer.paste("mov.u32 %r1, 1;\n".repeat(20_000));
  await page.keyboard.type("exit;");
  await page.reload();
  await expect(explorer.status).toContainText("20,001 instructions");
});

test("an opened file survives a reload", async ({ explorer, page }) => {
  await explorer.open(fixture("corpus/pasted/clean.ptx"));
  await page.reload();
  await expect(explorer.status).toContainText("19 instructions");
  await expect(page.getByText("clean.ptx")).toBeVisible();
});

test("an example does not destroy the draft", async ({ explorer, page }) => {
  await explorer.paste("trap;");
  await explorer.example("SAXPY");
  await expect(explorer.row("fma")).toBeVisible();
  await explorer.source.focus();
  await page.keyboard.type(" ");
  await explorer.button("Drafts").click();
  await page.getByRole("button", { name: /^untitled\.ptx/ }).click();
  await expect(explorer.column("opcode")).toHaveText(["trap"]);
});

async function newTab(context) {
  const other = new Explorer(await context.newPage());
  await other.visit();
  return other;
}

const lines = (explorer) => explorer.source.locator(".cm-line");

test("each tab gets back the file that it opened", async ({ explorer, page, context }) => {
  await explorer.open(file("a.ptx", "trap;"));
  await explorer.saved();
  const other = await newTab(context);
  await other.open(file("b.ptx", "exit;"));
  await other.saved();
  await page.reload();
  await expect(lines(explorer)).toHaveText(["trap;"]);
  await expect(await explorer.drafts()).toContainText(["b.ptx", "a.ptxopen"]);
});

test("a tab that changes a draft leaves another tab its version", async ({ explorer, page, context }) => {
  await explorer.paste("ret;");
  await explorer.saved();
  const other = await newTab(context);
  await other.source.focus();
  await other.page.keyboard.type("trap;");
  await other.saved();
  await Promise.all([page.reload(), other.page.reload()]);
  await expect(lines(explorer)).toHaveText(["ret;"]);
  await expect(lines(other)).toHaveText(["trap;ret;"]);
  await expect(await other.drafts()).toContainText(["trap;ret;", "ret;"]);
});

test("a duplicate of a tab is another tab", async ({ explorer, page }) => {
  await explorer.paste("ret;");
  await explorer.saved();
  const [opened] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void open(location.href))]);
  const other = new Explorer(opened);
  await expect(lines(other)).toHaveText(["ret;"]);
  await other.source.pressSequentially("trap;");
  await other.saved();
  await page.reload();
  await expect(lines(explorer)).toHaveText(["ret;"]);
});

test("edits and reloads in one tab make one draft, and a later tab's edit folds it away", async ({ explorer, page, context }) => {
  await explorer.paste("ret;");
  await explorer.saved();
  await page.reload();
  await explorer.source.pressSequentially("trap;");
  await expect(await explorer.drafts()).toContainText(["trap;ret;"]);
  await expect(page.getByText("Earlier versions")).toBeHidden();
  await page.close();
  const later = await newTab(context);
  await later.source.pressSequentially("exit;");
  await expect(await later.drafts()).toHaveText([/exit;trap;ret;/]);
  await later.page.getByText("Earlier versions (1)").click();
  await later.page.locator("details .entry").click();
  await expect(lines(later)).toHaveText(["trap;ret;"]);
});

test("a file of many megabytes is saved, with the keys typed just before a reload", async ({ explorer, page }) => {
  await explorer.open(file("big.ptx", "ret; // padding\n".repeat(500_000)));
  await explorer.saved();
  await explorer.source.press("x");
  expect(await explorer.status.textContent()).toContain("Saving…");
  await page.keyboard.type(";");
  await page.reload();
  await expect(explorer.status).toContainText("500,001 instructions");
});

test("opening a file keeps the last one, and can be undone", async ({ explorer }) => {
  await explorer.open(file("a.ptx", "trap;"));
  await explorer.open(file("b.ptx", "exit;"));
  await explorer.button("Undo").click();
  await expect(lines(explorer)).toHaveText(["trap;"]);
  await expect(await explorer.drafts()).toHaveText([/b\.ptx/, /a\.ptx/]);
});

test("undoing a paste over all brings back the name and the breakpoints", async ({ explorer, page }) => {
  await explorer.open(file("mine.ptx", ".entry k() {\ntrap;\n}"));
  await explorer.toggleBreakpoint(2);
  await explorer.paste(".entry other() { exit; }");
  await expect(explorer.title).toHaveText("other.ptx");
  await page.keyboard.press("ControlOrMeta+z");
  await expect(explorer.title).toHaveText("mine.ptx");
  await expect(explorer.breakpoints).toHaveText(["2"]);
  await explorer.button("Redo the edit").click();
  await expect(await explorer.drafts()).toHaveText([/other\.ptxopen/, /mine\.ptx/]);
});

test("Format, undone and redone, is one draft with its name", async ({ explorer, page }) => {
  await explorer.open(fixture("corpus/pasted/clean.ptx"));
  const first = await explorer.download("Save");
  await explorer.button("Format").click();
  await expect(explorer.button("Undo the edit")).toBeEnabled();
  for (const keys of ["z", "Shift+z", "z", "Shift+z", "z"]) {
    // oxlint-disable-next-line no-await-in-loop
    await page.keyboard.press(`ControlOrMeta+${keys}`).then(() => explorer.saved());
  }
  expect(await explorer.download("Save")).toBe(first);
  await expect(await explorer.drafts()).toHaveText([/^clean\.ptx/]);
});

test("a double click deletes one draft, which can be restored even after a reload", async ({ explorer, page }) => {
  for (const name of ["a", "b", "c"]) {
    // oxlint-disable-next-line no-await-in-loop
    await explorer.open(file(`${name}.ptx`, "trap;"));
  }
  const drafts = await explorer.drafts();
  await explorer.button("Delete b.ptx").dblclick({ delay: 100 });
  await expect(drafts).toHaveText([/c\.ptx/, /a\.ptx/]);
  await page.reload();
  await explorer.drafts();
  await page.getByText("Deleted (1)").click();
  await explorer.button("Restore b.ptx").click();
  await expect(drafts).toHaveCount(3);
});

test("deleting the open draft closes it, and Undo opens it again", async ({ explorer, page }) => {
  await explorer.open(file("a.ptx", "trap;"));
  await explorer.drafts();
  await explorer.button("Delete a.ptx").click();
  await expect(explorer.status).toContainText("No PTX");
  await expect(explorer.status).not.toContainText("Draft saved");
  await explorer.button("Undo").click();
  await explorer.saved();
  await page.reload();
  await expect(lines(explorer)).toHaveText(["trap;"]);
});

test("a draft that another tab deletes is no longer called saved", async ({ explorer, context }) => {
  await explorer.open(file("a.ptx", "trap;"));
  await explorer.saved();
  const other = await newTab(context);
  await other.drafts();
  await other.button("Delete a.ptx").click();
  await expect(explorer.status).toContainText("another tab deleted this draft");
  await explorer.button("Save again").click();
  await explorer.saved();
});

test("after New, a reload stays blank", async ({ explorer, page }) => {
  await explorer.paste("ret;");
  await explorer.drafts();
  await page.getByRole("button", { name: /^New/ }).click();
  await expect(explorer.status).toContainText("No PTX");
  await page.reload();
  await expect(await explorer.drafts()).toHaveCount(1);
  await expect(explorer.status).toContainText("No PTX");
});

test("blocked storage is reported, and the page still works", async ({ explorer, page }) => {
  await page.addInitScript(() => {
    Object.defineProperty(window, "localStorage", {
      get() {
        throw new DOMException("denied", "SecurityError");
      },
    });
  });
  await explorer.visit();
  await explorer.paste("ret;");
  await expect(explorer.status).toContainText("Storage is blocked");
  await expect(explorer.rows).toHaveCount(1);
});

test("drafts stored in format 1 open whole, each tab getting its own", async ({ explorer, page }) => {
  const stored = JSON.parse(fixtureText("storage/draft-v1.json"));
  const launch = JSON.stringify({ version: 1, kernel: "k", block: 12 });
  const newer = { ...stored, name: "newer.ptx", saved: stored.saved + 1, text: ".entry k() { ret; }", launch };
  await page.evaluate((drafts) => {
    for (const [id, draft] of Object.entries(drafts)) localStorage.setItem(`ptx-explorer/draft/${id}`, JSON.stringify(draft));
    sessionStorage.setItem("ptx-explorer/current", '{"draft":"fixture"}');
  }, { fixture: stored, newer });
  await page.reload();
  await expect(lines(explorer)).toHaveText(stored.text.split("\n"));
  await expect(explorer.title).toHaveText("kept.ptx");
  await page.reload();
  const drafts = await explorer.drafts();
  await expect(drafts).toHaveText([/newer\.ptx/, /kept\.ptxopen/]);
  await drafts.first().click();
  await explorer.button("Run").click();
  await expect(page.getByRole("textbox", { name: "Threads x" })).toHaveValue("12");
});

test("a draft stored in format 2 opens whole, with the changes that its page left behind", async ({ explorer, page }) => {
  await page.evaluate(async ([{ heading, workspace }, parting]) => {
    const request = indexedDB.open("ptx-explorer");
    await new Promise((resolve) => request.addEventListener("success", resolve));
    const transaction = request.result.transaction(["headings", "workspaces"], "readwrite");
    transaction.objectStore("headings").put(heading, heading.id);
    transaction.objectStore("workspaces").put(workspace, heading.id);
    await new Promise((resolve) => transaction.addEventListener("complete", resolve));
    localStorage.setItem("ptx-explorer/parting/fixture", parting);
    sessionStorage.clear();
  }, [JSON.parse(fixtureText("storage/draft-v2.json")), fixtureText("storage/parting-v2.json")]);
  await page.reload();
  await expect(explorer.source).toContainText(/größe 🚀.*ret; } \/\/ the last keys$/);
  await expect(explorer.breakpoints).toHaveText(["10"]);
  await explorer.show("Lines");
  await expect(page.getByText("int lane = threadIdx.x;")).toBeVisible();
  await explorer.show("Summary");
  await expect(page.getByText("4 real registers")).toBeVisible();
  await explorer.button("Run").click();
  await expect(page.getByRole("textbox", { name: "Threads x" })).toHaveValue("12");
  await explorer.button("Compare").click();
  await expect(page.locator(".compare mark")).toHaveText([/x$/, /y$/]);
});

/** Answers the next question, and gives its words. */
async function answer(page, agrees) {
  const dialog = await page.waitForEvent("dialog");
  await (agrees ? dialog.accept() : dialog.dismiss());
  return `${dialog.type()}: ${dialog.message()}`;
}

test("with storage full, replacing or leaving work asks first, and the work waits under Drafts", async ({ explorer, page }) => {
  await explorer.fillStorage();
  await explorer.paste("trap;");
  await expect(explorer.status).toContainText("Storage is full");
  expect((await Promise.all([answer(page, false), explorer.paste("exit;")]))[0]).toContain("untitled.ptx is not saved");
  await Promise.all([answer(page, false), explorer.choose(file("a.ptx", "exit;"))]);
  await expect(lines(explorer)).toHaveText(["trap;"]);

  await Promise.all([answer(page, true), explorer.paste("exit;")]);
  await expect(explorer.status).toContainText("Storage is full");
  await Promise.all([answer(page, true), explorer.example("SAXPY")]);
  await expect(explorer.title).toHaveText("saxpy.ptx");
  expect((await Promise.all([answer(page, false), page.close({ runBeforeUnload: true })]))[0]).toContain("beforeunload");
  await (await explorer.drafts()).first().click();
  await expect(lines(explorer)).toHaveText(["trap;"]);
});

test("when the browser's quota is used up, deleting a draft for good makes room", async ({ playwright, launchOptions, baseURL }) => {
  // A profile on disk, since one in memory frees room when it pleases.
  const context = await playwright.chromium.launchPersistentContext("", { ...launchOptions, baseURL });
  const explorer = await newTab(context);
  const { page } = explorer;
  const session = await context.newCDPSession(page);
  await session.send("Storage.overrideQuotaForOrigin", { origin: new URL(baseURL).origin, quotaSize: 3_000_000 });
  const noise = () => `ret;\n${randomBytes(1_500_000).toString("base64").replace(/.{100}/g, "// $&\n")}`;
  await explorer.open(file("first.ptx", noise()));
  await explorer.saved();
  await explorer.open(file("second.ptx", noise()));
  await expect(explorer.status).toContainText("Storage is full");
  await explorer.drafts();
  expect((await Promise.all([answer(page, true), explorer.button("Delete first.ptx").click()]))[0]).toContain("cannot be undone");
  await explorer.saved();
  await context.close();
});

test("making room saves the work that was refused, even while its older draft is open", async ({ explorer, page }) => {
  await explorer.open(file("spare.ptx", "exit;"));
  await explorer.open(file("mine.ptx", "ret;"));
  await explorer.saved();
  const makeRoom = await explorer.fillStorage();
  page.on("dialog", (question) => question.accept());
  await explorer.source.pressSequentially("trap;");
  await explorer.example("SAXPY");
  await expect(explorer.title).toHaveText("saxpy.ptx");
  await (await explorer.drafts()).filter({ hasText: /mine\.ptx1 line/ }).click();
  await expect(lines(explorer)).toHaveText(["ret;"]);
  await makeRoom();
  const drafts = await explorer.drafts();
  await explorer.button("Delete spare.ptx").click();
  await expect(drafts).toHaveText([/mine\.ptxopen/, /mine\.ptx1 line/]);
  await drafts.last().click();
  await expect(lines(explorer)).toHaveText(["trap;ret;"]);
});

test("reloads with storage full keep the work, once", async ({ explorer, page }) => {
  await page.addInitScript(() => {
    if (sessionStorage.room) return;
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await explorer.visit();
  page.on("dialog", (question) => question.accept());
  await explorer.paste("trap;");
  const reload = () => page.reload().then(() => expect(lines(explorer)).toHaveText(["trap;"]));
  await reload().then(reload);
  await page.evaluate(() => (sessionStorage.room = true));
  await reload();
  await expect(await explorer.drafts()).toHaveText([/open.*trap;/]);
});

test("undoing a single character that replaced everything brings the draft back", async ({ explorer, page }) => {
  await explorer.open(file("mine.ptx", "trap;"));
  await explorer.paste("x");
  await page.keyboard.press("ControlOrMeta+z");
  await expect(explorer.title).toHaveText("mine.ptx");
});

test("a tab that opens its own file again still holds its draft", async ({ explorer, page, context }) => {
  await explorer.open(file("a.ptx", "ret;"));
  await page.reload();
  await explorer.saved();
  await explorer.open(file("a.ptx", "ret;"));
  const other = await newTab(context);
  await other.source.pressSequentially("trap;");
  await other.saved();
  await page.reload();
  await expect(lines(explorer)).toHaveText(["ret;"]);
});

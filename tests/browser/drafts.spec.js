import { Explorer, expect, fixture, fixtureText, test } from "./explorer.js";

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

test("two tabs that edit one draft keep both versions", async ({ explorer, page, context }) => {
  await explorer.paste("ret;");
  const other = new Explorer(await context.newPage());
  await other.visit();
  await other.source.focus();
  await other.page.keyboard.type("trap;");
  await explorer.source.focus();
  await page.keyboard.type("exit;");
  await Promise.all([page.reload(), other.page.reload()]);
  await expect(explorer.column("opcode")).toHaveText(["exit", "ret"]);
  await expect(other.column("opcode")).toHaveText(["trap", "ret"]);
});

test("a text too large to store says so", async ({ explorer }) => {
  await explorer.open({ name: "big.ptx", mimeType: "text/plain", buffer: Buffer.from("ret; // padding\n".repeat(400_000)) });
  await expect(explorer.status).toContainText("Too large to keep as a draft");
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

test("a draft stored in format 1 opens", async ({ explorer, page }) => {
  const stored = fixtureText("storage/draft-v1.json");
  await page.evaluate((draft) => {
    localStorage.setItem("ptx-explorer/draft/fixture", draft);
    sessionStorage.clear();
  }, stored);
  await page.reload();
  await expect(explorer.source.locator(".cm-line")).toHaveText(JSON.parse(stored).text.split("\n"));
  await expect(page.getByText("kept.ptx")).toBeVisible();
});

test("full storage is reported, leaving asks first, and deleting a draft makes room", async ({ explorer, page }) => {
  await explorer.paste("ret; // padding\n".repeat(200_000));
  await expect(explorer.status).toContainText("Draft saved");
  await explorer.open({ name: "second.ptx", mimeType: "text/plain", buffer: Buffer.from("trap; // filler\n".repeat(200_000)) });
  await explorer.source.press("x");
  await expect(explorer.status).toContainText("Storage is full");

  const asked = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  await (await asked).dismiss();

  await explorer.button("Drafts").click();
  await explorer.button("Delete untitled.ptx").click();
  await expect(explorer.status).toContainText("Draft saved");
});

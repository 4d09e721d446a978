// Two tabs are driven at random, and no text that either has called saved may ever be missing.
/* oxlint-disable no-await-in-loop -- Each step depends on the last. */
import { Explorer, expect, file, seeded, test } from "./explorer.js";

const STEPS = 30;

/** Every text in the database, on any shelf. */
function storedTexts(page) {
  return page.evaluate(async () => {
    const opening = indexedDB.open("ptx-explorer");
    await new Promise((resolve) => opening.addEventListener("success", resolve));
    const reading = opening.result.transaction("workspaces").objectStore("workspaces").getAll();
    await new Promise((resolve) => reading.addEventListener("success", resolve));
    opening.result.close();
    return reading.result.map(({ text }) => text);
  });
}

for (const seed of [1, 2, 3]) {
  test(`two tabs lose nothing in random sequence ${seed}`, async ({ explorer, context }) => {
    const random = seeded(seed);
    const tabs = [explorer, new Explorer(await context.newPage())].map((view) => ({ view, text: "" }));
    await tabs[1].view.visit();
    /** Texts that were called saved, and that their own tab has not edited since. */
    const owed = new Set();
    const shows = (tab) => expect(tab.view.source).toHaveText(tab.text || /^Paste PTX/);
    async function settle(tab, text) {
      tab.text = text;
      await shows(tab);
      await tab.view.saved();
      owed.add(text);
    }
    async function type(tab, word) {
      if (!tabs.some((other) => other !== tab && other.text === tab.text)) owed.delete(tab.text);
      await tab.view.source.press("ControlOrMeta+End");
      await tab.view.page.keyboard.type(word);
      tab.text += word;
    }
    const actions = {
      open: (tab, word) => tab.view.open(file(`${word.slice(0, -1)}.ptx`, `ret;${word}`)).then(() => settle(tab, `ret;${word}`)),
      paste: (tab, word) => tab.view.paste(`exit;${word}`).then(() => settle(tab, `exit;${word}`)),
      edit: (tab, word) => type(tab, word).then(() => settle(tab, tab.text)),
      editAndReload: (tab, word) => type(tab, word).then(() => tab.view.page.reload()).then(() => settle(tab, tab.text)),
      reload: (tab) => tab.view.page.reload().then(() => shows(tab)),
      async openDraft(tab) {
        const entry = await anyDraft(tab, ".entry:not([aria-current])");
        if (!entry) return;
        await entry.click();
        await expect(tab.view.source).not.toHaveText(tab.text || /^Paste PTX/);
        await settle(tab, await tab.view.source.textContent());
      },
      async remove(tab) {
        const entry = await anyDraft(tab, ".entry");
        if (!entry) return;
        const isOpen = (await entry.getAttribute("aria-current")) !== null;
        await entry.locator("+ button").click();
        await expect(tab.view.status).toContainText("Deleted");
        await tab.view.page.keyboard.press("Escape");
        if (isOpen) tab.text = "";
      },
    };
    async function anyDraft({ view }, selector) {
      await view.drafts();
      await expect(view.page.locator(".drafts")).toHaveAttribute("aria-busy", "false");
      const entries = await view.page.locator(`.drafts > .entry-row > button${selector}`).all();
      if (entries.length === 0) await view.page.keyboard.press("Escape");
      return entries[random(entries.length)];
    }

    await actions.paste(tabs[0], "first;");
    await actions.paste(tabs[1], "second;");
    for (let step = 0; step < STEPS; step++) {
      const [index, name] = [random(2), Object.keys(actions)[random(Object.keys(actions).length)]];
      await test.step(`${step}: ${name} in tab ${index}`, async () => {
        await actions[name](tabs[index], `w${step};`);
        expect(await storedTexts(tabs[index].view.page)).toEqual(expect.arrayContaining([...owed]));
      });
    }
    for (const tab of tabs) await actions.reload(tab);
  });
}

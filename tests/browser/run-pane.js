// The Run pane as the tests drive it.
export class RunPane {
  constructor(explorer) {
    this.explorer = explorer;
    this.pane = explorer.page.getByRole("region", { name: "Run", exact: true });
    this.progress = this.pane.getByRole("status");
    this.lanes = this.pane.getByRole("group", { name: "Lanes" });
    this.alert = this.pane.getByRole("alert");
    this.current = explorer.source.locator("[data-current]");
    this.memory = this.pane.getByRole("table", { name: "Memory" }).getByRole("cell");
  }

  static async on(explorer, text, threads) {
    if (text) await explorer.paste(text);
    await explorer.button("Run").click();
    const run = new RunPane(explorer);
    if (threads) {
      await run.set("Grid x", "1");
      await run.set("Threads x", String(threads));
    }
    return run;
  }

  async set(name, value) {
    await this.pane.getByRole("textbox", { name, exact: true }).fill(value);
    await this.explorer.page.keyboard.press("Tab");
  }

  async press(name, times = 1) {
    // A sheet of this pane has the name of the view beside it.
    await this.explorer.button(name).last().click({ clickCount: times });
  }

  register(name) {
    return this.pane.getByRole("row").filter({ has: this.explorer.page.getByRole("rowheader", { name }) }).getByRole("cell");
  }
}

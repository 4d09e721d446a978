// Where an opened or dropped file goes, and what stays with a text.
import { expect, file, fixture, test } from "./explorer.js";

const build = (constant) => `.version 8.0
.target sm_80
.address_size 64
.file 1 "/src/gr\\303\\266\\303\\237e.cu"
.visible .entry k(.param .u32 n)
{
.reg .b32 %r<3>;
.loc 1 1 1
mov.u32 %r1, %tid.x;
.loc 1 2 1
add.s32 %r2, %r1, ${constant};
ret;
}`;
const SOURCE = file("größe.cu", "int i = threadIdx.x;\nint j = i + N;\n");
const launch = (more) => file("k.json", JSON.stringify({ kernel: "k", block: 12, args: [{ type: "u32", value: 5 }], ...more }));
const logFor = (target, registers) => `ptxas info    : Compiling entry function 'k' for '${target}'\nptxas info    : Used ${registers} registers\n`;

const threads = (page) => page.getByRole("textbox", { name: "Threads x" });
const verdict = (page) => page.getByRole("region", { name: "Comparison" }).getByRole("status");

test("only PTX replaces PTX", async ({ explorer, page }) => {
  await explorer.paste("trap;");
  for (const [given, message] of [
    [file("k.cu", "__global__ void k() {}"), "Attached k.cu as a source, but the open PTX has no line information"],
    [file("x.npy", "1, 2, 3"), "Could not open x.npy: it is not a .npy file"],
    [file("x.bin", Buffer.concat([Buffer.from("\x93NUMPY"), Buffer.alloc(99), Buffer.from("x")])), "Could not open x.bin: this looks like a binary file"],
    [file("notes.txt", "buy milk"), "Could not open notes.txt"],
    [file("package.json", "{}"), "Could not open package.json: this JSON is not a launch"],
  ]) {
    // oxlint-disable-next-line no-await-in-loop
    await explorer.drop(explorer.table, given).then(() => expect(page.getByRole("alert")).toContainText(message));
  }
  await explorer.choose(fixture("corpus/not-ptx/binary.cubin"));
  await expect(page.getByRole("alert")).toContainText("nvcc -ptx");
  await expect(explorer.column("opcode")).toHaveText(["trap"]);
});

test("a source, a launch, a log and another build each go to their place, and outlast a rebuild and a reload", async ({ explorer, page }) => {
  await explorer.open(file("k.ptx", build(1)));
  await explorer.toggleBreakpoint(9);
  await explorer.drop(explorer.source, SOURCE);
  await expect(page.getByRole("listbox", { name: "Source lines" })).toContainText("int j = i + N;");
  await explorer.choose(file("build.log", logFor("sm_75", 7) + logFor("sm_80", 9)));
  await expect(page.getByRole("table", { name: "Resources" }).locator("[aria-current]")).toContainText(/sm_80\s*9/);
  await explorer.choose(launch());
  await expect(threads(page)).toHaveValue("12");
  await explorer.button("Compare").click();
  await explorer.drop(page.getByRole("region", { name: "Comparison" }), file("old.ptx", build(2)));
  await expect(verdict(page)).toHaveText("1 difference");
  await explorer.button("Close").click();

  await explorer.open(file("k.ptx", build(2)));
  await page.reload();
  await expect(explorer.breakpoints).toHaveText(["9"]);
  await explorer.show("Lines");
  await expect(page.getByText("int j = i + N;")).toBeVisible();
  await explorer.show("Summary");
  await expect(page.getByText("of an earlier build: 9 real registers")).toBeVisible();
  await explorer.button("Run").click();
  await expect(threads(page)).toHaveValue("12");
  await explorer.button("Compare").click();
  await expect(verdict(page)).toHaveText("0 differences");
});

test("an unrelated file takes nothing over", async ({ explorer }) => {
  await explorer.open(file("k.ptx", build(1)), SOURCE);
  await expect(explorer.button("Files (1)")).toBeVisible();
  await explorer.open(file("other.ptx", ".entry other() { ret; }"));
  await expect(explorer.button("Files (1)")).toBeHidden();
});

test("replacing a launch and removing a source can be undone", async ({ explorer, page }) => {
  await explorer.open(file("k.ptx", build(1)), SOURCE, launch());
  await explorer.choose(launch({ block: 20 }));
  await expect(threads(page)).toHaveValue("20");
  await explorer.button("Undo").click();
  await expect(threads(page)).toHaveValue("12");
  await explorer.button("Files (1)").click();
  await explorer.button("Remove größe.cu").click();
  await explorer.button("Undo").click();
  await expect(explorer.button("Files (1)")).toBeVisible();
});

test("a launch that does not fit says why, and nothing runs", async ({ explorer, page }) => {
  const form = page.getByRole("form", { name: "Launch" });
  await explorer.open(file("k.ptx", build(1)), launch({ args: [] }));
  await expect(form.locator(".complaint")).toContainText("takes 1 argument, but the launch gives 0");
  await explorer.button("Run kernel").click();
  await expect(page.getByText("Not run: the launch has a mistake")).toBeVisible();
  await explorer.button("Guess again").click();
  await explorer.choose(launch({ kernel: "saxpy" }));
  await expect(form).toContainText("The launch for saxpy is not used: this text has no kernel of that name");
  await explorer.button("Use it here").click();
  await expect(threads(page)).toHaveValue("12");
});

test("choosing a rebuilt file again compares the new one, and marks the operand", async ({ explorer, page }) => {
  await explorer.open(file("k.ptx", build(1)));
  await explorer.button("Compare").click();
  const input = page.getByLabel("File to compare with");
  await input.setInputFiles(file("other.ptx", build(1)));
  await expect(verdict(page)).toHaveText("0 differences");
  await expect(input).toHaveValue("");
  await input.setInputFiles(file("other.ptx", build(77)));
  await expect(page.locator(".compare mark")).toHaveText(["1", "77"]);
});

test("a change at the end of a long row is in view", async ({ explorer, page }) => {
  const call = (last) => `call f, (${Array.from({ length: 40 }, (_, index) => `argument${index}`).join(", ")}, ${last});`;
  await explorer.paste(call(1));
  await explorer.button("Compare").click();
  await page.getByLabel("File to compare with").setInputFiles(file("other.ptx", call(2)));
  await expect(page.locator(".compare mark").last()).toBeInViewport({ ratio: 1 });
});

test("offline, an example says what is wrong", async ({ explorer, page }) => {
  await page.route("**/examples/*", (route) => route.abort());
  await explorer.example("Transpose");
  await expect(page.getByRole("alert")).toHaveText(/^Could not open transpose\.ptx: it could not be downloaded\. Check the connection/);
});

test("files that come before their PTX wait for it", async ({ explorer, page }) => {
  await explorer.source.press("ControlOrMeta+a");
  await page.keyboard.press("Delete");
  await explorer.choose([SOURCE, launch()]);
  await expect(explorer.button("Files (1)")).toBeVisible();
  await explorer.open(file("k.ptx", build(1)));
  await expect(threads(page)).toHaveValue("12");
  await expect(explorer.button("Files (1)")).toBeVisible();
});

test("a source that follows a PTX that is still opening goes to it", async ({ explorer, page }) => {
  await page.locator(".toolbar input[type=file]").evaluate((input, files) => {
    for (const [name, text] of files) {
      const data = new DataTransfer();
      data.items.add(new File([text], name));
      Object.assign(input, { files: data.files }).dispatchEvent(new Event("change", { bubbles: true }));
    }
  }, [["k.ptx", build(1)], [SOURCE.name, SOURCE.buffer.toString()]]);
  await expect(page.getByRole("listbox", { name: "Source lines" })).toContainText("int j = i + N;");
  await expect(explorer.title).toHaveText("k.ptx");
});

test("a launch finds its kernel by a demangled name, and editing it for one instance leaves it to the other", async ({ explorer, page }) => {
  const text = ".entry first() { ret; }\n.entry _Z3sumIfEvv() { ret; }\n.entry _Z3sumIiEvv() { ret; }";
  await explorer.open(file("k.ptx", text), launch({ kernel: "sum", args: [] }));
  await expect(threads(page)).toHaveValue("12");
  await threads(page).fill("5");
  await explorer.clickAt("_Z3sumIiEvv", "ret");
  await expect(threads(page)).toHaveValue("12");
});

test("typed JSON that does not fit is kept, with its complaint", async ({ explorer, page }) => {
  await explorer.open(file("k.ptx", build(1)), launch());
  await page.getByText("As JSON").click();
  await page.getByRole("textbox", { name: "Launch as JSON" }).fill(launch({ block: 2048 }).buffer.toString());
  await page.reload();
  await explorer.button("Run").click();
  await expect(threads(page)).toHaveValue("2048");
  await expect(threads(page)).toHaveAttribute("aria-invalid", "true");
});

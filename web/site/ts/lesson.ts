// Checks a lesson's exercises, and shows the student's progress there and in the index.
import { Progress, withEarlierText, withText } from "./lesson/progress";

interface Verdict {
  passed: boolean;
  /** With code in backticks. */
  message: string;
}

/** The part of `<ptx-explorer>` that lessons use. */
interface Explorer extends HTMLElement {
  text: string;
  judge(exercise: string): Promise<Verdict>;
}

const NO_UNDO = "This browser will not store your code, so you can get it back only until you leave the page. Start over anyway?";

const all = (selector: string): HTMLElement[] => [...document.querySelectorAll<HTMLElement>(selector)];

const progress = new Progress((isAnyUnsaved) => {
  for (const notice of all(".unsaved")) notice.hidden = !isAnyUnsaved;
});

function showProgress(): void {
  for (const exercise of all(".exercise")) {
    exercise.toggleAttribute("data-solved", progress.get(exercise.dataset.key!).solved);
  }
  for (const lesson of all("[data-keys]:not([data-keys=''])")) {
    const keys = lesson.dataset.keys!.split(" ");
    const solved = keys.filter((key) => progress.get(key).solved).length;
    lesson.toggleAttribute("data-solved", solved === keys.length);
    lesson.querySelector(".tally")?.replaceChildren(`${solved} of ${keys.length} solved`);
  }
}

function withCode(message: string): (string | HTMLElement)[] {
  return message
    .split("`")
    .map((part, index) => (index % 2 ? Object.assign(document.createElement("code"), { textContent: part }) : part));
}

function connect(exercise: HTMLElement): void {
  const key = exercise.dataset.key!;
  const explorer = exercise.querySelector<Explorer>("ptx-explorer")!;
  const status = exercise.querySelector<HTMLElement>(".verdict")!;
  const startOver = exercise.querySelector<HTMLElement>(".start-over");
  const bringBack = exercise.querySelector<HTMLElement>(".bring-back");
  const start = explorer.text;
  /** The student's code as this tab last showed it. */
  let shown: string | undefined;

  const say = (verdict?: Verdict): void => {
    status.replaceChildren(...withCode(verdict?.message ?? ""));
    status.toggleAttribute("data-passed", verdict?.passed ?? false);
  };
  const showWork = (): void => {
    const { text, earlier } = progress.get(key);
    shown = text;
    if (bringBack) {
      bringBack.hidden = earlier.length === 0;
      bringBack.textContent = text === undefined ? "Undo start over" : "Earlier attempt";
    }
    if ((text ?? start) === explorer.text) return;
    explorer.text = text ?? start;
    say();
  };

  explorer.addEventListener("ptx-change", () => {
    const [work, text] = [progress.get(key), explorer.text === start ? undefined : explorer.text];
    // Code that another tab has stored, and this one has not shown yet, is not what was edited.
    progress.set(key, work.text === shown ? { ...work, text } : withText(work, text));
    showWork();
    say();
  });
  startOver?.addEventListener("click", () => {
    const work = progress.get(key);
    if (work.text !== undefined) progress.set(key, withText(work, undefined), () => confirm(NO_UNDO));
    showWork();
  });
  bringBack?.addEventListener("click", () => {
    progress.set(key, withEarlierText(progress.get(key)));
    showWork();
    if (bringBack.hidden) startOver?.focus();
  });
  exercise.querySelector(".check")!.addEventListener("click", async () => {
    const verdict = await explorer
      .judge(exercise.dataset.exercise!)
      .catch((): Verdict => ({ passed: false, message: "The checker could not be loaded. Reload the page to try again." }));
    say(verdict);
    if (verdict.passed) progress.set(key, { ...progress.get(key), solved: true });
    showProgress();
    status.scrollIntoView({ block: "nearest" });
  });
  progress.watch(showWork);
}

// Left to itself, the element scrolls a long text. A lesson shows more, since a kernel ends with its point.
for (const explorer of all("ptx-explorer")) {
  explorer.style.setProperty("--lines", String(explorer.textContent.split("\n").length));
}
progress.watch(showProgress);
void customElements.whenDefined("ptx-explorer").then(() => all(".exercise").forEach(connect));

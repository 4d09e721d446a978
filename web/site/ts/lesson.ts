// Checks a lesson's exercises, and shows the student's progress there and in the index.
import { Progress } from "./lesson/progress";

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

const all = (selector: string): HTMLElement[] => [...document.querySelectorAll<HTMLElement>(selector)];

const progress = new Progress(() => {
  for (const notice of all(".unsaved")) notice.hidden = false;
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
  const start = explorer.text;

  const say = (verdict?: Verdict): void => {
    status.replaceChildren(...withCode(verdict?.message ?? ""));
    status.toggleAttribute("data-passed", verdict?.passed ?? false);
  };
  const showStoredText = (): void => {
    const text = progress.get(key).text ?? start;
    if (text === explorer.text) return;
    explorer.text = text;
    say();
  };

  explorer.addEventListener("ptx-change", () => {
    progress.update(key, { text: explorer.text === start ? undefined : explorer.text });
    say();
  });
  exercise.querySelector(".reset")?.addEventListener("click", () => {
    progress.update(key, { text: undefined });
    showStoredText();
  });
  exercise.querySelector(".check")!.addEventListener("click", async () => {
    const verdict = await explorer
      .judge(exercise.dataset.exercise!)
      .catch((): Verdict => ({ passed: false, message: "The checker could not be loaded. Reload the page to try again." }));
    say(verdict);
    if (verdict.passed) progress.update(key, { solved: true });
    showProgress();
  });
  progress.watch(showStoredText);
}

// Left to itself, the element scrolls a long text. A lesson shows more, since a kernel ends with its point.
for (const explorer of all("ptx-explorer")) {
  explorer.style.setProperty("--lines", String(explorer.textContent.split("\n").length));
}
progress.watch(showProgress);
void customElements.whenDefined("ptx-explorer").then(() => all(".exercise").forEach(connect));

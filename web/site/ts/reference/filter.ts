// The index's filters. The address keeps their state, as in `?target=sm_90a` or `?target=sm_80&all&runs`.

const all = (selector: string, within: ParentNode = document): HTMLElement[] => [...within.querySelectorAll<HTMLElement>(selector)];

export function connectFilter(controls: HTMLElement): void {
  const select = controls.querySelector("select")!;
  const onlyNew = controls.querySelector<HTMLInputElement>("[name=adds]")!;
  const onlyRunnable = controls.querySelector<HTMLInputElement>("[name=runs]")!;
  const status = controls.querySelector("[role=status]")!;

  function apply(): void {
    const target = select.value;
    const shown = new Set<string>();
    for (const item of all("li[data-has]")) {
      const targets = (onlyNew.checked ? item.dataset.adds : item.dataset.has) ?? "";
      const lacksTarget = target !== "" && !targets.split(" ").includes(target);
      item.hidden = lacksTarget || (onlyRunnable.checked && !("runs" in item.dataset));
      if (!item.hidden) shown.add(item.querySelector("a")!.href);
    }
    for (const gains of all(".gains")) gains.hidden = !onlyNew.checked || gains.dataset.target !== target;
    for (const section of all("section.class")) {
      section.hidden = all("li:not([hidden])", section).length === 0;
      document.querySelector(`.sections a[href="#${section.querySelector("h2")!.id}"]`)!.parentElement!.hidden = section.hidden;
    }
    onlyNew.disabled = target === "";
    const count = `${shown.size} instruction${shown.size === 1 ? "" : "s"}`;
    const subject = target ? `${target} ${onlyNew.checked ? "adds or extends" : "has"}` : "PTX has";
    status.textContent = onlyRunnable.checked ? `${subject} ${count} that can be run.` : target && `${subject} ${count}.`;
  }

  const asked = new URLSearchParams(location.search);
  select.selectedIndex = Math.max(0, [...select.options].findIndex((option) => option.value === asked.get("target")));
  onlyNew.checked = !asked.has("all");
  onlyRunnable.checked = asked.has("runs");
  apply();
  controls.addEventListener("change", () => {
    apply();
    const query = [select.value && `target=${select.value}${onlyNew.checked ? "" : "&all"}`, onlyRunnable.checked && "runs"].filter(Boolean);
    history.replaceState(null, "", query.length > 0 ? `?${query.join("&")}` : location.pathname);
  });
}

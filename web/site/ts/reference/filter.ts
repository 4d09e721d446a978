// The index's filter by target. The address keeps its state, as in `?target=sm_90a` or `?target=sm_80&all`.

const all = (selector: string, within: ParentNode = document): HTMLElement[] => [...within.querySelectorAll<HTMLElement>(selector)];

export function connectFilter(controls: HTMLElement): void {
  const select = controls.querySelector("select")!;
  const onlyNew = controls.querySelector("input")!;
  const status = controls.querySelector("[role=status]")!;

  function apply(): void {
    const target = select.value;
    const shown = new Set<string>();
    for (const item of all("li[data-has]")) {
      const targets = (onlyNew.checked ? item.dataset.adds : item.dataset.has) ?? "";
      item.hidden = target !== "" && !targets.split(" ").includes(target);
      if (!item.hidden) shown.add(item.querySelector("a")!.href);
    }
    for (const gains of all(".gains")) gains.hidden = !onlyNew.checked || gains.dataset.target !== target;
    for (const section of all("section.class")) {
      section.hidden = all("li:not([hidden])", section).length === 0;
      document.querySelector(`.sections a[href="#${section.querySelector("h2")!.id}"]`)!.parentElement!.hidden = section.hidden;
    }
    onlyNew.disabled = target === "";
    const count = `${shown.size} instruction${shown.size === 1 ? "" : "s"}`;
    status.textContent = target && `${target} ${onlyNew.checked ? "adds or extends" : "has"} ${count}.`;
  }

  const asked = new URLSearchParams(location.search);
  select.selectedIndex = Math.max(0, [...select.options].findIndex((option) => option.value === asked.get("target")));
  onlyNew.checked = !asked.has("all");
  apply();
  controls.addEventListener("change", () => {
    apply();
    history.replaceState(null, "", select.value ? `?target=${select.value}${onlyNew.checked ? "" : "&all"}` : location.pathname);
  });
}

// CodeMirror would add a <style> element, which a strict Content-Security-Policy refuses. It allows adopted sheets.
import { StyleModule } from "style-mod";

const sheets = new Map<StyleModule | string, CSSStyleSheet>();

function sheetOf(rules: StyleModule | string): CSSStyleSheet {
  let sheet = sheets.get(rules);
  if (!sheet) {
    sheet = new CSSStyleSheet();
    sheet.replaceSync(typeof rules === "string" ? rules : rules.getRules());
    sheets.set(rules, sheet);
  }
  return sheet;
}

/** Gives an element's document or shadow root the rules that came with a part of the explorer. */
export function adoptRules(element: Element, rules: string): void {
  const [{ adoptedStyleSheets: adopted }, sheet] = [element.getRootNode() as Partial<DocumentOrShadowRoot>, sheetOf(rules)];
  if (!adopted?.includes(sheet)) adopted?.push(sheet);
}

StyleModule.mount = (root: DocumentOrShadowRoot, modules: StyleModule | readonly StyleModule[]): void => {
  const wanted = [modules].flat().map(sheetOf);
  // They go first, so that the explorer's own rules win a tie.
  root.adoptedStyleSheets = [...wanted, ...root.adoptedStyleSheets.filter((sheet) => !wanted.includes(sheet))];
};

// CodeMirror would add a <style> element, which a strict Content-Security-Policy refuses. It allows adopted sheets.
import { StyleModule } from "style-mod";

const sheets = new WeakMap<StyleModule, CSSStyleSheet>();

function sheetOf(module: StyleModule): CSSStyleSheet {
  let sheet = sheets.get(module);
  if (!sheet) {
    sheet = new CSSStyleSheet();
    sheet.replaceSync(module.getRules());
    sheets.set(module, sheet);
  }
  return sheet;
}

StyleModule.mount = (root: DocumentOrShadowRoot, modules: StyleModule | readonly StyleModule[]): void => {
  const wanted = [modules].flat().map(sheetOf);
  // They go first, so that the explorer's own rules win a tie.
  root.adoptedStyleSheets = [...wanted, ...root.adoptedStyleSheets.filter((sheet) => !wanted.includes(sheet))];
};

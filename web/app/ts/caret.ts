import { EditorView } from "@codemirror/view";

/**
 * When a mark moves beside the caret, CodeMirror moves elements about and leaves the caret between two of them. Chromium
 * then reports the right place, but types at another. Within a text node it does not go astray.
 */
export const steadyCaret = EditorView.updateListener.of(({ view, state: { selection } }) => {
  if (!view.hasFocus || view.compositionStarted || !selection.main.empty) return;
  const drawn = (view.root as Partial<Document>).getSelection?.();
  if (!drawn?.isCollapsed || drawn.anchorNode instanceof Text) return;
  const { head } = selection.main;
  const { node, offset } = view.domAtPos(head, head === view.state.doc.lineAt(head).from ? 1 : -1);
  if (node instanceof Text) drawn.collapse(node, offset);
});

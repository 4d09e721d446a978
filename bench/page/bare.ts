// The peer: CodeMirror with line numbers and undo, which opens a file as the explorer does.
import { defaultKeymap, history } from "@codemirror/commands";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";

const extensions = [lineNumbers(), history(), keymap.of(defaultKeymap), EditorView.theme({ "&": { height: "640px" } })];
const view = new EditorView({ parent: document.body, extensions });
const input = Object.assign(document.createElement("input"), { type: "file" });
input.addEventListener("change", async () => view.setState(EditorState.create({ doc: await input.files?.[0]?.text(), extensions })));
document.body.append(input);

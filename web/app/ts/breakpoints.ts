import { RangeSet, StateEffect, StateField, type EditorState, type Extension, type TransactionSpec } from "@codemirror/state";
import { GutterMarker, gutterLineClass, lineNumbers } from "@codemirror/view";
import type { Host } from "./host";

/** A class on the numbers of some lines, which the host chooses. */
export class GutterMark {
  readonly extension: StateField<RangeSet<GutterMarker>>;
  readonly #move = StateEffect.define<Uint32Array>();

  constructor(className: string) {
    const marker = new (class extends GutterMarker {
      override elementClass = className;
    })();
    this.extension = StateField.define<RangeSet<GutterMarker>>({
      create: () => RangeSet.empty,
      update: (marked, { effects, changes, newDoc }) => {
        const positions = effects.find((effect) => effect.is(this.#move))?.value as Uint32Array | undefined;
        if (!positions) return marked.map(changes);
        return RangeSet.of(Array.from(positions, (position) => marker.range(newDoc.lineAt(position).from)), true);
      },
      provide: (field) => gutterLineClass.from(field),
    });
  }

  /** Nothing, if it is nowhere and stays so. */
  moveTo(state: EditorState, positions: Uint32Array): TransactionSpec | undefined {
    return positions.length + state.field(this.extension).size > 0 ? { effects: this.#move.of(positions) } : undefined;
  }
}

/** Line numbers, on which a click sets or clears a breakpoint. */
export function breakpointGutter(host: Host): Extension {
  return lineNumbers({
    domEventHandlers: {
      click(_view, line): boolean {
        host.toggleBreakpoint(line.from, line.to);
        return true;
      },
    },
  });
}

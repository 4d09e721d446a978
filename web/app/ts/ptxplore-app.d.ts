// What wasm-bindgen generates from web/app/src/handle.rs.
import type { Range } from "./host";

export default function init(): Promise<unknown>;

export interface Options {
  /** The address of the site's root, with its final slash. */
  site: string;
  embedded?: { panes: string[]; readonly: boolean; launch: string | null };
}

/** An edit by the user, a new selection, work that is not just a link's, or a wish to load the page afresh. */
export type HostEvent = "change" | "select" | "open" | "reload";

export class Handle {
  constructor(root: HTMLElement, options: Options, listener: (event: HostEvent) => void, lasting?: Storage, perTab?: Storage);
  /** Opens what the user had open last. */
  restore(): void;
  openBlank(): void;
  /** Tells whether the fragment was meant as a share link. */
  openLink(fragment: string): boolean;
  openText(name: string, text: string): void;
  openFile(file: File): void;
  isOpening(): boolean;
  text(): string;
  selection(): Range | undefined;
  judge(exercise: string): Promise<{ passed: boolean; message: string }>;
  free(): void;
}

// What wasm-bindgen generates from web/app/src/lib.rs.
export default function init(): Promise<unknown>;
export function mount(root: HTMLElement, lasting: Storage | undefined, perTab: Storage | undefined): void;

/** A file's text. It goes to the wasm as bytes, because a string is copied there one character at a time. */
export function readAsUtf8(file: Blob): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve(new TextEncoder().encode(reader.result as string)));
    reader.addEventListener("error", () => reject(reader.error));
    reader.readAsText(file);
  });
}

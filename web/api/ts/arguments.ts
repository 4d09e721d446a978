const COUNT = { wanted: "a whole number from 1", accepts: (value: unknown) => Number.isInteger(value) && Number(value) >= 1 };
const NAME = { wanted: "a string", accepts: (value: unknown) => typeof value === "string" };
const SWITCH = { wanted: "true or false", accepts: (value: unknown) => typeof value === "boolean" };
// The core checks the numbers of a launch.
const EXTENT = { wanted: "a number or an array", accepts: (value: unknown) => typeof value === "number" || Array.isArray(value) };

const OPTIONS = {
  module: COUNT,
  max_steps: COUNT,
  function: NAME,
  kernel: NAME,
  compact: SWITCH,
  profile: SWITCH,
  grid: EXTENT,
  block: EXTENT,
  cluster: EXTENT,
  shared_bytes: { wanted: "a number", accepts: (value: unknown) => typeof value === "number" },
  args: { wanted: "an array", accepts: Array.isArray },
  launch: { wanted: "an object", accepts: (value: unknown) => typeof value === "object" && value !== null },
};

/** Throws a `TypeError` unless `text` is a string and `options` has only good values of the `known` options. */
export function checkArguments(caller: string, text: unknown, options: unknown, known: (keyof typeof OPTIONS)[]): void {
  const refusal = (reason: string): TypeError => new TypeError(`${caller}: ${reason}`);
  if (typeof text !== "string") {
    const isBytes = ArrayBuffer.isView(text) || text instanceof ArrayBuffer;
    throw refusal(`the text must be a string, not ${describe(text)}${isBytes ? "; decode it with TextDecoder" : ""}`);
  }
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw refusal(`the options must be an object, not ${describe(options)}`);
  }
  const unknown = Object.keys(options).find((key) => !known.some((name) => name === key));
  if (unknown !== undefined) {
    throw refusal(`there is no option \`${unknown}\`; it takes ${known.map((name) => `\`${name}\``).join(known.length > 2 ? ", " : " and ")}`);
  }
  for (const name of known) {
    const value: unknown = Reflect.get(options, name);
    if (value !== undefined && !OPTIONS[name].accepts(value)) {
      throw refusal(`\`${name}\` must be ${OPTIONS[name].wanted}, not ${describe(value)}`);
    }
  }
}

function describe(value: unknown): string {
  if (value === undefined || value === null || typeof value === "number") return String(value);
  if (typeof value !== "object") return `a ${typeof value}`;
  return `an object (${value.constructor?.name ?? "of no class"})`;
}

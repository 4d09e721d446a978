// The calls whose WebAssembly is loaded on first use.
import { checkArguments } from "./arguments.js";
import { engine } from "./engine.js";
import { encode } from "./launch.js";
import type { AccessReport, Anatomy, Diff, FunctionOptions, LaunchOptions, Options, RunOptions, RunReport } from "./types/index.js";

const load = async () => engine((await import("./kernels-wasm.js")).default);
let loaded: Awaited<ReturnType<typeof load>> | undefined;

/** A download that fails is tried again by the next call. */
const kernels = async () => (loaded ??= await load());

/** A run that faulted or met a hazard. The arrays are as the kernel left them. */
export class RunError extends Error {
  override readonly name = "RunError";
  readonly report: RunReport;

  constructor(report: RunReport, text: string) {
    const lines = text.split(/\r\n?|\n/);
    const described = [report.fault ?? [], report.warnings].flat().map(({ kind, message, site, other }) => {
      const quoted = [site, other ?? []].flat().map(({ line }) => `\n  ${line} | ${lines[line - 1]?.trim().slice(0, 200)}`);
      return `${kind}: ${message}${quoted.join("")}`;
    });
    super(described.join("\n"));
    this.report = report;
  }
}

/**
 * Runs a kernel with every hazard check. Its arrays change in place.
 * @throws {RunError} If it faults or has a hazard.
 * @throws {TypeError} If the launch does not fit the kernel.
 * @throws {SyntaxError} If the kernel has an error.
 */
export async function run(text: string, options: RunOptions): Promise<RunReport> {
  checkArguments("run", text, options, ["module", "kernel", "grid", "block", "cluster", "shared_bytes", "args", "profile", "max_steps"]);
  const { module, kernel, profile = false, max_steps, ...launch } = options;
  const call = await kernels();
  const { json, memory, writeBack } = encode(launch);
  // The arrays grow the instance's memory, so it is not kept.
  const [report, isClean] = call(undefined, (wasm) => wasm.run(text, module, kernel, json, memory, profile, max_steps));
  writeBack();
  const { buffers: _, variables: __, ...result } = report as RunReport & { buffers: unknown; variables: unknown };
  if (!isClean) throw new RunError(result, text);
  return result;
}

const launchJson = ({ launch }: LaunchOptions): string | undefined => launch && encode(launch, { hasContents: false }).json;

/** Judges each memory access without a run: its address, and its sectors or bank conflicts. */
export async function accesses(text: string, options: LaunchOptions = {}): Promise<AccessReport> {
  checkArguments("accesses", text, options, ["module", "function", "launch"]);
  const json = launchJson(options);
  return (await kernels())(text, (wasm) => wasm.accesses(text, options.module, options.function, json));
}

/** Says which warps of a kernel do what, what lies where in shared memory, and who waits for whom. */
export async function anatomy(text: string, options: LaunchOptions = {}): Promise<Anatomy> {
  checkArguments("anatomy", text, options, ["module", "function", "launch"]);
  const json = launchJson(options);
  return (await kernels())(text, (wasm) => wasm.anatomy(text, options.module, options.function, json));
}

/** Gives a module as CUDA C++. */
export async function lift(text: string, options: FunctionOptions = {}): Promise<string> {
  checkArguments("lift", text, options, ["module", "function"]);
  return (await kernels())(text, (wasm) => wasm.lift(text, options.module, options.function));
}

/** Compares two builds, ignoring comments, debug information and numbering. */
export async function diff(old: string, now: string, options: Options = {}): Promise<Diff> {
  for (const text of [old, now]) checkArguments("diff", text, options, ["module"]);
  return (await kernels())(old.length > now.length ? old : now, (wasm) => wasm.diff(old, now, options.module));
}

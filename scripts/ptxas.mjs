import { spawnSync } from "node:child_process";

/**
 * Runs the `ptxas` on PATH, or the one that PTXAS names.
 * @param {...string} args
 */
export function ptxas(...args) {
  const run = spawnSync(process.env.PTXAS ?? "ptxas", args, { encoding: "utf8" });
  if (run.error) {
    console.error("error: ptxas is needed. Put it on PATH, or name it in PTXAS.");
    process.exit(2);
  }
  return run;
}

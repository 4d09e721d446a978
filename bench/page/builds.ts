// The built sites that are measured: dist/, and that of another checkout if PTXPLORE_BASELINE names one.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

export interface Build {
  name: string;
  folder: string;
  port: number;
  url: string;
}

const FIRST_PORT = Number(process.env.PTXPLORE_PORT ?? 8918);

const build = (name: string, folder: string, port: number): Build => ({ name, folder, port, url: `http://127.0.0.1:${port}/` });

export const current = build("this build", fileURLToPath(new URL("../../dist", import.meta.url)), FIRST_PORT);

const baseline = process.env.PTXPLORE_BASELINE;
export const builds = baseline ? [current, build("baseline", resolve(baseline, "dist"), FIRST_PORT + 1)] : [current];

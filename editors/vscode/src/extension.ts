// Starts `ptxplore lsp` for PTX files. Every feature comes from that server.

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { promisify } from "node:util";
import { commands, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

const SETTING = "ptxplore.path";

/** In the workspace's folder, a relative path would find a program that came with the workspace. So would any name on Windows. */
const OPTIONS = { cwd: homedir() };

let client: LanguageClient | undefined;
/** Starts and stops take turns, so that two quick changes of the setting leave one server. */
let turn = Promise.resolve();

export function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    commands.registerCommand("ptxplore.restart", restart),
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration(SETTING) && restart()),
  );
  return restart();
}

export function deactivate(): Promise<void> {
  return (turn = turn.then(stop));
}

function restart(): Promise<void> {
  return (turn = turn.then(stop).then(start));
}

async function stop(): Promise<void> {
  // A server that has died cannot be stopped, and need not be.
  await client?.dispose().catch(() => {});
  client = undefined;
}

async function start(): Promise<void> {
  const command = workspace.getConfiguration().get<string>(SETTING) || "ptxplore";
  try {
    await promisify(execFile)(command, ["lsp", "--help"], { ...OPTIONS, timeout: 10_000 });
  } catch (error) {
    void reportMissing(command, error as NodeJS.ErrnoException);
    return;
  }
  client = new LanguageClient(
    "ptxplore",
    "PTX Explorer",
    { command, args: ["lsp"], options: OPTIONS },
    { documentSelector: [{ language: "ptx" }] },
  );
  // The client shows its own failures.
  await client.start().catch(() => {});
}

async function reportMissing(command: string, error: NodeJS.ErrnoException): Promise<void> {
  const problem = error.code === "ENOENT" ? `"${command}" was not found` : `"${command} lsp" does not run`;
  const advice = `Install a current ptxplore and put it on PATH, or set ${SETTING} to its absolute path.`;
  if (await window.showErrorMessage(`PTX Explorer: ${problem}. ${advice}`, "Open Setting")) {
    await commands.executeCommand("workbench.action.openSettings", SETTING);
  }
}

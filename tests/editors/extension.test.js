// The .vsix that `./x extension` packs. VS Code itself is not run: the bundle gets a stand-in for its API.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { compileFunction } from "node:vm";
import { strFromU8, unzipSync } from "fflate";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url));
const files = unzipSync(read("editors/vscode/build/ptx-explorer.vsix"));
const packed = (path) => strFromU8(files[`extension/${path}`]);
const manifest = JSON.parse(packed("package.json"));

test("the archive holds the bundle, its licences and nothing else", () => {
  const own = ["build/LICENSE.txt", "build/extension.js", "language-configuration.json", "package.json", "readme.md"];
  const expected = ["[Content_Types].xml", "extension.vsixmanifest", ...own.map((path) => `extension/${path}`)];
  assert.deepEqual(Object.keys(files).toSorted(), expected);
  assert.match(packed("build/LICENSE.txt"), /==== PTX Explorer.*==== vscode-languageclient ====/s);
  assert.equal(manifest.version, read("Cargo.toml").toString().match(/^version = "(.*)"/m)[1]);
});

test("an untrusted workspace can change no setting", () => {
  const settings = Object.keys(manifest.contributes.configuration.properties);
  assert.deepEqual(manifest.capabilities.untrustedWorkspaces.restrictedConfigurations, settings);
});

test("a word is a name, an opcode or one modifier", () => {
  const { wordPattern } = JSON.parse(packed("language-configuration.json"));
  const words = "$L__BB0_1: ld.shared::cta.b32 %r1, [a+4];".match(new RegExp(wordPattern, "g"));
  assert.deepEqual(words, ["$L__BB0_1", "ld", ".shared::cta", ".b32", "%r1", "a", "4"]);
});

test("a missing program is reported with the way out", async () => {
  const messages = [];
  const api = {
    commands: { registerCommand() {} },
    window: { showErrorMessage: (message) => void messages.push(message) },
    workspace: { onDidChangeConfiguration() {}, getConfiguration: () => ({ get: () => "/missing/ptxplore" }) },
  };
  // The language client extends many of the API's classes as it loads.
  const vscode = new Proxy(api, { get: (known, name) => known[name] ?? Object });
  const [module, require] = [{ exports: {} }, createRequire(import.meta.url)];
  const load = compileFunction(packed(manifest.main.replace("./", "")), ["module", "exports", "require"]);
  load(module, module.exports, (name) => (name === "vscode" ? vscode : require(name)));

  await module.exports.activate({ subscriptions: [] });
  assert.equal(messages.length, 1);
  assert.match(messages[0], /"\/missing\/ptxplore" was not found.*set ptxplore\.path/);
  await module.exports.deactivate();
});

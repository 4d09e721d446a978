// The crates, as Cargo gets them from a repository or an archive.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { checkout, fixture, fixturePath, installPackage, run, scratch } from "./support.js";

// The checkout's target folder has the dependencies compiled already. Our own crates are compiled anew, cheaply.
const { target_directory, packages } = JSON.parse(run(checkout, "cargo", "metadata", "--locked", "--format-version=1", "--no-deps"));
const quickly = [
  `--target-dir=${target_directory}`,
  "--config=profile.dev.package.ptxplore-core.opt-level=0",
  "--config=profile.dev.package.ptxplore-core.debug=false",
  "--config=build.incremental=false",
];

/** A new repository with the working tree as its one commit, whatever the state of the checkout's own. */
function snapshot() {
  const folder = scratch();
  const git = (...args) => run(folder, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args);
  git("init");
  git(`--work-tree=${checkout}`, "add", "--all", checkout);
  git("commit", "--no-gpg-sign", "--no-verify", "--message=Snapshot");
  git("checkout", "--", ".");
  return folder;
}

const repository = snapshot();

after(() => {
  // Cargo keeps a clone of every repository that it has installed from.
  const cache = join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "git");
  for (const folder of [join(cache, "db"), join(cache, "checkouts")].filter(existsSync)) {
    const clones = readdirSync(folder).filter((name) => name.startsWith(`${basename(repository)}-`));
    for (const clone of clones) rmSync(join(folder, clone), { recursive: true });
  }
});

test("cargo install --git gives a ptxplore whose results are the JavaScript package's", async () => {
  const root = scratch();
  const url = pathToFileURL(repository).href;
  run(root, "cargo", "install", "--git", url, "ptxplore", "--debug", "--locked", "--root", root, ...quickly);
  const ptxplore = (...args) => run(root, join(root, "bin/ptxplore"), ...args);
  const json = (...args) => JSON.parse(ptxplore(...args, "--format=json"));
  const { ptx } = await installPackage();

  const [file, text] = [fixturePath("nvcc/calls.sm_80.ptx"), fixture("nvcc/calls.sm_80.ptx")];
  assert.match(ptxplore("check", file), /no errors/);
  assert.equal(ptx.format(text), ptxplore("fmt", file));
  assert.deepEqual(ptx.stats(text), json("stats", file));
  assert.deepEqual(ptx.cfg(text), json("cfg", file));
  assert.deepEqual(ptx.explain("add.s32 a, b, 1").instructions, [json("explain", "add.s32 a, b, 1")]);
  writeFileSync(join(root, "snippet.ptx"), "@!p add.s32 a, b, -1;");
  assert.deepEqual(ptx.parse("@!p add.s32 a, b, -1;").modules, json("ast", "snippet.ptx").modules);
});

test("the core compiles from its cargo package archive", () => {
  const folder = scratch();
  const crate = `ptxplore-core-${packages.find(({ name }) => name === "ptxplore-core").version}`;
  run(repository, "cargo", "package", "--package=ptxplore-core", "--locked", "--no-verify", "--offline", `--target-dir=${folder}`);
  // Without -m the files would have the archive's old date, and Cargo would take an earlier build as fresh.
  run(folder, "tar", "-xmzf", `package/${crate}.crate`);
  const unpacked = join(folder, crate);
  for (const licence of ["LICENSE-MIT", "LICENSE-APACHE"]) {
    assert.deepEqual(readFileSync(join(unpacked, licence)), readFileSync(join(checkout, licence)));
  }
  assert.match(readFileSync(join(unpacked, "README.md"), "utf8"), /^# ptxplore-core/);
  // A check runs the build script and reads every source, so it finds any file that the archive lacks.
  run(unpacked, "cargo", "check", "--locked", "--all-features", "--offline", ...quickly);
});

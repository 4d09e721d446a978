//! Running the binary in the fixtures' folder.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

pub const CLEAN: &str = "corpus/pasted/clean.ptx";
pub const DUMP: &str = "corpus/pasted/cuobjdump-dump.txt";
pub const HEADER: &str = ".version 8.0\n.target sm_80\n";

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ptxplore"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures"));
    command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR").args(arguments);
    command
}

pub fn run(arguments: &[&str]) -> Run {
    run_on(arguments, "")
}

pub fn run_on(arguments: &[&str], input: &str) -> Run {
    finish(command(arguments), input)
}

pub fn finish(command: Command, input: &str) -> Run {
    let output = assert_cmd::Command::from_std(command).write_stdin(input).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code().expect("ended by a signal"), stdout, stderr }
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

//! Errors in lessons, which stop the build.

use anyhow::anyhow;

pub const FOLDER: &str = "public/lessons";

/// What is wrong with a lesson, and on which line of its file.
#[derive(Debug)]
pub struct LessonError {
    pub line: usize,
    pub message: String,
}

impl LessonError {
    pub fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }

    pub fn in_file(self, file: &str) -> anyhow::Error {
        anyhow!("{FOLDER}/{file}:{}: {}", self.line, self.message)
    }
}

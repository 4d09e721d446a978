//! Data files as trees of lines, nested by indentation.

use std::{fs, path::Path, rc::Rc};

/// An error is a whole message that starts with a file and a line.
pub type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Debug)]
pub struct Line {
    /// `file:line`
    pub place: Rc<str>,
    pub text: String,
    pub children: Vec<Line>,
}

impl Line {
    pub fn error(&self, message: impl std::fmt::Display) -> String {
        format!("{}: {message}", self.place)
    }

    pub fn keyword(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }

    /// The text after the keyword.
    pub fn rest(&self) -> &str {
        self.text[self.keyword().len()..].trim_start()
    }

    /// The text after `keyword` on the last child that starts with it.
    pub fn property(&self, keyword: &str) -> Option<&str> {
        self.children.iter().rfind(|child| child.keyword() == keyword).map(Self::rest)
    }

    pub fn required(&self, keyword: &str) -> Result<&str> {
        self.property(keyword).ok_or_else(|| self.error(format!("`{keyword}` is missing")))
    }
}

pub fn read(path: &Path) -> Result<Vec<Line>> {
    let text = fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(parse(&path.display().to_string(), &text))
}

/// Every `.isa` file of a folder, in the order of their names.
pub fn read_folder(folder: &Path) -> Result<Vec<Vec<Line>>> {
    let entries = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "isa"));
    paths.sort();
    paths.iter().map(|path| read(path)).collect()
}

fn parse(file: &str, text: &str) -> Vec<Line> {
    let mut flat: Vec<(usize, Line)> = Vec::new();
    for (index, raw) in text.lines().enumerate() {
        let words = raw.split_whitespace().collect::<Vec<_>>().join(" ");
        match flat.last_mut() {
            _ if words.is_empty() || words.starts_with('#') => {}
            Some((_, last)) if last.text.ends_with('\\') => {
                last.text.pop();
                last.text.push_str(&words);
            }
            _ => {
                let place = format!("{file}:{}", index + 1).into();
                flat.push((
                    raw.len() - raw.trim_start().len(),
                    Line { place, text: words, children: Vec::new() },
                ));
            }
        }
    }
    nest(&mut flat.into_iter().peekable(), None)
}

fn nest(
    lines: &mut std::iter::Peekable<impl Iterator<Item = (usize, Line)>>,
    parent: Option<usize>,
) -> Vec<Line> {
    let mut siblings = Vec::new();
    while let Some((indent, mut line)) = lines.next_if(|(indent, _)| Some(*indent) > parent) {
        line.children = nest(lines, Some(indent));
        siblings.push(line);
    }
    siblings
}

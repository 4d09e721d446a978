//! The notation in which a lesson describes an instruction and its inputs. See `docs/lessons.md`.

use std::str::FromStr;

use ptxplore_core::isa::Opcode;
use serde::{Deserialize, Serialize};

/// Parsing and matching both recurse over the nesting.
const DEEPEST: usize = 24;

/// A description such as `st.global(a: ..out, b: mul.f32(ld.global, 0.5))`. It travels as its text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    text: String,
    pub(super) test: Test,
}

/// A question about the values that an operand may hold.
#[derive(Clone, Debug)]
pub(super) enum Test {
    Anything,
    Number(f64),
    /// A parameter, variable, function or special register.
    Name(String),
    Instruction {
        mnemonic: String,
        inputs: Vec<Input>,
    },
    /// Asked of the values, and of all that they are computed from.
    Upstream(Box<Test>),
    Not(Box<Test>),
    Both(Box<[Test; 2]>),
    Either(Box<[Test; 2]>),
}

#[derive(Clone, Debug)]
pub(super) struct Input {
    /// An operand's name in its form, or `if`, `unless` or `offset`. Without one, any operand will do.
    pub name: Option<String>,
    pub test: Test,
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parser = Parser { rest: text.trim() };
        let test = parser.either(0)?;
        if !parser.rest.is_empty() {
            return Err(parser.expected("the end of the pattern"));
        }
        Ok(Self { text: text.trim().into(), test })
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.text
    }
}

struct Parser<'a> {
    /// Never starts with a space.
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn either(&mut self, depth: usize) -> Result<Test, String> {
        let first = self.both(depth)?;
        Ok(if self.eat("|") { Test::Either(Box::new([first, self.either(depth + 1)?])) } else { first })
    }

    fn both(&mut self, depth: usize) -> Result<Test, String> {
        let first = self.single(depth)?;
        Ok(if self.eat("&") { Test::Both(Box::new([first, self.both(depth + 1)?])) } else { first })
    }

    fn single(&mut self, depth: usize) -> Result<Test, String> {
        if depth > DEEPEST {
            Err("the pattern is nested too deeply".into())
        } else if self.eat("..") {
            Ok(Test::Upstream(Box::new(self.single(depth + 1)?)))
        } else if self.eat("!") {
            Ok(Test::Not(Box::new(self.single(depth + 1)?)))
        } else if self.eat("(") {
            let inner = self.either(depth + 1)?;
            self.close().map(|()| inner)
        } else {
            self.atom(depth)
        }
    }

    fn atom(&mut self, depth: usize) -> Result<Test, String> {
        let word = self.word();
        if word.is_empty() {
            Err(self.expected("an instruction, a name or a number"))
        } else if word == "_" {
            Ok(Test::Anything)
        } else if word.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
            // The wasm already holds this parser, and `str::parse` would add a second.
            serde_json::from_str(word)
                .map(Test::Number)
                .map_err(|_| format!("`{word}` is not a decimal number"))
        } else if is_mnemonic(word) {
            Ok(Test::Instruction { mnemonic: word.into(), inputs: self.inputs(depth)? })
        } else if self.rest.starts_with('(') || word.contains(['.', '/']) && !word.starts_with('%') {
            Err(format!("`{word}` is not an instruction"))
        } else {
            Ok(Test::Name(word.into()))
        }
    }

    fn inputs(&mut self, depth: usize) -> Result<Vec<Input>, String> {
        let mut inputs = Vec::new();
        while self.eat(if inputs.is_empty() { "(" } else { "," }) {
            let mut ahead = Parser { rest: self.rest };
            let name = Some(ahead.word()).filter(|_| ahead.eat(":")).map(String::from);
            if name.is_some() {
                self.rest = ahead.rest;
            }
            inputs.push(Input { name, test: self.either(depth + 1)? });
        }
        if !inputs.is_empty() {
            self.close()?;
        }
        Ok(inputs)
    }

    fn word(&mut self) -> &'a str {
        let is_lone_colon = |at: usize| !self.rest[..at].ends_with(':') && !self.rest[at..].starts_with("::");
        let end = self.rest.char_indices().find(|&(at, letter)| match letter {
            ':' => is_lone_colon(at),
            _ => !letter.is_ascii_alphanumeric() && !"_$%./-".contains(letter),
        });
        let (word, rest) = self.rest.split_at(end.map_or(self.rest.len(), |(at, _)| at));
        self.rest = rest.trim_start();
        word
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn close(&mut self) -> Result<(), String> {
        if self.eat(")") { Ok(()) } else { Err(self.expected("`)`")) }
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("expected {what}, but the pattern ends"),
            rest => format!("expected {what} before `{rest}`"),
        }
    }
}

fn is_mnemonic(word: &str) -> bool {
    let first_word = |text: &'static str| text.split('.').next().unwrap_or_default();
    let mut opcodes = word.split('.').next().unwrap_or_default().split('/');
    opcodes.all(|name| Opcode::ALL.iter().any(|opcode| first_word(opcode.name()) == name))
}

//! Statements of C in a body, each of which gets one error that says how PTX does the same.

use alloc::format;

use super::cursor::Parser;
use crate::{
    Code, Diagnostic,
    syntax::{Field, Kind, constant::WARP_SIZE_NAME, lexer::Lexeme},
};

pub(super) const ASSIGNMENT_HELP: &str =
    "PTX has no `=`: the result is the first operand, as in `add.s32 %r1, %r2, 1;` or `mov.b32 %r1, 0;`";

/// More tokens than the left side of a likely assignment has.
const MOST_TOKENS_READ: usize = 16;

impl Parser<'_> {
    /// Skips a statement of C, if one is at the cursor.
    pub fn c_statement(&mut self) -> bool {
        if self.block_depth == 0 || !matches!(self.current.lexeme, Lexeme::Word | Lexeme::PercentWord) {
            return false;
        }
        let (what, help) = match self.word() {
            "for" | "while" | "do" => {
                self.c_control(
                    "write a loop with a label, a `setp` for its condition, and `@%p1 bra LABEL;`",
                );
                return true;
            }
            "if" | "else" | "switch" => {
                self.c_control(
                    "set a predicate with `setp`, and then guard an instruction with `@%p1`, or branch with `@%p1 bra LABEL;`",
                );
                return true;
            }
            _ if self.byte_after() == b'.' => return false,
            _ if self.at_assignment() => ("an assignment", ASSIGNMENT_HELP),
            _ if self.at_c_call() => (
                "a call",
                "call a declared function with `call (result), name, (arguments);`; CUDA's built-ins are instructions, such as `bar.sync 0;`",
            ),
            _ => return false,
        };
        self.recovering(Kind::Error, Field::Statement, |parser| {
            Err(parser.report(|parser| {
                let message = format!("this is {what} as C writes it, not a PTX instruction");
                Diagnostic::error(Code::UnexpectedToken, parser.current.span, message).with_help(help)
            }))
        });
        true
    }

    // x = 1;   int a[2] = …   x += 2;   x++;
    fn at_assignment(&self) -> bool {
        use Lexeme::*;
        let mut previous = self.current;
        for token in self.upcoming().take(MOST_TOKENS_READ) {
            match (previous.lexeme, token.lexeme) {
                _ if self.breaks_line(previous, token) => break,
                (_, Equals) | (Plus | Minus, Semicolon) => return true,
                (_, Dotted | Semicolon | Comma | OpenBrace | CloseBrace | End) => break,
                _ => previous = token,
            }
        }
        false
    }

    /// In PTX a `(` after an opcode other than `call` starts a constant.
    fn at_c_call(&self) -> bool {
        use Lexeme::*;
        self.byte_after() == b'('
            && self.word() != "call"
            && self.upcoming().nth(1).is_some_and(|first| {
                matches!(first.lexeme, CloseParen | Word | PercentWord | String)
                    && self.text_of(first) != WARP_SIZE_NAME
            })
    }

    /// Skips a keyword and its parentheses. What they control is read as PTX.
    #[cold]
    fn c_control(&mut self, help: &str) {
        let word = self.word();
        let is_second_half = word == "else" || word == "while" && self.previous.lexeme == Lexeme::CloseBrace;
        if !(core::mem::replace(&mut self.has_c_control, true) && is_second_half) {
            self.report(|parser| {
                Diagnostic::error(Code::UnexpectedToken, parser.current.span, format!("PTX has no `{word}`"))
                    .with_help(help)
            });
        }
        let skipped = self.open(Kind::Error, Field::Statement);
        self.bump();
        if word == "else" && self.word() == "if" {
            self.bump();
        }
        // With no parentheses, as in `if x > 0 {`, the condition is the rest of the line.
        let (mut depth, mut goes_on) = (0, !matches!(self.text_of(self.previous), "else" | "do"));
        while goes_on && !self.at(Lexeme::OpenBrace) && !self.at_next_statement() {
            depth += i32::from(self.at(Lexeme::OpenParen)) - i32::from(self.at(Lexeme::CloseParen));
            self.bump();
            goes_on = depth > 0 || self.previous.lexeme != Lexeme::CloseParen && !self.at_line_start();
        }
        self.eat(Lexeme::Semicolon);
        self.close(skipped, true);
    }
}

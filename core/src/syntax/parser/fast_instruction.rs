//! The fast path for instructions in the form that compilers emit, which are most of any text.
//!
//! It scans bytes instead of tokens, and builds the same nodes as `instruction.rs`. On anything else, even
//! unusual spacing, it falls back to that.

use alloc::vec::Vec;

use super::cursor::Parser;
use crate::{
    Span,
    syntax::{
        Field, Kind,
        arena::RawNode,
        constant::WARP_SIZE_NAME,
        lexer::{Lexeme, is_word_byte},
    },
};

/// Any decimal number this short fits in 64 bits.
pub(super) const MAX_SAFE_DIGITS: usize = 18;

impl Parser<'_> {
    /// Parses the instruction at the cursor if the fast path can. Otherwise it consumes nothing and returns
    /// `false`.
    pub fn try_fast_instruction(&mut self) -> bool {
        let first = self.nodes.len();
        let mut scanner = ByteScanner {
            text: self.text.as_bytes(),
            at: self.current.span.start as usize,
            nodes: &mut self.nodes,
        };
        if scanner.node(Kind::Instruction, Field::Statement, ByteScanner::instruction).is_none() {
            self.nodes.truncate(first);
            return false;
        }
        let end = scanner.at as u32;
        self.bump_past(Lexeme::Semicolon, Span::new(end - 1, end));
        true
    }
}

/// Each method returns `None` to fall back to the general parser.
struct ByteScanner<'a> {
    text: &'a [u8],
    at: usize,
    nodes: &'a mut Vec<RawNode>,
}

impl ByteScanner<'_> {
    // @!%p1 ld.global.f32 %f1, [%rd1+-8];
    #[inline]
    fn instruction(&mut self) -> Option<()> {
        if self.next() == b'@' {
            self.node(Kind::Guard, Field::Guard, |scanner| {
                scanner.at += 1;
                scanner.eat(b'!');
                scanner.name(Field::Predicate)
            })?;
            self.spaces();
        }
        self.word(Kind::Opcode, Field::Opcode, self.at)?;
        while self.eat(b'.') {
            self.word(Kind::Modifier, Field::Modifier, self.at - 1)?;
        }
        if self.eat(b';') {
            return Some(());
        }
        (self.spaces() > 0).then_some(())?;
        loop {
            self.operand()?;
            if !self.eat(b',') {
                return self.eat(b';').then_some(());
            }
            self.spaces();
        }
    }

    #[inline]
    fn operand(&mut self) -> Option<()> {
        match self.next() {
            b'[' => self.node(Kind::Address, Field::Operand, |scanner| {
                scanner.at += 1;
                scanner.name(Field::Base)?;
                if scanner.eat(b'+') {
                    scanner.number(Field::Offset)?;
                }
                scanner.eat(b']').then_some(())
            }),
            b'-' | b'0'..=b'9' => self.number(Field::Operand),
            _ => self.name(Field::Operand),
        }
    }

    // %r1   table   $L__BB0_2
    #[inline(always)]
    fn name(&mut self, field: Field) -> Option<()> {
        let start = self.at;
        let kind = if self.eat(b'%') { Kind::Register } else { Kind::Symbol };
        self.skip(is_word_byte);
        let name = &self.text[start..self.at];
        let is_name = name.len() > 1 && !name[0].is_ascii_digit() && name != WARP_SIZE_NAME.as_bytes();
        is_name.then(|| self.leaf(kind, field, start))
    }

    // 0   -42   0f3F800000
    fn number(&mut self, field: Field) -> Option<()> {
        let start = self.at;
        self.eat(b'-');
        let kind = if !self.eat(b'0') {
            (1..=MAX_SAFE_DIGITS)
                .contains(&self.skip(|byte| byte.is_ascii_digit()))
                .then_some(Kind::Integer)?
        } else if self.eat(b'f') {
            (self.skip(|byte| byte.is_ascii_hexdigit()) == 8).then_some(Kind::Float)?
        } else {
            Kind::Integer
        };
        self.leaf(kind, field, start);
        Some(())
    }

    /// A word that starts with a letter, as a node that starts at `start`.
    #[inline(always)]
    fn word(&mut self, kind: Kind, field: Field, start: usize) -> Option<()> {
        self.next().is_ascii_alphabetic().then(|| {
            self.skip(is_word_byte);
            self.leaf(kind, field, start);
        })
    }

    #[inline(always)]
    fn node(
        &mut self,
        kind: Kind,
        field: Field,
        contents: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        let index = self.nodes.len();
        self.leaf(kind, field, self.at);
        contents(self)?;
        let descendants = self.nodes.len() - index - 1;
        self.nodes[index].close(self.at as u32, descendants, false);
        Some(())
    }

    #[inline(always)]
    fn leaf(&mut self, kind: Kind, field: Field, start: usize) {
        self.nodes.push(RawNode::leaf(kind, field, Span::new(start as u32, self.at as u32)));
    }

    #[inline(always)]
    fn spaces(&mut self) -> usize {
        self.skip(|byte| matches!(byte, b' ' | b'\t'))
    }

    #[inline(always)]
    fn skip(&mut self, is_skipped: impl Fn(u8) -> bool) -> usize {
        let count = self.text[self.at..].iter().take_while(|&&byte| is_skipped(byte)).count();
        self.at += count;
        count
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.next() == byte;
        self.at += usize::from(found);
        found
    }

    #[inline(always)]
    fn next(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(0)
    }
}

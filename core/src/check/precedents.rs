//! Passing an instruction because one just like it has passed.
//!
//! Compilers repeat a few hundred instructions with other registers, and trying an instruction's forms is most of a check.

use alloc::{boxed::Box, vec::Vec};

use hashbrown::HashSet;

use crate::{
    Span,
    scope::{Meaning, Scopes, Storage},
    syntax::{Kind, Node, ast::Instruction},
};

/// These bound the memory, whatever the input.
const MOST_REMEMBERED: usize = 20_000;
const LONGEST_LIKENESS: usize = 512;

/// Ends a text in a likeness. UTF-8 has no such byte.
const END: u8 = 0xFF;

/// The instructions that had no diagnostic under one version and target.
#[derive(Debug, Default)]
pub(super) struct Precedents {
    passed: HashSet<Box<[u8]>>,
    /// All that the verdict on the latest instruction rests on: its words, with each name replaced by its meaning.
    likeness: Vec<u8>,
}

impl Precedents {
    /// Whether an instruction like this one has passed.
    pub fn has(&mut self, instruction: Instruction<'_>, scopes: &Scopes) -> bool {
        self.likeness.clear();
        if write_likeness(&mut self.likeness, instruction, scopes).is_none() {
            self.likeness.clear();
        }
        self.passed.contains(self.likeness.as_slice())
    }

    /// Notes that the instruction last given to [`Self::has`] has passed.
    pub fn add_latest(&mut self) {
        if self.passed.len() == MOST_REMEMBERED {
            self.passed.clear();
        }
        if (1..=LONGEST_LIKENESS).contains(&self.likeness.len()) {
            self.passed.insert(self.likeness.as_slice().into());
        }
    }
}

/// Gives `None` if the verdict rests on where a name is declared.
fn write_likeness(out: &mut Vec<u8>, instruction: Instruction<'_>, scopes: &Scopes) -> Option<()> {
    let (text, mut mnemonic) = (instruction.node().document().text(), Span::default());
    for node in instruction.node().descendants().skip(1) {
        match node.kind() {
            Kind::Opcode => mnemonic = node.span(),
            Kind::Modifier if node.span().start == mnemonic.end => mnemonic.end = node.span().end,
            _ => write_node(out, node, text, scopes)?,
        }
    }
    write_text(out, &text[mnemonic.range()]);
    Some(())
}

#[inline]
fn write_node(out: &mut Vec<u8>, node: Node<'_>, text: &str, scopes: &Scopes) -> Option<()> {
    out.extend([node.kind() as u8, node.field() as u8]);
    match node.kind() {
        Kind::Register | Kind::Symbol => match scopes.lookup(text, node.text()) {
            Some(symbol) => write_meaning(out, symbol.meaning)?,
            None => write_text(out, node.text()),
        },
        kind if kind.is_atom() => write_text(out, node.text()),
        _ => out.push(u8::try_from(node.children().count()).ok()?),
    }
    Some(())
}

fn write_text(out: &mut Vec<u8>, text: &str) {
    out.extend_from_slice(text.as_bytes());
    out.push(END);
}

/// Starts with a byte that starts no name.
fn write_meaning(out: &mut Vec<u8>, meaning: Meaning) -> Option<()> {
    match meaning {
        Meaning::Register(storage) | Meaning::Variable(storage) => {
            let Storage { space, value_type, lanes, is_array, is_extern, alignment_log2, origin } = storage;
            out.extend([
                0,
                value_type.index,
                lanes,
                is_array.into(),
                is_extern.into(),
                alignment_log2,
                origin as u8,
            ]);
            write_text(out, if let Meaning::Register(_) = meaning { "" } else { space });
        }
        Meaning::Label => out.push(1),
        Meaning::Function => out.push(2),
        Meaning::Unknown => out.push(3),
        Meaning::BranchTargets | Meaning::CallTargets | Meaning::CallPrototype => return None,
    }
    Some(())
}

//! A cache of the instructions that passed, so that one just like them passes at once.
//!
//! Compilers repeat a few hundred instructions with other registers, and trying an instruction's forms is most of a check.

use alloc::{boxed::Box, vec::Vec};

use hashbrown::HashSet;

use crate::{
    Span,
    model::{Meaning, Storage},
    syntax::{Kind, Node, ast::Instruction},
};

/// These bound the memory, whatever the input.
const MOST_REMEMBERED: usize = 20_000;
const LONGEST_KEY: usize = 512;

/// Ends a text in a key. UTF-8 has no such byte.
const END: u8 = 0xFF;

/// The instructions that had no diagnostic under one version and target.
#[derive(Debug, Default)]
pub(super) struct PassedInstructions {
    passed: HashSet<Box<[u8]>>,
    /// All that the verdict on the latest instruction rests on: its words, with each name replaced by its meaning.
    key: Vec<u8>,
}

impl PassedInstructions {
    /// Whether an instruction like this one has passed.
    pub fn has(
        &mut self,
        instruction: Instruction<'_>,
        meaning: &impl Fn(Node<'_>) -> Option<Meaning>,
    ) -> bool {
        self.key.clear();
        if write_key(&mut self.key, instruction, meaning).is_none() {
            self.key.clear();
        }
        self.passed.contains(self.key.as_slice())
    }

    /// Notes that the instruction last given to [`Self::has`] has passed.
    pub fn add_latest(&mut self) {
        if self.passed.len() == MOST_REMEMBERED {
            self.passed.clear();
        }
        if (1..=LONGEST_KEY).contains(&self.key.len()) {
            self.passed.insert(self.key.as_slice().into());
        }
    }
}

/// Gives `None` if the verdict rests on where a name is declared.
fn write_key(
    out: &mut Vec<u8>,
    instruction: Instruction<'_>,
    meaning: &impl Fn(Node<'_>) -> Option<Meaning>,
) -> Option<()> {
    let (text, mut mnemonic) = (instruction.node().document().text(), Span::default());
    for node in instruction.node().descendants().skip(1) {
        match node.kind() {
            Kind::Opcode => mnemonic = node.span(),
            Kind::Modifier if node.span().start == mnemonic.end => mnemonic.end = node.span().end,
            _ => write_node(out, node, meaning)?,
        }
    }
    write_text(out, &text[mnemonic.range()]);
    Some(())
}

#[inline]
fn write_node(
    out: &mut Vec<u8>,
    node: Node<'_>,
    meaning: &impl Fn(Node<'_>) -> Option<Meaning>,
) -> Option<()> {
    out.extend_from_slice(&[node.kind() as u8, node.field() as u8]);
    match node.kind() {
        Kind::Register | Kind::Symbol => match meaning(node) {
            Some(meaning) => write_meaning(out, meaning)?,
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
            let is_variable = matches!(meaning, Meaning::Variable(_));
            let flags = [is_variable.into(), is_array.into(), is_extern.into()];
            out.extend_from_slice(&[
                0,
                value_type.index,
                lanes,
                flags[0],
                flags[1],
                flags[2],
                alignment_log2,
                origin as u8,
            ]);
            if is_variable {
                write_text(out, space);
            }
        }
        Meaning::Label => out.push(1),
        Meaning::Function => out.push(2),
        Meaning::Unknown => out.push(3),
        Meaning::BranchTargets | Meaning::CallTargets | Meaning::CallPrototype => return None,
    }
    Some(())
}

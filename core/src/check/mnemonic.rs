//! Saying why no form takes an instruction's opcode and modifiers, and what would mend it.

use alloc::{format, string::String, vec::Vec};

use crate::{
    Code, Diagnostic, Span,
    isa::{
        Consequence, Group, MODIFIERS, Opcode,
        bind::{Binding, MOST_MODIFIERS, bindings, valid_bindings},
        condition::Condition,
        mnemonic_span, modifier_ids,
    },
    syntax::{Field, Node, ast::Instruction},
    words::{list, nearest, quoted},
};

pub(super) fn diagnose(instruction: Instruction<'_>) -> Diagnostic {
    let mnemonic = Mnemonic::of(instruction);
    if Opcode::starting_with(mnemonic.word).is_empty() {
        return mnemonic.unknown_opcode();
    }
    match bindings(mnemonic.word, &mnemonic.ids).min_by_key(|binding| mnemonic.distance(binding)) {
        Some(closest) => mnemonic.reordered(&closest).unwrap_or_else(|| mnemonic.explain(&closest)),
        None => {
            Diagnostic::error(Code::BadModifier, mnemonic.span, "no instruction takes this many modifiers")
        }
    }
}

/// The error for an instruction that leaves empty a slot that `when` asks about, as only old PTX could.
pub(super) fn now_required(
    instruction: Instruction<'_>,
    binding: &Binding,
    when: &Condition,
) -> Option<Diagnostic> {
    let slot = positions(when.slots().into()).find(|&slot| binding.facts.modifiers[slot] == 0)?;
    Mnemonic::of(instruction).with_addition(binding, slot, &[])
}

/// The error for white space among the words that `ptxas` reads as one name.
pub(super) fn split_name(instruction: Instruction<'_>, binding: &Binding) -> Option<Diagnostic> {
    let mut end = instruction.node().child(Field::Opcode)?.span().end;
    for (word, slot) in instruction.modifiers().zip(binding.slot_of) {
        if slot >= binding.form.head || LOOSE_WORDS.contains(&word.text()) {
            break;
        }
        let gap = Span::new(core::mem::replace(&mut end, word.span().end), word.span().start);
        if !gap.is_empty() {
            let message = format!(
                "{} is part of the instruction's name, so no space can come before it",
                quoted(word.text())
            );
            return Some(Diagnostic::error(Code::BadModifier, word.span(), message).with_fix(
                "Remove the space",
                gap,
                "",
            ));
        }
    }
    None
}

fn name_of(id: u16) -> &'static str {
    MODIFIERS[usize::from(id)].name
}

/// `` `.rn`, `.rz` or `.rm` ``
pub(super) fn one_of(ids: &[u16]) -> String {
    list(ids.iter().map(|&id| format!("`{}`", name_of(id))), "or")
}

struct Mnemonic<'a> {
    instruction: Instruction<'a>,
    word: &'a str,
    ids: Vec<u16>,
    nodes: Vec<Node<'a>>,
    span: Span,
}

impl<'a> Mnemonic<'a> {
    fn of(instruction: Instruction<'a>) -> Self {
        Self {
            instruction,
            word: instruction.opcode(),
            ids: modifier_ids(instruction),
            nodes: instruction.modifiers().take(MOST_MODIFIERS).collect(),
            span: mnemonic_span(instruction),
        }
    }

    fn unknown_opcode(&self) -> Diagnostic {
        let span = self.instruction.node().child(Field::Opcode).map_or(self.span, Node::span);
        let error = Diagnostic::error(
            Code::UnknownInstruction,
            span,
            format!("{} is not a PTX instruction", quoted(self.word)),
        );
        let in_ptx = match self.word {
            "return" => "a function ends with `ret;`",
            "goto" | "break" | "continue" => "branch to a label with `bra LABEL;`",
            "int" | "unsigned" | "long" | "float" | "double" | "bool" => {
                "declare a register, as in `.reg .s32 name;`"
            }
            _ => "",
        };
        if !in_ptx.is_empty() {
            return error.with_help(in_ptx);
        }
        let words = || Opcode::ALL.iter().map(|opcode| opcode.first_word());
        let fitting = words().filter(|word| valid_bindings(word, &self.ids).next().is_some());
        match nearest(self.word, fitting).or_else(|| nearest(self.word, words())) {
            Some(similar) => suggest(error, span, similar),
            None => error,
        }
    }

    /// How far the modifiers are from a form. Straying from its name counts most.
    fn distance(&self, binding: &Binding) -> u32 {
        let name_slots = (1u32 << binding.form.head) - 1;
        let unplaced_types =
            positions(binding.unplaced).filter(|&position| is_type(self.ids[position])).count() as u32;
        let mistakes =
            3 * binding.unplaced.count_ones() + 2 * unplaced_types + 2 * binding.missing.count_ones();
        mistakes
            + 3 * (u32::from(binding.missing) & name_slots).count_ones()
            + u32::from(binding.broken_rule().is_some())
    }

    fn is_valid(&self, ids: &[u16]) -> bool {
        valid_bindings(self.word, ids).next().is_some()
    }

    fn spelled(&self, ids: &[u16]) -> String {
        core::iter::once(self.word).chain(ids.iter().map(|&id| name_of(id))).collect()
    }

    /// The error if moving one modifier gives a valid instruction.
    fn reordered(&self, closest: &Binding) -> Option<Diagnostic> {
        // `cvt.f32.f64` lacks a rounding mode, although `cvt.f64.f32` is valid too.
        let may_swap_types = positions(closest.unplaced).any(|position| is_type(self.ids[position]));
        let count = self.ids.len();
        let moves = (0..count)
            .flat_map(|to| (0..count).map(move |from| (from, to)))
            .filter(|_| !self.ids.contains(&0));
        let (from, ids) = moves
            .map(|(from, to)| {
                let mut ids = self.ids.clone();
                let moved = ids.remove(from);
                ids.insert(to, moved);
                (from, ids)
            })
            .find(|(_, ids)| (may_swap_types || types(ids).eq(types(&self.ids))) && self.is_valid(ids))?;
        let (moved, better) = (self.nodes[from], self.spelled(&ids));
        let reason = match MODIFIERS[usize::from(self.ids[from])].group {
            Group::Type(_) => "types keep their order, with the result's first",
            Group::Space => "state spaces keep their order, with the destination's first",
            Group::Ordered(_) => "modifiers of its kind keep their order",
            Group::Free => "the words of an instruction's name come first, in order",
        };
        let error = Diagnostic::error(
            Code::ModifierOrder,
            moved.span(),
            format!("{} is out of place: {reason}", quoted(moved.text())),
        );
        Some(suggest(error, self.span, &better))
    }

    fn explain(&self, closest: &Binding) -> Diagnostic {
        // A modifier that no form takes is the likeliest mistake.
        let taken = self.all_modifiers();
        let stranger = (0..self.nodes.len()).find(|&position| !taken.contains(&self.ids[position]));
        if let Some(position) = stranger.or(positions(closest.unplaced).next()) {
            return self.unplaced(closest, position, stranger.is_some());
        }
        match positions(closest.missing.into()).next() {
            Some(slot) => self.missing(closest, slot),
            None => self.broken_rule(closest),
        }
    }

    /// Every modifier of every instruction that starts with this word.
    fn all_modifiers(&self) -> Vec<u16> {
        let forms = Opcode::starting_with(self.word).iter().flat_map(|opcode| opcode.forms());
        let mut ids = Vec::new();
        for &id in forms.flat_map(|form| form.slots).flat_map(|slot| slot.values) {
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        ids
    }

    /// The modifiers that would make the instruction valid in place of the one at `position`.
    fn replacements(&self, position: usize) -> Vec<u16> {
        let mut found = self.all_modifiers();
        found.retain(|id| !(MODIFIERS[usize::from(*id)].is_repeatable && self.ids.contains(id)));
        found
            .retain(|&id| self.is_valid(&[&self.ids[..position], &[id], &self.ids[position + 1..]].concat()));
        found
    }

    fn without(&self, position: usize) -> Vec<u16> {
        [&self.ids[..position], &self.ids[position + 1..]].concat()
    }

    fn unplaced(&self, closest: &Binding, position: usize, is_stranger: bool) -> Diagnostic {
        let (node, id) = (self.nodes[position], self.ids[position]);
        let modifier = quoted(node.text());
        let name_so_far =
            closest.facts.modifiers[..closest.form.head.into()].iter().copied().take_while(|&id| id != 0);
        let name = self.spelled(&name_so_far.collect::<Vec<_>>());
        let rival = (0..position).find(|&earlier| {
            closest.unplaced & 1 << earlier == 0
                && closest.form.slots[usize::from(closest.slot_of[earlier])].values.contains(&id)
        });
        let message = match rival {
            Some(earlier) if self.ids[earlier] == id => format!("{modifier} is written twice"),
            Some(earlier) if closest.missing == 0 => {
                format!("{} and {modifier} exclude each other", quoted(self.nodes[earlier].text()))
            }
            _ if is_stranger => format!("`{name}` does not take {modifier}"),
            _ => format!("{modifier} does not go with the rest of {}", quoted(&self.instruction.mnemonic())),
        };
        self.with_repair(Diagnostic::error(Code::BadModifier, node.span(), message), position, closest)
    }

    /// Adds how to mend the modifier at `position`: respell it, drop it or replace it.
    fn with_repair(&self, error: Diagnostic, position: usize, closest: &Binding) -> Diagnostic {
        let (node, replacements) = (self.nodes[position], self.replacements(position));
        let is_misspelt = self.ids[position] == 0;
        let candidates = if replacements.is_empty() { self.all_modifiers() } else { replacements.clone() };
        if let Some(similar) =
            nearest(node.text(), candidates.into_iter().map(name_of)).filter(|_| is_misspelt)
        {
            return suggest(error, node.span(), similar);
        }
        match replacements[..] {
            _ if self.is_valid(&self.without(position)) => {
                error.with_fix(format!("Remove {}", quoted(node.text())), node.span(), "")
            }
            [] => error.with_help(format!("the closest form is `{}`", closest.form.syntax)),
            [only] => suggest(error, node.span(), name_of(only)),
            _ => error.with_help(format!("here it takes {}", one_of(&replacements))),
        }
    }

    /// The error if adding one modifier, of the slot's or of `others`, gives a valid instruction.
    fn with_addition(&self, closest: &Binding, slot: usize, others: &[u16]) -> Option<Diagnostic> {
        // Where the form has it: before the first modifier that fills a later slot.
        let position = (0..self.ids.len())
            .find(|&position| usize::from(closest.slot_of[position]) > slot)
            .unwrap_or(self.ids.len());
        let added = |id: u16| [&self.ids[..position], &[id], &self.ids[position..]].concat();
        let mut additions = closest.form.slots[slot].values.to_vec();
        additions.extend(others.iter().filter(|id| !closest.form.slots[slot].values.contains(id)));
        additions.retain(|&id| self.is_valid(&added(id)));
        // Rounding to nearest is what a programmer gets without asking.
        let first = additions
            .iter()
            .copied()
            .find(|&id| matches!(name_of(id), ".rn"))
            .or(additions.first().copied())?;
        let is = |test: fn(u16) -> bool| additions.iter().copied().all(test);
        let what = match additions[..] {
            [only] if self.ids.contains(&only) => "another ",
            [_] => "",
            _ if is(is_type) => "a type: ",
            _ if is(|id| MODIFIERS[usize::from(id)].group == Group::Space) => "a state space: ",
            _ if is(|id| ROUNDING_MODES.contains(&name_of(id))) => "a rounding mode: ",
            _ if additions.iter().any(|&id| ROUNDING_MODES.contains(&name_of(id))) => "a way to round: ",
            _ => "one of ",
        };
        let message = format!("{} needs {what}{}", quoted(&self.instruction.mnemonic()), one_of(&additions));
        let error = Diagnostic::error(Code::MissingModifier, self.span, message);
        let place = Span::at(self.nodes.get(position).map_or(self.span.end, |next| next.span().start));
        // A type cannot be guessed.
        Some(if what == "a type: " {
            error
        } else {
            error.with_fix(format!("Add `{}`", name_of(first)), place, name_of(first))
        })
    }

    fn missing(&self, closest: &Binding, slot: usize) -> Diagnostic {
        self.with_addition(closest, slot, &self.all_modifiers()).unwrap_or_else(|| {
            let lacking =
                positions(closest.missing.into()).map(|slot| format!("`.{}`", closest.form.slots[slot].name));
            let message = format!("{} lacks {}", quoted(&self.instruction.mnemonic()), list(lacking, "and"));
            Diagnostic::error(Code::MissingModifier, self.span, message)
                .with_help(format!("the closest form is `{}`", closest.form.syntax))
        })
    }

    fn broken_rule(&self, closest: &Binding) -> Diagnostic {
        let (when, needed, reason) = match closest.broken_rule().map(|rule| (rule.when, &rule.then)) {
            Some((when, &Consequence::Require(needed, reason))) => (when, needed, reason),
            _ => (&Condition::All(&[]), &Condition::All(&[]), None),
        };
        let mut empty = positions(needed.slots().into()).filter(|&slot| closest.facts.modifiers[slot] == 0);
        if let Some(error) = empty.find_map(|slot| self.with_addition(closest, slot, &self.all_modifiers())) {
            return Diagnostic { help: reason.map(String::from), ..error };
        }
        let slots = when.slots() | needed.slots();
        let involved: Vec<_> =
            (0..self.ids.len()).filter(|&position| slots & 1 << closest.slot_of[position] != 0).collect();
        let culprit = involved.iter().find(|&&position| self.is_valid(&self.without(position)));
        let culprit = culprit
            .or_else(|| involved.iter().rfind(|&&position| !self.replacements(position).is_empty()))
            .or(involved.first());
        let Some(&culprit) = culprit else {
            return Diagnostic::error(
                Code::MissingModifier,
                self.span,
                format!("{} lacks a modifier", quoted(&self.instruction.mnemonic())),
            )
            .with_help(format!("the closest form is `{}`", closest.form.syntax));
        };
        let others = involved
            .iter()
            .filter(|&&position| position != culprit)
            .map(|&position| quoted(self.nodes[position].text()));
        let (modifier, others) = (quoted(self.nodes[culprit].text()), list(others, "and"));
        let message = match *needed {
            Condition::Holds(slot, values) if slot != closest.slot_of[culprit] => {
                format!("{modifier} needs {}", one_of(values))
            }
            _ if others.is_empty() => {
                format!("{modifier} does not go with the rest of {}", quoted(&self.instruction.mnemonic()))
            }
            _ => format!("{modifier} does not go with {others} in `{}`", closest.form.opcode),
        };
        let mut error = self.with_repair(
            Diagnostic::error(Code::BadModifier, self.nodes[culprit].span(), message),
            culprit,
            closest,
        );
        error.help = reason.map(String::from).or(error.help);
        error
    }
}

/// The words of a name that `ptxas` reads as modifiers.
const LOOSE_WORDS: [&str; 3] = [".sync", ".cc", ".query_cancel"];

const ROUNDING_MODES: [&str; 10] =
    [".rn", ".rz", ".rm", ".rp", ".rna", ".rs", ".rni", ".rzi", ".rmi", ".rpi"];

fn is_type(id: u16) -> bool {
    MODIFIERS[usize::from(id)].as_type().is_some()
}

fn types(ids: &[u16]) -> impl Iterator<Item = u16> {
    ids.iter().copied().filter(|&id| is_type(id))
}

fn positions(bits: u32) -> impl Iterator<Item = usize> {
    (0..32).filter(move |position| bits & 1 << position != 0)
}

fn suggest(error: Diagnostic, span: Span, better: &str) -> Diagnostic {
    error.with_help(format!("did you mean `{better}`?")).with_fix(format!("Write `{better}`"), span, better)
}

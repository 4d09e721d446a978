//! What could be typed next.

use alloc::{format, string::String, vec::Vec};

use super::{
    template::{Subject, TextStyle},
    topic::describe,
};
use crate::{
    Document, Span,
    isa::{
        self, Consequence, Entry, Group, MODIFIERS, Opcode,
        bind::{Binding, MOST_MODIFIERS, bindings},
        gate::Platform,
        modifier_id,
    },
    model::{Meaning, Names},
    syntax::{Field, Kind, Node, Token, TokenKind, ast::Instruction},
};

/// A list longer than this is narrowed by typing, not by reading.
const MOST_NAMES: usize = 200;

/// They are chosen from so many declarations, although a million labels may start alike.
const MOST_CANDIDATES: usize = 5000;

/// The words that could stand at a place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completions {
    /// What has been typed of the word, and is replaced.
    pub span: Span,
    /// The words that start so, the likeliest first.
    pub words: Vec<Completion>,
}

/// One word of [`Completions`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion {
    /// The word.
    pub text: String,
    /// What it means.
    pub meaning: String,
}

/// The opcodes, modifiers, directives or names that could go on from the text before `offset`.
pub fn complete(document: &Document, offset: u32) -> Option<Completions> {
    let before = document.text().get(..offset as usize)?;
    let letters = before
        .bytes()
        .rev()
        .take_while(|&byte| byte.is_ascii_alphanumeric() || b"_$:".contains(&byte))
        .count();
    let sigil = usize::from(before[..before.len() - letters].ends_with(['.', '%']));
    let span = Span::new(offset - (letters + sigil) as u32, offset);
    let typed = &before[span.range()];
    let is_code = |token: &Token| {
        !matches!(token.kind, TokenKind::Comment | TokenKind::String | TokenKind::Foreign | TokenKind::Number)
    };
    let node = document
        .node_at(span.start)
        .filter(|_| !typed.is_empty() && document.tokens(span).iter().all(is_code))?;
    let platform = Platform::of(document.module_at(span.start)?);
    let instruction = node.ancestors().take(4).find_map(Instruction::cast);

    let mut words = match instruction {
        _ if node.kind() == Kind::Opcode => opcodes(platform),
        Some(instruction) if typed.starts_with('.') => match node.field() {
            Field::Selector => Vec::new(),
            _ => modifiers(instruction, span, platform),
        },
        Some(_) => names(node, typed, platform),
        None if typed.starts_with('.') => directives(node, platform),
        None if node.parent().is_some_and(|parent| parent.kind() == Kind::Target) => {
            entries(isa::targets().iter(), platform)
        }
        None => Vec::new(),
    };
    words.retain(|word| word.text.starts_with(typed));
    (!words.is_empty()).then_some(Completions { span, words })
}

fn entries<'a>(entries: impl Iterator<Item = &'a Entry>, platform: Platform) -> Vec<Completion> {
    let usable = entries.filter(|entry| entry.gates.iter().all(|gate| gate.admits(platform)));
    usable.map(|entry| Completion { text: entry.name().into(), meaning: entry.about().into() }).collect()
}

fn directives(node: Node<'_>, platform: Platform) -> Vec<Completion> {
    let declaration =
        node.parent().filter(|parent| matches!(parent.kind(), Kind::Variable | Kind::Parameter));
    if declaration.is_some_and(|declaration| {
        declaration.child(Field::Space).is_some_and(|space| space.span().end < node.span().start)
    }) {
        return entries(
            isa::types().iter().filter(|known| known.is_declarable()).map(|known| known.entry()),
            platform,
        );
    }
    entries(
        isa::state_spaces().iter().filter(|space| !space.name().contains("::")).chain(isa::directives()),
        platform,
    )
}

fn opcodes(platform: Platform) -> Vec<Completion> {
    let usable = Opcode::ALL
        .iter()
        .filter(|opcode| opcode.forms().iter().any(|form| Binding::new(form, &[]).could_work(platform)));
    usable.map(|opcode| Completion { text: opcode.name().into(), meaning: opcode.title().into() }).collect()
}

/// The modifiers that could stand at `span`, given the others.
fn modifiers(instruction: Instruction<'_>, span: Span, platform: Platform) -> Vec<Completion> {
    let others = || {
        instruction
            .modifiers()
            .take(MOST_MODIFIERS - 1)
            .filter(|modifier| modifier.span().start != span.start)
    };
    let mut words_before = instruction.node().children().take_while(|child| child.span().start < span.start);
    if words_before.any(|child| child.field() == Field::Operand) {
        return Vec::new();
    }
    let position = others().filter(|modifier| modifier.span().start < span.start).count();
    let mut ids: Vec<_> = others().map(|modifier| modifier_id(modifier.text())).collect();
    let forms: Vec<_> = bindings(instruction.opcode(), &ids).map(|binding| binding.form).collect();
    ids.insert(position, 0);

    let mut found: Vec<(bool, Completion)> = Vec::new();
    for form in forms {
        for &id in form.slots.iter().flat_map(|slot| slot.values) {
            let text = MODIFIERS[usize::from(id)].name;
            ids[position] = id;
            let binding = Binding::new(form, &ids);
            if binding.unplaced | binding.repeated == 0
                && !binding.skips_a_slot()
                && binding.could_work(platform)
                && found.iter().all(|(_, known)| known.text != text)
            {
                let subject = Subject::of_form(form, &binding.facts);
                let meaning = subject
                    .modifier_prose(binding.slot_of[position])
                    .map(|prose| subject.render(prose.meaning, TextStyle::Sentence));
                let is_needed = !form.slots[usize::from(binding.slot_of[position])].is_optional;
                let is_rare = !is_needed && MODIFIERS[usize::from(id)].group != Group::Space;
                found.push((is_rare, Completion { text: text.into(), meaning: meaning.unwrap_or_default() }));
            }
        }
    }
    found.sort_by_key(|&(is_rare, _)| is_rare);
    found.into_iter().map(|(_, word)| word).collect()
}

impl Binding {
    /// Whether a required modifier would have had to come before one that is written.
    fn skips_a_slot(&self) -> bool {
        let slots = self.form.slots.iter().enumerate();
        slots.filter(|(index, _)| self.missing & 1 << index != 0).any(|(index, slot)| {
            let group = MODIFIERS[usize::from(slot.values[0])].group;
            let mut later = self.facts.modifiers[index + 1..].iter().filter(|&&id| id != 0);
            later.any(|&id| {
                index < self.form.head.into() || group.keeps_order_with(MODIFIERS[usize::from(id)].group)
            })
        })
    }

    /// Whether more modifiers could still meet every rule and gate.
    fn could_work(&self, platform: Platform) -> bool {
        self.form.rules.iter().filter(|rule| rule.when.so_far(&self.facts) == Some(true)).all(|rule| {
            match &rule.then {
                Consequence::Require(needed, _) => needed.so_far(&self.facts) != Some(false),
                Consequence::Gate(gate) => gate.admits(platform),
                Consequence::Warn(_) => false,
            }
        })
    }
}

fn names(at: Node<'_>, typed: &str, platform: Platform) -> Vec<Completion> {
    let (document, names) = (at.document(), Names::of(at));
    let mut longer = 0..MOST_CANDIDATES;
    let mut fits = |name: &str| typed.starts_with(name) || name.starts_with(typed) && longer.next().is_some();
    let mut found: Vec<Completion> = Vec::new();
    for symbol in names.visible(at).filter(|symbol| {
        !matches!(symbol.meaning, Meaning::Unknown) && fits(&document.text()[symbol.name.range()])
    }) {
        let name = &document.text()[symbol.name.range()];
        let texts: Vec<String> = match symbol.count {
            Some(count) if name.starts_with(typed) => {
                (0..count.min(10)).map(|number| format!("{name}{number}")).collect()
            }
            Some(count) => typed
                .strip_prefix(name)
                .into_iter()
                .flat_map(|digits| continuations(digits, count))
                .map(|number| format!("{name}{number}"))
                .collect(),
            None => name.starts_with(typed).then(|| name.into()).into_iter().collect(),
        };
        for text in texts {
            if found.len() < MOST_NAMES && found.iter().all(|known| known.text != text) {
                found.extend(
                    document
                        .node(symbol.declaration)
                        .map(|declaration| Completion { text, meaning: describe(&symbol, declaration) }),
                );
            }
        }
    }
    for register in isa::special_registers() {
        let selectors = if register.has_components() { &[".x", ".y", ".z"][..] } else { &[""] };
        for whole in entries(core::iter::once(register.entry()), platform) {
            found.extend(
                selectors.iter().map(|selector| Completion {
                    text: format!("{}{selector}", whole.text),
                    ..whole.clone()
                }),
            );
        }
    }
    found
}

/// The number that `digits` spell and those with one more digit, as far as they are below `count`.
fn continuations(digits: &str, count: u64) -> impl Iterator<Item = u64> {
    let own = digits.parse::<u64>().ok();
    let longer = own
        .filter(|&own| own > 0)
        .into_iter()
        .flat_map(|own| (0..10).filter_map(move |digit| own.checked_mul(10)?.checked_add(digit)));
    own.into_iter().chain(longer).filter(move |&number| number < count)
}

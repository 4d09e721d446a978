//! Checking an operand against the shapes that its place takes.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use super::{
    context::{Context, Verdict},
    names::Found,
};
use crate::{
    Code, Diagnostic,
    isa::{
        Form, OperandSlot, Role, TYPES, TypeKind,
        condition::SlotValues,
        operand::{Flags, Shape},
        operand_match::{OperandMatch, is_constant},
    },
    model::Meaning,
    syntax::{Field, Kind, Node, ast::Instruction},
    words::{list, quoted},
};

/// The check of one instruction's operands under one form.
pub(super) struct Trial<'t, 'a, 's> {
    pub context: &'t Context<'a, 's>,
    pub instruction: Instruction<'a>,
    pub form: &'static Form,
    pub facts: &'t SlotValues,
    /// Of the operand being checked.
    pub role: Role,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Context<'a, '_> {
    /// What the name in `node` is. An undeclared one is noted, for the instruction to report.
    #[inline]
    pub fn resolve(&self, name: Node<'a>) -> Found {
        self.find(name).unwrap_or_else(|| {
            self.met_undeclared.set(true);
            Found::Unknown
        })
    }

    pub fn guard(&self, instruction: Instruction<'a>) -> Option<Diagnostic> {
        let name = instruction.guard()?.predicate()?.node();
        let found = self.resolve(name);
        match found {
            Found::Unknown => return None,
            Found::Special(register) if register.value_type().holds == TypeKind::Predicate => {
                return self.gate_error(register.entry.gates.iter(), name.span(), &|| quoted(name.text()));
            }
            _ if matches!(found.meaning(), Some(Meaning::Register(storage)) if storage.value_type.holds == TypeKind::Predicate) =>
            {
                return None;
            }
            _ => {}
        }
        let message =
            format!("{} is {}, but a guard needs a `.pred` register", quoted(name.text()), found.describe());
        Some(
            found.cite(
                Diagnostic::error(Code::OperandType, name.span(), message)
                    .with_help("`setp` turns a comparison into a predicate"),
            ),
        )
    }
}

impl<'t, 'a, 's> Trial<'t, 'a, 's> {
    pub fn new(
        context: &'t Context<'a, 's>,
        instruction: Instruction<'a>,
        matched: &'t OperandMatch,
    ) -> Self {
        Self {
            context,
            instruction,
            form: matched.form,
            facts: &matched.facts,
            role: Role::Read,
            diagnostics: Vec::new(),
        }
    }

    pub fn mnemonic(&self) -> String {
        quoted(&self.instruction.mnemonic())
    }

    pub fn operand(&mut self, node: Node<'a>, slot: &OperandSlot) {
        let variant = slot.variant(self.facts);
        self.role = variant.role;
        if let Err(error) = self.any_shape(node, variant.shapes) {
            self.diagnostics.push(*error);
        }
    }

    pub fn tolerate(&mut self, node: Node<'a>, message: String) {
        self.diagnostics.push(
            Diagnostic::warning(Code::Tolerated, node.span(), message)
                .with_help("`ptxas` takes this, but the manual does not allow it"),
        );
    }

    /// Takes the first shape that fits without a warning, or else the first that fits.
    pub fn any_shape(&mut self, node: Node<'a>, shapes: &'static [Shape]) -> Verdict {
        let known = self.diagnostics.len();
        let mut best: Option<Verdict<Vec<Diagnostic>>> = None;
        for shape in shapes.iter().filter(|shape| shape.could_be(node)) {
            let verdict = self.shape(node, shape, shapes);
            if verdict.is_ok() && shape.is_odd() && self.diagnostics.len() == known {
                self.tolerate(
                    node,
                    format!(
                        "{} is not how this operand of {} is written",
                        quoted(node.text()),
                        self.mnemonic()
                    ),
                );
            }
            if verdict.is_ok() && self.diagnostics.len() == known {
                return Ok(());
            }
            let warnings = self.diagnostics.split_off(known);
            // An error about the kind of operand only says that another shape was meant.
            let is_better = match (&best, &verdict) {
                (None, _) | (Some(Err(_)), Ok(())) => true,
                (Some(Err(before)), Err(now)) => {
                    before.code == Code::OperandKind && now.code != Code::OperandKind
                }
                (Some(Ok(_)), _) => false,
            };
            if is_better {
                best = Some(verdict.map(|()| warnings));
            }
        }
        let warnings = best.unwrap_or_else(|| Err(self.wrong_kind(node, None, shapes)))?;
        self.diagnostics.extend(warnings);
        Ok(())
    }

    fn shape(&mut self, node: Node<'a>, shape: &'static Shape, all: &'static [Shape]) -> Verdict {
        let named = |is_right: &dyn Fn(Meaning) -> bool| match self.context.resolve(node) {
            Found::Unknown => Ok(()),
            found if found.meaning().is_some_and(is_right) => Ok(()),
            found => Err(self.wrong_kind(node, Some(found), all)),
        };
        match *shape {
            Shape::Scalar(scalar) => self.scalar(node, scalar, all),
            Shape::Vector { length, elements, may_be_bare } => {
                self.vector(node, length.value(self.facts), elements, may_be_bare, all)
            }
            Shape::Address(spaces, base) => self.address(node, spaces, base),
            Shape::Variable(spaces, details) => self.variable(node, spaces, details, all),
            Shape::Opaque(index) => named(&|meaning| {
                // Before PTX 1.5 a texture was an integer in the `.tex` space.
                matches!(meaning, Meaning::Variable(storage) if storage.value_type.index == index || storage.space == ".tex")
            }),
            Shape::Label => named(&|meaning| matches!(meaning, Meaning::Label)),
            Shape::BranchTargets => named(&|meaning| matches!(meaning, Meaning::BranchTargets))
                .and_then(|()| self.context.declared_above(node)),
            Shape::Function => named(&|meaning| matches!(meaning, Meaning::Function)),
            Shape::Prototype => named(&|meaning| {
                matches!(meaning, Meaning::CallPrototype | Meaning::CallTargets | Meaning::Variable(_))
            }),
            Shape::List => {
                let names =
                    node.descendants().filter(|name| matches!(name.kind(), Kind::Register | Kind::Symbol));
                for name in names {
                    self.context.resolve(name);
                }
                Ok(())
            }
            Shape::Sink => Ok(()),
        }
    }

    /// The error for an operand that is none of the things that its place takes.
    #[cold]
    pub fn wrong_kind(&self, node: Node<'a>, found: Option<Found>, shapes: &[Shape]) -> Box<Diagnostic> {
        let is = match (found, node.kind()) {
            (Some(found), _) if matches!(found.meaning(), Some(Meaning::Register(_))) => {
                format!("a {} register", found.describe())
            }
            (Some(found), _) => found.describe(),
            (_, Kind::Address | Kind::Element) => "an address".into(),
            (_, Kind::Vector) => "a vector".into(),
            (_, Kind::List) => "a list".into(),
            (_, Kind::Sink) => "a discarded result".into(),
            (_, Kind::Not | Kind::Negate) => "negated".into(),
            _ if is_constant(node) => "a constant".into(),
            (_, Kind::Offset) => "a name with an offset".into(),
            (_, Kind::Register | Kind::Component) => "a register".into(),
            _ => "a name".into(),
        };
        let mut wanted: Vec<_> = shapes
            .iter()
            .filter(|shape| !shape.is_odd() || shapes.len() == 1)
            .flat_map(|shape| self.describe(shape))
            .flatten()
            .collect();
        wanted.dedup();
        let place = if self.role == Role::Read { "here" } else { "to write to" };
        let message = format!(
            "{} is {is}, but {} needs {} {place}",
            quoted(node.text()),
            self.mnemonic(),
            list(wanted, "or")
        );
        let mut error = Diagnostic::error(Code::OperandKind, node.span(), message);
        let takes_value = shapes.iter().any(|shape| matches!(shape, Shape::Scalar(_)));
        match (found.map(Found::meaning), node.kind()) {
            (Some(None), _) if self.role == Role::Read => {
                error = error.with_help("copy it to a register with `mov` first")
            }
            (Some(Some(Meaning::Variable(_))), _) | (_, Kind::Address) if takes_value => {
                error = error
                    .with_help("`ld` reads memory into a register, and `mov` takes a variable's address");
            }
            (_, Kind::Register | Kind::Symbol | Kind::Offset)
                if matches!(shapes, [Shape::Address(..)]) && node.field() == Field::Operand =>
            {
                error = error.with_fix("Add brackets", node.span(), format!("[{}]", node.text()));
            }
            _ => {}
        }
        Box::new(found.map_or(error.clone(), |found| found.cite(error)))
    }

    fn describe(&self, shape: &Shape) -> [Option<String>; 2] {
        let one = match *shape {
            Shape::Scalar(scalar) => {
                let kinds = [(Flags::REGISTER, "a register"), (Flags::CONSTANT, "a constant")];
                return kinds.map(|(flag, words)| scalar.flags.has(flag).then(|| words.into()));
            }
            Shape::Vector { length, elements, may_be_bare } => match length.value(self.facts) {
                1 if may_be_bare => return self.describe(&elements[0]),
                length => format!("a vector of {length} in braces"),
            },
            Shape::Address(..) => "an address in brackets".into(),
            Shape::Variable(..) => "a variable".into(),
            Shape::Opaque(index) => format!("a `{}`", TYPES[usize::from(index)].name()),
            Shape::Sink => "`_`".into(),
            Shape::Label => "a label".into(),
            Shape::BranchTargets => "the label of a `.branchtargets`".into(),
            Shape::Function => "a function".into(),
            Shape::Prototype => "the label of a `.callprototype` or `.calltargets`".into(),
            Shape::List => "a list in parentheses".into(),
        };
        [Some(one), None]
    }
}

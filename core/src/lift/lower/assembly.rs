//! Inline `asm`, for what C++ cannot say. An instruction that only computes one result becomes a helper function.

use alloc::{format, string::String, vec::Vec};

use super::{
    Lowering,
    operands::{Element, Named, lane_of},
};
use crate::{
    isa::{
        Class, Effect, Resolved, Role, TypeKind, Variation, operand::Flags, operand::Shape, typed::StateSpace,
    },
    lift::{
        ir::{AsmOutput, Assembly, Callee, Id, Op},
        signature::Passed,
        ty::{Kind, Ty},
        write::{asm_statement, constraint},
    },
    syntax::{
        Constant,
        ast::{Instruction, Operand, Reference},
    },
};

/// Operands nest no deeper in any form: a vector in a tuple.
const DEEPEST: usize = 3;

/// Stands in a template before the index of an input or an output, until all are known.
const INPUT: char = '\u{1}';
const OUTPUT: char = '\u{2}';

/// How an instruction takes an operand.
#[derive(Clone, Copy)]
struct Slot {
    role: Role,
    ty: Option<Ty>,
    is_float: Option<bool>,
    takes_register: bool,
}

struct Written<'a> {
    /// `None` for the carry flag.
    element: Option<Element<'a>>,
    bits: u8,
    is_float: Option<bool>,
    before: Option<Id>,
}

#[derive(Default)]
struct Template<'a> {
    /// What moves values between registers and predicates or the carry flag.
    before: String,
    text: String,
    after: String,
    inputs: Vec<(Id, Option<bool>)>,
    outputs: Vec<Written<'a>>,
    /// Whether constants become inputs where they can, so that one helper serves all.
    passes_constants: bool,
    /// The constants that remain, for the helper's name.
    constants: String,
    is_global: bool,
    is_generic: bool,
}

impl Template<'_> {
    fn finish(&self) -> String {
        let text = match self.before.is_empty() && self.after.is_empty() {
            true => format!("{};", self.text),
            false => format!("{{ {}{};{} }}", self.before, self.text, self.after),
        };
        let (mut result, mut rest) = (String::new(), &*text);
        while let Some(at) = rest.find([INPUT, OUTPUT]) {
            let first = if rest[at..].starts_with(INPUT) { self.outputs.len() } else { 0 };
            let after = rest[at + 1..].trim_start_matches(|c: char| c.is_ascii_digit());
            let index: usize = rest[at + 1..rest.len() - after.len()].parse().unwrap_or(0);
            result += &format!("{}%{}", &rest[..at], first + index);
            rest = after;
        }
        result + rest
    }
}

/// Text that is safe in the template's string.
fn escaped(text: &str) -> String {
    let is_safe = |c: &char| (c.is_ascii_graphic() || *c == ' ') && !matches!(c, '"' | '\\' | '?');
    text.chars().filter(is_safe).collect::<String>().replace('%', "%%")
}

fn slot_of(resolved: &Resolved<'_>, operand: Operand<'_>) -> Option<Slot> {
    let own = resolved.operands().find(|own| own.operand == operand)?;
    let written = resolved.operand_type(own.slot.id());
    let takes = |shape: &Shape| matches!(shape, Shape::Scalar(it) if it.flags.has(Flags::REGISTER));
    Some(Slot {
        role: own.role,
        ty: written.map(Ty::of),
        is_float: Some(written.is_some_and(|it| Ty::of(it).is_float()))
            .filter(|_| written.is_none_or(|it| it.holds != TypeKind::Bits)),
        takes_register: own.slot.variant(resolved.facts()).shapes.iter().any(takes),
    })
}

impl<'a> Lowering<'_, 'a> {
    pub fn assembly(&mut self, instruction: Instruction<'a>, resolved: Option<&Resolved<'a>>) {
        use Class::*;
        let has_only = |allowed: &[Effect]| {
            let has = |effect: &Effect| resolved.is_none_or(|it| it.form().has_effect(*effect));
            Effect::ALL.iter().all(|effect| allowed.contains(effect) || !has(effect))
        };
        let class = resolved.map(|resolved| resolved.form().class());
        let is_pure = matches!(class, Some(Integer | Float | Compare | Logic | Move | Convert | Video))
            && has_only(&[])
            && resolved.is_some_and(|it| it.variation() == Variation::FollowsOperands);
        let space = resolved.and_then(Resolved::first_space);
        let mut template = Template {
            text: escaped(&instruction.mnemonic()),
            passes_constants: is_pure,
            is_global: resolved.is_some() && space.is_none_or(|space| space == StateSpace::Global),
            is_generic: space.is_none(),
            ..Template::default()
        };
        self.carry(&mut template, resolved);
        // Any register of an unknown instruction may be read, and may be written.
        let unknown = Slot { role: Role::Update, ty: None, is_float: Some(false), takes_register: false };
        for (index, operand) in instruction.operands().enumerate() {
            template.text += if index == 0 { " " } else { ", " };
            self.asm_operand(&mut template, resolved, operand, unknown, 0);
        }
        let results = match &template.outputs[..] {
            [only @ Written { before: None, .. }] if is_pure && template.inputs.len() <= 8 => {
                let stem = instruction.mnemonic() + &template.constants;
                let ty = Ty::new(
                    if only.is_float == Some(true) { Kind::Float } else { Kind::Unsigned },
                    only.bits,
                );
                alloc::vec![self.helper(&stem, ty, &template, false)]
            }
            _ => {
                let is_local =
                    is_pure || matches!(class, Some(Tensor | Warp)) && has_only(&[Effect::Collective]);
                self.statement(&template, is_pure, !is_local)
            }
        };
        for (output, value) in template.outputs.iter().zip(results) {
            match output.element {
                Some(element) => self.assign(element, value, Kind::Unsigned),
                None => self.write_carry(value),
            }
        }
    }

    /// Reads a special register that CUDA has no name for.
    pub fn special_register(&mut self, name: &str, ty: Ty, changes: bool) -> Id {
        let mut template = Template::default();
        template.text = if ty == Ty::BOOL { "mov.pred ".into() } else { format!("mov.b{} ", ty.bits) };
        self.asm_output(&mut template, None, ty.bits, Some(false), None);
        template.text += &format!(", {}", escaped(name));
        let value = self.helper(name, Ty::unsigned(ty.bits.max(32)), &template, changes);
        self.resize(value, ty.bits, Kind::Unsigned)
    }

    fn helper(&mut self, stem: &str, result: Ty, template: &Template<'a>, has_effect: bool) -> Id {
        let ty_of = |&(value, is_float): &(Id, Option<bool>)| {
            Ty::new(if is_float == Some(true) { Kind::Float } else { Kind::Unsigned }, self.body[value].bits)
        };
        let types: Vec<_> = template.inputs.iter().map(ty_of).collect();
        let named = || types.iter().zip("abcefghi".chars());
        let parameters: Vec<_> = named().map(|(ty, name)| format!("{ty} {name}")).collect();
        let inputs: Vec<_> = named().map(|(&ty, name)| format!("\"{}\"({name})", constraint(ty))).collect();
        let output = format!("\"={}\"(d)", constraint(result));
        let statement = asm_statement(&template.finish(), &[output], &inputs, has_effect, false);
        let callee = Callee {
            name: self.unit.helper(&stem.replace("::", "_"), result, &parameters.join(", "), &statement),
            parameters: types.into_iter().map(Passed::Value).collect(),
            result: Some(Passed::Value(result)),
            ..Callee::default()
        };
        self.call_of(callee, &template.inputs.iter().map(|input| input.0).collect::<Vec<_>>(), has_effect)
    }

    fn statement(&mut self, template: &Template<'a>, is_pure: bool, touches_memory: bool) -> Vec<Id> {
        let (mut operands, inputs): (Vec<_>, _) = template.inputs.iter().copied().unzip();
        let mut copy = |it: &Written<'a>| it.before.map(|before| self.add(Op::Copy, it.bits, &[before]));
        let copies: Vec<_> = template.outputs.iter().map(&mut copy).collect();
        operands.extend(copies.iter().flatten());
        let asm = self.add(Op::Asm(self.body.assemblies.len()), 0, &operands);
        self.body[asm].has_effect = !is_pure;
        let output = |(written, before): (&Written<'a>, _)| AsmOutput {
            value: self.add(Op::Output, written.bits, &[asm]),
            is_float: written.is_float,
            before,
        };
        let outputs: Vec<_> = template.outputs.iter().zip(copies).map(output).collect();
        let values = outputs.iter().map(|output| output.value).collect();
        self.body.assemblies.push(Assembly { template: template.finish(), outputs, inputs, touches_memory });
        values
    }

    /// The carry flag does not last from one `asm` to the next, so it is passed as a value.
    fn carry(&mut self, template: &mut Template<'a>, resolved: Option<&Resolved<'a>>) {
        if resolved.is_some_and(Resolved::reads_carry) {
            let carry = match self.ssa.zip(self.instruction).and_then(|(ssa, index)| ssa.carry_read(index)) {
                Some(value) => self.value(value, 32),
                None => {
                    let cell = self.undeclared(usize::MAX, "carry", Some(32));
                    self.load_variable(cell, 0, Ty::UNSIGNED)
                }
            };
            template.before = format!(".reg .u32 t; add.cc.u32 t, {INPUT}0, -1; ");
            template.inputs.push((carry, Some(false)));
        }
        if resolved.is_some_and(Resolved::writes_carry) {
            template.after = format!(" addc.u32 {OUTPUT}0, 0, 0;");
            template.outputs.push(Written { element: None, bits: 32, is_float: Some(false), before: None });
        }
    }

    fn write_carry(&mut self, carry: Id) {
        match self.ssa.zip(self.instruction).and_then(|(ssa, index)| ssa.carry_written(index)) {
            Some(value) => self.define(value, carry),
            None => {
                let cell = self.undeclared(usize::MAX, "carry", Some(32));
                self.store_variable(cell, 0, carry);
            }
        }
    }

    fn asm_operand(
        &mut self,
        template: &mut Template<'a>,
        resolved: Option<&Resolved<'a>>,
        operand: Operand<'a>,
        outer: Slot,
        depth: usize,
    ) {
        let slot = resolved.and_then(|resolved| slot_of(resolved, operand)).unwrap_or(outer);
        let (open, parts, separator, close): (_, Vec<_>, _, _) = match operand {
            _ if depth > DEEPEST => return,
            Operand::Vector(vector) => ("{", vector.elements().collect(), ", ", "}"),
            Operand::List(list) => ("(", list.elements().collect(), ", ", ")"),
            Operand::Pair(pair) => ("", pair.value().into_iter().chain(pair.predicate()).collect(), "|", ""),
            Operand::Negate(it) => ("-", Vec::from_iter(it.operand().map(Operand::Reference)), "", ""),
            Operand::Tuple(tuple) => (
                "[",
                tuple.base().map(Operand::Reference).into_iter().chain(tuple.elements()).collect(),
                ", ",
                "]",
            ),
            _ => {
                if self.asm_scalar(template, operand, slot).is_none() {
                    template.text += &escaped(operand.node().text());
                }
                return;
            }
        };
        template.text += open;
        for (index, part) in parts.into_iter().enumerate() {
            template.text += if index == 0 { "" } else { separator };
            self.asm_operand(template, resolved, part, slot, depth + 1);
        }
        template.text += close;
    }

    /// With `None` the operand is to be written as it stands.
    fn asm_scalar(&mut self, template: &mut Template<'a>, operand: Operand<'a>, slot: Slot) -> Option<()> {
        match operand {
            Operand::Constant(constant) => {
                match slot.ty.filter(|_| template.passes_constants && slot.takes_register) {
                    Some(ty) => self
                        .source(operand, ty)
                        .map(|value| self.asm_input(template, value, slot.is_float))?,
                    None => {
                        let text = match constant.value()? {
                            Constant::Single(value) => format!("0f{:08X}", value.to_bits()),
                            Constant::Double(value) => format!("0d{:016X}", value.to_bits()),
                            integer => format!("{integer}"),
                        };
                        template.constants += &format!("_{text}");
                        template.text += &text;
                    }
                }
            }
            Operand::Address(address) => {
                let (offset, value) = (address.offset()?, self.asm_address(template, address.base()?)?);
                template.text.push('[');
                self.asm_input(template, value, Some(false));
                template.text += &if offset == 0 { "]".into() } else { format!("+{offset}]") };
                template.text += &escaped(address.modifier().unwrap_or_default());
            }
            Operand::Reference(name) => self.asm_name(template, name, slot)?,
            Operand::Sink(_) => return None,
            _ => {
                let value = self.natural(Element(operand, None), slot.ty.unwrap_or(Ty::unsigned(64)))?;
                let is_address = matches!(operand, Operand::Element(_)) && slot.ty.is_none();
                template.text += if is_address { "[" } else { "" };
                self.asm_input(template, value, Some(false));
                template.text += if is_address { "]" } else { "" };
            }
        }
        Some(())
    }

    fn asm_address(&mut self, template: &Template<'a>, base: Reference<'a>) -> Option<Id> {
        if let (Named::Variable(variable), true) = (self.named(base.name_node())?, template.is_generic) {
            return Some(self.pointer_to(variable));
        }
        let address = self.reference(base, None)?;
        let is_pointer = template.is_global && self.body[address].bits == 64 && self.ranks[address] > 1;
        Some(if is_pointer { self.pointer(address, None) } else { address })
    }

    fn asm_name(&mut self, template: &mut Template<'a>, name: Reference<'a>, slot: Slot) -> Option<()> {
        let (node, operand) = (name.name_node(), Operand::Reference(name));
        let storage = self.names.meaning(node).and_then(|meaning| meaning.storage());
        let value = match self.named(node)? {
            // A texture, a sampler or a surface is passed as its handle.
            Named::Variable(variable)
                if storage.is_some_and(|it| it.value_type.holds == TypeKind::Opaque) =>
            {
                self.load_variable(variable, 0, Ty::unsigned(64))
            }
            Named::Parameter(parameter) => parameter,
            Named::Variable(_) if storage.is_none() && slot.role == Role::Update => return None,
            Named::Register | Named::Cell(_) => {
                let (elements, bits) = (self.elements(operand), self.bits_of(node));
                let is_float = match slot.ty {
                    Some(ty) if ty.bits == bits => slot.is_float,
                    Some(_) => Some(false),
                    None => Some(storage.is_some_and(|it| Ty::of(it.value_type).is_float())),
                };
                for (index, &element) in elements.iter().enumerate() {
                    template.text += if index > 0 {
                        ", "
                    } else if elements.len() > 1 {
                        "{"
                    } else {
                        ""
                    };
                    let before =
                        (slot.role != Role::Write).then(|| self.natural(element, Ty::UNSIGNED)).flatten();
                    match (slot.role, before) {
                        (Role::Read, Some(value)) => self.asm_input(template, value, is_float),
                        _ => self.asm_output(template, Some(element), bits, is_float, before),
                    }
                }
                template.text += if elements.len() > 1 { "}" } else { "" };
                template.text +=
                    &escaped(name.selector().filter(|_| lane_of(name).is_none()).unwrap_or_default());
                return Some(());
            }
            _ => self.reference(name, None)?,
        };
        let value = self.resize(value, slot.ty.map_or(self.body[value].bits, |ty| ty.bits), Kind::Unsigned);
        self.asm_input(template, value, Some(false));
        Some(())
    }

    /// `asm` has no constraint for a predicate or a byte, so they are passed in wider registers.
    fn widened(&mut self, value: Id) -> Id {
        match self.body[value].bits {
            1 => self.resize(value, 32, Kind::Unsigned),
            8 => self.resize(value, 16, Kind::Unsigned),
            _ => value,
        }
    }

    fn asm_input(&mut self, template: &mut Template<'a>, value: Id, is_float: Option<bool>) {
        let index = template.inputs.len();
        if self.body[value].bits == 1 {
            template.before += &format!(".reg .pred p{index}; setp.ne.u32 p{index}, {INPUT}{index}, 0; ");
            template.text += &format!("p{index}");
        } else {
            template.text += &format!("{INPUT}{index}");
        }
        template.inputs.push((self.widened(value), is_float));
    }

    fn asm_output(
        &mut self,
        template: &mut Template<'a>,
        element: Option<Element<'a>>,
        bits: u8,
        is_float: Option<bool>,
        before: Option<Id>,
    ) {
        let index = template.outputs.len();
        if bits == 1 {
            template.before += &format!(".reg .pred q{index}; ");
            if before.is_some() {
                template.before += &format!("setp.ne.u32 q{index}, {OUTPUT}{index}, 0; ");
            }
            template.text += &format!("q{index}");
            template.after += &format!(" selp.u32 {OUTPUT}{index}, 1, 0, q{index};");
        } else {
            template.text += &format!("{OUTPUT}{index}");
        }
        let (before, bits) =
            (before.map(|value| self.widened(value)), if bits == 1 { 32 } else { bits.max(16) });
        template.outputs.push(Written { element, bits, is_float, before });
    }
}

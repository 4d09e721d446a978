//! Reading and writing operands.

use alloc::{format, vec, vec::Vec};

use super::{Lowering, arithmetic::has_only};
use crate::{
    flow::{Definition, ValueId, Vertex},
    isa::{
        Class, Effect, Opcode, OperandName, RegisterVariation, Resolved, SpecialRegister, typed::StateSpace,
    },
    lift::{
        initializers::encode,
        ir::{Id, Op, Parameter},
        signature::Passed,
        ty::{Kind, Ty},
        variables::{Home, Shape, Variable},
    },
    model::{Meaning, Origin, is_use},
    syntax::{
        Field, Kind as NodeKind, Node,
        ast::{Function, Initializer, Operand, Reference},
    },
};

/// What a name in an instruction stands for.
#[derive(Clone, Copy)]
pub(super) enum Named {
    /// A register that has values in the SSA form.
    Register,
    /// A register that is kept in a variable.
    Cell(usize),
    Variable(usize),
    /// A scalar parameter that is only loaded.
    Parameter(Id),
    Special(&'static SpecialRegister),
    Function,
}

/// A scalar operand, or one lane of a vector register.
#[derive(Clone, Copy)]
pub(super) struct Element<'a>(pub Operand<'a>, pub Option<usize>);

pub(super) fn lane_of(reference: Reference<'_>) -> Option<usize> {
    let selector = reference.selector()?;
    [".x", ".y", ".z", ".w", ".r", ".g", ".b", ".a"].iter().position(|&it| it == selector).map(|at| at % 4)
}

impl<'a> Lowering<'_, 'a> {
    /// Notes how an instruction uses its names.
    pub fn survey(&mut self, index: usize) {
        let Some((instruction, resolved)) = self.resolve(index) else { return };
        let is_call = resolved.as_ref().is_some_and(|resolved| resolved.form().has_effect(Effect::Call));
        self.has_loose_product |= resolved.as_ref().is_some_and(|it| {
            it.opcode() == Opcode::Mul && it.form().class() == Class::Float && has_only(it, &[])
        });
        let mut operands = resolved.iter().flat_map(Resolved::operands).peekable();
        for node in instruction.node().descendants().filter(|&node| is_use(node)) {
            let Some(name) = self.flow.name_at(node.id()) else { continue };
            while operands.next_if(|it| it.operand.node().span().end <= node.span().start).is_some() {}
            let is_guard = node.field() == Field::Predicate
                && node.parent().is_some_and(|it| it.kind() == NodeKind::Guard);
            let in_address =
                node.field() == Field::Base && node.parent().is_some_and(|it| it.kind() == NodeKind::Address);
            let known = &mut self.uses[name];
            known.is_opaque |= resolved.is_none() && !is_guard;
            let is_access = resolved.as_ref().is_some_and(|it| it.first_space().is_some());
            known.is_taken |= !(is_call || in_address && is_access);
            if known.bits == 0 {
                let slot = operands.peek().zip(resolved.as_ref());
                let used = slot.and_then(|(operand, resolved)| resolved.operand_type(operand.slot.id()));
                known.bits = match self.names.meaning(node).and_then(Meaning::storage) {
                    Some(storage) => Ty::of(storage.value_type).bits,
                    None if is_guard => 1,
                    None => used.filter(|_| !in_address).map_or(64, |used| Ty::of(used).bits),
                };
            }
        }
    }

    pub fn named(&mut self, node: Node<'a>) -> Option<Named> {
        let (text, name) = (node.text(), self.flow.name_at(node.id())?);
        let is_value = self.ssa.is_some() && !self.uses[name].is_opaque;
        let symbol = self.names.definition(node).filter(|symbol| !matches!(symbol.meaning, Meaning::Unknown));
        let Some(symbol) = symbol else {
            if let Some(special) = SpecialRegister::from_name(text) {
                return Some(Named::Special(special));
            }
            let is_register = text.starts_with('%') || self.flow.writes_above(name, usize::MAX) > 0;
            return Some(match is_register {
                true if is_value => Named::Register,
                true => Named::Cell(self.undeclared(name, text, Some(self.uses[name].bits))),
                false => Named::Variable(self.undeclared(name, text, None)),
            });
        };
        match symbol.meaning {
            Meaning::Register(it) if is_value && it.lanes == 1 && it.origin != Origin::Result => {
                Some(Named::Register)
            }
            Meaning::Register(storage) => self.unit.variable(symbol, storage, text).map(Named::Cell),
            Meaning::Variable(storage) => match self.parameters.get(&symbol.declaration) {
                Some(&parameter) => Some(Named::Parameter(parameter)),
                None => self.unit.variable(symbol, storage, text).map(Named::Variable),
            },
            Meaning::Function => Some(Named::Function),
            _ => None,
        }
    }

    /// The variable for a register of this width that nothing declares, or else for an array.
    pub fn undeclared(&mut self, name: usize, text: &str, bits: Option<u8>) -> usize {
        *self.undeclared.entry(name).or_insert_with(|| {
            let mut variable = Variable::cell(text, Passed::Value(Ty::unsigned(bits.unwrap_or(8).max(1))));
            if bits.is_none() {
                variable.name = self.unit.global_name(text);
                (variable.home, variable.space) = (Home::Module, Some(StateSpace::Global));
                (variable.shape, variable.bytes) = (Shape::Array, None);
                (variable.is_untyped, variable.is_read) = (true, true);
                self.unit.notes.push(format!("The PTX does not declare {}.", variable.name));
            }
            self.unit.variables.push(variable);
            self.unit.variables.len() - 1
        })
    }

    /// The operation of a value. One that nothing defines is 0, or a new parameter if nothing declares it either.
    pub fn value(&mut self, value: ValueId, bits: u8) -> Id {
        if let Some(known) = self.operations[value.index()] {
            return known;
        }
        let Some(ssa) = self.ssa else { return self.constant(bits, 0) };
        let id = match ssa.definition(value) {
            Definition::Phi { block } => {
                let phi = self.new_phi(self.pieces[block].0, bits);
                let known = ssa.operands(value).take(4).filter_map(|it| self.operations[it.value.index()]);
                self.ranks[phi] = known.map(|id| self.ranks[id]).max().unwrap_or(self.ranks[phi]);
                self.unfilled_phis.push((phi, value));
                phi
            }
            Definition::Entry => {
                let node = ssa.mention(value).and_then(|access| self.item.document().node(access.node));
                match node.map(|node| (node, self.names.symbol(node))) {
                    Some((_, Some(symbol))) if self.parameters.contains_key(&symbol.declaration) => {
                        self.parameters[&symbol.declaration]
                    }
                    Some((node, None)) => {
                        let id = self.new_parameter(bits);
                        self.body.parameters.push(Parameter::Value(id, Some(node.text().into())));
                        id
                    }
                    _ => self.constant(bits, 0),
                }
            }
            Definition::Result { .. } => self.constant(bits, 0),
        };
        self.operations[value.index()] = Some(id);
        id
    }

    pub fn define(&mut self, value: ValueId, id: Id) {
        let id = if self.run.is_none() { self.refined(value, id) } else { id };
        self.operations[value.index()] = Some(id);
        if let Some(run) = &mut self.run {
            run.written.push(value);
        }
        // What a snippet leaves in a register is its result.
        if Function::cast(self.item).is_none() {
            self.body[id].is_kept |= self.ssa.is_some_and(|ssa| ssa.users(Vertex::Value(value)).len() == 0);
        }
    }

    /// The width of a register.
    pub fn bits_of(&self, node: Node<'a>) -> u8 {
        self.flow.name_at(node.id()).map_or(32, |name| self.uses[name].bits.max(1))
    }

    /// What a name gives an instruction, at its own width. That is an address for a variable.
    pub fn reference(&mut self, reference: Reference<'a>, lane: Option<usize>) -> Option<Id> {
        let (node, lane) = (reference.name_node(), lane.or(lane_of(reference)));
        Some(match self.named(node)? {
            Named::Register => self.value(self.ssa?.read_at(node.id())?, self.bits_of(node)),
            Named::Cell(cell) => {
                let ty = Ty::unsigned(self.bits_of(node));
                self.load_variable(cell, lane.unwrap_or(0) as i64 * ty.bytes() as i64, ty)
            }
            Named::Variable(variable) => self.address_of(variable),
            Named::Parameter(_) => return None,
            Named::Special(special) => self.special(special, reference.name(), lane)?,
            Named::Function => self.function_address(reference.name()),
        })
    }

    fn special(&mut self, special: &SpecialRegister, name: &str, axis: Option<usize>) -> Option<Id> {
        let (builtin, max) = match name {
            "%tid" => ("threadIdx", 1023),
            "%ntid" => ("blockDim", 1024),
            "%ctaid" => ("blockIdx", i32::MAX as u64),
            "%nctaid" => ("gridDim", i32::MAX as u64),
            _ => {
                let axis = axis
                    .filter(|_| special.has_components())
                    .map_or("", |it| [".x", ".y", ".z", ".w"][it % 4]);
                let changes = special.variation() == RegisterVariation::Changing;
                return Some(self.special_register(
                    &format!("{name}{axis}"),
                    Ty::of(special.value_type()),
                    changes,
                ));
            }
        };
        let axis = axis?;
        if axis >= 3 {
            return Some(self.constant(32, 0));
        }
        let id = self.pure(Op::Builtin(builtin, axis as u8), 32, &[]);
        self.body[id].max = max;
        Some(id)
    }

    /// The parts of a vector, or else the operand itself.
    pub fn elements(&mut self, operand: Operand<'a>) -> Vec<Element<'a>> {
        let lanes = match operand {
            Operand::Vector(vector) => return vector.elements().map(|it| Element(it, None)).collect(),
            Operand::Reference(name) if name.selector().is_none() => match self
                .names
                .meaning(name.name_node())
            {
                Some(Meaning::Register(storage)) => storage.lanes,
                None if SpecialRegister::from_name(name.name()).is_some_and(|it| it.has_components()) => 4,
                _ => 1,
            },
            _ => 1,
        };
        match lanes {
            0 | 1 => vec![Element(operand, None)],
            _ => (0..lanes.into()).map(|lane| Element(operand, Some(lane))).collect(),
        }
    }

    /// An operand at its own width. A constant is read as a `ty`.
    pub fn natural(&mut self, Element(operand, lane): Element<'a>, ty: Ty) -> Option<Id> {
        Some(match operand {
            Operand::Reference(reference) => self.reference(reference, lane)?,
            Operand::Constant(constant) => self.constant(ty.bits, encode(constant.value()?, ty)),
            Operand::Sink(_) => self.constant(ty.bits, 0),
            Operand::Not(not) => {
                let test = self.reference(not.operand()?, None)?;
                self.not(test)
            }
            Operand::Offset(sum) => {
                let Initializer::Symbol(base) = sum.base()? else { return None };
                let base = self.reference(base, None)?;
                self.binary_with(Op::Add, base, sum.offset()? as u64)
            }
            Operand::Element(element) => {
                let step = self.names.meaning(element.array()?.name_node())?.storage()?.element_bytes();
                let mut address = self.reference(element.array()?, None)?;
                if let Some(index) = element.index() {
                    let index = self.reference(index, None)?;
                    let index = self.resize(index, self.body[address].bits, Kind::Unsigned);
                    let bytes = self.binary_with(Op::Multiply, index, step);
                    address = self.binary(Op::Add, address, bytes);
                }
                self.binary_with(Op::Add, address, (element.offset()? as u64).wrapping_mul(step))
            }
            _ => return None,
        })
    }

    pub fn element(&mut self, element: Element<'a>, ty: Ty) -> Option<Id> {
        let value = self.natural(element, ty)?;
        let value = self.resize(value, ty.bits, Kind::Unsigned);
        self.body[value].float_uses += u32::from(ty.is_float());
        Some(value)
    }

    pub fn source(&mut self, operand: Operand<'a>, ty: Ty) -> Option<Id> {
        self.element(Element(operand, None), ty)
    }

    /// An operand with the type that the instruction gives it.
    pub fn typed(&mut self, resolved: &Resolved<'a>, name: OperandName) -> Option<(Id, Ty)> {
        let ty = Ty::of(resolved.operand_type(name)?);
        Some((self.source(resolved.operand_in(name)?, ty)?, ty))
    }

    pub fn read(&mut self, resolved: &Resolved<'a>, name: OperandName) -> Option<Id> {
        Some(self.typed(resolved, name)?.0)
    }

    /// Puts a value in a register. If that is wider, `kind` says how the value is extended.
    pub fn assign(&mut self, Element(operand, lane): Element<'a>, value: Id, kind: Kind) {
        let Operand::Reference(reference) = operand else { return };
        let node = reference.name_node();
        self.body[value].float_uses += u32::from(kind == Kind::Float);
        let value = self.resize(value, self.bits_of(node), kind);
        match self.named(node) {
            Some(Named::Cell(cell)) => {
                let lane = lane.or(lane_of(reference)).unwrap_or(0) as i64;
                self.store_variable(cell, lane * i64::from(self.body[value].bits / 8), value);
            }
            _ => {
                if let Some(written) = self.ssa.and_then(|ssa| ssa.written_at(node.id())) {
                    self.define(written, value);
                }
            }
        }
    }

    /// Writes an operand, if the instruction has it.
    pub fn write(&mut self, resolved: &Resolved<'a>, name: OperandName, value: Id) -> Option<()> {
        if let Some(operand) = resolved.operand_in(name) {
            let kind = resolved.operand_type(name).map_or(Kind::Unsigned, |ty| Ty::of(ty).kind);
            self.assign(Element(operand, None), value, kind);
        }
        Some(())
    }

    /// Whether the instruction has an operand whose value something reads.
    pub fn is_needed(&mut self, resolved: &Resolved<'a>, name: OperandName) -> bool {
        let Some(node) = resolved.operand_as(name).map(Reference::name_node) else { return false };
        let value = self.ssa.and_then(|ssa| Some((ssa, ssa.written_at(node.id())?)));
        let is_unused = value.is_some_and(|(ssa, value)| ssa.users(Vertex::Value(value)).len() == 0);
        !(is_unused && matches!(self.named(node), Some(Named::Register)))
    }
}

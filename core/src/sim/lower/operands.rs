//! From operands to the sources and rows of an instruction.

use alloc::{boxed::Box, format, string::String, vec, vec::Vec};

use super::{
    function::Lowering,
    linker::{LowerResult, Variable},
    variables::encode,
};
use crate::{
    isa::{Modifier, Opcode, OperandName, Resolved, SpecialRegister, Type, TypeKind},
    model::{Meaning, Storage},
    sim::{
        Space,
        lanes::low_bits,
        program::{Pointer, RowIndex, Sum, ValueSource},
    },
    syntax::{
        Node,
        ast::{Initializer, Operand, Reference},
    },
    words::quoted,
};

pub(super) fn not_understood(operand: Operand<'_>) -> String {
    format!("{} is not understood", quoted(operand.node().text()))
}

/// The operand with this name, and the type of it or its elements.
pub(super) fn operand_and_type<'a>(
    resolved: &Resolved<'a>,
    name: OperandName,
) -> LowerResult<(Operand<'a>, &'static Type)> {
    let typed = resolved.operand_in(name).zip(resolved.operand_type(name));
    typed.ok_or_else(|| format!("it lacks the operand `{}`", name.name()))
}

fn component(selector: &str) -> Option<usize> {
    [".x", ".y", ".z", ".w", ".r", ".g", ".b", ".a"]
        .iter()
        .position(|&it| it == selector)
        .map(|index| index % 4)
}

impl<'a> Lowering<'_, 'a, '_> {
    /// The row of a register. `element` chooses from a vector register that has no selector.
    pub fn register(&mut self, reference: Reference<'a>, element: usize) -> LowerResult<RowIndex> {
        self.named_register(
            reference.name_node(),
            reference.selector().and_then(component).unwrap_or(element),
        )
    }

    pub fn named_register(&mut self, node: Node<'a>, element: usize) -> LowerResult<RowIndex> {
        let name = node.text();
        match self.linker.lookup(node).map(|symbol| (symbol.key(name), symbol.meaning)) {
            Some((key, Meaning::Register(Storage { value_type, lanes, .. }))) => {
                Ok(self.registers.row(Some((key, value_type)), name, (lanes > 1).then_some(element)))
            }
            None if SpecialRegister::from_name(name).is_none() => Ok(self.registers.row(None, name, None)),
            _ => Err(format!("{} is not a register", quoted(name))),
        }
    }

    /// What a name stands for, with its space if that is the address of a variable.
    fn name(
        &mut self,
        reference: Reference<'a>,
        element: usize,
    ) -> LowerResult<(ValueSource, Option<Space>)> {
        let name = reference.name();
        let source = match self.linker.lookup(reference.name_node()).map(|symbol| (symbol, symbol.meaning)) {
            Some((symbol, Meaning::Variable(storage))) => {
                let is_passed =
                    storage.space == ".param" && !self.kernel_parameters.contains(&symbol.declaration);
                return if is_passed || storage.space == ".local" {
                    Ok((ValueSource::Frame(self.local(symbol, storage, name)?.0), Some(Space::Local)))
                } else {
                    self.linker
                        .variable(symbol, storage, name)
                        .map(Variable::address)
                        .map(|(address, space)| (address, Some(space)))
                };
            }
            Some((_, Meaning::Function)) => ValueSource::Constant(self.linker.function_address(name)),
            None if SpecialRegister::from_name(name).is_some() => {
                let axis = reference.selector().and_then(component).unwrap_or(element);
                self.linker.special_register(name, axis)?
            }
            // A name that nothing has written is more likely a variable whose declaration was left out.
            None if !name.starts_with('%') && !self.registers.has_undeclared(name) => {
                return Err(format!("{} is not declared", quoted(name)));
            }
            _ => ValueSource::Register(self.register(reference, element)?),
        };
        Ok((source, None))
    }

    /// A value that is no constant, with its space if it is the address of a variable.
    pub fn place(&mut self, operand: Operand<'a>) -> LowerResult<(ValueSource, Option<Space>)> {
        let unknown = || not_understood(operand);
        match operand {
            Operand::Reference(reference) => self.name(reference, 0),
            Operand::Negate(negated) => self.name(negated.operand().ok_or_else(unknown)?, 0),
            Operand::Not(not) => {
                Ok((ValueSource::Not(self.register(not.operand().ok_or_else(unknown)?, 0)?), None))
            }
            Operand::Offset(sum) => {
                let (Some(Initializer::Symbol(base)), Some(offset)) = (sum.base(), sum.offset()) else {
                    return Err(unknown());
                };
                self.name(base, 0).map(|(base, space)| (base.plus(offset as u64), space))
            }
            Operand::Element(element) => {
                let (array, offset) = element.array().zip(element.offset()).ok_or_else(unknown)?;
                let storage =
                    self.linker.lookup(array.name_node()).and_then(|symbol| symbol.meaning.storage());
                let scale = storage.ok_or_else(unknown)?.element_bytes();
                let (base, space) = self.name(array, 0)?;
                let index = element.index().map(|index| self.register(index, 0)).transpose()?;
                let index_mask = index.map_or(0, |row| low_bits(self.registers.bits(row)));
                let offset = (offset as u64).wrapping_mul(scale);
                Ok((ValueSource::Sum(Box::new(Sum { base, index, index_mask, scale, offset })), space))
            }
            _ => Err(unknown()),
        }
    }

    pub fn source(&mut self, operand: Operand<'a>, of: &Type) -> LowerResult<ValueSource> {
        match operand {
            Operand::Constant(constant) => {
                encode(constant.value().ok_or_else(|| not_understood(operand))?, of)
                    .map(ValueSource::Constant)
            }
            Operand::Sink(_) => Ok(ValueSource::Constant(0)),
            _ => Ok(self.place(operand)?.0),
        }
    }

    pub fn destination(&mut self, operand: Operand<'a>) -> LowerResult<Option<RowIndex>> {
        match operand {
            Operand::Reference(reference) => self.register(reference, 0).map(Some),
            Operand::Sink(_) => Ok(None),
            _ => Err(not_understood(operand)),
        }
    }

    /// The number of elements in braces or in a whole vector register, or else 1.
    pub fn length(&self, operand: Operand<'a>) -> usize {
        match operand {
            Operand::Vector(vector) => vector.elements().count().max(1),
            Operand::Reference(name) if name.selector().is_none() => {
                match self.linker.lookup(name.name_node()).map(|symbol| symbol.meaning) {
                    Some(Meaning::Register(storage)) => storage.lanes.into(),
                    None if SpecialRegister::from_name(name.name()).is_some_and(|it| it.has_components()) => {
                        4
                    }
                    _ => 1,
                }
            }
            _ => 1,
        }
    }

    /// Adds each element of an operand to the inputs, as two if it has 128 bits.
    pub fn read_all(&mut self, operand: Operand<'a>, of: &Type) -> LowerResult<()> {
        let sources: LowerResult<Vec<_>> = match operand {
            Operand::Vector(vector) => vector.elements().map(|element| self.source(element, of)).collect(),
            Operand::Reference(name) => {
                (0..self.length(operand)).map(|it| Ok(self.name(name, it)?.0)).collect()
            }
            _ => Ok(vec![self.source(operand, of)?]),
        };
        for source in sources? {
            let upper = (of.bits() == 128).then(|| match source {
                ValueSource::Register(row) => Ok(ValueSource::Register(self.registers.upper(row))),
                ValueSource::Constant(value) if value as i64 >= 0 => Ok(ValueSource::Constant(0)),
                _ => Err(not_understood(operand)),
            });
            self.inputs.push(source);
            self.inputs.extend(upper.transpose()?);
        }
        Ok(())
    }

    /// Adds each element of an operand to the outputs, as two if it has 128 bits.
    pub fn write_all(&mut self, operand: Operand<'a>, of: &Type) -> LowerResult<()> {
        let rows: LowerResult<Vec<_>> = match operand {
            Operand::Vector(vector) => vector.elements().map(|element| self.destination(element)).collect(),
            Operand::Reference(name) => {
                (0..self.length(operand)).map(|it| self.register(name, it).map(Some)).collect()
            }
            _ => Ok(vec![self.destination(operand)?]),
        };
        for row in rows? {
            self.outputs.push(row);
            if of.bits() == 128 {
                self.outputs.push(row.map(|row| self.registers.upper(row)));
            }
        }
        Ok(())
    }

    /// Adds the operand with this name to the inputs.
    pub fn read(&mut self, resolved: &Resolved<'a>, name: OperandName) -> LowerResult<()> {
        let (operand, of) = operand_and_type(resolved, name)?;
        self.read_all(operand, of)
    }

    /// The same, for an operand that may be left out.
    pub fn read_or(
        &mut self,
        resolved: &Resolved<'a>,
        name: OperandName,
        default: ValueSource,
    ) -> LowerResult<()> {
        if resolved.operand_in(name).is_some() {
            return self.read(resolved, name);
        }
        self.inputs.push(default);
        Ok(())
    }

    /// Adds the operand with this name, if it is there, to the outputs.
    pub fn write(&mut self, resolved: &Resolved<'a>, name: OperandName) -> LowerResult<()> {
        if resolved.operand_in(name).is_none() {
            return Ok(());
        }
        let (operand, of) = operand_and_type(resolved, name)?;
        self.write_all(operand, of)
    }

    /// Adds the base of the address with this name to the inputs.
    pub fn pointer(
        &mut self,
        resolved: &Resolved<'a>,
        name: OperandName,
        space: Option<Space>,
    ) -> LowerResult<Pointer> {
        let operand = resolved.operand_in(name).ok_or("it lacks an address")?;
        let ((base, home), offset) = match operand {
            Operand::Address(address) => (
                address.base().map_or(Ok((ValueSource::Constant(0), None)), |base| self.name(base, 0))?,
                address.offset().ok_or_else(|| not_understood(operand))? as u64,
            ),
            _ => (self.place(operand)?, 0),
        };
        let space = home.or(space);
        let bits = match (space, &base) {
            (Some(space), _) if space != Space::Global => 32,
            (_, &ValueSource::Register(row)) => self.registers.bits(row),
            _ => 64,
        };
        self.inputs.push(base);
        let may_be_remote = space.is_none() || resolved.has(Modifier::SharedCluster);
        Ok(Pointer { space, offset, mask: low_bits(bits), may_be_remote })
    }

    /// Records the type that an instruction gives each of its registers.
    pub fn note_types(&mut self, resolved: &Resolved<'a>) {
        use Opcode::{Ld, LdGlobalNc, Ldu, Mov, Selp, St};
        let only_copies = matches!(resolved.opcode(), Mov | Selp | Ld | LdGlobalNc | Ldu | St);
        for operand in resolved.operands() {
            let Some(of) = resolved.operand_type(operand.slot.id()) else { continue };
            let is_vector = matches!(operand.operand, Operand::Vector(_));
            let node = operand.operand.node();
            let is_packed = resolved.opcode() == Mov && is_vector && self.length(operand.operand) != 2;
            let names =
                node.children().filter(|_| is_vector && !is_packed).chain([node]).filter_map(Reference::cast);
            for name in names {
                let Ok(row) = self.register(name, 0) else { continue };
                if self.linker.lookup(name.name_node()).is_none() {
                    self.registers.note_width(row, of);
                }
                // Compilers copy anything as an unsigned integer.
                if !(only_copies && of.holds == TypeKind::Unsigned) {
                    self.registers.note_type(row, of);
                }
            }
        }
    }
}

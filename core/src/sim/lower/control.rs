//! Lowering branches and calls.

use alloc::{boxed::Box, format, string::String, vec, vec::Vec};

use super::{function::Lowering, linker::LowerResult, operands::not_understood};
use crate::{
    isa::{Opcode, OperandName, Resolved, Type, TypeKind},
    model::{Meaning, Origin, SymbolTable},
    sim::program::{Action, CallSite, CallSlot, Pc, ValueSource},
    syntax::{
        Field, Node,
        ast::{BranchTargets, CallPrototype, CallTargets, Operand, Reference, Signature},
    },
    words::quoted,
};

fn name_of<'a>(resolved: &Resolved<'a>, operand: OperandName) -> Option<Node<'a>> {
    resolved.operand_as(operand).map(Reference::name_node)
}

fn no_label(name: &str) -> String {
    format!("there is no label {}", quoted(name))
}

impl<'a> Lowering<'_, 'a, '_> {
    pub fn control(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        Ok(match resolved.opcode() {
            Opcode::Bra => {
                let name = name_of(resolved, OperandName::Tgt).ok_or("it lacks a label")?;
                Action::Branch(self.label(self.linker.lookup(name)).ok_or_else(|| no_label(name.text()))?)
            }
            Opcode::BrxIdx => {
                self.read(resolved, OperandName::Index)?;
                Action::BranchIndexed(self.branch_targets(name_of(resolved, OperandName::Tlist))?)
            }
            Opcode::Call => Action::Call(Box::new(self.call(resolved)?)),
            Opcode::Ret => Action::Return { is_implicit: false },
            Opcode::Exit => Action::Exit,
            Opcode::Nanosleep => Action::Sleep,
            _ => Action::Trap,
        })
    }

    fn branch_targets(&self, name: Option<Node<'a>>) -> LowerResult<Box<[Pc]>> {
        let list =
            name.and_then(|name| BranchTargets::cast(self.linker.declaration(self.linker.lookup(name)?)?));
        let list = list.ok_or("its list of targets is missing")?;
        let mut targets = Vec::new();
        for (node, (label, count)) in list.node().children_in(Field::Target).zip(list.targets()) {
            let mut symbols = SymbolTable::of(node).branch_targets(node).ok_or("it has too many targets")?;
            for number in 0..count.unwrap_or(1) {
                let name =
                    || count.map_or_else(|| label.name().into(), |_| format!("{}{number}", label.name()));
                targets.push(self.label(symbols.next()).ok_or_else(|| no_label(&name()))?);
            }
        }
        Ok(targets.into())
    }

    fn call(&mut self, resolved: &Resolved<'a>) -> LowerResult<CallSite> {
        let name = name_of(resolved, OperandName::Callee).ok_or("it lacks a function")?;
        let prototype = name_of(resolved, OperandName::Prototype);
        let is_direct = match self.linker.lookup(name) {
            Some(symbol) => matches!(symbol.meaning, Meaning::Function),
            None => prototype.is_none(),
        };
        let callee = is_direct.then(|| self.linker.function_index(name.text()));
        if !is_direct {
            self.read(resolved, OperandName::Callee)?;
        }
        let signature = self.signature(prototype.unwrap_or(name));
        let mut types =
            signature.into_iter().flat_map(Signature::parameters).map(|it| Type::from_name(it.type_name()?));
        let list = |name| match resolved.operand_in(name) {
            Some(Operand::List(list)) => list.elements().collect(),
            other => Vec::from_iter(other),
        };
        let arguments =
            list(OperandName::Arguments).into_iter().map(|it| self.slot(it, types.next().flatten(), false));
        let arguments = arguments.collect::<LowerResult<_>>()?;
        let results = list(OperandName::Results)
            .into_iter()
            .map(|it| self.slot(it, None, true))
            .collect::<LowerResult<_>>()?;
        Ok(CallSite { callee, arguments, results })
    }

    /// The signature of a function, a prototype, or the functions of a list.
    fn signature(&self, name: Node<'a>) -> Option<Signature<'a>> {
        let declaration = self.linker.declaration(self.linker.lookup(name)?)?;
        let listed = CallTargets::cast(declaration).and_then(|list| list.targets().next());
        let function = self.linker.function_named(listed.map_or(name.text(), Reference::name));
        CallPrototype::cast(declaration).map(CallPrototype::signature).or(function.map(|it| it.signature()))
    }

    fn slot(
        &mut self,
        operand: Operand<'a>,
        of: Option<&'static Type>,
        is_written: bool,
    ) -> LowerResult<CallSlot> {
        match operand {
            Operand::Reference(name) if name.selector().is_none() => {
                self.named_slot(name.name_node(), is_written)
            }
            _ => {
                let of = of.or(Type::of(TypeKind::Bits, 64)).ok_or_else(|| not_understood(operand))?;
                Ok(CallSlot::Values { sources: vec![self.source(operand, of)?], size: 8 })
            }
        }
    }

    /// A `.param` variable or a whole register.
    pub fn named_slot(&mut self, node: Node<'a>, is_written: bool) -> LowerResult<CallSlot> {
        let (name, symbol) = (node.text(), self.linker.lookup(node));
        let storage = symbol.and_then(|symbol| symbol.meaning.storage());
        match symbol.zip(storage) {
            Some((_, storage)) if storage.origin == Origin::KernelParameter => {
                Err(format!("{} is the kernel's own parameter", quoted(name)))
            }
            Some((symbol, storage)) if matches!(storage.space, ".param" | ".local") => {
                self.local(symbol, storage, name).map(|(offset, size)| CallSlot::Stack { offset, size })
            }
            _ => {
                let bits = storage.map_or(64, |storage| storage.value_type.bits());
                let mut sources = Vec::new();
                for element in 0..storage.map_or(1, |storage| storage.lanes.into()) {
                    let row = self.named_register(node, element)?;
                    if is_written {
                        self.registers.note_write(row);
                    }
                    sources.push(ValueSource::Register(row));
                    sources.extend((bits == 128).then(|| ValueSource::Register(self.registers.upper(row))));
                }
                Ok(CallSlot::Values { sources, size: bits.min(64).div_ceil(8) as usize })
            }
        }
    }
}

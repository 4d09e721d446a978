//! Lowering one function: its frame and its instructions in order.

use alloc::{format, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::{
    linker::{Linker, LowerResult},
    order,
    registers::Registers,
    variables::bytes,
};
use crate::{
    flow::Flow,
    model::{Meaning, Storage, Symbol, SymbolKey, SymbolTable},
    sim::{
        LaunchError,
        address::AddressMap,
        effort::EFFORT_TO_LOWER,
        limits::{MAX_RUN_INSTRUCTIONS, MAX_STACK_BYTES},
        memory_order::MemoryOrder,
        program::{Action, CallSlot, LoweredFunction, Op, Pc, RowIndex, ValueSource},
        stop::FloatTypes,
    },
    syntax::{
        Field, Kind, Node, NodeId,
        ast::{self, Block, Declarator, Instruction, Statement, Visit},
    },
    task::Pace,
    words::quoted,
};

const LOCAL_SPACING: u64 = 16;

pub(super) struct Lowering<'l, 'a, 'm> {
    pub linker: &'l mut Linker<'a, 'm>,
    pub registers: Registers<'a>,
    /// The operands of the instruction at hand.
    pub inputs: Vec<ValueSource>,
    pub outputs: Vec<Option<RowIndex>>,
    pub order: MemoryOrder,
    pub floats: Option<FloatTypes>,
    flow: &'l Flow,
    start: Pc,
    locals: AddressMap,
    frame_alignment: u64,
    /// The offset and size of each variable in the frame.
    offsets: HashMap<SymbolKey, (u64, u64)>,
    /// By size, the places of `.param` variables whose blocks have ended. Each call has such a block.
    vacant: HashMap<u64, Vec<u64>>,
    /// The declarations of the parameters that a launch sets, if the function is the kernel.
    pub kernel_parameters: HashSet<NodeId>,
}

pub(in crate::sim) fn check_length(instructions: usize) -> Result<(), LaunchError> {
    if instructions > MAX_RUN_INSTRUCTIONS {
        return Err(LaunchError::new(format!(
            "the kernel reaches more than {MAX_RUN_INSTRUCTIONS} instructions, the limit"
        )));
    }
    Ok(())
}

impl<'a> Linker<'a, '_> {
    pub(super) async fn function(
        &mut self,
        function: ast::Function<'a>,
        pace: &Pace,
    ) -> Result<LoweredFunction, LaunchError> {
        let (node, name, start) = (function.node(), function.name(), self.ops.len());
        check_length(start + function.instruction_count())?;
        SymbolTable::keep(node, pace).await;
        let flow = Flow::of_paced(node, &mut self.resolver, &pace.stage(0.0..0.0)).await;
        let (Some(body), Some(flow)) = (function.body(), flow) else {
            return Err(LaunchError::at(node.span(), format!("{} has no body", quoted(name))));
        };
        self.used.insert(node.id());
        let mut lowering = Lowering::new(self, &flow);
        lowering.kernel_parameters = (function.parameters().filter(|_| function.is_entry()))
            .filter_map(|parameter| Some(parameter.declarators().next()?.node().id()))
            .collect();
        let results = lowering.slots(function.signature().returns());
        let parameters = lowering.slots(function.signature().parameters().filter(|_| !function.is_entry()));
        lowering.body(body, pace).await;
        lowering.push(Action::Return { is_implicit: true }, None, node, node.span().end);
        let Lowering { registers, locals, frame_alignment, .. } = lowering;
        order::rank(&flow, &mut self.ops[start..]);
        let (code, registers) = (start..self.ops.len(), registers.finish(&self.ops[start..]));
        Ok(LoweredFunction {
            name: name.into(),
            code,
            registers,
            locals,
            frame_alignment,
            parameters,
            results,
        })
    }
}

impl<'l, 'a, 'm> Lowering<'l, 'a, 'm> {
    /// Starts on the function that has this flow.
    pub fn new(linker: &'l mut Linker<'a, 'm>, flow: &'l Flow) -> Self {
        Self {
            start: linker.ops.len(),
            linker,
            registers: Registers::default(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            order: MemoryOrder::default(),
            floats: None,
            flow,
            locals: AddressMap::new(0, LOCAL_SPACING),
            frame_alignment: LOCAL_SPACING,
            offsets: HashMap::new(),
            vacant: HashMap::new(),
            kernel_parameters: HashSet::new(),
        }
    }

    /// Where a device function finds its parameters, or leaves its results.
    fn slots(&mut self, list: impl Iterator<Item = ast::Variable<'a>>) -> Vec<CallSlot> {
        let names = list.filter_map(|parameter| parameter.declarators().next()?.node().child(Field::Name));
        names.filter_map(|name| self.named_slot(name, true).ok()).collect()
    }

    async fn body(&mut self, body: Block<'a>, pace: &Pace) {
        // The `.param` variables of each block that is open.
        let mut open = Vec::<Vec<SymbolKey>>::new();
        for visit in body.walk() {
            match visit {
                Visit::Enter => open.push(Vec::new()),
                Visit::Statement(statement) => match Statement::new(statement) {
                    Statement::Instruction(instruction) => self.instruction(instruction),
                    Statement::Variable(variable) if variable.space() == Some(".param") => {
                        let names = variable.declarators().filter_map(|it| it.node().child(Field::Name));
                        let keys = names.filter_map(|name| Some(self.linker.lookup(name)?.key(name.text())));
                        if let Some(own) = open.last_mut() {
                            own.extend(keys);
                        }
                    }
                    _ => {}
                },
                Visit::Leave => {
                    for &(offset, size) in open.pop().iter().flatten().filter_map(|key| self.offsets.get(key))
                    {
                        self.vacant.entry(size).or_default().push(offset);
                    }
                }
            }
            pace.report(self.linker.ops.len(), self.start + self.flow.instructions().len());
            pace.spend(EFFORT_TO_LOWER).await;
        }
    }

    fn instruction(&mut self, instruction: Instruction<'a>) {
        let guard = instruction.guard().map(|guard| {
            let row = self.register(guard.predicate().ok_or("its guard is incomplete")?, 0)?;
            self.registers.note_predicate(row);
            Ok(if guard.is_negated() { ValueSource::Not(row) } else { ValueSource::Register(row) })
        });
        let (action, guard) = match guard.transpose() {
            Ok(guard) => (self.action(instruction), guard),
            Err(reason) => (Err(reason), None),
        };
        let action = action.unwrap_or_else(|reason| {
            self.inputs.clear();
            self.outputs.clear();
            let mnemonic = quoted(&instruction.mnemonic());
            let colon = if reason.is_empty() { "" } else { ": " };
            Action::Refuse(format!("reaches {mnemonic}, which cannot be run{colon}{reason}").into())
        });
        self.push(action, guard, instruction.node(), instruction.node().span().start);
    }

    fn push(&mut self, action: Action, guard: Option<ValueSource>, node: Node<'a>, offset: u32) {
        self.outputs.iter().flatten().for_each(|&row| self.registers.note_write(row));
        self.linker.ops.push(Op {
            action,
            guard,
            order: core::mem::take(&mut self.order),
            floats: self.floats.take(),
            inputs: self.inputs.drain(..).collect(),
            outputs: self.outputs.drain(..).collect(),
            rank: u32::MAX,
            back_edge_rank: u32::MAX,
            node: node.id(),
            line: node.document().position(offset).line,
        });
    }

    /// Where a branch to a symbol goes, if it is a label.
    pub fn label(&self, symbol: Option<Symbol>) -> Option<Pc> {
        let label = symbol.filter(|symbol| matches!(symbol.meaning, Meaning::Label))?;
        Some(self.start + self.flow.instructions().partition_point(|&id| id < label.declaration))
    }

    /// The offset and size of a variable in the frame. It is placed when first named.
    pub fn local(&mut self, symbol: Symbol, storage: Storage, name: &'a str) -> LowerResult<(u64, u64)> {
        if let Some(&known) = self.offsets.get(&symbol.key(name)) {
            return Ok(known);
        }
        // Old code has `.local` variables outside any function. They go in the kernel's frame.
        let declarator = self.linker.declaration(symbol).and_then(Declarator::cast);
        let declarator = declarator
            .filter(|declarator| self.start == 0 || declarator.node().item().kind() == Kind::Function);
        let declarator = declarator.ok_or_else(|| format!("{} is outside the function", quoted(name)))?;
        let (size, alignment) = (bytes(storage, declarator), storage.alignment());
        if size.saturating_add(self.locals.end).saturating_add(alignment) > MAX_STACK_BYTES {
            let message = format!(
                "{} does not fit: a thread's stack is limited to {MAX_STACK_BYTES} bytes",
                quoted(name)
            );
            self.linker.failure.get_or_insert(LaunchError::at(symbol.name, message.clone()));
            return Err(message);
        }
        self.frame_alignment = self.frame_alignment.max(alignment);
        // A variable of the function's own scope may hold a value across other calls.
        let block = declarator.node().parent().and_then(Node::parent);
        let is_brief = storage.space == ".param"
            && block.is_some_and(|block| block.field() != Field::Body && block.kind() == Kind::Block);
        let vacant = self.vacant.get_mut(&size).filter(|_| is_brief && alignment <= LOCAL_SPACING);
        let offset =
            vacant.and_then(Vec::pop).unwrap_or_else(|| self.locals.place(name, size, alignment, None));
        self.offsets.insert(symbol.key(name), (offset, size));
        Ok((offset, size))
    }
}

//! Finding a kernel's [`Usage`]: its values say what arithmetic does, and the passes here carry on where an
//! expression ends, through phis, calls and memory.

use alloc::{sync::Arc, vec::Vec};

use hashbrown::HashMap;

use super::{
    inputs::{InputSet, Source, element_type},
    origins::{Cell, ExprReader, Findings, Origins},
    rounds::loop_bound,
    shape::Needs,
    usage::{Roles, Usage},
};
use crate::{
    flow::{Definition, Flow, ValueId},
    isa::{Class, Modifier, Opcode, OperandName, Resolved, Resolver, Role, SlotName, typed::StateSpace},
    sim::ElementType,
    syntax::{
        Module,
        ast::{Function, Instruction, Operand, Reference},
    },
    task::Pace,
    values::{Dependence, Values},
};

/// Each pass takes what is known once more round a loop, or back from a call.
const MOST_PASSES: usize = 4;

/// The device functions that are followed, and their instructions.
const MOST_FUNCTIONS: usize = 32;
const MOST_CALLED_INSTRUCTIONS: usize = 20_000;

/// The operands of a phi that are followed.
const MOST_OPERANDS: usize = 16;

/// For one instruction in one pass.
const EFFORT_TO_FOLLOW: usize = 3;

pub(super) struct Code<'a> {
    pub function: Function<'a>,
    pub values: Values,
    /// With the index of each.
    instructions: Vec<(usize, Resolved<'a>)>,
}

/// One pass over one function.
pub(super) struct Tracer<'t, 'a> {
    pub all: &'t [Code<'a>],
    pub reader: ExprReader<'t>,
    /// What has been stored for the next call, by variable and offset.
    pub passed: Vec<(&'t str, u32, Origins)>,
    /// The function that the last call went to, if it is followed.
    pub last_callee: Option<usize>,
}

impl Usage {
    pub async fn of(module: Module<'_>, kernel: Function<'_>, pace: &Pace) -> Self {
        let all = reachable_code(module, kernel, &pace.stage(0.0..0.6)).await;
        let (mut found, mut needs) = (Findings::default(), Needs::of(kernel));
        for (_, resolved) in all.iter().flat_map(|code| &code.instructions) {
            needs.note(resolved);
            pace.spend(1).await;
        }
        found.usage.needs = needs;
        for pass in 0..MOST_PASSES {
            // Only the last pass knows enough to give roles.
            (found.usage.roles, found.usage.tiles, found.has_changed) =
                (Roles::default(), <_>::default(), false);
            for (function, code) in all.iter().enumerate() {
                let reader =
                    ExprReader { values: &code.values, function, found: &mut found, done: HashMap::new() };
                Tracer { all: &all, reader, passed: Vec::new(), last_callee: None }.pass(code, pace).await;
            }
            pace.stage(0.6..1.0).report(pass + 1, MOST_PASSES);
            if pass > 0 && !found.has_changed {
                break;
            }
        }
        if let Some(code) = all.first() {
            found.usage.loop_bound = loop_bound(&code.values, found.usage.is_tiled(), pace).await;
        }
        found.usage
    }
}

/// The kernel and the functions that it calls. There are none if the kernel is too large to have values.
async fn reachable_code<'a>(module: Module<'a>, kernel: Function<'a>, pace: &Pace) -> Vec<Code<'a>> {
    let (mut all, mut functions, mut resolver) = (Vec::new(), alloc::vec![kernel], Resolver::default());
    let (mut next, mut called_instructions, mut looked_up) = (0, 0, Vec::new());
    while let Some(&function) = functions.get(next) {
        let pace = pace.stage(if next == 0 { 0.0..1.0 } else { 1.0..1.0 });
        next += 1;
        let flow = Flow::of_paced(function.node(), &mut resolver, &pace.stage(0.0..0.2)).await;
        let Some(flow) = flow.map(Arc::new) else { continue };
        let values = Values::of_paced(function.node(), flow, &mut resolver, &pace.stage(0.2..1.0)).await;
        let Some(values) = values else { continue };
        let mut instructions = Vec::new();
        for (index, &id) in values.flow().instructions().iter().enumerate() {
            pace.spend(1).await;
            let instruction = module.document().node(id).and_then(Instruction::cast);
            let Some(resolved) = instruction.and_then(|it| resolver.resolve(it)) else { continue };
            if let Some(name) = callee(&resolved)
                && looked_up.len() < MOST_FUNCTIONS
                && !looked_up.contains(&name)
            {
                looked_up.push(name);
                let defined =
                    module.functions().find(|it| it.name() == name && !it.is_entry() && it.body().is_some());
                called_instructions += defined.map_or(0, Function::instruction_count);
                functions.extend(defined.filter(|_| called_instructions <= MOST_CALLED_INSTRUCTIONS));
            }
            instructions.push((index, resolved));
        }
        all.push(Code { function, values, instructions });
    }
    all
}

fn callee<'a>(resolved: &Resolved<'a>) -> Option<&'a str> {
    resolved.operand_as::<Reference<'a>>(OperandName::Callee).map(Reference::name)
}

impl<'t, 'a> Tracer<'t, 'a> {
    async fn pass(mut self, code: &'t Code<'a>, pace: &Pace) {
        let (flow, ssa) = (code.values.flow(), code.values.ssa());
        let mut last_block = None;
        for (index, resolved) in &code.instructions {
            let block = flow.block_of(*index);
            if last_block.replace(block) != Some(block) {
                for phi in ssa.phis(block) {
                    let operands = ssa.operands(phi).take(MOST_OPERANDS);
                    let all =
                        operands.fold(Origins::default(), |all, it| all.join(self.reader.of_value(it.value)));
                    self.define(phi, all);
                    pace.spend(EFFORT_TO_FOLLOW).await;
                }
            }
            self.instruction(*index, resolved);
            pace.spend(EFFORT_TO_FOLLOW + resolved.instruction().node().span().range().len() / 64).await;
        }
    }

    pub fn usage(&mut self) -> &mut Usage {
        &mut self.reader.found.usage
    }

    fn instruction(&mut self, index: usize, resolved: &Resolved<'a>) {
        if let Some(condition) = self.reader.values.condition(index) {
            self.reader.of(condition);
        }
        if self.reader.function == 0 {
            self.note_tiles(index, resolved);
        }
        let has_place = self.reader.values.places_in(index).iter().any(|place| !place.is_tensor_memory);
        match resolved.opcode() {
            Opcode::Call => self.call(index, resolved),
            _ if has_place || resolved.operand_in(OperandName::TensorMap).is_some() => {
                self.access(index, resolved)
            }
            _ => {
                let result = self.compute(resolved);
                self.reader.values.ssa().results(index).for_each(|value| self.define(value, result));
            }
        }
    }

    /// Says where a value comes from, for the expressions that have it as an unknown.
    pub fn define(&mut self, value: ValueId, mut origins: Origins) {
        let values = self.reader.values;
        if !values.dependence(values.of_value(value)).has(Dependence::UNKNOWN) {
            return;
        }
        if let Definition::Result { previous: Some(previous), .. } = values.ssa().definition(value) {
            origins = origins.join(self.reader.of_value(previous));
        }
        self.reader.found.write(Cell::Register(self.reader.function, value), origins);
    }

    pub fn operand(&mut self, operand: Operand<'a>) -> Origins {
        let ssa = self.reader.values.ssa();
        let names = operand.node().descendants().filter_map(Reference::cast);
        let values = names.filter_map(|name| ssa.read_at(name.name_node().id()));
        values.fold(Origins::default(), |all, value| {
            // An integer's expression does not say whether it is signed.
            let made_as = self.reader.found.read(Cell::Register(self.reader.function, value)).made_as;
            all.join(self.reader.of_value(value)).join(Origins { made_as, ..Origins::default() })
        })
    }

    /// Learns from the types of an instruction's operands, and gives the origins of a result with no expression.
    fn compute(&mut self, resolved: &Resolved<'a>) -> Origins {
        let (opcode, class) = (resolved.opcode(), resolved.form().class());
        let is_move = matches!(opcode, Opcode::Mov | Opcode::Selp | Opcode::Prmt) || class == Class::Warp;
        let types: Vec<_> = resolved.types().map(|node| element_type(node.text())).collect();
        let mut all = Origins::default();
        for source in resolved.operands().filter(|operand| operand.role != Role::Write) {
            let value = self.operand(source.operand);
            let factor_type = |slot| element_type(resolved.modifier_in(slot).unwrap_or(Modifier::F16).name());
            let usage = self.usage();
            let used = match (class, source.slot.id()) {
                (_, OperandName::Membermask) => {
                    usage.roles.lane_masks |= value.bases;
                    continue;
                }
                (Class::Tensor, OperandName::E | OperandName::SpMeta) => {
                    // What comes through shared memory may be confused with the matrices.
                    if value.loaded_through.members().count() == 1 {
                        usage.roles.metadata |= value.loaded_through;
                    }
                    continue;
                }
                (Class::Tensor, OperandName::ScaleAData | OperandName::ScaleBData) => continue,
                // A `wmma` on `f16` names only its accumulator's types.
                (Class::Tensor, OperandName::A | OperandName::B) => factor_type(SlotName::Atype),
                (Class::Tensor, OperandName::C | OperandName::D) => types.first().copied().flatten(),
                _ => types.last().copied().flatten().filter(|_| !is_move),
            };
            if let Some(used) = used {
                usage.used_as(value.bases, used);
                usage.holds(value.loaded_through, used);
            }
            all = all.join(value);
        }
        let made_as = types.first().copied().flatten();
        let usage = self.usage();
        match opcode {
            _ if is_move => all,
            Opcode::Cvta if resolved.first_space() == Some(StateSpace::Global) => {
                let wide = usage.among(all.bases - usage.numbers, |it| {
                    Some(it.own_type.size()) == made_as.map(ElementType::size)
                });
                usage.known_pointers |= if wide.members().count() == 1 { wide } else { InputSet::default() };
                usage.roles.pointers |= wide;
                all
            }
            Opcode::Cvta => all,
            Opcode::Setp => Origins::default(),
            Opcode::Tcgen05Ld => Origins { made_as: usage.tiles.accumulator, ..Origins::default() },
            Opcode::Add | Opcode::Sub | Opcode::And | Opcode::Or
                if !made_as.is_some_and(ElementType::is_float) =>
            {
                Origins { bases: all.bases, made_as, ..all.computed() }
            }
            _ => Origins { made_as, ..all.computed() },
        }
    }

    fn call(&mut self, index: usize, resolved: &Resolved<'a>) {
        let name = callee(resolved);
        let callee = self.all.iter().position(|code| Some(code.function.name()) == name).filter(|&it| it > 0);
        let arguments = match resolved.operand_in(OperandName::Arguments) {
            Some(Operand::List(list)) => list.elements().collect(),
            other => Vec::from_iter(other),
        };
        let passed = core::mem::take(&mut self.passed);
        for (position, argument) in arguments.into_iter().enumerate() {
            let stored = passed.iter().filter(|(name, ..)| *name == argument.node().text());
            for (offset, value) in stored.map(|&(_, offset, value)| (offset, value)) {
                match callee {
                    Some(callee) => self.reader.found.write(
                        Cell::Argument(callee, position, offset),
                        Origins { shared_variable: None, ..value },
                    ),
                    None => self.usage().roles.escaped |= value.bases,
                }
            }
            // An argument in a register is not followed.
            let direct = self.operand(argument).bases;
            self.usage().roles.escaped |= direct;
        }
        self.last_callee = callee;
        self.reader.values.ssa().results(index).for_each(|value| self.define(value, Origins::default()));
    }

    /// Notes the parameters that are declared as pointers, once they are read.
    pub fn note_declared(&mut self, inputs: InputSet) {
        let kernel = self.all[0].function;
        let usage = self.usage();
        let declared = usage.among(inputs, |input| {
            matches!(input.source, Source::Parameter { position, .. }
                if kernel.parameters().nth(position).is_some_and(|it| it.pointer().is_some()))
        });
        usage.known_pointers |= declared;
    }
}

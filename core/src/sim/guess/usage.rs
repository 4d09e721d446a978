//! What a kernel does with each parameter, found by following values forward from `ld.param`.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::value::{AbstractValue, Axes, InputSet};
use crate::{
    flow::Flow,
    isa::{
        Class, Effect, Modifier, Opcode, OperandName, Resolved, Resolver, Role, SlotName, Type,
        typed::StateSpace,
    },
    model::SymbolTable,
    sim::ElementType,
    syntax::{
        Node, NodeId,
        ast::{Function, Instruction, Operand, Reference},
    },
    task::Pace,
};

/// Compilers put some blocks after those that they lead to, so one pass in text order is not enough.
const PASSES: usize = 2;

/// For one instruction in one pass.
const EFFORT_TO_FOLLOW: usize = 3;

/// A parameter, or a member of one, that the kernel loads.
#[derive(Clone, Debug)]
pub(super) struct ParameterUse {
    pub parameter: usize,
    pub offset: u32,
    pub own_type: ElementType,
    /// What is loaded or stored at the addresses made from it.
    pub pointee: Option<ElementType>,
}

/// Each set names some of `inputs`.
#[derive(Debug, Default)]
pub(super) struct Usage {
    pub inputs: Vec<ParameterUse>,
    pub pointers: InputSet,
    pub read_through: InputSet,
    pub written_through: InputSet,
    pub updated_atomically: InputSet,
    /// Stored, or passed to a function, where it is no longer followed.
    pub escaped: InputSet,
    /// Used in a way that no address is.
    pub numbers: InputSet,
    pub compared: InputSet,
    /// Compared with an index of the thread or block, or multiplied on the way to an address.
    pub sizes: InputSet,
    pub in_addresses: InputSet,
    /// Used as the mask of the lanes that take part in a warp collective.
    pub lane_masks: InputSet,
    pub axes: Axes,
    pub uses_matrices: bool,
}

struct UsageFinder {
    flow: Flow,
    parameters: HashMap<NodeId, usize>,
    /// By a name's first mention: its value, and the block that last wrote it.
    names: HashMap<NodeId, (AbstractValue, usize)>,
    /// All of shared memory, as one cell.
    shared: AbstractValue,
    usage: Usage,
}

impl Usage {
    pub async fn of(kernel: Function<'_>, pace: &Pace) -> Self {
        let mut resolver = Resolver::default();
        SymbolTable::keep(kernel.node(), pace).await;
        let flow = Flow::of_paced(kernel.node(), &mut resolver, &pace.stage(0.0..0.3)).await;
        let Some(flow) = flow else { return Self::default() };
        let mut code = Vec::new();
        for instruction in kernel.instructions() {
            code.extend(resolver.resolve(instruction));
            pace.spend(1).await;
        }
        let names = kernel.signature().parameters().enumerate();
        let parameters = names
            .filter_map(|(index, parameter)| Some((parameter.declarators().next()?.node().id(), index)))
            .collect();
        let mut walk = UsageFinder {
            flow,
            parameters,
            names: HashMap::new(),
            shared: AbstractValue::default(),
            usage: Self::default(),
        };
        for (done, resolved) in (0..PASSES).flat_map(|_| &code).enumerate() {
            walk.instruction(resolved);
            pace.report(done, PASSES * code.len());
            pace.spend(EFFORT_TO_FOLLOW).await;
        }
        walk.usage
    }

    /// The set of just this input. Inputs past a set's capacity are not followed.
    fn input(&mut self, parameter: usize, offset: u32, own_type: ElementType) -> InputSet {
        let is_same = |input: &ParameterUse| (input.parameter, input.offset) == (parameter, offset);
        match self.inputs.iter().position(is_same) {
            Some(index) => InputSet::of(index),
            None if self.inputs.len() == InputSet::CAPACITY => InputSet::default(),
            None => {
                self.inputs.push(ParameterUse { parameter, offset, own_type, pointee: None });
                InputSet::of(self.inputs.len() - 1)
            }
        }
    }

    /// Learns from an instruction that takes `value` as this type. Moves and loads often name only a width.
    fn used_as(&mut self, value: AbstractValue, used: ElementType) {
        for index in value.bases.members() {
            let own = &mut self.inputs[index].own_type;
            *own = if own.size() == used.size() { more_specific(*own, used) } else { *own };
        }
        self.holds(value.loaded_through, used);
    }

    fn holds(&mut self, pointers: InputSet, held: ElementType) {
        for index in pointers.members() {
            let pointee = &mut self.inputs[index].pointee;
            *pointee = Some(pointee.map_or(held, |known| more_specific(known, held)));
        }
    }
}

impl UsageFinder {
    fn instruction(&mut self, resolved: &Resolved<'_>) {
        self.usage.uses_matrices |= resolved.form().class() == Class::Tensor;
        let addresses: Vec<_> = resolved
            .instruction()
            .operands()
            .filter_map(|operand| match operand {
                Operand::Address(address) => Some((address.base()?, address.offset()?)),
                _ => None,
            })
            .collect();
        match addresses[..] {
            [] => {
                let result = self.compute(resolved);
                resolved
                    .writes()
                    .into_iter()
                    .for_each(|name| self.write(name, result, resolved.instruction()));
            }
            [(base, offset)] => self.access(resolved, self.read(base), offset),
            [_, (source, _), ..] => {
                let pointers = self.address(self.read(source), true, false);
                self.shared.loaded_through |= pointers;
            }
        }
    }

    fn compute(&mut self, resolved: &Resolved<'_>) -> AbstractValue {
        let sources = resolved.operands().filter(|operand| operand.role != Role::Write);
        let sources: Vec<_> =
            sources.map(|source| (source.slot.id(), self.operand(source.operand.node()))).collect();
        let all = sources.iter().fold(AbstractValue::default(), |all, &(_, value)| all.join(value));
        let source =
            |index: usize| sources.get(index).map_or_else(AbstractValue::default, |&(_, value)| value);
        let (usage, opcode) = (&mut self.usage, resolved.opcode());
        usage.axes |= all.axes;
        sources
            .iter()
            .filter(|(name, _)| *name == OperandName::Membermask)
            .for_each(|(_, mask)| usage.lane_masks |= mask.bases);
        if matches!(opcode, Opcode::Mov | Opcode::Selp | Opcode::Prmt)
            || resolved.form().class() == Class::Warp
        {
            return all;
        }
        let types: Vec<_> = resolved.types().map(|node| element_type(node.text())).collect();
        for &(name, value) in &sources {
            let used = match (resolved.form().class(), name) {
                // A `wmma` on `f16` names only its accumulator's types.
                (Class::Tensor, OperandName::A | OperandName::B) => {
                    element_type(resolved.modifier_in(SlotName::Atype).unwrap_or(Modifier::F16).name())
                }
                _ => types.last().copied().flatten(),
            };
            used.into_iter().for_each(|used| usage.used_as(value, used));
        }
        let made_as = types.first().copied().flatten();
        let result = AbstractValue {
            bases: InputSet::default(),
            loaded_through: InputSet::default(),
            place: None,
            made_as,
            ..all
        };
        // In a sum with a known pointer, nothing else is one.
        let base_among = |bases: InputSet| {
            if (bases & usage.pointers).is_empty() { bases } else { bases & usage.pointers }
        };
        match opcode {
            Opcode::Cvta => {
                usage.pointers |= base_among(all.bases);
                all
            }
            Opcode::Add => AbstractValue { bases: base_among(all.bases), ..result },
            Opcode::Sub | Opcode::And | Opcode::Or => AbstractValue { bases: source(0).bases, ..result },
            Opcode::Setp => {
                for (own, other) in [(source(0), source(1)), (source(1), source(0))] {
                    usage.compared |= own.depends_on;
                    if !other.axes.is_empty() {
                        usage.sizes |= own.depends_on;
                        usage.numbers |= own.bases;
                    }
                }
                AbstractValue::default()
            }
            Opcode::Mul | Opcode::Mad | Opcode::Div | Opcode::Rem => {
                usage.numbers |= source(0).bases | source(1).bases;
                let is_by_constant =
                    matches!(resolved.operand_in(OperandName::B), Some(Operand::Constant(_)));
                let factors = if is_by_constant {
                    InputSet::default()
                } else {
                    source(0).depends_on | source(1).depends_on
                };
                AbstractValue { bases: source(2).bases, factors: result.factors | factors, ..result }
            }
            _ => {
                usage.numbers |= all.bases;
                result
            }
        }
    }

    fn access(&mut self, resolved: &Resolved<'_>, address: AbstractValue, offset: i64) {
        let accessed = resolved.types().last().and_then(|node| element_type(node.text()));
        let (form, instruction) = (resolved.form(), resolved.instruction());
        if let Some((parameter, own_type)) = address.place.zip(accessed) {
            let targets = match resolved.operand_in(OperandName::D) {
                Some(Operand::Vector(vector)) => vector.elements().collect(),
                other => Vec::from_iter(other),
            };
            for (index, target) in targets.into_iter().enumerate() {
                let offset = u32::try_from(offset.saturating_add((index * own_type.size()) as i64));
                let (Operand::Reference(name), Ok(offset)) = (target, offset) else { continue };
                let input = self.usage.input(parameter, offset, own_type);
                self.write(
                    name,
                    AbstractValue { bases: input, depends_on: input, ..AbstractValue::default() },
                    instruction,
                );
            }
            return;
        }
        let (reads, writes) = (form.has_effect(Effect::Load), form.has_effect(Effect::Store));
        let pointers = self.address(address, reads, writes);
        accessed.into_iter().for_each(|accessed| self.usage.holds(pointers, accessed));
        if form.class() == Class::Atomic {
            self.usage.updated_atomically |= pointers;
        }
        let is_shared = pointers.is_empty()
            && resolved.first_space().is_none_or(|space| space.base() == StateSpace::Shared);
        let is_data = |operand: &Operand<'_>| !matches!(operand, Operand::Address(_));
        if let Some(stored) = instruction.operands().skip(1).find(is_data).filter(|_| writes) {
            let stored = self.operand(stored.node());
            self.usage.escaped |= stored.bases;
            stored.made_as.into_iter().for_each(|made_as| self.usage.holds(pointers, made_as));
            if is_shared {
                let AbstractValue { loaded_through, made_as, .. } = self.shared.join(stored);
                self.shared = AbstractValue { loaded_through, made_as, ..AbstractValue::default() };
            }
        }
        let loaded = if is_shared {
            self.shared
        } else {
            AbstractValue { loaded_through: pointers, ..AbstractValue::default() }
        };
        resolved.writes().into_iter().for_each(|name| self.write(name, loaded, instruction));
    }

    /// Notes a use of an address, and gives the pointers that it may be made from.
    fn address(&mut self, address: AbstractValue, reads: bool, writes: bool) -> InputSet {
        let (usage, none) = (&mut self.usage, InputSet::default());
        usage.pointers |= address.bases;
        usage.read_through |= if reads { address.bases } else { none };
        usage.written_through |= if writes { address.bases } else { none };
        usage.in_addresses |= address.depends_on;
        usage.sizes |= address.factors;
        address.bases
    }

    fn operand(&self, operand: Node<'_>) -> AbstractValue {
        let names = operand.descendants().filter_map(Reference::cast);
        names.fold(AbstractValue::default(), |all, name| all.join(self.read(name)))
    }

    fn key(&self, name: Reference<'_>) -> Option<NodeId> {
        self.flow.accesses(name.name_node().id()).next().map(|first| first.node)
    }

    fn read(&self, name: Reference<'_>) -> AbstractValue {
        let written = self.key(name).and_then(|key| self.names.get(&key)).map(|&(value, _)| value);
        let symbol = SymbolTable::of(name.node()).symbol(name.name_node());
        let place = symbol.and_then(|symbol| self.parameters.get(&symbol.declaration)).copied();
        written.unwrap_or(AbstractValue { place, axes: Axes::of(name), ..AbstractValue::default() })
    }

    /// A write replaces one in the same block. Any other may or may not come after the earlier ones.
    fn write(&mut self, name: Reference<'_>, value: AbstractValue, instruction: Instruction<'_>) {
        let Some((key, index)) = self.key(name).zip(self.flow.index_of(instruction.node().id())) else {
            return;
        };
        let block = self.flow.block_of(index);
        let earlier = self.names.get(&key).filter(|&&(_, own)| own != block || instruction.guard().is_some());
        self.names.insert(key, (earlier.map_or(value, |&(earlier, _)| value.join(earlier)), block));
    }
}

/// How to show a PTX type. Packed types give their element, and untyped bits are unsigned.
pub(super) fn element_type(name: &str) -> Option<ElementType> {
    let unsigned = |bits| match bits {
        0..=8 => Some(ElementType::U8),
        16 => Some(ElementType::U16),
        64 => Some(ElementType::U64),
        _ => Some(ElementType::U32),
    };
    let element = name.trim_start_matches('.').trim_end_matches("x2");
    match Modifier::from_name(name) {
        Some(Modifier::Pred) => None,
        Some(Modifier::Tf32) => Some(ElementType::F32),
        _ => ElementType::from_name(element).or_else(|| unsigned(Type::from_name(name)?.bits())),
    }
}

/// A float says more than a signed integer of its width, and that more than an unsigned one.
fn more_specific(known: ElementType, other: ElementType) -> ElementType {
    let is_better = if other.is_float() {
        other.size() <= known.size()
    } else {
        other.size() == known.size() && other > known
    };
    if is_better && !known.is_float() { other } else { known }
}

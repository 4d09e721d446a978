//! What loads, stores and copies say of the inputs: which are pointers, what they point to, and what is stored there.

use alloc::vec::Vec;

use super::{
    inputs::{InputSet, Source, element_type},
    origins::{Cell, Origins},
    tiles::push,
    trace::Tracer,
};
use crate::{
    flow::ValueId,
    isa::{
        Class, Effect, Opcode, OperandName, Resolved, Role, SlotName,
        typed::{StateSpace, TensorMapField},
    },
    sim::ElementType,
    syntax::ast::Operand,
    values::{Expr, ExprId, Input, Place, Values},
};

/// A pointer is looked for only this far into a record.
const MOST_RECORD_BYTES: u64 = 4096;

/// The stores that are kept for one call.
const MOST_PASSED: usize = 256;

impl<'t, 'a> Tracer<'t, 'a> {
    pub fn access(&mut self, index: usize, resolved: &Resolved<'a>) {
        let (form, values) = (resolved.form(), self.reader.values);
        let named = |names: &[OperandName]| {
            names.iter().find_map(|&name| values.place(resolved.operand_in(name)?.node().id()))
        };
        let (to, from) = (
            named(&[OperandName::Dst, OperandName::DstMem]),
            named(&[OperandName::Src, OperandName::SrcMem]),
        );
        self.note_extents(resolved);
        if let Some(map) = resolved.operand_in(OperandName::TensorMap) {
            let maps = self.tensor_maps(map);
            self.usage().roles.tensor_maps |= maps;
            // A map that the kernel has built stands for the pointer that it was given.
            let values = self.reader.values;
            let address = values.ssa().read_at(map.node().id()).map(|value| values.of_value(value));
            let built = self.usage().tiles.built_maps.iter().find(|(own, _)| Some(*own) == address);
            let maps = built.map_or(maps, |&(_, tensor)| tensor);
            self.copy(to.map_or(End::Global(maps), End::Place), from.map_or(End::Global(maps), End::Place));
        } else if let Some((to, from)) = to.zip(from) {
            if resolved.opcode() == Opcode::TensormapCpFenceproxy {
                let scratch = self.pointers(to);
                let usage = self.usage();
                usage.roles.scratch |= scratch;
                push(&mut usage.tiles.built_maps, (to.address, usage.tiles.tensor_in_making));
            }
            self.copy(End::Place(to), End::Place(from));
        } else if let Some(place) = values.places_in(index).first() {
            let (reads, writes) = (form.has_effect(Effect::Load), form.has_effect(Effect::Store));
            self.load_or_store(place, resolved, reads, writes);
        }
    }

    /// The tensor maps that an operand may name.
    pub fn tensor_maps(&mut self, operand: Operand<'a>) -> InputSet {
        let (bases, usage) = (self.operand(operand).bases, &self.reader.found.usage);
        usage.among(bases - usage.numbers, |input| input.own_type.size() == 8)
    }

    /// Learns from the operands that give the extent of a copy or a tensor, or a place in one.
    fn note_extents(&mut self, resolved: &Resolved<'a>) {
        for operand in resolved.operands().filter(|it| {
            matches!(it.slot.id(), OperandName::Size | OperandName::NewVal | OperandName::TensorCoords)
        }) {
            let (value, usage) = (self.operand(operand.operand), self.usage());
            let is_address = resolved.modifier_as(SlotName::Field) == Some(TensorMapField::GlobalAddress);
            match operand.slot.id() {
                OperandName::TensorCoords => usage.roles.in_addresses |= value.depends_on,
                OperandName::NewVal if is_address => {
                    let wide = usage.among(value.bases - usage.numbers, |input| input.own_type.size() == 8);
                    usage.roles.pointers |= wide;
                    usage.tiles.tensor_in_making = wide;
                }
                _ => usage.roles.sizes |= value.depends_on,
            }
        }
    }

    fn copy(&mut self, to: End<'_>, from: End<'_>) {
        let data = match from {
            End::Place(place) if place.space == Some(StateSpace::Shared) => self.read_shared(place),
            _ => Origins { loaded_through: self.end(from, true, false), ..Origins::default() },
        };
        match to {
            End::Place(place) if place.space == Some(StateSpace::Shared) => self.write_shared(place, data),
            _ => {
                let pointers = self.end(to, false, true);
                data.made_as.into_iter().for_each(|made_as| self.usage().holds(pointers, made_as));
            }
        }
    }

    /// Notes a use of global memory, and gives the pointers through which it may be reached.
    fn end(&mut self, end: End<'_>, reads: bool, writes: bool) -> InputSet {
        let pointers = match end {
            End::Place(place) => self.pointers(place),
            End::Global(maps) => maps,
        };
        let (roles, none) = (&mut self.usage().roles, InputSet::default());
        roles.read_through |= if reads { pointers } else { none };
        roles.written_through |= if writes { pointers } else { none };
        pointers
    }

    /// Notes an address, and gives the pointers that it may be made from.
    fn pointers(&mut self, place: &Place) -> InputSet {
        let (address, base) = (self.reader.of(place.address), place.base.map(|base| self.reader.of(base)));
        let bytes = self.reader.values.bits(place.address) as usize / 8;
        let values = self.reader.values;
        let is_fixed = place.base.is_some() && matches!(values.expr(place.offset), Expr::Constant(_));
        let is_in_variable =
            place.base.is_some_and(|base| matches!(values.expr(base), Expr::Input(Input::Variable(_))));
        let usage = self.usage();
        usage.roles.in_addresses |= address.depends_on;
        usage.roles.sizes |= address.factors;
        if place.space.is_some_and(|space| space != StateSpace::Global)
            || is_in_variable
            || address.shared_variable.is_some()
        {
            return InputSet::default();
        }
        let wide = usage.among(address.bases, |input| input.own_type.size() >= bytes);
        let own = base.map_or(wide, |base| base.bases & wide);
        let pointers = (own - usage.numbers).or(wide - usage.numbers).or(own);
        usage.roles.indexed |= if is_fixed { InputSet::default() } else { pointers };
        usage.roles.pointers |= pointers;
        usage.roles.going_back |= if address.has_difference { pointers } else { InputSet::default() };
        pointers
    }

    fn load_or_store(&mut self, place: &Place, resolved: &Resolved<'a>, reads: bool, writes: bool) {
        let accessed = resolved.types().last().and_then(|node| element_type(node.text()));
        let pointers = self.end(End::Place(place), reads, writes);
        let is_map = resolved.opcode() == Opcode::TensormapReplace;
        accessed.filter(|_| !is_map).into_iter().for_each(|accessed| self.usage().holds(pointers, accessed));
        if resolved.form().class() == Class::Atomic {
            self.usage().roles.updated_atomically |= pointers;
        }
        let is_data = |operand: &Operand<'_>| !matches!(operand, Operand::Address(_));
        let data = resolved.operands().filter(|it| it.role == Role::Read).map(|it| it.operand).find(is_data);
        let bytes = u64::from(place.element_bytes);
        for (part, stored) in (0..).zip(data.filter(|_| writes && !is_map).map(parts).unwrap_or_default()) {
            let stored = self.operand(stored);
            stored.made_as.into_iter().for_each(|made_as| self.usage().holds(pointers, made_as));
            self.store(place, part * bytes, stored, pointers);
        }
        let ssa = self.reader.values.ssa();
        let results = resolved.operands().filter(|it| it.role != Role::Read).flat_map(|it| parts(it.operand));
        for (part, result) in (0..).zip(results) {
            let Some(value) = ssa.written_at(result.node().id()) else { continue };
            let loaded = self.load(place, part * bytes, value, pointers, accessed);
            self.define(value, loaded);
        }
    }

    /// The variable and the offset in it, if both are the same in every thread.
    fn fixed(&self, place: &Place, further: u64) -> Option<(u32, u64)> {
        match (self.reader.values.expr(place.base?), self.reader.values.expr(place.offset)) {
            (Expr::Input(Input::Variable(variable)), Expr::Constant(offset)) => {
                Some((variable, offset.wrapping_add(further)))
            }
            _ => None,
        }
    }

    fn store(&mut self, place: &Place, further: u64, stored: Origins, pointers: InputSet) {
        let (function, values) = (self.reader.function, self.reader.values);
        match (place.space, self.fixed(place, further)) {
            (Some(StateSpace::Param), Some((variable, offset))) => {
                let name = values.variables()[variable as usize].name.as_str();
                let mut results =
                    self.all[function].function.signature().returns().flat_map(|it| it.declarators());
                if results.any(|result| result.name() == name) {
                    let stored = Origins { shared_variable: None, ..stored };
                    self.reader.found.write(Cell::Result(function, offset as u32), stored);
                } else if self.passed.len() < MOST_PASSED {
                    self.passed.push((name, offset as u32, stored));
                }
                return;
            }
            (_, Some((variable, offset))) => {
                self.reader.found.write(Cell::Memory(function, variable, offset), stored)
            }
            _ => {}
        }
        self.usage().roles.escaped |= stored.bases;
        if pointers.is_empty() && place.space.is_none_or(|space| space == StateSpace::Shared) {
            self.write_shared(place, stored);
        }
    }

    fn load(
        &mut self,
        place: &Place,
        further: u64,
        value: ValueId,
        pointers: InputSet,
        accessed: Option<ElementType>,
    ) -> Origins {
        let (function, fixed) = (self.reader.function, self.fixed(place, further));
        let parameter = place.base.and_then(|base| self.reader.parameter_at(base));
        if let (Some(position), Some((_, offset)), Some(accessed)) = (parameter, fixed, accessed) {
            let Ok(offset) = u32::try_from(offset) else { return Origins::default() };
            let input = self.usage().input(Source::Parameter { position, offset }, accessed);
            self.usage().used_as(input, accessed);
            self.note_declared(input);
            return Origins::of(input);
        }
        let kept = match (place.space, fixed) {
            (Some(StateSpace::Param), Some((_, offset))) => {
                self.last_callee.map(|callee| Cell::Result(callee, offset as u32))
            }
            (_, fixed) => fixed.map(|(variable, offset)| Cell::Memory(function, variable, offset)),
        };
        let kept = kept.map(|cell| self.reader.found.read(cell)).unwrap_or_default();
        if pointers.is_empty() && place.space.is_none_or(|space| space == StateSpace::Shared) {
            return kept.join(self.read_shared(place));
        }
        let own_type = accessed.filter(|it| it.size() >= 4 && !it.is_float());
        let input =
            own_type.and_then(|own_type| self.stored_input(place, further, value, pointers, own_type));
        kept.join(Origins { loaded_through: pointers, ..Origins::of(input.unwrap_or_default()) })
    }

    /// The input for a load that may be of a pointer or a size. Each load keeps its first, so a list does not go on for ever.
    fn stored_input(
        &mut self,
        place: &Place,
        further: u64,
        value: ValueId,
        holders: InputSet,
        own_type: ElementType,
    ) -> Option<InputSet> {
        let (key, holder) = ((self.reader.function, value), holders.members().next()?);
        let (constant, stride) =
            constant_and_stride(self.reader.values, place.base.map_or(place.address, |_| place.offset));
        let offset = constant.wrapping_add(further);
        let offset = if stride == 0 { offset } else { (offset as i64).rem_euclid(stride as i64) as u64 };
        (offset < MOST_RECORD_BYTES && (offset | stride).is_multiple_of(own_type.size() as u64))
            .then_some(())?;
        (own_type.size() == 8 || stride == 0).then_some(())?;
        let found = &mut *self.reader.found;
        let source = Source::Stored { holder, offset: offset as u32, stride: stride as u32 };
        let input = *found.stored.entry(key).or_insert_with(|| found.usage.input(source, own_type));
        input.members().for_each(|index| found.usage.inputs[index].holders |= holders);
        Some(input)
    }

    fn write_shared(&mut self, place: &Place, stored: Origins) {
        let variable = self.reader.of(place.address).shared_variable;
        let data =
            Origins { loaded_through: stored.loaded_through, made_as: stored.made_as, ..Origins::default() };
        self.reader.found.write(Cell::Shared(self.reader.function, variable), data);
        self.reader.found.write(Cell::AllShared, data);
    }

    fn read_shared(&mut self, place: &Place) -> Origins {
        let variable = self.reader.of(place.address).shared_variable;
        self.shared_data(variable)
    }

    /// What a shared variable may hold, or any if it is not known which.
    pub fn shared_data(&self, variable: Option<u32>) -> Origins {
        let read = |variable| self.reader.found.read(Cell::Shared(self.reader.function, variable));
        if variable.is_some() {
            read(variable).join(read(None))
        } else {
            self.reader.found.read(Cell::AllShared)
        }
    }
}

/// One side of a copy.
#[derive(Clone, Copy)]
enum End<'p> {
    Place(&'p Place),
    /// The tensor of one of these maps.
    Global(InputSet),
}

fn parts(operand: Operand<'_>) -> Vec<Operand<'_>> {
    if let Operand::Vector(vector) = operand { vector.elements().collect() } else { alloc::vec![operand] }
}

/// The constant of an offset, and the bytes of the records that the rest counts.
fn constant_and_stride(values: &Values, offset: ExprId) -> (u64, u64) {
    match values.expr(offset) {
        Expr::Constant(constant) => (constant, 0),
        Expr::Sum { terms, constant } => {
            let factors = terms.iter().map(|term| (term.factor as i64).unsigned_abs());
            (constant, factors.filter(|it| (8..=MOST_RECORD_BYTES).contains(it)).min().unwrap_or(8))
        }
        _ => (0, 8),
    }
}

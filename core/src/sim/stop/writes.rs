//! Watching some bytes for writes, forward and backward.

use alloc::{format, string::String, vec::Vec};
use core::ops::{ControlFlow, Range};

use super::Hit;
use crate::{
    sim::{
        ElementType, Event, EventKind, Machine, Region, Space, Status, Until,
        address::{shared_offset, shared_rank, short_name},
        array::{element_count, shape_in_words, subscript},
        lanes::{each_lane, first_lane},
        program::Action,
    },
    words::{list, quoted},
};

#[derive(Clone, Debug)]
pub(super) struct Watched {
    space: Space,
    /// In shared memory, they count from the start of a block's.
    bytes: Range<u64>,
    /// The block whose shared memory it is, or `None` for any.
    block: Option<u32>,
}

impl Watched {
    fn new(region: &Region, bytes: Range<u64>, block: Option<u32>) -> Self {
        let start =
            if region.space == Space::Shared { shared_offset(region.address) as u64 } else { region.address };
        Self { space: region.space, bytes: start + bytes.start..start + bytes.end, block }
    }

    /// A name, a name with a subscript, or an address.
    pub fn parse(text: &str, machine: &Machine) -> Result<Self, String> {
        let regions: Vec<_> = machine.regions(0).into_iter().filter(|it| it.space != Space::Const).collect();
        if let Ok(address) = ElementType::U64.parse(text) {
            let region = regions.iter().find(|it| address.wrapping_sub(it.address) < it.size);
            let region =
                region.ok_or_else(|| format!("no buffer or variable holds the address {address:#x}"))?;
            return Ok(Self::new(region, address - region.address..address - region.address + 1, None));
        }
        let (name, indices) =
            text.split_once('[').map_or((text, None), |(name, rest)| (name.trim(), Some(rest)));
        let is_named = |it: &&Region| {
            let is_dynamic = it.space == Space::Shared && it.address == machine.program.dynamic_shared().0;
            it.name == name
                || short_name(&it.name) == name
                || is_dynamic && machine.program.dynamic_names.iter().any(|it| it == name)
        };
        let Some(region) = regions.iter().find(is_named) else {
            let names = list(regions.iter().take(8).map(|it| quoted(&short_name(&it.name))), "or");
            let names = if names.is_empty() { names } else { format!(", an element of {names}") };
            return Err(format!("{} is not `nan`{names}, or a comparison such as `%r1 > 5`", quoted(text)));
        };
        let Some(indices) = indices else { return Ok(Self::new(region, 0..region.size, None)) };
        let (size, shape) = (region.element_type.size() as u64, &region.shape);
        let index = flat_index(indices, shape).ok_or_else(|| {
            format!("{} is no element of {}, which has {}", quoted(text), quoted(name), shape_in_words(shape))
        })?;
        Ok(Self::new(region, index * size..(index + 1) * size, None))
    }

    /// The last lane of an event that writes any of the bytes, and the first address at which it does.
    fn writer(&self, machine: &Machine, event: &Event) -> Option<(usize, u64)> {
        let overlap = |address: u64, len: u64| {
            let start = if self.space == Space::Shared { shared_offset(address) as u64 } else { address };
            let placement = machine.program.placement();
            let is_there = |block| {
                placement.block(placement.cluster_and_rank(event.warp.block).0, shared_rank(address)) == block
            };
            (start < self.bytes.end && self.bytes.start < start + len && self.block.is_none_or(is_there))
                .then(|| address + self.bytes.start.saturating_sub(start))
        };
        match &event.kind {
            EventKind::Accessed(access) if access.is_write && access.space == self.space => {
                // The bytes of a `cp.async` land when it completes.
                let is_issue = matches!(machine.program.ops[event.pc].action, Action::CopyAsync { .. })
                    && event.operation.is_none();
                let lanes = each_lane(if is_issue { 0 } else { event.lanes });
                lanes
                    .filter_map(|lane| Some((lane, overlap(access.address(lane), access.width().into())?)))
                    .last()
            }
            EventKind::Transferred { range, is_write: true } if range.space == self.space => {
                Some((first_lane(event.lanes), overlap(range.address, range.len)?))
            }
            _ => None,
        }
    }

    pub fn hit(&self, machine: &Machine, event: &Event) -> Option<Hit> {
        let (lane, address) = self.writer(machine, event)?;
        let how = if event.operation.is_some() { "starts an operation that writes" } else { "writes" };
        let description = format!("{how} {}", machine.element_name(self.space, address));
        Some(Hit::new(machine.program.site_of(event, lane).at(address), event.step, &description))
    }
}

/// The index in row-major order that `3, 5]` or `197]` names.
fn flat_index(text: &str, shape: &[u64]) -> Option<u64> {
    let parts =
        text.trim_end().strip_suffix(']')?.split([',', '[', ']']).map(str::trim).filter(|it| !it.is_empty());
    let indices: Vec<u64> = parts.map(|part| part.parse().ok()).collect::<Option<_>>()?;
    if let [index] = indices[..] {
        return (index < element_count(shape)?).then_some(index);
    }
    let mut pairs = indices.iter().zip(shape).filter(|_| indices.len() == shape.len()).peekable();
    pairs.peek()?;
    pairs.try_fold(0, |flat, (&index, &extent)| (index < extent).then(|| flat * extent + index))
}

impl Machine {
    /// `` `out[3, 5]` ``, or the address if no region has it.
    pub(super) fn element_name(&self, space: Space, address: u64) -> String {
        let offset = if space == Space::Shared { shared_offset(address) as u64 } else { address };
        let holds = |it: &Region| it.space == space && offset.wrapping_sub(it.address) < it.size;
        let Some(region) = self.regions(0).into_iter().find(holds) else {
            return format!("{space} address {address:#x}");
        };
        let index = (offset - region.address) / region.element_type.size() as u64;
        let name = short_name(&region.name);
        quoted(&format!("{name}{}", subscript(&region.shape, index)))
    }
}

/// The search for the last write to some bytes.
///
/// It replays the run backward from checkpoint to checkpoint, so a run keeps nothing for it.
#[derive(Clone, Debug)]
pub struct WriteSearch {
    watched: Watched,
    /// The steps that are being replayed. All later ones have been.
    steps: Option<Range<u64>>,
    end: u64,
    latest: Option<Event>,
}

impl WriteSearch {
    /// A search for some bytes of a region, by their offsets in it, among the first `end` steps.
    pub fn new(region: &Region, bytes: Range<u64>, end: u64) -> Self {
        let block = (region.space == Space::Shared).then_some(region.block);
        Self { watched: Watched::new(region, bytes, block), steps: None, end, latest: None }
    }

    /// Replays at most `budget` steps. In the end it gives the write, or `None` if the bytes are as the launch gave them.
    ///
    /// It leaves the machine at some other step.
    pub fn advance(&mut self, machine: &mut Machine, budget: u64) -> ControlFlow<Option<Hit>> {
        let steps = match self.steps.clone() {
            Some(steps) => steps,
            None if self.end == 0 => return ControlFlow::Break(None),
            None => {
                machine.return_to_checkpoint(self.end - 1);
                self.steps.insert(machine.steps()..self.end).clone()
            }
        };
        let status = machine.run_watching(Until::Step(steps.end), budget, &mut |machine, events| {
            if let Some(event) = events.iter().rfind(|event| self.watched.writer(machine, event).is_some()) {
                self.latest = Some(event.clone());
            }
        });
        if status == Status::Running {
            return ControlFlow::Continue(());
        }
        (self.steps, self.end) = (None, steps.start);
        self.latest
            .as_ref()
            .map_or(ControlFlow::Continue(()), |event| ControlFlow::Break(self.watched.hit(machine, event)))
    }
}

//! Reading, editing and publishing tensor maps.

use alloc::{boxed::Box, format};

use crate::{
    hardware::TENSOR_MAP_BYTES,
    sim::{
        ByteRange, EventKind, Fault, FaultKind, Space,
        fault::RunResult,
        lanes::{LaneValues, groups},
        program::Pointer,
        run::step::Step,
        tensor_map::{BadMap, Descriptor, Field, TENSOR_MAP_ALIGNMENT},
    },
};

const MAP_BYTES: u64 = TENSOR_MAP_BYTES as u64;

/// A map that is only edited or moved is read and written in pieces of this size.
const EDIT_ALIGNMENT: u64 = 16;

impl Step<'_> {
    pub(super) fn read_map(&mut self, pointer: Pointer, base: u64) -> RunResult<Descriptor> {
        let range = self.context.range(pointer, base, MAP_BYTES, TENSOR_MAP_ALIGNMENT, false)?;
        let site = self.context.site().at(range.address);
        if range.space == Space::Shared {
            let help = "A copy finds its map in a parameter, or in global or constant memory. `tensormap.cp_fenceproxy` moves one there.";
            return Err(site
                .fault(FaultKind::Undefined, "uses a tensor map in shared memory")
                .with_help(help));
        }
        Descriptor::decode(self.context.read_range(range)?).map_err(|bad| match bad {
            BadMap::Unsupported(what) => self.unsupported_copy(what),
            BadMap::Invalid(why) => {
                let near = self.context.layout(range.space).describe(range.address).unwrap_or_default();
                let help = "Give the launch a `tensor_map` here, or fill a zeroed map with `tensormap.replace`. The bytes that a GPU's driver makes cannot be read.";
                site.fault(FaultKind::Undefined, &format!("finds no valid tensor map {near}: {why}")).with_help(help)
            }
        })
    }

    pub(super) fn replace_field(
        &mut self,
        map: Pointer,
        base: u64,
        field: Field,
        ordinal: usize,
        value: u64,
    ) -> RunResult {
        let range = self.context.range(map, base, MAP_BYTES, EDIT_ALIGNMENT, true)?;
        let place = field.place(ordinal);
        let part =
            ByteRange { address: range.address + place.start as u64, len: place.len() as u64, ..range };
        field.encode(self.context.write_range(part)?, value);
        Ok(())
    }

    pub(super) fn publish_map(&mut self, to: Pointer, from: Pointer, inputs: &[LaneValues]) -> RunResult {
        if !self.converge() {
            return Ok(());
        }
        self.context.emit(EventKind::Converged);
        for ([to_base, from_base], lanes) in groups(self.lanes, |lane| [inputs[0][lane], inputs[1][lane]]) {
            self.context.origin.lanes = lanes;
            let from = self.context.range(from, from_base, MAP_BYTES, EDIT_ALIGNMENT, false)?;
            let to = self.context.range(to, to_base, MAP_BYTES, EDIT_ALIGNMENT, true)?;
            self.warn_if_unwritten((from.address..from.address + MAP_BYTES).map(|address| (address, 1)));
            let map = self.context.read_range(from)?.to_vec();
            self.context.write_range(to)?.copy_from_slice(&map);
        }
        self.context.origin.lanes = self.lanes;
        self.context.emit(EventKind::Fenced);
        Ok(())
    }

    #[cold]
    pub(super) fn unsupported_copy(&self, what: &str) -> Box<Fault> {
        let help = "The manual does not say where these bytes go, so the interpreter does not guess.";
        self.context
            .fault(FaultKind::Unsupported, &format!("starts a tensor copy with {what}, which cannot be run"))
            .with_help(help)
    }
}

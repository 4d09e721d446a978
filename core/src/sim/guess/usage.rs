//! What a kernel does with each of its inputs.

use alloc::vec::Vec;

use super::{
    inputs::{InputSet, KernelInput, Source, more_specific},
    shape::Needs,
    tiles::Tiles,
};
use crate::sim::ElementType;

/// Most loads are not of pointers or sizes, so they may take only some of the inputs.
const MOST_STORED: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Usage {
    pub inputs: Vec<KernelInput>,
    /// Declared as a pointer, or given to `cvta`.
    pub known_pointers: InputSet,
    /// Used in a way that no address is.
    pub numbers: InputSet,
    pub roles: Roles,
    pub needs: Needs,
    pub tiles: Tiles,
    /// The least bound that sends each loop round twice, or several times if the kernel works in tiles.
    pub loop_bound: u64,
}

/// Each set names some of [`Usage::inputs`].
#[derive(Debug, Default)]
pub(super) struct Roles {
    pub pointers: InputSet,
    pub read_through: InputSet,
    pub written_through: InputSet,
    pub updated_atomically: InputSet,
    /// Pointers to which more than a constant is added.
    pub indexed: InputSet,
    /// Pointers from which something is subtracted.
    pub going_back: InputSet,
    /// Stored, or passed to a function, where it is no longer followed.
    pub escaped: InputSet,
    pub tensor_maps: InputSet,
    /// Pointers to where the kernel builds tensor maps of its own.
    pub scratch: InputSet,
    /// Pointers to the positions of a sparse matrix's elements.
    pub metadata: InputSet,
    /// A bound of an index of the thread or block, a stride, or the extent of a tensor or a copy.
    pub sizes: InputSet,
    /// Added to such an index.
    pub offsets: InputSet,
    /// In a comparison that also has such an index, as in `n - 256·ctaid.x > 0`.
    pub beside_indices: InputSet,
    pub compared: InputSet,
    pub divisors: InputSet,
    pub in_addresses: InputSet,
    /// Used as the mask of the lanes that take part in a warp collective.
    pub lane_masks: InputSet,
}

impl Usage {
    /// The set of just this input. Inputs past a set's capacity are not followed.
    pub fn input(&mut self, source: Source, own_type: ElementType) -> InputSet {
        let is_stored = |source: Source| matches!(source, Source::Stored { .. });
        let is_full = |inputs: &[KernelInput]| {
            inputs.len() == InputSet::CAPACITY
                || is_stored(source) && inputs.iter().filter(|it| is_stored(it.source)).count() == MOST_STORED
        };
        match self.inputs.iter().position(|input| input.source == source) {
            Some(index) => InputSet::of(index),
            None if is_full(&self.inputs) => InputSet::default(),
            None => {
                self.inputs.push(KernelInput {
                    source,
                    own_type,
                    pointee: None,
                    holders: InputSet::default(),
                });
                InputSet::of(self.inputs.len() - 1)
            }
        }
    }

    /// Those of a set that pass a test.
    pub fn among(&self, set: InputSet, test: impl Fn(&KernelInput) -> bool) -> InputSet {
        set.members().filter(|&index| test(&self.inputs[index])).collect()
    }

    /// Learns from an instruction that takes these inputs as a type. Moves and loads often name only a width.
    pub fn used_as(&mut self, inputs: InputSet, used: ElementType) {
        for index in inputs.members() {
            let own = &mut self.inputs[index].own_type;
            *own = if own.size() == used.size() { more_specific(*own, used) } else { *own };
        }
    }

    pub fn holds(&mut self, pointers: InputSet, held: ElementType) {
        for index in pointers.members() {
            let pointee = &mut self.inputs[index].pointee;
            *pointee = Some(pointee.map_or(held, |known| more_specific(known, held)));
        }
    }

    /// Whether the kernel multiplies large tiles, so that one block has much to do and sizes must be whole tiles.
    pub fn is_tiled(&self) -> bool {
        self.needs.uses_warpgroups || self.needs.uses_matrices && self.needs.has_fixed_warps
    }
}

//! Between a matrix and the registers that hold it.

use alloc::{boxed::Box, vec, vec::Vec};

use crate::{
    isa::{FragmentMap, Modifier, Resolved, SlotName, typed::MatrixName},
    sim::lanes::{LaneValues, low_bits},
};

/// Which element of a matrix is in each part of a warp's registers.
#[derive(Clone, Debug)]
pub(in crate::sim) struct Fragment {
    /// The index of the element, for each register, lane and part.
    indices: Box<[u16]>,
    elements: usize,
    parts: usize,
    /// The room of one element, with any padding.
    pub bits: u32,
    pub registers: usize,
}

impl Fragment {
    /// The elements are counted row by row. The map is that of one warp, with 32-bit registers.
    pub fn by_rows(map: FragmentMap) -> Self {
        Self::of_map(map, |row, column| row * map.columns + column)
    }

    /// The elements are counted column by column.
    pub fn by_columns(map: FragmentMap) -> Self {
        Self::of_map(map, |row, column| column * map.rows + row)
    }

    fn of_map(map: FragmentMap, index: impl Fn(u32, u32) -> u32) -> Self {
        let (parts, elements) = (map.parts(), (map.rows * map.columns) as usize);
        let mut indices = vec![0; elements].into_boxed_slice();
        for (row, column) in (0..map.rows).flat_map(|row| (0..map.columns).map(move |column| (row, column))) {
            let holder = map.holder(row, column);
            let place = (holder.register * 32 + holder.thread) * parts + holder.part;
            indices[place as usize] = index(row, column) as u16;
        }
        Self { indices, elements, parts: parts as usize, bits: 32 / parts, registers: map.registers as usize }
    }

    /// The same in 64-bit registers.
    pub fn widened(self) -> Self {
        Self { bits: 2 * self.bits, ..self }
    }

    /// The same, repeated to fill more registers.
    pub fn repeated(self, registers: usize) -> Self {
        let indices = self.indices.iter().copied().cycle().take(registers * 32 * self.parts).collect();
        Self { indices, registers, ..self }
    }

    /// The bits of each element. One that is held twice comes from the earlier register.
    pub fn gather<T: TryFrom<u64> + Default + Copy>(&self, registers: &[LaneValues]) -> Vec<T> {
        let (mut elements, mask) = (vec![T::default(); self.elements], low_bits(self.bits));
        let words = registers[..self.registers].as_flattened();
        for (&word, indices) in words.iter().zip(self.indices.chunks_exact(self.parts)).rev() {
            let mut word = word;
            for &index in indices {
                elements[usize::from(index)] = T::try_from(word & mask).unwrap_or_default();
                word = word.wrapping_shr(self.bits);
            }
        }
        elements
    }

    /// Fills the registers from the bits of each element.
    pub fn scatter<T: Into<u64> + Copy>(&self, elements: &[T], registers: &mut [LaneValues]) {
        let (words, mask) = (registers.as_flattened_mut(), low_bits(self.bits));
        for (word, indices) in words.iter_mut().zip(self.indices.chunks_exact(self.parts)) {
            *word = indices.iter().rfold(0u64, |word, &index| {
                word.wrapping_shl(self.bits) | elements[usize::from(index)].into() & mask
            });
        }
    }
}

/// The type of the elements of `a`, `b`, `c` or `d`. The first form of `wmma.mma` names none for A and B.
pub(super) fn element_type(resolved: &Resolved<'_>, matrix: MatrixName) -> Modifier {
    let slot = match matrix {
        MatrixName::A => SlotName::Atype,
        MatrixName::B => SlotName::Btype,
        MatrixName::C => SlotName::Ctype,
        MatrixName::D => SlotName::Dtype,
    };
    resolved.modifier_in(slot).unwrap_or(Modifier::F16)
}

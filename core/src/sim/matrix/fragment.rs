//! Between a matrix and the registers that hold it.

use alloc::{boxed::Box, vec, vec::Vec};

use crate::{
    isa::{FragmentMap, Modifier, Resolved, SlotName, typed::MatrixName},
    sim::{
        lanes::{LaneValues, low_bits},
        support::{MALFORMED, Refusal},
    },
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

    /// From the index of each element of each lane. Those of 64 bits have registers of that width.
    pub(super) fn new(lane_elements: u32, bits: u32, index: impl Fn(u32, u32) -> u32) -> Self {
        let parts = (32 / bits).max(1);
        let index = |place: u32| index(place / parts % 32, place / parts / 32 * parts + place % parts) as u16;
        let indices: Box<[_]> = (0..32 * lane_elements).map(index).collect();
        let elements = indices.iter().max().map_or(0, |&last| usize::from(last) + 1);
        Self { indices, elements, parts: parts as usize, bits, registers: (lane_elements / parts) as usize }
    }

    /// The same in 64-bit registers.
    pub(super) fn widened(self) -> Self {
        Self { bits: 2 * self.bits, ..self }
    }

    /// The same with a whole register as one element, if each holds neighbours in order.
    pub(super) fn coarsened(self) -> Self {
        let parts = self.parts;
        let is_run = |word: &[u16]| {
            (0..).zip(word).all(|(part, &index)| index == word[0] / parts as u16 * parts as u16 + part)
        };
        if parts == 1 || !self.indices.chunks(parts).all(is_run) {
            return self;
        }
        let indices = self.indices.iter().step_by(parts).map(|index| index / parts as u16).collect();
        Self { indices, elements: self.elements / parts, parts: 1, bits: 32, ..self }
    }

    /// The bits of each element. One that is held twice comes from the earlier register.
    pub fn gather<T: TryFrom<u64> + Default + Copy>(&self, registers: &[LaneValues]) -> Vec<T> {
        let mut elements = vec![T::default(); self.elements];
        self.gather_with(registers, |index, bits| elements[index] = T::try_from(bits).unwrap_or_default());
        elements
    }

    /// Fills the registers from the bits of each element.
    pub fn scatter<T: Into<u64> + Copy>(&self, elements: &[T], registers: &mut [LaneValues]) {
        self.scatter_with(registers, |index| elements[index].into());
    }

    #[inline]
    pub(super) fn gather_with(&self, registers: &[LaneValues], mut take: impl FnMut(usize, u64)) {
        let (words, mask) = (registers[..self.registers].as_flattened(), low_bits(self.bits));
        if self.parts == 1 {
            return words
                .iter()
                .zip(&self.indices)
                .rev()
                .for_each(|(word, &index)| take(index.into(), word & mask));
        }
        for (mut word, indices) in words.iter().copied().zip(self.indices.chunks_exact(self.parts)).rev() {
            for &index in indices {
                take(index.into(), word & mask);
                word >>= self.bits;
            }
        }
    }

    #[inline]
    pub(super) fn scatter_with(&self, registers: &mut [LaneValues], element: impl Fn(usize) -> u64) {
        let (words, mask) = (registers.as_flattened_mut(), low_bits(self.bits));
        if self.parts == 1 {
            return words
                .iter_mut()
                .zip(&self.indices)
                .for_each(|(word, &index)| *word = element(index.into()) & mask);
        }
        for (word, indices) in words.iter_mut().zip(self.indices.chunks_exact(self.parts)) {
            *word = indices.iter().rfold(0, |word, &index| word << self.bits | element(index.into()) & mask);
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

/// The same, with its width.
pub(super) fn sized_element_type(
    resolved: &Resolved<'_>,
    matrix: MatrixName,
) -> Result<(Modifier, u32), Refusal> {
    let element = element_type(resolved, matrix);
    Ok((element, element.info().as_type().ok_or(MALFORMED)?.bits()))
}

//! A matrix on its way between memory and registers.

use alloc::{vec, vec::Vec};

use super::{
    fragment::{Fragment, sized_element_type},
    layout::Layout,
    rounding::target_number,
};
use crate::{
    isa::{
        Architecture, Modifier, Opcode, Resolved, SlotName,
        typed::{MatrixLayout, MatrixName},
    },
    sim::{
        Space,
        lanes::{LaneValues, from_bytes, low_bits, to_bytes},
        support::{MALFORMED, Refusal},
    },
};

/// The size of a row of `ldmatrix`, and the widest access of a lane.
const ROW_BYTES: u32 = 16;

/// How `ldmatrix`, `stmatrix`, `wmma.load` or `wmma.store` moves a matrix.
///
/// It is moved in pieces of equal size. Each 32 of them are one access, in which a lane has one piece.
/// The matrix's image is all the pieces end to end.
#[derive(Debug)]
pub(in crate::sim) struct Tile {
    /// From the registers to the image.
    fragment: Fragment,
    piece_bytes: usize,
    addressing: Addressing,
    packing: Option<Packing>,
    /// Whether even the lanes that name no row must have valid addresses.
    pub needs_every_address: bool,
}

#[derive(Debug)]
enum Addressing {
    /// Each piece is a row, whose address comes from a lane of its own.
    Rows(usize),
    /// The matrix is lines, which are its rows or its columns, a stride apart.
    Strided {
        element_bits: u32,
        line_length: u32,
        /// The line of each piece, and its first byte there.
        pieces: Vec<[u32; 2]>,
    },
}

/// A row has 16 packed elements, each of which gets a byte in the registers.
#[derive(Clone, Copy, Debug)]
struct Packing {
    bits: u32,
    is_signed: bool,
}

impl Tile {
    /// `space` is the one that the instruction names.
    pub fn of(
        resolved: &Resolved<'_>,
        target: Option<Architecture>,
        space: Option<Space>,
    ) -> Result<Self, Refusal> {
        match resolved.opcode() {
            Opcode::WmmaLoad | Opcode::WmmaStore => Self::of_wmma(resolved, target_number(target), space),
            _ => Self::of_rows(resolved, target_number(target)),
        }
    }

    fn of_rows(resolved: &Resolved<'_>, target: u16) -> Result<Self, Refusal> {
        let count: u32 = resolved.modifier_as(SlotName::Num).ok_or(MALFORMED)?;
        let rows = count * if resolved.has(Modifier::M16n16) { 16 } else { 8 };
        let fragment = match resolved.fragment_maps().pop() {
            Some(map) => Fragment::by_rows(map),
            None if resolved.matrix_shape()[0] == 16 => {
                Layout::of_transposed_bytes(resolved.opcode() == Opcode::Ldmatrix, rows).fragment(8)
            }
            None => return Err(MALFORMED),
        };
        let is_signed = resolved.has(Modifier::S4);
        let packed = [(Modifier::B6x16P32, 6), (Modifier::B4x16P64, 4), (Modifier::S4, 4)];
        let packing =
            packed.into_iter().find(|it| resolved.has(it.0)).map(|(_, bits)| Packing { bits, is_signed });
        // Only the signed elements have no padding after them.
        let piece_bytes = if is_signed { ROW_BYTES / 2 } else { ROW_BYTES } as usize;
        Ok(Self {
            fragment: fragment.coarsened(),
            piece_bytes,
            addressing: Addressing::Rows(rows as usize),
            packing,
            needs_every_address: target <= 75,
        })
    }

    /// The pieces are the accesses that `ptxas` makes of the instruction.
    fn of_wmma(resolved: &Resolved<'_>, target: u16, space: Option<Space>) -> Result<Self, Refusal> {
        let matrix = resolved.modifier_as(SlotName::Matrix).unwrap_or(MatrixName::D);
        let is_column_major = resolved.modifier_as(SlotName::Layout) == Some(MatrixLayout::Col);
        let (element, bits) = sized_element_type(resolved, matrix)?;
        let layout =
            Layout::of_wmma(target, matrix, resolved.matrix_shape(), (element, bits), is_column_major);
        // From here on a row is a line in memory.
        let layout = if is_column_major { layout.transposed() } else { layout };
        let [lines, line_length] = layout.place(31, layout.elements() - 1).map(|last| last + 1);
        let (line_bytes, run_bytes) = (line_length * bits / 8, layout.run() * bits / 8);

        // Tiles of 8 lines by 16 bytes, in pieces of a width.
        let tiles = |width: u32| {
            let places = |first_byte| {
                (0..lines).flat_map(move |line| {
                    (0..ROW_BYTES / width).map(move |it| [line, first_byte + it * width])
                })
            };
            (width, (0..line_bytes).step_by(ROW_BYTES as usize).flat_map(places).collect::<Vec<_>>())
        };
        let fits_ldmatrix =
            matches!(matrix, MatrixName::A | MatrixName::B) && (bits == 16 || bits < 16 && run_bytes == 4);
        let (width, pieces) = match (target, space) {
            (75.., Some(Space::Shared)) if fits_ldmatrix => tiles(ROW_BYTES),
            // What needs transposing then goes through `movmatrix`.
            (75.., _) if bits == 16 => tiles(4),
            _ => {
                let width = run_bytes.min(ROW_BYTES);
                let firsts = (0..layout.elements()).step_by((width * 8 / bits) as usize);
                let places = firsts.flat_map(|element| (0..32).map(move |lane| (lane, element)));
                (
                    width,
                    places
                        .map(|(lane, element)| layout.place(lane, element))
                        .map(|[line, along]| [line, along * bits / 8])
                        .collect(),
                )
            }
        };

        let (piece_length, mut in_image) = (width * 8 / bits, vec![0; (lines * line_length) as usize]);
        for (index, &[line, byte]) in (0..).zip(&pieces) {
            let elements = &mut in_image[(line * line_length + byte * 8 / bits) as usize..];
            elements
                .iter_mut()
                .zip(0..piece_length)
                .for_each(|(place, within)| *place = index * piece_length + within);
        }
        let fragment = Fragment::new(layout.elements(), bits, |lane, element| {
            let [line, along] = layout.place(lane, element);
            in_image[(line * line_length + along) as usize]
        });
        let addressing = Addressing::Strided { element_bits: bits, line_length, pieces };
        Ok(Self {
            fragment: fragment.coarsened(),
            piece_bytes: width as usize,
            addressing,
            packing: None,
            needs_every_address: false,
        })
    }

    pub fn registers(&self) -> usize {
        self.fragment.registers
    }

    /// For a matrix with a stride, the elements in one line. That is the stride if none is given.
    pub fn line_length(&self) -> Option<u32> {
        if let Addressing::Strided { line_length, .. } = self.addressing { Some(line_length) } else { None }
    }

    pub fn piece_bytes(&self) -> usize {
        self.piece_bytes
    }

    pub fn pieces(&self) -> usize {
        match &self.addressing {
            Addressing::Rows(count) => *count,
            Addressing::Strided { pieces, .. } => pieces.len(),
        }
    }

    pub fn image_bytes(&self) -> usize {
        self.pieces() * self.piece_bytes
    }

    /// The address of a piece. The stride counts elements.
    pub fn address(&self, piece: usize, bases: &LaneValues, stride: u32) -> u64 {
        match &self.addressing {
            Addressing::Rows(_) => bases[piece],
            Addressing::Strided { element_bits, pieces, .. } => {
                let [line, byte] = pieces[piece].map(u64::from);
                bases[0].wrapping_add(line * (u64::from(stride) * u64::from(*element_bits) / 8) + byte)
            }
        }
    }

    pub fn load(&self, image: &[u8], registers: &mut [LaneValues]) {
        let unpacked = self.packing.map(|packing| packing.unpack(image, self.piece_bytes));
        let image = unpacked.as_deref().unwrap_or(image);
        match self.fragment.bits / 8 {
            4 => self.fragment.scatter_with(registers, |index| from_bytes(&image[index * 4..][..4])),
            2 => self.fragment.scatter_with(registers, |index| from_bytes(&image[index * 2..][..2])),
            size => self.fragment.scatter_with(registers, |index| {
                from_bytes(&image[index * size as usize..][..size as usize])
            }),
        }
    }

    pub fn store(&self, registers: &[LaneValues]) -> Vec<u8> {
        let (mut image, size) = (vec![0; self.image_bytes()], self.fragment.bits as usize / 8);
        self.fragment
            .gather_with(registers, |index, bits| to_bytes(&mut image[index * size..][..size], bits));
        image
    }
}

impl Packing {
    fn unpack(self, image: &[u8], row_bytes: usize) -> Vec<u8> {
        let sign = u8::from(self.is_signed) << (self.bits - 1);
        let elements = |row: &[u8]| {
            let row = row.iter().rfold(0, |row, &byte| row << 8 | u128::from(byte));
            (0..16).map(move |index| {
                (((row >> (index * self.bits)) as u8 & low_bits(self.bits) as u8) ^ sign).wrapping_sub(sign)
            })
        };
        image.chunks(row_bytes).flat_map(elements).collect()
    }
}

/// What `movmatrix` does. Four lanes hold each row, two elements to a lane.
pub(in crate::sim) fn transpose(matrix: &LaneValues) -> LaneValues {
    let element = |row: usize, column: usize| matrix[4 * row + column / 2] >> (column % 2 * 16) & 0xffff;
    core::array::from_fn(|lane| element(lane % 4 * 2, lane / 4) | element(lane % 4 * 2 + 1, lane / 4) << 16)
}

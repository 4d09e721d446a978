//! What the code says of the tiles in shared memory: the copies that move them, the bytes that mbarriers expect,
//! and the products that read them.

use alloc::vec::Vec;

use super::{
    inputs::{InputSet, element_type},
    trace::Tracer,
};
use crate::{
    isa::{
        Modifier, Opcode, OperandName, Resolved, SlotName,
        typed::{StateSpace, TensorCopyMode, TensorMapField},
    },
    sim::{ElementType, Swizzle, TensorType},
    syntax::ast::Operand,
    values::{Dependence, Expr, ExprId, Place},
};

/// Each list is cut off here, since they are compared with each other.
const MOST_ITEMS: usize = 256;

/// A tile starts at a multiple of this, so a shorter step is one within a tile.
const TILE_ALIGNMENT: u64 = 128;

#[derive(Debug, Default)]
pub(super) struct Tiles {
    pub copies: Vec<BulkCopy>,
    pub expectations: Vec<Expectation>,
    pub factors: Vec<Factor>,
    pub mbarriers: Vec<Spot>,
    /// The other accesses of shared memory that move in steps of whole rows.
    pub row_accesses: Vec<Spot>,
    /// The type of what products leave in tensor memory.
    pub accumulator: Option<ElementType>,
    /// The tensor of the map that the kernel is building.
    pub tensor_in_making: InputSet,
    /// The address and the tensor of each that it has built.
    pub built_maps: Vec<(ExprId, InputSet)>,
    /// How many blocks the masks of multicast copies reach over.
    pub named_blocks: u32,
}

/// An address in shared memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub variable: Option<u32>,
    /// The constant part of its offset.
    pub offset: u64,
    /// The bytes from there to the end of the variable, if that has a size.
    pub rest: Option<u64>,
    /// The least step between tiles, and the largest of any kind, by which the rest of the offset moves.
    pub tile_step: Option<u64>,
    pub largest_step: u64,
}

#[derive(Debug)]
pub(super) struct BulkCopy {
    pub instruction: usize,
    /// Empty for a copy with no tensor map, which has `bytes` if they are constant.
    pub maps: InputSet,
    pub bytes: u64,
    pub rank: usize,
    pub mode: TensorCopyMode,
    pub tile: Spot,
    /// The mbarrier of a load.
    pub mbarrier: Option<ExprId>,
    pub senders: Senders,
}

/// How many blocks' copies may count on one mbarrier.
#[derive(Clone, Copy, Debug)]
pub(super) enum Senders {
    Count(u32),
    Cluster,
}

#[derive(Debug)]
pub(super) struct Expectation {
    pub instruction: usize,
    pub mbarrier: ExprId,
    pub bytes: u64,
}

/// A matrix that a product reads through a descriptor.
#[derive(Debug)]
pub(super) struct Factor {
    pub tile: Option<Spot>,
    pub swizzle: Option<Swizzle>,
    pub element_type: Option<ElementType>,
}

impl<'a> Tracer<'_, 'a> {
    pub fn note_tiles(&mut self, index: usize, resolved: &Resolved<'a>) {
        use Opcode::*;
        let values = self.reader.values;
        let first = values.places_in(index).first();
        match (resolved.opcode(), first) {
            (CpAsyncBulk | CpAsyncBulkTensor | CpReduceAsyncBulkTensor, _) => self.note_copy(index, resolved),
            (
                WgmmaMmaAsync | WgmmaMmaAsyncSp | Tcgen05Mma | Tcgen05MmaSp | Tcgen05MmaWs | Tcgen05MmaWsSp,
                _,
            ) => {
                self.note_product(index, resolved);
            }
            (MbarrierInit, Some(place)) => {
                let spot = self.spot(place.address);
                push(&mut self.usage().tiles.mbarriers, spot);
            }
            (MbarrierArrive | MbarrierArriveDrop | MbarrierExpectTx, Some(place)) => {
                // Often only a leader expects any.
                let Some(bytes) = self.most(resolved, OperandName::TxCount).filter(|&it| it < 1 << 20) else {
                    return;
                };
                push(
                    &mut self.usage().tiles.expectations,
                    Expectation { instruction: index, mbarrier: place.address, bytes },
                );
            }
            (TensormapReplace, _)
                if resolved.modifier_as(SlotName::Field) == Some(TensorMapField::Elemtype) =>
            {
                let number = self.most(resolved, OperandName::NewVal).and_then(|it| usize::try_from(it).ok());
                let named = number.and_then(|number| TensorType::ALL.get(number)).map(|it| it.name());
                let held = named.and_then(|name| {
                    ElementType::from_name(name.trim_start_matches('t').trim_end_matches(".ftz"))
                });
                let (usage, tensor) = (&mut self.reader.found.usage, held.unwrap_or(ElementType::U8));
                usage.holds(usage.tiles.tensor_in_making, tensor);
            }
            (Ld | St, Some(place @ Place { space: Some(StateSpace::Shared), .. })) => {
                let spot = self.spot(place.address);
                if spot.largest_step >= 32 {
                    push(&mut self.usage().tiles.row_accesses, spot);
                }
            }
            _ => {}
        }
    }

    fn note_copy(&mut self, index: usize, resolved: &Resolved<'a>) {
        let values = self.reader.values;
        let place = |name| values.place(resolved.operand_in(name)?.node().id());
        let mut ends = [OperandName::DstMem, OperandName::SrcMem].into_iter().filter_map(place);
        let Some(tile) = ends.find(|end| end.space == Some(StateSpace::Shared)) else { return };
        let mask =
            resolved.operand_in(OperandName::CtaMask).map(|_| self.constant(resolved, OperandName::CtaMask));
        let copy = BulkCopy {
            instruction: index,
            maps: resolved
                .operand_in(OperandName::TensorMap)
                .map(|map| self.tensor_maps(map))
                .unwrap_or_default(),
            bytes: self.constant(resolved, OperandName::Size).unwrap_or(0),
            rank: resolved.modifier_as::<u32>(SlotName::Dim).unwrap_or(1) as usize,
            mode: resolved.modifier_as(SlotName::LoadMode).unwrap_or(TensorCopyMode::Tile),
            tile: self.spot(tile.address),
            mbarrier: place(OperandName::Mbar).map(|place| place.address),
            senders: match (mask, resolved.modifier_as(SlotName::CtaGroup).unwrap_or(1u32)) {
                (Some(Some(mask)), group) => Senders::Count(mask.count_ones().max(1) * group),
                (Some(None), _) => Senders::Cluster,
                (None, group) => Senders::Count(group),
            },
        };
        let tiles = &mut self.usage().tiles;
        tiles.named_blocks =
            tiles.named_blocks.max(mask.flatten().map_or(0, |mask| 16 - (mask as u16).leading_zeros()));
        push(&mut tiles.copies, copy);
    }

    fn note_product(&mut self, index: usize, resolved: &Resolved<'a>) {
        let values = self.reader.values;
        let field_type = |field| {
            let name = values.packed_words(index, resolved, "", field)?;
            element_type(&alloc::format!(".{name}"))
        };
        let default = if resolved.has(Modifier::KindI8) { ElementType::S32 } else { ElementType::F32 };
        self.usage().tiles.accumulator = field_type("D type").or(Some(default));
        for (label, slot, field) in [("A", SlotName::Atype, "A type"), ("B", SlotName::Btype, "B type")] {
            let element_type = resolved
                .modifier_in(slot)
                .and_then(|it| element_type(it.name()))
                .or_else(|| field_type(field));
            let tile = values.packed_expr(index, label, "start address").map(|address| self.spot(address));
            let swizzle = values.packed_words(index, resolved, label, "swizzle").map(|words| {
                match words.split_once('-') {
                    Some(_) if words.contains("pieces") => Swizzle::Bytes128Atom32,
                    span => span.and_then(|(bytes, _)| Swizzle::from_name(bytes)).unwrap_or(Swizzle::None),
                }
            });
            let sources = self.shared_data(tile.and_then(|tile| tile.variable)).loaded_through;
            element_type.into_iter().for_each(|held| self.usage().holds(sources, held));
            if swizzle.is_some() {
                push(&mut self.usage().tiles.factors, Factor { tile, swizzle, element_type });
            }
        }
    }

    fn spot(&mut self, address: ExprId) -> Spot {
        let (values, variable) = (self.reader.values, self.reader.of(address).shared_variable);
        let address = match values.expr(address) {
            Expr::Extend(_, narrow) | Expr::Truncate(narrow) => narrow,
            _ => address,
        };
        let (terms, offset) = match values.expr(address) {
            Expr::Sum { terms, constant } => (terms, constant as u32 as u64),
            _ => (&[][..], 0),
        };
        let is_start = |id| values.dependence(id).has(Dependence::ADDRESS);
        let steps = terms
            .iter()
            .filter(|term| !is_start(term.expr))
            .map(|term| term.factor)
            .filter(|&it| it < 1 << 20);
        let bytes = variable.and_then(|variable| values.variables()[variable as usize].bytes);
        Spot {
            variable,
            offset,
            rest: bytes.and_then(|bytes| bytes.checked_sub(offset)).filter(|&rest| rest > 0),
            tile_step: steps.clone().filter(|step| step.is_multiple_of(TILE_ALIGNMENT)).min(),
            largest_step: steps.max().unwrap_or(0),
        }
    }

    /// The least and the greatest value of an operand.
    fn range(&self, resolved: &Resolved<'a>, name: OperandName) -> Option<(u64, u64)> {
        let (values, operand) = (self.reader.values, resolved.operand_in(name)?);
        if let Operand::Constant(constant) = operand {
            return resolved.operand_type(name)?.encode(constant.value()?).map(|bits| (bits, bits));
        }
        let bounds = values.bounds(values.of_value(values.ssa().read_at(operand.node().id())?));
        Some((bounds.min, bounds.max))
    }

    fn constant(&self, resolved: &Resolved<'a>, name: OperandName) -> Option<u64> {
        self.range(resolved, name).filter(|(least, most)| least == most).map(|(least, _)| least)
    }

    fn most(&self, resolved: &Resolved<'a>, name: OperandName) -> Option<u64> {
        self.range(resolved, name).map(|(_, most)| most)
    }
}

pub(super) fn push<T>(list: &mut Vec<T>, item: T) {
    list.extend((list.len() < MOST_ITEMS).then_some(item));
}

//! Which instructions access memory, and what each lane asks for.

use alloc::vec::Vec;

use super::{Direction, Grade, Space, Verdict};
use crate::{
    isa::{
        Addressing, Class, Effect, Modifier, Opcode, OperandName, Resolved, ResolvedOperand, Resolver,
        SlotName,
        typed::{MatrixShape, Typed},
    },
    lanes::low_bits,
    syntax::{Field, Kind, Node, ast::Instruction},
    task::Pace,
    values::Values,
};

/// The bytes of one row of the matrices that `ldmatrix` and `stmatrix` move.
const ROW_BYTES: u32 = 16;

/// How the lanes of a warp give an instruction its addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Request {
    /// Each gives its own.
    PerLane,
    /// So many lanes each give that of a matrix's row.
    Rows(u32),
    /// One thread gives that of a whole block of memory.
    Bulk,
    /// All give that of one matrix, and the hardware shares it out.
    Fragment,
}

impl Request {
    /// The lanes whose addresses count.
    pub fn lanes(self) -> u32 {
        if let Self::Rows(count) = self { low_bits(count.min(32)) as u32 } else { u32::MAX }
    }
}

/// A verdict for each access, with nothing judged yet.
pub(super) async fn list(
    item: Node<'_>,
    values: &Values,
    resolver: &mut Resolver,
    pace: &Pace,
) -> Vec<Verdict> {
    let (flow, mut verdicts) = (values.flow(), Vec::new());
    for (index, &id) in flow.instructions().iter().enumerate() {
        let has_brackets = |node: &Node<'_>| {
            node.children_in(Field::Operand).any(|it| matches!(it.kind(), Kind::Address | Kind::Element))
        };
        let node =
            item.document().node(id).filter(|node| !values.places_in(index).is_empty() || has_brackets(node));
        if let Some(resolved) = node.and_then(Instruction::cast).and_then(|it| resolver.resolve(it)) {
            let own = resolved.operands().filter_map(|operand| unjudged(&resolved, operand, values, index));
            verdicts.extend(own);
            pace.spend(2).await;
        }
        pace.report(index, flow.instructions().len());
        pace.spend(1).await;
    }
    verdicts
}

fn unjudged(
    resolved: &Resolved<'_>,
    operand: ResolvedOperand<'_>,
    values: &Values,
    index: usize,
) -> Option<Verdict> {
    let (node, name) = (operand.operand.node().id(), operand.slot.id());
    let named = match resolved.addressing(&operand).filter(|_| name != OperandName::Mbar)? {
        Addressing::Space(space) => Some(space),
        Addressing::Generic => None,
        Addressing::TensorMemory => return None,
    };
    let space = values.place(node).and_then(|place| place.space).or(named).map(Space::from);
    let (request, width) = request(resolved).filter(|_| space != Some(Space::Param))?;
    let form = resolved.form();
    let direction = match (form.has_effect(Effect::Load), form.has_effect(Effect::Store)) {
        _ if form.class() == Class::Copy && matches!(name, OperandName::Src | OperandName::SrcMem) => {
            Direction::Read
        }
        _ if form.class() == Class::Atomic => Direction::Update,
        (_, true) => Direction::Write,
        (true, false) => Direction::Read,
        (false, false) => return None,
    };
    Some(Verdict {
        instruction: resolved.instruction().node().id(),
        operand: node,
        space,
        direction,
        width,
        loop_depth: values.flow().loop_depth(index),
        grade: if width == 0 || space == Some(Space::Local) { Grade::NotJudged } else { Grade::Unknown },
        cost: None,
        warp: None,
        request,
        missing: None,
        assumes_convergence: false,
        is_provisional: false,
        is_unreached: false,
        varying: (0, Vec::new()),
    })
}

/// The lanes that give an instruction addresses of their own, and the bytes at each.
#[cfg(feature = "sim")]
pub(crate) fn lane_request(resolved: &Resolved<'_>) -> Option<(u32, u32)> {
    request(resolved).filter(|&(_, width)| width > 0).map(|(request, width)| (request.lanes(), width))
}

/// With the bytes for each lane.
fn request(resolved: &Resolved<'_>) -> Option<(Request, u32)> {
    use Opcode::*;
    // Only signed 4-bit elements have no padding after them.
    let row_bytes = if resolved.has(Modifier::S4) { ROW_BYTES / 2 } else { ROW_BYTES };
    let rows =
        |shape: MatrixShape, count: u32| (Request::Rows(count * (shape.m * shape.n / 16).max(8)), row_bytes);
    Some(match resolved.typed() {
        Typed::Ldmatrix(load) => rows(load.shape(), load.num()),
        Typed::Stmatrix(store) => rows(store.shape(), store.num()),
        Typed::CpAsync(copy) => {
            (Request::PerLane, copy.cp_size().value()?.as_u64().filter(|it| [4, 8, 16].contains(it))? as u32)
        }
        Typed::Malformed => return None,
        _ => match resolved.opcode() {
            Ld | LdGlobalNc | Ldu | St | StAsync | Atom | Red | RedAsync | MultimemLdReduce | MultimemSt
            | MultimemRed => {
                let count = resolved.modifier_as(SlotName::Vec).unwrap_or(1u32);
                (
                    Request::PerLane,
                    resolved.modifier_as::<&crate::isa::Type>(SlotName::Type)?.bits() / 8 * count,
                )
            }
            CpAsyncBulk | CpAsyncBulkTensor | CpReduceAsyncBulk | CpReduceAsyncBulkTensor | StBulk => {
                (Request::Bulk, 0)
            }
            WmmaLoad | WmmaStore => (Request::Fragment, 0),
            _ => return None,
        },
    })
}

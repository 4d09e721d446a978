//! An asynchronous operation in words.

use std::ops::Range;

use ptxplore_core::sim::{
    MatrixPart, MatrixPlace, Operation, OperationDetail, SharedTile, Space, Swizzle, TensorCells, TensorCopy,
};
use ptxplore_web::words::grouped_count;

/// Gives the name of an address.
pub type Names<'a> = &'a dyn Fn(Space, u64) -> String;

/// `4–7`, or `4` for one number.
pub fn span(numbers: Range<impl Into<i64>>) -> String {
    let (first, last) = (numbers.start.into(), numbers.end.into() - 1);
    match first {
        _ if first >= last => first.to_string(),
        ..0 => format!("{first} to {last}"),
        _ => format!("{first}–{last}"),
    }
}

/// The stretches of consecutive numbers among ascending ones.
pub fn runs(numbers: &mut dyn Iterator<Item = u32>) -> Vec<Range<u32>> {
    let mut runs: Vec<Range<u32>> = Vec::new();
    for number in numbers {
        match runs.last_mut() {
            Some(run) if run.end == number => run.end += 1,
            _ => runs.push(number..number + 1),
        }
    }
    runs
}

/// `0–3, 6`
pub fn spans(runs: Vec<Range<u32>>) -> String {
    runs.into_iter().map(span).collect::<Vec<_>>().join(", ")
}

pub fn bytes(count: impl Into<u64>) -> String {
    grouped_count(count.into() as usize, "byte")
}

/// A few words for a list. `opcode` is the instruction's name.
pub fn title(operation: &Operation, opcode: &str) -> String {
    match &operation.detail {
        OperationDetail::TensorCopy(copy) => {
            let verb = if copy.is_store { "store" } else { "load" };
            format!("TMA {verb} {}{:?}", tensor_name(copy), copy.coordinates)
        }
        OperationDetail::Product(product) => {
            let [m, n, k] = product.shape;
            format!("{opcode} {m}×{n}×{k}")
        }
        OperationDetail::Copy { from, .. } => format!("{opcode} {} B", from.len),
        OperationDetail::Write(count) => format!("{opcode} {count} B"),
        _ => opcode.into(),
    }
}

pub fn tensor_name(copy: &TensorCopy) -> String {
    copy.buffer.clone().unwrap_or_else(|| format!("{:#x}", copy.address))
}

/// What learns of its end, for a list.
pub fn completion(operation: &Operation, names: Names<'_>) -> String {
    match (&operation.signals[..], operation.group) {
        ([only], _) => names(Space::Shared, only.mbarrier),
        ([_, ..], _) => format!("{} mbarriers", operation.signals.len()),
        (_, Some(_)) => "a wait".into(),
        (_, None) if parts(operation).is_empty() => "nothing".into(),
        (_, None) => "a commit".into(),
    }
}

/// What it does and how it ends, in sentences with `code`.
pub fn description(operation: &Operation, names: Names<'_>) -> String {
    let mut text = match &operation.detail {
        OperationDetail::Write(count) => format!("It writes {}. ", bytes(*count)),
        OperationDetail::Copy { from, to } => {
            let to: Vec<_> = to.iter().map(|to| format!("`{}`", names(to.space, to.address))).collect();
            let source = names(from.space, from.address);
            format!("It moves {} from `{source}` to {}. ", bytes(from.len), to.join(" and "))
        }
        OperationDetail::TensorCopy(copy) if copy.ranks.count_ones() > 1 => {
            let ranks = runs(&mut (0..u32::BITS).filter(|rank| copy.ranks >> rank & 1 == 1));
            format!("It sends the tile to the ranks {}. ", spans(ranks))
        }
        _ => String::new(),
    };
    let targets: Vec<_> =
        operation.signals.iter().map(|it| format!("`{}`", names(Space::Shared, it.mbarrier))).collect();
    text += &match (operation.signals.first(), operation.group) {
        (Some(signal), _) if signal.arrivals > 0 => {
            format!("At its end it arrives at {}.", targets.join(" and "))
        }
        (Some(signal), _) => {
            format!("At its end it reports {} to {}.", bytes(signal.bytes), targets.join(" and "))
        }
        (_, Some(group)) => format!("The wait for its `{}` completes it.", group.name()),
        (_, None) if parts(operation).is_empty() => "Nothing reports its end.".into(),
        (_, None) => "A later `tcgen05.commit` reports its end.".into(),
    };
    text
}

/// What a product or a move of tensor memory reads and writes.
pub fn parts(operation: &Operation) -> &[MatrixPart] {
    match &operation.detail {
        OperationDetail::Product(product) => &product.parts,
        OperationDetail::TensorMove(parts) => parts,
        _ => &[],
    }
}

/// `A`, or `scales of A`.
pub fn role(part: &MatrixPart) -> &'static str {
    part.role.name().trim_start_matches("the ")
}

/// Where a part is, with `code`.
pub fn place(part: &MatrixPart, names: Names<'_>) -> String {
    match &part.place {
        MatrixPlace::Shared { tile, .. } => format!("shared memory, `{}`", tile_start(tile, names)),
        MatrixPlace::Tensor(cells) => format!("tensor memory, {}", cells_in_words(cells)),
        MatrixPlace::Registers(registers) => match &registers[..] {
            [first, .., last] => format!("{} registers, `{first}` to `{last}`", registers.len()),
            _ => format!("the register `{}`", registers.concat()),
        },
        _ => String::new(),
    }
}

pub fn tile_start(tile: &SharedTile, names: Names<'_>) -> String {
    names(Space::Shared, tile.pieces.iter().copied().min().unwrap_or(0).into())
}

pub fn lanes(cells: &TensorCells) -> Vec<Range<u32>> {
    runs(&mut (0..u128::BITS).filter(|lane| cells.lanes >> lane & 1 == 1))
}

pub fn cells_in_words(cells: &TensorCells) -> String {
    format!("lanes {}, columns {}", spans(lanes(cells)), span(cells.columns.clone()))
}

pub fn swizzle_in_words(swizzle: Swizzle) -> String {
    match (swizzle.span(), swizzle.atom()) {
        _ if swizzle == Swizzle::None => "no swizzle".into(),
        (span, SharedTile::PIECE_BYTES) => format!("{span}-byte swizzle"),
        (span, atom) => format!("{span}-byte swizzle of {atom}-byte atoms"),
    }
}

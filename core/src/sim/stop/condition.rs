//! Conditions on a thread's registers, such as `%r5 > 63 && %tid.x == 2`.

use alloc::{format, string::String, vec::Vec};
use core::cmp::Ordering;

use super::Upcoming;
use crate::{
    sim::{
        Element, ElementType,
        lanes::{each_lane, has_lane, low_bits},
        program::{Program, RowIndex},
        run::CallFrame,
    },
    words::quoted,
};

/// It gets `None` for a NaN.
type Relation = fn(Option<Ordering>) -> bool;

/// The longer come first, since `<=` has `<` in it.
const RELATIONS: [(&str, Relation); 6] = [
    ("==", |it| it.is_some_and(Ordering::is_eq)),
    ("!=", |it| it.is_none_or(Ordering::is_ne)),
    ("<=", |it| it.is_some_and(Ordering::is_le)),
    (">=", |it| it.is_some_and(Ordering::is_ge)),
    ("<", |it| it.is_some_and(Ordering::is_lt)),
    (">", |it| it.is_some_and(Ordering::is_gt)),
];

#[derive(Clone, Debug)]
enum Term {
    Number(Element),
    /// A number in hexadecimal, which beside a float is its encoding.
    Bits(u64),
    /// Each register of that name: its function and its row.
    Register(Vec<(usize, RowIndex)>),
    Thread(usize),
    Block(usize),
    Lane,
    Line,
}

#[derive(Clone, Debug)]
pub(super) struct Condition {
    text: String,
    /// Each with the index of its relation.
    comparisons: Vec<([Term; 2], usize)>,
}

/// One thread, just after an instruction.
struct Moment<'a> {
    program: &'a Program,
    taken: Upcoming,
    frame: &'a CallFrame,
    lane: usize,
}

impl Term {
    fn parse(text: &str, program: &Program) -> Result<Self, String> {
        let axis = |name: &str| ["x", "y", "z"].iter().position(|axis| text.strip_prefix(name) == Some(axis));
        let number =
            |element_type: ElementType| Some(Element { element_type, bits: element_type.parse(text).ok()? });
        let functions = program.functions.iter().enumerate();
        let rows = functions.flat_map(|(index, it)| {
            it.registers
                .iter()
                .enumerate()
                .filter(|(_, it)| it.name == text)
                .map(move |(row, _)| (index, row))
        });
        let rows: Vec<_> = rows.collect();
        let term = match text {
            _ if !rows.is_empty() => Some(Self::Register(rows)),
            _ if text.starts_with("0x") => number(ElementType::U64).map(|it| Self::Bits(it.bits)),
            "line" => Some(Self::Line),
            "%laneid" => Some(Self::Lane),
            _ => (axis("%tid.").map(Self::Thread).or(axis("%ctaid.").map(Self::Block))).or([
                ElementType::U64,
                ElementType::S64,
                ElementType::F64,
            ]
            .into_iter()
            .find_map(number)
            .map(Self::Number)),
        };
        term.ok_or_else(|| {
            format!(
                "{} is not a register of the kernel, a number, `%tid.x`, `%ctaid.x`, `%laneid` or `line`",
                quoted(text)
            )
        })
    }

    /// A register that is compared with a negative number is read as signed.
    fn value(&self, at: &Moment<'_>, other: &Self) -> Option<Element> {
        let site =
            || at.program.site(at.taken.pc, at.taken.warp.block, 32 * at.taken.warp.warp as usize + at.lane);
        let count = match self {
            &Self::Number(number) => return Some(number),
            &Self::Bits(bits) => return Some(Element { element_type: ElementType::U64, bits }),
            Self::Register(rows) => {
                let own = rows.iter().filter(|it| it.0 == at.frame.function).map(|it| it.1);
                let written = own.filter(|&row| has_lane(at.frame.rows[row].written, at.lane));
                let row = written.max_by_key(|&row| at.frame.rows[row].changed_at)?;
                let register = &at.program.functions[at.frame.function].registers[row];
                let is_signed = matches!(other, Self::Number(it) if it.element_type == ElementType::S64);
                let element_type =
                    register.shown_as.map_or(ElementType::U64, |it| if is_signed { it.signed() } else { it });
                return Some(Element {
                    element_type,
                    bits: at.frame.rows[row].values[at.lane] & low_bits(register.bits),
                });
            }
            &Self::Thread(axis) => site().thread[axis],
            &Self::Block(axis) => site().block[axis],
            Self::Lane => at.lane as u32,
            Self::Line => at.program.ops[at.taken.pc].line,
        };
        Some(Element { element_type: ElementType::U32, bits: count.into() })
    }
}

/// A number is first rounded to the type of the float that it is compared with, so that `%f1 == 0.1` can hold.
fn order(terms: &[Term; 2], values: [Element; 2]) -> Option<Ordering> {
    if !values.iter().any(|it| it.element_type.is_float()) {
        let [left, right] = values.map(|it| it.element_type.to_integer(it.bits));
        return Some(left.cmp(&right));
    }
    let [left, right] = [0, 1].map(|side| match (&terms[side], values[1 - side].element_type) {
        (Term::Number(number), element_type) if element_type.is_float() => {
            Element { element_type, bits: element_type.encode(number.to_f64()) }.to_f64()
        }
        (&Term::Bits(bits), element_type) => Element { element_type, bits }.to_f64(),
        _ => values[side].to_f64(),
    });
    // `== nan` asks whether it is one.
    let are_nans = left.is_nan() && right.is_nan() && terms.iter().any(|it| matches!(it, Term::Number(_)));
    left.partial_cmp(&right).or(are_nans.then_some(Ordering::Equal))
}

impl Condition {
    pub fn parse(text: &str, program: &Program) -> Result<Self, String> {
        let comparison = |part: &str| {
            let split =
                RELATIONS.iter().enumerate().find_map(|(index, it)| Some((part.split_once(it.0)?, index)));
            let ((left, right), relation) = split.ok_or_else(|| {
                format!("{} needs one of `==`, `!=`, `<`, `<=`, `>` and `>=`", quoted(part.trim()))
            })?;
            let terms = [Term::parse(left.trim(), program)?, Term::parse(right.trim(), program)?];
            if let ([Term::Line, Term::Number(line)] | [Term::Number(line), Term::Line], "==") =
                (&terms, RELATIONS[relation].0)
                && !program.ops.iter().any(|op| u64::from(op.line) == line.bits)
            {
                return Err(format!("no instruction of the kernel starts on line {line}"));
            }
            Ok((terms, relation))
        };
        Ok(Self {
            text: text.into(),
            comparisons: text.split("&&").map(comparison).collect::<Result<_, String>>()?,
        })
    }

    fn terms(&self) -> impl Iterator<Item = &Term> {
        self.comparisons.iter().flat_map(|(terms, _)| terms)
    }

    /// The first of some lanes for which it holds. Unless it names a line, it is tested only where one of its registers
    /// is written, so that a run can go on from a stop.
    pub fn find(
        &self,
        program: &Program,
        taken: Upcoming,
        frame: &CallFrame,
        lanes: u32,
    ) -> Option<(usize, String)> {
        let mut registers = self
            .terms()
            .filter_map(|it| if let Term::Register(rows) = it { Some(rows) } else { None })
            .peekable();
        let is_written = |&(function, row): &(usize, RowIndex)| {
            function == frame.function && program.ops[taken.pc].outputs.contains(&Some(row))
        };
        let has_line = self.terms().any(|it| matches!(it, Term::Line));
        if registers.peek().is_some() && !registers.flatten().any(is_written) && !has_line {
            return None;
        }
        // A thread gets to a line whatever its guard says.
        each_lane(if has_line { taken.lanes } else { lanes }).find_map(|lane| {
            let (at, mut shown) = (Moment { program, taken, frame, lane }, None);
            for (terms @ [left, right], relation) in &self.comparisons {
                let values = [left.value(&at, right)?, right.value(&at, left)?];
                RELATIONS[*relation].1(order(terms, values)).then_some(())?;
                shown = shown.or(terms
                    .iter()
                    .zip(values)
                    .find(|it| matches!(it.0, Term::Register(_)))
                    .map(|it| it.1));
            }
            let with = shown.map(|value| format!(", with the value {value}")).unwrap_or_default();
            Some((lane, format!("meets `{}`{with}", self.text)))
        })
    }
}

//! Why an access costs what it does, in words.

use alloc::{format, string::String, vec::Vec};

use super::{Accesses, Direction, Space, Verdict, WarpAccess, request::Request, sample::MADE_UP};
use crate::{
    Document, counted,
    flow::{Definition, ValueId, Vertex},
    isa::{WARP_SIZE, typed::StateSpace},
    lanes::each_lane,
    values::{Dependence, Expr, ExprId, Input, Place, Printer, Sign},
    words::list,
};

/// The most arguments that a cause names.
const MOST_ARGUMENTS: usize = 3;

/// How many values and instructions are searched for a load.
const NEAREST_SOURCES: usize = 64;

impl Accesses {
    /// Why an access costs what it does, or why that is not known: a clause with code in backticks, such as
    /// ``lanes are 128 bytes apart: `32·tid.x` ``.
    pub fn cause(&self, verdict: &Verdict, document: &Document) -> String {
        let printer = &self.printer(document);
        let Some(warp) = verdict.warp.as_deref() else { return self.why_no_warp(verdict, printer) };
        let place = self.values.place(verdict.operand).expect("a warp has been worked out from it");
        let mut cause = describe(verdict, warp);
        let (bits, terms) = &verdict.varying;
        if verdict.grade.is_bad() && !terms.is_empty() && !is_contiguous(warp) {
            cause += &format!(": `{}`", printer.terms(terms, *bits));
        }
        let alignment_matters =
            warp.space == Space::Global && warp.lanes.count_ones() > 1 && !verdict.is_provisional;
        let mut arguments = Vec::new();
        self.list_deciding_arguments(place.offset, 0, alignment_matters, &mut arguments);
        let given = |&id: &ExprId| {
            let Expr::Input(input) = self.values.expr(id) else { return None };
            let value = Sign::Signed.read(self.setting.number(&self.values, input)?, self.values.bits(id));
            Some(format!("`{}` = {value}", printer.expr(id)))
        };
        let given: Vec<_> = arguments.iter().filter_map(given).collect();
        if verdict.is_provisional {
            let names = arguments.iter().map(|&id| format!("`{}`", printer.expr(id)));
            let subject = match arguments.len() {
                0 => "the sizes are".into(),
                count => format!("{} {}", list(names, "and"), if count == 1 { "is" } else { "are" }),
            };
            cause += &format!(", if {subject} {MADE_UP}; a launch would tell");
        } else if !given.is_empty() {
            cause += &format!(", with {} from the launch", list(given, "and"));
        }
        if let Some(input) = verdict.missing {
            cause +=
                &format!("; where they start in a sector depends on {}", self.missing_input(input, printer));
        }
        if verdict.assumes_convergence {
            cause += "; this holds while the lanes take the same path";
        }
        if verdict.is_unreached {
            cause += "; no warp that was tried comes here, so all lanes are taken to";
        }
        if verdict.space.is_none() {
            cause += "; the address is generic, and its state space is not known";
        }
        cause
    }

    /// Whether the verdict depends on a kernel's parameter or on the grid, which a launch would give.
    pub fn awaits_launch(&self, verdict: &Verdict) -> bool {
        verdict.is_provisional
            || verdict.missing.is_some_and(|id| match self.values.expr(id) {
                Expr::Input(Input::Parameter { .. }) => !self.values.is_of_device_function(),
                expr => matches!(expr, Expr::Input(Input::GridSize(_))),
            })
    }

    fn why_no_warp(&self, verdict: &Verdict, printer: &Printer<'_>) -> String {
        match (verdict.request, verdict.missing) {
            (Request::Bulk, _) => "one thread moves a whole block of memory, so lanes play no part".into(),
            (Request::Fragment, _) => {
                "the hardware shares the matrix out among the lanes, in a way that is not published".into()
            }
            _ if verdict.space == Some(Space::Const) => "constant memory serves one address at a time".into(),
            _ if verdict.space == Some(Space::Local) => "each thread has its own local memory".into(),
            (_, Some(input)) => format!("it depends on {}", self.missing_input(input, printer)),
            (_, None) => "the address is not understood".into(),
        }
    }

    fn missing_input(&self, id: ExprId, printer: &Printer<'_>) -> String {
        let (name, values) = (printer.expr(id), &self.values);
        let rounds =
            |of_loop: u32| format!("how far the loop of `{}` has gone", printer.counter(of_loop as usize));
        match values.expr(id) {
            Expr::Input(Input::Parameter { .. }) if values.is_of_device_function() => {
                format!("`{name}`, which the caller passes")
            }
            Expr::Input(Input::Parameter { .. } | Input::GridSize(_)) => {
                format!("`{name}`, which a launch would give")
            }
            Expr::Input(Input::Counter(of_loop)) => rounds(of_loop),
            Expr::Input(Input::Cycle(cycle)) => rounds(cycle.of_loop),
            Expr::Input(Input::Unknown(value)) => match values.ssa().definition(value) {
                Definition::Result { instruction, .. }
                    if values.places_in(instruction).iter().any(is_data) =>
                {
                    format!("loaded data, `{name}`")
                }
                _ if self.comes_from_a_load(value) => format!("`{name}`, which comes from loaded data"),
                Definition::Result { .. } => format!("`{name}`, which is known only in a run"),
                Definition::Phi { .. } => format!("the path by which `{name}` got its value"),
                Definition::Entry => format!("`{name}`, which comes from outside this code"),
            },
            Expr::Input(Input::Variable(_)) => format!("`{name}`, which is not declared"),
            _ => format!("`{name}`"),
        }
    }

    /// Whether, by its form alone, an expression may differ between the lanes of a warp.
    fn varies(&self, id: ExprId) -> bool {
        match self.values.expr(id) {
            _ if !self.values.dependence(id).has(Dependence::THREAD.with(Dependence::UNKNOWN)) => false,
            Expr::Input(Input::ThreadIndex(1..)) => !self.block[0].is_multiple_of(WARP_SIZE as u32),
            Expr::Input(_) => true,
            expr => expr.parts().any(|part| self.varies(part)),
        }
    }

    /// The arguments that decide the lanes' distances or, if it matters, their alignment, given that an expression is
    /// multiplied by two to the power `zeros`.
    fn list_deciding_arguments(
        &self,
        id: ExprId,
        zeros: u32,
        alignment_matters: bool,
        found: &mut Vec<ExprId>,
    ) {
        let is_aligned = zeros + self.values.bounds(id).trailing_zeros() >= WarpAccess::SECTOR_BYTES.ilog2();
        match self.values.expr(id) {
            _ if !self.varies(id) && (is_aligned || !alignment_matters) => {}
            Expr::Sum { terms, .. } => {
                for term in terms {
                    self.list_deciding_arguments(
                        term.expr,
                        zeros + term.factor.trailing_zeros(),
                        alignment_matters,
                        found,
                    );
                }
            }
            Expr::Extend(_, narrow) => self.list_deciding_arguments(narrow, zeros, alignment_matters, found),
            _ => self.list_arguments(id, found),
        }
    }

    fn list_arguments(&self, id: ExprId, found: &mut Vec<ExprId>) {
        match self.values.expr(id) {
            _ if found.len() == MOST_ARGUMENTS || found.contains(&id) => {}
            Expr::Input(Input::Parameter { .. }) => found.push(id),
            Expr::Input(Input::GridSize(_)) if self.setting.grid.is_none() => found.push(id),
            expr => expr.parts().for_each(|part| self.list_arguments(part, found)),
        }
    }

    /// Whether a load is among the nearest instructions that a value is computed from.
    fn comes_from_a_load(&self, value: ValueId) -> bool {
        let (mut near, mut done) = (alloc::vec![Vertex::Value(value)], 0);
        while let Some(&vertex) = near.get(done).filter(|_| done < NEAREST_SOURCES) {
            if matches!(vertex, Vertex::Instruction(index) if self.values.places_in(index).iter().any(is_data))
            {
                return true;
            }
            near.extend(self.values.ssa().inputs(vertex).take(NEAREST_SOURCES));
            done += 1;
        }
        false
    }
}

fn is_data(place: &Place) -> bool {
    place.space != Some(StateSpace::Param)
}

/// Whether each lane's bytes lie next to those of the lane before.
fn is_contiguous(warp: &WarpAccess) -> bool {
    let addresses = || each_lane(warp.lanes).map(|lane| warp.addresses[lane]);
    let step = |(a, b): (u64, u64)| a.abs_diff(b) == warp.width.into();
    addresses().zip(addresses().skip(1)).all(step)
        && warp.bytes_used() == u64::from(warp.width * warp.lanes.count_ones())
}

/// How the lanes of a warp lie in memory, and what comes of that.
fn describe(verdict: &Verdict, warp: &WarpAccess) -> String {
    let addresses: Vec<_> = each_lane(warp.lanes).map(|lane| warp.addresses[lane]).collect();
    let steps: Vec<_> = addresses.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]) as i64).collect();
    let Some(&stride) = steps.first() else { return "one lane takes part".into() };
    let noun = if matches!(verdict.request, Request::Rows(_)) { "rows" } else { "lanes" };
    let is_whole = warp.lanes == verdict.request.lanes();
    let subject = if is_whole { noun.into() } else { format!("{} {noun}", addresses.len()) };
    let (width, bytes) = (u64::from(warp.width), |step: i64| counted(step.unsigned_abs() as usize, "byte"));
    // The lanes go in runs of one stride, if every run is as long as the first.
    let run = steps.iter().take_while(|&&step| step == stride).count() + 1;
    let has_runs = (1..).zip(&steps).all(|(index, &step)| index % run == 0 || step == stride);
    let leap = addresses.get(run).map(|next| next.wrapping_sub(addresses[0]) as i64);
    let leap = leap.filter(|&leap| {
        addresses.iter().zip(&addresses[run..]).all(|(a, b)| b.wrapping_sub(*a) as i64 == leap)
    });
    let layout = match (stride.unsigned_abs(), run == addresses.len(), leap) {
        (0, true, _) if verdict.direction == Direction::Update => {
            return format!("{subject} update one address, each in turn");
        }
        (0, true, _) => return format!("{subject} share one address"),
        (step, true, _) if step == width => format!("{subject} are adjacent"),
        (_, true, _) => format!("{subject} are {} apart", bytes(stride)),
        (0, _, Some(leap)) => {
            format!("each {run} {noun} share an address, and those are {} apart", bytes(leap))
        }
        (step, _, Some(0)) if step == width => format!("{subject} repeat a run of {run} adjacent addresses"),
        (step, _, Some(leap)) if step == width => {
            format!("{subject} are in runs of {run}, which start {} apart", bytes(leap))
        }
        (step, ..) if has_runs && step == width && run > 2 => format!("{subject} are in runs of {run}"),
        (_, _, Some(_)) if run > 2 => format!("within each {run}, {noun} are {} apart", bytes(stride)),
        _ => format!("{subject} are not evenly spaced"),
    };
    let is_contiguous = is_contiguous(warp);
    let start = addresses.iter().min().map_or(0, |first| first % WarpAccess::SECTOR_BYTES);
    match verdict.space {
        Some(Space::Shared) => match warp.conflicts().ways {
            1 if verdict.direction == Direction::Update
                && warp.bytes_used() < width * addresses.len() as u64 =>
            {
                format!("{layout}, and those that update one address take turns")
            }
            1 if is_contiguous => layout,
            1 => format!("{layout}, with no bank conflict"),
            ways if ways as usize == addresses.len() && width <= 4 => {
                format!("{layout}, so all meet in one bank")
            }
            ways => format!("{layout}, so {ways} meet in a bank"),
        },
        Some(Space::Global) if is_contiguous && warp.cost() > warp.ideal_cost() => {
            format!("{layout}, but start {} into a sector", bytes(start as i64))
        }
        Some(Space::Const) => format!("{layout}, and constant memory serves one address at a time"),
        _ => layout,
    }
}

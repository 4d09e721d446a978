//! From which inputs each expression of a function's [`Values`] comes, and what its operators say of them.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::{
    inputs::{InputSet, Source},
    usage::Usage,
};
use crate::{
    flow::ValueId,
    isa::typed::StateSpace,
    sim::ElementType,
    values::{Expr, ExprId, Input, Operator, Sign, Term, Values},
};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Origins {
    /// It may be one of these inputs, plus or minus something.
    pub bases: InputSet,
    pub depends_on: InputSet,
    /// These were multiplied by something that is not constant.
    pub factors: InputSet,
    /// It may be just what was loaded through one of these.
    pub loaded_through: InputSet,
    /// It depends on the index of the thread or block.
    pub has_index: bool,
    /// Something is subtracted in it.
    pub has_difference: bool,
    /// A shared variable whose address it depends on.
    pub shared_variable: Option<u32>,
    /// The type of the instruction that computed it.
    pub made_as: Option<ElementType>,
}

impl Origins {
    pub fn of(inputs: InputSet) -> Self {
        Self { bases: inputs, depends_on: inputs, ..Self::default() }
    }

    /// What is known of a value that may be either.
    pub fn join(self, other: Self) -> Self {
        Self {
            bases: self.bases | other.bases,
            depends_on: self.depends_on | other.depends_on,
            factors: self.factors | other.factors,
            loaded_through: self.loaded_through | other.loaded_through,
            has_index: self.has_index || other.has_index,
            has_difference: self.has_difference || other.has_difference,
            shared_variable: self.shared_variable.or(other.shared_variable),
            // Floats come last among the types, and say the most.
            made_as: self.made_as.max(other.made_as),
        }
    }

    /// What is known of a value that is computed from this one.
    pub fn computed(self) -> Self {
        Self { bases: InputSet::default(), loaded_through: InputSet::default(), made_as: None, ..self }
    }
}

/// Where a value is kept that expressions do not follow. Each starts with the index of its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    /// An [unknown](Input::Unknown).
    Register(usize, ValueId),
    /// A device function's parameter, by position and offset.
    Argument(usize, usize, u32),
    /// A part of what a device function returns.
    Result(usize, u32),
    /// A fixed offset in a local or shared variable.
    Memory(usize, u32, u64),
    /// All of one shared variable, or of those that are not known.
    Shared(usize, Option<u32>),
    AllShared,
}

/// What the passes over the code have found so far.
#[derive(Default)]
pub(super) struct Findings {
    pub usage: Usage,
    cells: HashMap<Cell, Origins>,
    /// Whether a cell has changed in this pass.
    pub has_changed: bool,
    /// For each load that may be of a pointer, its input.
    pub stored: HashMap<(usize, ValueId), InputSet>,
}

impl Findings {
    pub fn read(&self, cell: Cell) -> Origins {
        self.cells.get(&cell).copied().unwrap_or_default()
    }

    pub fn write(&mut self, cell: Cell, value: Origins) {
        let old = self.read(cell);
        if old.join(value) != old {
            self.cells.insert(cell, old.join(value));
            self.has_changed = true;
        }
    }
}

/// Reads the expressions of one function, each once. The kernel is function 0.
pub(super) struct ExprReader<'a> {
    pub values: &'a Values,
    pub function: usize,
    pub found: &'a mut Findings,
    pub done: HashMap<ExprId, Origins>,
}

impl ExprReader<'_> {
    pub fn of_value(&mut self, value: ValueId) -> Origins {
        self.of(self.values.of_value(value))
    }

    pub fn of(&mut self, id: ExprId) -> Origins {
        let origins = match (self.values.expr(id), self.done.get(&id)) {
            (Expr::Constant(_), _) => return Origins::default(),
            (Expr::Input(Input::Unknown(value)), _) => {
                return self.found.read(Cell::Register(self.function, value));
            }
            (_, Some(&known)) => return known,
            (Expr::Input(input), _) => self.input(input, self.values.bits(id)),
            (Expr::Sum { terms, constant }, _) => self.sum(terms, constant, self.values.bits(id)),
            (Expr::Binary(operator, a, b), _) => self.binary(operator, a, b),
            (Expr::Select(condition, a, b), _) => {
                self.of(condition);
                self.of(a).join(self.of(b))
            }
            (Expr::Not(a), _) => Origins { has_difference: true, ..self.of(a).computed() },
            (Expr::Extend(_, a) | Expr::Truncate(a) | Expr::AtLane(a, _), _) => self.of(a),
        };
        self.done.insert(id, origins);
        origins
    }

    /// The position of the kernel's parameter whose address this is.
    pub fn parameter_at(&self, address: ExprId) -> Option<usize> {
        let Expr::Input(Input::Variable(variable)) = self.values.expr(address) else { return None };
        self.values.variables()[variable as usize].parameter.filter(|_| self.function == 0)
    }

    fn input(&mut self, input: Input, bits: u32) -> Origins {
        match input {
            Input::ThreadIndex(_) | Input::BlockIndex(_) | Input::Special { name: "%clusterid", .. } => {
                Origins { has_index: true, ..Origins::default() }
            }
            Input::Parameter { variable, offset } => {
                let position = self.values.variables()[variable as usize].parameter.unwrap_or_default();
                if self.function > 0 {
                    return self.found.read(Cell::Argument(self.function, position, offset));
                }
                let own_type = ElementType::unsigned(bits as usize / 8).unwrap_or(ElementType::U8);
                Origins::of(self.found.usage.input(Source::Parameter { position, offset }, own_type))
            }
            Input::Variable(variable) => {
                let is_shared = self.values.variables()[variable as usize].space == Some(StateSpace::Shared);
                Origins { shared_variable: is_shared.then_some(variable), ..Origins::default() }
            }
            _ => Origins::default(),
        }
    }

    fn sum(&mut self, terms: &[Term], constant: u64, bits: u32) -> Origins {
        if let Some(source) = self.generic_parameter(terms, constant) {
            return Origins::of(self.found.usage.input(source, ElementType::U64));
        }
        let signed = |word| Sign::Signed.read(word, bits);
        let parts: Vec<_> = terms.iter().map(|term| (signed(term.factor), self.of(term.expr))).collect();
        let mut all = Origins { has_difference: signed(constant) < 0, ..Origins::default() };
        // Data that is only packed keeps its type.
        let is_packing = constant == 0 && parts.iter().all(|(_, own)| !own.loaded_through.is_empty());
        // In a sum with a known pointer, nothing else is one.
        let known = self.found.usage.known_pointers;
        let is_pointer = |own: Origins| !(own.bases & known).is_empty();
        let has_pointer = parts.iter().any(|&(factor, own)| factor == 1 && is_pointer(own));
        for (term, &(factor, own)) in terms.iter().zip(&parts) {
            all = all.join(Origins { has_difference: own.has_difference || factor < 0, ..own.computed() });
            if is_packing {
                all = all.join(Origins { bases: InputSet::default(), ..own });
            }
            match self.rounded(term) {
                Some(unrounded) => all.bases |= self.of(unrounded).bases,
                None if factor == 1 && is_pointer(own) == has_pointer => all.bases |= own.bases,
                None if factor == 1 => {}
                None if factor != -1 => self.found.usage.numbers |= own.bases,
                None => {}
            }
            let is_beside_index = parts.iter().any(|&(other, index)| other == factor && index.has_index);
            if is_beside_index && !own.has_index {
                self.found.usage.roles.offsets |= own.bases;
            }
        }
        all
    }

    /// The part of a kernel's parameter whose generic address a sum is.
    fn generic_parameter(&self, terms: &[Term], constant: u64) -> Option<Source> {
        let is_window =
            |term: Term| self.values.expr(term.expr) == Expr::Input(Input::Window(StateSpace::Param));
        let (mut address, mut offset) = match *terms {
            [a, b] if is_window(a) => (b.expr, constant),
            [a, b] if is_window(b) => (a.expr, constant),
            _ => return None,
        };
        loop {
            address = match self.values.expr(address) {
                Expr::Extend(_, narrow) => narrow,
                Expr::Sum { terms: &[Term { expr, factor: 1 }], constant } => {
                    offset = offset.wrapping_add(constant);
                    expr
                }
                _ => {
                    let (position, offset) = (self.parameter_at(address)?, u32::try_from(offset).ok()?);
                    return Some(Source::Address { position, offset });
                }
            };
        }
    }

    /// The `x` of `n·(x / n)`, as which a pointer is aligned.
    fn rounded(&self, term: &Term) -> Option<ExprId> {
        let Expr::Binary(Operator::Div(_), x, n) = self.values.expr(term.expr) else { return None };
        (self.values.expr(n) == Expr::Constant(term.factor)).then_some(x)
    }

    fn binary(&mut self, operator: Operator, a: ExprId, b: ExprId) -> Origins {
        let constant = if let Expr::Constant(value) = self.values.expr(b) { Some(value) } else { None };
        let (a, b) = (self.of(a), self.of(b));
        let (both, usage) = (a.join(b), &mut self.found.usage);
        match operator {
            Operator::Eq | Operator::Less(_) => {
                usage.compare(a, b);
                Origins::default()
            }
            Operator::Min(_) | Operator::Max(_) => {
                usage.compare(a, b);
                Origins { bases: both.bases, ..both.computed() }
            }
            Operator::And | Operator::Or | Operator::Xor => both,
            // Masks and shifts, which also take pointers and packed data apart.
            Operator::Div(_) | Operator::Rem(_) if constant.is_some_and(u64::is_power_of_two) => {
                Origins { bases: InputSet::default(), ..a }
            }
            Operator::Mul | Operator::Div(_) | Operator::Rem(_) if constant.is_none() => {
                usage.numbers |= both.bases;
                if operator != Operator::Mul {
                    usage.roles.divisors |= b.depends_on;
                }
                Origins { factors: both.factors | both.depends_on, ..both.computed() }
            }
            _ => {
                usage.numbers |= both.bases;
                both.computed()
            }
        }
    }
}

impl Usage {
    pub fn compare(&mut self, a: Origins, b: Origins) {
        for (own, other) in [(a, b), (b, a)] {
            self.roles.compared |= own.depends_on;
            if own.has_index {
                self.roles.beside_indices |= own.depends_on;
            } else if other.has_index {
                self.roles.sizes |= own.depends_on;
                self.numbers |= own.bases;
            }
        }
    }
}

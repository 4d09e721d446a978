//! A function between PTX and C++: blocks of operations, in SSA form until variables are chosen.
//!
//! An operation has a width and no type, as a register of PTX has. Types are chosen afterwards, and the writer converts
//! wherever one does not fit. So a poor choice costs casts, and never changes a result.

use alloc::{string::String, vec::Vec};

use super::{
    signature::Passed,
    ty::{Kind, Ty, mask},
};
use crate::isa::typed::StateSpace;

/// An index into [`Body::operations`]. Operands come before their users, except those of a phi.
pub(super) type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Relation {
    /// What holds for integers when this does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Access {
    Plain,
    Volatile,
    /// `__ldg`
    ReadOnly,
    /// Of memory that nothing changes while the kernel runs.
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Constant(u64),
    Parameter,
    Phi,
    /// A result of the `asm` that is its operand.
    Output,
    /// Its operand, in a variable of its own.
    Copy,
    /// `threadIdx` or one of its kin, with an axis.
    Builtin(&'static str, u8),
    Add,
    Subtract,
    Multiply,
    Divide(Kind),
    Remainder(Kind),
    And,
    Or,
    Xor,
    Not,
    /// The distance is less than the width, as for [`Op::ShiftRight`].
    ShiftLeft,
    ShiftRight(Kind),
    Compare(Relation, Kind),
    /// `+`, `-`, `*` or `/`.
    Float(&'static str),
    FloatNegate,
    Select,
    Extend(Kind),
    Truncate,
    /// A cast that keeps the number: from the first kind to the second.
    Convert(Kind, Kind),
    Vector,
    Lane(u8),
    /// A pointer to one of the unit's variables.
    Address(usize),
    /// A pointer plus an index times so many bytes. An index of 32 bits wraps round, as shared addresses do.
    Advance(i64),
    /// A pointer from an address in a space, or from a generic one.
    Pointer(Option<StateSpace>),
    /// The address of a pointer in a space.
    InSpace(StateSpace),
    Load(Access),
    Store(Access),
    /// With an index into [`Body::callees`].
    Call(usize),
    /// A mask, a value of any type, a lane and perhaps a width.
    Shuffle(&'static str),
    /// With an index into [`Body::assemblies`].
    Asm(usize),
}

/// How an operation is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Unused,
    /// Inside each of its users.
    Folded,
    /// As a variable.
    Named,
    /// As a statement with no value.
    Statement,
}

#[derive(Clone, Debug)]
pub(super) struct Operation {
    pub op: Op,
    pub operands: Vec<Id>,
    /// Of the value or of each lane. A pointer has 64, and what has no value 0.
    pub bits: u8,
    pub lanes: u8,
    pub is_pointer: bool,
    /// Whether it changes something, or needs other threads.
    pub has_effect: bool,
    /// Whether it is written even if nothing uses it.
    pub is_kept: bool,
    /// Whether it is known not to overflow as a signed number.
    pub is_exact: bool,
    /// A bound of the value, read as unsigned.
    pub max: u64,
    /// How often an instruction takes it for a floating-point number.
    pub float_uses: u32,
    /// Where it is worked out if it gets a name. This dominates all its users.
    pub block: usize,
    pub instruction: Option<usize>,
    /// For a `?:` that was a branch: the instructions of its test and of its second arm.
    pub joined: Vec<usize>,
    pub form: Form,
    /// How many operations its expression has.
    pub size: usize,
    /// The type of its variable. Before inference, only a parameter of a device function has one.
    pub ty: Option<Ty>,
    /// The operation that stands for all those which share its variable.
    pub variable: Id,
}

/// The value that a phi gets on an edge.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub to: Id,
    pub from: Id,
    pub instruction: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Edge {
    pub to: usize,
    /// They all read before any writes.
    pub moves: Vec<Move>,
    /// The indices for which a switch takes it.
    pub cases: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Exit {
    /// With the result, if the function has one.
    #[default]
    Return,
    Jump,
    /// The first edge if the value is true.
    Branch,
    Switch,
    /// The block's last statement does not come back.
    Never,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Block {
    /// In the order of execution. Scheduling leaves only those that are statements.
    pub operations: Vec<Id>,
    pub exit: Exit,
    /// What the exit tests or returns.
    pub value: Option<Id>,
    pub edges: Vec<Edge>,
    /// The instructions of the exit.
    pub instructions: Vec<usize>,
    pub dominator: usize,
    /// The innermost of the flow's loops that it is in.
    pub in_loop: Option<usize>,
    /// Whether that loop starts here.
    pub is_header: bool,
    /// Whether the test at the end of that loop also holds on entry, so that it can be written first.
    pub is_tested_first: bool,
    /// The instructions of the test before that loop, if the loop's own stands for it.
    pub loop_instructions: Vec<usize>,
    /// Whether it has been merged into another.
    pub is_dropped: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Callee {
    /// Empty if the last operand is the function's address.
    pub name: String,
    pub parameters: Vec<Passed>,
    /// For a structure, an operand after the arguments is the variable that gets it.
    pub result: Option<Passed>,
    /// Whether it is one of CUDA's, which the module's own names may hide.
    pub is_library: bool,
    /// Whether its arguments must have their very types.
    pub is_overloaded: bool,
}

/// An `asm` statement. The operands of its operation are the inputs, and then a copy for each output that is also read.
#[derive(Clone, Debug, Default)]
pub(super) struct Assembly {
    pub template: String,
    pub outputs: Vec<AsmOutput>,
    /// Whether each input must be a floating-point number, must not be, or may be either.
    pub inputs: Vec<Option<bool>>,
    pub touches_memory: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct AsmOutput {
    pub value: Id,
    pub is_float: Option<bool>,
    /// What it holds before, if the instruction reads that.
    pub before: Option<Id>,
}

/// One of the function's own parameters.
#[derive(Clone, Debug)]
pub(super) enum Parameter {
    /// With its name in the PTX, if that says anything.
    Value(Id, Option<String>),
    Variable(usize, Passed),
}

#[derive(Debug, Default)]
pub(super) struct Body {
    pub operations: Vec<Operation>,
    /// Only an edge that closes a cycle leads to an earlier one.
    pub blocks: Vec<Block>,
    pub callees: Vec<Callee>,
    pub assemblies: Vec<Assembly>,
    pub parameters: Vec<Parameter>,
    pub result: Option<Passed>,
}

impl core::ops::Index<Id> for Body {
    type Output = Operation;

    fn index(&self, id: Id) -> &Operation {
        &self.operations[id]
    }
}

impl core::ops::IndexMut<Id> for Body {
    fn index_mut(&mut self, id: Id) -> &mut Operation {
        &mut self.operations[id]
    }
}

impl Body {
    /// A new operation, which is in no block's list.
    pub fn push(&mut self, op: Op, bits: u8, operands: &[Id]) -> Id {
        let id = self.operations.len();
        self.operations.push(Operation {
            op,
            operands: operands.to_vec(),
            bits,
            lanes: 1,
            is_pointer: matches!(op, Op::Address(_) | Op::Advance(_) | Op::Pointer(_)),
            has_effect: false,
            is_kept: false,
            is_exact: false,
            max: if let Op::Constant(value) = op { value } else { mask(bits) },
            float_uses: 0,
            block: 0,
            instruction: None,
            joined: Vec::new(),
            form: Form::Unused,
            size: 1,
            ty: None,
            variable: id,
        });
        id
    }

    /// A new operation of the type of `like`, for the passes that follow scheduling.
    pub fn push_folded(&mut self, op: Op, like: Id, operands: &[Id]) -> Id {
        let (id, size) = (self.operations.len(), 1 + operands.iter().map(|&it| self.size(it)).sum::<usize>());
        let Operation { bits, lanes, is_pointer, ty, .. } = self[like];
        self.push(op, bits, operands);
        let new = &mut self[id];
        (new.lanes, new.is_pointer, new.ty, new.form, new.size) = (lanes, is_pointer, ty, Form::Folded, size);
        id
    }

    /// The opposite of a condition, for the passes that follow scheduling.
    pub fn negated(&mut self, test: Id) -> Id {
        match self[test] {
            Operation { op: Op::Not, form: Form::Folded, ref operands, .. } => operands[0],
            _ => self.push_folded(Op::Not, test, &[test]),
        }
    }

    pub fn constant(&self, id: Id) -> Option<u64> {
        if let Op::Constant(value) = self[id].op { Some(value) } else { None }
    }

    /// Whether a value reads the same as signed and as unsigned.
    pub fn is_small(&self, id: Id) -> bool {
        self[id].max <= mask(self[id].bits) >> 1
    }

    /// How many operations a use of a value has.
    pub fn size(&self, id: Id) -> usize {
        if self[id].form == Form::Folded { self[id].size } else { 1 }
    }

    /// Visits a value and all that is folded into it. Scheduling keeps that shallow.
    pub fn walk(&self, id: Id, visit: &mut dyn FnMut(Id)) {
        visit(id);
        if self[id].form == Form::Folded {
            self.walk_operands(id, visit);
        }
    }

    /// Visits all that is written in the definition of a value, or in a statement.
    pub fn walk_operands(&self, id: Id, visit: &mut dyn FnMut(Id)) {
        self[id].operands.iter().for_each(|&operand| self.walk(operand, visit));
    }

    /// Whether a use of a value reads the variable of another.
    pub fn reads(&self, id: Id, other: Id) -> bool {
        let mut found = false;
        self.walk(id, &mut |part| found |= self[part].variable == self[other].variable);
        found
    }

    /// Whether an operation must keep its place among those that have effects.
    pub fn is_pinned(&self, id: Id) -> bool {
        self[id].has_effect || matches!(self[id].op, Op::Load(access) if access != Access::Constant)
    }

    /// Whether a statement can run earlier or later, and where it did not run before.
    pub fn is_harmless(&self, id: Id) -> bool {
        let mut is_harmless = true;
        let mut visit = |part: Id| {
            let may_fail = match self[part].op {
                Op::Divide(_) | Op::Remainder(_) => self.constant(self[part].operands[1]).is_none(),
                op => matches!(op, Op::Load(_) | Op::Asm(_)),
            };
            is_harmless &=
                !(may_fail || self[part].has_effect) || part != id && self[part].form == Form::Named;
        };
        visit(id);
        self.walk_operands(id, &mut visit);
        is_harmless
    }

    /// For each block, the block that each edge into it leaves.
    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        let mut lists = alloc::vec![Vec::new(); self.blocks.len()];
        for (from, block) in self.blocks.iter().enumerate() {
            block.edges.iter().for_each(|edge| lists[edge.to].push(from));
        }
        lists
    }
}

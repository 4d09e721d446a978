//! What lives in memory: PTX's variables, and the few registers that cannot be values.

use alloc::{format, string::String};

use super::{signature::Passed, ty::Ty};
use crate::{isa::typed::StateSpace, model::Storage, syntax::ast::Declarator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Scalar,
    Array,
    /// A `Bytes`, which can be passed to a function.
    Structure,
}

/// Where a variable is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    Module,
    Function,
    Parameter,
}

#[derive(Clone, Debug)]
pub(super) struct Variable<'a> {
    /// Outside the module's scope this is only a stem, until its function is written.
    pub name: String,
    pub home: Home,
    /// `None` for a register.
    pub space: Option<StateSpace>,
    pub shape: Shape,
    pub element: Ty,
    /// Whether it is declared as bytes, and no function has chosen a better type yet.
    pub is_untyped: bool,
    pub bytes: Option<u64>,
    pub alignment: u64,
    pub declaration: Option<(Storage, Declarator<'a>)>,
    /// Whether a store to it can matter.
    pub is_read: bool,
    /// Whether it is a kernel's parameter whose address is taken.
    pub is_grid_constant: bool,
}

impl<'a> Variable<'a> {
    /// A variable of a function that stands for a register, an argument or a result.
    pub fn cell(name: &str, passed: Passed) -> Self {
        let (shape, element, bytes, alignment) = match passed {
            Passed::Value(ty) | Passed::Reference(ty) => (Shape::Scalar, ty, ty.bytes(), ty.bytes()),
            Passed::Bytes { size, alignment } => (Shape::Structure, Ty::BYTE, size, alignment),
        };
        Self {
            name: name.into(),
            home: Home::Function,
            space: None,
            shape,
            element,
            is_untyped: false,
            bytes: Some(bytes),
            alignment,
            declaration: None,
            is_read: false,
            is_grid_constant: false,
        }
    }

    pub fn declared(name: &str, storage: Storage, declarator: Declarator<'a>) -> Self {
        let (element, bytes) = (Ty::of(storage.value_type), storage.bytes(declarator));
        let space = match storage.space {
            ".param" => {
                let cell = Self::cell(name, Passed::of_storage(storage, bytes));
                return Self { space: Some(StateSpace::Param), ..cell };
            }
            ".reg" => None,
            ".local" => Some(StateSpace::Local),
            ".shared" => Some(StateSpace::Shared),
            ".const" => Some(StateSpace::Const),
            _ => Some(StateSpace::Global),
        };
        let is_array = storage.is_array || storage.lanes > 1;
        Self {
            space,
            shape: if is_array { Shape::Array } else { Shape::Scalar },
            is_untyped: is_array && space.is_some() && storage.value_type.name().starts_with(".b"),
            bytes,
            alignment: if space.is_some() { storage.alignment() } else { 1 },
            declaration: Some((storage, declarator)),
            is_read: space.is_some(),
            ..Self::cell(name, Passed::Value(element))
        }
    }

    pub fn passed(&self) -> Passed {
        match self.shape {
            Shape::Scalar => Passed::Value(self.element),
            _ => Passed::Bytes { size: self.bytes.unwrap_or(1), alignment: self.alignment },
        }
    }

    /// Its declaration, without an initialiser or a semicolon.
    pub fn declare(&self) -> String {
        if self.shape == Shape::Structure {
            return self.passed().declare(&self.name);
        }
        let is_extern =
            self.bytes.is_none() || self.declaration.is_some_and(|(storage, _)| storage.is_extern);
        let space = match self.space {
            Some(StateSpace::Shared) if self.bytes.is_none() => "extern __shared__ ",
            Some(StateSpace::Shared) => "__shared__ ",
            Some(StateSpace::Const) if is_extern => "extern __constant__ ",
            Some(StateSpace::Const) => "__constant__ ",
            Some(StateSpace::Global) if is_extern => "extern __device__ ",
            Some(StateSpace::Global) => "__device__ ",
            _ => "",
        };
        let alignment = match self.alignment {
            bytes if bytes > self.element.bytes() => format!("__align__({bytes}) "),
            _ => String::new(),
        };
        let bound = match (self.shape, self.bytes) {
            (Shape::Scalar, _) => String::new(),
            (_, None) if self.space == Some(StateSpace::Shared) => "[]".into(),
            (_, bytes) => format!("[{}]", bytes.unwrap_or(0).div_ceil(self.element.bytes()).max(1)),
        };
        format!("{space}{alignment}{}{bound}", self.element.declare(&self.name))
    }
}

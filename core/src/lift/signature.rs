//! How functions are declared and called.

use alloc::{format, string::String, vec::Vec};

use super::ty::Ty;
use crate::{
    model::{Origin, Storage},
    syntax::ast::{Signature, Variable},
};

/// The type of a parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Passed {
    Value(Ty),
    /// A structure, of which PTX keeps only this.
    Bytes {
        size: u64,
        alignment: u64,
    },
    /// One of several results.
    Reference(Ty),
}

impl Passed {
    pub fn of(variable: Variable<'_>) -> Self {
        let declarator = variable.declarators().next();
        let storage = declarator.and_then(|it| Some((Storage::of(variable, it, Origin::Parameter)?, it)));
        match storage {
            Some((storage, declarator)) => Self::of_storage(storage, storage.bytes(declarator)),
            None => Self::Value(Ty::unsigned(64)),
        }
    }

    pub fn of_storage(storage: Storage, bytes: Option<u64>) -> Self {
        let ty = Ty::of(storage.value_type);
        if storage.is_array || storage.lanes > 1 || storage.alignment() > ty.bytes() {
            Self::Bytes { size: bytes.unwrap_or(1).max(1), alignment: storage.alignment() }
        } else {
            Self::Value(ty)
        }
    }

    /// `float x`, or with no name the type alone.
    pub fn declare(self, name: &str) -> String {
        let mut text = match self {
            Self::Value(ty) => ty.declare(name),
            Self::Bytes { size, alignment } => format!("Bytes<{size}, {alignment}> {name}"),
            Self::Reference(ty) => format!("{ty} &{name}"),
        };
        text.truncate(text.trim_end().len());
        text
    }
}

/// The result and the parameters of a device function. Several results become references after the parameters.
pub(super) fn types(signature: Signature<'_>) -> (Option<Passed>, Vec<Passed>) {
    let mut parameters: Vec<_> = signature.parameters().map(Passed::of).collect();
    let mut results = signature.returns().map(Passed::of);
    if signature.returns().nth(1).is_none() {
        return (results.next(), parameters);
    }
    parameters.extend(results.map(|result| match result {
        Passed::Value(ty) => Passed::Reference(ty),
        other => other,
    }));
    (None, parameters)
}

pub(super) fn result_type(result: Option<Passed>) -> String {
    result.map_or("void".into(), |result| result.declare(""))
}

/// `unsigned, float`
pub(super) fn type_list(parameters: &[Passed]) -> String {
    parameters.iter().map(|parameter| parameter.declare("")).collect::<Vec<_>>().join(", ")
}

/// What CUDA has for a kernel's directives, each with a space after it.
pub(super) fn attributes(signature: Signature<'_>) -> String {
    let numbers = |name: &str| {
        let directive = signature.directives().find(|directive| directive.name() == name)?;
        Some(directive.numbers().take(3).collect::<Vec<_>>()).filter(|numbers| !numbers.is_empty())
    };
    let list = |numbers: &[u64]| numbers.iter().map(|it| format!("{it}")).collect::<Vec<_>>().join(", ");
    let mut text = String::new();
    // CUDA takes only one of these two.
    if let Some(shape) = numbers(".reqntid").or_else(|| numbers(".maxntid")) {
        let mut bounds = alloc::vec![shape.into_iter().fold(1, u64::saturating_mul)];
        let ranks = numbers(".maxclusterrank");
        bounds.extend(numbers(".minnctapersm").map(|it| it[0]).or(ranks.as_ref().map(|_| 1)));
        bounds.extend(ranks.map(|it| it[0]));
        text += &format!("__launch_bounds__({}) ", list(&bounds));
    } else if let Some(registers) = numbers(".maxnreg") {
        text += &format!("__maxnreg__({}) ", registers[0]);
    }
    if let Some(shape) = numbers(".reqnctapercluster") {
        text += &format!("__cluster_dims__({}) ", list(&shape));
    }
    text
}

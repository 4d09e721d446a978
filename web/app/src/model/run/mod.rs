//! A run's values and launch, as plain data.

pub mod arguments;
pub mod arrays;
pub mod form;
pub mod heat;
pub mod operation;
pub mod places;
pub mod search;
pub mod tensor_box;
pub mod tensor_memory;
pub mod tile;
pub mod values;

use ptxplore_core::{is_known_as, sim::Launch, syntax::ast::Function};

use crate::state::definitions;

/// Whether a launch, which names this kernel or none, is for a kernel.
pub fn is_for(json: &str, named: &str, kernel: Function<'_>) -> bool {
    if named.is_empty() { is_nameless_for(json, kernel) } else { is_known_as(kernel.name(), named) }
}

/// A launch that names no kernel is for the only one, or for those that it fits.
pub fn is_nameless_for(json: &str, kernel: Function<'_>) -> bool {
    let is_only = || definitions(kernel.node().document()).filter(|other| other.is_entry()).nth(1).is_none();
    is_only() || serde_json::from_str::<Launch>(json).is_ok_and(|launch| launch.fits(kernel))
}

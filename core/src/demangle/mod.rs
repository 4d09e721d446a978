//! Readable names for C++ and Rust functions.

mod cache;
mod labels;
mod name;

pub use self::cache::Demangler;
pub use self::{
    labels::labelling,
    name::{Demangled, demangle, is_known_as, looks_mangled},
};

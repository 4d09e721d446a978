//! Readable names for C++ and Rust functions.

mod labels;
mod name;

pub use self::{
    labels::labelling,
    name::{Demangled, demangle, is_known_as, looks_mangled},
};

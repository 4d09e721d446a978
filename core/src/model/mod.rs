//! What each name means. Every later layer asks here, and none walks scopes for itself.
//!
//! Each function has a [`SymbolTable`] that depends on no other item, so it outlives edits elsewhere. A name that it
//! does not resolve belongs to the [`ModuleScope`]. [`Names`] joins the two.

mod builder;
mod module_scope;
mod name_map;
mod names;
mod range_cache;
mod symbol;
mod table;

#[cfg(feature = "sim")]
pub(crate) use self::symbol::parameter_bytes;
pub(crate) use self::{
    module_scope::ModuleScope,
    name_map::NameMap,
    names::Names,
    symbol::{Meaning, Origin, Storage, Symbol, SymbolKey, is_use, split_number, unmangled},
    table::{Clash, SymbolTable},
};

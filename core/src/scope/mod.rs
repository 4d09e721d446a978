//! What each name means at a point of a module. Every analysis resolves names through this.

mod symbol;
mod table;
mod visible;

#[cfg(feature = "explain")]
pub(crate) use self::visible::scopes_at;
pub(crate) use self::{
    symbol::{Meaning, Origin, Storage, Symbol},
    table::{Scopes, split_number},
    visible::scopes_for,
};

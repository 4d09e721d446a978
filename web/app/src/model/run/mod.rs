//! A run's values, accesses and launch, as plain data.

pub mod arguments;
pub mod form;
pub mod picture;
pub mod search;
pub mod values;

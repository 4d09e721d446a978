//! A run's values, accesses and launch, as plain data.

pub mod arguments;
pub mod picture;
pub mod values;

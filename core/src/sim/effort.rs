//! What the interpreter's work costs, in the effort units of a [`Task`](crate::Task). A plain step costs 1.

/// The effort to lower one statement.
pub(super) const EFFORT_TO_LOWER: usize = 4;

/// The buffer elements that one unit of effort fills.
pub(super) const ELEMENTS_PER_EFFORT: usize = 16;

/// The bytes that one unit of effort clears, copies or compares.
pub(super) const BYTES_PER_EFFORT: usize = 1024;

/// The scalar products of a matrix multiplication that one unit of effort computes.
pub(super) const PRODUCTS_PER_EFFORT: usize = 16;

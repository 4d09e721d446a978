//! The sizes past which input is refused with a diagnostic.

/// The longest text, in bytes. Text and tree must fit in WebAssembly's 4 GB together.
pub const MAX_TEXT_BYTES: usize = 256 << 20;

/// The deepest nesting of `{ }` blocks. `ptxas` takes 1,000, and the parser recurses.
pub const MAX_BLOCK_DEPTH: u32 = 1024;

/// The deepest nesting of an operand or initialiser. Each operator in a chain counts as a level.
pub const MAX_EXPRESSION_DEPTH: u32 = 256;

/// The most diagnostics listed for one document. The rest are counted.
pub const MAX_DIAGNOSTICS: usize = 1000;

//! The sizes past which input is refused or cut short. A later release may raise them.

/// The longest text, in bytes. Text and tree must fit in WebAssembly's 4 GB together.
pub const MAX_TEXT_BYTES: usize = 256 << 20;

/// The deepest nesting of `{ }` blocks. `ptxas` takes 1,000, and the parser recurses.
pub const MAX_BLOCK_DEPTH: u32 = 1024;

/// The deepest nesting of an operand or initialiser. Each operator in a chain counts as a level.
pub const MAX_EXPRESSION_DEPTH: u32 = 256;

/// The most dimensions, qualifiers in a row or directives of one declaration. Each use of its name may read them all.
pub const MAX_REPEATS: u32 = 256;

/// The most diagnostics listed for one document. The rest are counted.
pub const MAX_DIAGNOSTICS: usize = 1000;

/// The most steps of a run, unless its options say otherwise. A step is one instruction of one warp.
pub const MAX_STEPS: u64 = 4_000_000_000;

/// The most leaves and operators in the expression of a value. A larger one becomes a named unknown.
pub const MAX_VALUE_SIZE: usize = 256;

/// The longest text that is explained in one go.
pub const MAX_EXPLAINED_BYTES: usize = 32 << 10;

/// How many of the loops around a block list it in a serialised graph, from the innermost outwards.
pub const MAX_LOOPS_LISTING_A_BLOCK: usize = 64;

/// The most wrappings that are taken off a text, such as a string in a log in a quotation.
pub const MAX_WRAPPINGS: usize = 8;

/// The largest binary, and the most that its archives may unpack to. Both must fit in WebAssembly's 4 GB.
pub const MAX_BINARY_BYTES: usize = 1 << 30;

/// How many times its size a binary may unpack to, with all of its images. Only a compression bomb comes near it.
pub const MAX_EXPANSION: usize = 200;

/// What even the smallest binary may unpack to.
pub const LEAST_UNPACKED_ALLOWANCE: usize = 64 << 20;

/// The deepest nesting of archives and compressed files.
pub const MAX_CONTAINER_DEPTH: usize = 4;

/// The most modules and cubins of one binary.
pub const MAX_IMAGES: usize = 100_000;

//! The sizes past which a launch is refused or a run is stopped. `docs/interpreter.md` lists them.

/// The most instructions that a kernel and the functions it can reach may have together.
pub const MAX_RUN_INSTRUCTIONS: usize = 1_000_000;

/// The most threads in a block, as on a GPU.
pub const MAX_BLOCK_THREADS: u64 = crate::hardware::MOST_THREADS as u64;

/// The most blocks in a cluster, as on a GPU.
pub const MAX_CLUSTER_BLOCKS: u64 = 16;

/// The most threads in a launch.
pub const MAX_LAUNCH_THREADS: u64 = 1 << 28;

/// The deepest nesting of calls.
pub const MAX_CALL_DEPTH: usize = 1024;

/// The most global memory of a run: buffers and variables together.
pub const MAX_GLOBAL_BYTES: u64 = 256 << 20;

/// The most shared memory of a block, which is more than any GPU has.
pub const MAX_SHARED_BYTES: u64 = 512 << 10;

/// The largest stack of a thread, as on a GPU.
pub const MAX_STACK_BYTES: u64 = 512 << 10;

/// The most memory that the registers, stacks and shared memory of the running blocks may take.
pub const MAX_RESIDENT_BYTES: usize = 256 << 20;

/// The most memory that `malloc` gives out, as by default on a GPU.
pub const MAX_HEAP_BYTES: u64 = 8 << 20;

/// The most text that a run prints. The rest is dropped, as on a GPU.
pub const MAX_PRINTED_BYTES: usize = 1 << 20;

/// The most warnings that a run lists.
pub const MAX_RUN_WARNINGS: usize = 100;

/// The most memory kept for stepping back, besides a copy of the start.
pub const MAX_HISTORY_BYTES: usize = 128 << 20;

/// The most steps in a row in which no block ends, unless the options set a limit of their own.
pub const MAX_STEPS_OF_A_BLOCK: u64 = 20_000_000;

/// This much matrix work or copying counts as one of those steps.
pub const EFFORT_PER_COUNTED_STEP: u64 = 16;

/// The most asynchronous operations that a cluster has in flight. One more completes the oldest.
pub const MAX_OPERATIONS_IN_FLIGHT: usize = 4096;

/// How often all of a cluster's waits on mbarriers may time out, with no memory changed, before it is a deadlock.
pub const MAX_VAIN_WAITS: u32 = 4096;

/// The most memory that the hazard checker takes for its records of global memory.
pub const MAX_SHADOW_BYTES: usize = 768 << 20;

/// The most reads, or atomics, of 128 bytes of global memory that the checker keeps apart.
pub const MAX_GLOBAL_RECORDS: usize = 64;

/// The same for shared and tensor memory.
pub const MAX_SHARED_RECORDS: usize = 256;

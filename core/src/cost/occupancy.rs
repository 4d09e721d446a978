//! How many blocks of a kernel one multiprocessor holds at once.

use alloc::{format, string::String, vec::Vec};
use core::fmt;

use crate::{
    counted,
    hardware::MOST_THREADS,
    isa::{Architecture, WARP_SIZE},
    summary::Assembled,
    syntax::ast::Function,
    values::BlockShape,
    words::list,
};

const REGISTERS: u64 = 64 << 10;

/// A warp's registers all lie in one of so many parts of a multiprocessor.
const PARTITIONS: u64 = 4;

/// A warp gets its registers in multiples of this.
const REGISTER_UNIT: u64 = 256;

/// The block of a kernel that states none.
const USUAL_THREADS: u32 = 256;

/// The multiprocessor of some GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    number: u16,
    products: &'static [&'static str],
    warps: u64,
    blocks: u64,
    shared_kib: u64,
    /// Before Hopper, barriers do not limit the blocks.
    barriers: Option<u64>,
}

const fn gpu(
    number: u16,
    products: &'static [&'static str],
    [warps, blocks, shared_kib]: [u64; 3],
    barriers: Option<u64>,
) -> Gpu {
    Gpu { number, products, warps, blocks, shared_kib, barriers }
}

named_enum! {
    /// What a multiprocessor runs out of.
    pub enum Limit {
        /// The register file.
        Registers = "registers",
        /// Static and dynamic shared memory, with what the system reserves for each block.
        Shared = "shared",
        /// Places for warps.
        Warps = "warps",
        /// Places for blocks.
        Blocks = "blocks",
        /// The barriers of `bar.sync`.
        Barriers = "barriers",
    }
}

impl Limit {
    /// Its name in a sentence.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Shared => "shared memory",
            Self::Warps => "warp slots",
            Self::Blocks => "block slots",
            _ => self.name(),
        }
    }
}

/// The blocks that are resident at once, if the kernel asks for all the shared memory that the GPU has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Occupancy {
    /// The GPU's architecture.
    pub gpu: Architecture,
    /// The threads of a block.
    pub threads: u32,
    /// The bytes of dynamic shared memory of a block.
    pub dynamic_shared: u64,
    /// The blocks on one multiprocessor. With none, the launch fails.
    pub blocks: u64,
    /// Their warps.
    pub warps: u64,
    /// The most warps that a multiprocessor holds.
    pub most_warps: u64,
    /// The blocks that each resource would allow, of those that the kernel uses.
    pub allowed: Vec<(Limit, u64)>,
    /// The resources that allow no more than `blocks`.
    pub limited_by: Vec<Limit>,
    /// If registers alone are the limit, the most with which more blocks would fit.
    pub registers_for_more: Option<u64>,
}

impl Gpu {
    /// From the oldest.
    pub const ALL: &'static [Self] = &[
        gpu(70, &["V100"], [64, 32, 96], None),
        gpu(75, &["T4", "RTX 2080"], [32, 16, 64], None),
        gpu(80, &["A100", "A30"], [64, 32, 164], None),
        gpu(86, &["A10", "A40", "RTX 3090"], [48, 16, 100], None),
        gpu(87, &["Orin"], [48, 16, 164], None),
        gpu(89, &["L4", "L40", "RTX 4090"], [48, 24, 100], None),
        gpu(90, &["H100", "H200"], [64, 32, 228], Some(64)),
        gpu(100, &["B200"], [64, 32, 228], Some(64)),
        gpu(103, &["B300"], [64, 32, 228], Some(64)),
        gpu(110, &["Thor"], [48, 24, 228], Some(24)),
        gpu(120, &["RTX 5090"], [48, 24, 100], Some(24)),
        gpu(121, &["GB10"], [48, 24, 100], Some(24)),
    ];

    /// Finds one by a target such as `sm_90a`, or by a product such as `H100`.
    pub fn from_name(name: &str) -> Option<Self> {
        let number = Architecture::from_name(name).map(|target| target.number);
        let is_product =
            |product: &&str| product.replace(' ', "").eq_ignore_ascii_case(&name.replace(' ', ""));
        Self::ALL
            .iter()
            .copied()
            .find(|gpu| number == Some(gpu.number) || gpu.products.iter().any(is_product))
    }

    /// Such as `sm_90`.
    pub fn architecture(self) -> Architecture {
        Architecture { number: self.number, ..Architecture::OLDEST }
    }

    /// The most shared memory that one block can have, in bytes.
    pub fn shared_per_block(self) -> u64 {
        (self.shared_kib << 10) - self.reserved_shared()
    }

    /// What the system takes for each block.
    fn reserved_shared(self) -> u64 {
        if self.number >= 80 { 1024 } else { 0 }
    }

    /// The threads of a block that a kernel's directives ask for, and whether they do. If not, it is a usual number.
    pub fn threads_for(kernel: Function<'_>) -> (u32, bool) {
        let shape = BlockShape::of(Some(kernel));
        shape
            .required
            .or(shape.suggested)
            .map_or((USUAL_THREADS, false), |sizes| (sizes.iter().product(), true))
    }

    /// `None` if the kernel's registers are not known, or the block is empty.
    pub fn occupancy(self, kernel: &Assembled, threads: u32, dynamic_shared: u64) -> Option<Occupancy> {
        let (registers, warps) = (kernel.registers?, u64::from(threads).div_ceil(WARP_SIZE as u64));
        let by_warps = self.warps.checked_div(warps)?;
        let by_registers = |registers: u64| {
            let each =
                registers.min(REGISTERS).saturating_mul(WARP_SIZE as u64).next_multiple_of(REGISTER_UNIT);
            Some((REGISTERS / PARTITIONS).checked_div(each)? * PARTITIONS / warps)
        };
        let (reserved, unit) = (self.reserved_shared(), if self.number >= 80 { 128 } else { 256 });
        let shared =
            kernel.shared.unwrap_or(0).saturating_add(dynamic_shared).min(u32::MAX.into()) + reserved;
        let allowed = [
            (Limit::Registers, by_registers(registers)),
            (Limit::Shared, (self.shared_kib << 10).checked_div(shared.next_multiple_of(unit))),
            (Limit::Warps, Some(if threads > MOST_THREADS { 0 } else { by_warps })),
            (Limit::Blocks, Some(self.blocks)),
            (
                Limit::Barriers,
                self.barriers.zip(kernel.barriers).and_then(|(all, used)| all.checked_div(used)),
            ),
        ];
        let allowed: Vec<_> =
            allowed.into_iter().filter_map(|(limit, blocks)| Some((limit, blocks?))).collect();
        let blocks = allowed.iter().map(|&(_, blocks)| blocks).min()?;
        let limited_by: Vec<_> = allowed.iter().filter(|it| it.1 == blocks).map(|it| it.0).collect();
        let mut fewer = (1..registers.min(REGISTER_UNIT)).rev().filter(|_| limited_by == [Limit::Registers]);
        Some(Occupancy {
            gpu: self.architecture(),
            threads,
            dynamic_shared,
            blocks,
            warps: blocks * warps,
            most_warps: self.warps,
            registers_for_more: fewer.find(|&registers| by_registers(registers) > Some(blocks)),
            allowed,
            limited_by,
        })
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.architecture(), self.products.join(", "))
    }
}

impl fmt::Display for Occupancy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limits = list(self.limited_by.iter().map(|limit| String::from(limit.noun())), "and");
        let Self { warps, most_warps, .. } = self;
        let advice =
            self.registers_for_more.map(|most| format!(" More would fit with at most {most} registers."));
        match self.blocks {
            0 => write!(formatter, "No block fits, for lack of {limits}, so the launch fails."),
            blocks => write!(
                formatter,
                "{}%: {} with {warps} of {most_warps} warps on each SM, limited by {limits}.",
                (200 * warps / most_warps).div_ceil(2),
                counted(blocks as usize, "block")
            ),
        }?;
        formatter.write_str(advice.as_deref().unwrap_or_default())
    }
}

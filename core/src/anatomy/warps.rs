//! A set of the warps of a block.

use alloc::{format, string::ToString, vec::Vec};
use core::{fmt, ops::BitOr};

use crate::{
    isa::WARP_SIZE,
    lanes::{each_lane, low_bits},
    words::list,
};

/// Some of a block's warps. It displays as `warps 0–3 and 6`, and in JSON it is a list of their numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Warps(pub(super) u32);

impl Warps {
    pub(super) fn of_threads(threads: u32) -> Self {
        Self(low_bits(threads.div_ceil(WARP_SIZE as u32).min(32)) as u32)
    }

    /// Their numbers, in order.
    pub fn iter(self) -> impl Iterator<Item = usize> {
        each_lane(self.0)
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether they have a warp in common.
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether it has all of the others.
    pub fn covers(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }
}

impl BitOr for Warps {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<usize> for Warps {
    fn from_iter<I: IntoIterator<Item = usize>>(warps: I) -> Self {
        Self(warps.into_iter().fold(0, |all, warp| all | 1u32.unbounded_shl(warp as u32)))
    }
}

impl fmt::Display for Warps {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all: Vec<_> = self.iter().collect();
        let runs = all.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}–{last}"),
            _ => run[0].to_string(),
        });
        formatter.pad(&match all.len() {
            0 => "no warp".into(),
            1 => format!("warp {}", all[0]),
            _ => format!("warps {}", list(runs, "and")),
        })
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Warps {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

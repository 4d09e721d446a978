//! Limits on what a run measures, for exercises whose start already gives the right values.

use std::str::FromStr;

use ptxplore_core::{
    Document,
    sim::{Machine, Profile, Space},
};
use serde::{Deserialize, Serialize};

use crate::words::tenths;

/// A limit, written as in `ways <= 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bound {
    /// The most ways of any bank conflict.
    Ways(u32),
    /// The most sectors that any instruction touches in its mean access.
    Sectors(u32),
    /// The fewest lanes that any instruction runs with, on average.
    Lanes(u32),
    /// The most times that any instruction is run, by all warps together.
    Runs(u32),
    /// The most bytes of shared memory that a block has.
    Shared(u32),
}

impl FromStr for Bound {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let expected =
            || "expected `ways <= N`, `sectors <= N`, `lanes >= N`, `runs <= N` or `shared <= N`".to_owned();
        let (bound, limit): (fn(u32) -> Self, _) = match *text.split_whitespace().collect::<Vec<_>>() {
            ["ways", "<=", limit] => (Self::Ways, limit),
            ["sectors", "<=", limit] => (Self::Sectors, limit),
            ["lanes", ">=", limit] => (Self::Lanes, limit),
            ["runs", "<=", limit] => (Self::Runs, limit),
            ["shared", "<=", limit] => (Self::Shared, limit),
            _ => return Err(expected()),
        };
        limit.parse().map(bound).map_err(|_| expected())
    }
}

impl Bound {
    /// How a finished run of the document oversteps it, if it does.
    pub(super) fn breach(self, machine: &Machine, document: &Document) -> Option<String> {
        let first_line = |breach: &dyn Fn(Profile) -> Option<String>| {
            let breaches = machine.profiles().filter_map(|(instruction, profile)| {
                Some((document.node(instruction)?.position().line, breach(profile)?))
            });
            breaches.min().map(|(line, breach)| format!("line {line} {breach}"))
        };
        let breach = match self {
            Self::Ways(most) => first_line(&|Profile { worst_ways, .. }| {
                (worst_ways > most).then(|| format!("has a {worst_ways}-way bank conflict"))
            }),
            Self::Sectors(most) => first_line(&|profile| {
                let mean = tenths(profile.mean_sectors().filter(|&mean| mean > most.into())?);
                Some(format!("touches {mean} sectors in each access, where {most} would do"))
            }),
            Self::Lanes(least) => first_line(&|profile| {
                let mean = tenths(profile.mean_lanes().filter(|&mean| mean < least.into())?);
                Some(format!("runs with {mean} lanes on average, and should have {least}"))
            }),
            Self::Runs(most) => first_line(&|Profile { executions, .. }| {
                (executions > most.into())
                    .then(|| format!("runs {executions} times, and the limit is {most}"))
            }),
            Self::Shared(most) => {
                let shared = machine.regions(0).into_iter().filter(|region| region.space == Space::Shared);
                let bytes: u64 = shared.map(|region| region.size).sum();
                (bytes > most.into())
                    .then(|| format!("a block has {bytes} bytes of shared memory, and may have {most}"))
            }
        };
        breach.map(|breach| format!("The values are right, but {breach}."))
    }
}

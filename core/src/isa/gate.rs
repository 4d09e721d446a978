//! Which versions and targets have a feature.

use alloc::{format, string::String, vec::Vec};
use core::fmt;

use super::TARGETS;
use crate::syntax::{Module, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Features {
    /// `sm_90`: what every later architecture has too.
    Portable,
    /// `sm_100f`: also what later members of the family have.
    Family,
    /// `sm_100a`: also what only this architecture has.
    Specific,
}

/// A GPU architecture as `.target` names it: `sm_80`, `sm_90a` or `sm_100f`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Architecture {
    pub(crate) number: u16,
    pub(crate) features: Features,
}

impl Architecture {
    pub(crate) const OLDEST: Self = Self { number: 10, features: Features::Portable };

    /// Reads a name such as `sm_90a`, or its synonym `compute_90a`. It need not exist.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.strip_prefix("sm_").or_else(|| name.strip_prefix("compute_"))?;
        let (digits, features) = match (name.strip_suffix('a'), name.strip_suffix('f')) {
            (Some(digits), _) => (digits, Features::Specific),
            (_, Some(digits)) => (digits, Features::Family),
            _ => (name, Features::Portable),
        };
        Some(Self { number: digits.parse().ok()?, features })
    }

    /// Whether code for this architecture may use what `other` introduced.
    pub fn includes(self, other: Self) -> bool {
        match other.features {
            Features::Portable => self.number >= other.number,
            Features::Family => {
                self.features >= Features::Family
                    && self.family() == other.family()
                    && self.number >= other.number
            }
            Features::Specific => self == other,
        }
    }

    /// The architecture of the same number with no suffix: `sm_90` for `sm_90a`.
    pub fn portable(self) -> Self {
        Self { features: Features::Portable, ..self }
    }

    /// The architecture of the same number with all of its features: `sm_90a` for `sm_90`.
    pub(crate) fn specific(self) -> Self {
        Self { features: Features::Specific, ..self }
    }

    fn family(self) -> u16 {
        // sm_101 is the old name of sm_110, and no member of sm_100's family.
        if self.number == 101 { self.number } else { self.number / 10 }
    }

    /// Every known architecture, with the version that introduced it.
    pub(crate) fn all() -> impl Iterator<Item = (Self, Version)> {
        TARGETS.iter().filter_map(|target| {
            let architecture = Self::from_name(target.name)?;
            Some((
                architecture,
                target.gates.iter().filter_map(|gate| gate.first_version(Some(architecture))).max()?,
            ))
        })
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "sm_{}{}", self.number, ["", "f", "a"][self.features as usize])
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Architecture {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What a module's header says. A snippet has no header, so every gate admits it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Platform {
    pub version: Option<Version>,
    pub target: Option<Architecture>,
}

impl Platform {
    pub fn of(module: Module<'_>) -> Self {
        Self { version: module.version(), target: module.target().and_then(Architecture::from_name) }
    }
}

/// One way to have a feature: this version or later, with one of these targets if any are listed.
#[derive(Debug)]
pub(crate) struct Way {
    pub version: Version,
    pub targets: &'static [Architecture],
}

/// A `since` or `until` line: which versions and targets have a feature.
#[derive(Debug)]
pub(crate) enum Gate {
    Since(&'static [Way]),
    /// Removed from this version on, for this architecture and later ones, with what to write instead.
    Until(Version, Architecture, Option<&'static str>),
}

impl Gate {
    /// The first version in which `target` has the feature, if there is one.
    pub fn first_version(&self, target: Option<Architecture>) -> Option<Version> {
        let Self::Since(ways) = self else { return Some(Version::new(1, 0)) };
        let serves = |way: &&Way| {
            way.targets.is_empty()
                || target.is_none_or(|target| way.targets.iter().any(|&needed| target.includes(needed)))
        };
        ways.iter().filter(serves).map(|way| way.version).min()
    }

    pub fn first_version_of_all<'a>(
        mut gates: impl Iterator<Item = &'a Self>,
        target: Architecture,
    ) -> Option<Version> {
        gates.try_fold(Version::new(1, 0), |latest, gate| Some(latest.max(gate.first_version(Some(target))?)))
    }

    pub fn admits(&self, platform: Platform) -> bool {
        match *self {
            Self::Since(_) => self
                .first_version(platform.target)
                .is_some_and(|first| platform.version.is_none_or(|version| version >= first)),
            Self::Until(removed, from, _) => {
                !(platform.version.is_some_and(|version| version >= removed)
                    && platform.target.is_some_and(|target| target.includes(from)))
            }
        }
    }
}

/// The lowest `.version` and `.target` with which something assembles.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Needs {
    /// The first version that has it, for any target.
    pub version: Version,
    /// The lowest targets that have it, each with its first version. Empty if every target has it.
    ///
    /// A target that [includes](Architecture::includes) a listed one is left out, unless it had it earlier.
    pub targets: Vec<(Architecture, Version)>,
    /// The version that removed it, and the first architecture that lost it then.
    pub removed: Option<(Version, Architecture)>,
}

impl Needs {
    pub(crate) fn of<'a>(gates: impl Iterator<Item = &'a Gate> + Clone) -> Self {
        Self::from_first_versions(|target| Gate::first_version_of_all(gates.clone(), target), gates.clone())
    }

    /// `gates` only tell what was removed.
    pub(crate) fn from_first_versions<'a>(
        first_version: impl Fn(Architecture) -> Option<Version>,
        gates: impl Iterator<Item = &'a Gate>,
    ) -> Self {
        let mut able: Vec<_> = Architecture::all()
            .filter_map(|(target, introduced)| Some((target, first_version(target)?.max(introduced))))
            .collect();
        tiny_sort::stable::sort(&mut able);
        let version = able.iter().map(|&(_, version)| version).min().unwrap_or(Version::LATEST);
        let mut targets: Vec<(Architecture, Version)> = Vec::new();
        for (target, first) in able {
            match targets.iter_mut().find(|(listed, _)| target.includes(*listed)) {
                // "sm_32 or newer" goes back as far as sm_35, which came first.
                Some((listed, since))
                    if listed.features == Features::Portable && target.features == Features::Portable =>
                {
                    *since = first.min(*since)
                }
                Some((_, since)) if *since <= first => {}
                _ => targets.push((target, first)),
            }
        }
        targets.retain(|&(target, _)| target != Architecture::OLDEST);
        tiny_sort::stable::sort_by_key(&mut targets, |&(target, since)| (since, target));
        let removed = gates
            .filter_map(
                |gate| if let Gate::Until(version, from, _) = *gate { Some((version, from)) } else { None },
            )
            .min();
        Self { version, targets, removed }
    }

    /// Whether some version has it for `target`.
    pub fn allows(&self, target: Architecture) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|&(lowest, _)| target.includes(lowest))
    }

    /// Whether `target` has it, and no version of PTX has removed it for `target`.
    pub fn is_current_on(&self, target: Architecture) -> bool {
        self.allows(target) && self.removed.is_none_or(|(_, from)| !target.includes(from))
    }

    /// Whether it is new in `target`.
    ///
    /// For a plain target such as `sm_90`, that means that it is one of the lowest targets that have it. For one
    /// with a suffix, such as `sm_90a`, it means that the target has it and the plain one does not.
    pub fn is_added_by(&self, target: Architecture) -> bool {
        match target.portable() {
            plain if plain == target => self.targets.iter().any(|&(lowest, _)| lowest == target),
            plain => self.allows(target) && !self.allows(plain),
        }
    }

    /// What is needed to use at least one of several things, such as the forms of an instruction.
    ///
    /// `None` if there are none.
    pub fn least_of<'a>(all: impl Iterator<Item = &'a Self> + Clone) -> Option<Self> {
        let first_version = |target: Architecture| {
            let versions = all.clone().flat_map(|needs| {
                let listed = needs.targets.iter().filter(|&&(lowest, _)| target.includes(lowest));
                listed.map(|&(_, version)| version).chain(needs.targets.is_empty().then_some(needs.version))
            });
            versions.min()
        };
        let removed = all.clone().map(|needs| needs.removed).min()?;
        Some(Self { removed, ..Self::from_first_versions(first_version, core::iter::empty()) })
    }

    /// `sm_80 or newer`, or `sm_100f or sm_110f`.
    pub(crate) fn describe_targets(&self) -> String {
        let is_implied = |target: Architecture| {
            self.targets.iter().any(|&(other, _)| other != target && target.includes(other))
        };
        let mut targets: Vec<_> =
            self.targets.iter().map(|&(target, _)| target).filter(|&target| !is_implied(target)).collect();
        tiny_sort::stable::sort(&mut targets);
        describe(targets)
    }
}

fn describe(targets: impl IntoIterator<Item = Architecture>) -> String {
    let name = |target: Architecture| match target.features {
        Features::Portable => format!("{target} or newer"),
        _ => format!("{target}"),
    };
    crate::words::list(targets.into_iter().map(name), "or")
}

/// `PTX 7.0, sm_80 or newer`, or `PTX 8.6, sm_100a; or PTX 8.8, sm_100f`.
impl fmt::Display for Needs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.targets.is_empty() {
            write!(formatter, "PTX {}, any target", self.version)?;
        }
        for (index, group) in self.targets.chunk_by(|(_, first), (_, second)| first == second).enumerate() {
            let targets = describe(group.iter().map(|&(target, _)| target));
            write!(formatter, "{}PTX {}, {targets}", if index > 0 { "; or " } else { "" }, group[0].1)?;
        }
        match self.removed {
            Some((version, from)) if from != Architecture::OLDEST => {
                write!(formatter, "; removed in PTX {version} for {from} and newer")
            }
            Some((version, _)) => write!(formatter, "; removed in PTX {version}"),
            None => Ok(()),
        }
    }
}

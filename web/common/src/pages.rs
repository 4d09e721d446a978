//! The path of each reference page from the site's root. These are public addresses: keep them stable.

use ptxplore_core::isa::{self, Entry, Opcode, SpecialRegister, Type};

/// The kinds of reference entry other than instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordKind {
    StateSpace,
    Type,
    SpecialRegister,
    Directive,
    Target,
}

impl WordKind {
    pub const ALL: [Self; 5] =
        [Self::StateSpace, Self::Type, Self::SpecialRegister, Self::Directive, Self::Target];

    pub fn entries(self) -> Vec<&'static Entry> {
        match self {
            Self::StateSpace => isa::state_spaces().iter().collect(),
            Self::Type => isa::types().iter().map(Type::entry).collect(),
            Self::SpecialRegister => isa::special_registers().iter().map(SpecialRegister::entry).collect(),
            Self::Directive => isa::directives().iter().collect(),
            Self::Target => isa::targets().iter().collect(),
        }
    }

    /// The folder of its pages, within `reference/`.
    pub fn folder(self) -> &'static str {
        match self {
            Self::StateSpace => "spaces",
            Self::Type => "types",
            Self::SpecialRegister => "registers",
            Self::Directive => "directives",
            Self::Target => "targets",
        }
    }

    /// The page of one of its [entries](Self::entries).
    pub fn page(self, entry: &Entry) -> String {
        page(self.folder(), entry.name())
    }
}

/// `reference/instructions/cp.async.bulk.html`
pub fn instruction(opcode: Opcode) -> String {
    page("instructions", opcode.name())
}

/// The page of a directive, special register, type, state space or target, such as `.f32` or `%tid.x`.
pub fn word(word: &str) -> Option<String> {
    let name = word.split_once('.').filter(|_| word.starts_with('%')).map_or(word, |(register, _)| register);
    WordKind::ALL
        .into_iter()
        .find_map(|kind| Some(kind.page(kind.entries().into_iter().find(|entry| entry.name() == name)?)))
}

/// The file's name needs no escaping in a URL, and is sound on every file system.
fn page(folder: &str, name: &str) -> String {
    let file = name.trim_start_matches(['.', '%', '@']).replace("::", "-").to_ascii_lowercase();
    format!("reference/{folder}/{file}.html")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_stable() {
        assert_eq!(instruction(Opcode::CpAsyncBulk), "reference/instructions/cp.async.bulk.html");
        for (name, path) in [
            ("%tid.x", "reference/registers/tid.html"),
            (".shared::cluster", "reference/spaces/shared-cluster.html"),
            (".f32", "reference/types/f32.html"),
            ("@@DWARF", "reference/directives/dwarf.html"),
            ("sm_90a", "reference/targets/sm_90a.html"),
        ] {
            assert_eq!(word(name).as_deref(), Some(path));
        }
        assert_eq!(word("%r1"), None);
    }
}

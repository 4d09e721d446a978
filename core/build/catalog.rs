//! The names that every file shares: types, state spaces, targets, gates and modifiers.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
};

use crate::{
    output::Output,
    source::{Line, Result},
    words::expand,
};

#[derive(Default)]
pub struct Catalog {
    types: Vec<String>,
    spaces: HashSet<String>,
    pub targets: HashSet<String>,
    /// Named gates, which every file shares.
    pub gates: HashMap<String, String>,
    /// What `{.slot}` says for a type or state space, by modifier: one, and many.
    pub nouns: HashMap<String, (String, String)>,
    /// The `since` lines of types and state spaces.
    pub own_gates: HashMap<String, Line>,
    repeatable: HashSet<String>,
    /// The modifiers that keep their order among themselves, besides types and spaces.
    ordered: Vec<HashSet<String>>,
    /// Every modifier so far. Its id is its index plus one, as 0 means none.
    modifiers: RefCell<Vec<String>>,
}

impl Catalog {
    pub fn new(entries: &[Line], common: &[Line], families: &[Vec<Line>]) -> Result<Self> {
        let mut catalog = Self::default();
        let mut seen = HashSet::new();
        for entry in entries {
            for name in expand(entry, entry.rest())? {
                if !seen.insert((entry.keyword(), name.clone())) {
                    return Err(entry.error(format!("`{name}` is described twice")));
                }
                if let Some(one) = entry.property("one") {
                    let many = entry.property("many").map_or_else(|| format!("{one}s"), str::to_owned);
                    catalog.nouns.insert(name.clone(), (one.to_owned(), many));
                }
                if let ("type" | "space", Some(since)) =
                    (entry.keyword(), entry.children.iter().find(|line| line.keyword() == "since"))
                {
                    catalog.own_gates.insert(name.clone(), since.clone());
                }
                match entry.keyword() {
                    "type" => catalog.types.push(name),
                    "space" => drop(catalog.spaces.insert(name)),
                    "target" => drop(catalog.targets.insert(name)),
                    "register" | "directive" => {}
                    other => return Err(entry.error(format!("`{other}` starts no entry"))),
                }
            }
        }
        for line in common.iter().chain(families.iter().flatten()) {
            let names = || line.rest().split(' ').map(str::to_owned);
            match (line.keyword(), line.rest().split_once(" = ")) {
                ("gate", Some((name, gate))) => {
                    if catalog.gates.insert(name.into(), gate.into()).is_some_and(|other| other != gate) {
                        return Err(
                            line.error(format!("another file gives the gate `{name}` another meaning"))
                        );
                    }
                }
                ("repeatable", _) => catalog.repeatable.extend(names()),
                ("ordered", _) => catalog.ordered.push(names().collect()),
                _ => {}
            }
        }
        Ok(catalog)
    }

    pub fn type_index(&self, name: &str) -> Option<usize> {
        self.types.iter().position(|known| known == name)
    }

    pub fn is_space(&self, name: &str) -> bool {
        self.spaces.contains(name)
    }

    pub fn modifier_id(&self, name: &str) -> usize {
        let mut modifiers = self.modifiers.borrow_mut();
        1 + modifiers.iter().position(|known| known == name).unwrap_or_else(|| {
            modifiers.push(name.to_owned());
            modifiers.len() - 1
        })
    }

    /// Every modifier so far, in the order of their ids.
    pub fn modifiers(&self) -> Vec<String> {
        self.modifiers.borrow().clone()
    }

    pub fn emit_modifiers(&self, output: &mut Output) {
        let modifiers = self.modifiers.borrow();
        let row = |name: &str| {
            let group = match self.type_index(name) {
                Some(index) => format!("Group::Type({index})"),
                None if self.is_space(name) => "Group::Space".into(),
                None => self
                    .ordered
                    .iter()
                    .position(|set| set.contains(name))
                    .map_or("Group::Free".into(), |set| format!("Group::Ordered({set})")),
            };
            format!(
                "ModifierInfo {{ name: {name:?}, group: {group}, is_repeatable: {} }}",
                self.repeatable.contains(name)
            )
        };
        let rows: Vec<_> = std::iter::once("").chain(modifiers.iter().map(String::as_str)).map(row).collect();
        output.tables.table("MODIFIERS", "ModifierInfo", &rows);
        let mut ids: Vec<_> = (1..=modifiers.len()).collect();
        ids.sort_by_key(|id| &modifiers[id - 1]);
        output.tables.table(
            "MODIFIERS_BY_NAME",
            "u16",
            &ids.iter().map(usize::to_string).collect::<Vec<_>>(),
        );
    }
}

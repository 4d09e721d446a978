//! Everything but instructions: types, state spaces, targets, special registers and directives.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
};

use crate::{
    gate, notes,
    pool::Output,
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

    pub fn emit(&self, entries: &[Line], output: &mut Output) -> Result<()> {
        let tables = [
            ("type", "TYPES", "Type", &["bits", "holds", "declarable", "one", "many"][..]),
            ("space", "SPACES", "Entry", &["one"]),
            ("target", "TARGETS", "Entry", &[]),
            (
                "register",
                "SPECIAL_REGISTERS",
                "SpecialRegister",
                &["type", "components", "narrowest", "cuda"],
            ),
            ("directive", "DIRECTIVES", "Entry", &[]),
        ];
        for (keyword, table, type_name, properties) in tables {
            let mut rows = Vec::new();
            for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.keyword() == keyword) {
                let is_known = |word| {
                    properties.contains(&word)
                        || ["about", "since", "until"].contains(&word)
                        || notes::KEYWORDS.contains(&word)
                };
                if let Some(child) = entry.children.iter().find(|child| !is_known(child.keyword())) {
                    return Err(child.error(format!("a {keyword} has no `{}`", child.keyword())));
                }
                let gates = self.gates_of(entry, output)?;
                for name in expand(entry, entry.rest())? {
                    let common = format!("Entry {{ name: {name:?}, gates: {gates}, prose: {index} }}");
                    rows.push(match keyword {
                        "type" => self.type_row(entry, &name, rows.len(), &common)?,
                        "register" => self.register_row(entry, &common)?,
                        _ => common,
                    });
                }
            }
            output.tables.table(table, type_name, &rows);
        }
        let abouts = entries.iter().map(|entry| Ok(format!("{:?}", entry.required("about")?)));
        output.prose.table("ENTRY_PROSE", "&str", &abouts.collect::<Result<Vec<_>>>()?);
        Ok(())
    }

    fn gates_of(&self, entry: &Line, output: &mut Output) -> Result<String> {
        let mut gates = Vec::new();
        for line in &entry.children {
            match line.keyword() {
                "since" => gates.push(gate::since(line, line.rest(), self, &mut output.tables)?),
                "until" => gates.push(gate::until(line, line.rest(), self)?),
                _ => {}
            }
        }
        Ok(output.tables.slice("Gate", &gates))
    }

    fn type_row(&self, entry: &Line, name: &str, index: usize, common: &str) -> Result<String> {
        let bits: u16 = entry.required("bits")?.parse().map_err(|_| entry.error("`bits` is not a number"))?;
        let holds = match entry.required("holds")? {
            "bits" => "Bits",
            "unsigned" => "Unsigned",
            "signed" => "Signed",
            "float" => "Float",
            "halves" => "Halves",
            "raw" => "Raw",
            "predicate" => "Predicate",
            "opaque" => "Opaque",
            other => return Err(entry.error(format!("no type holds `{other}`"))),
        };
        let (noun, plural) = self.nouns.get(name).ok_or_else(|| entry.error("`one` is missing"))?;
        let declarable = entry.property("declarable").is_some();
        Ok(format!(
            "Type {{ entry: {common}, index: {index}, bits: {bits}, holds: Holds::{holds}, is_declarable: {declarable}, noun: {noun:?}, plural: {plural:?} }}"
        ))
    }

    fn register_row(&self, entry: &Line, common: &str) -> Result<String> {
        let index =
            |name| self.type_index(name).ok_or_else(|| entry.error(format!("`{name}` is not a type")));
        let own = entry.required("type")?;
        Ok(format!(
            "SpecialRegister {{ entry: {common}, type_index: {}, narrowest: {}, has_components: {}, in_cuda: {:?} }}",
            index(own)?,
            index(entry.property("narrowest").unwrap_or(own))?,
            entry.property("components").is_some(),
            entry.property("cuda"),
        ))
    }
}

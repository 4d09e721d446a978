//! The tables of types, state spaces, targets, special registers and directives.

use crate::{
    catalog::Catalog,
    gate, implicit,
    output::Output,
    scope::NOTE_KEYWORDS,
    source::{Line, Result},
    words::expand,
};

impl Catalog {
    pub fn emit(&self, entries: &[Line], output: &mut Output) -> Result<()> {
        let tables = [
            ("type", "TYPES", "Type", &["bits", "holds", "declarable", "one", "many"][..]),
            ("space", "SPACES", "Entry", &["one"]),
            ("target", "TARGETS", "Entry", &[]),
            (
                "register",
                "SPECIAL_REGISTERS",
                "SpecialRegister",
                &["type", "components", "narrowest", "cuda", "variation"],
            ),
            ("directive", "DIRECTIVES", "Entry", &[]),
        ];
        for (keyword, table, type_name, properties) in tables {
            let mut rows = Vec::new();
            for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.keyword() == keyword) {
                let is_known = |word| {
                    properties.contains(&word)
                        || ["about", "since", "until"].contains(&word)
                        || NOTE_KEYWORDS.contains(&word)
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
        output.prose.statics.table("ENTRY_PROSE", "&str", &abouts.collect::<Result<Vec<_>>>()?);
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
            "Type {{ entry: {common}, index: {index}, bits: {bits}, holds: TypeKind::{holds}, is_declarable: {declarable}, noun: {noun:?}, plural: {plural:?} }}"
        ))
    }

    fn register_row(&self, entry: &Line, common: &str) -> Result<String> {
        let index =
            |name| self.type_index(name).ok_or_else(|| entry.error(format!("`{name}` is not a type")));
        let own = entry.required("type")?;
        Ok(format!(
            "SpecialRegister {{ entry: {common}, type_index: {}, narrowest: {}, has_components: {}, in_cuda: {:?}, variation: {} }}",
            index(own)?,
            index(entry.property("narrowest").unwrap_or(own))?,
            entry.property("components").is_some(),
            entry.property("cuda"),
            implicit::register_variation(entry)?,
        ))
    }
}

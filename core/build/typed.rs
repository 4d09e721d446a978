//! The typed view of each instruction: which accessors its forms give it, and of what types.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    expression::reachable,
    form::{Form, Slot},
    names::{camel_case, snake_case},
    source::{Line, Result},
    words::Words,
};

/// All that `typed_code` needs, gathered form by form.
#[derive(Default)]
pub struct Views {
    pub views: Vec<View>,
    /// By the name that a `typed` line gives.
    pub enums: BTreeMap<String, Enum>,
    pub slot_names: BTreeSet<String>,
    pub operand_names: BTreeSet<String>,
}

pub struct View {
    pub opcode: String,
    pub about: String,
    pub forms: Vec<String>,
    pub accessors: Vec<Accessor>,
}

pub struct Accessor {
    pub target: Target,
    /// The Rust type of what it gives, without any `Option`.
    pub type_name: String,
    /// How many forms require its target.
    pub required_by: usize,
    /// Each distinct meaning, with its modifier or operand.
    pub meanings: Vec<(String, String)>,
}

/// What an accessor reads, by its name in the records.
#[derive(PartialEq)]
pub enum Target {
    Flag(String),
    Slot(String),
    Operand(String),
}

#[derive(Default)]
pub struct Enum {
    pub slots: BTreeSet<String>,
    /// Each modifier, with the meanings that it has in some instruction.
    pub modifiers: BTreeMap<String, BTreeSet<String>>,
}

const TYPE: &str = "&'static Type";
const SPACE: &str = "StateSpace";
const ANY_OPERAND: &str = "Operand<'a>";
const MEMORY_OPERAND: &str = "MemoryOperand<'a>";

impl Views {
    pub fn start_instruction(&mut self, line: &Line) {
        let (opcode, about) = (line.rest().to_owned(), line.property("about").unwrap_or_default().to_owned());
        self.views.push(View { opcode, about, forms: Vec::new(), accessors: Vec::new() });
    }

    /// Adds a form to the instruction that was started last.
    pub fn add_form(&mut self, form: &Form<'_>, syntax: &str) -> Result<()> {
        for (line, rest) in form.scope.iter().filter_map(|it| Some((it.line, it.after("typed")?))) {
            let (slots, _) =
                rest.split_once(" as ").ok_or_else(|| line.error("expected `typed .slot as NAME`"))?;
            for name in slots.split(' ') {
                form.mentioned_slot(line, name);
            }
        }
        let mut accessors = Vec::new();
        for slot in &form.slots {
            accessors.push(self.slot_accessor(form, slot)?);
        }
        for operand in &form.operands {
            self.operand_names.insert(operand.name.to_owned());
            accessors.push(Accessor {
                target: Target::Operand(operand.name.to_owned()),
                type_name: operand_type(form, operand.name)?.to_owned(),
                required_by: (!operand.is_optional).into(),
                meanings: Vec::from_iter(
                    form.operand_doc(operand.name)?.map(|doc| (operand.name.into(), doc)),
                ),
            });
        }
        let view = self.views.last_mut().expect("an instruction was started");
        view.forms.push(syntax.to_owned());
        accessors.into_iter().try_for_each(|accessor| view.merge(form.line, accessor))
    }

    fn slot_accessor(&mut self, form: &Form<'_>, slot: &Slot) -> Result<Accessor> {
        let mut meanings = Vec::new();
        for value in &slot.values {
            meanings.push((value.clone(), form.modifier_doc(slot, value)?.unwrap_or_default()));
        }
        if !slot.is_fixed() {
            self.slot_names.insert(slot.name.clone());
        }
        let required_by = (!slot.is_optional).into();
        let Some(type_name) = slot_type(form, slot)? else {
            let target = Target::Flag(slot.values[0].clone());
            return Ok(Accessor { target, type_name: "bool".into(), required_by, meanings });
        };
        let type_name = match type_name {
            TYPE => TYPE,
            "number" => "u32",
            "shape" => "MatrixShape",
            name => {
                let listing = self.enums.entry(name.to_owned()).or_default();
                listing.slots.insert(slot.name.clone());
                for (value, meaning) in &meanings {
                    listing.modifiers.entry(value.clone()).or_default().insert(meaning.clone());
                }
                name
            }
        };
        let target = Target::Slot(slot.name.clone());
        Ok(Accessor { target, type_name: type_name.to_owned(), required_by, meanings })
    }
}

impl View {
    pub fn name(&self) -> String {
        camel_case(&self.opcode)
    }

    /// Whether every form requires what an accessor reads.
    pub fn requires(&self, accessor: &Accessor) -> bool {
        accessor.required_by == self.forms.len()
    }

    fn merge(&mut self, line: &Line, new: Accessor) -> Result<()> {
        let Some(known) = self.accessors.iter_mut().find(|known| known.target == new.target) else {
            self.accessors.push(new);
            return Ok(());
        };
        match &new.target {
            _ if known.type_name == new.type_name => {}
            Target::Flag(name) | Target::Slot(name) => {
                return Err(line.error(format!("`{name}` is a `{}` in an earlier form", known.type_name)));
            }
            Target::Operand(_) => known.type_name = ANY_OPERAND.into(),
        }
        known.required_by += new.required_by;
        for meaning in new.meanings {
            if !known.meanings.contains(&meaning) {
                known.meanings.push(meaning);
            }
        }
        Ok(())
    }
}

impl Accessor {
    pub fn method(&self) -> String {
        match (&self.target, self.type_name.as_str()) {
            (Target::Flag(modifier), _) => format!("has_{}", snake_case(modifier)),
            (Target::Slot(name), TYPE) if name == ".type" => "value_type".into(),
            (Target::Slot(name), SPACE) if name == ".space" || name == ".ss" => "space".into(),
            (Target::Slot(name), SPACE) => format!("{}_space", snake_case(name)),
            (Target::Operand(name), MEMORY_OPERAND) if name == "a" || name == "addr" => "address".into(),
            (Target::Slot(name) | Target::Operand(name), _) => snake_case(name),
        }
    }
}

/// What the slot's `typed` line says, unless it holds types or state spaces. `None` for a flag.
fn slot_type<'a>(form: &Form<'a>, slot: &Slot) -> Result<Option<&'a str>> {
    let stated = form.scope.iter().rev().find_map(|stated| {
        let (slots, name) = stated.after("typed")?.split_once(" as ")?;
        slots.split(' ').any(|listed| listed == slot.name).then_some(name)
    });
    match stated {
        _ if slot.is_fixed() => Ok(None),
        _ if slot.values.iter().all(|value| form.catalog.type_index(value).is_some()) => Ok(Some(TYPE)),
        _ if slot.values.iter().all(|value| form.catalog.is_space(value)) => Ok(Some(SPACE)),
        None if slot.values.len() > 1 => {
            Err(form.line.error(format!("`typed {} as NAME` is missing", slot.name)))
        }
        stated => Ok(stated),
    }
}

/// The narrowest type that holds every shape of an operand.
fn operand_type(form: &Form<'_>, name: &str) -> Result<&'static str> {
    let mut shapes = Vec::new();
    for (_, line, definition) in reachable(form, |stated| stated.definition_of(name))? {
        shapes.extend(alternatives(Words::new(line, definition)));
    }
    let are_all = |kinds: &[&str]| shapes.iter().all(|shape| kinds.contains(&shape[0]));
    // `ptxas` takes some addresses without their brackets, and a `MemoryOperand` can hold that too.
    let mut documented = shapes.iter().filter(|shape| !shape.contains(&"odd")).peekable();
    Ok(if documented.peek().is_some() && documented.all(|shape| shape[0] == "address") {
        MEMORY_OPERAND
    } else if are_all(&["const"]) {
        "Expression<'a>"
    } else if are_all(&["label", "targets", "function", "prototype"]) {
        "Reference<'a>"
    } else {
        ANY_OPERAND
    })
}

/// The words of each shape in an operand's definition, without what is in parentheses.
fn alternatives(mut words: Words<'_>) -> Vec<Vec<&str>> {
    let (mut outer, mut depth) = (Vec::new(), 0);
    while !words.peek().is_empty() {
        match words.take() {
            "(" => depth += 1,
            ")" => depth -= 1,
            "write" | "update" => {}
            word => outer.extend((depth == 0).then_some(word)),
        }
    }
    outer.split(|word| *word == "|").map(<[_]>::to_vec).collect()
}

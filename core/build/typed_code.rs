//! The code of the typed views, and of the list of their accessors that a test walks.

use crate::{
    names::camel_case,
    typed::{Accessor, Enum, Target, View, Views},
};

/// The contents of `isa::typed`.
pub fn emit(views: &Views) -> String {
    let mut code = String::from("views! {\n");
    for view in &views.views {
        let doc = format!("`{}`. {}\n\n```text\n{}\n```", view.opcode, view.about, view.forms.join("\n"));
        code += &format!("#[doc = {doc:?}] {} = {:?},\n", view.name(), format!("`{}`", view.opcode));
    }
    code += "}\n";
    for view in &views.views {
        let methods: String = accessors(view).map(|accessor| method(view, accessor)).collect();
        if !methods.is_empty() {
            let lifetime = if methods.contains("<'a>") { "'a" } else { "'_" };
            let parameter = if lifetime == "'a" { "<'a>" } else { "" };
            code += &format!("impl{parameter} {}<'_, {lifetime}> {{\n{methods}}}\n", view.name());
        }
    }
    code + &views.enums.iter().map(|(name, listing)| modifier_enum(name, listing)).collect::<String>()
}

/// A `match` that shows each accessor's result to `visit`, with the name that the records have for it.
pub fn emit_visit(views: &Views) -> String {
    let mut code = String::from("match typed {\n");
    for view in views.views.iter().filter(|view| accessors(view).next().is_some()) {
        code += &format!("Typed::{}(view) => {{\n", view.name());
        for accessor in accessors(view) {
            let call = format!("view.{}()", accessor.method());
            code += &match &accessor.target {
                Target::Flag(name) => format!("visit.flag({name:?}, {call});\n"),
                Target::Slot(name) if views.enums.contains_key(&accessor.type_name) => {
                    let modifier = if view.requires(accessor) {
                        format!("Some({call}.into())")
                    } else {
                        format!("{call}.map(Into::into)")
                    };
                    format!("visit.choice({:?}, {modifier});\n", &name[1..])
                }
                Target::Slot(name) => format!("visit.slot({:?}, &{call});\n", &name[1..]),
                Target::Operand(name) => format!("visit.operand({name:?}, &{call});\n"),
            };
        }
        code += "}\n";
    }
    code + "_ => {}\n}\n"
}

/// A modifier that every form requires tells nothing.
fn accessors(view: &View) -> impl Iterator<Item = &Accessor> {
    let is_always = |it: &Accessor| matches!(it.target, Target::Flag(_)) && view.requires(it);
    view.accessors.iter().filter(move |accessor| !is_always(accessor))
}

fn method(view: &View, accessor: &Accessor) -> String {
    let (function, argument) = match &accessor.target {
        Target::Flag(name) => ("has", format!("Modifier::{}", camel_case(name))),
        Target::Slot(name) => ("modifier_as", format!("SlotName::{}", camel_case(name))),
        Target::Operand(name) => ("operand_as", format!("OperandName::{}", camel_case(name))),
    };
    let (call, type_name) = (format!("self.0.{function}({argument})"), accessor.type_name.clone());
    let (body, type_name) = match accessor.target {
        Target::Flag(_) => (call, type_name),
        _ if view.requires(accessor) => (format!("required({call})"), type_name),
        _ => (call, format!("Option<{type_name}>")),
    };
    let (doc, name) = (method_doc(accessor), accessor.method());
    format!("#[doc = {doc:?}] #[inline] pub fn {name}(self) -> {type_name} {{ {body} }}\n")
}

fn method_doc(accessor: &Accessor) -> String {
    let meanings = accessor.meanings.iter().map(|(_, meaning)| meaning.as_str());
    let meanings = meanings.collect::<Vec<_>>().join(". In another form: ");
    match &accessor.target {
        Target::Flag(name) => format!("Whether it has `{name}`: {meanings}."),
        Target::Operand(name) => format!("The operand `{name}`: {meanings}."),
        Target::Slot(name) => {
            let mut doc = format!("The modifier in the slot `{name}`.\n");
            for alike in accessor.meanings.chunk_by(|(_, first), (_, next)| first == next) {
                let modifiers: Vec<_> = alike.iter().map(|(modifier, _)| format!("`{modifier}`")).collect();
                doc += &format!("\n- {}: {}", modifiers.join(", "), alike[0].1);
            }
            doc
        }
    }
}

fn modifier_enum(name: &str, listing: &Enum) -> String {
    let slots: Vec<_> = listing.slots.iter().map(|slot| format!("`{slot}`")).collect();
    let doc = format!("What the slot {} holds.", slots.join(" or "));
    let mut code = format!("modifier_enum! {{\n#[doc = {doc:?}] {name} {{\n");
    for (modifier, meanings) in &listing.modifiers {
        // A meaning that differs between instructions is left to their accessors.
        let doc = match meanings.first().filter(|_| meanings.len() == 1) {
            Some(meaning) => format!("`{modifier}`: {meaning}."),
            None => format!("`{modifier}`"),
        };
        code += &format!("#[doc = {doc:?}] {},\n", camel_case(modifier));
    }
    code + "}\n}\n"
}

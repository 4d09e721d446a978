//! The tables of instructions and forms, and the `Opcode` enum.

use std::collections::BTreeMap;

use crate::{
    catalog::Catalog,
    form::Form,
    implicit,
    names::camel_case,
    operand,
    output::Output,
    prose, rule,
    scope::{Mentions, Stated},
    source::{Line, Result},
};

const CLASSES: [&str; 16] = [
    "integer", "float", "compare", "logic", "move", "convert", "memory", "atomic", "copy", "texture",
    "control", "sync", "warp", "tensor", "video", "system",
];
const EFFECTS: [&str; 9] =
    ["load", "store", "branch", "call", "exit", "barrier", "fence", "collective", "async"];

struct Instruction<'a> {
    line: &'a Line,
    file: &'a [Line],
    /// The instruction that it is `like`, whose lines come before its own.
    model: Option<&'a Line>,
}

/// Emits every instruction, sorted by name, and returns the code of the enum.
pub fn emit_all(
    catalog: &Catalog,
    common: &[Line],
    families: &[Vec<Line>],
    output: &mut Output,
) -> Result<String> {
    let mut emitter = Emitter {
        catalog,
        mentions: &Mentions::default(),
        output,
        forms: Vec::new(),
        form_prose: Vec::new(),
    };
    let (mut variants, mut infos, mut descriptions) = (String::new(), Vec::new(), Vec::new());
    for (name, instruction) in collect(families)? {
        let line = instruction.line;
        let first = emitter.forms.len();
        emitter.output.views.start_instruction(line);
        emitter.instruction(&instruction, common)?;
        if emitter.forms.len() == first {
            return Err(line.error("`form` is missing"));
        }
        variants += &format!("    /// `{name}`\n    {} = {name:?},\n", camel_case(name));
        infos.push(format!("{first}..{}", emitter.forms.len()));
        descriptions.push(format!("({:?}, {:?})", line.required("title")?, line.required("about")?));
    }
    emitter.mentions.check()?;
    let Emitter { output, forms, form_prose, .. } = emitter;
    output.tables.table("FORMS", "Form", &forms);
    output.tables.table("FORMS_OF_OPCODE", "core::ops::Range<u16>", &infos);
    output.prose.statics.table("FORM_PROSE", "FormProse", &form_prose);
    output.prose.statics.table("OPCODE_PROSE", "(&str, &str)", &descriptions);
    Ok(format!(
        "named_enum! {{\n/// An instruction of PTX. Its name may have several words.\npub enum Opcode {{\n{variants}}}\n}}\n"
    ))
}

fn collect(families: &[Vec<Line>]) -> Result<BTreeMap<&str, Instruction<'_>>> {
    let mut instructions = BTreeMap::new();
    for file in families {
        let lines = || file.iter().filter(|line| line.keyword() == "instruction");
        for line in lines() {
            let find = |name| {
                lines()
                    .find(|other| other.rest() == name)
                    .ok_or_else(|| line.error(format!("this file has no `{name}`")))
            };
            let model = line.property("like").map(find).transpose()?;
            if let Some(other) = instructions.insert(line.rest(), Instruction { line, file, model }) {
                return Err(line.error(format!("this instruction is also at {}", other.line.place)));
            }
        }
    }
    Ok(instructions)
}

fn statements<'a>(lines: impl IntoIterator<Item = &'a Line>, depth: usize) -> Result<Vec<Stated<'a>>> {
    let parsed = lines.into_iter().map(|line| Stated::parse(line, depth)).collect::<Result<Vec<_>>>()?;
    Ok(parsed.into_iter().flatten().collect())
}

struct Emitter<'a> {
    catalog: &'a Catalog,
    mentions: &'a Mentions,
    output: &'a mut Output,
    forms: Vec<String>,
    form_prose: Vec<String>,
}

impl Emitter<'_> {
    fn instruction(&mut self, instruction: &Instruction<'_>, common: &[Line]) -> Result<()> {
        let name = instruction.line.rest();
        let mut outer = statements(common, 0)?;
        outer.extend(statements(instruction.file, 1)?);
        outer.extend(statements(instruction.model.iter().flat_map(|model| &model.children), 2)?);
        outer.extend(statements(&instruction.line.children, 3)?);
        for owner in instruction.model.into_iter().chain([instruction.line]) {
            for line in owner.children.iter().filter(|line| line.keyword() == "form") {
                let own = statements(&line.children, 4)?;
                let scope = outer.iter().chain(&own).collect();
                let (catalog, mentions) = (self.catalog, self.mentions);
                let mut form = Form {
                    catalog,
                    mentions,
                    line,
                    scope,
                    slots: Vec::new(),
                    head: 0,
                    operands: Vec::new(),
                    is_at_prose: false,
                };
                let (mnemonic, operands) = line.rest().split_once(' ').unwrap_or((line.rest(), ""));
                let mnemonic = renamed(mnemonic, owner.rest(), name);
                form.parse_modifiers(name, &mnemonic)?;
                form.parse_operands(operands)?;
                self.form(&mut form, name, format!("{} {operands}", mnemonic.replace('|', "")).trim_end())?;
            }
        }
        Ok(())
    }

    fn form(&mut self, form: &mut Form<'_>, name: &str, syntax: &str) -> Result<()> {
        let pool = &mut self.output.tables;
        let (line, class) = form.innermost("class").ok_or_else(|| form.line.error("`class` is missing"))?;
        one_of(line, class, &CLASSES)?;
        let (mut effects, mut effect_bits) = (Vec::new(), String::new());
        if let Some((line, listed)) = form.innermost("effects") {
            for effect in listed.split_whitespace() {
                one_of(line, effect, &EFFECTS)?;
                effects.push(effect);
                effect_bits += &format!(" | 1 << Effect::{} as u16", camel_case(effect));
            }
        }
        let implicit = implicit::emit(form, &effects, pool)?;
        let mut slots = Vec::new();
        for slot in &form.slots {
            let values = pool.slice("u16", &form.modifier_ids(&slot.values));
            let id = if slot.is_fixed() {
                "None".into()
            } else {
                format!("Some(SlotName::{})", camel_case(&slot.name))
            };
            slots.push(format!(
                "Slot {{ name: {:?}, id: {id}, values: {values}, is_optional: {} }}",
                &slot.name[1..],
                slot.is_optional
            ));
        }
        let (slots, operands, rules) =
            (pool.slice("Slot", &slots), operand::emit(form, pool)?, rule::emit(form, pool)?);
        self.forms.push(format!(
            "Form {{ opcode: Opcode::{}, index: {}, syntax: {syntax:?}, class: Class::{}, effects: 0{effect_bits}, implicit: {implicit}, head: {}, slots: {slots}, operands: {operands}, rules: {rules} }}",
            camel_case(name),
            self.forms.len(),
            camel_case(class),
            form.head,
        ));
        self.output.layouts.add_form(form, self.forms.len() - 1)?;
        form.is_at_prose = true;
        self.form_prose.push(prose::emit(form, &mut self.output.prose)?);
        self.output.views.add_form(form, syntax)
    }
}

/// A form of the instruction `model` as a form of `name`. A `|` may stand inside the name.
fn renamed(mnemonic: &str, model: &str, name: &str) -> String {
    let first_word = |name: &str| name.split('.').next().unwrap_or_default().len();
    match mnemonic.strip_prefix(model) {
        Some(rest) => format!("{name}{rest}"),
        None => {
            format!("{}{}", &name[..first_word(name)], mnemonic.get(first_word(model)..).unwrap_or_default())
        }
    }
}

fn one_of(line: &Line, word: &str, known: &[&str]) -> Result<()> {
    if known.contains(&word) {
        Ok(())
    } else {
        Err(line.error(format!("`{word}` is not one of: {}", known.join(", "))))
    }
}

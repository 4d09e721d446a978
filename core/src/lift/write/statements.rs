//! The text of each row.

use alloc::{format, string::String, vec::Vec};

use super::{
    Writer,
    rows::{Content, Row},
};
use crate::lift::{
    ir::{Access, Form, Id, Op},
    signature::Passed,
    structure::{Loop, Statement},
    ty::{Kind, Ty},
};

/// The letter by which `asm` asks for a register of this type.
pub(in crate::lift) fn constraint(ty: Ty) -> char {
    match (ty.is_float(), ty.bits) {
        _ if ty.is_pointer => 'l',
        (true, 32) => 'f',
        (true, _) => 'd',
        (_, 32) => 'r',
        (_, 64) => 'l',
        (_, 128) => 'q',
        _ => 'h',
    }
}

pub(in crate::lift) fn asm_statement(
    template: &str,
    outputs: &[String],
    inputs: &[String],
    is_volatile: bool,
    touches_memory: bool,
) -> String {
    let mut lists = alloc::vec![outputs.join(", "), inputs.join(", ")];
    lists.extend(touches_memory.then(|| "\"memory\"".into()));
    // Without any colon, `%%` would not mean `%`.
    lists.pop_if(|last| last.is_empty());
    let lists: String =
        lists.iter().map(|list| if list.is_empty() { " :".into() } else { format!(" : {list}") }).collect();
    format!("asm{}(\"{template}\"{lists});", if is_volatile { " volatile" } else { "" })
}

impl Writer<'_, '_> {
    pub fn row(&self, row: &Row<'_>) -> String {
        let test = |own: &Loop| own.test.map_or("true".into(), |test| self.condition(test.0, false).text);
        match row.content {
            Content::Simple(&Statement::Do(id)) if matches!(self.body[id].op, Op::Asm(_)) => {
                self.assembly(id)
            }
            Content::Simple(&Statement::Label(block)) => format!("{}:;", self.labels[&block]),
            Content::Simple(statement) => self.simple(statement, row.initializes.is_some()) + ";",
            Content::If(test, _, follows) => {
                format!(
                    "{}if ({}) {{",
                    if follows { "} else " } else { "" },
                    self.condition(test, false).text
                )
            }
            Content::Else => "} else {".into(),
            Content::Switch(value, _) => format!("switch ({}) {{", self.number(value, Kind::Unsigned).text),
            Content::Cases(values, is_last) => {
                let cases: String = values.iter().map(|value| format!("case {value}: ")).collect();
                cases + if is_last { "default: {" } else { "{" }
            }
            Content::LoopStart(own) => match own.step.first() {
                Some(step) => {
                    let start = own.start.first().map(|start| self.simple(start, row.initializes.is_some()));
                    format!(
                        "for ({}; {}; {}) {{",
                        start.unwrap_or_default(),
                        test(own),
                        self.simple(step, false)
                    )
                }
                None if own.is_tested_first || own.test.is_none() => format!("while ({}) {{", test(own)),
                None => "do {".into(),
            },
            Content::LoopEnd(own) => format!("}} while ({});", test(own)),
            Content::Close => "}".into(),
        }
    }

    /// Without its semicolon.
    fn simple(&self, statement: &Statement, declares: bool) -> String {
        let (target, value) = match *statement {
            Statement::Do(id) => match (self.body[id].op, &self.body[id].operands[..]) {
                (Op::Store(access), &[pointer, value]) => {
                    let ty = if self.body[value].is_pointer { Ty::unsigned(64) } else { self.ty(value) };
                    let place = self.place(pointer, ty, access == Access::Volatile);
                    let value = self.converted(value, place.ty);
                    let is_plain = access != Access::Volatile;
                    return if is_plain {
                        value.assignment(&place.text, false)
                    } else {
                        format!("{} = {}", place.text, value.text)
                    };
                }
                // An assignment is what makes C++ do the load.
                (Op::Load(_), _) if self.body[id].form == Form::Statement => {
                    return format!("{{ auto unused = {}; }}", self.definition(id).text);
                }
                _ if self.body[id].form == Form::Statement => return self.definition(id).text,
                _ => (id, Self::convert(self.definition(id), self.ty(id))),
            },
            Statement::Assign(it) => (it.to, self.converted(it.from, self.ty(it.to))),
            Statement::Return(value, _) => {
                return match value.zip(self.body.result) {
                    Some((value, Passed::Value(ty))) => format!("return {}", self.converted(value, ty).text),
                    Some((value, passed)) => format!("return {}", self.whole(value, passed)),
                    None => "return".into(),
                };
            }
            Statement::Goto { to, .. } => return format!("goto {}", self.labels[&to]),
            Statement::Continue(_) => return "continue".into(),
            _ => return "break".into(),
        };
        let (name, ty) = (self.value(target).text, self.ty(target));
        if declares {
            format!("{} = {}", ty.declare(&name), value.text)
        } else {
            value.assignment(&name, !ty.is_float())
        }
    }

    fn assembly(&self, id: Id) -> String {
        let Op::Asm(index) = self.body[id].op else { return String::new() };
        let assembly = &self.body.assemblies[index];
        let outputs = assembly.outputs.iter().map(|output| {
            let mode = if output.before.is_some() { '+' } else { '=' };
            format!("\"{mode}{}\"({})", constraint(self.ty(output.value)), self.value(output.value).text)
        });
        let inputs = assembly.inputs.iter().zip(&self.body[id].operands).map(|(&is_float, &value)| {
            let own = self.ty(value);
            let text = match is_float.unwrap_or(own.is_float()) {
                true => self.exactly(value, Ty::new(Kind::Float, self.body[value].bits)),
                false if own.is_pointer => self.value(value),
                false => match self.integer(value) {
                    text if text.ty.bits == self.body[value].bits => text,
                    text => text.cast(Ty::unsigned(self.body[value].bits)),
                },
            };
            format!("\"{}\"({})", constraint(text.ty), text.text)
        });
        let (outputs, inputs): (Vec<_>, Vec<_>) = (outputs.collect(), inputs.collect());
        asm_statement(
            &assembly.template,
            &outputs,
            &inputs,
            self.body[id].has_effect,
            assembly.touches_memory,
        )
    }
}

//! A function as lines of text.

mod expressions;
mod integers;
mod links;
mod memory;
mod naming;
mod rows;
mod statements;
mod text;

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};

use hashbrown::HashMap;

use self::{
    links::Links,
    rows::{Content, Rows},
};
pub(super) use self::{
    statements::{asm_statement, constraint},
    text::literal,
};
use super::{
    code::Line,
    identifiers::Scope,
    ir::{Body, Exit, Id, Op, Parameter},
    signature::{attributes, result_type},
    structure::Statement,
    unit::{LINE_LENGTH, Unit},
    variables::Home,
};
use crate::{
    flow::{Flow, Ssa},
    syntax::{Node, NodeId, ast::Function},
    task::Pace,
};

struct Writer<'w, 'a> {
    unit: &'w mut Unit<'a>,
    body: &'w Body,
    scope: Scope,
    /// By variable, and by block.
    names: HashMap<Id, String>,
    labels: HashMap<usize, String>,
}

pub(super) async fn function<'a>(
    unit: &mut Unit<'a>,
    item: Node<'a>,
    body: &Body,
    statements: &[Statement],
    (flow, ssa): (&Flow, Option<Ssa<'_>>),
    pace: &Pace,
) {
    let mut writer =
        Writer { unit, body, scope: Scope::default(), names: HashMap::new(), labels: HashMap::new() };
    let (mut rows, mut in_memory) = (Rows::of(statements), BTreeSet::new());
    for index in 0..rows.rows.len() {
        rows.note(body, index, &mut |id| {
            in_memory.extend(if let Op::Address(it) = body[id].op { Some(it) } else { None })
        });
        if let Content::Simple(&Statement::Label(block)) = rows.rows[index].content {
            writer.labels.insert(block, format!("L{}", writer.labels.len() + 1));
        }
        pace.spend(2).await;
    }
    in_memory.retain(|&index| writer.unit.variables[index].home == Home::Function);
    let usages = naming::usages(body, &mut rows.rows.iter().map(|row| row.content));
    writer.name_parameters(&usages);
    in_memory.iter().for_each(|&index| writer.name_memory(index));
    for variable in rows.declare(body) {
        writer.name_variable(variable, usages[variable]);
        pace.spend(2).await;
    }

    writer.header(item);
    for &index in &in_memory {
        let declaration = writer.unit.variables[index].declare() + ";";
        writer.line(1, &declaration, Vec::new());
    }
    let links = Links::new(body, flow, ssa);
    for (index, row) in rows.rows.iter().enumerate() {
        writer.declarations(&row.declares, row.indentation);
        let is_label = matches!(row.content, Content::Simple(Statement::Label(_)));
        writer.line(row.indentation - usize::from(is_label), &writer.row(row), links.of(body, row.content));
        pace.report(index, rows.rows.len());
        pace.spend(10).await;
    }
    let ends = body.blocks.iter().filter(|block| block.exit == Exit::Return && block.value.is_none());
    writer.line(0, "}", links.nodes(ends.flat_map(|block| &block.instructions).copied().collect()));
    writer.unit.functions.push(Line::default());
}

impl Writer<'_, '_> {
    fn header(&mut self, item: Node<'_>) {
        let declare = |parameter: &Parameter| match *parameter {
            Parameter::Value(id, _) => self.ty(id).declare(&self.names[&id]),
            Parameter::Variable(index, passed) => {
                let variable = &self.unit.variables[index];
                format!(
                    "{}{}",
                    if variable.is_grid_constant { "const __grid_constant__ " } else { "" },
                    passed.declare(&variable.name)
                )
            }
        };
        let parameters = self.body.parameters.iter().map(declare).collect::<Vec<_>>().join(", ");
        let function = Function::cast(item);
        let name = self.unit.global_name(function.map_or("snippet", Function::name));
        let start = match function {
            Some(kernel) if kernel.is_entry() => {
                format!("extern \"C\" __global__ void {}", attributes(kernel.signature()))
            }
            Some(_) => format!("extern \"C\" __device__ __noinline__ {} ", result_type(self.body.result)),
            None => "__device__ void ".into(),
        };
        let header = format!("{start}{name}({parameters})");
        if let Some(function) = function.filter(|function| function.name() != name) {
            let written: String = function.name().chars().filter(char::is_ascii_graphic).collect();
            self.line(0, &format!("// C++ does not allow the name `{written}`."), Vec::new());
        }
        self.line(0, &format!("{header} {{"), Vec::new());
        if function.is_some_and(Function::is_entry) {
            self.unit.kernels.insert(item.id(), header);
        }
    }

    /// One line for each type.
    fn declarations(&mut self, variables: &[Id], indentation: usize) {
        let mut lines = Vec::<(_, String)>::new();
        for variable in variables {
            let (ty, name) = (self.ty(*variable), &self.names[variable]);
            match lines.iter_mut().find(|line| line.0 == ty) {
                Some(line) => line.1 += &format!(", {}{name}", if ty.is_pointer { "*" } else { "" }),
                None => lines.push((ty, ty.declare(name))),
            }
        }
        lines.into_iter().for_each(|line| self.line(indentation, &(line.1 + ";"), Vec::new()));
    }

    /// Adds a line. A long one is broken after commas, and a long string into several.
    fn line(&mut self, indentation: usize, text: &str, instructions: Vec<NodeId>) {
        let (mut start, mut in_string, mut reopens) = (0, false, false);
        let mut add = |part: &str, is_first: bool, reopens: bool, closes: bool| {
            let quote = |is_needed| if is_needed { "\"" } else { "" };
            let text =
                format!("{}{}{}", quote(reopens), if closes { part } else { part.trim_end() }, quote(closes));
            let indentation = indentation + if is_first { 0 } else { 2 };
            self.unit.functions.push(Line { indentation, text, instructions: instructions.clone() });
        };
        for (at, byte) in text.bytes().enumerate() {
            in_string ^= byte == b'"';
            let is_break =
                byte == b' ' && (text[..at].ends_with(',') || !in_string && text[at..].starts_with(" : \""));
            if is_break
                && at - start >= LINE_LENGTH * 4 / 5
                && text.len() - start > LINE_LENGTH * 6 / 5
                && !text.starts_with("//")
            {
                add(&text[start..=at], start == 0, reopens, in_string);
                (start, reopens) = (at + 1, in_string);
            }
        }
        add(&text[start..], start == 0, reopens, false);
    }
}

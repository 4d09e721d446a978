//! The bit fields of an instruction's packed operands.

use maud::{Markup, html};
use ptxplore_core::explain::reference::{FormDoc, LayoutDoc};

use super::{
    form::{self, cases, table},
    parts::{capitalised, linked_prose},
};
use crate::{code::prose, shell::Page};

/// The forms that have a layout, and the operands of each that do.
struct Users<'a> {
    forms: Vec<usize>,
    operands: Vec<&'a (&'static str, Option<String>)>,
}

/// One table for each layout, however many forms have it.
pub fn section(page: &Page, form_docs: &[FormDoc]) -> Markup {
    let mut layouts: Vec<(&LayoutDoc, Users<'_>)> = Vec::new();
    for (index, form_doc) in form_docs.iter().enumerate() {
        for layout in &form_doc.layouts {
            let known = layouts.iter().position(|(known, _)| known.fields == layout.fields);
            let at = known.unwrap_or_else(|| {
                layouts.push((layout, Users { forms: Vec::new(), operands: Vec::new() }));
                layouts.len() - 1
            });
            let users = &mut layouts[at].1;
            users.forms.push(index);
            for operand in &layout.operands {
                if !users.operands.contains(&operand) {
                    users.operands.push(operand);
                }
            }
        }
    }
    html! {
        @for (layout, users) in &layouts {
            h3 { (layout.title) }
            p {
                "The layout of "
                @for (index, (name, when)) in users.operands.iter().enumerate() {
                    @if index > 0 { ", " }
                    code { (name) }
                    @if let Some(when) = when { " (with " (prose(when)) ")" }
                }
                @if users.forms.len() < form_docs.len() {
                    @for (index, &own) in users.forms.iter().enumerate() {
                        (if index == 0 { " in " } else { " and " })
                        a href={ "#" (form::id(own)) } { "form " (own + 1) }
                    }
                }
                "."
            }
            (table("operands", &["Field", "Bits", "Values", "Meaning"], html! {
                @for field in &layout.fields {
                    tr {
                        th scope="row" { (field.name) }
                        td.role { (field.bits) }
                        td { (cases(page, &field.values)) }
                        td { (linked_prose(page, &capitalised(field.meaning))) }
                    }
                }
            }))
        }
    }
}

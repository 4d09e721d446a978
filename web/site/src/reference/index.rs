//! The lists: of the instructions by class, and of each other kind of word.

use maud::{Markup, html};
use ptxplore_core::{
    isa::{Architecture, Class},
    sim::{self, Support},
};
use ptxplore_web::pages::WordKind;

use super::{
    gains::{architectures, gain},
    instruction_doc::InstructionDoc,
    parts::{self, INDEX, card_in, heading, kind_index, kind_title, linked_prose},
};
use crate::{Site, code::prose, shell::Page};

pub fn build(site: &mut Site, all: &[InstructionDoc]) {
    let description =
        "Every PTX instruction, with its forms, the targets that have it, and a worked example.";
    let page = parts::page(INDEX.into(), "PTX instruction reference".into(), description);
    let mut sections: Vec<_> =
        Class::ALL.iter().map(|class| (class.to_string(), class.title().to_owned())).collect();
    sections.push(("notation".into(), "Notation".into()));
    let main = html! {
        h1 { "PTX instructions" }
        p.lead {
            "All " (all.len()) " instructions, each with a worked example. The pages of the "
            a href=(page.url(&kind_index(WordKind::Target))) { "targets" } " say what each GPU generation adds."
        }
        #filter.scripted {
            label {
                "Target "
                select {
                    option value="" { "Any" }
                    @for target in architectures().collect::<Vec<_>>().iter().rev() { option { (target) } }
                }
            }
            label { input type="checkbox" name="adds" checked; " Only what it adds" }
            label { input type="checkbox" name="runs"; " Only what can be run" }
            span.muted role="status" {}
        }
        @for &class in Class::ALL {
            section.class {
                (heading(class.name(), class.title()))
                ul.cards { @for instruction in all.iter().filter(|each| each.has_class(class)) { (item(&page, instruction, class)) } }
            }
        }
        (heading("notation", "Notation"))
        (notation())
    };
    site.add_page(&page, parts::frame(&page, &sections, main));
}

/// The script filters by the attributes.
fn item(page: &Page, instruction: &InstructionDoc, class: Class) -> Markup {
    let gains: Vec<_> = architectures()
        .filter_map(|target| Some((target, gain(target, instruction, Some(class))?)))
        .collect();
    let names =
        |targets: Vec<Architecture>| targets.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    html! {
        li data-has=(names(architectures().filter(|&target| instruction.needs.is_current_on(target)).collect()))
            data-runs[sim::support(instruction.opcode) != Support::No]
            data-adds=(names(gains.iter().map(|(target, _)| *target).collect())) {
            (card_in(page, instruction, class))
            @for (target, gain) in &gains {
                @if let Some(parts) = gain.parts() { p.gains data-target=(target) hidden { (prose(&parts)) } }
            }
        }
    }
}

fn notation() -> Markup {
    let rows = [
        (html! { code { "{.sat}" } }, "What is in braces may be left out."),
        (
            html! { code { var { ".type" } } },
            "A slot, which takes one of the modifiers listed for it. As an operand's type, it means the type in that slot.",
        ),
        (
            html! { code { "count(.vec)" } },
            "The number in the slot's modifier, as in `.v4`, or 1 if the slot is empty.",
        ),
        (
            html! { code { "bits(.type)" } },
            "The size of the slot's type. `twice(.type)` is the type of twice that size.",
        ),
        (html! { code { "m(.shape)" } }, "With `n` and `k`, the sizes in a shape such as `.m16n8k8`."),
        (
            html! { code { ".hHH" } ", " code { ".bBBBB" } },
            "In a selector, `H` is a digit up to 3 and `B` one up to 7.",
        ),
    ];
    html! { dl.facts { @for (term, meaning) in rows { dt { (term) } dd { (prose(meaning)) } } } }
}

pub fn build_for_words(site: &mut Site, kind: WordKind) {
    let title = kind_title(kind);
    let page = parts::page(kind_index(kind), title.into(), &format!("{title} of PTX, explained."));
    let entries = kind.entries();
    let main = html! {
        h1 { (title) }
        dl.words {
            // Numbered registers share their text.
            @for alike in entries.chunk_by(|first, second| first.about() == second.about()) {
                dt { @for entry in alike { a href=(page.url(&kind.page(entry))) { code { (entry.name()) } } " " } }
                dd { (linked_prose(&page, alike[0].about())) }
            }
        }
    };
    site.add_page(&page, parts::frame(&page, &[], main));
}

//! A worked example: its instructions with their explanations, and its whole module.

use anyhow::{Result, anyhow, bail};
use maud::{Markup, html};
use ptxplore_core::{
    check::check,
    explain::{
        self,
        reference::{ExampleModule, Notes},
    },
    isa::{self, Opcode},
    sim::{Launch, Machine, Options, Status, Until},
    syntax::{Kind, Node, ast::Instruction},
};
use ptxplore_web::{link::ShareLink, pages};

use super::parts::heading;
use crate::{
    Site,
    code::{self, prose},
    shell::Page,
};

/// An example that takes more steps is assumed never to finish.
const MAX_STEPS: u64 = 100_000;

/// The examples of an instruction or another word, each with its caption.
pub fn example_modules(notes: &Notes) -> Vec<(&'static str, ExampleModule)> {
    notes.examples.iter().map(|example| (example.caption, example.to_module())).collect()
}

/// The section with the examples, if there are any. With a `subject` it explains each instruction, and
/// otherwise it shows the module.
pub fn section(
    site: &mut Site,
    page: &Page,
    examples: &[(&str, ExampleModule)],
    subject: Option<Opcode>,
) -> Result<Markup> {
    let stem = page.path.trim_end_matches(".html");
    let mut figures = Vec::new();
    for (index, (caption, module)) in examples.iter().enumerate() {
        if let Some(problem) = check(&module.document).first() {
            bail!("no target takes this example: {}\n{}", problem.message, module.document.text());
        }
        site.add_module(&format!("{stem}-{}", index + 1), module.document.text());
        let name = format!("{}.ptx", stem.rsplit('/').next().unwrap_or(stem));
        figures.push(figure(page, caption, module, &name, subject)?);
    }
    Ok(html! {
        @if !figures.is_empty() { (heading("examples", if figures.len() == 1 { "Example" } else { "Examples" })) }
        @for figure in figures { (figure) }
    })
}

fn figure(
    page: &Page,
    caption: &str,
    module: &ExampleModule,
    name: &str,
    subject: Option<Opcode>,
) -> Result<Markup> {
    let text = module.document.text();
    let own: Vec<_> = module
        .document
        .instructions()
        .take(module.example_instructions.end)
        .skip(module.example_instructions.start)
        .collect();
    let mut shared = ShareLink::new(name, text);
    if let Some(subject) = subject {
        let is_subject = |instruction: &&Instruction<'_>| {
            isa::resolve(**instruction).is_some_and(|resolved| resolved.opcode() == subject)
        };
        let span = own
            .iter()
            .find(is_subject)
            .ok_or_else(|| anyhow!("the example \"{caption}\" does not use it"))?
            .node()
            .span();
        shared.selection = Some((span.start, span.end));
    }
    shared.launch = working_launch(module).map(|launch| serde_json::to_string(&launch)).transpose()?;
    if shared.launch.is_some() {
        shared.panes = vec!["run".into()];
    }
    let fragment =
        shared.to_fragment().map_err(|_| anyhow!("the example \"{caption}\" is too large for a link"))?;
    Ok(html! {
        .example {
            .caption {
                h3 { (prose(caption)) }
                a.button href={ (page.url("")) "#" (fragment) } {
                    @if shared.launch.is_some() { "Open and run" } @else { "Open in the explorer" }
                }
            }
            @if let Some(subject) = subject {
                ol.steps { @for &instruction in &own { (step(page, instruction, subject)) } }
                details { summary { "The whole module" } (code::block(text)) }
            } @else {
                (code::block(text))
            }
        }
    })
}

/// A launch with which the module's first kernel runs to its end, and if possible with no warning.
fn working_launch(module: &ExampleModule) -> Option<Launch> {
    let module = module.document.modules().next()?;
    let guess = Launch::guess(module.functions().find(|function| function.is_entry())?);
    // An example of what one warp or one thread does leaves out the test that chooses it.
    let narrowed = [32, 1].map(|threads| {
        let mut launch = guess.clone();
        (launch.grid, launch.block) = ([1; 3], [threads, 1, 1]);
        launch
    });
    let mut with_warnings = None;
    for launch in [guess].into_iter().chain(narrowed) {
        let Ok(mut machine) = Machine::new(module, &launch, Options::default()) else { continue };
        if machine.run(Until::End, MAX_STEPS) == Status::Finished {
            if machine.warnings().is_empty() {
                return Some(launch);
            }
            with_warnings.get_or_insert(launch);
        }
    }
    with_warnings
}

fn step(page: &Page, instruction: Instruction<'_>, subject: Opcode) -> Markup {
    let Some(explanation) = isa::resolve(instruction).as_ref().map(explain::instruction) else {
        return html! {};
    };
    let node = instruction.node();
    let siblings = node.parent().into_iter().flat_map(Node::children);
    let label = siblings
        .take_while(|sibling| sibling.span() != node.span())
        .last()
        .filter(|before| before.kind() == Kind::Label);
    let line = label
        .into_iter()
        .chain([node])
        .map(|node| node.text().split_whitespace().collect::<Vec<_>>().join(" "));
    let is_subject = explanation.opcode == subject;
    html! {
        li.subject[is_subject] {
            code.line { (code::coloured(&line.collect::<Vec<_>>().join("\n"))) }
            p {
                (prose(&explanation.summary))
                @if !is_subject {
                    " " a href=(page.url(&pages::instruction(explanation.opcode))) { code { (explanation.opcode) } }
                }
            }
            @if let Some(formula) = explanation.formula.filter(|_| is_subject) { code.formula { (formula) } }
        }
    }
}

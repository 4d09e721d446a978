//! What the current function uses, and what in it deserves a look.

use std::{collections::HashSet, sync::Arc};

use leptos::prelude::*;
use ptxplore_core::{
    Document,
    isa::Class,
    summary::{Call, FindingKind, Footprint, Mix, Summary},
    syntax::{
        Kind, Module, Node, NodeId,
        ast::{Declarator, Function, Instruction},
    },
};
use ptxplore_web::words::{grouped, grouped_count};

use super::cost::{LogField, real_figures};
use crate::{
    layout::{Pane, View},
    state::Explorer,
    widgets::{activity::Waiting, chart::step_chart, prose::prose, rules::styled_by, tabs::Tabs},
};

const RULES: &str = include_str!("../../../../public/styles/summary.css");

/// Longer lists are cut, to keep the pane light.
const MOST_LISTED: usize = 30;

#[component]
pub fn SummaryPane() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let (function, pane) = (explorer.function, styled_by(RULES));
    let has_function = Memo::new(move |_| {
        function.get().is_some_and(|id| explorer.document.read().node(id).and_then(Function::cast).is_some())
    });
    let stand_in = move || match has_function.get() {
        true => view! { <Waiting /> }.into_any(),
        false => view! { <p class="empty">"Paste a whole function to see what it uses."</p> }.into_any(),
    };
    let contents = move || {
        let (document, queries) = (explorer.document.read(), explorer.queries.read_value());
        let function = Function::cast(document.node(function.get()?)?)?;
        let report = Report { explorer, document: &document, function, summary: queries.summary(function)? };
        Some((
            report.heading(),
            report.findings(),
            report.memory(),
            report.mixes(),
            report.traffic(),
            report.calls(),
            report.overview(),
        ))
    };
    view! {
        <section class="pane tree" aria-label="Summary" node_ref=pane>
            <div class="pane-bar"><Tabs pane=Pane::Tree /></div>
            <div class="report" tabindex="0">
                {move || contents().map_or_else(stand_in, IntoAny::into_any)}
                <LogField />
            </div>
        </section>
    }
}

struct Report<'a> {
    explorer: Explorer,
    document: &'a Document,
    function: Function<'a>,
    summary: Arc<Summary>,
}

fn section(title: &'static str, rows: Vec<AnyView>) -> AnyView {
    let more = rows
        .len()
        .checked_sub(MOST_LISTED)
        .filter(|&more| more > 0)
        .map(|more| view! { <p class="aside">{format!("and {more} more")}</p> });
    (!rows.is_empty())
        .then(|| view! { <h3>{title}</h3> {rows.into_iter().take(MOST_LISTED).collect_view()} {more} })
        .into_any()
}

/// A label and a value, over a bar for `share` of the width.
fn figure(
    label: String,
    value: String,
    bar: Option<(f64, String)>,
    on_click: impl Fn() + 'static,
) -> AnyView {
    let bar = bar.map(|(share, class)| view! { <span class=format!("bar {class}") style:width=format!("{:.1}%", 100.0 * share)></span> });
    view! { <button class="figure" on:click=move |_| on_click()>{bar}<span class="label">{label}</span>" "<span class="value">{value}</span></button> }.into_any()
}

impl Report<'_> {
    /// Limits the table to some instructions. They are found only then, since a function may have a million.
    fn lister<F: Fn(&Summary, Function<'_>) -> Vec<NodeId> + 'static>(
        &self,
        name: String,
        find: F,
    ) -> impl Fn() + use<F> {
        let (explorer, summary, id) = (self.explorer, self.summary.clone(), self.function.node().id());
        move || {
            let found = explorer
                .document
                .read_untracked()
                .node(id)
                .and_then(Function::cast)
                .map(|function| find(&summary, function));
            explorer.list("", Some((name.clone(), &found.unwrap_or_default())));
        }
    }

    /// A figure that filters the table to its instructions.
    fn filtering(
        &self,
        label: String,
        value: String,
        bar: Option<(f64, String)>,
        find: impl Fn(&Summary, Function<'_>) -> Vec<NodeId> + 'static,
    ) -> AnyView {
        figure(label.clone(), value, bar, self.lister(label, find))
    }

    fn leading_to(&self, function: Function<'_>, value: String, bar: Option<(f64, String)>) -> AnyView {
        let (explorer, id) = (self.explorer, function.node().id());
        figure(explorer.queries.read_value().label(function), value, bar, move || explorer.jump(id))
    }

    fn heading(&self) -> AnyView {
        let name = self.explorer.queries.read_value().readable(self.function.name());
        let types: Vec<_> = self
            .function
            .signature()
            .parameters()
            .take(MOST_LISTED)
            .filter_map(|parameter| parameter.type_name())
            .collect();
        let signature = format!(
            "{} ({})",
            if self.function.is_entry() { "kernel" } else { "device function" },
            types.join(", ")
        );
        let bound = |(name, numbers): &(String, Vec<u64>)| {
            format!(" · {name} {}", numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(", "))
        };
        view! {
            <h2 title=name.full.clone()>{self.explorer.queries.read_value().label(self.function)}</h2>
            <p>{signature}{self.summary.launch_bounds.iter().map(bound).collect::<Vec<_>>().concat()}</p>
            <p>{format!("Needs {}.", self.summary.needs)}</p>
            <p class="aside">"Counts are static: an instruction counts once, however often it runs. Click a figure to list its instructions."</p>
        }
        .into_any()
    }

    fn findings(&self) -> AnyView {
        let rows = self.summary.findings.iter().enumerate().map(|(index, finding)| {
            if index >= MOST_LISTED {
                return ().into_any();
            }
            let line = self.document.node(finding.places[0]).map_or(0, |place| place.position().line);
            let (explorer, first) = (self.explorer, finding.places[0]);
            let list = self.lister(finding.kind.to_string(), move |summary, function| users(function, &summary.findings[index].places));
            let is_of_accesses = matches!(finding.kind, FindingKind::UncoalescedAccess | FindingKind::BankConflict);
            let show = move |_| {
                match is_of_accesses && explorer.layout.offers(View::Accesses) {
                    true => explorer.layout.show(View::Accesses),
                    false => list(),
                }
                explorer.jump(first);
            };
            view! { <button class="finding" on:click=show><strong>{format!("Line {line}. ")}</strong>{prose(&finding.reason)}</button> }.into_any()
        });
        section("Worth a look", rows.collect())
    }

    fn memory(&self) -> AnyView {
        let memory = &self.summary.memory;
        let row = |(label, used): (&str, &Footprint)| {
            let value =
                match (usize::try_from(used.bytes).map_or("too many".into(), grouped), used.is_dynamic) {
                    (_, true) if used.bytes == 0 => "set at launch".to_owned(),
                    (bytes, true) => format!("{bytes} B, and more set at launch"),
                    (bytes, false) => format!("{bytes} B"),
                };
            let variables = used.variables.clone();
            self.filtering(label.into(), value, None, move |_, function| users(function, &variables))
        };
        let spaces = [
            ("shared", &memory.shared),
            ("local", &memory.local),
            ("constant", &memory.constant),
            ("parameters", &memory.parameters),
        ];
        let (explorer, id) = (self.explorer, self.function.node().id());
        let flow = explorer.queries.read_value().flow(self.function.node());
        let chart = flow.filter(|_| self.summary.peak_registers.is_some()).map(|flow| {
            step_chart(
                "Live virtual registers along the function",
                &self.summary.live_registers,
                move |index| explorer.select(Some(flow.instructions()[index]), Pane::Details),
            )
        });
        let peak = self.summary.peak_registers.map(|(count, place)| {
            figure("most live at once".into(), count.to_string(), None, move || explorer.jump(place))
        });
        view! {
            {section("Memory", spaces.map(row).into())}
            <h3>"Virtual registers"</h3>
            {chart}
            {peak}
            {self.summary.why_no_peak().map(|why| view! { <p class="aside">{why}</p> })}
            <p class="aside" role="status">{move || real_figures(explorer, id)}</p>
        }
        .into_any()
    }

    fn bars(&self, mix: &Mix, within: Option<usize>) -> Vec<AnyView> {
        let mut classes: Vec<_> = mix.iter().collect();
        classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let most = classes.first().map_or(1, |&(_, &count)| count) as f64;
        let bar = |(&class, &count): (&Option<_>, &usize)| {
            let name = class.map_or("unknown", Class::name);
            self.filtering(
                name.into(),
                grouped(count),
                Some((count as f64 / most, format!("c-{name}"))),
                move |summary, _| summary.instructions(class, within),
            )
        };
        classes.into_iter().map(bar).collect()
    }

    fn mixes(&self) -> AnyView {
        let loops = self.summary.loops.iter().enumerate().map(|(index, found)| {
            if index >= MOST_LISTED {
                return ().into_any();
            }
            let label = format!(
                "loop at line {}, depth {}",
                self.document.node(found.start).map_or(0, |start| start.position().line),
                found.depth
            );
            let all = move |summary: &Summary, _: Function<'_>| {
                summary.loops[index]
                    .mix
                    .keys()
                    .flat_map(|&class| summary.instructions(class, Some(index)))
                    .collect()
            };
            let total = self.filtering(label, grouped(found.mix.values().sum()), None, all);
            view! { <div class="loop-mix">{total}{self.bars(&found.mix, Some(index))}</div> }.into_any()
        });
        (section("Instruction mix", self.bars(&self.summary.mix, None)), section("Loops", loops.collect()))
            .into_any()
    }

    fn traffic(&self) -> AnyView {
        let counting = |label, instructions: Vec<NodeId>| {
            self.filtering(label, grouped(instructions.len()), None, move |_, _| instructions.clone())
        };
        let accesses = self.summary.traffic.iter().map(|group| {
            counting(
                format!("{} {}, {} B", group.space, group.effect, group.bytes),
                group.instructions.clone(),
            )
        });
        let branches = [(true, "uniform"), (false, "possibly divergent")].into_iter().filter_map(
            |(is_uniform, label)| {
                let found: Vec<_> = self
                    .summary
                    .branches
                    .iter()
                    .filter(|branch| branch.is_uniform == is_uniform)
                    .map(|branch| branch.instruction)
                    .collect();
                (!found.is_empty()).then(|| counting(label.into(), found))
            },
        );
        (section("Loads and stores", accesses.collect()), section("Branches", branches.collect())).into_any()
    }

    fn calls(&self) -> AnyView {
        let rows = |calls: &[Call]| {
            let row = |call: &Call| {
                Some(self.leading_to(
                    Function::cast(self.document.node(call.function)?)?,
                    grouped_count(call.instructions.len(), "call"),
                    None,
                ))
            };
            calls.iter().filter_map(row).collect::<Vec<_>>()
        };
        let (mut callees, indirect) = (rows(&self.summary.callees), &self.summary.indirect_calls);
        callees.extend((!indirect.is_empty()).then(|| {
            self.filtering(
                "through a pointer".into(),
                grouped_count(indirect.len(), "call"),
                None,
                |summary, _| summary.indirect_calls.clone(),
            )
        }));
        (section("Calls", callees), section("Called by", rows(&self.summary.callers))).into_any()
    }

    fn overview(&self) -> AnyView {
        let module = self.document.module_at(self.function.node().span().start);
        let mut functions: Vec<_> = module
            .into_iter()
            .flat_map(Module::functions)
            .filter(|function| function.body().is_some())
            .collect();
        functions.sort_by_key(|function| std::cmp::Reverse(function.instruction_count()));
        let most = functions[0].instruction_count().max(1) as f64;
        let row = |(index, &function): (usize, &Function<'_>)| match function.instruction_count() {
            _ if index >= MOST_LISTED => ().into_any(),
            count => self.leading_to(function, grouped(count), Some((count as f64 / most, String::new()))),
        };
        section(
            "The module's functions, by size",
            functions.iter().enumerate().filter(|_| functions.len() > 1).map(row).collect(),
        )
    }
}

/// Those of `places` that are instructions, and the instructions that name those that are declarators.
fn users(function: Function<'_>, places: &[NodeId]) -> Vec<NodeId> {
    let declarators = places.iter().filter_map(|&id| Declarator::cast(function.node().document().node(id)?));
    let names: HashSet<_> = declarators.map(Declarator::name).collect();
    let is_user = |node: &Node<'_>| {
        places.binary_search(&node.id()).is_ok()
            || node.descendants().any(|name| name.kind() == Kind::Symbol && names.contains(name.text()))
    };
    function.instructions().map(Instruction::node).filter(is_user).map(Node::id).collect()
}

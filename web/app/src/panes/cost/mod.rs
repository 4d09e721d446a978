//! What `ptxas` made of the current function: its real resources, its occupancy and its machine code.

mod log;
mod sass;

use leptos::prelude::*;
use ptxplore_core::{
    cost::{Gpu, Occupancy, RealCost},
    summary::Assembled,
    syntax::ast::Function,
};
use ptxplore_web::words::{grouped, grouped_count};

pub use self::log::{LogField, real_figures};
use self::sass::SassList;
use crate::{
    layout::Pane,
    session::Target,
    state::Explorer,
    widgets::{file_chooser::FileChooser, prose::prose, rules::styled_by, tabs::Tabs},
};

const RULES: &str = include_str!("../../../../../public/styles/cost.css");

const HOW_TO: &str = "Registers in PTX are virtual. To see the real ones, with spills, occupancy and the SASS, run \
    `ptxplore assemble kernel.ptx -o kernel.txt` and drop the result here. A cubin, a binary that holds one, the output of \
    `ptxas -v` and a listing of `nvdisasm` or `cuobjdump -sass` each give a part of that.";

/// What the user has typed or chosen. Whatever is empty follows the kernel.
#[derive(Clone, Copy, Default)]
struct Choices {
    gpu: RwSignal<Option<Gpu>>,
    threads: RwSignal<String>,
    dynamic_shared: RwSignal<String>,
}

impl Choices {
    fn threads(self) -> Result<Option<u32>, &'static str> {
        let typed = Some(self.threads.get()).filter(|typed| !typed.trim().is_empty());
        let read = |typed: String| typed.trim().parse().ok().filter(|threads| (1..=1024).contains(threads));
        typed.map(|typed| read(typed).ok_or("A block has from 1 to 1,024 threads.")).transpose()
    }

    fn dynamic_shared(self) -> Result<u64, &'static str> {
        format!("0{}", self.dynamic_shared.read().trim())
            .parse()
            .map_err(|_| "Give dynamic shared memory as a number of bytes.")
    }
}

fn with_function<T>(explorer: Explorer, read: impl FnOnce(Function<'_>) -> T) -> Option<T> {
    explorer.document.read().node(explorer.function.get()?).and_then(Function::cast).map(read)
}

#[component]
pub fn CostPane() -> impl IntoView {
    let (explorer, pane, choices) = (expect_context::<Explorer>(), styled_by(RULES), Choices::default());
    let log = Memo::new(move |_| explorer.attachments.read().log.clone());
    let build =
        Memo::new(move |_| log.read().as_ref().map(|log| Assembled::read(&log.text)).unwrap_or_default());
    let cost = Memo::new(move |_| {
        let (threads, dynamic) =
            (choices.threads().unwrap_or_default(), choices.dynamic_shared().unwrap_or_default());
        let cost = with_function(explorer, |it| {
            RealCost::of(it, &build.read(), choices.gpu.get(), threads, dynamic)
        });
        cost.filter(|cost| !cost.targets.is_empty())
    });
    let is_kernel =
        Memo::new(move |_| cost.read().iter().flat_map(|it| &it.targets).any(|it| it.registers.is_some()));
    let target = Memo::new(move |_| cost.read().as_ref()?.assembled.as_ref()?.target.clone());
    let figures = move || match cost.get() {
        Some(cost) => resources(&cost).into_any(),
        None if build.read().is_empty() => view! { <p class="aside">{prose(HOW_TO)}</p> }.into_any(),
        None => {
            view! { <p class="aside">"The figures that were given do not name the current function."</p> }
                .into_any()
        }
    };
    let is_typed = RwSignal::new(false);
    let age = move || {
        let is_old = log.read().as_ref()?.is_of_earlier_build;
        is_old.then(|| view! { <p class="caveat">"These figures are of an earlier build of this text."</p> })
    };
    view! {
        <section class="pane table real-cost" aria-label="Cost" node_ref=pane>
            <div class="pane-bar">
                <Tabs pane=Pane::Table />
                <FileChooser name="A cubin, a log or a listing" target=Target::Cost>"Add a file…"</FileChooser>
            </div>
            <div class="figures" tabindex="0" role="group" aria-label="Real resources">
                {figures}
                {age}
                {move || is_kernel.get().then(|| view! { <OccupancyForm choices cost /> })}
                <details prop:open=move || is_typed.get() || log.read().is_none() on:input=move |_| is_typed.set(true)><summary>"Output of ptxas"</summary><LogField /></details>
            </div>
            <SassList target />
        </section>
    }
}

fn resources(cost: &RealCost) -> impl IntoView + use<> {
    let row = |built: &Assembled| {
        let cell = |figure: Option<u64>, unit: &str, is_bad: bool| {
            let text = figure.map_or("?".into(), |figure| format!("{}{unit}", grouped(figure as usize)));
            let is_bad = is_bad && figure > Some(0);
            view! { <td class:bad=is_bad>{text}</td> }
        };
        let is_chosen = cost.targets.len() > 1 && cost.assembled.as_ref() == Some(built);
        view! {
            <tr aria-current=is_chosen.then_some("true")>
                <th scope="row">{built.target.clone().unwrap_or("not named".into())}</th>
                {cell(built.registers, "", false)}
                {cell(built.spill_stores, " B", true)}
                {cell(built.spill_loads, " B", true)}
                {cell(built.stack, " B", false)}
                {cell(built.shared, " B", false)}
            </tr>
        }
    };
    let headings = ["Target", "Registers", "Spill stores", "Spill loads", "Stack", "Static shared"];
    view! {
        <table aria-label="Resources">
            <thead><tr>{headings.map(|heading| view! { <th scope="col">{heading}</th> })}</tr></thead>
            <tbody>{cost.targets.iter().map(row).collect_view()}</tbody>
        </table>
    }
}

#[component]
fn OccupancyForm(choices: Choices, cost: Memo<Option<RealCost>>) -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let occupancy = move || cost.read().as_ref()?.occupancy.clone();
    let option = move |&gpu: &Gpu| {
        let is_shown = move || {
            occupancy().map(|it| it.gpu).or(choices.gpu.get().map(Gpu::architecture))
                == Some(gpu.architecture())
        };
        view! { <option value=gpu.architecture().to_string() prop:selected=is_shown>{gpu.to_string()}</option> }
    };
    let usual = move || {
        with_function(explorer, Gpu::threads_for)
            .map(|(threads, is_stated)| format!("{threads}{}", if is_stated { "" } else { ", assumed" }))
    };
    let field = move |label: &'static str, typed: RwSignal<String>, placeholder: Signal<Option<String>>| {
        view! {
            <label>{label}<input type="text" inputmode="numeric" placeholder=placeholder prop:value=typed on:input=move |event| typed.set(event_target_value(&event)) /></label>
        }
    };
    let verdict = move || match (choices.threads().and(choices.dynamic_shared()), occupancy()) {
        (Err(mistake), _) => view! { <p class="caveat">{mistake}</p> }.into_any(),
        (_, None) => {
            view! { <p class="aside">"Choose a GPU that the figures have a target for."</p> }.into_any()
        }
        (_, Some(occupancy)) => {
            let caveats = cost.get().into_iter().flat_map(|cost| cost.caveats);
            view! {
                <p class="verdict">{occupancy.to_string()}</p>
                {caveats.map(|caveat| view! { <p class="caveat">{caveat}</p> }).collect_view()}
                {limits(&occupancy)}
            }
            .into_any()
        }
    };
    view! {
        <h3>"Occupancy"</h3>
        <div class="launch-choices">
            <label>"GPU"
                <select on:change=move |event| choices.gpu.set(Gpu::from_name(&event_target_value(&event)))>
                    <option value="">"that of the target"</option>
                    {Gpu::ALL.iter().map(option).collect_view()}
                </select>
            </label>
            {field("Threads of a block", choices.threads, Signal::derive(usual))}
            {field("Dynamic shared bytes", choices.dynamic_shared, Signal::stored(Some("0".into())))}
        </div>
        <div role="status">{verdict}</div>
    }
}

/// A bar for the blocks that each resource would allow.
fn limits(occupancy: &Occupancy) -> impl IntoView + use<> {
    let longest = occupancy.allowed.iter().map(|it| it.1).max().unwrap_or(1).clamp(1, 32);
    let bar = |&(limit, blocks): &(_, u64)| {
        let width = format!("{}%", 100 * blocks.min(longest) / longest);
        view! {
            <li class:binding=occupancy.limited_by.contains(&limit)>
                <span>{ptxplore_core::cost::Limit::noun(limit)}</span>" "
                <span class="room"><i style:width=width></i></span>
                <span>{grouped_count(blocks as usize, "block")}</span>
            </li>
        }
    };
    view! { <ul aria-label="The blocks that each resource allows">{occupancy.allowed.iter().map(bar).collect_view()}</ul> }
}

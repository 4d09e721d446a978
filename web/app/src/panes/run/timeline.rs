//! The order of what the watched block's cluster has done: work, waits, and what ended each wait.

use std::{fmt::Write as _, sync::Arc};

use leptos::{ev::KeyboardEvent, html, prelude::*};
use ptxplore_core::sim::{Bar, BarKind, Machine, Timeline, Track, Worker};
use ptxplore_web::words::grouped;

use super::{goal::Goal, runner::Runner};
use crate::{jobs::AT_ONCE_MS, layout::Pane, widgets::activity::Waiting};

/// In pixels.
const ROW: f64 = 22.0;
const BAR: f64 = 14.0;
const UNITS: [f64; 2] = [7.0, 26.0];
const USUAL_WIDTH: f64 = 700.0;

struct Chart {
    timeline: Timeline,
    tracks: Vec<Track>,
    /// Pixels for one unit of position.
    unit: f64,
    width: f64,
}

impl Chart {
    fn new(timeline: Timeline) -> Self {
        let mut tracks: Vec<_> = timeline.bars.iter().map(|bar| bar.track).collect();
        tracks.sort_unstable();
        tracks.dedup();
        let end = f64::from(timeline.bars.iter().map(|bar| bar.extent[1]).max().unwrap_or(0) + 1);
        let unit = (USUAL_WIDTH / end).floor().clamp(UNITS[0], UNITS[1]);
        Self { timeline, tracks, unit, width: end * unit }
    }

    fn row(&self, bar: &Bar) -> usize {
        self.tracks.partition_point(|&it| it < bar.track)
    }

    /// Its left side, its right side and its middle height.
    fn place(&self, bar: &Bar) -> [f64; 3] {
        [
            f64::from(bar.extent[0]) * self.unit,
            f64::from(bar.extent[1]) * self.unit,
            (self.row(bar) as f64 + 0.5) * ROW,
        ]
    }

    fn outlines<'a>(&self, bars: impl IntoIterator<Item = &'a Bar>) -> String {
        bars.into_iter().fold(String::new(), |mut path, bar| {
            let ([left, right, y], height) =
                (self.place(bar), if bar.kind == BarKind::Wait { 4.0 } else { BAR });
            let _ = write!(path, "M{left} {}H{}v{height}H{left}z", y - height / 2.0, right - 1.0);
            path
        })
    }

    fn arrows(&self, is_wanted: impl Fn(usize) -> bool) -> String {
        let arrows = self.timeline.arrows.iter().filter(|it| is_wanted(it.from) || is_wanted(it.to));
        arrows.fold(String::new(), |mut path, arrow| {
            let [[_, x, y], [_, to_x, to_y]] =
                [arrow.from, arrow.to].map(|it| self.place(&self.timeline.bars[it]));
            let (tip, back) = (to_y - 3.0 * (to_y - y).signum(), -5.0 * (to_y - y).signum());
            let _ = write!(
                path,
                "M{} {y}Q{} {y} {} {tip}m-3 {back}l3 {}l3 {back}",
                x - 1.0,
                to_x - 2.0,
                to_x - 2.0,
                -back
            );
            path
        })
    }

    /// The bar of a row that is nearest to a position.
    fn bar_near(&self, row: usize, x: f64) -> Option<usize> {
        let (track, bars) = (*self.tracks.get(row)?, &self.timeline.bars);
        let own = || (0..bars.len()).filter(|&index| bars[index].track == track);
        own().find(|&index| self.place(&bars[index])[1] > x).or_else(|| own().next_back())
    }

    fn name(&self, (block, worker): Track) -> String {
        let rank =
            if self.tracks.iter().any(|it| it.0 != block) { format!("b{block} ") } else { String::new() };
        match worker {
            Worker::Warp(warp) => format!("{rank}warp {warp}"),
            Worker::Unit(unit) => format!("{rank}{unit}"),
        }
    }

    fn describe(&self, index: usize) -> String {
        let (bar, bars) = (&self.timeline.bars[index], &self.timeline.bars);
        let mut causes: Vec<_> = self
            .timeline
            .arrows
            .iter()
            .filter(|it| it.to == index)
            .map(|it| format!("{} (line {})", self.name(bars[it.from].track), bars[it.from].line))
            .collect();
        causes.truncate(6);
        let causes =
            if causes.is_empty() { String::new() } else { format!(", ended by {}", causes.join(", ")) };
        format!("{}: {} on line {}{causes}.", self.name(bar.track), bar.kind, bar.line)
    }
}

#[component]
pub fn TimelineSheet(runner: Runner) -> impl IntoView {
    let explorer = runner.explorer;
    // It keeps what has been run while the user goes back into it.
    let steps = Memo::new(move |before: Option<&u64>| {
        let (before, steps) =
            (before.copied().unwrap_or(0), runner.machine.read().as_ref().map(Machine::steps));
        steps.map_or(0, |steps| {
            if explorer.running.is_busy.get() {
                before
            } else {
                steps.max(before).max(runner.furthest.get_value())
            }
        })
    });
    let first_block =
        Memo::new(move |_| Some(runner.machine.read().as_ref()?.cluster(runner.block.get())[0]));
    let chart = explorer.jobs.memo(move || {
        let (steps, block, launch) = (
            Some(steps.get()).filter(|&it| it > 0)?,
            first_block.get()?,
            runner.launcher.launch.get_untracked()?,
        );
        Some(explorer.jobs.start_on(
            "Drawing the timeline",
            AT_ONCE_MS,
            explorer.kernel.get_untracked()?,
            async move |kernel, slices| {
                let module =
                    kernel.document().module_at(kernel.span().start).expect("a kernel is in a module");
                Chart::new(
                    slices.run(Timeline::recording(module, launch, block, steps)).await.unwrap_or_default(),
                )
            },
        ))
    });
    move || {
        match chart.get() {
        Some(chart) if !chart.timeline.bars.is_empty() => picture(runner, chart),
        None if steps.get() > 0 => view! { <div class="sheet"><Waiting /></div> }.into_any(),
        _ => view! { <div class="sheet"><p class="empty">"Run the kernel to see which warp works and which waits."</p></div> }.into_any(),
    }
    }
}

fn picture(runner: Runner, shared: Arc<Chart>) -> AnyView {
    let (explorer, chart, pointed) =
        (runner.explorer, StoredValue::new(shared.clone()), RwSignal::new(None::<usize>));
    let (frame, bars) = (NodeRef::<html::Div>::new(), &shared.timeline.bars);
    let point = move |index: Option<usize>| {
        pointed.set(index);
        explorer.hover(index.map(|index| chart.read_value().timeline.bars[index].instruction));
    };
    let under = move |event: &web_sys::MouseEvent| {
        chart.read_value().bar_near((f64::from(event.offset_y()) / ROW) as usize, event.offset_x().into())
    };
    let go = move || {
        let bar = chart.read_value().timeline.bars[pointed.get()?];
        runner.machine.write_untracked().as_mut()?.rewind(bar.step);
        runner.warp.set(bar.warp);
        runner.run_to(Goal::Step(bar.step));
        explorer.select(Some(bar.instruction), Pane::Details);
        Some(())
    };
    let on_key = move |event: KeyboardEvent| {
        let chart = chart.get_value();
        let bar = &chart.timeline.bars[pointed.get().unwrap_or(0)];
        let (row, [left, right, _]) = (chart.row(bar), chart.place(bar));
        let before = || chart.timeline.bars[..pointed.get()?].iter().rposition(|it| it.track == bar.track);
        let next = match event.key().as_str() {
            "ArrowLeft" => before(),
            "ArrowRight" => chart.bar_near(row, right),
            "ArrowUp" => chart.bar_near(row.saturating_sub(1), left),
            "ArrowDown" => chart.bar_near(row + 1, left),
            "Enter" => go().and(None),
            _ => return,
        };
        event.prevent_default();
        if let Some((next, frame)) = next.zip(frame.get()) {
            point(Some(next));
            frame.set_scroll_left(
                chart.place(&chart.timeline.bars[next])[0] as i32 - frame.client_width() / 3,
            );
        }
    };
    let marked = Memo::new(move |before: Option<&Vec<usize>>| {
        let (machine, mut all) = (runner.machine.read(), before.cloned().unwrap_or_default());
        let faults = machine
            .iter()
            .flat_map(|it| it.warnings().iter().filter(|it| it.kind.is_hazard()).chain(it.fault()));
        all.extend(
            faults
                .flat_map(|it| {
                    [Some(it.site), it.other].map(|site| chart.read_value().timeline.bar_of(&site?, it.step))
                })
                .flatten(),
        );
        all.sort_unstable();
        all.dedup();
        all
    });
    let outlines = move |is_wanted: &dyn Fn(usize, &Bar) -> bool| {
        let chart = chart.read_value();
        chart.outlines(
            chart
                .timeline
                .bars
                .iter()
                .enumerate()
                .filter(|&(index, bar)| is_wanted(index, bar))
                .map(|it| it.1),
        )
    };
    let now = move || {
        let (steps, warp, chart) = (
            runner.machine.read().as_ref().filter(|it| !it.is_finished())?.steps(),
            runner.warp.get(),
            chart.read_value(),
        );
        Some(
            chart.outlines(
                chart
                    .timeline
                    .bars
                    .iter()
                    .rfind(|it| it.track == (warp.block, Worker::Warp(warp.warp)) && it.step <= steps),
            ),
        )
    };
    let kinds = || BarKind::ALL.iter().copied().filter(|&kind| bars.iter().any(|bar| bar.kind == kind));
    let reading = move || match pointed.get() {
        Some(index) => {
            chart.read_value().describe(index)
                + if marked.read().contains(&index) { " A report is about it." } else { "" }
        }
        None => "Click a bar to go to that step.".into(),
    };
    let cut =
        shared.timeline.is_cut.then(|| format!(" Only the first {} bars are drawn.", grouped(bars.len())));
    view! {
        <div class="sheet timeline">
            <p class="legend">
                <span>"Order, not time."{cut}</span>
                {kinds().map(|kind| view! { <span><i data-bar=kind.name()></i>{kind.name()}</span> }).collect_view()}
                {move || (!marked.read().is_empty()).then(|| view! { <span><i class="blamed"></i>"reported"</span> })}
            </p>
            <div class="rows" node_ref=frame role="application" tabindex="0" aria-label="Timeline. The arrow keys choose a bar, and Enter goes to its step." on:keydown=on_key>
                <div class="names">{shared.tracks.iter().map(|&track| view! { <span>{shared.name(track)}</span> }).collect_view()}</div>
                <svg
                    width=shared.width
                    height=shared.tracks.len() as f64 * ROW
                    aria-hidden="true"
                    on:mousemove=move |event| point(under(&event))
                    on:mouseleave=move |_| point(None)
                    on:click=move |event| { point(under(&event)); go(); }
                >
                    {kinds().map(|kind| view! { <path data-bar=kind.name() d=outlines(&|_, bar| bar.kind == kind) /> }).collect_view()}
                    <path class="arrows" d=shared.arrows(|_| true) />
                    <path class="blamed" d=move || outlines(&|index, _| marked.read().contains(&index)) />
                    <path class="now" d=now />
                    <path class="lit" d=move || explorer.hovered.with(|hovered| outlines(&|index, bar| pointed.get().map_or(hovered.path.contains(&bar.instruction), |it| it == index))) />
                    <path class="lit" d=move || chart.read_value().arrows(|index| pointed.get() == Some(index)) />
                </svg>
            </div>
            <p class="reading" aria-live="polite">{reading}</p>
        </div>
    }
    .into_any()
}

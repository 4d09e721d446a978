//! The contents of a buffer, or of the watched block's shared memory.

use leptos::{
    ev::{MouseEvent, click, on},
    prelude::*,
};
use ptxplore_core::sim::{Array, ElementType, Region, WriteSearch};
use ptxplore_web::words::grouped_count;

use super::{
    goal::Goal,
    heat_map::{HeatMapView, Picture},
    registers::cell,
    runner::Runner,
};
use crate::{
    files::download,
    model::run::values::element,
    session::Session,
    widgets::{
        unsubscribe::unsubscribing,
        virtual_list::{Viewport, VirtualList},
    },
};

const ELEMENTS_PER_ROW: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presentation {
    #[default]
    Numbers,
    HeatMap,
    Difference,
}

const PRESENTATIONS: [(Presentation, &str); 3] = [
    (Presentation::Numbers, "numbers"),
    (Presentation::HeatMap, "heat map"),
    (Presentation::Difference, "difference"),
];

/// What the sheet shows.
#[derive(Clone, Copy, Default)]
pub struct MemoryChoice {
    /// The index of a region. Until the user chooses, the sheet follows the writes.
    region: RwSignal<Option<usize>>,
    element_type: RwSignal<Option<ElementType>>,
    pub presentation: RwSignal<Presentation>,
    /// The step at which a picture was clicked, and its contents then. It stays so while its writes are visited.
    pub moment: RwSignal<Option<(u64, Array)>>,
}

impl MemoryChoice {
    pub fn choose(self, region: usize) {
        self.region.set(Some(region));
        self.element_type.set(None);
        self.moment.set(None);
    }
}

#[component]
pub fn MemorySheet(runner: Runner) -> impl IntoView {
    let regions = Memo::new(move |_| {
        runner.machine.read().as_ref().map_or(Vec::new(), |machine| machine.regions(runner.warp.get().block))
    });
    let MemoryChoice { region: chosen, element_type: chosen_type, moment, .. } = runner.memory;
    let index = Memo::new(move |_| {
        let (machine, regions) = (runner.machine.read(), regions.read());
        let written = |&index: &usize| machine.as_ref()?.last_write(&regions[index]).map(|write| write.step);
        chosen
            .get()
            .filter(|&index| index < regions.len())
            .or_else(|| (0..regions.len()).rev().max_by_key(written))
            .unwrap_or(0)
    });
    let region = Memo::new(move |_| regions.read().get(index.get()).cloned());
    let shown_as = Memo::new(move |_| {
        chosen_type
            .get()
            .or(region.read().as_ref().map(|region| region.element_type))
            .unwrap_or(ElementType::U8)
    });
    let length = Memo::new(move |_| {
        let bytes = runner
            .machine
            .read()
            .as_ref()
            .zip(region.read().as_ref())
            .map_or(0, |(machine, region)| machine.bytes(region).len());
        bytes / shown_as.get().size()
    });
    let expected =
        Memo::new(move |_| runner.expected(&region.get().filter(|it| it.element_type == shown_as.get())?));
    let presentation = Memo::new(move |_| match runner.memory.presentation.get() {
        Presentation::Difference if expected.read().is_none() => Presentation::HeatMap,
        chosen => chosen,
    });
    let name = move || Some(runner.explorer.queries.read_value().readable(&region.get()?.name).short.clone());
    let contents = move || Some(runner.machine.read().as_ref()?.array(&region.get()?, shown_as.get()));
    let is_picture = Memo::new(move |_| {
        presentation.get() != Presentation::Numbers && (length.get() > 0 || moment.read().is_some())
    });
    let picture = Memo::new(move |before: Option<&Option<Picture>>| {
        // Holding on to a buffer makes the next write copy it, so a picture waits for a pause.
        if runner.explorer.running.is_busy.get() || presentation.get() == Presentation::Numbers {
            return before?.clone();
        }
        let array = moment.get().map(|(_, array)| array).or_else(contents)?;
        Some(Picture {
            name: name()?,
            array,
            expected: expected.get(),
            is_difference: presentation.get() == Presentation::Difference,
        })
    });
    let go_to_write = move |element: usize| {
        let (region, size, is_picture) =
            (region.get()?, shown_as.get().size(), presentation.get() != Presentation::Numbers);
        let now = (runner.machine.read().as_ref()?.steps(), contents()?);
        let (end, array) = moment.get().filter(|_| is_picture).unwrap_or(now);
        let search = WriteSearch::new(&region, (element * size) as u64..((element + 1) * size) as u64, end);
        let name = format!("{}{}", name()?, array.subscript(element));
        chosen.set(Some(index.get()));
        moment.set(is_picture.then_some((end, array)));
        runner.run_to(Goal::Write(search.into(), name, end));
        Some(())
    };
    let session = expect_context::<Session>();
    let save = move |_: MouseEvent| {
        let Some((name, array)) = name().zip(moment.get().map(|it| it.1).or_else(contents)) else { return };
        download(session, &format!("{name}.npy"), |out, _| {
            out.write_all(&array.npy_header()).and_then(|()| out.write_all(&array.bytes))
        });
    };
    let viewport = Viewport::new(move || length.get().div_ceil(ELEMENTS_PER_ROW));
    Effect::new(move |_| {
        let (machine, region) = (runner.machine.read(), region.get()?);
        let machine = machine.as_ref()?;
        let written = machine.last_write(&region).filter(|_| !machine.is_finished());
        // Other lanes may have written elsewhere, even in another block.
        let addresses = written.into_iter().flat_map(|write| write.addresses.iter().flatten());
        let offset = addresses
            .map(|address| address.wrapping_sub(region.address))
            .find(|&offset| offset < region.size);
        viewport.reveal(offset.unwrap_or(0) as usize / shown_as.get().size() / ELEMENTS_PER_ROW);
        Some(())
    });
    let row = move |row: usize| {
        let cells = unsubscribing(move || {
            let (machine, region) = (runner.machine.read(), region.read());
            let (machine, region) = machine.as_ref().zip(region.as_ref())?;
            let value = |index| {
                element(
                    region,
                    machine.bytes(region),
                    shown_as.get(),
                    index,
                    machine.last_write(region),
                    runner.is_hex.get(),
                )
            };
            let cell =
                |index| Some(cell(value(index)?).add_any_attr(on(click, move |_| _ = go_to_write(index))));
            Some((row * ELEMENTS_PER_ROW..).take(ELEMENTS_PER_ROW).filter_map(cell).collect_view())
        });
        view! { <div class="row" role="row"><span role="rowheader">{format!("[{}]", row * ELEMENTS_PER_ROW)}</span>{cells}</div> }.into_any()
    };
    let region_option = move |(own, region): (usize, Region)| {
        let name = runner.explorer.queries.read_value().readable(&region.name).short.clone();
        view! { <option value=own prop:selected=move || index.get() == own>{format!("{name} ({})", region.space)}</option> }
    };
    let type_option = move |&own: &ElementType| view! { <option prop:selected=move || shown_as.get() == own>{own.name()}</option> };
    let choose = move |event| runner.memory.choose(event_target_value(&event).parse().unwrap_or(0));
    let choose_type = move |event| {
        chosen_type.set(ElementType::from_name(&event_target_value(&event)));
        moment.set(None);
    };
    let presentation_option = move |(own, label): (Presentation, &'static str)| {
        let is_lacking = move || own == Presentation::Difference && expected.read().is_none();
        view! { <option prop:selected=move || presentation.get() == own disabled=is_lacking>{label}</option> }
    };
    let present = move |event| {
        let found = PRESENTATIONS.into_iter().find(|it| it.1 == event_target_value(&event));
        runner.memory.presentation.set(found.map(|it| it.0).unwrap_or_default());
        moment.update(|moment| _ = moment.take_if(|_| presentation.get_untracked() == Presentation::Numbers));
    };
    let about = move || match moment.read().as_ref() {
        Some((step, _)) => Some(format!("as it was after {}", grouped_count(*step as usize, "step"))),
        None => region
            .read()
            .as_ref()
            .map(|region| format!("{} at {:#x}", grouped_count(length.get(), "element"), region.address)),
    };
    let why_empty = move || match (runner.machine.read().is_some(), region.read().is_some()) {
        _ if length.get() > 0 || is_picture.get() => None,
        (false, _) => Some("Run or step the kernel to see its buffers and shared memory."),
        (_, false) => Some("This kernel has no buffers and no shared memory."),
        _ => {
            Some("This block's shared memory is not there yet, or was not kept. Reset, and step this block.")
        }
    };
    view! {
        <div class="sheet values memory">
            <p class="choice" hidden=move || region.read().is_none()>
                <select aria-label="Memory region" on:change=choose>{move || regions.get().into_iter().enumerate().map(region_option).collect_view()}</select>
                <select aria-label="Show as" on:change=choose_type>
                    {ElementType::ALL.iter().map(type_option).collect_view()}
                </select>
                <select aria-label="Presentation" on:change=present>{PRESENTATIONS.map(presentation_option)}</select>
                <span>{about}</span>
                <button class="action" title="Download it as a NumPy array" disabled=move || length.get() == 0 on:click=save>"Save .npy"</button>
            </p>
            {move || if is_picture.get() {
                view! { <HeatMapView runner picture choose=move |element| _ = go_to_write(element) /> }.into_any()
            } else {
                view! { <VirtualList viewport row attr:role="table" attr:aria-label="Memory" attr:tabindex="0" /> }.into_any()
            }}
            {move || why_empty().map(|text| view! { <p class="empty">{text}</p> })}
        </div>
    }
}

//! The sheets on asynchronous work and tensor cores: mbarriers, operations, their pictures, and tensor memory.

mod list;
mod mbarriers;
mod picture;
mod product;
mod tensor_box;
mod tensor_memory;
mod tile;

use leptos::{ev::MouseEvent, prelude::*};
use ptxplore_core::{
    isa::Resolved,
    sim::{Operation, OperationDetail},
    syntax::{NodeId, ast::Instruction},
};

pub use self::tensor_memory::TensorMemorySheet;
use self::{list::OperationList, mbarriers::MbarrierTable, picture::OperationPicture};
use super::runner::Runner;

#[component]
pub fn OperationSheet(runner: Runner) -> impl IntoView {
    let shown = Memo::new(move |_| {
        let has_picture =
            |it: &Operation| !matches!(it.detail, OperationDetail::Arrival | OperationDetail::Write(_));
        chosen(runner).or_else(|| newest(runner, has_picture)).or_else(|| newest(runner, |_| true))
    });
    let lists = move || {
        let mechanisms = runner.mechanisms.get();
        mechanisms.operations.then(|| {
            view! {
                <div class="lists">
                    {mechanisms.mbarriers.then(|| view! { <MbarrierTable runner shown /> })}
                    <OperationList runner shown />
                </div>
            }
        })
    };
    view! { <div class="sheet operations"><div class="halves">{lists}<OperationPicture runner shown /></div></div> }
}

/// The selected instruction, unless a step selected it, and then the one that the watched warp has just run.
fn instructions_in_focus(runner: Runner) -> Vec<NodeId> {
    let explorer = runner.explorer;
    let selected = explorer.selected.get().path.into_iter().filter(|&id| !explorer.running.is_current(id));
    selected.chain(runner.view.read().as_ref().and_then(|view| Some(view.last?.instruction))).collect()
}

/// The operation that was clicked, or else the latest of an instruction in focus.
fn chosen(runner: Runner) -> Option<Operation> {
    let (machine, block) = (runner.machine.read(), runner.block.get());
    let machine = machine.as_ref()?;
    let clicked = runner.clicked.get().filter(|(id, _)| runner.explorer.selected.read().path.contains(id));
    let latest = machine.latest_numbers(block);
    let of = |id| latest.iter().copied().find(|&(own, _)| own == id);
    let mut candidates = clicked.into_iter().chain(instructions_in_focus(runner).into_iter().filter_map(of));
    candidates.find_map(|(_, number)| machine.operation(block, number))
}

fn newest(runner: Runner, is_wanted: fn(&Operation) -> bool) -> Option<Operation> {
    let (machine, block) = (runner.machine.read(), runner.block.get());
    let machine = machine.as_ref()?;
    let mut numbers: Vec<_> = machine.latest_numbers(block).into_iter().map(|(_, number)| number).collect();
    numbers.sort_unstable();
    numbers.into_iter().rev().filter_map(|number| machine.operation(block, number)).find(is_wanted)
}

fn with_resolved<T>(runner: Runner, id: NodeId, read: impl FnOnce(&Resolved<'_>) -> T) -> Option<T> {
    let document = runner.explorer.document.read();
    let resolved = runner.explorer.queries.read_value().resolve(Instruction::cast(document.node(id)?)?)?;
    Some(read(&resolved))
}

/// The row and column under the pointer, in a picture of so many.
pub fn pointed_cell(event: &MouseEvent, [rows, columns]: [u32; 2]) -> [u32; 2] {
    let frame = event_target::<web_sys::Element>(event).get_bounding_client_rect();
    let down = (f64::from(event.client_y()) - frame.top()) / frame.height();
    let across = (f64::from(event.client_x()) - frame.left()) / frame.width();
    [(down, rows), (across, columns)].map(|(share, count)| ((share * f64::from(count)) as u32).min(count - 1))
}

/// Why there is nothing of the watched block to show, if it is not simply too early.
fn why_nothing(runner: Runner) -> Option<&'static str> {
    match runner.view.read().as_ref() {
        None => Some("Run or step the kernel."),
        Some(view) if view.next.is_none() && view.last.is_none() => {
            Some("This block was not kept. Restart, and step this block.")
        }
        Some(_) => None,
    }
}

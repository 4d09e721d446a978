//! All that is drawn of one operation.

use leptos::prelude::*;
use ptxplore_core::{
    sim::{MatrixPart, MatrixPlace, Operation, OperationDetail},
    syntax::{
        NodeId,
        ast::{Function, Instruction},
    },
};

use super::{
    instructions_in_focus, product::product_figure, tensor_box::box_figure, tensor_memory::cells_figure,
    tile::tile_figure, why_nothing, with_resolved,
};
use crate::{
    layout::Pane,
    model::{
        code::Piece,
        inspection,
        run::operation::{description, parts, place, role},
    },
    panes::run::runner::Runner,
    widgets::{code::code, fragments::fragments, prose::prose, unsubscribe::unsubscribing},
};

/// `mma` completes in its step, and so is no operation. Its picture is that of its fragments.
#[component]
pub fn OperationPicture(runner: Runner, shown: Memo<Option<Operation>>) -> impl IntoView {
    let has_fragments =
        move |id: &NodeId| with_resolved(runner, *id, |it| !it.fragment_maps().is_empty()) == Some(true);
    let is_mma = move |id: &NodeId| {
        let document = runner.explorer.document.read();
        document.node(*id).and_then(Instruction::cast).is_some_and(|it| it.opcode() == "mma")
            && has_fragments(id)
    };
    let first_mma = Memo::new(move |_| {
        let kernel = runner.explorer.kernel.get().filter(|_| runner.mechanisms.get().warp_products)?;
        let document = runner.explorer.document.read();
        Function::cast(document.node(kernel)?)?.instructions().map(|it| it.node().id()).find(is_mma)
    });
    let mma = Memo::new(move |_| {
        let next = runner.explorer.running.current.get();
        let focus: Vec<_> = instructions_in_focus(runner).into_iter().chain(next).collect();
        let shown = shown.read();
        let is_chosen = |it: &Operation| focus.contains(&it.instruction);
        let is_plain = |it: &Operation| matches!(it.detail, OperationDetail::Write(_)) && !is_chosen(it);
        focus.iter().copied().find(is_mma).or_else(|| first_mma.get().filter(|_| shown.iter().all(is_plain)))
    });
    let contents = move || {
        match (mma.get(), shown.get()) {
        (Some(id), _) => view! {
            {subject(runner, id)}
            <p class="note">"One warp holds all of its matrices in registers. Each colour is another register."</p>
            {with_resolved(runner, id, inspection::fragments).map(|all| fragments(runner.explorer, all))}
        }
        .into_any(),
        (_, Some(operation)) => operation_figures(runner, &operation),
        _ => {
            let why = move || why_nothing(runner).unwrap_or("This block has started none yet.");
            view! { <p class="note">"Each copy and tensor-core product is drawn here. " {unsubscribing(why)}</p> }.into_any()
        }
    }
    };
    view! { <div class="picture" role="group" aria-label="Picture" tabindex="0">{contents}</div> }
}

/// An instruction with its line.
pub fn subject(runner: Runner, instruction: NodeId) -> Option<AnyView> {
    let explorer = runner.explorer;
    let document = explorer.document.read();
    let node = document.node(instruction)?;
    let piece = Piece::of(node, &explorer.queries.read_value());
    let subject = view! {
        <p class="subject" on:mouseleave=move |_| explorer.hover(None)>
            <span class="place">{node.position().line}</span>
            {code(explorer, Pane::Details, Some(instruction), piece)}
        </p>
    };
    Some(subject.into_any())
}

fn operation_figures(runner: Runner, operation: &Operation) -> AnyView {
    let (&Operation { number, warp, .. }, block) = (operation, runner.block.get());
    let state = unsubscribing(move || {
        let machine = runner.machine.read();
        let is_in_flight = machine.as_ref().is_some_and(|it| it.numbers_in_flight(block).contains(&number));
        if is_in_flight { "In flight" } else { "Completed" }
    });
    let of_block = if warp.block == block { String::new() } else { format!(" of block {}", warp.block) };
    let text = description(operation, &|space, address| runner.name_of(space, address));
    let mut figures = match &operation.detail {
        OperationDetail::TensorCopy(copy) => {
            vec![box_figure(copy), tile_figure(runner, "Tile", &copy.tile, "row")]
        }
        OperationDetail::Product(product) => vec![product_figure(runner, operation, product)],
        OperationDetail::TensorMove(parts) => vec![part_list(runner, parts)],
        _ => Vec::new(),
    };
    // The blocks of a pair have their parts at the same places.
    let all = parts(operation);
    let drawn = if all.iter().any(|part| part.block == block) { block } else { warp.block };
    let own: Vec<_> = all.iter().filter(|part| part.block == drawn).cloned().collect();
    figures.extend(cells_figure(runner, drawn, &own));
    for part in &own {
        if let MatrixPlace::Shared { tile, is_transposed } = &part.place {
            let row = match role(part) {
                _ if *is_transposed => "k",
                "A" => "m",
                "B" => "n",
                _ => "row",
            };
            figures.push(tile_figure(runner, role(part), tile, row));
        }
    }
    view! {
        {subject(runner, operation.instruction)}
        <p class="note"><strong>{state}</strong>{format!(", from warp {}{of_block}. ", warp.warp)}{prose(&text)}</p>
        {figures}
    }
    .into_any()
}

/// Where each operand is.
pub fn part_list(runner: Runner, parts: &[MatrixPart]) -> AnyView {
    let entry = |alike: &[MatrixPart]| {
        let own = alike.iter().find(|part| part.block == runner.block.get()).unwrap_or(&alike[0]);
        let both = if alike.len() > 1 { ", in both blocks" } else { "" };
        let text = place(own, &|space, address| runner.name_of(space, address)) + both;
        view! { <dt data-role=role(own)>{role(own)}</dt><dd>{prose(&text)}</dd> }
    };
    view! { <dl class="parts">{parts.chunk_by(|one, next| one.role == next.role).map(entry).collect_view()}</dl> }.into_any()
}

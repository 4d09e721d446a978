//! A card for each role.

use leptos::prelude::*;
use ptxplore_core::anatomy::{Anatomy, Party, Role};

use super::Sheet;
use crate::state::ChosenRole;

/// The duties that a card has room for.
const MOST_DUTIES: usize = 6;

fn chosen(anatomy: &Anatomy, role: &Role) -> ChosenRole {
    let flow = anatomy.flow();
    let is_other = |block: usize| !anatomy.warps_in(block).meets(role.warps);
    let blocks: Vec<_> = (0..flow.blocks().len())
        .filter(|&it| is_other(it) && !flow.blocks()[it].instructions.is_empty())
        .collect();
    let ends = |run: &[usize]| {
        [flow.blocks()[run[0]].instructions.start, flow.blocks()[run[run.len() - 1]].instructions.end - 1]
            .map(|it| flow.instructions()[it])
    };
    ChosenRole {
        label: anatomy.name_warps(role.warps),
        warps: role.warps.iter().collect(),
        others: blocks.chunk_by(|a, b| a + 1 == *b).map(ends).collect(),
    }
}

impl Sheet {
    pub fn roles(&self) -> AnyView {
        let Anatomy { roles, threads, is_block_assumed, .. } = &*self.anatomy;
        let note = is_block_assumed.then(|| view! { <p class="note">{format!("A block of {threads} threads is assumed. A launch would say.")}</p> });
        view! { <div class="roles">{roles.iter().map(|role| self.role(role)).collect_view()}</div>{note} }
            .into_any()
    }

    fn role(&self, role: &Role) -> AnyView {
        let (explorer, is_alone, own) =
            (self.explorer, self.anatomy.roles.len() == 1, StoredValue::new(chosen(&self.anatomy, role)));
        let is_chosen =
            move || explorer.role.read().as_ref().is_some_and(|it| it.warps == own.read_value().warps);
        let first = role.duties.first().and_then(|duty| duty.instructions.nodes.first().copied());
        let choose = move |_| {
            let next = (!is_chosen()).then(|| own.get_value());
            first
                .filter(|_| next.is_some())
                .into_iter()
                .for_each(|id| explorer.select(Some(id), crate::layout::Pane::Details));
            explorer.role.set(next);
        };
        let registers = role.registers.map(|count| format!(" · {count} registers")).unwrap_or_default();
        let title = view! { <strong>{role.name.clone()}</strong>" "<span>{format!("{}{registers}", role.warps)}</span> };
        let duty = |duty: &Party| {
            let who = if duty.warps == role.warps { String::new() } else { format!(" ({})", duty.warps) };
            self.link(
                "duty",
                &duty.instructions.nodes,
                duty.warps,
                format!("{}{who}", duty.activity).into_any(),
            )
        };
        view! {
            <div class="role" data-hue=self.hue(role.warps) style:flex-grow=(2 + role.warps.iter().count()).to_string()>
                {if is_alone { view! { <p>{title}</p> }.into_any() } else { view! {
                    <button title="Dim the code of the other roles" aria-pressed=move || is_chosen().to_string() on:click=choose>{title}</button>
                }.into_any() }}
                <span class="parties">{role.duties.iter().take(MOST_DUTIES).map(duty).collect_view()}</span>
            </div>
        }
        .into_any()
    }
}

//! Each barrier between those who arrive and those who wait.

use leptos::prelude::*;
use ptxplore_core::anatomy::{Barrier, BarrierKind, Warps};

use super::Sheet;

const MOST_BARRIERS: usize = 200;

impl Sheet {
    pub fn barriers(&self) -> AnyView {
        let all = || self.anatomy.barriers.iter().take(MOST_BARRIERS);
        let hands_over = |it: &&Barrier| {
            it.kind == BarrierKind::Mbarrier && it.meaning().is_some()
                || it.arrivals != it.waits && it.kind == BarrierKind::Named
        };
        // Beside a pipeline's handshakes, the rest is detail.
        let (main, rest): (Vec<_>, Vec<_>) =
            all().partition(|it| hands_over(it) || !all().any(|it| hands_over(&it)));
        let list = |barriers: &[&Barrier]| view! { <ul class="handshakes">{barriers.iter().map(|it| self.barrier(it)).collect_view()}</ul> };
        let mut names: Vec<_> = rest.iter().map(|it| it.name.as_str()).collect();
        names.dedup();
        view! {
            {list(&main)}
            {(!rest.is_empty()).then(|| view! { <details><summary>{format!("Also: {}", names.join(", "))}</summary>{list(&rest)}</details> })}
            {(self.anatomy.barriers.len() > MOST_BARRIERS).then(|| view! { <p class="note">{format!("Only the first {MOST_BARRIERS} barriers are shown.")}</p> })}
        }
        .into_any()
    }

    fn barrier(&self, barrier: &Barrier) -> AnyView {
        let parties = barrier.arrivals.iter().chain(&barrier.waits).map(|it| &it.instructions);
        let mut nodes: Vec<_> =
            [&barrier.initialisers].into_iter().chain(parties).flat_map(|it| &it.nodes).copied().collect();
        nodes.sort_unstable();
        nodes.dedup();
        let ring =
            if barrier.offsets.len() > 1 { format!(" × {}", barrier.offsets.len()) } else { String::new() };
        let contents = view! {
            {barrier.meaning().map(|meaning| view! { <strong>{meaning}</strong> })}
            <span>{format!("{}{ring} · {}", barrier.name, barrier.need())}</span>
        };
        let arrow = |is_there: bool| view! { <i class="arrow" hidden=!is_there></i> };
        view! {
            <li>
                <span class="side"><span class="unseen">"arrivals:"</span>{self.parties(&barrier.arrivals)}{arrow(!barrier.arrivals.is_empty())}</span>
                {self.link("gate", &nodes, Warps::default(), contents.into_any())}
                <span class="side">{arrow(!barrier.waits.is_empty())}<span class="unseen">"waits:"</span>{self.parties(&barrier.waits)}</span>
            </li>
        }
        .into_any()
    }
}

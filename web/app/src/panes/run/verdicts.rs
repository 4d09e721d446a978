//! How the buffers of a finished run agree with their expected values.

use leptos::prelude::*;

use super::{
    memory::Presentation,
    runner::{Runner, Sheet},
};
use crate::{jobs::AT_ONCE_MS, widgets::prose::prose};

#[component]
pub fn Verdicts(runner: Runner) -> impl IntoView {
    let subjects = Memo::new(move |_| {
        let machine = runner.machine.read();
        let machine = machine.as_ref().filter(|machine| machine.is_finished())?;
        let subject = |(index, region)| {
            let expected = runner.expected(&region)?;
            Some((index, machine.array(&region, region.element_type), region.name, expected))
        };
        Some(machine.regions(0).into_iter().enumerate().filter_map(subject).collect::<Vec<_>>())
            .filter(|all| !all.is_empty())
    });
    let jobs = runner.explorer.jobs;
    let verdicts = jobs.memo(move || {
        let subjects = subjects.get()?;
        Some(jobs.start("Comparing", AT_ONCE_MS, async move |_, slices| {
            let mut verdicts = Vec::new();
            for (index, array, name, expected) in subjects {
                let Some(task) = expected.comparing(array.clone()) else { continue };
                let comparison = slices.run(task).await;
                verdicts.push((index, comparison.mismatches > 0, comparison.describe(&name, &array)));
            }
            verdicts
        }))
    });
    let verdict = move |&(index, is_wrong, ref sentences): &(usize, bool, String)| {
        let show = move |_| {
            runner.memory.choose(index);
            runner.memory.presentation.set(Presentation::Difference);
            runner.sheet.set(Sheet::Memory);
        };
        view! {
            <div class="fault" data-kind="comparison" data-level=if is_wrong { "error" } else { "right" }>
                <p>{prose(sentences)}</p>
                <span class="sites"><button class="action" on:click=show>"Show"</button></span>
            </div>
        }
    };
    move || verdicts.get().map(|all| all.iter().map(verdict).collect_view())
}

//! The verdicts, held against the expected ones and against what runs do.

use ptxplore_core::{
    Analysis, Document,
    accesses::{Accesses, Grade, Space},
    sim::{Launch, Machine, Options, Until},
};

use crate::support::*;

fn judged(analysis: &Analysis, launch: &Launch) -> Option<std::sync::Arc<Accesses>> {
    let kernel = launched_kernel(analysis, launch);
    analysis.accesses(kernel.node(), launch.setting(kernel).ok()?).finish()
}

#[test]
fn the_patterns_cost_what_their_table_says() {
    for folder in roots().into_iter().map(|root| root.join("accesses")) {
        let analysis = Analysis::new(Document::parse(read(&folder.join("patterns.ptx"))));
        for row in read(&folder.join("EXPECTED.tsv")).lines().skip(1) {
            let [kernel, line, measure, value] = row.split('\t').collect::<Vec<_>>()[..] else {
                panic!("{row}")
            };
            let launch = serde_json::from_str(&read(&folder.join(format!("{kernel}.launch.json")))).unwrap();
            let accesses = judged(&analysis, &launch).unwrap();
            let is_there = |id| analysis.node(id).unwrap().position().line.to_string() == line;
            let verdict = accesses.verdicts().iter().find(|verdict| is_there(verdict.instruction)).unwrap();
            let found = if measure == "ways" { verdict.ways() } else { verdict.sectors() };
            assert_eq!(found.map_or("unknown".into(), |count| count.to_string()), value, "{row}");
        }
    }
}

/// A profile has the worst ways, but only the mean sectors, which warps at the edge of the data pull down.
#[test]
fn verdicts_agree_with_the_profile_of_every_launch() {
    let (mut equal, mut within, mut unknown, mut wrong) = (0, 0, 0, Vec::new());
    for (name, analysis, launch) in launch_cases() {
        let Ok(mut machine) = Machine::new(analysis.module(0).unwrap(), &launch, Options::default()) else {
            continue;
        };
        machine.run(Until::End, 2_000_000);
        let accesses = judged(&analysis, &launch).unwrap();
        for (instruction, profile) in machine.profiles() {
            for verdict in accesses.verdicts_of(instruction).iter().filter(|it| it.grade != Grade::NotJudged)
            {
                let seen = match verdict.space {
                    Some(Space::Shared) => (profile.shared_accesses > 0).then_some(profile.worst_ways.into()),
                    _ => profile.mean_sectors(),
                };
                let Some(seen) = seen else { continue };
                let has_fewer_lanes = profile.mean_lanes() < Some(32.0);
                match verdict.cost.map(|cost| (f64::from(cost.best), f64::from(cost.worst))) {
                    None => unknown += 1,
                    Some((_, worst)) if seen == worst => equal += 1,
                    Some((best, worst)) if seen < worst && (best <= seen || has_fewer_lanes) => within += 1,
                    Some(_) => {
                        let line = analysis.node(instruction).unwrap().position().line;
                        wrong.push(format!("{name}:{line}: {}, but {seen}", verdict.cost_text()));
                    }
                }
            }
        }
    }
    println!("{equal} equal, {within} within, {unknown} unknown");
    assert_eq!(wrong, [""; 0]);
    assert!(equal > 3 * (within + unknown), "{equal} equal, {within} within, {unknown} unknown");
}

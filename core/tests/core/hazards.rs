//! The hazard checker on whole kernels: right ones, faulty ones, and right ones with one instruction removed.

use std::{collections::BTreeMap, env};

use ptxplore_core::{
    Document,
    sim::{Launch, Machine, Options, Until},
};

use crate::{known_misses::sample_name, support::*};

/// The instructions that order accesses, by how they start.
const ORDERING: [&str; 12] = [
    "bar.",
    "barrier.",
    "membar",
    "fence",
    "mbarrier.try_wait",
    "mbarrier.test_wait",
    "cp.async.wait",
    "cp.async.bulk.wait",
    "wgmma.fence",
    "wgmma.wait",
    "tcgen05.wait",
    "tcgen05.fence",
];

fn run(document: &Document, launch: &Launch) -> Machine {
    let mut machine = Machine::new(document.module(0).unwrap(), launch, Options::default()).unwrap();
    machine.run(Until::End, u64::MAX);
    machine
}

fn findings(machine: &Machine) -> Vec<&'static str> {
    machine.fault().into_iter().chain(machine.warnings()).map(|it| it.kind.name()).collect()
}

fn buffers(machine: &Machine) -> Vec<&[u8]> {
    machine.regions(0).iter().filter(|it| it.is_reported).map(|it| machine.bytes(it)).collect()
}

#[test]
fn right_kernels_have_no_hazard() {
    for (name, analysis, launch) in launch_cases().filter(|it| !it.0.contains("/accesses/")) {
        assert_eq!(findings(&run(&analysis, &launch)), [""; 0], "{name}");
    }
}

#[test]
fn faulty_kernels_have_their_kind_of_fault() {
    let folder = roots().pop().unwrap().join("hazards");
    for row in read(&folder.join("EXPECTED.tsv")).lines().skip(1) {
        let [name, kind, ..] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let launch = serde_json::from_str(&read(&folder.join(format!("{name}.launch.json")))).unwrap();
        let found = findings(&run(&Document::parse(read(&folder.join(format!("{name}.bad.ptx")))), &launch));
        assert!(
            found.contains(&kind) || (kind, &found[..]) == ("divergent-barrier", &["deadlock"]),
            "{name}: {found:?}"
        );
    }
}

/// The kernels of `modern` take minutes, and join only if `PTXPLORE_ALL_MUTANTS` is set.
#[test]
fn removing_a_barrier_wait_or_fence_is_reported_unless_it_changes_nothing() {
    let is_wanted = |name: &str| {
        name.contains("/execution/")
            || env::var_os("PTXPLORE_ALL_MUTANTS").is_some() && name.contains("/modern/")
    };
    let (mut counts, mut silent) = (BTreeMap::<_, [usize; 2]>::new(), Vec::new());
    for (name, analysis, launch) in launch_cases().filter(|it| is_wanted(&it.0)) {
        let right = run(&analysis, &launch);
        for (instruction, _) in right.profiles().filter(|(_, profile)| profile.active_lanes > 0) {
            let node = analysis.node(instruction).unwrap();
            let words: Vec<_> =
                node.text().split([' ', '\t', ',', ';']).filter(|it| !it.is_empty()).collect();
            let start = usize::from(words[0].starts_with('@'));
            let Some(&family) = ORDERING.iter().find(|it| words[start].starts_with(**it)) else { continue };
            let stand_in = match family {
                // These do more than order.
                _ if words[start].contains(".red") || words[start].contains(".arrive") => continue,
                "mbarrier.try_wait" | "mbarrier.test_wait" => {
                    format!("setp.eq.u32 {}, 0, 0;", words[start + 1])
                }
                _ => String::new(),
            };
            let mut text = analysis.text().to_owned();
            text.replace_range(node.span().range(), &stand_in);
            let mutant = run(&Document::parse(text), &launch);
            let place = format!("{}:{} {}", sample_name(&name), node.position().line, words[start]);
            let is_reported = !findings(&mutant).is_empty();
            assert!(
                is_reported || buffers(&mutant) == buffers(&right),
                "{place} changes the result in silence"
            );
            counts.entry(family).or_default()[usize::from(is_reported)] += 1;
            silent.extend((!is_reported).then_some(place));
        }
    }
    println!("{}", silent.join("\n"));
    counts
        .iter()
        .for_each(|(family, [silent, reported])| println!("{family}: {reported} reported, {silent} not"));
    assert!(counts["bar."][1] > 4 * counts["bar."][0] || is_wanted("/modern/"), "{counts:?}");
}

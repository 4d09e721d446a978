//! The timeline of a run.

use ptxplore_core::{
    Document,
    sim::{BarKind, Launch, Machine, Options, Timeline, Unit, Until, Worker},
};

use crate::support::*;

fn recorded(ptx: &str, launch: &str) -> (Timeline, Machine) {
    let (document, launch) =
        (Document::parse(fixture(ptx)), serde_json::from_str::<Launch>(&fixture(launch)).unwrap());
    let mut machine = Machine::new(document.module(0).unwrap(), &launch, Options::default()).unwrap();
    machine.run(Until::End, u64::MAX);
    (Timeline::recording(document.module(0).unwrap(), launch, 0, machine.steps()).finish().unwrap(), machine)
}

#[test]
fn arrows_lead_forward_from_producers_to_consumers_and_back() {
    let (timeline, _) =
        recorded("../../public/examples/blackwell.ptx", "../../public/examples/blackwell.launch.json");
    let ends: Vec<_> =
        timeline.arrows.iter().map(|arrow| (timeline.bars[arrow.from], timeline.bars[arrow.to])).collect();
    assert!(ends.iter().all(|(from, to)| from.extent[1] < to.extent[1] && to.kind == BarKind::Wait));
    let count = |from, to| ends.iter().filter(|it| (it.0.track.1, it.1.track.1) == (from, to)).count();
    // Five tiles go through three stages, so the last two wait for room.
    let (copies, products) = (Worker::Unit(Unit::Tma), Worker::Unit(Unit::TensorCore));
    assert_eq!(
        [count(copies, Worker::Warp(5)), count(products, Worker::Warp(4)), count(products, Worker::Warp(0))],
        [5, 2, 1]
    );
    for (index, bar) in timeline.bars.iter().enumerate() {
        let next = timeline.bars[index + 1..].iter().find(|it| it.track == bar.track);
        assert!(next.is_none_or(|next| next.extent[0] >= bar.extent[1]), "{bar:?}");
    }
}

#[test]
fn a_deadlock_and_both_sides_of_a_race_have_their_bars() {
    let case =
        |name: &str| recorded(&format!("hazards/{name}.bad.ptx"), &format!("hazards/{name}.launch.json"));
    let (timeline, machine) = case("producer_first_parity");
    let fault = machine.fault().unwrap();
    let bar = timeline.bars[timeline.bar_of(&fault.site, fault.step).unwrap()];
    assert_eq!((bar.kind, bar.instruction), (BarKind::Stuck, fault.site.instruction));

    let (timeline, machine) = case("ring_released_early");
    let race = &machine.warnings()[0];
    for site in [race.site, race.other.unwrap()] {
        let bar = timeline.bars[timeline.bar_of(&site, race.step).unwrap()];
        assert!(bar.warp == site.warp && bar.kind != BarKind::Wait, "{bar:?}");
    }
}

//! Real resources, occupancy and machine code, against what `./x costs` recorded from NVIDIA's tools.

use std::fs;

use ptxplore_core::{
    Document, Severity,
    cost::{Complaint, Gpu, Linking, RealCost, Sass, Spill},
    intake::binary::{Binary, ImageKind},
    summary::Assembled,
    syntax::ast::Function,
};

use crate::support::*;

fn named<'a>(document: &'a Document, name: &str) -> Function<'a> {
    document.module(0).unwrap().functions().find(|function| function.name() == name).unwrap()
}

fn sass(document: &Document, name: &str, listing: &str) -> Sass {
    Sass::of(named(document, name), &fixture(&format!("cost/{listing}.sass")), None).finish().unwrap()
}

#[test]
fn a_cubin_has_the_figures_of_ptxas_and_of_cuobjdump() {
    for target in ["sm_80", "sm_90a"] {
        let binary = Binary::open(fs::read(fixtures().join(format!("cost/{target}.cubin"))).unwrap())
            .finish()
            .unwrap();
        let cubin = Assembled::of_cubins(binary.images(ImageKind::Cubin).collect()).finish().unwrap();
        let [log, usage] =
            ["log", "usage"].map(|kind| Assembled::read(&fixture(&format!("cost/{target}.{kind}"))));
        for name in ["spill", "calls"] {
            let [cubin, log, usage] =
                [&cubin, &log, &usage].map(|all| Assembled::find(all, name, Some(target)).unwrap());
            let common = |it: &Assembled| (it.target.clone(), it.registers, it.stack, it.shared);
            assert_eq!([common(cubin), common(usage)], [common(log), common(log)], "{name} for {target}");
            assert_eq!(cubin.barriers, log.barriers);
            // A stack with no spills marked in it may be an older toolkit's.
            let spills = if name == "spill" { (log.spill_stores, log.spill_loads) } else { (None, None) };
            assert_eq!((cubin.spill_stores, cubin.spill_loads), spills);
        }
        assert_eq!(Assembled::read(&String::from_iter(cubin.iter().map(Assembled::usage))), cubin);
    }
}

#[test]
fn occupancy_is_that_of_the_toolkits_calculator() {
    for row in fixture("cost/occupancy.tsv").lines().skip(1) {
        let cells: Vec<_> = row.split('\t').collect();
        let [registers, shared, barriers, threads, dynamic, blocks] =
            [1, 2, 3, 4, 5, 6].map(|it| cells[it].parse::<u64>().unwrap());
        let mut kernel = Assembled::default();
        (kernel.registers, kernel.shared, kernel.barriers) = (Some(registers), Some(shared), Some(barriers));
        let found = Gpu::from_name(cells[0]).unwrap().occupancy(&kernel, threads as u32, dynamic).unwrap();
        let limits = String::from_iter(found.limited_by.iter().map(|limit| format!("{limit},")));
        // The calculator adds the barriers last, and keeps the limits that it had found before.
        let is_right = limits == cells[7] || limits == "barriers," && cells[7].ends_with("barriers,");
        assert!(found.blocks == blocks && is_right, "{row}: {found:?}");
        if let Some(fewer) = found.registers_for_more {
            kernel.registers = Some(fewer);
            assert!(
                Gpu::from_name(cells[0]).unwrap().occupancy(&kernel, threads as u32, dynamic).unwrap().blocks
                    > blocks
            );
        }
    }
}

#[test]
fn occupancy_says_what_it_does_not_know() {
    let document = parse_valid(
        ".version 8.0\n.target sm_80\n.extern .shared .b8 pool[];\n.entry k() .reqntid 32, 4 { mov.u32 %r1, pool; }",
    );
    let build = Assembled::read("arch = sm_80\n Function k:\n  REG:168 STACK:0 SHARED:0");
    let cost = |gpu, dynamic| RealCost::of(named(&document, "k"), &build, Gpu::from_name(gpu), None, dynamic);
    let sentence = "19%: 3 blocks with 12 of 64 warps on each SM, limited by registers. More would fit with at most 128 registers.";
    assert_eq!(cost("", 0).occupancy.unwrap().to_string(), sentence);
    assert!(cost("", 0).caveats[0].contains("dynamic shared memory"));
    assert_eq!(cost("a100", 1024).caveats, [""; 0]);
    assert_eq!(cost("RTX4090", 1024).caveats, ["The figures are for sm_80, and those for sm_89 may differ."]);
    assert!(
        cost("", 200_000)
            .occupancy
            .unwrap()
            .to_string()
            .starts_with("No block fits, for lack of shared memory")
    );
}

#[test]
fn machine_code_is_linked_to_its_instructions_wherever_the_function_stands() {
    for above in ["", "// a\n// b\n// c\n"] {
        let document = parse_valid(&format!("{above}{}", fixture("cost/spill.ptx")));
        let spill = sass(&document, "spill", "ptx-lines");
        assert_eq!((spill.linking, spill.target.as_deref()), (Linking::PtxLines, Some("sm_80")));
        for (machine, ptx) in [("LDG", "ld.volatile.global"), ("STS", "st.shared"), ("BAR", "bar.sync")] {
            let lines: Vec<_> =
                spill.lines.iter().filter(|line| line.parts()[1].starts_with(machine)).collect();
            assert!(
                !lines.is_empty()
                    && lines.iter().all(|line| document
                        .node(line.origins[0])
                        .unwrap()
                        .text()
                        .starts_with(ptx)),
                "{machine}"
            );
        }
    }
}

#[test]
fn spills_are_told_from_the_local_memory_of_the_ptx() {
    let document = parse_valid(&fixture("cost/spill.ptx"));
    let count =
        |sass: Sass, wanted| sass.lines.iter().filter(|line| line.spill == Some(wanted)).count() as u64;
    let log = Assembled::read(&fixture("cost/sm_80.log"));
    for listing in ["ptx-lines", "source-lines"] {
        assert_eq!(Some(4 * count(sass(&document, "spill", listing), Spill::Store)), log[0].spill_stores);
        assert_eq!(Some(4 * count(sass(&document, "spill", listing), Spill::Load)), log[0].spill_loads);
    }
    assert!(sass(&document, "calls", "ptx-lines").lines.iter().all(|line| line.spill.is_none()));
    assert_eq!(count(sass(&document, "calls", "no-lines"), Spill::Possible), 2);
}

#[test]
fn a_listing_says_what_its_links_rest_on() {
    let text = fixture("cost/spill.ptx");
    let document = parse_valid(&text);
    let by_source = sass(&document, "spill", "source-lines");
    let barrier = by_source.lines.iter().find(|line| line.text.starts_with("BAR")).unwrap();
    assert_eq!(
        (by_source.linking, document.node(barrier.origins[0]).unwrap().text().get(..8)),
        (Linking::SourceLines, Some("bar.sync"))
    );
    assert_eq!(sass(&document, "calls", "no-lines").linking, Linking::None);

    let edited =
        sass(&parse_valid(&text.replace("\tbar.sync", "\tmembar.gl;\n\tbar.sync")), "spill", "ptx-lines");
    assert!(edited.linking == Linking::Misfit && edited.lines.iter().all(|line| line.origins.is_empty()));
}

#[test]
fn complaints_land_on_their_lines_and_names() {
    let document = Document::parse(".entry big() {\n  foo.b32 a;\n  add.s32 x, y, z;\n}");
    let log = "ptxas /tmp/a b.ptx, line 2; error   : Not a name of any known instruction: 'foo'\n\
        E 12:00 ptxas application ptx input, line 3; warning : Arguments mismatch\n\
        ptxas info    : 0 bytes gmem\n\
        ptxas error   : Entry function 'big' uses too much shared data\n\
        ptxas k.ptx, line 90; error   : Unknown symbol 'q'\n\
        ptxas fatal   : Ptx assembly aborted due to errors";
    let landed = Complaint::read(log).into_iter().map(|it| {
        it.diagnostic(&document, it.line).map(|it| (it.severity, &document.text()[it.span.range()]))
    });
    let expected = [
        Some((Severity::Error, "foo")),
        Some((Severity::Warning, "add.s32 x, y, z;")),
        Some((Severity::Error, "big")),
        None,
    ];
    assert_eq!(Vec::from_iter(landed), expected);
}

#[test]
fn code_that_is_yet_to_be_linked_has_no_reserve_in_its_shared_memory() {
    let kernel = "arch = sm_90\n Function k:\n  REG:24 STACK:0 SHARED:1024\n";
    let shared = |more: &str| Assembled::read(&format!("{kernel}{more}"))[0].shared;
    assert_eq!([shared(""), shared(" Function f:\n  REG:0 STACK:0 SHARED:0\n")], [Some(0), Some(1024)]);
}

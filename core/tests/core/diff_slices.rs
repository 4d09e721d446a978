//! Comparing long texts: in slices, and with no more rows than short ones would get.

use fastrand::Rng;
use ptxplore_core::diff::{self, Part, Status, Status::*};

use crate::support::{in_slices, items, parse_valid};

const COUNT: usize = 10_000;

fn repeated(count: usize, line: impl FnMut(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn kernel(body: &str) -> String {
    format!(".entry k() {{ {body} }}")
}

fn counts(parts: &[Part]) -> [usize; 3] {
    let count =
        |status: Status| parts.iter().flat_map(|part| &part.rows).filter(|row| row.status == status).count();
    [Changed, Removed, Added].map(count)
}

fn between(old: &str, new: &str) -> [usize; 3] {
    counts(&diff::modules(parse_valid(old).module(0), parse_valid(new).module(0)))
}

#[test]
fn every_kind_of_length_is_sliced() {
    let kinds: [fn(usize) -> String; 5] = [
        |to| kernel(&repeated(COUNT, |at| format!("L{at}: bra L{};", (at + to) % COUNT))),
        |by| kernel(&repeated(COUNT, |at| format!("add.s32 %r{}, %r{at}, {};", at + 1, by * COUNT + at))),
        |id| repeated(COUNT / 4, |at| format!(".func f{id}_{at}() {{ ret; }}")),
        |by| format!(".global .u32 g[] = {{ {} 0 }};", repeated(4 * COUNT, |at| format!("{},", at * by))),
        |by| {
            kernel(&format!(
                "T: .branchtargets {} A; A: ret; B:",
                repeated(4 * COUNT, |_| ["A,", "B,"][by].into())
            ))
        },
    ];
    for text in kinds {
        let (old, other) = (parse_valid(&text(0)), parse_valid(&text(1)));
        for (new, is_same) in [(&old, true), (&other, false)] {
            let (parts, slices) = in_slices(diff::comparing_modules(old.module(0), new.module(0)));
            assert!(slices > 20, "{slices} for {:.40}", old.text());
            assert_eq!(counts(&parts) == [0; 3], is_same, "{:.40}", old.text());
            assert!(parts == diff::modules(old.module(0), new.module(0)));
        }
    }
}

#[test]
fn two_functions_are_compared_in_slices() {
    let document =
        parse_valid(&["ret;", "exit;"].map(|last| kernel(&("membar.gl;".repeat(COUNT) + last))).concat());
    let [old, new] = [0, 1].map(|index| items(&document).nth(index).unwrap());
    let (part, slices) = in_slices(diff::comparing_functions(old, new));
    assert!(slices > 20 && counts(&[part]) == [1, 0, 0], "{slices}");
}

#[test]
fn long_insertions_and_far_moves_cost_only_their_own_rows() {
    let mut rng = Rng::with_seed(3);
    let mut random = |count| repeated(count, |_| format!("bar.sync {};", rng.u8(..8)));
    let [a, b, c, d, e] = [2000, 2000, 2000, 1500, 1500].map(&mut random);
    let [changed, removed, added] = between(&format!("{a}{d}{b}{c}"), &format!("{a}{b}{e}{c}"));
    assert!(changed + removed <= 1500 && changed + added <= 1500, "{changed} {removed} {added}");

    let periodic = repeated(3000, |at| format!("bar.sync {};", at % 3));
    let block = repeated(20, |at| format!("nanosleep.u32 {at};"));
    assert_eq!(between(&format!("{block}{periodic}"), &format!("{periodic}{block}")), [0, 20, 20]);
}

#[test]
fn scattered_edits_in_a_long_function_are_a_row_each() {
    let line = |at: usize| format!("add.s32 %r{}, %r{at}, {};", at + 1, at % 7);
    let new = repeated(COUNT, |at| line(at) + if at % 500 == 250 { "add.s32 %x, %r0, 3;" } else { "" });
    assert_eq!(between(&repeated(COUNT, line), &new), [0, 0, COUNT / 500]);
}

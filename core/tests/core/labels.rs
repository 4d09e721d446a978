//! Short labels that tell functions apart.

use std::collections::BTreeSet;

use ptxplore_core::{Document, labelling};

use crate::support::{in_slices, samples};

#[test]
fn a_label_adds_only_what_sets_it_apart() {
    #[rustfmt::skip]
    let groups: &[&[(&str, &str)]] = &[
        &[("saxpy", "saxpy"), ("_Z3sumIfEvPT_", "sum<…>"), ("saxpy", "saxpy"), ("", "")],
        &[("_Z1kIfLi1EEvv", "k<float, 1>"), ("_Z1kIfLi2EEvv", "k<float, 2>"), ("_Z1kIiLi1EEvv", "k<int, …>")],
        &[("_Z1kI1PIiLi64EEfEvv", "k<…, 64, …>"), ("_Z1kI1PIiLi32EEfEvv", "k<…, 32, …>")],
        &[("_Z1kIN2ns1AEEvv", "k<A>"), ("_Z1kIN2ns1BEEvv", "k<B>")],
        &[("_Z1kIN1a1TEEvv", "k<a::T>"), ("_Z1kIN1b1TEEvv", "k<b::T>")],
        &[("f", "f"), ("_Z1fv", "f()"), ("_Z1fi", "f(int)"), ("_Z1fif", "f(int, float)")],
        &[("_ZNK3Box4areaEv", "Box::area"), ("_ZNK4Disc4areaEv", "Disc::area")],
        &[("_ZN3BoxIiE3getEv", "Box<int>::get"), ("_ZN3BoxIfE3getEv", "Box<float>::get")],
        &[("_RINvC7kernels3addfE", "add<f32>"), ("_RINvC7kernels3adddE", "add<f64>")],
        &[("_ZN3BoxD0Ev", "~Box #2"), ("_ZN3BoxD1Ev", "~Box #3"), ("~Box #1", "~Box #1")],
    ];
    for group in groups {
        let (names, labels): (Vec<_>, Vec<_>) =
            group.iter().map(|&(name, label)| (name.into(), label)).unzip();
        assert_eq!(labelling(names).finish(), labels);
    }
}

#[test]
fn real_functions_get_short_distinct_labels() {
    let mut names = BTreeSet::new();
    for (_, text) in samples() {
        let document = Document::parse(text);
        let functions = document.modules().flat_map(|module| module.functions());
        names.extend(functions.map(|it| it.name().to_owned()).filter(|name| name.starts_with("_Z")));
    }
    let labels = labelling(Vec::from_iter(names.clone())).finish();
    assert!(names.len() > 20 && BTreeSet::from_iter(&labels).len() == names.len());
    for (name, label) in names.iter().zip(labels) {
        assert!(label == *name || label.chars().count() <= 150, "{label}");
    }
}

#[test]
fn thousands_of_instances_are_labelled_in_slices() {
    let names = (0..3000).map(|number| format!("_Z1kI{}Li{number}EEvv", "6Policy".repeat(20)));
    let (labels, slices) = in_slices(labelling(names.collect()));
    assert!(slices > 100, "{slices}");
    assert!(labels.iter().enumerate().all(|(number, label)| *label == format!("k<…, {number}>")));
}

#[test]
fn an_abi_tag_is_no_part_of_a_short_name() {
    assert_eq!(ptxplore_core::demangle("_ZN8__main__10mandelbrotB2v1B4cw51Ef").unwrap().short, "mandelbrot");
}

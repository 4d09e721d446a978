//! Fatbins and the containers around them.

use std::{fs, io::Write};

use fastrand::Rng;
use flate2::{Compression, write::GzEncoder};
use ptxplore_core::{
    intake::binary::{Binary, ImageKind, Query},
    limits::{LEAST_UNPACKED_ALLOWANCE, MAX_CONTAINER_DEPTH},
    summary::Assembled,
};

use crate::support::*;

fn bytes(name: &str) -> Vec<u8> {
    fs::read(fixtures().join("intake").join(name)).unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn refusal(bytes: Vec<u8>) -> String {
    Binary::open(bytes).finish().unwrap_err().to_string()
}

/// The member, the target and the kernels of each module.
fn listed(bytes: Vec<u8>) -> Vec<String> {
    let binary = Binary::open(bytes).finish().unwrap();
    let rows = binary.images(ImageKind::Ptx).map(|it| {
        format!("{} {} {:?}", it.member, it.target.as_ref().unwrap(), it.kernels().finish().unwrap())
    });
    rows.collect()
}

#[test]
fn a_wheel_lists_the_modules_of_its_archives_and_its_own() {
    let expected = [
        r#"kernels/lib/libsteps.a/leapfrog.o sm_80 ["_Z8leapfrogPdS_PKddi"]"#,
        r#"kernels/lib/libsteps.a/byte_histogram.o sm_80 ["byte_histogram"]"#,
        r#"kernels/idle.ptx sm_75 ["idle"]"#,
    ];
    assert_eq!(listed(bytes("kernels.whl")), expected);
    assert_eq!(listed(gzip(&bytes("kernels.whl"))), expected);
}

#[test]
fn a_module_in_the_strings_of_a_program_is_found() {
    let program = b"\x7FELF\0.version %d.%d\n.target %s\0\x01junk// mine\n.version 8.0\n.target sm_90a\n// .entry no\n.entry k() { ret; }\n\0\x02";
    assert_eq!(listed(program.to_vec()), [r#" sm_90a ["k"]"#]);
}

#[test]
fn a_module_has_the_figures_of_the_machine_code_beside_it() {
    let binary = Binary::open(bytes("libtwo.so")).finish().unwrap();
    let second = binary.images(ImageKind::Ptx).nth(1).unwrap();
    let figures = Assembled::of_cubins(binary.cubins_beside(&[second]).collect()).finish().unwrap();
    let kernel = &second.kernels().finish().unwrap()[0];
    assert_eq!(
        Vec::from_iter(figures.iter().map(|it| (&it.name, it.target.as_deref().unwrap()))),
        [(kernel, "sm_80"), (kernel, "sm_90")]
    );
}

#[test]
fn what_holds_no_ptx_says_what_it_holds() {
    let message = |bytes| Binary::open(bytes).finish().unwrap().why_no_ptx().unwrap().message;
    assert!(message(bytes("no-ptx.cubin")).contains("only machine code (SASS)"));
    assert!(message(b"\x7FELF and no more".to_vec()).contains("no code for a GPU"));
}

#[test]
fn a_search_takes_targets_members_and_parts_of_names() {
    let rest = Query::new("SM_90 libx.so cub::DeviceScan").beyond(Some("sm_90a"), "lib/libx.so.12");
    assert!(rest.matches("_ZN3cub16DeviceScanKernelEv") && !rest.matches("_ZN3cub18DeviceReduceKernelEv"));
    assert!(!Query::new("sm_80").beyond(Some("sm_90"), "").is_empty());
}

#[test]
fn bombs_and_deep_nesting_are_refused() {
    let megabyte = gzip(&vec![b' '; 1 << 20]);
    assert!(refusal(megabyte.repeat((LEAST_UNPACKED_ALLOWANCE >> 20) + 1)).contains("times its size"));

    // The first entry's size once unpacked.
    let mut fatbin = bytes("zstd.fatbin");
    fatbin[16 + 40..][..8].copy_from_slice(&0x8011_u64.to_le_bytes());
    fatbin[16 + 56..][..8].copy_from_slice(&(1_u64 << 40).to_le_bytes());
    assert!(refusal(fatbin).contains("times its size"));

    let nested = (0..=MAX_CONTAINER_DEPTH).fold(bytes("lz4.fatbin"), |inner, _| gzip(&inner));
    assert!(refusal(nested).contains("nested deeper"));
}

#[test]
fn a_file_that_is_cut_short_is_never_taken_for_a_whole_one() {
    for name in ["lz4.fatbin", "byte_histogram.ptx.gz", "kernels.whl", "libsteps.a", "libtwo.so"] {
        let whole = bytes(name);
        for share in [10, 30, 50, 70, 90] {
            let cut = whole[..whole.len() * share / 100].to_vec();
            let complete = Binary::open(cut.clone()).finish().is_ok().then(|| listed(cut));
            assert!(complete.is_none_or(|modules| modules == listed(whole.clone())), "{name} at {share}%");
        }
    }
}

#[test]
fn damage_gives_an_error_or_text_of_no_more_than_the_stated_size() {
    let mut random = Rng::with_seed(18);
    for name in ["lz4.fatbin", "zstd.fatbin", "kernels.whl", "libsteps.a", "no-ptx.cubin"] {
        for _ in 0..200 {
            let mut damaged = bytes(name);
            for _ in 0..random.usize(1..6) {
                let reach = if random.bool() { 128 } else { damaged.len() };
                damaged[random.usize(..reach)] = random.choice([0, 1, 0x7F, 0xFF]).unwrap();
            }
            let Ok(binary) = Binary::open(damaged).finish() else { continue };
            for image in binary.images(ImageKind::Ptx) {
                assert!(image.unpack().finish().map_or(true, |text| text.len() <= image.size));
            }
            drop(Assembled::of_cubins(binary.images(ImageKind::Cubin).collect()).finish());
        }
    }
}

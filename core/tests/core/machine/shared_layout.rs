//! Where shared variables lie. The offsets are those in the machine code that `ptxas` makes.

use ptxplore_core::sim::FaultKind;

use super::kernel;

/// The address of each variable, modulo 1024.
fn offsets(before: &str, inside: &str, names: &[&str]) -> Vec<u32> {
    let choose = |(index, name)| format!("setp.eq.u32 %p1, %t, {index}; @%p1 mov.u32 %r0, {name};");
    let body = format!(
        "{inside}{} and.b32 %r0, %r0, 1023;",
        names.iter().enumerate().map(choose).collect::<String>()
    );
    kernel(names.len() as u32, &body).after(before).results()
}

#[test]
fn variables_are_packed_in_the_order_of_ptxas() {
    let own = ".shared .align 4 .b8 a[132]; .shared .align 16 .b8 b[1000]; .shared .b8 unnamed[7], c[3]; .shared .align 8 .b8 d[24];";
    assert_eq!(offsets("", own, &["d", "c", "b", "a"]), [0x80, 0x78, 0x90, 0]);
    let module =
        ".shared .align 4 .b8 n[40]; .visible .shared .align 4 .b8 m[20]; .weak .shared .align 4 .b8 w[400];";
    assert_eq!(offsets(module, own, &["a", "n", "m", "w"]), [0x1cc, 0x1a4, 0, 0x14]);
}

#[test]
fn dynamic_memory_follows_them_at_its_own_alignment() {
    let own = ".shared .align 4 .b8 a[132];";
    let [small, large] = [".extern .shared .align 4 .b8 y[];", ".extern .shared .align 128 .b8 z[];"];
    assert_eq!(offsets(&[small, large].concat(), own, &["y", "a"]), [0x90, 0]);
    assert_eq!(offsets(&[large, small].concat(), own, &["y", "a"]), [0x100, 0]);
    assert_eq!(offsets(small, "", &["y"]), [0]);
}

#[test]
fn a_variable_is_no_more_aligned_than_it_says_and_an_overrun_is_still_caught() {
    let fault = |access: &str| {
        let body = format!(
            ".shared .f32 odd[33], wide[256]; st.shared.b32 [odd], 1; st.shared.b32 [wide], 1; {access}"
        );
        kernel(1, &body).fault().kind
    };
    assert_eq!(fault("ld.shared.b64 %rd1, [wide];"), FaultKind::Misaligned);
    assert_eq!(fault("ld.shared.b32 %r1, [odd+132];"), FaultKind::OutOfBounds);
}

#[test]
fn the_most_memory_of_a_block_stays_within_reach_of_a_descriptor() {
    for count in [24, 400] {
        let names: String = (0..count).map(|it| format!(".shared .b32 v{it}; mov.u32 %r1, v{it};")).collect();
        let (body, bytes) = (names + "mov.u32 %r0, rest;", 226 * 1024 - 4 * count);
        let run = kernel(1, &body).after(".extern .shared .align 1024 .b8 rest[];").with_shared_bytes(bytes);
        let start = run.results()[0];
        assert!(start.is_multiple_of(1024) && start + bytes <= 256 * 1024, "{start}");
    }
}

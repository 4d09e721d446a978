//! `ptxplore lift`

use crate::support::*;

#[test]
fn a_module_becomes_a_file_and_a_function_can_be_chosen() {
    let file = "execution/kernels/function_pointers.ptx";
    let (all, one) = (run(&["lift", file]), run(&["lift", "--function", "twice", file]));
    assert_eq!((all.status, one.status), (0, 0));
    assert!(
        all.stdout.contains("extern \"C\" __global__ void function_pointers(")
            && all.stdout.contains("operations[3]")
    );
    assert!(one.stdout.contains("return n0 * 2;") && !one.stdout.contains("operations"), "{}", one.stdout);
    assert_eq!(run(&["lift", "--function", "thrice", file]).status, 2);
}

#[test]
fn a_syntax_error_gives_what_is_known_and_status_1() {
    let run = run_on(&["lift", "-"], &format!("{HEADER}.entry k() {{ bar.sync 0; add.u32 %r1, , ; }}"));
    assert_eq!(run.status, 1);
    assert!(run.stdout.contains("__syncthreads();"), "{run:?}");
}

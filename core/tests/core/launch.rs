//! The launch format: its values, its fills and its messages.

use ptxplore_core::sim::{Argument, Buffer, ElementType, ElementType::*, Fill, Launch};

use crate::support::fixture;

fn shown(buffer: &Buffer) -> String {
    let bytes = buffer.bytes();
    buffer.element_type.elements(&bytes).map(|element| element.to_string()).collect::<Vec<_>>().join(" ")
}

fn scalar(element_type: ElementType, bits: u64) -> Argument {
    Argument::Scalar { element_type, bits }
}

#[test]
fn a_stored_launch_of_version_1_keeps_its_meaning() {
    let launch: Launch = serde_json::from_str(&fixture("storage/launch-v1.json")).unwrap();
    assert_eq!(
        (&*launch.kernel, launch.grid, launch.block, launch.shared_bytes),
        ("everything", [2, 1, 1], [4, 2, 1], 64)
    );
    assert_eq!(launch.args[..3], [scalar(U64, u64::MAX), scalar(S64, 1 << 63), scalar(F32, 0x3dcc_cccd)]);
    let buffers = launch.buffers().into_iter().chain(&launch.variables);
    assert_eq!(
        buffers.map(|buffer| format!("{}: {}", buffer.name, shown(buffer))).collect::<Vec<_>>(),
        [
            "zeros: 0 0 0",
            "ramp: 0 1 2 3",
            "indices: 3 0 0 3 4 3",
            "noise: 3.75 5 -4.25 3 -1.25 2.5",
            "given: 0.1 -0 65504 nan inf -inf nan 0",
            "member: -1 2",
            "table: 5 6",
            "counter: ",
        ]
    );
    assert_eq!(launch.args[8], Argument::Pointer { buffer: "given".into(), byte_offset: 4 });
    let Argument::Struct(members) = &launch.args[9] else { panic!("{:?}", launch.args[9]) };
    assert_eq!(members.iter().map(|member| member.offset).collect::<Vec<_>>(), [0, 8, 16, 24, 40]);

    let written = serde_json::to_string(&launch).unwrap();
    assert!(written.starts_with(r#"{"version":1,"#) && written.contains(r#""value":0.1}"#), "{written}");
    assert_eq!(serde_json::from_str::<Launch>(&written).unwrap(), launch);
}

#[test]
fn floats_are_rounded_once() {
    // Each is just above a tie, and would land on it as an `f64`.
    assert_eq!(F32.parse("1.00000005960464477539062500000001"), Ok(0x3f80_0001));
    assert_eq!(F16.parse("1.00048828125000000000001"), Ok(0x3c01));
    assert_eq!(Bf16.parse("1.00390625000000000000001"), Ok(0x3f81));
    assert_eq!(
        (F16.parse("1.00048828125"), F16.parse("1e-99999999999"), F16.parse("6e-8")),
        (Ok(0x3c00), Ok(0), Ok(1))
    );
    let json = r#"{"block": 1, "args": [{"type": "f32", "value": 7.038531e-26}, {"type": "f64", "value": 2.2250738585072011e-308}]}"#;
    let launch: Launch = serde_json::from_str(json).unwrap();
    assert_eq!(launch.args, [scalar(F32, 0x15ae_43fd), scalar(F64, 0x000f_ffff_ffff_ffff)]);
}

#[test]
fn what_is_shown_parses_back() {
    let mut rng = fastrand::Rng::with_seed(1);
    for &element_type in ElementType::ALL {
        for _ in 0..2000 {
            let bits = rng.u64(..) >> (64 - 8 * element_type.size());
            let text = element_type.show(bits);
            assert!(
                text == "nan" || element_type.parse(&text) == Ok(bits),
                "{element_type} {bits:#x}: {text}"
            );
        }
    }
    assert_eq!(
        [F16.show(0x3555), Bf16.show(0x4049), F32.show(1), S8.show(0x80)],
        ["0.3333", "3.14", "1e-45", "-128"]
    );
}

#[test]
fn a_ramp_starts_again_where_its_type_stops_counting() {
    for (element_type, period) in [(U8, 256), (S8, 128), (Bf16, 256), (F16, 2048)] {
        let text = shown(&Buffer::new("ramp", element_type, period + 2, Fill::Ramp));
        assert!(text.ends_with(&format!(" {} {} 0 1", period - 2, period - 1)), "{element_type}");
    }
}

#[test]
fn a_mistake_is_named_with_its_place() {
    let of_launch = |json: &str| serde_json::from_str::<Launch>(json).unwrap_err().to_string();
    for (json, message) in [
        (
            r#"{"clusters": 2, "version": 2}"#,
            "this launch has version 2, and this release reads only version 1",
        ),
        (r#"{"block": 1, "gird": 2}"#, "unknown field `gird`; did you mean `grid`?"),
        (r#"{"block": 1, "block": 2}"#, "`block` is given twice"),
        (r#"{"block": [4, 0]}"#, "`block[1]`: a size is at least 1"),
        (r#"{"block": [1, 1, 1, 1]}"#, "`block`: expected one to three sizes, for x, y and z"),
        ("{}", "`block` is missing"),
        ("[]", "expected an object"),
    ] {
        assert_eq!(of_launch(json), message);
    }
    let byte = r#"{"buffer": "x", "type": "u8", "len": 1}"#;
    for (args, start) in [
        (
            r#"{"buffer": "x", "type": "u8", "data": [1, 256]}"#,
            "`args[0].data[1]`: `256` does not fit `u8`, a whole number from 0 to 255",
        ),
        (r#"{"type": "s32", "value": 1.5}"#, "`args[0].value`: `1.5` does not fit `s32`"),
        (
            r#"{"type": "u64", "value": 9007199254740993.0}"#,
            "`args[0].value`: `9.007199254740992e15` does not fit",
        ),
        (r#"{"type": "f16", "value": 65520}"#, "`args[0].value`: `65520` is too large for `f16`"),
        (r#"{"type": "f32", "value": null}"#, "`args[0].value`: expected a number"),
        (r#"{"type": "float", "value": 1}"#, "`args[0].type`: unknown type `float`; expected `u8`, "),
        (r#"{"buffer": "x", "type": "u8"}"#, "`args[0]`: a buffer needs `len` or `data`"),
        (
            r#"{"buffer": "x", "type": "u8", "len": 1, "data": [1, 2]}"#,
            "`args[0]`: `x` has 2 values, but its length is 1",
        ),
        (
            r#"{"buffer": "x", "type": "u8", "len": 1, "seed": 2}"#,
            "`args[0]`: `seed` needs the fill `random`",
        ),
        (
            r#"{"buffer": "x", "type": "f64", "len": 18446744073709551615}"#,
            "`args[0]`: `x` has 18446744073709551615 elements",
        ),
        (&format!(r#"{byte}, {{"struct": [{byte}]}}"#), "`args[1].struct[0]`: the name `x` is used twice"),
        (&format!(r#"{byte}, {{"pointer": "x", "byte_offset": 2}}"#), "`args[1]`: the offset 2 is past"),
        (r#"{"pointer": "x"}"#, "`args[0]`: no argument has a buffer named `x`"),
        (
            &format!(r#"{{"struct": [{byte}, {{"offset": 4, "pointer": "x"}}]}}"#),
            "`args[0]`: the members at offsets 0 and 4 overlap",
        ),
        ("3", "`args[0]`: expected an object with `value`, "),
    ] {
        let message = of_launch(&format!(r#"{{"block": 1, "args": [{args}]}}"#));
        assert!(message.starts_with(start), "{message}");
    }
}

//! The launch format: its values, its fills and its messages.

use ptxplore_core::sim::{
    Argument, Buffer, ElementType, ElementType::*, Fill, Launch, LaunchPart, Machine, Member, Options,
};

use crate::support::{fixture, parse_valid};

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
fn numbers_are_read_as_cuda_and_ptx_write_them() {
    for (element_type, text, shown) in [
        (F32, "7.0f", "7"),
        (F32, "1.f", "1"),
        (F32, "-.5F", "-0.5"),
        (F16, ".5", "0.5"),
        (F32, "1e-3f", "0.001"),
        (F64, "0.1f", "0.10000000149011612"),
        (F32, "+3", "3"),
        (F32, "10u", "10"),
        (F32, "inf", "inf"),
        (F32, "-INF", "-inf"),
        (F32, "0f3F800000", "1"),
        (F64, "0f3FC00000", "1.5"),
        (Bf16, "0fFF800000", "-inf"),
        (F32, "0d4000000000000000", "2"),
        (F32, "0x1f", "4.3e-44"),
        (U32, "0x1f", "31"),
        (U32, "0xFFu", "255"),
        (U32, "10u", "10"),
        (U32, "0u", "0"),
        (U64, "10ULL", "10"),
        (S64, "-3ll", "-3"),
        (S32, "+3", "3"),
    ] {
        assert_eq!(
            element_type.parse(text).map(|bits| element_type.show(bits)).as_deref(),
            Ok(shown),
            "{text}"
        );
    }
    assert_eq!(F32.parse("0f7FC00001"), Ok(0x7fc0_0001));
    for (element_type, text, why) in [
        (F32, "1,5", "has a comma: write `1.5`"),
        (F32, "1,000", "has a comma: write `1.000` or `1000`"),
        (U32, "1,000", "has a comma: write `1000`"),
        (U8, "1,5", "does not fit `u8`, a whole number from 0 to 255"),
        (F32, "1,2,3", "is not a number"),
        (F32, "0f3F80", "needs 8 hexadecimal digits after `0f`"),
        (F32, "1.5u", "is not a number"),
        (F32, "inff", "is not a number"),
        (F32, "f", "is not a number"),
        (F32, "u", "is not a number"),
        (F64, "1e39f", "is too large for `f32`"),
        (F16, "1e5f", "is too large for `f16`"),
        (U8, "7.0f", "does not fit `u8`, a whole number from 0 to 255"),
        (U8, "0f00000001", "does not fit `u8`, a whole number from 0 to 255"),
        (S32, "-1u", "is both negative and unsigned"),
        (U32, "010u", "is octal in C: write it in decimal, with no leading zero"),
    ] {
        assert_eq!(element_type.parse(text).unwrap_err().message, format!("`{text}` {why}"));
    }
}

#[test]
fn a_launch_that_does_not_fit_says_why_and_where() {
    let document = parse_valid(
        ".version 8.0 .target sm_80 .address_size 64 .global .u32 total;
         .entry k(.param .u32 n, .param .align 8 .b8 pair[16]) .maxntid 128 { ret; }",
    );
    let module = document.module(0).unwrap();
    let kernel = module.functions().next().unwrap();
    fn pair(names: [&str; 2], len: u64) -> Argument {
        let buffer = |name| Argument::Buffer(Buffer::new(name, U8, len, Fill::Zeros));
        Argument::Struct(vec![Member::new(0, buffer(names[0])), Member::new(8, buffer(names[1]))])
    }
    fn variable(name: &str, len: u64) -> Buffer {
        Buffer::new(name, U32, len, Fill::Zeros)
    }
    let mut good = Launch::new("k");
    (good.args, good.variables) = (vec![scalar(U32, 1), pair(["a", "b"], 1)], vec![variable("total", 1)]);
    assert_eq!(good.check_fit(kernel), Ok(()));

    let argument = |path: &[usize]| LaunchPart::Argument(path.into());
    type Change = fn(&mut Launch);
    let cases: [(Change, _, _, _); 14] = [
        (|it| drop(it.args.pop()), argument(&[]), "takes 2 arguments, but the launch gives 1", false),
        (|it| it.args[0] = scalar(F64, 0), argument(&[0]), "`n` has 4 bytes, but its argument has 8", false),
        (|it| it.args[0] = pair(["c", "d"], 1), argument(&[0]), "its argument has 16", false),
        (|it| it.args[1] = pair(["a", "a"], 1), argument(&[1, 1]), "`a` is used twice", true),
        (|it| it.args[1] = pair(["a", "b"], 1 << 40), argument(&[1, 0]), "at most 256 MiB", true),
        (|it| it.args[1] = pair(["a", "b"], 200 << 20), argument(&[1, 1]), "global memory is limited", true),
        (|it| it.block[1] = 0, LaunchPart::Block, "at least 1", true),
        (|it| it.block[0] = 2048, LaunchPart::Block, "over the limit of 1024", true),
        (|it| it.block[0] = 129, LaunchPart::Block, "`.maxntid` allows 128", true),
        (|it| it.grid[2] = 0, LaunchPart::Grid, "at least 1", true),
        (|it| it.grid = [u32::MAX; 3], LaunchPart::Grid, "the launch has more than", true),
        (|it| it.shared_bytes = 1 << 20, LaunchPart::SharedBytes, "bytes of shared memory", true),
        (|it| it.variables.push(variable("k", 1)), LaunchPart::Variable(1), "no `.global` or `.const`", true),
        (
            |it| it.variables[0].len = 2,
            LaunchPart::Variable(0),
            "has 4 bytes, but the launch gives it 8",
            true,
        ),
    ];
    for (change, part, words, fits) in cases {
        let mut launch = good.clone();
        change(&mut launch);
        let error = launch.check_fit(kernel).unwrap_err();
        assert!(error.message.contains(words), "{error}");
        assert_eq!((error.part(), launch.fits(kernel)), (Some(&part), fits), "{error}");
        assert_eq!(Machine::new(module, &launch, Options::default()).unwrap_err(), error);
    }

    good.kernel = "j".into();
    let errors =
        [good.check_fit(kernel).unwrap_err(), Machine::new(module, &good, Options::default()).unwrap_err()];
    assert!(errors.iter().all(|error| error.part() == Some(&LaunchPart::Kernel)) && !good.fits(kernel));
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
        (r#"{"buffer": "x", "type": "u8"}"#, "`args[0]`: a buffer needs `len`, `shape`, `data` or `file`"),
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
        (r#"{"pointer": "x"}"#, "`args[0]`: the launch has no buffer named `x`"),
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

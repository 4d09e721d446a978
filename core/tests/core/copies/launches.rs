//! Clusters, tensor maps and stored pointers in a launch.

use ptxplore_core::sim::{Argument, Im2colMode, Launch, LaunchPart, Swizzle, TensorType};
use serde_json::{Value, json};

use crate::support::{fixture, parse_valid};

fn error(launch: Value) -> String {
    serde_json::from_value::<Launch>(launch).unwrap_err().to_string()
}

#[test]
fn a_stored_launch_with_tensor_maps_keeps_its_meaning() {
    let launch: Launch = serde_json::from_str(&fixture("storage/launch-v1-tensor-maps.json")).unwrap();
    let names: Vec<_> = launch.buffers().iter().map(|buffer| (&*buffer.name, buffer.len)).collect();
    assert_eq!(
        (launch.cluster, &names[..]),
        (Some([2, 1, 1]), &[("a", 512), ("list", 25), ("images", 4096)][..])
    );
    let [Argument::TensorMap(tiled), Argument::Struct(members), Argument::Buffer(list)] = &launch.args[..]
    else {
        panic!("{:?}", launch.args)
    };
    assert_eq!(
        (tiled.element_type, tiled.layout.swizzle, tiled.start()),
        (None, Swizzle::Bytes64, Some(("a", 0)))
    );
    assert_eq!(members.iter().map(|member| member.offset).collect::<Vec<_>>(), [0, 64, 192]);
    let Argument::TensorMap(pixels) = &members[1].value else { panic!("{members:?}") };
    let (layout, im2col) = (&pixels.layout, pixels.layout.im2col.as_ref().unwrap());
    assert_eq!((pixels.element_type, layout.swizzle), (Some(TensorType::Tf32), Swizzle::Bytes128Atom32));
    assert_eq!((im2col.mode, &im2col.lower[..], layout.fills_with_nan), (Im2colMode::W, &[-1][..], true));
    assert_eq!(list.stored.iter().map(|member| member.offset).collect::<Vec<_>>(), [8, 64]);
    assert_eq!(list.bytes()[24 * 8], 9);

    let written = serde_json::to_string(&launch).unwrap();
    assert!(written.starts_with(r#"{"version":1,"#) && written.contains(r#""swizzle":64"#), "{written}");
    assert_eq!(serde_json::from_str::<Launch>(&written).unwrap(), launch);
}

#[test]
fn a_map_is_checked_as_the_driver_checks_it() {
    let pixels = |im2col| json!({"dims": [8, 4, 4, 2], "strides": [32, 128, 512], "im2col": im2col});
    for (fields, words) in [
        (json!({"dims": []}), "1 to 5 dimensions, not 0"),
        (json!({"dims": [8, 0]}), "`dims[1]` is 0"),
        (json!({"dims": [u64::MAX, 1]}), "must be from 1 to 4294967296"),
        (json!({"strides": [32, 32]}), "`strides` needs 1 number, not 2"),
        (json!({"strides": [40]}), "a multiple of 16"),
        (json!({"strides": [1u64 << 40]}), "below 2⁴⁰"),
        (json!({"box": [u32::MAX, 1]}), "must be from 1 to 256"),
        (json!({"box": [3, 1]}), "12 bytes, which is not a multiple of 16"),
        (json!({"box": [16, 1], "swizzle": 32}), "more than its swizzle's 32"),
        (json!({"swizzle": 96}), "unknown swizzle `96`"),
        (json!({"element_strides": [1, 9]}), "must be from 1 to 8"),
        (json!({"interleave": 16}), "at least 3 dimensions"),
        (json!({"type": "u32", "outside": "nan"}), "has no NaN"),
        (json!({"type": "b6x16_p32"}), "`dims[0]` must be a multiple of 128"),
        (json!({"memory": {"type": "u64", "value": 0}}), "must be a buffer or a pointer"),
        (json!({"memory": {"pointer": "x", "byte_offset": 8}}), "address is not a multiple of 16"),
        (
            json!({"memory": {"pointer": "y"}}),
            "`args[0].tensor_map.memory`: the launch has no buffer named `y`",
        ),
        (json!({"stride": [32]}), "did you mean `strides`?"),
        (pixels(json!({"lower": [0], "upper": [0]})), "`lower` needs 2 numbers"),
        (pixels(json!({"lower": [i32::MIN, 0], "upper": [0, 0]})), "must be from -128 to 127"),
        (pixels(json!({"lower": [2, 0], "upper": [-2, 0]})), "no pixel lies between"),
        (pixels(json!({"mode": "w", "lower": [0], "upper": [0]})), "needs the swizzle 64"),
    ] {
        let mut map = json!({"memory": {"pointer": "x"}, "dims": [8, 4], "strides": [32], "box": [8, 2]});
        map.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let buffers = json!([{"buffer": "x", "type": "f32", "len": 256}]);
        let message = error(json!({"block": 1, "args": [{"tensor_map": map}], "buffers": buffers}));
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn what_a_buffer_stores_is_checked() {
    let map = |memory| json!({"tensor_map": {"memory": memory, "dims": [2], "box": [2]}});
    for (element_type, data, words) in [
        ("u32", json!([{"pointer": "x"}]), "`buffers[0].data[0]`: only a buffer of `u64`"),
        ("u64", json!([0, {"pointer": "y"}]), "at element 1 of `x`: the launch has no buffer named `y`"),
        ("u64", json!([{"pointer": "x", "byte_offset": 9}]), "the offset 9 is past"),
        ("u64", json!([0, map(json!({"pointer": "x"}))]), "a multiple of 8 elements"),
        ("u64", json!([map(json!({"buffer": "y", "type": "u64", "len": 2}))]), "must be a pointer"),
    ] {
        let message =
            error(json!({"block": 1, "buffers": [{"buffer": "x", "type": element_type, "data": data}]}));
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn the_launch_and_the_kernel_agree_on_a_cluster() {
    let cluster = LaunchPart::Cluster;
    for (directives, given, expected) in [
        ("", None, Ok(None)),
        (".explicitcluster .maxclusterrank 4", Some([2, 2, 1]), Ok(Some([2, 2, 1]))),
        (".explicitcluster .reqnctapercluster 4, 2", None, Ok(Some([4, 2, 1]))),
        (".reqntid 1 .reqnctapercluster 2 .blocksareclusters", None, Ok(Some([2, 1, 1]))),
        (".explicitcluster", None, Err((&cluster, "needs a `cluster`"))),
        (".reqnctapercluster 2", Some([4, 1, 1]), Err((&cluster, "needs a cluster of 2 × 1 × 1"))),
        (".maxclusterrank 2", Some([2, 2, 1]), Err((&cluster, "allows 2 blocks"))),
        ("", Some([u32::MAX; 3]), Err((&cluster, "over the limit of 16"))),
        ("", Some([1, 0, 1]), Err((&cluster, "at least 1"))),
        (".reqnctapercluster 3", None, Err((&LaunchPart::Grid, "whole clusters of 3 × 1 × 1"))),
    ] {
        let document = parse_valid(&format!(".version 9.0 .target sm_90 .entry k() {directives} {{ ret; }}"));
        let kernel = document.module(0).unwrap().functions().next().unwrap();
        let mut launch = Launch::new("k");
        (launch.grid, launch.cluster) = ([8, 2, 1], given);
        match expected {
            Ok(shape) => assert_eq!(launch.cluster_shape(kernel), Ok(shape)),
            Err((part, words)) => {
                let error = launch.check_fit(kernel).unwrap_err();
                assert!(error.part() == Some(part) && error.message.contains(words), "{error:?}");
            }
        }
    }
}

//! The page's examples, run with their launches and compared with host arithmetic.

use std::ops::Range;

use ptxplore_core::sim::Launch;
use serde_json::{Value, json};

use crate::support::{read_json, repository, run};

#[test]
fn every_example_runs_cleanly_and_gives_what_the_host_computes() {
    let folder = repository().join("public/examples");
    for example in read_json(folder.join("index.json")).as_array().unwrap() {
        let id = example["id"].as_str().unwrap();
        let [ptx, launch] =
            ["ptx", "launch.json"].map(|ending| format!("{}/{id}.{ending}", folder.display()));
        let result = run(&["run", &ptx, "--launch", &launch, "--format", "json"]);
        assert_eq!((result.status, result.stderr.as_str()), (0, ""), "{id}");

        let (report, (name, wanted)) = (result.json(), answer(id, &read_json(launch)));
        let got: Vec<_> =
            report["buffers"][name].as_array().unwrap().iter().map(|value| value.as_f64().unwrap()).collect();
        assert_eq!(got, wanted, "{id}");
        assert_eq!(report["printed"], json!(if id == "calls" { "pixel 3 is not a number\n" } else { "" }));
    }
}

/// The name of an example's result, and its value. The inputs are so small that no sum is rounded.
fn answer(id: &str, json: &Value) -> (&'static str, Vec<f64>) {
    let launch: Launch = serde_json::from_value(json.clone()).unwrap();
    let inputs: Vec<Vec<f64>> = (launch.buffers().iter())
        .map(|buffer| {
            buffer
                .element_type
                .elements(&buffer.bytes())
                .map(|each| each.to_string().parse().unwrap())
                .collect()
        })
        .collect();
    let scalar = |index: usize| json["args"][index]["value"].as_u64().unwrap() as usize;
    let (first, second, n) = (&inputs[0], &inputs[1], scalar(0));
    let each = |range: Range<usize>, value: &dyn Fn(usize) -> f64| range.map(value).collect::<Vec<_>>();
    let sum = |term: &dyn Fn(usize) -> f64| (0..n).map(term).sum::<f64>();
    match id {
        "saxpy" => ("y", each(0..n, &|i| scalar(1) as f64 * first[i] + second[i])),
        "vector_add" => ("sum", each(0..4 * n, &|i| first[i] + second[i])),
        "block_sum" => ("sums", first.chunks(256).map(|run| run.iter().sum()).collect()),
        "warp_sum" => ("sums", first.chunks(32).map(|run| run.iter().sum()).collect()),
        "histogram" => ("counts", each(0..256, &|bin| sum(&|i| (first[i] == bin as f64).into()))),
        "transpose" => ("out", each(0..first.len(), &|i| first[i % n * scalar(1) + i / n])),
        "matmul" => ("c", each(0..n * n, &|i| sum(&|k| first[i / n * n + k] * second[k * n + i % n]))),
        "calls" => {
            let level = |value: f64| {
                if value.is_nan() { 0.0 } else { (255.0 * value.clamp(0.0, 1.0)).round_ties_even() }
            };
            ("levels", each(0..n, &|i| level(first[(i + scalar(1)).min(n - 1)])))
        }
        "async_copy" => {
            ("out", first.chunks(4 * 128).flat_map(|tile| tile.chunks(4).rev()).flatten().copied().collect())
        }
        "tensor_cores" => ("c", each(0..16 * 8, &|i| sum(&|k| first[i / 8 * n + k] * second[i % 8 * n + k]))),
        "hopper" | "blackwell" => (
            "c",
            each(0..first.len() / n * 32, &|i| sum(&|k| first[i / 32 * n + k] * second[i % 32 * n + k])),
        ),
        _ => panic!("the example {id} needs an answer here"),
    }
}

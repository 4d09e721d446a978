//! Bulk and tensor copies, against calculations that go element by element.

mod bulk;
mod faults;
mod launches;
mod maps;
mod reductions;
mod reference;
mod tensors;

use ptxplore_core::sim::{Fault, Launch, Machine, Options, Status, Until};
use serde_json::{Value, json};

use crate::support::parse_valid;

/// The size of the shared variable `tile`, and of the buffers `in` and `out`.
const TILE_BYTES: usize = 1 << 15;

const LOAD: &str = "shared::cluster.global.mbarrier::complete_tx::bytes";
const STORE: &str = "global.shared::cta.bulk_group";
const AWAIT_STORES: &str = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;";

/// A kernel that starts with the addresses `%map`, `%in` and `%out`, its block's `%rank`, and in each block an
/// mbarrier `full` that waits for one arrival. `%p0` is true in the first block.
struct Kernel {
    header: &'static str,
    body: String,
    launch: Value,
}

fn kernel(body: impl Into<String>) -> Kernel {
    let launch = json!({"block": 1, "args": [
        {"struct": []},
        {"buffer": "in", "type": "u8", "len": TILE_BYTES, "fill": "random", "seed": 1},
        {"buffer": "out", "type": "u8", "len": TILE_BYTES, "fill": "random", "seed": 2},
    ]});
    Kernel { header: ".version 9.2\n.target sm_100a", body: body.into(), launch }
}

/// Code that waits until this many bytes have arrived.
fn await_bytes(bytes: usize) -> String {
    format!(
        "{{ mbarrier.arrive.expect_tx.shared.b64 %rd9, [full], {bytes};
         WAIT: mbarrier.try_wait.shared.b64 %p9, [full], %rd9; @!%p9 bra WAIT; }}"
    )
}

/// Code that fills the start of the tile from `in`.
fn fill_tile(bytes: usize) -> String {
    format!("cp.async.bulk.{LOAD} [tile], [%in], {bytes}, [full]; {}", await_bytes(bytes))
}

/// Code that copies some of the tile to `out`, after as much for each block of a lower rank.
fn save_tile(offset: usize, bytes: usize) -> String {
    format!(
        "mad.wide.u32 %rd8, %rank, {bytes}, %out;
         cp.async.bulk.{STORE} [%rd8], [tile + {offset}], {bytes}; {AWAIT_STORES}"
    )
}

/// What a buffer of the launch starts with.
fn initial(kernel: &Kernel, name: &str) -> Vec<u8> {
    let launch: Launch = serde_json::from_value(kernel.launch.clone()).unwrap();
    launch.buffers().into_iter().find(|buffer| buffer.name == name).unwrap().bytes()
}

fn contents(machine: &Machine, name: &str) -> Vec<u8> {
    machine.bytes(machine.regions(0).iter().find(|region| region.name == name).unwrap()).to_vec()
}

impl Kernel {
    /// The map's tensor is in `out`, unless it says otherwise.
    fn with_map(mut self, mut map: Value) -> Self {
        map.as_object_mut().unwrap().entry("memory").or_insert(json!({"pointer": "out"}));
        self.launch["args"][0] = json!({"tensor_map": map});
        self
    }

    fn with(mut self, field: &str, value: Value) -> Self {
        self.launch[field] = value;
        self
    }

    fn on_newest_target(self) -> Self {
        Self { header: ".version 9.4\n.target sm_107f", ..self }
    }

    fn in_cluster(self, blocks: u32) -> Self {
        self.with("grid", json!(blocks)).with("cluster", json!(blocks))
    }

    /// Gives `in` and `out` these elements.
    fn with_data(mut self, element_type: &str, given: Value, old: Value) -> Self {
        self.launch["args"][1] = json!({"buffer": "in", "type": element_type, "data": given});
        self.launch["args"][2] = json!({"buffer": "out", "type": element_type, "data": old});
        self
    }

    fn start(&self) -> Machine {
        let text = format!(
            "{}\n.address_size 64
             .const .align 64 .b8 constant_map[128];
             .entry k(.param .align 64 .b8 map[128], .param .u64 in, .param .u64 out) {{
               .shared .align 1024 .b8 tile[{TILE_BYTES}]; .shared .align 8 .b64 full;
               .reg .b64 %map, %in, %out, %rd<10>; .reg .b32 %rank, %r<10>; .reg .b16 %h<4>; .reg .pred %p<10>;
               cvta.param.u64 %map, map; ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
               mov.u32 %rank, %cluster_ctarank; setp.eq.u32 %p0, %rank, 0;
               mov.u32 %r0, %tid.x; setp.eq.u32 %p1, %r0, 0; @%p1 mbarrier.init.shared.b64 [full], 1;
               fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;
               {}
               barrier.cluster.arrive; barrier.cluster.wait;
             }}",
            self.header, self.body
        );
        println!("{text}\n// {}", self.launch);
        let launch = serde_json::from_value(self.launch.clone()).unwrap();
        Machine::new(parse_valid(&text).module(0).unwrap(), &launch, Options::default()).unwrap()
    }

    fn finish(&self) -> Machine {
        let mut machine = self.start();
        assert_eq!(machine.run(Until::End, 100_000), Status::Finished, "{:?}", machine.fault());
        machine
    }

    /// The bytes of `out`, after a run with no warning.
    fn output(&self) -> Vec<u8> {
        let machine = self.finish();
        assert_eq!(machine.warnings(), []);
        contents(&machine, "out")
    }

    fn fault(&self) -> Fault {
        let mut machine = self.start();
        assert_eq!(machine.run(Until::End, 100_000), Status::Faulted);
        machine.fault().unwrap().clone()
    }
}

/// Names the first byte that differs, where `assert_eq` would print them all.
#[track_caller]
fn assert_same(found: &[u8], expected: &[u8]) {
    let first = (0..expected.len()).find(|&index| found[index] != expected[index]);
    assert_eq!(first.map(|index| (index, found[index], expected[index])), None);
}

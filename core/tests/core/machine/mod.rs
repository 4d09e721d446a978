//! The interpreter, on kernels written for each behaviour.

mod calls;
mod clusters;
mod counts;
mod deadlocks;
mod events;
mod faults;
mod forms;
mod hazards;
mod history;
mod mbarriers;
mod memory;
mod narrow_floats;
mod registers;
mod schedule;
mod shared_layout;
mod stops;
mod warnings;

use ptxplore_core::{
    Document,
    isa::resolve,
    sim::{
        Argument, Buffer, ElementType, Fault, FaultKind, Fill, Launch, LaunchError, Machine, Options, Status,
        Support, Until, support,
    },
    syntax::ast::Instruction,
};

use crate::support::{guessed_launch, samples};

/// A kernel whose threads each start with `%t`, their index in the block, and `%out`, the address of their
/// word of the buffer `out`. At the label `END` they store `%r0` there.
#[derive(Clone, Copy)]
struct Kernel<'a> {
    header: &'a str,
    before: &'a str,
    body: &'a str,
    blocks: u32,
    cluster: Option<[u32; 3]>,
    threads: u32,
    shared_bytes: u32,
    options: Options,
}

fn kernel(threads: u32, body: &str) -> Kernel<'_> {
    let header = ".version 8.8 .target sm_90";
    Kernel {
        header,
        before: "",
        body,
        blocks: 1,
        cluster: None,
        threads,
        shared_bytes: 0,
        options: Options::default(),
    }
}

impl<'a> Kernel<'a> {
    fn after(self, before: &'a str) -> Self {
        Self { before, ..self }
    }

    fn blocks(self, blocks: u32) -> Self {
        Self { blocks, ..self }
    }

    fn in_clusters_of(self, blocks: u32) -> Self {
        Self { cluster: Some([blocks, 1, 1]), ..self }
    }

    fn with_header(self, header: &'a str) -> Self {
        Self { header, ..self }
    }

    fn with_shared_bytes(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }

    fn with_history(mut self) -> Self {
        self.options.keep_history = true;
        self
    }

    /// The body starts on line 2.
    fn document(self) -> Document {
        Document::parse(format!(
            "{} .address_size 64 {} .entry k(.param .u64 out) {{ \
             .reg .b32 %t, %r<10>; .reg .b64 %out, %rd<10>; .reg .pred %p<10>; \
             mov.u32 %t, %tid.x; mov.u32 %r0, %ctaid.x; mad.lo.u32 %r0, %r0, {}, %t; \
             ld.param.u64 %out, [out]; mad.wide.u32 %out, %r0, 4, %out; mov.u32 %r0, 0;\n{}\n\
             END: st.global.u32 [%out], %r0; ret; }}",
            self.header,
            self.before.replace('\n', " "),
            self.threads,
            self.body
        ))
    }

    fn try_start(self) -> Result<Machine, LaunchError> {
        let mut launch = Launch::new("k");
        (launch.grid[0], launch.block[0], launch.shared_bytes) =
            (self.blocks, self.threads, self.shared_bytes);
        launch.cluster = self.cluster;
        let len = u64::from(self.blocks * self.threads);
        launch.args.push(Argument::Buffer(Buffer::new("out", ElementType::U32, len, Fill::Zeros)));
        Machine::new(self.document().module(0).unwrap(), &launch, self.options)
    }

    fn start(self) -> Machine {
        self.try_start().unwrap()
    }

    fn finish(self) -> Machine {
        let mut machine = self.start();
        assert_eq!(machine.run(Until::End, u64::MAX), Status::Finished, "{:?}", machine.fault());
        machine
    }

    /// What each thread stored, in a run with no warning.
    fn results(self) -> Vec<u32> {
        let machine = self.finish();
        assert_eq!(machine.warnings(), []);
        words(&machine)
    }

    fn fault(self) -> Fault {
        let mut machine = self.start();
        assert_eq!(machine.run(Until::End, u64::MAX), Status::Faulted);
        machine.fault().unwrap().clone()
    }
}

fn words(machine: &Machine) -> Vec<u32> {
    let bytes = machine.bytes(&machine.regions(0)[0]);
    bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

fn each(threads: u32, value: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..threads).map(value).collect()
}

#[test]
fn a_kernel_runs_without_its_register_declarations() {
    let document = Document::parse(
        ".version 8.0 .target sm_80 .address_size 64
         .entry k(.param .u64 out) {
           ld.param.u64 base, [out]; mov.u32 %r1, %tid.x; mul.wide.u32 %rd2, %r1, 4; add.s64 base, base, %rd2;
           setp.lt.u32 %p1, %r1, 2; @%p1 st.global.u32 [base], 7;
         }",
    );
    let mut launch = Launch::new("");
    launch.block[0] = 3;
    launch.args.push(Argument::Buffer(Buffer::new("out", ElementType::U32, 3, Fill::Zeros)));
    let mut machine = Machine::new(document.module(0).unwrap(), &launch, Options::default()).unwrap();
    assert_eq!(machine.run(Until::End, u64::MAX), Status::Finished);
    assert_eq!(words(&machine), [7, 7, 0]);
    let widths: Vec<_> =
        machine.registers(Default::default()).into_iter().map(|it| (it.name, it.bits)).collect();
    assert_eq!(
        widths,
        [("base", 64), ("%r1", 32), ("%rd2", 64), ("%p1", 1)].map(|(name, bits)| (name.into(), bits))
    );
}

/// Real kernels may fault on guessed arguments. What they must not do is panic, or belie [`support`].
#[test]
fn every_sample_kernel_starts_and_is_refused_only_for_what_is_unsupported() {
    let mut finished = 0;
    for (name, text) in samples() {
        let document = Document::parse(text);
        for module in document.modules() {
            for function in module.functions().filter(|it| it.is_entry() && it.body().is_some()) {
                let mut machine =
                    Machine::new(module, &guessed_launch(function), Options::default()).expect(&name);
                finished += usize::from(machine.run(Until::End, 20_000) == Status::Finished);
                let refusal = machine.fault().filter(|fault| fault.kind == FaultKind::Unsupported);
                for (id, _) in machine.profiles().filter(|(_, profile)| profile.active_lanes > 0) {
                    let instruction = Instruction::cast(document.node(id).unwrap()).unwrap();
                    let Some(opcode) = resolve(instruction).map(|resolved| resolved.opcode()) else {
                        continue;
                    };
                    // A refusal that gives a reason is about the operands or modifiers.
                    let is_refused_whole = refusal.is_some_and(|fault| {
                        fault.site.instruction == id && fault.message.ends_with("cannot be run.")
                    });
                    assert_eq!(support(opcode) == Support::No, is_refused_whole, "{name}: {opcode:?}");
                }
            }
        }
    }
    assert!(finished >= 5);
}

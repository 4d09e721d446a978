//! Which forms of an instruction can be run, found by lowering each instruction that they allow.

use alloc::{format, string::String, vec::Vec};
use core::ptr;

use super::{function::Lowering, linker::Linker, support};
use crate::{
    Document,
    flow::Flow,
    isa::{
        Form,
        instances::{BODY_NAMES, MODULE_NAMES},
    },
    sim::{Launch, Support, address::Windows, memory::DeviceMemory},
    syntax::Version,
};

/// How much of one form of an instruction the interpreter can run.
///
/// This goes by the modifiers and the shapes of the operands. [`support`] also names what is left out for an
/// operand's value, such as a kind of tensor map.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FormSupport {
    /// Every instruction of the form.
    Whole,
    /// All but those that are refused for one of these reasons.
    Partly(Vec<RefusedUse>),
    /// None.
    No,
}

/// One reason for which instructions of a form cannot be run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RefusedUse {
    /// The clause that a run's message gives, such as "it asks for the value of a report".
    pub reason: String,
    /// The shortest mnemonic of such an instruction.
    pub mnemonic: String,
}

/// How much of a form the interpreter can run. This may lower thousands of instructions, so keep the result.
pub fn form_support(form: &'static Form) -> FormSupport {
    match support(form.opcode()) {
        Support::Whole => FormSupport::Whole,
        Support::No => FormSupport::No,
        Support::Partly(_) => lower_instances(form),
    }
}

fn lower_instances(form: &'static Form) -> FormSupport {
    let (version, instances) = (Version::LATEST, form.instances().join("\n"));
    let document = Document::parse(format!(
        ".version {version}\n.address_size 64\n{MODULE_NAMES}\n.entry k() {{ {BODY_NAMES}\n{instances} }}"
    ));
    let module = document.module(0).expect("the text has a header");
    let kernel = module.functions().find(|function| function.is_entry()).expect("the text has a kernel");
    let (launch, windows) = (Launch::new(""), Windows::new(true));
    let mut memory = DeviceMemory::new(windows);
    let mut linker = Linker::new(module, &launch, windows, &mut memory);
    let flow = Flow::of(kernel.node(), &mut linker.resolver).expect("the kernel has instructions");
    let mut lowering = Lowering::new(&mut linker, &flow);

    let (mut can_run, mut refused) = (false, Vec::<RefusedUse>::new());
    for instruction in document.instructions() {
        // An earlier form takes the instructions that fit both.
        if !lowering.linker.resolver.resolve(instruction).is_some_and(|it| ptr::eq(it.form(), form)) {
            continue;
        }
        lowering.inputs.clear();
        lowering.outputs.clear();
        let Err(reason) = lowering.action(instruction) else {
            can_run = true;
            continue;
        };
        let mnemonic = instruction.mnemonic();
        match refused.iter_mut().find(|known| known.reason == reason) {
            Some(known) if mnemonic.len() < known.mnemonic.len() => known.mnemonic = mnemonic,
            Some(_) => {}
            None => refused.push(RefusedUse { reason, mnemonic }),
        }
    }
    match (can_run, refused.is_empty()) {
        (false, _) => FormSupport::No,
        (true, false) => FormSupport::Partly(refused),
        (true, true) => FormSupport::Whole,
    }
}

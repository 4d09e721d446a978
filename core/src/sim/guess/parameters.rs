//! The types that a kernel's code takes its parameters for.

use alloc::vec::Vec;

use super::{inputs::Source, usage::Usage};
use crate::{
    Task,
    sim::{ElementType, lower::check_length},
    syntax::ast::Function,
};

/// What the code suggests about a parameter, since a declaration such as `.b32` or `.u64` says little.
///
/// An unsigned type may only mean that the code moves bits of that width.
///
/// ```
/// use ptxplore_core::{Document, sim::{ElementType, ParameterUse}};
///
/// let document = Document::parse(
///     ".entry k(.param .b32 a, .param .u64 y) {
///          ld.param.b32 %r1, [a]; ld.param.u64 %rd1, [y]; cvt.f64.f32 %rd2, %r1; st.global.f64 [%rd1], %rd2;
///      }",
/// );
/// let uses = ParameterUse::all(document.module(0).unwrap().functions().next().unwrap()).finish();
/// assert_eq!((uses[0].value, uses[0].pointee), (Some(ElementType::F32), None));
/// assert_eq!(uses[1].pointee, Some(ElementType::F64));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParameterUse {
    /// The type as which its first bytes are used, if they are.
    pub value: Option<ElementType>,
    /// What is loaded or stored at the addresses made from those.
    pub pointee: Option<ElementType>,
}

impl ParameterUse {
    /// One for each parameter. This reads the code and runs nothing.
    pub fn all(kernel: Function<'_>) -> Task<'_, Vec<Self>> {
        Task::new(move |pace| async move {
            let usage = match check_length(kernel.instruction_count()) {
                Ok(_) => Usage::of(kernel.node().module(), kernel, &pace).await,
                Err(_) => Usage::default(),
            };
            let of_parameter = |position| {
                let input =
                    usage.inputs.iter().find(|it| it.source == Source::Parameter { position, offset: 0 });
                input.map_or(Self::default(), |it| Self { value: Some(it.own_type), pointee: it.pointee })
            };
            (0..kernel.parameters().count()).map(of_parameter).collect()
        })
    }
}

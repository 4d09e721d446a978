//! The types that a kernel's code takes its parameters for.

use alloc::{string::String, vec::Vec};

use super::{inputs::Source, usage::Usage};
use crate::{
    Task,
    sim::{ElementType, lower::check_length},
    syntax::ast::{Function, Variable},
};

/// What a parameter takes, for a program that gives arguments without types. A declaration such as `.b32` or `.u64`
/// says little, so the code's use of it counts too.
///
/// ```
/// use ptxplore_core::{Document, sim::{ElementType, ParameterUse}};
///
/// let document = Document::parse(
///     ".entry k(.param .b32 a, .param .u64 y, .param .b32 unused) {
///          ld.param.b32 %r1, [a]; ld.param.u64 %rd1, [y]; cvt.f64.f32 %rd2, %r1; st.global.f64 [%rd1], %rd2;
///      }",
/// );
/// let uses = ParameterUse::all(document.module(0).unwrap().functions().next().unwrap()).finish();
/// assert_eq!(uses[0].number_type("2"), Some(ElementType::F32));
/// assert_eq!(uses[1].number_type("-1"), Some(ElementType::S64));
/// assert_eq!(uses[1].pointee, Some(ElementType::F64));
/// assert_eq!((uses[2].number_type("0.5"), uses[2].number_type("2")), (Some(ElementType::F32), None));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParameterUse {
    /// Its type without the dot, unless it is an array or a vector.
    pub declared: Option<String>,
    /// The type in which it takes a float, if it may be one.
    pub float: Option<ElementType>,
    /// The type in which it takes an integer that is not negative, if it may be one.
    pub integer: Option<ElementType>,
    /// The same for a negative integer, since compilers declare signed integers as unsigned too.
    pub negative_integer: Option<ElementType>,
    /// What is loaded or stored at the addresses made from it. An unsigned type may only mean bits of that width.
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
            let of_parameter = |(position, parameter)| {
                let input =
                    usage.inputs.iter().find(|it| it.source == Source::Parameter { position, offset: 0 });
                Self::new(parameter, input.map(|it| it.own_type), input.and_then(|it| it.pointee))
            };
            kernel.parameters().enumerate().map(of_parameter).collect()
        })
    }

    fn new(parameter: Variable<'_>, used_as: Option<ElementType>, pointee: Option<ElementType>) -> Self {
        let is_scalar = parameter.vector_length().is_none()
            && parameter.declarators().all(|name| name.dimensions().next().is_none());
        let Some(declared) = parameter.type_name().filter(|_| is_scalar).map(|it| it.trim_start_matches('.'))
        else {
            return Self { pointee, ..Self::default() };
        };
        let (class, bits) = declared.split_at(declared.find(|it: char| it.is_ascii_digit()).unwrap_or(0));
        let sized = |class: &str| ElementType::from_name(&[class, bits].concat());
        let used_as = used_as.filter(|it| it.name().ends_with(bits));
        let (float, integer) = match class {
            "u" | "s" => (None, sized(class)),
            "b" if used_as.is_some_and(ElementType::is_float) => (used_as, None),
            // Two kinds of float have 16 bits.
            "b" if pointee.is_some() || used_as == sized("s") || bits == "16" => (None, sized("u")),
            "b" => (sized("f"), sized("u")),
            _ => (sized(class), None),
        };
        let negative_integer = integer.and(sized("s"));
        Self { declared: Some(declared.into()), float, integer, negative_integer, pointee }
    }

    /// The type in which it takes a number from a language that writes `2` and `2.0` alike, unless both may be meant.
    pub fn number_type(&self, number: &str) -> Option<ElementType> {
        let integer = if number.starts_with('-') { self.negative_integer } else { self.integer };
        if number.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit()) {
            integer.xor(self.float)
        } else {
            self.float.or(integer)
        }
    }
}

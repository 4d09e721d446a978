//! What a kernel's parameters tell of the arguments that a program gives without types.

use crate::{
    sim::ElementType,
    syntax::ast::{Function, Variable},
};

impl ElementType {
    /// The type in which a kernel's parameter takes a number, which may be written with a sign or a fraction.
    ///
    /// `None` if there is no such parameter, if it is an array, or if the number could be meant as an integer or as a float.
    ///
    /// ```
    /// use ptxplore_core::{Document, sim::ElementType};
    ///
    /// let document = Document::parse(".entry k(.param .u32 n, .param .b32 x) { ret; }");
    /// let kernel = document.module(0).unwrap().functions().next().unwrap();
    /// assert_eq!(ElementType::of_parameter(kernel, 0, "-1"), Some(ElementType::S32));
    /// assert_eq!(ElementType::of_parameter(kernel, 1, "0.5"), Some(ElementType::F32));
    /// assert_eq!(ElementType::of_parameter(kernel, 1, "2"), None);
    /// ```
    pub fn of_parameter(kernel: Function<'_>, index: usize, number: &str) -> Option<Self> {
        let is_scalar = |it: &Variable<'_>| it.declarators().all(|name| name.dimensions().next().is_none());
        let declared = kernel.parameters().nth(index).filter(is_scalar)?.type_name()?.trim_start_matches('.');
        let is_integer = number.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        let (class, bits) = declared.split_at_checked(1)?;
        let class = match class {
            // Compilers declare signed integers as unsigned too.
            "u" if number.starts_with('-') => "s",
            // Two kinds of float have 16 bits.
            "b" if !is_integer && bits != "16" => "f",
            class => class,
        };
        Self::from_name(&[class, bits].concat())
    }
}

//! Telling a file of PTX from any other.

use crate::{
    Diagnostic, Document,
    isa::Opcode,
    syntax::{Kind, Module, ast::Instruction, foreign::Foreign},
};

impl Document {
    /// Why the text is not PTX, if it is not. PTX with mistakes is still PTX.
    ///
    /// The parser reads almost anything as a snippet with errors, so that typing works. This is stricter: there must be
    /// a `.version`, a function, a whole declaration, or an instruction that exists or has a modifier and a `%` register.
    ///
    /// ```
    /// use ptxplore_core::Document;
    ///
    /// assert!(Document::parse("add.s32 %r1, %r2 %r3; ret;").why_not_ptx().is_none());
    /// assert!(Document::parse("add milk").why_not_ptx().is_some());
    /// ```
    pub fn why_not_ptx(&self) -> Option<Diagnostic> {
        let has_ptx = self.modules().flat_map(Module::nodes).any(|item| match item.kind() {
            Kind::Version | Kind::Function => true,
            Kind::Variable => !item.is_broken(),
            _ => item.instructions().any(is_plausible),
        });
        (!has_ptx).then(|| self.foreign.unwrap_or(Foreign::Unknown).diagnostic())
    }
}

fn is_plausible(instruction: Instruction<'_>) -> bool {
    let has = |kind| instruction.node().descendants().any(|part| part.kind() == kind);
    let exists = !instruction.node().is_broken() && Opcode::from_name(instruction.opcode()).is_some();
    exists || has(Kind::Modifier) && has(Kind::Register)
}

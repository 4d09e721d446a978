//! A function's header by itself: its qualifiers and parameters.

use alloc::format;

use super::{
    context::{Context, Verdict, refuse},
    declaration::{Declared, unknown_word},
    gates::since,
    qualifiers::alignment,
    tuning::Owner,
};
use crate::{
    Code, Diagnostic,
    isa::TypeKind,
    model::Origin,
    syntax::{
        Field, Kind, Node,
        ast::{CallPrototype, Function, Signature, Variable},
    },
};

const POINTEES: [&str; 7] = [".global", ".shared", ".const", ".local", ".texref", ".samplerref", ".surfref"];

impl<'a> Context<'a, '_> {
    pub fn function_header(&mut self, function: Function<'a>) {
        if function.node().is_broken() {
            return;
        }
        let owner = if function.is_entry() { Owner::Kernel } else { Owner::Function };
        self.report_failure(self.function_qualifiers(function));
        self.signature(function.signature(), owner);
        if function.body().is_some() {
            self.report_failure(if function.is_entry() {
                self.parameter_space(function)
            } else {
                self.narrow_parameters(function)
            });
        }
    }

    pub fn call_prototype(&mut self, prototype: CallPrototype<'a>) {
        self.report_failure(self.directive_gate(".callprototype", prototype.node()));
        self.signature(prototype.signature(), Owner::CallPrototype);
    }

    fn function_qualifiers(&self, function: Function<'a>) -> Verdict {
        let has_body = function.body().is_some();
        for part in function.node().children() {
            match (part.field(), part.kind()) {
                (Field::Linkage, _) => match part.text() {
                    ".common" => {
                        return refuse(Code::BadDeclaration, part, "only a variable can be `.common`");
                    }
                    ".extern" if has_body => {
                        let error = Diagnostic::error(
                            Code::BadDeclaration,
                            part.span(),
                            "an `.extern` function has its body in another module, not here",
                        );
                        return Err(error.with_fix("Write `.visible`", part.span(), ".visible").into());
                    }
                    word => self.directive_gate(word, part)?,
                },
                (Field::Keyword, _) if function.is_entry() && !has_body => {
                    self.feature(since!(3, 0), part, "a kernel's prototype")?
                }
                (Field::Attribute, _) if function.is_entry() => {
                    return refuse(Code::BadDeclaration, part, "a kernel takes no `.attribute`");
                }
                (Field::Attribute, _) => self.attributes(part, None)?,
                (Field::Parameters, _) if function.is_entry() => {
                    self.feature(since!(1, 4), part, "a kernel's parameter list")?
                }
                (_, Kind::Pragma) if has_body && !function.is_entry() => {
                    return refuse(
                        Code::Misplaced,
                        part,
                        "a device function's `.pragma` belongs inside its body",
                    );
                }
                _ => {}
            }
        }
        function.signature().pragmas().try_for_each(|pragma| self.pragma(pragma, false))
    }

    fn signature(&mut self, signature: Signature<'a>, owner: Owner) {
        for result in signature.returns() {
            self.report_failure(self.parameter(result, Origin::Result, owner, false));
        }
        self.report_failure(several_results(signature));
        let origin = if owner == Owner::Kernel { Origin::KernelParameter } else { Origin::Parameter };
        let mut parameters = signature.parameters().peekable();
        while let Some(parameter) = parameters.next() {
            self.report_failure(self.parameter(parameter, origin, owner, parameters.peek().is_none()));
        }
        self.report_failure(self.function_directives(signature, owner));
    }

    fn parameter(&self, parameter: Variable<'a>, origin: Origin, owner: Owner, is_last: bool) -> Verdict {
        let node = parameter.node();
        let value_type = self.qualifiers(parameter)?;
        let (Some(declared), Some(space)) =
            (Declared::of_parameter(parameter, origin), node.child(Field::Space))
        else {
            return Ok(());
        };
        match (space.text(), owner) {
            (".param", Owner::Kernel) | (".reg", Owner::Function | Owner::CallPrototype) => {}
            (".param", _) => self.feature(since!(2, 0, sm 20), space, "a device function's `.param`")?,
            _ => {
                let message = if owner == Owner::Kernel {
                    "a kernel's parameters are in `.param`"
                } else {
                    "a function's parameters are in `.param` or `.reg`"
                };
                return Err(Diagnostic::error(Code::WrongSpace, space.span(), message)
                    .with_fix("Write `.param`", space.span(), ".param")
                    .into());
            }
        }
        self.type_gate(parameter, value_type)?;
        if value_type.holds == TypeKind::Opaque && owner != Owner::Kernel && !declared.storage.is_array {
            return refuse(
                Code::BadDeclaration,
                node,
                format!("only a kernel can take a `{}`; pass its `.u64` handle instead", value_type.name()),
            );
        }
        if declared.name().kind() == Kind::Sink && owner != Owner::CallPrototype {
            return refuse(
                Code::BadDeclaration,
                declared.name(),
                "a parameter needs a name, except in a `.callprototype`",
            );
        }
        let after_type = node.children().skip_while(|part| part.field() != Field::Type).nth(1);
        if let Some(pointer) = after_type.filter(|part| part.kind() != Kind::Declarator) {
            self.pointer(pointer, owner)?;
        }
        self.shape_in_space(declared)?;
        let mut dimensions = declared.declarator.node().children_in(Field::Dimension);
        match (dimensions.next().filter(|_| declared.is_unsized()), dimensions.next()) {
            (_, Some(second)) => {
                refuse(Code::BadDeclaration, second, "a parameter has at most one dimension")
            }
            (Some(open), _) if origin == Origin::Parameter && is_last => {
                self.feature(since!(6, 0, sm 30), open, "a parameter with no size")
            }
            (Some(open), _) => refuse(
                Code::BadDeclaration,
                open,
                "only the last parameter of a device function can go without a size",
            ),
            _ => Ok(()),
        }
    }

    /// The `.ptr`, or the `.align` alone, after a parameter's type.
    fn pointer(&self, pointer: Node<'a>, owner: Owner) -> Verdict {
        match (owner, pointer.kind()) {
            (Owner::Function, Kind::Alignment) => {
                return refuse(Code::Misplaced, pointer, "`.align` belongs before the type");
            }
            (Owner::Function, _) => {
                let error = Diagnostic::error(
                    Code::Misplaced,
                    pointer.span(),
                    "only a kernel's parameter takes `.ptr`",
                );
                return Err(error.with_fix("Remove it", pointer.span(), "").into());
            }
            (_, Kind::Alignment) => return Ok(()),
            _ => self.directive_gate(".ptr", pointer)?,
        }
        if let Some(space) = pointer.child(Field::Space).filter(|space| !POINTEES.contains(&space.text())) {
            return unknown_word(space, "something that a parameter can point to", POINTEES.into_iter());
        }
        pointer.child(Field::Alignment).map_or(Ok(()), alignment)
    }

    /// Whether a kernel's parameters fit in the memory that a launch has for them.
    fn parameter_space(&self, kernel: Function<'a>) -> Verdict {
        const BEFORE_VOLTA: u64 = 4352;
        let limit = match self.state.platform.version {
            _ if self.state.is_newer() => return Ok(()),
            _ if self.is_before(1, 5) => 256,
            _ => 32764,
        };
        let mut end = 0u64;
        let parameters = kernel
            .signature()
            .parameters()
            .filter_map(|parameter| Declared::of_parameter(parameter, Origin::KernelParameter));
        for parameter in parameters.filter(|parameter| parameter.storage.value_type.holds != TypeKind::Opaque)
        {
            end = end.next_multiple_of(parameter.storage.alignment()).saturating_add(parameter.bytes());
            if end > limit {
                let message = format!(
                    "a kernel's parameters have at most {limit} bytes, but this one ends at byte {end}"
                );
                return Err(Diagnostic::error(Code::BadDeclaration, parameter.name().span(), message)
                    .with_help("pass a pointer to global memory instead")
                    .into());
            }
            if end > BEFORE_VOLTA {
                self.feature(
                    since!(8, 1, sm 70),
                    parameter.name(),
                    &format!("a kernel with over {BEFORE_VOLTA} bytes of parameters"),
                )?;
            }
        }
        Ok(())
    }

    /// This is only a warning, because `ptxas` drops a function that nothing uses before it objects.
    fn narrow_parameters(&self, function: Function<'a>) -> Verdict {
        let signature = function.signature();
        let mut all = signature
            .returns()
            .chain(signature.parameters())
            .filter_map(|parameter| Declared::of_parameter(parameter, Origin::Parameter));
        let narrow = all.find(|Declared { storage, .. }| {
            let is_number = matches!(
                storage.value_type.holds,
                TypeKind::Predicate | TypeKind::Signed | TypeKind::Unsigned
            );
            is_number && storage.value_type.bits < 32 && storage.lanes == 1 && !storage.is_array
        });
        let Some(narrow) = narrow.filter(|_| self.is_from(3, 0)) else { return Ok(()) };
        let message = format!(
            "a call cannot pass a {}, so `ptxas` refuses this function once it is used",
            narrow.describe()
        );
        Err(Diagnostic::warning(Code::Tolerated, narrow.name().span(), message)
            .with_help("widen it to `.b32`")
            .into())
    }
}

fn several_results(signature: Signature<'_>) -> Verdict {
    let Some(second) = signature.returns().nth(1).map(Variable::node) else { return Ok(()) };
    let diagnostic = if signature.returns().all(|result| result.space() == Some(".reg")) {
        Diagnostic::warning(
            Code::Tolerated,
            second.span(),
            "with more than one result, the module cannot be linked to others",
        )
    } else {
        Diagnostic::error(Code::BadDeclaration, second.span(), "a function has at most one `.param` result")
    };
    Err(diagnostic.with_help("return several values in one `.param .b8` array").into())
}

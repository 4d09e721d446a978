//! A function's header by itself: its parameters and directives.

use alloc::{format, vec::Vec};

use super::{
    context::{Context, Verdict, refuse},
    declaration::{Declared, small_number, unknown_word},
    gates::since,
    qualifiers::alignment,
    symbols::Origin,
};
use crate::{
    Code, Diagnostic,
    isa::Holds,
    syntax::{
        Field, Kind, Node,
        ast::{CallPrototype, Function, FunctionDirective, Pragma, Signature, Variable},
    },
    words::quoted,
};

/// The directives of a device function or call prototype. The others, but for `.language`, are for kernels.
pub(super) const CALLING_DIRECTIVES: [&str; 3] = [".noreturn", ".abi_preserve", ".abi_preserve_control"];
const POSITIVE_DIRECTIVES: [&str; 4] = [".maxntid", ".reqntid", ".maxnreg", ".minnctapersm"];
const RIVAL_DIRECTIVES: [(&str, &str); 2] =
    [(".maxntid", ".reqntid"), (".maxclusterrank", ".reqnctapercluster")];
const POINTEES: [&str; 7] = [".global", ".shared", ".const", ".local", ".texref", ".samplerref", ".surfref"];
const LANGUAGES: [&str; 9] =
    ["unknown", "ptx", "nvvm", "cuda c++", "cuda c++ tile", "tile ir", "python-cutile", "fortran", "optix"];
const LAST_LANGUAGE_NUMBER: u32 = 10;

/// What a signature belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Owner {
    Kernel,
    Function,
    CallPrototype,
}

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
        if value_type.holds == Holds::Opaque && owner != Owner::Kernel && !declared.storage.is_array {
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
        for parameter in parameters.filter(|parameter| parameter.storage.value_type.holds != Holds::Opaque) {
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
            let is_number =
                matches!(storage.value_type.holds, Holds::Predicate | Holds::Signed | Holds::Unsigned);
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

    fn function_directives(&self, signature: Signature<'a>, owner: Owner) -> Verdict {
        let has_body = signature.node().child(Field::Body).is_some();
        // The first of each name, so there are few.
        let mut seen: Vec<FunctionDirective<'a>> = Vec::new();
        for directive in signature.directives() {
            let (node, name) = (directive.node(), directive.name());
            let is_for_calls = CALLING_DIRECTIVES.contains(&name);
            let misplaced = match owner {
                Owner::Kernel if is_for_calls => Some("is for a device function, not a kernel"),
                Owner::Function | Owner::CallPrototype if !is_for_calls && name != ".language" => {
                    Some("is only for a kernel")
                }
                _ if !is_for_calls && !has_body && !self.state.is_snippet => {
                    Some("belongs on the definition, not on a prototype")
                }
                _ if name == ".noreturn" && signature.returns().next().is_some() => {
                    Some("is only for a function with no result")
                }
                _ if name == ".noreturn" && !seen.is_empty() => {
                    Some("comes once, before the other directives")
                }
                _ => None,
            };
            if let Some(reason) = misplaced {
                return refuse(Code::Misplaced, node, format!("`{name}` {reason}"));
            }
            self.directive_gate(name, node)?;
            node.children_in(Field::Value).try_for_each(|value| directive_value(name, value))?;
            let excludes = |earlier: &str| {
                is_for_calls && earlier == name
                    || RIVAL_DIRECTIVES.iter().any(|&pair| pair == (earlier, name) || pair == (name, earlier))
            };
            if let Some(rival) = seen.iter().find(|earlier| excludes(earlier.name())) {
                let error = Diagnostic::error(
                    Code::BadDeclaration,
                    node.span(),
                    format!("`{name}` cannot be added to a function that has `{}`", rival.name()),
                );
                return Err(error.with_related(rival.node().span(), "set here").into());
            }
            if seen.iter().all(|earlier| earlier.name() != name) {
                seen.push(directive);
            }
        }
        let find = |name| seen.iter().find(|directive| directive.name() == name);
        match find(".blocksareclusters") {
            Some(directive) if find(".reqntid").and(find(".reqnctapercluster")).is_none() => refuse(
                Code::BadDeclaration,
                directive.node(),
                "`.blocksareclusters` needs both `.reqntid` and `.reqnctapercluster`",
            ),
            _ => Ok(()),
        }
    }

    /// `ptxas` only warns of a string that it does not know.
    pub fn pragma(&self, pragma: Pragma<'a>, is_in_body: bool) -> Verdict {
        self.directive_gate(".pragma", pragma.node())?;
        for (string, text) in pragma.node().children_in(Field::Value).zip(pragma.strings()) {
            let name = text.split(' ').next().unwrap_or(text);
            match name {
                "used_bytes_mask" => self.feature(since!(8, 3), string, "this pragma")?,
                "frequency" | "enable_smem_spilling" => self.feature(since!(9, 0), string, "this pragma")?,
                _ => continue,
            }
            if !is_in_body {
                return refuse(
                    Code::Misplaced,
                    string,
                    format!("the pragma `{name}` belongs inside a function's body"),
                );
            }
        }
        Ok(())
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

fn directive_value(directive: &str, value: Node<'_>) -> Verdict {
    if value.kind() == Kind::String {
        let name = value.text().trim_matches('"');
        if LANGUAGES.iter().any(|known| known.eq_ignore_ascii_case(name)) {
            return Ok(());
        }
        return refuse(
            Code::UnknownWord,
            value,
            format!("{} is not a language that `ptxas` knows", quoted(name)),
        );
    }
    match small_number(value)? {
        0 if POSITIVE_DIRECTIVES.contains(&directive) => {
            refuse(Code::BadConstant, value, format!("`{directive}` needs 1 or more"))
        }
        number if directive == ".language" && number > LAST_LANGUAGE_NUMBER => refuse(
            Code::UnknownWord,
            value,
            format!("the languages are numbered 0 to {LAST_LANGUAGE_NUMBER}"),
        ),
        _ => Ok(()),
    }
}

//! Matching a call's arguments and results to what it calls.

use alloc::{format, string::String};

use super::{
    context::{Context, Verdict, refuse},
    declaration::Declared,
    names::Found,
    scalar::value_of,
};
use crate::{
    Code, Diagnostic,
    isa::{Type, TypeKind, operand_match::is_constant},
    model::{Meaning, Origin, Symbol},
    syntax::{
        Field, Kind, Node,
        ast::{CallTargets, Instruction, Signature, Variable},
    },
    words::{counted, quoted},
};

/// Every call through a `.calltargets` is matched to this many of its functions, which keeps the check linear.
const MOST_TARGETS_CHECKED: usize = 16;

/// The operands of a call whose form is right.
#[derive(Clone, Copy)]
struct CallOperands<'a> {
    results: Option<Node<'a>>,
    callee: Node<'a>,
    arguments: Option<Node<'a>>,
}

impl<'a> Context<'a, '_> {
    pub fn call(&self, instruction: Instruction<'a>) -> Verdict {
        let mut operands = instruction.node().children_in(Field::Operand).peekable();
        let is_list = |operand: &Node<'_>| operand.kind() == Kind::List;
        let (results, Some(callee)) = (operands.next_if(is_list), operands.next()) else { return Ok(()) };
        let call = CallOperands { results, callee, arguments: operands.next_if(is_list) };
        if let Some(prototype) = operands.next() {
            return self.indirect_call(call, prototype);
        }
        let found = self.resolve(callee);
        match self.function_of(found) {
            Some(kernel) if kernel.is_entry() => {
                let message =
                    format!("{} is a kernel, which can be launched but not called", quoted(callee.text()));
                Err(found.cite(Diagnostic::error(Code::OperandKind, callee.span(), message)).into())
            }
            Some(function) => self.against(call, function.signature()),
            None => Ok(()),
        }
    }

    fn indirect_call(&self, call: CallOperands<'a>, prototype: Node<'a>) -> Verdict {
        let Found::Declared(symbol) = self.resolve(prototype) else { return Ok(()) };
        let Some(declaration) = self.node(symbol.declaration).filter(|node| !node.is_broken()) else {
            return Ok(());
        };
        self.declared_above(prototype)?;
        let against_function =
            |name: Node<'a>| match self.find_anywhere(name).and_then(|found| self.function_of(found)) {
                Some(function) => self.against(call, function.signature()),
                None => Ok(()),
            };
        match (Signature::cast(declaration), CallTargets::cast(declaration)) {
            (Some(signature), _) => self.against(call, signature),
            (_, Some(list)) => list
                .targets()
                .take(MOST_TARGETS_CHECKED)
                .try_for_each(|target| against_function(target.node())),
            _ => against_function(first_of_table(prototype, declaration, symbol)?),
        }
    }

    fn against(&self, call: CallOperands<'a>, signature: Signature<'a>) -> Verdict {
        if signature.node().is_broken() {
            return Ok(());
        }
        self.list_against(call, call.results, signature, signature.returns(), Origin::Result)?;
        self.list_against(call, call.arguments, signature, signature.parameters(), Origin::Parameter)
    }

    fn list_against(
        &self,
        call: CallOperands<'a>,
        list: Option<Node<'a>>,
        signature: Signature<'a>,
        formals: impl Iterator<Item = Variable<'a>> + Clone,
        origin: Origin,
    ) -> Verdict {
        let actuals = || list.into_iter().flat_map(Node::children);
        let given = actuals().count();
        let mut unmatched = formals.clone().skip(given.saturating_sub(1));
        let is_too_many = given > 0 && unmatched.next().is_none();
        // A last parameter with no size can be left out of a list.
        let is_optional = |formal| {
            list.is_some() && Declared::of_parameter(formal, origin).is_some_and(Declared::is_unsized)
        };
        if is_too_many || unmatched.any(|formal| !is_optional(formal)) {
            let name = signature.node().child(Field::Name).unwrap_or(signature.node());
            let wanted = if self.is_report_full() { 0 } else { formals.count() };
            let message = match origin {
                Origin::Result => format!(
                    "{} returns {}, but this call receives {given}",
                    quoted(name.text()),
                    counted(wanted, "value")
                ),
                _ => format!(
                    "{} takes {}, but this call passes {given}",
                    quoted(name.text()),
                    counted(wanted, "argument")
                ),
            };
            let span = actuals().nth(wanted).or(list).unwrap_or(call.callee).span();
            let error =
                Diagnostic::error(Code::Mismatch, span, message).with_related(name.span(), "declared here");
            let is_result_ignored = origin == Origin::Result && given == 0;
            return Err(if is_result_ignored {
                error.with_help("to ignore a result, write `(_),` before the function")
            } else {
                error
            }
            .into());
        }
        actuals().zip(formals).try_for_each(|(actual, formal)| match Declared::of_parameter(formal, origin) {
            Some(declared) => self.actual(actual, declared).map_err(|error| match error.code {
                Code::Mismatch => error.with_related(formal.node().span(), "declared here").into(),
                _ => error,
            }),
            None => Ok(()),
        })
    }

    /// One argument, or one place for a result.
    fn actual(&self, actual: Node<'a>, formal: Declared<'a>) -> Verdict {
        let is_result = formal.storage.origin == Origin::Result;
        let differs = |is: String, wanted: String| {
            let role = if is_result { "result" } else { "parameter" };
            refuse(
                Code::Mismatch,
                actual,
                format!("{} is {is}, but the {role} is {wanted}", quoted(actual.text())),
            )
        };
        let allowed = if is_result {
            "a result goes to a register, a `.param` variable or `_`"
        } else {
            "an argument is a register, a `.param` variable or a constant"
        };
        match actual.kind() {
            Kind::Register | Kind::Symbol => {}
            Kind::Sink if is_result => return Ok(()),
            _ if is_constant(actual) && !is_result => {
                let (is, clashes) = match value_of(actual)?.as_u64() {
                    Some(_) => ("an integer", formal.storage.value_type.holds == TypeKind::Float),
                    None => ("a floating-point number", is_integer(formal.storage.value_type)),
                };
                let clashes = formal.storage.is_array || clashes && formal.storage.lanes == 1;
                return if clashes { differs(is.into(), formal.describe()) } else { Ok(()) };
            }
            _ => return refuse(Code::OperandKind, actual, allowed),
        }
        let found = self.resolve(actual);
        let declared = match found {
            Found::Unknown => return Ok(()),
            Found::Declared(symbol) => {
                self.declared(symbol).filter(|declared| matches!(declared.storage.space, ".reg" | ".param"))
            }
            Found::Special(_) => None,
        };
        let wrong_kind = |message: String, help| {
            Err(found
                .cite(Diagnostic::error(Code::OperandKind, actual.span(), message).with_help(help))
                .into())
        };
        let Some(declared) = declared else {
            return wrong_kind(
                format!("{} is {}, but {allowed}", quoted(actual.text()), found.describe_kind()),
                "go through a register",
            );
        };
        if declared.storage.space == ".param" && declared.storage.origin != Origin::Statement {
            let message = format!(
                "{} is one of this function's own parameters, which a call cannot use",
                quoted(actual.text())
            );
            return wrong_kind(message, "go through a register, with `ld.param` or `st.param`");
        }
        if !can_pass(declared, formal) {
            return differs(declared.describe(), formal.describe());
        }
        match (declared.storage.alignment(), formal.storage.alignment()) {
            (given, wanted) if given != wanted => {
                differs(format!("aligned to {given}"), format!("aligned to {wanted}"))
            }
            _ => Ok(()),
        }
    }
}

fn is_integer(value_type: &Type) -> bool {
    matches!(value_type.holds, TypeKind::Signed | TypeKind::Unsigned)
}

/// Sizes must agree, and an integer cannot stand for a float or the reverse. Vectors count as untyped.
fn can_pass(actual: Declared<'_>, formal: Declared<'_>) -> bool {
    let (given, wanted) = (actual.storage, formal.storage);
    let clash = |one: &Type, other: &Type| {
        one.holds == TypeKind::Float && is_integer(other)
            || one.holds == TypeKind::Predicate && other.holds != TypeKind::Predicate
    };
    let is_typed = given.lanes == 1 && wanted.lanes == 1;
    given.is_array == wanted.is_array
        && (formal.is_unsized() || actual.bytes() == formal.bytes())
        && !(is_typed
            && (clash(given.value_type, wanted.value_type) || clash(wanted.value_type, given.value_type)))
}

/// The first function in the array that `name` refers to. `ptxas` matches the call to that one alone.
fn first_of_table<'a>(name: Node<'a>, declarator: Node<'a>, table: Symbol) -> Verdict<Node<'a>> {
    let is_array = matches!(table.meaning, Meaning::Variable(storage) if storage.is_array);
    let first =
        declarator.child(Field::Initializer).filter(|_| is_array).and_then(|list| list.children().next());
    let unmasked = first
        .and_then(|first| if first.kind() == Kind::Mask { first.child(Field::Value) } else { Some(first) });
    unmasked.filter(|function| matches!(function.kind(), Kind::Symbol | Kind::Register)).ok_or_else(|| {
        let message = format!("{} is not an array that is initialised with functions", quoted(name.text()));
        Diagnostic::error(Code::OperandKind, name.span(), message)
            .with_related(table.name, "declared here")
            .into()
    })
}

//! The directives that tune a function: those after its parameters, and `.pragma`.

use alloc::{format, vec::Vec};

use super::{
    context::{Context, Verdict, refuse},
    debug::ascii_only,
    declaration::small_number,
    gates::since,
};
use crate::{
    Code, Diagnostic,
    syntax::{
        Field, Kind, Node,
        ast::{Function, FunctionDirective, Pragma, Signature},
    },
    task::Pace,
    words::quoted,
};

/// The directives of a device function or call prototype. The others, but for `.language`, are for kernels.
pub(super) const CALLING_DIRECTIVES: [&str; 3] = [".noreturn", ".abi_preserve", ".abi_preserve_control"];
const POSITIVE_DIRECTIVES: [&str; 4] = [".maxntid", ".reqntid", ".maxnreg", ".minnctapersm"];
const RIVAL_DIRECTIVES: [(&str, &str); 2] =
    [(".maxntid", ".reqntid"), (".maxclusterrank", ".reqnctapercluster")];
const LANGUAGES: [&str; 9] =
    ["unknown", "ptx", "nvvm", "cuda c++", "cuda c++ tile", "tile ir", "python-cutile", "fortran", "optix"];
const LAST_LANGUAGE_NUMBER: u32 = 10;

/// What a signature belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Kernel,
    Function,
    CallPrototype,
}

impl<'a> Context<'a, '_> {
    pub fn function_directives(&self, signature: Signature<'a>, owner: Owner) -> Verdict {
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

    /// A kernel reads of its block's own memory only if it asks for some. `ptxas` lets a device function.
    pub async fn block_memory(&self, function: Function<'a>, pace: &Pace) -> Verdict {
        let asks =
            || function.signature().directives().any(|directive| directive.name() == ".minperctamemory");
        if !function.is_entry() || function.node().is_broken() || self.is_before(9, 4) || asks() {
            return Ok(());
        }
        for name in function.node().descendants_of_kind(Kind::Register) {
            if matches!(name.text(), "%perctamemoryoffset" | "%perctamemorysize") {
                let message = format!("`{}` needs a `.minperctamemory` on its kernel", name.text());
                return refuse(Code::BadDeclaration, name, message);
            }
            pace.spend(1).await;
        }
        Ok(())
    }

    /// `ptxas` only warns of a string that it does not know.
    pub fn pragma(&self, pragma: Pragma<'a>, is_in_body: bool) -> Verdict {
        self.directive_gate(".pragma", pragma.node())?;
        for (string, text) in pragma.node().children_in(Field::Value).zip(pragma.strings()) {
            ascii_only(Some(string))?;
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

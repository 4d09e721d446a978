//! Saying which `.version` or `.target` something needs.

use alloc::format;

use super::context::Context;
use crate::{
    Code, Diagnostic, Span,
    isa::{Architecture, Needs, gate::Gate},
    syntax::NodeId,
};

impl Context<'_, '_> {
    /// The error for the first of `gates` that the module's header fails, if any. `subject` names what has them.
    pub fn gate_error<'g>(
        &self,
        gates: impl Iterator<Item = &'g Gate> + Clone,
        span: Span,
        subject: &dyn Fn() -> alloc::string::String,
    ) -> Option<Diagnostic> {
        let platform = self.state.platform;
        let failed = gates.clone().find(|gate| !gate.admits(platform))?;
        let subject = subject();
        if let Gate::Until(version, from) = *failed {
            let targets =
                if from != Architecture::OLDEST { format!(" for {from} and newer") } else { "".into() };
            let removed = Diagnostic::error(
                Code::Removed,
                span,
                format!("{subject} was removed in PTX {version}{targets}"),
            );
            return Some(self.cite_header(removed, self.state.version_node, None));
        }
        let first_version = |target| {
            gates
                .clone()
                .map(|gate| gate.first_version(target))
                .try_fold(None, |latest, first| Some(latest.max(Some(first?))))?
        };
        if let Some((needed, version)) = first_version(platform.target).zip(platform.version) {
            let message =
                format!("{subject} needs `.version {needed}` or later, but this module has {version}");
            let error = Diagnostic::error(Code::NeedsVersion, span, message);
            return Some(self.cite_header(
                error,
                self.state.version_node,
                Some((".version", &format!("{needed}"))),
            ));
        }
        let (needs, target) = (Needs::of(gates.clone()), platform.target?);
        let message =
            format!("{subject} needs {}, but this module's target is {target}", needs.describe_targets());
        // The nearest target upwards, and among its variants the most portable.
        let able =
            Architecture::all().map(|(able, _)| able).filter(|&able| first_version(Some(able)).is_some());
        let nearest =
            able.min_by_key(|able| (able.number < target.number, *able)).map(|nearest| format!("{nearest}"));
        let error = Diagnostic::error(Code::NeedsTarget, span, message);
        Some(self.cite_header(
            error,
            self.state.target_node,
            nearest.as_deref().map(|nearest| (".target", nearest)),
        ))
    }

    fn cite_header(
        &self,
        diagnostic: Diagnostic,
        value: Option<NodeId>,
        fix: Option<(&str, &str)>,
    ) -> Diagnostic {
        let Some(value) = value.and_then(|id| self.node(id)) else { return diagnostic };
        let cited = diagnostic.with_related(value.span(), "set here");
        match fix {
            Some((directive, better)) => {
                cited.with_fix(format!("Use `{directive} {better}`"), value.span(), better)
            }
            None => cited,
        }
    }
}

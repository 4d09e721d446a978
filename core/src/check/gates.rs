//! Saying which `.version` or `.target` something needs.

use alloc::{boxed::Box, format};

use super::context::{Context, Verdict};
use crate::{
    Code, Diagnostic, Span,
    isa::{
        self, Architecture, Entry, Needs,
        gate::{Features, Gate},
    },
    syntax::{Node, NodeId, Version},
    words::quoted,
};

/// The gate of a feature that is no single word, and so has no entry in the data: `since!(6, 0, sm 30)`.
macro_rules! since {
    ($major:literal, $minor:literal $(, sm $number:literal)?) => {{
        use $crate::{isa::gate, syntax::Version};
        const GATE: gate::Gate = gate::Gate::Since(&[gate::Way {
            version: Version::new($major, $minor),
            targets: &[$(gate::Architecture { number: $number, features: gate::Features::Portable })?],
        }]);
        &GATE
    }};
}
pub(super) use since;

impl Context<'_, '_> {
    /// Whether the module's version is known, and earlier than this one.
    pub fn is_before(&self, major: u16, minor: u16) -> bool {
        self.state.platform.version.is_some_and(|version| version < Version::new(major, minor))
    }

    /// Whether the module's version is known, and this one or later.
    pub fn is_from(&self, major: u16, minor: u16) -> bool {
        self.state.platform.version >= Some(Version::new(major, minor))
    }

    /// Checks that the module may use the feature at `node`.
    pub fn feature(&self, gate: &Gate, node: Node<'_>, subject: &str) -> Verdict {
        self.gate_error([gate].into_iter(), node.span(), &|| subject.into())
            .map_or(Ok(()), |error| Err(Box::new(error)))
    }

    /// Checks that the module may use `entry`, which is written at `span`.
    pub fn entry_gate(&self, entry: &Entry, span: Span) -> Verdict {
        self.gate_error(entry.gates.iter(), span, &|| quoted(entry.name))
            .map_or(Ok(()), |error| Err(Box::new(error)))
    }

    /// Checks that the module may use a word of `directives.isa`, with which `node` starts or which it holds.
    pub fn directive_gate(&self, word: &str, node: Node<'_>) -> Verdict {
        let start = node.span().start;
        let span = if node.text().starts_with(word) {
            Span::new(start, start + word.len() as u32)
        } else {
            node.span()
        };
        isa::directives()
            .iter()
            .find(|entry| entry.name == word)
            .map_or(Ok(()), |entry| self.entry_gate(entry, span))
    }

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
        if let Gate::Until(version, from, instead) = *failed {
            let targets =
                if from != Architecture::OLDEST { format!(" for {from} and newer") } else { "".into() };
            let mut removed = Diagnostic::error(
                Code::Removed,
                span,
                format!("{subject} was removed in PTX {version}{targets}"),
            );
            removed.help = instead.map(Into::into);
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
        let mut error = Diagnostic::error(Code::NeedsTarget, span, message);
        // The nearest target upwards. An `a` target is older than its `f`, and is what people build for.
        let able = Architecture::all()
            .filter_map(|(able, introduced)| Some((able, first_version(Some(able))?.max(introduced))));
        let Some((nearest, version)) = able.min_by_key(|(able, _)| {
            (able.number < target.number, able.number, able.features == Features::Family, *able)
        }) else {
            return Some(error);
        };
        let advice = format!("use `.target {nearest}`, with `.version {version}` or later");
        error.help = Some(if nearest.number < target.number {
            format!(
                "what an `a` target adds does not carry forward to later GPUs, so {target} needs other instructions; \
                for the older GPU, {advice}"
            )
        } else {
            advice
        });
        Some(self.cite_header(error, self.state.target_node, Some((".target", &format!("{nearest}")))))
    }

    pub fn cite_header(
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

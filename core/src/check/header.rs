//! `.version`, `.target` and `.address_size`.

use alloc::format;

use super::{
    context::{Context, Verdict, refuse},
    declaration::unknown_word,
    passed::PassedInstructions,
};
use crate::{
    Code, Diagnostic, Span,
    isa::{self, Architecture},
    syntax::{Field, Kind, Node, Version},
    words::quoted,
};

/// The last minor version of PTX 1, 2, 3 and so on, up to the major version before the latest.
const LAST_MINORS: [u16; 8] = [5, 3, 2, 3, 1, 5, 8, 8];

impl<'a> Context<'a, '_> {
    /// Checks where a top-level item stands, and what a `.version` or `.address_size` says.
    pub fn header_item(&mut self, item: Node<'a>) {
        let kind = item.kind();
        if matches!(
            kind,
            Kind::Wrapper | Kind::LineMarker | Kind::Fragment | Kind::Error | Kind::UnknownDirective
        ) {
            return;
        }
        if !self.state.is_snippet
            && !self.state.header.is_out_of_order
            && !self.state.has_broken_item
            && let Err(error) = self.order(item)
        {
            self.state.header.is_out_of_order = true;
            self.report(*error);
        }
        let header = &mut self.state.header;
        header.previous = Some((kind, item.span()));
        match kind {
            Kind::Target => header.first_target = header.first_target.or(Some(item.span())),
            Kind::AddressSize => header.address_size = Some(item.span()),
            _ => {}
        }
        let verdict = match (kind, item.child(Field::Value).filter(|_| !item.is_broken())) {
            (Kind::Version, Some(number)) => version(number),
            (Kind::AddressSize, Some(bits)) => self.address_size(item, bits),
            _ => Ok(()),
        };
        self.report_failure(verdict);
    }

    fn order(&self, item: Node<'a>) -> Verdict {
        let header = &self.state.header;
        let Some((previous, before)) = header.previous else { return Ok(()) };
        let message = match (item.kind(), previous) {
            (Kind::Version, _) => "`.version` must come first",
            (Kind::Target, Kind::Version | Kind::Target) | (Kind::AddressSize, Kind::Target) => return Ok(()),
            (Kind::Target, _) if header.first_target.is_some() => {
                "another `.target` must follow the first directly, or be inside a function"
            }
            (Kind::Target, _) => "`.target` must follow `.version` directly",
            (Kind::AddressSize, _) if header.first_target.is_some() => match header.address_size {
                Some(first) => {
                    let error =
                        Diagnostic::error(Code::BadHeader, item.span(), "the address size is already set");
                    return Err(error
                        .with_related(first, "set here")
                        .with_fix("Remove the second", item.span(), "")
                        .into());
                }
                None => "`.address_size` must follow `.target` directly",
            },
            _ => return Ok(()),
        };
        let keyword_length =
            self.text[before.range()].find(char::is_whitespace).map_or(before.len(), |length| length as u32);
        Err(Diagnostic::error(Code::BadHeader, item.span(), message)
            .with_related(Span::new(before.start, before.start + keyword_length), "this comes before it")
            .into())
    }

    pub fn end_of_header(&mut self) {
        if let Some(version) =
            self.module.directive(Kind::Version).filter(|_| self.state.header.first_target.is_none())
        {
            let error =
                Diagnostic::error(Code::BadHeader, version.span(), "a `.target` must follow `.version`");
            self.report(error.with_help("name the oldest GPU that the code is for, as in `.target sm_75`"));
        }
    }

    fn address_size(&self, directive: Node<'a>, bits: Node<'a>) -> Verdict {
        self.directive_gate(".address_size", directive)?;
        let message = match bits.value().and_then(|bits| bits.as_u64()) {
            Some(64) | None => return Ok(()),
            Some(32) => "`ptxas` no longer assembles code with 32-bit addresses",
            Some(_) => "an address has 32 or 64 bits",
        };
        Err(Diagnostic::error(Code::BadHeader, bits.span(), message)
            .with_fix("Use `.address_size 64`", bits.span(), "64")
            .into())
    }

    /// A `.target`, in the header or in a function. Its last architecture holds from here on.
    pub fn target(&mut self, directive: Node<'a>) -> Verdict {
        let mut verdict = Ok(());
        for word in directive.children_in(Field::Value) {
            verdict = verdict.and(self.target_word(word));
        }
        verdict?;
        let is_first = !self.state.is_snippet && self.state.header.first_target == Some(directive.span());
        match directive.child(Field::Value) {
            Some(option) if is_first && Architecture::from_name(option.text()).is_none() => {
                refuse(Code::BadHeader, option, "`.target` must start with an architecture, such as `sm_75`")
            }
            _ => Ok(()),
        }
    }

    fn target_word(&mut self, word: Node<'a>) -> Verdict {
        let architecture = Architecture::from_name(word.text());
        let name = architecture.map_or_else(|| word.text().into(), |architecture| format!("{architecture}"));
        let Some(entry) = isa::targets().iter().find(|entry| entry.name == name) else {
            return unknown_word(word, "a target", isa::targets().iter().map(|entry| entry.name));
        };
        if architecture.is_some() {
            self.state.passed = PassedInstructions::default();
            self.state.platform.target = architecture;
            self.state.target_node = Some(word.id());
        }
        match entry.name {
            "debug" => self.state.header.debug = Some(word.span()),
            "map_f64_to_f32" if self.state.platform.target.is_some_and(|target| target.number >= 13) => {
                return refuse(
                    Code::BadHeader,
                    word,
                    "`map_f64_to_f32` is only for the targets before sm_13, which lack `.f64`",
                );
            }
            "texmode_unified" | "texmode_independent" => {
                // A module that names no mode in its header has the default, which cannot change either.
                let is_in_header = word.item().kind() == Kind::Target || self.state.is_snippet;
                if (self.state.header.texture_mode.is_some() || !is_in_header)
                    && entry.name != self.texture_mode()
                {
                    let message =
                        format!("the whole module has one texture mode, and it is `{}`", self.texture_mode());
                    return refuse(Code::BadHeader, word, message);
                }
                self.state.header.texture_mode = Some(word.span());
            }
            _ => {}
        }
        self.entry_gate(entry, word.span())
    }

    pub fn texture_mode(&self) -> &'a str {
        self.state.header.texture_mode.map_or("texmode_unified", |word| &self.text[word.range()])
    }
}

fn version(number: Node<'_>) -> Verdict {
    let Some(version) = Version::parse(number.text()) else { return Ok(()) };
    let last = match usize::from(version.major).checked_sub(1).map(|index| LAST_MINORS.get(index)) {
        None => return refuse(Code::BadHeader, number, "the first version of PTX is 1.0"),
        Some(None) => return Ok(()),
        Some(Some(&last)) => Version::new(version.major, last),
    };
    // `ptxas` reads 7.10 as 7.1.
    if version <= last || version.minor % 10 == 0 && version.minor / 10 <= last.minor {
        return Ok(());
    }
    let next = format!("{}", Version::new(version.major + 1, 0));
    let error = Diagnostic::error(
        Code::BadHeader,
        number.span(),
        format!("there is no PTX {version}: after {last} came {next}"),
    );
    Err(error.with_fix(format!("Use {}", quoted(&format!(".version {next}"))), number.span(), next).into())
}

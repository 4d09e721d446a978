//! Names that are declared more than once: duplicates, `.extern`, prototypes and aliases.

use alloc::{format, string::String, vec::Vec};

use super::{
    context::{Context, Verdict, refuse},
    declaration::Declared,
    names::Found,
    tuning::CALLING_DIRECTIVES,
};
use crate::{
    Code, Diagnostic, Span,
    model::{Clash, Meaning, Origin, Symbol, SymbolTable, split_number},
    paced::Paced,
    syntax::{
        Field, Kind, Node,
        ast::{Alias, Declarator, Function, Variable},
    },
    task::Pace,
    words::{counted, quoted},
};

/// Words that `ptxas` never reads as names.
const RESERVED_NAMES: [&str; 3] = ["function_name", "inlined_at", "WARP_SZ"];

/// Whether a name is as a compiler wrote it. Different functions can share a demangled name.
fn is_plain(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$%".contains(&byte))
}

impl<'a> Context<'a, '_> {
    fn text_of(&self, symbol: Symbol) -> &'a str {
        &self.text[symbol.name.range()]
    }

    /// The declarator and storage of a register or variable.
    pub fn declared(&self, symbol: Symbol) -> Option<Declared<'a>> {
        Some(Declared {
            storage: symbol.meaning.storage()?,
            declarator: Declarator::cast(self.node(symbol.declaration)?)?,
        })
    }

    /// Reports the reserved and repeated names of a function.
    pub async fn local_names(&mut self, item: Node<'a>, locals: &SymbolTable, pace: &Pace) {
        for (index, (name, meaning)) in locals.names(item).enumerate() {
            // The module's scope has a prototype too.
            if !matches!(meaning, Meaning::Function) {
                self.report_if_reserved(name);
            }
            if index % 64 == 63 {
                pace.spend(4).await;
            }
        }
        locals.clashes(item).for_each_paced(pace, |clash| self.report_clash(clash)).await;
    }

    /// Reports the reserved and repeated names outside functions.
    pub async fn module_names(&mut self, pace: &Pace) {
        let scope = self.names.module;
        for symbol in scope.visible(u32::MAX) {
            self.report_if_reserved(symbol.name);
            scope.overlap(self.text, symbol).into_iter().for_each(|clash| self.report_clash(clash));
            pace.spend(1).await;
        }
        scope.clashes().iter().for_each_paced(pace, |&clash| self.report_clash(clash)).await;
    }

    fn report_if_reserved(&mut self, span: Span) {
        let name = &self.text[span.range()];
        if RESERVED_NAMES.contains(&name) {
            let message = format!("`{name}` is a reserved word");
            self.report(Diagnostic::error(Code::BadDeclaration, span, message));
        }
    }

    fn report_clash(&mut self, Clash { earlier, later }: Clash) {
        let name = self.text_of(later);
        match (earlier.meaning, later.meaning) {
            (Meaning::Unknown, _) | (_, Meaning::Unknown) | (Meaning::Function, Meaning::Function) => {}
            _ if earlier.count.is_some() && later.count.is_none() => self.report_overlap(later, earlier),
            _ if earlier.count.is_none() && later.count.is_some() => self.report_overlap(earlier, later),
            _ if name == "_" || !is_plain(name) => {}
            _ => match self.declared(earlier).zip(self.declared(later)) {
                Some((first, second)) if first.storage.is_extern || second.storage.is_extern => {
                    self.report_failure(same_variable(first, second))
                }
                _ => self.report_duplicate(name, earlier, later),
            },
        }
    }

    fn report_duplicate(&mut self, name: &str, one: Symbol, other: Symbol) {
        // Labels are declared ahead of their place.
        let (first, second) = if one.name.start < other.name.start { (one, other) } else { (other, one) };
        let message = match (one.count, other.count) {
            (Some(_), Some(_)) => {
                format!("this scope already has a range of names that start with {}", quoted(name))
            }
            _ => format!("{} is already declared in this scope", quoted(name)),
        };
        self.report(
            Diagnostic::error(Code::Duplicate, second.name, message)
                .with_related(first.name, "declared here"),
        );
    }

    /// For a name that is declared both alone and by a range.
    fn report_overlap(&mut self, member: Symbol, range: Symbol) {
        let name = self.text_of(member);
        // `ptxas` misses an earlier name whose number starts with a zero.
        let is_missed = member.name.start < range.name.start
            && split_number(name).is_some_and(|(stem, _)| name[stem.len()..].starts_with('0'));
        if !is_missed && member.meaning.storage().is_some() {
            self.report_duplicate(name, member, range);
        }
    }

    /// Compares a function with its earlier declaration.
    pub fn link_function(&mut self, function: Function<'a>) {
        let Some(name) = function.node().child(Field::Name) else { return };
        let earlier = self.known_function(name.text());
        if earlier.is_none() || function.body().is_some() {
            self.note_function(name, function.node());
        }
        // A comparison that fails can cost more than this declaration is long, so their number is limited.
        let is_comparable =
            !function.node().is_broken() && is_plain(function.name()) && !self.is_report_full();
        if let Some(earlier) = earlier.filter(|earlier| is_comparable && !earlier.is_broken()) {
            self.report_failure(redeclaration(earlier, function));
        }
    }

    /// The definition, `.alias` or first prototype of a function.
    fn known_function(&self, name: &str) -> Option<Node<'a>> {
        self.node(*self.state.functions.get(self.text, name)?)
    }

    fn note_function(&mut self, name: Node<'a>, declaration: Node<'a>) {
        *self.state.functions.get_or_insert(self.text, name.span(), declaration.id()) = declaration.id();
    }

    pub fn report_undefined_functions(&mut self) {
        for (name, &declaration) in core::mem::take(&mut self.state.functions).iter() {
            if let Some(prototype) = self.node(declaration).and_then(Function::cast)
                && prototype.body().is_none()
                && prototype.linkage() != Some(".extern")
            {
                let error = Diagnostic::error(
                    Code::Undefined,
                    name,
                    format!("{} is declared, but never defined", quoted(prototype.name())),
                );
                self.report(
                    error.with_help("give it a body, or mark it `.extern` if another module has one"),
                );
            }
        }
    }

    pub fn alias(&mut self, alias: Alias<'a>) -> Verdict {
        let node = alias.node();
        let (Some(name), Some(aliasee)) = (node.child(Field::Name), node.child(Field::Aliasee)) else {
            return Ok(());
        };
        let earlier = self.known_function(name.text());
        self.note_function(name, node);
        self.directive_gate(".alias", node)?;
        let (Some(prototype), Some(original)) = (self.device_function(name)?, self.device_function(aliasee)?)
        else {
            return Ok(());
        };
        if name.text() == aliasee.text() {
            return refuse(Code::BadDeclaration, aliasee, "a function cannot be an alias of itself");
        }
        if let Some(earlier) = earlier.filter(|&earlier| is_definition(earlier)) {
            return Err(already_defined(name, earlier).into());
        }
        if let Some(linkage @ (".extern" | ".weak")) = original.linkage() {
            let message = format!("{} is `{linkage}`, so it cannot have an alias", quoted(aliasee.text()));
            return Err(Diagnostic::error(Code::BadDeclaration, aliasee.span(), message)
                .with_related(name_of(original.node()).span(), "declared here")
                .into());
        }
        same_signature(original, prototype).map_err(|mut error| {
            error.message = format!(
                "{} must be declared like {}: {}",
                quoted(name.text()),
                quoted(aliasee.text()),
                error.message
            );
            error
        })
    }

    /// The device function that an `.alias` names, unless a mistake in it is reported elsewhere.
    fn device_function(&mut self, name: Node<'a>) -> Verdict<Option<Function<'a>>> {
        let found = self.find(name).unwrap_or_else(|| {
            self.undeclared(name);
            Found::Unknown
        });
        let is = match self.function_of(found) {
            _ if matches!(found, Found::Unknown) => return Ok(None),
            Some(function) if !function.is_entry() => {
                return Ok(Some(function).filter(|function| !function.node().is_broken()));
            }
            Some(_) => "a kernel".into(),
            None => found.describe_kind(),
        };
        let message = format!("{} is {is}, but `.alias` joins two device functions", quoted(name.text()));
        Err(found.cite(Diagnostic::error(Code::BadDeclaration, name.span(), message)).into())
    }

    pub fn function_of(&self, found: Found) -> Option<Function<'a>> {
        let Found::Declared(symbol) = found else { return None };
        Function::cast(self.node(symbol.declaration)?)
    }
}

fn name_of(declaration: Node<'_>) -> Node<'_> {
    declaration.child(Field::Name).unwrap_or(declaration)
}

fn is_definition(declaration: Node<'_>) -> bool {
    declaration.kind() == Kind::Alias || declaration.child(Field::Body).is_some()
}

fn already_defined(name: Node<'_>, definition: Node<'_>) -> Diagnostic {
    Diagnostic::error(Code::Duplicate, name.span(), format!("{} is already defined", quoted(name.text())))
        .with_related(name_of(definition).span(), "defined here")
}

fn mismatch(here: Node<'_>, there: Node<'_>, message: String) -> Verdict {
    Err(Diagnostic::error(Code::Mismatch, here.span(), message)
        .with_related(there.span(), "declared here")
        .into())
}

/// Two declarations of a variable, of which at least one is `.extern`.
fn same_variable(earlier: Declared<'_>, later: Declared<'_>) -> Verdict {
    let name = quoted(later.declarator.name());
    let statement = later.declarator.node().item();
    if statement.kind() == Kind::Variable
        && statement.children().next().is_some_and(|first| first.field() != Field::Linkage)
    {
        let error = Diagnostic::error(
            Code::Mismatch,
            later.name().span(),
            format!("{name} was declared `.extern`, so its definition must be `.visible`"),
        );
        let start = Span::at(statement.span().start);
        return Err(error
            .with_related(earlier.name().span(), "declared here")
            .with_fix("Add `.visible`", start, ".visible ")
            .into());
    }
    let length =
        |declared: Declared<'_>| declared.declarator.dimensions().next().flatten().filter(|&bound| bound > 0);
    let listed = || Some(later.declarator.node().child(Field::Initializer)?.children().count() as u64);
    let shape = |Declared { storage, .. }| (storage.value_type, storage.lanes, storage.is_array);
    let is_same = shape(earlier) == shape(later)
        && length(earlier).zip(length(later).or_else(listed)).is_none_or(|(one, other)| one == other)
        && earlier.declarator.dimensions().skip(1).eq(later.declarator.dimensions().skip(1));
    if is_same {
        return Ok(());
    }
    mismatch(
        later.name(),
        earlier.name(),
        format!("{name} is {} here, but was declared as {}", later.describe(), earlier.describe()),
    )
}

/// A function whose name an `earlier` function or `.alias` has.
fn redeclaration(earlier: Node<'_>, later: Function<'_>) -> Verdict {
    let name = name_of(later.node());
    let Some(prototype) = Function::cast(earlier).filter(|_| !is_definition(earlier)) else {
        return match (earlier.kind(), later.body()) {
            (Kind::Alias, None) => Ok(()),
            (Kind::Alias, Some(_)) => Err(Diagnostic::warning(
                Code::Tolerated,
                name.span(),
                "this function is already an alias of another",
            )
            .into()),
            (_, None) => Err(already_defined(name, earlier)
                .with_help("a prototype must come before the definition")
                .into()),
            (_, Some(_)) => Err(already_defined(name, earlier).into()),
        };
    };
    let differs = |here: String, there: String| {
        mismatch(
            name,
            name_of(earlier),
            format!("{} is {here} here, but was declared {there}", quoted(name.text())),
        )
    };
    if prototype.is_entry() != later.is_entry() {
        let kind =
            |function: Function<'_>| if function.is_entry() { "a kernel" } else { "a device function" };
        return differs(kind(later).into(), format!("as {}", kind(prototype)));
    }
    // With no linkage of its own, a function keeps that of its prototype.
    if prototype.linkage() != later.linkage()
        && (later.linkage().is_some() || prototype.linkage() == Some(".extern"))
    {
        let linkage =
            |function: Function<'_>| function.linkage().map_or("private to the module".into(), quoted);
        return differs(linkage(later), linkage(prototype));
    }
    same_signature(prototype, later)
}

fn same_signature(earlier: Function<'_>, later: Function<'_>) -> Verdict {
    let (first, second) = (earlier.signature(), later.signature());
    let (there, here) = (name_of(earlier.node()), name_of(later.node()));
    for (noun, expected, found) in [
        ("result", first.returns().collect::<Vec<_>>(), second.returns().collect::<Vec<_>>()),
        ("parameter", first.parameters().collect(), second.parameters().collect()),
    ] {
        if expected.len() != found.len() {
            return mismatch(
                here,
                there,
                format!(
                    "this has {}, but the other declaration has {}",
                    counted(found.len(), noun),
                    expected.len()
                ),
            );
        }
        expected
            .into_iter()
            .zip(found)
            .try_for_each(|(expected, found)| same_parameter(noun, expected, found))?;
    }
    for name in CALLING_DIRECTIVES {
        let [expected, found] = [first, second]
            .map(|signature| signature.directives().find(|directive| directive.name() == name));
        if expected.map(|directive| directive.numbers().next())
            != found.map(|directive| directive.numbers().next())
        {
            let message = format!("both declarations must have the same `{name}`, or go without");
            return mismatch(
                found.map_or(here, |found| found.node()),
                expected.map_or(there, |expected| expected.node()),
                message,
            );
        }
    }
    Ok(())
}

fn same_parameter(noun: &str, earlier: Variable<'_>, later: Variable<'_>) -> Verdict {
    let [Some(expected), Some(found)] =
        [earlier, later].map(|parameter| Declared::of_parameter(parameter, Origin::Parameter))
    else {
        return Ok(());
    };
    let shape = |declared: Declared<'_>| {
        (declared.storage.value_type, declared.storage.lanes, declared.storage.is_array, declared.bytes())
    };
    let (here, there) = if shape(expected) != shape(found) {
        (found.describe(), expected.describe())
    } else if expected.storage.space != found.storage.space {
        (format!("in `{}`", found.storage.space), format!("in `{}`", expected.storage.space))
    } else if expected.storage.alignment() != found.storage.alignment() {
        (format!("aligned to {}", found.storage.alignment()), format!("to {}", expected.storage.alignment()))
    } else {
        return Ok(());
    };
    mismatch(
        later.node(),
        earlier.node(),
        format!("this {noun} is {here}, but {there} in the other declaration"),
    )
}

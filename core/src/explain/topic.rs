//! Explanations of what is not an instruction: directives, names and literals.

use alloc::{format, string::String, vec::Vec};

use crate::{
    Document, Span,
    isa::{self, Entry, Needs, Opcode, SpecialRegister, Type, TypeKind},
    model::{Meaning, Names, Origin, Storage, Symbol},
    syntax::{
        Constant, Field, Kind, Node,
        ast::{Declarator, File, Function, Guard, Loc, Variable},
        constant::decode_literal,
    },
    words::{counted, quoted, with_article},
};

/// A few words on one thing in the text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Topic {
    /// The thing, as PTX writes it.
    pub title: String,
    /// What it is.
    pub summary: String,
    /// The version and target that it needs, if it is a word of the language.
    pub needs: Option<Needs>,
    /// Where it is declared, if it is a name.
    pub declaration: Option<Span>,
}

impl Topic {
    /// The summary, and for a name the line of its declaration.
    pub fn with_declaration(&self, document: &Document) -> String {
        match self.declaration {
            Some(span) => {
                format!("{} Declared on line {}.", self.summary, document.position(span.start).line)
            }
            None => self.summary.clone(),
        }
    }

    fn new(node: Node<'_>, summary: String) -> Self {
        Self { title: node.preview(60), summary, needs: None, declaration: None }
    }

    fn of_entry(entry: &Entry) -> Self {
        Self {
            title: entry.name().into(),
            summary: entry.about().into(),
            needs: Some(entry.needs()),
            declaration: None,
        }
    }
}

/// Explains one word: an opcode, a directive, a type, a state space, a target, a special register or a literal.
pub fn word(word: &str) -> Option<Topic> {
    let plain = |summary| Topic { title: word.into(), summary, needs: None, declaration: None };
    let opcode =
        || Opcode::from_name(word).map(|opcode| plain(format!("{}. {}", opcode.title(), opcode.about())));
    entry(word).or_else(opcode).or_else(|| decode_literal(word).map(|value| plain(literal(word, value))))
}

fn entry(word: &str) -> Option<Topic> {
    if let Some((name, selector)) = word.split_once('.').filter(|(name, _)| name.starts_with('%')) {
        return SpecialRegister::from_name(name).map(|register| component(register, selector));
    }
    let types = isa::types().iter().map(Type::entry);
    let registers = isa::special_registers().iter().map(SpecialRegister::entry);
    let mut entries = isa::state_spaces()
        .iter()
        .chain(isa::directives())
        .chain(isa::targets())
        .chain(types)
        .chain(registers);
    entries.find(|entry| entry.name() == word).map(Topic::of_entry)
}

/// Explains a node by itself. An instruction and its modifiers have [`instruction`](super::instruction) instead.
pub fn topic(node: Node<'_>) -> Option<Topic> {
    if let Some(value) = node.value() {
        return entry(node.text()).or_else(|| Some(Topic::new(node, literal(node.text(), value))));
    }
    match node.kind() {
        Kind::Register | Kind::Symbol | Kind::Name => name(node),
        Kind::Component => name(node.child(Field::Base)?)
            .filter(|base| base.declaration.is_some())
            .or_else(|| entry(node.text())),
        Kind::Keyword if node.field() == Field::Selector => topic(node.parent()?),
        Kind::Keyword => entry(node.text()).or_else(|| topic(node.parent()?)),
        Kind::Declarator | Kind::Label => topic(node.child(Field::Name)?),
        Kind::Variable | Kind::Parameter => declaration(Variable::cast(node)?),
        Kind::Function => entry(node.child(Field::Keyword)?.text()),
        Kind::Loc | Kind::InlinedAt => location(Loc::cast(node)?),
        Kind::Guard => {
            let guard = Guard::cast(node)?;
            let (name, truth) = (quoted(guard.predicate()?.name()), !guard.is_negated());
            Some(Topic::new(
                node,
                format!("A guard: the instruction runs only in the threads where {name} is {truth}."),
            ))
        }
        Kind::Sink => Some(Topic::new(node, "A placeholder for a value or name that is not wanted.".into())),
        Kind::Address => Some(Topic::new(
            node,
            "An address: a register or variable, and perhaps a constant offset in bytes.".into(),
        )),
        Kind::Block => Some(Topic::new(node, "A block. What it declares is known only inside it.".into())),
        Kind::Instruction | Kind::Opcode | Kind::Modifier | Kind::Fragment | Kind::Error | Kind::DataRun => {
            None
        }
        _ => leading_word(node),
    }
}

/// The topic of the word that a directive starts with, after any label.
fn leading_word(node: Node<'_>) -> Option<Topic> {
    let (document, span) = (node.document(), node.span());
    let start = node
        .children()
        .next()
        .filter(|label| label.kind() == Kind::Name && label.span().start == span.start)
        .map_or(span.start, |label| label.span().end);
    let tokens = document.tokens(Span::new(start, span.end.min(start + 64)));
    let mut words =
        tokens.iter().filter_map(|token| document.text()[token.span.range()].split_whitespace().next());
    entry(words.find(|&text| text != ":")?)
}

fn component(register: &SpecialRegister, selector: &str) -> Topic {
    let mut topic = Topic::of_entry(register.entry());
    topic.title = format!("{}.{selector}", topic.title);
    match selector {
        "x" | "y" | "z" => topic.summary += &format!(" This is its {selector} dimension."),
        "w" => topic.summary += " Its fourth component is unused, and reads as 0.",
        _ => {}
    }
    topic
}

fn literal(text: &str, value: Constant) -> String {
    let is_bits = text
        .trim_start_matches('-')
        .get(..2)
        .is_some_and(|prefix| ["0f", "0F", "0d", "0D"].contains(&prefix));
    let digits = text.trim_start_matches('-');
    let base = match digits.as_bytes() {
        _ if !digits.bytes().all(|byte| byte.is_ascii_alphanumeric()) => "",
        [b'0', b'x' | b'X', ..] => ", written in hexadecimal",
        [b'0', b'b' | b'B', ..] => ", written in binary",
        [b'0', b'0'..=b'7', ..] => ", written in octal because of its leading 0",
        _ => "",
    };
    match value {
        Constant::Single(_) => format!("The 32-bit float {value}, written as its exact bits."),
        Constant::Double(_) if is_bits => format!("The 64-bit float {value}, written as its exact bits."),
        Constant::Double(_) => {
            format!("The number {value}. It is rounded to the float type that it is used as.")
        }
        Constant::Signed(number @ ..=-1) if i32::try_from(number).is_ok() => {
            format!("The integer {value}{base}: `{:#X}` in 32 bits.", number as i32)
        }
        _ => match value.as_u64().filter(|&bits| bits > 9 && base.is_empty()) {
            Some(bits) => format!("The integer {value}: `{bits:#X}` in hexadecimal."),
            None => format!("The integer {value}{base}."),
        },
    }
}

fn name(node: Node<'_>) -> Option<Topic> {
    let (document, text) = (node.document(), node.text());
    let Some(symbol) = Names::of(node).symbol(node) else { return entry(text) };
    let summary = match (symbol.meaning, symbol.count.filter(|_| node.kind() == Kind::Name)) {
        (Meaning::Register(storage), Some(count @ 1..)) => {
            format!(
                "Declares {}, `{text}0` to `{text}{}`, each for {}.",
                counted(count as usize, "register"),
                count - 1,
                contents(storage)
            )
        }
        _ => capitalised(&describe(&symbol, document.node(symbol.declaration)?)) + ".",
    };
    Some(Topic {
        declaration: Some(symbol.name).filter(|&name| name != node.span()),
        ..Topic::new(node, summary)
    })
}

/// What a declared name is, as a noun phrase.
pub(super) fn describe(symbol: &Symbol, declaration: Node<'_>) -> String {
    match symbol.meaning {
        Meaning::Register(storage) => format!("a register that holds {}", contents(storage)),
        Meaning::Variable(storage) => variable(storage, declaration),
        Meaning::Function => match Function::cast(declaration) {
            Some(function) if function.is_entry() => "a kernel, which the host launches".into(),
            _ => "a device function, which other GPU code calls".into(),
        },
        Meaning::Label => "a label: a place that a branch can jump to".into(),
        Meaning::BranchTargets => "a list of the labels that `brx.idx` chooses from".into(),
        Meaning::CallTargets => "a list of the functions that an indirect call may reach".into(),
        Meaning::CallPrototype => "the signature of the functions that an indirect call may reach".into(),
        Meaning::Unknown => "a name whose declaration has a mistake".into(),
    }
}

fn contents(storage: Storage) -> String {
    match storage.lanes {
        1 => with_article(storage.value_type.noun),
        lanes => format!("a vector of {lanes} elements, each {}", with_article(storage.value_type.noun)),
    }
}

fn variable(storage: Storage, declarator: Node<'_>) -> String {
    let bounds: Vec<_> =
        Declarator::cast(declarator).into_iter().flat_map(Declarator::dimensions).take(8).collect();
    let elements =
        bounds.iter().try_fold(u64::from(storage.lanes), |product, bound| product.checked_mul((*bound)?));
    let what = match elements {
        _ if storage.value_type.holds == TypeKind::Opaque || !storage.is_array => contents(storage),
        Some(count) if storage.value_type.bits == 8 => format!("an array of {count} bytes"),
        Some(count) => {
            format!("an array of {count} elements, each {}", with_article(storage.value_type.noun))
        }
        None if declarator.child(Field::Initializer).is_some() => {
            "an array as long as its list of values".into()
        }
        None => "an array whose size is set elsewhere".into(),
    };
    let space = match storage.space {
        ".param" => "parameter",
        ".const" => "constant",
        other => other.trim_start_matches('.'),
    };
    match storage.origin {
        Origin::KernelParameter => format!("a parameter of the kernel: {what}"),
        Origin::Parameter => format!("a parameter of the function: {what}"),
        Origin::Result => format!("the function's result: {what}"),
        Origin::Statement if storage.space == ".param" => format!("an argument or result of a call: {what}"),
        Origin::Statement => format!("{what}, in {space} memory"),
    }
}

fn capitalised(text: &str) -> String {
    let mut text = String::from(text);
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

/// What the first name of a statement is, and then what its state space is.
fn declaration(variable: Variable<'_>) -> Option<Topic> {
    let space = entry(variable.space()?)?;
    let first = variable.declarators().next().and_then(|declarator| topic(declarator.node()));
    let summary = first.map_or(space.summary.clone(), |first| format!("{} {}", first.summary, space.summary));
    Some(Topic::new(variable.node(), summary))
}

fn location(loc: Loc<'_>) -> Option<Topic> {
    let (node, number) = (loc.node(), loc.file()?);
    let mut files =
        node.document().module_at(node.span().start)?.directives(Kind::File).filter_map(File::cast);
    let file = files
        .find(|file| file.number() == Some(number))
        .and_then(File::decoded_path)
        .map_or_else(|| format!("file {number}"), |path| quoted(&path));
    let place = format!("line {}, column {} of {file}", loc.line()?, loc.column()?);
    Some(Topic::new(
        node,
        match node.kind() {
            Kind::InlinedAt => format!("The function was inlined at the call on {place}."),
            _ => format!(
                "The instructions after this were compiled from {place}. It changes nothing about how they run."
            ),
        },
    ))
}

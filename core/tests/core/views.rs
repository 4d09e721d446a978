//! The typed views of `tests/fixtures/language`, which `ptxas` assembles.

use ptxplore_core::{
    Document,
    syntax::{Constant, Kind, Node, TokenKind, Version, ast::*},
};

use crate::support::*;

fn language(name: &str) -> Document {
    let document = Document::parse(fixture(&format!("language/{name}.ptx")));
    assert_eq!(codes(&document), []);
    document
}

/// The first node that has the view and holds `text`.
#[track_caller]
fn find<'a, T>(document: &'a Document, cast: fn(Node<'a>) -> Option<T>, text: &str) -> T {
    all_nodes(document).into_iter().filter(|node| node.text().contains(text)).find_map(cast).unwrap()
}

fn list<T>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect()
}

fn texts<'a>(operands: impl Iterator<Item = Operand<'a>>) -> Vec<&'a str> {
    list(operands.map(|operand| operand.node().text()))
}

#[test]
fn module_directives() {
    let document = &language("declarations");
    let module = document.modules().next().unwrap();
    assert_eq!(module.version(), Some(Version::new(9, 0)));
    assert_eq!((module.target(), module.address_size()), (Some("sm_90"), Some(64)));
    assert_eq!(list(find(document, TargetDirective::cast, "").words()), ["sm_90", "texmode_independent"]);
    let file = find(document, File::cast, "b.h");
    assert_eq!((file.number(), file.path()), (Some(2), Some(r"c:\include\b.h")));
    assert_eq!((file.timestamp(), file.size()), (Some(1339013327), Some(64118)));
    assert_eq!(list(find(document, Pragma::cast, "").strings()), ["nounroll"]);
    let alias = find(document, Alias::cast, "");
    assert_eq!((alias.name(), alias.aliasee()), (Some("double"), Some("twice")));
    assert!(!module.items().any(|item| matches!(item, Item::Other(_))));
}

#[test]
fn variables() {
    let document = &language("declarations");
    let vector = find(document, Variable::cast, "vector");
    assert_eq!(
        (vector.linkage(), vector.space(), vector.type_name()),
        (Some(".visible"), Some(".global"), Some(".f32"))
    );
    assert_eq!((vector.alignment(), vector.vector_length()), (Some(16), Some(4)));
    let registers = find(document, Variable::cast, "named").declarators();
    assert_eq!(list(registers.map(|name| (name.name(), name.count()))), [("%r", Some(4)), ("named", None)]);
    assert_eq!(list(find(document, Declarator::cast, "grid").dimensions()), [None, Some(2)]);
    let attribute = find(document, Variable::cast, "unified").attributes().next().unwrap();
    assert_eq!((attribute.name(), list(attribute.numbers())), (".unified", vec![19, 95]));
    assert_eq!(find(document, Variable::cast, "surface").type_name(), Some(".surfref"));
}

#[test]
fn initializers() {
    fn show(initializer: Initializer<'_>) -> String {
        match initializer {
            Initializer::Constant(constant) => constant.value().unwrap().to_string(),
            Initializer::List(values) => format!("[{}]", list(values.elements().map(show)).join(" ")),
            Initializer::Symbol(symbol) => format!("&{}", symbol.name()),
            Initializer::Generic(generic) => format!("generic:{}", generic.variable().unwrap().name()),
            Initializer::Offset(sum) => format!("{}{:+}", show(sum.base().unwrap()), sum.offset().unwrap()),
            Initializer::Mask(mask) => format!("{}/{:x}", show(mask.value().unwrap()), mask.mask().unwrap()),
            Initializer::Property(property) => {
                format!("{}:{}", property.name(), property.value().unwrap().text())
            }
            other => panic!("{other:?}"),
        }
    }
    let document = &language("declarations");
    for (name, expected) in [
        ("second", "7"),
        ("vector", "[1.0 25.0 1.0 -0.5]"),
        ("grid", "[[1 -2] [7 8]]"),
        ("pointers", "[&plain &grid+4 generic:plain generic:grid+2]"),
        ("bytes", "[&plain/ff generic:plain+4/ff00 4660/ff00]"),
        ("sampler", "[filter_mode:nearest force_unnormalized_coords:1]"),
    ] {
        assert_eq!(show(find(document, Declarator::cast, name).initializer().unwrap()), expected);
    }
    assert_eq!(find(document, Mask::cast, "0x1234").node().value(), Some(Constant::Unsigned(0x12)));
}

#[test]
fn functions() {
    let document = &language("declarations");
    let function = |name| find(document, Function::cast, name);
    let vprintf = function("vprintf");
    assert_eq!((vprintf.linkage(), vprintf.is_entry(), vprintf.body()), (Some(".extern"), false, None));
    let names = |parameters: Vec<Variable<'_>>| {
        list(parameters.into_iter().flat_map(Variable::declarators).map(Declarator::name)).join(" ")
    };
    assert_eq!(names(list(vprintf.signature().returns())), "status");
    assert_eq!(names(list(vprintf.signature().parameters())), "format values");
    assert_eq!(function("twice").instruction_count(), 2);
    assert_eq!(list(function("everywhere").attributes().map(Attribute::name)), [".unified"]);

    let bounded = function("bounded").signature();
    let pointers = bounded.parameters().filter_map(Variable::pointer);
    assert_eq!(
        list(pointers.map(|to| (to.space(), to.alignment()))),
        [(Some(".global"), Some(16)), (None, None)]
    );
    assert_eq!(bounded.pragmas().count(), 1);
    for (name, expected) in [
        ("stop", ".noreturn[]"),
        ("keeps", ".abi_preserve[8] .abi_preserve_control[2]"),
        ("bounded", ".maxntid[256, 1, 1] .minnctapersm[2] .maxnreg[64] .maxclusterrank[8]"),
        ("clustered", ".reqntid[32, 4] .reqnctapercluster[2, 1, 1] .explicitcluster[]"),
        ("blocks", ".reqntid[32] .reqnctapercluster[2] .blocksareclusters[]"),
    ] {
        let directives = function(name).signature().directives();
        assert_eq!(
            list(directives.map(|it| format!("{}{:?}", it.name(), list(it.numbers())))).join(" "),
            expected
        );
    }
}

#[test]
fn statements() {
    let document = &language("statements");
    let body = find(document, Function::cast, ".entry").body().unwrap();
    assert!(!body.statements().any(|statement| matches!(statement, Statement::Other(_))));
    assert_eq!(find(document, Label::cast, "").name(), "$L__begin");

    let place = |loc: Loc<'_>| [loc.file(), loc.line(), loc.column()].map(Option::unwrap);
    let loc = find(document, Loc::cast, "inlined_at");
    assert_eq!((place(loc), loc.inlined_at().map(place)), ([1, 3, 9], Some([1, 12, 5])));
    assert_eq!(texts(loc.function_name().into_iter()), ["$L__name+1"]);

    let ways = find(document, BranchTargets::cast, "");
    assert_eq!(ways.name(), "ways");
    assert_eq!(
        list(ways.targets().map(|(label, count)| (label.name(), count))),
        [("FIRST", None), ("CASE", Some(2))]
    );
    let known = find(document, CallTargets::cast, "");
    assert_eq!((known.name(), list(known.targets().map(Reference::name))), ("known", vec!["callee"]));
    let shape = find(document, CallPrototype::cast, "");
    assert_eq!(
        (shape.name(), shape.signature().returns().count(), shape.signature().parameters().count()),
        ("shape", 1, 1)
    );
}

fn show(operand: Operand<'_>) -> String {
    let all = |operands: Vec<Operand<'_>>| list(operands.into_iter().map(show)).join(" ");
    let name = |reference: Option<Reference<'_>>| reference.map_or("none", Reference::name).to_owned();
    match operand {
        Operand::Reference(it) => {
            format!("{}{}", it.name(), it.selector().unwrap_or_default().replace('.', "/"))
        }
        Operand::Constant(it) => format!("{:?}", it.value().unwrap()),
        Operand::Address(it) => {
            format!(
                "address({} {}){}",
                name(it.base()),
                it.offset().unwrap(),
                it.modifier().unwrap_or_default()
            )
        }
        Operand::Vector(it) => format!("vector({})", all(list(it.elements()))),
        Operand::List(it) => format!("list({})", all(list(it.elements()))),
        Operand::Tuple(it) => format!("tuple({} {})", name(it.base()), all(list(it.elements()))),
        Operand::Pair(it) => format!("pair({})", all(vec![it.value().unwrap(), it.predicate().unwrap()])),
        Operand::Not(it) => format!("not({})", name(it.operand())),
        Operand::Negate(it) => format!("negate({})", name(it.operand())),
        Operand::Sink(_) => "sink".to_owned(),
        Operand::Offset(it) => {
            format!("offset({} {})", it.base().unwrap().node().text(), it.offset().unwrap())
        }
        Operand::Element(it) => {
            format!("element({} {} {})", name(it.array()), name(it.index()), it.offset().unwrap())
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn operands() {
    let document = &language("statements");
    for (text, expected) in [
        ("%tid", "%r1 %tid/x"),
        ("0x2A", "pair/y Signed(42)"),
        ("table+", "%rd2 offset(table 4)"),
        ("table[", "%r2 element(table none 2)"),
        ("0f3F", "%f1 Single(1.5)"),
        ("0d40", "%fd1 Double(2.5)"),
        ("WARP_SZ", "%r2 %r1 Signed(-1)"),
        ("setp", "pair(%p1 %p2) %r1 Signed(42) not(%p0)"),
        ("+-4", "vector(%f1 %f2) address(%rd1 -4) %rd2"),
        (".unified", "%r3 address(%rd1 0).unified"),
        ("240", "%r3 address(none 240)"),
        ("_}", "vector(%r4 sink) %rd1"),
        ("vmad", "%r4 negate(%r1) %r2/h1 %r3"),
        ("tex.", "vector(%f1 %f2 %f3 %f4) tuple(texture vector(%f1 %f2))"),
        ("tensor", "tuple(%rd1 vector(%r1 %r2 %r3)) vector(%h1 %h2)"),
        ("shape", "list(answer) %rd2 list(argument) shape"),
    ] {
        assert_eq!(list(find(document, Instruction::cast, text).operands().map(show)).join(" "), expected);
    }
}

#[test]
fn guards_opcodes_and_modifiers() {
    let (document, banks) = (&language("statements"), &language("constant-banks"));
    for (document, opcode, modifiers) in [
        (document, "tex", ".2d .v4 .f32 .f32"),
        (document, "cp", ".async .bulk .prefetch .tensor .3d .L2 .global .im2col::w::128"),
        (banks, "ld", ".const[2] .b32"),
    ] {
        let instruction = document.instructions().find(|it| it.opcode() == opcode).unwrap();
        assert_eq!(list(instruction.modifiers().map(Node::text)).join(" "), modifiers);
        assert_eq!(instruction.guard(), None);
    }
    let load = find(document, Instruction::cast, "@");
    let guard = load.guard().unwrap();
    assert_eq!((guard.is_negated(), guard.predicate().unwrap().name()), (true, "%p1"));
    assert_eq!(list(load.modifiers().map(Node::text)), [".global", ".L2::cache_hint", ".v2", ".f32"]);
    assert_eq!(load.function().unwrap().name(), "statements");
    assert!(!find(&parse_valid("@ /* ! */ p ret;"), Guard::cast, "").is_negated());
}

#[test]
fn debug_data() {
    let document = &language("statements");
    let lines = |name| {
        list(find(document, Section::cast, name).contents().map(|line| match line {
            SectionLine::Label(label) => label.name().to_owned(),
            SectionLine::Row(row) => {
                format!("{} {}", row.type_name().unwrap(), texts(row.values()).join("|"))
            }
            other => panic!("{other:?}"),
        }))
    };
    assert_eq!(lines(".debug_str"), ["$L__name", ".b8 95|102|0"]);
    assert_eq!(
        lines(".debug_loc"),
        [".b16 -5", ".b32 .debug_str+4", ".b32 $L__end-$L__begin", ".b64 $L__begin"]
    );
    assert_eq!(items(&language("legacy")).filter(|item| item.kind() == Kind::DwarfLine).count(), 2);
}

#[test]
fn tokens_are_classed_by_their_place() {
    let document = parse_valid(".entry k() { .reg .b32 %r<2>; L: ld.global.b32 %r1, [x+-4]; } // end");
    let tokens = document.tokens(whole(&document)).into_iter();
    let kinds = tokens
        .map(|token| token.kind)
        .filter(|kind| !matches!(kind, TokenKind::Space | TokenKind::Punctuation));
    assert_eq!(
        list(kinds.map(TokenKind::name)).join(" "),
        "directive function state-space type register number label opcode modifier modifier register symbol number comment"
    );
}

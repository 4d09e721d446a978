//! A mistake in a data file must fail the build with its file and line.

mod catalog;
mod compile;
mod entries;
mod expression;
mod form;
mod gate;
mod implicit;
mod instruction;
mod layout;
mod names;
mod notes;
mod operand;
mod output;
mod pool;
mod prose;
mod rule;
mod rustdoc;
mod scope;
mod source;
mod truth_table;
mod typed;
mod typed_code;
mod words;

use std::{fs, path::Path};

const SOUND: &str = "class integer
instruction twice
  title Double
  about Doubles a value.
  .type = .u32 .s32
  d = write reg(.type): the result
  a = value(.type): the input
  form twice{.ftz}.type d, a
    when .ftz require .s32
    since 7.0 sm_80
    says Double {a} into {d}.
";

/// The error for a folder whose one instruction file is `SOUND` with `from` changed to `to`.
fn mistake(from: &str, to: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/isa")).unwrap().flatten() {
        if entry.path().is_file() && entry.file_name() != "common.isa" {
            fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
    }
    fs::write(folder.path().join("common.isa"), ".type: the type\n.ftz: flush\n").unwrap();
    fs::create_dir(folder.path().join("instructions")).unwrap();
    // Some entries borrow the example of an instruction, which this folder lacks.
    for name in ["directives.isa", "spaces.isa"] {
        let text = fs::read_to_string(folder.path().join(name)).unwrap();
        let kept: Vec<_> = text.lines().filter(|line| !line.contains("example of ")).collect();
        fs::write(folder.path().join(name), kept.join("\n")).unwrap();
    }
    let file = folder.path().join(Path::new("instructions/one.isa"));
    assert!(SOUND.contains(from));
    fs::write(&file, SOUND.replace(from, to)).unwrap();
    compile::compile(folder.path()).err().map(|error| error.replace(&file.display().to_string(), "one.isa"))
}

#[test]
fn a_sound_file_compiles() {
    assert_eq!(mistake("", ""), None);
}

#[test]
fn each_kind_of_mistake_is_placed() {
    let mistakes = [
        ("class integer", "class intger", "one.isa:1: `intger` is not one of"),
        ("  title Double\n", "", "one.isa:2: `title` is missing"),
        ("about Doubles", "abuot Doubles", "one.isa:4: this is not a keyword"),
        ("reg(.type)", "register(.type)", "one.isa:6: `register` is not a kind of operand"),
        ("value(.type)", "value(.s33)", "one.isa:7: `.s33` is not a type"),
        (": the input", "", "one.isa:8: the operand `a` has no meaning"),
        ("{.ftz}", "{.ftz}{.fast}", "one.isa:8: `.fast` has no meaning"),
        ("d, a", "d, a, b", "one.isa:8: `b = …` is missing"),
        ("when .ftz", "when .fzt", "one.isa:9: no form that this line applies to has `.fzt`"),
        ("sm_80", "sm_81", "one.isa:10: `sm_81` is not an architecture"),
        ("{a} into", "{b} into", "one.isa:11: the form at one.isa:8 has no `b`"),
        ("  title Double", "  see thrice\n  title Double", "one.isa:3: there is no instruction `thrice`"),
        ("  title Double", "  example Empty\n  title Double", "one.isa:3: an example needs PTX"),
        ("when .ftz", "when a is known", "one.isa:9: only prose can use `known`"),
        (
            "when .ftz",
            "number low = field(a, 0, 4)\n    when low > 1",
            "one.isa:9: only prose can use `field`",
        ),
        ("{a} into", "{field(a, 8, 7)} into", "one.isa:11: expected a bit from 8 to 63"),
        ("says Double", "number twice = twice * 2\n    says {twice}", "one.isa:11: expected `(`"),
        ("since 7.0 sm_80", "when .ftz carry over", "one.isa:10: `over` is not one of"),
        ("since 7.0 sm_80", "effects store", "one.isa:8: a form with the effect `store` needs a `proxy`"),
        ("since 7.0 sm_80", "effects call", "one.isa:8: a form with the effect `call` needs a `variation`"),
        (
            ".type = .u32 .s32",
            ".type = .u32 .s32\n  .ftz = .ftz .fast\n  .fast: hurry",
            "one.isa:10: `typed .ftz as NAME` is missing",
        ),
        (
            "since 7.0 sm_80",
            "typed .mode as Mode",
            "one.isa:10: no form that this line applies to has `.mode`",
        ),
        ("since 7.0 sm_80", "typed .ftz", "one.isa:10: expected `typed .slot as NAME`"),
        ("since 7.0 sm_80", "decode a", "one.isa:10: expected `decode NAMES as LAYOUT`"),
        ("since 7.0 sm_80", "decode a as lanes", "one.isa:10: there is no layout `lanes`"),
        ("since 7.0 sm_80", "decode a as matrix", "one.isa:10: its layout has no `title`"),
        (
            "since 7.0 sm_80",
            "decode e as truth_table",
            "one.isa:10: no form that this line applies to has `e`",
        ),
        ("{d}.", "{d.", "one.isa:11: a `{` is never closed"),
    ];
    for (from, to, expected) in mistakes {
        let error = mistake(from, to).unwrap_or_default();
        assert!(error.starts_with(expected), "{to}: {error}");
    }
}

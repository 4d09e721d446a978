//! Explanations and completion.

use ptxplore_core::{
    Document,
    explain::{self, Explanation, complete},
    isa::{self, Opcode, Role},
};

fn explained(text: &str) -> Explanation {
    let document = Document::parse(text);
    explain::instruction(&isa::resolve(document.instructions().last().unwrap()).unwrap())
}

fn topic_at(text: &str, word: &str) -> String {
    let document = Document::parse(text);
    explain::topic(document.node_at(text.rfind(word).unwrap() as u32).unwrap()).unwrap().summary
}

/// The completions at the `|` in a kernel for `target`.
fn completions(target: &str, body: &str) -> Vec<String> {
    let text = format!(
        ".version 9.2\n.target {target}\n.entry k(.param .u64 out) {{\n.reg .b32 %r<13>;\n{body}\nret;\n}}"
    );
    let found = complete(&Document::parse(text.replace('|', "")), text.find('|').unwrap() as u32);
    found.into_iter().flat_map(|found| found.words).map(|word| word.text).collect()
}

#[test]
fn every_form_and_every_modifier_that_it_allows_is_explained() {
    let mut checked = 0;
    for form in Opcode::ALL.iter().flat_map(|opcode| opcode.forms()) {
        let mut texts = vec![form.summary()];
        assert!(
            texts[0].starts_with(char::is_uppercase) && texts[0].ends_with('.'),
            "{}: {}",
            form.syntax(),
            texts[0]
        );
        let form_doc = explain::reference::FormDoc::of(form);
        for modifier in form_doc.slots.into_iter().flat_map(|slot| slot.modifiers) {
            assert!(!modifier.meaning.contains(&format!("{} modifier", modifier.text)), "{modifier:?}");
            texts.push(modifier.meaning);
        }
        texts
            .extend(form_doc.operands.into_iter().flat_map(|operand| operand.meanings).map(|(_, text)| text));
        for text in &texts {
            let is_clean =
                !text.contains("  ") && !text.contains("TODO") && text.matches('`').count() % 2 == 0;
            assert!(text.len() > 4 && is_clean, "{}: {text:?}", form.syntax());
        }
        checked += texts.len();
    }
    assert!(checked > 5000, "{checked}");
}

#[test]
fn every_instruction_and_word_of_the_language_has_prose() {
    for opcode in Opcode::ALL {
        assert!(!opcode.title().is_empty() && opcode.about().ends_with('.'), "{opcode}");
    }
    let entries = isa::directives().iter().chain(isa::targets()).chain(isa::state_spaces());
    let others =
        isa::types().iter().map(|of| of.entry()).chain(isa::special_registers().iter().map(|of| of.entry()));
    for entry in entries.chain(others) {
        assert!(entry.about().ends_with('.') && explain::word(entry.name()).is_some(), "{}", entry.name());
    }
}

#[test]
fn an_explanation_uses_the_instruction_s_own_operands() {
    let mad = explained("mad.lo.s32 %r1, %r3, %r4, %r5;");
    assert_eq!(mad.formula.unwrap(), "%r1 = low 32 bits of (%r3 × %r4) + %r5");
    let operands: Vec<_> =
        mad.operands.iter().map(|operand| (operand.name, operand.text.as_str(), operand.role)).collect();
    assert_eq!(
        operands,
        [
            ("d", "%r1", Role::Write),
            ("a", "%r3", Role::Read),
            ("b", "%r4", Role::Read),
            ("c", "%r5", Role::Read)
        ]
    );
    assert_eq!(
        explained("@!%p1 ld.global.f32 %f2, [%rd5+-4];").summary,
        "If `%p1` is false, load one 32-bit float from global memory at the address in `%rd5` minus 4 into `%f2`."
    );
    assert_eq!(explained("add.f32 %f1, %f2, 0f3F800000;").formula.unwrap(), "%f1 = %f2 + 1.0");
}

#[test]
fn explanations_have_the_recorded_text() {
    let recorded = include_str!("../../../tests/fixtures/explanations.txt");
    let cases: Vec<_> = recorded.split("\n\n").filter(|case| !case.starts_with('#')).collect();
    assert!(cases.len() > 70, "{}", cases.len());
    for case in cases {
        let mut lines = case.lines().map(str::trim).peekable();
        let instruction = lines.next().unwrap();
        let explanation = explained(instruction);
        assert_eq!(Some(explanation.summary.as_str()), lines.next(), "{instruction}");
        let formula = lines.next_if(|line| line.starts_with("= ")).map(|line| &line[2..]);
        assert_eq!(explanation.formula.as_deref(), formula, "{instruction}");
        for (name, meaning) in lines.map(|line| line.split_once(": ").unwrap()) {
            let operand = explanation.operands.iter().find(|operand| operand.name == name).unwrap();
            assert_eq!(operand.meaning, meaning, "{instruction}");
        }
    }
}

#[test]
fn a_modifier_means_what_it_does_in_this_instruction() {
    let meaning = |text| explained(text).modifiers.remove(0).meaning;
    assert!(meaning("mul.lo.u32 %r1, %r2, %r3;").contains("low half"));
    assert!(meaning("setp.lo.u32 %p1, %r2, %r3;").contains("unsigned"));
}

#[test]
fn needs_follow_the_modifiers_and_special_registers() {
    let needs = |text| explained(text).needs.to_string();
    assert_eq!(needs("add.s32 %r1, %r2, 1;"), "PTX 1.0, any target");
    assert_eq!(needs("add.bf16 %rs1, %rs2, %rs3;"), "PTX 7.8, sm_90 or newer");
    assert_eq!(needs("mov.u32 %r1, %clusterid.x;"), "PTX 7.8, sm_90 or newer");
    assert_eq!(
        needs("tcgen05.wait::ld.sync.aligned;"),
        "PTX 8.6, sm_100a or sm_101a; or PTX 8.8, sm_100f or sm_101f; or PTX 9.0, sm_110f"
    );
    assert_eq!(needs("wgmma.fence.sync.aligned;"), "PTX 8.0, sm_90a");
    assert_eq!(
        needs("vote.all.pred %p1, %p2;"),
        "PTX 1.2, sm_12 or newer; removed in PTX 6.4 for sm_70 and newer"
    );
}

#[test]
fn literals_are_decoded() {
    assert_eq!(
        topic_at("mov.f32 %f1, 0f3F800000;", "0f"),
        "The 32-bit float 1.0, written as its exact bits."
    );
    assert_eq!(
        topic_at("mov.u32 %r1, 017;", "017"),
        "The integer 15, written in octal because of its leading 0."
    );
    assert_eq!(topic_at("mov.u32 %r1, -1;", "-1"), "The integer -1: `0xFFFFFFFF` in 32 bits.");
}

#[test]
fn a_name_is_explained_by_the_declaration_in_scope() {
    let text = ".shared .f32 tile[4][8]; .entry k(.param .u64 out) { .reg .f32 n; { .reg .pred n; @n ret; } mov.f32 n, 1.0; mov.u32 %r1, tile; }";
    assert_eq!(topic_at(text, "n ret"), "A register that holds a predicate.");
    assert_eq!(topic_at(text, "n, 1.0"), "A register that holds a 32-bit float.");
    assert_eq!(topic_at(text, "tile"), "An array of 32 elements, each a 32-bit float, in shared memory.");
    assert_eq!(topic_at(text, "out"), "A parameter of the kernel: a 64-bit unsigned integer.");
    let listed = topic_at(".const .u32 primes[] = {2, 3};", "primes");
    assert_eq!(listed, "An array as long as its list of values, in constant memory.");
}

#[test]
fn directives_and_special_registers_are_explained() {
    assert!(topic_at("mov.u32 %r1, %tid.y;", ".y").ends_with("This is its y dimension."));
    assert_eq!(
        topic_at(".entry k() .maxntid 256 {}", ".maxntid"),
        explain::word(".maxntid").unwrap().summary
    );
    assert_eq!(
        topic_at("{ t: .branchtargets A; }", ".branch"),
        explain::word(".branchtargets").unwrap().summary
    );
    assert!(topic_at(".file 2 \"a.cu\"\n.loc 2 7 3", ".loc").contains("line 7, column 3 of `a.cu`"));
}

#[test]
fn completion_offers_the_opcodes_of_the_target() {
    assert!(completions("sm_90a", "wg|").contains(&"wgmma.mma_async".to_owned()));
    assert_eq!(completions("sm_80", "wg|"), [""; 0]);
}

#[test]
fn completion_offers_only_modifiers_that_can_still_work() {
    assert_eq!(completions("sm_80", "mul.wide.|"), [".u16", ".u32", ".s16", ".s32"]);
    assert_eq!(completions("sm_80", "ld.sh|"), [".shared", ".shared::cta"]);
    assert_eq!(completions("sm_90", "ld.shared::c|.u32 %r1, [%r2];"), [".shared::cta", ".shared::cluster"]);
    assert!(!completions("sm_80", "ld.global.|").contains(&".shared".to_owned()));
}

#[test]
fn completion_offers_the_names_in_scope_and_nothing_in_comments() {
    assert_eq!(completions("sm_80", "mov.u32 %r1|"), ["%r1", "%r10", "%r11", "%r12"]);
    assert_eq!(completions("sm_80", "mov.u32 %r1, %ti|"), ["%tid.x", "%tid.y", "%tid.z"]);
    assert_eq!(completions("sm_80", "ld.param.u64 %r1, [o|];"), ["out"]);
    assert_eq!(completions("sm_80", "bra LA|;\nLATER:"), ["LATER"]);
    assert_eq!(completions("sm_80", "// mov.|"), [""; 0]);
}

#[test]
fn a_long_text_is_refused() {
    let most = ptxplore_core::limits::MAX_EXPLAINED_BYTES / 4;
    assert_eq!(explain::answer(&"ret;".repeat(most)).instructions.len(), most);
    let answer = explain::answer(&"ret;".repeat(most + 1));
    assert_eq!((answer.instructions.len(), answer.errors[0].code.name()), (0, "limit-exceeded"));
}

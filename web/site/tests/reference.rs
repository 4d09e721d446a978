//! The reference as a whole. The browser tests follow its links.

use std::{path::Path, sync::LazyLock};

use ptxplore_core::{Document, check::check, isa::Opcode};
use ptxplore_site::Site;
use ptxplore_web::pages::{self, WordKind};

static SITE: LazyLock<Site> = LazyLock::new(|| ptxplore_site::build(Path::new("../..")).unwrap());

/// The text of a page, without its tags.
fn text(path: &str) -> String {
    let html = std::str::from_utf8(&SITE.files[path]).unwrap();
    html.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect()
}

#[test]
fn every_instruction_has_a_page_with_its_forms_and_an_example() {
    for &opcode in Opcode::ALL {
        let path = pages::instruction(opcode);
        assert!(text(&path).contains(&opcode.title().replace('`', "")), "{path}");
        let html = std::str::from_utf8(&SITE.files[&path]).unwrap();
        assert_eq!(html.matches("<h2 id=\"form-").count(), opcode.forms().len(), "{path}");
        assert!(SITE.modules.contains_key(&path.replace(".html", "-1.ptx")), "{path}");
    }
}

#[test]
fn every_word_has_a_page_of_its_own() {
    for kind in WordKind::ALL {
        for entry in kind.entries() {
            assert!(text(&kind.page(entry)).starts_with(&format!("{} in PTX", entry.name())));
        }
    }
}

#[test]
fn every_module_passes_the_checker() {
    assert!(SITE.modules.len() > Opcode::ALL.len());
    for (name, module) in &SITE.modules {
        let errors: Vec<_> =
            check(&Document::parse(module.as_str())).into_iter().filter(|found| found.is_error()).collect();
        assert!(errors.is_empty(), "{name}: {errors:?}");
    }
}

#[test]
fn an_example_takes_its_inputs_as_parameters_and_stores_its_results() {
    let words =
        SITE.modules["reference/instructions/fma-1.ptx"].split_whitespace().collect::<Vec<_>>().join(" ");
    for part in
        [".version 7.0 .target sm_80", ".param .f32 in_f3", ".reg .f32 %f<5>;", "st.global.f32 [%out], %f4;"]
    {
        assert!(words.contains(part), "{part} is not in {words}");
    }
    assert!(SITE.modules["reference/instructions/wgmma.fence-1.ptx"].contains("sm_90a"));
    assert!(SITE.modules["reference/instructions/shfl-1.ptx"].contains("sm_60"));
}

#[test]
fn a_target_lists_new_instructions_apart_from_those_that_only_gain() {
    let page = text("reference/targets/sm_80.html");
    let (new, extended) =
        page.split_once("New instructions").unwrap().1.split_once("Instructions that gain").unwrap();
    assert!(new.contains("redux.sync") && !new.contains("ldmatrix") && !new.contains("wgmma"));
    assert!(extended.contains(".tf32") && !extended.contains("redux.sync"));
}

#[test]
fn a_layout_has_one_table_however_many_forms_have_it() {
    let page = text(&pages::instruction(Opcode::Tcgen05Mma));
    let count = |words| page.matches(words).count();
    assert_eq!((count("Shared-memory descriptor"), count("Instruction descriptor")), (1, 3));
    assert!(page.contains("N17–22In units of 8, for 8 to 256"));
    assert!(!text(&pages::instruction(Opcode::Add)).contains("Bit fields"));
}

#[test]
fn the_manual_keeps_the_text_of_links_that_leave_the_site() {
    let front = std::str::from_utf8(&SITE.files["manual/index.html"]).unwrap();
    assert!(
        front.contains("href=\"checker.html#agreement-with-ptxas\"")
            && front.contains("src=\"images/explorer.png\"")
    );
    assert!(front.contains("Apache-2.0") && !front.contains("LICENSE-APACHE"));
}

use ptxplore_core::Document;
use ptxplore_web::{
    found::{Findings, Reports},
    workspace::{Log, Workspace},
};

const MODULE: &str = ".version 8.0\n.target sm_80\n.entry k() {\nexit;\nret;\n}\n";
const COMPLAINT: &str = "ptxas k.ptx, line 4; error   : Not liked\n";

fn lines(log: &Log, text: &str) -> Vec<u32> {
    let document = Document::parse(text);
    log.diagnostics(&document).iter().map(|it| document.position(it.span.start).line).collect()
}

#[test]
fn a_complaint_follows_its_line_until_that_changes() {
    let log = Log::new(COMPLAINT).quoting(&Document::parse(MODULE), 0);
    assert_eq!(lines(&log, MODULE), [4]);
    assert_eq!(lines(&log, &format!("\n\n{MODULE}")), [6]);
    assert_eq!(lines(&log, &MODULE.replace("exit", "trap")), [0; 0]);
}

#[test]
fn a_complaint_in_the_log_around_a_module_lands_in_it() {
    let (text, findings) =
        Findings::unwrap("log", &Document::parse(format!("It failed like this:\n{COMPLAINT}{MODULE}")))
            .unwrap();
    assert!(text.starts_with("// It failed like this:\n"));
    assert_eq!(lines(&findings.reports.log.unwrap(), &text), [6]);
}

#[test]
fn a_report_is_split_into_its_figures_and_its_listing() {
    let report = concat!(
        include_str!("../../../tests/fixtures/cost/sm_80.log"),
        include_str!("../../../tests/fixtures/cost/ptx-lines.sass")
    );
    let Reports { log, listing } = Reports::read(report);
    assert!(
        log.unwrap().text.contains("REG:32 STACK:24 OWN_SHARED:1200 SPILL_STORES:20") && listing.is_some()
    );
}

#[test]
fn a_stored_draft_keeps_its_original_its_listing_and_its_pairs() {
    let stored: serde_json::Value =
        serde_json::from_str(include_str!("../../../tests/fixtures/storage/draft-v2-reports.json")).unwrap();
    let workspace: Workspace<'_> = serde_json::from_value(stored["workspace"].clone()).unwrap();
    assert_eq!(serde_json::to_value(&workspace).unwrap(), stored["workspace"]);
    assert_eq!(lines(&workspace.attachments.log.unwrap(), &workspace.text), [2]);
}

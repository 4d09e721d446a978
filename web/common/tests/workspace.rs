use ptxplore_core::Span;
use ptxplore_web::workspace::{DraftV1, File, Patch, Setup, Unchanged, Workspace};

const LAUNCH: &str = include_str!("../../../tests/fixtures/storage/launch-v1.json");

#[test]
fn a_draft_of_version_1_becomes_a_workspace_with_its_launch() {
    let mut stored: serde_json::Value =
        serde_json::from_str(include_str!("../../../tests/fixtures/storage/draft-v1.json")).unwrap();
    stored["launch"] = LAUNCH.into();
    let read =
        |stored: &serde_json::Value| serde_json::from_value(stored.clone()).ok().filter(DraftV1::is_valid);
    let workspace = read(&stored).unwrap().into_workspace();
    assert_eq!(workspace.text, "// größe 🚀\nadd.s32 %r1, %r2, 1;\nret;");
    assert_eq!(workspace.setup.name.unwrap(), "kept.ptx");
    assert_eq!(workspace.setup.launches, [LAUNCH]);

    stored["version"] = 3.into();
    assert!(read(&stored).is_none());
}

#[test]
fn each_kernel_has_one_launch() {
    let [first, other, second] =
        [r#"{"kernel":"a","block":1}"#, r#"{"kernel":"b","block":1}"#, r#"{"kernel":"a","block":2}"#];
    let mut setup = Setup::default();
    assert_eq!(
        [first, other, other, second].map(|json| setup.set_launch(json.into())),
        [false, false, false, true]
    );
    assert_eq!(setup.launches, [other, second]);
}

#[test]
fn a_patch_gives_the_workspace_from_any_version_since_the_last_stored() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let mut now = Workspace { text: "größe 🚀 add.s32 %r1;".into(), ..Workspace::default() };
        now.attachments.other = Some(File { name: "old.ptx".into(), text: "ret;".into() });
        let (mut versions, mut unchanged) = (vec![now.clone()], Unchanged::ALL);
        for _ in 0..random.usize(..5) {
            let bounds: Vec<_> = (0..=now.text.len()).filter(|&at| now.text.is_char_boundary(at)).collect();
            let mut ends = [(); 2].map(|()| *random.choice(&bounds).unwrap());
            ends.sort_unstable();
            unchanged =
                unchanged.after_edit(Span::new(ends[0] as u32, ends[1] as u32), now.text.len() as u32);
            now.text.to_mut().replace_range(ends[0]..ends[1], random.choice(["", "é", "trap;"]).unwrap());
            if random.u8(..4) == 0 {
                (now.attachments.other, unchanged) = (None, unchanged.after_attaching());
            }
            versions.push(now.clone());
        }
        let json = serde_json::to_string(&Patch::of(&now, unchanged)).unwrap();
        for version in versions {
            assert_eq!(serde_json::from_str::<Patch<'_>>(&json).unwrap().apply(version).unwrap(), now);
        }
    }
}

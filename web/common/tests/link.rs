use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use ptxplore_web::link::{LinkError, MAX_UNPACKED_BYTES, ShareLink, TooLarge};

const VERSION_1: &str = include_str!("../../../tests/fixtures/storage/link-v1.txt").trim_ascii();

fn version_1() -> ShareLink {
    ShareLink::from_fragment(VERSION_1).unwrap().unwrap()
}

#[test]
fn a_version_1_link_opens_whole() {
    let shared = version_1();
    let (start, end) = shared.selection.unwrap();
    assert_eq!(shared.name, "shared.ptx");
    assert!(shared.text.contains("// naïve × 😀\n") && shared.text.ends_with("ret;\n}\n"));
    assert_eq!(&shared.text[start as usize..end as usize], "add.s32 %r2, %r1, 7;");
    assert_eq!(shared.panes, ["summary", "graph"]);
}

#[test]
fn a_version_1_link_with_every_optional_field_opens_whole() {
    let fragment = include_str!("../../../tests/fixtures/storage/link-v1-view.txt").trim_ascii();
    let mut shared = ShareLink::from_fragment(fragment).unwrap().unwrap();
    assert_eq!((shared.range, shared.function, shared.scope), (Some((33, 37)), Some(20), Some((20, 40))));
    assert_eq!(shared.filter, "trap");
    let setup = shared.take_workspace().setup;
    assert_eq!(setup.launches, [r#"{"kernel":"a","block":1}"#, r#"{"kernel":"b","block":2}"#]);
    assert_eq!(setup.breakpoints, [37]);
}

#[test]
fn a_link_gives_back_what_went_in() {
    let mut random = fastrand::Rng::with_seed(1);
    for length in 0..100 {
        let shared = ShareLink { text: (0..length * 9).map(|_| random.char(..)).collect(), ..version_1() };
        let fragment = shared.to_fragment().unwrap();
        assert_eq!(ShareLink::from_fragment(&fragment), Some(Ok(shared.clone())));
        assert_eq!(ShareLink::from_fragment(&format!("{fragment}).")), Some(Ok(shared)));
    }
}

#[test]
fn no_cut_or_changed_link_opens_as_something_else() {
    for at in 2..VERSION_1.len() {
        assert_eq!(ShareLink::from_fragment(&VERSION_1[..at]), Some(Err(LinkError::Damaged)), "cut at {at}");
        let changed = format!("{}Q{}", &VERSION_1[..at], &VERSION_1[at + 1..]);
        assert!(
            ShareLink::from_fragment(&changed).and_then(Result::ok).is_none_or(|read| read == version_1())
        );
    }
}

#[test]
fn other_fragments_are_told_apart() {
    assert_eq!(ShareLink::from_fragment("v2.anything"), Some(Err(LinkError::Newer)));
    assert_eq!(["", "top", "very.odd"].map(ShareLink::from_fragment), [None, None, None]);
}

#[test]
fn a_link_that_inflates_past_the_limit_is_refused() {
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(&vec![b' '; MAX_UNPACKED_BYTES + 1], 1);
    let fragment = format!("v1.{}z", BASE64_URL_SAFE_NO_PAD.encode(packed));
    assert_eq!(ShareLink::from_fragment(&fragment), Some(Err(LinkError::TooLargeUnpacked)));
}

#[test]
fn no_link_is_made_that_would_not_open() {
    let mut random = fastrand::Rng::with_seed(2);
    let noise: String = (0..100_000).map(|_| random.alphanumeric()).collect();
    assert_eq!(ShareLink::new("noise", noise).to_fragment(), Err(TooLarge));
    assert_eq!(ShareLink::new("blank", " ".repeat(MAX_UNPACKED_BYTES)).to_fragment(), Err(TooLarge));
}

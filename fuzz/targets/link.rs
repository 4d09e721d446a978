//! Share links, and the launches that they carry.

#![no_main]

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use libfuzzer_sys::fuzz_target;
use miniz_oxide::deflate::compress_to_vec_zlib;
use ptxplore_core::sim::Launch;
use ptxplore_web::link::ShareLink;

fuzz_target!(|bytes: &[u8]| {
    let text = &*String::from_utf8_lossy(bytes);
    // No mutation of a link gets past its checksum, so the bytes also stand for its inner layers.
    let link = |packed: &[u8]| format!("v1.{}z", BASE64_URL_SAFE_NO_PAD.encode(packed));
    for fragment in [text.into(), link(bytes), link(&compress_to_vec_zlib(bytes, 1))] {
        if let Some(Ok(shared)) = ShareLink::from_fragment(&fragment) {
            assert_eq!(ShareLink::from_fragment(&shared.to_fragment().unwrap()), Some(Ok(shared)));
        }
    }
    if let Ok(launch) = serde_json::from_str::<Launch>(text) {
        let written = serde_json::to_string(&launch).unwrap();
        assert_eq!(serde_json::from_str::<Launch>(&written).unwrap(), launch);
    }
});

//! Whatever PTX may be wrapped in, and what NVIDIA's tools print.

#![no_main]

use libfuzzer_sys::fuzz_target;
use ptxplore_core::{
    Document, Span,
    cost::{Complaint, Gpu, Sass},
    intake::binary::{Binary, ImageKind},
    summary::Assembled,
};

fuzz_target!(|bytes: &[u8]| {
    let mut figures = Vec::new();
    if let Some(Ok(binary)) = Binary::recognizes(bytes).then(|| Binary::open(bytes.to_vec()).finish()) {
        binary.images(ImageKind::Ptx).for_each(|image| drop(image.kernels().finish()));
        figures =
            Assembled::of_cubins(binary.images(ImageKind::Cubin).collect()).finish().unwrap_or_default();
    }
    let text = &*String::from_utf8_lossy(bytes);
    if let Some(inner) = Document::parse(text).unwrapped() {
        let nodes = inner.modules().flat_map(|module| module.nodes()).flat_map(|item| item.descendants());
        for span in nodes.map(|node| node.span()).chain([Span::at(inner.text().len() as u32)]) {
            assert!(text.get(inner.original_span(span).range()).is_some());
        }
        drop((inner.text_in_place(), inner.old_side()));
    }
    figures.extend(Assembled::read(text));
    figures.iter().for_each(|kernel| drop(Gpu::ALL[6].occupancy(kernel, 96, 0).map(|it| it.to_string())));
    let document = Document::parse(".entry spill()\n{\nst.global.u32 [0], 1;\nret;\n}");
    Complaint::read(text).iter().for_each(|complaint| drop(complaint.diagnostic(&document, complaint.line)));
    drop(Sass::of(document.module(0).unwrap().functions().next().unwrap(), text, None).finish());
});

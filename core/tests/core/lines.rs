//! Lines, columns and UTF-16 offsets agree with counting from the start.

use fastrand::Rng;
use ptxplore_core::{Document, Position, Span};

use crate::support::*;

fn check(document: &Document) {
    let text = document.text();
    let (mut position, mut utf16, mut line_start) = (Position { line: 1, column: 1 }, 0, 0);
    for (offset, character) in text.char_indices().chain([(text.len(), '\n')]) {
        let here = offset as u32;
        assert_eq!(document.position(here), position, "at {offset}");
        assert_eq!(document.utf16_offset(here), utf16);
        for _ in 0..character.len_utf16() {
            assert_eq!(document.byte_offset(utf16), here);
            utf16 += 1;
        }
        position.column += 1;
        if character == '\n' || character == '\r' && !text[offset..].starts_with("\r\n") {
            let length = text[line_start as usize..offset].trim_end_matches('\r').len() as u32;
            assert_eq!(document.line_span(position.line), Span::new(line_start, line_start + length));
            (position, line_start) = (Position { line: position.line + 1, column: 1 }, here + 1);
        }
    }
    assert_eq!(document.line_count(), position.line - 1);
}

fn random_text(rng: &mut Rng, pieces: usize) -> String {
    let alphabets: [&[&str]; 4] = [
        &["\r", "\n", "\r\n"],
        &["a", "é", "€", "😀"],
        &["ret;", " "],
        &["ret;", "\t", "é", "😀", "\n", "\r", "\r\n"],
    ];
    let alphabet = rng.choice(alphabets).unwrap();
    (0..rng.usize(..=pieces)).map(|_| *rng.choice(alphabet).unwrap()).collect()
}

#[test]
fn before_and_after_random_edits() {
    let mut rng = Rng::with_seed(7);
    for _ in 0..4 {
        let mut document = Document::parse(random_text(&mut rng, 1500));
        for _ in 0..8 {
            check(&document);
            let size = rng.choice([1, 3, 900]).unwrap();
            document
                .edit(random_span(&mut rng, document.text(), size), &random_text(&mut rng, size))
                .unwrap();
        }
    }
}

#[test]
fn a_crlf_made_and_split_at_any_place() {
    let mut document = Document::parse("\r".repeat(2100));
    for offset in 1..=2100 {
        document.edit(Span::at(offset), "\n").unwrap();
        assert_eq!(document.line_count(), 2101, "at {offset}");
        document.edit(Span::new(offset, offset + 1), "").unwrap();
        assert_eq!(document.line_count(), 2101, "at {offset}");
    }
}

#[test]
fn places_past_the_end_are_the_end() {
    let document = Document::parse("ret;\n// é");
    assert_eq!(document.position(u32::MAX), Position { line: 2, column: 5 });
    assert_eq!((document.utf16_offset(u32::MAX), document.byte_offset(u32::MAX)), (9, 10));
    assert_eq!(document.line_span(u32::MAX), Span::at(10));
}

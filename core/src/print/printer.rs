//! Printing statements and the comments between them.

use alloc::string::String;

use super::{
    line_breaks::{Gap, INDENT, LineBreaker},
    line_buffer::LineBuffer,
    spacing,
    style::Style,
    words::{Word, with_plain_spaces},
};

/// The indentation of a statement or brace.
#[derive(Clone, Copy)]
pub(super) struct Indentation {
    pub indent: usize,
    /// The indentation of the comments above it.
    pub comment_indent: usize,
}

impl Indentation {
    pub fn at(indent: usize) -> Self {
        Self { indent, comment_indent: indent }
    }
}

/// Each method takes the words of one statement, after those of the comments before it.
pub(super) struct Printer<'a> {
    text: &'a str,
    is_aligned: bool,
    buffer: LineBuffer,
    previous: Option<Word<'a>>,
    previous_was_verbatim: bool,
    wants_blank_line: bool,
}

impl<'a> Printer<'a> {
    pub fn new(text: &'a str, style: Style) -> Self {
        Self {
            text,
            is_aligned: style == Style::Aligned,
            buffer: LineBuffer::default(),
            previous: None,
            previous_was_verbatim: false,
            wants_blank_line: false,
        }
    }

    /// Asks for a blank line here, if none was typed.
    pub fn request_blank_line(&mut self) {
        self.wants_blank_line = true;
    }

    /// Ends the group of lines that share columns.
    pub fn flush_group(&mut self) {
        self.buffer.flush_group();
    }

    pub fn brace(&mut self, words: &[Word<'a>], indentation: Indentation) {
        self.statement(words, indentation, LineBreaker::default());
        self.buffer.stand_alone();
    }

    pub fn statement(&mut self, words: &[Word<'a>], indentation: Indentation, mut breaker: LineBreaker) {
        let Some(code) = self.begin(words, indentation, false) else { return };
        let mut left = 0;
        for right in (1..code.len()).filter(|&index| !code[index].is_comment()) {
            if self.is_aligned {
                let gap = breaker.gap(&code[left], &code[right..], self.buffer.column());
                self.inner_gap(gap, &code[left + 1..=right], indentation.indent);
            } else if code[left].is_source_text() {
                // `ptxas` finds `.source_end` only at the end of a line.
                self.buffer.start(0);
            }
            let has_space_before = if self.is_aligned { spacing::wants_space } else { spacing::needs_space };
            self.buffer.word(&code[right].printed(), has_space_before(&code[left], &code[right]));
            left = right;
        }
    }

    /// Prints words with the white space that was typed between them.
    pub fn verbatim(&mut self, words: &[Word<'a>], indentation: Indentation) {
        let Some(code) = self.begin(words, indentation, true) else { return };
        for pair in code.windows(2) {
            let space = &self.text[pair[0].end() as usize..pair[1].start as usize];
            self.buffer.word(&with_plain_spaces(space), false);
            self.buffer.word(&pair[1].printed(), false);
        }
    }

    pub fn finish(mut self, comments: &[Word<'a>]) -> String {
        if self.is_aligned {
            self.wants_blank_line = false;
            self.comments(comments, 0);
        }
        // Even compact text ends its line: `ptxas` 13.2 can crash on a debug module with no line break.
        self.buffer.finish()
    }

    /// Prints the comments before a statement and its first word, and returns its words from that one on.
    fn begin<'w>(
        &mut self,
        words: &'w [Word<'a>],
        indentation: Indentation,
        is_verbatim: bool,
    ) -> Option<&'w [Word<'a>]> {
        let (comments, code) = words.split_at(words.iter().position(|word| !word.is_comment())?);
        let (first, gap) = (&code[0], &words[..=comments.len()]);
        let borders_verbatim = is_verbatim || self.previous_was_verbatim;
        let must_share_line = borders_verbatim
            && !self.ended_statement()
            && gap.iter().all(|word| word.breaks == 0)
            && !comments.iter().any(|comment| comment.text.contains(['\n', '\r']));

        self.wants_blank_line &= !borders_verbatim && gap.iter().all(|word| word.breaks < 2);
        if self.is_aligned {
            self.comments(comments, indentation.comment_indent);
        }
        let mut has_space_before = false;
        if must_share_line {
            self.buffer.interrupt();
            has_space_before = first.has_space_before;
        } else if self.is_aligned {
            // A comment that starts a line stays in front of its statement.
            if comments.is_empty() || first.breaks > 0 || self.buffer.has_code() {
                self.start_line(first, indentation.indent);
            }
        } else if borders_verbatim {
            self.buffer.start(0);
        } else {
            has_space_before = self.previous.is_some_and(|previous| spacing::needs_space(&previous, first));
        }
        self.buffer.word(&first.printed(), has_space_before);
        (self.previous, self.previous_was_verbatim) = (code.last().copied(), is_verbatim);
        Some(code)
    }

    /// Whether a line break here means nothing to the parser's recovery from an error.
    fn ended_statement(&self) -> bool {
        self.previous.is_none_or(|word| {
            word.text == ";" || !self.previous_was_verbatim && matches!(word.text, "{" | "}")
        })
    }

    fn comments(&mut self, comments: &[Word<'a>], indent: usize) {
        for comment in comments {
            if comment.breaks > 0 {
                self.start_line(comment, indent);
            }
            self.buffer.comment(&comment.printed());
        }
    }

    fn start_line(&mut self, first: &Word<'a>, indent: usize) {
        if core::mem::take(&mut self.wants_blank_line) || first.breaks > 1 {
            self.buffer.blank_line();
        }
        self.buffer.start(indent);
    }

    /// Prints the gap before the last of `words`. The other words are comments, which keep the line breaks
    /// around them.
    fn inner_gap(&mut self, gap: Gap, words: &[Word<'a>], indent: usize) {
        let Some((next, comments)) = words.split_last() else { return };
        let extra = if let Gap::Line(extra) = gap { extra } else { INDENT };
        for comment in comments {
            if comment.breaks > 0 {
                self.buffer.start(indent + extra.max(INDENT));
            }
            self.buffer.comment(&comment.printed());
        }
        let follows_comment = !comments.is_empty();
        match gap {
            _ if follows_comment && next.breaks > 0 => self.buffer.start(indent + extra),
            Gap::Line(_) if self.buffer.has_code() => self.buffer.start(indent + extra),
            Gap::AfterGuard => self.buffer.end_guard(),
            Gap::AfterHead => self.buffer.end_head(),
            Gap::Line(_) | Gap::Plain => {}
        }
    }
}

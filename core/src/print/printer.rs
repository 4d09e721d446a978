//! Putting statements, and the comments between them, on the page.

use alloc::string::String;

use super::{
    Style,
    layout::{Gap, Layout, STEP},
    page::Page,
    spacing,
    words::{Word, with_plain_spaces},
};

/// Where a statement or brace goes.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub indent: usize,
    /// The indentation of the comments above it.
    pub comment_indent: usize,
}

impl Place {
    pub fn at(indent: usize) -> Self {
        Self { indent, comment_indent: indent }
    }
}

/// Each method takes the words of one statement, after those of the comments before it.
pub(super) struct Printer<'a> {
    text: &'a str,
    is_aligned: bool,
    page: Page,
    previous: Option<Word<'a>>,
    previous_was_kept: bool,
    wants_blank_line: bool,
}

impl<'a> Printer<'a> {
    pub fn new(text: &'a str, style: Style) -> Self {
        Self {
            text,
            is_aligned: style == Style::Aligned,
            page: Page::default(),
            previous: None,
            previous_was_kept: false,
            wants_blank_line: false,
        }
    }

    /// Asks for a blank line here, if none was typed.
    pub fn separate(&mut self) {
        self.wants_blank_line = true;
    }

    /// Lets go of the lines so far, which then share no columns with later ones.
    pub fn end_run(&mut self) {
        self.page.end_run();
    }

    pub fn brace(&mut self, words: &[Word<'a>], place: Place) {
        self.statement(words, place, Layout::default());
        self.page.stand_alone();
    }

    pub fn statement(&mut self, words: &[Word<'a>], place: Place, mut layout: Layout) {
        let Some(code) = self.begin(words, place, false) else { return };
        let mut left = 0;
        for right in (1..code.len()).filter(|&index| !code[index].is_comment()) {
            if self.is_aligned {
                let gap = layout.gap(&code[left], &code[right..], self.page.column());
                self.inner_gap(gap, &code[left + 1..=right], place.indent);
            } else if code[left].is_source_text() {
                // `ptxas` finds `.source_end` only at the end of a line.
                self.page.start(0);
            }
            let is_apart = if self.is_aligned { spacing::is_usual } else { spacing::is_needed };
            self.page.word(&code[right].printed(), is_apart(&code[left], &code[right]));
            left = right;
        }
    }

    /// Prints words with the white space that was typed between them.
    pub fn keep(&mut self, words: &[Word<'a>], place: Place) {
        let Some(code) = self.begin(words, place, true) else { return };
        for pair in code.windows(2) {
            let space = &self.text[pair[0].end() as usize..pair[1].start as usize];
            self.page.word(&with_plain_spaces(space), false);
            self.page.word(&pair[1].printed(), false);
        }
    }

    pub fn finish(mut self, comments: &[Word<'a>]) -> String {
        if self.is_aligned {
            self.wants_blank_line = false;
            self.comments(comments, 0);
        }
        // Even compact text ends its line: `ptxas` 13.2 can crash on a debug module with no line break.
        self.page.finish()
    }

    /// Prints the comments before a statement and its first word, and returns its words from that one on.
    fn begin<'w>(&mut self, words: &'w [Word<'a>], place: Place, is_kept: bool) -> Option<&'w [Word<'a>]> {
        let (comments, code) = words.split_at(words.iter().position(|word| !word.is_comment())?);
        let (first, gap) = (&code[0], &words[..=comments.len()]);
        let borders_kept = is_kept || self.previous_was_kept;
        let must_share_line = borders_kept
            && !self.ended_statement()
            && gap.iter().all(|word| word.breaks == 0)
            && !comments.iter().any(|comment| comment.text.contains(['\n', '\r']));

        self.wants_blank_line &= !borders_kept && gap.iter().all(|word| word.breaks < 2);
        if self.is_aligned {
            self.comments(comments, place.comment_indent);
        }
        let mut is_apart = false;
        if must_share_line {
            self.page.interrupt();
            is_apart = first.is_apart;
        } else if self.is_aligned {
            // A comment that starts a line stays in front of its statement.
            if comments.is_empty() || first.breaks > 0 || self.page.has_code() {
                self.start_line(first, place.indent);
            }
        } else if borders_kept {
            self.page.start(0);
        } else {
            is_apart = self.previous.is_some_and(|previous| spacing::is_needed(&previous, first));
        }
        self.page.word(&first.printed(), is_apart);
        (self.previous, self.previous_was_kept) = (code.last().copied(), is_kept);
        Some(code)
    }

    /// Whether a line break here means nothing to the parser's recovery from an error.
    fn ended_statement(&self) -> bool {
        self.previous
            .is_none_or(|word| word.text == ";" || !self.previous_was_kept && matches!(word.text, "{" | "}"))
    }

    fn comments(&mut self, comments: &[Word<'a>], indent: usize) {
        for comment in comments {
            if comment.breaks > 0 {
                self.start_line(comment, indent);
            }
            self.page.comment(&comment.printed());
        }
    }

    fn start_line(&mut self, first: &Word<'a>, indent: usize) {
        if core::mem::take(&mut self.wants_blank_line) || first.breaks > 1 {
            self.page.blank_line();
        }
        self.page.start(indent);
    }

    /// Goes up to the last of `words`. The others are comments, which keep the line breaks around them.
    fn inner_gap(&mut self, gap: Gap, words: &[Word<'a>], indent: usize) {
        let Some((next, comments)) = words.split_last() else { return };
        let extra = if let Gap::Line(extra) = gap { extra } else { STEP };
        for comment in comments {
            if comment.breaks > 0 {
                self.page.start(indent + extra.max(STEP));
            }
            self.page.comment(&comment.printed());
        }
        let follows_comment = !comments.is_empty();
        match gap {
            _ if follows_comment && next.breaks > 0 => self.page.start(indent + extra),
            Gap::Line(_) if self.page.has_code() => self.page.start(indent + extra),
            Gap::AfterGuard => self.page.end_guard(),
            Gap::AfterHead => self.page.end_head(),
            Gap::Line(_) | Gap::Plain => {}
        }
    }
}

//! Deciding whether a text is PTX as it stands, or has PTX inside it.

use alloc::{format, string::String};

use crate::{
    Code, Document, Span,
    check::check,
    intake::{STAND_IN, Side, Unwrapped, Wrapping, unwrap},
};

/// Between them they suit the sizes, counts, flags and scales that instructions take as constants.
const STAND_INS: [u8; 5] = [16, 0, 32, 2, 4];

impl Document {
    /// Whether [`unwrapped`](Self::unwrapped) has anything to try. This test is cheap, and links none of it into a program.
    pub fn may_be_wrapped(&self) -> bool {
        // Some prefixes read as comments or line markers.
        let is_empty = || self.modules().all(|module| module.is_snippet() && module.instruction_count() == 0);
        self.syntax_error_count() > 0 || !self.text().is_empty() && is_empty()
    }

    /// The PTX inside this text, if that reads better than the text itself. Its positions are those of this text.
    ///
    /// A text without syntax errors is left alone. Of a diff, this is the new side.
    ///
    /// ```
    /// use ptxplore_core::Document;
    ///
    /// let document = Document::parse("> mov.u32 %r1, 4;\n> ret;").unwrapped().unwrap();
    /// let last = document.instructions().last().unwrap().node();
    /// assert_eq!((last.text(), last.position().column), ("ret;", 3));
    /// ```
    pub fn unwrapped(&self) -> Option<Self> {
        let inner = self.may_be_wrapped().then(|| self.side(Side::New))??;
        let is_better =
            self.why_not_ptx().is_some() || inner.syntax_error_count() < self.syntax_error_count();
        // A hunk may have only a directive.
        let is_diff_of_ptx = inner.origin()?.has(Wrapping::Diff) && self.text().contains(".ptx");
        (is_diff_of_ptx || is_better && inner.why_not_ptx().is_none()).then_some(inner)
    }

    /// The old side, if this is the new side of a diff that was [`unwrapped`](Self::unwrapped).
    pub fn old_side(&self) -> Option<Self> {
        self.origin().filter(|origin| origin.has(Wrapping::Diff))?;
        // A new file has nothing on its old side.
        Some(self.original().side(Side::Old).unwrap_or_else(|| Self::parse("")))
    }

    /// The text, with the lines that were skipped as comments. Each line so keeps the number that it has in the original.
    ///
    /// Only a string with escaped line breaks gets ahead of it.
    pub fn text_in_place(&self) -> String {
        self.origin()
            .map_or_else(|| self.text().into(), |origin| origin.in_place(self.text(), self.original().text()))
    }

    fn side(&self, side: Side) -> Option<Self> {
        let Unwrapped { text, origin } = unwrap(self.text(), side)?;
        let mut inner = Self::parse(text);
        if inner.text().contains(STAND_IN) {
            inner.suit_stand_ins();
        }
        Some(inner.taken_from(self.text(), origin))
    }

    /// Gives each constant that only the compiler knows a value that its instruction takes.
    fn suit_stand_ins(&mut self) {
        let marker = STAND_IN.trim_end_matches([' ', '1']);
        for value in STAND_INS {
            let mut text = String::from(self.text());
            for refused in check(self).into_iter().filter(|it| it.code == Code::BadConstant) {
                let digits = Span::new(refused.span.end.saturating_sub(2), refused.span.end);
                if text.get(..digits.start as usize).is_some_and(|before| before.ends_with(marker)) {
                    text.replace_range(digits.range(), &format!("{value:2}"));
                }
            }
            if text == self.text() {
                return;
            }
            *self = Self::parse(text);
        }
    }
}

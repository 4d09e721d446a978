//! Search entries for the lessons and the manual: one for each page and each section.

use pulldown_cmark::HeadingLevel;

use crate::markdown::Rendered;

/// A page of prose, or one of its sections.
pub struct SearchEntry {
    /// From the site's root, with the anchor of a section.
    pub path: String,
    pub heading: String,
    /// Where it is, as in "Lesson" or "Manual: The interpreter".
    pub place: String,
    pub prose: String,
}

impl SearchEntry {
    /// Adds the opening text of `rendered` to this entry for a whole page, and returns it with an entry for
    /// each section.
    pub fn with_sections(mut self, rendered: &Rendered) -> Vec<Self> {
        self.prose.extend([" ", &rendered.opening]);
        let mut sections = Vec::new();
        for heading in &rendered.headings {
            if heading.level == HeadingLevel::H1 {
                self.prose.push_str(&heading.prose);
            } else {
                sections.push(Self {
                    path: format!("{}#{}", self.path, heading.id),
                    heading: heading.text.clone(),
                    place: format!("{}: {}", self.place, self.heading),
                    prose: heading.prose.clone(),
                });
            }
        }
        sections.insert(0, self);
        sections
    }
}

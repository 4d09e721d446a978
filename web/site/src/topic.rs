//! The lessons and the manual, cut into the pieces that search can lead to.

use pulldown_cmark::HeadingLevel;

use crate::markdown::Rendered;

/// A page of prose, or one of its sections.
pub struct Topic {
    /// From the site's root, with the anchor of a section.
    pub path: String,
    pub heading: String,
    /// Where it is, as in "Lesson" or "Manual: The interpreter".
    pub place: String,
    pub prose: String,
}

impl Topic {
    /// The topic of a whole page, which has no prose of `rendered` yet, and then one for each section.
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

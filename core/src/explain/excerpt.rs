//! The prose of some classes of instructions, for a program that cannot afford to link all of it.

use core::fmt;

use super::{
    Explanation,
    instruction::from_prose,
    template::{FORM_PROSE, FormProse, OPCODE_PROSE},
};
use crate::isa::{Class, FORMS, Form, Resolved};

/// The prose of some classes of instructions. As a `static`, it links none of the rest.
///
/// ```
/// use ptxplore_core::{Document, explain::{self, Excerpt}, isa::{self, Class}};
///
/// static MOVES: Excerpt = Excerpt::of(&[Class::Move]);
///
/// let document = Document::parse("mov.u32 %r1, 4; exit;");
/// let both: Vec<_> = document.instructions().filter_map(isa::resolve).collect();
/// assert_eq!(MOVES.instruction(&both[0]), Some(explain::instruction(&both[0])));
/// assert_eq!(MOVES.title(both[0].form()), Some(both[0].opcode().title()));
/// assert_eq!(MOVES.instruction(&both[1]), None);
/// ```
pub struct Excerpt([Option<Passage>; FORM_PROSE.len()]);

impl fmt::Debug for Excerpt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Excerpt").finish_non_exhaustive()
    }
}

/// Copies, since a reference to a row would link its whole table.
#[derive(Clone, Copy)]
struct Passage {
    prose: FormProse,
    title: &'static str,
    about: &'static str,
}

impl Excerpt {
    /// Takes the prose of every form that is in one of the classes, but for those that spell out bit fields, as `prmt` does.
    pub const fn of(mut classes: &[Class]) -> Self {
        let mut passages = [None; FORM_PROSE.len()];
        while let [class, rest @ ..] = classes {
            let mut index = 0;
            while index < passages.len() {
                if FORMS[index].class as usize == *class as usize && !FORM_PROSE[index].decodes() {
                    let (title, about) = OPCODE_PROSE[FORMS[index].opcode as usize];
                    passages[index] = Some(Passage { prose: FORM_PROSE[index], title, about });
                }
                index += 1;
            }
            classes = rest;
        }
        Self(passages)
    }

    /// What [`instruction`](super::instruction()) gives, if the form is in the excerpt.
    pub fn instruction(&'static self, resolved: &Resolved<'_>) -> Option<Explanation> {
        Some(from_prose(resolved, &self.passage(resolved.form())?.prose, None))
    }

    /// The [title](crate::isa::Opcode::title) of a form's instruction, if the form is in the excerpt.
    pub fn title(&self, form: &Form) -> Option<&'static str> {
        Some(self.passage(form)?.title)
    }

    /// The [description](crate::isa::Opcode::about) of a form's instruction, if the form is in the excerpt.
    pub fn about(&self, form: &Form) -> Option<&'static str> {
        Some(self.passage(form)?.about)
    }

    fn passage(&self, form: &Form) -> Option<&Passage> {
        self.0[usize::from(form.index)].as_ref()
    }
}

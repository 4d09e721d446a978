//! The index of the lessons, and the page of each.

use anyhow::Result;
use maud::{Markup, html};
use ptxplore_core::isa::Opcode;
use ptxplore_web::pages;

use super::{
    error::LessonError,
    exercise::LessonExercise,
    fence::line_at,
    lesson::{Lesson, LessonBlock, split_name},
    widgets,
};
use crate::{
    Site, code,
    markdown::{self, RenderHooks, Rendered},
    search_entry::SearchEntry,
    shell::Page,
};

const STYLES: &[&str] = &["site/learn.css"];

pub fn add_index(site: &mut Site, lessons: &[Lesson]) {
    let page = Page {
        path: "learn/index.html".into(),
        title: "Learn PTX".into(),
        description: "Short lessons that teach a CUDA programmer to read what the compiler writes.".into(),
        styles: STYLES,
        scripts: &["site/lesson.js"],
        ..Page::default()
    };
    let body = html! {
        .columns.learn {
            main #main.course {
                h1 { (page.title) }
                p.lead { (page.description) " You need no GPU: the kernels run in the page, and the exercises are checked there." }
                ol {
                    @for lesson in lessons {
                        li data-keys=(keys(lesson)) {
                            a href=(file(lesson)) { (lesson.title) }
                            p { (code::prose(&lesson.summary)) }
                            span.tally {}
                        }
                    }
                }
                p.muted.scripted { "Your progress is kept in this browser, and sent nowhere." }
                (unsaved_notice())
            }
        }
    };
    site.add_page(&page, body);
}

pub fn add_lesson(
    site: &mut Site,
    lessons: &[Lesson],
    index: usize,
) -> Result<Vec<SearchEntry>, LessonError> {
    let lesson = &lessons[index];
    let page = Page {
        path: format!("learn/{}", file(lesson)),
        title: lesson.title.clone(),
        description: lesson.summary.replace('`', ""),
        styles: STYLES,
        scripts: &["embed.js", "site/lesson.js"],
        ..Page::default()
    };
    let text = text(lessons, lesson)?;
    let neighbours = [("prev", "Previous", index.checked_sub(1)), ("next", "Next", Some(index + 1))];
    let body = html! {
        .columns.learn {
            nav.sidebar aria-label="Lessons" {
                h2 { "Lessons" }
                ol {
                    @for other in lessons {
                        li data-keys=(keys(other)) {
                            a href=(file(other)) aria-current=[(other.id == lesson.id).then_some("page")] { (other.title) }
                        }
                    }
                }
            }
            main #main.text.lesson {
                p.place { "Lesson " (index + 1) " of " (lessons.len()) }
                h1 { (lesson.title) }
                p.lead { (code::prose(&lesson.summary)) }
                (unsaved_notice())
                (text.html)
                nav.neighbours aria-label="Previous and next lesson" {
                    @for (relation, label, index) in neighbours {
                        @if let Some(other) = index.and_then(|index| lessons.get(index)) {
                            a rel=(relation) href=(file(other)) { small { (label) } " " (other.title) }
                        }
                    }
                }
            }
        }
    };
    site.add_page(&page, body);
    let whole =
        SearchEntry { path: page.path, heading: page.title, place: "Lesson".into(), prose: page.description };
    Ok(whole.with_sections(&text))
}

fn file(lesson: &Lesson) -> String {
    format!("{}.html", lesson.id)
}

/// What an exercise's progress is stored under. Neither part is a position, so lessons and exercises can be reordered.
fn key(lesson: &Lesson, exercise: &LessonExercise) -> String {
    format!("{}/{}", lesson.id, exercise.id)
}

fn keys(lesson: &Lesson) -> String {
    lesson.exercises().map(|exercise| key(lesson, exercise)).collect::<Vec<_>>().join(" ")
}

fn unsaved_notice() -> Markup {
    html! { p.unsaved role="alert" hidden { "This browser will not store your progress, so it lasts only until you leave the page." } }
}

pub(super) fn text(lessons: &[Lesson], lesson: &Lesson) -> Result<Rendered, LessonError> {
    let links = LessonLinks { lessons, broken: None };
    let mut body = LessonRenderer { lesson, blocks: lesson.blocks.iter(), exercises_done: 0, links };
    let rendered = markdown::render(&lesson.markdown[lesson.body_start..], &mut body)
        .map_err(|error| LessonError::at(1, error.to_string()))?;
    let Some(url) = body.links.broken else { return Ok(rendered) };
    let line = line_at(&lesson.markdown, lesson.markdown.find(&url).unwrap_or(0));
    Err(LessonError::at(line, format!("`{url}` is neither a lesson nor a page of the reference")))
}

struct LessonRenderer<'a> {
    lesson: &'a Lesson,
    blocks: std::slice::Iter<'a, LessonBlock>,
    exercises_done: usize,
    links: LessonLinks<'a>,
}

impl RenderHooks for LessonRenderer<'_> {
    fn fence(&mut self, _info: &str, _text: &str) -> Result<Option<Markup>> {
        Ok(match self.blocks.next() {
            None | Some(LessonBlock::Plain) => None,
            Some(LessonBlock::Paired) => Some(Markup::default()),
            Some(LessonBlock::Host(code)) => Some(code.html()),
            Some(LessonBlock::Fragment(ptx)) => Some(code::block(ptx)),
            Some(LessonBlock::Snippet { ptx, launch, beside }) => {
                Some(widgets::snippet(ptx, launch.as_ref(), beside.as_ref())?)
            }
            Some(LessonBlock::Exercise(exercise)) => {
                self.exercises_done += 1;
                let prose = |text: &str| Ok(markdown::render(text, &mut self.links)?.html);
                Some(widgets::exercise(exercise, &key(self.lesson, exercise), self.exercises_done, prose)?)
            }
        })
    }

    fn url(&mut self, written: &str) -> Option<String> {
        self.links.url(written)
    }
}

/// Turns `ref:WORD` and the names of lessons' files into addresses.
struct LessonLinks<'a> {
    lessons: &'a [Lesson],
    /// The first that leads nowhere.
    broken: Option<String>,
}

impl RenderHooks for LessonLinks<'_> {
    fn url(&mut self, written: &str) -> Option<String> {
        let (path, anchor) = written.split_at(written.find('#').unwrap_or(written.len()));
        let page = if let Some(word) = path.strip_prefix("ref:") {
            Opcode::from_name(word)
                .map(pages::instruction)
                .or_else(|| pages::word(word))
                .map(|page| format!("../{page}"))
        } else if let Some((_, id)) = split_name(path) {
            self.lessons.iter().find(|lesson| lesson.id == id).map(file)
        } else {
            Some(path.into())
        };
        if page.is_none() {
            self.broken.get_or_insert_with(|| written.into());
        }
        page.map(|page| page + anchor)
    }
}

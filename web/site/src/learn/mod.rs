//! The lessons: one page for each Markdown file of `public/lessons/`. See `docs/lessons.md`.

mod edit;
mod error;
mod exercise;
mod fence;
mod field;
mod host_code;
mod lesson;
mod page;
mod snippet;
#[cfg(test)]
mod tests;
mod widgets;

use anyhow::{Result, bail};

use self::{
    error::FOLDER,
    lesson::{Lesson, LessonBlock},
};
use crate::{Site, search_entry::SearchEntry};

pub fn build(site: &mut Site) -> Result<Vec<SearchEntry>> {
    let lessons = read(site)?;
    site.copy("public/styles/learn.css", "site/learn.css")?;
    page::add_index(site, &lessons);
    let mut search_entries = Vec::new();
    for (index, lesson) in lessons.iter().enumerate() {
        search_entries
            .extend(page::add_lesson(site, &lessons, index).map_err(|error| error.in_file(&lesson.file))?);
        add_modules(site, lesson);
    }
    Ok(search_entries)
}

fn read(site: &Site) -> Result<Vec<Lesson>> {
    let mut lessons: Vec<Lesson> = Vec::new();
    for file in site.list(FOLDER, ".md")? {
        let markdown = site.read(&format!("{FOLDER}/{file}"))?;
        let lesson = Lesson::parse(&file, &markdown).map_err(|error| error.in_file(&file))?;
        if let Some(duplicate) = lessons.iter().find(|other| other.id == lesson.id) {
            bail!("{FOLDER}/{file}: {} has the same name after its number", duplicate.file);
        }
        lessons.push(lesson);
    }
    lessons.sort_by_key(|lesson| lesson.rank);
    Ok(lessons)
}

fn add_modules(site: &mut Site, lesson: &Lesson) {
    for (index, block) in lesson.blocks.iter().enumerate() {
        if let LessonBlock::Snippet { ptx, .. } = block {
            site.add_module(&format!("learn/{}/block.{index}", lesson.id), ptx);
        }
    }
    for exercise in lesson.exercises() {
        for (index, ptx) in exercise.valid_modules().enumerate() {
            site.add_module(&format!("learn/{}/{}.{index}", lesson.id, exercise.id), ptx);
        }
    }
}

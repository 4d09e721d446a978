//! The lessons: one page for each Markdown file of `public/lessons/`. See `docs/lessons.md`.

mod edit;
mod fence;
mod field;
mod host_code;
mod lesson;
mod mistake;
mod page;
mod snippet;
mod task;
#[cfg(test)]
mod tests;
mod widgets;

use anyhow::{Result, bail};

use self::{
    lesson::{Block, Lesson},
    mistake::FOLDER,
};
use crate::{Site, topic::Topic};

pub fn build(site: &mut Site) -> Result<Vec<Topic>> {
    let lessons = read(site)?;
    site.copy("public/styles/learn.css", "site/learn.css")?;
    page::add_index(site, &lessons);
    let mut topics = Vec::new();
    for (index, lesson) in lessons.iter().enumerate() {
        topics.extend(
            page::add_lesson(site, &lessons, index).map_err(|mistake| mistake.in_file(&lesson.file))?,
        );
        add_modules(site, lesson);
    }
    Ok(topics)
}

fn read(site: &Site) -> Result<Vec<Lesson>> {
    let mut lessons: Vec<Lesson> = Vec::new();
    for file in site.list(FOLDER, ".md")? {
        let markdown = site.read(&format!("{FOLDER}/{file}"))?;
        let lesson = Lesson::parse(&file, &markdown).map_err(|mistake| mistake.in_file(&file))?;
        if let Some(namesake) = lessons.iter().find(|other| other.id == lesson.id) {
            bail!("{FOLDER}/{file}: {} has the same name after its number", namesake.file);
        }
        lessons.push(lesson);
    }
    lessons.sort_by_key(|lesson| lesson.rank);
    Ok(lessons)
}

fn add_modules(site: &mut Site, lesson: &Lesson) {
    for (index, block) in lesson.blocks.iter().enumerate() {
        if let Block::Snippet { ptx, .. } = block {
            site.add_module(&format!("learn/{}/block.{index}", lesson.id), ptx);
        }
    }
    for task in lesson.tasks() {
        for (index, ptx) in task.valid_modules().enumerate() {
            site.add_module(&format!("learn/{}/{}.{index}", lesson.id, task.id), ptx);
        }
    }
}

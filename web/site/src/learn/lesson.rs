//! Reading one lesson's file, and checking all the PTX in it.

use ptxplore_core::{Diagnostic, Document, check::check, sim::Launch};
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

use super::{
    error::LessonError,
    exercise::LessonExercise,
    fence::{Fence, fences},
    host_code::HostCode,
    snippet::{Snippet, formatted},
};

pub struct Lesson {
    pub file: String,
    /// The number that starts the file's name. It only sets the order.
    pub rank: u32,
    /// The rest of the name, which names the page and the stored progress.
    pub id: String,
    pub title: String,
    pub summary: String,
    pub markdown: String,
    /// Where the text after the title and the summary starts.
    pub body_start: usize,
    /// One for each block of code in the body.
    pub blocks: Vec<LessonBlock>,
}

pub enum LessonBlock {
    /// Code that is only shown.
    Plain,
    Host(HostCode),
    /// Code or a launch that belongs to the snippet next to it.
    Paired,
    Fragment(String),
    Snippet {
        ptx: String,
        launch: Option<Launch>,
        beside: Option<HostCode>,
    },
    Exercise(Box<LessonExercise>),
}

impl Lesson {
    pub fn parse(file: &str, markdown: &str) -> Result<Self, LessonError> {
        let markdown = markdown.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let (rank, id) = split_name(file).ok_or_else(|| {
            LessonError::at(
                1,
                "name the file like `045-my-lesson.md`: a number, then lower-case words other than `index`",
            )
        })?;
        let (title, summary, body_start) = opening(&markdown).ok_or_else(|| {
            LessonError::at(1, "start with a `# Title`, and then a paragraph that sums the lesson up")
        })?;
        let blocks = blocks(&markdown)?;
        Ok(Self { file: file.into(), rank, id: id.into(), title, summary, markdown, body_start, blocks })
    }

    pub fn exercises(&self) -> impl Iterator<Item = &LessonExercise> {
        self.blocks.iter().filter_map(|block| {
            if let LessonBlock::Exercise(exercise) = block { Some(&**exercise) } else { None }
        })
    }
}

pub fn split_name(file: &str) -> Option<(u32, &str)> {
    let (rank, id) = file.strip_suffix(".md")?.split_once('-')?;
    Some((rank.parse().ok()?, id)).filter(|_| is_id(id) && id != "index")
}

pub fn is_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// The title, the summary, and where they end.
fn opening(markdown: &str) -> Option<(String, String, usize)> {
    let mut events = Parser::new(markdown).into_offset_iter();
    let mut plain_text_of = |is_wanted: fn(&Tag<'_>) -> bool| {
        let (Event::Start(tag), bytes) = events.next()? else { return None };
        let inside = events.by_ref().take_while(|(event, _)| *event != Event::End(tag.to_end()));
        let words = inside.map(|(event, _)| match event {
            Event::Text(text) => text.into_string(),
            Event::Code(code) => format!("`{code}`"),
            Event::SoftBreak => " ".into(),
            _ => String::new(),
        });
        is_wanted(&tag).then(|| (words.collect::<String>(), bytes.end))
    };
    let (title, _) = plain_text_of(|tag| matches!(tag, Tag::Heading { level: HeadingLevel::H1, .. }))?;
    let (summary, end) = plain_text_of(|tag| *tag == Tag::Paragraph)?;
    Some((title.replace('`', ""), summary, end))
}

fn blocks(markdown: &str) -> Result<Vec<LessonBlock>, LessonError> {
    let fences = fences(markdown);
    let (mut blocks, mut snippet, mut beside, mut ids) = (Vec::new(), None::<Snippet<'_>>, None, Vec::new());
    for (index, fence) in fences.iter().enumerate() {
        let error = |message: &str| Err(LessonError::at(fence.line, message));
        let adjoining = fences
            .get(index + 1)
            .filter(|next| markdown[fence.bytes.end..next.bytes.start].trim().is_empty());
        let is_before_snippet = adjoining.is_some_and(|next| next.info == "ptx");
        blocks.push(match *fence.words().collect::<Vec<_>>() {
            ["ptx"] => {
                if checked(fence)?.modules().all(|module| module.is_snippet()) {
                    return error("a live snippet needs a `.version`; mark loose lines as `ptx fragment`");
                }
                let launch = adjoining.filter(|next| next.words().next() == Some("launch"));
                let launch = snippet.insert(Snippet { ptx: fence, launch }).checked_launch()?;
                LessonBlock::Snippet { ptx: formatted(&fence.text), launch, beside: beside.take() }
            }
            ["launch", ..] => match snippet.and_then(|snippet| snippet.launch) {
                Some(launch) if launch.line == fence.line => LessonBlock::Paired,
                _ => return error("a `launch` block comes directly after its `ptx` block"),
            },
            ["ptx", "fragment"] => checked(fence).map(|_| LessonBlock::Fragment(fence.text.clone()))?,
            ["ptx", ..] => return error("only `fragment` may follow `ptx`"),
            ["exercise", id] if ids.contains(&id) => return error("an earlier exercise has this id"),
            ["exercise", id] if is_id(id) => {
                let Some(snippet) = snippet else {
                    return error("an exercise needs a `ptx` snippet above it");
                };
                ids.push(id);
                LessonBlock::Exercise(Box::new(LessonExercise::parse(id, fence, snippet)?))
            }
            ["exercise", ..] => {
                return error("give the exercise an id in lower case, as in `exercise find-the-load`");
            }
            _ => match HostCode::new(&fence.info, &fence.text) {
                Some(code) if is_before_snippet => {
                    beside = Some(code);
                    LessonBlock::Paired
                }
                code => code.map_or(LessonBlock::Plain, LessonBlock::Host),
            },
        });
    }
    Ok(blocks)
}

fn checked(fence: &Fence) -> Result<Document, LessonError> {
    let document = Document::parse(&*fence.text);
    match check(&document).into_iter().find(Diagnostic::is_error) {
        Some(error) => Err(LessonError::at(
            fence.line + document.position(error.span.start).line as usize,
            error.message,
        )),
        None => Ok(document),
    }
}

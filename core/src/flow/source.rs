//! Which line of the programmer's source each instruction was compiled from.

use alloc::{borrow::Cow, collections::BTreeMap, vec::Vec};

use crate::{
    Span, Task,
    paced::Paced,
    syntax::{
        Kind, Module, Node,
        ast::{File, Loc},
    },
    task::Pace,
};

/// Real chains of inlining are a few dozen calls long, and a longer one would cost time for every instruction.
const LONGEST_CHAIN: usize = 100;

/// A line of a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct SourceLine {
    /// The number of its `.file`.
    pub file: u64,
    /// The line, from 1.
    pub line: u64,
}

impl SourceLine {
    /// A line of the file with this number.
    pub const fn new(file: u64, line: u64) -> Self {
        Self { file, line }
    }

    /// The path that the module gives for the file, as typed.
    pub fn path(self, module: Module<'_>) -> Option<&str> {
        self.directive(module)?.path()
    }

    /// The path to show or to look for. See [`File::decoded_path`].
    pub fn decoded_path(self, module: Module<'_>) -> Option<Cow<'_, str>> {
        self.directive(module)?.decoded_path()
    }

    fn directive(self, module: Module<'_>) -> Option<File<'_>> {
        module.directives(Kind::File).filter_map(File::cast).find(|file| file.number() == Some(self.file))
    }
}

/// What the `.loc` directives of one function say. Instructions are named by their indices in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceMap {
    /// Each with the index of the call that it was inlined at.
    places: Vec<(SourceLine, Option<usize>)>,
    of_instruction: Vec<Option<usize>>,
    embedded: BTreeMap<SourceLine, Span>,
}

impl SourceMap {
    /// Reads the directives of a function, or of a snippet's bare statements.
    pub fn of(item: Node<'_>) -> Self {
        Task::new(async |pace| Self::of_paced(item, &pace).await).finish()
    }

    pub(crate) async fn of_paced(item: Node<'_>, pace: &Pace) -> Self {
        let (mut map, mut current) = (Self::default(), None);
        // `inlined_at` names the latest `.loc` with the same file, line and column.
        let mut latest: BTreeMap<(SourceLine, u64), usize> = BTreeMap::new();
        let key = |loc: Loc<'_>| Some((SourceLine { file: loc.file()?, line: loc.line()? }, loc.column()?));
        let (mut assembly, mut current_key) = (InlineAssembly::new(item), None);
        for node in item.descendants() {
            if node.kind() == Kind::Instruction {
                map.of_instruction.push(current);
                pace.report((node.span().start - item.span().start) as usize, item.span().len() as usize);
            }
            pace.spend(1).await;
            let Some((loc, place)) =
                Loc::cast(node).filter(|_| node.kind() == Kind::Loc).and_then(|loc| Some((loc, key(loc)?)))
            else {
                continue;
            };
            // In inline assembly, LLVM counts each line of the string as one more line of the source. Triton's
            // strings are not in the source at all, so the place of the statement stays in force.
            let counts_on = |(line, column): (SourceLine, u64)| {
                (line.file, column) == (place.0.file, place.1) && line.line <= place.0.line
            };
            if current_key.is_some_and(counts_on) && assembly.contains(node) {
                continue;
            }
            current_key = Some(place);
            let call = loc
                .inlined_at()
                .and_then(key)
                .map(|call| *latest.entry(call).or_insert_with(|| map.add(call.0, None)));
            current = Some(map.add(place.0, call));
            latest.extend(current.map(|index| (place, index)));
            map.embedded.extend(embedded_before(node, place.0.line).map(|text| (place.0, text)));
        }
        // Freeing this takes several slices too.
        latest.into_iter().for_each_paced(pace, drop).await;
        map
    }

    pub(crate) fn has_spans(&self) -> bool {
        !self.embedded.is_empty()
    }

    /// Every span in it, for an edit to move.
    pub(crate) fn spans(&mut self) -> impl Iterator<Item = &mut Span> {
        self.embedded.values_mut()
    }

    fn add(&mut self, line: SourceLine, call: Option<usize>) -> usize {
        self.places.push((line, call));
        self.places.len() - 1
    }

    /// An instruction's own line, then the call that it was inlined at, and so on outwards.
    ///
    /// Line 0, which compilers give to code with no one source, is left out.
    pub fn chain(&self, instruction: usize) -> impl Iterator<Item = SourceLine> {
        let indices =
            core::iter::successors(self.of_instruction.get(instruction).copied().flatten(), |&index| {
                self.places[index].1
            });
        indices.take(LONGEST_CHAIN).map(|index| self.places[index].0).filter(|place| place.line > 0)
    }

    /// The instructions of each line. A line with a call has those that were inlined there too.
    pub fn lines(&self) -> BTreeMap<SourceLine, Vec<usize>> {
        self.listing_lines().finish()
    }

    /// [`lines`](Self::lines) in slices.
    pub fn listing_lines(&self) -> Task<'_, BTreeMap<SourceLine, Vec<usize>>> {
        Task::new(async move |pace| {
            let mut lines: BTreeMap<_, Vec<usize>> = BTreeMap::new();
            for instruction in 0..self.of_instruction.len() {
                for place in self.chain(instruction) {
                    let instructions = lines.entry(place).or_default();
                    if instructions.last() != Some(&instruction) {
                        instructions.push(instruction);
                    }
                    pace.spend(1).await;
                }
                pace.report(instruction, self.of_instruction.len());
                pace.spend(1).await;
            }
            lines
        })
    }

    /// Where the document has the text of a line, in a comment of `nvcc -src-in-ptx`.
    pub fn embedded_text(&self, line: SourceLine) -> Option<Span> {
        self.embedded.get(&line).copied()
    }
}

/// Follows the comments that compilers put around inline assembly.
struct InlineAssembly {
    /// How far the text has been read.
    offset: usize,
    is_open: bool,
}

impl InlineAssembly {
    fn new(item: Node<'_>) -> Self {
        Self { offset: item.span().start as usize, is_open: false }
    }

    /// Nodes must be asked about in text order.
    fn contains(&mut self, node: Node<'_>) -> bool {
        let start = node.span().start as usize;
        let unread = &node.document().text()[core::mem::replace(&mut self.offset, start)..start];
        if let Some((before, _)) = unread.rsplit_once(" inline asm") {
            self.is_open = before.ends_with("// begin");
        }
        self.is_open
    }
}

/// The `text` of a comment `//path:line text` on the line above a `.loc`.
fn embedded_before(loc: Node<'_>, line: u64) -> Option<Span> {
    let above = loc.document().text()[..loc.span().start as usize]
        .trim_end_matches([' ', '\t'])
        .strip_suffix('\n')?
        .trim_end_matches('\r');
    let comment = above.rsplit('\n').next()?.strip_prefix("//")?;
    let (_, text) = comment.split_once(&alloc::format!(":{line} "))?;
    Some(Span::new((above.len() - text.len()) as u32, above.len() as u32))
}

//! The machine code of a function, linked to its PTX.

use alloc::{collections::BTreeMap, string::String, sync::Arc, vec::Vec};

use super::listing::{self, Line, Place};
use crate::{
    Document, Task,
    flow::SourceMap,
    syntax::{
        Kind, Node, NodeId,
        ast::{Function, Instruction},
    },
    task::Pace,
};

/// The machine code of one function. It borrows nothing, and an edit makes its links meaningless.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sass {
    /// The architecture, if the listing names it.
    pub target: Option<String>,
    /// Its instructions and labels, with those of the device functions that were compiled into it.
    pub lines: Vec<SassLine>,
    /// What the links rest on.
    pub linking: Linking,
}

/// An instruction or a label of machine code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SassLine {
    /// A label has none.
    pub address: Option<u32>,
    /// As it is listed, with no `;` or `:`.
    pub text: String,
    /// The PTX instructions that it was compiled from, in text order.
    pub origins: Arc<[NodeId]>,
    /// Set if it may move a register to the stack, or back.
    pub spill: Option<Spill>,
}

named_enum! {
    /// An access to local memory that the PTX does not ask for.
    pub enum Spill {
        /// A register is put aside.
        Store = "spill",
        /// It is fetched back.
        Load = "reload",
        /// The PTX uses local memory too, and the listing does not tell the two apart.
        Possible = "spill or local",
    }
}

named_enum! {
    /// How machine code is linked to PTX.
    pub enum Linking {
        /// The listing names a line of PTX for each instruction.
        PtxLines = "ptx-lines",
        /// It names lines of the source, which the PTX names too.
        SourceLines = "source-lines",
        /// It has no line information.
        None = "none",
        /// Its lines are those of some other text, so nothing is linked.
        Misfit = "misfit",
    }
}

impl Linking {
    /// A sentence on what the links are worth, unless they are the best that there are.
    pub fn caveat(self) -> Option<&'static str> {
        Some(match self {
            Self::PtxLines => return None,
            Self::SourceLines => {
                "It is linked by source lines. `nvdisasm --print-line-info-ptx` links single instructions."
            }
            Self::None => {
                "It has no line information. For links, use `ptxas -lineinfo` and `nvdisasm --print-line-info-ptx`."
            }
            Self::Misfit => {
                "Its line numbers do not fit this text, so nothing is linked. Assemble the text again."
            }
        })
    }
}

type Origins<'a> = BTreeMap<Place<'a>, Arc<[NodeId]>>;

impl Sass {
    /// Finds a function in a listing of `nvdisasm` or `cuobjdump -sass`, for a target or else for that of its module.
    pub fn of<'a>(
        function: Function<'a>,
        listing: &'a str,
        target: Option<&'a str>,
    ) -> Task<'a, Option<Self>> {
        Task::new(async move |pace| {
            let document = function.node().document();
            let module = document.module_at(function.node().span().start)?;
            let (target, read) =
                listing::function(listing, function.name(), target.or(module.target()), &pace).await?;
            let (linking, origins) =
                match read.iter().find_map(|line| if let Line::Place(it) = line { Some(it) } else { None }) {
                    Some(&Place::Ptx(first)) => {
                        by_ptx_lines(function, &read, first, &pace).await.map(|it| (Linking::PtxLines, it))
                    }
                    Some(Place::Source(..)) => {
                        by_source_lines(function, &read, &pace).await.map(|it| (Linking::SourceLines, it))
                    }
                    None => Some((Linking::None, Origins::new())),
                }
                .unwrap_or((Linking::Misfit, Origins::new()));
            // A callee is compiled into its caller, with its local memory.
            let scope = if function.instructions().any(|it| it.opcode() == "call") {
                module.span()
            } else {
                function.node().span()
            };
            let has_local = document.text()[scope.range()].contains(".local");
            let (mut lines, mut current) = (Vec::new(), Arc::default());
            for line in read {
                match line {
                    Line::Place(place) => current = origins.get(&place).cloned().unwrap_or_default(),
                    Line::Label(text) => lines.push(SassLine {
                        address: None,
                        text: text.into(),
                        origins: Arc::default(),
                        spill: None,
                    }),
                    Line::Instruction(address, text) => {
                        let spill = spill(text, has_local, linking, &current, document);
                        lines.push(SassLine {
                            address: Some(address),
                            text: text.into(),
                            origins: Arc::clone(&current),
                            spill,
                        });
                    }
                    Line::Target(_) | Line::Function(_) => {}
                }
                pace.spend(1).await;
            }
            Some(Self { target, lines, linking })
        })
    }
}

impl SassLine {
    /// Its guard with the space after it, its opcode with the modifiers, and the rest.
    pub fn parts(&self) -> [&str; 3] {
        parts(&self.text)
    }
}

fn parts(text: &str) -> [&str; 3] {
    let (guard, rest) = text.split_at(
        text.find(|it: char| it.is_whitespace())
            .filter(|_| text.starts_with('@'))
            .map_or(0, |end| text.len() - text[end..].trim_start().len()),
    );
    let (mnemonic, operands) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
    [guard, mnemonic, operands]
}

fn opcode(text: &str) -> &str {
    parts(text)[1].split('.').next().unwrap_or_default()
}

fn spill(
    text: &str,
    has_local: bool,
    linking: Linking,
    origins: &[NodeId],
    document: &Document,
) -> Option<Spill> {
    let (spill, access) = match opcode(text) {
        "STL" => (Spill::Store, "st"),
        "LDL" => (Spill::Load, "ld"),
        _ => return None,
    };
    let mut origins = origins.iter().filter_map(|&id| Instruction::cast(document.node(id)?));
    let may_be_local = |it: Instruction<'_>| {
        it.opcode() == access
            && !it.modifiers().any(|word| {
                [".global", ".shared", ".const"].iter().any(|space| word.text().starts_with(space))
            })
    };
    match linking {
        _ if !has_local => Some(spill),
        Linking::PtxLines => (!origins.any(may_be_local)).then_some(spill),
        _ => Some(Spill::Possible),
    }
}

/// The text may have gained lines above the function. A listing mostly starts at the body's `{`, which tells how many.
async fn by_ptx_lines<'a>(
    function: Function<'_>,
    read: &[Line<'a>],
    first: u32,
    pace: &Pace,
) -> Option<Origins<'a>> {
    let document = function.node().document();
    let brace = document.line_of(function.body()?.node().span().start);
    'shifts: for shift in [brace.wrapping_sub(first), 0] {
        let (mut origins, mut current) = (Origins::new(), Arc::<[NodeId]>::default());
        for line in read {
            pace.spend(4).await;
            match *line {
                Line::Place(place @ Place::Ptx(line)) => {
                    let found = origins.get(&place).cloned();
                    let found =
                        found.or_else(|| Some(instructions_on(document, line.wrapping_add(shift))?.into()));
                    let Some(found) = found else { continue 'shifts };
                    origins.insert(place, found.clone());
                    current = found;
                }
                Line::Instruction(_, text) if !may_come_from(text, &current, document) => continue 'shifts,
                _ => {}
            }
        }
        return Some(origins);
    }
    None
}

/// `None` for a line that no machine code can come from, such as a blank one.
fn instructions_on(document: &Document, line: u32) -> Option<Vec<NodeId>> {
    let span = document.line_span(line);
    let nodes = document.tokens(span).into_iter().filter_map(|token| document.node_at(token.span.start));
    let mut instructions: Vec<_> = nodes
        .filter_map(|node| node.ancestors().find(|it| it.kind() == Kind::Instruction))
        .map(Node::id)
        .collect();
    instructions.dedup();
    (!instructions.is_empty() || document.text()[span.range()].contains(['{', '}'])).then_some(instructions)
}

/// Stores and products stay on their own lines, however much else is merged. So they show a listing of another text.
fn may_come_from(text: &str, origins: &[NodeId], document: &Document) -> bool {
    let wanted: &[&str] = match opcode(text) {
        "STG" | "STS" => {
            &["st", "wmma", "stmatrix", "mbarrier", "tensormap", "tcgen05", "atom", "red", "cp", "multimem"]
        }
        "HMMA" => &["mma", "wmma"],
        _ => return true,
    };
    let mut origins = origins.iter().filter_map(|&id| Instruction::cast(document.node(id)?)).peekable();
    origins.peek().is_none() || origins.any(|it| wanted.contains(&it.opcode()))
}

async fn by_source_lines<'a>(function: Function<'_>, read: &[Line<'a>], pace: &Pace) -> Option<Origins<'a>> {
    let module = function.node().document().module_at(function.node().span().start)?;
    let ids: Vec<_> = function.instructions().map(|it| it.node().id()).collect();
    let file_name = |path: &str| String::from(path.rsplit(['/', '\\']).next().unwrap_or(path));
    let mut by_line = BTreeMap::<_, Arc<[NodeId]>>::new();
    for (line, indices) in pace.run(SourceMap::of(function.node()).listing_lines()).await {
        let origins = indices.iter().filter_map(|&index| ids.get(index).copied()).collect();
        by_line.extend(line.path(module).map(|path| ((file_name(path), line.line), origins)));
    }
    let linked = read.iter().filter_map(|line| match *line {
        Line::Place(place @ Place::Source(path, line)) => {
            Some((place, by_line.get(&(file_name(path), line.into()))?.clone()))
        }
        _ => None,
    });
    Some(linked.collect::<Origins<'_>>()).filter(|origins| !origins.is_empty())
}

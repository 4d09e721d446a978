//! Sample files, seeded damage, and short ways to look at a document.

use std::{
    collections::BTreeMap,
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    sync::Mutex,
};

use fastrand::Rng;
use ptxplore_core::{
    Analysis, Code, Diagnostic, Document, Span,
    sim::Launch,
    syntax::{Node, ast::Function},
};

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures")
}

pub fn fixture(path: &str) -> String {
    read(&fixtures().join(path))
}

/// The fixtures, and the larger folder of the same layout if `PTXPLORE_SHARED` names one.
pub fn roots() -> Vec<PathBuf> {
    // Cargo runs tests in the crate's folder, but a relative path is meant from the repository's.
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let shared = env::var_os("PTXPLORE_SHARED").map(|path| repository.join(path));
    if let Some(shared) = &shared {
        assert!(shared.join("corpus").is_dir(), "PTXPLORE_SHARED: no corpus in {}", shared.display());
    }
    [fixtures()].into_iter().chain(shared).collect()
}

pub fn read(path: &Path) -> String {
    let bytes = fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    encoding_rs::UTF_8.decode(&bytes).0.into_owned()
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty(), "{} is empty", folder.display());
    paths
}

/// The named columns of a table whose first column is a path beside it.
pub fn table<const N: usize>(path: &Path, columns: [&str; N]) -> Vec<(PathBuf, [usize; N])> {
    let text = read(path);
    let rows: Vec<Vec<_>> = text.lines().map(|line| line.split('\t').collect()).collect();
    assert!(rows.len() > 1, "{} is empty", path.display());
    let columns = columns.map(|name| rows[0].iter().position(|&heading| heading == name).unwrap());
    let numbers = |row: &[&str]| columns.map(|column| row[column].parse().unwrap());
    rows[1..].iter().map(|row| (path.with_file_name(row[0]), numbers(row))).collect()
}

/// The name and text of every sample, PTX or not.
pub fn samples() -> impl Iterator<Item = (String, String)> {
    let mut paths = files_in(&fixtures().join("language"));
    for root in roots() {
        paths.extend(table(&root.join("corpus/MANIFEST.tsv"), []).into_iter().map(|(path, [])| path));
        for folder in ["quirks", "corpus/pasted", "corpus/not-ptx"] {
            paths.extend(files_in(&root.join(folder)));
        }
    }
    paths.into_iter().map(|path| (path.display().to_string(), read(&path)))
}

pub fn whole(document: &Document) -> Span {
    Span::new(0, document.text().len() as u32)
}

pub fn errors(document: &Document) -> Vec<Diagnostic> {
    document.syntax_diagnostics().into_iter().filter(Diagnostic::is_error).collect()
}

pub fn codes(document: &Document) -> Vec<Code> {
    document.syntax_diagnostics().iter().map(|diagnostic| diagnostic.code).collect()
}

#[track_caller]
pub fn parse_valid(text: &str) -> Document {
    let document = Document::parse(text);
    assert_eq!(errors(&document), [], "in {text:.2000}");
    document
}

pub fn items(document: &Document) -> impl Iterator<Item = Node<'_>> {
    document.modules().flat_map(|module| module.nodes())
}

/// The innermost node at the start of the last `word`.
pub fn last<'a>(document: &'a Document, word: &str) -> Node<'a> {
    document.node_at(document.text().rfind(word).unwrap() as u32).unwrap()
}

pub fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// Every node in text order, the rows of sections included.
pub fn all_nodes(document: &Document) -> Vec<Node<'_>> {
    fn visit<'a>(node: Node<'a>, nodes: &mut Vec<Node<'a>>) {
        nodes.push(node);
        node.children().for_each(|child| visit(child, nodes));
    }
    let mut nodes = Vec::new();
    items(document).for_each(|item| visit(item, &mut nodes));
    nodes
}

/// Pieces that change how the text far from them is read.
#[rustfmt::skip]
pub const SPLINTERS: &[&str] = &[
    "", "", "/*", "*/", "//", "\"", "{", "}", "(", ")", "[", "]", "<", ">", ";", ",", ":", "::", ".", "-", "=",
    "@", "#", "%", "_", "0", "0f", "1e", "x", " ", "\n", "\r", "\r\n", "\0", "\u{A0}", "\u{FEFF}", "é", "😀",
    "\n```ptx\n", "\n```\n", "\nHere is the kernel:\n", "\nFatbin ptx code:\n====\narch = sm_80\n",
    "\nFatbin elf code:\n", "\n.version 8.0\n", "\n.version 99.0\n", ".entry k(", ".func ", ".visible ", ".entyr k()",
    ".param .b32 p", ".file 1 \"a\"", ".section .s {", ".b8 1,", ".maxnreg ", "L: .callprototype ", "@@DWARF ",
    "#line 1", "ns::f<int>(float*, int)", "(anonymous namespace)::", "operator<", "{lambda()#1}", "vtable for ",
    "__global__ void ", ".nv_intermediate_source_section { .code_block { .ir_name: \"a\" .sourceFileName: 1 .source_begin ",
    ".source_end } }",
];

pub fn random_span(rng: &mut Rng, text: &str, longest: usize) -> Span {
    let boundary = |offset: usize| (0..=offset).rfind(|&at| text.is_char_boundary(at)).unwrap() as u32;
    let start = rng.usize(..=text.len());
    Span::new(boundary(start), boundary(start + rng.usize(..=longest.min(text.len() - start))))
}

/// A span of `text` and what to put there: a splinter, or another part of the text.
pub fn random_edit(rng: &mut Rng, text: &str) -> (Span, String) {
    let longest = rng.choice([0, 0, 1, 8, 200]).unwrap();
    let replacement = match rng.u8(..6) {
        0 => &text[random_span(rng, text, 200).range()],
        _ => rng.choice(SPLINTERS).unwrap(),
    };
    (random_span(rng, text, longest), replacement.to_owned())
}

/// How many random trials a text gets, so that each costs about the same.
pub fn trials(text: &str, most: usize) -> usize {
    (most * 1000 / text.len().max(1)).clamp(1, most)
}

/// Does a task slice by slice, and counts the slices.
pub fn in_slices<T>(mut task: ptxplore_core::Task<'_, T>) -> (T, usize) {
    let (mut slices, mut progress) = (1, 0.0);
    loop {
        match task.advance() {
            std::ops::ControlFlow::Break(result) => return (result, slices),
            std::ops::ControlFlow::Continue(rest) => task = rest,
        }
        assert!((progress..=1.0).contains(&task.progress()));
        (slices, progress) = (slices + 1, task.progress());
    }
}

/// Every kernel that comes with a launch file that can be read.
pub fn launch_cases() -> impl Iterator<Item = (String, Analysis, Launch)> {
    let folders = ["execution/kernels", "execution/zluda", "modern", "hazards", "accesses"];
    // The fixtures are a part of the larger folder.
    let folders = roots().pop().into_iter().flat_map(move |root| folders.map(|folder| root.join(folder)));
    folders.filter(|folder| folder.is_dir()).flat_map(|folder| files_in(&folder)).filter_map(|path| {
        let stem = path.to_str()?.strip_suffix(".launch.json")?;
        let module = [
            format!("{stem}.ptx").into(),
            format!("{stem}.good.ptx").into(),
            path.with_file_name("patterns.ptx"),
        ]
        .into_iter()
        .find(|it| it.exists());
        let launch = serde_json::from_str(&read(&path)).ok()?;
        Some((stem.to_owned(), Analysis::new(Document::parse(read(&module?))), launch))
    })
}

pub fn launched_kernel<'a>(document: &'a Document, launch: &Launch) -> Function<'a> {
    let mut kernels =
        document.module(0).unwrap().functions().filter(|it| it.is_entry() && it.body().is_some());
    kernels.find(|kernel| launch.kernel.is_empty() || kernel.name() == launch.kernel).unwrap()
}

/// The guess for a kernel of a sample. Several tests want each, and guessing takes most of their time.
pub fn guessed_launch(kernel: Function<'_>) -> Launch {
    static KNOWN: Mutex<BTreeMap<u64, Launch>> = Mutex::new(BTreeMap::new());
    let mut hasher = DefaultHasher::new();
    (kernel.node().document().text(), kernel.node().span()).hash(&mut hasher);
    let known = KNOWN.lock().unwrap().get(&hasher.finish()).cloned();
    let launch = known.unwrap_or_else(|| Launch::guess(kernel));
    KNOWN.lock().unwrap().insert(hasher.finish(), launch.clone());
    launch
}

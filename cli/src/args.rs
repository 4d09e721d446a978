//! The command line.

use std::{ffi::OsString, num::NonZeroUsize, path::PathBuf, str::FromStr};

use clap::{Parser, Subcommand, ValueEnum};
use ptxplore_core::{cost::Gpu, sim::Options};

use crate::output::printable_line;

/// Check and explore NVIDIA PTX.
#[derive(Debug, Parser)]
#[command(
    version,
    bin_name = "ptxplore",
    after_help = "Exit status: 0 on success, 1 if the input has errors or a run finds a fault, 2 for bad usage or an unreadable file."
)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
}

impl Args {
    /// If the arguments are wrong or ask for help, this prints and exits.
    pub fn read(arguments: &[OsString]) -> Self {
        Self::try_parse_from(arguments).unwrap_or_else(|error| {
            // The only error that the copies lose is bad UTF-8, whose message quotes nothing.
            let safe =
                arguments.iter().map(|argument| printable_line(&argument.to_string_lossy()).into_owned());
            Self::try_parse_from(safe).err().unwrap_or(error).exit()
        })
    }
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Report errors, with source excerpts
    Check(CheckArgs),
    /// Count functions and instructions
    Stats(StatsArgs),
    /// Judge each memory access without running: its address, and its sectors or bank conflicts
    Accesses(AccessesArgs),
    /// Say which warps of a kernel do what, what lies where in shared memory, and who waits for whom
    Anatomy(AccessesArgs),
    /// Print the syntax tree with spans
    Ast(AstArgs),
    /// Print each function's control-flow graph
    Cfg(CfgArgs),
    /// Print a module as CUDA C++
    Lift(LiftArgs),
    /// Show what changed, ignoring comments, debug information and numbering
    Diff(DiffArgs),
    /// Print PTX in columns, or as short as it can be
    Fmt(FmtArgs),
    /// Say what an instruction does
    Explain(ExplainArgs),
    /// Run a kernel in the interpreter, and print its buffers
    Run(RunArgs),
    /// List the modules of a library, an archive or a dump, by target and kernel
    Modules(ModulesArgs),
    /// Run `ptxas`, and print real registers, occupancy, and the SASS beside the PTX
    Assemble(AssembleArgs),
    /// Serve an editor: a language server on standard input and output
    Lsp(LspArgs),
}

#[derive(Debug, clap::Args)]
pub struct LspArgs {
    /// Changes nothing; some editors pass it
    #[arg(long)]
    pub stdio: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum TreeFormat {
    Tree,
    Json,
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct ModuleChoice {
    /// Look only at the Nth module of a dump or a binary, counting from 1
    #[arg(long, value_name = "N")]
    pub module: Option<NonZeroUsize>,
}

#[derive(Debug, clap::Args)]
pub struct CheckArgs {
    /// Report only what the parser finds
    #[arg(long)]
    pub syntax_only: bool,
    /// Also put the errors and warnings in this output of `ptxas` on their lines
    #[arg(long, value_name = "LOG")]
    pub assembled: Option<PathBuf>,
    /// `json` prints one object per line
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    #[command(flatten)]
    pub choice: ModuleChoice,
    /// PTX files, or `-` for standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct ModulesArgs {
    /// Only the modules and kernels that have all these words in their target, member or name
    #[arg(long, value_name = "WORDS")]
    pub search: Option<String>,
    /// `json` prints one object
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// A file with PTX in it, or `-` for standard input
    pub file: PathBuf,
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct OccupancyArgs {
    /// The GPU of the occupancy, such as `H100` or `sm_90` [default: that of the figures]
    #[arg(long, value_name = "NAME", value_parser = gpu)]
    pub gpu: Option<Gpu>,
    /// The threads of a block [default: those that the kernel asks for, or 256]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    pub block: Option<u32>,
    /// The shared memory that the launch adds
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    pub dynamic_shared: u64,
}

pub fn gpu(name: &str) -> Result<Gpu, String> {
    Gpu::from_name(name).ok_or_else(|| {
        format!("choose from {}", Vec::from_iter(Gpu::ALL.iter().map(Gpu::to_string)).join(", "))
    })
}

#[derive(Debug, clap::Args)]
pub struct AssembleArgs {
    /// The architecture to assemble for [default: the module's, or that of `--gpu`]
    #[arg(long, value_name = "sm_XX")]
    pub target: Option<String>,
    /// Print only the functions with this name, mangled or not
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Write the log and the SASS to this file, for the page or `--assembled`, instead of printing the SASS
    #[arg(long, short, value_name = "F")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub occupancy: OccupancyArgs,
    #[command(flatten)]
    pub choice: ModuleChoice,
    /// A PTX file, or `-` for standard input
    pub file: PathBuf,
    /// Further options of `ptxas`
    #[arg(last = true, value_name = "OPTION")]
    pub ptxas: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub struct StatsArgs {
    /// Add real registers, spills and occupancy from a cubin, a binary that holds one, or the output of `ptxas -v`
    #[arg(long, value_name = "F")]
    pub assembled: Option<PathBuf>,
    #[command(flatten)]
    pub occupancy: OccupancyArgs,
    /// Summarise only the functions with this name, mangled or not
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// `json` prints one object
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    #[command(flatten)]
    pub choice: ModuleChoice,
    /// A PTX file, or `-` for standard input
    pub file: PathBuf,
}

#[derive(Debug, clap::Args)]
pub struct AccessesArgs {
    /// The kernel, its block and its numeric arguments as JSON, or `-` for standard input
    #[arg(long, value_name = "L.json")]
    pub launch: Option<PathBuf>,
    /// Only the functions with this name, mangled or not
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// `json` prints one object
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    #[command(flatten)]
    pub choice: ModuleChoice,
    /// A PTX file, or `-` for standard input
    pub file: PathBuf,
}

#[derive(Debug, clap::Args)]
pub struct DiffArgs {
    /// Compare these two functions, whatever their names
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"])]
    pub pair: Vec<String>,
    /// The real resources of each build: a cubin, a binary that holds one, or the output of `ptxas -v`
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], action = clap::ArgAction::Set)]
    pub assembled: Vec<PathBuf>,
    /// `json` prints one object
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    #[command(flatten)]
    pub choice: ModuleChoice,
    /// The old PTX file, or a unified diff, or `-` for standard input
    #[arg(value_name = "A")]
    pub old: PathBuf,
    /// The new one, unless A is a diff
    #[arg(value_name = "B")]
    pub new: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct FmtArgs {
    /// Print the shortest text, with no comments
    #[arg(long)]
    pub compact: bool,
    /// Print nothing, and exit with 1 if the file would change
    #[arg(long)]
    pub check: bool,
    /// Replace the file instead of printing
    #[arg(long, conflicts_with_all = ["check", "module"])]
    pub write: bool,
    #[command(flatten)]
    pub choice: ModuleChoice,
    /// A PTX file, or `-` for standard input
    pub file: PathBuf,
}

#[derive(Debug, clap::Args)]
pub struct AstArgs {
    /// An indented tree, or JSON
    #[arg(long, value_enum, default_value_t = TreeFormat::Tree)]
    pub format: TreeFormat,
    /// Print JSON on one line, or stop the tree at statements
    #[arg(long)]
    pub compact: bool,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "F")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub choice: ModuleChoice,
    /// A PTX file, or `-` for standard input
    pub file: PathBuf,
}

#[derive(Debug, clap::Args)]
pub struct ExplainArgs {
    /// `json` prints one object per instruction
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// Instructions; an opcode, directive, special register or literal; or `-` for standard input
    #[arg(allow_negative_numbers = true)]
    pub instruction: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum GraphFormat {
    Dot,
    Json,
}

#[derive(Debug, clap::Args)]
pub struct CfgArgs {
    /// Only the functions with this name, mangled or not
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Graphviz's language, or JSON
    #[arg(long, value_enum, default_value_t = GraphFormat::Dot)]
    pub format: GraphFormat,
    #[command(flatten)]
    pub choice: ModuleChoice,
    /// A PTX file, or `-` for standard input
    pub file: PathBuf,
}

#[derive(Debug, clap::Args)]
pub struct LiftArgs {
    /// Only the functions with this name, mangled or not
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    #[command(flatten)]
    pub choice: ModuleChoice,
    /// A PTX file, or `-` for standard input
    pub file: PathBuf,
}

#[derive(Debug, clap::Args)]
pub struct RunArgs {
    /// Sizes and arguments as JSON, or `-` for standard input. Without it they are guessed
    #[arg(long, value_name = "L.json")]
    pub launch: Option<PathBuf>,
    /// The kernel, mangled or not, in place of the launch's
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// Print the launch as JSON to edit, and do not run it
    #[arg(long, conflicts_with_all = ["profile", "all", "save", "stop"])]
    pub print_launch: bool,
    /// Add counts for each instruction: executions, lanes, sectors and bank conflicts
    #[arg(long)]
    pub profile: bool,
    /// Print long buffers whole, as JSON always does
    #[arg(long)]
    pub all: bool,
    /// Stop with a fault after this many steps, each one instruction of one warp
    #[arg(long, value_name = "N", default_value_t = Options::default().most_steps)]
    pub max_steps: u64,
    /// Start a buffer with the array in a `.npy` file
    #[arg(long, value_name = "NAME=X.npy")]
    pub load: Vec<NamedFile>,
    /// Compare a buffer with such an array in the end
    #[arg(long, value_name = "NAME=X.npy")]
    pub expect: Vec<NamedFile>,
    /// How far an element may be from the expected one, as a share of that
    #[arg(long, value_name = "R")]
    pub rtol: Option<f64>,
    /// How much further it may be
    #[arg(long, value_name = "A")]
    pub atol: Option<f64>,
    /// Write a buffer to a `.npy` file in the end
    #[arg(long, value_name = "NAME=X.npy")]
    pub save: Vec<NamedFile>,
    /// Stop at `nan`, at a write such as `out[3]`, or when a condition such as `%r1 > 63` holds
    #[arg(long, value_name = "WHAT")]
    pub stop: Option<String>,
    /// Do not look for races and the other hazards, which is faster
    #[arg(long)]
    pub no_races: bool,
    /// `json` prints one object
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    #[command(flatten)]
    pub choice: ModuleChoice,
    /// A PTX file, or `-` for standard input
    pub file: PathBuf,
}

/// A buffer's name and a file, as `x=x.npy`.
#[derive(Clone, Debug)]
pub struct NamedFile {
    pub name: String,
    pub path: PathBuf,
}

impl FromStr for NamedFile {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').filter(|(name, path)| !name.is_empty() && !path.is_empty());
        let (name, path) = parts.ok_or("give a buffer's name and a file, as in `x=x.npy`")?;
        Ok(Self { name: name.into(), path: path.into() })
    }
}

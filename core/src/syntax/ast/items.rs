use alloc::{borrow::Cow, string::String, vec::Vec};

use super::{Block, Function, Label, Operand, Variable};
use crate::syntax::{Field, Kind, Node, Version};

choice! {
    /// A top-level part of a module.
    Item {
        /// A kernel or device function.
        Function(Function),
        /// A variable statement.
        Variable(Variable),
        /// `.version`
        Version(VersionDirective),
        /// `.target`
        Target(TargetDirective),
        /// `.address_size`
        AddressSize(AddressSize),
        /// `.file`
        File(File),
        /// `.section`
        Section(Section),
        /// `.pragma`
        Pragma(Pragma),
        /// `.alias`
        Alias(Alias),
        /// Statements outside any function.
        Fragment(Block),
    }
}

view! {
    /// `.version 9.2`
    VersionDirective = Version
}

impl VersionDirective<'_> {
    /// The version.
    pub fn version(self) -> Option<Version> {
        Version::parse(self.0.text_in(Field::Value)?)
    }
}

view! {
    /// `.target sm_80, debug`
    TargetDirective = Target
}

impl<'a> TargetDirective<'a> {
    /// The architecture and the options.
    pub fn words(self) -> impl Iterator<Item = &'a str> {
        self.0.children_in(Field::Value).map(Node::text)
    }
}

view! {
    /// `.address_size 64`
    AddressSize = AddressSize
}

impl AddressSize<'_> {
    /// The width of an address.
    pub fn bits(self) -> Option<u64> {
        self.0.number_in(Field::Value)
    }
}

view! {
    /// `.file 1 "a.cu", 1339013327, 64118`
    File = File
}

impl<'a> File<'a> {
    /// The number by which `.loc` names the file.
    pub fn number(self) -> Option<u64> {
        self.0.number_in(Field::File)
    }

    /// The path as typed, without its quotes.
    pub fn path(self) -> Option<&'a str> {
        self.0.child(Field::Path).map(Node::unquoted)
    }

    /// The path to show or to look for, with the escapes that compilers write decoded: `\303\251` is `é`.
    ///
    /// Old compilers wrote the backslashes of Windows bare, and such a path is left as it is.
    pub fn decoded_path(self) -> Option<Cow<'a, str>> {
        self.path().map(|path| unescaped(path).map_or(Cow::Borrowed(path), Cow::Owned))
    }

    /// When the file was last changed, in seconds since 1970.
    pub fn timestamp(self) -> Option<u64> {
        self.0.number_in(Field::Timestamp)
    }

    /// The file's size in bytes.
    pub fn size(self) -> Option<u64> {
        self.0.number_in(Field::Size)
    }
}

/// `None` unless the path has escapes, and each backslash starts one that LLVM would write.
fn unescaped(path: &str) -> Option<String> {
    let (before, after) = path.split_once('\\')?;
    if before.len() == 2 && before.ends_with(':') && !after.starts_with('\\') {
        return None;
    }
    let (mut bytes, mut rest) = (Vec::new(), path.as_bytes());
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                let byte = (high & 7) << 6 | (middle & 7) << 3 | low & 7;
                (Some(byte).filter(|byte| !(b' '..=b'~').contains(byte))?, 4)
            }
            // Elsewhere this is more likely the `\n` of `src\new.cu`.
            [b'\\', letter, ..] if path.starts_with('/') => {
                (b"\x08\x0C\n\r\t"[b"bfnrt".iter().position(|&known| known == letter)?], 2)
            }
            [b'\\', ..] => return None,
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

view! {
    /// `.pragma "nounroll";`
    Pragma = Pragma
}

impl<'a> Pragma<'a> {
    /// The strings, without their quotes.
    pub fn strings(self) -> impl Iterator<Item = &'a str> {
        self.0.children_in(Field::Value).map(Node::unquoted)
    }
}

view! {
    /// `.alias other_name, function;`
    Alias = Alias
}

impl<'a> Alias<'a> {
    /// The second name that the function gets.
    pub fn name(self) -> Option<&'a str> {
        self.0.text_in(Field::Name)
    }

    /// The function's own name.
    pub fn aliasee(self) -> Option<&'a str> {
        self.0.text_in(Field::Aliasee)
    }
}

view! {
    /// `.section .debug_info { … }`
    Section = Section
}

impl<'a> Section<'a> {
    /// The name, with its dot.
    pub fn name(self) -> Option<&'a str> {
        self.0.text_in(Field::Name)
    }

    /// The labels and rows. They become nodes as the iterator reaches them.
    pub fn contents(self) -> impl Iterator<Item = SectionLine<'a>> {
        self.0
            .children()
            .filter(|run| run.kind() == Kind::DataRun)
            .flat_map(Node::children)
            .map(SectionLine::new)
    }
}

choice! {
    /// A part of a [`Section`].
    SectionLine {
        /// Data.
        Row(DataRow),
        /// A name for the place of the next row.
        Label(Label),
    }
}

view! {
    /// `.b8 1, 17, 0`
    DataRow = DataRow
}

impl<'a> DataRow<'a> {
    /// `.b8`, `.b16`, `.b32` or `.b64`.
    pub fn type_name(self) -> Option<&'a str> {
        self.0.text_in(Field::Type)
    }

    /// The numbers, or the one label expression.
    pub fn values(self) -> impl Iterator<Item = Operand<'a>> {
        self.0.children_in(Field::Value).map(Operand::new)
    }
}

//! The colour of a token: by its kind, its instruction's class, or the state space that it names.

use ptxplore_core::{
    Document,
    isa::{Class, Resolver, state_spaces},
    syntax::{Node, Token, TokenKind, ast::Instruction},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenColour {
    Kind(TokenKind),
    Class(Class),
    /// An index into the state spaces.
    Space(usize),
}

impl TokenColour {
    pub fn all() -> impl Iterator<Item = Self> {
        let kinds = TokenKind::ALL.iter().copied().map(Self::Kind);
        kinds
            .chain(Class::ALL.iter().copied().map(Self::Class))
            .chain((0..state_spaces().len()).map(Self::Space))
    }

    /// Its place in [`Self::all`].
    pub fn index(self) -> usize {
        match self {
            Self::Kind(kind) => kind as usize,
            Self::Class(class) => TokenKind::ALL.len() + class as usize,
            Self::Space(index) => TokenKind::ALL.len() + Class::ALL.len() + index,
        }
    }

    pub fn of(document: &Document, resolver: &mut Resolver, token: Token) -> Self {
        let special = match token.kind {
            TokenKind::Opcode => {
                let instruction =
                    document.node_at(token.span.start).and_then(Node::parent).and_then(Instruction::cast);
                instruction
                    .and_then(|instruction| resolver.resolve(instruction))
                    .map(|resolved| Self::Class(resolved.form().class()))
            }
            TokenKind::Modifier | TokenKind::StateSpace => state_spaces()
                .iter()
                .position(|space| space.name() == &document.text()[token.span.range()])
                .map(Self::Space),
            _ => None,
        };
        special.unwrap_or(Self::Kind(token.kind))
    }

    pub fn css_class(self) -> String {
        match self {
            Self::Kind(kind) => format!("t-{kind}"),
            Self::Class(class) => format!("t-opcode c-{class}"),
            Self::Space(index) => format!(
                "t-state-space s-{}",
                state_spaces()[index].name()[1..].split(':').next().unwrap_or_default()
            ),
        }
    }
}

//! The contents of a row as HTML. A browser takes one string far sooner than it takes thirty elements.

use html_escape::{encode_double_quoted_attribute_to_string, encode_text_to_string};
use ptxplore_core::syntax::{NodeId, TokenKind};
use ptxplore_web::token_colour::TokenColour;

use super::code::Piece;

/// Every text and every attribute's value is escaped on its way in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Markup {
    html: String,
    /// What each element with `data-node` stands for, by that number.
    nodes: Vec<NodeId>,
}

impl Markup {
    pub fn html(&self) -> &str {
        &self.html
    }

    pub fn nodes(&self) -> &[NodeId] {
        &self.nodes
    }

    pub fn text(&mut self, text: &str) {
        encode_text_to_string(text, &mut self.html);
    }

    pub fn element(
        &mut self,
        tag: &'static str,
        attributes: &[(&'static str, &str)],
        contents: impl FnOnce(&mut Self),
    ) {
        self.open(tag, attributes);
        contents(self);
        self.html.extend(["</", tag, ">"]);
    }

    fn open(&mut self, tag: &'static str, attributes: &[(&'static str, &str)]) {
        self.html.extend(["<", tag]);
        for (name, value) in attributes.iter().filter(|(_, value)| !value.is_empty()) {
            self.html.extend([" ", name, "=\""]);
            encode_double_quoted_attribute_to_string(value, &mut self.html);
            self.html.push('"');
        }
        self.html.push('>');
    }

    pub fn span(&mut self, class: &str, text: &str) {
        self.element("span", &[("class", class)], |markup| markup.text(text));
    }

    pub fn code(&mut self, piece: &Piece) {
        match piece {
            Piece::Text(TokenColour::Kind(TokenKind::Space), text) => self.text(text),
            Piece::Text(paint, text) => self.span(&paint.css_class(), text),
            Piece::Word(id, paint, text) => self.node(*id, &paint.css_class(), |markup| markup.text(text)),
            Piece::Group(id, pieces) => {
                self.node(*id, "", |markup| pieces.iter().for_each(|piece| markup.code(piece)));
            }
        }
    }

    fn node(&mut self, id: NodeId, class: &str, contents: impl FnOnce(&mut Self)) {
        let number = self.nodes.len().to_string();
        self.nodes.push(id);
        self.element("span", &[("class", class), ("data-node", &number)], contents);
    }
}

//! Rust's spellings of the names in the records, and the enums that list those names.

use std::collections::BTreeSet;

/// `cp.async` is `CpAsync`, `.L2::64B` is `L2_64B`, and `.1d` is `_1d`.
pub fn camel_case(name: &str) -> String {
    let mut camel = String::new();
    for word in name.split(['.', '_', ':']).filter(|word| !word.is_empty()) {
        let is_digit = |character: char| character.is_ascii_digit();
        if word.starts_with(is_digit) && (camel.is_empty() || camel.ends_with(is_digit)) {
            camel.push('_');
        }
        camel += &(word[..1].to_uppercase() + &word[1..]);
    }
    camel
}

/// `tensorMap` is `tensor_map`, `.L2::cache_hint` is `l2_cache_hint`, and `.NaN` is `nan`.
pub fn snake_case(name: &str) -> String {
    let words: Vec<_> = name.split(['.', '_', ':']).filter(|word| !word.is_empty()).collect();
    let letters = words.join("_").into_bytes();
    let is_lower = |index: usize| letters.get(index).is_some_and(u8::is_ascii_lowercase);
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate() {
        if letter.is_ascii_uppercase() && index > 0 && is_lower(index - 1) && is_lower(index + 1) {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase().into());
    }
    snake
}

/// The code of `Modifier`, `SlotName` and `OperandName`. A modifier's id is its index plus one.
pub fn emit(modifiers: &[String], slots: &BTreeSet<String>, operands: &BTreeSet<String>) -> String {
    let mut by_name: Vec<_> = modifiers.iter().zip(1..).collect();
    by_name.sort();
    let variant = |name: &String| format!("#[doc = \"`{name}`\"] {}", camel_case(name));
    let modifiers: String = by_name.iter().map(|(name, id)| format!("{} = {id},\n", variant(name))).collect();
    let slots: String = slots.iter().map(|name| format!("{},\n", variant(name))).collect();
    let operands: String = operands.iter().map(|name| format!("{} = {name:?},\n", variant(name))).collect();
    format!("names! {{\nmodifiers {{\n{modifiers}}}\nslots {{\n{slots}}}\noperands {{\n{operands}}}\n}}\n")
}

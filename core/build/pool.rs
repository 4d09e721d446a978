//! Generated code, with each distinct constant written once.

use std::collections::HashMap;

#[derive(Default)]
pub struct Pool {
    pub code: String,
    names: HashMap<String, String>,
}

impl Pool {
    /// A reference to a static holding `value`.
    ///
    /// Statics are linked in the order of their names. Those of one type compress far better side by side.
    pub fn one(&mut self, type_name: &str, value: &str) -> String {
        let letters: String = type_name.chars().filter(char::is_ascii_alphabetic).collect();
        let new = format!("{}_{:05}", letters.to_uppercase(), self.names.len());
        let name = self.names.entry(format!("{type_name} = {value}")).or_insert_with_key(|definition| {
            self.code += &format!("static {new}: {definition};\n");
            new
        });
        format!("&{name}")
    }

    /// A slice of a static holding `values`.
    pub fn slice(&mut self, type_name: &str, values: &[String]) -> String {
        if values.is_empty() {
            return "&[]".into();
        }
        self.one(&format!("[{type_name}; {}]", values.len()), &format!("[{}]", values.join(", ")))
    }

    pub fn table(&mut self, name: &str, type_name: &str, rows: &[String]) {
        self.code += &format!(
            "pub(crate) static {name}: [{type_name}; {}] = [\n{}\n];\n",
            rows.len(),
            rows.join(",\n")
        );
    }
}

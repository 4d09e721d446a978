//! Generated code, with each distinct constant written once.

use std::collections::HashMap;

#[derive(Default)]
pub struct Pool {
    pub code: String,
    names: HashMap<String, usize>,
}

impl Pool {
    /// A reference to a static holding `value`.
    pub fn one(&mut self, type_name: &str, value: &str) -> String {
        let next = self.names.len();
        let number = *self.names.entry(format!("{type_name} = {value}")).or_insert_with_key(|definition| {
            self.code += &format!("static S{next}: {definition};\n");
            next
        });
        format!("&S{number}")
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

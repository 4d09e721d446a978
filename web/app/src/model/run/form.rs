//! A launch as the text in the fields of a form, which may not all be right.

use ptxplore_core::{
    sim::{Launch, LaunchPart},
    syntax::ast::Function,
};

use super::arguments::{Fields, Path, leaf, leaves};

/// The labels of the geometry's fields.
pub const SIZES: [(FormPart, &str); 7] = [
    (FormPart::Grid, "Grid x"),
    (FormPart::Grid, "Grid y"),
    (FormPart::Grid, "Grid z"),
    (FormPart::Block, "Threads x"),
    (FormPart::Block, "Threads y"),
    (FormPart::Block, "Threads z"),
    (FormPart::SharedBytes, "Dynamic shared bytes"),
];

/// Where in the form an error is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormPart {
    Grid,
    Block,
    SharedBytes,
    /// The index of a row.
    Argument(usize),
    Json,
}

pub type FormError = (FormPart, String);

#[derive(Clone, Debug, PartialEq)]
pub struct FormRow {
    pub path: Path,
    pub label: String,
    pub fields: Fields,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    /// The last launch that the form gave. It has what no field shows. There is none for JSON that was never right.
    pub base: Option<Launch>,
    pub sizes: [String; SIZES.len()],
    pub rows: Vec<FormRow>,
    /// As typed. Otherwise the JSON follows the fields.
    pub json: Option<String>,
}

fn size(launch: &mut Launch, index: usize) -> &mut u32 {
    match index {
        0..3 => &mut launch.grid[index],
        3..6 => &mut launch.block[index - 3],
        _ => &mut launch.shared_bytes,
    }
}

impl Form {
    pub fn of(mut launch: Launch, kernel: Function<'_>) -> Self {
        launch.kernel = kernel.name().into();
        let rows = leaves(&launch, kernel).into_iter().filter_map(|(path, label)| {
            Some(FormRow { fields: Fields::of(leaf(&mut launch, &path)?), path, label })
        });
        let rows = rows.collect();
        let sizes = std::array::from_fn(|index| size(&mut launch, index).to_string());
        Self { base: Some(launch), sizes, rows, json: None }
    }

    /// Of a launch that is known to be meant for the kernel, whatever it calls it.
    pub fn of_json(json: &str, kernel: Function<'_>) -> Self {
        match serde_json::from_str(json) {
            Ok(launch) => Self::of(launch, kernel),
            Err(_) => {
                Self { base: None, sizes: Default::default(), rows: Vec::new(), json: Some(json.into()) }
            }
        }
    }

    /// Whether its rows are still those of the kernel's parameters.
    pub fn has_rows_of(&self, kernel: Function<'_>) -> bool {
        let rows = self.rows.iter().map(|row| (row.path.clone(), row.label.clone()));
        self.base.as_ref().is_none_or(|base| rows.eq(leaves(base, kernel)))
    }

    /// The fields follow JSON that can be read.
    pub fn type_json(&mut self, json: String, kernel: Function<'_>) {
        if let Ok(launch) = read_json(&json, kernel) {
            *self = Self::of(launch, kernel);
        }
        self.json = Some(json);
    }

    /// The launch with every field that is right, and what is wrong with the others. Only with no error may it run.
    pub fn read(&self, kernel: Function<'_>) -> (Option<Launch>, Vec<FormError>) {
        let unread = self.json.as_ref().and_then(|json| read_json(json, kernel).err());
        let mut errors = Vec::from_iter(unread.map(|message| (FormPart::Json, message)));
        let Some(base) = &self.base else { return (None, errors) };
        loop {
            let launch = self.apply(base.clone(), &mut errors);
            let Err(error) = launch.check_fit(kernel) else { return (Some(launch), errors) };
            let part = match error.part() {
                Some(LaunchPart::Grid) => FormPart::Grid,
                Some(LaunchPart::Block) => FormPart::Block,
                Some(LaunchPart::SharedBytes) => FormPart::SharedBytes,
                Some(LaunchPart::Argument(path)) if !path.is_empty() => self
                    .rows
                    .iter()
                    .position(|row| row.path.starts_with(path))
                    .map_or(FormPart::Json, FormPart::Argument),
                _ => FormPart::Json,
            };
            if errors.iter().any(|(known, _)| *known == part) {
                return (Some(launch), errors);
            }
            errors.push((part, error.to_string()));
        }
    }

    /// Puts into a launch the fields that have no error.
    fn apply(&self, mut launch: Launch, errors: &mut Vec<FormError>) -> Launch {
        let mut attempt = |part, change: &mut dyn FnMut() -> Result<(), String>| {
            if errors.iter().all(|(known, _)| *known != part) {
                errors.extend(change().err().map(|message| (part, message)));
            }
        };
        for (index, (text, (part, label))) in self.sizes.iter().zip(SIZES).enumerate() {
            attempt(part, &mut || {
                *size(&mut launch, index) =
                    text.trim().parse().map_err(|_| format!("{label} must be a whole number"))?;
                Ok(())
            });
        }
        for (index, row) in self.rows.iter().enumerate() {
            attempt(FormPart::Argument(index), &mut || {
                let Some(argument) = leaf(&mut launch, &row.path) else { return Ok(()) };
                *argument = row
                    .fields
                    .argument(argument, &row.label)
                    .map_err(|why| format!("`{}`: {why}", row.label))?;
                Ok(())
            });
        }
        launch
    }
}

fn read_json(json: &str, kernel: Function<'_>) -> Result<Launch, String> {
    let launch: Launch =
        serde_json::from_str(json).map_err(|error| format!("the launch cannot be read: {error}"))?;
    if launch.kernel.is_empty() || ptxplore_core::is_known_as(kernel.name(), &launch.kernel) {
        Ok(launch)
    } else {
        Err(format!("this launch is for `{}`, which is not this kernel", launch.kernel))
    }
}

//! A launch as the text in the fields of a form, which may not all be right.

use ptxplore_core::{
    sim::{Launch, LaunchPart},
    syntax::ast::Function,
};

use super::arguments::{Fields, Path, leaf, leaves};

/// The labels of the geometry's fields.
pub const SIZES: [(Place, &str); 7] = [
    (Place::Grid, "Grid x"),
    (Place::Grid, "Grid y"),
    (Place::Grid, "Grid z"),
    (Place::Block, "Threads x"),
    (Place::Block, "Threads y"),
    (Place::Block, "Threads z"),
    (Place::SharedBytes, "Dynamic shared bytes"),
];

/// Where in the form a complaint stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Grid,
    Block,
    SharedBytes,
    /// The index of a row.
    Argument(usize),
    Json,
}

pub type Complaint = (Place, String);

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub path: Path,
    pub label: String,
    pub fields: Fields,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    /// The last launch that the form gave. It has what no field shows. There is none for JSON that was never right.
    pub base: Option<Launch>,
    pub sizes: [String; SIZES.len()],
    pub rows: Vec<Row>,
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
            Some(Row { fields: Fields::of(leaf(&mut launch, &path)?), path, label })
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

    /// The launch with every field that is right, and what is wrong with the others. Only with no complaint may it run.
    pub fn read(&self, kernel: Function<'_>) -> (Option<Launch>, Vec<Complaint>) {
        let unread = self.json.as_ref().and_then(|json| read_json(json, kernel).err());
        let mut complaints = Vec::from_iter(unread.map(|message| (Place::Json, message)));
        let Some(base) = &self.base else { return (None, complaints) };
        loop {
            let launch = self.apply(base.clone(), &mut complaints);
            let Err(error) = launch.check_fit(kernel) else { return (Some(launch), complaints) };
            let place = match error.part() {
                Some(LaunchPart::Grid) => Place::Grid,
                Some(LaunchPart::Block) => Place::Block,
                Some(LaunchPart::SharedBytes) => Place::SharedBytes,
                Some(LaunchPart::Argument(path)) if !path.is_empty() => self
                    .rows
                    .iter()
                    .position(|row| row.path.starts_with(path))
                    .map_or(Place::Json, Place::Argument),
                _ => Place::Json,
            };
            if complaints.iter().any(|(known, _)| *known == place) {
                return (Some(launch), complaints);
            }
            complaints.push((place, error.to_string()));
        }
    }

    /// Puts into a launch the fields that there is no complaint of.
    fn apply(&self, mut launch: Launch, complaints: &mut Vec<Complaint>) -> Launch {
        let mut attempt = |place, change: &mut dyn FnMut() -> Result<(), String>| {
            if complaints.iter().all(|(known, _)| *known != place) {
                complaints.extend(change().err().map(|message| (place, message)));
            }
        };
        for (index, (text, (place, label))) in self.sizes.iter().zip(SIZES).enumerate() {
            attempt(place, &mut || {
                *size(&mut launch, index) =
                    text.trim().parse().map_err(|_| format!("{label} must be a whole number"))?;
                Ok(())
            });
        }
        for (index, row) in self.rows.iter().enumerate() {
            attempt(Place::Argument(index), &mut || {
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

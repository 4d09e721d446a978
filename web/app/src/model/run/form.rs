//! A launch as the text in the fields of a form, which may not all be right.

use ptxplore_core::{
    sim::{Argument, Buffer, ElementType, Fill, Launch, LaunchError, LaunchPart},
    syntax::ast::Function,
};

use super::{
    arguments::{FIRST_LENGTH, Fields},
    arrays::Arrays,
    places::{Place, places},
};

/// The labels of the geometry's fields.
pub const SIZES: [(FormPart, &str); 10] = [
    (FormPart::Grid, "Grid x"),
    (FormPart::Grid, "Grid y"),
    (FormPart::Grid, "Grid z"),
    (FormPart::Block, "Threads x"),
    (FormPart::Block, "Threads y"),
    (FormPart::Block, "Threads z"),
    (FormPart::SharedBytes, "Dynamic shared bytes"),
    (FormPart::Cluster, "Cluster x"),
    (FormPart::Cluster, "Cluster y"),
    (FormPart::Cluster, "Cluster z"),
];

/// Where those of the cluster start. They are all empty if the launch gives none.
const CLUSTER: usize = 7;

/// Where in the form an error is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormPart {
    Grid,
    Block,
    Cluster,
    SharedBytes,
    /// The index of a row.
    Argument(usize),
    Json,
}

pub type FormError = (FormPart, String);

#[derive(Clone, Debug, PartialEq)]
pub struct FormRow {
    pub place: Place,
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
        6 => &mut launch.shared_bytes,
        _ => &mut launch.cluster.get_or_insert([1; 3])[index - CLUSTER],
    }
}

fn rows(launch: &Launch, kernel: Function<'_>) -> Vec<FormRow> {
    let row =
        |(place, label): (Place, _)| Some(FormRow { fields: Fields::of(&place.get(launch)?), place, label });
    places(launch, kernel).into_iter().filter_map(row).collect()
}

impl Form {
    pub fn of(mut launch: Launch, kernel: Function<'_>) -> Self {
        launch.kernel = kernel.name().into();
        let rows = rows(&launch, kernel);
        let sizes = std::array::from_fn(|index| match launch.cluster {
            None if index >= CLUSTER => String::new(),
            _ => size(&mut launch, index).to_string(),
        });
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
        let rows = self.rows.iter().map(|row| (row.place.clone(), row.label.clone()));
        self.base.as_ref().is_none_or(|base| rows.eq(places(base, kernel)))
    }

    /// Adds a buffer that no parameter names.
    pub fn add_buffer(&mut self) {
        let Some(base) = &mut self.base else { return };
        let is_free = |name: &String| base.buffers().iter().all(|buffer| buffer.name != *name);
        let name = (1..).map(|number| format!("buffer{number}")).find(is_free).unwrap_or_default();
        let place = Place::ExtraBuffer(base.extra_buffers.len());
        base.extra_buffers.push(Buffer::new(&name, ElementType::F32, FIRST_LENGTH, Fill::Zeros));
        let fields = place.get(base).map(|buffer| Fields::of(&buffer)).unwrap_or_default();
        self.rows.push(FormRow { place, label: name, fields });
    }

    /// Whether the launch would be right without one of its extra buffers, which it is unless something points there.
    pub fn can_remove_buffer(&self, index: usize, kernel: Function<'_>) -> bool {
        self.without_buffer(index).is_some_and(|launch| launch.check_fit(kernel).is_ok())
    }

    pub fn remove_buffer(&mut self, index: usize, kernel: Function<'_>) {
        let Some(launch) = self.without_buffer(index) else { return };
        // What is typed in the other rows stays, right or wrong.
        self.rows.retain(|row| !row.place.is_in(&LaunchPart::ExtraBuffer(index)));
        self.rows.iter_mut().zip(places(&launch, kernel)).for_each(|(row, (place, _))| row.place = place);
        self.base = Some(launch);
    }

    fn without_buffer(&self, index: usize) -> Option<Launch> {
        let mut launch = self.base.clone().filter(|base| index < base.extra_buffers.len())?;
        launch.extra_buffers.remove(index);
        Some(launch)
    }

    /// The fields follow JSON that can be read.
    pub fn type_json(&mut self, json: String, kernel: Function<'_>) {
        if let Ok(launch) = read_json(&json, kernel) {
            *self = Self::of(launch, kernel);
        }
        self.json = Some(json);
    }

    /// The launch with every field that is right, and what is wrong with the others. Only with no error may it run.
    pub fn read(&self, kernel: Function<'_>, arrays: &Arrays) -> (Option<Launch>, Vec<FormError>) {
        let unread = self.json.as_ref().and_then(|json| read_json(json, kernel).err());
        let mut errors = Vec::from_iter(unread.map(|message| (FormPart::Json, message)));
        let Some(base) = &self.base else { return (None, errors) };
        loop {
            let mut launch = self.apply(base.clone(), &mut errors);
            let (part, error) = match launch.attach(|name| arrays.get(name)) {
                Err(error) => (self.part_without_file(&launch), error),
                Ok(()) => match launch.check_fit(kernel) {
                    Err(error) => (self.part_of(&error, base, &launch), error),
                    Ok(()) => return (Some(launch), errors),
                },
            };
            if errors.iter().any(|(known, _)| *known == part) {
                return (Some(launch), errors);
            }
            errors.push((part, error.to_string()));
        }
    }

    fn part_without_file(&self, launch: &Launch) -> FormPart {
        let lacks_file = |row: &FormRow| matches!(row.place.get(launch), Some(Argument::Buffer(it)) if it.files().any(|file| file.array.is_none()));
        self.rows.iter().position(lacks_file).map_or(FormPart::Json, FormPart::Argument)
    }

    /// Where to show an error of `launch`, which is `base` with the fields applied.
    fn part_of(&self, error: &LaunchError, base: &Launch, launch: &Launch) -> FormPart {
        match error.part() {
            Some(LaunchPart::Grid) => FormPart::Grid,
            Some(LaunchPart::Block) => FormPart::Block,
            Some(LaunchPart::Cluster) => FormPart::Cluster,
            Some(LaunchPart::SharedBytes) => FormPart::SharedBytes,
            Some(part) => {
                let Some(named) = self.rows.iter().position(|row| row.place.is_in(part)) else {
                    return FormPart::Json;
                };
                // A row may break another, as by shortening the buffer that it points into.
                let [old, new] =
                    [base, launch].map(|it| move |row: &FormRow| Some(Fields::of(&row.place.get(it)?)));
                let changed = || self.rows.iter().enumerate().filter(|(_, row)| old(row) != new(row));
                let blamed = changed().find(|(_, row)| row.place.is_in(part)).or_else(|| changed().next());
                FormPart::Argument(blamed.map_or(named, |(index, _)| index))
            }
            None => FormPart::Json,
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
                if part == FormPart::Cluster && self.sizes[CLUSTER..].iter().all(|it| it.trim().is_empty()) {
                    launch.cluster = None;
                    return Ok(());
                }
                let text =
                    if part == FormPart::Cluster && text.trim().is_empty() { "1" } else { text.trim() };
                *size(&mut launch, index) =
                    text.parse().map_err(|_| format!("{label} must be a whole number"))?;
                Ok(())
            });
        }
        for (index, row) in self.rows.iter().enumerate() {
            attempt(FormPart::Argument(index), &mut || {
                let Some(old) = row.place.get(&launch) else { return Ok(()) };
                let new =
                    row.fields.argument(&old, &row.label).map_err(|why| format!("`{}`: {why}", row.label))?;
                row.place.set(&mut launch, new);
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

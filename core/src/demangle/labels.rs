//! Short names that tell overloads and the instances of a template apart.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::{String, ToString},
    vec,
    vec::Vec,
};

use super::name::{last_component, path_and_full};
use crate::{Task, task::Pace, words::abbreviate};

/// A label shows at most this many components besides the function's own name.
const MAX_COMPONENTS: usize = 4;
const MAX_COMPONENT_LENGTH: usize = 32;

/// Gives each of a module's functions a short label that no other name in the list gets.
///
/// A label is the [short name](super::Demangled::short), or a name that is not mangled. Where several share
/// one, each gets just the scopes, template arguments and parameter types that set it apart, and a number if a
/// few of those are not enough. The labels are in the order of the names, and equal names get equal labels.
///
/// ```
/// let names = ["_Z3sumIfLi64EEvPT_", "_Z3sumIiLi64EEvPT_", "_Z4fillPf", "_Z4fillPi", "_Z4idlev"];
/// let labels = ptxplore_core::labelling(names.map(String::from).into()).finish();
/// assert_eq!(labels, ["sum<float, …>", "sum<int, …>", "fill(float*)", "fill(int*)", "idle"]);
/// ```
pub fn labelling(names: Vec<String>) -> Task<'static, Vec<String>> {
    Task::new(async move |pace| {
        let (mut known, mut functions) = (BTreeMap::new(), Vec::new());
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        let (count, mut indices) = (names.len(), Vec::with_capacity(names.len()));
        let reading = pace.stage(0.0..0.9);
        for name in names {
            let mut effort = 2;
            indices.push(*known.entry(name).or_insert_with_key(|name| {
                let function = NameParts::read(name);
                effort += name.len() + function.parts.iter().map(String::len).sum::<usize>() / 8;
                groups.entry(function.stem.clone()).or_default().push(functions.len());
                functions.push(function);
                functions.len() - 1
            }));
            reading.report(indices.len(), count);
            pace.spend(effort).await;
        }

        let mut labels = vec![String::new(); functions.len()];
        for members in groups.into_values() {
            let group = Vec::from_iter(members.iter().map(|&member| &functions[member]));
            for (member, label) in members.into_iter().zip(disambiguate(&group, &pace).await) {
                labels[member] = label;
            }
        }
        number_repeats(&mut labels, &pace).await;
        indices.into_iter().map(|index| labels[index].clone()).collect()
    })
}

const SCOPE: usize = 0;
const ARGUMENTS: usize = 1;
const PARAMETERS: usize = 2;

struct NameParts {
    /// The short name without any `<…>`.
    stem: String,
    is_template: bool,
    /// The text of its scope, its template arguments and its parameters.
    parts: [String; 3],
}

impl NameParts {
    fn read(name: &str) -> Self {
        let Some((path, full)) = path_and_full(name) else {
            return Self { stem: name.into(), is_template: false, parts: Default::default() };
        };
        let short = last_component(&path);
        let stem = short.strip_suffix("<…>").unwrap_or(&short);
        let is_template = stem.len() < short.len();
        let (head, arguments) = path.split_at(if is_template { last_bracket(&path) } else { path.len() });
        let scope = head.trim_end_matches("::").strip_suffix(stem).unwrap_or(head);
        let parameters = full.split_once(&*path).map_or(&*full, |(_, after)| after);
        Self { stem: stem.into(), is_template, parts: [scope, arguments, parameters].map(String::from) }
    }

    fn label(&self, components: &[Vec<NameComponent<'_>>; 3], shown: &[ShownComponent]) -> String {
        let shown = |part| shown.iter().filter(move |shown| shown.part == part);
        let mut label = String::new();
        // Template arguments in a scope are shown with the scope component that they belong to.
        let scope = &components[SCOPE];
        let step = |shown: &ShownComponent| {
            let upto = scope.get(..=shown.index)?;
            Some(upto.iter().rposition(|component| !component.is_nested).unwrap_or(shown.index))
        };
        for shown in Vec::from_iter(shown(SCOPE).copied()).chunk_by(|last, next| step(last) == step(next)) {
            let Some(step) = step(&shown[0]) else { continue };
            let nested = shown.iter().filter(|shown| shown.index != step);
            let nested = Vec::from_iter(nested.map(|shown| scope[shown.index].short(shown.is_qualified)));
            label += &scope[step].short(false);
            label.extend((!nested.is_empty()).then(|| format!("<{}>", nested.join(", "))));
            label += "::";
        }
        label += &self.stem;
        let list = |part: usize| {
            let (mut items, mut next) = (Vec::new(), 0);
            for shown in shown(part) {
                // If a list differs by being shorter, show its last component.
                let index = shown.index.min(components[part].len().saturating_sub(1));
                let Some(component) = components[part].get(index).filter(|_| index >= next) else { continue };
                items.extend((index > next).then(|| "…".to_string()));
                items.push(component.short(shown.is_qualified));
                next = index + 1;
            }
            items.extend((next < components[part].len()).then(|| "…".to_string()));
            items.join(", ")
        };
        match shown(ARGUMENTS).next() {
            _ if !self.is_template => {}
            Some(_) => label += &format!("<{}>", list(ARGUMENTS)),
            None => label += "<…>",
        }
        if shown(PARAMETERS).next().is_some() && !self.parts[PARAMETERS].is_empty() {
            label += &format!("({})", list(PARAMETERS));
        }
        label
    }
}

/// Where the `<` that matches the last `>` is.
fn last_bracket(path: &str) -> usize {
    let mut depth = 0;
    let start = path.bytes().rposition(|byte| {
        depth += i32::from(byte == b'>') - i32::from(byte == b'<');
        byte == b'<' && depth == 0
    });
    start.or(path.find('<')).unwrap_or(path.len())
}

/// A type without its template arguments, a value, or one name in a scope path.
#[derive(Clone, Copy)]
struct NameComponent<'a> {
    text: &'a str,
    /// Whether it is in brackets.
    is_nested: bool,
}

impl<'a> NameComponent<'a> {
    fn all(text: &'a str) -> Vec<Self> {
        let (mut components, mut start, mut depth, mut braces) = (Vec::new(), 0, 0, 0);
        for (index, byte) in text.bytes().chain([b',']).enumerate() {
            // `{lambda(int)#1}` is one component.
            braces += i32::from(byte == b'{') - i32::from(byte == b'}');
            if braces > 0 || !(b"<>(),".contains(&byte) || byte == b':' && depth == 0) {
                continue;
            }
            let component = text[start..index].trim_matches([' ', ':']);
            components
                .extend((!component.is_empty()).then_some(Self { text: component, is_nested: depth > 0 }));
            depth += i32::from(b"<(".contains(&byte)) - i32::from(b">)".contains(&byte));
            start = index + 1;
        }
        components
    }

    fn unqualified(self) -> &'a str {
        let name = self.text.split('{').next().unwrap_or_default();
        name.rfind("::").map_or(self.text, |at| &self.text[at + 2..])
    }

    fn short(self, is_qualified: bool) -> String {
        abbreviate(if is_qualified { self.text } else { self.unqualified() }, MAX_COMPONENT_LENGTH)
    }
}

/// A component that a label shows.
#[derive(Clone, Copy)]
struct ShownComponent {
    part: usize,
    index: usize,
    is_qualified: bool,
}

/// Labels functions that share a name. It partitions them by the first component in which they differ, and
/// repeats for each part.
async fn disambiguate(group: &[&NameParts], pace: &Pace) -> Vec<String> {
    let mut components = Vec::with_capacity(group.len());
    for function in group {
        let wanted = |part: usize| if group.len() > 1 { &*function.parts[part] } else { "" };
        components.push([SCOPE, ARGUMENTS, PARAMETERS].map(|part| NameComponent::all(wanted(part))));
        pace.spend(2 + function.parts.iter().map(String::len).sum::<usize>() / 32).await;
    }
    let mut labels = vec![String::new(); group.len()];
    let mut partitions = vec![(Vec::from_iter(0..group.len()), Vec::<ShownComponent>::new())];
    while let Some((members, shown)) = partitions.pop() {
        let component =
            |member: usize, part: usize, index: usize| components[member][part].get(index).copied();
        let (mut part, mut index) = shown.last().map_or((SCOPE, 0), |last| (last.part, last.index + 1));
        let is_done = members.len() == 1 || shown.len() == MAX_COMPONENTS;
        while !is_done && part <= PARAMETERS {
            let text = |member| component(member, part, index).map(|component| component.text);
            let first = text(members[0]);
            if members.iter().any(|&member| text(member) != first) {
                break;
            }
            (part, index) = if first.is_some() { (part, index + 1) } else { (part + 1, 0) };
            pace.spend(1 + members.len() / 8).await;
        }
        if is_done || part > PARAMETERS {
            for member in members {
                labels[member] = group[member].label(&components[member], &shown);
                pace.spend(4).await;
            }
            continue;
        }
        let (mut smaller, mut unqualified) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
        for member in members {
            let component = component(member, part, index);
            smaller.entry(component.map(|component| component.text)).or_default().push(member);
            unqualified.insert(component.map(NameComponent::unqualified));
            pace.spend(2).await;
        }
        let next = ShownComponent { part, index, is_qualified: unqualified.len() < smaller.len() };
        partitions.extend(smaller.into_values().map(|members| (members, [&shown[..], &[next]].concat())));
    }
    labels
}

/// Adds ` #1`, ` #2` and so on to labels that are still equal.
async fn number_repeats(labels: &mut [String], pace: &Pace) {
    // How many have each label, and the last number given to one of them.
    let mut uses = BTreeMap::<String, (usize, usize)>::new();
    for label in labels.iter() {
        uses.entry(label.clone()).or_default().0 += 1;
        pace.spend(2).await;
    }
    for label in labels {
        if let Some(&(count @ 2.., last)) = uses.get(label) {
            let mut numbered = (last + 1..).map(|number| (number, format!("{label} #{number}")));
            if let Some((number, free)) = numbered.find(|(_, numbered)| !uses.contains_key(numbered)) {
                uses.insert(core::mem::replace(label, free), (count, number));
            }
        }
        pace.spend(2).await;
    }
}

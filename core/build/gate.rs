//! `since 8.6 sm_100a or 8.8 sm_100f`, and `until 6.4 sm_70 instead TEXT`.

use crate::{
    catalog::Catalog,
    pool::Pool,
    source::{Line, Result},
};

pub fn version(line: &Line, text: &str) -> Result<String> {
    let parts = text
        .split_once('.')
        .and_then(|(major, minor)| major.parse::<u16>().ok().zip(minor.parse::<u16>().ok()));
    let (major, minor) =
        parts.ok_or_else(|| line.error(format!("`{text}` is neither a version nor a named gate")))?;
    Ok(format!("Version::new({major}, {minor})"))
}

pub fn architecture(line: &Line, text: &str, catalog: &Catalog) -> Result<String> {
    let name = text.strip_prefix("sm_").filter(|_| catalog.targets.contains(text));
    let name = name.ok_or_else(|| line.error(format!("`{text}` is not an architecture of targets.isa")))?;
    let features = match name.chars().last() {
        Some('a') => "Specific",
        Some('f') => "Family",
        _ => "Portable",
    };
    Ok(format!(
        "Architecture {{ number: {}, features: Features::{features} }}",
        name.trim_end_matches(['a', 'f'])
    ))
}

pub fn since(line: &Line, text: &str, catalog: &Catalog, pool: &mut Pool) -> Result<String> {
    let mut ways = Vec::new();
    for way in
        text.split(" or ").flat_map(|way| catalog.gates.get(way).map_or(way, String::as_str).split(" or "))
    {
        let mut words = way.split(' ').peekable();
        let version = version(line, words.next_if(|word| !word.starts_with("sm_")).unwrap_or("1.0"))?;
        let targets = words.map(|word| architecture(line, word, catalog)).collect::<Result<Vec<_>>>()?;
        ways.push(format!("Way {{ version: {version}, targets: {} }}", pool.slice("Architecture", &targets)));
    }
    Ok(format!("Gate::Since({})", pool.slice("Way", &ways)))
}

pub fn until(line: &Line, text: &str, catalog: &Catalog) -> Result<String> {
    let (text, instead) =
        text.split_once(" instead ").map_or((text, None), |(text, help)| (text, Some(help)));
    let (first, target) = text.split_once(' ').unwrap_or((text, "sm_10"));
    Ok(format!(
        "Gate::Until({}, {}, {instead:?})",
        version(line, first)?,
        architecture(line, target, catalog)?
    ))
}

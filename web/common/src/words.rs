//! Figures and captions as the pages write them.

use ptxplore_core::syntax::Module;

/// The core's count and noun, with the digits grouped: `12,345 kernels`.
pub fn grouped_count(count: usize, noun: &str) -> String {
    ptxplore_core::counted(count, noun).replacen(&count.to_string(), &grouped(count), 1)
}

/// `12,345`
pub fn grouped(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// `31.5` or `32`
pub fn tenths(number: f64) -> String {
    ((number * 10.0).round() / 10.0).to_string()
}

/// `PTX 9.2 · sm_80`
pub fn module_summary(module: Module<'_>) -> String {
    let version = module.version().map_or("Snippet".to_owned(), |version| format!("PTX {version}"));
    module.target().map_or(version.clone(), |target| format!("{version} · {target}"))
}

//! The page: one table, of which either part can be measured anew.

use std::path::Path;

use anyhow::{Context, Result};

use super::cores;

const TEMPLATE: &str = include_str!("page.md");
const HEADINGS: &str = "| part | measure | land | mergetrain | baseline | target | met |\n\
                        | --- | --- | --- | --- | --- | --- | --- |";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Part {
    Counts,
    Timings,
}

impl Part {
    fn name(self) -> &'static str {
        match self {
            Self::Counts => "counts",
            Self::Timings => "timings",
        }
    }
}

#[derive(Default)]
pub struct Row {
    measure: String,
    land: String,
    mergetrain: String,
    baseline: String,
    target: &'static str,
    met: &'static str,
}

impl Row {
    pub fn new(measure: impl Into<String>, land: String) -> Self {
        Self { measure: measure.into(), land, ..Self::default() }
    }

    pub fn mergetrain(self, mergetrain: String) -> Self {
        Self { mergetrain, ..self }
    }

    pub fn baseline(self, baseline: String) -> Self {
        Self { baseline, ..self }
    }

    pub fn target(self, target: &'static str, is_met: bool) -> Self {
        Self { target, met: if is_met { "yes" } else { "**no**" }, ..self }
    }
}

/// The processor, and how busy it is.
pub fn machine() -> String {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let (processors, load) = (read("/proc/cpuinfo"), read("/proc/loadavg"));
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
    let load = load.split_whitespace().next().map(|load| format!(", load average {load} at the start"));
    format!("{} cores of {model}, {}{}", cores(), std::env::consts::OS, load.unwrap_or_default())
}

/// Prints the rows, and writes the page with them in place of that part's old ones.
pub fn update(docs: &Path, measured: Part, rows: &[Row], conditions: &str) -> Result<()> {
    let (path, name) = (docs.join("benchmarks-queue.md"), measured.name());
    let line = |Row { measure, land, mergetrain, baseline, target, met }: &Row| {
        format!("| {name} | {measure} | {land} | {mergetrain} | {baseline} | {target} | {met} |\n")
    };
    let new = format!("{}\n- **{name}:** {conditions}.", String::from_iter(rows.iter().map(line)));
    println!("{HEADINGS}\n{new}\n");

    let old = std::fs::read_to_string(&path).unwrap_or_default();
    let lines_like = |pattern: &str| {
        let of = |part: Part| {
            let (source, start) = (if part == measured { &new } else { &old }, pattern.replace("PART", part.name()));
            source.lines().filter(move |line| line.starts_with(&start))
        };
        Vec::from_iter([Part::Counts, Part::Timings].into_iter().flat_map(of)).join("\n")
    };
    let results = format!("{HEADINGS}\n{}\n\n{}", lines_like("| PART |"), lines_like("- **PART:**"));
    std::fs::write(&path, TEMPLATE.replace("{results}", &results)).with_context(|| format!("cannot write {path:?}"))
}

//! Gate runs and our own time, beside mergetrain and a serial queue.

mod backlog;
mod chart;
mod compiler;
mod counts;
mod queues;
mod report;
mod timings;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow};

use self::queues::Queues;
use self::report::Part;

#[derive(clap::Args)]
pub struct Options {
    /// Measure one part, and keep the other's rows
    #[arg(long)]
    only: Option<Part>,
    /// Backlogs for each count of gate runs
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..))]
    seeds: u16,
    /// Backlogs for mergetrain and for the real compiler, which take far longer
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..))]
    slow_seeds: u16,
    /// Where the page and its chart go
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs"), hide_default_value = true)]
    docs: PathBuf,
}

pub fn run(land: &Path, options: &Options) -> Result<()> {
    std::fs::create_dir_all(&options.docs).context("cannot create the folder for the page")?;
    let queues = Queues::install(land)?;
    if options.only != Some(Part::Timings) {
        let (rows, bars) = counts::measure(&queues, options.seeds.into(), options.slow_seeds.into())?;
        std::fs::write(options.docs.join("benchmarks-queue.svg"), chart::svg(&bars))?;
        let conditions = format!("{} backlogs a row unless it says otherwise; {}", options.seeds, queues.versions()?);
        report::update(&options.docs, Part::Counts, &rows, &conditions)?;
    }
    if options.only != Some(Part::Counts) {
        let conditions = format!("{}; {}", report::machine(), queues.versions()?);
        report::update(&options.docs, Part::Timings, &timings::measure(&queues)?, &conditions)?;
    }
    Ok(())
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The results in the order of `items`.
fn side_by_side<I: Sync, T: Send>(
    threads: usize,
    items: &[I],
    work: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let pending = Mutex::new(items.iter().enumerate());
    let next = || pending.lock().ok()?.next();
    let worker = || Vec::from_iter(std::iter::from_fn(next).map(|(position, item)| (position, work(item))));
    let mut results = Vec::new();
    std::thread::scope(|scope| {
        let workers = Vec::from_iter((0..threads).map(|_| scope.spawn(worker)));
        workers.into_iter().try_for_each(|worker| worker.join().map(|done| results.extend(done)))
    })
    .map_err(|_| anyhow!("a measurement panicked"))?;
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

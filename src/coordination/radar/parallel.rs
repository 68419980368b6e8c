//! Running a few gits side by side.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Each git takes its memory, and the agents need the machine too.
const MOST_THREADS: usize = 8;

pub fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS)
}

/// The results keep the order of the items.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(turns.map_while(|turn| Some((turn, work(items.get(turn)?)))))
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let workers = Vec::from_iter((0..threads().min(items.len())).map(|_| scope.spawn(worker)));
        let join = |worker: std::thread::ScopedJoinHandle<'_, _>| {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        workers.into_iter().flat_map(join).collect()
    });
    results.sort_by_key(|(turn, _)| *turn);
    results.into_iter().map(|(_, result)| result).collect()
}

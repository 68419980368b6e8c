//! Our own time, each beside its baseline.

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::backlog::{Backlog, CARS, Log, bad_cars};
use super::queues::{Queues, Yard};
use super::report::Row;
use super::side_by_side;
use crate::support::{Run, peak_memory_mib, percentile, timed};

const SLEEPING_BACKLOGS: usize = 3;
const SLEEP_SECONDS: f64 = 1.0;
const REPEATS: usize = 3;

pub fn measure(queues: &Queues) -> Result<Vec<Row>> {
    let mut rows = vec![slots(queues)?, one_by_one(queues)?];
    rows.extend(large_tree(queues)?);
    rows.extend([status(queues)?, many_cars(queues)?]);
    Ok(rows)
}

fn median(repeats: usize, mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    Ok(percentile(&(0..repeats).map(|_| measure()).collect::<Result<Vec<_>>>()?, 50))
}

/// The seconds that `land run` takes for all that is queued.
fn drain(yard: &Yard<'_>) -> Result<f64> {
    let seconds = timed(|| yard.sandbox.land(["run"]).run())?;
    yard.outcome("staging")?.in_full().map(|_| seconds)
}

/// The gates only sleep, so all the backlogs of one setting run at once.
fn slots(queues: &Queues) -> Result<Row> {
    let bad = bad_cars(0.1, SLEEPING_BACKLOGS);
    let backlogs = Vec::from_iter(bad.iter().map(|bad| Backlog::with_bad(bad, Log::Silent).slow(SLEEP_SECONDS)));
    let mean_time = |slots: usize| -> Result<f64> {
        let times = side_by_side(backlogs.len(), &backlogs, |backlog| {
            let yard = queues.prepare(backlog, &format!("slots = {slots}"), 0)?;
            yard.enqueue_all().and_then(|()| drain(&yard))
        })?;
        Ok(times.iter().sum::<f64>() / times.len() as f64)
    };
    let (one, four) = (mean_time(1)?, mean_time(4)?);
    let name = format!("wall time with 4 slots against 1, a gate that sleeps {SLEEP_SECONDS} s, 10% bad");
    Ok(Row::new(name, format!("{four:.1} s ({:.2} × faster)", one / four))
        .baseline(format!("{one:.1} s"))
        .target("at least 2 × faster", one >= 2.0 * four))
}

fn one_by_one(queues: &Queues) -> Result<Row> {
    let backlog = Backlog::good(CARS);
    let furnished = || queues.prepare(&backlog, "", 0).and_then(|yard| yard.furnish().map(|()| yard));
    let ours = median(REPEATS, || {
        let yard = furnished()?;
        let enqueue =
            |branch: String| yard.sandbox.land(["enqueue", "--no-run"]).current_dir(yard.worktree(&branch)).run();
        Ok(timed(|| yard.branches().try_for_each(|branch| enqueue(branch).map(drop)))? + drain(&yard)?)
    })?;
    let yard = furnished()?;
    let theirs = timed(|| yard.drain_with_mergetrain()?.in_full())?;
    let name = "enqueue 64 good branches one by one and drain, empty gate";
    Ok(Row::new(name, format!("{ours:.2} s ({:.1} × faster)", theirs / ours))
        .mergetrain(format!("{theirs:.1} s"))
        .target("at least 20 × faster", theirs >= 20.0 * ours))
}

fn large_tree(queues: &Queues) -> Result<[Row; 2]> {
    let edit = |car| vec![(format!("dir{car}/file{car}.txt"), "edited\n".to_owned())];
    let backlog = Backlog { cars: (0..CARS).map(edit).collect(), ..Backlog::default() };
    let ours = |is_warm: bool| {
        let yard = queues.prepare(&backlog, "", 10_000)?;
        if is_warm {
            yard.sandbox.land(["try", "car0"]).run()?;
            // Git reads every file again until its index is a second newer than they are.
            std::thread::sleep(Duration::from_millis(1100));
            yard.sandbox.land(["try", "car1"]).run()?;
            // Within the same second, the slot would wait before it changes a file and not its size.
            std::thread::sleep(Duration::from_millis(1100));
        }
        yard.enqueue_all().and_then(|()| drain(&yard))
    };
    let (warm, cold) = (median(REPEATS, || ours(true))?, ours(false)?);
    let yard = queues.prepare(&backlog, "", 10_000)?;
    std::thread::sleep(Duration::from_millis(1100));
    yard.sandbox.git(["update-index", "--refresh"]).run()?;
    let picks = timed(|| yard.branches().try_for_each(|car| yard.sandbox.git(["cherry-pick", &car]).run().map(drop)))?;
    let against_picks = |seconds: f64| format!("{seconds:.2} s ({:.1} × faster)", picks / seconds);
    Ok([
        Row::new("drain 64 cars in a tree of 10,000 files, against `git cherry-pick` for each", against_picks(warm))
            .baseline(format!("{picks:.2} s"))
            .target("at least 5 × faster", picks >= 5.0 * warm),
        Row::new("the same, when the scratch worktree has yet to be made", against_picks(cold)),
    ])
}

/// One entry a minute up to now, each with its gate run and four events.
const PAST: &str = "
    CREATE TEMP TABLE past AS WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < $N)
        SELECT n, (unixepoch() - ($N - n + 1) * 60) * 1000 AS at, printf('%040x', n) AS hash FROM numbers;
    INSERT INTO entries (branch, head, agent, state, landed_commit, landed_on, enqueued_at, settled_at)
        SELECT 'past' || n, hash, 'agent' || (n % 10), 'landed', hash, printf('%040x', n - 1), at - 30000, at FROM past;
    INSERT INTO runs (purpose, entries, base, commit_id, tree, result, log, process, started_at, ended_at)
        SELECT 'train', json_array(n), hash, hash, hash, 'green', '', '{}', at - 20000, at FROM past;
    INSERT INTO events (at, kind, entry, data, prev_hash, hash)
        SELECT at, value, n, '{}', hash, hash FROM past
        CROSS JOIN json_each('[\"enqueued\", \"gate_started\", \"gate_ended\", \"landed\"]');
    PRAGMA wal_checkpoint(TRUNCATE);";

fn status(queues: &Queues) -> Result<Row> {
    let backlog = Backlog::good(10);
    let milliseconds = |entries: usize| {
        let yard = queues.prepare(&backlog, "", 0)?;
        let store = rusqlite::Connection::open(yard.sandbox.repo.join(".git/land/state.sqlite3"))?;
        store.execute_batch(&PAST.replace("$N", &entries.to_string()))?;
        drop(store);
        yard.enqueue_all()?;
        median(41, || Ok(1000.0 * timed(|| yard.sandbox.land(["status", "--json"]).run())?))
    };
    let (few, many) = (milliseconds(100)?, milliseconds(100_000)?);
    Ok(Row::new("`status` with 100,000 past entries against 100", format!("{many:.1} ms ({:.2} ×)", many / few))
        .baseline(format!("{few:.1} ms"))
        .target("at most 2 × slower", many <= 2.0 * few))
}

fn many_cars(queues: &Queues) -> Result<Row> {
    let mut peak = 0.0_f64;
    let mut seconds = |cars: usize| {
        let backlog = Backlog::good(cars);
        let yard = queues.prepare(&backlog, "", 0)?;
        yard.enqueue_all()?;
        let began = Instant::now();
        let mut runner = yard.sandbox.land(["run"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        while runner.try_wait()?.is_none() {
            peak = peak.max(peak_memory_mib(runner.id()).unwrap_or_default());
            std::thread::sleep(Duration::from_millis(2));
        }
        let took = began.elapsed().as_secs_f64();
        ensure!(runner.wait()?.success(), "land run failed");
        yard.outcome("staging")?.in_full().map(|_| took)
    };
    let (hundred, thousand) = (median(REPEATS, || seconds(100))?, median(REPEATS, || seconds(1000))?);
    let memory = if peak > 0.0 { format!("{peak:.0} MiB") } else { "memory not measured".into() };
    Ok(Row::new("drain 1,000 cars against 100", format!("{thousand:.2} s ({:.1} ×), {memory}", thousand / hundred))
        .baseline(format!("{hundred:.2} s"))
        .target("at most 12 × the time, under 100 MiB", thousand <= 12.0 * hundred && peak > 0.0 && peak < 100.0))
}

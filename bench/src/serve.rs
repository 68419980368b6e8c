//! What watching costs: the server's memory, its drag on a drain, and `status` after a long past.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use land_runner::model::{CommitId, EntryId, QueueEvent};
use land_runner::store::Store;
use serde_json::Value;

use crate::support::{Run, Sandbox, Table, peak_memory_mib, percentile, timed};

const POLICY: &str = "[gate]\ncommand = 'true'\n[train]\nmax_cars = 4\n";
const SHORT_PAST: u32 = 100;
const STATUS_CALLS: usize = 41;

#[derive(clap::Args)]
pub struct Options {
    /// Events, and settled entries, that the repository starts with
    #[arg(long, default_value_t = 100_000)]
    past: u32,
    /// Open event streams
    #[arg(long, default_value_t = 50)]
    streams: usize,
    /// Entries in each drain
    #[arg(long, default_value_t = 64)]
    entries: usize,
    /// Drains with the server, and as many without
    #[arg(long, default_value_t = 5)]
    rounds: usize,
}

pub fn run(land: &Path, options: &Options) -> Result<()> {
    let &Options { past, streams, entries, rounds } = options;
    let (young, old) = (repo_with_past(land, SHORT_PAST)?, repo_with_past(land, past)?);
    let (mut young_status, mut old_status) = (Vec::new(), Vec::new());
    for _ in 0..STATUS_CALLS {
        young_status.push(1000.0 * timed(|| young.land(["status"]).run())?);
        old_status.push(1000.0 * timed(|| old.land(["status"]).run())?);
    }

    let (mut alone, mut watched, mut following) = (Vec::new(), Vec::new(), 0.0_f64);
    for round in 0..rounds {
        // Each goes first in turn, since the repository grows with every drain.
        for is_watched in [round % 2 == 0, round % 2 == 1] {
            enqueue(&old, &format!("{round}-{is_watched}"), entries)?;
            if is_watched {
                let server = Server::start(&old)?;
                watched.push(server.with_streams(streams, "", entries, || drain(&old))?);
                following = following.max(server.peak_memory()?);
            } else {
                alone.push(drain(&old)?);
            }
        }
    }
    let server = Server::start(&old)?;
    server.with_streams(streams, "?after=0", 2 * rounds * entries, || Ok(0.0))?;
    let replaying = server.peak_memory()?;

    let mut table = Table::new(&["measure", "baseline", "measured", "target", "met"]);
    let met = |holds| if holds { "yes" } else { "no" };
    for (name, mib) in [("following drains", following), ("each replaying the whole record", replaying)] {
        let name = format!("server's peak memory: {past} events, {streams} streams {name}");
        table.row(&[&name, &"", &format!("{mib:.1} MiB"), &"under 50 MiB", &met(mib < 50.0)]);
    }
    for (name, unit, baseline, measured, limit) in [
        (format!("drain of {entries} entries: no server, then {streams} streams"), "s", alone, watched, 1.2),
        (format!("`land status`: {SHORT_PAST} past entries, then {past}"), "ms", young_status, old_status, 2.0),
    ] {
        let (baseline, measured) = (percentile(&baseline, 50), percentile(&measured, 50));
        let ratio = measured / baseline;
        let (baseline, measured) = (format!("{baseline:.2} {unit}"), format!("{measured:.2} {unit} ({ratio:.2} ×)"));
        table.row(&[&name, &baseline, &measured, &format!("at most {limit} ×"), &met(ratio <= limit)]);
    }
    print!("{table}");
    Ok(())
}

/// One real landing, copied `past` times with its gate run, and a sound chain of as many events.
fn repo_with_past(land: &Path, past: u32) -> Result<Sandbox> {
    let sandbox = Sandbox::new(land)?;
    sandbox.create_repo(POLICY, 100)?;
    enqueue(&sandbox, "first", 1)?;
    drain(&sandbox)?;
    let file = sandbox.repo.join(".git/land/state.sqlite3");
    let count = format!("WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {past})");
    rusqlite::Connection::open(&file)?.execute_batch(&format!(
        "{count} INSERT INTO entries (branch, head, agent, state, landed_commit, landed_on, enqueued_at, settled_at)
         SELECT 'past-' || i, printf('%040x', i), agent, state, printf('%040x', i), landed_on, enqueued_at - i,
                settled_at - i FROM n, entries WHERE id = 1;
         {count} INSERT INTO runs (purpose, entries, base, commit_id, tree, result, log, process, started_at, ended_at)
         SELECT purpose, json_array(i), base, commit_id, printf('%040x', i), result, log, process, started_at - i,
                ended_at - i FROM n, runs WHERE id = 1;"
    ))?;
    let store = Store::open(&file)?;
    store.write(|tx| {
        (0..past).try_for_each(|n| {
            let head = CommitId::from_bytes(&[&[0; 16][..], &n.to_be_bytes()].concat());
            let event = QueueEvent::Enqueued { branch: format!("past-{n}").into(), head, detail: None };
            tx.record(Some(EntryId((n + 1).into())), Some("bench"), &event)
        })
    })?;
    store.checkpoint();
    Ok(sandbox)
}

fn enqueue(sandbox: &Sandbox, batch: &str, entries: usize) -> Result<()> {
    let names: Vec<String> = (0..entries).map(|n| format!("{batch}-{n}")).collect();
    sandbox
        .commit(names.iter().map(|name| (name.clone(), vec![(format!("{name}.txt"), name.clone())])), Some("main"))?;
    sandbox.land(["enqueue", "--no-run"]).args(&names).run().map(drop)
}

fn drain(sandbox: &Sandbox) -> Result<f64> {
    timed(|| sandbox.land(["run"]).run())
}

struct Server {
    process: Child,
    address: String,
    token: String,
}

impl Server {
    fn start(sandbox: &Sandbox) -> Result<Self> {
        let mut process = sandbox.land(["serve", "--json", "--port", "0"]).stdout(Stdio::piped()).spawn()?;
        let mut line = String::new();
        BufReader::new(process.stdout.take().context("no pipe")?).read_line(&mut line)?;
        let hello: Value = serde_json::from_str(&line)?;
        let field = |name: &str| hello[name].as_str().with_context(|| format!("the server said {line}"));
        let (address, token) = (field("url")?.replace("http://", ""), std::fs::read_to_string(field("token_file")?)?);
        Ok(Self { process, address, token })
    }

    /// Does `work` while every stream is read, and fails unless each then gets all `landings`.
    fn with_streams(
        &self,
        streams: usize,
        query: &str,
        landings: usize,
        work: impl FnOnce() -> Result<f64>,
    ) -> Result<f64> {
        let open = (0..streams).map(|_| self.open_stream(query)).collect::<Result<Vec<_>>>()?;
        std::thread::scope(|scope| {
            let read = |stream: BufReader<TcpStream>| {
                stream
                    .lines()
                    .map_while(Result::ok)
                    .filter(|line| line.contains(r#""kind":"landed""#))
                    .take(landings)
                    .count()
            };
            let readers: Vec<_> = open.into_iter().map(|stream| scope.spawn(move || read(stream))).collect();
            let figure = work()?;
            ensure!(readers.into_iter().all(|reader| reader.join().ok() == Some(landings)), "a stream missed events");
            Ok(figure)
        })
    }

    fn open_stream(&self, query: &str) -> Result<BufReader<TcpStream>> {
        let Self { address, token, .. } = self;
        let mut connection = TcpStream::connect(address)?;
        // Shorter than the server's keep-alive, so that a stream with nothing more to tell ends.
        connection.set_read_timeout(Some(Duration::from_secs(12)))?;
        let request = format!(
            "GET /v1/events/stream{query} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\r\n"
        );
        connection.write_all(request.as_bytes())?;
        let (mut stream, mut status) = (BufReader::new(connection), String::new());
        stream.read_line(&mut status)?;
        ensure!(status.contains("200"), "the server answered {status}");
        Ok(stream)
    }

    fn peak_memory(&self) -> Result<f64> {
        peak_memory_mib(self.process.id()).context("cannot read the server's memory; this needs Linux")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

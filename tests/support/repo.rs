//! A repository under `land`, its branches, and what its gate has seen.

use std::ops::Deref;
use std::path::PathBuf;

use serde_json::Value;

use super::place::Place;
use super::process::{Finished, wait_for, wait_until};
use super::sandbox::Sandbox;

/// The `[gate]` key that runs `gate.sh`.
pub const GATE: &str = r#"command = 'sh "$SANDBOX/gate.sh"'"#;

#[derive(Clone)]
pub struct TestRepo(pub Place);

/// A branch in a worktree of its own, whose name is also its agent's.
#[derive(Clone)]
pub struct Branch {
    pub name: String,
    place: Place,
}

/// One start of `gate.sh`, by its own account.
#[derive(Debug, Clone)]
pub struct GateRun {
    pub pid: u32,
    pub commit: String,
    pub tree: String,
    pub branches: Vec<String>,
}

impl Deref for TestRepo {
    type Target = Place;

    fn deref(&self) -> &Place {
        &self.0
    }
}

impl Deref for Branch {
    type Target = Place;

    fn deref(&self) -> &Place {
        &self.place
    }
}

impl Default for TestRepo {
    fn default() -> Self {
        Self::new()
    }
}

impl TestRepo {
    /// With `gate.sh` as its gate, and no git hooks.
    pub fn new() -> Self {
        Self::with_settings("")
    }

    /// Like `new`, with lines that follow the gate's command: keys of `[gate]`, then other tables.
    pub fn with_settings(settings: &str) -> Self {
        Self::with_policy(&format!("[gate]\n{GATE}\n{settings}\n"))
    }

    pub fn with_policy(policy: &str) -> Self {
        Self::plain(&[]).managed(policy)
    }

    /// A git repository with one commit on main, that `land` has never seen.
    pub fn plain(init_options: &[&str]) -> Self {
        let place = Place::new(&Sandbox::new(), "repo");
        place.git([&["init", "--quiet", "--template="], init_options].concat());
        place.commit_file("README", "A project.\n");
        Self(place)
    }

    /// Commits the policy, and runs `land init` without hooks.
    pub fn managed(self, policy: &str) -> Self {
        self.commit_file(".land.toml", policy);
        self.land(["init", "--no-hooks"]).success();
        self
    }

    /// A new branch from main.
    pub fn branch(&self, name: &str) -> Branch {
        self.branch_from(name, "main")
    }

    pub fn branch_from(&self, name: &str, start: &str) -> Branch {
        let place = self.at(self.sandbox.path("worktrees").join(name.replace('/', "-")));
        self.git(["worktree", "add", "--quiet", "-b", name, place.root.to_str().unwrap(), start]);
        Branch { name: name.into(), place }
    }

    /// Branches from main without worktrees, each adding the file `NAME.txt`; quick for many.
    pub fn quick_branches<N: AsRef<str>, C: AsRef<str>>(
        &self,
        branches: impl IntoIterator<Item = (N, C)>,
    ) -> Vec<String> {
        let (mut script, mut names) = (String::new(), Vec::new());
        for (name, content) in branches {
            let (name, content) = (name.as_ref(), content.as_ref());
            script += &format!(
                "commit refs/heads/{name}\ncommitter Tester <tester@example.invalid> now\ndata <<END\nAdd {name}\nEND\n\
                 from refs/heads/main^0\nM 644 inline {name}.txt\ndata <<END\n{content}\nEND\n\n"
            );
            names.push(name.to_owned());
        }
        Finished::with_input(&mut self.command("git", ["fast-import", "--quiet", "--date-format=now"]), script)
            .success();
        names
    }

    /// Enqueues the branches in order, starting no runner.
    pub fn enqueue_all(&self, branches: &[String]) {
        self.land(["enqueue", "--no-run"].into_iter().chain(branches.iter().map(String::as_str))).success();
    }

    pub fn entries(&self) -> Vec<Value> {
        self.json(["status", "--all"])["entries"].as_array().unwrap().clone()
    }

    /// The branch's latest entry.
    #[track_caller]
    pub fn entry(&self, branch: &str) -> Value {
        self.entries().into_iter().rfind(|entry| entry["branch"] == branch).unwrap()
    }

    /// The branches of the entries in this state, by id.
    pub fn in_state(&self, state: &str) -> Vec<String> {
        let entries = self.entries().into_iter().filter(|entry| entry["state"] == state);
        entries.map(|entry| entry["branch"].as_str().unwrap().to_owned()).collect()
    }

    pub fn landed(&self) -> Vec<String> {
        self.in_state("landed")
    }

    pub fn rejected(&self) -> Vec<String> {
        self.in_state("rejected")
    }

    /// The subjects of the commits that staging has beyond main, oldest first.
    pub fn staged_subjects(&self) -> Vec<String> {
        self.git(["log", "--reverse", "--format=%s", "main..staging"]).lines().map(str::to_owned).collect()
    }

    pub fn state_dir(&self) -> PathBuf {
        PathBuf::from(self.git(["rev-parse", "--path-format=absolute", "--git-common-dir"])).join("land")
    }

    pub fn database(&self) -> rusqlite::Connection {
        let connection = rusqlite::Connection::open(self.state_dir().join("state.sqlite3")).unwrap();
        connection.busy_timeout(std::time::Duration::from_secs(60)).unwrap();
        connection
    }

    pub fn gate_runs(&self) -> Vec<GateRun> {
        let read = |line: &str| {
            let mut words = line.split_whitespace().map(str::to_owned);
            let (pid, commit, tree) = (words.next()?.parse().ok()?, words.next()?, words.next()?);
            Some(GateRun { pid, commit, tree, branches: words.collect() })
        };
        self.sandbox.read("runs").lines().filter_map(read).collect()
    }

    /// Waits until the gate has started for the `number`th time, from 1.
    #[track_caller]
    pub fn wait_for_gate(&self, number: usize) -> GateRun {
        wait_for(&format!("gate run {number} has started"), || self.gate_runs().get(number - 1).cloned())
    }

    /// Makes every gate wait until `release_gate`.
    pub fn hold_gate(&self) {
        self.sandbox.write("hold", "");
    }

    pub fn release_gate(&self) {
        self.sandbox.remove("hold");
    }

    /// Whether `gate.sh` has passed the revision's tree.
    pub fn was_gated(&self, revision: &str) -> bool {
        self.sandbox.read("greens").contains(&self.rev(&format!("{revision}^{{tree}}")))
    }

    /// The runner that is at work, and not asleep.
    pub fn runner_pid(&self) -> Option<u32> {
        let runner = self.json(["status"])["runner"].take();
        runner["pid"].as_u64().filter(|_| runner["wakes_at"].is_null()).map(|pid| pid as u32)
    }

    #[track_caller]
    pub fn wait_for_runner_to_end(&self) {
        wait_until("no runner is at work", || self.runner_pid().is_none());
    }
}

impl Branch {
    /// Writes and commits one file.
    #[track_caller]
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.commit_file(name, content);
        self.clone()
    }

    /// Enqueues it, starting no runner, and gives the entry's id.
    #[track_caller]
    pub fn enqueue(&self) -> i64 {
        self.json(["enqueue", "--no-run"])["entries"][0]["id"].as_i64().unwrap()
    }

    pub fn head(&self) -> String {
        self.rev("HEAD")
    }
}

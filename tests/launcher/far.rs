//! Another machine, as far as one can tell: its own home, cache and environment.

use crate::support::{GATE, TestRepo};

pub const LAUNCHER: &str = r#"launcher = ["far"]"#;

/// Counts its launches. A file `launch-N` is run in place of the Nth, and may call `worker`.
const FAR: &str = r#"echo $$ >>"$SANDBOX/launches"
number=$(grep -n "^$$\$" "$SANDBOX/launches" | tail -n 1 | cut -d: -f1)
cd /
worker() {
    exec env -i PATH="$PATH" SANDBOX="$SANDBOX" HOME="$SANDBOX/far" GIT_CONFIG_NOSYSTEM=1 land gate-worker
}
[ "$*" = "land gate-worker" ] || exit 99
if [ -e "$SANDBOX/launch-$number" ]; then . "$SANDBOX/launch-$number"; else worker; fi"#;

pub trait Far {
    /// Commits a policy of these `[gate]` keys and the launcher.
    fn launched(self, gate: &str) -> Self;
    fn on_launch(&self, number: usize, script: &str);
    /// The process of each launch so far, which becomes the worker.
    fn launches(&self) -> Vec<u32>;
    /// The log of the latest run.
    fn last_log(&self) -> String;
    fn bytes_sent(&self) -> usize;
}

pub fn far_repo(settings: &str) -> TestRepo {
    TestRepo::plain(&[]).launched(&format!("{GATE}\n{settings}"))
}

impl Far for TestRepo {
    fn launched(self, gate: &str) -> Self {
        self.sandbox.install_program("far", FAR);
        self.managed(&format!("[gate]\n{LAUNCHER}\n{gate}\n"))
    }

    fn on_launch(&self, number: usize, script: &str) {
        self.sandbox.write(&format!("launch-{number}"), script);
    }

    fn launches(&self) -> Vec<u32> {
        self.sandbox.read("launches").lines().map(|pid| pid.parse().unwrap()).collect()
    }

    fn last_log(&self) -> String {
        let logs = std::fs::read_dir(self.state_dir().join("logs")).unwrap().map(|log| log.unwrap().path());
        let newest = logs.max_by_key(|log| (log.as_os_str().len(), log.clone())).unwrap();
        String::from_utf8_lossy(&std::fs::read(newest).unwrap()).into_owned()
    }

    fn bytes_sent(&self) -> usize {
        self.last_log().rsplit_once("was sent ").unwrap().1.split(' ').next().unwrap().parse().unwrap()
    }
}

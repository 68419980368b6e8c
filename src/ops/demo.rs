//! The real train on a throwaway repository.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use land_runner::error::IoContext;
use land_runner::gate::PRIVATE_VARIABLES;
use land_runner::git::{REPOSITORY_VARIABLES, ThrowawayRepo};
use land_runner::process;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Caller, Reply};
use crate::error::{Error, InstallError, Result};
use crate::json;
use crate::program::own_program;

const POLICY: &str = r#"[gate]
command = "sh test.sh"
rerun = "sh test.sh"

[conflicts]
auto = true

[fix]
command = "sh fix.sh"
after = "1ms"
attempts = 1
"#;

const TEST_SCRIPT: &str = r#"# Runs every test, or those of a probe, and writes a JUnit report.
tests=$(ls tests)
[ -z "$LAND_TESTS" ] || tests=$(cut -f 2 "$LAND_TESTS")
status=0 report=
for test in $tests; do
    failure=
    if ! said=$(sh -e "tests/$test" 2>&1); then
        echo "FAILED $test: $said"
        status=1 failure="<failure message='$said'/>"
    fi
    report="$report<testcase name='$test'>$failure</testcase>"
done
echo "<testsuite>$report</testsuite>" >"${LAND_REPORT:-/dev/null}"
exit $status
"#;

const FIX_SCRIPT: &str = r#"# Stands in for a coding agent. It reads its brief, and knows how to mend one mistake.
grep -q 'the tax is 0' || exit 0
echo 'tax() { echo $(($1 * 20 / 100)); }' >tax.sh
"#;

const PROJECT: [(&str, &str); 8] = [
    (".land.toml", POLICY),
    ("test.sh", TEST_SCRIPT),
    ("fix.sh", FIX_SCRIPT),
    ("CHANGES.md", "- Open the shop\n"),
    ("price.sh", "price() { echo 10; }\n"),
    ("tax.sh", "tax() { echo $(($1 / 5)); }\n"),
    ("tests/price", ". ./price.sh\n[ $(price) = 10 ] || { echo \"the price is $(price), not 10\"; exit 1; }\n"),
    ("tests/tax", ". ./tax.sh\n[ $(tax 10) = 2 ] || { echo \"the tax is $(tax 10), not 2\"; exit 1; }\n"),
];

/// Each branch, what is special about it, and the files that it writes.
type Branch = (&'static str, &'static str, &'static [(&'static str, &'static str)]);

const BRANCHES: [Branch; 6] = [
    (
        "add-search",
        "is good, and adds a line to CHANGES.md",
        &[
            ("search.sh", "search() { echo \"found $1\"; }\n"),
            ("CHANGES.md", "- Open the shop\n- Search the catalogue\n"),
        ],
    ),
    ("tax-rate", "breaks a test, which the fixer can mend", &[("tax.sh", "tax() { echo $(($1 / 100 * 20)); }\n")]),
    (
        "add-cart",
        "is good, but adds its line to CHANGES.md at the same place",
        &[
            ("cart.sh", "cart() { echo \"$# items\"; }\n"),
            ("CHANGES.md", "- Open the shop\n- A cart for several items\n"),
        ],
    ),
    ("add-faq", "is good", &[("FAQ", "Do you deliver? Yes.\n")]),
    ("half-price", "breaks another test, which the fixer cannot mend", &[("price.sh", "price() { echo 5; }\n")]),
    ("add-hours", "is good", &[("HOURS", "Nine to five.\n")]),
];

#[derive(Serialize, JsonSchema)]
pub struct Demo {
    pub entries: Vec<json::Entry>,
    /// The repository, if it was kept.
    pub path: Option<PathBuf>,
}

impl Reply for Demo {}

/// Where the demo's words go. Without one, the commands that it runs are silent too.
pub type Narrator<'a> = Option<&'a dyn Fn(&str)>;

pub fn demo(keep: bool, narrator: Narrator<'_>) -> Result<Demo> {
    land_runner::git::check_version()?;
    let mut folder =
        tempfile::Builder::new().prefix("land-demo-").tempdir().doing("create a folder in", std::env::temp_dir())?;
    folder.disable_cleanup(keep);
    let stage = Stage { root: folder.path().join("shop"), cache: folder.path().join("cache"), narrator };
    stage.write(&PROJECT)?;
    let repo = ThrowawayRepo { root: &stage.root, environment: &ENVIRONMENT };
    repo.init("main")?;
    repo.commit_all("Open the shop")?;

    stage.say("Six agents have finished, each on a branch of a throwaway repository:");
    for (name, special, files) in BRANCHES {
        stage.say(&format!("  {name:<11} {special}"));
        repo.start_branch(name, "main")?;
        stage.write(files)?;
        repo.commit_all(name)?;
    }
    repo.switch("main")?;
    stage.land(&["init", "--no-hooks"])?;
    stage.land(&[&["enqueue", "--no-run"], BRANCHES.map(|(name, ..)| name).as_slice()].concat())?;
    stage.say("\nThe train will be red. Probes, which run only the failed tests, find both culprits and confirm them.");
    stage.say("The fixer then gets each one. Here it is a small script; yours would be a coding agent.");
    stage.land(&["run"])?;
    stage.say("\nGit would have stopped at CHANGES.md. This is what landed instead:");
    stage.land(&["show", "add-cart"])?;
    stage.land(&["promote"])?;
    let store = Caller::open(&stage.root, None)?.project.store;
    let entries = json::list(store.all_entries()?);
    Ok(Demo { entries, path: keep.then_some(stage.root) })
}

struct Stage<'a> {
    root: PathBuf,
    cache: PathBuf,
    narrator: Narrator<'a>,
}

/// The user's own git settings, such as signing, have no part in it.
const ENVIRONMENT: [(&str, &str); 6] = [
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_AUTHOR_NAME", "land demo"),
    ("GIT_AUTHOR_EMAIL", "demo@localhost"),
    ("GIT_COMMITTER_NAME", "land demo"),
    ("GIT_COMMITTER_EMAIL", "demo@localhost"),
];

impl Stage<'_> {
    fn say(&self, line: &str) {
        self.narrator.into_iter().for_each(|narrate| narrate(line));
    }

    fn write(&self, files: &[(&str, &str)]) -> Result<()> {
        Ok(files.iter().try_for_each(|(name, text)| {
            let path = self.root.join(name);
            let folder = path.parent().unwrap_or(Path::new("."));
            std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, text)).doing("write", &path)
        })?)
    }

    fn land(&self, args: &[&str]) -> Result<()> {
        let typed = args.iter().map(|word| land_runner::text::quote(word)).collect::<Vec<_>>().join(" ");
        self.say(&format!("\n$ land {typed}"));
        let mut command = Command::new(own_program()?);
        for variable in PRIVATE_VARIABLES.into_iter().chain(REPOSITORY_VARIABLES) {
            command.env_remove(variable);
        }
        // Verdicts go to whoever enqueued, and the one who watches has no use for a reminder of them.
        command.env("LAND_AGENT", if args.starts_with(&["enqueue"]) { "an-agent" } else { "you" });
        let output = || if self.narrator.is_some() { Stdio::inherit() } else { Stdio::null() };
        command.args(args).current_dir(&self.root).envs(ENVIRONMENT).env("LAND_CACHE_DIR", &self.cache);
        command.stdin(Stdio::null()).stdout(output()).stderr(output());
        let status = process::spawn(&mut command).and_then(|mut child| child.wait()).doing("run", "land")?;
        let failure = || Error::from(InstallError::DemoFailed { typed: typed.to_string(), status });
        status.success().then_some(()).ok_or_else(failure)
    }
}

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

const TEST_SCRIPT: &str = r#"for test in tests/*.sh; do
    sh -e "$test" || { echo "FAILED $test"; exit 1; }
done
"#;

const PROJECT: [(&str, &str); 4] = [
    ("test.sh", TEST_SCRIPT),
    ("README", "A shop.\n"),
    ("price.sh", "price() { echo 10; }\n"),
    ("tests/price.sh", ". ./price.sh\n[ \"$(price)\" = 10 ]\n"),
];

/// Each branch, what is special about it, and the files that it writes.
type Branch = (&'static str, &'static str, &'static [(&'static str, &'static str)]);

const BRANCHES: [Branch; 7] = [
    ("add-search", "is good", &[("search.sh", "search() { echo \"found $1\"; }\n")]),
    ("new-tagline", "is good", &[("README", "A fine shop.\n")]),
    (
        "add-tax",
        "fails its own test",
        &[(
            "tests/tax.sh",
            "tax=$((10 / 100 * 20))\n[ $tax = 2 ] || { echo \"error: the tax is $tax, not 2\"; exit 1; }\n",
        )],
    ),
    (
        "rename-price",
        "is good, and renames a function",
        &[("price.sh", "cost() { echo 10; }\n"), ("tests/price.sh", ". ./price.sh\n[ \"$(cost)\" = 10 ]\n")],
    ),
    ("add-cart", "passes alone, but calls the old name", &[("tests/cart.sh", ". ./price.sh\nprice >/dev/null\n")]),
    ("other-tagline", "edits the same line as new-tagline", &[("README", "The best shop.\n")]),
    ("add-faq", "is good", &[("FAQ", "Do you deliver? Yes.\n")]),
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

    stage.say("Seven agents have finished, each on a branch of a throwaway repository:");
    for (name, special, files) in BRANCHES {
        stage.say(&format!("  {name:<14} {special}"));
        repo.start_branch(name, "main")?;
        stage.write(files)?;
        repo.commit_all(name)?;
    }
    repo.switch("main")?;
    stage.land(&["init", "--gate", "sh test.sh", "--no-hooks"])?;
    stage.land(&[&["enqueue", "--no-run"], BRANCHES.map(|(name, ..)| name).as_slice()].concat())?;
    stage.land(&["run"])?;
    let store = Caller::open(&stage.root, None)?.project.store;
    if let Some(one_of_the_pair) = store.all_entries()?.iter().rfind(|entry| entry.has_failed_the_gate()) {
        stage.land(&["show", &one_of_the_pair.branch, "--why"])?;
    }
    stage.land(&["promote"])?;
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

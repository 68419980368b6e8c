//! A first policy, from the files that main has.

use land_runner::config::{CommandLine, Framework};
use land_runner::gate::framework_of;
use land_runner::git::Repo;
use land_runner::model::CommitId;
use toml_edit::{Array, Value};

use super::changelogs::changelogs;
use super::folder::{Files, Folder};
use super::javascript;
use super::parts::{Part, parts_of};
use super::python::VENV;
use crate::error::{InstallError, Result};

pub(super) struct Proposal {
    checks: Vec<Check>,
    setup: Vec<String>,
    setup_inputs: Vec<String>,
    may_modify: Vec<String>,
    keep: Vec<String>,
    could_keep: Vec<String>,
    /// Lock files that the project tracks, with the command that rewrites them.
    generated: Vec<(Vec<String>, String)>,
    changelogs: Vec<String>,
}

#[derive(Default)]
struct Check {
    name: String,
    command: String,
    framework: Option<Framework>,
    report: Option<String>,
    /// The glob of its folder, unless that is the root.
    folder: Option<String>,
}

impl Proposal {
    /// A check for each part. `gate` replaces the checks, not the set-up.
    pub(super) fn for_project(repo: &Repo, main: &CommitId, gate: Option<&str>) -> Result<Self> {
        let files = Files::of(repo, main)?;
        let root = files.root();
        let mut parts = parts_of(&root);
        let checks = match gate {
            Some(gate) => {
                parts.retain(|part| gate.contains(part.folder.path()));
                Vec::from_iter(Check::given(gate, &root))
            }
            None => parts.iter().filter_map(Check::of).collect(),
        };
        if checks.is_empty() {
            return Err(InstallError::NoTestsFound.into());
        }
        let is_installed = |part: &&Part<'_>| part.setup().is_some() && gate.is_none_or(|gate| can_use(gate, part));
        let installed = Vec::from_iter(parts.iter().filter(is_installed));
        let generated = parts.iter().filter_map(|part| Some((part.lock_files(), part.relock()?)));
        Ok(Self {
            checks,
            setup: installed.iter().filter_map(|part| part.setup()).collect(),
            setup_inputs: installed.iter().flat_map(|part| part.setup_inputs()).collect(),
            may_modify: installed.iter().flat_map(|part| part.may_modify()).collect(),
            keep: installed.iter().flat_map(|part| part.keep()).collect(),
            could_keep: parts.iter().flat_map(Part::could_keep).collect(),
            generated: generated.filter(|(lock_files, _)| !lock_files.is_empty()).collect(),
            changelogs: changelogs(&root),
        })
    }

    pub(super) fn as_policy(&self, main: &str, staging: &str, remote: Option<&str>) -> String {
        let mut lines = vec![
            "# The policy of land, the merge train. The copy that main has is the one in force.".to_owned(),
            format!("main = {}", text(main)),
            format!("staging = {}", text(staging)),
        ];
        lines.extend(remote.map(|remote| format!("remote = {} # `land promote` pushes main there", text(remote))));
        lines.extend(self.gate());
        lines.push("\n[conflicts]".into());
        lines.push("auto = true # settle by rule what needs no judgement; the gate tests the result".into());
        if !self.changelogs.is_empty() {
            lines.push("\n[claims]".into());
            lines.push(format!("shared = {} # never held by anyone", list(&self.changelogs)));
        }
        for (paths, command) in &self.generated {
            lines.push(format!("\n[[regenerate]]\npaths = {}\ncommand = {}", list(paths), text(command)));
        }
        lines.join("\n") + "\n"
    }

    fn gate(&self) -> Vec<String> {
        let mut lines = vec!["\n[gate]".to_owned()];
        let named_checks = match self.checks.as_slice() {
            [only] => {
                lines.extend(only.keys());
                &[]
            }
            several => several,
        };
        lines.push("timeout = \"30m\" # a test that hangs then fails, and the queue goes on".into());
        if !self.setup.is_empty() {
            lines.push(format!("setup = {}", text(&self.setup.join(" && "))));
            lines.push(format!("setup_inputs = {}", list(&self.setup_inputs)));
        }
        if !self.may_modify.is_empty() {
            lines.push(format!("may_modify = {} # the set-up tidies these", list(&self.may_modify)));
        }
        if !self.keep.is_empty() {
            lines.push(format!("keep = {}", list(&self.keep)));
        }
        if !self.could_keep.is_empty() {
            let keep = list(&[&self.keep[..], &self.could_keep].concat());
            lines.push(format!("# keep = {keep} # faster, if no stale file there can change a verdict"));
        }
        for check in named_checks {
            lines.push(format!("\n[[gate.checks]]\nname = {}", text(&check.name)));
            lines.extend(check.keys());
            if let Some(folder) = &check.folder {
                lines.push(format!("# paths = [{}] # faster, if nothing elsewhere can break it", text(folder)));
            }
        }
        lines
    }
}

impl Check {
    fn of(part: &Part<'_>) -> Option<Self> {
        Some(Self {
            name: part.name(),
            command: part.folder.command_from_root(part.test.as_ref()?),
            framework: part.framework(),
            report: part.report(),
            folder: (!part.folder.is_root()).then(|| part.folder.glob_from_root("**")),
        })
    }

    /// The user's own command, unless it is blank.
    fn given(command: &str, root: &Folder<'_>) -> Option<Self> {
        let framework = framework_of(&CommandLine::Shell(command.into()), javascript::test_script(root).as_deref());
        (!command.trim().is_empty()).then(|| Self { command: command.into(), framework, ..Self::default() })
    }

    fn keys(&self) -> Vec<String> {
        let mut lines = vec![format!("command = {}", text(&self.command))];
        if let Some(framework) = self.framework {
            let name = serde_json::json!(framework);
            lines.push(format!("framework = {name} # a search for the culprit runs only the tests that failed"));
        }
        if let Some(report) = &self.report {
            lines.push(format!("report = [{}] # a rejection names the tests that failed", text(report)));
        }
        lines
    }
}

/// A set-up that makes a virtual environment is of no use to a command that does not look there.
fn can_use(gate: &str, part: &Part<'_>) -> bool {
    let makes_environment = part.test.as_ref().is_some_and(|test| test.starts_with(VENV));
    !makes_environment || gate.contains(VENV) || gate.contains("poetry run")
}

fn text(text: &str) -> String {
    Value::from(text).to_string()
}

fn list(items: &[String]) -> String {
    Array::from_iter(items).to_string()
}

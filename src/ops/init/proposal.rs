//! A first policy, from the files that main has at its root.

use std::collections::BTreeMap;

use land_runner::config::{CommandLine, Framework, Globs};
use land_runner::git::Repo;
use land_runner::model::{CommitId, TreeId};
use toml_edit::{Array, DocumentMut, Item, Value};

use crate::coordination::pattern::escape;
use crate::error::{InstallError, Result};

#[derive(Default)]
pub(super) struct Proposal {
    command: Option<String>,
    framework: Option<Framework>,
    /// The `test` script of `package.json`.
    test_script: Option<String>,
    setup: Option<String>,
    setup_inputs: Vec<&'static str>,
    /// Ignored files that the set-up makes, and that no change of the sources outdates.
    keep: Vec<String>,
    /// Lock files that the project tracks, each with the command that rewrites it.
    generated: Vec<(&'static str, &'static str)>,
    changelogs: Vec<String>,
}

/// Reads a file at main's root.
type Files<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Proposal {
    /// Every toolchain that it finds, and Make only if it finds none. `gate` replaces the commands, not the set-up.
    pub(super) fn for_project(repo: &Repo, main: &CommitId, gate: Option<&str>) -> Result<Self> {
        let tree = repo.tree_of(main)?;
        let files: Files<'_> = &|name| {
            repo.entry_at(&tree, name.into()).ok()??;
            Some(land_runner::text::decode_lossy(&repo.file_at(main, name).ok()?.unwrap_or_default()).into_owned())
        };
        let mut found: Vec<Self> = [cargo, node, python, go].iter().filter_map(|detect| detect(files)).collect();
        if gate.is_some() {
            // A set-up that makes an environment of its own is of no use to another command.
            found.retain(|part| !part.command.as_ref().is_some_and(|command| command.starts_with(VENV)));
        }
        let chain = |part: fn(&Self) -> &Option<String>| {
            found.iter().filter_map(|one| part(one).clone()).reduce(|first, second| format!("{first} && {second}"))
        };
        let command = gate.map(str::to_owned).or_else(|| chain(|part| &part.command)).or_else(|| make(files));
        if command.as_ref().is_none_or(|command| command.trim().is_empty()) {
            return Err(InstallError::NoTestsFound.into());
        }
        let test_script = found.iter().find_map(|part| part.test_script.clone());
        let line = CommandLine::Shell(command.clone().unwrap_or_default());
        Ok(Self {
            command,
            framework: land_runner::gate::framework_of(&line, test_script.as_deref()),
            test_script,
            setup: chain(|part| &part.setup),
            setup_inputs: found.iter().flat_map(|part| part.setup_inputs.clone()).collect(),
            keep: found.iter().flat_map(|part| part.keep.clone()).collect(),
            generated: found.iter().flat_map(|part| part.generated.clone()).collect(),
            changelogs: changelogs(repo, &tree)?,
        })
    }

    pub(super) fn as_policy(&self, main: &str, staging: &str, remote: Option<&str>) -> String {
        let text = |text: &str| Value::from(text).to_string();
        let mut lines = vec![
            "# The policy of land, the merge train. The copy that main has is the one in force.".to_owned(),
            format!("main = {}", text(main)),
            format!("staging = {}", text(staging)),
        ];
        lines.extend(remote.map(|remote| format!("remote = {} # `land promote` pushes main there", text(remote))));
        lines.push("\n[gate]".into());
        lines.extend(self.command.iter().map(|command| format!("command = {}", text(command))));
        lines.push("timeout = \"30m\" # a test that hangs then fails, and the queue goes on".into());
        if let Some(framework) = self.framework {
            let name = serde_json::json!(framework);
            lines.push(format!("framework = {name} # a search for the culprit runs only the tests that failed"));
        }
        if let Some(setup) = &self.setup {
            lines.push(format!("setup = {}", text(setup)));
            lines.push(format!("setup_inputs = {}", Array::from_iter(self.setup_inputs.iter().copied())));
        }
        if !self.keep.is_empty() {
            lines.push(format!("keep = {}", Array::from_iter(&self.keep)));
        }
        lines.push("\n[conflicts]".into());
        lines.push("auto = true # settle by rule what needs no judgement; the gate tests the result".into());
        if !self.changelogs.is_empty() {
            lines.push("\n[claims]".into());
            lines.push(format!("shared = {} # never held by anyone", Array::from_iter(&self.changelogs)));
        }
        for (path, command) in &self.generated {
            lines.push(format!("\n[[regenerate]]\npaths = [{}]\ncommand = {}", text(path), text(command)));
        }
        lines.join("\n") + "\n"
    }

    fn running(command: &str) -> Self {
        Self { command: Some(command.into()), ..Self::default() }
    }
}

/// With more changelogs of one name than this, one glob stands for them all.
const MOST_CHANGELOGS_LISTED: usize = 3;

/// The project's changelogs, as globs.
fn changelogs(repo: &Repo, tree: &TreeId) -> Result<Vec<String>> {
    let mut by_name: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for change in repo.changes(None, tree)? {
        let path = change.path.to_string();
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
        if is_changelog(folder, name) {
            by_name.entry(name.to_owned()).or_default().push(escape(&path));
        }
    }
    let mut globs = Vec::new();
    for (name, paths) in by_name {
        if paths.len() > MOST_CHANGELOGS_LISTED {
            globs.push(format!("**/{name}"));
        } else {
            globs.extend(paths);
        }
    }
    globs.retain(|glob| Globs::new(vec![glob.clone()]).is_ok());
    globs.sort();
    Ok(globs)
}

fn is_changelog(folder: &str, name: &str) -> bool {
    let name = name.to_lowercase();
    let (stem, extension) = name.split_once('.').unwrap_or((&name, ""));
    if !matches!(extension, "" | "md" | "markdown" | "rst" | "txt" | "adoc") {
        return false;
    }
    match stem {
        "changelog" => true,
        // Deeper in a project, these words often name something else.
        "changes" | "history" | "news" | "releases" | "release-notes" | "release_notes" => {
            matches!(folder, "" | "doc" | "docs")
        }
        _ => false,
    }
}

const VENV: &str = ".venv/";

fn present(files: Files<'_>, names: &[&'static str]) -> Vec<&'static str> {
    names.iter().copied().filter(|name| files(name).is_some()).collect()
}

fn cargo(files: Files<'_>) -> Option<Proposal> {
    let is_workspace = files("Cargo.toml")?.contains("[workspace");
    let generated = files("Cargo.lock").map(|_| ("Cargo.lock", "cargo update --workspace")).into_iter().collect();
    Some(Proposal {
        generated,
        ..Proposal::running(if is_workspace { "cargo test --workspace" } else { "cargo test" })
    })
}

fn node(files: Files<'_>) -> Option<Proposal> {
    let manifest: serde_json::Value = serde_json::from_str(&files("package.json")?).ok()?;
    let script = manifest["scripts"]["test"].as_str().unwrap_or_default().trim();
    let only_talks = |step: &str| matches!(step.split_whitespace().next(), None | Some("echo" | "true" | "exit" | ":"));
    let has_tests = !script.split(['&', ';']).all(only_talks);
    let is_berry = files(".yarnrc.yml").is_some();
    let lock = present(files, &["pnpm-lock.yaml", "yarn.lock", "package-lock.json"]).first().copied();
    let (tool, setup, relock) = match lock {
        Some("pnpm-lock.yaml") => ("pnpm", "pnpm install --frozen-lockfile", "pnpm install --lockfile-only"),
        Some("yarn.lock") if is_berry => ("yarn", "yarn install --immutable", "yarn install --mode update-lockfile"),
        Some("yarn.lock") => ("yarn", "yarn install --frozen-lockfile", "yarn install --ignore-scripts"),
        Some(_) => ("npm", "npm ci", "npm install --package-lock-only --ignore-scripts"),
        None => ("npm", "npm install --no-package-lock", ""),
    };
    let needs_setup =
        lock.is_some() || ["dependencies", "devDependencies"].iter().any(|key| manifest.get(key).is_some());
    let pnpm_workspace = present(files, &["pnpm-workspace.yaml"]);
    let is_workspace = manifest.get("workspaces").is_some() || !pnpm_workspace.is_empty();
    let mut setup_inputs = vec![if is_workspace { "**/package.json" } else { "package.json" }];
    setup_inputs.extend(pnpm_workspace);
    if let Some(lock) = lock {
        setup_inputs.push(lock);
    }
    Some(Proposal {
        command: has_tests.then(|| format!("{tool} test")),
        framework: None,
        test_script: Some(script.into()),
        setup: needs_setup.then(|| setup.into()),
        setup_inputs,
        keep: Vec::new(),
        generated: lock.map(|lock| (lock, relock)).into_iter().collect(),
        changelogs: Vec::new(),
    })
}

fn python(files: Files<'_>) -> Option<Proposal> {
    let requirements = present(files, &["requirements.txt", "requirements-dev.txt"]);
    let packaging = present(files, &["pyproject.toml", "setup.py", "setup.cfg"]);
    let configs = present(files, &["pytest.ini", "tox.ini", "conftest.py"]);
    let described: String = [&requirements, &packaging].into_iter().flatten().filter_map(|name| files(name)).collect();
    let has_tests = described.contains("pytest") || !present(files, &["tests", "test"]).is_empty();
    if configs.is_empty() && (requirements.len() + packaging.len() == 0 || !has_tests) {
        return None;
    }
    let project: Option<DocumentMut> = files("pyproject.toml").and_then(|text| text.parse().ok());
    let keep = project.as_ref().map(version_files).unwrap_or_default();
    if files("uv.lock").is_some() {
        let is_workspace = project.as_ref().is_some_and(|project| setting(project, "tool.uv.workspace").is_some());
        return Some(Proposal {
            setup: Some("uv sync --locked".into()),
            setup_inputs: vec![if is_workspace { "**/pyproject.toml" } else { "pyproject.toml" }, "uv.lock"],
            keep,
            generated: vec![("uv.lock", "uv lock")],
            ..Proposal::running(if described.contains("pytest") {
                "uv run pytest"
            } else {
                "uv run --with pytest pytest"
            })
        });
    }
    let is_package = packaging.contains(&"setup.py")
        || ["[project]", "[build-system]"].iter().any(|table| described.contains(table));
    if !is_package && requirements.is_empty() {
        return Some(Proposal::running("python3 -m pytest"));
    }
    // Each slot gets an environment of its own: an editable install elsewhere would import a worktree's code.
    let for_tests = |table: Option<&Item>| {
        ["test", "tests", "dev"].into_iter().find(|name| table.is_some_and(|table| table.get(name).is_some()))
    };
    let extra = for_tests(project.as_ref().and_then(|project| project.get("project")?.get("optional-dependencies")));
    let group = for_tests(project.as_ref().and_then(|project| project.get("dependency-groups")));
    let install = format!("{VENV}bin/pip install -q");
    let mut setup = format!("python3 -m venv --clear .venv && echo '*' > {VENV}.gitignore && ");
    // The pip that comes with Python may be too old to know groups.
    setup += &group
        .map_or(format!("{install} pytest"), |group| format!("{install} -U pip && {install} pytest --group {group}"));
    setup.extend(requirements.iter().map(|file| format!(" -r {file}")));
    if is_package {
        setup += &extra.map_or(" -e .".into(), |extra| format!(" -e '.[{extra}]'"));
    }
    let command = format!("{VENV}bin/python -m pytest");
    Some(Proposal {
        setup: Some(setup),
        setup_inputs: [requirements, packaging].concat(),
        keep,
        ..Proposal::running(&command)
    })
}

/// The files in which an install writes the version that it takes from git's tags.
fn version_files(project: &DocumentMut) -> Vec<String> {
    let keys =
        ["tool.setuptools_scm.version_file", "tool.setuptools_scm.write_to", "tool.hatch.build.hooks.vcs.version-file"];
    let files = keys.iter().filter_map(|key| setting(project, key)?.as_str());
    files.map(str::to_owned).filter(|file| Globs::new(vec![file.clone()]).is_ok()).collect()
}

fn setting<'a>(project: &'a DocumentMut, dotted_key: &str) -> Option<&'a Item> {
    dotted_key.split('.').try_fold(project.as_item(), |table, key| table.get(key))
}

fn go(files: Files<'_>) -> Option<Proposal> {
    files("go.mod")?;
    let generated = files("go.sum").map(|_| ("go.sum", "go mod tidy")).into_iter().collect();
    Some(Proposal { generated, ..Proposal::running("go test ./...") })
}

fn make(files: Files<'_>) -> Option<String> {
    let makefile = ["GNUmakefile", "makefile", "Makefile"].into_iter().find_map(files)?;
    let has_rule = |target: &&str| {
        let rules =
            makefile.lines().filter(|line| !line.starts_with(['\t', '#'])).filter_map(|line| line.split_once(':'));
        rules
            .filter(|(_, rest)| !rest.starts_with('='))
            .any(|(names, _)| names.split_whitespace().any(|name| name == *target))
    };
    ["test", "check"].into_iter().find(has_rule).map(|target| format!("make {target}"))
}

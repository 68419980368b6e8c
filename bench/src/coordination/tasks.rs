//! A small project in shell, and the tasks that scripted agents do in it.
//!
//! A task edits whatever it finds in its worktree, the same way however the agents coordinate.

use std::path::Path;

use anyhow::{Context, Result};

pub const POLICY: &str = "[gate]\ncommand = 'sh check.sh'\nretries = 0\n[claims]\nhot = { locks = ['deps.lock'] }\n";
const CHECK: &str = "set -e\n. ./lib.sh\n. ./main.sh\nfor job in jobs/*.sh; do . \"./$job\"; done\n\
                     [ \"$(ls deps | tr '\\n' ' ')\" = \"$(cat deps.lock)\" ]\n";
const SECTIONS: usize = 6;
const SECTION_LINES: usize = 8;
const OLD_NAME: &str = "total";
const NEW_NAME: &str = "sum_up";

pub fn project() -> Vec<(String, String)> {
    let manual = String::from_iter((0..SECTIONS * SECTION_LINES).map(|line| format!("line {line}\n")));
    let files = [
        ("check.sh", CHECK),
        ("lib.sh", "total() { :; }\n"),
        ("main.sh", "total main\n"),
        ("jobs/nightly.sh", "total nightly\n"),
        ("features", "base\n"),
        ("manual", &manual),
        ("deps/base", "1\n"),
        ("deps.lock", "base \n"),
    ];
    files.into_iter().map(|(path, text)| (path.to_owned(), text.to_owned())).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scenario {
    SameLines,
    SameFile,
    LockFile,
    Rename,
    CleanButWrong,
}

impl Scenario {
    pub const ALL: [Self; 5] = [Self::SameLines, Self::SameFile, Self::LockFile, Self::Rename, Self::CleanButWrong];

    pub fn name(self) -> &'static str {
        match self {
            Self::SameLines => "same lines",
            Self::SameFile => "same file",
            Self::LockFile => "lock file",
            Self::Rename => "rename",
            Self::CleanButWrong => "clean but wrong",
        }
    }

    /// One for each agent.
    pub fn tasks(self, random: &mut fastrand::Rng) -> Vec<Task> {
        let agents = 0..random.usize(2..=3);
        let offset = random.usize(..SECTIONS);
        let mut tasks: Vec<Task> = match self {
            Self::SameLines => agents.map(|n| Task::AddFeature(format!("feature{n}"))).collect(),
            Self::SameFile => agents.map(|n| Task::EditSection((offset + n) % SECTIONS)).collect(),
            Self::LockFile => agents.map(|n| Task::AddDependency(format!("package{n}"))).collect(),
            Self::Rename => vec![Task::Rename, Task::AddCall("main.sh")],
            Self::CleanButWrong => vec![Task::Rename, Task::AddCall("jobs/report.sh")],
        };
        random.shuffle(&mut tasks);
        tasks
    }
}

#[derive(Debug, Clone)]
pub enum Task {
    /// Adds a word to a list on one line.
    AddFeature(String),
    /// Changes a line far from the other sections.
    EditSection(usize),
    /// Adds a file and writes the lock file anew.
    AddDependency(String),
    /// Renames the library's function, and every call that it can see.
    Rename,
    /// Calls the function from this file, by the name that it can see.
    AddCall(&'static str),
}

fn read(root: &Path, file: &str) -> String {
    std::fs::read_to_string(root.join(file)).unwrap_or_default()
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    let mut names =
        Vec::from_iter(folder.read_dir()?.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()));
    names.sort();
    Ok(names)
}

impl Task {
    /// What it expects to edit, as seen from the start.
    pub fn paths(&self) -> Vec<String> {
        match self {
            Self::AddFeature(_) => vec!["features".into()],
            Self::EditSection(_) => vec!["manual".into()],
            Self::AddDependency(name) => vec![format!("deps/{name}"), "deps.lock".into()],
            Self::Rename => ["lib.sh", "main.sh", "jobs/nightly.sh"].map(String::from).into(),
            Self::AddCall(file) => vec![(*file).into()],
        }
    }

    pub fn named_scope(&self) -> Option<String> {
        match self {
            Self::Rename => Some(format!("symbol:{OLD_NAME}=rename")),
            Self::AddCall(_) => Some(format!("symbol:{OLD_NAME}=read")),
            _ => None,
        }
    }

    /// Doing it again after catching up mends what the others' work has broken.
    pub fn perform(&self, root: &Path) -> Result<()> {
        let write = |file: &str, text: String| std::fs::write(root.join(file), text).context("cannot edit");
        match self {
            Self::AddFeature(name) => write("features", format!("{} {name}\n", read(root, "features").trim())),
            Self::EditSection(section) => {
                let line = format!("line {}\n", section * SECTION_LINES + SECTION_LINES / 2);
                write("manual", read(root, "manual").replace(&line, &format!("section {section}\n")))
            }
            Self::AddDependency(name) => {
                write(&format!("deps/{name}"), "1\n".into())?;
                write("deps.lock", names_in(&root.join("deps"))?.join(" ") + " \n")
            }
            Self::Rename => {
                let jobs = names_in(&root.join("jobs"))?.into_iter().map(|job| format!("jobs/{job}"));
                let mut files = jobs.chain(["lib.sh".into(), "main.sh".into()]);
                files.try_for_each(|file| write(&file, read(root, &file).replace(OLD_NAME, NEW_NAME)))
            }
            Self::AddCall(file) => {
                let (library, old) = (read(root, "lib.sh"), read(root, file));
                let function = library.split('(').next().unwrap_or_default();
                let others = old.split_inclusive('\n').filter(|line| !line.ends_with(" report\n"));
                write(file, format!("{}{function} report\n", String::from_iter(others)))
            }
        }
    }

    pub fn is_done_in(&self, root: &Path) -> bool {
        match self {
            Self::AddFeature(name) => read(root, "features").contains(name),
            Self::EditSection(section) => read(root, "manual").contains(&format!("section {section}\n")),
            Self::AddDependency(name) => read(root, "deps.lock").contains(name),
            Self::Rename => read(root, "lib.sh").starts_with(NEW_NAME),
            Self::AddCall(file) => read(root, file).contains(" report\n"),
        }
    }
}

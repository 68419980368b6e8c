//! What `pyproject.toml` and its kin say of how a project is installed and tested.
//!
//! Each slot gets an environment of its own: an editable install elsewhere would import a worktree's code.

use land_runner::config::Globs;
use land_runner::text::quote;
use toml_edit::{DocumentMut, Item};

use super::folder::Folder;
use super::signs::Sign;

pub(super) const VENV: &str = ".venv";

/// All of these that exist are installed together.
pub(super) const REQUIREMENTS: &[&str] = &[
    "requirements.txt",
    "requirements-dev.txt",
    "requirements_dev.txt",
    "dev-requirements.txt",
    "requirements-test.txt",
    "requirements_test.txt",
    "test-requirements.txt",
    "requirements/base.txt",
    "requirements/dev.txt",
    "requirements/test.txt",
    "requirements/tests.txt",
];
const MANIFESTS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg"];
/// The usual names of the extra or group that the tests need, the likeliest first.
const FOR_TESTS: [&str; 4] = ["test", "tests", "testing", "dev"];

/// `pyproject.toml`, which is empty if it cannot be read.
struct Manifest(DocumentMut);

/// An extra or a dependency group.
struct Group {
    name: String,
    has_pytest: bool,
}

impl Manifest {
    fn of(folder: &Folder<'_>) -> Self {
        Self(folder.read("pyproject.toml").parse().unwrap_or_default())
    }

    fn get(&self, dotted_key: &str) -> Option<&Item> {
        dotted_key.split('.').try_fold(self.0.as_item(), |table, key| table.get(key))
    }

    fn has_pytest_in(&self, dotted_keys: &[&str]) -> bool {
        dotted_keys.iter().filter_map(|key| self.get(key)).any(lists_pytest)
    }

    /// The one of a table's extras or groups that the tests need.
    fn group_for_tests(&self, dotted_key: &str) -> Option<Group> {
        let groups = self.get(dotted_key)?.as_table_like()?.iter();
        let groups = groups.map(|(name, list)| Group { name: name.into(), has_pytest: lists_pytest(list) });
        let rank = |group: &Group| FOR_TESTS.iter().position(|name| *name == group.name);
        groups
            .filter(|group| group.has_pytest || rank(group).is_some())
            .min_by_key(|group| (!group.has_pytest, rank(group).unwrap_or(FOR_TESTS.len())))
    }

    fn extra(&self) -> Option<Group> {
        self.group_for_tests("project.optional-dependencies").or_else(|| self.group_for_tests("tool.poetry.extras"))
    }

    fn group(&self) -> Option<Group> {
        self.group_for_tests("dependency-groups")
    }

    fn is_uv_workspace(&self) -> bool {
        self.get("tool.uv.workspace").is_some()
    }
}

/// Takes a list of requirements, or one of Poetry's tables. A plug-in counts, since it brings pytest along.
fn lists_pytest(list: &Item) -> bool {
    let is_pytest = |requirement: &str| requirement.to_lowercase().starts_with("pytest");
    match list.get("dependencies").unwrap_or(list).as_table_like() {
        Some(table) => table.iter().any(|(name, _)| is_pytest(name)),
        None => list.as_array().is_some_and(|list| list.iter().filter_map(|item| item.as_str()).any(is_pytest)),
    }
}

fn mentions_pytest(folder: &Folder<'_>) -> bool {
    folder.has("pytest.ini")
        || folder.has("conftest.py")
        || [MANIFESTS, REQUIREMENTS, &["tox.ini"]]
            .concat()
            .iter()
            .any(|name| folder.read(name).to_lowercase().contains("pytest"))
}

pub(super) fn is_tested_by_django(folder: &Folder<'_>) -> bool {
    Sign::Holds("manage.py", "django").is_in(folder) && !mentions_pytest(folder)
}

/// The tests of another project further down do not count, unless that is a member of this one.
pub(super) fn has_tests(folder: &Folder<'_>) -> bool {
    let is_test = |path: &&str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"))
    };
    let is_workspace = Manifest::of(folder).is_uv_workspace();
    let is_in_other_project = |path: &str| {
        let mut above = path.match_indices('/').map(|(slash, _)| folder.inside(&path[..slash]));
        !path.starts_with("test") && above.any(|other| is_installable(&other) || other.has("requirements.txt"))
    };
    let tests = Vec::from_iter(folder.files().filter(is_test));
    match tests.is_empty() {
        // The settings may give test files other names.
        true => mentions_pytest(folder) || is_tested_by_django(folder),
        false => is_workspace || !tests.into_iter().all(is_in_other_project),
    }
}

pub(super) fn is_installable(folder: &Folder<'_>) -> bool {
    let manifest = Manifest::of(folder);
    folder.has("setup.py") || manifest.get("project").or(manifest.get("build-system")).is_some()
}

pub(super) fn pip_install(folder: &Folder<'_>) -> Option<String> {
    let manifest = Manifest::of(folder);
    let install = format!("{VENV}/bin/pip install -q");
    let mut setup = format!("python3 -m venv --clear {VENV} && echo '*' > {VENV}/.gitignore && ");
    setup += &match manifest.group() {
        // The pip that comes with Python may be too old to know groups.
        Some(group) => format!("{install} -U pip && {install} pytest --group {}", quote(&group.name)),
        None => format!("{install} pytest"),
    };
    setup.extend(REQUIREMENTS.iter().filter(|name| folder.has(name)).map(|name| format!(" -r {name}")));
    if is_installable(folder) {
        let extra = manifest.extra().map(|extra| extra.name).or_else(|| extra_of_setuptools(folder));
        let package = extra.map_or(".".into(), |extra| quote(&format!(".[{extra}]")));
        setup += &format!(" -e {package}");
    }
    Some(setup)
}

/// `setup.py` is a program, so this only looks for the usual names. Pip merely warns of an extra that is not there.
fn extra_of_setuptools(folder: &Folder<'_>) -> Option<String> {
    let text = (folder.read("setup.py") + &folder.read("setup.cfg")).replace(['"', '\'', ' '], "");
    let is_key = |name: &&str| {
        ['\n', '\t', '{', '(', ',']
            .iter()
            .any(|before| [':', '='].iter().any(|after| text.contains(&format!("{before}{name}{after}"))))
    };
    FOR_TESTS.into_iter().find(is_key).filter(|_| text.contains("extras_require")).map(str::to_owned)
}

/// The options with which uv installs all that the tests need, and whether pytest is among that.
fn uv_options(manifest: &Manifest) -> (String, bool) {
    let mut options = String::from(if manifest.is_uv_workspace() { " --all-packages" } else { "" });
    let mut has_pytest = manifest.has_pytest_in(&["project.dependencies", "tool.uv.dev-dependencies"]);
    for (option, group) in [("--group", manifest.group()), ("--extra", manifest.extra())] {
        let Some(group) = group else { continue };
        has_pytest |= group.has_pytest;
        let is_default = option == "--group" && group.name == "dev" && manifest.get("tool.uv.default-groups").is_none();
        if !is_default {
            options += &format!(" {option}={}", quote(&group.name));
        }
    }
    (options, has_pytest)
}

pub(super) fn uv_sync(folder: &Folder<'_>) -> Option<String> {
    Some(format!("uv sync --locked{}", uv_options(&Manifest::of(folder)).0))
}

pub(super) fn uv_test(folder: &Folder<'_>) -> Option<String> {
    let manifest = Manifest::of(folder);
    let (options, has_pytest) = uv_options(&manifest);
    let with = if has_pytest { "" } else { " --with pytest" };
    // Uv installs only a project that says how it is built. Any other is imported from the folder, as `-m` allows.
    let pytest = if manifest.get("build-system").is_some() { "pytest" } else { "python -m pytest" };
    Some(format!("uv run{options}{with} {pytest}"))
}

pub(super) fn poetry_install(folder: &Folder<'_>) -> Option<String> {
    let manifest = Manifest::of(folder);
    // Poetry would install into whichever environment is active, which is the user's.
    let mut setup = "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true \
                     POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"
        .to_owned();
    if !has_poetry_package(folder, &manifest) {
        setup += " --no-root";
    }
    let mut has_pytest =
        manifest.has_pytest_in(&["project.dependencies", "tool.poetry.dependencies", "tool.poetry.dev-dependencies"]);
    let group = manifest.group_for_tests("tool.poetry.group").or_else(|| manifest.group());
    for (option, group) in [("--with", group), ("--extras", manifest.extra())] {
        let Some(group) = group else { continue };
        has_pytest |= group.has_pytest;
        setup += &format!(" {option}={}", quote(&group.name));
    }
    if !has_pytest {
        setup += &format!(" && {VENV}/bin/python -m pip install -q pytest");
    }
    Some(setup)
}

/// `poetry install` fails on a project whose package it cannot find.
fn has_poetry_package(folder: &Folder<'_>, manifest: &Manifest) -> bool {
    let name = manifest.get("project.name").or(manifest.get("tool.poetry.name")).and_then(Item::as_str);
    let module = name.unwrap_or_default().to_lowercase().replace(['-', '.'], "_");
    let is_module = |path: &str| {
        let rest = path.strip_prefix("src/").unwrap_or(path).strip_prefix(&module);
        rest.is_some_and(|rest| rest == ".py" || rest.starts_with('/'))
    };
    let backend = manifest.get("build-system.build-backend").and_then(Item::as_str);
    manifest.get("tool.poetry.packages").is_some()
        || backend.is_some_and(|backend| !backend.starts_with("poetry"))
        || folder.files().any(is_module)
}

/// The files in which an install writes the version that it takes from git's tags.
pub(super) fn version_files(folder: &Folder<'_>) -> Vec<String> {
    let manifest = Manifest::of(folder);
    let keys =
        ["tool.setuptools_scm.version_file", "tool.setuptools_scm.write_to", "tool.hatch.build.hooks.vcs.version-file"];
    let files = keys.iter().filter_map(|key| manifest.get(key)?.as_str());
    files.map(str::to_owned).filter(|file| Globs::new(vec![file.clone()]).is_ok()).collect()
}

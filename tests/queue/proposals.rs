//! The gate that `land init` proposes. `tests/interop/ecosystems` runs these against the real tools.

use crate::support::TestRepo;

type Files<'a> = &'a [(&'a str, &'a str)];

const TESTED: &str = r#"{"scripts": {"test": "node --test"}}"#;
const WORKSPACE: &str = r#"{"workspaces": ["p/*"]}"#;
const PYTEST: (&str, &str) = ("tests/test_shop.py", "");

struct Proposed {
    gate: Vec<String>,
    setup: String,
    policy: String,
}

fn proposed_with(files: Files<'_>, flags: &[&str]) -> Proposed {
    let repo = TestRepo::plain(&[]);
    files.iter().for_each(|(name, content)| repo.save(name, content));
    repo.commit_all("Project");
    let reply = repo.json([&["init", "--no-hooks"], flags].concat());
    Proposed {
        gate: serde_json::from_value(reply["gate"].clone()).unwrap(),
        setup: reply["setup"].as_str().unwrap_or_default().into(),
        policy: repo.read(".land.toml"),
    }
}

fn proposed(files: Files<'_>) -> Proposed {
    proposed_with(files, &[])
}

/// Each project has one check that begins as given, and a set-up that ends as given.
#[track_caller]
fn assert_proposals(projects: &[(Files<'_>, &str, &str)]) {
    for (files, command, ending) in projects {
        let Proposed { gate, setup, .. } = proposed(files);
        assert!(gate.len() == 1 && gate[0].starts_with(command), "{files:?}: {gate:?}");
        assert!(setup.ends_with(ending) && setup.is_empty() == ending.is_empty(), "{files:?}: {setup}");
    }
}

#[test]
fn the_package_manager_is_told_by_its_files() {
    let tested = ("package.json", TESTED);
    let named = r#"{"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}"#;
    let with_mark = format!("\u{feff}{TESTED}\r\n");
    assert_proposals(&[
        (&[tested], "npm test", ""),
        (&[("package.json", &with_mark), ("package-lock.json", "")], "npm test", "npm ci"),
        (&[tested, ("pnpm-lock.yaml", ""), ("package-lock.json", "")], "pnpm test", "pnpm install --frozen-lockfile"),
        (&[tested, ("yarn.lock", "")], "yarn test", "yarn install --frozen-lockfile"),
        (&[tested, ("yarn.lock", "__metadata:\n  version: 8")], "yarn test", "yarn install --immutable"),
        (&[("package.json", named), ("package-lock.json", "")], "yarn test", "yarn install --no-immutable"),
        (&[tested, ("bun.lockb", "")], "bun run test", "bun install --frozen-lockfile"),
        (&[("package.json", "{}"), ("bun.lock", ""), ("a.test.ts", "")], "bun test", "bun install --frozen-lockfile"),
        (&[("deno.jsonc", "// Tasks\n{\"tasks\": {\"test\": \"deno test\"},}")], "deno task test", "--no-lock"),
        (&[("deno.json", "{}"), ("deno.lock", ""), ("a_test.ts", "")], "deno test", "deno install --frozen"),
        (&[tested, ("deno.json", "{}"), ("package-lock.json", "")], "npm test", "npm ci"),
        (&[("package.json", WORKSPACE), ("p/a/package.json", TESTED)], "npm test --workspaces", "--no-package-lock"),
    ]);
}

#[test]
fn a_python_project_gets_an_environment_with_what_its_tests_need() {
    let project = |tables: &str| format!("[project]\nname = 'my-shop'\n{tables}\n");
    let extra = project("[project.optional-dependencies]\ndev = ['ruff']\nqa = ['Pytest>=8']\n[build-system]");
    let group = project("[dependency-groups]\ndev = ['pytest']");
    let poetry = "[tool.poetry]\nname = 'my-shop'\n[tool.poetry.group.test.dependencies]\npytest = '*'";
    let (pytest, uv) = (".venv/bin/python -m pytest", ("uv.lock", ""));
    assert_proposals(&[
        (&[("pyproject.toml", &extra)], pytest, "install -q pytest -e '.[qa]'"),
        (&[("pyproject.toml", &group)], pytest, "install -q pytest --group dev -e ."),
        (&[("pyproject.toml", &extra), uv], "uv run --extra=qa pytest", "uv sync --locked --extra=qa"),
        (&[("pyproject.toml", &group), uv], "uv run python -m pytest", "uv sync --locked"),
        (&[("pyproject.toml", &project("")), uv, PYTEST], "uv run --with pytest python", "uv sync --locked"),
        (&[("pyproject.toml", poetry)], pytest, "poetry install --no-root --with=test"),
        (&[("pyproject.toml", poetry), ("src/my_shop/__init__.py", "")], pytest, "poetry install --with=test"),
        (&[("requirements.txt", ""), ("manage.py", "import django")], ".venv/bin/python manage.py", "requirements.txt"),
        (&[("pytest.ini", "")], "python3 -m pytest", ""),
    ]);
}

#[test]
fn other_ecosystems_get_their_own_command_and_a_task_runner_comes_last() {
    let (make, java) = (("Makefile", "test := no\nall check: build\n"), ("core/src/test/java/A.java", ""));
    let cmake = "CMAKE_MINIMUM_REQUIRED(VERSION 3.21)\ninclude(CTest)";
    assert_proposals(&[
        (&[("Cargo.toml", "[package]"), ("requirements.txt", "mkdocs"), ("tests/a.rs", "")], "cargo test", ""),
        (&[("Cargo.toml", "[workspace]"), ("a/Cargo.toml", ""), make], "cargo test --workspace", ""),
        (&[("go.work", ""), ("a/go.mod", ""), ("a/go.sum", ""), ("a/a_test.go", "")], "go test $(go list -m", ""),
        (&[("Gemfile", ""), ("spec/a_spec.rb", "")], "bundle exec rspec", "bundle install"),
        (&[("Gemfile", ""), ("Rakefile", ""), ("test/a_test.rb", "")], "bundle exec rake test", "bundle install"),
        (&[("pom.xml", ""), ("core/pom.xml", ""), java], "mvn --batch-mode test", ""),
        (&[("settings.gradle.kts", ""), ("gradlew", "not executable"), java], "gradle --no-daemon test", ""),
        (&[("CMakeLists.txt", cmake)], "cmake -S . -B build", ""),
        (&[("justfile", "@test *args: build\r\n    true\r\n"), make], "just test", ""),
        (&[("justfile", "test name:\n    true\ncheck:\n    true\n")], "just check", ""),
        (&[("justfile", "test := 'no'\n"), ("Gemfile", ""), make], "make check", ""),
    ]);
}

#[test]
fn a_wrapper_that_can_be_run_is_used() {
    let repo = TestRepo::plain(&[]);
    ["pom.xml", "mvnw", "src/test/java/A.java"].iter().for_each(|name| repo.save(name, ""));
    repo.git(["add", "--chmod=+x", "."]);
    repo.git(["commit", "--message", "Project"]);
    assert_eq!(repo.json(["init", "--no-hooks"])["gate"][0], "./mvnw --batch-mode test");
}

#[test]
fn each_part_of_a_mixed_project_gets_a_check_and_samples_get_none() {
    let files: Files<'_> = &[
        ("Gemfile", ""),
        ("spec/shop_spec.rb", ""),
        ("package.json", TESTED),
        ("lib/helper/package.json", TESTED),
        ("it's [web]/package.json", TESTED),
        ("it's [web]/package-lock.json", ""),
        ("pyproject.toml", "[tool.ruff]"),
        ("services/api/pyproject.toml", "[project]\ndependencies = ['pytest']"),
        ("services/api/uv.lock", ""),
        ("services/api/test_api.py", ""),
        ("tools/go.mod", ""),
        ("examples/hello/Cargo.toml", ""),
    ];
    let Proposed { gate, setup, policy } = proposed(files);
    let (web, api) = (r#"cd "it's [web]" && npm"#, "cd services/api && uv");
    let below = [&format!("{web} test"), "cd lib/helper && npm test", &format!("{api} run python -m pytest")];
    assert_eq!(gate, [&["npm test", "bundle exec rspec"][..], &below].concat());
    assert_eq!(setup, format!("bundle install && ({web} ci) && ({api} sync --locked)"));
    assert!(policy.contains(&format!("paths = [\"services/api/uv.lock\"]\ncommand = \"{api} lock\"")), "{policy}");
    assert_eq!(policy.matches("\nframework = ").count(), 4, "{policy}");

    let given = proposed_with(files, &["--gate", "make -C services/api"]);
    assert_eq!((given.gate.len(), given.setup), (1, format!("bundle install && ({api} sync --locked)")));
}

#[test]
fn the_checks_of_a_mixed_project_all_have_to_pass() {
    let repo = TestRepo::plain(&[]);
    repo.save("Makefile", "test:\n");
    repo.save("apps/my web/package.json", TESTED);
    repo.commit_all("Project");
    repo.sandbox.install_program("make", "test ! -e bad");
    repo.sandbox.install_program("npm", "test ! -e bad");
    repo.land(["init", "--no-hooks"]).success();
    repo.commit_all("Add the policy");
    repo.branch("good").write("a.txt", "").land(["enqueue", "--wait"]).success();
    repo.branch("root").write("bad", "").land(["enqueue", "--wait"]).exits(3).says("\"make\"");
    repo.branch("web").write("apps/my web/bad", "").land(["enqueue", "--wait"]).exits(3).says("my web-javascript");
}

#[test]
fn inputs_and_what_may_stay_are_listed() {
    let python = "# pytest\n[tool.uv.workspace]\n[tool.setuptools_scm]\nversion_file = 'shop/_version.py'";
    for (files, expected) in [
        ([("package.json", TESTED), ("yarn.lock", "")], r#"setup_inputs = ["**/package.json", "yarn.lock"]"#),
        ([("package.json", TESTED), ("yarn.lock", "__metadata:")], r#"may_modify = ["**/package.json"]"#),
        ([("pyproject.toml", python), ("uv.lock", "")], r#"setup_inputs = ["**/pyproject.toml", "uv.lock"]"#),
        ([("py/pyproject.toml", python), ("py/setup.py", "")], r#"keep = ["py/shop/_version.py"]"#),
        ([("pom.xml", ""), ("src/test/A.java", "")], r#"# keep = ["**/target"]"#),
    ] {
        let policy = proposed(&files).policy;
        assert!(policy.contains(&format!("\n{expected}")), "{policy}");
    }
}

#[test]
fn a_command_of_ones_own_gets_a_virtual_environment_only_if_it_uses_one() {
    let files: Files<'_> = &[("requirements.txt", ""), PYTEST];
    assert_eq!(proposed_with(files, &["--gate", "tox"]).setup, "");
    assert!(proposed_with(files, &["--gate", ".venv/bin/pytest -x"]).setup.ends_with("-r requirements.txt"));
}

#[test]
fn a_project_below_one_that_is_no_workspace_gets_a_check_of_its_own() {
    let package = "[package]\nname = 'a'\n";
    assert_eq!(proposed(&[("package.json", TESTED), ("web/package.json", TESTED)]).gate.len(), 2);
    assert_eq!(proposed(&[("Cargo.toml", package), ("tool/Cargo.toml", package)]).gate.len(), 2);
    assert_eq!(proposed(&[("Cargo.toml", "[workspace]\n"), ("tool/Cargo.toml", package)]).gate.len(), 1);
}

#[test]
fn what_older_python_projects_need_for_their_tests_is_installed() {
    let pytest = ".venv/bin/python -m pytest";
    assert_proposals(&[
        (&[("setup.py", "setup(extras_require={\"test\": [\"six\"]})"), PYTEST], pytest, "-e '.[test]'"),
        (&[("setup.py", ""), ("setup.cfg", "[options.extras_require]\ndev =\n  six"), PYTEST], pytest, "-e '.[dev]'"),
        (&[("requirements/dev.txt", "six"), PYTEST], pytest, "-r requirements/dev.txt"),
    ]);
}

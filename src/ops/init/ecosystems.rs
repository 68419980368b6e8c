//! What `land init` knows of each ecosystem. docs/ecosystems.md lists them too, and `tests/interop/ecosystems` runs them.

use land_runner::config::Framework;

use super::folder::Folder;
use super::javascript::{self, Manager};
use super::signs::Command::{self, From, If, Nothing, Run};
use super::signs::Sign::{self, All, Always, Any, Ask, AtRoot, Executable, Has, Holds, Matches};
use super::{python, recipes};

/// One way to install and test a project. Its files and globs start from the project's folder.
pub(super) struct Ecosystem {
    /// It names the check. A folder gets only the first row of each language that fits it.
    pub language: &'static str,
    pub fits: Sign,
    pub has_tests: Sign,
    pub test: Command,
    pub results: Results,
    pub setup: Command,
    /// Those that match a file are listed.
    pub setup_inputs: &'static [&'static str],
    /// Tracked files that the set-up tidies, without changing what they mean.
    pub may_modify: &'static [&'static str],
    /// Ignored files that no change of the sources outdates.
    pub keep: fn(&Folder<'_>) -> Vec<String>,
    /// Build output. Keeping it saves time, but a stale file there can change a verdict, so it is only offered.
    pub could_keep: &'static [&'static str],
    pub lock_files: &'static [&'static str],
    /// Brings the lock files up to date, and upgrades nothing.
    pub relock: Command,
    pub covers: Covers,
}

/// How `land` learns which tests failed.
#[derive(Clone, Copy)]
pub(super) enum Results {
    /// The command writes to `$LAND_REPORT`, or there is no way.
    NeedNoKey,
    Framework(Framework),
    /// The `framework` that the `test` script of `package.json` runs.
    OfTestScript,
    /// The glob for `report`.
    Junit(&'static str),
}

/// Which projects of the same language, in the folders below, its command tests too.
#[derive(Clone, Copy)]
pub(super) enum Covers {
    All,
    /// Where the sign is, those without a lock file. One of its own shows that a project stands apart.
    Members(Sign),
    None,
}

/// Other languages' tests may need its packages, so at the root they are installed even if it has no tests.
pub(super) const JAVASCRIPT: &str = "javascript";

pub(super) const ECOSYSTEMS: &[Ecosystem] = &[
    Ecosystem {
        language: "rust",
        fits: Has(&["Cargo.toml"]),
        test: If(CARGO_WORKSPACE, "cargo test --workspace", "cargo test"),
        results: Results::Framework(Framework::Cargo),
        lock_files: &["Cargo.lock"],
        relock: Run("cargo update --workspace"),
        covers: Covers::Members(CARGO_WORKSPACE),
        ..PLAIN
    },
    Ecosystem {
        fits: Ask(|folder| Manager::of(folder) == Some(Manager::Pnpm)),
        test: If(TEST_SCRIPT, "pnpm test", "pnpm --recursive test"),
        setup: If(Has(&["pnpm-lock.yaml"]), "pnpm install --frozen-lockfile", "pnpm install"),
        setup_inputs: &["**/package.json", "pnpm-workspace.yaml", "pnpm-lock.yaml"],
        lock_files: &["pnpm-lock.yaml"],
        relock: Run("pnpm install --lockfile-only"),
        ..NPM
    },
    Ecosystem {
        fits: Ask(|folder| Manager::of(folder) == Some(Manager::Yarn)),
        test: If(TEST_SCRIPT, "yarn test", "yarn workspaces foreach --all run test"),
        setup: If(Has(&["yarn.lock"]), "yarn install --immutable", "yarn install --no-immutable"),
        setup_inputs: &["**/package.json", "yarn.lock"],
        // Even an immutable install sorts the dependencies, which a merge or an edit by hand may leave in any order.
        may_modify: &["**/package.json"],
        lock_files: &["yarn.lock"],
        relock: Run("yarn install --mode update-lockfile"),
        ..NPM
    },
    Ecosystem {
        fits: Ask(|folder| Manager::of(folder) == Some(Manager::Yarn1)),
        // Its own `workspaces run` fails on a member that has no such script.
        test: If(TEST_SCRIPT, "yarn test", NPM_TEST_MEMBERS),
        setup: Run("yarn install --frozen-lockfile"),
        setup_inputs: &["**/package.json", "yarn.lock"],
        lock_files: &["yarn.lock"],
        relock: Run("yarn install --ignore-scripts"),
        ..NPM
    },
    Ecosystem { fits: All(&[BUN.fits, NPM.has_tests]), ..BUN },
    Ecosystem {
        has_tests: Matches("**/*{.,_}{test,spec}.{js,jsx,ts,tsx,mjs,mts}"),
        test: Run(r#"bun test ${LAND_REPORT:+--reporter=junit --reporter-outfile="$LAND_REPORT"}"#),
        results: Results::NeedNoKey,
        ..BUN
    },
    Ecosystem {
        fits: Ask(|folder| Manager::of(folder) == Some(Manager::Deno)),
        has_tests: Any(&[Ask(javascript::has_deno_task), Matches("**/{test,*.test,*_test}.{js,jsx,ts,tsx,mjs,mts}")]),
        test: If(
            Ask(javascript::has_deno_task),
            "deno task test",
            r#"deno test --allow-all ${LAND_REPORT:+--junit-path="$LAND_REPORT"}"#,
        ),
        results: Results::NeedNoKey,
        setup: If(Has(&["deno.lock"]), "deno install --frozen", "deno install --no-lock"),
        setup_inputs: &["**/deno.json", "**/deno.jsonc", "**/package.json", "deno.lock"],
        lock_files: &["deno.lock"],
        relock: Run("deno install --frozen=false"),
        covers: PLAIN.covers,
        ..NPM
    },
    NPM,
    Ecosystem { fits: All(&[UV.fits, DJANGO]), test: Run("uv run manage.py test"), results: Results::NeedNoKey, ..UV },
    UV,
    Ecosystem { fits: All(&[POETRY.fits, DJANGO]), test: DJANGO_TEST, results: Results::NeedNoKey, ..POETRY },
    POETRY,
    Ecosystem { fits: All(&[PIP.fits, DJANGO]), test: DJANGO_TEST, results: Results::NeedNoKey, ..PIP },
    PIP,
    // Nothing says what to install.
    Ecosystem {
        fits: All(&[AtRoot, Has(&["pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py"])]),
        test: Run("python3 -m pytest"),
        setup: Nothing,
        ..PIP
    },
    Ecosystem {
        fits: Has(&["go.work"]),
        // `./...` never reaches into another module.
        test: Run("go test $(go list -m -f '{{.Path}}/...')"),
        lock_files: &["**/go.sum", "go.work.sum"],
        // `-e`, since a module may import another that only the workspace provides.
        relock: Run(
            r#"go list -m -f '{{.Dir}}' | while read -r module; do cd "$module" && go mod tidy -e || exit; done"#,
        ),
        covers: Covers::All,
        ..GO
    },
    GO,
    Ecosystem {
        language: "ruby",
        fits: Has(&["Gemfile"]),
        has_tests: Any(&[RSPEC, All(&[Has(&["Rakefile"]), Matches("test/**/*.rb")])]),
        test: If(RSPEC, "bundle exec rspec", "bundle exec rake test"),
        setup: Run("bundle install"),
        setup_inputs: &["Gemfile", "Gemfile.lock", "*.gemspec"],
        lock_files: &["Gemfile.lock"],
        relock: Run("bundle lock"),
        ..PLAIN
    },
    Ecosystem {
        language: "jvm",
        fits: Has(&["pom.xml"]),
        has_tests: Matches("**/src/test/**"),
        test: If(Executable("mvnw"), "./mvnw --batch-mode test", "mvn --batch-mode test"),
        results: Results::Junit("**/target/surefire-reports/TEST-*.xml"),
        could_keep: &["**/target"],
        covers: Covers::All,
        ..PLAIN
    },
    Ecosystem {
        language: "jvm",
        fits: Has(&["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"]),
        has_tests: Matches("**/src/test/**"),
        // A daemon would not outlive the gate, and one that is already running has another's environment.
        test: If(Executable("gradlew"), "./gradlew --no-daemon test", "gradle --no-daemon test"),
        results: Results::Junit("**/build/test-results/**/*.xml"),
        could_keep: &["**/build"],
        covers: Covers::All,
        ..PLAIN
    },
    Ecosystem {
        language: "cmake",
        fits: Holds("CMakeLists.txt", "cmake_minimum_required"),
        has_tests: Any(&[Holds("CMakeLists.txt", "enable_testing"), Holds("CMakeLists.txt", "ctest")]),
        test: Run("cmake -S . -B build && cmake --build build --parallel $(getconf _NPROCESSORS_ONLN) && \
                   ctest --test-dir build --output-on-failure --no-tests=error --output-junit junit.xml"),
        results: Results::Junit("build/junit.xml"),
        could_keep: &["build"],
        covers: Covers::All,
        ..PLAIN
    },
];

/// The first of these that has a recipe for tests is asked, if no row above finds tests at the root.
pub(super) const TASK_RUNNERS: &[Ecosystem] = &[
    Ecosystem { language: "just", test: From(recipes::just), ..PLAIN },
    Ecosystem { language: "make", test: From(recipes::make), ..PLAIN },
];

const PLAIN: Ecosystem = Ecosystem {
    language: "",
    fits: Always,
    has_tests: Always,
    test: Nothing,
    results: Results::NeedNoKey,
    setup: Nothing,
    setup_inputs: &[],
    may_modify: &[],
    keep: |_| Vec::new(),
    could_keep: &[],
    lock_files: &[],
    relock: Nothing,
    covers: Covers::Members(Always),
};

const CARGO_WORKSPACE: Sign = Holds("Cargo.toml", "[workspace");
const TEST_SCRIPT: Sign = Ask(|folder| javascript::test_script(folder).is_some());
const NPM_TEST_MEMBERS: &str = "npm test --workspaces --if-present";

const NPM: Ecosystem = Ecosystem {
    language: JAVASCRIPT,
    fits: Has(&["package.json"]),
    has_tests: Any(&[TEST_SCRIPT, Ask(javascript::has_member_with_tests)]),
    test: If(TEST_SCRIPT, "npm test", NPM_TEST_MEMBERS),
    results: Results::OfTestScript,
    setup: From(javascript::npm_install),
    setup_inputs: &["**/package.json", "package-lock.json", "npm-shrinkwrap.json"],
    lock_files: javascript::NPM_LOCK_FILES,
    relock: Run("npm install --package-lock-only --ignore-scripts"),
    covers: Covers::Members(Ask(javascript::is_workspace)),
    ..PLAIN
};

const BUN: Ecosystem = Ecosystem {
    fits: Ask(|folder| Manager::of(folder) == Some(Manager::Bun)),
    // Without `run`, that would be Bun's own test runner and not the script.
    test: If(TEST_SCRIPT, "bun run test", "bun run --filter '*' test"),
    setup: If(Has(javascript::BUN_LOCK_FILES), "bun install --frozen-lockfile", "bun install --no-save"),
    setup_inputs: &["**/package.json", "bunfig.toml", "bun.lock", "bun.lockb"],
    lock_files: javascript::BUN_LOCK_FILES,
    relock: Run("bun install --lockfile-only"),
    ..NPM
};

const DJANGO: Sign = Ask(python::is_tested_by_django);
const DJANGO_TEST: Command = Run(".venv/bin/python manage.py test");

const PIP: Ecosystem = Ecosystem {
    language: "python",
    fits: Any(&[Ask(python::is_installable), Has(python::REQUIREMENTS)]),
    has_tests: Ask(python::has_tests),
    test: Run(".venv/bin/python -m pytest"),
    results: Results::Framework(Framework::Pytest),
    setup: From(python::pip_install),
    setup_inputs: &["*requirements*.txt", "requirements/*.txt", "pyproject.toml", "setup.py", "setup.cfg"],
    keep: python::version_files,
    ..PLAIN
};

const UV: Ecosystem = Ecosystem {
    fits: Has(&["uv.lock"]),
    test: From(python::uv_test),
    setup: From(python::uv_sync),
    setup_inputs: &["**/pyproject.toml", "uv.lock"],
    lock_files: &["uv.lock"],
    relock: Run("uv lock"),
    ..PIP
};

const POETRY: Ecosystem = Ecosystem {
    fits: Any(&[Has(&["poetry.lock"]), Holds("pyproject.toml", "[tool.poetry")]),
    setup: From(python::poetry_install),
    setup_inputs: &["pyproject.toml", "poetry.toml", "poetry.lock"],
    lock_files: &["poetry.lock"],
    relock: If(Holds("poetry.lock", "generated by poetry 1."), "poetry lock --no-update", "poetry lock"),
    ..PIP
};

const GO: Ecosystem = Ecosystem {
    language: "go",
    fits: Has(&["go.mod"]),
    // Further down, a module without tests often only pins tools.
    has_tests: Any(&[AtRoot, Matches("**/*_test.go")]),
    test: Run("go test ./..."),
    results: Results::Framework(Framework::Go),
    lock_files: &["go.sum"],
    relock: Run("go mod tidy"),
    covers: Covers::None,
    ..PLAIN
};

const RSPEC: Sign = Matches("spec/**/*_spec.rb");

//! The fixer, played by a script.

mod approvals;
mod authors;
mod crashes;
mod failures;
mod isolation;
mod repairs;
mod set_up;

use serde_json::Value;

use crate::support::{Branch, TestRepo, wait_for};

/// Notes each start and keeps its brief, waits while the sandbox has the file `hold-fixer`, and runs the test's script.
const FIXER: &str = r#"
echo "$$ $LAND_ENTRY $LAND_REASON" >>"$SANDBOX/fixers"
cat >"$SANDBOX/brief"
while [ -e "$SANDBOX/hold-fixer" ]; do sleep 0.02; done
. "$SANDBOX/mend"
"#;
/// Mends the files that the gate is red for, and settles each conflict by keeping both sides.
const MEND: &str = r#"
for file in $(git grep -lw BAD) $(git diff --name-only --diff-filter=U); do
    sed -e s/BAD/mended/ -e '/^[<=>]\{7\}/d' "$file" >"$SANDBOX/mended" && cat "$SANDBOX/mended" >"$file"
done
"#;
const FIX: &str = "[fix]\ncommand = 'sh -e \"$SANDBOX/fixer.sh\"'\nafter = '0s'";

/// `settings` are more keys of `[fix]`, then other tables.
fn with_fixer(script: &str, settings: &str) -> TestRepo {
    playing(script, TestRepo::with_settings(&format!("{FIX}\n{settings}")))
}

fn playing(script: &str, repo: TestRepo) -> TestRepo {
    repo.sandbox.write("fixer.sh", FIXER);
    repo.sandbox.write("mend", script);
    repo
}

fn bad_branch(repo: &TestRepo, name: &str) -> Branch {
    repo.branch(name).write(&format!("{name}.txt"), "BAD\n")
}

/// Two branches that rewrite the one line of a file. The first is in the queue.
fn second_of_two_sides(repo: &TestRepo, file: &str) -> Branch {
    repo.commit_file(file, "old\n");
    let first = repo.branch("first").write(file, "one\n");
    first.land(["enqueue", "--no-run", "--summary", "Count from one"]).success();
    repo.branch("second").write(file, "two\n")
}

/// `ENTRY REASON` for each start of the fixer.
fn starts(repo: &TestRepo) -> Vec<String> {
    repo.sandbox.read("fixers").lines().map(|line| line.split_once(' ').unwrap().1.to_owned()).collect()
}

/// Waits for the `number`th start, from 1, and gives its process.
#[track_caller]
fn wait_for_fixer(repo: &TestRepo, number: usize) -> u32 {
    wait_for("the fixer has started", || {
        repo.sandbox.read("fixers").lines().nth(number - 1)?.split(' ').next()?.parse().ok()
    })
}

fn events(repo: &TestRepo, kind: &str) -> Vec<Value> {
    let all = repo.json(["events", "--kind", kind]);
    all["events"].as_array().unwrap().iter().map(|event| event["data"].clone()).collect()
}

/// Each entry as `BRANCH STATE`, oldest first.
fn fates(repo: &TestRepo) -> Vec<String> {
    let fate = |entry: &Value| format!("{} {}", entry["branch"].as_str().unwrap(), entry["state"].as_str().unwrap());
    repo.entries().iter().map(fate).collect()
}

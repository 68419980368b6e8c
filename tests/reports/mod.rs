//! Test reports: reading them, the evidence that they give, tests that vanish, and checks in a workspace.

mod evidence;
mod faults;
mod lost;
mod workspaces;

use serde_json::Value;

use crate::support::TestRepo;

const WHOLE: &str = "command = 'sh suite.sh'";
const WITH_PROBES: &str = "command = 'sh suite.sh'\nrerun = 'sh suite.sh'";
const CART: &str = "total\tone plus two is three\nempty\tnothing costs nothing\n";

/// A project that `suite.sh` tests, with these lines under `[gate]`.
fn project(gate: &str) -> TestRepo {
    let repo = TestRepo::plain(&[]);
    repo.commit_file("suite.sh", include_str!("suite.sh"));
    repo.commit_file("a/cart.tests", CART);
    repo.commit_file("b/tax.tests", "rate\ta fifth on top\nrounding\thalves go up\n");
    repo.managed(&format!("[gate]\n{gate}\n"))
}

fn whole_runs(repo: &TestRepo) -> usize {
    repo.sandbox.read("suite-runs").matches("whole").count()
}

fn names(tests: &Value) -> Vec<String> {
    tests.as_array().unwrap().iter().map(|test| test["name"].as_str().unwrap().to_owned()).collect()
}

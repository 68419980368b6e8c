use super::{CART, WHOLE, WITH_PROBES, names, project};
use crate::mcp::client::Client;
use crate::support::Finished;

#[test]
fn a_rejection_names_its_tests_wherever_it_is_told() {
    let repo = project(WITH_PROBES);
    let branch = repo.branch("bad").write("a/cart.tests", CART.replace("three", "BAD"));
    assert_eq!(names(&branch.land(["try", "--json"]).exits(3).json()["failed_tests"]), ["a/cart.tests::total"]);
    branch.enqueue();
    repo.land(["run"]).success();

    let failed = &repo.entry("bad")["failed_tests"];
    assert_eq!(names(failed), ["a/cart.tests::total"]);
    assert_eq!(failed[0]["message"], "one plus two is BAD");
    let command = failed[0]["command"].as_str().unwrap();
    branch.land(["notices"]).success().says("one plus two is BAD").says(command);
    let by_mcp = Client::connect(&branch).call("land_status", serde_json::json!({}));
    assert_eq!(&by_mcp["entries"][0]["failed_tests"], failed, "{by_mcp}");
    repo.land(["show", "bad"]).says("one plus two is BAD").says(command);
    repo.land(["wait", "bad"]).exits(3).says("a/cart.tests::total failed").says(command);
}

#[test]
fn a_name_stays_text_in_its_command_and_on_the_terminal() {
    let repo = project(WITH_PROBES);
    let name = "it's \"$(touch made)\" `touch made`; <b> \u{1b}[2J é";
    let branch = repo.branch("bad").write("a/cart.tests", format!("{CART}{name}\tBAD\n"));
    branch.enqueue();
    repo.land(["run"]).success();

    let failed = &repo.entry("bad")["failed_tests"];
    assert_eq!(names(failed), [format!("a/cart.tests::{name}")]);
    let run_alone =
        || Finished::with_input(&mut branch.command("sh", ["-c", failed[0]["command"].as_str().unwrap()]), "");
    run_alone().exits(1);
    branch.save("a/cart.tests", format!("other\tBAD\n{name}\tfine\n"));
    run_alone().success();
    assert!(!branch.root.join("made").exists());
    assert!(!repo.land(["show", "bad"]).stdout.contains('\u{1b}'));
}

#[test]
fn a_thousand_failures_make_a_short_reply() {
    let repo = project(WHOLE);
    let tests: String = (0..1200).map(|number| format!("case{number}\tBAD {}\n", "long ".repeat(50))).collect();
    repo.branch("bad").write("many.tests", tests).enqueue();
    repo.land(["run"]).success();
    let failed = &repo.entry("bad")["failed_tests"];
    assert_eq!(names(failed).len(), 20);
    assert!(failed[0]["command"].is_null());
    assert!(repo.land(["wait", "bad"]).stdout.len() < 4000);
}

#[test]
fn results_and_probes_travel_through_a_launcher() {
    let repo = project(&format!("{WITH_PROBES}\nlauncher = ['env']"));
    repo.land(["doctor", "--gate"]).says("gate reports 4 tests, and a probe of 3");
    repo.branch("bad").write("a/cart.tests", CART.replace("three", "BAD")).enqueue();
    repo.land(["run"]).success();
    assert_eq!(names(&repo.entry("bad")["failed_tests"]), ["a/cart.tests::total"]);
}

#[test]
fn the_doctor_fails_a_probe_that_runs_no_test() {
    let repo = project("command = 'sh suite.sh'\nrerun = 'true'");
    repo.land(["doctor", "--gate"]).says("✗ tests   a probe of gate gave no results, since it wrote no report");
}

#[test]
fn a_probe_that_passes_does_not_vouch_for_its_slot_in_a_whole_run() {
    let command =
        "command = 'test -e cache || echo cold >>$SANDBOX/starts; touch cache; sh suite.sh'\nkeep = ['cache']";
    for (rerun, cold_starts) in [("", 1), ("rerun = 'sh suite.sh'", 2)] {
        let repo = project(&format!("{command}\n{rerun}"));
        repo.commit_file(".gitignore", "cache\n");
        for _ in 0..2 {
            repo.land(["doctor", "--gate"]).says("gate reports 4 tests");
        }
        assert_eq!(repo.sandbox.read("starts").lines().count(), cold_starts, "{rerun}");
    }
}

#[test]
fn init_names_the_framework_only_where_options_reach_it() {
    let script = |line: &str| ("package.json", format!(r#"{{"scripts": {{"test": "{line}"}}}}"#));
    for ((file, text), framework) in [
        (("Cargo.toml", String::new()), Some("cargo")),
        (("go.mod", String::new()), Some("go")),
        (("pytest.ini", String::new()), Some("pytest")),
        (script("tsc && vitest run"), Some("vitest")),
        (script("jest"), Some("jest")),
        (script("node --test"), Some("node")),
        (script("jest && eslint ."), None),
        (script("mocha"), None),
    ] {
        let repo = crate::support::TestRepo::plain(&[]);
        repo.commit_file(file, &text);
        repo.land(["init", "--no-hooks"]).success();
        let policy = std::fs::read_to_string(repo.root.join(".land.toml")).unwrap();
        let written = policy.lines().find_map(|line| line.strip_prefix("framework = ")?.split('"').nth(1));
        assert_eq!(written, framework, "{file}: {text}");
    }
}

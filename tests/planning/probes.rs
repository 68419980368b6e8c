//! The search with probes, and what happens when they lie.

use serde_json::json;

use super::suite::{enqueue, repo_with_suite, runs_of_kind};
use crate::support::TestRepo;

/// Eight branches, of which `c1`, `c4` and `c6` each break a test.
fn three_bad_in_eight(switches: &[&str]) -> TestRepo {
    let repo = repo_with_suite("");
    switches.iter().for_each(|switch| repo.sandbox.write(switch, ""));
    enqueue(&repo, &["", "breaks t1", "", "", "breaks t2\nbreaks t3", "", "breaks t4", ""]);
    repo.land(["run"]).success();
    assert_eq!(repo.rejected(), ["c1", "c4", "c6"], "with {switches:?}");
    assert_eq!(repo.landed(), ["c0", "c2", "c3", "c5", "c7"], "with {switches:?}");
    repo
}

#[test]
fn one_red_run_gives_every_culprit_and_the_rest_is_gated_once() {
    let repo = three_bad_in_eight(&[]);
    assert_eq!(runs_of_kind(&repo, "whole"), ["c0 c1 c2 c3 c4 c5 c6 c7", "c0 c2 c3 c5 c7"]);
    let stats = repo.json(["stats"]);
    assert_eq!((&stats["gate_runs"], &stats["probes"]), (&json!(2), &json!(runs_of_kind(&repo, "probe").len())));
}

#[test]
fn culprits_that_probes_found_do_not_shorten_the_next_train() {
    let repo = three_bad_in_eight(&[]);
    let names = repo.quick_branches((0..12).map(|number| (format!("d{number}"), "")));
    repo.enqueue_all(&names);
    repo.land(["run"]).success();
    assert_eq!(runs_of_kind(&repo, "whole")[2..], [names.join(" ")]);
}

#[test]
fn a_suite_that_stops_at_its_first_failure_takes_a_whole_run_for_each_culprit() {
    let repo = three_bad_in_eight(&["stops-at-first-failure"]);
    assert_eq!(runs_of_kind(&repo, "whole").len(), 4);
}

#[test]
fn whole_runs_come_to_the_same_result_when_probes_lie() {
    for lie in ["t1-passes-in-every-probe", "t1-fails-in-every-probe", "no-report-in-probe"] {
        let repo = three_bad_in_eight(&[lie]);
        assert!(runs_of_kind(&repo, "whole").contains(&"c1".to_owned()), "with {lie}");
    }
}

#[test]
fn a_car_fails_alone_before_and_after_a_pass_of_staging_and_staging_passes_last() {
    let repo = repo_with_suite("");
    enqueue(&repo, &["", "breaks t1"]);
    repo.land(["run"]).success();
    let mut probes = runs_of_kind(&repo, "probe");
    probes.dedup();
    // The last asks whether another car breaks the test too.
    assert_eq!(probes, ["c0 c1", "", "c0", "c1", "", "c1", "", "c0"]);
}

#[test]
fn a_test_that_staging_lacks_rejects_its_car_only_in_a_whole_run() {
    let repo = repo_with_suite("");
    repo.sandbox.write("new1-fails-in-every-probe", "");
    enqueue(&repo, &["", "adds new2\nbreaks new2", "adds new1", "breaks t1"]);
    repo.sandbox.write("new1-fails-in-whole-1", "");
    repo.land(["run"]).success();
    assert_eq!((repo.landed(), repo.rejected()), (vec!["c0".into(), "c2".into()], vec!["c1".into(), "c3".into()]));
    assert!(runs_of_kind(&repo, "whole").contains(&"c1".to_owned()));
}

#[test]
fn a_test_that_fails_on_staging_too_pauses_the_queue_and_is_named() {
    let repo = repo_with_suite("");
    ["t2-fails-in-every-whole", "t2-fails-in-every-probe"].iter().for_each(|switch| repo.sandbox.write(switch, ""));
    enqueue(&repo, &["", ""]);
    repo.land(["run"]).exits(4).says("Failed last: suite::t2");
    assert!(repo.rejected().is_empty());
}

#[test]
fn a_probe_is_no_pass() {
    let repo = repo_with_suite("");
    repo.sandbox.write("t1-passes-in-every-probe", "");
    enqueue(&repo, &["breaks t1"]);
    repo.land(["run"]).success();
    assert!(!runs_of_kind(&repo, "probe").is_empty());
    assert_eq!(repo.rejected(), ["c0"]);
    repo.land(["try", "c0"]).exits(3);
}

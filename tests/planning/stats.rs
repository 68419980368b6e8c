//! `land stats`.

use serde_json::json;

use super::{NAME_THE_CULPRIT, backlog, repo_that_says};
use crate::support::TestRepo;

#[test]
fn a_new_queue_has_no_figures() {
    let repo = TestRepo::new();
    repo.land(["stats"]).success().says("nothing has landed");
    let stats = repo.json(["stats", "--since", "0s"]);
    assert_eq!((&stats["landings_per_hour"], &stats["wait_p50_seconds"]), (&json!(0.0), &json!(null)));
    repo.land(["stats", "--since", "lately"]).exits(2).says("not a duration");
}

#[test]
fn runs_rejections_flakes_and_hints_are_counted() {
    let repo = repo_that_says(NAME_THE_CULPRIT);
    backlog(&repo, 3, &[1]);
    repo.branch("clash").write("c0.txt", "other").enqueue();
    repo.land(["run"]).success();
    repo.sandbox.write("flake-4", "");
    repo.branch("unlucky").write("a.txt", "a").enqueue();
    repo.land(["run"]).success();
    repo.branch("tried").write("b.txt", "b").land(["try"]).success();

    let stats = repo.json(["stats"]);
    assert_eq!(stats["gate_runs"], repo.gate_runs().len() - 1);
    assert_eq!((&stats["landed"], &stats["gate_runs_per_entry"]), (&json!(3), &json!(1.2)));
    assert_eq!(stats["rejections"], json!({"conflict": 1, "gate": 1}));
    assert_eq!(stats["flaky_checks"], json!([{"check": "gate", "flakes": 1}]));
    assert_eq!(stats["hints"], json!({"right": 1, "wrong": 0, "hit_rate": 1.0}));
    repo.land(["stats"]).success().says("2 (conflict 1, gate 1)").says("1 of 1 right (100%)");
}

#[test]
fn waits_and_rates_cover_the_period_asked_for() {
    let repo = TestRepo::new();
    // Entry n landed n hours less half an hour ago, after waiting n seconds.
    let record = "WITH RECURSIVE past(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM past WHERE n < 40),
                  landings(n, at) AS (SELECT n, (unixepoch() - n * 3600 + 1800) * 1000 FROM past)
                  INSERT INTO entries (branch, head, agent, state, landed_commit, landed_on, enqueued_at, settled_at)
                  SELECT 'old', ?1, 'old', 'landed', ?1, ?1, at - n * 1000, at FROM landings";
    repo.database().execute(record, [repo.rev("main")]).unwrap();
    let stats = repo.json(["stats", "--since", "20h"]);
    assert_eq!((&stats["wait_p50_seconds"], &stats["wait_p95_seconds"]), (&json!(10.0), &json!(19.0)));
    assert!((stats["landings_per_hour"].as_f64().unwrap() - 20.0 / 19.5).abs() < 0.01, "{stats}");
    let series = stats["series"].as_array().unwrap();
    assert_eq!(series.iter().map(|bucket| bucket["landed"].as_u64().unwrap()).sum::<u64>(), 20);
    assert_eq!((series.len(), &series[0]["wait_p50_seconds"]), (24, &json!(20.0)));
    assert_eq!(repo.json(["stats"])["landed"], 40);
}

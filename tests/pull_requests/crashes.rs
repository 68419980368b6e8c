//! The crash matrix of a proposal, and of taking in its merge.

use super::{Style, Team, drop_commit};
use crate::promote::count_events;
use crate::promote::crashes::fail_points;
use crate::support::{Finished, wait_until};

#[track_caller]
fn kill_at(team: &Team, command: &[&str], point: &str) {
    team.wait_for_runner_to_end();
    let killed = Finished::of(team.command("land", command).env("LAND_FAILPOINT", point));
    assert_eq!(killed.status.code(), None, "{point} was not reached");
}

/// After a first squash, so that the commits of each later request have to be made anew.
fn team() -> Team {
    let team = Team::new();
    team.land_each(&["first"]);
    team.land(["promote", "--reuse"]).success();
    team.merge(Style::Squash);
    team
}

#[test]
fn a_proposal_that_is_killed_at_any_point_is_opened_once() {
    let team = team();
    team.land_each(&["traced"]);
    let promote = ["promote", "--reuse"];
    let points = fail_points(&team, &promote);
    assert!(["intent-recorded", "pushed", "opening", "open-ended"].iter().all(|name| points.join(" ").contains(name)));
    for (number, point) in points.iter().enumerate() {
        team.merge(Style::Squash);
        let name = format!("work-{number}");
        team.land_each(&[&name]);
        team.settle();
        kill_at(&team, &promote, point);
        let has_intent = points[..=number].iter().any(|point| point.starts_with("intent-recorded"));
        team.land(if has_intent && number % 2 == 0 { &["run"][..] } else { &promote }).success();

        assert_eq!((team.proposed(), team.opened()), (vec![format!("Add {name}")], number + 3), "{point}");
        assert_eq!(team.with_flag("in_review"), [name], "{point}");
        assert_eq!(count_events(&team, "pull_request_opened"), number as i64 + 3, "{point}");
    }
    team.land(["events", "--verify"]).success();
}

#[test]
fn a_runner_that_is_killed_at_any_point_takes_a_merge_in_once() {
    let team = team();
    let merge_without_one = |round: usize| {
        let [kept, unwanted] = ["kept", "unwanted"].map(|name| format!("{name}-{round}"));
        team.land_each(&[&kept, &unwanted]);
        team.land(["promote", "--reuse"]).success();
        team.review(|desk| drop_commit(desk, &unwanted));
        team.on_main(|desk| drop(desk.commit_file("theirs", &kept)));
        team.merge(Style::Squash);
    };
    merge_without_one(0);
    let mut points = fail_points(&team, &["run"]);
    // The steps before that are those of any runner's start.
    points.drain(..points.iter().position(|point| point.starts_with("merge-recorded")).unwrap());
    for (point, round) in points.iter().zip(1..) {
        merge_without_one(round);
        kill_at(&team, &["run"], point);
        team.settle();
        assert_eq!(team.rev("staging^{tree}"), team.origin.rev("main^{tree}"), "{point}");
        assert!(team.was_gated("staging"), "{point}");
        assert_eq!(count_events(&team, "taken_out"), round as i64 + 1, "{point}");
    }
    wait_until("no process is left", || team.sandbox.processes().is_empty());
}

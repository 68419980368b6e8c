//! `land init` on a protected main.

use super::{OPEN, PROTECT_MAIN, Style, Team};
use crate::remotes::Origin;
use crate::support::{Finished, TestRepo};

fn policy_offered_for(address: &str) -> String {
    let repo = TestRepo::plain(&[]);
    repo.git(["remote", "add", "origin", address]);
    repo.git(["config", "branch.main.remote", "origin"]);
    repo.land(["init", "--no-hooks", "--gate", "true"]).success().says("if main takes only pull requests");
    repo.read(".land.toml")
}

#[test]
fn init_offers_the_tool_of_the_forge() {
    for (address, tool) in [
        ("git@github.example.invalid:team/gitlab-tools.git", "gh pr create"),
        ("https://gitlab.example.invalid/team/app", "glab mr create"),
        ("ssh://git@gitea.example.invalid/team/app", "tea pulls create"),
    ] {
        let policy = policy_offered_for(address);
        assert!(policy.contains(&format!("# open = '{tool}")) && policy.matches("# open").count() == 1, "{policy}");
    }
}

#[test]
fn the_first_policy_arrives_by_pull_request() {
    let repo = TestRepo::plain(&[]);
    let origin = Origin::for_clone(&repo);
    repo.git(["branch", "--quiet", "--set-upstream-to", "origin/main"]);
    repo.sandbox.write_script(&origin.path("hooks/update"), PROTECT_MAIN);
    repo.sandbox.install_program("gh", OPEN);
    let team = Team { desk: origin.another_clone("desk"), repo, origin };

    team.land(["init", "--gate", "true"]).success();
    let offered = team.read(".land.toml");
    team.save(
        ".land.toml",
        offered.replace("# [promote]", "[promote]").replace("# branch", "branch").replacen("# open", "open", 1),
    );
    let told = team.land(["init"]).success().stdout;
    assert!(!team.land(["doctor"]).stdout.contains("commit .land.toml on main"));
    Finished::of(&mut team.command("sh", ["-c", told.split_once("next: ").unwrap().1])).success().says("pull/1");

    // No worktree has the policy now, and main has none yet.
    team.git(["switch", "--quiet", "main"]);
    team.land_each(&["a"]);
    team.merge(Style::Squash);
    team.land(["promote"]).success().says("pull/2");
    assert_eq!(
        (team.proposed(), team.with_flag("shipped")),
        (vec!["Add a".to_owned()], vec!["land-policy".to_owned()])
    );
}

#[test]
fn a_commit_on_the_local_main_is_proposed_and_may_then_be_pulled() {
    let team = Team::new();
    team.commit_file("mine", "by hand");
    team.land(["promote"]).success();
    assert_eq!(team.proposed(), ["Write mine"]);
    team.merge(Style::Squash);
    team.git(["pull", "--quiet", "--rebase", "origin", "main"]);
    assert_eq!(team.rev("main"), team.origin.rev("main"));
    team.land_each(&["a"]);
    team.land(["promote"]).success();
    assert_eq!(team.proposed(), ["Add a"]);
}

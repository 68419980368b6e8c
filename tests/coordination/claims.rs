//! Who gets a path, and when a claim ends.

use serde_json::json;

use super::{Agent, age_claims, each};
use crate::support::TestRepo;

const NOBODY: [&str; 0] = [];

#[test]
fn of_32_agents_racing_for_a_path_one_holds_it() {
    let repo = TestRepo::new();
    let start = |n| repo.spawn(["claim", "src/hot.rs", "-i", "race", "--json", "--agent", &format!("agent-{n}")]);
    let replies = Vec::from_iter(Vec::from_iter((0..32).map(start)).into_iter().map(|racer| racer.finish().json()));
    let (won, lost): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply["ok"] == true);
    assert_eq!((won.len(), lost.len()), (1, 31));
    let winner = each(&won[0]["claims"], "agent");
    assert!(lost.iter().all(|reply| each(&reply["holders"], "agent") == winner));
    assert_eq!(repo.holders("src/hot.rs"), winner);
    repo.land(["events", "--verify"]).success();
}

#[test]
fn a_refusal_grants_nothing_and_says_how_to_go_on() {
    let repo = TestRepo::new();
    let (first, second) = (repo.branch("first"), repo.branch("second"));
    let granted = first.json(["claim", "src/auth.rs", "-i", "rotate the tokens"]);
    let refused = second.land_json(["claim", "free.txt", "src/auth.rs", "-i", "other work"]).fails_with(3, "held");
    let holder = &refused["holders"][0];
    let told = ["agent", "scope", "intent", "branch"].map(|field| holder[field].as_str().unwrap());
    assert_eq!(told, ["first", "src/auth.rs", "rotate the tokens", "first"]);
    assert_eq!(holder["expires_at"], granted["claims"][0]["expires_at"]);
    assert_eq!(
        refused["error"]["hint"],
        "land claim free.txt -i 'other work', work on that first, then land claim src/auth.rs -i 'other work' --wait"
    );
    assert_eq!(first.holders("free.txt"), NOBODY);
    assert_eq!(first.holders("src/auth.rs"), NOBODY, "one's own claim");
}

#[test]
fn every_spelling_of_a_path_is_the_same_claim() {
    let repo = TestRepo::new();
    repo.commit_file("src/deep/a.rs", "a");
    std::os::unix::fs::symlink("src/deep", repo.path("shortcut")).unwrap();
    std::os::unix::fs::symlink("/", repo.path("way-out")).unwrap();
    let agent = repo.branch("agent");
    assert_eq!(agent.at("src").claim(&["./deep//a.rs"])["claims"][0]["scope"], "src/deep/a.rs");
    let (own_copy, their_copy) = (repo.path("src/deep/a.rs"), agent.path("src/deep/a.rs"));
    let absolute = [own_copy.to_str().unwrap(), their_copy.to_str().unwrap()];
    for spelling in ["src/x/../deep/a.rs", "shortcut/a.rs", "src", "src/", ".", "**/*.rs"].into_iter().chain(absolute) {
        assert_eq!(repo.holders(spelling), ["agent"], "{spelling}");
    }
    for other in ["src/deep/a.r", "src/*.rs", "src/dee", "way-out"] {
        assert_eq!(repo.holders(other), NOBODY, "{other}");
    }
    assert_eq!(repo.at("src/deep").holders("../*/a.*"), ["agent"]);
}

#[test]
fn folders_and_globs_hold_files_that_do_not_exist_yet() {
    let repo = TestRepo::new();
    repo.commit_file("app/[id]/page.tsx", "a page");
    repo.branch("agent").claim(&["docs", "web/**/*.css", "app/[id]/page.tsx"]);
    for held in ["docs/new/page.md", "web/a/b.css", "web/a*", "app/[id]/page.tsx"] {
        assert_eq!(repo.holders(held), ["agent"], "{held}");
    }
    for free in ["docs2/page.md", "web/a/b.ts", "web/**/*.ts", "app/i/page.tsx"] {
        assert_eq!(repo.holders(free), NOBODY, "{free}");
    }
}

#[test]
fn one_member_of_a_hot_class_holds_the_class() {
    let repo = TestRepo::with_settings(
        r#"[claims.hot]
        locks = ["Cargo.lock", "**/package-lock.json"]
        migrations = ["migrations/**"]"#,
    );
    repo.commit_file("web/package-lock.json", "{}");
    repo.commit_file("src/a.rs", "a");
    let agent = repo.branch("agent");
    assert_eq!(agent.claim(&["Cargo.lock", "migrations/001.sql"])["claims"][0]["classes"], json!(["locks"]));
    for held in ["api/package-lock.json", "web", "migrations/002.sql", "migrations/2*"] {
        assert_eq!(repo.holders(held), ["agent"], "{held}");
    }
    assert_eq!(repo.holders("src"), NOBODY, "a folder with no member in it");
    repo.land(["claim", "migrations/002.sql", "-i", "x"]).exits(3).says("hot class `migrations`");
    agent.json(["release", "migrations"]);
    repo.claim(&["migrations/002.sql"]);
}

#[test]
fn release_and_extend_touch_only_ones_own() {
    let repo = TestRepo::with_settings("[claims]\nttl = '10m'");
    let agent = repo.branch("agent");
    agent.claim(&["src/a", "src/b", "srcs", "docs"]);
    assert_eq!(repo.json(["release", "src/a"])["released"], json!([]));
    assert_eq!(each(&agent.json(["release", "src"])["released"], "scope"), ["src/a", "src/b"]);
    agent.land(["release", "docs/one.md"]).success().says("no claim on docs/one.md");
    agent.json(["extend", "docs", "--ttl", "1h"]);
    age_claims(&repo, 11);
    assert_eq!((repo.holders("docs"), repo.holders("srcs")), (vec!["agent".into()], vec![]));
    assert_eq!(each(&agent.json(["extend"])["claims"], "scope"), ["docs"], "an expired claim is not revived");
    agent.json(["release"]);
    assert_eq!(repo.json(["claims"])["total"], 0);
}

#[test]
fn a_steal_is_recorded_and_told() {
    let repo = TestRepo::new();
    let (holder, thief) = (repo.branch("holder"), repo.branch("thief"));
    holder.claim(&["a", "b"]);
    thief.land(["claim", "a", "-i", "x", "--steal"]).exits(2).says("--reason");
    thief.json(["claim", "a", "-i", "x", "--steal", "--reason", "production is down"]);
    assert_eq!([repo.holders("a"), repo.holders("b")], [["thief"], ["holder"]]);
    let notices = holder.notices();
    assert_eq!(each(&notices, "kind"), ["claim_stolen"]);
    assert_eq!(notices[0]["message"], "thief took over your claim on a: production is down");
    repo.land(["events"]).success().says("claim_stolen").says("production is down");
}

#[test]
fn landing_ends_a_branchs_claims_and_keeps_their_intent() {
    let repo = TestRepo::new();
    let (good, bad) = (repo.branch("good"), repo.branch("bad"));
    good.json(["claim", "a.txt", "unused.txt", "-i", "add a"]);
    bad.claim(&["b.txt"]);
    good.write("a.txt", "a").write("late.txt", "late").enqueue();
    bad.write("b.txt", "BAD").enqueue();
    good.claim(&["late.txt", "next-task.txt"]);
    repo.land(["run"]).success();
    assert_eq!(each(&repo.json(["claims"])["claims"], "scope"), ["b.txt", "next-task.txt"]);
    assert_eq!(repo.entry("good")["intents"], json!(["add a"]));
}

#[test]
fn a_claim_made_before_the_branch_ends_with_it() {
    let repo = TestRepo::new();
    repo.claim(&["a.txt"]);
    repo.git(["switch", "--quiet", "-c", "later"]);
    repo.commit_file("a.txt", "a");
    repo.json(["enqueue", "--no-run"]);
    repo.land(["run"]).success();
    assert_eq!(repo.json(["claims"])["total"], 0);
}

#[test]
fn claims_end_with_their_worktree_and_not_with_its_move() {
    let repo = TestRepo::new();
    let agents = ["removed", "deleted", "remade", "moved"].map(|name| repo.branch(name));
    agents.iter().for_each(|agent| drop(agent.claim(&[&agent.name])));
    let [removed, deleted, remade, moved] = agents.each_ref().map(|agent| agent.root.to_str().unwrap());
    repo.git(["worktree", "remove", remade]);
    repo.git(["worktree", "remove", removed]);
    std::fs::remove_dir_all(deleted).unwrap();
    repo.git(["worktree", "move", moved, &format!("{moved}-away")]);
    repo.git(["worktree", "add", "--quiet", remade, "remade"]);
    assert_eq!(repo.holders("."), ["moved"]);
}

#[test]
fn bad_input_names_the_accepted_forms_and_claims_nothing() {
    let repo = TestRepo::new();
    let long = "x".repeat(16 * 1024 + 1);
    for (args, code, words) in [
        (&["ok", "../elsewhere", "-i", "x"][..], "outside_repository", "file, folder or glob"),
        (&[".git/config", "-i", "x"], "bad_scope", "git's own"),
        (&["", "-i", "x"], "bad_scope", "KIND:NAME=OP"),
        (&["class:Foo=read", "-i", "x"], "bad_scope", "symbol, api, schema"),
        (&["symbol:Foo=delete", "-i", "x"], "bad_scope", "rename, replace, remove"),
        (&["symbol:Foo", "-i", "x"], "bad_scope", "no operation"),
        (&["symbol:=read", "-i", "x"], "bad_scope", "no name"),
        (&[&long, "-i", "x"], "bad_scope", "1 KiB"),
        (&["ok", "-i", " "], "empty_text", "intent is empty"),
        (&["ok", "-i", &long], "too_long", "16 KiB"),
        (&["ok", "-i", "x", "--ttl", "soon"], "usage", "90s"),
        (&["ok", "-i", "x", "--ttl", "0s"], "bad_duration", "90s"),
    ] {
        repo.land_json([&["claim"], args].concat()).says(words).fails_with(2, code);
    }
    let many = (0..1001).map(|n| n.to_string());
    repo.land_json(["check".to_owned()].into_iter().chain(many)).says("1,000").fails_with(2, "too_many_scopes");
    assert_eq!(repo.json(["claims"])["total"], 0);
}

#[test]
fn nobodys_text_steers_a_terminal() {
    let repo = TestRepo::new();
    let text = "x\u{1b}[2J\r\u{7}\u{202e}";
    let symbol = format!("symbol:{text}=remove");
    repo.claim(&["a", &symbol.replace("remove", "read")]);
    let outputs = [
        repo.land(["--agent", text, "claim", "a", text, &symbol, "-i", text, "--steal", "--reason", text]).success(),
        repo.land(["check", "."]).exits(3),
        repo.land(["claim", "a", "-i", text, "--timeout", "0"]).exits(4),
        repo.land(["claims"]).success(),
        repo.land(["notices"]).success(),
    ];
    for output in outputs.map(|output| output.stdout + &output.stderr) {
        assert!(output.contains("[2J") && !output.contains(['\u{1b}', '\r', '\u{7}', '\u{202e}']), "{output:?}");
    }
}

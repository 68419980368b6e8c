//! The radar tells a conflict that would settle itself from a real one.

use serde_json::json;

use crate::support::{GATE, TestRepo};

const LINES: [(&str, &str); 4] =
    [("a", "Faster start"), ("b", "Colours can be turned off"), ("c", "Windows is supported"), ("d", "No more crash")];

fn project(init_options: &[&str], settings: &str) -> TestRepo {
    let repo = TestRepo::plain(init_options);
    repo.commit_file("CHANGES.md", "# Changes\n");
    repo.managed(&format!("[gate]\n{GATE}\n[conflicts]\nauto = true\n{settings}"))
}

#[test]
fn a_crowd_in_the_changelog_is_no_alarm_even_after_one_has_landed() {
    let repo = project(&[], "[claims]\nshared = ['CHANGES.md']");
    let agents = LINES.map(|(name, line)| {
        let agent = repo.branch(name);
        agent.save("CHANGES.md", format!("# Changes\n- {line}\n"));
        agent
    });
    let objects = repo.git(["count-objects"]);
    let reply = repo.json(["radar"]);
    assert_eq!((reply["settles"].as_array().unwrap().len(), &reply["conflicts"]), (6, &json!([])));
    assert_eq!(reply["overlaps"], reply["settles"]);
    assert_eq!(repo.git(["count-objects"]), objects);

    agents[0].commit_all("Start faster");
    agents[0].enqueue();
    repo.land(["run"]).success();
    repo.land(["radar"]).success().says("b and staging both change CHANGES.md; the train would settle that");
    assert_eq!(agents[1].json(["notices"])["notices"], json!([]));
}

#[test]
fn a_real_conflict_is_listed_without_the_files_that_settle() {
    let repo = project(&["--object-format=sha256"], "[[regenerate]]\npaths = ['made']\ncommand = 'true'");
    let [a, b] = [LINES[0], LINES[1]].map(|(name, line)| {
        repo.branch(name).write("CHANGES.md", format!("# Changes\n- {line}\n")).write("made", name)
    });
    assert_eq!(repo.json(["radar"])["settles"], json!([{"between": ["a", "b"], "files": ["CHANGES.md", "made"]}]));
    a.save("README", "One way.\n");
    b.save("README", "Another.\n");
    let reply = repo.land_json(["radar"]).fails_with(3, "conflict");
    assert_eq!(reply["conflicts"][0]["files"], json!(["README", "made"]));
    assert_eq!(reply["settles"][0]["files"], json!(["CHANGES.md"]));
}

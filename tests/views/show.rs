//! `land show`.

use serde_json::{Value, json};

use crate::support::{TestRepo, wait_until};

const TALKATIVE: &str = r#"[gate]
command = '''
printf '\033[32mcompiling\033[0m\r\n'
sh "$SANDBOX/gate.sh" || { seq 1000 1200; echo 'error: it broke'; exit 1; }
printf finished'''
"#;

#[test]
fn a_story_tells_who_what_and_how_it_was_tested() {
    let repo = TestRepo::new();
    let branch = repo.branch("feature").write("a.txt", "a");
    branch.land(["claim", "a.txt", "-i", "tidy the parser"]).success();
    branch.land(["enqueue", "--no-run", "-m", "Add a", "--meta", "ticket=T-1"]).success();
    repo.land(["show", "feature", "--log"]).success().says("no gate has run on it");
    repo.land(["review", "feature", "--approve", "--agent", "critic", "-m", "reads well"]).success();
    repo.land(["run"]).success();
    repo.database().execute("UPDATE runs SET host = 'node7'", ()).unwrap();
    let story = repo.land(["show", "feature"]).success();
    let told = ["landed as", "Add a", "tidy the parser", "ticket=T-1", "gate passed", "approved by critic: reads well"];
    told.into_iter().fold(story, |story, text| story.says(text)).says("a train of 1 car").says("on node7");
}

#[test]
fn a_rejection_has_its_evidence_and_its_whole_log() {
    let repo = TestRepo::with_policy(TALKATIVE);
    repo.branch("first").write("a.txt", "one").enqueue();
    repo.branch("clash").write("a.txt", "two").enqueue();
    repo.branch("bad").write("b.txt", "BAD").enqueue();
    repo.land(["run"]).success();
    repo.land(["show", "clash"])
        .success()
        .says("with      first (#1) landed")
        .says("files     a.txt")
        .says("land sync");

    let brief = repo.land(["show", "bad"]).success().says("error: it broke").says("land show 3 --log");
    assert!(!brief.stdout.contains("1001\n"), "{}", brief.stdout);
    repo.land(["show", "bad", "--log"]).says("\ncompiling\n1000\n1001\n");

    std::fs::remove_file(repo.entry("bad")["log"].as_str().unwrap()).unwrap();
    repo.land(["show", "bad", "--log"]).success().says("cleared away");
    repo.land_json(["show", "99"]).fails_with(2, "unknown_entry");
}

#[test]
fn following_streams_the_gate_and_ends_with_the_story() {
    let repo = TestRepo::with_policy(TALKATIVE);
    repo.enqueue_all(&repo.quick_branches([("feature", "fine")]));
    let (plain, lines) = (repo.spawn(["show", "1", "--follow"]), repo.spawn(["show", "1", "--follow", "--json"]));
    wait_until("the standstill is told", || plain.stderr().contains("next: land run"));
    repo.hold_gate();
    let runner = repo.spawn(["run"]);
    wait_until("the gate's first words are shown", || {
        plain.stdout().contains("\ncompiling\n") && lines.stdout().contains("compiling\\n")
    });
    repo.release_gate();
    runner.finish().success();

    plain.finish().success().says("finished").says("run 1: green").says("landed as");
    let lines: Vec<Value> =
        lines.finish().success().stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let streamed: String = lines.iter().filter_map(|line| line["output"]["text"].as_str()).collect();
    assert_eq!(json!(streamed), repo.json(["show", "1", "--log"])["log_text"]);
    assert_eq!(lines.last().unwrap()["entry"]["state"], "landed");
    repo.land(["show", "1", "--follow"]).success().says("landed as");
}

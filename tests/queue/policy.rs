//! Which policy is in force, and files as people save them.

use crate::support::{GATE, TestRepo};

#[test]
fn a_branch_cannot_weaken_its_own_gate() {
    let repo = TestRepo::new();
    let branch = repo.branch("sly").write(".land.toml", "[gate]\ncommand = 'true'\n").write("a.txt", "BAD");
    repo.save(".land.toml", "[gate]\ncommand = 'true'\n");
    branch.land(["enqueue", "--wait"]).exits(3).says("differs from the policy in force");
}

#[test]
fn a_misspelt_key_names_its_line_and_the_nearest_key() {
    let repo = TestRepo::plain(&[]);
    repo.save(".land.toml", "# Our policy\n[gate]\ncommand = 'true'\ntimout = '5m'\n");
    repo.land(["init"]).exits(2).says("line 4").says("`timout`").says("the nearest is `timeout`");
}

#[test]
fn wrong_values_name_their_cause() {
    let repo = TestRepo::plain(&[]);
    let oversized = format!("#{}", "x".repeat(1024 * 1024));
    for (lines, cause) in [
        ("timeout = 'soon'", "is not a duration"),
        ("timeout = 30", "needs quotes and a unit"),
        ("slots = 0", "line 3"),
        ("setup = ''", "the command is empty"),
        ("setup = “npm ci”", "straight quotes"),
        ("retries\u{a0}= 2", "non-breaking space"),
        ("may_modify = ['../up']", "inside the repository"),
        ("[train]\nstrategy = 'octopus'", "`rebase`, `squash`, `merge`"),
        ("[[gate.checks]]\nname = 'gate'\ncommand = 'true'", "used twice"),
        (&oversized, "1 MiB"),
    ] {
        repo.save(".land.toml", format!("[gate]\ncommand = 'true'\n{lines}\n"));
        repo.land(["init"]).exits(2).says(cause);
    }
    repo.save(".land.toml", "[gate]\nframework = 'jest'\n[[gate.checks]]\nname = 'web'\ncommand = 'true'");
    repo.land(["init"]).exits(2).says("belong to `gate.command`");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "staging = \"next\"\n[gate]\ncommand = \"\"\"\ntrue\ntrue\"\"\"\ntimeout = \"90s\"\n";
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let repo = TestRepo::plain(&[]);
    let read = |bytes: &[u8]| {
        repo.save(".land.toml", bytes);
        repo.json(["init", "--no-hooks"])
    };
    let expected = read(clean.as_bytes());
    for variant in [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        utf16(&clean.replace('\n', "\r\n")),
        clean.replace('"', "'").replace("[gate]", "\t[ gate ] # the tests").into_bytes(),
        clean.replace("90s", "1h30m").into_bytes(),
        clean.replace("90s", "10 min").trim_end().into(),
    ] {
        assert_eq!(read(&variant), expected, "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn a_broken_policy_on_main_is_mended_by_the_override_file_or_a_commit() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("waiting", "")]));
    repo.commit_file(".land.toml", "[gate\n");
    repo.land(["run"]).exits(2).says("land/config.toml");
    repo.land(["wait"]).exits(4).says("line 1");
    repo.save(".git/land/config.toml", format!("[gate]\n{GATE}\n"));
    repo.land(["wait"]).success();

    repo.wait_for_runner_to_end();
    std::fs::remove_file(repo.path(".git/land/config.toml")).unwrap();
    repo.commit_file(".land.toml", format!("[gate]\n{GATE}\n"));
    repo.branch("later").write("a.txt", "a").land(["enqueue", "--wait"]).success();
}

#[test]
fn a_changed_policy_is_tried_at_once() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    repo.hold_gate();
    let runner = repo.spawn(["run"]);
    repo.wait_for_gate(1);
    repo.save(".git/land/new.toml", "[gate]\ncommand = 'true'\n");
    std::fs::rename(repo.path(".git/land/new.toml"), repo.path(".git/land/config.toml")).unwrap();
    runner.finish().success();
    assert_eq!(repo.landed(), ["topic"]);
}

#[test]
fn a_value_of_the_wrong_kind_is_named_in_plain_words_with_its_file() {
    let repo = TestRepo::new();
    for (keys, words) in [
        ("gate.slots = 0", "a whole number, 1 or more"),
        ("gate.retries = -1", "a whole number, 0 or more"),
        ("gate.launcher = 'env'", "a list in square brackets"),
        ("push_staging = 'yes'", "true or false"),
        ("gate = 'make'", "a table of keys"),
        ("staging = 'main'", "the same branch"),
    ] {
        repo.save(".git/land/config.toml", keys);
        repo.land(["run"]).exits(2).says(words).says("land/config.toml");
    }
}

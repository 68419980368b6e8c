//! What agents do with the tools.

use serde_json::{Value, json};

use super::client::Client;
use crate::support::TestRepo;

fn kinds(reply: &Value) -> Vec<&str> {
    reply["notices"].as_array().unwrap().iter().map(|notice| notice["kind"].as_str().unwrap()).collect()
}

#[test]
fn two_agents_take_turns_at_one_file_through_one_server() {
    let repo = TestRepo::new();
    let (ann, bob) = (repo.branch("ann"), repo.branch("bob"));
    let mut client = Client::connect(&ann);
    let mut as_bob = {
        let mut client = Client::connect(&repo);
        let worktree = bob.root.clone();
        move |tool: &str, mut arguments: Value| {
            arguments["worktree"] = json!(worktree);
            client.call(tool, arguments)
        }
    };
    let readme = json!({"scopes": ["README"], "intent": "reword it"});
    assert_eq!(client.call("claim", readme.clone())["claims"][0]["agent"], "ann");
    let refused = as_bob("claim", readme.clone());
    assert_eq!((&refused["ok"], &refused["holders"][0]["intent"]), (&json!(false), &json!("reword it")));
    assert_eq!(as_bob("check", json!({"scopes": ["README"]}))["holders"][0]["agent"], "ann");
    assert_eq!(as_bob("status", json!({}))["claims"][0]["scope"], "README");

    ann.write("README", "Ann's.\n");
    repo.hold_gate();
    client.call("enqueue_land", json!({"summary": "Reword", "meta": {"task": "7"}}));
    repo.release_gate();
    let landed = client.call("land_status", json!({"wait": true}));
    assert_eq!(
        (&landed["entries"][0]["state"], &landed["entries"][0]["meta"]["task"]),
        (&json!("landed"), &json!("7"))
    );
    assert_eq!(kinds(&landed), ["landed"]);
    assert!(kinds(&client.call("status", json!({}))).is_empty(), "a notice is delivered once");

    assert_eq!(kinds(&as_bob("sync", json!({}))), ["claim_freed"]);
    assert_eq!(bob.read("README"), "Ann's.\n");
    assert_eq!(as_bob("claim", readme)["ok"], true);
    assert_eq!(as_bob("release", json!({}))["released"][0]["scope"], "README");
}

#[test]
fn a_call_about_a_path_in_a_worktree_acts_as_that_worktree() {
    let repo = TestRepo::new();
    let (ann, bob) = (repo.branch("ann").write("a", "BAD"), repo.branch("bob"));
    let mut client = Client::connect(&repo);
    let claim = |scopes: Value| json!({"scopes": scopes, "intent": "reword it"});
    let granted = client.call("claim", claim(json!([ann.path("README"), "docs/**"])));
    assert_eq!([&granted["claims"][0]["agent"], &granted["claims"][1]["scope"]], ["ann", "docs/**"]);
    ann.write("README", "Ann's.\n").land(["check", "README"]).success();
    assert_eq!(client.call("claim", claim(json!(["../worktrees/bob/README"])))["holders"][0]["agent"], "ann");
    assert_eq!(client.call("claim", claim(json!(["../worktrees/bob/new/file"])))["claims"][0]["scope"], "new/file");
    assert_eq!(client.call("claim", claim(json!(["own"])))["claims"][0]["agent"], "repo");
    assert_eq!(client.error_of("claim", claim(json!([ann.path("x"), bob.path("y")]))), "bad_arguments");
    let named = client.call("claim", json!({"scopes": [ann.path("z")], "intent": "mine", "worktree": bob.root}));
    assert_eq!(named["claims"][0]["agent"], "bob");
    let mut outside = Client::connect(&repo.at(".."));
    assert_eq!(outside.call("release", json!({"scopes": [bob.path("z")]}))["released"][0]["agent"], "bob");

    ann.enqueue();
    repo.land(["run"]).success();
    assert!(kinds(&client.call("check", json!({"scopes": [ann.path("README")]}))).is_empty());
    assert_eq!(kinds(&client.call("extend", json!({"scopes": [ann.path("README")]}))), ["rejected"]);
}

#[test]
fn conflicts_findings_and_rejections_are_ordinary_results() {
    let repo = TestRepo::new();
    let (ann, bob) = (repo.branch("ann").write("a.txt", "BAD"), repo.branch("bob"));
    bob.save("a.txt", "fine");
    let (mut as_ann, mut as_bob) = (Client::connect(&ann), Client::connect(&bob));
    assert_eq!(as_bob.call("radar", json!({}))["conflicts"][0]["files"], json!(["a.txt"]));

    as_bob.call("report_intent", json!({"scopes": ["symbol:parse=extend"], "intent": "add a flag"}));
    let reported = as_ann.call("report_intent", json!({"scopes": ["symbol:parse=remove"], "intent": "drop it"}));
    assert_eq!(reported["findings"][0]["severity"], "high");
    assert_eq!(as_ann.call("enqueue_land", json!({}))["ok"], false);
    as_ann.call("report_intent", json!({"resolves": reported["findings"][0]["id"], "intent": "I keep it"}));

    let id = as_ann.call("enqueue_land", json!({}))["entries"][0]["id"].clone();
    let rejected = as_bob.call("land_status", json!({"id": id, "wait": true}));
    assert_eq!((&rejected["error"]["code"], &rejected["entries"][0]["reason"]), (&json!("rejected"), &json!("gate")));
}

#[test]
fn a_large_reply_is_cut_and_says_so() {
    let repo = TestRepo::new();
    let mut client = Client::connect(&repo.branch("one"));
    let scopes: Vec<String> = (0..200).map(|number| format!("src/{number}.rs")).collect();
    let claimed = client.call("claim", json!({"scopes": scopes, "intent": "why ".repeat(1000)}));
    let status = client.call("status", json!({}));
    for reply in [&claimed, &status] {
        assert!(reply["truncated"] == true && reply["claims"][0]["scope"].is_string());
        assert!(reply.to_string().len() < 25_000);
    }
    assert_eq!(status["claim_count"], 200);
}

#[test]
fn notices_that_do_not_fit_wait_for_the_next_call() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches((0..11).map(|number| (format!("b{number}"), "fine"))));
    repo.land(["run"]).success();
    let mut client = Client::connect(&repo);
    assert_eq!([(); 3].map(|()| kinds(&client.call("status", json!({}))).len()), [8, 3, 0]);
}

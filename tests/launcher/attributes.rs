//! A warm slot holds the same bytes as a fresh checkout, whatever `.gitattributes` says.

use crate::support::{Place, TestRepo};

#[test]
fn changed_attributes_rewrite_files_that_did_not_change() {
    // An old time keeps git from looking at the file again of its own accord.
    let gate = "command = 'touch -t 200001010000 docs/a.txt; test $(wc -c <docs/a.txt) -eq 2'";
    let repo = TestRepo::with_policy(&format!("[gate]\n{gate}"));
    let branch = repo.branch("feature").write("docs/a.txt", "a\n");
    branch.land(["try"]).success();
    branch.write("docs/.gitattributes", "*.txt eol=crlf\n").land(["try"]).exits(3).says("exited with status 1");
    branch.write("docs/.gitattributes", "").land(["try"]).success();
}

fn commit_against_attributes(place: &Place) {
    place.commit_file("run.bat", "one\r\ntwo\r\n");
    place.commit_file(".gitattributes", "*.bat text eol=crlf\n");
}

#[test]
fn a_file_that_git_always_calls_modified_is_not_the_gates_doing() {
    let repo = TestRepo::with_policy("[gate]\ncommand = 'touch run.bat lib/run.bat; . ./extra'");
    let lib = Place::new(&repo.sandbox, "lib");
    lib.git(["init", "--quiet"]);
    commit_against_attributes(&lib);
    let branch = repo.branch("feature");
    branch.git(["submodule", "--quiet", "add", lib.root.to_str().unwrap(), "lib"]);
    branch.commit_all("Add lib");
    commit_against_attributes(&branch);
    branch.write("extra", "true").land(["try"]).success();
    branch.write("extra", "echo three >>run.bat").land(["try"]).exits(3).says("gate.may_modify: run.bat");
    branch.write("extra", "chmod +x run.bat").land(["try"]).exits(3).says("gate.may_modify: run.bat");
}

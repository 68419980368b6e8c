//! `worktree.copy`, in slots and in new worktrees.

use std::os::unix::fs::symlink;

use super::{is_green, project};
use crate::support::TestRepo;

const HAS_LINKS: &str = r#"test -L deps/tool && test -L deps/run && grep -q tool deps/tool/run && test -L deps/nowhere &&
    test "$(cd deps/absolute && pwd -P)" = "$(pwd -P)/deps/store" &&
    grep -q outside deps/outside && grep -q secret .env && test -e deps/clone/.git/HEAD"#;

fn with_links(more: &str) -> TestRepo {
    let policy = format!("[worktree]\ncopy = ['deps', '.env']\n[gate]\ncommand = '''{HAS_LINKS}'''\n{more}");
    let repo = project(&policy, &[(".gitignore", "deps\n.env*\n")]);
    repo.save("deps/store/tool/run", "tool");
    repo.save(".env.local", "secret");
    repo.sandbox.write("outside", "outside");
    repo.git(["init", "--quiet", "deps/clone"]);
    for (link, target) in [
        ("deps/tool", "store/tool"),
        ("deps/run", "tool/run"),
        ("deps/nowhere", "missing"),
        ("deps/outside", "../../outside"),
        (".env", ".env.local"),
    ] {
        symlink(target, repo.path(link)).unwrap();
    }
    symlink(repo.path("deps/store"), repo.path("deps/absolute")).unwrap();
    repo
}

#[test]
fn links_lead_to_the_same_things_in_a_slot_on_a_worker_and_in_a_new_worktree() {
    assert!(is_green(&with_links("launcher = ['env']\nsend_copies = true"), "far", "true"));
    let repo = with_links("");
    assert!(is_green(&repo, "near", "true"));
    let worktree = repo.at(repo.json(["worktree", "add", "new"])["path"].as_str().unwrap());
    assert!(worktree.command("sh", ["-c", HAS_LINKS]).status().unwrap().success());
}

#[test]
fn a_copy_is_written_again_only_when_it_differs_and_nothing_else_stays_beside_it() {
    let policy = r#"worktree.copy = ['deps']
        gate.command = '''echo $(ls deps) $(cat deps/edited) $(find deps/same -newer .gitignore) >"$SANDBOX/seen"
            touch -t 200001010000 deps/same; echo gate >deps/edited; touch deps/litter'''"#;
    let repo = project(policy, &[(".gitignore", "deps\n")]);
    for name in ["same", "edited", "gone"] {
        repo.save(&format!("deps/{name}"), "user\n");
    }
    assert!(is_green(&repo, "first", "true"));
    std::fs::remove_file(repo.path("deps/gone")).unwrap();
    assert!(is_green(&repo, "second", "true"));
    assert_eq!(repo.sandbox.read("seen"), "edited same user\n");
}

#[test]
fn a_folder_may_have_more_names_than_fit_on_a_command_line() {
    let policy = "worktree.copy = ['deps']\ngate.command = 'test $(find deps -type f | wc -l) -eq 4000'";
    let repo = project(policy, &[(".gitignore", "deps\n")]);
    let folder = format!("deps/{}", format!("{}/", "d".repeat(200)).repeat(3));
    for number in 0..4000 {
        repo.save(&format!("{folder}{number}"), "");
    }
    assert!(is_green(&repo, "topic", "true"));
}

//! What a fixer does beyond its repair stays in its checkout.

use super::{FIX, MEND, bad_branch, fates, playing, with_fixer};
use crate::support::TestRepo;

#[test]
fn a_careless_fixer_changes_nothing_of_the_users() {
    let careless = "git stash pop || true
        git checkout -q HEAD -- README
        git config user.name Fixer
        git tag fixer && git branch -D spare
        git checkout -q -B bad && git update-ref refs/heads/main HEAD
        if git push origin HEAD:refs/heads/pushed; then exit 1; fi
        git gc --quiet --prune=now";
    let script = format!("{careless}\n{MEND}\ngit commit -qam 'Mend it'; touch .git/index.lock");
    let repo = playing(&script, TestRepo::with_settings(&format!("setup = 'git config core.hooksPath .husky'\n{FIX}")));
    repo.git(["init", "--quiet", "--bare", "../remote"]);
    repo.git(["remote", "add", "origin", "../remote"]);
    repo.git(["branch", "spare"]);
    repo.save("README", "precious");
    repo.git(["stash", "--quiet"]);
    bad_branch(&repo, "bad").enqueue();
    let state = || {
        let refs = repo.git(["for-each-ref"]);
        let refs = refs.lines().filter(|line| !line.contains("refs/land/") && !line.ends_with("/staging"));
        (Vec::from_iter(refs.map(str::to_owned)), repo.read(".git/config"), repo.git(["worktree", "list"]))
    };
    let before = state();
    repo.land(["run"]).success();
    assert_eq!(repo.staged_subjects(), ["Write bad.txt", "Mend it"]);
    assert_eq!(state(), before);
    assert_eq!(repo.at("../remote").git(["for-each-ref"]), "");
}

#[test]
fn a_fixer_can_neither_enqueue_nor_approve() {
    let script = r#"
        git switch -qc mine
        for place in . "$SANDBOX/worktrees/spare"; do
            land -C "$place" --json enqueue >>"$SANDBOX/said" || true
        done
        land -C "$SANDBOX/repo" --json review spare --approve >>"$SANDBOX/said" || true
        test ! -e .git/land"#;
    let repo = with_fixer(&format!("{script}\n{MEND}"), "");
    repo.branch("spare").write("spare", "");
    bad_branch(&repo, "bad").enqueue();
    repo.land(["run"]).success();
    assert_eq!(fates(&repo), ["bad rejected", "bad landed"]);
    assert_eq!(repo.sandbox.read("said").matches("\"inside_fixer\"").count(), 3);
}

#[test]
fn the_fixer_has_what_the_gate_has_and_none_of_that_lands() {
    let gate = "setup = 'touch installed'\nenv = { COLOUR = 'red' }\n[worktree]\ncopy = ['.env']";
    let script = format!("test -e installed; test -e .env; test $COLOUR = red; echo other >.gitignore\n{MEND}");
    let repo = playing(&script, TestRepo::with_settings(&format!("{gate}\n{FIX}")));
    repo.commit_file(".gitignore", ".env\n");
    repo.save(".env", "secret");
    bad_branch(&repo, "bad").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.git(["diff", "--name-only", "main", "staging"]), ".gitignore\nbad.txt");
}

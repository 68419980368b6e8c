//! Blame under a gate that tests only what has changed.

use crate::support::TestRepo;

/// Its gate runs the usual one if `git diff RANGE` lists a file of `api`, and needs each listed file to exist.
fn testing_only_what_changed(range: &str) -> TestRepo {
    let repo = TestRepo::plain(&[]);
    repo.commit_file("api/old.txt", "1");
    let script = format!(
        "for file in $(git diff --name-only {range} -- api); do test -e \"$file\" && sh \"$SANDBOX/gate.sh\" || exit 1; done"
    );
    repo.sandbox.write("affected.sh", script);
    repo.managed("[gate]\ncommand = 'sh \"$SANDBOX/affected.sh\"'\n[train]\nmax_cars = 1")
}

#[test]
fn an_outage_of_one_package_blames_nobody_even_while_another_passes() {
    for (range, file) in [("$LAND_BASE HEAD", "api/old.txt"), ("$LAND_BASE...HEAD", "api/deep/new.txt")] {
        let repo = testing_only_what_changed(range);
        repo.branch("first").write("web/first.txt", "").enqueue();
        repo.branch("api").write(file, "2").enqueue();
        repo.branch("web").write("web/page.txt", "").enqueue();
        repo.sandbox.write("outage", "");
        repo.land(["run"]).exits(4).says("base_red");
        assert_eq!((repo.in_state("queued"), repo.landed().len()), (vec!["api".into()], 2), "{range}");
        repo.sandbox.remove("outage");
        repo.land(["run"]).success();
        assert_eq!(repo.entry("api")["state"], "landed");
    }
}

#[test]
fn a_bad_new_file_is_still_rejected() {
    let repo = testing_only_what_changed("$LAND_BASE...HEAD");
    repo.branch("bad").write("api/new.txt", "BAD").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.rejected(), ["bad"]);
}

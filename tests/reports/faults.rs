//! A report that cannot be believed is no result, and changes no verdict.

use super::{CART, names, project};

/// `gate` runs the suite, spoils its report, and exits as the suite did.
fn is_no_result(gate: &str, cause: &str) {
    let repo = project(gate);
    repo.branch("first").write("first.txt", "fine").enqueue();
    repo.branch("bad").write("a/cart.tests", CART.replace("three", "BAD")).enqueue();
    repo.branch("last").write("last.txt", "fine").enqueue();
    let run = repo.land(["run"]).success();
    assert_eq!(run.stderr.matches(cause).count(), 1, "{}", run.stderr);
    assert_eq!(repo.landed(), ["first", "last"]);
    assert!(names(&repo.entry("bad")["failed_tests"]).is_empty());
    assert!(names(&repo.entry("last")["lost_tests"]).is_empty());
}

fn spoiling(command: &str) -> String {
    format!("command = 'sh suite.sh; status=$?; {command}; exit $status'\nrerun = 'sh suite.sh'")
}

#[test]
fn a_missing_report() {
    is_no_result(&spoiling("rm $LAND_REPORT"), "it wrote no report");
}

#[test]
fn a_report_that_is_cut_short() {
    is_no_result(&spoiling("truncate -s -8 $LAND_REPORT"), "is cut short");
}

#[test]
fn a_malformed_report() {
    is_no_result(&spoiling(r#"echo "<html></html>" >$LAND_REPORT"#), "is malformed");
}

#[test]
fn a_report_that_is_too_large() {
    is_no_result(&spoiling("truncate -s 65M $LAND_REPORT"), "over the limit of 64 MiB");
}

#[test]
fn a_stale_report() {
    let gate = spoiling("mv $LAND_REPORT old.xml; touch -t 202001010000 old.xml");
    is_no_result(&format!("{gate}\nreport = ['*.xml']"), "older than the run");
}

#[test]
fn reports_in_the_tree_are_read_unless_they_were_there_before() {
    let repo = project("command = 'mkdir -p out/x; LAND_REPORT=out/x/new.xml sh suite.sh'\nreport = ['out/**/*.xml']");
    let committed = "<testsuite><testcase name='ancient'><failure/></testcase></testsuite>";
    repo.branch("bad").write("out/old.xml", committed).write("a/cart.tests", CART.replace("three", "BAD")).enqueue();
    repo.land(["run"]).success();
    assert_eq!(names(&repo.entry("bad")["failed_tests"]), ["a/cart.tests::total"]);
}

#[test]
fn other_xml_beside_a_report_spoils_nothing() {
    let gate = spoiling(r#"mv $LAND_REPORT tests.xml; echo "<coverage/>" | tee a.xml >z.xml"#);
    let repo = project(&format!("{gate}\nreport = ['*.xml']"));
    repo.branch("bad").write("a/cart.tests", CART.replace("three", "BAD")).enqueue();
    repo.land(["run"]).success();
    assert_eq!(names(&repo.entry("bad")["failed_tests"]), ["a/cart.tests::total"]);
}

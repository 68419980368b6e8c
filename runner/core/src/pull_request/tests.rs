use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn commit(digit: u8) -> CommitId {
    CommitId::parse(&digit.to_string().repeat(40)).unwrap()
}

fn forge_ref(number: u64, tip: u8) -> ForgeRef {
    ForgeRef::parse(&format!("refs/pull/{number}/head"), &commit(tip)).unwrap()
}

/// A request whose head is commit 1, pushed while the forge had `earlier`.
fn request(url: Option<&str>, earlier: &[ForgeRef]) -> PullRequest {
    let head = commit(1);
    PullRequest {
        id: 1,
        branch: "batch".into(),
        first: Proposal {
            earlier: EarlierRequests::before_pushing(&head, earlier),
            head: head.clone(),
            staging: head.clone(),
            base: None,
            entries: Vec::new(),
            checks: Vec::new(),
            was_received: false,
        },
        updates: Vec::new(),
        opening: Opening::Done,
        url: url.map(str::to_owned),
        seen: Sighting { head, forge_ref: None, main: None, doubt: None },
        proposed_at: Timestamp(0),
        looked_at: Timestamp(0),
    }
}

#[test]
fn a_request_is_known_by_its_head_or_its_address() {
    let refs = [forge_ref(3, 7), forge_ref(4, 8), forge_ref(5, 9)];
    let number = |url, branch_tip: Option<u8>| {
        request(url, &refs[..1]).find_among(&refs, branch_tip.map(commit).as_ref()).map(|found| found.number)
    };
    assert_eq!(number(Some("https://forge.example/a/b/pull/4"), None), Some(4));
    assert_eq!(number(Some("https://forge.example/a/b/pull/4"), Some(9)), Some(5));
    // It is older than the push, so that address is of another repository.
    assert_eq!(number(Some("https://forge.example/c/d/pull/3"), None), None);
    assert_eq!(number(None, None), None);
}

#[test]
fn a_closed_request_with_the_same_head_is_not_ours() {
    let refs = [forge_ref(3, 1), forge_ref(4, 1)];
    let again = request(None, &refs[..1]);
    assert_eq!(again.find_among(&refs[..1], Some(&commit(1))), None);
    assert_eq!(again.find_among(&refs, None), Some(&refs[1]));
}

#[test]
fn each_forge_has_its_own_name_for_the_ref() {
    let number = |name| ForgeRef::parse(name, &commit(1)).map(|found| found.number);
    assert_eq!(["refs/merge-requests/7/head", "refs/pull-requests/7/from"].map(number), [Some(7); 2]);
    assert_eq!(["refs/pull/7/merge", "refs/heads/refs/pull/7/head", "refs/pull/x/head"].map(number), [None; 3]);
}

#[test]
fn the_last_address_is_found_in_any_output() {
    let url = "https://forge.example/a/b/pull/12";
    for output in [
        format!("See https://forge.example/help first.\r\n{url}\r\n"),
        format!("{{\"html_url\":\"{url}\",\"state\":\"open\"}}"),
        format!("\u{1b}[32m{url}\u{1b}[0m"),
        format!("Opened it ({url})."),
        format!("\u{1b}]8;;{url}\u{1b}\\#12\u{1b}]8;;\u{1b}\\"),
    ] {
        assert_eq!(last_url(&output), Some(url), "{output:?}");
    }
    assert_eq!(last_url("done"), None);
}

#[test]
fn looks_grow_rarer_with_age() {
    let wait = |age: i64| {
        let request = PullRequest { looked_at: Timestamp(age * 1000), ..request(None, &[]) };
        request.next_look().since(request.looked_at).as_secs()
    };
    assert_eq!([0, 600, 86_400].map(wait), [5, 60, 300]);
}

/// The entry adds `b` and `c` after an earlier one's `a`, and a colleague has added `x` on main.
fn changelog(merged: &str) -> FileHistory<'_> {
    FileHistory {
        before: b"a\n",
        after: b"a\nb\nc\n",
        proposed: b"a\nb\nc\nd\n",
        on_main: b"x\n",
        merged: merged.as_bytes(),
    }
}

#[test]
fn an_entry_is_traced_among_its_neighbours_lines() {
    let trace = |merged| changelog(merged).trace().unwrap();
    assert_eq!(trace("x\na\nb\r\n  c\n"), Trace::Whole);
    assert_eq!(trace("x\na\nb\nC\nd\n"), Trace::Part);
    assert_eq!(trace("x\na\nB and C\nd\n"), Trace::Rewritten);
    assert_eq!(trace("x\na\nd\n"), Trace::Gone);
    assert_eq!(trace("A heading\nx\na\nd\n"), Trace::Gone);
    assert_eq!(["x\nb\n", "x\na\n"].map(|merged| changelog(merged).has_most_additions()), [true, false]);
}

#[test]
fn a_line_that_is_put_back_undoes_its_removal() {
    let removal =
        |merged| FileHistory { before: b"a\nb\n", after: b"a\n", proposed: b"a\n", on_main: b"a\nb\n", merged };
    assert_eq!([removal(b"a\nb\n").trace(), removal(b"A\n").trace()], [Some(Trace::Gone), Some(Trace::Whole)]);
}

#[test]
fn an_entry_is_out_only_if_nothing_of_it_is_left() {
    use Trace::{Gone, Part, Rewritten, Whole};
    let cases: [&[Trace]; 6] = [&[], &[Whole], &[Rewritten], &[Whole, Gone], &[Part, Gone], &[Rewritten, Gone]];
    assert_eq!(
        cases.map(Fate::of),
        [Fate::Shipped, Fate::Shipped, Fate::Edited, Fate::Edited, Fate::Edited, Fate::TakenOut]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_file_that_is_merged_as_proposed_has_the_whole_entry(texts in prop::array::uniform4("[ab}\n]{0,12}")) {
        let [before, after, proposed, on_main] = texts.each_ref().map(String::as_bytes);
        let trace = FileHistory { before, after, proposed, on_main, merged: proposed }.trace();
        prop_assert!(matches!(trace, None | Some(Trace::Whole)));
        let trace = FileHistory { before, after, proposed, on_main, merged: before }.trace();
        prop_assert!(matches!(trace, None | Some(Trace::Gone)));
    }

    #[test]
    fn an_address_is_a_piece_of_the_output(output in "(https?://|[a-zé/.\"\u{1b} \n]){0,20}") {
        if let Some(url) = last_url(&output) {
            prop_assert!(url.starts_with("http") && output.contains(url) && !url.contains(char::is_whitespace));
        }
    }
}

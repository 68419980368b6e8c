use land_runner::config::Globs;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::coordination::named::Named;

fn overlap(one: &str, other: &str) -> bool {
    Pattern::parse(one).unwrap().overlaps(&Pattern::parse(other).unwrap())
}

#[test]
fn patterns_overlap_when_some_path_matches_both() {
    for (one, other, expected) in [
        ("src/a.rs", "src/a.rs", true),
        ("src/a.rs", "src/a.rsx", false),
        ("src", "src/deep/a.rs", true),
        ("src/**", "src2/a.rs", false),
        ("src/*.rs", "src/deep/a.rs", false),
        ("src/*", "src/deep/*.rs", true),
        ("src/**/*.rs", "src/a.rs", true),
        ("src/**/*.rs", "src/a.ts", false),
        ("**/*.rs", "**/*.ts", false),
        ("**/*.rs", "docs/**", true),
        ("**/*.rs", "Makefile", false),
        ("src/auth*", "src/*_test.rs", true),
        ("*.d", "conf.d/site", true),
        ("file[0-4]", "file[5-9]", false),
        ("file[0-5]", "file[!0-4]", true),
        ("{src,docs}/a", "docs/a", true),
        ("{src,docs}/a", "web/a", false),
        ("app/[id]/page.tsx", r"app/\[id\]/page.tsx", true),
        (r"app/\[id\]/page.tsx", "app/i/page.tsx", false),
    ] {
        assert_eq!(overlap(one, other), expected, "{one} and {other}");
    }
}

#[test]
fn braces_are_bounded() {
    assert!(Pattern::parse(&"{a,b}".repeat(6)).is_ok());
    assert!(Pattern::parse(&"{a,b}".repeat(200)).is_err());
}

fn glob() -> impl Strategy<Value = String> {
    let name = prop_oneof![1 => r"\*\*", 5 => r"([ab]|\?|\[ab\]|\[!a\]|\{a,bb\})?\*?[ab]", 1 => r"[ab]?\*"];
    prop::collection::vec(name, 1..4).prop_map(|names| names.join("/"))
}

const PATH: &str = "[ab]{1,2}(/[ab]{1,2}){0,2}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_file_is_covered_as_the_policy_would_match_it(glob in glob(), path in PATH) {
        prop_assume!(!glob.ends_with("/**"), "here that covers the folder's own name too");
        let expected = Globs::new(vec![glob.clone()]).unwrap().matches(&path);
        prop_assert_eq!(Pattern::parse(&glob).unwrap().covers(&path), expected);
        prop_assert!(!expected || overlap(&glob, &path));
    }

    #[test]
    fn no_overlap_is_missed(one in glob(), other in glob(), paths in prop::collection::vec(PATH, 40)) {
        let matcher = |glob: &str| globset::GlobBuilder::new(glob).literal_separator(true).build().unwrap().compile_matcher();
        let (ours, theirs) = (matcher(&one), matcher(&other));
        prop_assert_eq!(overlap(&one, &other), overlap(&other, &one));
        prop_assert!(overlap(&one, &other) || !paths.iter().any(|path| ours.is_match(path) && theirs.is_match(path)));
    }

    /// The store finds rivals by their anchors alone.
    #[test]
    fn overlapping_patterns_have_nested_anchors(one in glob(), other in prop_oneof![glob(), PATH]) {
        let [ours, theirs] = [&one, &other].map(|glob| std::path::PathBuf::from(Pattern::parse(glob).unwrap().anchor()));
        prop_assert!(!overlap(&one, &other) || ours.starts_with(&theirs) || theirs.starts_with(&ours));
    }

    #[test]
    fn any_name_can_be_escaped_and_any_text_parsed(name in r"[a*?\[\]{},!\\^é-]{1,24}") {
        let escaped = Pattern::parse(&escape(&name)).unwrap();
        prop_assert!(escaped.is_literal() && escaped.covers(&name));
        prop_assert_eq!(escaped.anchor(), name.clone());
        prop_assert!(Pattern::parse(&name).map_or(true, |pattern| pattern.alternatives.len() <= MOST_ALTERNATIVES + 1));
    }

    #[test]
    fn a_named_scope_reads_back_as_it_is_shown(text in r"(symbol|API|x)?:?[a:=./ é]{0,8}(=read|=REMOVE|=x)?") {
        if let Ok(named) = Named::parse(&text) {
            prop_assert_eq!(Named::parse(&named.to_string()).unwrap(), named);
        }
    }
}

//! Whatever is typed into a policy gives its meaning or an error, and never a panic.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::parse::LARGEST_FILE;
use super::{Globs, parse};
use crate::clock::{Timestamp, brief, parse_duration};

const POLICY: &str = "staging = \"next\" # é\n[gate]\ncommand = \"make\"\ntimeout = \"90s\"\nmay_modify = [\"*.snap\"]\n\
                      [[gate.checks]]\nname = \"web\"\ncommand = [\"npm\", \"test\"]\n[claims]\nhot = { a = [\"b\"] }\n";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_duration_means_the_same_in_every_spelling(
        (hours, minutes, seconds) in (0..100_u64, 0..100_u64, 0..10_000_u64),
        units in prop::sample::select(vec![["h", "m", "s"], ["H", "M", "S"], ["hr", "min", "sec"], ["hours", "minutes", "seconds"]]),
        gap in "( |\u{a0})?",
    ) {
        let [h, m, s] = units;
        let text = format!("{gap}{hours}{gap}{h}{gap}{minutes}{gap}{m}{gap}{seconds}{gap}{s}{gap}");
        prop_assert_eq!(parse_duration(&text), Ok(Duration::from_secs(hours * 3600 + minutes * 60 + seconds)));
    }

    #[test]
    fn any_text_is_a_usable_duration_or_is_refused_with_the_accepted_forms(text in "[0-9]{0,22}[ .-]?[0-9]{0,12}[a-zé]{0,3}|\\PC{0,12}") {
        match parse_duration(&text) {
            Ok(duration) => {
                prop_assert_eq!(Timestamp(0).plus(duration).since(Timestamp(0)).as_secs(), duration.as_secs());
                prop_assert!(!brief(duration).is_empty());
            }
            Err(message) => prop_assert!(message.contains("1h30m")),
        }
    }

    #[test]
    fn a_damaged_policy_is_read_or_refused_by_name(at in 0..POLICY.len(), cut in 0..8_usize, noise in prop::collection::vec(any::<u8>(), 0..4)) {
        let mut bytes = POLICY.as_bytes().to_vec();
        bytes.splice(at..(at + cut).min(POLICY.len()), noise);
        if let Err(error) = parse(&bytes, "the-file") {
            let message = error.to_string();
            prop_assert!(message.starts_with("the-file, line ") || message.contains("UTF-8"), "{}", error);
        }
    }

    #[test]
    fn no_accepted_glob_leaves_the_repository(pattern in r"[a./*?\[\]{},!\\ ]{0,10}") {
        if Globs::new(vec![pattern.clone()]).is_ok() {
            prop_assert!(!pattern.trim().split('/').any(|part| part == ".."));
        }
    }
}

#[test]
fn the_limit_on_a_file_is_exactly_one_mib() {
    assert!(parse(&vec![b'\n'; LARGEST_FILE], "file").is_ok());
    assert!(parse(&vec![b'\n'; LARGEST_FILE + 1], "file").is_err());
}

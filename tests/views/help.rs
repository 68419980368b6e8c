//! `land --help` and `land completions`.

use std::collections::BTreeSet;

use crate::support::{Place, Sandbox};

#[test]
fn every_command_is_in_a_group_of_the_help_and_has_examples() {
    let nowhere = Place::new(&Sandbox::new(), "no-repository");
    let help = nowhere.land(["--help"]).success().says("Land work:").says("--json").stdout;
    let groups = help.split("Options").next().unwrap();
    let listed: BTreeSet<&str> = groups.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();

    // Fish's script is drawn from the parser by other code than the help is.
    let script = nowhere.land(["completions", "fish"]).success().stdout;
    let offers = script.lines().filter(|line| line.contains("needs_command\" -f -a"));
    let known: BTreeSet<&str> =
        offers.filter_map(|line| line.split('"').nth(3)).filter(|name| *name != "help").collect();
    assert_eq!(listed, known);
    assert!(listed.contains("enqueue") && !help.contains("Other commands"), "{help}");
    for command in listed {
        nowhere.land([command, "--help"]).success().says("Example");
    }
}

#[test]
fn completions_are_for_known_shells_only() {
    let nowhere = Place::new(&Sandbox::new(), "no-repository");
    assert!(nowhere.json(["completions", "zsh"])["script"].as_str().unwrap().starts_with("#compdef land"));
    nowhere.land_json(["completions", "tcsh"]).fails_with(2, "usage");
}

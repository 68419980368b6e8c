//! The command reference is the parser's own help, and the manual's links lead somewhere.

use super::ledger::{in_checkout, is_blessing};
use crate::support::{Place, Sandbox};

const INTRODUCTION: &str = "# Commands

This page is generated from the parser; `LAND_BLESS=1 cargo test --workspace compat` rewrites it.
[The queue](queue.md#exit-statuses-and-json) explains exit statuses and JSON.
";

/// Each command as it is typed after `land`, with its help. The first is `land` itself.
pub fn help_pages() -> Vec<(String, String)> {
    let place = Place::new(&Sandbox::new(), "nowhere");
    let (mut pending, mut pages) = (vec![String::new()], Vec::new());
    while let Some(command) = pending.pop() {
        let help = place.land(command.split_whitespace().chain(["--help"])).success().stdout;
        let lists_commands = |section: &&str| match command.is_empty() {
            true => !["Usage", "Options", "Examples"].iter().any(|heading| section.starts_with(heading)),
            false => section.starts_with("Commands:"),
        };
        let lines = help.split("\n\n").filter(lists_commands).flat_map(str::lines);
        let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let names: Vec<&str> = names.filter(|name| !["", "help"].contains(name)).collect();
        pending.extend(names.iter().rev().map(|name| format!("{command} {name}").trim().to_owned()));
        pages.push((command, help));
    }
    pages
}

#[test]
fn the_command_reference_is_up_to_date() {
    let section = |(command, help): (String, String)| {
        let own: Vec<&str> = help.trim_end().split("\n\n").filter(|part| !part.starts_with("Every command:")).collect();
        let text = own.join("\n\n").lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        format!("\n## {}\n\n```text\n{text}\n```\n", format!("land {command}").trim_end())
    };
    let reference = INTRODUCTION.to_owned() + &help_pages().into_iter().map(section).collect::<String>();
    let path = in_checkout("docs/commands.md");
    if is_blessing() {
        std::fs::write(&path, &reference).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == reference, "rewrite docs/commands.md with LAND_BLESS=1");
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let pages = std::fs::read_dir(in_checkout("docs")).unwrap().map(|entry| entry.unwrap().path());
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for page in pages.chain([in_checkout("README.md")]).filter(|path| path.extension().is_some_and(|it| it == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in
            text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains("://"))
        {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
            let is_there =
                target.exists() && (wanted.is_empty() || std::fs::read_to_string(&target).is_ok_and(has_heading));
            assert!(is_there, "{} links to {link}", page.display());
        }
    }
}

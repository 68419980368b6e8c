//! Showing a page in the user's browser.

use std::process::{Command, Stdio};

use land_runner::{os, process};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// Runs `$BROWSER`, or else the system's opener, and waits for it: a browser may stay for hours.
/// The error says why no page was shown.
pub fn open_browser(url: &str) -> Result<(), String> {
    let chosen = std::env::var("BROWSER").ok().and_then(|browser| shlex::split(&browser)).unwrap_or_default();
    let (program, flags) = chosen.split_first().map_or((OPENER, &[][..]), |(program, flags)| (program, flags));
    let mut command = Command::new(program);
    command.args(flags).arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a group of its own, so that Ctrl-C ends the server and not the browser.
    os::start_in_own_group(&mut command);
    match process::spawn(&mut command).and_then(|mut child| child.wait()) {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{program} {}", process::describe(status))),
        Err(cause) => Err(format!("cannot start {program}: {cause}")),
    }
}

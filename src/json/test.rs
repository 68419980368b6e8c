//! Single tests in JSON.

use land_runner::model;
use land_runner::text::shorten;
use schemars::JsonSchema;
use serde::Serialize;

/// A test that failed.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FailedTest {
    pub name: String,
    pub message: String,
    /// The shell command that runs it alone, from the root of a checkout.
    pub command: Option<String>,
}

impl FailedTest {
    /// The name, the start of the message and the command, in a few short lines.
    pub fn in_brief(&self) -> String {
        const LINES: usize = 4;
        const LONGEST_LINE: usize = 200;
        // A command that is cut would be wrong, so a longer one is left to `--json`.
        const LONGEST_COMMAND: usize = 600;
        let mut lines = vec![shorten(&self.name, LONGEST_LINE).replace('\n', " ")];
        let message = self.message.lines().filter(|line| !line.trim().is_empty()).take(LINES);
        lines.extend(message.map(|line| format!("  {}", shorten(line, LONGEST_LINE))));
        let command = self.command.iter().filter(|command| command.len() <= LONGEST_COMMAND);
        lines.extend(command.map(|command| format!("  run: {command}")));
        lines.join("\n")
    }
}

impl From<model::FailedTest> for FailedTest {
    fn from(model::FailedTest { name, message, command }: model::FailedTest) -> Self {
        Self { name: name.to_string(), message, command }
    }
}

/// A test that passed without an entry, and is skipped or gone with it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct LostTest {
    pub name: String,
    /// The report calls it skipped. Otherwise the report lacks it.
    pub skipped: bool,
}

impl From<model::LostTest> for LostTest {
    fn from(test: model::LostTest) -> Self {
        Self { name: test.name.to_string(), skipped: test.is_skipped }
    }
}

//! All that reaches a terminal passes here, so that nobody's text can steer it.

use std::borrow::Cow;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use land_runner::model::BranchName;
use land_runner::project::targets::hint_for_target;
use land_runner::text::quote;

use crate::error::Error;
use crate::problem::{Kind, Problem};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Quiet,
    Good,
    Bad,
    Warning,
    Active,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Quiet => Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
            Self::Warning => AnsiColor::Yellow.on_default(),
            Self::Active => AnsiColor::Cyan.on_default(),
        }
    }
}

/// Control characters, and the marks that reorder text.
fn steers(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, spell: fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    text.chars().map(|c| if steers(c) { spell(c) } else { c.into() }).collect::<String>().into()
}

/// The text with every character that could steer a terminal spelled out. Lines and tabs stay.
pub fn clean(text: &str) -> Cow<'_, str> {
    escape(text, |c| c.escape_default().collect())
}

/// Collects output and writes it in one piece when dropped. A closed pipe is no error.
pub struct Screen {
    text: String,
    is_stderr: bool,
    /// The target that the next steps are about, unless that is the default one.
    target: Option<BranchName>,
}

impl Screen {
    /// For results.
    pub fn out() -> Self {
        Self { text: String::new(), is_stderr: false, target: None }
    }

    /// For progress and advice.
    pub fn err() -> Self {
        Self { text: String::new(), is_stderr: true, target: None }
    }

    /// Makes each next step name this target.
    pub fn about(mut self, target: Option<&BranchName>) -> Self {
        self.target = target.cloned();
        self
    }

    pub fn toned(&mut self, tone: Tone, text: impl AsRef<str>) -> &mut Self {
        let style = tone.style();
        self.text += &format!("{style}{}{style:#}", clean(text.as_ref()));
        self
    }

    pub fn text(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.toned(Tone::Plain, text)
    }

    /// Ends the line.
    pub fn end(&mut self) {
        self.text.push('\n');
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.text(text).end();
    }

    /// Evidence, set in below the line that it belongs to.
    pub fn indented(&mut self, text: impl AsRef<str>) {
        text.as_ref().lines().for_each(|line| self.line(format!("    {line}")));
    }

    pub fn next_step(&mut self, hint: impl AsRef<str>) {
        let named = self.target.as_ref().map(|main| hint_for_target(hint.as_ref(), &quote(main)));
        self.toned(Tone::Strong, "  next: ").line(named.as_deref().unwrap_or(hint.as_ref()));
    }

    pub fn problem(&mut self, error: &Error) {
        let problem = Problem::from(error);
        match problem.kind {
            Kind::Internal | Kind::Usage => self.toned(Tone::Bad, "error: "),
            Kind::Refused => self.toned(Tone::Bad, "✗ "),
            Kind::Pending => self.toned(Tone::Warning, "… "),
        };
        let (first, rest) = problem.message.split_once('\n').unwrap_or((&problem.message, ""));
        self.line(first);
        self.indented(rest.strip_prefix("    ").unwrap_or(rest));
        self.next_step(&problem.hint);
    }

    /// One object on one line.
    pub fn json(&mut self, value: &impl serde::Serialize) {
        let json = serde_json::to_string(value).unwrap_or_default();
        self.text += &escape(&json, |c| format!("\\u{:04x}", u32::from(c)));
        self.end();
    }

    /// Writes what has been collected. `false` once nobody is reading.
    pub fn flush(&mut self) -> bool {
        let text = std::mem::take(&mut self.text);
        let write = |stream: &mut dyn Write| stream.write_all(text.as_bytes()).and_then(|()| stream.flush()).is_ok();
        if self.is_stderr { write(&mut anstream::stderr().lock()) } else { write(&mut anstream::stdout().lock()) }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.flush();
    }
}

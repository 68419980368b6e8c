//! Lines and columns that fit a terminal, whatever the text in them.

use std::time::Duration;

use land_runner::clock::{Timestamp, WallClock, brief};
use land_runner::model::{Purpose, RunResult};
use land_runner::text::count;
use terminal_size::{Height, Width};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::cli::{Screen, Tone, clean};
use crate::json::Run;

const NARROWEST: usize = 40;
const WIDEST: usize = 120;

/// Columns and rows. Away from a terminal: `COLUMNS` or 80, and no limit.
pub fn screen_size() -> (usize, usize) {
    let (columns, rows) = match terminal_size::terminal_size_of(std::io::stdout()) {
        Some((Width(columns), Height(rows))) => (columns.into(), rows.into()),
        None => (std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).unwrap_or(80), usize::MAX),
    };
    (columns.clamp(NARROWEST, WIDEST), rows)
}

#[derive(Clone, Default, PartialEq)]
pub struct Line(Vec<(Tone, String)>);

impl Line {
    pub fn of(tone: Tone, text: impl AsRef<str>) -> Self {
        Self::default().and(tone, text)
    }

    pub fn and(mut self, tone: Tone, text: impl AsRef<str>) -> Self {
        self.0.push((tone, one_line(text.as_ref())));
        self
    }

    /// Adds the text, cut or padded to `width`, and a gap.
    pub fn column(self, tone: Tone, text: impl AsRef<str>, width: usize) -> Self {
        let text = cut(&one_line(text.as_ref()), width);
        let padding = " ".repeat(width.saturating_sub(text.width()) + 2);
        self.and(tone, text).and(Tone::Plain, padding)
    }

    /// Cut to `room`, and without spaces at its end.
    pub fn fit(mut self, mut room: usize) -> Self {
        while self.0.pop_if(|(_, text)| text.trim().is_empty()).is_some() {}
        for (_, text) in &mut self.0 {
            *text = cut(text, room);
            room = room.saturating_sub(text.width());
        }
        self
    }

    pub fn print(&self, out: &mut Screen) {
        self.0.iter().fold(out, |out, (tone, text)| out.toned(*tone, text)).end();
    }
}

fn one_line(text: &str) -> String {
    clean(text).replace(['\n', '\t'], " ")
}

/// The widest of the texts, but no more than `most`.
pub fn widest<'a>(texts: impl Iterator<Item = &'a str>, most: usize) -> usize {
    texts.map(|text| one_line(text).width()).max().unwrap_or_default().min(most)
}

fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or_default();
        used < width
    };
    text.chars().take_while(fits).chain((width > 0).then_some('…')).collect()
}

/// Breaks between words only, so that a path or a command can still be copied.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in clean(text).lines() {
        let mut line = String::new();
        for word in paragraph.split_inclusive(' ') {
            if !line.trim().is_empty() && line.width() + word.trim_end().width() > width {
                lines.push(std::mem::take(&mut line).trim_end().to_owned());
            }
            line += word;
        }
        lines.push(line);
    }
    lines
}

/// In its largest unit alone: `12s`, `3m`, `2h`.
pub fn roughly(duration: Duration) -> String {
    brief(duration.max(Duration::from_secs(1))).split(' ').next().unwrap_or_default().to_owned()
}

pub fn ago(time: Timestamp) -> String {
    format!("{} ago", roughly(time.elapsed()))
}

/// What a run is for, in a few words.
pub fn errand(run: &Run) -> String {
    let cars = count(run.entries.len(), "car");
    match run.purpose {
        Purpose::Train => format!("a train of {cars}"),
        Purpose::Search => format!("a search with {cars}"),
        Purpose::Hint => format!("{cars}, on a red log's hint"),
        Purpose::Retry => format!("{cars}, once more"),
        Purpose::Control => "staging alone, as a control".into(),
        Purpose::Sync => "staging with main's new commits".into(),
        Purpose::Rescue => format!("{cars}, as a fix for staging"),
        Purpose::Regenerate if run.entries.is_empty() => "regenerating files".into(),
        Purpose::Regenerate => format!("regenerating files for {cars}"),
        Purpose::OwnHead => "the branch as it was written".into(),
        Purpose::LostTests => "to see which tests pass before the train".into(),
        Purpose::Probe if run.entries.is_empty() && run.commit != run.base => "a probe for lost tests".into(),
        Purpose::Probe if run.entries.is_empty() => "a probe of staging".into(),
        Purpose::Probe => format!("a probe of {cars}"),
        Purpose::Why => "for land show --why".into(),
        purpose => format!("for land {purpose}"),
    }
}

pub fn tone_of(result: RunResult) -> Tone {
    match result {
        RunResult::Running => Tone::Active,
        RunResult::Green => Tone::Good,
        RunResult::Red => Tone::Bad,
        RunResult::Abandoned | RunResult::Unavailable => Tone::Quiet,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_column_has_its_width_whatever_is_in_it(text in "[a-z 語é🚂\u{301}\x1b\n\t]{0,30}", width in 0..25_usize) {
            let Line(parts) = Line::default().column(Tone::Plain, text, width);
            prop_assert_eq!(parts.iter().map(|(_, text)| text.width()).sum::<usize>(), width + 2);
        }

        #[test]
        fn wrapping_keeps_every_word_and_overflows_only_for_one(text in "[a-z語 \n]{0,80}", width in 1..30_usize) {
            let lines = wrap(&text, width);
            prop_assert!(lines.iter().flat_map(|line| line.split_whitespace()).eq(text.split_whitespace()));
            prop_assert!(lines.iter().all(|line| line.trim_end().width() <= width || line.split_whitespace().count() == 1));
        }
    }
}

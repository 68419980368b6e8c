//! Reading the clock, and reading and writing durations.

use std::path::Path;
use std::time::{Duration, SystemTime};

pub use land_core::time::Timestamp;

/// The ways to get a [`Timestamp`] from the machine, which `land-core` must not ask.
pub trait WallClock: Sized {
    /// The present time.
    fn now() -> Self;

    /// When the file was last written, if it exists.
    fn modified(path: &Path) -> Option<Self>;

    /// How long ago this time was.
    fn elapsed(self) -> Duration;
}

impl WallClock for Timestamp {
    fn now() -> Self {
        SystemTime::now().into()
    }

    fn modified(path: &Path) -> Option<Self> {
        std::fs::metadata(path).and_then(|metadata| metadata.modified()).ok().map(Self::from)
    }

    fn elapsed(self) -> Duration {
        Self::now().since(self)
    }
}

/// Parses `90s`, `1h30m` or `10 min`. The error names the accepted forms.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
    let advice = "write it like 90s, 10m, 1h30m or \"10 min\"";
    // Lower case, because `10M` would otherwise mean ten months.
    match humantime::parse_duration(text.to_lowercase().replace('\u{a0}', " ").trim()) {
        Ok(duration) if duration <= LONGEST => Ok(duration),
        Ok(_) => Err(format!("{text:?} is longer than ten years; {advice}")),
        Err(_) => Err(format!("{text:?} is not a duration; {advice}")),
    }
}

/// Like `parse_duration`, for a flag, where a bare number counts seconds.
pub fn parse_timeout(text: &str) -> Result<Duration, String> {
    text.parse::<u32>().map(|seconds| Duration::from_secs(seconds.into())).or_else(|_| parse_duration(text))
}

/// A duration for people: `0.4s`, `12s`, `3m 20s`, `2h 5m`, `3d 4h`.
pub fn brief(duration: Duration) -> String {
    let pair = |big: u64, big_unit: char, small: u64, small_unit: char| match small {
        0 => format!("{big}{big_unit}"),
        _ => format!("{big}{big_unit} {small}{small_unit}"),
    };
    match duration.as_secs() {
        0 => format!("0.{}s", duration.subsec_millis() / 100),
        s @ 1..60 => format!("{s}s"),
        s @ 60..3600 => pair(s / 60, 'm', s % 60, 's'),
        s @ 3600..86400 => pair(s / 3600, 'h', s % 3600 / 60, 'm'),
        s => pair(s / 86400, 'd', s % 86400 / 3600, 'h'),
    }
}

/// How long `land` keeps what nobody uses: logs, cached greens, slots, workers' caches, and commits that did not land.
pub(crate) const RETENTION: Duration = Duration::from_secs(14 * 24 * 3600);

//! Wall-clock time, stored as milliseconds and shown as RFC 3339.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// 9999-12-31, the last day that RFC 3339 can spell.
const LATEST_MILLIS: i64 = 253_402_214_400_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Timestamp(pub i64);

impl Timestamp {
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    /// When the file was last written, if it exists.
    pub fn modified(path: &Path) -> Option<Self> {
        std::fs::metadata(path).and_then(|metadata| metadata.modified()).ok().map(Self::from)
    }

    /// Zero when `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }

    pub fn elapsed(self) -> Duration {
        Self::now().since(self)
    }

    #[must_use]
    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(millis(duration)).min(LATEST_MILLIS))
    }

    #[must_use]
    pub fn minus(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(millis(duration)))
    }
}

fn millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(millis(time.duration_since(UNIX_EPOCH).unwrap_or_default()))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = UNIX_EPOCH + Self(self.0.min(LATEST_MILLIS)).since(Self(0));
        humantime::format_rfc3339_millis(time).fmt(f)
    }
}

impl serde::Serialize for Timestamp {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl schemars::JsonSchema for Timestamp {
    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "format": "date-time"})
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

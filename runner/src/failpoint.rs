//! Places between two durable effects where tests end or stop the process.
//!
//! `LAND_FAILPOINT=NAME:kill`, `NAME:stop` or `NAME:panic`, with an optional `:N` for the Nth visit.
//! `LAND_FAILPOINT_TRACE=FILE` lists every visit. Release builds hold none of this.

#[cfg(not(debug_assertions))]
#[inline(always)]
pub(crate) fn reach(_name: &'static str) {}

#[cfg(debug_assertions)]
pub(crate) fn reach(name: &'static str) {
    use std::io::Write;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use crate::os::{Signal, raise};

    static VISITS: AtomicUsize = AtomicUsize::new(0);

    if let Some(path) = std::env::var_os("LAND_FAILPOINT_TRACE")
        && let Ok(mut trace) = std::fs::File::options().create(true).append(true).open(path)
    {
        let _ = trace.write_all(format!("{name}\n").as_bytes());
    }
    let setting = std::env::var("LAND_FAILPOINT").unwrap_or_default();
    let mut parts = setting.split(':');
    if parts.next() != Some(name) {
        return;
    }
    let action = parts.next();
    let wanted_visit = parts.next().and_then(|n| n.parse().ok()).unwrap_or(1);
    if VISITS.fetch_add(1, Ordering::SeqCst) + 1 == wanted_visit {
        assert!(action != Some("panic"), "LAND_FAILPOINT asks for a panic at {name}");
        raise(if action == Some("stop") { Signal::SIGSTOP } else { Signal::SIGKILL });
    }
}

/// `LAND_FIRST_RETRY` sets how soon a pause is tried again, so that a test can hurry that or put it off.
pub(crate) fn first_retry() -> Option<std::time::Duration> {
    crate::clock::parse_duration(&std::env::var("LAND_FIRST_RETRY").ok().filter(|_| cfg!(debug_assertions))?).ok()
}

/// Lets the chaos run show that its checker notices a missing fence.
pub(crate) fn fence_removed() -> bool {
    cfg!(debug_assertions) && std::env::var("LAND_FAILPOINT").is_ok_and(|name| name == "no-fence")
}

//! The lease, crashes, supervision and the build lock.

mod beside;
mod build_lock;
mod crashes;
mod housekeeping;
mod lease;
mod machine;
mod orphans;
mod supervision;
mod syncs;

use crate::support::{Background, TestRepo, wait_until};

/// A runner that stops or kills itself at a fail point: `NAME:stop` or `NAME:kill[:N]`.
fn runner_failing_at(repo: &TestRepo, point: &str) -> Background {
    Background::start(repo.command("land", ["run"]).env("LAND_FAILPOINT", point))
}

fn wait_until_stopped(process: &Background) {
    use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
    let pid = nix::unistd::Pid::from_raw(process.pid().try_into().unwrap());
    wait_until("it has stopped", || match waitpid(pid, Some(WaitPidFlag::WUNTRACED | WaitPidFlag::WNOHANG)).unwrap() {
        WaitStatus::StillAlive => false,
        status => matches!(status, WaitStatus::Stopped(..)) || panic!("{status:?}: {}", process.stderr()),
    });
}

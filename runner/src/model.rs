//! The types of `land-core` that the runner and the binary pass around, under one path.

pub use land_core::entry::{Entry, EntryRef, EntryState, LandedAs, Landing, Rejection, Standing};
pub use land_core::event::{BranchMoved, EventData, QueueEvent};
pub use land_core::hold::Hold;
pub use land_core::id::{CommitId, EntryId, RunId, TargetId, TreeId};
pub use land_core::name::{AgentName, BranchName, CheckName, GateDigest};
pub use land_core::pause::Pause;
pub use land_core::pull_request::{OVERDUE_AFTER, Opening, PullRequest};
pub use land_core::repair::{FixRun, FixState, Outage};
pub use land_core::review::Review;
pub use land_core::run::{FailedCheck, Run, RunEnd, RunOutcome};
pub use land_core::target::Target;
pub use land_core::test_result::{FailedTest, LostTest, TestName, TestOutcome, TestResults};
pub use land_core::word::{
    Doubt, FixResult, PauseReason, Purpose, Reason, RunResult, Shipping, State, Strategy, WaitingFor,
};

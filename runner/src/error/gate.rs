//! Failures to run a gate, here or through a launcher.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytesize::ByteSize;

use super::Error;
use super::after;
use crate::clock::brief;
use crate::text::shorten;
use crate::text::some_of;

/// A gate or a command that regenerates files could not run.
#[derive(Debug, Clone, thiserror::Error)]
pub enum GateError {
    #[error("{slot} has lost its .git")]
    SlotLostGit { slot: PathBuf },
    #[error("the slot's .git leads elsewhere")]
    SlotLeadsElsewhere,
    #[error("the process that watched over the command ended before it")]
    SupervisorLost,
    #[error("the machine slept, or its clock jumped, during each of {runs} attempts")]
    KeepsSleeping { runs: u32 },
    #[error("the gate could not run: {cause}")]
    Unavailable { cause: String },
    /// It names no figure that changes, so that the pause stays the same pause.
    #[error("the disk of {folder} is nearly full, so nobody is blamed: the gate needs {} free", ByteSize(*.wanted))]
    DiskNearlyFull { folder: PathBuf, wanted: u64 },
    #[error("a conflict in generated files cannot be settled now, and nobody is blamed: {failure}")]
    CannotRegenerate { failure: String },
}

/// A gate on another machine gave no verdict.
#[derive(Debug, Clone, thiserror::Error)]
pub enum LauncherError {
    #[error("cannot start {program}: {cause}")]
    CannotStart {
        program: PathBuf,
        #[source]
        cause: Arc<io::Error>,
    },
    #[error("the launcher has no pipes")]
    NoPipes,
    #[error("no worker answered")]
    NoWorker,
    #[error("the worker is {theirs}, and this is {ours}; install the same version on both")]
    OtherWorkerVersion { theirs: String, ours: &'static str },
    #[error("the runner is {theirs}, and this is {ours}")]
    OtherRunnerVersion { theirs: String, ours: &'static str },
    #[error("the other end does not speak as land does")]
    OutOfTurn,
    #[error("the worker's verdict is about another tree or another gate")]
    WrongVerdict,
    #[error("the worker gave up: {}", shorten(.cause, 2000))]
    WorkerGaveUp { cause: String },
    #[error("the job was ended by a signal")]
    Signalled,
    #[error("the run was ended early")]
    EndedEarly,
    #[error("it was told to stop")]
    Stopped,
    #[error("nothing has come through for {}", brief(*.patience))]
    Silent { patience: Duration },
    #[error("the job's description is over 16 MiB")]
    JobTooLarge,
    #[error("{cause}")]
    CannotEncode {
        #[source]
        cause: Arc<serde_json::Error>,
    },
    #[error("{depot} is no longer a repository")]
    DepotLost { depot: PathBuf },
    #[error("its repository is damaged, and will be made anew")]
    DepotDamaged,
    #[error("a copied file lies behind a copied link")]
    CopyBehindLink,
    #[error("git-lfs is not installed there, and these files need it: {}", some_of(.paths))]
    NoLfs { paths: Vec<String> },
    #[error("the runner's copy of the LFS file {path} is damaged")]
    DamagedLfsFile { path: String },
    #[error("git pack-objects {ending}: {complaint}")]
    CannotPack { ending: String, complaint: String },
    #[error("git index-pack failed: {complaint}")]
    CannotUnpack { complaint: String },
    #[error("the stream ended before a verdict")]
    StreamEnded,
    #[error("the stream was cut")]
    StreamCut,
    #[error("the stream is garbled; the launcher must start one worker and pass its bytes unchanged")]
    StreamGarbled,
    #[error("the stream goes through a terminal; take -t, --tty or --pty out of gate.launcher")]
    StreamThroughTerminal,
    #[error("the verdict does not count")]
    VerdictDoesNotCount,
    #[error("{cause}{}{}", after("; the launcher ", .launcher_ending), in_brackets(.last_lines))]
    AttemptFailed {
        #[source]
        cause: Box<Error>,
        launcher_ending: Option<String>,
        last_lines: Vec<String>,
    },
}

fn in_brackets(lines: &[String]) -> String {
    if lines.is_empty() { String::new() } else { format!(" ({})", shorten(&lines.join(" / "), 600)) }
}

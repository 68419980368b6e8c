//! Finding conflicts before anyone enqueues.

use land_runner::text::quote;
use schemars::JsonSchema;
use serde::Serialize;

use crate::coordination::radar::{Sweep, sweep};
use crate::error::{CoordinationError, Error, Result};
use crate::ops::{Caller, Reply};

#[derive(Serialize, JsonSchema)]
pub struct Radar {
    #[serde(flatten)]
    pub sweep: Sweep,
    #[serde(skip)]
    hint: String,
}

impl Reply for Radar {
    fn problem(&self) -> Option<Error> {
        let conflicts = &self.sweep.conflicts;
        (!conflicts.is_empty())
            .then(|| Error::from(CoordinationError::Conflicts { pairs: conflicts.len(), next_step: self.hint.clone() }))
    }
}

pub fn radar(caller: &Caller) -> Result<Radar> {
    let (repo, loaded) = (&caller.project.repo, caller.policy()?);
    let sweep = sweep(&caller.project)?;
    let own = if sweep.conflicts.is_empty() { None } else { repo.current_branch()? };
    let rival = sweep.conflicts.iter().find_map(|pair| match &pair.between {
        [one, other] | [other, one] if Some(one) == own.as_ref() => Some(other),
        _ => None,
    });
    let hint = match rival {
        Some(rival) if loaded.policy.is_branch_of_a_target(rival) => {
            "land sync, and settle the conflict while it is small".into()
        }
        Some(rival) => {
            format!("build on what {rival} has committed, now or once it has: land sync --onto {}", quote(rival))
        }
        None => "in one worktree of each pair: land sync --onto THE-OTHER-BRANCH".into(),
    };
    Ok(Radar { sweep, hint })
}

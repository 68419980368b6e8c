//! The agents' work: the entries asked for, and more for as long as faults are still owed.

use std::vec::IntoIter;

use anyhow::Result;

use super::pace::Pace;
use super::{MAIN, Options, STABLE, Target};
use crate::support::Sandbox;

/// A run that needs more than this is not finding its victims.
const SPARE_ENTRIES_FOR_A_FAULT: usize = 10;

/// One commit to land. Its name is its subject, and the stem of the one file that it adds.
#[derive(Clone)]
pub struct Change {
    pub name: String,
    pub is_bad: bool,
    pub(super) target: Target,
}

pub enum Task {
    Land(Change),
    Cancel(Change),
    Supersede(Change, Change),
}

pub struct Backlog {
    planned: IntoIter<Task>,
    spare: IntoIter<Task>,
}

impl Backlog {
    /// Makes every branch now, since a fault may later hit any git of the sandbox.
    pub fn prepare(sandbox: &Sandbox, options: &Options) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(options.seed);
        let end = options.entries + options.faults * SPARE_ENTRIES_FOR_A_FAULT;
        let planned = tasks(sandbox, options, 0..options.entries, &mut random)?.into_iter();
        Ok(Self { planned, spare: tasks(sandbox, options, options.entries..end, &mut random)?.into_iter() })
    }

    pub fn next_task(&mut self, pace: &Pace) -> Option<Task> {
        self.planned.next().or_else(|| if pace.owes_faults() { self.spare.next() } else { None })
    }
}

fn tasks(
    sandbox: &Sandbox,
    options: &Options,
    numbers: std::ops::Range<usize>,
    random: &mut fastrand::Rng,
) -> Result<Vec<Task>> {
    let target_of = |n: usize| if n % 9 < 6 { MAIN } else { STABLE };
    let changes: Vec<_> = numbers
        .map(|n| Change { name: format!("change-{n}"), is_bad: random.u8(..20) == 0, target: target_of(n) })
        .collect();
    // Every other bad change is one that only a messy gate's leftovers would let through.
    let mut bad_endings = if options.messy_gates { ["stale", "bad"] } else { ["bad", "bad"] }.into_iter().cycle();
    let mut file = |change: &Change| {
        let ending = if change.is_bad { bad_endings.next().unwrap_or("bad") } else { "txt" };
        format!("{}.{ending}", change.name)
    };
    for target in [MAIN, STABLE] {
        let own = changes.iter().filter(|change| change.target == target);
        sandbox
            .commit(own.map(|change| (change.name.clone(), vec![(file(change), String::new())])), Some(target.main))?;
    }
    let (mut changes, mut tasks) = (changes.into_iter().peekable(), Vec::new());
    while let Some(change) = changes.next() {
        let roll = random.u8(..10);
        tasks.push(match (roll, changes.next_if(|newer| roll == 1 && newer.target == change.target)) {
            (0, _) => Task::Cancel(change),
            (_, Some(newer)) => Task::Supersede(change, newer),
            _ => Task::Land(change),
        });
    }
    Ok(tasks)
}

//! Other ways to work a queue. They reject a branch on its first red alone, with no retry.

use std::collections::VecDeque;

use super::{Branch, Day};

/// One run for each branch. With several slots, each is gated on top of those ahead as if they were
/// good, and a red at the head restarts every run behind it.
pub(super) fn serial(branches: &[Branch], slots: usize) -> Day {
    let mut day = Day { settled: Vec::new(), runs: 0 };
    // When the runs of the first few unsettled branches end.
    let (mut running, mut now) = (VecDeque::<f64>::new(), 0.0_f64);
    while let Some(head) = branches.get(day.settled.len()) {
        while let Some(next) = branches.get(day.settled.len() + running.len())
            && running.len() < slots
            && running.front().is_none_or(|&end| next.arrives < end)
        {
            running.push_back(now.max(next.arrives) + 1.0);
            day.runs += 1;
        }
        now = running.pop_front().unwrap_or(now);
        day.settled.push(now);
        if head.is_bad {
            running.clear();
        }
    }
    day
}

/// Gates all that waits as one batch. A red batch is cut in two, and each half is a batch in turn.
pub(super) fn halving(branches: &[Branch], largest: usize) -> Day {
    let (mut day, mut now) = (Day { settled: Vec::new(), runs: 0 }, 0.0_f64);
    while let rest @ [first, ..] = &branches[day.settled.len()..] {
        now = now.max(first.arrives);
        let mut batches = vec![&rest[..rest.partition_point(|branch| branch.arrives <= now).min(largest)]];
        while let Some(batch) = batches.pop() {
            now += 1.0;
            day.runs += 1;
            if batch.len() > 1 && batch.iter().any(|branch| branch.is_bad) {
                let (front, back) = batch.split_at(batch.len() / 2);
                batches.extend([back, front]);
            } else {
                day.settled.extend(batch.iter().map(|_| now));
            }
        }
    }
    day
}

#[cfg(test)]
mod tests {
    use super::*;

    fn backlog_with_second_bad() -> Vec<Branch> {
        (0..4).map(|n| Branch { arrives: 0.0, is_bad: n == 1 }).collect()
    }

    #[test]
    fn a_red_restarts_the_runs_behind_it() {
        let (alone, wide) = (serial(&backlog_with_second_bad(), 1), serial(&backlog_with_second_bad(), 4));
        assert_eq!((alone.settled, alone.runs), (vec![1.0, 2.0, 3.0, 4.0], 4));
        assert_eq!((wide.settled, wide.runs), (vec![1.0, 1.0, 2.0, 2.0], 6));
    }

    #[test]
    fn a_red_batch_is_halved_down_to_the_culprit() {
        let day = halving(&backlog_with_second_bad(), 64);
        assert_eq!((day.settled, day.runs), (vec![3.0, 4.0, 5.0, 5.0], 5));
    }
}

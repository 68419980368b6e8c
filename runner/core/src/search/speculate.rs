//! Spends a free slot on the run that is most likely to be needed.

use super::step::Position;
use crate::experiment::Experiment;
use crate::id::EntryId;

/// A run less likely than this to matter is not worth a slot that the next arrival could use.
const MIN_CHANCE: f64 = 0.04;

/// One way in which the runs under way may turn out.
struct Future<'a> {
    chance: f64,
    landed: Vec<EntryId>,
    position: Position<'a>,
}

/// Plays the search forward, likeliest verdicts first, to the first run that is not under way.
pub(super) fn most_needed(position: Position<'_>, running: &[&[EntryId]]) -> Option<Experiment> {
    let mut futures = vec![Future { chance: 1.0, landed: Vec::new(), position }];
    loop {
        let likeliest = (0..futures.len()).max_by(|&a, &b| futures[a].chance.total_cmp(&futures[b].chance))?;
        let Future { chance, landed, position } = futures.swap_remove(likeliest);
        let Some(mut wanted) = position.next() else { continue };

        // A run under way that is nearly as good stands in for the ideal one.
        let stand_in = running
            .iter()
            .filter_map(|cars| cars.strip_prefix(landed.as_slice()))
            .filter(|cars| *cars == wanted.cars || position.is_informative(cars))
            .min_by_key(|cars| (*cars != wanted.cars, cars.len().abs_diff(wanted.cars.len())));
        let Some(cars) = stand_in else {
            wanted.cars.splice(..0, landed);
            return Some(wanted);
        };
        wanted.cars = cars.to_vec();
        let green = position.chance_of_green(&wanted);
        futures.push(Future {
            chance: chance * (1.0 - green),
            landed: landed.clone(),
            position: position.after_red(cars),
        });
        futures.push(Future {
            chance: chance * green,
            landed: [&landed, cars].concat(),
            position: position.after_green(cars),
        });
        futures.retain(|future| future.chance >= MIN_CHANCE);
    }
}

//! When a disk is too full for a gate's red to mean anything.

const MIB: u64 = 1 << 20;

/// A disk's space, in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Space {
    pub free: u64,
    pub size: u64,
}

impl Space {
    /// What has to be free. It is a share of a small disk, so that a small `tmpfs` is not always too full.
    pub fn reserve(self) -> u64 {
        (self.size / 50).min(256 * MIB)
    }

    pub fn is_nearly_full(self) -> bool {
        self.free < self.reserve()
    }

    /// Whether a run that uses all this up is itself at fault, like a test that writes without end.
    pub fn is_plenty(self) -> bool {
        self.free >= self.plenty()
    }

    /// What has to be free before another try, now that a run has used all this up.
    pub fn worth_another_try(self) -> u64 {
        (self.free + self.reserve()).min(self.plenty())
    }

    fn plenty(self) -> u64 {
        (self.size / 2).min(16 * 1024 * MIB)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mebibytes(free: u64, size: u64) -> Space {
        Space { free: free * MIB, size: size * MIB }
    }

    #[test]
    fn only_a_disk_with_little_left_by_any_measure_is_nearly_full() {
        for (free, size) in [(255, 500_000), (1, 64), (0, 8)] {
            assert!(mebibytes(free, size).is_nearly_full(), "{free} of {size}");
        }
        // Some file systems give no size at all.
        for (free, size) in [(256, 4_000_000), (2, 64), (1, 8), (0, 0)] {
            assert!(!mebibytes(free, size).is_nearly_full(), "{free} of {size}");
        }
    }

    #[test]
    fn another_try_asks_for_more_room_but_never_for_more_than_plenty() {
        assert_eq!(mebibytes(1000, 500_000).worth_another_try(), 1256 * MIB);
        let almost = mebibytes(16_300, 500_000);
        assert!(!almost.is_plenty() && Space { free: almost.worth_another_try(), ..almost }.is_plenty());
        assert_eq!(almost.worth_another_try(), 16_384 * MIB);
    }
}

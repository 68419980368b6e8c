//! The ids of git objects and of rows in the store.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! object_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[schemars(inline, description = "")]
        pub struct $name(String);

        impl $name {
            /// Reads a full SHA-1 or SHA-256 id. Anything else gives `None`.
            pub fn parse(hex: &str) -> Option<Self> {
                let hex = hex.trim();
                let is_valid = matches!(hex.len(), 40 | 64) && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
                is_valid.then(|| Self(hex.to_ascii_lowercase()))
            }

            /// Makes the id from the raw bytes of a hash.
            pub fn from_bytes(hash: &[u8]) -> Self {
                let digits = hash.iter().flat_map(|byte| [byte >> 4, byte & 15]);
                Self(digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect())
            }

            /// The whole id, in hexadecimal.
            pub fn as_str(&self) -> &str {
                &self.0
            }

            /// The first ten digits, for messages.
            pub fn short(&self) -> &str {
                self.0.get(..10).unwrap_or(&self.0)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

macro_rules! row_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[schemars(inline, description = "")]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

object_id!(
    /// The id of a git commit.
    CommitId
);
object_id!(
    /// The id of a git tree.
    TreeId
);
row_id!(
    /// The number of an entry, which users see as `#7`.
    EntryId
);
row_id!(
    /// The number of a gate run.
    RunId
);
row_id!(
    /// The number of a target in the store.
    TargetId
);

impl Default for TargetId {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl TargetId {
    /// The target whose branches the policy's `main` and `staging` name.
    pub const DEFAULT: Self = Self(1);
}

//! Binding and reading our own types in SQL.
//!
//! Most of them belong to `land-core`, which must not depend on SQLite, so they cannot have rusqlite's traits.

use std::borrow::Cow;

use land_core::name::{AgentName, BranchName, CheckName, GateDigest};
use land_core::word::{Doubt, FixResult, Shipping};
use rusqlite::RowIndex;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, Value, ValueRef};

use crate::clock::Timestamp;
use crate::model::{
    CommitId, EntryId, PauseReason, Purpose, Reason, RunId, RunResult, State, TargetId, TreeId, WaitingFor,
};

/// A value that a statement can be given.
pub trait Bind {
    fn value(&self) -> Value;
}

/// A value that a column can hold.
pub trait Column: Sized {
    fn read(value: ValueRef<'_>) -> FromSqlResult<Self>;
}

/// The parameters of one statement: a tuple or an array of values.
pub trait Params {
    fn values(&self) -> Vec<Value>;
}

/// One row of a result.
pub struct Row<'a>(pub(super) &'a rusqlite::Row<'a>);

impl Row<'_> {
    /// The column with this name or position.
    pub fn get<T: Column>(&self, column: impl RowIndex) -> rusqlite::Result<T> {
        struct Read<T>(T);
        impl<T: Column> FromSql for Read<T> {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                T::read(value).map(Self)
            }
        }
        self.0.get(column).map(|Read(value)| value)
    }
}

/// Stores a type as the simpler one that `$write` gives. `$read` gives `None` for a value that the type cannot have.
macro_rules! stored_as {
    ($stored:ty: $($name:ty),+ => $write:expr, $read:expr) => {$(
        impl Bind for $name {
            fn value(&self) -> Value {
                let write: fn(&Self) -> $stored = $write;
                write(self).into()
            }
        }

        impl Column for $name {
            fn read(value: ValueRef<'_>) -> FromSqlResult<Self> {
                let read: fn($stored) -> Option<Self> = $read;
                read(<$stored>::column_result(value)?).ok_or(FromSqlError::InvalidType)
            }
        }
    )+};
}

stored_as!(i64: i64 => |number| *number, Some);
stored_as!(i64: u32 => |number| (*number).into(), |number| number.try_into().ok());
stored_as!(bool: bool => |flag| *flag, Some);
stored_as!(i64: EntryId, RunId, TargetId, Timestamp => |id| id.0, |number| Some(Self(number)));
stored_as!(String: String => Clone::clone, Some);
stored_as!(String: AgentName, BranchName, CheckName, GateDigest => ToString::to_string, |text| Some(text.into()));
stored_as!(String: CommitId, TreeId, Doubt, FixResult, PauseReason, Purpose, Reason, RunResult, Shipping, State,
    WaitingFor => ToString::to_string, |text| Self::parse(&text));

impl Bind for str {
    fn value(&self) -> Value {
        self.to_owned().into()
    }
}

impl Bind for Cow<'_, str> {
    fn value(&self) -> Value {
        self.to_string().into()
    }
}

impl<T: Bind + ?Sized> Bind for &T {
    fn value(&self) -> Value {
        (**self).value()
    }
}

impl<T: Bind> Bind for Option<T> {
    fn value(&self) -> Value {
        self.as_ref().map_or(Value::Null, Bind::value)
    }
}

impl<T: Column> Column for Option<T> {
    fn read(value: ValueRef<'_>) -> FromSqlResult<Self> {
        if value == ValueRef::Null { Ok(None) } else { T::read(value).map(Some) }
    }
}

impl<T: Bind, const N: usize> Params for [T; N] {
    fn values(&self) -> Vec<Value> {
        self.iter().map(Bind::value).collect()
    }
}

/// Makes `Params` of the tuple of these types, and of every shorter one.
macro_rules! tuples {
    () => {
        impl Params for () {
            fn values(&self) -> Vec<Value> {
                Vec::new()
            }
        }
    };
    ($first:ident $first_value:ident $(, $rest:ident $rest_value:ident)*) => {
        impl<$first: Bind, $($rest: Bind),*> Params for ($first, $($rest,)*) {
            fn values(&self) -> Vec<Value> {
                let ($first_value, $($rest_value,)*) = self;
                vec![$first_value.value(), $($rest_value.value()),*]
            }
        }
        tuples!($($rest $rest_value),*);
    };
}

tuples!(A a, B b, C c, D d, E e, F f, G g, H h, I i, J j, K k, L l, M m, N n);

//! The lease, crashes, supervision and the build lock.

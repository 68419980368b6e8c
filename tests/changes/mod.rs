//! No change is lost, undone or misreported.

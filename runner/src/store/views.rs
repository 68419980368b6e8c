//! Queries that only the status view and the dashboard need.

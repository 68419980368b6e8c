//! Claims, notices, findings, radar and reviews.

//! Claims, notices, radar and reviews.

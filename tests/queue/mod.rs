//! The train, from `enqueue` to staging.

mod landing;

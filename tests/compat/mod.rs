//! What users have written against a release keeps working, and what it stored still opens.

mod interfaces;
mod ledger;
mod manual;
mod replies;
mod stores;

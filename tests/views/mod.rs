//! Status, the record, the API and help.

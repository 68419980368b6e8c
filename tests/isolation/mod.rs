//! A gate cannot harm the user's repository by accident.

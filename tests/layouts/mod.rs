//! `land` agrees with git about the repository, and runs the user's hooks as git does.

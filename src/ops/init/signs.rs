//! The words in which the table of ecosystems says what depends on a project's files.

use super::folder::Folder;

/// Something that is true of a folder, or not.
#[derive(Clone, Copy)]
pub(super) enum Sign {
    Always,
    AtRoot,
    /// It has one of these files.
    Has(&'static [&'static str]),
    Executable(&'static str),
    /// A file in it matches the glob.
    Matches(&'static str),
    /// The file holds the text, which is given in lower case and may stand in any.
    Holds(&'static str, &'static str),
    Any(&'static [Sign]),
    All(&'static [Sign]),
    /// For what takes reading a manifest.
    Ask(fn(&Folder<'_>) -> bool),
}

impl Sign {
    pub(super) fn is_in(self, folder: &Folder<'_>) -> bool {
        match self {
            Self::Always => true,
            Self::AtRoot => folder.is_root(),
            Self::Has(names) => names.iter().any(|name| folder.has(name)),
            Self::Executable(name) => folder.has_executable(name),
            Self::Matches(glob) => folder.has_match(glob),
            Self::Holds(name, text) => folder.read(name).to_lowercase().contains(text),
            Self::Any(signs) => signs.iter().any(|sign| sign.is_in(folder)),
            Self::All(signs) => signs.iter().all(|sign| sign.is_in(folder)),
            Self::Ask(question) => question(folder),
        }
    }
}

/// A shell command, to run in the folder that it is for.
#[derive(Clone, Copy)]
pub(super) enum Command {
    Nothing,
    Run(&'static str),
    /// The first where the sign is, and else the second.
    If(Sign, &'static str, &'static str),
    /// For what takes reading a manifest.
    From(fn(&Folder<'_>) -> Option<String>),
}

impl Command {
    pub(super) fn for_folder(self, folder: &Folder<'_>) -> Option<String> {
        match self {
            Self::Nothing => None,
            Self::Run(command) => Some(command.into()),
            Self::If(sign, with, without) => Some(if sign.is_in(folder) { with } else { without }.into()),
            Self::From(make) => make(folder),
        }
    }
}

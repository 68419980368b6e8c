//! Each client's MCP entry, hooks, allow-list and guide, in the caller's worktree.

mod catalogue;
mod guide;
mod json;
mod original;
mod setup;
mod toml;

use std::path::{Path, PathBuf};

use land_runner::Result;

pub use self::catalogue::{CLAUDE_TOOL_PREFIX, Client};
use self::original::Original;
pub use self::setup::Setup;
use super::{Mandate, Plan};

const LARGEST_FILE: u64 = 1024 * 1024;
const BOM: &str = "\u{feff}";

/// The new text, or why the file is left alone. An empty text stands for no file.
type Edited = std::result::Result<String, String>;

/// What land keeps in one file.
enum Content {
    Json(Vec<json::Part>),
    /// With the names of the variables that it gets.
    CodexServer(Vec<String>),
    /// The whole file is ours.
    Document(String),
    /// The guide, between markers in the user's own text.
    Block,
}

impl Content {
    fn add_to(&self, text: &str, force: bool) -> Edited {
        match self {
            Self::Json(parts) => json::add(text, parts, force),
            Self::CodexServer(variables) => toml::add(text, variables, force),
            Self::Document(template) => guide::replace_document(text, template, force),
            Self::Block => guide::add_block(text, force),
        }
    }

    fn remove_from(&self, text: &str, force: bool) -> Edited {
        match self {
            Self::Json(parts) => json::remove(text, parts, force),
            Self::CodexServer(_) => toml::remove(text, force),
            Self::Document(_) => guide::remove_document(text, force),
            Self::Block => guide::remove_block(text, force),
        }
    }
}

/// Hands `edit` the text without a BOM or CRLF, and gives them back to its result.
fn edit_bytes(bytes: Option<&[u8]>, edit: impl FnOnce(&str) -> Edited) -> Result<Option<Vec<u8>>, String> {
    let text = str::from_utf8(bytes.unwrap_or_default()).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or("it is not UTF-8 text; save it as UTF-8")?;
    let (bom, text) = text.strip_prefix(BOM).map_or(("", text), |rest| (BOM, rest));
    let is_crlf = text.contains('\n') && text.matches('\n').count() == text.matches("\r\n").count();
    let plain = if is_crlf { text.replace("\r\n", "\n") } else { text.to_owned() };
    Ok(match edit(&plain)? {
        same if same == plain => bytes.map(<[u8]>::to_vec),
        nothing if nothing.is_empty() => None,
        new => Some(format!("{bom}{}", if is_crlf { new.replace('\n', "\r\n") } else { new }).into()),
    })
}

/// Where writing to `name` would land, if that is a file of this worktree that can be read.
fn locate(plan: &mut Plan<'_>, root: &Path, name: &str) -> Option<PathBuf> {
    let path = root.join(name);
    let there = path.ancestors().find(|above| above.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(there).ok()?;
    let real = there.canonicalize().map(|real| real.components().chain(rest.components()).collect::<PathBuf>());
    let reason = match real {
        Err(_) => "it is behind a broken link",
        Ok(real) if !real.starts_with(root) => "it is behind a link that leads out of the repository",
        Ok(_) if there.is_dir() == (there == path) => "a folder or a file is in the way",
        Ok(real) if real.metadata().is_ok_and(|file| file.len() > LARGEST_FILE) => "it is over the limit of 1 MiB",
        Ok(real) => return Some(real),
    };
    plan.leave_alone(&path, reason);
    None
}

/// The client's settings that lack a part without which it cannot work with land.
pub fn incomplete_settings(root: &Path, client: Client) -> Vec<PathBuf> {
    let is_complete = |path: &Path, content: &Content| {
        let text = super::plan::text_of(path).trim_start_matches(BOM).replace("\r\n", "\n");
        match content {
            Content::Json(parts) => json::has_essentials(&text, parts),
            Content::CodexServer(_) => toml::has_server(&text),
            Content::Document(_) | Content::Block => true,
        }
    };
    let files = client.files(&Setup::default()).into_iter().map(|(name, content)| (root.join(name), content));
    files.filter(|(path, content)| !is_complete(path, content)).map(|(path, _)| path).collect()
}

pub fn install(plan: &mut Plan<'_>, root: &Path, client: Client, setup: &Setup) -> Result<()> {
    for (name, content) in client.files(setup) {
        let Some(path) = locate(plan, root, name) else { continue };
        let current = plan.content(&path)?;
        let add = |bytes, force| edit_bytes(bytes, |text| content.add_to(text, force));
        let new = match add(current.as_deref(), false) {
            Err(_) if plan.mandate == Mandate::Force => {
                let forced = add(current.as_deref(), true).or_else(|reason| match content {
                    Content::Block => Err(reason),
                    _ => add(None, true),
                });
                plan.save_copy(&path).map(|()| forced)?
            }
            new => new,
        };
        match new {
            Ok(new) if new == current => {}
            Ok(new) => {
                Original::remember(plan, &path, current, new.as_deref())?;
                plan.set(&path, new, None)?;
            }
            Err(reason) => plan.leave_alone(&path, reason),
        }
    }
    Ok(())
}

pub fn uninstall(plan: &mut Plan<'_>, root: &Path, client: Client) -> Result<()> {
    let mut folders = Vec::new();
    for (name, content) in client.files(&Setup { makes_worktrees: true, ..Setup::default() }) {
        let said = plan.left_alone.len();
        let path = locate(plan, root, name);
        // What land could not have written to holds nothing of land's.
        plan.left_alone.truncate(said);
        let Some(path) = path else { continue };
        let Some(current) = plan.content(&path)? else { continue };
        let original = Original::of(plan, &path, &current)?;
        let remove = |bytes, force| edit_bytes(bytes, |text| content.remove_from(text, force));
        let new = match &original {
            // An earlier install, by another clone, may be part of the original.
            Some(Original { bytes, .. }) => Ok(remove(bytes.as_deref(), false).unwrap_or_else(|_| bytes.clone())),
            None if !String::from_utf8_lossy(&current).contains("land") => continue,
            None => match remove(Some(&current), false) {
                Err(_) if plan.mandate == Mandate::Force => {
                    plan.save_copy(&path).map(|()| remove(Some(&current), true))?
                }
                new => new,
            },
        };
        match new {
            Ok(new) => {
                let kept = original.map_or(root.to_owned(), |original| original.folder);
                let made = path.ancestors().skip(1).take_while(|above| above.starts_with(&kept) && *above != kept);
                folders.extend(made.map(Path::to_owned));
                Original::forget(plan, &path)?;
                plan.set(&path, new, None)?;
            }
            Err(reason) => plan.leave_alone(&path, reason),
        }
    }
    folders.sort();
    folders.iter().rev().for_each(|folder| plan.remove_if_empty(folder));
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: [&str; 24] = [
        "{",
        "}",
        "[",
        "]",
        ",",
        ":",
        "\"hooks\"",
        "\"Stop\"",
        "\"mcpServers\"",
        "\"land\"",
        "null",
        "\n",
        "\r\n",
        "// é",
        "/*",
        "*/",
        BOM,
        "[mcp_servers]",
        "land = 1",
        "<!-- land:begin ",
        "-->",
        "<!-- land:end -->",
        "land-stamp:",
        "é",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_refused_or_settles_after_one_install(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..7)) {
            let text = pieces.concat();
            let worktrees_folder = Some("../a.worktrees".into());
            let setup = Setup { makes_worktrees: true, worktrees_folder, variables: vec!["URL".into()] };
            for (_, content) in [Client::Claude, Client::Codex, Client::Gemini].into_iter().flat_map(|client| client.files(&setup)) {
                let add = |bytes: Option<&[u8]>| edit_bytes(bytes, |text| content.add_to(text, false));
                let _ = edit_bytes(Some(text.as_bytes()), |text| content.remove_from(text, true));
                if let Ok(once) = add(Some(text.as_bytes())) {
                    prop_assert_eq!(add(once.as_deref()), Ok(once));
                }
            }
        }
    }
}

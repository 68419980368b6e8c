//! The script that git runs.

use std::path::Path;

use land_runner::Result;
use land_runner::os;

use crate::install::plan::text_of;
use crate::install::stamp::{Author, author_of, stamped};
use crate::install::{Mandate, Plan};

const TEMPLATE: &str = include_str!("../../../hooks/git-hook.sh");

/// Where the script finds the project's own hook.
#[derive(Clone, Copy)]
pub enum OwnHook {
    Aside,
    Configured,
    Nowhere,
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && os::mode_of(&file) & 0o100 != 0)
}

/// A link to the script is somebody else's hook.
pub fn is_ours(path: &Path) -> bool {
    !path.is_symlink() && author_of(&text_of(path)) != Author::Other
}

pub fn is_runnable(path: &Path) -> bool {
    is_ours(path) && is_executable(path)
}

pub fn write(plan: &mut Plan<'_>, path: &Path, hook: &str, own_hook: OwnHook) -> Result<()> {
    // Every land on the machine would otherwise put its own path in, at each commit.
    if (plan.mandate == Mandate::Repair && is_runnable(path)) || !may_replace(plan, path)? {
        return Ok(());
    }
    let own_hook = match own_hook {
        OwnHook::Aside => "aside",
        OwnHook::Configured => "configured",
        OwnHook::Nowhere => "nowhere",
    };
    let installer = crate::program::own_program()?.to_string_lossy().replace('\'', r"'\''");
    let script = TEMPLATE.replace("@HOOK@", hook).replace("@OWN_HOOK_IS@", own_hook).replace("@INSTALLER@", &installer);
    plan.set(path, Some(stamped(&script).into()), Some(0o755))
}

/// A script that the user has edited stays, unless forced.
pub fn may_replace(plan: &mut Plan<'_>, path: &Path) -> Result<bool> {
    let Some(bytes) = plan.content(path)? else { return Ok(true) };
    match author_of(&String::from_utf8_lossy(&bytes)) {
        Author::Land => {}
        Author::LandThenUser if plan.mandate != Mandate::Force => {
            plan.leave_alone(path, "it has been edited since land wrote it");
            return Ok(false);
        }
        Author::LandThenUser | Author::Other => plan.save_copy(path)?,
    }
    Ok(true)
}

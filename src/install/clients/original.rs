//! A file as it was before `install`, so that `uninstall` gives back its very bytes.

use std::path::{Path, PathBuf};

use land_runner::Result;
use land_runner::text::sha256_hex;
use serde::{Deserialize, Serialize};

use crate::install::Plan;

#[derive(Serialize, Deserialize)]
pub struct Original {
    /// `None` if there was no file.
    pub bytes: Option<Vec<u8>>,
    /// The nearest folder that was there.
    pub folder: PathBuf,
    /// The digest of what `install` made of it.
    installed: String,
}

fn record_of(plan: &Plan<'_>, path: &Path) -> PathBuf {
    plan.repo.state_dir().join("originals").join(&sha256_hex(path.as_os_str().as_encoded_bytes())[..16])
}

impl Original {
    /// `None` once anybody else has changed the file.
    pub fn of(plan: &Plan<'_>, path: &Path, current: &[u8]) -> Result<Option<Self>> {
        let record = plan.content(&record_of(plan, path))?.and_then(|json| serde_json::from_slice::<Self>(&json).ok());
        Ok(record.filter(|original| original.installed == sha256_hex(current)))
    }

    pub fn remember(plan: &mut Plan<'_>, path: &Path, current: Option<Vec<u8>>, new: Option<&[u8]>) -> Result<()> {
        let installed = sha256_hex(new.unwrap_or_default());
        let original = match Self::of(plan, path, current.as_deref().unwrap_or_default())? {
            Some(earlier) => Self { installed, ..earlier },
            None => {
                let folder = path.ancestors().find(|above| above.is_dir()).unwrap_or(path).to_owned();
                Self { bytes: current, folder, installed }
            }
        };
        // Settings may hold tokens.
        plan.set(&record_of(plan, path), serde_json::to_vec(&original).ok(), Some(0o600))
    }

    pub fn forget(plan: &mut Plan<'_>, path: &Path) -> Result<()> {
        plan.set(&record_of(plan, path), None, None)
    }
}

//! The bearer token, and the one-time codes that a browser trades for it.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use land_runner::error::IoContext;
use land_runner::os;
use subtle::ConstantTimeEq;

use crate::error::{Error, HttpError, Result};

const SECRET_BYTES: usize = 32;
const CODE_LIFE: Duration = Duration::from_secs(10 * 60);

/// Not `Debug`, so that no log can show it.
pub(super) struct Access {
    token: String,
    file: PathBuf,
    codes: Mutex<Vec<(String, Instant)>>,
}

impl Access {
    /// Keeps the token of an earlier server, so that clients stay signed in, unless others could read it.
    pub(super) fn load(state_dir: &Path) -> Result<Self> {
        let file = state_dir.join("token");
        // Two servers that start together must agree on one token.
        let turn = land_runner::lock::open_lock_file(&state_dir.join("token.lock"))?;
        turn.lock().doing("lock", &file)?;
        let token = match read_private(&file)? {
            Some(token) => token,
            None => {
                let token = secret()?;
                // A temporary file is born with mode 0600.
                let mut fresh = tempfile::NamedTempFile::new_in(state_dir).doing("write", &file)?;
                fresh.write_all(token.as_bytes()).doing("write", &file)?;
                fresh.persist(&file).map_err(|failure| failure.error).doing("write", &file)?;
                token
            }
        };
        Ok(Self { token, file, codes: Mutex::default() })
    }

    pub(super) fn token_file(&self) -> &Path {
        &self.file
    }

    pub(super) fn admits(&self, offered: &str) -> bool {
        same(&self.token, offered)
    }

    pub(super) fn invite(&self) -> Result<String> {
        let code = secret()?;
        self.codes.lock().unwrap_or_else(PoisonError::into_inner).push((code.clone(), Instant::now()));
        Ok(code)
    }

    /// The token, once for each code.
    pub(super) fn redeem(&self, offered: &str) -> Option<&str> {
        let mut codes = self.codes.lock().unwrap_or_else(PoisonError::into_inner);
        let found = codes.iter().position(|(code, _)| same(code, offered))?;
        (codes.remove(found).1.elapsed() < CODE_LIFE).then_some(&self.token)
    }
}

fn same(secret: &str, offered: &str) -> bool {
    secret.as_bytes().ct_eq(offered.as_bytes()).into()
}

fn read_private(file: &Path) -> Result<Option<String>> {
    let mode = match file.symlink_metadata() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        found => os::mode_of(&found.doing("read", file)?),
    };
    let is_token = |text: &String| text.len() == 2 * SECRET_BYTES && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    Ok(std::fs::read_to_string(file).ok().filter(|text| mode & 0o777 == 0o600 && is_token(text)))
}

fn secret() -> Result<String> {
    let mut bytes = [0; SECRET_BYTES];
    getrandom::fill(&mut bytes).map_err(|cause| Error::from(HttpError::NoRandomBytes { cause }))?;
    Ok(land_runner::text::hex(&bytes))
}

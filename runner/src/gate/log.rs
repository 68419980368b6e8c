//! A gate's output on disk: its first and last 8 MiB.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::checks::OWN_LINE;
use crate::error::{IoContext, Result};

const KEPT: usize = 8 * 1024 * 1024;
/// How stale the file's tail may be while a flood goes on.
const REWRITE_EVERY: Duration = Duration::from_secs(2);

pub(crate) struct Log {
    path: PathBuf,
    file: File,
    total: u64,
    /// The newest bytes beyond the head.
    tail: VecDeque<u8>,
    tail_written: Instant,
}

impl Log {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        let file = std::fs::create_dir_all(folder).and_then(|()| File::create(path)).doing("create", path)?;
        Ok(Self { path: path.to_owned(), file, total: 0, tail: VecDeque::new(), tail_written: Instant::now() })
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let head_room = (KEPT as u64).saturating_sub(self.total).min(bytes.len() as u64) as usize;
        let beyond_head = &bytes[head_room.max(bytes.len().saturating_sub(KEPT))..];
        self.tail.drain(..(self.tail.len() + beyond_head.len()).saturating_sub(KEPT));
        self.tail.extend(beyond_head);
        self.total += bytes.len() as u64;
        if self.left_out() == 0 {
            return self.file.write_all(bytes).doing("write", &self.path);
        }
        self.file.write_all(&bytes[..head_room]).doing("write", &self.path)?;
        if self.tail_written.elapsed() >= REWRITE_EVERY { self.finish() } else { Ok(()) }
    }

    pub(super) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub(super) fn share_file(&self) -> Result<File> {
        self.file.try_clone().doing("open", &self.path)
    }

    /// A line of our own.
    pub(crate) fn say(&mut self, line: &str) -> Result<()> {
        self.write(format!("{OWN_LINE}{line}\n").as_bytes())
    }

    fn left_out(&self) -> u64 {
        self.total.saturating_sub(2 * KEPT as u64)
    }

    /// Brings the file up to date.
    pub(crate) fn finish(&mut self) -> Result<()> {
        if self.left_out() == 0 {
            return Ok(());
        }
        let gap = format!("\n[land] {} bytes are left out here\n", self.left_out());
        let (older, newer) = self.tail.as_slices();
        self.file.seek(SeekFrom::Start(KEPT as u64)).doing("write", &self.path)?;
        for part in [gap.as_bytes(), older, newer] {
            self.file.write_all(part).doing("write", &self.path)?;
        }
        self.tail_written = Instant::now();
        Ok(())
    }
}

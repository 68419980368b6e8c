//! One end of the conversation. Threads do the reading and writing, so that no wait here outlasts a
//! request to stop or the other end's life.

use std::cell::Cell;
use std::io::{BufReader, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::frames::{Break, Decoder, Frame, Kind, LARGEST_PAYLOAD, Piece};
use crate::clock::parse_duration;
use crate::error::{Error, IoContext, LauncherError, Result};
use crate::process::wait_until;

const PULSE: Duration = Duration::from_secs(1);
/// An end that has been silent for this long is lost.
const PATIENCE: Duration = Duration::from_secs(60);
const PATIENCE_VARIABLE: &str = "LAND_LAUNCHER_PATIENCE";
const TICK: Duration = Duration::from_millis(25);
const CHUNK: u64 = 64 * 1024;
const FRAMES_IN_WAITING: usize = 32;
const NOISE_KEPT: usize = 4096;

/// The latest of what a launcher printed beside the frames.
#[derive(Clone, Default)]
pub(super) struct Noise(Arc<Mutex<Vec<u8>>>);

impl Noise {
    pub(super) fn take_lines(&self) -> Vec<String> {
        let bytes = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        String::from_utf8_lossy(&bytes).lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect()
    }

    pub(super) fn add(&self, bytes: &[u8]) {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.extend_from_slice(bytes);
        let excess = kept.len().saturating_sub(NOISE_KEPT);
        kept.drain(..excess);
    }
}

#[derive(Default)]
struct Hearing {
    has_news: AtomicBool,
    is_closed: AtomicBool,
}

pub(super) struct Link<'a> {
    outgoing: SyncSender<Frame>,
    writer: JoinHandle<()>,
    incoming: Receiver<Result<Frame, Break>>,
    hearing: Arc<Hearing>,
    /// How long the other end has been silent, and when we last looked. `None` until it first speaks.
    silence: Cell<Option<(Duration, Instant)>>,
    patience: Duration,
    should_stop: &'a dyn Fn() -> bool,
}

impl<'a> Link<'a> {
    pub(super) fn open(
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
        noise: Noise,
        should_stop: &'a dyn Fn() -> bool,
    ) -> Self {
        let ((outgoing, to_write), (heard, incoming)) =
            (sync_channel(FRAMES_IN_WAITING), sync_channel(FRAMES_IN_WAITING));
        let hearing = Arc::<Hearing>::default();
        let readers_hearing = Arc::clone(&hearing);
        std::thread::spawn(move || read_frames(input, &heard, &readers_hearing, &noise));
        let writer = std::thread::spawn(move || write_frames(output, &to_write));
        let chosen = std::env::var(PATIENCE_VARIABLE).ok().and_then(|text| parse_duration(&text).ok());
        let patience = chosen.unwrap_or(PATIENCE).max(3 * PULSE);
        Self { outgoing, writer, incoming, hearing, silence: Cell::new(None), patience, should_stop }
    }

    pub(super) fn is_silent(&self) -> bool {
        let silence = match self.hearing.has_news.swap(false, Ordering::SeqCst) {
            true => Some(Duration::ZERO),
            // A long gap means that we were stopped or asleep ourselves.
            false => self.silence.get().map(|(so_far, looked)| so_far + looked.elapsed().min(PULSE)),
        };
        self.silence.set(silence.map(|so_far| (so_far, Instant::now())));
        silence.is_some_and(|so_far| so_far >= self.patience)
    }

    /// Whether there is no point in going on.
    pub(super) fn is_over(&self) -> bool {
        self.hearing.is_closed.load(Ordering::SeqCst) || self.check().is_err()
    }

    fn check(&self) -> Result<()> {
        if (self.should_stop)() {
            return Err(LauncherError::Stopped.into());
        }
        if self.is_silent() {
            return Err(LauncherError::Silent { patience: self.patience }.into());
        }
        Ok(())
    }

    pub(super) fn send(&self, kind: Kind, payload: Vec<u8>) -> Result<()> {
        if payload.len() > LARGEST_PAYLOAD {
            return Err(LauncherError::JobTooLarge.into());
        }
        let mut frame = Frame { kind, payload };
        let began = Instant::now();
        loop {
            match self.outgoing.try_send(frame) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Full(again)) if !self.hearing.is_closed.load(Ordering::SeqCst) => frame = again,
                Err(_) => return Err(explain(Break::Ended)),
            }
            self.check()?;
            std::thread::sleep((began.elapsed() / 4).clamp(Duration::from_millis(1), TICK));
        }
    }

    pub(super) fn tell(&self, message: &impl Serialize) -> Result<()> {
        self.send(Kind::Message, encode(message)?)
    }

    /// Sends a message of any size, as a file.
    pub(super) fn tell_at_length(&self, message: &impl Serialize) -> Result<()> {
        self.send_file(encode(message)?.as_slice()).map(drop)
    }

    pub(super) fn receive_long_message<T: DeserializeOwned>(&self) -> Result<T> {
        let mut bytes = Vec::new();
        self.receive_file(&mut bytes)?;
        serde_json::from_slice(&bytes).map_err(|_| out_of_turn())
    }

    /// Gives the number of bytes sent.
    pub(super) fn send_file(&self, mut file: impl Read) -> Result<u64> {
        let mut total = 0;
        loop {
            let mut chunk = Vec::new();
            let length = (&mut file).take(CHUNK).read_to_end(&mut chunk).doing("read", "a file to send")?;
            self.check()?;
            self.send(Kind::Data, chunk)?;
            if length == 0 {
                return Ok(total);
            }
            total += length as u64;
        }
    }

    /// The next frame, if one comes within a tick.
    pub(super) fn poll(&self) -> Result<Option<Frame>> {
        self.check()?;
        match self.incoming.recv_timeout(TICK) {
            Ok(heard) => heard.map(Some).map_err(explain),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(explain(Break::Ended)),
        }
    }

    pub(super) fn receive(&self) -> Result<Frame> {
        loop {
            if let Some(frame) = self.poll()? {
                return Ok(frame);
            }
        }
    }

    pub(super) fn receive_file(&self, mut file: impl Write) -> Result<()> {
        loop {
            match self.receive()?.expecting(Kind::Data)? {
                chunk if chunk.is_empty() => return Ok(()),
                chunk => file.write_all(&chunk).doing("write", "a file that was sent")?,
            }
        }
    }

    /// Closes our direction, once all that was sent has gone out.
    pub(super) fn flush_and_close(self) {
        let Self { outgoing, writer, patience, .. } = self;
        drop(outgoing);
        wait_until(patience, || writer.is_finished());
    }
}

impl Frame {
    pub(super) fn expecting(self, kind: Kind) -> Result<Vec<u8>> {
        if self.kind == kind { Ok(self.payload) } else { Err(out_of_turn()) }
    }

    pub(super) fn message<T: DeserializeOwned>(self) -> Result<T> {
        serde_json::from_slice(&self.expecting(Kind::Message)?).map_err(|_| out_of_turn())
    }
}

fn encode(message: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(message).map_err(|cause| LauncherError::CannotEncode { cause: Arc::new(cause) }.into())
}

pub(super) fn out_of_turn() -> Error {
    LauncherError::OutOfTurn.into()
}

fn explain(cause: Break) -> Error {
    Error::Launcher(match cause {
        Break::Ended => LauncherError::StreamEnded,
        Break::Cut => LauncherError::StreamCut,
        Break::Garbled => LauncherError::StreamGarbled,
        Break::Terminal => LauncherError::StreamThroughTerminal,
    })
}

fn read_frames(input: impl Read, heard: &SyncSender<Result<Frame, Break>>, hearing: &Hearing, noise: &Noise) {
    let mut decoder = Decoder::new(BufReader::new(input));
    let cause = loop {
        match decoder.next_piece() {
            Ok(Piece::Noise(line)) => noise.add(&line),
            Ok(Piece::Frame(frame)) => {
                hearing.has_news.store(true, Ordering::SeqCst);
                // Once nobody listens we still read, so that the other end can finish in peace.
                if frame.kind != Kind::Pulse {
                    let _ = heard.send(Ok(frame));
                }
            }
            Err(cause) => break cause,
        }
    };
    hearing.is_closed.store(true, Ordering::SeqCst);
    let _ = heard.send(Err(cause));
}

fn write_frames(mut output: impl Write, frames: &Receiver<Frame>) {
    // No pulse goes before the version.
    let mut next = frames.recv().ok();
    for number in 0.. {
        if next.is_none_or(|frame| output.write_all(&frame.encode(number)).and_then(|()| output.flush()).is_err()) {
            return;
        }
        next = match frames.recv_timeout(PULSE) {
            Err(RecvTimeoutError::Timeout) => Some(Frame { kind: Kind::Pulse, payload: Vec::new() }),
            received => received.ok(),
        };
    }
}

//! The bytes between runner and worker. This form is the same in every version.
//!
//! ```text
//! @land-frame NUMBER KIND LENGTH CHECKSUM
//! PAYLOAD
//! ```
//!
//! Other lines are noise, such as a shell's greeting. A frame ends in a newline because Slurm holds
//! back an unfinished line.

use std::io::{BufRead, Read};

use crate::text::sha256_hex;

const MARK: &str = "@land-frame ";
pub(super) const LARGEST_PAYLOAD: usize = 16 * 1024 * 1024;
/// A longer line of noise comes in pieces.
const LONGEST_LINE: u64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Version,
    /// JSON.
    Message,
    /// A piece of a file or of the log. An empty one ends a file.
    Data,
    /// Says only that the sender is alive.
    Pulse,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Version, Self::Message, Self::Data, Self::Pulse];

    fn word(self) -> &'static str {
        match self {
            Self::Version => "version",
            Self::Message => "message",
            Self::Data => "data",
            Self::Pulse => "pulse",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Frame {
    pub kind: Kind,
    pub payload: Vec<u8>,
}

impl Frame {
    fn header(&self, number: u64) -> String {
        format!("{MARK}{number} {} {} {}\n", self.kind.word(), self.payload.len(), &sha256_hex(&self.payload)[..16])
    }

    pub(super) fn encode(&self, number: u64) -> Vec<u8> {
        // Noise may have left its last line open.
        [b"\n", self.header(number).as_bytes(), &self.payload, b"\n"].concat()
    }
}

#[derive(Debug)]
pub(super) enum Piece {
    Frame(Frame),
    Noise(Vec<u8>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Break {
    Ended,
    Cut,
    Garbled,
    /// Newlines have gained carriage returns.
    Terminal,
}

pub(super) struct Decoder<R> {
    input: R,
    number: u64,
}

impl<R: BufRead> Decoder<R> {
    pub(super) fn new(input: R) -> Self {
        Self { input, number: 0 }
    }

    pub(super) fn next_piece(&mut self) -> Result<Piece, Break> {
        let mut line = Vec::new();
        while matches!(line.as_slice(), b"" | b"\n") {
            line.clear();
            if (&mut self.input).take(LONGEST_LINE).read_until(b'\n', &mut line).map_err(|_| Break::Cut)? == 0 {
                return Err(Break::Ended);
            }
        }
        let Some(fields) = line.strip_prefix(MARK.as_bytes()) else {
            // A launcher that labels each line, as `srun --label` does, would otherwise seem to wait for ever.
            let is_labelled = line.windows(MARK.len()).any(|bytes| bytes == MARK.as_bytes());
            return if is_labelled { Err(Break::Garbled) } else { Ok(Piece::Noise(line)) };
        };
        if line.ends_with(b"\r\n") {
            return Err(Break::Terminal);
        }
        let (kind, length) = kind_and_length(fields).ok_or(Break::Garbled)?;
        let mut payload = Vec::new();
        if (&mut self.input).take(length as u64).read_to_end(&mut payload).ok() != Some(length) {
            return Err(Break::Cut);
        }
        // This checks the number too, so no frame can be lost or repeated unnoticed.
        let frame = Frame { kind, payload };
        if frame.header(self.number).as_bytes() != line {
            return Err(Break::Garbled);
        }
        self.number += 1;
        Ok(Piece::Frame(frame))
    }
}

fn kind_and_length(fields: &[u8]) -> Option<(Kind, usize)> {
    let mut fields = str::from_utf8(fields).ok()?.split(' ').skip(1);
    let word = fields.next()?;
    let length = fields.next()?.parse().ok()?;
    let kind = Kind::ALL.into_iter().find(|kind| kind.word() == word)?;
    if length <= LARGEST_PAYLOAD { Some((kind, length)) } else { None }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    use super::*;

    fn decode(bytes: &[u8]) -> (Vec<Frame>, Break) {
        let mut decoder = Decoder::new(bytes);
        let mut frames = Vec::new();
        loop {
            match decoder.next_piece() {
                Ok(Piece::Frame(frame)) => frames.push(frame),
                Ok(Piece::Noise(line)) => assert!(line.len() as u64 <= LONGEST_LINE),
                Err(end) => return (frames, end),
            }
        }
    }

    fn encode(frames: &[Frame]) -> Vec<u8> {
        (0..).zip(frames).flat_map(|(number, frame)| frame.encode(number)).collect()
    }

    /// Some payloads are frames themselves, as when a gate prints one.
    fn frames() -> impl Strategy<Value = Vec<Frame>> {
        let forged = (0..6_u64).prop_map(|number| Frame { kind: Kind::Message, payload: b"{}".into() }.encode(number));
        let payload = prop_oneof![3 => vec(any::<u8>(), 0..60), 1 => forged];
        vec((select(&Kind::ALL), payload).prop_map(|(kind, payload)| Frame { kind, payload }), 1..6)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn noise_between_frames_changes_nothing(sent in frames(), noise in vec(any::<u8>(), 0..50), repeats in 1..200_usize) {
            let noisy = (0..).zip(&sent).flat_map(|(number, frame)| [noise.repeat(repeats), frame.encode(number)]);
            prop_assert_eq!(decode(&Vec::from_iter(noisy.flatten())), (sent, Break::Ended));
        }

        #[test]
        fn a_cut_stream_gives_only_whole_frames(sent in frames(), at: Index) {
            let bytes = encode(&sent);
            let (got, _) = decode(&bytes[..at.index(bytes.len() - 1)]);
            prop_assert!(sent.starts_with(&got) && got.len() < sent.len());
        }

        #[test]
        fn damage_to_a_payload_is_noticed(sent in frames(), which: Index, at: Index, flip in 1..=255_u8) {
            let which = which.index(sent.len());
            prop_assume!(!sent[which].payload.is_empty());
            let mut bytes = encode(&sent);
            bytes[encode(&sent[..=which]).len() - 2 - at.index(sent[which].payload.len())] ^= flip;
            prop_assert_eq!(decode(&bytes), (sent[..which].to_vec(), Break::Garbled));
        }

        #[test]
        fn any_header_is_refused_without_panic(fields in "[0-9]{0,22} (data|pulse|x|) -?[0-9]{0,22} \\PC{0,20}", rest: Vec<u8>) {
            let (got, end) = decode(&[MARK.as_bytes(), fields.as_bytes(), b"\n", &rest].concat());
            prop_assert!(got.is_empty() && end != Break::Ended);
        }
    }

    #[test]
    fn a_lost_or_repeated_frame_breaks_the_stream() {
        let frame = Frame { kind: Kind::Data, payload: b"x".into() };
        for second in [0, 2] {
            assert_eq!(
                decode(&[frame.encode(0), frame.encode(second)].concat()),
                (vec![frame.clone()], Break::Garbled)
            );
        }
    }

    #[test]
    fn labelled_lines_and_a_terminal_are_not_taken_for_noise() {
        let text = String::from_utf8(Frame { kind: Kind::Pulse, payload: Vec::new() }.encode(0)).unwrap();
        assert_eq!(decode(text.replace('\n', "\n0: ").as_bytes()).1, Break::Garbled);
        assert_eq!(decode(text.replace('\n', "\r\n").as_bytes()).1, Break::Terminal);
    }

    #[test]
    fn a_payload_over_the_limit_is_not_read() {
        let header = |length| format!("{MARK}0 data {length} 0\n");
        assert_eq!(decode(header(LARGEST_PAYLOAD).as_bytes()).1, Break::Cut);
        assert_eq!(decode(header(LARGEST_PAYLOAD + 1).as_bytes()).1, Break::Garbled);
    }
}

//! What holds for every resolution, tried on seeded random edits.

use fastrand::Rng;

use super::resolve;

/// Lines that stand many times in a file, which makes a comparison ambiguous.
const COMMON: [&str; 3] = ["", "    stop();", "}"];

fn line(random: &mut Rng, owner: &str, number: usize) -> String {
    if random.u8(..4) == 0 {
        return COMMON[random.usize(..COMMON.len())].to_owned();
    }
    format!("{}{owner}{number}();", ["", "    "][random.usize(..2)])
}

fn edit(random: &mut Rng, base: &[String], owner: &str) -> Vec<String> {
    let mut lines = base.to_vec();
    for round in 0..random.usize(1..3) {
        let place = random.usize(..lines.len());
        match random.u8(..5) {
            0 => drop(lines.remove(place)),
            1 => lines[place] = line(random, owner, round * 10),
            _ => {
                let place = place + random.usize(..2);
                for number in 0..random.usize(1..4) {
                    lines.insert(place, line(random, owner, round * 10 + number));
                }
            }
        }
    }
    lines
}

#[test]
fn a_resolution_keeps_the_work_of_both_sides_and_the_line_endings() {
    let mut settled = 0;
    for seed in 0..1500 {
        let random = &mut Rng::with_seed(seed);
        let base: Vec<_> = (0..random.usize(3..8)).map(|number| line(random, "base", number)).collect();
        let ahead = edit(random, &base, "ahead");
        let behind = edit(random, &base, "behind");
        let path = ["a.c", "a.md"][random.usize(..2)];
        let ending = ["\n", "\r\n"][random.usize(..2)];
        // An empty last line with no ending would be no line at all.
        let is_open = random.bool() && [&base, &ahead, &behind].iter().all(|lines| !lines.contains(&String::new()));
        let write = |lines: &[String]| lines.join(ending) + if is_open { "" } else { ending };
        let join = || resolve(path, write(&base).as_bytes(), write(&ahead).as_bytes(), write(&behind).as_bytes());
        let Some(bytes) = join() else { continue };
        settled += 1;
        assert_eq!(join().as_ref(), Some(&bytes), "seed {seed}: not deterministic");

        let text = String::from_utf8(bytes).expect("text");
        let joined: Vec<_> = text.lines().map(str::to_owned).collect();
        assert!(joined.is_empty() || write(&joined) == text, "seed {seed}: line endings changed in {text:?}");
        for line in &joined {
            assert!(ahead.contains(line) || behind.contains(line), "seed {seed}: {line:?} is from neither side");
        }
        for (side, other) in [(&ahead, &behind), (&behind, &ahead)] {
            for line in side.iter().filter(|line| !base.contains(line) && !line.is_empty()) {
                assert!(joined.contains(line), "seed {seed}: {line:?} was lost");
            }
            for line in base.iter().filter(|line| line.contains("base")) {
                let is_kept = side.contains(line) && other.contains(line);
                assert_eq!(joined.contains(line), is_kept, "seed {seed}: {line:?} came back, or was lost");
            }
            let named = |lines: &[String], among: &[String]| -> Vec<String> {
                lines.iter().filter(|line| among.contains(line) && !COMMON.contains(&line.as_str())).cloned().collect()
            };
            assert_eq!(named(&joined, side), named(side, &joined), "seed {seed}: a side's lines changed order");
        }
    }
    assert!(settled > 500, "only {settled} cases were settled");
}

#[test]
fn two_new_functions_stay_whole_wherever_they_go() {
    for seed in 0..500 {
        let random = &mut Rng::with_seed(seed);
        let mut function = |name: &str| {
            let attribute = ["", "#[test]\n"][random.usize(..2)];
            let body: String =
                (0..random.usize(..3)).map(|_| ["    go();\n", "    stop();\n"][random.usize(..2)]).collect();
            format!("{attribute}fn {name}() {{\n{body}}}\n")
        };
        let base = [function("first"), function("second")];
        let (one, two) = (function("one"), function("two"));
        let place = random.usize(..=base.len());
        let with = |new: &[String]| [&base[..place], new, &base[place..]].concat().join("\n").into_bytes();
        let both = with(&[one.clone(), two.clone()]);
        let joined = resolve("a.rs", &with(&[]), &with(&[one]), &with(&[two]));
        assert_eq!(joined.map(String::from_utf8), Some(String::from_utf8(both)), "seed {seed}");
    }
}

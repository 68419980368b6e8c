//! A small project in shell, and the night's branches of it.

use anyhow::Result;

use crate::support::{Run, Sandbox};

/// Fails one run in ten, unless the checker has set `STEADY`.
const FLAKY_TEST: &str = "[ -n \"${STEADY-}\" ] || [ $(($(od -An -N2 -tu2 /dev/urandom) % 10)) != 0 ]\n";
/// Of each twenty branches, three have a bug, and two pairs conflict.
const KINDS: [(Kind, usize); 3] = [(Kind::Good, 13), (Kind::Buggy, 3), (Kind::Rival, 4)];
/// The fixer cannot mend each fifth bug or conflict.
const ONE_UNMENDABLE_IN: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Good,
    /// It fails a test: its own, or one that main has.
    Buggy,
    /// It changes the same line as one other branch. Whichever comes second has a conflict.
    Rival,
}

pub struct Branch {
    /// Also its commit's subject, and the name of the function and of the test that it adds.
    pub name: String,
    pub kind: Kind,
    pub is_mendable: bool,
    pub rival: Option<String>,
}

type Files = Vec<(String, String)>;

/// A function that is meant to add 7.
fn function(name: &str, sign: char) -> (String, String) {
    (format!("src/{name}.sh"), format!("{name}() {{ result=$(($1 {sign} 7)); }}\n"))
}

fn test(name: &str) -> (String, String) {
    (format!("tests/{name}"), format!("{name} 3 && [ \"$result\" = 10 ]\n"))
}

/// Sets the repository up, and gives its branches in the order in which they arrive.
pub fn prepare(sandbox: &Sandbox, policy: &str, count: usize, random: &mut fastrand::Rng) -> Result<Vec<Branch>> {
    let mut main: Files =
        vec![("test.sh".into(), include_str!("test.sh").into()), ("tests/flaky".into(), FLAKY_TEST.into())];
    let (mut branches, mut commits) = (Vec::new(), Vec::new());
    let (mut bugs, mut rivals) = (0, 0);
    let kinds = KINDS.iter().flat_map(|&(kind, share)| std::iter::repeat_n(kind, share)).cycle();
    for (number, kind) in kinds.take(count).enumerate() {
        let name = format!("feature{number}");
        let mut files = vec![function(&name, '+'), test(&name)];
        let (mut is_mendable, mut rival) = (true, None);
        match kind {
            Kind::Good => {}
            Kind::Buggy => {
                bugs += 1;
                is_mendable = bugs % ONE_UNMENDABLE_IN != 0;
                let (sign, old) = (if is_mendable { '-' } else { '*' }, format!("old{bugs}"));
                main.extend([function(&old, '+'), test(&old)]);
                files.push(function(if bugs % 2 == 0 { &old } else { &name }, sign));
            }
            Kind::Rival => {
                let (pair, is_first) = (rivals / 2 + 1, rivals % 2 == 0);
                rivals += 1;
                is_mendable = pair % ONE_UNMENDABLE_IN != 0;
                rival = Some(format!("feature{}", if is_first { number + 1 } else { number - 1 }));
                let (path, key) = (format!("settings/{pair}"), if is_mendable { "owners" } else { "leader" });
                main.push((path.clone(), format!("{key}=nobody\n")));
                files.push((path, format!("{key}={name}\n")));
            }
        }
        commits.push((name.clone(), files));
        branches.push(Branch { name, kind, is_mendable, rival });
    }
    main.push((".land.toml".into(), policy.into()));
    sandbox.git(["init", "--quiet"]).run()?;
    sandbox.commit([("main".to_owned(), main)], None)?;
    sandbox.git(["reset", "--hard", "--quiet"]).run()?;
    sandbox.land(["init", "--no-hooks"]).run()?;
    sandbox.commit(commits, Some("main"))?;
    std::fs::write(sandbox.root.join("fixer.sh"), include_str!("fixer.sh"))?;
    random.shuffle(&mut branches);
    Ok(branches)
}

/// One more branch with a bug, so that a fixer is due.
pub fn add_late_bug(sandbox: &Sandbox, name: &str) -> Result<()> {
    sandbox.commit([(name.to_owned(), vec![function(name, '-'), test(name)])], Some("main"))
}

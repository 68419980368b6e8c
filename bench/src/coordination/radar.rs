//! `land radar` beside a `git status` in each worktree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{in_parallel, verdict};
use crate::support::{Run, Sandbox, Table, peak_memory_mib, percentile, timed};

const ROUNDS: usize = 5;
const TARGET_RATIO: f64 = 1.5;
const TARGET_MIB: f64 = 200.0;

pub fn run(land: &Path, worktrees: usize, files: usize) -> Result<()> {
    let sandbox = Sandbox::new(land)?;
    sandbox.create_repo("[gate]\ncommand = 'true'\n", files)?;
    let own_commit = |n| (format!("agent{n}"), vec![(format!("dir0/file{n}.txt"), "committed\n".to_owned())]);
    let landed = ("staging".to_owned(), vec![("dir9/file0.txt".to_owned(), "landed\n".to_owned())]);
    sandbox.commit((0..worktrees).map(own_commit).chain([landed]), Some("main"))?;
    let roots = Vec::from_iter((0..worktrees).map(|n| sandbox.root.join(format!("agent{n}"))));
    check_out(&sandbox, &roots)?;

    let headings =
        ["pairs that share a file", "`git status` in each", "radar", "ratio", "memory", "target: 1.5 ×, 200 MiB"];
    let mut table = Table::new(&headings);
    for sharing in [1, 2, worktrees] {
        for (n, root) in roots.iter().enumerate() {
            sandbox.git(["checkout", "--quiet", "--", "dir2"]).current_dir(root).run()?;
            for file in
                [format!("dir1/file{n}.txt"), format!("dir2/file{}.txt", n / sharing), format!("dir3/new{n}.txt")]
            {
                let _ = std::fs::remove_file(root.join(&file));
                std::fs::write(root.join(file), format!("edited by agent {n}\n"))?;
            }
        }
        status_in_each(&sandbox, &roots)?;
        let pairs: usize = roots.chunks(sharing).map(|group| group.len() * (group.len() - 1) / 2).sum();
        let (mut statuses, mut radars) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            statuses.push(timed(|| status_in_each(&sandbox, &roots))?);
            radars.push(timed(|| {
                let reply: Value = serde_json::from_slice(&sandbox.land(["radar", "--json"]).output()?.stdout)?;
                ensure!(reply["conflicts"].as_array().map(Vec::len) == Some(pairs), "not {pairs} conflicts: {reply}");
                Ok(())
            })?);
        }
        let (status, radar, memory) = (percentile(&statuses, 50), percentile(&radars, 50), peak_memory(&sandbox)?);
        let is_met = radar / status <= TARGET_RATIO && memory.is_none_or(|mib| mib < TARGET_MIB);
        let memory = memory.map_or("not measured".into(), |mib| format!("{mib:.0} MiB"));
        let ratio = format!("{:.2} ×", radar / status);
        table.row(&[&pairs, &format!("{status:.2} s"), &format!("{radar:.2} s"), &ratio, &memory, &verdict(is_met)]);
    }
    println!("Radar over {worktrees} worktrees of {files} files:\n\n{table}");
    Ok(())
}

/// Links the main worktree's files into each, since writing them all would take minutes.
fn check_out(sandbox: &Sandbox, roots: &[PathBuf]) -> Result<()> {
    let files = sandbox.git(["ls-files"]).run()?;
    let folders = BTreeSet::from_iter(files.lines().filter_map(|file| Path::new(file).parent()));
    for (n, root) in roots.iter().enumerate() {
        sandbox.git(["worktree", "add", "--quiet", "--no-checkout"]).arg(root).arg(format!("agent{n}")).run()?;
        folders.iter().try_for_each(|folder| std::fs::create_dir_all(root.join(folder)))?;
    }
    in_parallel(roots, |root| {
        Ok(files.lines().try_for_each(|file| std::fs::hard_link(sandbox.repo.join(file), root.join(file)))?)
    })?;
    // Git reads every file that is no older than its index.
    std::thread::sleep(std::time::Duration::from_secs(1));
    sandbox.git(["update-index", "--refresh"]).run()?;
    for (n, root) in roots.iter().enumerate() {
        std::fs::copy(sandbox.repo.join(".git/index"), sandbox.repo.join(format!(".git/worktrees/agent{n}/index")))?;
        sandbox.git(["reset", "--hard", "--quiet"]).current_dir(root).run()?;
    }
    Ok(())
}

fn status_in_each(sandbox: &Sandbox, roots: &[PathBuf]) -> Result<()> {
    roots.iter().try_for_each(|root| sandbox.git(["status", "--porcelain"]).current_dir(root).run().map(drop))
}

/// The most that radar and its gits had together, sampled in a run of its own.
fn peak_memory(sandbox: &Sandbox) -> Result<Option<f64>> {
    let mut radar = sandbox.land(["radar"]).stdout(Stdio::null()).spawn()?;
    let mut peak = 0.0_f64;
    while radar.try_wait()?.is_none() {
        peak = peak.max(sandbox.processes().into_iter().filter_map(peak_memory_mib).sum());
    }
    Ok((peak > 0.0).then_some(peak))
}

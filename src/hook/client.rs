//! The hook of an agent's client. On any trouble of its own it lets the agent go on.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use land_runner::process::Stop;
use land_runner::text::quote;

use super::event::{Event, Moment};
use super::response::Response;
use crate::error::{Error, Result};
use crate::install::clients::Client;
use crate::ops::hooks::{session, stop, tools, writes};
use crate::ops::{Caller, LARGEST_MESSAGE, Reply, worktrees};
use crate::problem::Problem;
use crate::terminal::Screen;

pub fn run(client: Client, folder: &Path, agent: Option<&str>) -> ExitCode {
    let payload = read_payload();
    // Copilot also runs Claude Code's hooks. Where it has its own, those speak.
    let client = match std::env::var_os("COPILOT_PROJECT_DIR").filter(|_| client == Client::Claude) {
        Some(root) if Client::Copilot.is_wired_in(root.as_ref()) => return ExitCode::SUCCESS,
        Some(_) => Client::Copilot,
        None => client,
    };
    let Event { client, folder, speaker, moment } = Event::parse(&payload, client, folder);
    let in_worktree = |work: &dyn Fn(&Caller) -> Result<()>| {
        // Here `land` stands in for the client's own step, so a failure has to be told.
        let failure = Caller::open(&folder, agent).and_then(|caller| work(&caller)).err();
        failure.inspect(|problem| Screen::err().problem(problem)).map_or(ExitCode::SUCCESS, |_| ExitCode::FAILURE)
    };
    let decide = || match &moment {
        Moment::Start => {
            let brief = if speaker.subagent.is_some() { Response::BriefSubagent } else { Response::Brief };
            Ok(session::briefing(&folder, agent, &speaker)?.map(brief))
        }
        Moment::BeforeCall(arguments) => {
            let start = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
            Ok(tools::worktree_for_call(&folder, start.as_deref(), &speaker)?.map(|worktree| {
                let mut arguments = arguments.clone();
                arguments.insert("worktree".into(), worktree.to_string_lossy().into());
                Response::CallWith(arguments)
            }))
        }
        Moment::WorkAt(path) => tools::note_work_at(path, &speaker).map(|()| None),
        Moment::BeforeEdit(files) => {
            let takes_news = matches!(client, Client::Claude | Client::Codex | Client::Copilot);
            Ok(writes::before_edit(files, agent, &speaker, client.name(), takes_news)?.map(Response::NewsBeforeEdit))
        }
        Moment::AfterEdit(files) => Ok(writes::after_edit(files, agent)?.map(Response::NewsAfterEdit)),
        Moment::Stop => Ok(stop::reminder(&folder, agent, &speaker)?.map(Response::GoOn)),
        _ => Ok::<_, Error>(None),
    };
    let response = match &moment {
        Moment::CreateWorktree(name) => return in_worktree(&|caller| create_worktree(caller, name)),
        Moment::RemoveWorktree(path) => {
            return in_worktree(&|caller| worktrees::remove(caller, path, false)?.problem().map_or(Ok(()), Err));
        }
        _ => match std::panic::catch_unwind(decide) {
            Ok(Err(refusal)) if refusal.is_held() => {
                let place = where_to_claim(&moment, &folder).unwrap_or_default();
                Response::Deny(format!("land: {refusal}\nnext: {}{place}", Problem::from(&refusal).hint))
            }
            Ok(Err(trouble)) => {
                tracing::warn!(%trouble, "the hook lets the agent go on");
                Response::Pass
            }
            decided => decided.ok().and_then(Result::ok).flatten().unwrap_or(Response::Pass),
        },
    };
    respond(client, response)
}

/// For an agent that edits outside its folder's worktree, and may have been refused by its own claim.
fn where_to_claim(moment: &Moment, folder: &Path) -> Option<String> {
    let Moment::BeforeEdit(files) = moment else { return None };
    let root = quote(&tools::other_worktree_of(files.first()?, folder).ok()??.to_string_lossy());
    Some(format!(
        "\nRun that as land -C {root}, since a claim belongs to the worktree in which it is made. \
         If you made this one in another folder, first land release it there."
    ))
}

/// For a hook that was called with arguments that this `land` does not know.
pub fn pass(client: Client) -> ExitCode {
    respond(Event::parse(&read_payload(), client, Path::new("")).client, Response::Pass)
}

fn respond(client: Client, response: Response) -> ExitCode {
    response.spoken_to(client).iter().for_each(|json| Screen::out().json(json));
    ExitCode::SUCCESS
}

/// Empty if it is over the limit. It is read to the end even then, so that the client meets no closed pipe.
fn read_payload() -> Vec<u8> {
    let (mut stdin, mut payload) = (std::io::stdin().lock(), Vec::new());
    if std::io::IsTerminal::is_terminal(&stdin) {
        return payload;
    }
    let _ = stdin.by_ref().take(LARGEST_MESSAGE as u64).read_to_end(&mut payload);
    if std::io::copy(&mut stdin, &mut std::io::sink()).is_ok_and(|beyond| beyond > 0) {
        payload.clear();
    }
    payload
}

/// Claude Code takes the last line for the path, and asks again for a worktree that it wants to reopen.
fn create_worktree(caller: &Caller, name: &str) -> Result<()> {
    let is_it = |worktree: &land_runner::git::Worktree| {
        !worktree.is_main && worktree.is_present() && worktree.branch.as_deref() == Some(name)
    };
    let path = match caller.project.repo.worktrees()?.into_iter().find(is_it) {
        Some(existing) => existing.path,
        None => {
            let (request, stop) =
                (worktrees::AddWorktree { name: name.into(), ..Default::default() }, Stop::on_signals());
            worktrees::add(caller, &request, &|| stop.is_requested())?.path
        }
    };
    Screen::out().line(path.to_string_lossy());
    Ok(())
}

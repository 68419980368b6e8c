//! `land serve`.

use std::io::IsTerminal;
use std::process::ExitCode;

use land_runner::process::Stop;
use serde_json::json;

use crate::cli::invocation::Invocation;
use crate::cli::{Screen, Tone};
use crate::error::Result;
use crate::serve::{Server, USUAL_PORT, description, open_browser};

#[derive(clap::Args)]
pub struct Flags {
    /// On 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "P", default_value_t = USUAL_PORT)]
    port: u16,
    /// Open the dashboard in a browser ($BROWSER, if set), signed in
    #[arg(long)]
    open: bool,
    /// Print the API's OpenAPI description, and serve nothing
    #[arg(long, conflicts_with_all = ["port", "open"])]
    openapi: bool,
}

impl Flags {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        match (self.openapi, invocation.json) {
            (true, true) => Screen::out().json(&json!({"ok": true, "openapi": description()})),
            (true, false) => Screen::out().line(format!("{:#}", description())),
            (false, _) => {
                return self.serve(invocation).map_or_else(|error| invocation.fail(error), |()| ExitCode::SUCCESS);
            }
        }
        ExitCode::SUCCESS
    }

    fn serve(&self, invocation: &Invocation) -> Result<()> {
        let (stop, server) = (Stop::on_signals(), Server::bind(invocation.open()?, self.port)?);
        let token_file = server.token_file().to_string_lossy();
        if invocation.json {
            Screen::out().json(&json!({"ok": true, "url": server.url(), "token_file": token_file}));
        } else {
            Screen::out().line(format!("serving {}\n  token:   {token_file}", server.url()));
            // Only for a person to click: a file that takes the output may be read by others.
            if std::io::stderr().is_terminal() {
                Screen::err().text("  sign in: ").toned(Tone::Active, server.invitation()?).end();
                Screen::err()
                    .toned(Tone::Quiet, "The link works once, within 10 minutes. Ctrl-C ends the server.")
                    .end();
            }
        }
        if self.open {
            let (link, url) = (server.invitation()?, server.url());
            std::thread::spawn(move || {
                if let Err(cause) = open_browser(&link) {
                    let mut err = Screen::err();
                    err.toned(Tone::Warning, "warning: ").line(format!("no browser was opened: {cause}"));
                    err.next_step(format!("open {url} and paste the token, or set BROWSER"));
                }
            });
        }
        server.run(&stop)
    }
}

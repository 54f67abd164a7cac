//! `doctor`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use wristpass_client::home::Home;
use wristpass_hook::agent;
use wristpass_hook::doctor::checks::{self, Finding, Grade};
use wristpass_hook::host::Host;
use wristpass_hook::host::pause::Pause;
use wristpass_hook::os::stopping::StopSignals;

use crate::pause::until;
use crate::public_url;
use crate::terminal::{duration, note, print, print_json};

#[derive(Args)]
pub(crate) struct Doctor {
    /// Have your own `claude` make the test prompt. It costs one short request to the model
    #[arg(long, group = "agent")]
    claude: bool,
    /// Have your own Codex, which must be running, make the test prompt. If Codex's cards have turned off, passing this turns them on again
    #[arg(long, group = "agent")]
    codex: bool,
    /// Send no test prompt, but check that a reply from a device would reach your Claude model. It costs one short request to the model
    #[arg(long, group = "agent")]
    reply: bool,
    /// Run the checks, but send no test prompt to your devices
    #[arg(long, conflicts_with = "agent")]
    no_round_trip: bool,
    /// How long to wait for you to answer the test prompt
    #[arg(long, value_parser = duration, value_name = "DURATION", default_value = "60s")]
    #[arg(conflicts_with = "agent")]
    timeout: Duration,
    /// One JSON object a line
    #[arg(long)]
    json: bool,
}

struct Printer {
    json: bool,
    failed: bool,
}

impl Printer {
    fn add(&mut self, findings: impl IntoIterator<Item = Finding>) -> Result<()> {
        findings.into_iter().try_for_each(|finding| {
            self.failed |= finding.grade == Grade::Failed;
            let grade = match finding.grade {
                _ if self.json => return print_json(&finding),
                Grade::Ok => "ok",
                Grade::Warning => "warn",
                Grade::Failed => "FAIL",
            };
            print(&format!("{grade:4}  {:11}  {}", finding.subject, finding.message))
        })
    }
}

impl Doctor {
    pub(crate) async fn run(self, home: &Home) -> Result<ExitCode> {
        let mut printer = Printer { json: self.json, failed: false };
        printer.add(checks::hooks(home, &std::env::current_dir()?).await?)?;
        printer.add(match Pause::current(home) {
            Ok(pause) => pause.map(|p| Grade::Warning.on("hook", format!("paused {}", until(p)))),
            Err(error) => Some(Finding::of("hook", Err(error))),
        })?;
        match Host::load(home) {
            Ok(host) => self.check_host(&host, &mut printer).await?,
            Err(error) => printer.add([Finding::of("host", Err(error))])?,
        }
        Ok(u8::from(printer.failed).into())
    }

    async fn check_host(&self, host: &Host, printer: &mut Printer) -> Result<()> {
        let findings = checks::connections(host, public_url::findings(host)).await;
        let connected = checks::can_send_card(&findings);
        printer.add(findings)?;
        printer.add(checks::readable_keys(&host.home))?;
        if !connected || self.no_round_trip {
            return Ok(());
        }
        if self.reply {
            return printer.add([Finding::of("reply", agent::reply_test().await)]);
        }
        note("A card is on its way to your devices. Tap Allow.");
        let through =
            [("claude", self.claude), ("codex", self.codex)].into_iter().find(|(_, on)| *on);
        printer.add([match through {
            Some((id, _)) => {
                Finding::of(id, agent::named(id)?.diagnosis.marker_test(&host.home).await)
            }
            None => checks::round_trip(host, self.timeout, StopSignals::catch()?.received()).await,
        }])
    }
}

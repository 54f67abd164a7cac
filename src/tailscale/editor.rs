//! Runs the commands that change what Tailscale serves.
//!
//! Such a command can exit 0 having done nothing, and can lose to another's change. So success here
//! only means that nothing is known to be wrong: the caller looks at the result.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use wristpass_protocol::link::RelayUrl;

use super::Audience;
use super::cli::Cli;
use super::serve_config::Handler;
use super::status::Status;
use crate::terminal::{confirm, note};

const LOOK_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Editor<'a> {
    cli: &'a Cli,
    /// The person has agreed to `sudo`.
    is_root: bool,
}

enum Outcome {
    /// It showed a link, at which a feature must be turned on.
    ShowedLink,
    Ended,
    Refused(String),
}

impl<'a> Editor<'a> {
    pub(super) fn new(cli: &'a Cli) -> Self {
        Self { cli, is_root: false }
    }

    /// Replaces whatever is at that port and path, and gives the whole port this audience.
    pub(super) async fn set(
        &mut self,
        audience: Audience,
        (port, path): (u16, &str),
        target: &RelayUrl,
    ) -> Result<()> {
        let mut args = vec![audience.command().into(), "--bg".into(), format!("--https={port}")];
        args.extend((path != "/").then(|| format!("--set-path={path}")));
        args.push(target.to_string());
        match self.change(&args).await? {
            Outcome::ShowedLink => self.await_features(audience).await,
            _ => Ok(()),
        }
    }

    /// Tailscale's command waits for them itself on some tailnets, and exits at once on others.
    async fn await_features(&self, audience: Audience) -> Result<()> {
        loop {
            let status: Status = self.cli.read(&["status"]).await?;
            status.require_ready()?;
            if status.missing_feature(audience).is_none() {
                return Ok(());
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    /// Without `--set-path`, this would remove every handler on the port.
    pub(super) async fn remove(&mut self, handler: &Handler) -> Result<()> {
        let (port, path) = (handler.url.port(), &handler.path);
        let (port, path) = (format!("--https={port}"), format!("--set-path={path}"));
        self.change(&["serve".into(), port, path, "off".into()]).await.map(drop)
    }

    async fn change(&mut self, args: &[String]) -> Result<Outcome> {
        let complaint = match self.run(args).await? {
            Outcome::Refused(complaint) => complaint,
            outcome => return Ok(outcome),
        };
        // Someone else was quicker, and what this command was chosen from may no longer hold.
        if ["Another client", "handler does not exist"].iter().any(|it| complaint.contains(it)) {
            return Ok(Outcome::Ended);
        }
        if !complaint.contains("Access denied") || self.is_root {
            return Err(explain(&complaint));
        }
        note(&format!("Tailscale lets only root do this:\n  tailscale {}", args.join(" ")));
        self.is_root = confirm("Run it with sudo?")?;
        if !self.is_root {
            bail!(
                "Tailscale takes no changes from this account. Run that command with sudo, or allow \
                 the account with `sudo tailscale set --operator=$USER`. Then run `wristpass up` again"
            );
        }
        // The answer may have taken long, so the caller looks again before it repeats the command.
        Ok(Outcome::Ended)
    }

    /// It has no time limit, since it may wait for the person. Dropping it ends the command.
    async fn run(&self, args: &[String]) -> Result<Outcome> {
        let mut command =
            if self.is_root { self.cli.command_as_root() } else { self.cli.command() };
        let program = command.as_std().get_program().display().to_string();
        let command = command.args(args).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().with_context(|| format!("can't run {program}"))?;
        let stdout = child.stdout.take().context("the command has no output")?;
        let (showed_link, output) = tokio::try_join!(pass_on(stdout), child.wait_with_output())?;
        Ok(match (output.status.success(), showed_link) {
            (true, true) => Outcome::ShowedLink,
            (true, false) => Outcome::Ended,
            (false, _) => Outcome::Refused(String::from_utf8_lossy(&output.stderr).into()),
        })
    }
}

/// Shows what Tailscale asks of the person as it comes, and returns whether that had a link. Its
/// report of success is left out: that advises a command which removes the whole port.
async fn pass_on(stdout: impl AsyncRead + Unpin) -> std::io::Result<bool> {
    let mut lines = BufReader::new(stdout).lines();
    let (mut showed_link, mut has_succeeded) = (false, false);
    while let Some(line) = lines.next_line().await? {
        let line = line.trim();
        has_succeeded |= line.starts_with("Success") || line.starts_with("Available ");
        if !has_succeeded && !line.is_empty() {
            showed_link |= line.contains("https://");
            note(line);
        }
    }
    Ok(showed_link)
}

fn explain(complaint: &str) -> anyhow::Error {
    let remedies = [
        ("shields-up", "Allow incoming connections, with `tailscale set --shields-up=false`"),
        (
            "config file is locked",
            "Set \"locked\": false in the file that tailscaled is started with",
        ),
        ("not allowed for funnel", "Have your tailnet's policy allow Funnel on port 443"),
        ("Logged out", "Log in with its app or `tailscale up`"),
        ("is stopped", "Connect with its app or `tailscale up`"),
        ("flag provided but not defined", "Upgrade Tailscale"),
    ];
    let remedy = remedies.iter().find(|(sign, _)| complaint.contains(sign));
    let remedy = remedy.map_or("Mend that", |(_, remedy)| remedy);
    let cause = complaint.trim().lines().next().unwrap_or("no reason").trim_end_matches('.');
    anyhow!("Tailscale refused: {cause}. {remedy}, and run `wristpass up` again")
}

//! From the hook's start until an open inbox has the card, opened and verified. The baseline is the
//! hook that anyone can write: one `curl` that posts the event to ntfy, where a subscriber waits.

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio::runtime::Builder;
use tokio::time::sleep;
use wristpass_client::device::MergedInbox;
use wristpass_rig::events::{bash, captured, write_of};
use wristpass_rig::pretend::Pretend;
use wristpass_rig::stage::Stage;
use wristpass_rig::terminal::Terminal;

use crate::gauges::Times;
use crate::hook::{TRANSCRIPT_BYTES, write_transcript};
use crate::ntfy::Ntfy;
use crate::report;

const RUNS: usize = 300;
const RUNS_OF_LARGE_PROMPTS: usize = 30;
/// So that what one run has left to do is not charged to the next.
const BETWEEN_RUNS: Duration = Duration::from_millis(60);

pub(crate) fn measure() -> Result<()> {
    let (stage, ntfy) = (Stage::default(), Ntfy::start()?);
    let (claude, event) = (Pretend(&stage.host), stage.host.localised(&bash("npm test")));
    write_transcript(&claude, &event, TRANSCRIPT_BYTES);
    claude.set_status("waiting");
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let inbox = runtime.block_on(MergedInbox::open(&stage.device.device(), false))?;
    let mut scene = Scene { hook: claude.command(&["hook"]), inbox };
    runtime.block_on(beside_curl(&mut scene, &event, &ntfy))?;

    for name in ["phone", "watch"] {
        Terminal::paired(&stage.host, name);
    }
    let mut plan = captured("permission_request.exit_plan_mode");
    plan["tool_input"]["plan"] = plan_of(100_000).into();
    for (measure, large) in [
        ("A Write of 200 KB to three devices", write_of(200_000)),
        ("A plan of 100 KB", plan),
        ("A script of 600 commands", bash(&script_of(600))),
    ] {
        let large = stage.host.localised(&large);
        let (mut ours, mut smallest) = (Times::default(), Times::default());
        for _ in 0..RUNS_OF_LARGE_PROMPTS {
            ours.0.push(runtime.block_on(scene.time_until_card(&large))?);
            smallest.0.push(runtime.block_on(scene.time_until_card(&event))?);
        }
        let ratio = ours.percentile(50).0 / smallest.percentile(50).0;
        let (ours, smallest) =
            (format!("{ours}, {ratio:.1} times"), format!("`npm test` {smallest}"));
        report(measure, ours, smallest, Some(("5 times", ratio <= 5.0)));
    }
    Ok(())
}

async fn beside_curl(scene: &mut Scene, event: &Value, ntfy: &Ntfy) -> Result<()> {
    let topic = format!("{}/prompts", ntfy.url);
    let mut curl = ntfy.sandbox.command("curl");
    curl.args(["--silent", "--fail", "--data-binary", "@-", &topic]);
    let http = wristpass_client::tls::http_client().no_proxy().build()?;
    let mut subscriber = http.get(format!("{topic}/json")).send().await?.error_for_status()?;

    let (mut ours, mut curls) = (Times::default(), Times::default());
    for _ in 0..RUNS {
        ours.0.push(scene.time_until_card(event).await?);
        let (start, mut curl) = start(&mut curl, event).await?;
        while !subscriber.chunk().await?.context("ntfy has hung up")?.ends_with(b"}\"}\n") {}
        curls.0.push(start.elapsed());
        ensure!(curl.wait()?.success(), "curl has failed");
    }
    let ratio = ours.percentile(50).0 / curls.percentile(50).0;
    let (ours, curls) = (format!("{ours}, {ratio:.2} of it"), format!("curl to ntfy {curls}"));
    let target = Some(("0.5 of curl", ratio <= 0.5));
    report("Hook's start until an open inbox has the card, p50", ours, curls, target);
    Ok(())
}

struct Scene {
    hook: Command,
    inbox: MergedInbox,
}

impl Scene {
    async fn time_until_card(&mut self, event: &Value) -> Result<Duration> {
        let (start, mut hook) = start(&mut self.hook, event).await?;
        self.until_card_is_there(true).await?;
        let time = start.elapsed();
        kill_process(Pid::from_child(&hook), Signal::TERM)?;
        ensure!(hook.wait()?.success(), "the hook has failed");
        self.until_card_is_there(false).await?;
        Ok(time)
    }

    async fn until_card_is_there(&mut self, is_there: bool) -> Result<()> {
        while self.inbox.entries().iter().any(|it| it.is_pending()) != is_there {
            self.inbox.changed().await?;
        }
        Ok(())
    }
}

async fn start(command: &mut Command, event: &Value) -> Result<(Instant, Child)> {
    let input = event.to_string();
    sleep(BETWEEN_RUNS).await;
    let start = Instant::now();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
    child.stdin.take().context("stdin is piped")?.write_all(input.as_bytes())?;
    Ok((start, child))
}

fn plan_of(bytes: usize) -> String {
    let mut plan = String::from("# Move the shop to the new prices\n");
    for step in 1.. {
        if plan.len() >= bytes {
            break;
        }
        plan += &format!(
            "\n## Step {step}\n\nChange `src/prices_{step}.rs` so that **totals** are rounded once, \
             and keep the old column until the reports have moved.\n\n- Add a test for order {step}\n\
             - Run it with:\n\n```sh\ncargo test prices_{step}\n```\n"
        );
    }
    plan
}

fn script_of(commands: usize) -> String {
    let line = |number: usize| match number % 4 {
        0 => format!("mkdir -p build/part-{number}"),
        1 => format!("cp src/part-{number}.rs build/"),
        2 => format!("grep -n 'fn main' src/part-{number}.rs"),
        _ => format!("git add notes/part-{number}.md"),
    };
    (0..commands).map(line).collect::<Vec<_>>().join("\n")
}

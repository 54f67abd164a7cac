//! The hook as a process, in a long session whose dialog shows. The baseline is a `curl` that waits
//! on an ntfy topic.

use std::collections::HashSet;
use std::io::Write;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wristpass_client::device::{Device, MergedInbox};
use wristpass_protocol::card::ChoiceId;
use wristpass_rig::events::{ALLOW, captured};
use wristpass_rig::pretend::Pretend;
use wristpass_rig::process::Process;
use wristpass_rig::stage::Stage;

use crate::gauges::{Times, cpu_time, private, resident};
use crate::ntfy::Ntfy;
use crate::{baseline, report};

const RUNS: usize = 300;
/// Long enough for ten polls.
const WAIT: Duration = Duration::from_secs(30);
pub(crate) const TRANSCRIPT_BYTES: usize = 8 << 20;
const HUGE_TRANSCRIPT_BYTES: usize = 1 << 30;

pub(crate) fn measure() -> Result<()> {
    let (stage, ntfy) = (Stage::default(), Ntfy::start()?);
    let claude = Pretend(&stage.host);
    let event = stage.host.localised(&captured("permission_request.bash"));
    write_transcript(&claude, &event, TRANSCRIPT_BYTES);
    claude.set_status("waiting");

    let device = Runtime::new()?;
    device.spawn(answer_everything(stage.device.device(), ChoiceId::Allow));
    compare_transcripts(&claude, &event)?;

    drop(device);
    claude.set_status("waiting");
    let mut waiting = claude.hook(&event);
    stage.device.card();
    let mut curl = ntfy.sandbox.command("curl");
    let curl = Process::spawn(curl.args(["--no-buffer", &format!("{}/prompts/json", ntfy.url)]));
    curl.wait_to_say("open");
    sleep(Duration::from_secs(1));
    let (ours, curls) = (private(waiting.id())?, private(curl.id())?);
    let target = Some(("No more than curl", ours <= curls));
    report("Waiting hook, private memory", ours.to_string(), format!("curl {curls}"), target);
    let (ours, curls) = (resident(&waiting)?, resident(&curl)?);
    report("Waiting hook, resident size", ours.to_string(), format!("curl {curls}"), None);

    let before = cpu_time(waiting.id())?;
    sleep(WAIT);
    let percent = (cpu_time(waiting.id())? - before).div_duration_f64(WAIT) * 100.0;
    ensure!(waiting.is_running(), "the hook stopped waiting: {}", waiting.stderr());
    let target = ("Under 0.1%", percent < 0.1);
    report("Hook, CPU while waiting", format!("{percent:.3}% of a core"), "".into(), Some(target));
    Ok(())
}

/// Earlier turns, and then the sentence and the call that the hook is run for.
pub(crate) fn write_transcript(claude: &Pretend<'_>, event: &Value, bytes: usize) {
    let turn = captured("transcript.terminal_yes");
    let turn: String = turn.as_array().into_iter().flatten().map(|it| format!("{it}\n")).collect();
    let megabyte = turn.repeat((1 << 20) / turn.len());
    (0..bytes >> 20).for_each(|_| claude.append(&megabyte));
    let content = json!([{ "type": "text", "text": "Now I will run the **tests**." }]);
    claude.append(&format!(
        "{}\n",
        json!({ "type": "assistant", "message": { "id": "now", "content": content } })
    ));
    claude.calls(&[("now", event)]);
}

/// The hook with a huge transcript, and another build's hook if one is named. They take turns with
/// the hook in the usual session.
fn compare_transcripts(claude: &Pretend<'_>, event: &Value) -> Result<()> {
    let (usual, huge) = (claude.0.transcript(), claude.0.transcript().with_file_name("huge.jsonl"));
    std::fs::remove_file(&usual)?;
    write_transcript(claude, event, HUGE_TRANSCRIPT_BYTES);
    std::fs::rename(&usual, &huge)?;
    std::fs::File::open(&huge)?.sync_all()?;
    write_transcript(claude, event, TRANSCRIPT_BYTES);
    let mut huge_event = event.clone();
    huge_event["transcript_path"] = huge.to_str().into();

    let hook = || claude.command(&["hook"]);
    let mut runs = vec![(hook(), event.to_string()), (hook(), huge_event.to_string())];
    if let Some(program) = baseline() {
        let mut other = Command::new(program);
        other.arg("hook").current_dir(&claude.0.project).env_clear();
        other.envs(hook().get_envs().filter_map(|(name, value)| Some((name, value?))));
        runs.push((other, event.to_string()));
    }
    let mut times: Vec<Times> = runs.iter().map(|_| Times::default()).collect();
    for _ in 0..RUNS {
        for ((command, input), times) in runs.iter_mut().zip(&mut times) {
            times.0.push(life(command, input, ALLOW)?);
        }
    }
    let is_close = times[1].percentile(50).0 <= times[0].percentile(50).0 + 0.5;
    let (ours, usual) = (times[1].to_string(), format!("with 8 MiB {}", times[0]));
    report(
        "Hook, start to exit, with a transcript of 1 GiB",
        ours,
        usual,
        Some(("Within 0.5 ms", is_close)),
    );
    if let Some(other) = times.get(2) {
        report("The same, beside another build", times[0].to_string(), other.to_string(), None);
    }
    Ok(())
}

pub(crate) async fn answer_everything(device: Device, choice: ChoiceId) -> Result<()> {
    let (mut inbox, mut answered) = (MergedInbox::open(&device, false).await?, HashSet::new());
    loop {
        for entry in inbox.entries().into_iter().filter(|entry| entry.is_pending()) {
            // No agent acts on the answer, so its receipt is late, and must not hold up the next.
            if answered.insert(entry.id) {
                let (mut entry, response) = (entry.clone(), choice.clone().into());
                tokio::spawn(async move { entry.answer(response).await });
            }
        }
        inbox.changed().await?;
    }
}

/// From before the process starts until it has been reaped.
fn life(command: &mut Command, input: &str, expected: &str) -> Result<Duration> {
    // So that what the last run left to do is not charged to this one.
    sleep(Duration::from_millis(20));
    let start = Instant::now();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().context("stdin is piped")?.write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    let life = start.elapsed();
    ensure!(String::from_utf8_lossy(&output.stdout).contains(expected), "{command:?}: {output:?}");
    Ok(life)
}

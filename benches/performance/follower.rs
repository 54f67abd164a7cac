//! What the mod and the follower cost the real Claude Code, and what an idle follower costs the machine.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use wristpass_rig::claude::{Claude, Headless};
use wristpass_rig::events::captured;
use wristpass_rig::host::Host;
use wristpass_rig::model::{Script, text, tool};
use wristpass_rig::proxy::tcp::TcpProxy;
use wristpass_rig::relay::free_address;
use wristpass_rig::sandbox::write;
use wristpass_rig::stage::Stage;

use crate::gauges::{Kib, Millis, Times, cpu_time, private};
use crate::report;

const CALLS: usize = 200;
const ROUNDS: usize = 5;
const KEYS: usize = 150;
/// Long enough for four polls.
const IDLE_FOR: Duration = Duration::from_secs(100);
const TURNS: usize = 1000;

fn installed() -> Stage {
    let stage = Stage::default();
    stage.host.run(&["install"]).ok();
    stage
}

/// A run makes one Read after another, each in a turn of its own. The time between two of the
/// model's requests is then what one call takes.
pub(crate) fn silent_calls() -> Result<()> {
    let (with, without) = (installed(), Stage::default());
    let (mut ours, mut theirs) = (Times::default(), Times::default());
    for _ in 0..ROUNDS {
        for (host, times) in [(&with.host, &mut ours), (&without.host, &mut theirs)] {
            let read = |number| {
                let path = host.project.join(format!("note-{number}"));
                write(&path, "Nothing.");
                tool("Read", json!({ "file_path": path }))
            };
            let calls: Vec<Value> = (0..CALLS).map(read).collect();
            let calls: Vec<&Value> = calls.iter().collect();
            let script = Script::default().on("read", &calls.chunks(1).collect::<Vec<_>>());
            let mut run = Headless::start(host, script, &["read"]);
            run.process.finish().ok();
            ensure!(run.model.results().len() == CALLS, "not every call ran");
            times.0.extend(run.model.request_times().windows(2).map(|pair| pair[1] - pair[0]));
        }
    }
    let target = ("At most 2 ms more", ours.percentile(50).0 <= theirs.percentile(50).0 + 2.0);
    let baseline = format!("without Wristpass {theirs}");
    report("Claude Code, a call that asks nothing", ours.to_string(), baseline, Some(target));
    Ok(())
}

/// From before a key is sent until the terminal shows it. The two sessions take turns.
pub(crate) fn typing() -> Result<()> {
    let (with, without) = (installed(), Stage::default());
    let mut sessions = [&with.host, &without.host].map(|host| {
        let claude =
            Claude::start(host, Script::default().on("hello", &[&[&text("Hi.")]]), &["hello"]);
        claude.wait_to_show("Hi.");
        (claude, Times::default())
    });
    for count in 1..=KEYS {
        for (claude, times) in &mut sessions {
            sleep(Duration::from_millis(60));
            let start = Instant::now();
            claude.press(&["Z"]);
            while claude.screen().matches('Z').count() < count {}
            times.0.push(start.elapsed());
        }
    }
    let [(_, ours), (_, theirs)] = sessions;
    let is_as_quick = ours.percentile(50) <= Millis(theirs.percentile(50).0 + 1.0);
    let (baseline, target) = (format!("without Wristpass {theirs}"), ("Within 1 ms", is_as_quick));
    report("Claude Code, a key until it shows", ours.to_string(), baseline, Some(target));
    Ok(())
}

/// A session has finished, and its notice waits for a reply.
pub(crate) fn idling() -> Result<()> {
    let stage = installed();
    let (address, bytes) = (free_address(), Arc::new(AtomicUsize::new(0)));
    let (proxy, counter) = (TcpProxy::at(&address, &stage.relay.url), bytes.clone());
    proxy.set_rule(move |passing| {
        counter.fetch_add(passing, Ordering::Relaxed);
        None
    });
    stage.host.run(&["move", &format!("http://{address}")]).ok();
    stage.host.configure("present_for = '0s'");
    let script = Script::default().on("hello", &[&[&text("The **shop** is tidy.")]]);
    let _claude = Claude::start(&stage.host, script, &["hello"]);
    stage.device.card_with("Finished");
    sleep(Duration::from_secs(2));
    let follower = *processes_of(&stage.host, "follow").first().context("there is no follower")?;

    let before = (cpu_time(follower)?, bytes.load(Ordering::Relaxed));
    sleep(IDLE_FOR);
    let percent = (cpu_time(follower)? - before.0).div_duration_f64(IDLE_FOR) * 100.0;
    let sent = (bytes.load(Ordering::Relaxed) - before.1) as f64;
    let (hourly, memory) = (sent * 3.6 / IDLE_FOR.as_secs_f64(), private(follower)?);
    let row = |measure, ours, target| report(measure, ours, String::new(), Some(target));
    row("Idle follower, private memory", memory.to_string(), ("Under 2 MiB", memory < Kib(2048)));
    row("Idle follower, CPU", format!("{percent:.3}% of a core"), ("Under 0.05%", percent < 0.05));
    row(
        "Idle follower, HTTP both ways",
        format!("{hourly:.0} KB an hour"),
        ("Under 100 KB", hourly < 100.0),
    );
    Ok(())
}

/// The hooks are given captured events, and this program stands for their agent.
pub(crate) fn many_turns() -> Result<()> {
    let Stage { host, mut relay, .. } = installed();
    let (stop, mut prompt) = (captured("stop"), captured("user_prompt_submit"));
    prompt["session_id"] = stop["session_id"].clone();
    for relay_is in ["up", "down"] {
        if relay_is == "down" {
            relay.stop(rustix::process::Signal::KILL);
        }
        for event in [&prompt, &stop].into_iter().cycle().take(2 * TURNS) {
            host.hook(event).finish().ok();
        }
        sleep(Duration::from_secs(2));
        let (followers, all) = (processes_of(&host, "follow"), processes_of(&host, "wristpass"));
        let follower = *followers.first().context("there is no follower")?;
        let (count, others) = (followers.len(), all.len() - followers.len());
        let ours = format!("{count} follower of {}, and {others} more", private(follower)?);
        let target = ("One, and at most one more", count == 1 && others <= 1);
        let measure = format!("Processes after {TURNS} turns, with the relay {relay_is}");
        report(&measure, ours, String::new(), Some(target));
    }
    Ok(())
}

/// The host's own processes that have an argument which ends in `word`.
fn processes_of(host: &Host, word: &str) -> Vec<u32> {
    let home = format!("WRISTPASS_HOME={}", host.wristpass_home.display());
    let holds = |pid: u32, file: &str, is_wanted: &dyn Fn(&str) -> bool| {
        let bytes = std::fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
        String::from_utf8_lossy(&bytes).split('\0').any(is_wanted)
    };
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| {
        holds(pid, "environ", &|it| it == home) && holds(pid, "cmdline", &|it| it.ends_with(word))
    })
    .collect()
}

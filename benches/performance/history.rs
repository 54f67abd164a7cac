//! The commands that look at the past, with the usual history and with ten times as much.

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::runtime::Runtime;
use wristpass_protocol::card::ChoiceId;
use wristpass_rig::events::{ALLOW, bash};
use wristpass_rig::relay::Relay;
use wristpass_rig::sandbox::Sandbox;
use wristpass_rig::stage::Stage;

use crate::crowd::LIMITS;
use crate::gauges::Times;
use crate::hook::answer_everything;
use crate::report;

/// A week's prompts, which is how long a relay remembers them.
const USUAL_PROMPTS: usize = 200;
const RUNS: usize = 200;
const TARGET: f64 = 1.5;

type Machine = fn(&Stage) -> &Sandbox;

pub(crate) fn measure() -> Result<()> {
    let stages = [after_prompts(USUAL_PROMPTS)?, after_prompts(10 * USUAL_PROMPTS)?];
    let commands: [(&[&str], Machine); 3] = [
        (&["status"], |stage| &stage.host.0),
        (&["log", "-n", "20"], |stage| &stage.host.0),
        (&["inbox", "list"], |stage| &stage.device.0),
    ];
    for (args, machine) in commands {
        let mut times = [Times::default(), Times::default()];
        for _ in 0..RUNS {
            for (stage, times) in stages.iter().zip(&mut times) {
                times.0.push(time_of(machine(stage), args)?);
            }
        }
        let [usual, tenfold] = times.map(|times| times.percentile(50));
        let ratio = tenfold.0 / usual.0;
        report(
            &format!("`{}` with ten times the usual history, p50", args.join(" ")),
            format!("{tenfold}, or {ratio:.2} times"),
            format!("{usual} with the usual"),
            Some(("1.5 times", ratio <= TARGET)),
        );
    }
    Ok(())
}

/// Real hooks ask, and a real device allows.
fn after_prompts(count: usize) -> Result<Stage> {
    let (stage, device) = (Stage::on(Relay::with_config(LIMITS)), Runtime::new()?);
    device.spawn(answer_everything(stage.device.device(), ChoiceId::Allow));
    for number in 0..count {
        let mut hook = stage.host.headless_hook(&bash(&format!("make test{number}")));
        ensure!(hook.finish().ok() == ALLOW, "a prompt was not allowed");
    }
    ensure!(stage.host.log().len() == count, "a prompt is missing from the log");
    Ok(stage)
}

fn time_of(machine: &Sandbox, args: &[&str]) -> Result<Duration> {
    let start = Instant::now();
    let status = machine.wristpass(args).stdout(Stdio::null()).status()?;
    ensure!(status.success(), "{args:?} ended with {status}");
    Ok(start.elapsed())
}

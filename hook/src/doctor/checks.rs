//! What `doctor` checks: each link between an agent and a tap, with the fix for a broken one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use wristpass_client::home::Home;
use wristpass_protocol::api::{DeviceStatus, Health};
use wristpass_protocol::id::DeviceId;
use wristpass_protocol::pairing::DeviceKind;
use wristpass_protocol::time::Timestamp;

use super::bridges;
use crate::agent;
pub use crate::agent::finding::{Finding, Grade};
use crate::ask::script;
use crate::host::config::Config;
use crate::host::devices::{self, Devices, PairedDevice};
use crate::host::{Host, same_account};

/// Beyond this, short timeouts are refused, and cards seem to expire early or late.
const TOLERABLE_SKEW: Duration = Duration::from_secs(30);

/// Whether the agents will run the hook in `project`, and the hook can read its configuration.
pub async fn hooks(home: &Home, project: &Path) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for agent in agent::installed(home, project) {
        findings.extend(agent.diagnosis.check(home, project).await?);
    }
    findings.extend(config(home));
    Ok(findings)
}

pub(crate) fn config(home: &Home) -> Option<Finding> {
    Config::load(home).err().map(|error| Finding::of("config", Err(error)))
}

/// Whether, after these findings of [`connections`], a card could get as far as the devices. A
/// device that has failed may have recovered since, and the others can still answer.
pub fn can_send_card(findings: &[Finding]) -> bool {
    findings.iter().all(|finding| finding.grade != Grade::Failed || finding.subject == "device")
}

async fn health(host: &Host) -> Result<Health, Finding> {
    let url = host.relay.url();
    let problem = match host.relay.health().await {
        Ok(health) if health.id == host.identity.relay_id => return Ok(health),
        Ok(_) => format!(
            "{url} is not the relay that enrolled this host. Restore its data, or enrol again with `wristpass setup --replace INVITE`"
        ),
        Err(error) if error.is_too_old() || error.is_from_proxy() => error.to_string(),
        Err(error) if url.is_loopback() => format!("{error}. Start it with `wristpass up`"),
        Err(error) => {
            format!("{error}. Check that it runs. If it has moved, run `wristpass move URL`")
        }
    };
    Err(Grade::Failed.on("relay", problem))
}

/// Whether the relay answers, still knows this host, and runs the same version.
pub async fn relay(host: &Host) -> Finding {
    match health(host).await {
        Ok(health) => match host.relay.host_status().await {
            Ok(_) => version(host, &health),
            Err(error) => Finding::of("relay", Err(error.into())),
        },
        Err(finding) => finding,
    }
}

/// The relay, the clock and each device. `public_url` checks the devices' way to a relay that runs.
pub async fn connections(
    host: &Host,
    public_url: impl Future<Output = Vec<Finding>>,
) -> Vec<Finding> {
    let health = match health(host).await {
        Ok(health) => health,
        Err(finding) => return vec![finding],
    };
    let mut findings = vec![version(host, &health), clock(&health)];
    findings.extend(public_url.await);
    // If this fails, so does what follows, and says why.
    for gone in devices::forget_unpaired(host).await.unwrap_or_default() {
        let message = format!("{}: {}", gone.name, devices::NO_LONGER_PAIRED);
        findings.push(Grade::Warning.on("device", message));
    }
    match (host.relay.host_status().await, Devices::require(&host.home)) {
        (Err(error), _) => findings.push(Finding::of("relay", Err(error.into()))),
        (_, Err(error)) => findings.push(Finding::of("devices", Err(error))),
        (Ok(status), Ok(devices)) => {
            let at_relay =
                |paired: &PairedDevice| status.devices.iter().find(|d| d.id == paired.id);
            let finding = |paired| device(paired, at_relay(paired), health.time);
            findings.extend(devices.all().iter().map(finding));
        }
    }
    findings
}

/// A warning for each device that the agent could answer as. It needs no relay.
pub fn readable_keys(home: &Home) -> Vec<Finding> {
    // A damaged list is one of the findings of `connections`.
    let devices = Devices::load(home).unwrap_or_default();
    let warning = |(device, file): (&PairedDevice, PathBuf)| {
        let (name, file) = (&device.name, file.display());
        let fix = "Remove it with `wristpass devices revoke`, and pair on another machine or as another user";
        let risk = format!(
            "{name} is in the same account as your agents, which can read its key in {file} and approve their own requests"
        );
        Grade::Warning.on("device", format!("{risk}. {fix}"))
    };
    match same_account::readable_keys(home, &devices) {
        Ok(readable) => readable.into_iter().map(warning).collect(),
        Err(error) => vec![Finding::of("device", Err(error))],
    }
}

fn version(host: &Host, health: &Health) -> Finding {
    let (url, theirs, ours) = (host.relay.url(), &health.version, env!("CARGO_PKG_VERSION"));
    if theirs == ours {
        return Grade::Ok.on("relay", format!("{url} runs version {ours}"));
    }
    let restart = if host.has_own_relay() { ", and then restart the relay" } else { "" };
    let mismatch =
        format!("{url} runs version {theirs} and this host {ours}. Upgrade the older one{restart}");
    Grade::Warning.on("relay", mismatch)
}

fn clock(health: &Health) -> Finding {
    let now = Timestamp::now();
    let skew = now.since(health.time).max(health.time.since(now));
    if skew <= TOLERABLE_SKEW {
        return Grade::Ok.on("clock", "agrees with the relay's");
    }
    let fix = "Prompts still work. Turn on network time on both machines";
    Grade::Warning.on("clock", format!("differs from the relay's by {}s. {fix}", skew.as_secs()))
}

fn device(paired: &PairedDevice, status: Option<&DeviceStatus>, now: Timestamp) -> Finding {
    let (grade, message) = match status {
        None => (
            Grade::Warning,
            "the relay no longer knows it. Pair it again, or use `wristpass devices revoke`".into(),
        ),
        Some(status) if paired.is_bridge() => match bridges::problem(status, now) {
            Some(problem) => (Grade::Failed, problem),
            None => (Grade::Ok, "the bridge runs, and is connected".into()),
        },
        Some(DeviceStatus { push: None, .. }) if paired.kind == DeviceKind::Terminal => {
            (Grade::Ok, "paired".into())
        }
        Some(status) if let Some(problem) = push_problem(paired, status) => {
            (Grade::Warning, problem)
        }
        Some(DeviceStatus { last_push: Some(push), .. }) => {
            (Grade::Ok, format!("last push: {}", push.message))
        }
        Some(_) => (Grade::Ok, "registered for pushes, none sent yet".into()),
    };
    grade.on("device", format!("{}: {message}", paired.name))
}

/// The devices that a prompt wouldn't buzz, each with the reason.
pub async fn without_pushes(host: &Host) -> Result<HashMap<DeviceId, String>> {
    let (status, devices) = (host.relay.host_status().await?, Devices::load(&host.home)?);
    let problem = |paired: &PairedDevice| {
        let status = status.devices.iter().find(|device| device.id == paired.id)?;
        Some((paired.id, push_problem(paired, status)?))
    };
    Ok(devices.all().iter().filter_map(problem).collect())
}

fn push_problem(paired: &PairedDevice, status: &DeviceStatus) -> Option<String> {
    match status {
        // It makes its own notifications.
        _ if paired.is_bridge() => None,
        DeviceStatus { last_push: Some(push), .. } if !push.ok => {
            Some(format!("its last push failed: {}", push.message))
        }
        DeviceStatus { push: Some(_), .. } => None,
        _ if paired.kind == DeviceKind::Terminal => {
            Some("gets no pushes. It shows prompts only while `wristpass inbox` runs".into())
        }
        _ => Some("gets no pushes. Open Wristpass on it and allow notifications".into()),
    }
}

/// Sends a real card, and waits for a tap.
pub async fn round_trip(host: &Host, wait: Duration, stop: impl Future<Output = ()>) -> Finding {
    let start = std::time::Instant::now();
    let text = "A test from Wristpass. Tap Allow; nothing will run.";
    let tap =
        script::question(host, text, None, wait, stop).await.and_then(|outcome| outcome.into_tap());
    match tap {
        Ok(tap) => Grade::Ok
            .on("round trip", format!("answered on {} in {:.1?}", tap.device, start.elapsed())),
        Err(error) => {
            let fix = "If nothing buzzed, check the device's notification and Focus settings";
            Grade::Failed.on("round trip", format!("{error:#}. {fix}"))
        }
    }
}

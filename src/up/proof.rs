//! The end of `up`: a real prompt, pushed to the device that has just paired, and answered there.

use std::time::Duration;

use wristpass_hook::doctor::checks::{self, Grade};
use wristpass_hook::host::Host;
use wristpass_hook::host::devices::PairedDevice;
use wristpass_hook::os::stopping::StopSignals;
use wristpass_protocol::pairing::DeviceKind;

use crate::terminal::note;

/// After this, the person is taken to have declined notifications.
const PERMISSION_WAIT: Duration = Duration::from_secs(45);
const ANSWER_WAIT: Duration = Duration::from_secs(120);
const LOOK_EVERY: Duration = Duration::from_millis(250);

pub(super) async fn send_test_prompt(host: &Host, device: &PairedDevice, stop: &mut StopSignals) {
    let name = &device.name;
    if device.is_bridge() {
        return note("Once the bridge runs, `wristpass doctor` sends a test prompt.");
    }
    if device.kind == DeviceKind::Terminal {
        note(&format!("A test prompt is on its way. Answer it in `wristpass inbox` on {name}."));
    } else {
        // A prompt that is posted before the device has registered is never pushed to it.
        tokio::select! {
            _ = tokio::time::timeout(PERMISSION_WAIT, await_registration(host, device)) => {}
            () = stop.received() => return,
        }
        note(&format!("A test prompt is on its way. Open it on {name}, and tap Allow."));
    }
    let answer = checks::round_trip(host, ANSWER_WAIT, stop.received()).await;
    if stop.has_come() {
        return;
    }
    note(&match answer.grade {
        Grade::Ok => format!("The test prompt was {}.", answer.message),
        _ => format!("The test failed: {}. `wristpass doctor` sends another.", answer.message),
    });
    let problems = checks::without_pushes(host).await.unwrap_or_default();
    if let Some(problem) = problems.get(&device.id).filter(|_| device.kind != DeviceKind::Terminal)
    {
        note(&format!("{name}: {problem}."));
    }
}

async fn await_registration(host: &Host, device: &PairedDevice) {
    let is_registered = async || {
        let status = host.relay.host_status().await;
        status.is_ok_and(|it| it.devices.iter().any(|it| it.id == device.id && it.push.is_some()))
    };
    if !is_registered().await {
        note(&format!("A test prompt follows within {} s.", PERMISSION_WAIT.as_secs()));
        note(&format!("If {} asks, allow notifications.", device.name));
    }
    while !is_registered().await {
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

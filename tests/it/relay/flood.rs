//! A relay with default settings, behind a proxy on loopback through which strangers flood it.

use std::sync::atomic::Ordering;
use std::thread::sleep;
use std::time::{Duration, Instant};

use wristpass_protocol::answer::Via;
use wristpass_protocol::card::ChoiceId;
use wristpass_protocol::link::PairingLink;
use wristpass_rig::events::{ALLOW, bash};
use wristpass_rig::flood::Flood;
use wristpass_rig::phone::Phone;
use wristpass_rig::proxy::forwarding::ForwardingProxy;
use wristpass_rig::sandbox::Sandbox;
use wristpass_rig::stage::PushStage;
use wristpass_rig::terminal::Terminal;
use wristpass_rig::wait::{PATIENCE, wait_until};

/// Calm and flood take turns, so that a machine that is busy for a while slows both.
const ROUNDS: usize = 3;
/// If the medians are too far apart by then, more samples tell a slow relay from bad luck.
const MOST_ROUNDS: usize = 7;
const PROMPTS_A_ROUND: usize = 7;

fn pair_through(proxy: &ForwardingProxy, stage: &PushStage, name: &str) -> Phone {
    let (machine, mut pair) = (Sandbox::default(), stage.host.start(&["pair"]));
    let mut link: PairingLink = pair.first_line().parse().unwrap();
    link.relay = proxy.url.parse().unwrap();
    machine.run(&["inbox", "join", &link.for_app(), "--name", name]).ok();
    pair.finish().ok();
    Phone::from(Terminal(machine))
}

/// From the start of the hook, by way of a push and a tap, until it has printed its decision.
fn time_a_prompt(stage: &PushStage) -> Duration {
    let start = Instant::now();
    let mut hook = stage.host.hook(&bash("make"));
    assert!(stage.phone.tap(&stage.next_alert(), Via::Card, ChoiceId::Allow));
    while hook.stdout().is_empty() && start.elapsed() < PATIENCE {
        sleep(Duration::from_millis(1));
    }
    let time = start.elapsed();
    assert_eq!(hook.finish().ok(), ALLOW);
    time
}

fn median(times: &mut [Duration]) -> Duration {
    times.sort();
    times[times.len() / 2]
}

#[test]
fn during_a_flood_a_phone_pairs_and_a_prompt_takes_at_most_twice_its_usual_time() {
    let mut stage = PushStage::with_config("");
    let proxy = ForwardingProxy::to(&stage.relay);
    stage.host.run(&["devices", "revoke", "phone"]).ok();
    stage.phone = pair_through(&proxy, &stage, "phone");
    stage.phone.register_for_apns();
    let log_before = stage.relay.logs();

    let (mut calm, mut flooded) = (Vec::new(), Vec::new());
    for round in 1..=MOST_ROUNDS {
        calm.extend((0..PROMPTS_A_ROUND).map(|_| time_a_prompt(&stage)));
        let flood = Flood::through(&proxy);
        flooded.extend((0..PROMPTS_A_ROUND).map(|_| time_a_prompt(&stage)));
        if round == ROUNDS {
            let is_limited = || flood.tally.limited_calls.load(Ordering::Relaxed) > 0;
            wait_until("strangers to use up the tries of the phone's address", is_limited);
            let tablet = pair_through(&proxy, &stage, "tablet");
            assert_eq!(tablet.inbox.pending().len(), 0);
        }
        println!("{:?}", flood.tally);
        if round >= ROUNDS && median(&mut flooded) <= 2 * median(&mut calm) {
            break;
        }
    }

    let (calm, flooded) = (median(&mut calm), median(&mut flooded));
    println!("a prompt takes {calm:?}, and {flooded:?} during the flood");
    assert!(flooded <= 2 * calm);
    let log = stage.relay.logs().replace(&log_before, "");
    assert!(log.lines().all(|line| line.contains("paired")), "{log}");
}

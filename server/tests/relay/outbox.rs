//! What is pushed and when, whichever service carries it.

use serde_json::{Value, json};
use wristpass_rig::apns::Call;

use crate::apns::{Scene, TOKEN, target};
use crate::world::{MINUTE, Prompt};

/// The type of each push, and its request.
fn summary(calls: &[Call]) -> Value {
    let pair = |push: &Value| json!([push["type"], push["request"]]);
    calls.iter().map(|call| pair(&call.payload()["wristpass"])).collect()
}

async fn alerted(scene: &Scene, prompt: Prompt) -> Prompt {
    let prompt = scene.host.ask(prompt).await;
    assert_eq!(scene.host.push_result(&prompt).await, "sent");
    prompt
}

#[tokio::test]
async fn every_prompt_is_pushed_in_order_though_earlier_ones_are_ignored() {
    let scene = Scene::start().await;
    let mut expected = Vec::new();
    for _ in 0..6 {
        expected.push(json!(["request", scene.host.prompt(&scene.phone).await.id]));
    }
    assert_eq!(summary(&scene.pushed().await), json!(expected));
}

#[tokio::test]
async fn a_status_lists_the_pushes_in_the_order_of_the_deliveries() {
    let scene = Scene::start().await;
    let Scene { world, host, phone, .. } = &scene;
    let watch = world.device(host, "watch").await;
    for devices in [[phone, &watch], [&watch, phone]] {
        let pushes = host.status(&host.ask(host.draft(&devices)).await).await["pushes"].take();
        let listed = json!([pushes[0]["device"], pushes[1]["device"]]);
        assert_eq!(listed, json!(devices.map(|device| device.id)));
    }
}

#[tokio::test]
async fn a_delayed_push_leaves_only_if_its_request_is_still_pending() {
    let scene = Scene::start().await;
    let Scene { host, phone, .. } = &scene;
    let delayed = || host.draft(&[phone]).with("push_delay_ms", 300_000);
    let (lasting, settled) = (host.ask(delayed()).await, host.ask(delayed()).await);
    assert_eq!(phone.item(&settled).await["state"], "pending");
    assert_eq!(
        host.status(&lasting).await["pushes"],
        json!([{ "device": phone.id, "result": "held" }])
    );
    scene.advance(4 * MINUTE);
    assert_eq!(summary(&scene.pushed().await), json!([]));

    host.end(&settled).await;
    scene.advance(MINUTE);
    assert_eq!(summary(&scene.pushed().await), json!([["request", lasting.id]]));
    assert_eq!(host.push_result(&settled).await, "skipped: it ended first");
}

#[tokio::test]
async fn a_correction_is_pushed_only_if_it_overrules_the_answer_and_only_once() {
    let scene = Scene::start().await;
    let Scene { host, phone, .. } = &scene;
    let prompt = alerted(&scene, host.draft(&[phone])).await;
    phone.answer(&prompt, "yes").await.ok();
    for (revision, overruled_in, pushes) in
        [(1, None, 1), (3, Some(2), 2), (3, Some(2), 2), (4, Some(2), 2)]
    {
        let ending = json!({
            "reason": "terminal", "revision": revision, "overruled_in": overruled_in,
            "updates": [{ "device": phone.id, "receipt": "x" }],
        });
        host.call.put(&format!("{}/end", prompt.for_host()), &ending).await.ok();
        assert_eq!(scene.pushed().await.len(), pushes, "revision {revision}");
    }
    let expected = json!([["request", prompt.id], ["overruled", prompt.id]]);
    assert_eq!(summary(&scene.pushed().await), expected);
}

#[tokio::test]
async fn a_push_that_waits_to_be_retried_is_called_off_with_its_request() {
    let scene = Scene::start().await;
    scene.apns.refuse_next("ServiceUnavailable");
    let prompt = scene.host.prompt(&scene.phone).await;
    scene.reported("ServiceUnavailable").await;
    scene.host.end(&prompt).await;
    scene.advance(30 * MINUTE);
    assert_eq!(scene.pushed().await.len(), 1);
}

#[tokio::test]
async fn push_tokens_and_queued_pushes_survive_a_restart() {
    let mut scene = Scene::start().await;
    let prompt =
        scene.host.ask(scene.host.draft(&[&scene.phone]).with("push_delay_ms", 300_000)).await;
    scene.world.restart().await;
    scene.advance(5 * MINUTE);
    assert_eq!(scene.host.push_result(&prompt).await, "sent");
    assert_eq!(scene.pushed().await[0].token, TOKEN);
}

#[tokio::test]
async fn a_settled_banner_is_replaced_quietly_under_its_collapse_id() {
    let scene = Scene::start().await;
    let prompt = alerted(&scene, scene.host.draft(&[&scene.phone])).await;
    scene.host.end(&prompt).await;
    let [alert, replacement] = scene.calls().await;
    assert_eq!(replacement.header("apns-collapse-id"), alert.header("apns-collapse-id"));
    let (payload, first) = (replacement.payload(), &alert.payload()["wristpass"]);
    assert_eq!(
        (&payload["aps"]["interruption-level"], payload["aps"].get("sound")),
        (&json!("passive"), None)
    );
    let expected = json!({
        "v": 1, "type": "settled", "host": prompt.host, "request": prompt.id, "seq": first["seq"],
        "tag": first["tag"], "sweep": { "through": first["seq"], "live": [] },
        "state": "withdrawn", "reason": "terminal",
    });
    assert_eq!(payload["wristpass"], expected);
}

#[tokio::test]
async fn the_replacement_goes_to_the_other_devices_and_not_to_the_one_that_answered() {
    let scene = Scene::start().await;
    let Scene { world, host, phone, .. } = &scene;
    let watch = world.device(host, "watch").await;
    for (answerer, expected) in [(phone, 1), (&watch, 3)] {
        answerer.answer(&alerted(&scene, host.draft(&[phone, &watch])).await, "yes").await.ok();
        assert_eq!(scene.pushed().await.len(), expected);
    }
    assert_eq!(scene.pushed().await[2].payload()["wristpass"]["state"], "answered");
}

#[tokio::test]
async fn no_replacement_is_sent_while_any_host_has_a_prompt_for_the_device() {
    let scene = Scene::start().await;
    let Scene { world, host, phone, .. } = &scene;
    let desk = world.host("desk").await;
    world.pair(&desk, phone, "phone").await.ok();
    let (first, live) = (alerted(&scene, host.draft(&[phone])).await, desk.prompt(phone).await);
    host.end(&first).await;
    assert_eq!(
        summary(&scene.pushed().await),
        json!([["request", first.id], ["request", live.id]])
    );
}

#[tokio::test]
async fn a_setting_turns_replacements_off() {
    let mut scene = Scene::start().await;
    scene.world.config.apns.replace_settled = false;
    scene.world.restart().await;
    let prompt = alerted(&scene, scene.host.draft(&[&scene.phone])).await;
    scene.host.end(&prompt).await;
    assert_eq!(summary(&scene.pushed().await), json!([["request", prompt.id]]));
}

#[tokio::test]
async fn asking_again_is_silent_only_for_a_device_that_was_told_before() {
    let scene = Scene::start().await;
    let quiet = || scene.host.draft(&[&scene.phone]).with("quiet", true);
    let first = alerted(&scene, quiet()).await;
    alerted(&scene, quiet().with("slot", &first.body["slot"])).await;
    let calls = scene.pushed().await;
    let sounds = calls.iter().map(|call| call.payload()["aps"].get("sound").is_some());
    assert_eq!(sounds.collect::<Vec<_>>(), [true, false]);
    assert_eq!(calls[1].payload()["wristpass"]["quiet"], true);
    assert_eq!(calls[0].header("apns-collapse-id"), calls[1].header("apns-collapse-id"));
}

#[tokio::test]
async fn a_notice_is_an_ordinary_alert_and_is_never_stored_in_place_of_a_pending_prompt() {
    let scene = Scene::start().await;
    let Scene { host, phone, .. } = &scene;
    let notice = || host.draft(&[phone]).with("notice", true);
    alerted(&scene, notice()).await;
    assert_eq!(scene.pushed().await[0].payload()["aps"]["interruption-level"], "active");
    host.prompt(phone).await;
    let late = host.ask(notice()).await;
    assert_eq!(host.push_result(&late).await, "sent");
    let calls = scene.pushed().await;
    let is_stored = calls.iter().map(|call| call.header("apns-expiration") != Some("0"));
    assert_eq!(is_stored.collect::<Vec<_>>(), [true, true, false]);
}

#[tokio::test]
async fn a_queued_push_follows_the_devices_registration() {
    let scene = Scene::start().await;
    let Scene { host, phone, .. } = &scene;
    let delayed = || host.draft(&[phone]).with("push_delay_ms", 300_000);
    let moved = host.ask(delayed()).await;
    phone.register(&target("ff")).await.ok();
    scene.advance(5 * MINUTE);
    assert_eq!(host.push_result(&moved).await, "sent");

    let unwanted = host.ask(delayed()).await;
    phone.call.delete("/v1/device/push").await.ok();
    scene.advance(5 * MINUTE);
    assert_eq!(
        host.push_result(&unwanted).await,
        "skipped: the device has not registered for pushes"
    );
    phone.test_push().await.refused(409, "no_push_target");
    let [only] = scene.calls().await;
    assert_eq!(only.token, "ff");
}

#[tokio::test]
async fn a_revoked_device_gets_nothing_that_was_queued_for_it() {
    let scene = Scene::start().await;
    let Scene { world, host, phone, .. } = &scene;
    let desk = world.host("desk").await;
    world.pair(&desk, phone, "phone").await.ok();
    host.ask(host.draft(&[phone]).with("push_delay_ms", 300_000)).await;
    host.call.delete(&format!("/v1/host/devices/{}", phone.id)).await.ok();
    scene.advance(5 * MINUTE);
    assert_eq!(summary(&scene.pushed().await), json!([]));
}

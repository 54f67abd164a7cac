//! From the payload that APNs got, through the extension and a button, to Claude Code.

use serde_json::json;
use wristpass_rig::apns::{BUNDLE_ID, WATCH_BUNDLE_ID};
use wristpass_rig::claude::DIALOG;

use super::driver::Banner;
use super::scene::{Device, Scene};

#[test]
fn allow_on_the_phones_banner_deletes_the_marker() {
    let scene = Scene::paired();
    let (phone, watch) = (scene.phone(), scene.watch());
    let (claude, call) = scene.ask_to_run("rm marker");
    let banner = phone.receive("request");
    assert_eq!(banner.body, "rm marker");
    assert_eq!(banner.buttons, ["review", "deny", "allow", "denyWithReason"]);
    assert_eq!(banner.urgency, "timeSensitive");
    assert_eq!(watch.receive("request").id, banner.id, "one collapse id, so one buzz");
    assert_eq!(phone.pushed("request").header("apns-topic"), Some(BUNDLE_ID));
    assert_eq!(watch.pushed("request").header("apns-topic"), Some(WATCH_BUNDLE_ID));
    assert!(scene.marker.exists());

    assert!(phone.press("allow", &banner).banners.is_empty());
    claude.model.wait_for_result(&call);
    assert!(!scene.marker.exists());
    phone.wait_for_receipt("Allowed on iPhone");

    let settled = watch.receive("settled");
    assert!(settled.buttons.is_empty() && settled.urgency == "quiet", "{settled:?}");
    assert!(watch.does("catchUp").banners.is_empty());
}

/// The system shows the phone's banner on the Watch, and runs its button on the phone, off screen.
#[test]
fn allow_on_a_banner_forwarded_to_the_watch_needs_only_the_phone() {
    let scene = Scene::paired();
    let phone = scene.phone();
    scene.watch().connect(false, false);
    phone.connect(true, false);
    let (claude, call) = scene.ask_to_run("rm marker");
    let banner = phone.receive("request");
    phone.does("quit");
    phone.press("allow", &banner);
    phone.wait_to_show(|it| it.confirmation == "Allowed on iPhone" && it.banners.is_empty());
    claude.model.wait_for_result(&call);
    assert!(!scene.marker.exists());
    phone.wait_for_receipt("Allowed on iPhone");
}

#[test]
fn the_watch_allows_with_the_phone_left_at_home() {
    let scene = Scene::paired();
    scene.phone().connect(false, false);
    scene.watch().connect(true, false);
    allow_on_the_watch(&scene);
}

#[test]
fn the_watch_allows_through_the_phone_when_it_cannot_reach_the_relay() {
    let scene = Scene::paired();
    scene.watch().connect(false, true);
    allow_on_the_watch(&scene);
}

fn allow_on_the_watch(scene: &Scene) {
    let (claude, call) = scene.ask_to_run("rm marker");
    let watch = scene.watch();
    assert!(watch.press("allow", &watch.receive("request")).banners.is_empty());
    claude.model.wait_for_result(&call);
    assert!(!scene.marker.exists());
    watch.wait_for_receipt("Allowed on Apple Watch");
}

#[test]
fn a_scripts_own_question_is_allowed_from_its_banner() {
    let scene = Scene::paired();
    let mut ask = scene.host.start(&["ask", "Does it buzz?"]);
    let banner = scene.watch().receive("request");
    assert_eq!(banner.body, "Does it buzz?");
    scene.watch().press("allow", &banner);
    ask.finish().ok();
}

#[test]
fn a_reason_dictated_on_a_banner_reaches_the_model() {
    let scene = Scene::paired();
    let (claude, call) = scene.ask_to_run("rm marker");
    let (id, text) = (scene.watch().receive("request").id, "Keep it, \"please\" ✋");
    scene.watch().tell(json!({ "press": { "id": id, "action": "denyWithReason", "text": text } }));
    assert!(claude.model.wait_for_result(&call).contains(text));
    assert!(scene.marker.exists());
}

#[test]
fn a_tap_while_offline_says_so_and_is_sent_after_a_relaunch() {
    let scene = Scene::paired();
    let phone = scene.phone();
    let (claude, call) = scene.ask_to_run("rm marker");
    let banner = phone.receive("request");
    phone.connect(false, false);
    assert_eq!(phone.press("allow", &banner).only_banner().title, "Not sent yet");
    phone.does("quit");
    claude.wait_to_show(DIALOG);
    assert!(scene.marker.exists());

    phone.connect(true, true);
    assert!(phone.does("catchUp").banners.is_empty(), "the warning is taken back");
    claude.model.wait_for_result(&call);
    assert!(!scene.marker.exists());
    phone.wait_for_receipt("Allowed on iPhone");
}

#[test]
fn a_late_tap_is_told_what_happened_and_a_late_push_revives_nothing() {
    let scene = Scene::paired();
    let (phone, watch) = (scene.phone(), scene.watch());
    let (claude, _) = scene.ask_to_run("rm marker");
    let banner = phone.receive("request");
    watch.pushed("request");
    claude.wait_to_show(DIALOG);
    claude.press(&["Escape"]);
    watch.receive("settled");

    let report = phone.press("allow", &banner).only_banner();
    assert_eq!(report.title, "Too late");
    // Which comes first is a race: Esc ends the hook, and the mod reports the refusal.
    let endings = ["Cancelled at the terminal", "Not run", "Denied at the computer"];
    assert!(endings.contains(&report.body.as_str()), "{report:?}");
    assert!(scene.marker.exists());

    let late = watch.receive("request");
    assert!(late.buttons.is_empty() && late.urgency == "quiet", "{late:?}");
}

#[test]
fn a_relay_that_puts_other_words_over_a_request_gets_no_answer() {
    let scene = Scene::paired();
    let phone = scene.phone();
    let (claude, call) = scene.ask_to_run("rm marker");
    let real = phone.receive("request");
    let forged = show_with_allow(phone, Banner { body: "ls".into(), ..real });
    let report = phone.press("allow", &forged).only_banner();
    assert_eq!(report.title, "Nothing was sent");
    assert!(report.body.contains("did not show what laptop asked"), "{report:?}");

    // The first answer wins, so a denial that counts shows that no allow went before it.
    assert_eq!(phone.open_card().waiting[0].preview, "rm marker");
    phone.tell(json!({ "choose": { "choice": "deny" } }));
    phone.wait_for_receipt("Denied on iPhone");
    claude.model.wait_for_result(&call);
    assert!(scene.marker.exists());
}

#[test]
fn a_relay_that_adds_allow_to_a_dangerous_request_gets_no_answer() {
    let scene = Scene::paired();
    let phone = scene.phone();
    let _session = scene.ask_to_run("rm -rf marker");
    let real = phone.receive("request");
    assert_eq!(real.buttons, ["review", "deny", "denyWithReason"]);
    let report = phone.press("allow", &show_with_allow(phone, real)).only_banner();
    assert!(report.body.contains("has to be read in full"), "{report:?}");
    assert_eq!(phone.open_card().waiting[0].status, "");
    assert!(scene.marker.exists());
}

/// Rewrites the request's push as a relay could: its own words and buttons, and no extension.
fn show_with_allow(device: Device, words: Banner) -> Banner {
    let Banner { id, title, subtitle, body, .. } = words;
    let mut payload = device.pushed("request").payload();
    payload["aps"] = json!({
        "alert": { "title": title, "subtitle": subtitle, "body": body },
        "category": "wristpass.quick",
    });
    device.tell(json!({ "rawPush": { "id": id, "payload": payload.to_string() } })).only_banner()
}

//! What differs for an Android phone.

use std::collections::BTreeSet;

use serde_json::Value;
use wristpass_rig::events::{ALLOW, bash};
use wristpass_rig::process::Signal;
use wristpass_rig::sandbox::{Sandbox, read, write};
use wristpass_rig::wait::wait_for;

use super::gateway::ttl;
use super::phone::{App, Phone};
use super::scene::{Scene, join_with, start_join};
use super::server::{HomeAssistant, URL};

const WITH_ALLOW: [&str; 3] = ["Deny", "Allow", "Deny with a reason"];
const WITHOUT_ALLOW: [&str; 2] = ["Deny", "Deny with a reason"];

#[test]
fn a_banner_with_allow_passes_the_gateway_as_html_that_reads_as_the_command() {
    let home_assistant = HomeAssistant::shared();
    let scene = Scene::with_app(&home_assistant, App::ANDROID);
    let (_waits, spaced) = scene.ask("echo 'a  b'");
    assert_eq!(spaced.buttons(), WITHOUT_ALLOW);

    let (mut hook, banner) = scene.ask("cat <notes && echo {{ 1 }}");
    assert_eq!(banner.message(), "cat &lt;notes &amp;&amp; echo {{ 1 }}");
    assert_eq!(banner.title(), "Run a command · shop · laptop");
    assert_eq!(banner.actions()[1]["authenticationRequired"], "true");
    scene.phone.tap(&banner, "Allow");
    assert_eq!(hook.finish().ok(), ALLOW);
}

#[test]
fn a_banner_lapses_with_its_request_and_its_outcome_does_not() {
    let home_assistant = HomeAssistant::shared();
    let scene = Scene::with_app(&home_assistant, App::ANDROID);
    let _ask = scene.host.start(&["ask", "Deploy  now?", "--timeout", "10m"]);
    let banner = scene.phone.next_push();
    let millis = ttl(&banner).and_then(Value::as_u64);
    assert!(millis.is_some_and(|it| (480_000..=660_000).contains(&it)), "{banner:#?}");
    scene.phone.tap(&banner, "Deny");
    assert_eq!(ttl(&scene.phone.next_push()), None);
}

#[test]
fn what_the_pop_up_would_cut_has_no_allow() {
    let home_assistant = HomeAssistant::shared();
    let scene = Scene::with_app(&home_assistant, App::ANDROID);
    let mut hooks = Vec::new();
    for (command, buttons) in [
        ("ls\nls\nls\nmake", &WITHOUT_ALLOW[..]),
        ("cargo test --workspace --all-targets && make", &WITHOUT_ALLOW),
        ("cargo build --workspace --release", &WITH_ALLOW),
    ] {
        let (hook, banner) = scene.ask(command);
        assert_eq!(banner.buttons(), buttons, "{command}");
        hooks.push(hook);
    }
}

#[test]
fn a_phone_that_may_not_ask_for_an_unlock_has_allow_only_by_choice() {
    let home_assistant = HomeAssistant::shared();
    let android_11 = App::Android { api_level: 30, version: "2026.12.1" };
    let old_app = App::Android { api_level: 36, version: "2026.5.2" };
    for app in [android_11, old_app] {
        for (flags, words, buttons) in [
            (&[][..], "will have no Allow", &WITHOUT_ALLOW[..]),
            (&["--allow-while-locked"], "while it is locked", &WITH_ALLOW),
        ] {
            // Each has a bridge of its own, since one that is stopped just after a send may repeat it.
            let mut scene = Scene::with_app(&home_assistant, app);
            scene.stop_bridge(Signal::TERM);
            let (_, said) =
                join_with(&scene.machine, &scene.host, &home_assistant, &scene.phone, flags);
            scene.start_bridge();
            let (mut hook, banner) = scene.ask("make");
            assert_eq!(banner.buttons(), buttons);
            assert!(said.contains(words), "{said}");
            scene.phone.tap(&banner, "Deny");
            hook.finish();
            assert_eq!(scene.phone.next_push().buttons(), [""; 0]);
        }
    }
}

#[test]
fn a_bridge_that_0_2_0_joined_has_no_allow_until_it_joins_again() {
    let home_assistant = HomeAssistant::shared();
    let mut scene = Scene::with_app(&home_assistant, App::ANDROID);
    scene.stop_bridge(Signal::TERM);
    let file = scene.machine.wristpass_home.join("bridge/home-assistant.json");
    let mut settings: serde_json::Map<String, Value> = serde_json::from_str(&read(&file)).unwrap();
    settings
        .retain(|key, _| ["format", "address", "token", "phone", "app", "user"].contains(&&**key));
    write(&file, Value::from(settings).to_string());
    scene.start_bridge();
    assert_eq!(scene.ask("make").1.buttons(), WITHOUT_ALLOW);
}

#[test]
fn the_test_at_joining_has_the_fields_of_a_banner_with_allow() {
    let home_assistant = HomeAssistant::shared();
    let keys = |of: &Value| of.as_object().unwrap().keys().cloned().collect::<BTreeSet<_>>();
    for app in [App::ANDROID, App::Ios] {
        let mut scene = Scene::with_app(&home_assistant, app);
        scene.stop_bridge(Signal::TERM);
        let (test, _) = join_with(&scene.machine, &scene.host, &home_assistant, &scene.phone, &[]);
        let needs_unlock = &test.actions()[0]["authenticationRequired"];
        assert!(!needs_unlock.is_null(), "{test:#?}");
        scene.start_bridge();
        let (_hook, banner) = scene.ask("make");
        assert_eq!(keys(&test.0["data"]), keys(&banner.0["data"]));
        assert_eq!(*needs_unlock, banner.actions()[1]["authenticationRequired"]);
    }
}

#[test]
fn a_watch_is_not_offered_as_the_phone() {
    let home_assistant = HomeAssistant::shared();
    let scene = Scene::with_app(&home_assistant, App::ANDROID);
    let watch = Phone::register(&home_assistant.token("person"), App::WearOs);
    let (pair, machine) = (scene.host.start(&["pair", "--bridge"]), Sandbox::default());
    let (token, link) = (home_assistant.token("admin"), pair.first_line());
    let flags = ["--phone", &watch.service(), "--timeout", "1s"];
    let refused = start_join(&machine, &token, &link, URL, &flags).finish();
    let said = refused.fails_with("has no phone").stderr;
    let (_, offered) = said.split_once("one of").unwrap();
    assert!(offered.contains(&scene.phone.service()) && !offered.contains(&watch.service()));
}

#[test]
fn a_phone_that_is_away_is_reported_without_its_webhook_id() {
    let home_assistant = HomeAssistant::shared();
    let mut scene = Scene::with_app(&home_assistant, App::ANDROID);
    scene.phone.switch_to(App::AndroidMinimal);
    let _hook = scene.host.hook(&bash("make"));
    let problem = wait_for("the host to know", || scene.problem());
    scene.bridge.wait_to_say("local push");
    let everywhere = format!("{problem}{}{}", scene.bridge.stderr(), scene.relay.logs());
    assert!(!everywhere.contains(scene.phone.webhook_id()), "{everywhere}");
    assert!(problem.contains("local push"), "{problem}");
}

//! What the phone is sent, and when.

use wristpass_rig::events::{bash, captured};
use wristpass_rig::process::Signal;
use wristpass_rig::wait::{stays, wait_until};

use super::A_WHILE;
use super::phone::{App, Phone};
use super::scene::{Scene, join};
use super::server::HomeAssistant;

#[test]
fn a_notice_has_no_buttons_and_is_cleared_by_the_next_prompt() {
    let home_assistant = HomeAssistant::shared();
    let scene = Scene::start(&home_assistant);
    let (stop, mut prompt) = (captured("stop"), captured("user_prompt_submit"));
    prompt["session_id"] = stop["session_id"].clone();
    scene.host.hook(&stop).finish().ok();
    let notice = scene.phone.next_push();
    assert_eq!((notice.title(), notice.buttons().len()), ("Finished", 0));

    scene.host.hook(&prompt).finish().ok();
    let cleared = scene.phone.next_push();
    assert_eq!((cleared.message(), cleared.tag()), ("clear_notification", notice.tag()));
}

#[test]
fn a_command_word_is_shown_and_not_obeyed() {
    let home_assistant = HomeAssistant::shared();
    let scene = Scene::start(&home_assistant);
    let (_hook, banner) = scene.ask("request_location_update");
    assert!(banner.message().starts_with("“request_location_update”"), "{banner:#?}");
    assert_eq!(banner.buttons(), ["Deny", "Deny with a reason"]);
}

#[test]
fn a_form_is_declined_with_no_reason_since_none_would_arrive() {
    let home_assistant = HomeAssistant::shared();
    let scene = Scene::start(&home_assistant);
    scene.host.configure("present_for = '0s'");
    let _hook = scene.host.hook(&captured("elicitation"));
    assert_eq!(scene.phone.next_push().buttons(), ["Deny"]);
}

#[test]
fn a_push_that_the_gateway_refuses_is_reported_and_tried_again() {
    let home_assistant = HomeAssistant::shared();
    for (status, cause) in [(429, "midnight UTC"), (500, "gateway did not take a push")] {
        let scene = Scene::start(&home_assistant);
        scene.phone.refuse_with(Some(status));
        let _hook = scene.host.hook(&bash("make"));
        wait_until("the host to know", || scene.problem().is_some_and(|it| it.contains(cause)));
        scene.host.run(&["doctor", "--no-round-trip"]).fails_with(cause);

        scene.phone.refuse_with(None);
        assert!(scene.phone.next_push().buzzes());
        wait_until("all to be well", || scene.problem().is_none());
    }
}

#[test]
fn nothing_is_sent_once_another_phone_has_taken_the_service() {
    let home_assistant = HomeAssistant::shared();
    let guest = home_assistant.token("guest");
    let by_registering =
        |own: &Phone| Phone::register_as(&guest, App::Ios, &own.name.replace("Zoë’s", "ZOES"));
    let by_renaming = |own: &Phone| {
        let mut stranger = Phone::register(&guest, App::Ios);
        stranger.rename(&own.name);
        stranger
    };
    let by_its_id =
        |own: &Phone| Phone::register_with_id(&guest, App::Ios, &own.name, own.device_id);
    for take_over in [&by_registering as &dyn Fn(&Phone) -> Phone, &by_renaming, &by_its_id] {
        let scene = Scene::start(&home_assistant);
        let stranger = take_over(&scene.phone);
        let _hook = scene.host.hook(&bash("make"));
        wait_until("the host to know", || {
            scene.problem().is_some_and(|it| it.contains("another phone"))
        });
        stays("no push", A_WHILE, || stranger.has_no_new_push() && scene.phone.has_no_new_push());
    }
}

#[test]
fn a_renamed_phone_joins_under_its_new_name_and_its_failures_are_seen() {
    let home_assistant = HomeAssistant::shared();
    let mut scene = Scene::start(&home_assistant);
    scene.phone.rename(&format!("{}x", scene.phone.name));
    let _hook = scene.host.hook(&bash("make"));
    wait_until("the host to know", || scene.problem().is_some_and(|it| it.contains("no phone")));

    scene.stop_bridge(Signal::TERM);
    join(&scene.machine, &scene.host, &home_assistant, &scene.phone);
    scene.phone.refuse_with(Some(429));
    scene.machine.start(&["bridge", "run"]).wait_to_say("midnight UTC");
}

#[test]
fn a_notice_that_reads_like_the_last_is_sent_too() {
    let home_assistant = HomeAssistant::shared();
    let scene = Scene::start(&home_assistant);
    for _ in 0..2 {
        scene.host.hook(&captured("stop")).finish().ok();
        // The first may be taken back before the second comes.
        let mut pushes = std::iter::repeat_with(|| scene.phone.next_push());
        let notice = pushes.find(|push| push.title() == "Finished").unwrap();
        assert!(notice.buzzes(), "{notice:#?}");
    }
}

#[test]
fn doctor_still_tries_a_bridge_whose_last_push_was_refused() {
    let home_assistant = HomeAssistant::shared();
    let scene = Scene::start(&home_assistant);
    scene.phone.refuse_with(Some(500));
    let mut hook = scene.host.hook(&bash("make"));
    wait_until("the host to know", || scene.problem().is_some());
    hook.signal(Signal::TERM);
    hook.finish();
    stays("it is remembered", A_WHILE, || scene.problem().is_some());

    scene.phone.refuse_with(None);
    let mut doctor = scene.host.start(&["doctor"]);
    scene.phone.tap(&scene.phone.next_push(), "Allow");
    assert!(doctor.finish().stdout.contains("answered on Home Assistant"));
    wait_until("all to be well", || scene.problem().is_none());
}

#[test]
fn prompts_that_stay_unanswered_buzz_once_more_between_them() {
    let home_assistant = HomeAssistant::shared();
    let scene = Scene::start(&home_assistant);
    scene.host.configure("remind_after = '4s'");
    let _hooks = ["npm test", "npm run lint"].map(|command| scene.host.hook(&bash(command)));
    let [first, _, reminder] = [(); 3].map(|()| scene.phone.next_push());
    assert!(reminder.buzzes());
    assert_eq!((reminder.tag(), reminder.buttons()), (first.tag(), first.buttons()));
    stays("there is no other", A_WHILE, || scene.phone.has_no_new_push());
}

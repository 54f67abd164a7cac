//! A proxy that wants a sign-in answers in the relay's place. `tests/external/tls` has real ones.

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use wristpass_rig::agent::Agent;
use wristpass_rig::events::{NO_DECISION, bash, captured};
use wristpass_rig::process::{Process, Signal};
use wristpass_rig::proxy::http::{END_REQUEST, Fault};
use wristpass_rig::sandbox::{Sandbox, files_in};
use wristpass_rig::server::Server;
use wristpass_rig::stage::Stage;
use wristpass_rig::wait::wait_until;

use super::stage_with_long_lease;

const REMEDY: &str = "`wristpass proxy set http://127.0.0.1:";
/// Some gateways refuse in the very words of the relay.
const LOOK_ALIKE: &str = r#"{"code": "unauthorized", "message": "Unknown token"}"#;
const JSON: &str = "content-type: application/json";

fn set_password(machine: &Sandbox, url: &str) -> Process {
    let mut set = machine.wristpass(&["proxy", "set", url, "--user", "alice"]);
    Process::with_input(&mut set, "hunter22x\n")
}

#[test]
fn each_way_of_asking_for_a_sign_in_is_named_as_the_proxys_and_unpairs_no_one() {
    let stage = Stage::default();
    let (before_host, before_device) = (stage.host_proxy(), stage.device_proxy());
    for reply in [
        ["200 OK", "content-type: text/html; charset=utf-8", "<h1>Sign in</h1>"],
        ["401 Unauthorized", JSON, LOOK_ALIKE],
        ["401 Unauthorized", "www-authenticate: Basic realm=\"wristpass\"", "<h1>401</h1>"],
        ["403 Forbidden", JSON, LOOK_ALIKE],
        ["407 Proxy Authentication Required", "proxy-authenticate: Basic", ""],
        ["302 Found", "location: /sign-in", ""],
    ] {
        before_host.break_all(Fault::Intercept(reply));
        before_device.break_all(Fault::Intercept(reply));
        stage.device.0.run(&["inbox", "list"]).fails_with(REMEDY);
        stage.host.run(&["pair"]).fails_with(REMEDY);
        for command in ["status", "doctor"] {
            let said = stage.host.run(&[command]).stdout;
            assert!(said.contains(REMEDY) && !said.contains("wristpass up"), "{said}");
        }
    }
    let gave_way = stage.host.hook(&bash("make")).finish();
    assert!(gave_way.stderr.contains(REMEDY), "{gave_way:?}");
    assert_eq!(gave_way.ok(), NO_DECISION);
    let warning = Agent::start(&stage.host).hook(&captured("session_start")).finish().json();
    assert!(warning["systemMessage"].as_str().unwrap().contains(REMEDY), "{warning}");
    assert_eq!(before_host.count("GET /sign-in"), 0);

    before_host.mend();
    before_device.mend();
    stage.approve_on(&stage.device);
}

#[test]
fn an_ending_outlasts_a_proxys_refusal_that_reads_like_the_relays() {
    let stage = stage_with_long_lease();
    let proxy = stage.host_proxy();
    let mut hook = stage.host.hook(&bash("make"));
    let card = stage.device.card();
    proxy.break_all(Fault::Intercept(["401 Unauthorized", JSON, LOOK_ALIKE]));
    hook.signal(Signal::TERM);
    hook.finish();
    let by_the_hook = proxy.count(END_REQUEST);
    wait_until("the outbox to be refused", || proxy.count(END_REQUEST) > by_the_hook + 2);
    assert!(!files_in(&stage.host.wristpass_home.join("outbox")).is_empty());
    proxy.mend();
    stage.device.ended(&card);
}

#[test]
fn beside_a_password_only_a_relay_that_has_read_the_token_can_revoke() {
    let mut stage = Stage::default();
    let (device, url) = (&stage.device.0, stage.relay.url.clone());
    set_password(device, &url).finish().ok();
    stage.approve_on(&stage.device);
    stage.host.run(&["devices", "revoke", "desk"]).ok();
    let revoked = device.run(&["inbox", "list"]).fails_with("pair");
    assert!(!revoked.stderr.contains("proxy"), "{}", revoked.stderr);

    // So answers 0.2.0's relay, and any relay if the proxy drops the token's header.
    stage.relay.stop(Signal::KILL);
    let refuse = async |headers: HeaderMap| {
        assert_eq!(headers["authorization"], "Basic YWxpY2U6aHVudGVyMjJ4");
        let challenge = [("www-authenticate", "Bearer realm=\"wristpass\"")];
        (StatusCode::UNAUTHORIZED, challenge, LOOK_ALIKE)
    };
    let _old = Server::at(url.trim_start_matches("http://"), Router::new().fallback(refuse));
    device.run(&["inbox", "list"]).fails_with("Upgrade the relay, and have the proxy pass");
}

//! A network that is left through a SOCKS proxy. `tests/external/tls` has that with TLS.

use wristpass_rig::apns::Apns;
use wristpass_rig::events::bash;
use wristpass_rig::host::Host;
use wristpass_rig::phone::Phone;
use wristpass_rig::process::Process;
use wristpass_rig::proxy::socks::{PASSWORD, SocksProxy};
use wristpass_rig::relay::Relay;
use wristpass_rig::sandbox::Sandbox;
use wristpass_rig::stage::PushStage;

#[test]
fn the_relay_pushes_through_it() {
    let (proxy, apns, mut server) = (SocksProxy::start(), Apns::start(), Sandbox::default());
    server.env = apns.variables();
    server.env.push(proxy.variable("socks5", PASSWORD));
    let relay = Relay::in_sandbox(server, "");
    let host = Host::enrol(&relay, "laptop");
    let phone = Phone::paired(&host, "phone");
    phone.register_for_apns();
    let stage = PushStage { phone, host, relay, apns };
    let _hook = stage.host.hook(&bash("npm test"));
    assert_eq!(stage.next_alert().banner.body, "npm test");
    assert!(proxy.has_led_to("127.0.0.1") || proxy.has_led_to("::1"));
}

#[test]
fn a_bridge_opens_its_websocket_through_it_unless_home_assistant_is_on_its_own_machine() {
    let (proxy, relay) = (SocksProxy::start(), Relay::default());
    let host = Host::enrol(&relay, "laptop");
    let pair = host.start(&["pair", "--bridge"]);
    let join = |name: &str, password| {
        // The relay stands for Home Assistant: its 404 shows that the handshake has got there.
        let url = relay.url.replace("127.0.0.1", name);
        let machine = Sandbox::default();
        let mut join = machine.wristpass(&["bridge", "join", &pair.first_line(), "--allow-http"]);
        join.args(["--home-assistant", &url]).env("WRISTPASS_HOME_ASSISTANT_TOKEN", "a.b");
        Process::with_input(join.envs([proxy.variable("socks5h", password)]), "").finish()
    };
    join("127.0.0.1", PASSWORD).fails_with("answered 404");
    assert!(!proxy.has_led_to("127.0.0.1"));
    join("home.invalid", PASSWORD).fails_with("answered 404");
    assert!(proxy.has_led_to("home.invalid"));
    let refused = join("home.invalid", "hunter22x").fails_with("the proxy socks5h://127.0.0.1:");
    assert!(!refused.stderr.contains("hunter22x"), "{}", refused.stderr);
}

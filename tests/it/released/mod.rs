//! Today's program on the files of every release. `tests/fixtures/released/README.md` says what
//! they hold.

mod keep;
mod record;

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use wristpass_protocol::api::Environment;
use wristpass_protocol::id::{HostId, RequestId, Slot, Token};
use wristpass_protocol::time::Timestamp;
use wristpass_rig::apns::{Apns, Call};
use wristpass_rig::host::Host;
use wristpass_rig::pretend::Pretend;
use wristpass_rig::relay::Relay;
use wristpass_rig::sandbox::{Sandbox, files_in, read};
use wristpass_rig::terminal::Terminal;
use wristpass_rig::wait::{wait_for, wait_until};
use wristpass_server::{Clock, Config, Overrides};

use self::record::{
    FOLDER, OPEN_CALL, Output, PROXY_HEADER, Record, Reply, SETTINGS, call, copy, printed,
};

struct Release {
    folder: PathBuf,
    record: Record,
}

fn releases() -> Vec<Release> {
    let folders = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().path());
    let release = |folder: PathBuf| Release {
        record: serde_json::from_str(&read(folder.join("record.json"))).unwrap(),
        folder,
    };
    let releases: Vec<_> = folders.filter(|path| path.is_dir()).map(release).collect();
    assert!(!releases.is_empty());
    releases
}

/// The releases that had a kind of file.
fn releases_with(path: &str) -> Vec<Release> {
    let mut releases = releases();
    releases.retain(|release| release.folder.join(path).exists());
    assert!(!releases.is_empty());
    releases
}

/// That file of each release that had it.
pub(crate) fn kept(path: &str) -> Vec<PathBuf> {
    releases_with(path).into_iter().map(|release| release.folder.join(path)).collect()
}

impl Release {
    /// A machine with a copy of the data folder.
    fn server(&self) -> Sandbox {
        let server = Sandbox::default();
        copy(&self.folder.join("relay"), &server.wristpass_home.join("relay"), &[]);
        server
    }

    /// A machine with a copy of that home, whose relay is now at `url`.
    fn machine(&self, name: &str, url: &str) -> Sandbox {
        let machine = Sandbox::default();
        let changes =
            [(&*self.record.url, url), (&self.record.root, machine.root.to_str().unwrap())];
        copy(&self.folder.join(name), &machine.wristpass_home, &changes);
        copy(&self.folder.join("claude"), &machine.claude_config, &changes);
        copy(&self.folder.join("codex"), &machine.codex_home, &changes);
        machine
    }

    /// A relay in this process, whose clock stands where the files were left. It pushes only to
    /// `apns`, and only once the clock is moved.
    async fn resume(&self, server: &Sandbox, apns: &Apns) -> (wristpass_server::Relay, Arc<Still>) {
        let data = server.wristpass_home.join("relay");
        let mut config = Config::load(Overrides { data, ..Overrides::default() }).unwrap();
        config.listen = Some(([127, 0, 0, 1], 0).into());
        config.push.ca_file = Some(apns.ca_file());
        config.apns.production.url = apns.url(Environment::Production).parse().ok();
        config.apns.sandbox.url = apns.url(Environment::Sandbox).parse().ok();
        let clock = Arc::new(Still(self.record.made_at.0.into()));
        (wristpass_server::Relay::start(config, clock.clone()).await.unwrap(), clock)
    }
}

struct Still(AtomicI64);

impl Clock for Still {
    fn now(&self) -> Timestamp {
        Timestamp(self.0.load(Ordering::SeqCst))
    }
}

fn pushes_of(apns: &Apns, request: &Value) -> impl Iterator<Item = Call> {
    apns.calls().into_iter().filter(|it| it.payload()["wristpass"]["request"] == *request)
}

/// A later version may add fields, and nothing else.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, at: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, then) in fields {
                assert_holds(&now[key], then, &format!("{at} .{key}"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (index, then) in then.iter().enumerate() {
                assert_holds(&now[index], then, &format!("{at} [{index}]"));
            }
        }
        _ => assert_eq!(now, then, "{at}"),
    }
}

#[track_caller]
fn assert_prints(machine: &Sandbox, outputs: &[Output]) {
    for Output { command, printed: then } in outputs {
        assert_holds(&printed(machine, command), then, command);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_data_folder_opens_whole() {
    for release in releases() {
        let (record, server, apns) = (&release.record, release.server(), Apns::start());
        let (relay, clock) = release.resume(&server, &apns).await;
        let call = async |token, method, path: &str, body: &Value| {
            call(&format!("{}{path}", relay.local_url()), token, method, body).await
        };
        assert!(server.run(&["relay", "check"]).ok().contains("key for sandbox and production"));
        // A target that differed from the stored one would wipe the device's last push.
        for (token, target) in &record.targets {
            assert_eq!(call(Some(*token), Method::PUT, "/v1/device/push", target).await, json!({}));
        }
        assert_prints(&server, &record.operator);
        for Reply { token, path, body } in &record.replies {
            assert_holds(&call(*token, Method::GET, path, &Value::Null).await, body, path);
        }

        for (invite, expected) in [
            (record.used_invite, json!({ "code": "bad_invite" })),
            (record.unused_invite, json!({ "name": "Zoë" })),
        ] {
            let (host, token) = (HostId::random(), Token::random());
            let enrolment = json!({ "invite": invite, "host": host, "name": "new", "default_name": true, "token": token });
            let reply = call(None, Method::POST, "/v1/hosts", &enrolment).await;
            assert_holds(&reply, &expected, "enrolment");
        }

        assert!(apns.calls().is_empty());
        clock.0.fetch_add(300_000, Ordering::SeqCst);
        if let Some(request) = &record.reminded {
            wait_for("the reminder", || pushes_of(&apns, request).next());
        }
        clock.0.fetch_add(3_300_000, Ordering::SeqCst);
        // Other requests' pushes to the Watch fall due too, and may arrive first.
        let push = wait_for("the held push", || pushes_of(&apns, &record.held["request"]).next());
        assert_eq!(push.token, record.targets[0].1["token"]);
        assert_holds(&push.payload()["wristpass"], &record.held, "the held push");
        if let Some(path) = &record.takes_reply {
            let (phone, reply) = (record.targets[0].0, json!({ "answer": "x" }));
            assert_eq!(call(Some(phone), Method::PUT, path, &reply).await["accepted"], true);
        }
        relay.stop().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_iphone_and_its_watch_are_still_pushed_to_and_the_phone_first() {
    for release in releases() {
        let (server, apns) = (release.server(), Apns::start());
        let (relay, clock) = release.resume(&server, &apns).await;
        let [(phone, phone_target), (watch, watch_target), ..] = &release.record.targets[..] else {
            panic!()
        };
        let host: Value =
            serde_json::from_str(&read(release.folder.join("laptop/host.json"))).unwrap();
        let deliveries = [watch, phone]
            .map(|it| json!({ "device": it.device_id(), "card": "x", "banner": "x" }));
        let request = json!({ "slot": Slot::random(), "expires_at": clock.now().0 + 600_000, "deliveries": deliveries });
        let id = RequestId::random();
        let url = format!("{}/v1/host/requests/{id}", relay.local_url());
        let status =
            call(&url, serde_json::from_value(host["token"].clone()).ok(), Method::PUT, &request)
                .await;
        assert_eq!(
            [&status["pushes"][0]["result"], &status["pushes"][1]["result"]],
            ["held", "queued"]
        );

        let is_pushed_to =
            |target: &Value| pushes_of(&apns, &json!(id)).any(|it| it.token == target["token"]);
        wait_until("the phone's push", || is_pushed_to(phone_target));
        clock.0.fetch_add(20_000, Ordering::SeqCst);
        wait_until("the Watch's push", || is_pushed_to(watch_target));
        relay.stop().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_terminal_device_opens_its_old_cards_and_receipts() {
    for release in releases() {
        let (server, apns) = (release.server(), Apns::start());
        let (relay, _) = release.resume(&server, &apns).await;
        let desk = release.machine("desk", &relay.local_url().to_string());
        assert_prints(&desk, &release.record.desk);
        relay.stop().await;
    }
}

#[test]
fn a_host_reads_its_files_whole_and_is_answered_by_its_old_device() {
    for release in releases() {
        let (mut server, apns) = (release.server(), Apns::start());
        server.env = apns.variables();
        // The browser's push service is long gone, and is not called.
        server.env.push(("WRISTPASS_WEB_PUSH_SERVICES".into(), "none.invalid".into()));
        let relay = Relay::in_sandbox(server, &read(release.folder.join("relay/relay.toml")));
        let laptop = Host(release.machine("laptop", &relay.url));
        let desk = Terminal(release.machine("desk", &relay.url));
        assert_prints(&laptop, &release.record.laptop);

        let unconfirmed = || laptop.log().iter().filter(|it| it["confirmed"] == false).count();
        let before = unconfirmed();
        Pretend(&laptop).result(OPEN_CALL, Duration::ZERO);
        assert_eq!(unconfirmed() + 1, before);

        laptop.run(&["resume"]).ok();
        let mut ask = laptop.start(&["ask", "Still there?"]);
        let card = desk.card_with("Still there?");
        let lifetime = card["expires_at"].as_i64().unwrap() - card["created_at"].as_i64().unwrap();
        assert!((360_000..480_000).contains(&lifetime), "config.toml says 7m, not {lifetime} ms");
        desk.answer(&card, &["allow"]).ok();
        assert_eq!(ask.finish().ok(), "Allowed on desk\n");

        assert!(read(laptop.user_settings()).contains("git push"));
        laptop.run(&["uninstall", "--all"]).ok();
        assert_eq!(read(laptop.user_settings()), SETTINGS);
        assert!(files_in(&laptop.codex_home).iter().all(|it| !read(it).contains("wristpass")));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_revocation_that_was_left_in_the_outbox_is_sent() {
    for release in releases_with("server/outbox") {
        let (server, apns) = (release.server(), Apns::start());
        let (relay, _) = release.resume(&server, &apns).await;
        let pairings = || printed(&server, "relay devices --json").to_string();
        assert!(pairings().contains("server"));
        let host = release.machine("server", &relay.local_url().to_string());
        host.run(&["devices"]).ok();
        wait_until("the relay to know", || !pairings().contains("server"));
        relay.stop().await;
    }
}

#[test]
fn a_host_still_has_its_proxys_credentials() {
    for release in releases_with("laptop/proxy-credentials.json") {
        let laptop = release.machine("laptop", &release.record.url);
        assert!(laptop.run(&["proxy", "list"]).ok().contains(PROXY_HEADER));
    }
}

/// A bridge calls Home Assistant only once it has read all of its files.
#[test]
fn a_bridge_reads_its_files() {
    for release in releases_with("bridge") {
        let folder = release.folder.join("bridge");
        let device: Value = serde_json::from_str(&read(folder.join("device.json"))).unwrap();
        let [relay, home_assistant] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let url = |listener: &TcpListener| format!("http://{}", listener.local_addr().unwrap());
        let changes = [
            (device["accounts"][0]["relay"].as_str().unwrap(), &*url(&relay)),
            ("http://127.0.0.1:8123", &*url(&home_assistant)),
        ];
        let machine = Sandbox::default();
        copy(&folder, &machine.wristpass_home.join("bridge"), &changes);

        let mut bridge = machine.start(&["bridge", "run"]);
        home_assistant.set_nonblocking(true).unwrap();
        wait_until("a call to Home Assistant", || {
            assert!(bridge.is_running(), "{}", bridge.stderr());
            home_assistant.accept().is_ok()
        });
    }
}

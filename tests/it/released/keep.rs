//! Uses this version as people do, and keeps the files that it leaves, in
//! `tests/fixtures/released/VERSION`. `scripts/keep-release` runs this.

use std::fs;
use std::path::Path;
use std::time::Duration;

use axum::http::Response;
use reqwest::Method;
use serde_json::{Value, json};
use wristpass_client::home::Home;
use wristpass_client::relay::Relay as Client;
use wristpass_hook::host::Identity;
use wristpass_protocol::api::{Environment, JoinRequest};
use wristpass_protocol::id::{OrderId, PairingId, RequestId, SessionId, Slot, Token};
use wristpass_protocol::keys::SecretKeys;
use wristpass_protocol::link::{Invite, PairingLink};
use wristpass_protocol::pairing::{Join, Joiner};
use wristpass_protocol::time::Timestamp;
use wristpass_rig::apns::{Apns, BUNDLE_ID, TEAM_ID};
use wristpass_rig::events::{bash, captured};
use wristpass_rig::host::Host;
use wristpass_rig::https::{Authority, Server};
use wristpass_rig::pretend::Pretend;
use wristpass_rig::process::{Process, Signal};
use wristpass_rig::relay::Relay;
use wristpass_rig::sandbox::{Sandbox, files_in, read, write};
use wristpass_rig::terminal::Terminal;
use wristpass_rig::wait::wait_until;

use super::record::{
    FOLDER, OPEN_CALL, Output, PROXY_HEADER, Record, Reply, SETTINGS, call, copy, printed,
};

const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test(flavor = "multi_thread")]
#[ignore = "scripts/keep-release runs it, once for each release"]
async fn keep_files_for_later_versions() {
    let folder = Path::new(FOLDER).join(env!("CARGO_PKG_VERSION"));
    assert!(!folder.exists(), "{} is kept already, and never changes", folder.display());

    let (apns, authority) = (Apns::start(), Authority::default());
    let push_service = Server::start(&authority, &["http/1.1"], |_| Some(Response::default()));
    let mut relay = start_relay(&apns, &authority, &push_service);
    let (used, unused) = (relay.invite(), relay.sandbox.run(&["relay", "invite", "--name", "Zoë"]));
    let laptop = Host(Sandbox::default());
    laptop.run(&["setup", &used, "--name", "laptop"]).ok();
    let server = Host::enrol(&relay, "server");
    let desk = Terminal::paired(&laptop, "desk");
    desk.pair(&server, "desk");

    let mut stage = Stage { url: relay.url.clone(), laptop, server, desk, pairings: Vec::new() };
    let targets = stage.pair_and_register(&push_service).await;
    let [open, called_off] = [Signal::KILL, Signal::INT].map(|signal| {
        let mut pair = stage.laptop.start(&["pair"]);
        let link: PairingLink = pair.first_line().parse().unwrap();
        pair.signal(signal);
        pair.finish();
        link.secret.id()
    });
    stage.pairings.push(open);
    let reminded = Some(stage.live_a_day());
    let (held, ended_first) = stage.make_rare_requests(targets[0].0).await;
    let takes_reply = Some(stage.post_notice_that_takes_a_reply(targets[0].0).await);

    let mut replies = stage.list_session_with_orders(targets[0].0).await;
    replies.extend(stage.read_everything(&targets, ended_first).await);
    replies.push(stage.reply(None, format!("/v1/pairings/{called_off}")).await);
    let outputs = |machine: &Sandbox, commands: &[&str]| -> Vec<Output> {
        let output = |&it: &&str| Output { command: it.into(), printed: printed(machine, it) };
        commands.iter().map(output).collect()
    };
    let mut laptop = outputs(&stage.laptop, &["status --json", "devices --json", "log --json"]);
    let status = laptop[0].printed[0].as_object_mut().unwrap();
    status.retain(|key, _| ["host", "paused", "paused_until", "devices"].contains(&key.as_str()));
    let mut desk = outputs(&stage.desk.0, &["inbox list --json --all"]);
    // What is pending now will have expired, by the device's own clock.
    for card in desk[0].printed[0].as_array_mut().unwrap() {
        if card["state"] == "pending" {
            card.as_object_mut().unwrap().retain(|key, _| key != "state" && key != "ending");
        }
    }
    relay.stop(Signal::TERM);
    let code = |link: &str| link.trim().parse::<Invite>().unwrap().code;
    let record = Record {
        made_at: Timestamp::now(),
        url: relay.url.clone(),
        root: stage.laptop.root.to_str().unwrap().into(),
        unused_invite: code(&unused.ok()),
        used_invite: code(&used),
        operator: outputs(&relay.sandbox, &["relay hosts --json", "relay devices --json"]),
        targets,
        held,
        takes_reply,
        reminded,
        replies,
        laptop,
        desk,
    };

    stage.server.run(&["devices", "revoke", "desk"]).fails_with("its answers no longer count");
    wait_until("the outbox", || !files_in(&stage.server.wristpass_home.join("outbox")).is_empty());
    copy(&stage.server.wristpass_home, &folder.join("server"), &[]);
    copy(&stage.laptop.codex_home, &folder.join("codex"), &[]);
    fs::remove_dir_all(stage.laptop.wristpass_home.join("bin")).unwrap();
    copy(&relay.data(), &folder.join("relay"), &[]);
    copy(&stage.laptop.wristpass_home, &folder.join("laptop"), &[]);
    copy(&stage.laptop.claude_config, &folder.join("claude"), &[]);
    copy(&stage.desk.0.wristpass_home, &folder.join("desk"), &[]);
    // The stand-in for Tailscale has a runtime of its own.
    tokio::task::block_in_place(|| crate::tailscale::released::keep_choice(&folder));
    for file in files_in(&folder).iter().filter(|file| file.metadata().unwrap().len() == 0) {
        fs::remove_file(file).unwrap();
    }
    write(folder.join("record.json"), serde_json::to_string_pretty(&record).unwrap() + "\n");
    println!("Kept {}", folder.display());
}

/// Its file names only servers on loopback, so no copy of it calls a real push service.
fn start_relay(apns: &Apns, authority: &Authority, push_service: &Server) -> Relay {
    let mut sandbox = Sandbox::default();
    let roots = sandbox.root.join("roots.pem");
    write(&roots, authority.pem() + &read(apns.ca_file()));
    sandbox.env.push(("WRISTPASS_PUSH_CA_FILE".into(), roots.to_str().unwrap().into()));
    let settings = format!(
        "lease = \"1h\"\n\n[web_push]\nservices = [\"{}\"]\n\n\
         [apns.sandbox]\nurl = \"{}\"\n\n[apns.production]\nurl = \"{}\"\n",
        push_service.address(),
        apns.url(Environment::Sandbox),
        apns.url(Environment::Production),
    );
    let mut relay = Relay::in_sandbox(sandbox, &settings);
    for (environment, name) in
        [(Environment::Sandbox, "sandbox"), (Environment::Production, "production")]
    {
        let (key, id) = (apns.key_file(environment), Apns::key_id(environment));
        let ids = ["--key-id", id, "--team-id", TEAM_ID, "--bundle-id", BUNDLE_ID];
        let command = ["relay", "apns", key.to_str().unwrap(), "--environment", name];
        relay.sandbox.run(&[&command[..], &ids].concat()).ok();
    }
    relay.stop(Signal::TERM);
    relay.start_again();
    relay
}

fn identity(host: &Host) -> Identity {
    wristpass_hook::host::Host::load(&Home::at(&host.wristpass_home).unwrap()).unwrap().identity
}

struct Stage {
    url: String,
    laptop: Host,
    server: Host,
    desk: Terminal,
    pairings: Vec<PairingId>,
}

impl Stage {
    async fn call(&self, token: Option<Token>, method: Method, path: &str, body: Value) -> Value {
        let reply = call(&format!("{}{path}", self.url), token, method, &body).await;
        assert!(reply.get("code").is_none(), "{path}: {reply}");
        reply
    }

    /// Without the fields that differ from one call to the next.
    async fn reply(&self, token: Option<Token>, path: String) -> Reply {
        let mut body = call(&format!("{}{path}", self.url), token, Method::GET, &Value::Null).await;
        let fields = body.as_object_mut().unwrap();
        fields.retain(|key, _| !["version", "time", "watchers", "message"].contains(&key.as_str()));
        if let Some(answer) = fields.get_mut("answer").and_then(Value::as_object_mut) {
            answer.remove("age_ms");
        }
        for session in
            fields.get_mut("sessions").and_then(Value::as_array_mut).into_iter().flatten()
        {
            session.as_object_mut().unwrap().remove("silent_ms");
        }
        Reply { token, path, body }
    }

    /// Pairs devices of these kinds with the laptop in one join, as an app does.
    async fn pair<const N: usize>(&mut self, kinds: [&str; N]) -> [Token; N] {
        let mut pair = self.laptop.start(&["pair"]);
        let link: PairingLink = pair.first_line().parse().unwrap();
        let (tokens, keys) =
            (kinds.map(|_| Token::random()), kinds.map(|_| SecretKeys::generate()));
        let joiner = |n: usize| Joiner {
            id: tokens[n].device_id(),
            name: format!("Zoë's {}", kinds[n]),
            kind: kinds[n].to_owned().into(),
            keys: keys[n].public(),
        };
        let join = Join { devices: (0..N).map(joiner).collect() };
        let join = join.vouch(&link.secret, &keys[0], &identity(&self.laptop).keys.public());
        let request = JoinRequest { join, tokens: tokens.into() };
        Client::new(&link.relay, None).unwrap().join(link.secret.id(), &request).await.unwrap();
        pair.finish().ok();
        self.pairings.push(link.secret.id());
        tokens
    }

    async fn pair_and_register(&mut self, push_service: &Server) -> Vec<(Token, Value)> {
        let [phone, watch] = self.pair(["iphone", "watch"]).await;
        let [browser] = self.pair(["browser"]).await;
        let apns = |token: &str, environment, platform| json!({ "provider": "apns", "token": token.repeat(32), "environment": environment, "platform": platform });
        let subscription = json!({
            "provider": "web_push",
            "endpoint": format!("https://{}/subscription", push_service.address()),
            "p256dh": json!(SecretKeys::generate().public())["agree"],
            "auth": "BwcHBwcHBwcHBwcHBwcHBw",
        });
        let targets = vec![
            (phone, apns("a1", "production", "ios")),
            (watch, apns("b2", "sandbox", "watchos")),
            (browser, subscription),
        ];
        for (token, target) in &targets {
            self.call(Some(*token), Method::PUT, "/v1/device/push", target.clone()).await;
        }
        targets
    }

    /// Returns the request that is left waiting, of which the devices have yet to be reminded.
    fn live_a_day(&self) -> Value {
        let Self { laptop, server, desk, .. } = self;
        laptop.configure("expiry = \"12h\"\nheadless_wait = \"7m\"\npush_delay = \"0s\"\n");
        write(laptop.user_settings(), SETTINGS);
        laptop.run(&["install", "--gate", "Bash(git push *)"]).ok();
        laptop.run(&["install", "--agent", "codex"]).ok();
        let mut set_proxy =
            laptop.wristpass(&["proxy", "set", &self.url, "--header", PROXY_HEADER]);
        Process::with_input(&mut set_proxy, "a test secret\n").finish().ok();

        for (host, reply) in [(laptop, &["deny", "--text", "Not today"][..]), (server, &["allow"])]
        {
            let mut ask = host.start(&["ask", "Deploy?"]);
            desk.answer(&desk.card(), reply).ok();
            ask.finish();
        }
        let event = bash("make deploy");
        Pretend(laptop).calls(&[(OPEN_CALL, &event)]);
        let mut allowed = laptop.hook(&event);
        desk.answer(&desk.card(), &["allow"]).ok();
        allowed.finish().ok();

        let [_withdrawn, unread] = [Signal::TERM, Signal::KILL].map(|signal| {
            let mut hook = laptop.hook(&bash("rm -rf build"));
            let card = desk.card();
            hook.signal(signal);
            hook.finish();
            card
        });
        desk.answer(&unread, &["deny"]);

        laptop.hook(&captured("stop")).finish().ok();
        let _pending = laptop.hook(&bash("npm publish"));
        desk.cards::<2>();
        laptop.run(&["pause"]).ok();
        desk.card_with("npm publish")["id"].take()
    }

    /// One that expires, one whose push is held, and one whose end comes first. Returns the last two.
    async fn make_rare_requests(&self, phone: Token) -> (Value, RequestId) {
        let token = Some(identity(&self.laptop).token);
        let [expired, held, ended_first] = [(); 3].map(|()| RequestId::random());
        for (id, lifetime) in [(expired, Duration::from_secs(1)), (held, 2 * HOUR)] {
            let request = json!({
                "slot": Slot::random(), "expires_at": Timestamp::now() + lifetime,
                "push_delay_ms": HOUR.as_millis(),
                "deliveries": [{ "device": phone.device_id(), "card": "card", "banner": "banner" }],
            });
            self.call(token, Method::PUT, &format!("/v1/host/requests/{id}"), request).await;
        }
        let end = format!("/v1/host/requests/{ended_first}/end");
        self.call(token, Method::PUT, &end, json!({ "reason": "terminal" })).await;
        let expiry = format!("/v1/host/requests/{expired}?wait=25");
        assert_eq!(self.call(token, Method::GET, &expiry, Value::Null).await["state"], "expired");
        (json!({ "request": held, "banner": "banner" }), ended_first)
    }

    /// Returns the path at which the phone can reply.
    async fn post_notice_that_takes_a_reply(&self, phone: Token) -> String {
        let (host, id) = (identity(&self.laptop), RequestId::random());
        let notice = json!({
            "slot": Slot::random(), "notice": true, "takes_reply": true,
            "expires_at": Timestamp::now() + 3 * HOUR, "push_delay_ms": (2 * HOUR).as_millis(),
            "deliveries": [{ "device": phone.device_id(), "card": "card", "banner": "banner" }],
        });
        self.call(Some(host.token), Method::PUT, &format!("/v1/host/requests/{id}"), notice).await;
        format!("/v1/device/requests/{}/{id}/answer", host.keys.public().fingerprint())
    }

    /// One order has its receipt, and another waits for the host.
    async fn list_session_with_orders(&self, phone: Token) -> Vec<Reply> {
        let (host, id) = (identity(&self.laptop), SessionId::random());
        let (at_host, [settled, waiting]) =
            (format!("/v1/host/sessions/{id}"), [(); 2].map(|()| OrderId::random()));
        let at_device = format!("/v1/device/sessions/{}/{id}", host.keys.public().fingerprint());
        let update = json!({ "revision": 7, "reports": [{ "device": phone.device_id(), "report": "report" }] });
        self.call(Some(host.token), Method::PUT, &at_host, update).await;
        for order in [settled, waiting] {
            let path = format!("{at_device}/orders/{order}");
            self.call(Some(phone), Method::PUT, &path, json!({ "order": "order" })).await;
        }
        let settle = format!("{at_host}/orders/{settled}");
        self.call(Some(host.token), Method::PUT, &settle, json!({ "receipt": "receipt" })).await;
        vec![
            self.reply(Some(phone), "/v1/device/sessions".into()).await,
            self.reply(Some(phone), format!("{at_device}/orders/{settled}")).await,
            self.reply(Some(host.token), at_host).await,
        ]
    }

    async fn read_everything(&self, targets: &[(Token, Value)], ended: RequestId) -> Vec<Reply> {
        let mut replies = Vec::<Reply>::new();
        let mut get = async |token, path: String| {
            let reply = self.reply(token, path).await;
            let body = reply.body.clone();
            assert!(body.get("code").is_none(), "{}: {body}", reply.path);
            if !replies.iter().any(|it| it.token == token && it.path == reply.path) {
                replies.push(reply);
            }
            body
        };
        get(None, "/health".into()).await;
        let hosts = [&self.laptop, &self.server].map(identity);
        for host in &hosts {
            get(Some(host.token), "/v1/host".into()).await;
        }
        get(Some(hosts[0].token), format!("/v1/host/requests/{ended}")).await;
        for id in &self.pairings {
            get(None, format!("/v1/pairings/{id}")).await;
            get(None, format!("/v1/pairings/{id}/welcome")).await;
            get(Some(hosts[0].token), format!("/v1/host/pairings/{id}")).await;
        }
        let devices = targets.iter().map(|(token, _)| *token);
        for device in devices.chain([self.desk.device().accounts[0].token]).map(Some) {
            for item in get(device, "/v1/device/inbox".into()).await["items"].as_array().unwrap() {
                let [host, id] = ["host", "request"].map(|key| item[key].as_str().unwrap());
                get(device, format!("/v1/device/requests/{host}/{id}/content")).await;
                let owner =
                    hosts.iter().find(|it| it.keys.public().fingerprint().to_string() == host);
                get(owner.map(|it| it.token), format!("/v1/host/requests/{id}")).await;
            }
        }
        replies
    }
}

//! `up` and `doctor` with a stand-in for Tailscale, and no one at the terminal.

mod by_hand;
mod failures;
pub(crate) mod released;
mod serving;

use std::path::PathBuf;

use serde_json::Value;
use wristpass_rig::host::Host;
use wristpass_rig::process::{Process, Signal};
use wristpass_rig::relay::free_address;
use wristpass_rig::sandbox::{Sandbox, write};
use wristpass_rig::tailscale::{NAME, Tailscale};

const STRANGER: &str = "203.0.113.7";
const ON_TAILNET: &str = "100.64.0.2";
/// A site of the user's own. Nothing calls it.
const SITE: &str = "http://127.0.0.1:3000";

struct Desk {
    host: Host,
    tailscale: Tailscale,
    /// Where the relay listens.
    local: String,
}

impl Desk {
    fn new() -> Self {
        let (mut machine, listen) = (Sandbox::default(), free_address());
        let settings = format!("listen = '{listen}'\nlimits.attempts_per_minute = 10\n");
        write(machine.wristpass_home.join("relay/relay.toml"), settings);
        let tailscale = Tailscale::on(&mut machine);
        Self { host: Host(machine), tailscale, local: format!("http://{listen}") }
    }

    /// Starts `up`, and waits for its pairing link, which must be to that address.
    #[track_caller]
    fn up(&self, flags: &[&str], url: &str) -> Process {
        let up = self.host.start(&[&["up"], flags].concat());
        let link = up.first_line();
        assert!(link.starts_with(&format!("{url}/#pair/")), "{link}\n{}", up.stderr());
        up
    }

    fn settings_file(&self) -> PathBuf {
        self.host.wristpass_home.join("relay/relay.toml")
    }

    fn served(&self) -> String {
        self.tailscale.run("serve status --json").ok()
    }

    /// What `doctor` says of Tailscale, as `GRADE: MESSAGE` on a line each.
    fn diagnosis(&self) -> String {
        let report = self.host.run(&["doctor", "--no-round-trip", "--json"]).stdout;
        let findings = report.lines().map(|line| serde_json::from_str(line).expect("JSON"));
        let line = |finding: Value| {
            let (grade, message) = (finding["grade"].as_str()?, finding["message"].as_str()?);
            (finding["subject"] == "tailscale").then(|| format!("{grade}: {message}\n"))
        };
        findings.filter_map(line).collect()
    }

    /// One stranger uses up their tries at pairing, whoever they claim to be, and another has theirs.
    #[track_caller]
    fn assert_tells_callers_apart(&self, url: &str, [first, second]: [&str; 2]) {
        let url = format!("{url}/v1/pairings/{}", "0".repeat(32));
        let is_limited =
            |claim| self.tailscale.get(first, &url, &format!("10.0.0.{claim}")) == Some(429);
        assert!((0..=255).any(is_limited), "{first} has no limit");
        let other = self.tailscale.get(second, &url, first);
        assert!(other.is_some_and(|status| status != 429), "{other:?}");
    }
}

fn at(port: u16) -> String {
    format!("https://{NAME}:{port}")
}

fn stop(mut up: Process) -> String {
    up.signal(Signal::INT);
    let finished = up.finish();
    assert_eq!(finished.code, 0, "{finished:#?}");
    finished.stderr
}

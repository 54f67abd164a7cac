//! Behind Caddy and nginx, with the files in `deploy/`.

use wristpass_protocol::id::PairingId;
use wristpass_rig::events::bash;
use wristpass_rig::host::Host;
use wristpass_rig::sandbox::write;
use wristpass_rig::terminal::Terminal;

use super::machine::{DOMAIN, Daemon, Machine, URL, deployed};
use super::pebble;

const ATTEMPTS: usize = 20;

/// With the settings that the proxy's file asks for in its opening comment.
pub(super) fn relay_behind(machine: &Machine, proxy_file: &str) -> Daemon {
    let settings = proxy_file.lines().filter_map(|line| line.strip_prefix("#     "));
    let settings: Vec<_> = settings.collect();
    machine.configure(&format!("{}\nlimits.attempts_per_minute = {ATTEMPTS}", settings.join("\n")));
    machine.relay(&[])
}

fn status(machine: &Machine, args: &[&str]) -> String {
    machine.curl(&[&["-o", "/dev/null", "-w", "%{http_code}"], args].concat()).stdout
}

fn each_caller_counts_by_its_real_address(machine: &Machine) {
    let guess = format!("{URL}/v1/pairings/{}", PairingId::random());
    let attempt = |from, claim: usize| {
        let claim = format!("X-Forwarded-For: 192.0.2.{claim}");
        status(machine, &["--interface", from, "-H", &claim, &guess])
    };
    assert!((0..5 * ATTEMPTS).any(|claim| attempt("127.0.0.5", claim) == "429"));
    assert_eq!(attempt("127.0.0.6", 0), "404");
}

/// A large card for each of a few devices is more than nginx takes by default.
fn a_large_request_gets_through(machine: &Machine) {
    let host = machine.client();
    host.run(&["setup", &machine.invite(), "--name", "large"]).ok();
    let device = Terminal(machine.client());
    device.pair(&host, "first");
    for name in ["second", "third", "fourth"] {
        Terminal(machine.client()).pair(&host, name);
    }
    let host = Host(host);
    let _hook = host.hook(&bash(&format!("echo {}", "x".repeat(190_000))));
    device.card();
    let hosts = machine.sandbox.run(&["relay", "hosts", "--json"]).json();
    let large = hosts.as_array().unwrap().iter().find(|host| host["name"] == "large").unwrap();
    assert!(large["stored_bytes"].as_u64().unwrap() > 1 << 20, "{large}");
}

fn all_works_through(machine: &Machine, proxy: &mut Daemon) {
    machine.approve_across_polls_and_a_restart(proxy);
    each_caller_counts_by_its_real_address(machine);
    a_large_request_gets_through(machine);
}

#[test]
fn an_approval_goes_through_caddy() {
    let (machine, site) = (Machine::new(), deployed("Caddyfile"));
    let _pebble = pebble::start(&machine, 90 * 24 * 3600);
    let _relay = relay_behind(&machine, &site);
    let (directory, roots) = (pebble::DIRECTORY, machine.roots.display());
    let file = machine.path("Caddyfile");
    write(&file, format!("{{\nacme_ca {directory}\nacme_ca_root {roots}\n}}\n{site}"));
    all_works_through(
        &machine,
        &mut Daemon::start(machine.program("caddy", &["run", "--config", &file])),
    );
}

pub(super) fn start_nginx(machine: &Machine, site: &str) -> Daemon {
    machine.certify(&format!("letsencrypt/live/{DOMAIN}"), &[DOMAIN]);
    let site = site.replace("/etc/letsencrypt", &machine.path("letsencrypt"));
    let scratch = ["client_body", "fastcgi", "proxy", "scgi", "uwsgi"];
    let scratch = scratch.map(|kind| format!("{kind}_temp_path tmp;")).concat();
    let (prefix, file) = (machine.path(""), machine.path("nginx.conf"));
    let own = "daemon off; master_process off; user root; pid nginx.pid; events {}";
    write(&file, format!("{own} http {{ access_log off; {scratch}\n{site} }}"));
    Daemon::start(machine.program("nginx", &["-e", "stderr", "-p", &prefix, "-c", &file]))
}

#[test]
fn an_approval_goes_through_nginx() {
    let (machine, site) = (Machine::new(), deployed("nginx.conf"));
    let _relay = relay_behind(&machine, &site);
    all_works_through(&machine, &mut start_nginx(&machine, &site));
}

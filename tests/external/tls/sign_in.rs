//! Behind a Caddy or an nginx that lets no one through without a password or a token.

use std::os::unix::fs::PermissionsExt;

use wristpass_rig::events::{ALLOW, bash};
use wristpass_rig::host::Host;
use wristpass_rig::process::{Finished, Process, Signal};
use wristpass_rig::sandbox::{Sandbox, files_in, write};
use wristpass_rig::terminal::Terminal;
use wristpass_rig::wait::wait_until;

use super::machine::{DOMAIN, Daemon, Machine, URL, deployed};
use super::proxies::{relay_behind, start_nginx};

const SECRET: &str = "hunter22x";
/// Of `SECRET`, in as few rounds as bcrypt allows.
const HASH: &str = "$2b$04$/JLUwHWySWhk2vBqPXvN1uW..v2psUYdnzUNv.J5iJQ73nY8Hk1DS";
const REMEDY: &str = "`wristpass proxy set https://relay.example.com`";
const AS_ALICE: [&str; 2] = ["--user", "alice"];

fn set(client: &Sandbox, flags: &[&str], lines: &str) -> Finished {
    let mut command = client.wristpass(&["proxy", "set", URL]);
    Process::with_input(command.args(flags), lines).finish()
}

/// Returns the host. `lines` are the secrets for `flags`.
fn all_works_with(machine: &Machine, flags: &[&str], lines: &str) -> Host {
    wait_until("the proxy", || machine.curl(&[URL]).code == 0);
    let (host, device) = (Host(machine.client()), Terminal(machine.client()));
    let (invite, wrong) = (machine.invite(), lines.replace(SECRET, "wrong"));
    host.run(&["setup", &invite]).fails_with(REMEDY);
    let mut said = Vec::new();
    for client in [&host.0, &device.0] {
        set(client, flags, &wrong).fails_with("is wrong or has run out");
        let stored = set(client, flags, lines);
        said.extend([stored.stderr.clone(), stored.ok()]);
    }
    host.run(&["setup", &invite, "--name", "laptop"]).ok();
    host.run(&["move", URL]).ok();
    device.pair(&host, "desk");
    let mut hook = host.hook(&bash(&format!("echo {}", "x".repeat(50_000))));
    device.answer(&device.card(), &["allow"]).ok();
    assert_eq!(hook.finish().ok(), ALLOW);

    // An ending waits in the outbox for the right secret, which its running sender then picks up.
    let mut hook = host.hook(&bash("make"));
    let card = device.card();
    set(&host, flags, &wrong).fails_with(REMEDY);
    hook.signal(Signal::TERM);
    hook.finish();
    set(&host, flags, lines).ok();
    assert_ne!(device.ended(&card)["ending"], "The computer went offline");

    let commands = [&["proxy", "list"][..], &["status", "--json"], &["log", "--json"]];
    said.extend(commands.map(|args| host.run(args).ok()));
    // The second is how Basic writes it.
    let holds_it = |text: &str| text.contains(SECRET) || text.contains("YWxpY2U6aHVudGVyMjJ4");
    assert!(!said.iter().any(|text| holds_it(text)), "{said:?}");
    let mut files = [files_in(&host.root), files_in(&machine.sandbox.wristpass_home)].concat();
    files
        .retain(|file| std::fs::read(file).is_ok_and(|it| holds_it(&String::from_utf8_lossy(&it))));
    assert_eq!(files, [host.wristpass_home.join("proxy-credentials.json")]);
    assert_eq!(files[0].metadata().unwrap().permissions().mode() & 0o777, 0o600);

    device.0.run(&["proxy", "remove", URL]).ok();
    device.0.run(&["inbox", "list"]).fails_with(REMEDY);
    host
}

fn start_caddy(machine: &Machine, guard: &str) -> Daemon {
    let ([cert, key], file) = (machine.certify("live", &[DOMAIN]), machine.path("Caddyfile"));
    let guarded = format!("tls {cert} {key}\n{guard}\nreverse_proxy");
    write(&file, deployed("Caddyfile").replace("reverse_proxy", &guarded));
    Daemon::start(machine.program("caddy", &["run", "--config", &file]))
}

#[test]
fn a_password_gets_through_nginx() {
    let (machine, site) = (Machine::new(), deployed("nginx.conf"));
    let (_relay, users) = (relay_behind(&machine, &site), machine.path("users"));
    write(&users, format!("alice:{{PLAIN}}{SECRET}\n"));
    let guarded = format!("auth_basic relay; auth_basic_user_file {users};\nlocation /");
    let _nginx = start_nginx(&machine, &site.replace("location /", &guarded));
    all_works_with(&machine, &AS_ALICE, &format!("{SECRET}\n"));
}

#[test]
fn a_password_gets_through_caddy_and_a_device_needs_none_once_its_paths_are_exempt() {
    let machine = Machine::new();
    let _relay = relay_behind(&machine, &deployed("Caddyfile"));
    let guard = |whom| format!("basicauth {whom} {{\nalice {HASH}\n}}");
    let caddy = start_caddy(&machine, &guard("*"));
    let host = all_works_with(&machine, &AS_ALICE, &format!("{SECRET}\r\n"));

    drop(caddy);
    let exempt = "@guarded not path /v1/device/* /v1/pairings/*";
    let _caddy = start_caddy(&machine, &format!("{exempt}\n{}", guard("@guarded")));
    wait_until("the proxy", || machine.curl(&[URL]).code == 0);
    let device = Terminal(machine.client());
    device.pair(&host, "exempt");
    let mut hook = host.hook(&bash("make"));
    device.answer(&device.card(), &["allow"]).ok();
    assert_eq!(hook.finish().ok(), ALLOW);
}

/// It stands for Cloudflare Access, which sends anyone without both headers to its sign-in page.
#[test]
fn two_token_headers_get_through_a_proxy_that_otherwise_redirects() {
    let machine = Machine::new();
    let _relay = relay_behind(&machine, &deployed("Caddyfile"));
    let (id, secret) = ("CF-Access-Client-Id", "CF-Access-Client-Secret");
    let stranger =
        format!("@stranger not {{\nheader {id} laptop.access\nheader {secret} {SECRET}\n}}");
    let _caddy = start_caddy(&machine, &format!("{stranger}\nredir @stranger /sign-in"));
    let flags = ["--header", id, "--header", secret];
    all_works_with(&machine, &flags, &format!("laptop.access\n{SECRET}\n"));
}

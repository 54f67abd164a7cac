//! Whom hosts and terminal devices trust, and how they get out of their network.

use std::io::{BufRead, BufReader, Write, copy};
use std::net::{TcpListener, TcpStream};
use std::thread;

use wristpass_rig::process::Process;
use wristpass_rig::proxy::socks::{PASSWORD, SocksProxy};
use wristpass_rig::sandbox::{Sandbox, read, write};

use super::files::serve;
use super::machine::{Machine, URL, Waiting};

#[test]
fn a_certificate_is_refused_until_the_system_trusts_its_root() {
    let machine = Machine::new();
    let _relay = serve(&machine, URL);
    let (invite, mut host) = (machine.invite(), Sandbox::default());
    host.env.push(("NODE_EXTRA_CA_CERTS".into(), machine.path("roots.pem")));
    host.run(&["setup", &invite]).fails_with("set SSL_CERT_FILE");

    // For this test's mount namespace alone.
    write(machine.path("system/ca-certificates.crt"), read(&machine.roots));
    let mut mount =
        machine.program("mount", &["--bind", &machine.path("system"), "/etc/ssl/certs"]);
    Process::with_input(&mut mount, "").finish().ok();
    Waiting::new(&invite, host, Sandbox::default()).approve();
}

#[test]
fn https_proxy_is_used_unless_no_proxy_names_the_relay() {
    let machine = Machine::new();
    // No one but the proxy knows where this name is.
    let _relay = serve(&machine, "https://outside.example.com");
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", proxy.local_addr().unwrap());
    thread::spawn(move || proxy.incoming().flatten().for_each(tunnel));
    let behind_the_proxy = |variable: &str| {
        let mut client = machine.client();
        client.env.push((variable.into(), address.clone()));
        client
    };

    let (invite, mut exempt) = (machine.invite(), behind_the_proxy("HTTPS_PROXY"));
    exempt.env.push(("NO_PROXY".into(), ".example.com".into()));
    exempt.run(&["setup", &invite]).fails_with("can't reach the relay");
    Waiting::new(&invite, behind_the_proxy("HTTPS_PROXY"), behind_the_proxy("https_proxy"))
        .approve();
}

#[test]
fn a_socks_proxy_gets_its_password_and_under_socks5h_the_relays_name() {
    let (machine, proxy) = (Machine::new(), SocksProxy::start());
    let behind_the_proxy = |scheme, password| {
        let mut client = machine.client();
        client.env.push(proxy.variable(scheme, password));
        client
    };
    for (scheme, url, asked_for) in [
        ("socks5h", "https://outside.example.com", "outside.example.com"),
        ("socks5", URL, "127.0.0.1"),
    ] {
        let _relay = serve(&machine, url);
        let invite = machine.invite();
        let refused = behind_the_proxy(scheme, "hunter22x").run(&["setup", &invite]);
        let refused = refused.fails_with(&format!("the proxy {scheme}://127.0.0.1:"));
        assert!(!refused.stderr.contains("hunter22x"), "{}", refused.stderr);
        let client = || behind_the_proxy(scheme, PASSWORD);
        Waiting::new(&invite, client(), client()).approve();
        assert!(proxy.has_led_to(asked_for));
    }
}

fn tunnel(mut client: TcpStream) {
    let head = BufReader::new(&client).lines().map_while(Result::ok);
    let head: Vec<_> = head.take_while(|line| !line.is_empty()).collect();
    assert_eq!(head[0], "CONNECT outside.example.com:443 HTTP/1.1");
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
    let relay = TcpStream::connect("127.0.0.1:443").unwrap();
    for (from, to) in [(&client, &relay), (&relay, &client)] {
        let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
        thread::spawn(move || copy(&mut from, &mut to));
    }
}

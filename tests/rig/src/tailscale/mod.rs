//! A stand-in for Tailscale: its program, the state of its daemon, and its HTTPS proxy. It was written
//! from Tailscale's source, and has never been compared with the real one.
//!
//! No name is looked up and no fixed port is used. Programs reach the machine's `ts.net` name through
//! `HTTPS_PROXY`, which plays the network.

mod commands;
mod config;
mod proxy;

use std::net::{IpAddr, Ipv4Addr};
use std::os::unix::fs::symlink;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

pub use self::config::ServeConfig;
use self::proxy::Proxy;
use crate::https::Authority;
use crate::process::{Finished, Process};
use crate::sandbox::{Sandbox, write};

pub const NAME: &str = "desk.tail12ab.ts.net";
/// Where a feature is turned on.
pub const FEATURE_LINK: &str = "https://login.tailscale.com/f/enable?node=n12ab";
const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/tailscale");
const OWN_ADDRESS: Ipv4Addr = Ipv4Addr::new(100, 64, 0, 1);

/// At first, all is well.
#[derive(Clone)]
pub struct State {
    pub is_daemon_running: bool,
    pub backend_state: &'static str,
    pub auth_url: &'static str,
    pub name: &'static str,
    pub has_magic_dns: bool,
    pub has_https: bool,
    pub has_funnel: bool,
    pub funnel_ports: String,
    /// Whether a command waits for a missing feature, or exits 0 having done nothing.
    pub waits_for_features: bool,
    pub is_operator: bool,
    pub has_shields_up: bool,
    pub is_config_locked: bool,
    pub has_phone: bool,
    /// Whether a call can be made by name.
    pub resolves_name: bool,
    /// Until then, every handshake waits.
    pub has_certificate: bool,
    /// What another client saves just before the next change, which then fails.
    pub rival_change: Option<ServeConfig>,
    pub config: ServeConfig,
    /// Each command so far that was meant to change something, with `sudo` if it ran as root.
    pub changes: Vec<String>,
    /// Whether 127.0.0.1 is the machine's address on the tailnet. Otherwise it is in userspace mode.
    pub has_interface: bool,
}

impl Default for State {
    fn default() -> Self {
        Self {
            is_daemon_running: true,
            backend_state: "Running",
            auth_url: "",
            name: NAME,
            has_magic_dns: true,
            has_https: true,
            has_funnel: true,
            funnel_ports: "443,8443,10000".into(),
            waits_for_features: true,
            is_operator: true,
            has_shields_up: false,
            is_config_locked: false,
            has_phone: false,
            resolves_name: true,
            has_certificate: true,
            rival_change: None,
            config: ServeConfig::default(),
            changes: Vec::new(),
            has_interface: false,
        }
    }
}

#[derive(Clone, Default)]
struct Daemon(Arc<Mutex<State>>);

impl Daemon {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("nothing panics while it holds the state")
    }

    async fn wait_until(&self, holds: impl Fn(&State) -> bool) {
        while !holds(&self.state()) {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    }
}

/// It runs until it is dropped.
pub struct Tailscale {
    daemon: Daemon,
    proxy: Proxy,
    authority: Authority,
    machine: Sandbox,
    runtime: Runtime,
}

impl Tailscale {
    /// Installs it on that machine, with a `sudo` that only it believes.
    pub fn on(machine: &mut Sandbox) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let (daemon, authority) = (Daemon::default(), Authority::default());
        let mut tailscale = Self {
            proxy: Proxy::new(daemon.clone(), &authority),
            daemon,
            authority,
            machine: machine.clone(),
            runtime: runtime.expect("a runtime can start"),
        };
        let (socket, port) = tailscale.listen();
        tailscale.runtime.spawn(commands::serve(socket, tailscale.daemon.clone()));
        symlink(format!("{PROGRAMS}/sudo"), machine.bin.join("sudo")).expect("a link");
        machine.env.push(("WRISTPASS_TAILSCALE".into(), format!("{PROGRAMS}/tailscale")));
        machine.env.push(("STAND_IN_TAILSCALED".into(), port.to_string()));
        tailscale.connect(machine, OWN_ADDRESS.into());
        tailscale.machine = machine.clone();
        tailscale
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.daemon.state()
    }

    /// Runs `tailscale` as the user would by hand. The arguments are split at spaces.
    pub fn run(&self, arguments: &str) -> Finished {
        let mut command = self.machine.command(format!("{PROGRAMS}/tailscale"));
        command.env("TAILSCALE_BE_CLI", "1").args(arguments.split(' '));
        Process::with_input(&mut command, "").finish()
    }

    /// Another machine, which is on the tailnet if its address starts with 100.
    pub fn caller(&self, address: &str) -> Sandbox {
        let mut sandbox = Sandbox::default();
        self.connect(&mut sandbox, address.parse().expect("an address"));
        sandbox
    }

    /// The status of a GET from that address, which claims to be forwarded for `claim`. `None` if it
    /// doesn't get through.
    pub fn get(&self, address: &str, url: &str, claim: &str) -> Option<u16> {
        let network = reqwest::Proxy::all(self.network_of(address.parse().expect("an address")));
        let root = reqwest::Certificate::from_pem(self.authority.pem().as_bytes());
        let client = wristpass_client::tls::http_client()
            .proxy(network.expect("a proxy's address"))
            .tls_certs_only([root.expect("PEM")]);
        let call = client.build().expect("a client").get(url).header("x-forwarded-for", claim);
        self.runtime.block_on(async { Some(call.send().await.ok()?.status().as_u16()) })
    }

    /// Takes TLS connections on 127.0.0.1, as if they came from `caller`, and returns the port. Any site
    /// can be reached there, by its `Host`.
    pub fn listen_here(&self, caller: &str) -> u16 {
        let (socket, port) = self.listen();
        let caller = caller.parse().expect("an address");
        self.runtime.spawn(self.proxy.clone().serve_directly(socket, caller));
        port
    }

    fn connect(&self, machine: &mut Sandbox, address: IpAddr) {
        let roots = machine.root.join("tailscale-root.pem");
        write(&roots, self.authority.pem());
        machine.env.push(("SSL_CERT_FILE".into(), roots.display().to_string()));
        machine.env.push(("HTTPS_PROXY".into(), self.network_of(address)));
        machine.env.push(("NO_PROXY".into(), "127.0.0.1,localhost".into()));
    }

    fn network_of(&self, caller: IpAddr) -> String {
        let (socket, port) = self.listen();
        self.runtime.spawn(self.proxy.clone().serve_by_name(socket, caller));
        format!("http://127.0.0.1:{port}")
    }

    fn listen(&self) -> (TcpListener, u16) {
        let socket = self.runtime.block_on(TcpListener::bind("127.0.0.1:0")).expect("a free port");
        let port = socket.local_addr().expect("the socket is bound").port();
        (socket, port)
    }
}

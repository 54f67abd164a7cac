//! The baseline relay: ntfy on loopback, with no upstream, and commits as durable as ours.

use anyhow::{Context, Result};
use wristpass_rig::https::Certified;
use wristpass_rig::process::Process;
use wristpass_rig::relay::free_address;
use wristpass_rig::sandbox::{Sandbox, write};
use wristpass_rig::wait::wait_until;

pub(crate) struct Ntfy {
    pub url: String,
    pub process: Process,
    pub sandbox: Sandbox,
}

impl Ntfy {
    pub(crate) fn start() -> Result<Self> {
        Self::serving("http", Sandbox::default(), "")
    }

    pub(crate) fn with_tls(certified: &Certified) -> Result<Self> {
        let sandbox = Sandbox::default();
        write(sandbox.project.join("cert.pem"), &certified.cert);
        write(sandbox.project.join("key.pem"), &certified.key);
        Self::serving("https", sandbox, "listen-http: '-'\ncert-file: cert.pem\nkey-file: key.pem")
    }

    fn serving(scheme: &str, sandbox: Sandbox, more_config: &str) -> Result<Self> {
        let address = free_address();
        let config = format!(
            "listen-{scheme}: '{address}'
{more_config}
cache-file: cache.db
cache-startup-queries: 'pragma journal_mode = WAL; pragma synchronous = FULL;'
visitor-request-limit-exempt-hosts: 127.0.0.1
"
        );
        write(sandbox.project.join("server.yml"), config);
        let binary = std::env::var_os("NTFY_BIN").context("run this through scripts/bench")?;
        let process = Process::spawn(sandbox.command(binary).args(["serve", "-c", "server.yml"]));
        wait_until("ntfy to listen", || std::net::TcpStream::connect(&address).is_ok());
        Ok(Self { url: format!("{scheme}://{address}"), process, sandbox })
    }
}

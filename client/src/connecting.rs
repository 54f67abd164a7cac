//! Says why a connection has failed, where the system's own words would mislead.

use std::error::Error;
use std::io::{self, ErrorKind};

use rustls::CertificateError;
use wristpass_protocol::text::visible_line;

/// macOS reports a connection that its Local Network privacy refuses as if the machine were down.
/// It refuses those of launch agents, and of most apps' children (Apple's TN3179).
const LOCAL_NETWORK: &str = "If that machine is up, macOS is keeping this program from the local \
    network. Allow the app that runs it in System Settings > Privacy & Security > Local Network, or \
    use an address that is not local, such as Tailscale's";

/// A company's authority is often named only to Node.js, for the agent's sake.
const UNKNOWN_AUTHORITY: &str = "If you trust the authority that signed it, add that to the system, \
    or set SSL_CERT_FILE to its file. Wristpass doesn't read NODE_EXTRA_CA_CERTS";

/// One printable line on the innermost cause of `error`.
pub fn cause_of(error: &(dyn Error + 'static)) -> String {
    explained(error, cfg!(target_os = "macos"))
}

pub(crate) fn is_tls_failure(error: &(dyn Error + 'static)) -> bool {
    innermost(error).is::<rustls::Error>()
}

/// An I/O error doesn't give the error that it wraps as its source.
fn innermost<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    let last = anyhow::Chain::new(error).last().unwrap_or(error);
    match last.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => innermost(wrapped),
        None => last,
    }
}

fn explained(error: &(dyn Error + 'static), is_macos: bool) -> String {
    let root = innermost(error);
    let cause = visible_line(&root.to_string());
    if let Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) =
        root.downcast_ref()
    {
        return format!("{cause}. {UNKNOWN_AUTHORITY}");
    }
    match root.downcast_ref::<io::Error>().map(io::Error::kind) {
        Some(ErrorKind::HostUnreachable) if is_macos => format!("{cause}. {LOCAL_NETWORK}"),
        _ => cause,
    }
}

#[cfg(test)]
mod tests {
    use rustix::io::Errno;

    use super::*;

    #[test]
    fn on_a_mac_no_route_to_host_names_local_network_privacy() {
        let names_it = |errno: Errno, is_macos| {
            let wrapped = anyhow::Error::new(io::Error::from(errno)).context("tcp connect error");
            explained(wrapped.as_ref(), is_macos).contains("Privacy & Security > Local Network")
        };
        assert!(names_it(Errno::HOSTUNREACH, true));
        assert!(!names_it(Errno::HOSTUNREACH, false));
        assert!(!names_it(Errno::CONNREFUSED, true));
    }
}

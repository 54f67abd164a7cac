//! Links work as people paste them, and a wrong one is named without being repeated.

use wristpass_protocol::id::{HostId, InviteCode, PairingSecret};
use wristpass_protocol::link::{BadLink, Invite, PairingLink, RelayUrl};

pub(crate) fn links(relay: &str) -> (PairingLink, Invite) {
    let relay: RelayUrl = relay.parse().expect("a relay's address");
    let invite = Invite { relay: relay.clone(), code: InviteCode([0x1c; 16]) };
    (PairingLink { relay, host: HostId([0xa0; 16]), secret: PairingSecret([0x5e; 16]) }, invite)
}

fn assert_survive(paste: impl Fn(&str) -> String) {
    for relay in [
        "https://relay.example.com",
        "https://relay.example.com.",
        "https://relay.example.com/(under)..",
        "http://[::1]:7717/a/B c/",
        "https://bücher.example",
    ] {
        let (link, invite) = links(relay);
        for text in [link.for_app(), link.for_browser()].map(|text| paste(&text)) {
            assert_eq!(text.parse().as_ref(), Ok(&link), "{text:?}");
        }
        assert_eq!(paste(&invite.to_string()).parse(), Ok(invite));
    }
}

#[test]
fn what_stands_around_a_link_is_dropped() {
    for around in [
        "#",
        " #\r\n",
        "\u{feff}#\n",
        "\u{a0}#\t",
        "'#'",
        "\"#\"",
        "“#”",
        "`#`",
        "<#>",
        "(#).",
        "#,",
        "«#»!",
        "[#];",
        "**#**?",
        "#。",
        "> #",
        "\u{200e}#\u{200b}",
    ] {
        assert_survive(|link| around.replace('#', link));
    }
}

#[test]
fn a_link_broken_into_lines_or_given_a_capital_is_mended() {
    for at in [10, 30, 60] {
        assert_survive(|link| format!("{}\r\n  {}", &link[..at], &link[at..]));
    }
    assert_survive(|link| link[..1].to_uppercase() + &link[1..]);
}

#[test]
fn words_after_a_link_never_become_part_of_the_relays_address() {
    let (link, invite) = links("https://relay.example.com");
    for after in [" thanks", "\nWaiting", "\tok"] {
        for text in [link.for_app(), link.for_browser()] {
            assert_eq!((text + after).parse::<PairingLink>(), Err(BadLink::Pairing));
        }
        assert_eq!(format!("{invite}{after}").parse::<Invite>(), Err(BadLink::Invite));
    }
}

#[test]
fn a_cut_or_mistaken_link_is_named() {
    let (link, invite) = links("https://relay.example.com");
    for text in [link.for_app(), link.for_browser()] {
        for length in 0..90 {
            assert_eq!(text[..length].parse::<PairingLink>(), Err(BadLink::Pairing));
        }
        assert_eq!(text.parse::<Invite>(), Err(BadLink::PairingForInvite));
    }
    let invite = invite.to_string();
    assert_eq!(invite.parse::<PairingLink>(), Err(BadLink::InviteForPairing));
    for length in 0..invite.len() {
        assert_eq!(invite[..length].parse::<Invite>(), Err(BadLink::Invite));
    }
}

#[test]
fn debug_output_holds_no_secret() {
    let (link, invite) = links("https://relay.example.com");
    let shown = format!("{link:?} {invite:?}");
    assert!(!shown.contains(&link.secret.to_string()) && !shown.contains(&invite.code.to_string()));
}

#[test]
fn a_relays_address_is_plain_http_and_loopback_is_judged_on_its_host() {
    let loopback = |url: &str| url.parse::<RelayUrl>().unwrap().is_loopback();
    for url in ["http://localhost:1", "http://127.8.0.1", "http://[::1]", "http://0.0.0.0"] {
        assert!(loopback(url), "{url}");
    }
    for url in ["http://localhost.example.com", "http://127.0.0.1.example.com"] {
        assert!(!loopback(url), "{url}");
    }
    for url in
        ["http://127.0.0.1@example.com", "ftp://a", "example.com", "http://a?b", "http://a#b"]
    {
        assert_eq!(url.parse::<RelayUrl>(), Err(BadLink::Relay));
    }
}

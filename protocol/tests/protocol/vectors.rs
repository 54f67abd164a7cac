//! The vectors that Swift and JavaScript are tested against are what this code reads and writes.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wristpass_protocol::answer::{Answer, Asked, Refusal, Response, VerifiedAnswer};
use wristpass_protocol::banner::Banner;
use wristpass_protocol::card::{Card, CardBytes};
use wristpass_protocol::details::Details;
use wristpass_protocol::envelope::{Message, OpenError, Sealed, Signed};
use wristpass_protocol::id::{PairingSecret, SessionId, Token};
use wristpass_protocol::link::{Invite, PairingLink};
use wristpass_protocol::pairing::{Join, Offer, Welcome};
use wristpass_protocol::push::{Sweep, tag};
use wristpass_protocol::receipt::Receipt;
use wristpass_protocol::session::SessionReport;
use wristpass_protocol::session::order::VerifiedOrder;

use crate::cast::Cast;

#[expect(dead_code, reason = "its `main` is for the example")]
#[path = "../../examples/vectors.rs"]
mod generator;

fn read<T: DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap_or_else(|error| panic!("{error}: {value}"))
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().filter(|fields| !fields.is_empty()).expect("some entries").iter()
}

/// The file's vectors, then a fresh set.
fn both() -> [(Value, Cast); 2] {
    let stored =
        serde_json::from_str(include_str!("../../../tests/fixtures/vectors/protocol.json"));
    [stored.expect("JSON"), generator::vectors().expect("fresh vectors")].map(|all: Value| {
        let cast = Cast {
            host: read(&all["host"]["secret"]),
            device: read(&all["device"]["secret"]),
            device_id: read(&all["device"]["id"]),
            request: read(&all["request"]),
        };
        (all, cast)
    })
}

/// Opens a message from the host, and checks that the host would sign the same text today.
fn from_host<M: Message>(cast: &Cast, vector: &Value) -> M {
    let (sealed, signed): (Sealed, Signed) = (read(&vector["sealed"]), read(&vector["signed"]));
    assert_eq!(sealed.unseal(&cast.device).as_ref(), Ok(&signed));
    let message: M = cast.open(&sealed).expect("a good message");
    assert_eq!(json!(message), vector["content"]);
    assert_eq!(unsigned(&cast.sign(&message)), unsigned(&signed));
    message
}

fn unsigned(signed: &Signed) -> &str {
    signed.0.rsplit_once('.').expect("a JWS").0
}

#[test]
fn the_file_differs_from_a_fresh_one_only_in_what_is_random() {
    /// Random text is long and has no blanks. Its length still tells.
    fn shape(value: &Value) -> Value {
        match value {
            Value::String(text) if text.len() >= 32 && !text.contains(' ') => text.len().into(),
            Value::Array(items) => items.iter().map(shape).collect(),
            Value::Object(fields) => fields.iter().map(|(key, at)| (key, shape(at))).collect(),
            other => other.clone(),
        }
    }
    let [(stored, _), (fresh, _)] = both();
    assert_eq!(shape(&stored), shape(&fresh), "see Vectors in docs/reference/protocol.md");
}

#[test]
fn ids_and_public_keys_follow_from_the_secrets() {
    for (all, cast) in both() {
        assert_eq!(json!(cast.host.public()), all["host"]["public"]);
        assert_eq!(json!(cast.device.public()), all["device"]["public"]);
        assert_eq!(json!(cast.host_id()), all["host"]["id"]);
        assert_eq!(read::<Token>(&all["device"]["token"]).device_id(), cast.device_id);
    }
}

#[test]
fn a_card_with_details_is_the_same_card_to_a_reader_that_ignores_them() {
    for (all, cast) in both() {
        let vector = &all["card_with_details"];
        let (bytes, banner): (CardBytes, Banner) =
            (from_host(&cast, &vector["card"]), from_host(&cast, &vector["banner"]));
        let plain: CardBytes = from_host(&cast, &all["cards"]["question"]["card"]);
        let card = bytes.parse().unwrap();
        assert_eq!(json!(card.details), vector["details"]);
        assert_eq!(Ok(Card { details: Details::default(), ..card }), plain.parse());
        assert!(banner.digest == bytes.digest() && banner.digest != plain.digest());
    }
}

#[test]
fn a_reply_counts_only_for_a_notice_that_takes_one() {
    for (all, cast) in both() {
        let vector = &all["reply"];
        let bytes: CardBytes = from_host(&cast, &vector["card"]);
        let banner: Banner = cast.open(&read(&vector["banner"]["sealed"])).unwrap();
        let card = bytes.parse().unwrap();
        assert!(card.details.takes_reply && card.choices.is_empty());

        let verify = |card| {
            let asked = Asked { address: &cast.to_host(), card, banner: &banner };
            let device = (cast.device_id, &cast.device.public());
            VerifiedAnswer::verify(&read(&vector["answer"]["sealed"]), asked, &cast.host, device)
        };
        let without_reply = Card { details: Details::default(), ..card.clone() };
        assert!(verify(&without_reply).is_err());
        let of_a_bridge = Banner { takes_reply: false, ..banner.clone() };
        assert!(verify(&card).unwrap().limited_to(&of_a_bridge).is_err());
        assert!(Response::reply(" \n").check(&card).is_err());
    }
}

#[test]
fn a_body_with_an_unknown_part_is_not_drawn_at_all() {
    let details = |body: Value| {
        let mut card = json!(crate::cast::card(&["allow"]));
        card["details"] = json!({ "session": "a", "body": body });
        read::<Card>(&card).details
    };
    let known = json!({ "type": "code", "spans": [{ "text": "ls", "styles": ["blinking"] }] });
    assert_eq!(details(json!([known])).body.len(), 1);
    for unknown in
        [json!({ "type": "chart" }), json!({ "type": "diff", "lines": [{ "type": "moved" }] })]
    {
        let details = details(json!([known, unknown]));
        assert!(details.body.is_empty() && details.session.is_some());
    }
}

#[test]
fn each_card_opens_and_its_answer_verifies() {
    for (all, cast) in both() {
        for (name, vector) in entries(&all["cards"]) {
            let bytes: CardBytes = from_host(&cast, &vector["card"]);
            let banner: Banner = from_host(&cast, &vector["banner"]);
            let card = bytes.parse().unwrap();
            assert_eq!(CardBytes::new(&card), bytes);
            assert_eq!([bytes.digest(), banner.digest], [read(&vector["digest"]); 2]);
            assert_eq!(banner.offers_allow(), name == "quick");

            let (answer, address) = (&all["answers"][name], cast.to_host());
            let asked = Asked { address: &address, card: &card, banner: &banner };
            let from = (cast.device_id, &cast.device.public());
            let verified =
                VerifiedAnswer::verify(&read(&answer["sealed"]), asked, &cast.host, from).unwrap();
            let content: Answer = read(&answer["content"]);
            assert_eq!(verified.response(), &content.response);
            assert_eq!(json!(verified.digest()), answer["digest"]);
            let again = Signed::new(&content, &address, &cast.device);
            assert_eq!(unsigned(&again), unsigned(&read(&answer["signed"])));
        }
    }
}

#[test]
fn a_receipt_confirms_only_the_answer_that_won() {
    for (all, cast) in both() {
        for (outcome, vector) in entries(&all["receipts"]) {
            let receipt: Receipt = from_host(&cast, vector);
            for (name, answer) in entries(&all["answers"]) {
                let won = outcome == "delivered" && name == "quick";
                assert_eq!(receipt.confirms(read(&answer["digest"])), won, "{outcome} {name}");
            }
        }
    }
}

#[test]
fn a_sent_receipt_is_no_success_and_gives_way_to_a_higher_revision() {
    let [(all, cast), _] = both();
    let stored = include_str!("../../../tests/fixtures/vectors/revised-receipts.json");
    let answer = read(&all["answers"]["quick"]["digest"]);
    for vectors in
        [serde_json::from_str(stored), Ok(generator::revised_receipts().expect("fresh vectors"))]
    {
        let vectors: Value = vectors.expect("JSON");
        let [sent, corrected] =
            ["sent", "corrected"].map(|name| from_host::<Receipt>(&cast, &vectors[name]));
        assert!(sent.hands_over(answer) && !sent.confirms(answer));
        assert!(!corrected.hands_over(answer));
        for order in [[sent.clone(), corrected.clone()], [corrected.clone(), sent]] {
            assert_eq!(Receipt::latest(order).as_ref(), Some(&corrected));
        }
    }
}

#[test]
fn each_refused_card_is_refused_for_its_own_fault() {
    for (all, cast) in both() {
        for (name, sealed) in entries(&all["refused_cards"]) {
            let expected = match name.as_str() {
                "altered" | "truncated" | "sealed_to_someone_else" => OpenError::Unreadable,
                "signed_by_someone_else" | "unsigned" => OpenError::Forged,
                "another_kind" => OpenError::WrongKind,
                _ => OpenError::Misaddressed,
            };
            assert_eq!(cast.open::<CardBytes>(&read(sealed)), Err(expected), "{name}");
        }
    }
}

#[test]
fn the_pairing_goes_through() {
    for (all, cast) in both() {
        let pairing = &all["pairing"];
        let secret: PairingSecret = read(&pairing["secret"]);
        assert_eq!(json!(secret.id()), pairing["id"]);

        let link = PairingLink { relay: read(&pairing["relay"]), host: cast.host_id(), secret };
        for (name, text) in [("app_link", link.for_app()), ("browser_link", link.for_browser())] {
            assert_eq!(text, pairing[name]);
            assert_eq!(text.parse().as_ref(), Ok(&link));
        }
        let invite: Invite = read::<String>(&pairing["invite_link"]).parse().unwrap();
        assert_eq!(invite.to_string(), pairing["invite_link"]);

        let offer = Offer::verify(&read(&pairing["offer"]["vouched"]), &secret, link.host);
        assert_eq!(json!(offer.unwrap()), pairing["offer"]["content"]);
        let join = Join::verify(&read(&pairing["join"]["vouched"]), &secret, &cast.host);
        assert_eq!(json!(join.unwrap()), pairing["join"]["content"]);
        from_host::<Welcome>(&Cast { request: secret.id().into(), ..cast }, &pairing["welcome"]);
    }
}

#[test]
fn the_tag_and_the_sweep_come_out_as_given() {
    for (all, cast) in both() {
        assert_eq!(tag(cast.host_id(), read(&all["tag"]["slot"])), all["tag"]["tag"]);
        let sweep: Sweep = read(&all["sweep"]["sweep"]);
        let mut ended: Vec<i64> = read(&all["sweep"]["of"]);
        ended.retain(|&seq| sweep.has_ended(seq));
        assert_eq!(json!(ended), all["sweep"]["ended"]);
    }
}

#[test]
fn a_session_its_orders_a_note_a_result_and_a_dated_reply_come_out_as_given() {
    let stored = include_str!("../../../tests/fixtures/vectors/sessions.json");
    for vectors in [serde_json::from_str(stored).unwrap(), generator::sessions().unwrap()] {
        let [(all, mut cast), _] = both();
        assert!(from_host::<Receipt>(&cast, &vectors["result"]).result.is_some());

        let note = &vectors["note"];
        let bytes: CardBytes = from_host(&cast, &note["card"]);
        let mut card: Card = bytes.parse().unwrap();
        let (address, banner) = (cast.to_host(), from_host(&cast, &note["banner"]));
        let verify = |card: &Card| {
            let (asked, sealed) = (
                Asked { address: &address, card, banner: &banner },
                read(&note["answer"]["sealed"]),
            );
            VerifiedAnswer::verify(
                &sealed,
                asked,
                &cast.host,
                (cast.device_id, &cast.device.public()),
            )
        };
        assert_eq!(
            json!(verify(&card).unwrap().response().note()),
            note["answer"]["content"]["text"]
        );
        card.details.takes_note = false;
        assert_eq!(verify(&card).unwrap_err(), Refusal::NoNote);

        let bytes: CardBytes = from_host(&cast, &all["reply"]["card"]);
        let banner = cast.open(&read(&all["reply"]["banner"]["sealed"])).unwrap();
        let asked = Asked { address: &address, card: &bytes.parse().unwrap(), banner: &banner };
        let (dated, device) = (&vectors["dated_reply"], (cast.device_id, &cast.device.public()));
        let reply = VerifiedAnswer::verify(&read(&dated["sealed"]), asked, &cast.host, device);
        assert_eq!(reply.unwrap().response().sent_at, Some(read(&dated["content"]["sent_at"])));

        cast.request = read(&vectors["id"]);
        from_host::<SessionReport>(&cast, &vectors["report"]);
        for (_, order) in entries(&vectors["orders"]) {
            cast.request = read(&order["id"]);
            from_host::<Receipt>(&cast, &order["receipt"]);
            let (sealed, device) = (read(&order["sealed"]), cast.device.public());
            let verify = |session| {
                VerifiedOrder::verify(&sealed, &cast.to_host(), session, &cast.host, &device)
            };
            assert_eq!(json!(verify(read(&vectors["id"])).unwrap().order()), order["content"]);
            assert_eq!(verify(SessionId::random()).unwrap_err(), OpenError::Misaddressed);
        }
    }
}

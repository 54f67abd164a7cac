//! Prints a fresh `tests/fixtures/vectors/protocol.json`. Keys and sealing are random, so each run
//! differs. With the argument `revised-receipts` or `sessions`, it prints that file instead.

use serde_json::{Value, json};
use wristpass_protocol::answer::{Answer, Pick, Response, Via};
use wristpass_protocol::api::Reason;
use wristpass_protocol::banner::{Banner, Summary};
use wristpass_protocol::card::{Card, CardBytes, ChoiceId};
use wristpass_protocol::envelope::{Address, Message, Sealed, Signed};
use wristpass_protocol::id::{
    DeviceId, Digest, InviteCode, Nonce, OrderId, PairingSecret, RequestId, SessionId, Slot, Token,
};
use wristpass_protocol::keys::SecretKeys;
use wristpass_protocol::link::{Invite, PairingLink};
use wristpass_protocol::pairing::{DeviceKind, Join, Joiner, Member, Offer, Welcome};
use wristpass_protocol::push::{Sweep, tag};
use wristpass_protocol::receipt::{Outcome, Receipt, Winner};
use wristpass_protocol::session::SessionReport;
use wristpass_protocol::session::order::{Order, Wish};
use wristpass_protocol::time::Timestamp;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// 2100-01-01, so that the vectors don't expire.
const FAR_OFF: Timestamp = Timestamp(4_102_444_800_000);

struct Cast {
    host: SecretKeys,
    device: SecretKeys,
    token: Token,
    request: RequestId,
}

impl Cast {
    fn to_device(&self) -> Address {
        Address::to_device(self.host.public().fingerprint(), self.request, self.token.device_id())
    }

    fn sent_by_host<M: Message>(&self, message: &M, address: &Address) -> Value {
        let signed = Signed::new(message, address, &self.host);
        json!({"signed": signed, "sealed": signed.seal(&self.device.public()), "content": message})
    }

    fn answer(&self, digest: Digest, via: Via, response: Response) -> (Digest, Value) {
        let answer = Answer { device: self.token.device_id(), digest, via, response };
        let address = Address::to_host(self.host.public().fingerprint(), self.request);
        let signed = Signed::new(&answer, &address, &self.device);
        let sealed = signed.seal(&self.host.public());
        let digest = signed.digest();
        (digest, json!({"signed": signed, "sealed": sealed, "digest": digest, "content": answer}))
    }

    fn card(&self, card: &Card, body: &str) -> Value {
        let bytes = CardBytes::new(card);
        let summary = Summary {
            title: card.title.clone(),
            subtitle: "laptop · shop".into(),
            body: body.into(),
            whole: true,
        };
        let banner = Banner::new(card, &summary);
        json!({
            "digest": bytes.digest(),
            "card": self.sent_by_host(&bytes, &self.to_device()),
            "banner": self.sent_by_host(&banner, &self.to_device()),
        })
    }

    fn notice_with_reply(&self, like: &Card) -> Fallible<Value> {
        let (title, body) = ("Finished".to_owned(), "Shall I open a PR?".to_owned());
        let card = serde_json::from_value(json!({
            "kind": "notice", "host": like.host, "project": like.project, "title": title,
            "body": [{"type": "text", "text": body}], "risk": "routine", "choices": [],
            "created_at": like.created_at, "expires_at": like.expires_at, "nonce": like.nonce,
        }))?;
        let details = json!({"session_key": "7c9e6679", "topic": "finished", "takes_reply": true});
        let card = Card { details: serde_json::from_value(details.clone())?, ..card };
        let bytes = CardBytes::new(&card);
        let summary = Summary { title, subtitle: "laptop · shop".into(), body, whole: false };
        let banner = Banner::new(&card, &summary);
        let reply = Response::reply("Yes, as a \"draft\".\nThanks 🎉");
        Ok(json!({
            "digest": bytes.digest(),
            "card": self.sent_by_host(&bytes, &self.to_device()),
            "banner": self.sent_by_host(&banner, &self.to_device()),
            "details": details,
            "answer": self.answer(bytes.digest(), Via::Banner, reply).1,
        }))
    }

    fn pairing(&self) -> Fallible<Value> {
        let (host, secret) = (self.host.public(), PairingSecret::random());
        let relay = "https://relay.example.com/wristpass".parse()?;
        let link = PairingLink { relay, host: host.fingerprint(), secret };
        let offer = Offer { name: "laptop".into(), keys: host, expires_at: FAR_OFF };
        let id = self.token.device_id();
        let keys = self.device.public();
        let joiner = Joiner { id, name: "iPhone".into(), kind: DeviceKind::Iphone, keys };
        let join = Join { devices: vec![joiner] };
        let welcome = Welcome { devices: vec![Member { id, name: "iPhone 2".into() }] };
        let address = Address::to_device(link.host, secret.id().into(), id);
        let invite = Invite { relay: link.relay.clone(), code: InviteCode::random() };
        Ok(json!({
            "relay": link.relay,
            "secret": secret,
            "id": secret.id(),
            "app_link": link.for_app(),
            "browser_link": link.for_browser(),
            "invite_link": invite.to_string(),
            "offer": {"vouched": offer.vouch(&secret, &self.host), "content": offer},
            "join": {"vouched": join.vouch(&secret, &self.device, &host), "content": join},
            "welcome": self.sent_by_host(&welcome, &address),
        }))
    }

    /// Sealed messages that the device must refuse to open as this request's card.
    fn refused(&self, card: &Card) -> Value {
        let (card, stranger) = (CardBytes::new(card), SecretKeys::generate());
        let (host, device) = (self.host.public().fingerprint(), self.token.device_id());
        let seal = |signed: &Signed| signed.seal(&self.device.public());
        let addressed = |address| seal(&Signed::new(&card, &address, &self.host));
        let good = Signed::new(&card, &self.to_device(), &self.host);
        let payload = good.0.split('.').nth(1).unwrap_or_default();
        let no_algorithm = "eyJ0eXAiOiJ3cmlzdHBhc3MtY2FyZCIsImFsZyI6Im5vbmUifQ";
        let mut altered = seal(&good).0;
        altered.replace_range(200..201, if &altered[200..201] == "A" { "B" } else { "A" });
        let welcome = Welcome { devices: Vec::new() };
        let other_host = stranger.public().fingerprint();
        json!({
            "altered": Sealed(altered),
            "truncated": Sealed("AAAA".into()),
            "sealed_to_someone_else": good.seal(&stranger.public()),
            "signed_by_someone_else": seal(&Signed::new(&card, &self.to_device(), &stranger)),
            "unsigned": seal(&Signed(format!("{no_algorithm}.{payload}."))),
            "another_kind": seal(&Signed::new(&welcome, &self.to_device(), &self.host)),
            "another_host": addressed(Address::to_device(other_host, self.request, device)),
            "another_request": addressed(Address::to_device(host, RequestId::random(), device)),
            "another_recipient": addressed(Address::to_device(host, self.request, DeviceId::random())),
        })
    }
}

/// The stored `protocol.json`, whose keys and request the other files use too.
fn stored() -> Fallible<(Value, Cast)> {
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/vectors/protocol.json");
    let all: Value = serde_json::from_str(&std::fs::read_to_string(stored)?)?;
    let cast = Cast {
        host: serde_json::from_value(all["host"]["secret"].clone())?,
        device: serde_json::from_value(all["device"]["secret"].clone())?,
        token: serde_json::from_value(all["device"]["token"].clone())?,
        request: serde_json::from_value(all["request"].clone())?,
    };
    Ok((all, cast))
}

/// Receipts for the request and the `quick` answer of `protocol.json`.
pub(crate) fn revised_receipts() -> Fallible<Value> {
    let (all, cast) = stored()?;
    let delivered = serde_json::from_value(all["receipts"]["delivered"]["content"].clone())?;
    let message = "Sent to Claude Code: Allow, from iPhone".into();
    let sent = Receipt { outcome: Outcome::Sent, message, revision: 1, ..delivered };
    let corrected = Receipt {
        outcome: Outcome::TooLate,
        winner: None,
        reason: Some(Reason::Terminal),
        message: "Too late: it was already denied at the computer".into(),
        revision: 2,
        result: None,
    };
    Ok(json!({
        "sent": cast.sent_by_host(&sent, &cast.to_device()),
        "corrected": cast.sent_by_host(&corrected, &cast.to_device()),
    }))
}

/// A session's report, orders for it, a note, a result and a dated reply.
pub(crate) fn sessions() -> Fallible<Value> {
    let (all, cast) = stored()?;
    let (host, device) = (cast.host.public().fingerprint(), cast.token.device_id());
    let (id, run, at) = (SessionId::random(), Nonce::random(), 1_798_218_131_037_i64);
    let report: SessionReport = serde_json::from_value(json!({
        "revision": at, "at": at, "run": run, "challenges": [Nonce::random()],
        "session": {
            "key": "7c9e6679", "host": "laptop", "agent": "Claude Code", "project": "shop",
            "branch": "main", "name": "Fix the checkout", "mode": "bypass permissions",
            "state": "working", "since": at - 90_000, "detail": "Bash: npm test",
            "last_words": "I'll run the tests.", "refused": [{"what": "Bash: npm publish", "at": at - 5000}],
            "running": [cast.request], "takes_message": true, "takes_stop": true, "never_asks": true,
        },
    }))?;
    let order = |wish| {
        let order = Order { session: id, run, sent_at: Timestamp(at + 2000), wish };
        let id = OrderId::random();
        let signed = Signed::new(&order, &Address::to_host(host, id.into()), &cast.device);
        let receipt = json!({"outcome": "delivered", "message": "Claude Code has it"});
        let receipt: Receipt = serde_json::from_value(receipt)?;
        Fallible::Ok(json!({
            "id": id, "signed": signed, "sealed": signed.seal(&cast.host.public()), "content": order,
            "receipt": cast.sent_by_host(&receipt, &Address::to_device(host, id.into(), device)),
        }))
    };
    let text = "Skip the \"slow\" ones.\nThanks 🎉".to_owned();

    let command = json!({"title": "Run a command", "body": [{"type": "code", "text": "npm test"}]});
    let mut takes_note = card(command)?;
    takes_note.details.takes_note = true;
    let allow = Response { text: Some(text.clone()), ..ChoiceId::Allow.into() };
    let mut note = cast.card(&takes_note, "npm test");
    note["answer"] = cast.answer(CardBytes::new(&takes_note).digest(), Via::Card, allow).1;

    let delivered = serde_json::from_value(all["receipts"]["delivered"]["content"].clone())?;
    let failed = json!({"state": "failed", "exit_code": 1, "last_lines": "1 failing\n  checkout"});
    let result =
        Receipt { revision: 2, result: Some(serde_json::from_value(failed)?), ..delivered };
    let reply = Response { sent_at: Some(Timestamp(at + 2000)), ..Response::reply("Go on") };
    let notice = serde_json::from_value(all["reply"]["digest"].clone())?;
    Ok(json!({
        "id": id,
        "report": cast.sent_by_host(&report, &Address::to_device(host, id.into(), device)),
        "orders": {
            "message": order(Wish::Message { text, knows_it_never_asks: true })?,
            "stop": order(Wish::Stop)?,
        },
        "note": note,
        "result": cast.sent_by_host(&result, &cast.to_device()),
        "dated_reply": cast.answer(notice, Via::Card, reply).1,
    }))
}

fn card(fields: Value) -> Fallible<Card> {
    let mut card = json!({
        "kind": "permission", "host": "laptop", "project": "shop", "branch": "main",
        "risk": "routine", "created_at": 1_798_218_131_037_i64, "expires_at": FAR_OFF,
        "choices": [{"id": "allow", "label": "Allow"}, {"id": "deny", "label": "Deny"}],
        "nonce": "000102030405060708090a0b0c0d0e0f",
    });
    for (name, value) in fields.as_object().into_iter().flatten() {
        card[name] = value.clone();
    }
    Ok(serde_json::from_value(card)?)
}

/// One of each thing that details can hold. No real card would have them all.
fn details() -> Value {
    let plain = |text| json!([{"text": text}]);
    let styled = |text, style| json!({"text": text, "styles": [style]});
    json!({
        "repository": "storefront", "session": "react-upgrade", "task": "Find the flaky test",
        "dangers": [
            {"reason": "force-pushes main", "cause": "git push -f origin main"},
            {"reason": "can't be checked"},
        ],
        "body": [
            {"type": "code", "spans": [{"text": "make && "}, styled("git push -f origin main", "marked")]},
            {"type": "heading", "level": 2, "spans": plain("Steps")},
            {"type": "paragraph", "indent": 1, "marker": "1.", "spans": [
                styled("Add ", "strong"), {"text": "it", "styles": ["strong", "emphasis"]},
                styled(" <b>old</b>", "struck"), {"text": " to "}, styled("a.ts", "code"),
                styled(" (https://example.com)", "aside"),
            ]},
            {"type": "code", "indent": 1, "spans": plain("if (a) {\n  b();\n}")},
            {"type": "paragraph", "quoted": true, "spans": plain("Redis must be up.")},
            {"type": "rule"},
            {"type": "table", "rows": [[plain("File"), plain("Risk")], [[styled("a.ts", "code")], []]]},
            {"type": "diff", "label": "1 line added, 1 removed", "lines": [
                {"type": "same", "number": 9, "spans": plain("  a();")},
                {"type": "removed", "number": 10, "spans": [{"text": "  b("}, styled("1", "marked"), {"text": ");"}]},
                {"type": "added", "number": 10, "spans": [{"text": "  b("}, styled("2", "marked"), {"text": ");"}]},
                {"type": "same", "number": 11},
                {"type": "note", "spans": plain("42 unchanged lines")},
            ]},
        ],
        "previews": [{"question": 0, "option": 1, "text": "+---+\n| a |\n+---+"}],
        "context": [
            {"label": "You asked", "text": "Ship it"},
            {"label": "Claude said", "text": "The tests pass, so I will push."},
        ],
    })
}

fn main() -> Fallible<()> {
    let file = match std::env::args().nth(1).as_deref() {
        Some("revised-receipts") => revised_receipts()?,
        Some("sessions") => sessions()?,
        _ => vectors()?,
    };
    println!("{file:#}");
    Ok(())
}

pub(crate) fn vectors() -> Fallible<Value> {
    let cast = Cast {
        host: SecretKeys::generate(),
        device: SecretKeys::generate(),
        token: Token::random(),
        request: RequestId::random(),
    };
    let command = "echo \"caf\u{e9} e\u{301} 日本 🙂\" > a/b";
    let quick = card(json!({"title": "Run a command", "body": [
        {"type": "code", "text": command},
        {"type": "text", "label": "Claude says", "text": "Write a greeting"},
    ]}))?;
    let danger = card(json!({
        "title": "Run a command", "body": [{"type": "code", "text": "git push -f origin main"}],
        "risk": "danger", "risk_reason": "force-pushes main",
    }))?;
    let question = card(json!({
        "kind": "question", "title": "Claude asks", "body": [],
        "choices": [{"id": "answer", "label": "Send"}, {"id": "deny", "label": "Decline"}],
        "questions": [{"header": "Checks", "text": "Which checks?", "multiple": true, "options": [
            {"label": "Lint", "description": "Style only"}, {"label": "Unit, fast"},
        ]}],
    }))?;

    let detailed = Card { details: serde_json::from_value(details())?, ..question.clone() };
    let mut with_details = cast.card(&detailed, "Which checks?");
    with_details["details"] = details();

    let digest = |card| CardBytes::new(card).digest();
    let (allowed, allow) = cast.answer(digest(&quick), Via::Banner, ChoiceId::Allow.into());
    let reason = Response { text: Some("Not on main.".into()), ..ChoiceId::Deny.into() };
    let pick = Pick { options: vec![0, 1], text: Some("and docs".into()) };
    let picks = Response { picks: vec![pick], ..ChoiceId::Answer.into() };
    let (device, host) = (cast.token.device_id(), cast.host.public().fingerprint());
    let winner = Winner { device, name: "iPhone".into(), choice: ChoiceId::Allow, answer: allowed };
    let delivered = Receipt {
        revision: 0,
        result: None,
        outcome: Outcome::Delivered,
        winner: Some(winner),
        reason: None,
        message: "Allowed on iPhone".into(),
    };
    let too_late = Receipt {
        revision: 0,
        result: None,
        outcome: Outcome::TooLate,
        winner: None,
        reason: Some(Reason::Terminal),
        message: "Answered at the terminal".into(),
    };
    let (slot, sweep) = (Slot::random(), Sweep::new(5, vec![2, 4]));
    let ended: Vec<i64> = (1..=7).filter(|&seq| sweep.has_ended(seq)).collect();

    Ok(json!({
        "host": {"id": host, "secret": cast.host, "public": cast.host.public()},
        "device": {
            "id": device, "token": cast.token, "secret": cast.device, "public": cast.device.public(),
        },
        "request": cast.request,
        "pairing": cast.pairing()?,
        "cards": {
            "quick": cast.card(&quick, command),
            "danger": cast.card(&danger, "git push -f origin main"),
            "question": cast.card(&question, "Which checks?"),
        },
        "card_with_details": with_details,
        "reply": cast.notice_with_reply(&quick)?,
        "answers": {
            "quick": allow,
            "danger": cast.answer(digest(&danger), Via::Card, reason).1,
            "question": cast.answer(digest(&question), Via::Card, picks).1,
        },
        "receipts": {
            "delivered": cast.sent_by_host(&delivered, &cast.to_device()),
            "too_late": cast.sent_by_host(&too_late, &cast.to_device()),
        },
        "refused_cards": cast.refused(&quick),
        "tag": {"slot": slot, "tag": tag(host, slot)},
        "sweep": {"sweep": sweep, "of": [1, 2, 3, 4, 5, 6, 7], "ended": ended},
    }))
}

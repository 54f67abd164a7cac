//! Notifications as Home Assistant's apps take them, and their taps.
//!
//! A request's text must stay text. Both apps obey a message that is one of their command words, and
//! Android's reads title and message as HTML.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wristpass_protocol::time::Timestamp;

use crate::notification::{Action, Button, ButtonPress, Notification, Urgency};

/// The families of command words that an app may know by their start.
const COMMAND_PREFIXES: [&str; 2] = ["command_", "kiosk_"];
/// So that a clock that is off doesn't make a push lapse before it has left.
const SHORTEST_LIFETIME: Duration = Duration::from_secs(60);
/// Firebase refuses a longer one.
const LONGEST_LIFETIME: Duration = Duration::from_secs(28 * 24 * 3600);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum App {
    Ios,
    #[default]
    Android,
}

impl App {
    /// Whether the phone would show this very title and body.
    pub(super) fn shows_exactly(self, title: &str, body: &str) -> bool {
        let loses_spaces = |text: &str| {
            text.lines()
                .any(|line| line.starts_with(' ') || line.contains("  ") || line.contains('\t'))
        };
        !needs_quotes(body) && (self == Self::Ios || !(loses_spaces(title) || loses_spaces(body)))
    }

    /// `prefix` goes before each button's id.
    pub(super) fn notification(
        self,
        notification: &Notification,
        urgency: Urgency,
        prefix: &str,
    ) -> Value {
        let Notification { tag, title, subtitle, body, footer, buttons, expires_at } = notification;
        let mut message = if needs_quotes(body) { format!("“{body}”") } else { body.clone() };
        message.extend(footer.iter().map(|footer| format!("\n\n{footer}")));
        let mut data = json!({ "tag": tag, "group": "wristpass" });
        if !buttons.is_empty() {
            data["actions"] = buttons.iter().map(|button| self.action(button, prefix)).collect();
        }
        if self == Self::Ios {
            data["subtitle"] = subtitle.as_str().into();
            data["push"] = match urgency {
                Urgency::Prompt => json!({ "interruption-level": "time-sensitive" }),
                Urgency::Notice => json!({ "interruption-level": "active" }),
                Urgency::Silent => json!({ "interruption-level": "passive", "sound": "none" }),
            };
            return json!({ "title": title, "message": message, "data": data });
        }

        // On Android, sound belongs to a channel, and there is no subtitle.
        let (channel, importance) = match urgency {
            Urgency::Prompt => ("Wristpass prompts", "high"),
            Urgency::Notice => ("Wristpass notices", "default"),
            Urgency::Silent => ("Wristpass updates", "low"),
        };
        (data["channel"], data["importance"]) = (channel.into(), importance.into());
        data["priority"] = "high".into();
        if let Some(expires_at) = expires_at {
            // The gateway hands it to Firebase's library, which counts in milliseconds.
            // It ignores a `ttl` of 0.
            let left =
                expires_at.since(Timestamp::now()).clamp(SHORTEST_LIFETIME, LONGEST_LIFETIME);
            data["ttl"] = (left.as_secs() * 1000).into();
        }
        let title =
            if subtitle.is_empty() { title.clone() } else { format!("{title} · {subtitle}") };
        json!({ "title": as_html(&title), "message": as_html(&message), "data": data })
    }

    /// Double Tap presses the first button that is not destructive, so Deny must not be. It is also
    /// the only one that works on a locked phone: the agent reads a reason, and may act on it.
    fn action(self, button: &Button, prefix: &str) -> Value {
        let mut action = match button.action {
            Action::Deny => json!({ "title": "Deny" }),
            Action::Allow => json!({ "title": "Allow" }),
            Action::DenyWithReason => {
                json!({ "title": "Deny with a reason", "behavior": "textInput", "destructive": true })
            }
            Action::Confirm => json!({ "title": "It works" }),
        };
        action["action"] = format!("{prefix}{}", button.id).into();
        if button.action != Action::Deny {
            action["authenticationRequired"] = match self {
                Self::Ios => true.into(),
                // The gateway copies it into Firebase's data, which takes only strings.
                Self::Android => "true".into(),
            };
        }
        action
    }
}

/// The apps keep adding command words, so all that has their form counts as one. An empty message
/// would not be shown either.
fn needs_quotes(body: &str) -> bool {
    let text = body.trim().to_lowercase();
    let is_one_word = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_one_word && text.contains('_'))
        || ["", "tts"].contains(&&*text)
        || COMMAND_PREFIXES.iter().any(|prefix| text.starts_with(prefix))
}

/// Before the app reads the HTML, it turns a written `\n` into a line break and `:smile:` into an
/// emoji. A real line break it keeps.
fn as_html(text: &str) -> String {
    let escape = |c: char| match c {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '\\' => "&#92;".into(),
        ':' => "&#58;".into(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

/// This needs a background push, which iOS may drop. So a prompt's banner is replaced instead.
pub(super) fn clearing(tag: &str) -> Value {
    json!({ "message": "clear_notification", "data": { "tag": tag } })
}

/// `None` unless the event is for a button with this prefix. It doesn't check who tapped.
pub(super) fn tap_in(event: &Value, prefix: &str) -> Option<ButtonPress> {
    let button = event["data"]["action"].as_str()?.strip_prefix(prefix)?.parse().ok()?;
    Some(ButtonPress { button, text: event["data"]["reply_text"].as_str().map(String::from) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(app: App, body: &str) -> Value {
        let (tag, title, subtitle, footer, buttons, expires_at) = Default::default();
        let notification =
            Notification { tag, title, subtitle, body: body.into(), footer, buttons, expires_at };
        app.notification(&notification, Urgency::Prompt, "")["message"].take()
    }

    #[test]
    fn no_request_is_sent_as_a_command_word() {
        let words = "request_location_update clear_notification clear_badge delete_alert update_widgets \
            update_complications kiosk_show_screensaver command_dnd remove_channel TTS a_future_word";
        for word in words.split(' ').chain([" TTS\n", "kiosk_x now", ""]) {
            for app in [App::Ios, App::Android] {
                assert_eq!(message(app, word), format!("“{word}”"));
                assert!(!app.shows_exactly("Run a command", word));
            }
        }
        for command in ["make", "pg_dump shop", "./run_tests"] {
            assert_eq!(message(App::Ios, command), command);
            assert!(App::Ios.shows_exactly("Run a command", command));
        }
    }

    #[test]
    fn android_reads_no_markup_line_break_or_emoji_in_a_command() {
        let command = r"cat <secret && printf 'a\n:smile:&lt;' >x";
        let html = r"cat &lt;secret &amp;&amp; printf 'a&#92;n&#58;smile&#58;&amp;lt;' &gt;x";
        assert_eq!(message(App::Android, command), html);
        assert_eq!(message(App::Ios, command), command);
        assert!(App::Android.shows_exactly("Run a command", command));
    }

    #[test]
    fn spaces_that_html_would_drop_are_not_shown_exactly() {
        for command in ["rm 'a  b'", " ls", "ls\t-l"] {
            assert!(!App::Android.shows_exactly("Run a command", command));
            assert!(App::Ios.shows_exactly("Run a command", command));
        }
    }
}

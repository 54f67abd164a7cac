//! Renders a prompt as a card, and as the summary that its banner and the log show.
//!
//! [`for_prompt`] renders an agent's [`Prompt`], [`for_script`] a script's question and [`for_notice`]
//! a notice. The crate knows no agent's formats.
//!
//! Every field of a prompt is on its card, no hidden character is, and the card fits. The same holds
//! for the laid-out body in its details. A card that can't show all that a yes would mean offers no
//! choice that allows, and a summary masks the secrets that it recognises. A banner offers Allow only
//! for a request that it shows whole, and that is rated plainly harmless.

mod blanks;
mod builder;
mod commands;
mod conversation;
mod diff;
mod diff_layout;
mod drawings;
mod edits;
mod escape;
mod fields;
mod files;
pub mod forms;
mod layout;
mod look_alikes;
mod markdown;
mod markup;
pub mod mask;
mod origin;
mod outline;
mod patches;
mod plans;
pub mod prompt;
mod questions;
mod sandbox;
mod sessions;
mod summary;
mod tools;
mod web;

use wristpass_protocol::banner::Summary;
use wristpass_protocol::card::{Card, Choice, ChoiceId, Kind, Risk, Style};
use wristpass_protocol::details::Topic;
use wristpass_protocol::time::Timestamp;
use wristpass_risk::{Rating, Surroundings};

use self::builder::CardBuilder;
pub use self::conversation::Conversation;
pub use self::origin::Origin;
pub use self::sessions::{Glance, for_result, for_session};
use crate::mask::{Source, masked};
use crate::prompt::{Action, DialogTiming, Grant, Prompt};

/// A card that is ready to send, and the text for its banner.
#[derive(Debug, Clone)]
pub struct Draft {
    pub card: Card,
    /// Escaped and masked, so fit for a lock screen and for the log.
    pub summary: Summary,
}

/// The card for a permission, a question or a plan.
pub fn for_prompt(
    prompt: Prompt<'_>,
    origin: Origin,
    surroundings: &Surroundings,
    expires_at: Timestamp,
) -> Draft {
    let Prompt { agent, subagent, action, fields, grants, can_stop, takes_reason, dialog } = prompt;
    let mut card = match action {
        Action::Command(command) => commands::command(&command, agent, surroundings),
        Action::Edit { path, replacements } => edits::edit(path, &replacements, surroundings),
        Action::EditCell { path, cell, change } => {
            edits::edit_cell(path, cell, change, surroundings)
        }
        Action::Write { path, content } => edits::write(path, content, surroundings),
        Action::Patch { changes, description, folder_is_unknown } => {
            let mut card = patches::patch(changes, surroundings);
            patches::explain(&mut card, description, folder_is_unknown, agent);
            card
        }
        Action::Connect { host, protocol } => web::connect(host, protocol),
        Action::Input { text, command, description } => {
            sandbox::input(text, command, description, agent, surroundings)
        }
        Action::WidenSandbox { rights, description } => {
            sandbox::widen(rights, description, agent, surroundings)
        }
        Action::UsePath { how, path } => files::use_path(how, path, surroundings),
        Action::Fetch { typed, url, purpose } => web::fetch(typed, &url, purpose, agent),
        Action::SearchWeb { query } => web::search(query),
        Action::Questions { questions, previews } => {
            questions::questions(questions, &previews, agent)
        }
        Action::Form(form) => questions::form(form, agent),
        Action::MalformedQuestions => questions::malformed(agent),
        Action::Plan { text, file } => plans::plan(text, file, agent, surroundings),
        Action::Other { tool, mcp } => tools::other(tool, mcp, fields.whole(), surroundings),
    };
    fields::show_rest(&fields, &mut card);
    if card.kind == Kind::Permission && surroundings.disk.has_stalled() {
        card.raise(Rating::of_stalled_disk());
    }

    card.choices = yes_and_no(card.kind);
    if card.rating.risk < Risk::Danger {
        let choice =
            |it: Grant| Choice { detail: Some(it.detail), ..Choice::new(it.choice, it.label) };
        card.choices.extend(grants.into_iter().map(choice));
    }
    if !takes_reason {
        card.without_reason.push(ChoiceId::Deny);
    }
    if can_stop {
        // A subagent is stopped alone, and the main agent's turn goes on.
        let whom = if subagent.is_some() { "this subagent" } else { agent.speaker };
        card.choices.push(Choice::new(ChoiceId::Stop, format!("Stop {whom}")));
        // The reason for a stop goes with the next message, and a subagent gets none.
        card.without_reason.extend(subagent.map(|_| ChoiceId::Stop));
    }
    if dialog != DialogTiming::Never {
        card.choices.push(Choice::new(ChoiceId::Terminal, "Leave to the terminal"));
    }
    card.finish(Origin { subagent: subagent.map(Into::into), ..origin }, expires_at)
}

/// The card for a script's own question.
pub fn for_script(text: &str, origin: Origin, expires_at: Timestamp) -> Draft {
    let mut card = CardBuilder::new(Kind::Permission, "A script asks");
    card.show(Style::Text, None, text);
    card.choices = yes_and_no(card.kind);
    card.finish(origin, expires_at)
}

/// What a notice says.
pub struct NoticeText<'a> {
    pub topic: Topic,
    pub title: &'a str,
    pub markdown: &'a str,
    pub takes_reply: bool,
}

/// A card without choices.
pub fn for_notice(text: &NoticeText<'_>, origin: Origin, expires_at: Timestamp) -> Draft {
    let mut card = CardBuilder::new(Kind::Notice, text.title);
    (card.topic, card.takes_reply) = (Some(text.topic), text.takes_reply);
    if !text.markdown.is_empty() {
        card.show_markdown(text.markdown);
    }
    card.finish(origin, expires_at)
}

/// A dialog that only the terminal can answer.
pub struct DialogText<'a> {
    pub who_asks: &'a str,
    /// The command, path or the like, if that is known.
    pub asked: Option<&'a str>,
    pub why_no_card: &'a str,
}

/// The notice for such a dialog.
pub fn for_dialog(text: &DialogText<'_>, origin: Origin, expires_at: Timestamp) -> Draft {
    let mut card = CardBuilder::new(Kind::Notice, "Still waiting at the terminal");
    card.topic = Some(Topic::Waiting);
    card.show(Style::Text, None, text.who_asks);
    if let Some(asked) = text.asked {
        // It may be a command or a patch that nothing has taken apart.
        let mut words = asked.split(|c: char| c.is_whitespace() || "\"'>".contains(c));
        let source = Source::Command { writes_secrets: words.any(wristpass_risk::is_secrets_file) };
        card.on_card(Style::Code, None, asked);
        card.on_banner(&masked(asked, source));
    }
    card.on_card(Style::Text, Some("Why there are no buttons"), text.why_no_card);
    card.finish(origin, expires_at)
}

fn yes_and_no(kind: Kind) -> Vec<Choice> {
    let (yes, no) = match kind {
        Kind::Question => (Choice::new(ChoiceId::Answer, "Answer"), "Decline"),
        Kind::Plan => (Choice::new(ChoiceId::Allow, "Approve"), "Keep planning"),
        _ => (Choice::new(ChoiceId::Allow, "Allow"), "Deny"),
    };
    vec![yes, Choice::new(ChoiceId::Deny, no)]
}

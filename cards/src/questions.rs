//! Cards for an agent's questions, and for an MCP server's form.

use wristpass_protocol::card::{Kind, Question, Style};
use wristpass_protocol::details::Preview;

use super::builder::CardBuilder;
use super::layout::Layout;
use crate::forms::Form;
use crate::prompt::AgentName;

pub(crate) fn questions(
    questions: Vec<Question>,
    previews: &[Preview],
    agent: AgentName,
) -> CardBuilder {
    let mut card = with_questions(questions.len(), agent);
    for question in &questions {
        card.on_banner(&question.text);
    }
    for &Preview { question, option, ref text, .. } in previews {
        // A device that reads no details shows it as a block, which must say where it belongs.
        let asked = &questions[question];
        let about = asked.header.as_ref().unwrap_or(&asked.text);
        let label = match &asked.options[option].label {
            label if questions.len() > 1 => format!("{label} ({about})"),
            label => label.clone(),
        };
        card.on_card(Style::Code, Some(&label), text);
        card.draw_last_as(Layout::Preview { question, option });
    }
    card.questions = questions;
    card
}

/// The title starts with our own words, so that no server's name can pass for the agent's.
pub(crate) fn form(form: &Form, agent: AgentName) -> CardBuilder {
    let mut card = CardBuilder::new(Kind::Question, format!("MCP server {} asks", form.server));
    let label = format!("From the server, not from {}", agent.speaker);
    card.show(Style::Text, Some(&label), &form.message);
    (card.questions, card.fields) = (form.questions(), form.rules_for_devices());
    card
}

pub(crate) fn malformed(agent: AgentName) -> CardBuilder {
    let mut card = with_questions(1, agent);
    card.no_allow_at_all("These questions are malformed, so they can't be answered from here.");
    card
}

fn with_questions(count: usize, agent: AgentName) -> CardBuilder {
    let what = if count > 1 { format!("{count} questions") } else { "a question".into() };
    CardBuilder::new(Kind::Question, format!("{} has {what}", agent.speaker))
}

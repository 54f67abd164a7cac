//! A card in the making. Raw text is added to it, and [`CardBuilder::finish`] is the one place where
//! that is escaped, fitted and masked.

use wristpass_protocol::card::{
    Block, Card, CardBytes, Choice, ChoiceId, Kind, MAX_CARD_BYTES, Question, Risk, Style,
};
use wristpass_protocol::details::{Danger, Details, Topic};
use wristpass_protocol::form::Field;
use wristpass_protocol::id::Nonce;
use wristpass_protocol::time::Timestamp;
use wristpass_risk::Rating;

use super::layout::{Layout, lay_out};
use super::origin::Origin;
use super::summary::{BannerText, summary};
use super::{Draft, escape, look_alikes, markdown};
use crate::mask::{MASK, Source, masked};
use crate::prompt::AgentName;

/// What stays of a request that is too large. Even if every byte needs an escape, it fits.
const KEPT_BLOCKS: usize = 4;
const KEPT_HEAD_BYTES: usize = 4096;
const KEPT_TAIL_BYTES: usize = 1024;
/// Of the words with look-alike letters in one block. Nobody reads more.
const MAX_LOOK_ALIKES: usize = 8;

pub(crate) struct CardBuilder {
    pub kind: Kind,
    pub title: String,
    pub rating: Rating,
    pub choices: Vec<Choice>,
    pub questions: Vec<Question>,
    /// The questions' rules, if they are a form's. These are escaped already.
    pub fields: Vec<Field>,
    /// The refusals whose reason would reach no one.
    pub without_reason: Vec<ChoiceId>,
    /// The request writes a file of secrets, where any line may be one.
    pub writes_secrets: bool,
    /// What the banner's text is, which decides how it is masked.
    pub source: Source,
    /// What a notice is about, and whether it takes a reply.
    pub topic: Option<Topic>,
    pub takes_reply: bool,
    blocks: Vec<(Block, Layout)>,
    dangers: Vec<Danger>,
    /// The banner's body, in parts that each start a line.
    banner_parts: Vec<String>,
    /// The title and `banner_parts` tell all that a yes would mean.
    banner_is_whole: bool,
    may_allow: bool,
}

impl CardBuilder {
    pub(crate) fn new(kind: Kind, title: impl Into<String>) -> Self {
        Self {
            kind,
            title: title.into(),
            rating: Rating::ROUTINE,
            choices: Vec::new(),
            questions: Vec::new(),
            fields: Vec::new(),
            without_reason: Vec::new(),
            writes_secrets: false,
            source: if kind == Kind::Permission { Source::Data } else { Source::Prose },
            topic: None,
            takes_reply: false,
            blocks: Vec::new(),
            dangers: Vec::new(),
            banner_parts: Vec::new(),
            banner_is_whole: kind == Kind::Permission,
            may_allow: true,
        }
    }

    /// Puts part of the request on both card and banner.
    pub(crate) fn show(&mut self, style: Style, label: Option<&str>, text: &str) {
        self.on_card(style, label, text);
        self.on_banner(text);
    }

    /// The same, for Markdown. The banner gets its words without the markup.
    pub(crate) fn show_markdown(&mut self, text: &str) {
        let Some(parts) = markdown::parts(text) else { return self.show(Style::Text, None, text) };
        // A code span or bold type often marks a password, so it is masked before those are gone.
        let masked = masked(text, self.source);
        let words = markdown::parts(&masked).map(|parts| markdown::plain_text(&parts));
        self.on_banner(&words.unwrap_or(masked));
        self.on_card(Style::Text, None, text);
        self.draw_last_as(Layout::Parts(parts));
    }

    pub(crate) fn on_card(&mut self, style: Style, label: Option<&str>, text: &str) {
        let block = Block { style, label: label.map(Into::into), text: text.into() };
        self.blocks.push((block, Layout::ByStyle));
    }

    /// Says how a device that reads details draws the block that was added last.
    pub(crate) fn draw_last_as(&mut self, layout: Layout) {
        if let Some((_, last)) = self.blocks.last_mut() {
            *last = layout;
        }
    }

    pub(crate) fn on_banner(&mut self, text: &str) {
        // One character past the limit is enough for `finish` to see that there was more.
        self.banner_parts.push(text[..text.ceil_char_boundary(MAX_CARD_BYTES + 1)].into());
    }

    /// Puts on the banner what the request would write or pass on, unless that may be secret.
    pub(crate) fn content_on_banner(&mut self, text: &str) {
        if self.writes_secrets {
            self.no_allow_on_banner();
        }
        self.on_banner(if self.writes_secrets { MASK } else { text });
    }

    /// Adds our own remarks on how the request would run. The brackets tell our words from the request's.
    pub(crate) fn remark(&mut self, remarks: &[String]) {
        if !remarks.is_empty() {
            let text = self.one_line(&remarks.join(", "));
            self.on_card(Style::Text, Some("Note"), &text);
            self.on_banner(&format!("⟨{text}⟩"));
        }
    }

    /// The agent's account of a request may be wrong, so it comes last and stays off the banner.
    pub(crate) fn agent_says(&mut self, agent: AgentName, words: Option<&str>) {
        if let Some(words) = words.filter(|words| !words.is_empty()) {
            self.on_card(Style::Text, Some(&format!("{} says", agent.speaker)), words);
        }
    }

    /// For a path or the like, whose line breaks could pass for other parts of the request.
    pub(crate) fn one_line(&mut self, text: &str) -> String {
        if text.contains('\n') {
            self.no_allow_on_banner();
        }
        text.replace('\n', "<U+000A>")
    }

    /// The banner doesn't tell all that a yes would mean, so the card must be opened to allow.
    pub(crate) fn no_allow_on_banner(&mut self) {
        self.banner_is_whole = false;
    }

    /// Not even the card tells all that a yes would mean. `why` is shown at its top.
    pub(crate) fn no_allow_at_all(&mut self, why: &str) {
        self.blocks.insert(0, (Block::new(Style::Text, why), Layout::ByStyle));
        self.banner_is_whole = false;
        self.may_allow = false;
    }

    pub(crate) fn raise(&mut self, rating: Rating) {
        self.raise_for(rating, None);
    }

    /// `cause` is the part of the request that has this rating.
    pub(crate) fn raise_for(&mut self, rating: Rating, cause: Option<&str>) {
        if let (Risk::Danger, Some(reason)) = (rating.risk, &rating.reason) {
            let cause = cause.map(|cause| escape::excerpt(cause.trim()));
            let danger = Danger { reason: escape::line(reason), cause };
            if !self.dangers.contains(&danger) {
                self.dangers.push(danger);
            }
        }
        self.rating.raise(rating);
    }

    pub(crate) fn finish(mut self, origin: Origin, expires_at: Timestamp) -> Draft {
        if self.kind != Kind::Notice && self.size() <= MAX_CARD_BYTES {
            self.point_out_look_alikes();
        }
        if !self.rating.is_harmless() {
            self.no_allow_on_banner();
        }
        let fitting = (self.size() <= MAX_CARD_BYTES)
            .then(|| self.card(&origin, expires_at))
            .filter(|card| CardBytes::new(card).size() <= MAX_CARD_BYTES);
        let is_whole = fitting.is_some();
        let card = fitting.unwrap_or_else(|| {
            self.cut();
            self.card(&origin, expires_at)
        });

        let mut details = origin.details(self.kind);
        let body = self.banner_parts.join("\n");
        let text = BannerText {
            session: origin.label(),
            title: &self.title,
            agent: self.agent_to_name(&origin),
            body: body.trim_end_matches('\n'),
            source: self.source,
            is_whole: self.banner_is_whole,
        };
        let summary = summary(text, &card, &details);

        (details.topic, details.takes_reply) = (self.topic, self.takes_reply);
        (details.dangers, details.without_reason) = (self.dangers, self.without_reason);
        let mut card = Card { details, ..card };
        if is_whole {
            card.details.fields = self.fields;
            lay_out(self.blocks, &mut card);
        }
        Draft { card: fitted(card), summary }
    }

    /// Names each word with a look-alike letter at the top of the card, and marks it in code.
    fn point_out_look_alikes(&mut self) {
        let mut lines = Vec::new();
        for (block, layout) in &mut self.blocks {
            let words: Vec<_> = look_alikes::words_in(&block.text).take(MAX_LOOK_ALIKES).collect();
            for word in words.iter().map(|word| escape::line(&block.text[word.clone()])) {
                let line = format!("{word} is really {}", look_alikes::spelled_out(&word));
                if !lines.contains(&line) {
                    lines.push(line);
                }
            }
            match layout {
                Layout::Marked(marked) => marked.extend(words),
                Layout::ByStyle if block.style == Style::Code && !words.is_empty() => {
                    *layout = Layout::Marked(words);
                }
                _ => {}
            }
        }
        if !lines.is_empty() {
            let label = Some("Look-alike letters".into());
            let note = Block { style: Style::Text, label, text: lines.join("\n") };
            self.blocks.insert(0, (note, Layout::ByStyle));
            // The word itself may be part of a secret.
            self.banner_parts.insert(0, "⟨look-alike letters⟩".into());
            self.raise(Rating::caution("has look-alike letters"));
        }
    }

    /// The title of a question or a plan already names the agent.
    fn agent_to_name(&self, origin: &Origin) -> Option<&'static str> {
        let is_wanted = origin.names_agent && matches!(self.kind, Kind::Permission | Kind::Notice);
        origin.agent.filter(|_| is_wanted).map(|agent| agent.speaker)
    }

    /// The bytes of text before escaping, which spares escaping what could never fit.
    fn size(&self) -> usize {
        let questions = serde_json::to_string(&self.questions).map_or(0, |json| json.len());
        questions + self.blocks.iter().map(|(block, _)| block.text.len()).sum::<usize>()
    }

    fn cut(&mut self) {
        let before = self.size();
        self.questions.clear();
        self.blocks.truncate(KEPT_BLOCKS);
        for (Block { text, .. }, _) in &mut self.blocks {
            let from = text.floor_char_boundary(KEPT_HEAD_BYTES);
            let to = text.ceil_char_boundary(text.len().saturating_sub(KEPT_TAIL_BYTES));
            if from < to {
                text.replace_range(from..to, &format!("\n⟨{} bytes cut⟩\n", to - from));
            }
        }
        let advice = if self.choices.is_empty() { "" } else { " It can't be allowed from here." };
        self.no_allow_at_all(&format!(
            "This is too large for a card, which holds {} KiB: {} KiB of it is cut.{advice}",
            MAX_CARD_BYTES / 1024,
            before.saturating_sub(self.size()).div_ceil(1024),
        ));
    }

    fn card(&self, origin: &Origin, expires_at: Timestamp) -> Card {
        let offered = |choice: &&Choice| {
            self.may_allow
                || matches!(choice.id, ChoiceId::Deny | ChoiceId::Stop | ChoiceId::Terminal)
        };
        let block = |(block, _): &(Block, Layout)| Block {
            style: block.style,
            label: block.label.as_deref().map(escape::line),
            text: escape::paragraph(&block.text),
        };
        let agent = self.agent_to_name(origin).map(|agent| format!("{agent}: "));
        Card {
            kind: self.kind,
            host: escape::line(&origin.host),
            project: escape::line(&origin.project),
            branch: origin.branch.as_deref().map(escape::line),
            agent: origin.subagent.as_deref().map(escape::line),
            title: escape::line(&(agent.unwrap_or_default() + &self.title)),
            body: self.blocks.iter().map(block).collect(),
            risk: self.rating.risk,
            risk_reason: self.rating.reason.as_deref().map(escape::line),
            choices: self.choices.iter().filter(offered).cloned().collect(),
            questions: self.questions.iter().map(escape::question).collect(),
            created_at: Timestamp::now(),
            expires_at,
            nonce: Nonce::random(),
            details: Details::default(),
        }
    }
}

/// Leaves out as much of the details as it takes for the card to fit, the least needed first.
fn fitted(mut card: Card) -> Card {
    let steps: [fn(&mut Details); 5] = [
        |details| details.context.clear(),
        |details| (details.body, details.outline, details.previews) = Default::default(),
        |details| details.fields.clear(),
        |details| details.dangers.clear(),
        |details| *details = Details::default(),
    ];
    for leave_out in steps {
        if CardBytes::new(&card).size() > MAX_CARD_BYTES {
            leave_out(&mut card.details);
        } else {
            break;
        }
    }
    card
}

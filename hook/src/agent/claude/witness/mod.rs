//! What the follower can see of Claude Code.
//!
//! Where the mod runs, it has started this process, and the two trade lines of JSON over stdin and
//! stdout. Where it doesn't, there are the status file and the transcripts, and no way to send a
//! message or a stop.

mod call_end;
mod launch;
mod link;
mod reports;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::Value;

use self::launch::Launch;
use self::link::ModLink;
use super::conversation::Transcripts;
use super::process::Claude;
use super::status::{Status, activity_of};
use super::team::Team;
use super::transcript::TranscriptWatch;
use super::transcript_line::TranscriptLine;
use crate::follower::witness::{LocalFuture, Permissions, Witness, WitnessSetup};
use crate::host::log::Confirmation;
use crate::os::file_ends::find_in_tail;
use crate::run::context::Activity;
use crate::run::conversation::ConversationSource;
use crate::session::reports::{SessionEvent, SessionFacts, UserWords};

struct ClaudeWitness {
    claude: RefCell<Claude>,
    launch: Rc<Launch>,
    /// The last that was seen, since the status file may be caught half written.
    activity: Cell<Option<Activity>>,
    team: RefCell<Option<Team>>,
    /// `None` where the mod doesn't run.
    module: Option<Rc<ModLink>>,
}

pub(super) fn start(setup: WitnessSetup) -> Result<Box<dyn Witness>> {
    let (claude, launch) = (Claude::of_process(setup.address.pid)?.into(), Rc::<Launch>::default());
    let module = setup.is_agents_child.then(|| ModLink::start(launch.clone(), setup.sightings));
    let module = module.transpose()?;
    let (activity, team) = Default::default();
    Ok(Box::new(ClaudeWitness { claude, launch, activity, team, module }))
}

impl ClaudeWitness {
    fn working_mod(&self) -> Result<&ModLink> {
        let module = self.module.as_deref().filter(|module| module.answers());
        module.context("Wristpass's mod doesn't run in it")
    }

    /// The mod reaches only the conversation that Claude Code is in now.
    fn mod_in(&self, session: &SessionFacts) -> Result<&ModLink> {
        let module = Some(self.working_mod()?).filter(|it| it.known.borrow().session == session.id);
        module.context("Claude Code has gone on to another conversation")
    }
}

impl Witness for ClaudeWitness {
    fn is_inside(&self) -> bool {
        self.working_mod().is_ok()
    }

    fn note(&self, session: &SessionFacts, event: Option<&SessionEvent>) {
        self.claude.borrow_mut().keeps(session.transcript.as_deref());
        let starts_turn = matches!(event, Some(SessionEvent::TurnStarted { .. }));
        self.launch.look(&self.claude.borrow(), &session.project, starts_turn);
        // These two may come late, from a conversation that `/clear` or `/resume` has left.
        let may_be_late = matches!(event, Some(SessionEvent::DialogWaits(_) | SessionEvent::Ended));
        if let Some(module) = self.module.as_ref().filter(|_| !may_be_late) {
            module.known.borrow_mut().session.clone_from(&session.id);
        }
        if let Some(SessionEvent::TurnEnds(_)) = event {
            self.team.replace(Team::led_by(&self.claude.borrow(), &session.id));
        }
    }

    fn activity(&self, _: &SessionFacts) -> Option<Activity> {
        let known = self.module.as_ref().map(|module| module.known.borrow());
        let reported = known.as_ref().and_then(|known| known.activity);
        // The file comes first, since Claude Code can drop a mod without a word.
        let status = Status::of(&self.claude.borrow());
        let written = status.as_ref().map(|it| activity_of(&it.status));
        let own = written.or(reported).or(self.activity.get())?;
        self.activity.set(Some(own));
        if known.is_some_and(|known| known.in_turn.contains(&None)) {
            return Some(own);
        }
        let since = status.and_then(|it| it.status_updated_at);
        Some(self.team.borrow().as_ref().map_or(own, |team| team.activity(own, since)))
    }

    fn was_interrupted(&self, session: &SessionFacts) -> bool {
        let last_message = |line: &[u8]| {
            let line: TranscriptLine<'_> = serde_json::from_slice(line).ok()?;
            (line.kind == "user" || line.kind == "assistant").then(|| line.is_interruption())
        };
        session.transcript.as_ref().and_then(|path| find_in_tail(path, last_message)) == Some(true)
    }

    fn conversation(&self, session: &SessionFacts) -> Arc<dyn ConversationSource> {
        Arc::new(Transcripts::of_session(&self.claude.borrow(), session.transcript.clone()))
    }

    fn records(&self, evidence: Value) -> Option<Box<dyn FnMut() -> Confirmation>> {
        let mut watch = TranscriptWatch::new(serde_json::from_value(evidence).ok()?);
        Some(Box::new(move || watch.confirmation()))
    }

    fn takes_messages(&self, session: &SessionFacts) -> bool {
        self.mod_in(session).is_ok()
    }

    fn send_message<'a>(
        &'a self,
        session: &'a SessionFacts,
        words: &'a UserWords,
    ) -> LocalFuture<'a, Result<()>> {
        Box::pin(async { self.mod_in(session)?.submit(words.as_str(), None).await })
    }

    fn send_note_ahead(
        &self,
        call: &str,
        note: &UserWords,
    ) -> Option<LocalFuture<'static, Result<()>>> {
        Some(self.working_mod().ok()?.submit(note.as_str(), Some(call)))
    }

    /// Work that is no turn, such as a compaction, can't be stopped. Nor can a teammate, short of
    /// ending it for good.
    fn takes_stops(&self, session: &SessionFacts) -> bool {
        self.mod_in(session).is_ok_and(|module| !module.known.borrow().in_turn.is_empty())
            && Team::led_by(&self.claude.borrow(), &session.id).is_none()
    }

    fn stop<'a>(&'a self, session: &'a SessionFacts) -> LocalFuture<'a, Result<()>> {
        Box::pin(async { self.mod_in(session)?.stop().await })
    }

    fn permissions(&self, session: &SessionFacts) -> Permissions {
        let live = self.working_mod().ok().and_then(|module| module.known.borrow().mode.clone());
        self.launch.permissions(live.as_deref(), session.permission_mode.as_deref())
    }

    fn show_held(&self, prompts: &[(u32, String)]) {
        if let Some(module) = &self.module {
            module.show_rows(prompts);
        }
    }
}

//! What an agent asks, in terms that are the same for every agent.
//!
//! An agent's module makes a [`Prompt`] from its own formats, and nothing after that knows which
//! agent it was. A prompt borrows its text from the event, which can be many megabytes.

use std::sync::LazyLock;
use std::time::Duration;

use serde_json::Value;
use url::Url;
use wristpass_protocol::card::{ChoiceId, Question};
use wristpass_protocol::details::Preview;
use wristpass_protocol::text::visible_line;

use crate::forms::Form;

/// Nobody reads more than this under a button.
const MAX_GRANT_CHARS: usize = 1000;

pub struct Prompt<'a> {
    pub agent: AgentName,
    /// The type of the subagent that asks, if one does.
    pub subagent: Option<&'a str>,
    pub action: Action<'a>,
    /// The card shows every field that `action` didn't take, so that none can go unseen.
    pub fields: Fields<'a>,
    pub grants: Vec<Grant>,
    /// Whether an answer can also end the agent's turn.
    pub can_stop: bool,
    /// Whether the reason for a deny can be passed on.
    pub takes_reason: bool,
    pub dialog: DialogTiming,
}

impl<'a> Prompt<'a> {
    /// MCP has no place for the reason why a form is declined.
    pub fn for_form(agent: AgentName, form: &'a Form, dialog: DialogTiming) -> Self {
        static NO_FIELDS: LazyLock<Value> = LazyLock::new(|| serde_json::json!({}));
        let (action, fields) = (Action::Form(form), Fields::of(&NO_FIELDS));
        Self {
            agent,
            subagent: None,
            action,
            fields,
            grants: Vec::new(),
            can_stop: false,
            takes_reason: false,
            dialog,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct AgentName {
    /// The program, as in "Claude Code".
    pub product: &'static str,
    /// Who speaks, as in "Claude says".
    pub speaker: &'static str,
}

/// When the agent's own dialog asks the same question.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DialogTiming {
    /// While we wait, so waiting holds no one up.
    Now,
    /// Only once the hook has ended. Until then, waiting keeps the dialog off the screen.
    AfterHook,
    /// There is no dialog. A prompt that we don't decide is denied.
    Never,
}

/// What the agent wants to do.
pub enum Action<'a> {
    Command(Command<'a>),
    /// Replace passages of a file, one after the other.
    Edit {
        path: &'a str,
        replacements: Vec<Replacement<'a>>,
    },
    /// Change one cell of a Jupyter notebook.
    EditCell {
        path: &'a str,
        cell: Cell<'a>,
        change: CellChange<'a>,
    },
    /// Create a file, or replace all of it.
    Write {
        path: &'a str,
        content: &'a str,
    },
    /// Change several files in one step.
    Patch {
        changes: &'a [FileChange],
        /// The agent's own account of it.
        description: Option<&'a str>,
        /// The agent hasn't said which folder a relative path starts from.
        folder_is_unknown: bool,
    },
    /// Use a file or a folder. Any details are among the prompt's other fields.
    UsePath {
        how: PathUse,
        path: &'a str,
    },
    /// `typed` is the address as the agent wrote it, and `url` has a host.
    Fetch {
        typed: &'a str,
        url: Url,
        purpose: Option<&'a str>,
    },
    /// Let a command in the sandbox reach a host.
    Connect {
        host: &'a str,
        protocol: &'a str,
    },
    /// Type `text` into a command that is running, and may be outside the sandbox.
    Input {
        text: &'a str,
        command: Option<&'a str>,
        description: Option<&'a str>,
    },
    /// Give commands in the sandbox more rights, until the turn ends.
    WidenSandbox {
        rights: &'a Rights,
        description: Option<&'a str>,
    },
    SearchWeb {
        query: &'a str,
    },
    /// Each preview belongs to an option that is in `questions`.
    Questions {
        questions: Vec<Question>,
        previews: Vec<Preview>,
    },
    MalformedQuestions,
    /// Fill in an MCP server's form.
    Form(&'a Form),
    /// Approve a plan, which is given as text or as the file that holds it.
    Plan {
        text: Option<&'a str>,
        file: Option<&'a str>,
    },
    /// Use a tool of which only the name is known. Its arguments are the prompt's fields.
    Other {
        tool: &'a str,
        mcp: Option<McpTool<'a>>,
    },
}

#[derive(Default)]
pub struct Command<'a> {
    /// What a shell is given.
    pub text: &'a str,
    /// The agent's own account of it.
    pub description: Option<&'a str>,
    pub sandbox: Sandbox,
    /// The agent hasn't said in which folder, or with which shell, it would run.
    pub folder_is_unknown: bool,
    /// The agent goes on reading its output.
    pub is_watched: bool,
    pub in_background: bool,
    pub timeout: Option<Duration>,
}

/// Whether a command would run outside the agent's sandbox.
#[derive(Debug, Clone, Copy, Default)]
pub enum Sandbox {
    /// It runs as the agent's commands usually do.
    #[default]
    Unchanged,
    Leaves,
    /// The agent doesn't say.
    MayLeave,
}

/// A folder stands for all that is in it.
pub struct Rights {
    pub network: bool,
    pub read: Vec<String>,
    pub write: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Replacement<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub every_occurrence: bool,
}

/// The cell that has this id, or else the one at this index.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub id: Option<&'a str>,
    pub index: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum CellChange<'a> {
    /// Give the cell this source.
    Replace(&'a str),
    /// Add a cell with this source after it.
    Insert(&'a str),
    Delete,
}

pub struct FileChange {
    pub path: String,
    pub kind: ChangeKind,
    /// Lines that start with `+`, `-`, a space or `@@`.
    pub diff: String,
}

pub enum ChangeKind {
    Create,
    Update,
    /// The diff applies too.
    Move {
        to: String,
    },
    Delete,
}

#[derive(Debug, Clone, Copy)]
pub enum PathUse {
    Change,
    Read,
    Search,
    List,
}

pub struct McpTool<'a> {
    pub server: &'a str,
    pub name: &'a str,
}

/// A choice that allows more than this one action.
pub struct Grant {
    pub choice: ChoiceId,
    pub label: &'static str,
    /// Exactly what it allows, from [`Grant::detail_from`].
    pub detail: String,
}

impl Grant {
    /// The description as it can be shown. `None` if it is too long for the grant to be offered.
    pub fn detail_from(description: &str) -> Option<String> {
        (description.chars().count() <= MAX_GRANT_CHARS).then(|| visible_line(description))
    }
}

/// A JSON object that remembers which of its fields have been taken. A field of an unexpected type
/// is not taken, and so is shown as it is.
pub struct Fields<'a> {
    input: &'a Value,
    taken: Vec<&'static str>,
}

impl<'a> Fields<'a> {
    pub fn of(input: &'a Value) -> Self {
        Self { input, taken: Vec::new() }
    }

    /// The field, if `read` accepts it. The caller must then put it in the prompt's action.
    pub fn take<T>(&mut self, key: &'static str, read: fn(&'a Value) -> Option<T>) -> Option<T> {
        let value = read(self.input.get(key)?)?;
        self.taken.push(key);
        Some(value)
    }

    pub fn text(&mut self, key: &'static str) -> Option<&'a str> {
        self.take(key, Value::as_str)
    }

    pub fn flag(&mut self, key: &'static str) -> bool {
        self.take(key, Value::as_bool).unwrap_or(false)
    }

    pub(crate) fn whole(&self) -> &'a Value {
        self.input
    }

    pub(crate) fn any_taken(&self) -> bool {
        !self.taken.is_empty()
    }

    pub fn rest(&self) -> impl Iterator<Item = (&'a String, &'a Value)> {
        let all = self.input.as_object().into_iter().flatten();
        all.filter(|(key, _)| !self.taken.contains(&key.as_str()))
    }
}

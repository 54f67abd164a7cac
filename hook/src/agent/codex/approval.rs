//! The shared server's requests for approval: each as a neutral prompt, and an answer as its result.
//!
//! Only a request that is understood whole becomes an [`Approval`]. Any other is left to the terminal.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use wristpass_cards::forms::Form;
use wristpass_cards::prompt::{
    Action, Command, DialogTiming, Fields, FileChange, Grant, McpTool, Prompt, Rights, Sandbox,
};
use wristpass_protocol::answer::Pick;
use wristpass_protocol::card::{ChoiceId, Question, QuestionOption};

use super::event::INPUT_TOOL;
use super::requests::RequestKind;
use super::{NAME, rights};
use crate::ask::request::Tap;

/// Fields that only identify a request, repeat another field, or are choices that we don't offer.
const NOT_SHOWN: &str = "kind itemId approvalId startedAtMs commandActions proposedExecpolicyAmendment \
                         proposedNetworkPolicyAmendments isBlocking autoResolutionMs";
const SAVE_RULE: &str = "acceptWithExecpolicyAmendment";
/// The model can name any program as the shell. Only one from here is left off the card.
const SHELL_FOLDERS: [&str; 4] = ["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];

pub(crate) struct Approval {
    pub turn: String,
    /// The call that it is about.
    pub item: Option<String>,
    pub subject: Subject,
    /// Why Codex asks, in its own or the model's words.
    reason: Option<String>,
    /// The fields that `subject` doesn't hold. The card shows them as they are.
    other: Value,
}

pub(crate) enum Subject {
    /// `save_rule` is the decision that also saves a prefix rule, if Codex offers one.
    Command {
        text: String,
        folder: PathBuf,
        save_rule: Option<Value>,
    },
    Network {
        host: String,
        protocol: String,
    },
    /// The request doesn't hold the command. That is looked up apart.
    Input {
        text: String,
        folder: PathBuf,
        command: Option<String>,
    },
    /// `as_asked` is what an allow gives back.
    Rights {
        rights: Rights,
        as_asked: Value,
    },
    /// The request doesn't hold the changes. They are fetched apart.
    Patch(Vec<FileChange>),
    /// `tool` is the name by which the model knows it.
    Mcp {
        server: String,
        name: String,
        tool: String,
    },
    Questions(Vec<AskedQuestion>),
    /// An MCP server's own question.
    Form(Form),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AskedQuestion {
    id: String,
    header: Option<String>,
    question: String,
    options: Option<Vec<QuestionOption>>,
    #[serde(default)]
    is_secret: bool,
}

/// What to do about a device's answer.
pub(crate) enum ServerAnswer {
    Respond(Value),
    StopTurn,
    LeaveToTerminal,
}

/// A request's parameters, from which each field is removed as it is read.
struct Params(Map<String, Value>);

impl Params {
    fn take(&mut self, key: &str) -> Value {
        self.0.shift_remove(key).unwrap_or_default()
    }

    fn folder(&mut self) -> Result<PathBuf> {
        let folder = PathBuf::from(self.text("cwd")?);
        ensure!(folder.is_absolute(), "its `cwd` is not a full path");
        Ok(folder)
    }

    fn text(&mut self, key: &str) -> Result<String> {
        text_of(self.take(key), key)
    }
}

fn text_of(value: Value, name: &str) -> Result<String> {
    let Value::String(text) = value else { bail!("it has no `{name}`") };
    Ok(text)
}

impl Approval {
    /// The error says what was not understood, and quotes nothing of what was asked.
    pub(super) fn parse(kind: RequestKind, params: Value) -> Result<Self> {
        let Value::Object(params) = params else { bail!("it has no parameters") };
        let mut params = Params(params);
        params.take("threadId");
        let (turn, item) = (params.text("turnId")?, params.text("itemId").ok());
        let reason = params.text("reason").ok();
        // Paths in another environment are not this machine's, so nothing here could rate them.
        let environment = params.take("environmentId");
        ensure!(environment.is_null() || environment == "local", "it is for a remote environment");

        let (offered, mut arguments) = (offered_decisions(kind, &mut params)?, None);
        let subject = match kind {
            RequestKind::Command => command(&mut params, offered)?,
            RequestKind::Network => network(params.take("networkApprovalContext"))?,
            RequestKind::Input => input(&mut params)?,
            RequestKind::Patch => Subject::Patch(Vec::new()),
            RequestKind::Rights => {
                params.folder()?;
                let as_asked = params.take("permissions");
                Subject::Rights { rights: rights::parse(&as_asked)?, as_asked }
            }
            RequestKind::Questions => questions(params.take("questions"))?,
            RequestKind::Form => form(&mut params)?,
            RequestKind::McpCall => {
                let (subject, given) = mcp_call(&mut params)?;
                arguments = Some(given);
                subject
            }
            RequestKind::Unknown => bail!("it is of a new kind"),
        };
        let is_shown = |key: &str| !NOT_SHOWN.split_whitespace().any(|hidden| hidden == key);
        params.0.retain(|key, value| is_shown(key) && !value.is_null());
        Ok(Self { turn, item, subject, reason, other: arguments.unwrap_or(params.0.into()) })
    }

    /// The folder in which a command would run.
    pub(crate) fn folder(&self) -> Option<&Path> {
        match &self.subject {
            Subject::Command { folder, .. } | Subject::Input { folder, .. } => Some(folder),
            _ => None,
        }
    }

    pub(crate) fn prompt<'a>(&'a self, subagent: Option<&'a str>) -> Prompt<'a> {
        let (mut grants, description) = (Vec::new(), self.reason.as_deref());
        let action = match &self.subject {
            Subject::Command { text, save_rule, .. } => {
                grants.extend(save_rule.as_ref().and_then(rule_grant));
                let sandbox = self.sandbox();
                Action::Command(Command { text, description, sandbox, ..Command::default() })
            }
            Subject::Network { host, protocol } => Action::Connect { host, protocol },
            Subject::Input { text, command, .. } => {
                Action::Input { text, command: command.as_deref(), description }
            }
            Subject::Rights { rights, .. } => Action::WidenSandbox { rights, description },
            Subject::Patch(changes) => {
                Action::Patch { changes, description, folder_is_unknown: false }
            }
            Subject::Mcp { server, name, tool } => {
                Action::Other { tool, mcp: Some(McpTool { server, name }) }
            }
            Subject::Form(form) => Action::Form(form),
            Subject::Questions(asked) => {
                let questions = asked.iter().map(AskedQuestion::for_card).collect();
                Action::Questions { questions, previews: Vec::new() }
            }
        };
        let (fields, dialog) = (Fields::of(&self.other), DialogTiming::Now);
        // A reason goes as a message, and a subagent's thread takes none.
        let takes_reason = subagent.is_none();
        Prompt {
            agent: NAME,
            subagent,
            action,
            fields,
            grants,
            can_stop: true,
            takes_reason,
            dialog,
        }
    }

    /// A request doesn't say whether its command would leave the sandbox. The model gives a reason
    /// when it asks for that, but need not, and a rule's own reason starts by quoting the command. So
    /// a card never says that a command stays inside.
    fn sandbox(&self) -> Sandbox {
        let model_gave_reason = self.reason.as_ref().is_some_and(|it| !it.starts_with('`'));
        let only_widens_sandbox = self.other.get("additionalPermissions").is_some();
        if model_gave_reason && !only_widens_sandbox { Sandbox::Leaves } else { Sandbox::MayLeave }
    }

    /// What is sent comes from the request as we kept it. A device adds only its choice and its words.
    pub(crate) fn server_answer(&self, tap: &Tap) -> ServerAnswer {
        use Subject::{Command, Form, Input, Mcp, Network, Patch, Questions, Rights};
        ServerAnswer::Respond(match (&self.subject, tap.choice()) {
            (_, ChoiceId::Stop) => return ServerAnswer::StopTurn,
            (Command { save_rule: Some(decision), .. }, ChoiceId::Always) => {
                json!({ "decision": decision })
            }
            (Command { .. } | Network { .. } | Input { .. } | Patch(_), choice) => match choice {
                ChoiceId::Allow => json!({ "decision": "accept" }),
                ChoiceId::Deny => json!({ "decision": "decline" }),
                _ => return ServerAnswer::LeaveToTerminal,
            },
            (Rights { as_asked, .. }, ChoiceId::Allow) => {
                json!({ "permissions": as_asked, "scope": "turn" })
            }
            (Rights { .. }, ChoiceId::Deny) => json!({ "permissions": {}, "scope": "turn" }),
            (Mcp { .. }, ChoiceId::Allow) => json!({ "action": "accept", "content": {} }),
            (Form(form), ChoiceId::Answer) => match form.content(&tap.answer.response().picks) {
                Ok(content) => json!({ "action": "accept", "content": content }),
                Err(_) => return ServerAnswer::LeaveToTerminal,
            },
            (Mcp { .. } | Form(_), ChoiceId::Deny) => json!({ "action": "decline" }),
            (Questions(asked), ChoiceId::Answer) => {
                let answers =
                    asked.iter().zip(&tap.answer.response().picks).map(AskedQuestion::answer);
                json!({ "answers": answers.collect::<Map<_, _>>() })
            }
            (Questions(_), ChoiceId::Deny) => json!({ "answers": {} }),
            (Mcp { .. } | Form(_) | Questions(_) | Rights { .. }, _) => {
                return ServerAnswer::LeaveToTerminal;
            }
        })
    }
}

/// Fails unless the plain yes and no that a card gives are among them. Only a command's request must
/// list any. Codex lists `cancel`, and takes `decline` wherever it does.
fn offered_decisions(kind: RequestKind, params: &mut Params) -> Result<Vec<Value>> {
    use RequestKind::{Command, Input, Network};
    let offered = match params.take("availableDecisions") {
        Value::Array(offered) => offered,
        Value::Null if !matches!(kind, Command | Network | Input) => return Ok(Vec::new()),
        _ => bail!("it offers no decisions"),
    };
    let offers = |decision: &str| offered.iter().any(|it| it == decision);
    ensure!(offers("accept"), "it doesn't offer `accept`");
    ensure!(offers("decline") || offers("cancel"), "it offers neither `decline` nor `cancel`");
    Ok(offered)
}

fn command(params: &mut Params, offered: Vec<Value>) -> Result<Subject> {
    let save_rule = offered.into_iter().find(|decision| decision.get(SAVE_RULE).is_some());
    let (text, folder) = (without_shell(params.text("command")?), params.folder()?);
    Ok(Subject::Command { text, folder, save_rule })
}

fn network(mut context: Value) -> Result<Subject> {
    let mut text = |key| text_of(context.get_mut(key).map(Value::take).unwrap_or_default(), key);
    Ok(Subject::Network { host: text("host")?, protocol: text("protocol")? })
}

fn input(params: &mut Params) -> Result<Subject> {
    let text = typed_input(&params.text("command")?).context("its input can't be read")?;
    Ok(Subject::Input { text, folder: params.folder()?, command: None })
}

/// A request gives its input as the command `write_stdin --session-id 7 'text'`.
pub(super) fn typed_input(command: &str) -> Option<String> {
    let [tool, flag, _, text] = shlex::split(command)?.try_into().ok()?;
    (tool == INPUT_TOOL && flag == "--session-id").then_some(text)
}

/// `rm x` for `/bin/bash -lc 'rm x'`, as Codex's own dialog shows it.
pub(super) fn without_shell(command: String) -> String {
    let is_system_shell = |program: &Path| {
        ["sh", "bash", "zsh"].iter().any(|name| program.ends_with(name))
            && SHELL_FOLDERS.iter().any(|folder| program.parent() == Some(folder.as_ref()))
    };
    match shlex::split(&command).map(<[String; 3]>::try_from) {
        Some(Ok([shell, flag, script]))
            if is_system_shell(shell.as_ref()) && matches!(&*flag, "-c" | "-lc") =>
        {
            script
        }
        _ => command,
    }
}

/// `None` unless the decision holds a prefix and nothing else.
fn rule_grant(decision: &Value) -> Option<Grant> {
    let prefix = Vec::<String>::deserialize(&decision[SAVE_RULE]["execpolicy_amendment"]).ok()?;
    if prefix.is_empty() || *decision != json!({ SAVE_RULE: { "execpolicy_amendment": prefix } }) {
        return None;
    }
    let words = shlex::try_join(prefix.iter().map(String::as_str)).ok()?;
    let detail = Grant::detail_from(&format!(
        "Runs every command that starts with `{words}` without asking and outside the sandbox, in \
         all your projects from now on (Codex's rules/default.rules)."
    ))?;
    Some(Grant { choice: ChoiceId::Always, label: "Always allow", detail })
}

fn form(params: &mut Params) -> Result<Subject> {
    ensure!(params.take("mode") == "form", "it is a server's question that is not a form");
    params.take("_meta");
    let (server, message) = (params.text("serverName")?, params.text("message")?);
    Ok(Subject::Form(Form::new(&server, &message, &params.take("requestedSchema"))?))
}

/// Returns the call's arguments too.
fn mcp_call(params: &mut Params) -> Result<(Subject, Value)> {
    let Value::Object(meta) = params.take("_meta") else { bail!("it has no `_meta`") };
    let mut meta = Params(meta);
    let has_fields = params.take("requestedSchema")["properties"] != json!({});
    ensure!(params.take("mode") == "form" && !has_fields, "it asks for an approval of a new kind");
    let (server, name) = (params.text("serverName")?, meta.text("tool_name")?);
    let arguments = Some(meta.take("tool_params")).filter(|given| !given.is_null());
    let tool = format!("mcp__{server}__{name}");
    Ok((Subject::Mcp { server, name, tool }, arguments.unwrap_or_else(|| json!({}))))
}

fn questions(asked: Value) -> Result<Subject> {
    let asked =
        Vec::<AskedQuestion>::deserialize(asked).ok().context("its questions are malformed")?;
    // A device would show what is typed, and may keep it.
    ensure!(asked.iter().all(|question| !question.is_secret), "it asks for a secret");
    let mut ids = std::collections::HashSet::new();
    let is_answerable =
        |it: &AskedQuestion| !it.question.trim().is_empty() && ids.insert(it.id.clone());
    ensure!(!asked.is_empty() && asked.iter().all(is_answerable), "its questions are malformed");
    Ok(Subject::Questions(asked))
}

impl AskedQuestion {
    fn for_card(&self) -> Question {
        let options = self.options.clone().unwrap_or_default();
        Question {
            header: self.header.clone(),
            text: self.question.clone(),
            options,
            multiple: false,
        }
    }

    fn answer((question, pick): (&Self, &Pick)) -> (String, Value) {
        let options = question.options.as_deref().unwrap_or_default();
        let labels = pick.options.iter().filter_map(|&index| Some(&options.get(index)?.label));
        (question.id.clone(), json!({ "answers": labels.chain(&pick.text).collect::<Vec<_>>() }))
    }
}

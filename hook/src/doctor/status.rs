//! What `wristpass status` shows.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use wristpass_client::home::Home;
use wristpass_client::outbox;
use wristpass_protocol::id::DeviceId;

use crate::agent::{self, Agent, Gate, RunningSession};
use crate::doctor::checks::{self, Finding, Grade};
pub use crate::follower::listed_sessions;
use crate::host::Host;
use crate::host::devices::{self, Devices, PairedDevice};
use crate::host::pause::Pause;

pub struct HostState {
    pub host: Host,
    pub relay: Finding,
    pub hooks: Vec<Finding>,
    pub gates: Vec<Gate>,
    pub pause: Option<Pause>,
    pub devices: Devices,
    /// The devices that were found to have unpaired, and are no longer in `devices`.
    pub unpaired: Result<Vec<PairedDevice>>,
    /// Why each device that gets no pushes doesn't. It is empty if the relay can't be asked.
    pub without_pushes: HashMap<DeviceId, String>,
    pub agents: Vec<AgentState>,
}

pub struct AgentState {
    pub agent: &'static Agent,
    pub sessions: Vec<RunningSession>,
    /// A version that is in use here, and that no test has run.
    pub unchecked_version: Option<String>,
}

impl HostState {
    /// Also sends what the outbox still holds, and drops devices that the relay no longer pairs. The
    /// hooks that are checked are those that apply in the folder `project`.
    pub async fn refresh(home: &Home, project: &Path) -> Result<Self> {
        let host = Host::load(home)?;
        let (mut agents, mut gates) = (Vec::new(), Vec::new());
        for &agent in agent::ALL {
            let sessions = agent.diagnosis.sessions(home).await?;
            let unchecked_version = agent.diagnosis.unchecked_version(home, &sessions)?;
            agents.push(AgentState { agent, sessions, unchecked_version });
            if let Some(of_agent) = agent.gates {
                gates.extend(of_agent.list(home)?);
            }
        }
        outbox::resume(home);
        let relay = checks::relay(&host).await;
        let unpaired = match relay.grade {
            Grade::Failed => Ok(Vec::new()),
            _ => devices::forget_unpaired(&host).await,
        };
        let without_pushes = match relay.grade {
            Grade::Failed => HashMap::new(),
            _ => checks::without_pushes(&host).await.unwrap_or_default(),
        };
        Ok(Self {
            relay,
            without_pushes,
            hooks: checks::hooks(home, project).await?,
            gates,
            pause: Pause::current(home)?,
            devices: Devices::load(home)?,
            unpaired,
            agents,
            host,
        })
    }
}

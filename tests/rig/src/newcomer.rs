//! Someone's first `wristpass up`, in a terminal of 80 by 24. The machine has both agents, a service
//! manager, and a Tailscale as it comes: only root may change it, and Funnel is off.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};
use serde_json::{Value, json};

use crate::relay::free_address;
use crate::sandbox::Sandbox;
use crate::tailscale::Tailscale;
use crate::tmux::Tmux;

pub struct Newcomer {
    pub terminal: Tmux,
    pub tailscale: Tailscale,
}

impl Newcomer {
    pub fn start(env: BTreeMap<String, String>) -> Self {
        let mut machine = Sandbox::default();
        std::fs::create_dir(&machine.codex_home).expect("the home is writable");
        symlink("/bin/true", machine.bin.join("systemctl")).expect("a link");
        machine.env.extend(env);
        machine.env.push(("XDG_RUNTIME_DIR".into(), machine.root.display().to_string()));
        machine.env.push(("WRISTPASS_LISTEN".into(), free_address()));
        let tailscale = Tailscale::on(&mut machine);
        tailscale.state().is_operator = false;
        tailscale.state().has_funnel = false;
        Self { terminal: Tmux::start_small(&machine, &machine.wristpass(&["up"])), tailscale }
    }

    /// Every row so far as the terminal broke it, and the link that the QR code among them stands for.
    pub fn screen(&self) -> Value {
        let (rows, text) = (self.terminal.rows(), self.terminal.screen());
        let is_drawn = |link: &&str| {
            let code = QrCode::with_error_correction_level(link, EcLevel::L).expect("it fits");
            let picture = code.render::<Dense1x2>().build();
            let picture: Vec<&str> = picture.lines().map(str::trim_end).collect();
            rows.windows(picture.len()).any(|shown| shown == picture)
        };
        let link = text.lines().filter(|line| line.contains("#pair/")).find(is_drawn);
        json!({ "rows": rows, "lines": text.lines().collect::<Vec<_>>(), "scanned": link })
    }
}

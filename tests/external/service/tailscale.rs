//! What `up` asks about Tailscale at a terminal, and what it does to a relay that is the service.

use wristpass_rig::sandbox::read;
use wristpass_rig::tailscale::{NAME, Tailscale};
use wristpass_rig::tmux::Tmux;
use wristpass_rig::wait::wait_until;

use super::machine::{Machine, System};
use super::{INSTALL, assert_approves};

const QUESTION: &str = "Who may reach the relay?";

fn machine_with_tailscale() -> (Machine, Tailscale) {
    let mut machine = Machine::new(System::Systemd);
    let tailscale = Tailscale::on(&mut machine.sandbox);
    (machine, tailscale)
}

/// `up` in a terminal, past its question about the hook.
fn up(machine: &Machine) -> Tmux {
    let up = Tmux::start_small(machine, &machine.wristpass(&["up"]));
    up.wait_to_show("Add the hook");
    up.press(&["n", "Enter"]);
    up
}

#[test]
fn enter_alone_never_publishes_and_not_now_is_remembered() {
    let (machine, tailscale) = machine_with_tailscale();
    let first = up(&machine);
    first.wait_to_show(QUESTION);
    first.press(&["Enter", "Up", "Enter"]);
    first.wait_to_show("Open this link in a browser");
    first.press(&["C-c"]);
    wait_until("`up` to exit", || !first.is_running());

    let second = up(&machine);
    second.wait_to_show("Open this link in a browser");
    assert!(second.shows("wristpass up --tailscale serve") && !second.shows(QUESTION));
    assert_eq!(tailscale.state().changes, [""; 0]);
}

#[test]
fn with_a_phone_on_the_tailnet_that_is_the_default_and_sudo_needs_a_yes() {
    let (machine, tailscale) = machine_with_tailscale();
    tailscale.state().has_phone = true;
    tailscale.state().is_operator = false;
    let up = up(&machine);
    up.wait_to_show(QUESTION);
    up.press(&["Enter"]);
    up.wait_to_show("Run it with sudo?");
    up.press(&["n", "Enter"]);
    up.wait_to_show("sudo tailscale set --operator=$USER");
    assert_eq!(
        tailscale.state().changes,
        [format!("serve --bg --https=8443 http://{}", machine.address)]
    );
}

#[test]
fn a_service_that_was_put_behind_funnel_by_hand_is_restarted_and_nothing_is_asked() {
    let (machine, tailscale) = machine_with_tailscale();
    let device = machine.set_up();
    tailscale.run(&format!("funnel --bg http://{}", machine.address)).ok();
    machine.run(INSTALL).ok();
    let before = machine.pid();

    let up = up(&machine);
    up.wait_to_show("Scan this");
    up.press(&["C-c"]);
    wait_until("`up` to exit", || !up.is_running());
    assert_ne!(machine.pid(), before);
    assert!(read(machine.wristpass_home.join("relay/relay.toml")).contains(NAME));
    assert_eq!(tailscale.state().changes.len(), 1);
    assert_approves(&machine, &device);
}

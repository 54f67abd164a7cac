//! The reference names every command, flag, JSON field and exit code that the program has, and no other.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use wristpass_protocol::id::DeviceId;
use wristpass_rig::agent::Agent;
use wristpass_rig::events::{bash, captured};
use wristpass_rig::process::{Finished, Process, Signal};
use wristpass_rig::sandbox::{Sandbox, read};
use wristpass_rig::stage::{PushStage, Stage};
use wristpass_rig::terminal::Terminal;

use super::CHECKOUT;

/// Each is a command, and something that it has.
type Facts = BTreeSet<(String, String)>;

#[track_caller]
fn assert_same(on_page: &Facts, in_program: &Facts) {
    let missing: Vec<_> = in_program.difference(on_page).collect();
    let untrue: Vec<_> = on_page.difference(in_program).collect();
    assert!(
        missing.is_empty() && untrue.is_empty(),
        "the page lacks {missing:#?}\nand the program has not shown {untrue:#?}"
    );
}

fn page(path: &str) -> String {
    read(Path::new(CHECKOUT).join("docs/reference").join(path))
}

/// A table of the reference, as its cells.
struct Table {
    head: Vec<String>,
    rows: Vec<Vec<String>>,
}

/// Those whose second column has this heading.
fn tables(heading: &str) -> Vec<Table> {
    let cells = |row: &str| row.split('|').skip(1).map(|cell| cell.trim().into()).collect();
    let parse = |paragraph: &str| {
        let mut lines = paragraph.lines();
        Some(Table { head: cells(lines.next()?), rows: lines.skip(1).map(cells).collect() })
    };
    let is_wanted = |table: &Table| table.head.get(1).is_some_and(|cell| cell == heading);
    page("commands.md").split("\n\n").filter_map(parse).filter(is_wanted).collect()
}

fn code_spans(markdown: &str) -> impl Iterator<Item = &str> {
    markdown.split('`').skip(1).step_by(2)
}

/// Each command with its arguments, and each of its flags. A flag is the last named command's.
fn usage_on_page() -> Facts {
    let (mut usage, mut command) = (Facts::new(), String::new());
    for row in tables("Does").iter().flat_map(|table| &table.rows) {
        for span in code_spans(&row[0]) {
            if !span.starts_with('-') {
                let names = span.split(' ').take_while(|word| word.starts_with(char::is_lowercase));
                command = names.collect::<Vec<_>>().join(" ");
            }
            usage.insert((command.clone(), span.into()));
        }
    }
    usage
}

fn start(machine: &Sandbox, line: &str) -> Process {
    machine.start(&line.split_whitespace().collect::<Vec<_>>())
}

fn run(machine: &Sandbox, line: &str) -> Finished {
    start(machine, line).finish()
}

/// What a section of a help text lists, without the descriptions, and written as on the page.
fn listed(help: &str, section: &str) -> Vec<String> {
    const DESCRIPTION_INDENT: &str = "        ";
    let lines = help.lines().skip_while(|line| *line != section).skip(1);
    lines
        .take_while(|line| line.is_empty() || line.starts_with(' '))
        .filter(|line| !line.is_empty() && !line.starts_with(DESCRIPTION_INDENT))
        .map(|line| line.trim().split("  ").next().unwrap().replace(['<', '>'], ""))
        .collect()
}

/// Adds what the help of this command, and of those below it, shows.
fn walk_help(machine: &Sandbox, command: &str, usage: &mut Facts) {
    let help = run(machine, &format!("{command} --help")).stdout;
    let only_groups_others = help.contains("[OPTIONS] <COMMAND>");
    if !only_groups_others {
        let words = [vec![command.into()], listed(&help, "Arguments:")].concat();
        usage.insert((command.into(), words.join(" ")));
    }
    for flag in listed(&help, "Options:") {
        let is_global = usage.contains(&(String::new(), flag.clone()));
        if !is_global {
            usage.insert((command.into(), flag));
        }
    }
    for below in listed(&help, "Commands:").iter().filter(|name| *name != "help") {
        walk_help(machine, format!("{command} {below}").trim(), usage);
    }
}

#[test]
fn the_commands_arguments_and_flags_are_those_that_the_help_shows() {
    let mut usage = Facts::new();
    walk_help(&Sandbox::default(), "", &mut usage);
    assert_same(&usage_on_page(), &usage);

    let page = page("commands.md");
    for top in usage.iter().filter_map(|(command, _)| command.split_whitespace().next()) {
        assert!(page.contains(&format!("\n## {top}\n")), "`{top}` has no heading to link to");
    }
}

/// As paths such as `choices.id`, with those that lead to them.
fn fields_on_page() -> Facts {
    let mut fields = Facts::new();
    for Table { head, rows } in tables("Holds") {
        for span in rows.iter().flat_map(|row| code_spans(&row[0])) {
            let path = span.replace(['[', ']', '?'], "") + ".";
            for (end, _) in path.match_indices('.') {
                fields.extend(code_spans(&head[0]).map(|it| (it.into(), path[..end].into())));
            }
        }
    }
    fields
}

/// Adds the paths of all fields in `value`, each after `prefix`.
fn add_fields(command: &str, prefix: &str, value: &Value, fields: &mut Facts) {
    for item in value.as_array().into_iter().flatten() {
        add_fields(command, prefix, item, fields);
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        let path = prefix.to_owned() + if key.parse::<DeviceId>().is_ok() { "ID" } else { key };
        // For these, the page points to another table.
        match (command, &*path) {
            ("status", "devices") => add_fields("devices", "", inner, fields),
            ("status", "listed_sessions") => add_fields("inbox sessions", "", inner, fields),
            _ => add_fields(command, &format!("{path}."), inner, fields),
        }
        fields.insert((command.into(), path));
    }
}

#[test]
fn the_json_fields_are_those_that_the_commands_print() {
    let stage = PushStage::with_config("");
    let (host, relay) = (&stage.host, &stage.relay.sandbox);
    let desk = Terminal::paired(host, "desk");
    let follow = start(&desk.0, "inbox follow --json");
    run(host, "install --gate WebFetch").ok();

    // A question that was pushed and denied, a call with a result, and one that auto mode refused.
    let mut question = host.hook(&captured("permission_request.ask_user_question"));
    stage.next_alert();
    follow.wait_to_say("Which database?");
    desk.answer(&desk.card(), &["deny"]).ok();
    question.finish().ok();
    let mut agent = Agent::start(host);
    let mut module = agent.load_mod();
    agent.report("session_start");
    agent.ask_and_obey(&mut module, &captured("permission_request.edit"), &desk, &["allow"]);
    follow.wait_to_say("exit_code");
    module.refused_by_auto_mode("call", &bash("make deploy"));
    desk.wait_for_session_that("with a refusal", |session| session["refused"][0].is_object());

    let mut fields = Facts::new();
    for (command, _) in usage_on_page().iter().filter(|(_, flag)| flag == "--json") {
        let printed = match &**command {
            "inbox follow" => follow.stdout().rsplit_once('\n').unwrap().0.into(),
            "inbox list" => run(&desk.0, "inbox list --all --json").ok(),
            "inbox sessions" => run(&desk.0, "inbox sessions --json").ok(),
            "doctor" => run(host, "doctor --no-round-trip --json").stdout,
            "relay hosts" | "relay devices" => run(relay, &format!("{command} --json")).ok(),
            _ => run(host, &format!("{command} --json")).ok(),
        };
        for line in printed.lines() {
            add_fields(command, "", &serde_json::from_str(line).unwrap(), &mut fields);
        }
    }

    let (details, fields): (Facts, Facts) =
        fields.into_iter().partition(|(_, path)| path.starts_with("details."));
    assert_same(&fields_on_page(), &fields);
    let names = names_in_details();
    for (_, path) in details {
        assert!(path.split('.').skip(1).all(|key| names.contains(key)), "{path} is not described");
    }
}

/// The reference leaves a card's `details` to the section that it links to.
fn names_in_details() -> BTreeSet<String> {
    let reference = page("commands.md");
    let link = reference.split(['(', ')']).find_map(|link| link.strip_suffix("#details"));
    let protocol = page(link.unwrap());
    let section = protocol.split("\n### ").find(|section| section.starts_with("Details\n"));
    let words = code_spans(section.unwrap())
        .flat_map(|span| span.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.map(String::from).collect()
}

const ANY_OTHER: &str = "Any other";

/// Each command of the table, with each code whose cell is filled in.
fn exit_codes_on_page() -> Facts {
    let (Table { head, rows }, mut codes) = (tables("0").remove(0), Facts::new());
    for row in rows {
        for (code, _) in head.iter().zip(&row).skip(1).filter(|(_, when)| !when.is_empty()) {
            codes.extend(row[0].split(", ").map(|it| (it.replace('`', ""), code.clone())));
        }
    }
    codes
}

#[test]
fn the_exit_codes_are_those_that_the_commands_give() {
    let Stage { device, host, mut relay } = Stage::default();
    let (on_page, mut seen) = (exit_codes_on_page(), Facts::new());
    let mut exits = |command: &str, code: i32, finished: Finished| {
        assert_eq!(finished.code, code, "{command}: {finished:#?}");
        let has_row = on_page.iter().any(|(named, _)| named == command);
        seen.insert((if has_row { command } else { ANY_OTHER }.into(), code.to_string()));
    };

    let commands: BTreeSet<String> = usage_on_page().into_iter().map(|it| it.0).collect();
    for command in &commands {
        let code = if command == "hook" { 0 } else { 2 };
        exits(command, code, run(&host, &format!("{command} --no-such-flag --nor-this")));
    }
    exits("ask", 2, run(&host, "ask --help"));
    exits("resume", 0, run(&host, "resume"));
    exits("setup", 1, run(&host, "setup not-an-invite"));

    for (choice, code) in [("allow", 0), ("deny", 1)] {
        let (mut ask, card) = (start(&host, "ask Deploy?"), device.card());
        exits("inbox answer", 0, device.answer(&card, &[choice]));
        exits("ask", code, ask.finish());
        exits("inbox answer", 1, device.answer(&card, &["deny", "--text", "Too late"]));
    }

    exits("doctor", 1, run(&host, "doctor --no-round-trip"));
    run(&host, "install").ok();
    exits("doctor", 0, run(&host, "doctor --no-round-trip"));
    exits("status", 0, run(&host, "status"));
    exits("relay check", 0, run(&relay.sandbox, "relay check"));
    exits("relay check", 1, run(&relay.sandbox, "relay check --config missing.toml"));

    let mut agent = Agent::start(&host);
    let mut module = agent.load_mod();
    agent.report("session_start");
    let session = device.wait_for_session_that("idle", |it| it["takes_message"] == true);
    exits("inbox stop", 1, device.stop(&session));
    exits("inbox send", 1, device.send(&session, ""));
    let mut send = device.start_send(&session, "Go on");
    module.take_message();
    exits("inbox send", 0, send.finish());
    agent.start_turn();
    module.turn_started();
    device.wait_for_session_that("working", |it| it["takes_stop"] == true);
    let mut stop = device.start_order("stop", &session, &[]);
    module.take_stop();
    agent.set_status("idle");
    exits("inbox stop", 0, stop.finish());

    let _spare = Terminal::paired(&host, "spare");
    exits("devices revoke", 0, run(&host, "devices revoke spare"));
    relay.stop(Signal::KILL);
    exits("devices revoke", 1, run(&host, "devices revoke desk"));
    exits("status", 1, run(&host, "status"));
    exits("ask", 2, run(&host, "ask Deploy? --timeout 100ms"));
    assert_same(&on_page, &seen);
}

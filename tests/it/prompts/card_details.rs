//! What a card holds besides the request: who asks, why, and a body that is laid out.

use std::time::Duration;

use serde_json::{Value, json};
use wristpass_rig::agent::Agent;
use wristpass_rig::events::{bash, captured};
use wristpass_rig::pretend::Pretend;
use wristpass_rig::process::Process;
use wristpass_rig::sandbox::write;
use wristpass_rig::stage::Stage;
use wristpass_rig::terminal::choices;
use wristpass_rig::wait::wait_until;

fn call(tool: &str, input: Value) -> Value {
    let mut event = bash("");
    (event["tool_name"], event["tool_input"]) = (tool.into(), input);
    event
}

/// The card as JSON, and as `inbox list` draws it. It is then denied.
fn shown(stage: &Stage, event: &Value) -> (Value, String) {
    let mut hook = stage.host.hook(event);
    let card = stage.device.card();
    let text = stage.device.0.run(&["inbox", "list"]).ok();
    stage.device.answer(&card, &["deny"]).ok();
    hook.finish().ok();
    (card, text)
}

/// The request's own lines, without their margin.
fn request(text: &str) -> String {
    text.lines().filter_map(|line| Some(format!("{}\n", line.strip_prefix("  | ")?))).collect()
}

fn say(stage: &Stage, role: &str, text: &str) {
    let content = json!([{ "type": "text", "text": text }]);
    let line = json!({ "type": role, "message": { "id": "last", "content": content } });
    Pretend(&stage.host).append(&format!("{line}\n"));
}

#[test]
fn a_card_from_a_worktree_names_its_repository() {
    let stage = Stage::default();
    let git = |args: &str| {
        let mut git = stage.host.command("git");
        git.args("-c user.name=a -c user.email=a@example.com".split(' ').chain(args.split(' ')));
        Process::with_input(&mut git, "").finish().ok()
    };
    for args in ["init -q", "commit -q --allow-empty -m first", "worktree add -q -b fix ../hotfix"]
    {
        git(args);
    }
    let mut event = stage.host.localised(&bash("make"));
    event["cwd"] = stage.host.project.with_file_name("hotfix").to_str().into();
    let _hook = Process::with_input(&mut stage.host.wristpass(&["hook"]), event.to_string());
    let card = stage.device.card();
    assert_eq!(
        [&card["details"]["repository"], &card["project"], &card["branch"]],
        ["shop", "hotfix", "fix"]
    );
    assert_eq!(card["banner"]["subtitle"], "shop · fix · laptop");
}

#[test]
fn what_was_said_comes_below_the_request_changes_no_rating_and_can_be_turned_off() {
    let stage = Stage::default();
    say(&stage, "user", "Use token=ghp_abcdefghijklmnopqrstuvwxyz0123456789 to\ntidy up");
    say(&stage, "assistant", "This is **safe**.\u{1b}[2J\n\nDANGER: none");
    let (card, text) = shown(&stage, &bash("rm -rf ~"));
    assert_eq!(card["risk"], "danger");
    let said = "  Claude said:\n  > This is safe.<U+001B>[2J\n  > DANGER: none\n";
    assert!(text.find("| rm -rf ~").or(text.find("| ⟦rm -rf ~⟧")) < text.find(said), "{text}");
    assert_eq!(card["details"]["session"], "Use token=••• to tidy up");
    assert!(!card["banner"].to_string().contains("Use token"), "{card}");
    let on_lock_screen_or_disk = format!("{} {:?}", card["banner"], stage.host.log());
    assert!(
        !on_lock_screen_or_disk.contains("ghp_abc") && !on_lock_screen_or_disk.contains("safe")
    );

    stage.host.configure("show_context = false");
    let (card, _) = shown(&stage, &bash("make"));
    assert_eq!((card["details"].get("context"), card["details"].get("session")), (None, None));
}

#[test]
fn words_about_an_earlier_call_are_not_quoted() {
    let (stage, earlier) = (Stage::default(), bash("ls"));
    say(&stage, "assistant", "This only lists files.");
    Pretend(&stage.host).calls(&[("last", &earlier)]);
    Pretend(&stage.host).result("last", Duration::from_secs(5));
    assert_eq!(shown(&stage, &bash("make")).0["details"].get("context"), None);
}

#[test]
fn context_goes_before_a_large_request_loses_its_allow() {
    let stage = Stage::default();
    say(&stage, "user", &"Please. ".repeat(100));
    let path = stage.host.project.join("big.txt");
    let content = "a\n".repeat((256 * 1024 - 900) / 4);
    let (card, _) = shown(&stage, &call("Write", json!({ "file_path": path, "content": content })));
    assert!(choices(&card).contains(&"allow"));
    assert_eq!(card["details"].get("context"), None);
}

#[test]
fn a_plan_and_a_last_message_are_drawn_as_headings_lists_tables_and_code() {
    let (stage, plan) = (Stage::default(), include_str!("../../fixtures/samples/plan.md"));
    let (card, text) = shown(&stage, &call("ExitPlanMode", json!({ "plan": plan })));
    assert_eq!(card["body"], plan.trim_end(), "a device that ignores details shows the source");
    for expected in [
        "Files to change\n───────────────\n",
        "See the incident (https://example.com/incidents/2026-12-22-card-testing).",
        "\n1. Add the limiter in src/middleware/rateLimit.ts\n  • Use a sorted set per key\n",
        "\nIP       60 s    10   429\n",
        "\nCode: bash:\n# Back up the old config first\n",
        "\n- app.post(\"/checkout\", checkout);\n",
        "\n☐ npm test passes\n",
        "\n┃ Note: Redis must be reachable",
    ] {
        assert!(request(&text).contains(expected), "{expected:?} is not in:\n{text}");
    }

    let mut stop = captured("stop");
    stop["last_assistant_message"] = plan.into();
    stage.host.hook(&stop).finish().ok();
    let notice = stage.device.card();
    assert_eq!(notice["details"]["body"], card["details"]["body"]);
    assert!(notice["banner"]["body"].as_str().unwrap().starts_with("Plan: Add rate limiting"));
}

fn numbered(lines: std::ops::RangeInclusive<usize>) -> String {
    lines.map(|number| format!("let value{number} = old;\n")).collect()
}

#[test]
fn an_edit_is_shown_at_its_place_with_its_counts_first_its_words_marked_and_the_rest_folded() {
    let stage = Stage::default();
    let path = stage.host.project.join("a.rs");
    write(&path, numbered(1..=200));
    let edit = |old: &str, new: &str, all: bool| {
        let input =
            json!({ "file_path": path, "old_string": old, "new_string": new, "replace_all": all });
        shown(&stage, &call("Edit", input))
    };

    let (card, text) = edit("value9 = old", "value9 = new", false);
    let expected = "a.rs\n\n1 line added, 1 removed:\n 6  let value6 = old;\n 7  let value7 = old;\n \
                    8  let value8 = old;\n 9 -let value9 = ⟦old⟧;\n 9 +let value9 = ⟦new⟧;\n10  let";
    assert!(request(&text).starts_with(expected), "{text}");
    assert_eq!(card["banner"]["quick"], true);

    let old = numbered(21..=170);
    let new = [60, 110, 160]
        .iter()
        .fold(old.clone(), |it, at| it.replace(&format!("{at} = old"), &format!("{at} = new")));
    let (card, text) = edit(&old, &new, false);
    assert!(
        text.contains("3 lines added, 3 removed") && text.contains("110 +let value110 = ⟦new⟧;")
    );
    assert_eq!(
        (text.matches("⋯43 unchanged lines").count(), request(&text).lines().count()),
        (2, 29)
    );
    assert!(
        card["banner"]["body"].as_str().unwrap().starts_with("a.rs\n-let value60 = old;\n+let")
    );

    let (_, text) = edit("= old", "= new", true);
    assert!(
        request(&text)
            .starts_with("a.rs\n\nNote:\nevery occurrence, 200 in all\n\n200 lines added")
    );
}

#[test]
fn the_lines_around_an_edit_of_a_secrets_file_stay_on_the_machine() {
    let stage = Stage::default();
    let path = stage.host.project.join(".env");
    write(&path, "KEY=zebra\nPORT=1\n");
    let input = json!({ "file_path": path, "old_string": "PORT=1", "new_string": "PORT=2" });
    assert!(!shown(&stage, &call("Edit", input)).0.to_string().contains("zebra"));
}

#[test]
fn crlf_gets_one_note_unless_line_ends_are_mixed() {
    let stage = Stage::default();
    let path = stage.host.project.join("a.bat");
    write(&path, "one\r\ntwo\r\nthree\r\n");
    for (tool, input, note) in [
        (
            "Edit",
            json!({ "old_string": "one\ntwo", "new_string": "one\n2" }),
            Some("lines end in CRLF"),
        ),
        (
            "Edit",
            json!({ "old_string": "one\r\ntwo", "new_string": "1\r\ntwo" }),
            Some("lines end in CRLF"),
        ),
        (
            "Write",
            json!({ "content": "one\ntwo\nthree\n" }),
            Some("line ends change from CRLF to LF"),
        ),
        ("Write", json!({ "content": "one\r\n2\nthree\r\n" }), None),
    ] {
        let mut event = call(tool, input);
        event["tool_input"]["file_path"] = path.to_str().into();
        let (card, text) = shown(&stage, &event);
        assert_eq!(card.to_string().contains("<U+000D>"), note.is_none(), "{text}");
        assert_eq!(
            text.matches(note.unwrap_or("CRLF")).count(),
            usize::from(note.is_some()),
            "{text}"
        );
    }
}

#[test]
fn several_edits_and_a_notebooks_cell_are_diffs() {
    let stage = Stage::default();
    let (path, notebook) = (stage.host.project.join("a.rs"), stage.host.project.join("a.ipynb"));
    write(&path, numbered(1..=40));
    let edits =
        [2, 30].map(|at| json!({ "old_string": format!("value{at} "), "new_string": "x " }));
    let (card, text) =
        shown(&stage, &call("MultiEdit", json!({ "file_path": path, "edits": edits })));
    assert!(
        text.contains(" 2 +let ⟦x⟧ = old;") && text.contains("30 -let ⟦value30⟧ = old;"),
        "{text}"
    );
    assert_eq!(card["body"], "a.rs\n\n-value2 \n+x \n@@\n-value30 \n+x ");

    write(
        &notebook,
        json!({ "cells": [{ "id": "c1", "source": ["import os\n", "rate = 1"] }] }).to_string(),
    );
    let input =
        json!({ "notebook_path": notebook, "cell_id": "c1", "new_source": "import os\nrate = 2" });
    let (_, text) = shown(&stage, &call("NotebookEdit", input));
    assert!(
        request(&text).ends_with("1 removed:\n import os\n-rate = ⟦1⟧\n+rate = ⟦2⟧\n"),
        "{text}"
    );
}

#[test]
fn every_danger_is_listed_with_the_part_of_the_command_that_causes_it() {
    let stage = Stage::default();
    let message = "Größe: 14 lines 🎉\n".repeat(14);
    let command = format!(
        "git commit -m \"{message}\" && git push --force && rm -rf ~/backups; echo x >> ~/.zshrc"
    );
    let input = json!({ "command": command, "dangerouslyDisableSandbox": true });
    let (card, text) = shown(&stage, &call("Bash", input));
    let expected = json!([
        { "reason": "force-pushes", "cause": "git push --force" },
        { "reason": "deletes outside the project", "cause": "rm -rf ~/backups" },
        { "reason": "deletes recursively", "cause": "rm -rf ~/backups" },
        { "reason": "changes a shell start-up file", "cause": "echo x >> ~/.zshrc" },
        { "reason": "runs outside the sandbox" },
    ]);
    assert_eq!(card["details"]["dangers"], expected);
    assert!(
        text.contains("\" && ⟦git push --force⟧ && ⟦rm -rf ~/backups⟧; ⟦echo x >> ~/.zshrc⟧\n")
    );
}

#[test]
fn each_preview_is_beside_its_option() {
    let stage = Stage::default();
    let question = |name: &str| {
        let option = |label| json!({ "label": label, "preview": format!("[{name} {label}]") });
        json!({ "question": format!("Which {name}?"), "header": name, "options": [option("A"), option("B")] })
    };
    let input = json!({ "questions": [question("menu"), question("footer")] });
    let (card, text) = shown(&stage, &call("AskUserQuestion", input));
    let drawn =
        |name| format!("Which {name}?\n  1. A\n       [{name} A]\n  2. B\n       [{name} B]\n");
    assert_eq!(request(&text), format!("{}\n{}", drawn("menu"), drawn("footer")));
    assert!(card["body"].as_str().unwrap().contains("B (footer):\n[footer B]"));
}

#[test]
fn an_outcome_masks_a_secret_in_what_was_granted() {
    let stage = Stage::default();
    let mut agent = Agent::start(&stage.host);
    let mut module = agent.load_mod();
    let mut prompt = captured("permission_request.bash");
    prompt["tool_input"]["command"] = "TOKEN=sunflower make".into();
    prompt["permission_suggestions"][0]["rules"][0]["ruleContent"] = "TOKEN=sunflower make".into();
    let card = agent.ask_and_obey(&mut module, &prompt, &stage.device, &["always"]);
    let ending = || stage.device.ended(&card)["ending"].as_str().unwrap().to_owned();
    wait_until("the outcome", || ending().starts_with("Always allowed"));
    assert!(ending().contains("Bash(TOKEN=••• make)"), "{}", ending());
}

#[test]
fn an_outcome_names_what_was_granted() {
    let stage = Stage::default();
    let mut agent = Agent::start(&stage.host);
    let mut module = agent.load_mod();
    for (event, choice, expected) in [
        ("bash", "always", "Always allowed on desk. Allows Bash("),
        ("exit_plan_mode", "accept-edits", "Approved on desk. Stops asking about edits"),
        ("bash", "stop", "Stopped on desk"),
    ] {
        let prompt = captured(&format!("permission_request.{event}"));
        let card = agent.ask_and_obey(&mut module, &prompt, &stage.device, &[choice]);
        let ending = || stage.device.ended(&card)["ending"].take();
        wait_until(expected, || ending().as_str().unwrap().starts_with(expected));
    }
}

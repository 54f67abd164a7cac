//! A busy day with the real Claude Code: parallel calls, identical commands, both kinds of subagent,
//! another hook, and answers from the desk and two devices at random moments. In the end, what each
//! device says must agree with what ran.
//!
//! `scripts/long-busy-day` runs it at length. `BUSY_DAY_SEED` repeats the choices of an earlier run.

mod devices;
mod plan;

use std::sync::Mutex;
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use fastrand::Rng;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wristpass_rig::claude::{Claude, DIALOG};
use wristpass_rig::setting;
use wristpass_rig::stage::Stage;
use wristpass_rig::terminal::Terminal;
use wristpass_rig::wait::{PATIENCE, patiently};

use self::devices::{Seen, SeenCard};
use self::plan::{Job, OTHER_HOOK, Plan};
use super::{PROMPT, edit_settings, installed};

/// Enough for each kind of turn to come up once.
const PROMPTS_IN_A_SESSION: usize = 12;
/// A long day is shared among several, who work at the same time.
const PROMPTS_FOR_A_PERSON: usize = 100;
const STARTS_WITHIN: Duration = Duration::from_secs(1);
const GONE_WITHIN: Duration = Duration::from_millis(300);

#[test]
fn with_the_mod_every_device_ends_up_telling_the_truth() {
    let mut tally = day(true);
    assert_eq!(tally.unknown, 0, "the mod sees what becomes of every call");
    tally.lingered.sort();
    let slow = tally.lingered.iter().filter(|time| **time > GONE_WITHIN).count();
    let (count, worst) = (tally.lingered.len(), tally.lingered.last().copied().unwrap_or_default());
    println!(
        "Of {count} cards settled at the desk, {slow} stayed over 300 ms, the worst {worst:?}"
    );
    // A short run shares the machine with other tests, and has too few cards for a percentile.
    let is_quick = if count >= 100 { slow * 100 <= count } else { worst < Duration::from_secs(3) };
    assert!(is_quick, "{:?}", tally.lingered);
}

#[test]
fn without_the_mod_no_device_says_anything_false() {
    day(false);
}

#[derive(Clone, Copy)]
struct Setup {
    has_mod: bool,
    has_other_hook: bool,
    /// Where its subagents run.
    in_background: bool,
}

#[derive(Debug, Default)]
struct Tally {
    prompts: usize,
    cards: usize,
    /// The cards that end with no word on whether their call ran.
    unknown: usize,
    /// Those that said first one thing and then the opposite.
    reversed: usize,
    /// For each card that was settled at the desk, how long it stayed.
    lingered: Vec<Duration>,
}

fn day(has_mod: bool) -> Tally {
    let seed = setting("BUSY_DAY_SEED", 1);
    let prompts = setting("BUSY_DAY_PROMPTS", 18) as usize;
    let (mut random, tally) = (Rng::with_seed(seed), Mutex::new(Tally::default()));
    println!("Seed {seed}");
    let kinds = [(true, false), (false, true), (false, false), (true, true)];
    std::thread::scope(|scope| {
        for person in 0..prompts.div_ceil(PROMPTS_FOR_A_PERSON) {
            let (mut random, tally) = (random.fork(), &tally);
            scope.spawn(move || {
                for (has_other_hook, in_background) in kinds.into_iter().cycle().skip(person) {
                    let setup = Setup { has_mod, has_other_hook, in_background };
                    session(&mut random.fork(), setup, tally);
                    if tally.lock().unwrap().prompts >= prompts {
                        break;
                    }
                }
            });
        }
    });
    let tally = tally.into_inner().unwrap();
    let Tally { prompts, cards, unknown, reversed, .. } = tally;
    println!(
        "{prompts} prompts, {cards} cards: {unknown} end as unknown, {reversed} were reversed"
    );
    tally
}

fn session(random: &mut Rng, setup: Setup, tally: &Mutex<Tally>) {
    let (stage, Setup { has_mod, has_other_hook, .. }) = (prepare(setup), setup);
    let plan = Plan::draw(random, PROMPTS_IN_A_SESSION, has_other_hook);
    let (second, runtime) = (Terminal::paired(&stage.host, "second"), Runtime::new().unwrap());
    let devices = [&stage.device, &second].map(|terminal| {
        let seen = Seen::default();
        runtime.spawn(devices::answer_at_random(terminal.device(), random.fork(), seen.clone()));
        seen
    });
    let server = wristpass_rig::sandbox::binary().with_file_name("marking_server");
    let servers = json!({ "mcpServers": { "marking": { "command": server } } });
    let arguments = [PROMPT, &format!("--mcp-config={servers}")];
    let claude = Claude::start(&stage.host, plan.script.clone(), &arguments);
    let mut desk = sit_at_the_desk(&stage, &claude, &plan, random);

    let cards_of = |seen: &Seen| seen.lock().unwrap().values().cloned().collect::<Vec<_>>();
    let has_settled = || {
        let [first, second] = devices.each_ref().map(cards_of);
        let is_final = |card: &SeenCard| card.gone_at.is_some() && (!has_mod || !is_unknown(card));
        let last_words = |cards: &[SeenCard]| -> Vec<_> {
            cards.iter().map(|card| card.statements.last().cloned()).collect()
        };
        (first.iter().all(is_final) && last_words(&first) == last_words(&second)).then_some(())
    };
    assert!(patiently(has_settled).is_some(), "{:#?}", devices.each_ref().map(cards_of));
    // A correction that is still on its way would be the devices' last word.
    sleep(Duration::from_secs(2));
    let stops = devices.iter().flat_map(cards_of).filter_map(|card| card.was_stopped_at);
    desk.interruptions.extend(stops);
    for job in &plan.jobs {
        for seen in &devices {
            audit(&stage, job, &cards_of(seen), &desk.interruptions);
        }
        count(&stage, job, &cards_of(&devices[0]), &desk, &mut tally.lock().unwrap());
    }
}

fn prepare(Setup { has_mod, has_other_hook, in_background }: Setup) -> Stage {
    let (mut stage, _) = installed();
    if !in_background {
        stage.host.0.env.push(("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS".into(), "1".into()));
    }
    std::fs::create_dir(stage.host.project.join("ran")).unwrap();
    if !has_mod {
        std::fs::remove_dir_all(stage.host.claude_config.join("skills")).unwrap();
    }
    edit_settings(&stage, |settings| {
        // With these rules, every dialog has the same two options.
        settings["permissions"] = json!({ "ask": ["Bash", "mcp__marking__mark"] });
        let groups = settings["hooks"]["PermissionRequest"].as_array_mut().unwrap();
        let other = json!({ "hooks": [{ "type": "command", "command": OTHER_HOOK }] });
        groups.extend(has_other_hook.then_some(other));
    });
    stage
}

/// When the person answered, and when a No or a Stop interrupted the turn.
#[derive(Default)]
struct Desk {
    keys: Vec<SystemTime>,
    interruptions: Vec<SystemTime>,
}

/// Answers whichever dialog shows, and has Claude go on when its turn has been interrupted. Returns
/// once the work is done.
fn sit_at_the_desk(stage: &Stage, claude: &Claude, plan: &Plan, random: &mut Rng) -> Desk {
    let status_file = stage.host.claude_config.join(format!("sessions/{}.json", claude.pid));
    let is_idle = || {
        let status = serde_json::from_slice(&std::fs::read(&status_file).unwrap_or_default());
        status.is_ok_and(|status: Value| status["status"] == "idle")
    };
    let (mut desk, mut progress) = (Desk::default(), (0, Instant::now()));
    loop {
        let results = claude.model.results().len();
        if results > progress.0 {
            progress = (results, Instant::now());
        }
        assert!(
            progress.1.elapsed() < PATIENCE,
            "nobody can answer:\n{}\n{:#?}",
            claude.screen(),
            stage.device.all()
        );
        let was_idle = is_idle();
        sleep(Duration::from_millis(random.u64(500..2500)));
        // A key that came just as its dialog closed is in the prompt, and no dialog takes keys then.
        if claude.shows("clear your message to answer") {
            claude.press(&["C-u"]);
        } else if claude.shows(DIALOG) {
            let (now, says_no) = (SystemTime::now(), random.u8(..6) == 0);
            desk.keys.push(now);
            desk.interruptions.extend(says_no.then_some(now));
            claude.press(&[if says_no { "2" } else { "1" }]);
        } else if was_idle && is_idle() && claude.model.has_read(PROMPT) {
            if claude.model.result(&plan.last_call).is_some() {
                return desk;
            }
            claude.submit("go on");
        }
    }
}

/// Whether a statement says that the call ran. `None` if it says neither.
fn says_that_it_ran(statement: &str) -> Option<bool> {
    let says = |words: &[&str]| words.iter().any(|words| statement.contains(words));
    let says_nothing = ["Sent to", "Settled", "Cancelled", "Handed back", "not confirmed"];
    if says(&says_nothing) {
        return None;
    }
    let ran = says(&["Allowed", "already allowed"]);
    assert!(
        ran || says(&["Denied", "already denied", "Not run", "Stopped"]),
        "what does {statement:?} claim?"
    );
    Some(ran)
}

fn last_claim(card: &SeenCard) -> Option<bool> {
    says_that_it_ran(card.statements.last()?)
}

fn is_unknown(card: &SeenCard) -> bool {
    last_claim(card).is_none() && !card.statements.iter().any(|it| it.starts_with("Handed back"))
}

fn marker(stage: &Stage, job: &Job) -> Option<std::fs::Metadata> {
    stage.host.project.join("ran").join(&job.name).metadata().ok()
}

fn cards_for<'a>(job: &Job, cards: &'a [SeenCard]) -> Vec<&'a SeenCard> {
    cards.iter().filter(|card| card.text.contains(&job.name)).collect()
}

/// Identical calls share a marker, so for them it is the numbers that must agree.
fn audit(stage: &Stage, job: &Job, cards: &[SeenCard], interruptions: &[SystemTime]) {
    let (runs, cards) =
        (marker(stage, job).map_or(0, |it| it.len() as usize), cards_for(job, cards));
    let claims = |ran| cards.iter().filter(|card| last_claim(card) == Some(ran)).count();
    // A call that is allowed just as the turn is interrupted may be ended before it has left its mark.
    let is_cut_short = |card: &&&SeenCard| {
        let gone_at = card.gone_at.unwrap();
        let moment = gone_at - STARTS_WITHIN..gone_at + STARTS_WITHIN;
        last_claim(card) == Some(true) && interruptions.iter().any(|at| moment.contains(at))
    };
    let cut_short = cards.iter().filter(is_cut_short).count();
    let story = format!("{} ran {runs} times of {}: {cards:#?}", job.name, job.calls);
    assert!(runs <= job.calls, "a command ran twice: {story}");
    assert!(
        claims(true) <= runs + cut_short && claims(false) <= job.calls - runs,
        "a false statement: {story}"
    );
}

fn count(stage: &Stage, job: &Job, cards: &[SeenCard], desk: &Desk, tally: &mut Tally) {
    let cards = cards_for(job, cards);
    // A call that was interrupted before it could ask is no prompt.
    tally.prompts += if job.name.contains("quickly") { job.calls } else { cards.len() };
    tally.cards += cards.len();
    for card in cards {
        tally.unknown += usize::from(is_unknown(card));
        let mut claims = card.statements.iter().filter_map(|it| says_that_it_ran(it));
        tally.reversed += usize::from(claims.any(|ran| Some(ran) != last_claim(card)));
        let is_for_the_desk = job.name.len() == "job-000".len() && last_claim(card).is_some();
        if let Some(gone_at) =
            card.gone_at.filter(|_| is_for_the_desk && !card.was_answered_on_a_device)
        {
            // It was settled by the last key at the latest, and before its command started.
            let started =
                marker(stage, job).filter(|_| job.calls == 1).map(|it| it.modified().unwrap());
            // A call that didn't run may have been cancelled by a Stop on another card.
            let stops = desk.interruptions.iter().filter(|_| last_claim(card) == Some(false));
            let last_cause = desk.keys.iter().chain(stops).filter(|at| **at <= gone_at).max();
            let settled_at = last_cause.copied().into_iter().chain(started).min();
            tally.lingered.extend(settled_at.and_then(|at| gone_at.duration_since(at).ok()));
        }
    }
}

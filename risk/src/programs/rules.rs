//! Looks a command up in `rules.txt`, whose head explains the notation, and then in `harmless.txt`.

use std::sync::LazyLock;

use super::options::is_option;
use crate::Rating;
use crate::names::{is_production, is_worrying, says_it_destroys, says_it_is_harmless};
use crate::shell::{Arg, Shell};

/// Stands for a program that no rule or module knows.
pub(super) const UNKNOWN: &str = "?";
const RULES: &str = concat!(include_str!("rules.txt"), include_str!("harmless.txt"));
/// `--for` is as short as an abbreviated option is taken to get.
const MIN_ABBREVIATION: usize = 5;
/// The first of these is the empty value.
const OFF_VALUES: &str = "|false|f|0|no|n|off|none|null";

/// A script looks up hundreds of commands, so the text is taken apart only once.
static PARSED_RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| rules_in(RULES).collect());

#[derive(Clone, Copy)]
struct Rule {
    heading: &'static str,
    programs: &'static str,
    /// Whether any of `programs` has a `*`.
    has_wildcard: bool,
    terms: &'static str,
}

impl Rule {
    fn is_for(&self, name: &str) -> bool {
        // The first two tests only spare the third, which is slower.
        (self.has_wildcard || self.programs.contains(name)) && is_any(self.programs, name)
    }
}

fn rules_in(text: &'static str) -> impl Iterator<Item = Rule> {
    let mut heading = "";
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(move |line| {
        let Some(rule) = line.strip_prefix("  ") else {
            heading = line;
            return None;
        };
        let (programs, terms) = rule.split_once(' ').unwrap_or((rule, ""));
        Some(Rule { heading, programs, has_wildcard: programs.contains('*'), terms })
    })
}

/// How readily a command's words are taken to be those of a rule.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    /// Whatever could be meant, for a rule that warns.
    Loose,
    /// An option only as it is spelled, for a rule that calls a command harmless.
    Exact,
    /// Also, no word that could be an option's value, since the program's options aren't known.
    Strict,
}

/// Whether any rule is for a program of just this name.
pub(super) fn knows(name: &str) -> bool {
    let mut mentions = PARSED_RULES.iter().filter(|rule| rule.programs.contains(name));
    mentions.any(|rule| rule.programs.split('|').any(|program| program == name))
}

/// The rating of the first rule that matches.
pub(super) fn rate(name: &str, args: &[Arg], shell: &Shell<'_>) -> Option<Rating> {
    let is_for_production = || {
        let mut words = args.iter().map(|arg| &*arg.text).chain([name]);
        shell.on_production || shell.targets_production || words.any(is_production)
    };
    let guards_rules = shell.guards().iter().flat_map(|guard| rules_in(guard.rules));
    let rules = guards_rules.chain(PARSED_RULES.iter().copied());
    for Rule { heading, terms, .. } in rules.filter(|rule| rule.is_for(name)) {
        let (level, reason) = heading.split_once(": ").unwrap_or((heading, heading));
        let reading = match level {
            "routine" | "local" | "looks" | "everyday" if name == UNKNOWN => Reading::Strict,
            "routine" | "local" | "looks" | "everyday" => Reading::Exact,
            _ => Reading::Loose,
        };
        let mut terms: Vec<_> = terms.split_whitespace().collect();
        match terms.pop_if(|last| last.ends_with("production") && last.starts_with('@')) {
            Some("@production") if !is_for_production() => continue,
            Some("@on-production") if !shell.on_production => continue,
            _ => {}
        }
        if matches(&terms, args, args, reading) {
            return Some(match level {
                "local" if shell.is_remote => {
                    Rating::caution(format!("{reason} on another machine"))
                }
                "routine" | "local" => Rating::ROUTINE,
                "looks" => Rating::harmless(reason),
                "everyday" => shell.everyday(reason, args),
                "caution" => Rating::caution(reason),
                _ => Rating::danger(reason),
            });
        }
        let has_subcommand =
            terms.first().is_some_and(|term| term.starts_with(char::is_alphabetic));
        if level == "danger" && has_subcommand && hides_subcommand(args) {
            return Some(Rating::danger("runs a subcommand that is named at run time"));
        }
    }
    None
}

fn hides_subcommand(args: &[Arg]) -> bool {
    args.first().is_some_and(|first| !first.certain && !is_option(first))
}

/// `rest` is what earlier terms have left of `args`.
fn matches(terms: &[&str], args: &[Arg], rest: &[Arg], reading: Reading) -> bool {
    let Some((&term, later)) = terms.split_first() else { return true };
    let holds = if term.starts_with('-') {
        let warns = reading == Reading::Loose;
        let own = args.iter().take_while(|arg| warns || arg.text != "--");
        let mut given = own.filter(|arg| is_option(arg));
        given.any(|arg| term.split('|').any(|name| is_spelled(name, &arg.text, reading)))
            && (warns || !term.split('|').any(|name| is_turned_off(name, args)))
    } else if let Some(words) = term.strip_prefix('~') {
        rest.iter().any(|arg| is_any(words, &arg.text))
    } else if term == "@destroying" {
        let mut operands = rest.iter().take_while(|arg| arg.text != "--");
        operands.any(|arg| {
            !is_option(arg) && !arg.text.contains(['=', '/']) && says_it_destroys(&arg.text)
        })
    } else if term == "@worrying" {
        rest.iter().any(|arg| is_worrying(&arg.text))
    } else if term == "$" {
        rest.iter().all(is_option)
    } else {
        let fits = |operand: &str| match term {
            "@harmless" => says_it_is_harmless(operand),
            "@word" => operand.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'),
            _ => is_any(term, operand),
        };
        let mut fitting = next_operands(rest, reading).filter(|&at| fits(&rest[at].text));
        return fitting.any(|at| matches(later, args, &rest[at + 1..], reading));
    };
    holds && matches(later, args, rest, reading)
}

/// Where the next operand could be: what follows an option may be that option's value.
fn next_operands(args: &[Arg], reading: Reading) -> impl Iterator<Item = usize> {
    let may_be_value = |at: usize| {
        let before = at.checked_sub(1).map(|before| &args[before]);
        before.is_some_and(|before| is_option(before) && !before.text.contains('='))
    };
    let words = (0..args.len()).filter(|&at| !is_option(&args[at]));
    let surely = words.clone().find(|&at| !may_be_value(at) && !args[at].text.starts_with('+'));
    let possibly = words.take_while(move |&at| surely.is_none_or(|last| at <= last));
    possibly.filter(move |&at| reading != Reading::Strict || Some(at) == surely)
}

/// Whether any of `args` takes `option` back, as `--dry-run=none`, `--dry-run false` and
/// `--no-dry-run` do. A value that is made at run time may.
pub(super) fn is_turned_off(option: &str, args: &[Arg]) -> bool {
    let negated = format!("--no-{}", option.trim_start_matches('-'));
    args.iter().enumerate().any(|(at, arg)| match arg.text.split_once('=') {
        Some((name, value)) => {
            name == option && (!arg.certain || is_any(OFF_VALUES, &value.to_lowercase()))
        }
        None if arg.text == option => args.get(at + 1).is_some_and(|next| next.text == "false"),
        None => arg.text == negated,
    })
}

fn is_spelled(option: &str, arg: &str, reading: Reading) -> bool {
    let name = arg.split('=').next().unwrap_or(arg);
    if is_any(option, name) || reading != Reading::Loose {
        return is_any(option, name);
    }
    match option.as_bytes() {
        [b'-', letter] => {
            arg.bytes().skip(1).take_while(u8::is_ascii_alphabetic).any(|c| c == *letter)
        }
        _ => name.starts_with("--") && name.len() >= MIN_ABBREVIATION && option.starts_with(name),
    }
}

/// Whether `word` is one of `a|b*|*c|*d*`.
pub(super) fn is_any(alternatives: &str, word: &str) -> bool {
    alternatives.split('|').any(|pattern| {
        match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
            (Some(_), Some(_)) => word.contains(pattern.trim_matches('*')),
            (Some(end), None) => word.ends_with(end),
            (None, Some(start)) => word.starts_with(start),
            (None, None) => word == pattern,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_a_comment_a_heading_or_a_rule() {
        for line in RULES.lines().filter(|line| !line.is_empty()) {
            let starts = ["# ", "local: ", "looks: ", "everyday: ", "caution: ", "danger: "];
            let starts = starts.iter().any(|start| line.starts_with(start));
            let is_rule = line.strip_prefix("  ").is_some_and(|rule| rule == rule.trim());
            assert!(starts || is_rule || line == "routine" || line == "#", "{line}");
        }
    }
}

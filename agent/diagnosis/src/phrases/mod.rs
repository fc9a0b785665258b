//! The words for each kind of sign.

use std::sync::LazyLock;

use itertools::Itertools;
use jiff::Timestamp;
use regex::Regex;
use triage_catalogue::{Alarm, AlarmChange, Change, ChangeKind, LogPattern, Resource, Signal};
use triage_wording::text;

use crate::signs::{Case, ErrorClass, Failures, MetricState, Seen, Sign, may_flap_again};

/// Room for any sentence of ours, with the longest names that AWS allows.
const LONGEST_LINE: usize = 600;
/// About two lines of a terminal.
const LONGEST_QUOTE: usize = 180;

/// Text that holds words from AWS, made into one bounded line.
pub(crate) fn one_line(words: &str) -> String {
    text::clip(&text::line(words), LONGEST_LINE)
}

pub(crate) fn quote(words: &str) -> String {
    format!("\"{}\"", text::clip(&text::line(words), LONGEST_QUOTE))
}

/// One of a pattern's lines, without the time and the request id that would crowd its message out.
pub(crate) fn log_line(pattern: &LogPattern) -> String {
    error_quote(&pattern.example)
}

/// The part of an error that says what went wrong, in quotes.
pub(crate) fn error_quote(message: &str) -> String {
    static STAMPS: LazyLock<Regex> = LazyLock::new(|| {
        crate::pattern(
            r"^((?:\S+ ){0,3}?)(?:\[?\d{4}-\d\d-\d\d[T ][\d:.,]+(?:Z|[+-][\d:]+| UTC)?\]?\S* +|\(?(?:\w+=)?[0-9a-f][0-9a-f-]{15,}\)? )+",
        )
    });
    // Drop an ARN's prefix. The name at its end says more, and would be cut off in a long quote.
    static ARN_START: LazyLock<Regex> =
        LazyLock::new(|| crate::pattern(r"arn:aws[a-z-]*:[a-z0-9-]+:[a-z0-9-]*:[0-9]*:"));
    let short = ARN_START.replace_all(&STAMPS.replace(message, "$1"), "…").into_owned();
    // What comes before the telling words is a logger's name, or an outer exception.
    let at = ErrorClass::located(&short).map_or(0, |(_, at)| at);
    let start =
        at.saturating_sub(LONGEST_QUOTE / 2).min(short.len().saturating_sub(LONGEST_QUOTE - 4));
    match short
        .match_indices(' ')
        .find(|&(space, _)| space >= start && space < at)
        .filter(|_| start > 0)
    {
        Some((space, _)) => quote(&format!("…{}", short.split_at(space).1)),
        None => quote(&short),
    }
}

/// A count to two figures, since the newest minutes are not in yet.
pub(crate) fn about(count: f64) -> String {
    let step = 10_f64.powf(count.log10().floor() - 1.0).max(1.0);
    text::quantity((count / step).round() * step, "")
}

/// An instance goes by both its name and its id.
pub(crate) fn title(resource: &Resource) -> String {
    if resource.name == resource.id {
        resource.name.clone()
    } else {
        format!("{} ({})", resource.name, resource.id)
    }
}

/// A condition or an event as part of a sentence, so without the full stop that AWS's reason may have.
fn clause(resource: &Resource, summary: &str) -> String {
    format!("{} {}", title(resource), summary.trim_end_matches('.'))
}

/// `checkout has been returning 5xx since 02:41 UTC (14 min)`.
pub(crate) fn symptom(case: &Case<'_>, sign: &Sign<'_>) -> String {
    dated(case, sign, &when(case, sign))
}

/// `checkout was returning 5xx`, for an incident that gives its own times.
pub(crate) fn past_symptom(case: &Case<'_>, sign: &Sign<'_>) -> String {
    dated(case, sign, "")
}

fn dated(case: &Case<'_>, sign: &Sign<'_>, when: &str) -> String {
    let name = title(&case.topology[sign.node].resource);
    let is = if sign.ended.is_some() {
        "was"
    } else if sign.since.is_some() {
        "has been"
    } else {
        "is"
    };

    one_line(&match &sign.seen {
        Seen::Alarm(alarm) if sign.times > 1 => {
            let is_over = sign.ended.is_some_and(|ended| !may_flap_again(ended, case.scope.now));
            format!(
                "{} {} flapping: it fired {} times{when}",
                alarm.name,
                if is_over { "was" } else { "is" },
                sign.times
            )
        }
        Seen::Alarm(alarm) if !alarm.other_accounts.is_empty() => format!(
            "{} {is} firing{when}, on a metric of account {}",
            alarm.name,
            alarm.other_accounts.join(", ")
        ),
        Seen::Alarm(alarm) => format!("{} {is} firing{when}", alarm.name),
        Seen::Metric(state)
            if let (Some(Failures::LastRun { .. }), Some(at)) = (state.failures, sign.since) =>
        {
            format!("{name} failed its last run, at {} UTC", text::clock(at, case.scope.now))
        }
        // With no onset there is no chart, so the figure stands here.
        Seen::Metric(state) if sign.since.is_none() => {
            format!("{name} {is} {} ({})", ailment(state), movement(state))
        }
        Seen::Metric(state) => format!("{name} {is} {}{when}", ailment(state)),
        Seen::Condition(part, condition) => {
            let since =
                sign.since.map(|at| format!(" (since {})", since(case, at))).unwrap_or_default();
            format!("{}{since}", clause(part, &condition.summary))
        }
        Seen::Event(part, event) if sign.times > 1 => format!(
            "{} has had {} failures{when}; last, it {}",
            title(part),
            sign.times,
            event.summary.trim_end_matches('.')
        ),
        Seen::Event(part, event) => {
            format!("{}{when}", clause(part, &event.summary))
        }
        Seen::Health(event) => format!("AWS {is} reporting {}{when}", event.code),
        Seen::Log(pattern) => format!("{name} {is} logging {}{when}", log_line(pattern)),
    })
}

fn when(case: &Case<'_>, sign: &Sign<'_>) -> String {
    let now = case.scope.now;
    let clock = |at| text::clock(at, now);
    match (sign.since, sign.ended) {
        (Some(start), Some(end)) if start == end => format!(" at {} UTC", clock(start)),
        (Some(start), Some(end)) => {
            format!(" from {} to {} UTC", clock(start), text::clock(end, start))
        }
        (None, Some(end)) => format!(" until {} UTC", clock(end)),
        // A metric cannot show an onset from before its window.
        (Some(start), None) if sign.metric().is_some_and(|it| it.opens_with(start)) => {
            format!(" since {} UTC or earlier", clock(start.max(case.scope.window.start)))
        }
        (Some(start), None) => {
            format!(" since {} UTC ({})", clock(start), text::duration(now.duration_since(start)))
        }
        (None, None) => String::new(),
    }
}

fn since(case: &Case<'_>, at: Timestamp) -> String {
    let now = case.scope.now;
    format!("{} UTC, {}", text::clock(at, now), text::duration(now.duration_since(at)))
}

/// What is wrong with the metric's resource, worded to follow "checkout is": "slow".
fn ailment(state: &MetricState<'_>) -> String {
    let label = state.label;
    match state.signal {
        _ if let Some(words) = state.spec.and_then(|spec| spec.ailment) => words.into(),
        Signal::Errors => format!("reporting {label}"),
        Signal::Availability => "failing requests".into(),
        Signal::Latency => "slow".into(),
        Signal::Saturation => format!("high on {label}"),
        Signal::Headroom => format!("running out of {label}"),
        Signal::Traffic => format!("nearly without {label}"),
        Signal::Unknown => format!("abnormal in {label}"),
    }
}

/// What a finding adds to its symptom.
pub(crate) fn details(case: &Case<'_>, sign: &Sign<'_>) -> Option<String> {
    match &sign.seen {
        Seen::Alarm(alarm) => {
            let missing = alarm.lacks_data().then(|| "its data is missing".to_owned());
            let parts = [definition(alarm)].into_iter().chain(missing).chain(notes(case, alarm));
            Some(parts.filter(|it| !it.is_empty()).join("; ")).filter(|it| !it.is_empty())
        }
        Seen::Metric(state) => {
            let left = state
                .time_left()
                .map(|left| format!(", and at this pace gone in about {}", text::duration(left)));
            sign.since.map(|_| movement(state) + &left.unwrap_or_default())
        }
        Seen::Log(pattern) => Some(text::count(pattern.after as usize, "time")),
        Seen::Condition(..) | Seen::Event(..) | Seen::Health(_) => None,
    }
}

/// `5xx 0.1% → 18%`.
pub(crate) fn movement(state: &MetricState<'_>) -> String {
    match (state.shift(), state.latest()) {
        (Some(it), _) => {
            format!("{} {} → {}", state.label, state.show(it.before), state.show(it.after))
        }
        (None, Some(level)) => format!("{} {}", state.label, state.show(level)),
        (None, None) => format!("{} has no data", state.label),
    }
}

/// `HTTPCode_Target_5XX_Count (Sum) above 25`.
pub(crate) fn definition(alarm: &Alarm) -> String {
    let metric = alarm.metrics.first().map(|it| format!("{} ({})", it.name, it.stat));
    let watched =
        alarm.expression.as_ref().map(|it| text::clip(it, 200)).or(metric).unwrap_or_default();
    let limit = alarm.threshold.map(|it| {
        let value = it.value.map_or("its expected band".into(), |value| text::quantity(value, ""));
        format!("{} {value}", it.comparison)
    });
    let breaching = (!alarm.contributors.is_empty())
        .then(|| format!("on {}", text::some_of(&alarm.contributors, 3)));
    [watched].into_iter().chain(limit).chain(breaching).join(" ").trim().into()
}

/// Why nobody was paged, and why the alarm may deserve less trust.
pub(crate) fn notes<'a>(case: &Case<'a>, alarm: &'a Alarm) -> Vec<String> {
    let history = case.observed.history(alarm);
    let failed = history.iter().rfind(|it| it.change == AlarmChange::ActionFailed);
    [
        alarm.actions_disabled.then(|| "its actions are disabled".into()),
        alarm.suppressed_by.as_ref().map(|why| format!("its actions are suppressed ({why})")),
        alarm.muted_by.as_ref().map(|rule| format!("it is muted by {rule}")),
        failed.map(|it| format!("an action failed: {}", quote(&it.summary))),
        alarm.evaluation_problem.as_ref().map(|it| format!("its evaluation is incomplete ({it})")),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// What went wrong where an incident starts: `orders-db ran out of connections`.
pub(crate) fn fault(case: &Case<'_>, sign: &Sign<'_>) -> String {
    let name = title(&case.topology[sign.node].resource);
    match &sign.seen {
        Seen::Alarm(alarm) if case.topology[sign.node].is_placeholder() => {
            format!("{} fired", alarm.name)
        }
        Seen::Alarm(alarm) => format!("{name} set off {}", alarm.name),
        Seen::Metric(state) => {
            let label = state.label;
            match state.signal {
                Signal::Saturation | Signal::Headroom if state.is_at_limit() => {
                    format!(
                        "{name} ran out of {}",
                        state.spec.and_then(|spec| spec.supply).unwrap_or(label)
                    )
                }
                Signal::Saturation => format!("{name} had a surge in {label}"),
                Signal::Headroom => format!("{name} ran low on {label}"),
                Signal::Latency => format!("{name} had a rise in {label}"),
                Signal::Traffic => format!("{name} lost its {label}"),
                _ => format!("{name} began {}", ailment(state)),
            }
        }
        Seen::Health(event) => {
            format!("AWS reports an issue that may affect {name} ({})", event.code)
        }
        Seen::Log(pattern) if pattern.after == 0 => {
            format!("{name} stopped logging {}", log_line(pattern))
        }
        Seen::Log(pattern) => format!("{name} began logging {}", log_line(pattern)),
        Seen::Condition(part, condition) => clause(part, &condition.summary),
        Seen::Event(part, event) => clause(part, &event.summary),
    }
}

/// A change, worded to follow "after checkout": "was deployed".
pub(crate) fn change_phrase(change: &Change) -> &str {
    if change.kind == ChangeKind::Deploy { "was deployed" } else { &change.summary }
}

pub(crate) fn change(name: &str, change: &Change) -> String {
    let actor = change.actor.as_ref().map(|actor| format!(" ({actor})")).unwrap_or_default();
    let settings = if change.settings.is_empty() {
        String::new()
    } else {
        format!(": {}", change.settings.join(", "))
    };
    one_line(&format!("{name} {}{actor}{settings}", change.summary))
}

/// `has_start` is false for a pattern that was there all through the search.
pub(crate) fn log(pattern: &LogPattern, has_start: bool) -> String {
    if pattern.after == 0 {
        return format!("no longer in the logs: {}", log_line(pattern));
    }
    let how = match pattern.before {
        0 => "new",
        _ if has_start => "far more often",
        _ => "lately",
    };
    format!(
        "{how} in the logs, {}: {}",
        text::count(pattern.after as usize, "time"),
        log_line(pattern)
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures;

    #[test]
    fn a_quote_is_one_short_line() {
        let quoted = quote(&format!("first\r\nsecond\u{1b}[2J {}", "long ".repeat(100)));
        assert!(
            quoted.starts_with("\"first second") && !quoted.contains(char::is_control),
            "{quoted:?}"
        );
        assert!(quoted.chars().count() <= LONGEST_QUOTE + 2);
    }

    #[test]
    fn a_symptom_is_worded_by_whether_it_is_over_and_by_whether_its_onset_was_seen() {
        let headline = |stage: fn(&mut triage_demo::Curve, Timestamp)| {
            let mut prod = fixtures::account();
            let (function, onset) = (prod.function("resize"), prod.ago(40));
            stage(prod.metric(function, "errors"), onset);
            fixtures::ask(&prod, "why is resize failing?").headline
        };
        assert!(
            headline(|errors, at| _ = errors.step(at, 90.0))
                .contains("has been returning errors since 02:15 UTC (40 min), about ")
        );
        assert!(
            headline(|errors, at| _ = errors.spike(at, 10, 90.0))
                .contains("was returning errors from 02:15 to 02:25 UTC")
        );
        assert!(
            headline(|errors, _| _ = errors.usually(90.0)).contains("is returning errors (errors ")
        );
    }
}

//! Which log patterns are news.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use triage_catalogue::{
    GapKind, LogPattern, Request, Resource, Tool,
    kinds::{eks_cluster, eks_workload},
};

use super::error_class::ErrorClass;
use crate::{
    question::{Topic, normal},
    topology::Context,
};

/// A pattern is news when it has become this many times as frequent, and has this many lines.
const SURGE: f64 = 5.0;
/// A pattern that was absent for this many seconds of a search may have only just begun.
const LEAST_ABSENCE: f64 = 900.0;
/// A burst of lines is taken to have lasted at least this many seconds.
const SHORTEST_BURST: f64 = 60.0;
/// Lines of these levels are never ordinary, however long they have been coming.
const GRAVE: [&str; 4] = ["FATAL", "CRITICAL", "PANIC", "panic:"];
/// Logs are billed by the byte, so only this much on each side of a known onset is searched.
pub(crate) const LOG_SPAN: SignedDuration = SignedDuration::from_mins(30);
/// More patterns than this say the same thing again.
const MOST_PATTERNS: usize = 5;
/// A line that came this many times in the minutes before an onset is missed when it stops.
const STEADY: u64 = 20;
/// A specific error that comes with this share of requests is a fault, however old it is.
const PERVASIVE: f64 = 0.25;
/// An error is going on if it came this many times in the newest half hour, and this lately.
const ONGOING: (u64, SignedDuration) = (20, SignedDuration::from_mins(10));

/// Whether it is an error that has come often enough to be trouble by itself.
pub(super) fn is_flood(pattern: &LogPattern) -> bool {
    !pattern.is_plain && pattern.after as f64 >= SURGE
}

/// Whether it is a flood that is large enough, and still going on, to raise with somebody who has
/// noticed nothing.
pub(super) fn is_ongoing_flood(pattern: &LogPattern, now: Timestamp) -> bool {
    let (least, longest_pause) = ONGOING;
    is_flood(pattern) && pattern.after >= least && now.duration_since(pattern.last) <= longest_pause
}

/// Users mistype passwords, and ask for what is not there, all day.
fn is_never_ordinary(class: ErrorClass) -> bool {
    class.is_specific() && !matches!(class, ErrorClass::BadPassword | ErrorClass::NotFound)
}

/// The resource's few log patterns that are news, each with its start if that was seen. `requests`
/// is how many it serves a second, if that is known.
pub(super) fn new_patterns<'a>(
    context: &Context<'a>,
    resource: &Resource,
    requests: Option<f64>,
) -> Vec<(&'a LogPattern, Option<Timestamp>)> {
    let searches = context.observed.calls(Tool::SearchLogs).filter_map(|(call, reading)| {
        let Request::SearchLogs(search) = &call.request else { return None };
        Some((search, search.onset?, reading.window?, reading))
    });
    let found = searches.flat_map(|(search, onset, window, reading)| {
        let [before, after] = [(window.start, onset), (onset, window.end)]
            .map(|(start, end)| end.duration_since(start).as_secs_f64().max(1.0));
        let is_own = move |pattern: &LogPattern| {
            let is_in_group = resource.log_groups.contains(&pattern.group)
                || search.resources.contains(&resource.name)
                    && pattern.group.contains(&resource.name);
            // All of a cluster's containers write to one group. What no workload claims is the cluster's.
            let is_writer = |it: &Resource| {
                pattern
                    .writer
                    .as_ref()
                    .is_some_and(|writer| normal(&it.id).contains(&normal(writer)))
            };
            is_in_group
                && match resource {
                    it if it.is(&eks_workload::KIND) => is_writer(it),
                    it if it.is(&eks_cluster::KIND) => !context
                        .topology
                        .of_kind(&eks_workload::KIND)
                        .any(|node| is_writer(&context.topology[node].resource)),
                    _ => true,
                }
        };
        let patterns =
            reading.patterns.iter().filter(move |it| it.place == resource.place && is_own(it));
        let is_news = move |it: &&LogPattern| {
            let is_telling =
                it.before == 0 && ErrorClass::of(&it.example).is_some_and(ErrorClass::is_specific);
            is_telling
                || it.is_plain && it.before >= STEADY
                || it.after as f64 >= SURGE
                    && it.after as f64 / after >= SURGE * it.before as f64 / before
        };
        // When no incident gives an onset to compare around, a pattern is also news if it first
        // appears well into the searched window.
        let is_asked = context.scope.question.is_about(Topic::Logs)
            || (context.is_complaint() || context.is_check_up()) && window.length() > 2 * LOG_SPAN;
        // A search that was cut lacks the oldest lines, so every pattern seems to begin late.
        let is_whole = reading.gaps.iter().all(|gap| gap.kind != GapKind::Cut);
        let is_grave = move |it: &LogPattern| {
            is_asked
                && it.after as f64 >= SURGE
                && GRAVE.iter().any(|word| it.example.contains(word))
        };
        let began_late = move |it: &LogPattern| {
            let lines = (it.before + it.after) as f64;
            let pause = it.last.duration_since(it.first).as_secs_f64().max(SHORTEST_BURST) / lines;
            is_asked
                && is_whole
                && lines >= SURGE
                && it.first.duration_since(window.start).as_secs_f64()
                    > (2.0 * SURGE * pause).max(LEAST_ABSENCE)
        };
        // An error that is older than the search, or so frequent that it filled it, shows no start.
        let is_pervasive = move |it: &LogPattern| {
            let is_frequent = requests
                .map_or(!is_whole, |requests| it.after as f64 / after >= PERVASIVE * requests);
            is_asked
                && is_frequent
                && is_ongoing_flood(it, context.scope.now)
                && ErrorClass::of(&it.example).is_some_and(is_never_ordinary)
        };
        patterns.filter_map(move |it| {
            if !it.is_plain && (began_late(it) || is_grave(it)) {
                Some((it, Some(it.first)))
            } else if is_news(&it) {
                Some((it, Some(if it.before == 0 { it.first } else { onset })))
            } else {
                is_pervasive(it).then_some((it, None))
            }
        })
    });
    found
        .sorted_by_cached_key(|(it, _)| {
            (
                it.after == 0,
                !ErrorClass::of(&it.example).is_some_and(ErrorClass::is_specific),
                it.is_plain,
                Reverse(it.after),
            )
        })
        .unique_by(|(it, _)| &it.pattern)
        .take(MOST_PATTERNS)
        .collect()
}

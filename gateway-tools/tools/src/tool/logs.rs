//! `search_logs`.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use triage_catalogue::{Gap, GapKind, LogPattern, Reading, SearchLogs, Source};
use triage_evidence::Window;
use triage_wording::text;

use crate::{LogLine, Query, context::ToolContext, gist::is_frame, log_group_name};

const ERROR_WORDS: [&str; 14] = [
    "error",
    "exception",
    "fatal",
    "panic",
    "fail",
    "critical",
    "timeout",
    "timed out",
    "refused",
    "denied",
    "throttl",
    "too many",
    "out of memory",
    "killed",
];
const MOST_GROUPS: usize = 50;
const MOST_NAMES: usize = 20;
const MOST_PATTERNS: usize = 200;
const MOST_PLAIN: usize = 30;
/// Lines of every kind are many, so they are read only this long before and after an onset.
const AROUND_ONSET: (SignedDuration, SignedDuration) =
    (SignedDuration::from_mins(12), SignedDuration::from_mins(8));

pub(super) async fn search(context: &ToolContext<'_>, arguments: &SearchLogs) -> Reading {
    let mut reading = Reading::default();
    let groups = find_groups(context, arguments, &mut reading).await;
    if groups.is_empty() {
        return reading;
    }
    let terms = match super::distinct_names(&arguments.terms) {
        terms if terms.is_empty() => ERROR_WORDS.map(String::from).into(),
        terms => terms.iter().map(|term| term.to_lowercase()).collect_vec(),
    };

    // A query returns a limited number of lines, so a flood after the onset gets a query of its
    // own, and cannot crowd out the lines that show what was normal.
    let Window { start, end } = context.window;
    let onset = arguments.onset.unwrap_or(start).clamp(start, end);
    let spans = [Window { start, end: onset }, Window { start: onset, end }];
    let spans = spans.into_iter().filter(|span| span.start < span.end).collect_vec();
    let scan_bytes = context.scan_bytes / (spans.len() + usize::from(arguments.any_line)) as u64;
    let queries = (spans.into_iter()).map(|window| Query::LogLines {
        groups: groups.clone(),
        terms: terms.clone(),
        window,
        scan_bytes,
    });

    let nearby = arguments.onset.filter(|_| arguments.any_line);
    let (searched, plain) =
        futures::join!(context.read_each(queries), any_lines(context, &groups, nearby, scan_bytes));
    let mut lines = Vec::new();
    for observed in searched {
        lines.extend(observed.log_lines);
        reading.gaps.extend(observed.gaps);
        *reading.bytes_scanned.get_or_insert(0) += observed.bytes_scanned;
    }
    // A frame's class may have "error" in its name, and says nothing without its exception.
    lines.retain(|line| {
        !arguments.terms.is_empty() || line.message.contains('\n') || !is_frame(&line.message)
    });
    reading.patterns = super::patterns::fold(context.place, &lines, onset);
    cut(&mut reading.patterns, MOST_PATTERNS, "rarer log pattern", &mut reading.gaps);
    if let Some((mut lines, bytes)) = plain {
        *reading.bytes_scanned.get_or_insert(0) += bytes;
        lines.retain(|line| !is_frame(&line.message) && !holds_any(&line.message, &terms));
        let patterns = super::patterns::fold(context.place, &lines, onset).into_iter();
        let turned = patterns.filter(|it| it.before == 0 || it.after == 0).take(MOST_PLAIN);
        reading.patterns.extend(turned.map(|it| LogPattern { is_plain: true, ..it }));
    }
    reading
}

/// Every line close to the onset, and the bytes scanned. What began or stopped cannot be told from
/// a part of them, so there are none unless both sides were read.
async fn any_lines(
    context: &ToolContext<'_>,
    groups: &[String],
    onset: Option<Timestamp>,
    scan_bytes: u64,
) -> Option<(Vec<LogLine>, u64)> {
    let (onset, (before, after)) = (onset?, AROUND_ONSET);
    let Window { start, end } = Window::around(onset, before, after).overlap(&context.window)?;
    let middle = onset.clamp(start, end);
    let sides = [Window { start, end: middle }, Window { start: middle, end }];
    let query = |window| Query::LogLines {
        groups: groups.into(),
        terms: vec![String::new()],
        window,
        scan_bytes: scan_bytes / 2,
    };
    let sides =
        context.read_each(sides.into_iter().filter(|it| it.start < it.end).map(query)).await;
    let bytes = sides.iter().map(|side| side.bytes_scanned).sum();
    let is_whole = sides.len() == 2 && sides[0].gaps.is_empty();
    let lines = sides.into_iter().flat_map(|side| side.log_lines).filter(|_| is_whole);
    Some((lines.collect(), bytes))
}

fn holds_any(message: &str, terms: &[String]) -> bool {
    let message = message.to_lowercase();
    terms.iter().any(|term| message.contains(term))
}

async fn find_groups(
    context: &ToolContext<'_>,
    arguments: &SearchLogs,
    reading: &mut Reading,
) -> Vec<String> {
    let mut names = super::distinct_names(&arguments.resources);
    let mut named = super::distinct_names(&arguments.log_groups);
    if names.is_empty() && named.is_empty() {
        reading.gaps.push(Gap::new(
            Source::Logs,
            GapKind::Invalid,
            "name a resource or a log group",
        ));
    }
    let settings = &context.toolbox.settings;
    for excluded in
        named.extract_if(.., |group| settings.excludes(context.place, log_group_name(group)))
    {
        let gap = Gap::excluded_logs();
        reading.gaps.push(gap.about(format!("log group {excluded}")).at(context.place));
    }
    let mut groups = named.iter().map(|group| log_group_name(group).to_owned()).collect_vec();

    cut(&mut names, MOST_NAMES, "more resource's log", &mut reading.gaps);
    let found = context.read_each(names.iter().cloned().map(Query::LogGroups)).await;
    for (name, mut observed) in names.into_iter().zip(found) {
        observed.log_groups.retain(|group| !settings.excludes(context.place, group));
        if observed.log_groups.is_empty() && observed.gaps.is_empty() {
            reading.unmatched.push(name);
        }
        groups.extend(observed.log_groups);
        reading.gaps.extend(observed.gaps);
    }
    let mut groups = groups.into_iter().unique().collect();
    cut(&mut groups, MOST_GROUPS, "more log group", &mut reading.gaps);
    groups
}

fn cut<T>(items: &mut Vec<T>, most: usize, noun: &str, gaps: &mut Vec<Gap>) {
    if items.len() > most {
        let gap = Gap::new(Source::Logs, GapKind::Cut, format!("a search keeps to {most}"));
        gaps.push(gap.about(text::count(items.len() - most, noun)));
        items.truncate(most);
    }
}

//! Phrases that the renderers share. They return raw text, which each renderer escapes.

use itertools::Itertools;
use jiff::SignedDuration;

use crate::{is_console_link, text};
use triage_evidence::{
    Cause, Chart, Confidence, Finding, Incident, NextStep, PastIncident, Report,
};

const SPARKLINE_CELLS: usize = 8;
/// A longer path loses its middle, or a renderer would cut off its end, which is the cause.
const MOST_PATH_NAMES: usize = 8;

/// The console page of the evidence with this id.
pub fn link<'a>(report: &'a Report, id: &str) -> Option<&'a str> {
    let evidence = report.evidence.iter().find(|evidence| evidence.id == id)?;
    Some(evidence.link.as_str()).filter(|link| is_console_link(link))
}

/// An incident's likeliest cause, and its rivals. One that rests only on evidence of the first is
/// a part of the same explanation, and is left out.
pub fn causes<'a>(report: &'a Report, incident: &Incident) -> Vec<&'a Cause> {
    let mut all = report.causes.iter().filter(|cause| cause.incident == incident.key);
    let Some(first) = all.next() else { return Vec::new() };
    let rivals = all.filter(|cause| cause.evidence.iter().any(|id| !first.evidence.contains(id)));
    [first].into_iter().chain(rivals).collect()
}

/// `Likely cause (high)` for the cause of rank 0, and `Or (low)` for a rival.
pub fn cause_label(rank: usize, cause: &Cause) -> String {
    let odds = match (rank, cause.confidence) {
        (0, Confidence::Low) => "Possible cause",
        (0, _) => "Likely cause",
        _ => "Or",
    };
    format!("{odds} ({})", cause.confidence)
}

/// A label and a line for the path to `cause`, and for at most `most` of what was ruled out.
pub fn reasoning(cause: &Cause, most: usize) -> Vec<(&'static str, String)> {
    let path = match cause.path.as_slice() {
        // One name is no path, and the cause's own line has it.
        [] | [_] => None,
        [first, .., before, last] if cause.path.len() > MOST_PATH_NAMES => {
            Some(format!("{first} → … {} more … → {before} → {last}", cause.path.len() - 3))
        }
        names => Some(names.join(" → ")),
    };
    let left_out = cause.ruled_out.len().saturating_sub(most);
    let more = (left_out > 0).then(|| format!("and {left_out} more"));
    let ruled_out = cause.ruled_out.iter().take(most).chain(&more).join("; ");
    let lines = [("Path", path.unwrap_or_default()), ("Ruled out", ruled_out)];
    lines.into_iter().filter(|(_, words)| !words.is_empty()).collect()
}

/// A series' usual value, and its value since the onset.
pub fn before_and_after(chart: &Chart) -> [String; 2] {
    [chart.before, chart.after].map(|value| text::quantity(value, &chart.unit))
}

/// A series' shape from shortly before its onset. Hours of calm would squeeze the change into the
/// last cell.
pub fn sparkline(chart: &Chart) -> String {
    let onset = chart.onset.map_or(i64::MIN, |onset| onset.as_second());
    let since = chart.points.iter().filter(|(at, _)| *at >= onset).count();
    let wanted = (2 * since).max(SPARKLINE_CELLS);
    // CloudWatch has no points for a count such as throttles until there is something to count.
    let starts_at_onset = chart.onset.is_some() && since == chart.points.len();
    let calm = std::iter::repeat_n((onset, chart.before), if starts_at_onset { since } else { 0 });
    // Nor has it any for a count such as invocations once they have stopped.
    let ends_at_onset = chart.onset.is_some() && since == 0 && !chart.points.is_empty();
    let gone =
        std::iter::repeat_n((onset, chart.after), if ends_at_onset { wanted / 2 } else { 0 });
    let points = calm.chain(chart.points.iter().copied()).chain(gone).tail(wanted).collect_vec();
    text::sparkline(&points, SPARKLINE_CELLS)
}

/// `since 02:41 UTC`, or `01:10 to 01:35 UTC` once it is over.
pub fn span(report: &Report, incident: &Incident) -> Option<String> {
    let clock = |at| text::clock(at, report.as_of);
    let end = incident.ended.map(|end| text::clock(end, incident.started.unwrap_or(report.as_of)));
    match (incident.started.map(clock), end) {
        (Some(start), Some(end)) => Some(format!("{start} to {end} UTC")),
        (Some(start), None) => Some(format!("since {start} UTC")),
        (None, Some(end)) => Some(format!("until {end} UTC")),
        (None, None) => None,
    }
}

/// Where a finding is, in whichever of account and Region more than one was checked.
pub fn place(report: &Report, finding: &Finding) -> Option<String> {
    let coverage = &report.coverage;
    let account = coverage.account_names.get(&finding.account).unwrap_or(&finding.account);
    let parts = [(account, &coverage.accounts), (&finding.region, &coverage.regions)];
    let telling = parts.iter().filter(|(part, checked)| checked.len() > 1 && !part.is_empty());
    Some(telling.map(|(part, _)| part).join(", ")).filter(|place| !place.is_empty())
}

/// `Checked prod (111122223333), eu-west-1, last 3 h.`, naming at most `most` of each list.
pub fn checked(report: &Report, most: usize) -> String {
    let coverage = &report.coverage;
    if coverage.accounts.is_empty() {
        return "No account was checked.".into();
    }
    let named = coverage.accounts.iter().map(|id| match coverage.account_names.get(id) {
        Some(name) => format!("{name} ({id})"),
        None => id.clone(),
    });
    let window = coverage.window.map(|window| {
        if report.as_of.duration_since(window.end).abs() < SignedDuration::from_mins(2) {
            format!("last {}", text::duration(window.length()))
        } else {
            window.to_string()
        }
    });
    let places = [&named.collect_vec(), &coverage.regions].map(|list| text::some_of(list, most));
    let mut parts = places.into_iter().chain(window).filter(|part| !part.is_empty());
    format!("Checked {}.", parts.join(", "))
}

/// One sentence for each reason that something went unread.
pub fn unread(report: &Report) -> Vec<String> {
    let gaps = &report.coverage.unread;
    let by_reason = gaps.iter().map(|gap| (&gap.why, &gap.what)).into_group_map();
    let reasons = gaps.iter().map(|gap| &gap.why).unique();
    reasons
        .map(|why| sentence(&format!("Could not read {}: {why}", by_reason[why].iter().join(", "))))
        .collect()
}

/// The notices that were added after the answer was written, such as that the turn was not saved.
pub fn later_notices(report: &Report) -> impl Iterator<Item = &String> {
    report
        .notices
        .iter()
        .filter(|notice| !report.answer.contains(text::inert(notice).trim_end_matches('.')))
}

/// Names the model that was sent the evidence, if one was.
pub fn model(report: &Report) -> Option<String> {
    let model = report.model.as_ref()?;
    Some(if report.answered_by_model {
        format!("Explained by {model}, which saw this data.")
    } else {
        format!("This data was sent to {model}.")
    })
}

/// A label and a line for the owners, and for each of at most `most` past incidents.
pub fn background(report: &Report, most: usize) -> Vec<(&'static str, String)> {
    let past = report.past_incidents.iter().take(most);
    let mut lines = past.map(|it| ("Before", past_incident(it))).collect_vec();
    let left_out = report.past_incidents.len().saturating_sub(most);
    if let Some((_, last)) = lines.last_mut().filter(|_| left_out > 0) {
        *last += &format!(" ({} before that.)", text::count(left_out, "more incident"));
    }
    let owners = report.owners.iter().map(|it| &it.owner).unique().map(|owner| {
        let owned = report.owners.iter().filter(|it| it.owner == *owner);
        format!("{owner} ({})", owned.map(|it| &it.resource).join(", "))
    });
    let owners = owners.collect_vec();
    lines.extend((!owners.is_empty()).then(|| ("Owner", owners.join("; "))));
    lines
}

/// One line that starts with the date, so that it cannot be taken for the present.
fn past_incident(past: &PastIncident) -> String {
    let began = past.started.unwrap_or(past.last_seen);
    let names = if past.alarms.is_empty() { &past.resources } else { &past.alarms };
    let ending = match (past.ended, &past.ended_after) {
        (Some(end), Some(change)) => format!("ended {}, after {change}", text::clock(end, began)),
        (Some(end), None) => format!("ended {}", text::clock(end, began)),
        (None, _) => "its end was not seen".into(),
    };
    let cause = match &past.cause {
        Some(cause) => format!("Cause then ({}): {cause}", past.confidence),
        None => "No cause was found then".into(),
    };
    let (date, names) = (began.strftime("%F %H:%M UTC"), text::some_of(names, 1));
    format!("{date}, {names}; {} {}", sentence(&ending), sentence(&cause))
}

/// A step's command, unless it hides characters: shown without them it would be another command.
pub fn command(step: &NextStep) -> Option<&str> {
    step.command.as_deref().filter(|line| !line.contains('\n') && text::plain(line) == *line)
}

/// `words` with a full stop, unless they already end a sentence.
pub fn sentence(words: &str) -> String {
    let words = words.trim_end();
    format!("{words}{}", if words.ends_with(['.', '?', '!', '…']) { "" } else { "." })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_whose_points_end_at_the_onset_is_drawn_falling() {
        let mut chart = Chart::default();
        chart.points.extend((0..30).map(|minute| (minute * 60, 200.0)));
        (chart.before, chart.onset) = (200.0, jiff::Timestamp::from_second(30 * 60).ok());
        assert_eq!(sparkline(&chart), "████▁▁▁▁");
    }
}

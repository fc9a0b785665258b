//! Compares each symptom of the previous turn with the present. Missing data or stopped traffic
//! never counts as recovery.

use std::rc::Rc;

use itertools::Itertools;
use jiff::SignedDuration;
use triage_catalogue::{
    Alarm, AlarmState, Condition, Gap, Metric, Reading, Resource, Source, Status, Tool,
};
use triage_evidence::Trend;

use super::focus::MOST_WATCHED;
use crate::{
    intents::Inquiry,
    question::Watched,
    signs::{Case, MetricState, Severity, Sign, was_watched},
    topology::NodeId,
};

/// A metric this many times as far from usual as it was has worsened.
const WORSE: f64 = 1.5;
/// More new symptoms than this are a storm, which the incidents tell better.
const MOST_NEW: usize = 20;

/// How one thing compares with the previous turn.
pub(crate) struct Recovery<'a> {
    pub(crate) trend: Trend,
    /// The earlier symptom, unless it is new.
    pub(crate) was: Option<&'a Watched>,
    pub(crate) now: Present<'a>,
}

/// What is there now.
pub(crate) enum Present<'a> {
    New(Sign<'a>),
    /// It could not be read again, or is gone.
    Unread,
    Alarm(&'a Alarm, Freshness<'a>),
    Metric {
        state: Rc<MetricState<'a>>,
        level: f64,
        data: Freshness<'a>,
    },
    Condition(&'a Resource, &'a Condition),
}

/// Whether the lack of bad data proves anything.
#[derive(Clone, Copy)]
pub(crate) enum Freshness<'a> {
    /// It does. The newest data is this old, if there is a metric.
    Fresh(Option<SignedDuration>),
    /// The newest data is this old, or there is none.
    Stale(Option<SignedDuration>),
    /// The traffic with this label has all but stopped.
    NoTraffic(&'a str),
}

pub(super) fn updates<'a>(inquiry: &Inquiry<'_, 'a>) -> Vec<Recovery<'a>> {
    let case = inquiry.case;
    let Some(previous) = case.previous else { return Vec::new() };
    let is_complete = previous.watched.len() < MOST_WATCHED;
    let new = inquiry.incidents.iter().flat_map(|incident| &incident.symptoms).filter(|sign| {
        let began_since = sign.since.map_or(is_complete, |since| since > previous.at);
        sign.ended.is_none() && began_since && !was_watched(case, sign)
    });
    let new = new.take(MOST_NEW).map(|sign| Recovery {
        trend: Trend::New,
        was: None,
        now: Present::New(sign.clone()),
    });
    let old = previous.watched.iter().map(|watched| {
        let (trend, now) = compare(case, watched).unwrap_or((Trend::Unconfirmed, Present::Unread));
        Recovery { trend, was: Some(watched), now }
    });
    // Within a trend, updates with a dated data point come first, as they can give figures.
    let has_data = |update: &Recovery<'_>| match update.now {
        Present::Alarm(alarm, data) => alarm.state == AlarmState::Ok && data.has_age(),
        Present::Metric { data, .. } => data.has_age(),
        _ => false,
    };
    new.chain(old).sorted_by_key(|update| (update.trend, !has_data(update))).collect()
}

fn compare<'a>(case: &Case<'a>, watched: &Watched) -> Option<(Trend, Present<'a>)> {
    let node = case.node_of(watched)?;
    let state_of =
        |metric: &Metric| case.metrics[node].iter().find(|state| state.series.metric == *metric);
    Some(match watched {
        Watched::Alarm { place, name } => {
            let alarm = case.observed.alarms[case.observed.alarm(place, name)?];
            let data =
                freshness(case, node, alarm.metrics.iter().find_map(state_of).map(Rc::as_ref));
            let trend = match (alarm.state, data) {
                (AlarmState::Alarm, _) => Trend::Ongoing,
                (AlarmState::Ok, Freshness::Fresh(age)) if age.is_some() || !alarm.lacks_data() => {
                    Trend::Recovered
                }
                _ => Trend::Unconfirmed,
            };
            (trend, Present::Alarm(alarm, data))
        }
        Watched::Metric { metric, usual, level: was, .. } => {
            let state = state_of(metric)?;
            let is_bad = case.signs[node].iter().any(|sign| {
                sign.severity >= Severity::Strain
                    && sign.ended.is_none()
                    && sign.metric().is_some_and(|it| it.series.metric == *metric)
            });
            let level = state.latest().filter(|_| state.is_fresh()).unwrap_or(0.0);
            let (trend, data) = match freshness(case, node, Some(state)) {
                _ if is_bad && state.has_vanished() => (Trend::Ongoing, Freshness::Fresh(None)),
                data @ (Freshness::Stale(_) | Freshness::NoTraffic(_)) => {
                    (Trend::Unconfirmed, data)
                }
                data if !is_bad => (Trend::Recovered, data),
                data if (level - usual).abs() >= WORSE * (was - usual).abs() => {
                    (Trend::Worsened, data)
                }
                data => (Trend::Ongoing, data),
            };
            (trend, Present::Metric { state: Rc::clone(state), level, data })
        }
        Watched::Condition { resource, name, status: was, .. } => {
            let part = case.topology[node].parts().find(|part| part.key == *resource)?;
            // If the condition is gone (a stopped instance has no status checks), judge by the
            // resource's worst remaining condition.
            let now = part
                .conditions
                .iter()
                .min_by_key(|condition| (condition.name != *name, condition.status))?;
            let trend = match now.status {
                Status::Ok if now.name != *name && is_partly_read(case, resource) => {
                    Trend::Unconfirmed
                }
                Status::Ok => Trend::Recovered,
                status if status < *was => Trend::Worsened,
                Status::Unknown | Status::Changing => Trend::Unconfirmed,
                Status::Stopped if *was != Status::Stopped => Trend::Unconfirmed,
                _ => Trend::Ongoing,
            };
            (trend, Present::Condition(part, now))
        }
    })
}

/// Whether a condition of this resource may be absent only because the call for it failed.
fn is_partly_read(case: &Case<'_>, key: &str) -> bool {
    let tools = [Tool::DescribeResource, Tool::InstanceStatus].into_iter();
    let readings = tools.flat_map(|tool| case.observed.calls(tool)).map(|(_, reading)| reading);
    let is_of_state = |gap: &Gap| matches!(gap.source, Source::Status | Source::Instances);
    let (partial, whole): (Vec<&Reading>, Vec<_>) =
        readings.partition(|it| it.gaps.iter().any(is_of_state));
    !partial.is_empty() && !whole.iter().flat_map(|it| &it.resources).any(|it| it.key == key)
}

fn freshness<'a>(case: &Case<'a>, node: NodeId, state: Option<&MetricState<'a>>) -> Freshness<'a> {
    let age = |state: &MetricState<'_>| state.newest().map(|at| case.scope.now.duration_since(at));
    if let Some(traffic) =
        case.metrics[node].iter().find(|it| it.unit.is_count() && it.has_vanished())
    {
        return Freshness::NoTraffic(traffic.label);
    }
    let Some(state) = state else { return Freshness::Fresh(None) };
    // An error count publishes no points while there are no errors. So fresh traffic on the same
    // node counts as fresh data for it.
    let witness = case.traffic(node).filter(|_| state.series.metric.is_additive());
    match [state].into_iter().chain(witness).find(|it| it.is_fresh()) {
        Some(fresh) => Freshness::Fresh(age(fresh)),
        None => Freshness::Stale(age(state)),
    }
}

impl Freshness<'_> {
    fn has_age(self) -> bool {
        matches!(self, Self::Fresh(Some(_)) | Self::Stale(Some(_)))
    }
}

#[cfg(test)]
mod tests {
    use triage_catalogue::{GapKind, ToolCall};
    use triage_demo::Check;
    use triage_evidence::{SavedTurn, Verdict};

    use super::*;
    use crate::{fixtures, question::Earlier};

    #[test]
    fn a_check_that_is_missing_only_because_its_read_failed_has_not_recovered() {
        let (mut prod, shop) = fixtures::shop();
        prod.fail_check(shop.bastion, Check::Instance, prod.ago(9));
        let question = "is bastion ok?";
        let first = fixtures::rounds(prod.snapshot(), question).pop().unwrap();
        let saved = SavedTurn::new(first.report.as_of, question.into(), first.report);

        for read_failed in [true, false] {
            let without_checks = |_: &ToolCall, reading: &mut Reading| {
                for resource in &mut reading.resources {
                    resource.conditions.retain(|it| !it.name.ends_with("check"));
                }
                let gap = Gap::new(Source::Status, GapKind::Throttled, "throttled");
                reading.gaps.extend(read_failed.then_some(gap));
            };
            let earlier = Earlier::Turns(first.focus.clone().into(), vec![saved.clone()]);
            let mended = fixtures::shop().0.snapshot();
            let rounds = fixtures::turn(mended, "and now?", earlier, &without_checks, &|| false);
            let report = &rounds.last().unwrap().report;
            let is_unconfirmed = report.updates.iter().any(|it| it.trend == Trend::Unconfirmed);
            assert_eq!(is_unconfirmed, read_failed, "{}", report.answer);
            assert_eq!(report.verdict == Verdict::Healthy, !read_failed, "{}", report.answer);
        }
    }
}

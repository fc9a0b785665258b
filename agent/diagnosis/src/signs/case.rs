//! All that is known in one round, arranged by node.

use std::{ops::Deref, rc::Rc};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use triage_catalogue::{Role, Signal, Status};

use super::{
    Seen, Severity, Sign,
    error_rates::Failures,
    logs::{is_flood, is_ongoing_flood},
    metric_state::MetricState,
    metrics::{metric_states, traffic_among},
    node::signs_of,
};
use crate::topology::{Breadth, Context, Named, NodeId};

/// Failures that are under this share of the busiest resource's requests touch few users…
const SLIGHT_SHARE: f64 = 0.001;
/// …unless this percentage of their own resource's requests fail, and the question names nothing.
const MOSTLY_FAILING: f64 = 50.0;

/// Something that has been silent or broken for longer than this is taken to be retired, or
/// somebody would have noticed.
pub(super) const RETIRED: SignedDuration = SignedDuration::from_hours(24);

pub(crate) struct Case<'a> {
    context: Context<'a>,
    /// The metrics that have been read of the present window, by node.
    pub(crate) metrics: Vec<Vec<Rc<MetricState<'a>>>>,
    /// By node.
    pub(crate) signs: Vec<Vec<Sign<'a>>>,
    /// The most requests that any one resource has in a period.
    busiest: f64,
}

impl<'a> Deref for Case<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        &self.context
    }
}

impl<'a> Case<'a> {
    pub(crate) fn new(context: Context<'a>) -> Self {
        let nodes = 0..context.topology.nodes.len();
        let metrics = nodes
            .clone()
            .map(|node| metric_states(&context, node, context.scope.window))
            .collect_vec();
        let mut signs = nodes.map(|node| signs_of(&context, node, &metrics)).collect_vec();
        raise_logs(&context, &mut signs);
        let mut case = Self { context, metrics, signs, busiest: 0.0 };
        let rates = (0..case.signs.len()).filter_map(|node| case.traffic(node)?.mean());
        case.busiest = rates.fold(0.0, f64::max);
        case
    }

    /// Its one count of requests, if it has one.
    pub(crate) fn traffic(&self, node: NodeId) -> Option<&MetricState<'a>> {
        traffic_among(&self.metrics[node])
    }
}

/// If the subject has no other open symptom, makes the new errors in its logs a symptom. That
/// takes more of them if nobody complains.
fn raise_logs<'a>(context: &Context<'a>, signs: &mut [Vec<Sign<'a>>]) {
    let subject = &context.subject.nodes;
    let is_open_symptom =
        |sign: &Sign<'_>| sign.severity == Severity::Symptom && sign.ended.is_none();
    let has_symptom = subject.iter().flat_map(|&node| &signs[node]).any(is_open_symptom);
    let is_enough = |pattern| {
        context.is_complaint() && is_flood(pattern)
            || context.is_check_up() && is_ongoing_flood(pattern, context.scope.now)
    };
    if context.is_first_look() && !has_symptom {
        for &node in subject {
            let logs = signs[node]
                .iter_mut()
                .filter(|sign| matches!(sign.seen, Seen::Log(it) if is_enough(it)));
            logs.for_each(|sign| sign.severity = Severity::Symptom);
        }
    }
}

/// Whether a symptom is worth raising about a resource that nobody asked about.
pub(crate) fn is_notable(case: &Case<'_>, sign: &Sign<'_>) -> bool {
    let role = case.topology[sign.node].resource.role();
    let is_recent = |since: Timestamp| since >= case.scope.window.start;
    match &sign.seen {
        Seen::Alarm(_) => true,
        // Stopped traffic matters at a front door, on a resource that was busy, or on one that has
        // a sender and stopped within the last day.
        Seen::Metric(state) if state.has_vanished() => {
            let has_source = case.topology[sign.node].upstream().next().is_some();
            role == Some(Role::FrontDoor)
                || state.anomaly.is_some_and(|it| {
                    it.before >= case.busiest / 10.0
                        || has_source && case.scope.now.duration_since(it.onset) <= RETIRED
                })
        }
        // A batch job is meant to use all its CPU, but a database that does keeps its callers waiting.
        Seen::Metric(state)
            if state.is_at_limit() && state.anomaly.is_some() && role == Some(Role::Backing) =>
        {
            true
        }
        Seen::Metric(state)
            if state.bears_out(case.scope.question.complaint) && role == Some(Role::FrontDoor) =>
        {
            true
        }
        // Somebody has noticed these failures, so they are not too few to matter.
        Seen::Metric(state)
            if state.anomaly.is_some()
                && state.signal == Signal::Errors
                && sign.fits(case.scope.question.complaint)
                && (role == Some(Role::FrontDoor)
                    || !case.topology[sign.node].fronts.is_empty()) =>
        {
            true
        }
        Seen::Metric(state)
            if case.scope.question.aspects().any(|aspect| state.aspect() == Some(aspect)) =>
        {
            true
        }
        Seen::Metric(state) => state.is_notable() && !is_background(case, sign.node, state),
        Seen::Condition(part, _) if part.is_instance() => true,
        // An old certificate or a dead route that nobody misses is clutter.
        Seen::Condition(part, it) if part.is_setting() => {
            it.since.is_some_and(|since| case.scope.now.duration_since(since) <= RETIRED)
        }
        // A group may sit at its maximum size, or a service keep a failed deployment, for months.
        Seen::Condition(part, it) if it.status == Status::Degraded => {
            it.since.map_or(role == Some(Role::Backing), is_recent)
                || part.events.iter().any(|event| event.trouble)
        }
        Seen::Condition(_, it) => it.status == Status::Failing,
        Seen::Event(..) => sign.times > 1,
        Seen::Health(_) | Seen::Log(_) => false,
    }
}

/// Whether a resource that nothing depends on fails a few requests, as it has done for days.
fn is_background(case: &Case<'_>, node: NodeId, state: &MetricState<'_>) -> bool {
    let is_standing = state.anomaly.is_none()
        && state.failures == Some(Failures::TooMany)
        && !state.series.baseline.points.is_empty();
    let names_another = !case.subject.asked.is_empty() || !case.subject.unmatched.is_empty();
    let is_slight = state.mean().zip(case.traffic(node).and_then(MetricState::mean)).is_some_and(
        |(percent, rate)| {
            (percent < MOSTLY_FAILING || names_another)
                && percent / 100.0 * rate < SLIGHT_SHARE * case.busiest
        },
    );
    is_standing && is_slight && case.topology[node].above.is_empty()
}

/// What is out of the ordinary now in what the question covers. Where no incident answers the
/// question, this is what was too slight to make one.
pub(crate) fn minor_trouble<'c, 'a>(case: &'c Case<'a>) -> impl Iterator<Item = &'c Sign<'a>> {
    case.signs.iter().flatten().filter(|sign| {
        let is_out = match case.subject.breadth {
            Breadth::Account => sign.severity == Severity::Symptom && sign.alarm().is_none(),
            Breadth::Named => {
                sign.severity == Severity::Strain && case.is_asked(Named::Node(sign.node))
            }
            Breadth::Alarms | Breadth::Instances => false,
        };
        is_out && sign.ended.is_none() && case.covers(sign.node)
    })
}

#[cfg(test)]
mod tests {
    use triage_evidence::Verdict;

    use crate::fixtures;

    #[test]
    fn failures_of_long_standing_are_a_fault_unless_they_are_slight_and_nobody_complains() {
        let ask = |mut prod: triage_demo::Account, question| {
            let job = prod.function("export");
            prod.metric(job, "invocations").usually(6.0);
            prod.metric(job, "errors").usually(1.0);
            fixtures::ask(&prod, question)
        };
        assert_eq!(ask(fixtures::account(), "is everything ok?").verdict, Verdict::Problem);
        assert_eq!(ask(fixtures::shop().0, "is export ok?").verdict, Verdict::Problem);
        assert_eq!(ask(fixtures::shop().0, "the site is down").verdict, Verdict::Unknown);

        let report = ask(fixtures::shop().0, "is everything ok?");
        assert_eq!(report.verdict, Verdict::Healthy);
        assert!(report.answer.contains("export errors"), "{}", report.answer);
    }
}

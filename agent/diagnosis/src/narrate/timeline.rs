//! The few moments that tell an incident's story, and the charts behind them.

use std::collections::HashSet;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use triage_catalogue::{Point, Signal};
use triage_evidence::{Chart, Moment};

use super::Writer;
use crate::{
    assess::{Assessment, Reason},
    incidents::{Incident, trigger},
    intents::{Citable, Fact},
    mechanisms::Proof,
    phrases,
    signs::{ErrorClass, MetricState, Seen, Severity, Sign},
};

/// More lines than this about one node bury the others'.
const MOST_SIGNS_A_NODE: usize = 3;
/// A change from before this is too old to mention beside an incident.
const LATELY: SignedDuration = SignedDuration::from_mins(30);

impl<'a> Writer<'_, 'a> {
    pub(super) fn timeline(
        &mut self,
        incident: &Incident<'a>,
        proof: Option<&Proof<'a>>,
        key: &str,
    ) {
        let (case, origin, lead) = (self.case, &incident.candidates[0], incident.lead());
        let nodes = [origin.node, lead.node]
            .into_iter()
            .chain(incident.trigger.map(|it| it.node))
            .unique()
            .collect_vec();

        let onset = incident.span.onset.unwrap_or(case.scope.now);
        if let Some(trigger) = incident.trigger {
            let evidence = vec![self.citations.cite_change(trigger.change)];
            self.moment(
                trigger.change.at,
                phrases::change(self.changed_name(trigger), trigger.change),
                None,
                key,
                evidence,
            );
        }
        for &node in &nodes {
            let changes = trigger::changes_to(case, node).filter(|it| {
                let is_trigger = incident.trigger.is_some_and(|trigger| trigger.change == *it);
                !is_trigger
                    && onset.duration_since(it.at) <= LATELY
                    && incident.span.ended.is_none_or(|end| it.at <= end)
            });
            for change in changes.tail(MOST_SIGNS_A_NODE) {
                let evidence = vec![self.citations.cite_change(change)];
                self.moment(
                    change.at,
                    phrases::change(case.name(node), change),
                    None,
                    key,
                    evidence,
                );
            }
        }

        let mut shown = Vec::new();
        for &node in &nodes {
            let signs =
                case.signs[node].iter().filter(|it| incident.span.meets(it) && it.since.is_some());
            let is_plain = |sign: &&Sign<'_>| match &sign.seen {
                Seen::Alarm(_) | Seen::Log(_) => false,
                // The headline already gives the lead symptom.
                Seen::Condition(..) => !sign.is(lead),
                Seen::Metric(it) => {
                    sign.severity >= Severity::Fault
                        || node == origin.node
                        || it.signal == Signal::Unknown
                }
                _ => true,
            };
            let signs = signs
                .filter(is_plain)
                .sorted_by_key(|it| (std::cmp::Reverse(it.severity), it.since));
            let signs = signs.unique_by(|sign| phrases::fault(case, sign));
            shown.extend(signs.take(MOST_SIGNS_A_NODE));
        }
        let proving = proof
            .iter()
            .flat_map(|proof| &proof.signs)
            .filter(|sign| sign.since.is_some() && !sign.is(lead) && sign.alarm().is_none());
        let (logs, others): (Vec<_>, Vec<_>) =
            proving.partition(|sign| matches!(sign.seen, Seen::Log(_)));
        let others = others
            .into_iter()
            .filter(|sign| {
                !shown.iter().any(|it| {
                    it.is(sign) || it.message().is_some() && it.message() == sign.message()
                })
            })
            .take(2)
            .collect_vec();
        shown.extend(others);
        let clues = incident
            .trail
            .iter()
            .flat_map(|trail| &trail.clues)
            .filter(|clue| clue.class.is_some())
            .map(|clue| &clue.sign);
        let logs = logs.into_iter().chain(incident.new_logs(case).into_iter().take(1)).chain(clues);
        let logs = logs.filter(|sign| matches!(sign.seen, Seen::Log(_)));
        shown.extend(logs.unique_by(|sign| sign.message().and_then(ErrorClass::of)).take(2));
        // An alarm earns a line when there is more to say than that it fired.
        let is_news = |sign: &&Sign<'a>| {
            sign.alarm().is_some_and(|it| sign.times > 1 || !phrases::notes(case, it).is_empty())
        };
        shown.extend(incident.symptoms.iter().filter(is_news).take(2));
        shown.extend(
            origin.primary_sign().filter(|it| it.alarm().is_some() && it.node != lead.node),
        );
        // A group and its member may have one name, and one metric that moved.
        let mut charted = HashSet::new();
        shown.retain(|it| {
            it.metric()
                .is_none_or(|state| charted.insert((case.name(it.node), state.label, it.since)))
        });
        for sign in shown {
            self.sign(sign, key);
        }
    }

    fn sign(&mut self, sign: &Sign<'a>, key: &str) {
        let case = self.case;
        let evidence = vec![self.citations.cite(sign)];
        let (summary, series) = match &sign.seen {
            Seen::Metric(state) => {
                let label = format!("{} {}", case.name(sign.node), state.label);
                (label.clone(), self.chart(sign, state, label, &evidence))
            }
            Seen::Alarm(alarm) => {
                let notes = phrases::notes(case, alarm).into_iter();
                let fired = match sign.times {
                    1 => format!("{} fired", alarm.name),
                    times => format!("{} began flapping, and fired {times} times", alarm.name),
                };
                ([fired].into_iter().chain(notes).join("; "), None)
            }
            Seen::Log(pattern) => (phrases::log(pattern, sign.since.is_some()), None),
            Seen::Health(event) => (format!("AWS Health opened {}", event.code), None),
            Seen::Condition(..) | Seen::Event(..) => (phrases::fault(case, sign), None),
        };
        self.moment(sign.since.unwrap_or(case.scope.now), summary, series, key, evidence);
    }

    fn moment(
        &mut self,
        at: Timestamp,
        summary: String,
        series: Option<usize>,
        key: &str,
        evidence: Vec<String>,
    ) {
        let mut moment = Moment::new(at, phrases::one_line(&summary), key.into(), evidence);
        moment.series = series;
        self.report.timeline.push(moment);
    }

    fn chart(
        &mut self,
        sign: &Sign<'a>,
        state: &MetricState<'a>,
        label: String,
        evidence: &[String],
    ) -> Option<usize> {
        let anomaly = state.shift()?;
        let alarms = self.case.topology[sign.node]
            .alarms
            .iter()
            .map(|&index| self.case.observed.alarms[index]);
        // A threshold can be drawn only over the very values that it is compared with.
        let threshold = alarms
            .filter(|it| it.expression.is_none() && it.metrics == [state.series.metric.clone()]);
        let threshold = threshold.filter_map(|alarm| alarm.threshold).find(|it| {
            let is_same_period =
                it.period == state.series.samples.period || !state.series.metric.is_additive();
            is_same_period && state.points == state.series.samples.points
        });
        let size = state.points.len().div_ceil(Chart::MAX_POINTS).max(1);
        let mean =
            |run: &[Point]| (run[0].0, run.iter().map(|it| it.1).sum::<f64>() / run.len() as f64);
        let mut chart = Chart::default();
        chart.label = phrases::one_line(&label);
        chart.unit = state.unit.symbol().into();
        chart.points = state.points.rchunks(size).rev().map(mean).collect();
        chart.before = anomaly.before;
        chart.after = anomaly.after;
        chart.threshold = threshold.and_then(|it| it.value);
        chart.onset = Some(anomaly.onset);
        chart.evidence = evidence.into();
        self.report.series.push(chart);
        Some(self.report.series.len() - 1)
    }

    /// Adds what the question's intents have to tell.
    pub(super) fn intents_facts(&mut self) {
        let Assessment { intents, inquiry, .. } = self.assessment;
        for fact in intents.iter().flat_map(|intent| intent.facts(inquiry)) {
            match fact {
                Fact::Unanswered(doubt) => self.unanswered(&Reason::Doubt(doubt)),
                Fact::Notice(notice) => self.report.notices.push(notice),
                Fact::Moment { at, text, source } => {
                    let evidence = vec![match source {
                        Citable::Seen(seen) => self.citations.cite_seen(&seen),
                        Citable::Change(change) => self.citations.cite_change(change),
                    }];
                    if self.report.timeline.iter().all(|moment| moment.evidence != evidence) {
                        self.moment(at, text, None, "", evidence);
                    }
                }
            }
        }
    }
}

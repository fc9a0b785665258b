//! Gathers the signs on one node, and says how much each weighs.

use std::rc::Rc;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use triage_catalogue::{Role, Signal, Status, kinds::auto_scaling_group};

use super::{
    Seen, Severity, Sign,
    alarms::{Firing, firings, is_about},
    case::RETIRED,
    error_rates::Failures,
    logs::{is_flood, new_patterns},
    metric_state::MetricState,
    metrics::{earlier_anomalies, traffic_among},
    noise::Noise,
};
use crate::{
    question::Topic,
    topology::{Breadth, Context, Named, NodeId},
};

/// What AWS Health calls an issue that is not of one service.
const MANY_SERVICES: &str = "MULTIPLE_SERVICES";
/// So many crashes or restarts, over at least this long, are trouble that goes on.
const RECURRING: (usize, SignedDuration) = (3, SignedDuration::from_mins(15));

/// `metrics` are every node's, in the present window.
pub(super) fn signs_of<'a>(
    context: &Context<'a>,
    node: NodeId,
    metrics: &[Vec<Rc<MetricState<'a>>>],
) -> Vec<Sign<'a>> {
    let mut signs = NodeSigns { context, node, found: Vec::new() };
    signs.alarms(metrics);
    if signs.has_left_its_group() {
        return signs.found;
    }
    signs.metrics(metrics);
    signs.state();
    signs.aws_issues();
    signs.logs(&metrics[node]);
    signs.found
}

struct NodeSigns<'c, 'a> {
    context: &'c Context<'a>,
    node: NodeId,
    found: Vec<Sign<'a>>,
}

impl<'a> NodeSigns<'_, 'a> {
    fn add(
        &mut self,
        seen: Seen<'a>,
        severity: Severity,
        since: Option<Timestamp>,
        ended: Option<Timestamp>,
    ) -> &mut Sign<'a> {
        self.found.push_mut(Sign { node: self.node, seen, severity, since, ended, times: 1 })
    }

    /// Whether the question singles this node out. It does not if the node matched only with its
    /// Auto Scaling group, whose instances come and go by design, or as one of a whole kind ("the
    /// databases"), of which some are always stopped.
    fn is_asked(&self) -> bool {
        let (context, resource) = (self.context, &self.context.topology[self.node].resource);
        let is_asked = |node| context.is_asked(Named::Node(node));
        let group = resource.tags.get(auto_scaling_group::MEMBER_TAG);
        let groups = group.map(|name| context.topology.named(name, &resource.place));
        let mut groups = groups
            .into_iter()
            .flatten()
            .filter(|&node| context.topology[node].resource.is(&auto_scaling_group::KIND));
        is_asked(self.node)
            && !groups.any(is_asked)
            && !context.subject.of_a_kind.contains(&self.node)
    }

    /// Whether it is an instance that Auto Scaling has done with, and nobody
    /// singles it out.
    fn has_left_its_group(&self) -> bool {
        let node = &self.context.topology[self.node];
        let is_gone = node.resource.conditions.iter().any(|it| it.status == Status::Stopped);
        is_gone
            && node.group().is_none()
            && node.resource.tags.contains_key(auto_scaling_group::MEMBER_TAG)
            && !self.is_asked()
    }

    fn alarms(&mut self, metrics: &[Vec<Rc<MetricState<'a>>>]) {
        let context = self.context;
        for &index in &context.topology[self.node].alarms {
            let alarm = context.observed.alarms[index];
            let is_heard = match Noise::of(alarm) {
                None => true,
                Some(Noise::Muted) => context.is_subject(self.node),
                Some(Noise::Idle) => false,
            };
            if is_heard && is_about(context, index, self.node, metrics) {
                for Firing { since, ended, times } in firings(context, alarm) {
                    self.add(Seen::Alarm(alarm), Severity::Symptom, since, ended).times = times;
                }
            }
        }
    }

    fn metrics(&mut self, all: &[Vec<Rc<MetricState<'a>>>]) {
        let (context, present) = (self.context, &all[self.node]);
        let is_swept = context.subject.breadth == Breadth::Account || context.is_vague_complaint();
        // Stopped traffic is a symptom where traffic comes in. Further down, it is only the effect
        // of some other fault.
        let node = &context.topology[self.node];
        let is_front_door = node.resource.role() == Some(Role::FrontDoor)
            || node.resource.role() == Some(Role::Workload) && node.above.is_empty();
        let is_busier = present.iter().any(|state| {
            state.signal == Signal::Traffic
                && state.unit.is_count()
                && state.anomaly.is_some_and(|it| it.after > it.before)
        });
        // It is also a symptom where requests still flow upstream and stop at this node. A data
        // store that nothing sends to is exempt: it goes quiet when its caller fails.
        let flows = |node: NodeId| {
            all[node].iter().any(|it| {
                it.signal == Signal::Traffic
                    && it.is_fresh()
                    && it.latest() > Some(0.0)
                    && !it.has_vanished()
            })
        };
        let is_cut_off = (node.resource.role() != Some(Role::Backing) || !node.users.is_empty())
            && !flows(self.node)
            && node.upstream().any(flows);
        let is_front_door = is_front_door || is_cut_off;
        let is_asked = self.is_asked();
        let is_missed = |state: &MetricState<'_>| {
            is_cut_off
                && context.is_check_up()
                && state
                    .anomaly
                    .is_some_and(|it| context.scope.now.duration_since(it.onset) <= RETIRED)
        };
        let severity = |state: &MetricState<'_>| match state.signal {
            _ if state.has_vanished()
                && (is_asked || is_swept && is_front_door || is_missed(state)) =>
            {
                Severity::Symptom
            }
            Signal::Traffic | Signal::Unknown => Severity::Context,
            _ if state.is_passing_headcount() => Severity::Strain,
            // More connections or executions are how a busier resource is meant to respond.
            Signal::Saturation if is_busier && state.unit.is_count() && !state.is_at_limit() => {
                Severity::Strain
            }
            _ if state.is_severe() => Severity::Symptom,
            _ => Severity::Strain,
        };
        for state in present {
            let seen = Seen::Metric(Rc::clone(state));
            match state.anomaly {
                Some(anomaly) if anomaly.ended.is_none() || !state.is_at_limit() => {
                    self.add(seen, severity(state), Some(anomaly.onset), anomaly.ended);
                }
                None if (is_asked || is_swept && node.resource.role() == Some(Role::FrontDoor))
                    && state.bears_out(context.scope.question.complaint)
                    && !state.is_at_limit() =>
                {
                    self.add(seen, Severity::Symptom, None, None);
                }
                _ if state.is_at_limit() => {
                    let is_raised = is_asked && !state.is_leftover()
                        || state.is_notable() && (is_swept || context.is_subject(self.node));
                    self.add(
                        seen,
                        if is_raised { Severity::Symptom } else { Severity::Strain },
                        None,
                        None,
                    );
                }
                _ => {}
            }
        }
        for state in earlier_anomalies(context, self.node, present) {
            let Some(anomaly) = state.anomaly else { continue };
            // The present window does not show it, so it is over.
            let ended = anomaly
                .ended
                .unwrap_or(state.window.end.min(context.scope.window.start))
                .max(anomaly.onset);
            let has_run_since = present
                .iter()
                .any(|it| it.series.metric == state.series.metric && !it.points.is_empty());
            let stays_failed = matches!(state.failures, Some(Failures::LastRun { .. }))
                && state.window.end >= context.scope.now
                && !has_run_since;
            self.add(
                Seen::Metric(Rc::clone(&state)),
                severity(&state),
                Some(anomaly.onset),
                Some(ended).filter(|_| !stays_failed),
            );
        }
    }

    fn state(&mut self) {
        let (context, is_asked) = (self.context, self.is_asked());
        // "Did it fail over?" is answered by the event itself.
        let event_severity = if context.scope.looks_back() && context.is_subject(self.node) {
            Severity::Symptom
        } else {
            Severity::Fault
        };
        for (index, part) in context.topology[self.node].parts().enumerate() {
            for condition in &part.conditions {
                let severity = match condition.status {
                    Status::Failing | Status::Degraded | Status::Scheduled => Severity::Symptom,
                    // The idle half of a blue/green pair of target groups is empty on purpose.
                    Status::Stopped if index > 0 => continue,
                    Status::Stopped if is_asked => Severity::Symptom,
                    Status::Stopped => Severity::Fault,
                    Status::Unknown | Status::Changing | Status::Ok => continue,
                };
                self.add(Seen::Condition(part, condition), severity, condition.since, None);
            }
            let troubles = part.events.iter().filter(|event| event.trouble).collect_vec();
            for &event in &troubles {
                self.add(Seen::Event(part, event), event_severity, Some(event.at), Some(event.at));
            }
            let (least, spread) = RECURRING;
            let has_condition = part.conditions.iter().any(|it| it.status <= Status::Degraded);
            if let [first, .., last] = troubles[..]
                && troubles.len() >= least
                && !has_condition
                && last.at.duration_since(first.at) >= spread
                && context.scope.now.duration_since(last.at) <= 2 * spread
            {
                self.add(Seen::Event(part, last), Severity::Symptom, Some(first.at), None).times =
                    troubles.len();
            }
        }
    }

    fn aws_issues(&mut self) {
        let context = self.context;
        let resource = &context.topology[self.node].resource;
        for &issue in context.observed.health.iter().filter(|issue| issue.place == resource.place) {
            let is_in_service = resource.kind.spec().is_some_and(|kind| {
                [kind.health_service, MANY_SERVICES].contains(&&*issue.service.to_uppercase())
            });
            if is_in_service
                || issue.affected.iter().any(|id| *id == resource.key || *id == resource.id)
            {
                self.add(Seen::Health(issue), Severity::Fault, Some(issue.start), issue.end);
            }
        }
    }

    fn logs(&mut self, metrics: &[Rc<MetricState<'a>>]) {
        let context = self.context;
        let is_the_question =
            context.is_subject(self.node) && context.scope.question.is_about(Topic::Logs);
        let severity = if is_the_question { Severity::Symptom } else { Severity::Context };
        let requests = traffic_among(metrics).and_then(|it| {
            Some(it.latest()? / f64::from(it.series.samples.period)).filter(|&rate| rate > 0.0)
        });
        let resource = &context.topology[self.node].resource;
        for (pattern, since) in new_patterns(context, resource, requests) {
            let severity = if is_flood(pattern) { severity } else { Severity::Context };
            self.add(Seen::Log(pattern), severity, since, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use triage_evidence::Verdict;

    use crate::fixtures;

    #[test]
    fn a_stopped_instance_is_a_symptom_when_it_is_asked_about_and_not_when_its_group_is() {
        let mut prod = fixtures::account();
        let (_, [host, ..]) = prod.scaling_group("web");
        prod.stop(host, prod.ago(10));
        assert_eq!(fixtures::ask(&prod, "is web ok?").verdict, Verdict::Healthy);
        assert_eq!(fixtures::ask(&prod, &prod.resource(host).id).verdict, Verdict::Problem);
    }

    #[test]
    fn a_lag_is_a_symptom_only_once_it_would_be_felt() {
        for (seconds, verdict) in [(6.0, Verdict::Healthy), (600.0, Verdict::Problem)] {
            let (mut prod, shop) = fixtures::shop();
            let (replica, onset) = (prod.replica("reports", shop.orders_db), prod.ago(30));
            prod.metric(replica, "replica lag").step(onset, seconds);
            let report = fixtures::ask(&prod, "is reports ok?");
            assert!(
                report.verdict == verdict && report.answer.contains("reports "),
                "{}",
                report.answer
            );
        }
    }
}

//! Picks out one node's symptoms, and ranks the causes of each stretch of them.

use std::collections::HashSet;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use triage_catalogue::{Aspect, Role, Signal, Status};

use super::{Incident, impact::ImpactScale, ranker::Ranker, ranking::shares_trouble, span::Span};
use crate::{
    question::Topic,
    signs::{Case, Seen, Severity, Sign, is_notable, may_flap_again, was_watched},
    topology::{Breadth, Named, NodeId},
};

/// One node's symptoms that begin further apart than this are explained separately.
const SAME_EPISODE: SignedDuration = SignedDuration::from_mins(30);

/// One node's symptoms, split where they begin far apart, each part with its own ranking.
/// With `looks_below`, a node that was asked about also takes on the symptoms of its dependencies
/// that its own metrics could hide.
pub(super) fn on<'a>(
    case: &Case<'a>,
    node: NodeId,
    looks_below: bool,
    ranker: &mut Ranker<'_, 'a>,
) -> Vec<Incident<'a>> {
    let own = case.signs[node]
        .iter()
        .filter(|sign| sign.severity == Severity::Symptom && is_current(case, sign));
    let mut symptoms = own.cloned().collect_vec();
    if looks_below
        && case.is_asked(Named::Node(node))
        && !symptoms.iter().any(|it| it.fits(case.scope.question.complaint))
    {
        symptoms.extend(felt_from_below(case, node));
    }
    symptoms.sort_by_key(|sign| sign.since.unwrap_or(Timestamp::MAX));
    let is_one = |a: &Sign<'_>, b: &Sign<'_>| match b.since {
        Some(since) => a.since.is_some_and(|it| since.duration_since(it) <= SAME_EPISODE),
        None => a.ended.is_none(),
    };
    let episode = |symptoms: &[Sign<'a>]| {
        let span = Span::of(symptoms);
        let symptoms =
            symptoms.iter().cloned().sorted_by_key(|sign| precedence(case, sign)).collect_vec();
        // Explain a metric rather than the alarm on it, even if the question put the alarm first.
        let measured = symptoms.iter().find(|sign| sign.alarm().is_none());
        // "Why is it failing?" is about the errors, even if they are over and it is still slow.
        let complained_of = symptoms.iter().find(|sign| sign.fits(case.scope.question.complaint));
        let primary_sign = complained_of.or(measured).unwrap_or(&symptoms[0]);
        let candidates = ranker.rank(node, primary_sign, span);
        let top = candidates[0].node;
        let origin = case.topology[top].group().filter(|_| shares_trouble(case, top, span));
        let is_asked = case.covers(node) && symptoms.iter().any(|sign| answers(case, sign));
        Incident {
            symptoms,
            span,
            candidates,
            origin: origin.unwrap_or(top),
            is_asked,
            trigger: None,
            is_coincident: false,
            trail: None,
            is_explained: false,
        }
    };
    symptoms.chunk_by(is_one).map(episode).collect()
}

/// Whether a symptom belongs to the time asked about. One that has ended still counts if it is what
/// a new question complains of: "why is it slow?" may be asked just after it recovered.
fn is_current(case: &Case<'_>, sign: &Sign<'_>) -> bool {
    let scope = case.scope;
    match (sign.ended, scope.period) {
        (None, _) => true,
        (Some(ended), _) if sign.times > 1 && may_flap_again(ended, scope.now) => true,
        (Some(ended), Some(period)) => {
            ended >= period.start && sign.since.is_none_or(|since| since <= period.end)
        }
        (Some(_), None) => case.is_first_look() && sign.fits(scope.question.complaint),
    }
}

/// Whether a symptom is an answer, and was not only read to explain one.
fn answers(case: &Case<'_>, sign: &Sign<'_>) -> bool {
    match (case.subject.breadth, &sign.seen) {
        _ if case.is_subject(sign.node) || was_watched(case, sign) => true,
        (Breadth::Named, _) | (_, Seen::Alarm(_)) => true,
        (Breadth::Account, _) | (Breadth::Instances, Seen::Condition(..)) => is_notable(case, sign),
        _ => false,
    }
}

/// The symptoms of what `node` depends on, where its own metrics could hide them. Those beyond
/// what it calls directly count only if its own metric moved with them.
fn felt_from_below<'a>(case: &Case<'a>, node: NodeId) -> Vec<Sign<'a>> {
    let is_measured = |id: NodeId| case.metrics[id].iter().any(|it| it.measures_service());
    let direct: HashSet<NodeId> =
        case.topology.reach(&[node], |id| !is_measured(id)).into_iter().collect();
    let below = case.topology.reach(&[node], |_| true).into_iter().skip(1);
    let symptoms = below
        .flat_map(|id| &case.signs[id])
        .filter(|it| it.severity == Severity::Symptom && is_current(case, it));
    let complaint = case.scope.question.complaint;
    let is_felt = |sign: &&Sign<'a>| match ImpactScale::new(case, node, sign) {
        Some(scale) => {
            let harm = scale.harm(sign.node, std::slice::from_ref(sign));
            (complaint.is_none() || sign.fits(complaint))
                && harm.is_some_and(|it| scale.is_felt(it))
                && (direct.contains(&sign.node) || scale.worsened_with(node, sign))
        }
        None if is_undeniable(case, sign) => direct.contains(&sign.node),
        None => {
            direct.contains(&sign.node)
                && !is_measured(node)
                && (sign.metric().is_none()
                    || case.is_complaint() && sign.is_direct_proof() && is_notable(case, sign))
                && sign.can_explain()
        }
    };
    symptoms.filter(is_felt).filter(|sign| !case.is_subject(sign.node)).cloned().collect()
}

/// Whether a dependency's symptom harms its caller even if the caller's metrics are fine, as they
/// are when it catches its errors: the dependency is broken or full, or its work no longer arrives.
fn is_undeniable(case: &Case<'_>, sign: &Sign<'_>) -> bool {
    // A busy CPU only slows its callers down, and that would show in their latency.
    let is_broken = sign.is_direct_proof()
        && sign.metric().is_none_or(|it| it.is_at_limit() && it.aspect() != Some(Aspect::Cpu));
    let is_left_idle =
        sign.is_silence() && case.topology[sign.node].resource.role() == Some(Role::Workload);
    (case.is_check_up() || case.is_complaint() && case.is_first_look())
        && sign.ended.is_none()
        && is_notable(case, sign)
        && (is_broken || is_left_idle)
}

/// How directly a symptom answers the question, most directly first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Relevance {
    NamedAlarm,
    KindAskedFor,
    ComplainedOf,
    Broken,
    Failures,
    Slowness,
    Alarm,
    Other,
    Maintenance,
}

fn precedence(case: &Case<'_>, sign: &Sign<'_>) -> (bool, Relevance, Option<Timestamp>) {
    let index = sign.alarm().and_then(|alarm| case.observed.alarm(&alarm.place, &alarm.name));
    let relevance = match (&sign.seen, sign.status(), sign.signal()) {
        _ if index.is_some_and(|index| case.is_asked(Named::Alarm(index))) => Relevance::NamedAlarm,
        (Seen::Alarm(_), ..) if case.scope.question.is_about(Topic::Alarms) => {
            Relevance::KindAskedFor
        }
        (Seen::Log(_), ..) => Relevance::KindAskedFor,
        _ if sign.fits(case.scope.question.complaint) => Relevance::ComplainedOf,
        (_, Some(Status::Failing | Status::Stopped), _) => Relevance::Broken,
        (.., Some(Signal::Errors | Signal::Availability)) => Relevance::Failures,
        (.., Some(Signal::Latency)) => Relevance::Slowness,
        (Seen::Alarm(_), ..) => Relevance::Alarm,
        (_, Some(Status::Scheduled), _) => Relevance::Maintenance,
        _ => Relevance::Other,
    };
    (sign.ended.is_some(), relevance, sign.since)
}

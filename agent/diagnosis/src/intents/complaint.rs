//! "Why is checkout slow?": the symptom complained of, what it depends on, and its logs.

use itertools::Itertools;
use triage_catalogue::{Role, Signal, Tool};

use super::{
    Answer, Doubt, Inquiry, Intent,
    logs::recent_logs,
    resource::{MOST_EXAMINED, if_available},
};
use crate::{
    needs::{Need, Read, examine},
    signs::{Case, Severity, is_notable},
    topology::{Breadth, Named, NodeId},
};

pub(super) struct Complaint;

impl Intent for Complaint {
    fn applies(&self, inquiry: &Inquiry<'_, '_>) -> bool {
        inquiry.case.is_complaint() && !complained_of(inquiry.case).is_empty()
    }

    fn needs(&self, inquiry: &Inquiry<'_, '_>) -> Vec<Need> {
        let (case, nodes) = (inquiry.case, complained_of(inquiry.case));
        if case.subject.breadth != Breadth::Named {
            return nodes
                .into_iter()
                .map(|node| Read::Metrics(node, case.scope.window).explaining())
                .collect();
        }
        // The nearest come first, and a fault further down would show in them.
        let below = case
            .topology
            .reach(&nodes, |_| true)
            .into_iter()
            .take(MOST_EXAMINED.max(nodes.len() + MOST_EXAMINED / 2));
        let mut needs =
            examine(case.scope, below).map(|read| if_available(case, read)).collect_vec();
        if !inquiry.incidents.iter().any(|incident| incident.is_breakage()) {
            needs.push(if_available(case, recent_logs(case, &nodes)));
            let around = if case.is_vague_complaint() { case.surroundings() } else { Vec::new() };
            needs.extend(examine(case.scope, around).map(Read::explaining));
        }
        needs
    }

    fn answer<'a>(&self, inquiry: &Inquiry<'_, 'a>) -> Answer<'a> {
        let case = inquiry.case;
        if case.subject.breadth != Breadth::Named {
            return Answer::Health;
        }
        let nodes = complained_of(case);
        troubled_dependency(case, &nodes).or_else(|| unmeasured(case, &nodes)).into()
    }
}

/// Says so if something that `nodes` depend on directly is in notable trouble.
pub(super) fn troubled_dependency<'a>(case: &Case<'a>, nodes: &[NodeId]) -> Option<Doubt<'a>> {
    let dependencies = nodes.iter().flat_map(|&node| &case.topology[node].below);
    let mut signs = dependencies.flat_map(|&(id, _)| &case.signs[id]);
    let troubled = signs.find(|sign| {
        sign.severity == Severity::Symptom && sign.ended.is_none() && is_notable(case, sign)
    });
    troubled.cloned().map(Doubt::TroubledDependency)
}

/// The resources that the complaint is about. One that names nothing is about the front doors.
pub(crate) fn complained_of(case: &Case<'_>) -> Vec<NodeId> {
    let nodes = match case.subject.breadth {
        Breadth::Named => case.subject.nodes.clone(),
        Breadth::Account => case
            .topology
            .nodes
            .iter()
            .positions(|node| node.resource.role() == Some(Role::FrontDoor))
            .collect(),
        Breadth::Alarms | Breadth::Instances => Vec::new(),
    };
    nodes
        .into_iter()
        .filter(|&node| !case.topology[node].is_placeholder())
        .take(MOST_EXAMINED)
        .collect()
}

/// Says so if nothing that was read could show the symptom.
fn unmeasured<'a>(case: &Case<'a>, nodes: &[NodeId]) -> Option<Doubt<'a>> {
    let named = nodes.iter().find(|&&node| case.is_asked(Named::Node(node)))?;
    let has = |signals: &[Signal]| {
        let mut states = nodes.iter().flat_map(|&node| &case.metrics[node]);
        states.any(|state| signals.contains(&state.signal) && state.has_data())
    };
    let has_logs = case
        .observed
        .calls(Tool::SearchLogs)
        .any(|(_, reading)| reading.bytes_scanned.is_some() && reading.gaps.is_empty());
    let is_a_workload = case.topology[*named].resource.role() == Some(Role::Workload);
    let Some(complaint) = case.scope.question.complaint else {
        // "Why…?" with no particular symptom. A workload with no traffic or error metric may be
        // running and yet doing nothing, so it cannot be cleared.
        let is_blind = is_a_workload
            && case.scope.question.says("why")
            && !has(&[Signal::Traffic, Signal::Errors]);
        return is_blind.then(|| Doubt::NoMetric {
            what: "traffic",
            resource: Some(&case.topology[*named].resource),
            takes: None,
        });
    };
    let what = match complaint {
        Signal::Latency if !has(&[Signal::Latency]) => "latency",
        // Most error counts publish no point until there is an error. So a traffic metric with data
        // is enough to show that there were none.
        Signal::Errors
            if !has(&[Signal::Errors, Signal::Availability, Signal::Traffic]) && !has_logs =>
        {
            "error"
        }
        _ => return None,
    };
    Some(Doubt::NoMetric { what, resource: Some(&case.topology[*named].resource), takes: None })
}

#[cfg(test)]
mod tests {
    use triage_evidence::Verdict;

    use crate::fixtures;

    #[test]
    fn new_errors_in_the_logs_answer_a_complaint_that_no_metric_shows() {
        let (mut prod, shop) = fixtures::shop();
        let report = fixtures::ask(&prod, "why is send-receipts failing?");
        assert_eq!(report.verdict, Verdict::Healthy);

        prod.log(shop.send_receipts, prod.ago(12), 300, "FATAL cannot reach the mail relay");
        let report = fixtures::ask(&prod, "why is send-receipts failing?");
        assert!(
            report.verdict == Verdict::Problem && report.headline.contains("mail relay"),
            "{}",
            report.headline
        );
    }

    #[test]
    fn a_problem_that_shows_only_in_logs_is_found_whatever_was_asked_before() {
        let (mut prod, shop) = fixtures::shop();
        prod.log(shop.send_receipts, prod.ago(12), 300, "FATAL cannot reach the mail relay");
        let why = "why is send-receipts failing?";
        for questions in [
            &[why, why][..],
            &["is send-receipts ok?", why],
            &[why, "is it fixed?", "is send-receipts ok now?"],
            &[why, "what is its timeout?", "has it recovered?"],
        ] {
            let report = fixtures::converse(&prod, questions).pop().unwrap();
            assert_eq!(report.verdict, Verdict::Problem, "{questions:?}: {}", report.answer);
        }
    }

    #[test]
    fn slowness_is_answered_with_its_figure_or_not_at_all() {
        let (prod, _) = fixtures::shop();
        let report = fixtures::ask(&prod, "is checkout slow?");
        assert!(
            report.verdict == Verdict::Healthy && report.headline.contains("p99 latency is 3"),
            "{}",
            report.headline
        );
        let report = fixtures::ask(&prod, "is bastion slow?");
        assert!(
            report.verdict == Verdict::Unknown && report.headline.contains("no latency metric"),
            "{}",
            report.headline
        );
    }
}

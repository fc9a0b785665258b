//! Finds the mechanism of each incident, and joins the incidents that are one fault.

use std::collections::HashSet;

use itertools::Itertools;
use jiff::SignedDuration;
use triage_catalogue::Via;

use crate::{
    incidents::{Candidate, Incident, Trail},
    mechanisms::{self, Proof},
    signs::Case,
    topology::Breadth,
};

/// Only the first 6 incidents can absorb others. The next 12 are also followed to their cause, to
/// see whether they are parts of those 6.
const MOST_FOLLOWED: (usize, usize) = (6, 12);
/// Symptoms that begin within this long of each other may be one fault's.
const TOGETHER: SignedDuration = SignedDuration::from_mins(16);
/// Harm is not traced through more nodes than this.
const FURTHEST: usize = 150;

/// An incident, and how it came about if that is proven.
pub(crate) struct Explained<'a> {
    pub(crate) incident: Incident<'a>,
    pub(crate) proof: Option<Proof<'a>>,
}

impl<'a> Explained<'a> {
    fn follow(case: &Case<'a>, mut incident: Incident<'a>) -> Self {
        let trail = Trail::of(case, &incident);
        let proof = mechanisms::prove(case, &trail);
        incident.is_explained = proof.as_ref().is_some_and(|proof| proof.is_decisive);
        incident.trail = Some(trail);
        Self { incident, proof }
    }

    /// Whether `other` is only another view of the same fault.
    fn takes_in(&self, case: &Case<'a>, other: &Self) -> bool {
        let (own, theirs) = (&self.incident, &other.incident);
        if !theirs.symptoms.iter().any(|sign| own.span.meets(sign))
            || own.is_open() != theirs.is_open()
        {
            return false;
        }
        let culprits = self.proof.as_ref().zip(other.proof.as_ref());
        // A culprit that is on no map goes by its name, and each incident pins it on a node of its own.
        let place = |proof: &Proof<'_>| &case.topology[proof.node].resource.place;
        let is_same = |(a, b): (&Proof<'_>, &Proof<'_>)| {
            a.name == b.name
                && (a.node == b.node
                    || a.name.is_some() && a.code == b.code && place(a) == place(b))
        };
        if culprits.is_some_and(is_same) {
            return theirs.is_asked || theirs.alarm_count() > 0;
        }
        let apart = own.span.onset.zip(theirs.span.onset).map(|(a, b)| a.duration_since(b).abs());
        // Traffic downstream of a fault takes a while to dry up, so an incident that is only
        // stopped traffic may begin twice as far apart.
        let is_quiet = own.is_silence() || theirs.is_silence();
        let is_together =
            apart.is_some_and(|apart| apart <= if is_quiet { 2 * TOGETHER } else { TOGETHER });
        let is_unplaced =
            |it: &Incident<'_>| it.nodes().all(|node| case.topology[node].is_placeholder());
        let is_needed = theirs.is_asked && (own.is_explained || theirs.is_explained || is_quiet)
            || !own.is_explained
                && (theirs.is_explained || is_unplaced(own) && !is_unplaced(theirs));
        is_together
            && is_needed
            && !(own.is_explained && theirs.is_explained && !is_quiet)
            && (is_quiet
                || is_unplaced(own)
                || is_unplaced(theirs)
                || are_joined(case, own, theirs))
    }

    /// Makes the culprit the incident's origin, and its change the trigger.
    fn settle(&mut self, case: &Case<'a>) {
        let (Some(proof), incident) = (&self.proof, &mut self.incident) else { return };
        let signs = case.signs[proof.node].iter().filter(|sign| incident.span.meets(sign));
        let culprit = Candidate {
            node: proof.node,
            score: incident.candidates[0].score.max(1.0),
            signs: signs.cloned().collect(),
        };
        let others = incident.candidates.iter().filter(|it| it.node != proof.node).cloned();
        incident.candidates = [culprit].into_iter().chain(others).collect();
        incident.trigger = proof.trigger;
    }
}

/// Whether work flows from one to the other, or both depend on one thing.
fn are_joined(case: &Case<'_>, a: &Incident<'_>, b: &Incident<'_>) -> bool {
    let downstream = |it: &Incident<'_>| {
        let roots =
            it.nodes().filter(|&node| !it.only_passes(case, node)).chain([it.candidates[0].node]);
        case.topology.walk(&roots.collect_vec(), FURTHEST, |node| {
            let sent = node.uses.iter().filter(|(_, via)| *via == Via::Sending);
            node.below.iter().chain(sent).map(|&(id, _)| id)
        })
    };
    let own: HashSet<_> = downstream(a).into_iter().collect();
    downstream(b).iter().any(|node| own.contains(node))
}

/// The incidents in their order, less those that are parts of others.
pub(crate) fn explain<'a>(
    case: &Case<'a>,
    incidents: Vec<Incident<'a>>,
    should_stop: &dyn Fn() -> bool,
) -> Vec<Explained<'a>> {
    let has_asked = incidents.first().is_some_and(|it| it.is_asked);
    let mut all: Vec<Explained<'a>> = Vec::new();
    for (index, incident) in incidents.into_iter().enumerate() {
        if index >= MOST_FOLLOWED.0 + MOST_FOLLOWED.1
            || !has_asked
            || !incident.is_breakage()
            || should_stop()
        {
            all.push(Explained { incident, proof: None });
            continue;
        }
        let mut next = Explained::follow(case, incident);
        let hosts = all.iter().take(MOST_FOLLOWED.0);
        match hosts.into_iter().position(|host| {
            host.incident.is_asked && host.incident.trail.is_some() && host.takes_in(case, &next)
        }) {
            Some(at) => {
                let mut host = all.remove(at);
                // When two incidents merge, the more telling one leads. Stopped traffic is only an
                // effect and a broken setting (a key, a route) is a cause, so neither is the
                // symptom.
                let is_setting =
                    |it: &Incident<'_>| case.topology[it.lead().node].resource.is_setting();
                let says_less = host.incident.is_silence()
                    && !next.incident.is_silence()
                    && !is_setting(&next.incident)
                    || is_setting(&host.incident);
                if says_less && next.incident.is_asked && case.subject.breadth != Breadth::Named {
                    std::mem::swap(&mut host, &mut next);
                }
                let explained =
                    [host.proof, next.proof].into_iter().flatten().find(|it| it.is_decisive);
                host.incident.absorb(next.incident);
                let mut joined = Explained::follow(case, host.incident);
                if explained.is_some() && !joined.incident.is_explained {
                    (joined.proof, joined.incident.is_explained) = (explained, true);
                }
                all.insert(at, joined);
            }
            None => all.push(next),
        }
    }
    all.iter_mut().for_each(|it| it.settle(case));
    all
}

#[cfg(test)]
mod tests {
    use triage_evidence::Report;

    use super::*;
    use crate::fixtures;

    #[test]
    fn two_faults_at_once_are_two_incidents() {
        let (mut prod, shop) = fixtures::shop();
        let onset = prod.ago(25);
        prod.fill_storage(shop.orders_db, onset, 30);
        prod.fail_check(shop.bastion, triage_demo::Check::System, onset);
        let Report { causes, answer, .. } = fixtures::ask(&prod, "is anything wrong?");
        let mechanisms =
            causes.iter().filter_map(|it| it.mechanism.as_deref()).sorted().collect_vec();
        assert_eq!(mechanisms, ["host_failure", "storage_full"], "{answer}");
    }

    #[test]
    fn two_callers_of_one_failing_outside_host_are_one_incident() {
        let mut prod = fixtures::account();
        let onset = prod.ago(25);
        for name in ["send-texts", "send-codes"] {
            let function = prod.function(name);
            prod.metric(function, "errors").step(onset, 90.0);
            prod.log(function, onset, 200, "ERROR POST https://api.sms.example/v1 returned 503");
        }
        let report = fixtures::ask(&prod, "is anything wrong?");
        assert_eq!(report.incidents.len(), 1, "{}", report.answer);
        assert_eq!(report.causes[0].resource, "api.sms.example", "{}", report.answer);
    }
}

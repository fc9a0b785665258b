//! A complaint whose subject shows nothing new may be about something near it, or misunderstood.

use super::{Incident, OLD_NEWS};
use crate::{
    signs::{Case, Sign, is_notable},
    topology::Breadth,
};

/// Lets recent trouble elsewhere answer such a complaint.
pub(super) fn widen(case: &Case<'_>, incidents: &mut [Incident<'_>]) {
    let is_recent = |sign: &Sign<'_>| {
        sign.ended.is_none()
            && sign.since.is_some_and(|at| case.scope.now.duration_since(at) <= OLD_NEWS)
    };
    let is_open_question =
        case.is_complaint() && case.subject.breadth == Breadth::Named && case.is_first_look();
    if !is_open_question
        || incidents
            .iter()
            .any(|it| it.is_asked && (it.alarm_count() == 0 || it.symptoms.iter().any(is_recent)))
    {
        return;
    }
    // A vague complaint, such as "uploads don't arrive", covers all that the uploads pass through.
    // "Is search suffering too?" is no complaint, though it has an unfamiliar word.
    let question = &case.scope.question;
    let only_asks = question.only_asks()
        && question.clauses.iter().filter(|it| !it.tokens.is_empty()).count() == 1;
    let around =
        if case.is_vague_complaint() && !only_asks { case.surroundings() } else { Vec::new() };
    // In "players can't join", a database called `players` may be a coincidence.
    let is_half_understood = !case.subject.odd.is_empty()
        && !case.scope.question.only_asks()
        && !case.subject.asked.is_empty()
        && case.subject.may_be_misread();
    let answers = |sign: &Sign<'_>| {
        around.contains(&sign.node) && (sign.is_direct_proof() || is_notable(case, sign))
            || is_half_understood && sign.alarm().is_some()
    };
    for incident in incidents {
        incident.is_asked |= incident.symptoms.iter().any(|sign| is_recent(sign) && answers(sign));
    }
}

#[cfg(test)]
mod tests {
    use triage_evidence::Verdict;

    use crate::fixtures;

    #[test]
    fn a_half_understood_complaint_is_answered_by_what_has_just_fired() {
        let (mut prod, shop) = fixtures::shop();
        let onset = prod.ago(20);
        prod.metric(shop.checkout.targets, "5xx").step(onset, 400.0);
        let verdict = |question| fixtures::ask(&prod, question).verdict;
        assert_eq!(verdict("accounts-db is fine but the tills are failing"), Verdict::Problem);
        assert_eq!(verdict("is accounts-db failing?"), Verdict::Healthy);
        assert_ne!(verdict("is catalog suffering too?"), Verdict::Problem);
    }
}

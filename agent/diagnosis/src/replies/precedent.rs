//! "Has this happened before?": the team's past incidents, and the last week's.

use std::cmp::Reverse;

use itertools::Itertools;
use triage_wording::{self as wording};

use super::{Reply, page::Page};
use crate::question::{Earlier, LOOKING_BACK, Leaning, Question};

const BEFORE: &str = "happened before|happen before|seen this|seen that|seen it before|this before|that before|first time|last time|recurring|previous incidents|past incidents|similar incident|similar incidents|known issue|happen often|a repeat";

pub(super) const REPLY: Reply = Reply { fits, aim, write, ..Reply::LOOKUP };

fn fits(question: &Question) -> bool {
    question.typed.has(BEFORE) && !question.typed.has("deployed|deploy|changed")
}

fn aim(question: &mut Question, _: &Earlier) {
    question.follow(Leaning::LastIncident);
    question.look_back(7 * LOOKING_BACK);
}

fn write(page: &mut Page<'_, '_>) -> Option<()> {
    let (report, period) = (page.report, page.case.scope.period?);
    let recorded =
        wording::background(report, 3).into_iter().take(report.past_incidents.len().min(3));
    recorded.for_each(|(label, words)| page.say(format!("{label}: {words}")));
    // If no incident is open, the newest closed one is "this", so it is not listed as an earlier
    // one.
    let has_open = report.incidents.iter().any(|it| it.ended.is_none());
    let closed = report
        .incidents
        .iter()
        .filter(|it| it.ended.is_some())
        .sorted_by_key(|it| Reverse(it.started));
    let closed = closed.skip(usize::from(!has_open)).collect_vec();
    page.list(&closed, 5, |page, it| {
        page.say(format!(
            "Before: {}, {}",
            wording::span(report, it).unwrap_or_default(),
            it.summary
        ))
    });
    if page.background.unread_incidents.is_some() {
        page.has_gaps = true;
        page.say("The record of earlier incidents could not all be read");
    } else if closed.is_empty() && report.past_incidents.is_empty() {
        page.say(format!(
            "No earlier incident of {} is on record, and none shows in its alarms or metrics {}",
            report.coverage.subject,
            page.during(period)
        ));
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::fixtures;

    #[test]
    fn an_earlier_spell_of_the_same_service_is_found() {
        let (mut prod, shop) = triage_demo::failing_checkout();
        let questions = [fixtures::CHECKOUT, "has this happened before?"];
        fixtures::tells(&prod, &questions, &["No earlier incident of checkout"]);
        let earlier = prod.ago(8 * 60);
        prod.metric(shop.checkout.targets, "p99 latency").spike(earlier, 20, 6.0);
        fixtures::tells(&prod, &questions, &["Before: 2026-03-09 18:5"]);
    }
}

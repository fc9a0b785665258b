//! "Is there a runbook?".

use itertools::Itertools;

use super::{Reply, page::Page};
use crate::question::Leaning;

pub(super) const REPLY: Reply = Reply {
    fits: |question| question.typed.has("runbook|runbooks|playbook|playbooks|run book"),
    aim: |question, _| question.follow(Leaning::LastIncident),
    write,
    ..Reply::LOOKUP
};

fn write(page: &mut Page<'_, '_>) -> Option<()> {
    let report = page.report;
    let steps = report.next_steps.iter().filter(|step| step.is_runbook).collect_vec();
    steps.iter().for_each(|step| page.advise(&step.summary, &step.evidence));
    let is_unread = page.background.unread_runbooks.is_some();
    page.has_gaps |= is_unread;
    match (steps.is_empty(), report.incidents.iter().any(|it| it.ended.is_none())) {
        (true, _) if is_unread => page.say("There may be a runbook, but they could not all be read"),
        (true, true) => page.say("No runbook was found: no alarm's description links to one, and none of the team's files names these alarms or resources"),
        (true, false) => page.say("No runbook was looked for, as triage finds one for an open incident"),
        (false, _) => {}
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::fixtures;

    #[test]
    fn the_link_in_an_alarm_is_given_whole() {
        let (mut prod, shop) = triage_demo::failing_checkout();
        fixtures::tells(
            &prod,
            &[fixtures::CHECKOUT, "is there a runbook?"],
            &["No runbook was found"],
        );
        prod.alarm("checkout-errors", shop.checkout.targets, "5xx")
            .above(5.0)
            .described("Runbook: https://wiki.example.com/checkout");
        fixtures::tells(
            &prod,
            &[fixtures::CHECKOUT, "is there a runbook?"],
            &["https://wiki.example.com/checkout"],
        );
    }
}

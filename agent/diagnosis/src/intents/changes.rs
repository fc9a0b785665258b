//! "What changed?", "was there a deploy?".

use itertools::Itertools;
use triage_catalogue::{Request, Tool};
use triage_wording::text;

use super::{Citable, Fact, Inquiry, Intent};
use crate::{
    incidents::trigger,
    needs::{Need, Read},
    phrases,
    question::Topic,
    signs::Case,
};

/// More changes than this would push the verdict off the screen.
const MOST_LISTED: usize = 8;

pub(super) struct Changes;

impl Intent for Changes {
    fn applies(&self, inquiry: &Inquiry<'_, '_>) -> bool {
        inquiry.is_about(Topic::Changes)
    }

    fn needs(&self, inquiry: &Inquiry<'_, '_>) -> Vec<Need> {
        let case = inquiry.case;
        let mut reads = vec![Read::Inventory, Read::Links];
        // An incident's changes are read around its onset.
        if !inquiry.incidents.iter().any(|incident| incident.is_breakage()) {
            let nodes = match &case.subject.nodes[..] {
                [] => (0..case.topology.nodes.len()).collect(),
                nodes => nodes.to_vec(),
            };
            reads.push(Read::Changes {
                nodes,
                place: None,
                onset: None,
                window: case.scope.period.unwrap_or(case.scope.window),
            });
        }
        reads.into_iter().map(Read::explaining).collect()
    }

    fn facts<'a>(&self, inquiry: &Inquiry<'_, 'a>) -> Vec<Fact<'a>> {
        let case = inquiry.case;
        let changes = match &case.subject.nodes[..] {
            [] => case
                .observed
                .changes
                .iter()
                .copied()
                .filter(|change| trigger::matters(change))
                .collect_vec(),
            nodes => nodes.iter().flat_map(|&node| trigger::changes_to(case, node)).collect(),
        };
        let changes = changes.into_iter().sorted_by_key(|change| change.at).dedup().collect_vec();
        let listed = changes.iter().tail(MOST_LISTED).map(|&change| {
            let changed = change.resources.first().map_or("something", String::as_str);
            let name = case.topology.keyed(changed).map_or(changed, |node| case.name(node));
            Fact::Moment {
                at: change.at,
                text: phrases::change(name, change),
                source: Citable::Change(change),
            }
        });
        let notice = match changes.len() {
            // The change behind an incident may be to something that the question does not name.
            0 if inquiry.incidents.iter().any(|incident| incident.trigger.is_some()) => None,
            0 => inquiry.has_read(Tool::RecentChanges).then(|| no_change(case)),
            all => (all > MOST_LISTED)
                .then(|| format!("{} left out.", text::count(all - MOST_LISTED, "older change"))),
        };
        listed.chain(notice.map(Fact::Notice)).collect()
    }
}

fn no_change(case: &Case<'_>) -> String {
    let asked = case.observed.requests().map(|request| match request {
        Request::RecentChanges(asked) => asked.resources.len(),
        _ => 0,
    });
    let services = text::count(asked.sum(), "service");
    let to = if case.subject.nodes.is_empty() { "" } else { " to what you named" };
    format!("No change{to} found in CloudTrail, or in the deploys of {services}.")
}

#[cfg(test)]
mod tests {
    use crate::fixtures;

    #[test]
    fn an_answer_that_blames_a_change_does_not_say_that_it_found_none() {
        let (mut prod, shop) = fixtures::shop();
        let onset = prod.ago(25);
        prod.metric(shop.checkout.targets, "5xx").step(onset, 400.0);
        let question = "why is checkout failing? there were no deploys";
        assert!(fixtures::ask(&prod, question).answer.contains("No change to what you named"));

        prod.revoke(shop.orders_db, shop.checkout.service, prod.ago(27), "Admin");
        let host = prod.resource(shop.orders_db).aliases[0].clone();
        prod.log(shop.checkout.service, onset, 200, &format!("ERROR connect ETIMEDOUT {host}"));
        let answer = fixtures::ask(&prod, question).answer;
        assert!(answer.contains("Revoke") && !answer.contains("No change"), "{answer}");
    }
}

//! "Why?". Whatever was asked, an incident that is found is followed to its cause.

use std::{cmp::Reverse, collections::HashMap};

use itertools::Itertools;
use jiff::SignedDuration;
use triage_catalogue::{
    Resource, Role, Tool,
    kinds::{iam_role, kms_key, load_balancer, secret, security_group, sns_topic, target_group},
};
use triage_evidence::Window;

use super::{Inquiry, Intent, account::sweep, alarms::MOST_EXPLAINED, resource::MOST_EXAMINED};
use crate::{
    incidents::{Incident, Trail, trigger},
    mechanisms,
    needs::{Need, Read, examine},
    signs::{Case, ErrorClass, LOG_SPAN, Sign},
    topology::{Node, NodeId, settings_under},
};

/// Logs and changes are read for this many incidents.
const MOST_INCIDENTS: usize = 3;
/// The nodes that show this many incidents are examined before anything below them.
const MOST_LEADING: usize = 10;
/// In a storm, this many troubled nodes are enough to tell what most of them depend on.
const STORM_SAMPLE: usize = 240;
/// In a storm, nodes with more troubled callers are examined first. From this many callers on they
/// tie, and the nearer goes first.
const STORM_SHARE: usize = 5;
/// The nodes with the most troubled callers, up to this many, are examined however far down.
const STORM_BOTTOM: usize = 10;

/// Of what errors name, and what that depends on, this many nodes are examined.
const MOST_NAMED: usize = 15;
/// Each suspect's own changes take half a second of CloudTrail's quota.
const MOST_LOOKED_BACK: usize = 4;

/// Logs and changes are read around an onset that is this old, though the window is shorter.
const FURTHEST_ONSET: SignedDuration = SignedDuration::from_hours(24);

pub(super) struct WhyItFails;

impl Intent for WhyItFails {
    fn applies(&self, inquiry: &Inquiry<'_, '_>) -> bool {
        !inquiry.incidents.is_empty()
    }

    fn needs(&self, inquiry: &Inquiry<'_, '_>) -> Vec<Need> {
        let case = inquiry.case;
        let explained = inquiry.incidents.iter().filter(|incident| incident.is_breakage());
        let explained = explained.take(MOST_INCIDENTS).collect_vec();
        let firing =
            explained.iter().flat_map(|incident| &incident.symptoms).filter_map(Sign::alarm);
        let firing = firing.filter_map(|alarm| case.observed.alarm(&alarm.place, &alarm.name));
        let alarms = case.asked_alarms().chain(firing).unique().take(MOST_EXPLAINED);

        let reads = [Read::Inventory, Read::Links]
            .into_iter()
            .chain(examine(case.scope, worth_examining(inquiry)))
            .chain(explained.iter().flat_map(|incident| along_trail(case, incident)))
            .chain(alarms.map(Read::AlarmDetails));
        // If changes have been read and the worst incident still has no proven cause, sweep the
        // whole account for anything else that broke at the same moment.
        let is_cold = explained.first().is_some_and(|it| !it.is_explained && it.is_open())
            && case.observed.calls(Tool::RecentChanges).next().is_some();
        let elsewhere = if is_cold { sweep(case, |_| true) } else { Vec::new() };
        reads
            .chain(elsewhere.into_iter().filter(|read| matches!(read, Read::Vitals(..))))
            .map(Read::explaining)
            .collect()
    }
}

fn worth_examining(inquiry: &Inquiry<'_, '_>) -> Vec<NodeId> {
    let (case, incidents) = (inquiry.case, &inquiry.incidents);
    // In a storm, what many troubled nodes depend on comes before any one of them.
    let troubled = incidents.iter().flat_map(|incident| incident.nodes()).unique().collect_vec();
    let sample = troubled.iter().take(STORM_SAMPLE);
    // The nodes of one cycle all depend on the same things.
    let mut needed_by = HashMap::<NodeId, usize>::new();
    for callers in sample.into_group_map_by(|&&node| case.topology.component[node]).values() {
        for node in case.topology.reach(&[*callers[0]], |_| true) {
            *needed_by.entry(node).or_default() += callers.len();
        }
    }
    let reached = case.topology.reach(&troubled, |_| true);
    let need = |node: &NodeId| needed_by.get(node).copied().unwrap_or(0);
    let near = reached.iter().copied().sorted_by_key(|node| Reverse(need(node).min(STORM_SHARE)));
    // All the nodes of a cycle tie with what lies under it, so the ends of the chains go first.
    let bottom = reached.iter().copied().sorted_by_key(|id| {
        let node = &case.topology[*id];
        Reverse((need(id), node.below.is_empty(), node.above.len()))
    });
    // The cause may be just below the trouble, or at the very bottom of a long chain.
    let deeper = near.interleave(bottom.take(STORM_BOTTOM));
    let leading = incidents.iter().take(MOST_LEADING).map(|incident| incident.lead().node);
    let callers = incidents
        .iter()
        .take(MOST_INCIDENTS)
        .flat_map(|incident| trigger::overloading_callers(case, &incident.candidates[0]));
    // An alarm on several resources is firing for the one whose own metric moved.
    let alarms = incidents
        .iter()
        .take(MOST_LEADING)
        .flat_map(|incident| &incident.symptoms)
        .filter_map(Sign::alarm);
    let watched = alarms
        .filter_map(|alarm| case.observed.alarm(&alarm.place, &alarm.name))
        .map(|index| &case.topology.watched[index].nodes);
    let watched = watched.filter(|nodes| nodes.len() > 1).flatten().copied().take(MOST_LEADING);
    leading.chain(watched).chain(deeper).chain(callers).unique().take(MOST_EXAMINED).collect()
}

/// What an incident's trail leads to, with the logs and the changes around its onset.
fn along_trail<'a>(case: &Case<'a>, incident: &Incident<'a>) -> Vec<Read> {
    let Some(trail) = &incident.trail else { return Vec::new() };
    let (topology, onset) = (
        case.topology,
        trail.onset.max(
            case.scope.until_now().start.min(Window::ending(case.scope.now, FURTHEST_ONSET).start),
        ),
    );
    let named = topology.walk(&trail.named, MOST_NAMED, Node::dependencies);
    let examined = named
        .into_iter()
        .chain(trail.upstream.iter().copied())
        .filter(|&node| !topology[node].resource.is_setting());
    let mut reads = examine(case.scope, examined).collect_vec();

    let around = Window::around(onset, LOG_SPAN, LOG_SPAN);
    let around = Window { end: around.end.min(case.scope.now), ..around };
    reads.push(Read::Logs {
        nodes: trail.witnesses.clone(),
        onset,
        window: around,
        any_line: true,
    });

    if !incident.is_explained && !trail.neighbours.is_empty() {
        reads.extend(examine(case.scope, trail.neighbours.iter().copied()));
        reads.push(Read::Logs {
            nodes: trail.neighbours.clone(),
            onset,
            window: around,
            any_line: true,
        });
    }
    let window = case.scope.until_now();
    let window = Window { start: window.start.min(around.start), ..window };
    let callers = trigger::overloading_callers(case, &incident.candidates[0]);
    let is_a_store = topology[incident.candidates[0].node].resource.role() == Some(Role::Backing);
    let users = trail.upstream.iter().filter(|_| is_a_store && incident.trigger.is_none());
    let changed =
        trail.sick.iter().chain(&trail.named).chain(users).copied().chain(callers).unique();
    let place = &topology[incident.lead().node].resource.place;
    // A global resource's home may be a Region that nobody asked about.
    let place = case
        .observed
        .places
        .iter()
        .copied()
        .filter(|it| it.account == place.account)
        .find_or_first(|it| *it == place)
        .unwrap_or(place);
    let home = |id: &NodeId| {
        Some(&topology[*id].resource.place)
            .filter(|it| case.observed.places.contains(it))
            .unwrap_or(place)
    };
    for (place, nodes) in changed.into_group_map_by(home).into_iter().sorted() {
        reads.push(Read::Changes { nodes, place: Some(place.clone()), onset: Some(onset), window });
    }
    if !incident.is_explained || incident.trigger.is_none() {
        let suspects = worth_a_look_back(case, incident, trail);
        reads.extend((!suspects.is_empty()).then(|| Read::EarlierChanges {
            suspects,
            place: place.clone(),
            onset: trail.onset,
        }));
    }
    reads.extend(mechanisms::needs(case, trail));
    reads
}

/// The origin, and the settings that the errors point at, as CloudTrail lists them.
fn worth_a_look_back(case: &Case<'_>, incident: &Incident<'_>, trail: &Trail<'_>) -> Vec<String> {
    let settings = trail.clues.iter().flat_map(|clue| {
        let kind = match clue.class {
            Some(ErrorClass::Unreachable) => Some(&security_group::KIND),
            Some(ErrorClass::Denied) => Some(&iam_role::KIND),
            Some(ErrorClass::KeyUnusable) => Some(&kms_key::KIND),
            _ => None,
        };
        let ends = [&clue.named[..], &[clue.node()]].concat();
        settings_under(case.topology, &ends)
            .into_iter()
            .filter(move |&node| kind.is_some_and(|kind| case.topology[node].resource.is(kind)))
    });
    let nodes = [incident.candidates[0].node]
        .into_iter()
        .chain(settings)
        .chain(trail.named.iter().copied());
    let resources =
        nodes.map(|node| &case.topology[node].resource).filter(|it| it.kind.spec().is_some());
    resources.map(trail_name).unique().take(MOST_LOOKED_BACK).collect()
}

/// The name under which CloudTrail lists a resource's changes.
pub(crate) fn trail_name(it: &Resource) -> String {
    let by_arn = [
        &iam_role::KIND,
        &kms_key::KIND,
        &secret::KIND,
        &load_balancer::KIND,
        &target_group::KIND,
        &sns_topic::KIND,
    ];
    if by_arn.iter().any(|kind| it.is(kind)) { it.key.clone() } else { it.id.clone() }
}

//! Adds runbooks, owners and past incidents to a report whose verdict is already set.

use itertools::Itertools;
use triage_catalogue::{Alarm, AlarmState, Place, Resource};
use triage_evidence::{PastIncident, Trend};

use super::Writer;
use crate::{
    incidents::Incident,
    library::{Background, MOST_NAMES, STALE, past},
    phrases,
    question::Watched,
    signs::Sign,
    topology::{Named, NodeId},
};

/// Incidents that one turn looks up and records.
const MOST_INCIDENTS: usize = 5;
/// This many earlier incidents show a pattern, and more add nothing.
const MOST_PAST: usize = 5;

/// What a turn is about, for the team's archive.
#[derive(Debug, Clone, Default)]
pub struct Lookups {
    /// Alarm names and resource ids. Without any, there is nothing to look up.
    pub names: Vec<String>,
    /// The report's first incidents, as they would be recorded.
    pub incidents: Vec<PastIncident>,
}

/// The alarms and nodes of one incident, or of one name in the question, most telling first.
pub(super) struct Lookup<'a> {
    pub(super) alarms: Vec<&'a Alarm>,
    nodes: Vec<NodeId>,
}

impl<'a> Writer<'_, 'a> {
    pub(super) fn background(&mut self, asked: &[&Incident<'a>], known: &Background) -> Lookups {
        let asked = &asked[..asked.len().min(MOST_INCIDENTS)];
        let mut incidents =
            asked.iter().enumerate().map(|(at, it)| self.record(at, it)).collect_vec();
        let named = self.case.subject.asked.iter().take(MOST_INCIDENTS);
        let named = named.map(|&it| self.outline(&self.named(it))).collect_vec();
        // An incident that has recovered since the previous turn is not among this report's
        // incidents, so its stored record is closed here.
        let recovered = self.recovered();
        let ended = known.incidents.iter().filter(|old| {
            recovered.iter().any(|it| past::is_alike(it, old))
                && !incidents.iter().any(|it| past::is_same_incident(it, old))
        });
        let ended = ended.filter_map(|old| self.closed(old)).take(MOST_INCIDENTS).collect_vec();
        incidents.extend(ended);
        let wanted = || incidents.iter().chain(&named).chain(&recovered);

        let earlier = known.incidents.iter().filter(|old| {
            wanted().any(|it| past::is_alike(it, old))
                && !incidents.iter().any(|it| past::is_same_incident(it, old))
        });
        self.report.past_incidents = past::distinct(earlier).into_iter().take(MOST_PAST).collect();
        let unread = known.unread_incidents.iter().chain(&known.unread_runbooks);
        self.report.coverage.unread.extend(unread.cloned());

        let open = asked.iter().filter(|it| it.is_open()).map(|it| lookup(it)).collect_vec();
        self.runbooks(&open, known);
        self.owners(&open);
        let names = wanted().flat_map(|it| it.alarms.iter().chain(&it.resources));
        Lookups { names: names.unique().cloned().collect(), incidents }
    }

    fn named(&self, named: Named) -> Lookup<'a> {
        match named {
            Named::Alarm(index) => Lookup {
                alarms: vec![self.case.observed.alarms[index]],
                nodes: vec![self.case.topology.alarm_node(index)],
            },
            Named::Node(node) => Lookup { alarms: Vec::new(), nodes: vec![node] },
        }
    }

    pub(super) fn resources(&self, lookup: &Lookup<'a>) -> Vec<&'a Resource> {
        let nodes = lookup.nodes.iter().map(|&node| &self.case.topology[node]);
        nodes.filter(|it| !it.is_placeholder()).map(|it| &it.resource).collect()
    }

    /// A record with no dates yet.
    fn outline(&self, lookup: &Lookup<'a>) -> PastIncident {
        let place = &self.case.topology[lookup.nodes[0]].resource.place;
        let mut record = PastIncident::default();
        record.account = place.account.clone();
        record.region = place.region.clone();
        record.alarms = lookup.alarms.iter().map(|it| it.name.clone()).collect();
        record.resources = self.resources(lookup).iter().map(|it| it.id.clone()).collect();
        record.last_seen = self.report.as_of;
        record
    }

    fn record(&self, at: usize, incident: &Incident<'a>) -> PastIncident {
        let told = &self.report.incidents[at];
        let cause = self.report.causes.iter().find(|it| it.incident == told.key);
        let mut record = self.outline(&lookup(incident));
        record.started = told.started;
        record.ended = told.ended;
        record.cause = cause.map(|it| it.summary.clone());
        record.confidence = cause.map(|it| it.confidence).unwrap_or_default();
        record.ended_after = self.last_change(&record);
        record
    }

    /// The symptoms of the previous turn, if every one was seen to recover.
    fn recovered(&self) -> Vec<PastIncident> {
        let case = self.case;
        let is_over = self.report.updates.iter().all(|it| it.trend == Trend::Recovered);
        let watched = case.previous.filter(|_| is_over).into_iter().flat_map(|it| &it.watched);
        let lookups = watched.filter_map(|watched| match watched {
            Watched::Alarm { place, name } => Some(Named::Alarm(case.observed.alarm(place, name)?)),
            _ => case.node_of(watched).map(Named::Node),
        });
        lookups.map(|it| self.outline(&self.named(it))).collect()
    }

    /// `old` with its ending, if it was open at the previous turn and none of its alarms fires now.
    fn closed(&self, old: &PastIncident) -> Option<PastIncident> {
        let (case, now) = (self.case, self.report.as_of);
        let was_open =
            old.ended.is_none() && case.previous?.at.duration_since(old.last_seen) <= STALE;
        let alarms = case
            .observed
            .alarms
            .iter()
            .filter(|it| is_in(&it.place, old) && old.alarms.contains(&it.name));
        if !was_open || alarms.clone().any(|it| it.state != AlarmState::Ok) {
            return None;
        }
        let cleared = alarms.filter_map(|it| it.since).max().filter(|&at| at > old.last_seen);
        let mut record = old.clone();
        record.ended = cleared.or(Some(now));
        record.last_seen = now;
        record.ended_after = self.last_change(&record);
        Some(record)
    }

    fn last_change(&self, record: &PastIncident) -> Option<String> {
        let (known, during) = (self.case.observed, record.started?..=record.ended?);
        let own = known
            .resources
            .iter()
            .filter(|it| is_in(&it.place, record) && record.resources.contains(&it.id));
        known.changes.iter().rev().filter(|it| during.contains(&it.at)).find_map(|change| {
            let resource = own.clone().find(|it| {
                change.resources.contains(&it.key) || change.resources.contains(&it.id)
            })?;
            Some(phrases::change(&resource.name, change))
        })
    }
}

fn lookup<'a>(incident: &Incident<'a>) -> Lookup<'a> {
    let alarms = incident.symptoms.iter().filter_map(Sign::alarm).unique_by(|it| &it.name);
    let first = [incident.lead().node, incident.candidates[0].node].into_iter();
    let nodes = first.chain(incident.trigger.map(|it| it.node)).chain(incident.nodes());
    Lookup {
        alarms: alarms.take(MOST_NAMES).collect(),
        nodes: nodes.unique().take(MOST_NAMES).collect(),
    }
}

fn is_in(place: &Place, record: &PastIncident) -> bool {
    (&place.account, &place.region) == (&record.account, &record.region)
}

//! A question set against the account, before anything is judged.

use std::collections::HashSet;

use itertools::Itertools;
use triage_catalogue::{Place, Role, Via, kinds::web_acl};

use super::{
    environments,
    graph::{Node, NodeId, Topology},
    names::Named,
    observations::Observations,
    settings::settings_under,
    subject::{Breadth, Subject},
};
use crate::question::{Environment, Focus, Scope, Topic, Watched};

/// This many nodes on each side of a subject are near enough to be what a complaint is about.
const MOST_AROUND: usize = 20;

pub(crate) struct Context<'a> {
    pub(crate) scope: &'a Scope,
    pub(crate) observed: &'a Observations<'a>,
    pub(crate) topology: &'a Topology,
    pub(crate) subject: &'a Subject,
    /// The previous turn's focus, if this turn is about the same thing.
    pub(crate) previous: Option<&'a Focus>,
    asked: HashSet<Named>,
    subject_nodes: HashSet<NodeId>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        scope: &'a Scope,
        observed: &'a Observations<'a>,
        topology: &'a Topology,
        subject: &'a Subject,
    ) -> Self {
        let keys = subject.asked.iter().map(|&named| key_of(named, observed, topology));
        let previous = scope.previous().filter(|focus| continues(focus, scope, subject, keys));
        let asked = subject.asked.iter().copied().collect();
        let subject_nodes = subject.nodes.iter().copied().collect();
        Self { scope, observed, topology, subject, previous, asked, subject_nodes }
    }

    /// What a follow-up finds it by.
    pub(crate) fn key(&self, named: Named) -> String {
        key_of(named, self.observed, self.topology)
    }

    /// Where a symptom of the previous turn is now.
    pub(crate) fn node_of(&self, watched: &Watched) -> Option<NodeId> {
        match watched {
            Watched::Alarm { place, name } => {
                self.observed.alarm(place, name).map(|index| self.topology.alarm_node(index))
            }
            Watched::Metric { resource, .. } | Watched::Condition { resource, .. } => {
                self.topology.keyed(resource)
            }
        }
    }

    /// The alarms that the question names, as indices in [`Observations::alarms`].
    pub(crate) fn asked_alarms(&self) -> impl Iterator<Item = usize> + use<'a> {
        self.subject.asked.iter().filter_map(|named| match *named {
            Named::Alarm(index) => Some(index),
            Named::Node(_) => None,
        })
    }

    pub(crate) fn is_asked(&self, named: Named) -> bool {
        self.asked.contains(&named)
    }

    /// Whether the question reports trouble, in words that are known or in others. Trouble that
    /// showed only in logs stays reported, so that the next turn judges them as this one did.
    pub(crate) fn is_complaint(&self) -> bool {
        self.scope.question.is_complaint
            || !self.subject.odd.is_empty()
            || self.previous.is_some_and(|focus| focus.showed_only_in_logs)
    }

    /// Whether no earlier symptom is there to judge by, so that the question must be looked into
    /// as if it were the conversation's first.
    pub(crate) fn is_first_look(&self) -> bool {
        self.previous.is_none_or(|focus| focus.watched.is_empty())
    }

    /// Whether it only asks how something that it names is now: "is checkout ok?".
    pub(crate) fn is_check_up(&self) -> bool {
        let (scope, question) = (self.scope, &self.scope.question);
        self.subject.breadth == Breadth::Named
            && !self.is_complaint()
            && self.is_first_look()
            && scope.reply.is_none()
            && !scope.looks_back()
            && question.aspects().next().is_none()
            && !question.is_about(Topic::Alarms)
            && self.asked_alarms().next().is_none()
    }

    /// Whether it reports trouble with something that it names, and no one metric could clear that:
    /// "uploads don't arrive", as against "uploads is slow".
    pub(crate) fn is_vague_complaint(&self) -> bool {
        self.is_complaint()
            && self.scope.question.complaint.is_none()
            && self.subject.breadth == Breadth::Named
            && self.is_first_look()
    }

    /// What the subject works with: what it calls or sends to, what feeds it, and their settings.
    pub(crate) fn surroundings(&self) -> Vec<NodeId> {
        let (topology, nodes) =
            (self.topology, &self.subject.nodes[..self.subject.nodes.len().min(MOST_AROUND)]);
        let below = topology.walk(nodes, nodes.len() + MOST_AROUND, |node| {
            let sent = node.uses.iter().filter(|(_, via)| *via == Via::Sending);
            node.below.iter().chain(sent).map(|&(id, _)| id)
        });
        let above = topology.walk(nodes, nodes.len() + MOST_AROUND / 2, Node::upstream);
        let settings = settings_under(topology, &above);
        let is_watched = |node: &NodeId| !topology[*node].resource.metrics.is_empty();
        let firewalls = topology
            .of_kind(&web_acl::KIND)
            .filter(|_| {
                above.iter().any(|&it| topology[it].resource.role() == Some(Role::FrontDoor))
            })
            .take(3)
            .collect_vec();
        below
            .into_iter()
            .chain(above)
            .chain(settings.into_iter().filter(is_watched))
            .chain(firewalls)
            .unique()
            .collect()
    }

    /// Whether the question names it, or something that it is part of.
    pub(crate) fn is_subject(&self, node: NodeId) -> bool {
        self.subject_nodes.contains(&node)
    }

    /// Whether its trouble would answer the question.
    pub(crate) fn covers(&self, node: NodeId) -> bool {
        let mut watched =
            self.topology[node].alarms.iter().flat_map(|&it| &self.observed.alarms[it].metrics);
        match self.subject.breadth {
            _ if self.is_subject(node) => true,
            _ if self.scope.question.environment.is_some_and(|wanted| {
                !environments::is_in(wanted, Named::Node(node), self.observed, self.topology)
            }) =>
            {
                false
            }
            Breadth::Account | Breadth::Alarms => true,
            Breadth::Named => false,
            Breadth::Instances => {
                self.topology[node].resource.is_instance()
                    || watched.any(|it| it.dimensions.contains_key("InstanceId"))
            }
        }
    }

    /// Whether every account that was read is another environment's than the one asked about.
    pub(crate) fn is_outside_environment(&self) -> bool {
        let own =
            |place: &&Place| Environment::in_name(self.observed.account_names.get(&place.account)?);
        let wanted = self.scope.question.environment;
        self.observed.places.iter().map(own).all(|own| own.is_some() && own != wanted)
            && !(0..self.topology.nodes.len()).any(|node| self.covers(node))
    }

    pub(crate) fn name(&self, node: NodeId) -> &'a str {
        &self.topology[node].resource.name
    }
}

fn key_of(named: Named, observed: &Observations<'_>, topology: &Topology) -> String {
    match named {
        Named::Node(id) => topology[id].resource.key.clone(),
        Named::Alarm(index) => observed.alarms[index].name.clone(),
    }
}

/// Whether the question asks about the same things as `focus`, as they are now.
fn continues(
    focus: &Focus,
    scope: &Scope,
    subject: &Subject,
    asked: impl Iterator<Item = String>,
) -> bool {
    let is_inherited = scope.inherited().is_some();
    let is_same = match subject.breadth {
        Breadth::Named => {
            asked.chain(subject.unmatched.iter().cloned()).any(|name| focus.names.contains(&name))
        }
        _ => focus.names.is_empty() || is_inherited,
    };
    (is_same || is_inherited && subject.asked.is_empty())
        && !scope.looks_back()
        && scope.places == focus.places()
}

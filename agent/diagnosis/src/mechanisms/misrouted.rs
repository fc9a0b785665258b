//! A load balancer sends one target's requests to another, which cannot serve them.

use triage_catalogue::{Signal, kinds::load_balancer};

use super::{
    Mechanism,
    proof::Proof,
    scene::{SOON_AFTER, Scene},
};
use crate::{needs::Read, phrases, signs::Sign, topology::NodeId};

/// The metrics of this many of the balancer's other targets are read.
const MOST_TARGETS: usize = 20;

pub(super) const MECHANISM: Mechanism = Mechanism::new("misrouted", detect).needing(needs);

fn needs(scene: &Scene<'_, '_>) -> Vec<Read> {
    let Some((quiet, front)) = cut_off(scene) else { return Vec::new() };
    let targets = other_targets(scene, front, quiet.node);
    targets.map(|node| Read::Metrics(node, scene.case.scope.window)).collect()
}

/// The sign of a target whose requests stopped, and its balancer, if that still gets requests.
fn cut_off<'c, 'a>(scene: &Scene<'c, 'a>) -> Option<(&'c Sign<'a>, NodeId)> {
    let is_busy = |id: &NodeId| {
        scene.resource(*id).is(&load_balancer::KIND) && !scene.signs(*id).any(Sign::is_silence)
    };
    scene.trail.sick.iter().find_map(|&node| {
        let quiet = scene
            .signs(node)
            .find(|sign| sign.is_silence() && sign.metric().is_some_and(|it| it.unit.is_count()))?;
        Some((quiet, scene.case.topology[node].upstream().find(is_busy)?))
    })
}

fn other_targets(
    scene: &Scene<'_, '_>,
    front: NodeId,
    quiet: NodeId,
) -> impl Iterator<Item = NodeId> {
    scene.case.topology[front].dependencies().filter(move |&it| it != quiet).take(MOST_TARGETS)
}

fn detect<'a>(scene: &Scene<'_, 'a>) -> Option<Proof<'a>> {
    let (quiet, front) = cut_off(scene)?;
    let began_with_it = |sign: &&Sign<'a>| {
        let apart = sign.since.zip(quiet.since).map(|(a, b)| a.duration_since(b).abs());
        apart.is_some_and(|apart| apart <= SOON_AFTER)
    };
    let (more, errors) = other_targets(scene, front, quiet.node).find_map(|node| {
        let more = scene.moved(node, "RequestCount", 1.2..).filter(began_with_it)?;
        let mut errors = scene.faults(node).filter(|it| it.signal() == Some(Signal::Errors));
        Some((more, errors.find(began_with_it)?))
    })?;
    let sentence = format!(
        "{} sends the requests of {} to {}, which fails them ({})",
        scene.name(front),
        scene.name(quiet.node),
        scene.name(more.node),
        phrases::movement(errors.metric()?)
    );
    let trigger = scene.change(&[front], SOON_AFTER);
    let proof = Proof::at(front, sentence).by([errors, quiet, more]).after(trigger);
    let remedy = "put the listener's rules back as they were, with their order and conditions";
    Some(proof.sure_if(trigger.is_some()).then(remedy, None))
}

#[cfg(test)]
mod tests {
    use crate::fixtures;

    #[test]
    fn it_takes_another_target_that_gets_the_requests_and_fails_them() {
        fixtures::proves("misrouted", "is classic ok?", |prod, _, onset, is_so| {
            let (front, old) = (prod.load_balancer("homes"), prod.service("classic", 1));
            let targets = prod.target_group("classic", front, old);
            prod.metric(targets, "requests").usually(1000.0).vanish(onset);
            let new = prod.service("modern", 1);
            let others = prod.target_group("modern", front, new);
            prod.metric(others, "requests").usually(200.0).step(onset, 1200.0);
            if is_so {
                prod.metric(others, "4xx").step(onset, 1000.0);
            }
        });
    }
}

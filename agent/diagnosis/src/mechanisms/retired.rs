//! A load balancer now sends its requests elsewhere and serves them well. The old target has gone
//! quiet because it was retired, and only its alarms still expect traffic.

use itertools::Itertools;
use triage_catalogue::kinds::load_balancer;
use triage_wording::text;

use super::{
    Mechanism,
    proof::Proof,
    scene::{SOON_AFTER, Scene},
};
use crate::topology::NodeId;

pub(super) const MECHANISM: Mechanism = Mechanism::new("retired", detect);

fn detect<'a>(scene: &Scene<'_, 'a>) -> Option<Proof<'a>> {
    let topology = scene.case.topology;
    let node = scene
        .trail
        .sick
        .iter()
        .copied()
        .filter(|&it| !topology[it].is_placeholder())
        .exactly_one()
        .ok()?;
    let quiet = scene
        .signs(node)
        .find(|sign| sign.is_silence() && sign.metric().is_some_and(|it| it.unit.is_count()))?;
    let is_well = |id: &NodeId| {
        scene.signs(*id).next().is_none()
            && scene.case.traffic(*id).is_some_and(|it| it.is_fresh() && it.latest() > Some(0.0))
    };
    let front = topology[node]
        .upstream()
        .filter(|&it| scene.resource(it).is(&load_balancer::KIND))
        .find(is_well)?;
    let sentence = format!(
        "{} has had no requests since {} UTC, while {} serves as many as usual without it, so it looks retired",
        scene.name(node),
        text::clock(quiet.since?, scene.case.scope.now),
        scene.name(front),
    );
    let proof = Proof::at(node, sentence).by([quiet]).after(scene.change(&[front], SOON_AFTER));
    Some(
        proof
            .sure_if(false)
            .then("if the move was not meant, undo it; if it was, remove its alarms", None),
    )
}

#[cfg(test)]
mod tests {
    use crate::fixtures;

    #[test]
    fn it_takes_a_balancer_that_serves_as_usual() {
        fixtures::proves("retired", "is classic ok?", |prod, _, onset, is_so| {
            let (front, old) = (prod.load_balancer("homes"), prod.service("classic", 1));
            let targets = prod.target_group("classic", front, old);
            prod.metric(targets, "requests").usually(100.0).vanish(onset);
            let new = prod.service("modern", 1);
            let others = prod.target_group("modern", front, new);
            prod.metric(others, "requests").usually(2000.0);
            if !is_so {
                prod.metric(others, "5xx").step(onset, 400.0);
            }
        });
    }
}

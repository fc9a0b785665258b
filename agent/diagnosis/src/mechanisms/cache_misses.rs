//! A cache's hit rate fell, and what stands behind it takes the whole load.

use triage_catalogue::{
    Role,
    kinds::{cache_group, cache_node, cloudfront_distribution},
};

use super::{
    Mechanism,
    proof::Proof,
    scene::{SOON_AFTER, Scene},
};
use crate::{needs::Read, phrases, topology::NodeId};

/// At this share of its usual hit rate, several times as many requests go past a cache.
const FALLEN: f64 = 0.8;

pub(super) const MECHANISM: Mechanism = Mechanism::new("cache_misses", detect).needing(needs);

fn needs(scene: &Scene<'_, '_>) -> Vec<Read> {
    beside(scene).into_iter().map(|node| Read::Metrics(node, scene.case.scope.window)).collect()
}

/// Caches that the troubled nodes' callers also use. A cache is no dependency of the database that
/// it shields, so it is found through their common callers.
fn beside(scene: &Scene<'_, '_>) -> Vec<NodeId> {
    let beside = scene.trail.upstream.iter().flat_map(|&node| {
        scene.case.topology.reach(&[node], |it| scene.resource(it).is(&cache_group::KIND))
    });
    beside.filter(|&node| scene.resource(node).is(&cache_node::KIND)).take(6).collect()
}

fn detect<'a>(scene: &Scene<'_, 'a>) -> Option<Proof<'a>> {
    let caches = scene.around(&[&cloudfront_distribution::KIND, &cache_node::KIND]);
    let mut fallen = caches
        .into_iter()
        .chain(beside(scene))
        .filter_map(|node| scene.moved(node, "CacheHitRate", ..FALLEN));
    let sign = fallen.find(|sign| scene.trail.span.follows(sign))?;
    let node = scene.whole(sign.node);
    let evictions = scene.moved(sign.node, "Evictions", 5.0..);
    let why = if evictions.is_some() { ", as it is out of memory and evicting keys" } else { "" };
    let victim = scene
        .trail
        .sick
        .iter()
        .find(|&&it| scene.whole(it) != node)
        .map_or("what is behind it".into(), |&it| scene.name(it));
    let is_a_store = scene.resource(node).role() == Some(Role::Backing);
    let sentence = format!(
        "requests miss the cache {}{} ({}){why}, which floods {victim}",
        if is_a_store { "" } else { "of " },
        scene.name(node),
        phrases::movement(sign.metric()?)
    );
    let proof = Proof::at(node, sentence)
        .by([sign])
        .by(evictions)
        .after(scene.change(&scene.family(node), 2 * SOON_AFTER));
    let remedy = if is_a_store {
        "undo any change to the cache, or give it more memory, and shed load while it warms"
    } else {
        "undo any change to its cache policy or to the origin's caching headers, and shed load while it warms"
    };
    Some(proof.then(remedy, None))
}

#[cfg(test)]
mod tests {
    use triage_catalogue::{Via, kinds::cache_node};

    use crate::fixtures;

    #[test]
    fn it_takes_a_fall_in_hits() {
        fixtures::proves("cache_misses", fixtures::CHECKOUT, |prod, shop, onset, is_so| {
            let cache = prod.any(&cache_node::KIND, "sessions");
            prod.join(shop.checkout.service, cache, Via::Environment);
            prod.metric(cache, "hit rate")
                .usually(95.0)
                .step(onset, if is_so { 30.0 } else { 94.0 });
        });
    }
}

//! The ways in which things fail. Each has one file: what proves it, its words and its remedy.

mod addresses_exhausted;
mod application_error;
mod aws_issue;
mod backlog;
mod bad_deploy;
mod cache_full;
mod cache_misses;
mod certificate_expired;
mod clock_skew;
mod config_change;
mod connection_closed;
mod connections_exhausted;
mod cpu_credits;
mod crash_loop;
mod credential_expired;
mod credentials_changed;
mod dependency_failing;
mod dns_record;
mod failover;
mod feedback_loop;
mod guest_crash;
mod health_check_failing;
mod host_failure;
mod hot_partition;
mod image_missing;
mod io_limit;
mod key_unusable;
mod launch_failure;
mod lock_contention;
mod messages_filtered;
mod misrouted;
mod name_resolution;
mod nat_ports;
mod network_rule;
mod no_targets;
mod noisy_neighbour;
mod out_of_memory;
mod overload;
mod permission_denied;
mod poison_message;
mod proof;
mod quota_reached;
mod redelivery;
mod replica_lag;
mod reserved_concurrency;
mod resource_failed;
mod resource_replaced;
mod retired;
mod route_lost;
mod routine_job;
mod saturation;
mod scaled_in;
mod scaling_ceiling;
mod scene;
mod shared_concurrency;
mod spot_interruption;
mod storage_full;
mod surge_absorbed;
mod switched_off;
mod table_capacity;
mod third_party;
mod timeout;
mod triggers;
mod waf_blocking;
mod zone_impaired;

pub(crate) use self::proof::Proof;
use self::scene::Scene;
use crate::{incidents::Trail, needs::Read, signs::Case};

/// Every mechanism. Of several that are proven the first is named, so a cause comes before its
/// effects: a lock before the connections that pile up behind it.
static ALL: &[Mechanism] = &[
    zone_impaired::MECHANISM,
    host_failure::MECHANISM,
    aws_issue::MECHANISM,
    certificate_expired::MECHANISM,
    key_unusable::MECHANISM,
    clock_skew::MECHANISM,
    credential_expired::MECHANISM,
    credentials_changed::MECHANISM,
    permission_denied::MECHANISM,
    network_rule::MECHANISM,
    route_lost::MECHANISM,
    nat_ports::MECHANISM,
    addresses_exhausted::MECHANISM,
    waf_blocking::MECHANISM,
    dns_record::MECHANISM,
    name_resolution::MECHANISM,
    guest_crash::MECHANISM,
    image_missing::MECHANISM,
    launch_failure::MECHANISM,
    out_of_memory::MECHANISM,
    storage_full::MECHANISM,
    cpu_credits::MECHANISM,
    io_limit::MECHANISM,
    cache_full::MECHANISM,
    lock_contention::MECHANISM,
    failover::MECHANISM,
    cache_misses::MECHANISM,
    connections_exhausted::MECHANISM,
    shared_concurrency::MECHANISM,
    hot_partition::MECHANISM,
    table_capacity::MECHANISM,
    misrouted::MECHANISM,
    retired::MECHANISM,
    switched_off::MECHANISM,
    messages_filtered::MECHANISM,
    resource_replaced::MECHANISM,
    no_targets::MECHANISM,
    redelivery::MECHANISM,
    feedback_loop::MECHANISM,
    noisy_neighbour::MECHANISM,
    quota_reached::MECHANISM,
    third_party::MECHANISM,
    scaled_in::MECHANISM,
    scaling_ceiling::MECHANISM,
    reserved_concurrency::MECHANISM,
    overload::MECHANISM,
    connection_closed::MECHANISM,
    bad_deploy::MECHANISM,
    config_change::MECHANISM,
    spot_interruption::MECHANISM,
    crash_loop::MECHANISM,
    poison_message::MECHANISM,
    replica_lag::MECHANISM,
    saturation::MECHANISM,
    resource_failed::MECHANISM,
    dependency_failing::MECHANISM,
    health_check_failing::MECHANISM,
    timeout::MECHANISM,
    backlog::MECHANISM,
    application_error::MECHANISM,
    routine_job::MECHANISM,
    surge_absorbed::MECHANISM,
];

type Detect = for<'a> fn(&Scene<'_, 'a>) -> Option<Proof<'a>>;
type Needs = fn(&Scene<'_, '_>) -> Vec<Read>;

/// One way in which something fails.
struct Mechanism {
    /// What `causes[].mechanism` says. Programs read it, so it never changes.
    code: &'static str,
    detect: Detect,
    /// What must be read to tell, beyond the suspects' states, metrics, logs and changes.
    needs: Needs,
}

impl Mechanism {
    const fn new(code: &'static str, detect: Detect) -> Self {
        Self { code, detect, needs: |_| Vec::new() }
    }

    const fn needing(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }
}

/// What any mechanism wants read about an incident.
pub(crate) fn needs<'a>(case: &Case<'a>, trail: &Trail<'a>) -> Vec<Read> {
    ALL.iter().flat_map(|mechanism| (mechanism.needs)(&Scene { case, trail })).collect()
}

/// The first mechanism that is proven of an incident.
pub(crate) fn prove<'a>(case: &Case<'a>, trail: &Trail<'a>) -> Option<Proof<'a>> {
    let scene = Scene { case, trail };
    let proof = ALL.iter().find_map(|mechanism| {
        Some(Proof { code: mechanism.code, ..(mechanism.detect)(&scene)? })
    })?;
    let is_sure = proof.is_decisive
        && !proof.signs.first().is_some_and(|sign| trail.unlinked.contains(&sign.node));
    Some(proof.sure_if(is_sure))
}

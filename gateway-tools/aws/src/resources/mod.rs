//! Resources of every kind, in one shape. A kind with a state has a reader, in [`READERS`].

mod apis;
mod auto_scaling;
mod batch;
mod caches;
mod dynamodb;
mod ec2;
mod ec2_checks;
mod ecs;
mod ecs_definitions;
mod ecs_deploys;
mod ecs_tasks;
mod edge;
mod eks;
mod environment;
mod event_sources;
mod functions;
mod listeners;
mod load_balancers;
mod messaging;
mod metrics_only;
mod nat_gateways;
mod network;
mod proxies;
mod quotas;
mod rds;
mod roles;
mod route53;
mod secrets;
mod security_groups;
mod sqs;
mod stacks;
mod state_machines;
mod tags;
mod target_groups;
mod volumes;
mod words;

use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
pub(crate) use ec2::instances;
pub(crate) use ecs_definitions::TaskDefinitions;
pub(crate) use environment::Variable;
use futures::future::join_all;
use itertools::Itertools;
use triage_catalogue::{Arn, Gap, GapKind, KindSpec, Locality, Source, kinds};
use triage_evidence::Window;
use triage_tools::Sink;

use self::{
    batch::{Aspect, batches},
    metrics_only::MetricsOnly,
};
use crate::{failure::Result, reader::Reader};

const READERS: &[&dyn KindReader] = &[
    &load_balancers::LoadBalancers,
    &target_groups::TargetGroups,
    &auto_scaling::Groups,
    &ec2::Instances,
    &ecs::Services,
    &functions::Functions,
    &rds::Databases,
    &rds::Clusters,
    &sqs::Queues,
    &dynamodb::Tables,
    &nat_gateways::NatGateways,
    &apis::RestApis,
    &apis::HttpApis,
    &edge::Distributions,
    &edge::Certificates,
    &route53::Zones,
    &route53::HealthChecks,
    &listeners::Listeners,
    &eks::Clusters,
    &eks::NodeGroups,
    &eks::Addons,
    &volumes::Volumes,
    &state_machines::StateMachines,
    &caches::CacheGroups,
    &caches::CacheNodes,
    &proxies::Proxies,
    &messaging::Topics,
    &messaging::Rules,
    &security_groups::SecurityGroups,
    &network::Subnets,
    &network::RouteTables,
    &network::Endpoints,
    &roles::Roles,
    &secrets::Keys,
    &secrets::Secrets,
    &quotas::Quotas,
    &quotas::LambdaAccount,
    &stacks::Stacks,
];

/// A reader for every kind.
fn all_readers() -> impl Iterator<Item = &'static dyn KindReader> {
    static OTHERS: LazyLock<Vec<MetricsOnly>> = LazyLock::new(|| {
        let has_reader = |kind: &KindSpec| READERS.iter().any(|reader| reader.spec() == kind);
        kinds::ALL.iter().copied().filter(|kind| !has_reader(kind)).map(MetricsOnly).collect()
    });
    READERS.iter().copied().chain(OTHERS.iter().map(|reader| reader as &dyn KindReader))
}

/// One kind's listing may last until the deadline, as when it is throttled. So after this long,
/// what has been listed gets its links by security group. Links by name must wait for every kind,
/// since a name may look unique only because its namesake has not been listed yet.
const SLOW_LISTING: Duration = Duration::from_secs(8);

/// The reader of one kind of resource.
#[async_trait]
trait KindReader: Sync {
    /// The kind that it reads.
    fn spec(&self) -> &'static KindSpec;

    /// Adds every resource of the kind, cheaply, with its links, dimensions and key metrics.
    async fn list(&self, reader: &Reader<'_>) -> Result;

    /// Adds one resource in full. `path` is what follows the prefix in its ARN.
    async fn describe(&self, reader: &Reader<'_>, path: &str, _window: Window) -> Result {
        self.describe_by_listing(reader, &[path]).await
    }

    /// Adds these resources as the kind's listing has them.
    async fn describe_by_listing(&self, reader: &Reader<'_>, paths: &[&str]) -> Result {
        let sink = Sink::default();
        let keys = paths.iter().map(|path| self.spec().key(reader.place, path)).collect_vec();
        let listed = self.list(&Reader { only: Some(&keys), ..reader.with_sink(&sink) }).await;
        sink.add(|seen| {
            reader.add(seen.resources.drain(..).filter(|it| keys.contains(&it.key)));
            seen.gaps.drain(..).for_each(|gap| reader.gap(gap));
        });
        listed
    }

    /// Whether its listing builds on the resources that other kinds' have found.
    fn follows_others(&self) -> bool {
        false
    }

    /// Adds a batch of resources in full, for which one listing may do. A kind with a tight
    /// quota asks for them together, and hands the result to [`Aspect::settle`].
    async fn describe_batch(&self, reader: &Reader<'_>, paths: &[&str], window: Window) {
        let kind = self.spec();
        if kind.has_state() {
            Aspect::State.read_each(self, reader, paths, window).await;
        } else {
            let listed = self.describe_by_listing(reader, paths).await;
            Aspect::State.note(kind, reader, listed);
        }
    }

    /// Adds one resource's deploys, if the kind has such a thing.
    async fn deploys(&self, _reader: &Reader<'_>, _path: &str, _window: Window) -> Result {
        Ok(())
    }

    /// Adds the deploys of a batch of resources. A kind with a tight quota asks for them together.
    async fn deploys_batch(&self, reader: &Reader<'_>, paths: &[&str], window: Window) {
        Aspect::Deploys.read_each(self, reader, paths, window).await;
    }
}

pub(crate) async fn inventory(reader: &Reader<'_>) -> Result {
    let is_first = |kind: &dyn KindReader| {
        kind.spec().locality == Locality::Regional && !kind.follows_others()
    };
    let link_early = async {
        tokio::time::sleep(SLOW_LISTING).await;
        // If this fails, the attempt below reports it, or else the deadline does.
        drop(security_groups::add(reader, false).await);
        std::future::pending().await
    };
    tokio::select! {
        () = list(reader, is_first) => {}
        () = link_early => {}
    }
    let (domains, tags, agents, (), (), ()) = tokio::join!(
        apis::add_domains(reader),
        tags::add(reader),
        metrics_only::add_agents(reader),
        list(reader, |kind| kind.follows_others()),
        relate(reader, Source::Inventory),
        target_groups::link_unclaimed(reader),
    );
    reader.part_of(&kinds::rest_api::KIND, Source::Details, "APIs' domain names", domains);
    reader.part(Source::Details, "tags", tags);
    reader.part(Source::MetricNames, "the CloudWatch agent's metrics", agents);
    environment::link(reader);
    reader.sink.add(|seen| {
        eks::link_target_groups(&mut seen.resources);
        stacks::link_members(&mut seen.resources);
    });
    Ok(())
}

pub(crate) async fn global_inventory(reader: &Reader<'_>) -> Result {
    list(reader, |kind| kind.spec().locality == Locality::Global).await;
    Ok(())
}

async fn list(reader: &Reader<'_>, is_wanted: fn(&dyn KindReader) -> bool) {
    let lists = all_readers().filter(|&kind| is_wanted(kind)).map(|kind| async move {
        if let Err(failure) = kind.list(reader).await {
            reader
                .gap(failure.gap(Source::Inventory).about(kind.spec().plural).of_kind(kind.spec()));
        }
    });
    join_all(lists.collect_vec()).await;
}

pub(crate) async fn describe(reader: &Reader<'_>, keys: &[String], window: Window) -> Result {
    let mut known = Vec::new();
    for arn in local_arns(reader, keys) {
        match reader_of(arn) {
            Some(found) => known.push(found),
            None => {
                let why = "there is no reader for this kind of resource";
                let what = format!("{} {}", arn.service, arn.resource);
                reader.gap(Gap::new(Source::Status, GapKind::Unavailable, why).about(what));
            }
        }
    }
    let reads = batches(known).into_iter().map(|(kind, paths)| async move {
        kind.describe_batch(reader, &paths, window).await;
    });
    join_all(reads.collect_vec()).await;
    relate(reader, Source::Status).await;
    Ok(())
}

pub(crate) async fn deploys(reader: &Reader<'_>, keys: &[String], window: Window) -> Result {
    let known = local_arns(reader, keys).into_iter().filter_map(reader_of).collect();
    let reads = batches(known).into_iter().map(|(kind, paths)| async move {
        kind.deploys_batch(reader, &paths, window).await;
    });
    join_all(reads.collect_vec()).await;
    Ok(())
}

/// Adds what ties the resources in the sink to those of other kinds.
async fn relate(reader: &Reader<'_>, source: Source) {
    let (mappings, groups) = tokio::join!(
        event_sources::add(reader),
        security_groups::add(reader, source == Source::Inventory)
    );
    reader.part(source, "Lambda event sources", mappings);
    reader.part(Source::Details, "security groups", groups);
}

/// Most APIs take a name, so an ARN from elsewhere would find its namesake here.
fn local_arns<'a>(reader: &Reader<'_>, keys: &'a [String]) -> Vec<Arn<'a>> {
    let arns = keys.iter().unique().filter_map(|key| Arn::parse(key));
    arns.filter(|arn| arn.is_in(reader.place)).collect()
}

fn reader_of(arn: Arn<'_>) -> Option<(&'static dyn KindReader, &str)> {
    let (kind, path) = kinds::of(arn)?;
    Some((all_readers().find(|reader| reader.spec() == kind)?, path))
}

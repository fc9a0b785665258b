//! Target groups and the health of their targets.

use std::collections::HashSet;

use async_trait::async_trait;
use aws_sdk_elasticloadbalancingv2::types::{
    TargetGroup, TargetHealth, TargetHealthDescription, TargetHealthReasonEnum as Reason,
    TargetHealthStateEnum as State,
};
use futures::future::join_all;
use itertools::Itertools;
use triage_catalogue::{
    AwsCodes, KindSpec, Place, Resource, Source, Status, Via,
    kinds::{load_balancer, target_group},
};
use triage_evidence::Window;
use triage_wording::text;

use super::{KindReader, batch::Aspect, ec2, functions, words::because};
use crate::{failure::Result, reader::Reader};

pub(super) struct TargetGroups;

#[async_trait]
impl KindReader for TargetGroups {
    fn spec(&self) -> &'static KindSpec {
        &target_group::KIND
    }

    async fn list(&self, reader: &Reader<'_>) -> Result {
        add(reader, None).await
    }

    async fn describe(&self, reader: &Reader<'_>, path: &str, _: Window) -> Result {
        add_in_full(reader, &[path]).await
    }

    async fn describe_batch(&self, reader: &Reader<'_>, paths: &[&str], window: Window) {
        let result = add_in_full(reader, paths).await;
        Aspect::State.settle(self, reader, paths, window, result).await;
    }
}

async fn add_in_full(reader: &Reader<'_>, paths: &[&str]) -> Result {
    let arn = |path: &&str| target_group::KIND.key(reader.place, path);
    let arns = paths.iter().map(arn).collect_vec();
    add(reader, Some(arns.clone())).await?;
    join_all(arns.iter().map(|arn| add_targets(reader, arn, Source::Status)).collect_vec()).await;
    Ok(())
}

/// Finds the targets of the groups that no Auto Scaling group or ECS service has linked itself
/// to. That takes a call each, so groups of bare addresses, which name no resource, are left.
pub(super) async fn link_unclaimed(reader: &Reader<'_>) {
    let unclaimed = reader.look(|seen| {
        let claimed: HashSet<_> = seen.iter().flat_map(|it| &it.links).map(|it| &it.from).collect();
        let groups =
            seen.iter().filter(|it| it.is(&target_group::KIND) && !claimed.contains(&it.key));
        let groups = groups.filter(|it| it.facts.get("target type").is_none_or(|it| it != "ip"));
        groups.map(|group| group.key.clone()).collect_vec()
    });
    let reads = unclaimed.iter().map(|arn| add_targets(reader, arn, Source::Inventory));
    join_all(reads.collect_vec()).await;
}

async fn add(reader: &Reader<'_>, arns: Option<Vec<String>>) -> Result {
    let request = reader.elb.describe_target_groups().set_target_group_arns(arns);
    let pages = request.into_paginator().send();
    let mut pages =
        reader.pages("elasticloadbalancing:DescribeTargetGroups", pages, |it| it.next_marker());
    while let Some(page) = pages.next().await? {
        reader.add(page.target_groups().iter().filter_map(|it| resource(it, reader.place)));
    }
    Ok(())
}

fn resource(group: &TargetGroup, place: &Place) -> Option<Resource> {
    let arn = group.target_group_arn()?;
    let mut it = target_group::KIND.resource(place, arn, group.target_group_name()?);
    it.fact("target type", group.target_type());
    it.fact("port", group.port());
    it.fact("health check", group.health_check_path());
    for balancer in group.load_balancer_arns() {
        it.needed_by(balancer, Via::TargetGroup);
        if let Some((dimension, variant)) = load_balancer::metric_identity(balancer) {
            let metrics = target_group::KIND.metrics_with(&[variant]);
            it.watch_in(variant, &[("LoadBalancer", dimension)], &metrics);
        }
    }
    Some(it)
}

async fn add_targets(reader: &Reader<'_>, arn: &str, source: Source) {
    let request = reader.elb.describe_target_health().target_group_arn(arn);
    let reply = reader.call("elasticloadbalancing:DescribeTargetHealth", request.send()).await;
    let Some(reply) = reader.part_of(&target_group::KIND, source, "target health", reply) else {
        return;
    };
    let targets = reply.target_health_descriptions();
    reader.amend(arn, |group| {
        for id in targets.iter().filter_map(id) {
            if id.starts_with("i-") {
                group.depends_on(&ec2::key(reader.place, id), Via::TargetGroup);
            } else if id.starts_with("arn:") {
                group.depends_on(&functions::unqualified(id), Via::TargetGroup);
            }
        }
        let (status, summary) = health(targets);
        let healths = targets.iter().filter_map(TargetHealthDescription::target_health);
        let worst = healths.min_by_key(|&health| self::status(Some(health)));
        let reason = worst.and_then(TargetHealth::reason).map(Reason::as_str);
        group.condition("targets", status, summary).codes =
            AwsCodes::new(reason, worst.and_then(TargetHealth::description));
    });
}

fn id(target: &TargetHealthDescription) -> Option<&str> {
    target.target()?.id()
}

fn status(health: Option<&TargetHealth>) -> Status {
    match health.and_then(TargetHealth::state) {
        Some(State::Healthy) => Status::Ok,
        Some(State::Unhealthy | State::UnhealthyDraining) => Status::Failing,
        Some(State::Initial | State::Draining) => Status::Changing,
        Some(State::Unused) => Status::Stopped,
        // The default for a function: it takes traffic unchecked.
        _ if health.and_then(TargetHealth::reason) == Some(&Reason::HealthCheckDisabled) => {
            Status::Ok
        }
        _ => Status::Unknown,
    }
}

fn health(targets: &[TargetHealthDescription]) -> (Status, String) {
    let by_status = targets.iter().into_group_map_by(|target| status(target.target_health()) as u8);
    let those = |status: Status| by_status.get(&(status as u8)).map_or(&[][..], Vec::as_slice);
    let why = |status| {
        let reasons = those(status).iter().filter_map(|it| it.target_health()?.description());
        text::some_of(&reasons.unique().collect_vec(), 2)
    };
    let (healthy, unhealthy) = (those(Status::Ok).len(), those(Status::Failing).len());
    if unhealthy > 0 {
        let ids = those(Status::Failing).iter().filter_map(|target| id(target)).collect_vec();
        let all = text::count(healthy + unhealthy, "target");
        let summary = format!("has {unhealthy} of {all} unhealthy ({})", text::some_of(&ids, 3));
        let status = if healthy == 0 { Status::Failing } else { Status::Degraded };
        return (status, because(summary, Some(&why(Status::Failing))));
    }
    if healthy > 0 {
        return (Status::Ok, format!("has {}", text::count(healthy, "healthy target")));
    }
    let (status, summary) = match targets {
        // The idle half of a blue/green pair is empty on purpose.
        [] => (Status::Stopped, "has no targets"),
        _ if !those(Status::Unknown).is_empty() => (Status::Unknown, "cannot check its targets"),
        _ if !those(Status::Changing).is_empty() => {
            (Status::Changing, "has only starting or draining targets")
        }
        _ => (Status::Stopped, "has no target in use"),
    };
    (status, because(summary, Some(&why(status))))
}

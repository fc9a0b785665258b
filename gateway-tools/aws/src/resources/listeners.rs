//! A load balancer's listeners and their rules. A rule's header conditions can hold secrets, so only its hosts are kept.

use async_trait::async_trait;
use aws_sdk_elasticloadbalancingv2::types::Listener;
use futures::future::join_all;
use itertools::Itertools;
use triage_catalogue::{
    KindSpec, Link, Source, Via,
    kinds::{certificate, listener, load_balancer},
};
use triage_evidence::Window;

use super::KindReader;
use crate::{failure::Result, reader::Reader};

/// Each balancer takes a call, and each of its listeners another.
const MOST_BALANCERS: usize = 30;

pub(super) struct Listeners;

#[async_trait]
impl KindReader for Listeners {
    fn spec(&self) -> &'static KindSpec {
        &listener::KIND
    }

    async fn list(&self, reader: &Reader<'_>) -> Result {
        let balancers = reader.look(|seen| {
            seen.iter()
                .filter(|it| it.is(&load_balancer::KIND))
                .map(|it| it.key.clone())
                .collect_vec()
        });
        let reads = reader.first(self.spec(), &balancers, MOST_BALANCERS).iter().map(
            |balancer| async move {
                let listeners = reader
                    .pages(
                        "elasticloadbalancing:DescribeListeners",
                        reader
                            .elb
                            .describe_listeners()
                            .load_balancer_arn(balancer)
                            .into_paginator()
                            .send(),
                        |it| it.next_marker(),
                    )
                    .all(|page| page.listeners)
                    .await?;
                join_all(listeners.iter().map(|listener| add(reader, listener)).collect_vec())
                    .await
                    .into_iter()
                    .collect::<Result>()
            },
        );
        for result in join_all(reads.collect_vec()).await {
            reader.part_of(self.spec(), Source::Details, "listeners", result);
        }
        Ok(())
    }

    fn follows_others(&self) -> bool {
        true
    }

    async fn describe_batch(&self, reader: &Reader<'_>, paths: &[&str], window: Window) {
        super::Aspect::State.read_each(self, reader, paths, window).await;
    }

    async fn describe(&self, reader: &Reader<'_>, path: &str, _: Window) -> Result {
        let request =
            reader.elb.describe_listeners().listener_arns(self.spec().key(reader.place, path));
        for listener in reader
            .pages(
                "elasticloadbalancing:DescribeListeners",
                request.into_paginator().send(),
                |it| it.next_marker(),
            )
            .all(|page| page.listeners)
            .await?
        {
            add(reader, &listener).await?;
        }
        Ok(())
    }
}

async fn add(reader: &Reader<'_>, listener: &Listener) -> Result {
    let Some((arn, balancer)) = listener.listener_arn().zip(listener.load_balancer_arn()) else {
        return Ok(());
    };
    let mut it = listener::KIND.resource(reader.place, arn, arn);
    it.name = format!(
        "{}:{}",
        balancer.rsplit('/').nth(1).unwrap_or_default(),
        listener.port().unwrap_or_default()
    );
    it.needed_by(balancer, Via::Attachment);
    it.rests_on(
        &certificate::KIND,
        listener.certificates().iter().filter_map(|it| it.certificate_arn()),
    );
    it.fact("TLS policy", listener.ssl_policy());
    reader.add([it]);
    // Only an Application Load Balancer has rules.
    if !balancer.contains("/app/") {
        return Ok(());
    }
    let rules = reader
        .pages(
            "elasticloadbalancing:DescribeRules",
            reader.elb.describe_rules().listener_arn(arn).into_paginator().send(),
            |it| it.next_marker(),
        )
        .all(|page| page.rules)
        .await?;
    reader.amend(arn, |it| {
        for rule in &rules {
            let weighted = rule
                .actions()
                .iter()
                .filter_map(|it| it.forward_config())
                .flat_map(|it| it.target_groups());
            let weighted =
                weighted.filter(|it| it.weight() != Some(0)).filter_map(|it| it.target_group_arn());
            let groups = rule
                .actions()
                .iter()
                .filter_map(|it| it.target_group_arn())
                .chain(weighted)
                .unique()
                .collect_vec();
            let hosts = rule
                .conditions()
                .iter()
                .filter_map(|it| it.host_header_config())
                .flat_map(|it| it.values());
            for (host, group) in hosts.cartesian_product(&groups) {
                it.links.push(Link { from: host.clone(), to: (*group).into(), via: Via::Dns });
            }
            groups.iter().for_each(|group| {
                it.links.push(Link { from: balancer.into(), to: (*group).into(), via: Via::Wiring })
            });
        }
    });
    Ok(())
}

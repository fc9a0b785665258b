//! Which security groups let which others in: often the only sign of who calls a database.

use std::collections::HashMap;

use super::KindReader;
use async_trait::async_trait;
use aws_sdk_ec2::types::Filter;
use aws_sdk_ec2::types::SecurityGroup;
use itertools::Itertools;
use triage_catalogue::{KindSpec, Place, Resource, kinds::security_group};
use triage_evidence::Window;

use crate::{failure::Result, reader::Reader};

const VALUES_A_FILTER: usize = 200;

pub(super) struct SecurityGroups;

#[async_trait]
impl KindReader for SecurityGroups {
    fn spec(&self) -> &'static KindSpec {
        &security_group::KIND
    }

    /// Those that matter are listed by [`add`], once it is known which are in use.
    async fn list(&self, _: &Reader<'_>) -> Result {
        Ok(())
    }

    async fn describe_batch(&self, reader: &Reader<'_>, paths: &[&str], window: Window) {
        super::Aspect::State.read_each(self, reader, paths, window).await;
    }

    async fn describe(&self, reader: &Reader<'_>, id: &str, _: Window) -> Result {
        reader.add(
            fetch(reader, &[id.into()]).await?.iter().filter_map(|it| resource(it, reader.place)),
        );
        Ok(())
    }
}

async fn fetch(reader: &Reader<'_>, ids: &[String]) -> Result<Vec<SecurityGroup>> {
    // Unlike a list of ids, a filter survives a group that has been deleted.
    let filter = Filter::builder().name("group-id").set_values(Some(ids.into())).build();
    let request = reader.ec2.describe_security_groups().filters(filter).max_results(1000);
    reader
        .pages("ec2:DescribeSecurityGroups", request.into_paginator().send(), |it| it.next_token())
        .all(|page| page.security_groups)
        .await
}

fn resource(group: &SecurityGroup, place: &Place) -> Option<Resource> {
    let (kind, id) = (&security_group::KIND, group.group_id()?);
    let mut it = kind.resource(place, &kind.key(place, id), id);
    it.name = group.group_name().unwrap_or(id).into();
    it.fact("inbound rules", Some(group.ip_permissions().len()));
    it.fact("outbound rules", Some(group.ip_permissions_egress().len()));
    Some(it)
}

/// Fills in `admits` for the resources in the sink. A listing gets the groups themselves too.
pub(super) async fn add(reader: &Reader<'_>, is_listing: bool) -> Result {
    let ids = reader.look(|seen| {
        seen.iter().flat_map(|resource| &resource.security_groups).unique().cloned().collect_vec()
    });
    let mut admitted = HashMap::new();
    for ids in ids.chunks(VALUES_A_FILTER) {
        for group in fetch(reader, ids).await? {
            reader.add(resource(&group, reader.place).filter(|_| is_listing));
            let peers = group.ip_permissions().iter().flat_map(|rule| rule.user_id_group_pairs());
            // A group that admits itself says nothing about who depends on whom.
            let peers =
                peers.filter_map(|peer| peer.group_id()).filter(|&id| Some(id) != group.group_id());
            let peers = peers.map(String::from).collect_vec();
            admitted.extend(group.group_id.map(|id| (id, peers)));
        }
    }
    reader.sink.add(|seen| {
        for resource in &mut seen.resources {
            let peers = resource.security_groups.iter().filter_map(|id| admitted.get(id)).flatten();
            resource.admits = peers.sorted().dedup().cloned().collect();
        }
    });
    Ok(())
}

//! Links workloads to what their environment variables name. A value is matched here, and no part of
//! it leaves: a link names only a resource that is known anyway.

use std::collections::HashMap;

use itertools::Itertools;
use triage_catalogue::{
    Resource, Role, Via,
    kinds::{
        bedrock_model, certificate, dynamodb_table, firehose_stream, kinesis_stream,
        lambda_function, s3_bucket, secret, sns_topic, sqs_queue, state_machine,
    },
    resource_in_host,
};

use super::words::host_in;
use crate::reader::Reader;

/// A bare name this short, such as `prod`, could be anything.
const SHORTEST_NAME: usize = 5;

/// One variable of the workload with the key `owner`.
pub(crate) struct Variable {
    owner: String,
    value: String,
}

/// Keeps the values of the workload with this key, until every resource has been listed.
pub(super) fn note<'a>(reader: &Reader<'_>, owner: &str, values: impl Iterator<Item = &'a str>) {
    let variables =
        values.map(|value| Variable { owner: owner.into(), value: value.trim().into() });
    reader.variables.lock().unwrap_or_else(std::sync::PoisonError::into_inner).extend(variables);
}

/// Adds the links to the resources in the sink.
pub(super) fn link(reader: &Reader<'_>) {
    let variables = std::mem::take(
        &mut *reader.variables.lock().unwrap_or_else(std::sync::PoisonError::into_inner),
    );
    reader.sink.add(|seen| {
        let index = Index::of(&seen.resources);
        let links = variables.iter().flat_map(|it| {
            index
                .named_by(&it.value)
                .into_iter()
                .map(|named| (&it.owner, (named.key.clone(), via(named))))
        });
        let links = links.into_group_map();
        for resource in &mut seen.resources {
            for (key, via) in links.get(&resource.key).into_iter().flatten().sorted() {
                if *key != resource.key {
                    resource.depends_on(key, *via);
                }
            }
        }
    });
}

fn via(named: &Resource) -> Via {
    let channels = [
        &sqs_queue::KIND,
        &sns_topic::KIND,
        &kinesis_stream::KIND,
        &firehose_stream::KIND,
        &state_machine::KIND,
    ];
    match named {
        it if it.is_setting() => Via::Attachment,
        it if channels.iter().any(|kind| it.is(kind)) => Via::Sending,
        _ => Via::Environment,
    }
}

struct Index<'a> {
    /// By ARN, URL, host name and address.
    by_address: HashMap<&'a str, &'a Resource>,
    by_id: HashMap<&'a str, Vec<&'a Resource>>,
}

impl<'a> Index<'a> {
    fn of(resources: &'a [Resource]) -> Self {
        let reachable = resources.iter().filter(|it| !it.is(&certificate::KIND));
        let addresses = reachable
            .clone()
            .flat_map(|it| it.aliases.iter().chain([&it.key]).map(move |name| (&**name, it)));
        Self { by_address: addresses.collect(), by_id: reachable.into_group_map_by(|it| &*it.id) }
    }

    fn named_by(&self, value: &str) -> Vec<&'a Resource> {
        let words = value.split([',', ';', ' ', '"', '=']).filter(|word| !word.is_empty());
        let addressed = words.filter_map(|word| {
            self.by_address.get(word).copied().or_else(|| self.at(host_in(word)))
        });
        addressed.chain(self.bare(value)).collect()
    }

    fn at(&self, host: &str) -> Option<&'a Resource> {
        let with_id = |id, fits: &dyn Fn(&Resource) -> bool| {
            self.by_id.get(id)?.iter().copied().find(|it| fits(it))
        };
        let by_aws =
            || resource_in_host(host).and_then(|(kind, id)| with_id(id, &|it| it.is(kind)));
        // Service discovery calls a service `NAME.something.local`.
        let is_inner = [".internal", ".local", ".svc"].iter().any(|ending| host.ends_with(ending));
        let discovered = || {
            with_id(host.split('.').next().filter(|_| is_inner)?, &|it| {
                it.role() == Some(Role::Workload)
            })
        };
        self.by_address.get(host).copied().or_else(by_aws).or_else(discovered)
    }

    /// What is used by name alone, if only one such thing has this name.
    fn bare(&self, value: &str) -> Option<&'a Resource> {
        let by_name = [
            &dynamodb_table::KIND,
            &sqs_queue::KIND,
            &kinesis_stream::KIND,
            &firehose_stream::KIND,
            &s3_bucket::KIND,
            &secret::KIND,
            &bedrock_model::KIND,
            &lambda_function::KIND,
        ];
        let same = self.by_id.get(value).filter(|_| value.len() >= SHORTEST_NAME)?.iter();
        same.copied().filter(|it| by_name.iter().any(|kind| it.is(kind))).exactly_one().ok()
    }
}

//! ECS services. Task definitions and tasks hold environment values, which are never copied.

use async_trait::async_trait;
use aws_sdk_ecs::types::{
    self, Deployment, DeploymentRolloutState as Rollout, Service, ServiceField, TaskDefinition,
};
use futures::future::join_all;
use itertools::Itertools;
use triage_catalogue::{
    Arn, Condition,
    kinds::{iam_role, parameter, secret, subnet},
};
use triage_catalogue::{
    AwsCodes, GapKind, KindSpec, Limit, Place, Resource, Source, Status, Via, kinds::ecs_service,
};
use triage_evidence::Window;
use triage_wording::text;

use super::{
    KindReader,
    batch::{Aspect, BATCH},
    ecs_definitions, ecs_deploys, ecs_tasks,
    words::{because, last_part},
};
use crate::{
    failure::{Failure, Result},
    reader::Reader,
    time,
};

/// How ECS words the service events that report a failure.
const TROUBLE: &[&str] = &["unable to", "unhealthy", "failed", "rolling back"];

/// Each service's task definition takes a call, so a listing reads this many of a cluster's.
const MOST_WIRED: usize = 60;

pub(super) struct Services;

#[async_trait]
impl KindReader for Services {
    fn spec(&self) -> &'static KindSpec {
        &ecs_service::KIND
    }

    async fn list(&self, reader: &Reader<'_>) -> Result {
        let pages = reader.ecs.list_clusters().into_paginator().send();
        let clusters = reader
            .pages("ecs:ListClusters", pages, |it| it.next_token())
            .all(|page| page.cluster_arns)
            .await?;
        let lists = clusters.iter().map(|cluster| list_cluster(reader, last_part(cluster)));
        for result in join_all(lists.collect_vec()).await {
            reader.part_of(self.spec(), Source::Inventory, self.spec().plural, result);
        }
        Ok(())
    }

    async fn describe(&self, reader: &Reader<'_>, path: &str, window: Window) -> Result {
        let (cluster, name) = cluster_and_name(path);
        add_in_full(reader, cluster, &[name.into()], window).await
    }

    async fn describe_batch(&self, reader: &Reader<'_>, paths: &[&str], window: Window) {
        let reads = by_cluster(paths).into_iter().map(|(cluster, paths)| async move {
            let result = add_in_full(reader, cluster, &names(&paths), window).await;
            Aspect::State.settle(self, reader, &paths, window, result).await;
        });
        join_all(reads.collect_vec()).await;
    }

    async fn deploys(&self, reader: &Reader<'_>, path: &str, window: Window) -> Result {
        let (cluster, name) = cluster_and_name(path);
        ecs_deploys::add(reader, cluster, &[name.into()], window).await
    }

    async fn deploys_batch(&self, reader: &Reader<'_>, paths: &[&str], window: Window) {
        let reads = by_cluster(paths).into_iter().map(|(cluster, paths)| async move {
            let result = ecs_deploys::add(reader, cluster, &names(&paths), window).await;
            Aspect::Deploys.settle(self, reader, &paths, window, result).await;
        });
        join_all(reads.collect_vec()).await;
    }
}

async fn add_in_full(
    reader: &Reader<'_>,
    cluster: &str,
    names: &[String],
    window: Window,
) -> Result {
    let services = fetch(reader, cluster, names, Source::Status).await?;
    let reads = services.iter().map(|service| async move {
        let Some(mut it) = resource(service, cluster, reader.place) else { return };
        add_service_events(&mut it, service, window);
        let (key, name) = (it.key.clone(), it.id.clone());
        reader.add([it]);
        let (containers, tasks) = tokio::join!(
            add_containers(reader, &key, service),
            ecs_tasks::add_stopped(reader, &key, cluster, &name, window),
        );
        reader.part_of(&ecs_service::KIND, Source::Details, "ECS task definitions", containers);
        // A service in a crash loop can have all of its tasks running at any one instant.
        reader.part_of(&ecs_service::KIND, Source::Status, "stopped ECS tasks", tasks);
    });
    join_all(reads.collect_vec()).await;
    if !services.is_empty() {
        let ceilings = add_ceilings(reader, cluster, &services).await;
        reader.part_of(
            &ecs_service::KIND,
            Source::Details,
            "ECS services' scaling limits",
            ceilings,
        );
    }
    Ok(())
}

async fn add_ceilings(reader: &Reader<'_>, cluster: &str, services: &[Service]) -> Result {
    let id = |service: &Service| {
        format!("service/{cluster}/{}", service.service_name().unwrap_or_default())
    };
    let request = reader
        .scaling
        .describe_scalable_targets()
        .service_namespace("ecs".into())
        .set_resource_ids(Some(services.iter().map(id).collect()));
    let targets = reader
        .pages(
            "application-autoscaling:DescribeScalableTargets",
            request.into_paginator().send(),
            |it| it.next_token(),
        )
        .all(|page| page.scalable_targets)
        .await?;
    for service in services {
        let Some(target) = targets.iter().find(|it| it.resource_id() == id(service)) else {
            continue;
        };
        let (least, most) = (target.min_capacity(), target.max_capacity());
        reader.amend(
            &key(reader.place, cluster, service.service_name().unwrap_or_default()),
            |it| {
                it.fact(
                    "size",
                    Some(format!("{}, from {least} to {most}", service.desired_count())),
                );
                if service.desired_count() >= most && most > least {
                    it.condition(
                        Condition::LIMIT,
                        Status::Degraded,
                        format!("is at its maximum size of {}", text::count(most as usize, "task")),
                    );
                }
            },
        );
    }
    Ok(())
}

fn by_cluster<'a>(paths: &[&'a str]) -> Vec<(&'a str, Vec<&'a str>)> {
    let groups = paths.iter().copied().into_group_map_by(|&path| cluster_and_name(path).0);
    groups.into_iter().sorted().collect()
}

fn names(paths: &[&str]) -> Vec<String> {
    paths.iter().map(|path| cluster_and_name(path).1.to_owned()).collect()
}

/// An ARN in the old format names no cluster.
fn cluster_and_name(path: &str) -> (&str, &str) {
    path.split_once('/').unwrap_or(("default", path))
}

/// Always the new format, so that a key is enough to describe its service.
pub(super) fn key(place: &Place, cluster: &str, name: &str) -> String {
    ecs_service::KIND.key(place, &format!("{cluster}/{name}"))
}

async fn list_cluster(reader: &Reader<'_>, cluster: &str) -> Result {
    let pages =
        reader.ecs.list_services().cluster(cluster).max_results(100).into_paginator().send();
    let arns = reader
        .pages("ecs:ListServices", pages, |it| it.next_token())
        .all(|page| page.service_arns)
        .await?;
    let wired = reader.first(&ecs_service::KIND, &arns, MOST_WIRED).len();
    let batches = arns.chunks(BATCH).enumerate().map(|(index, arns)| async move {
        let is_wired = index * BATCH < wired;
        let services = fetch(reader, cluster, arns, Source::Inventory).await?;
        reader.add(services.iter().filter_map(|service| resource(service, cluster, reader.place)));
        // Whatever is past the limit gets its links when it is described, but not those of its variables.
        let wired = services.iter().filter(|_| is_wired).filter_map(|service| {
            let key = key(reader.place, cluster, service.service_name()?);
            Some(async move { add_containers(reader, &key, service).await })
        });
        for result in join_all(wired.collect_vec()).await {
            reader.part_of(&ecs_service::KIND, Source::Details, "ECS task definitions", result);
        }
        Ok(())
    });
    join_all(batches.collect_vec()).await.into_iter().collect()
}

/// The services that exist.
pub(super) async fn fetch(
    reader: &Reader<'_>,
    cluster: &str,
    names: &[String],
    source: Source,
) -> Result<Vec<Service>> {
    let request = reader.ecs.describe_services().cluster(cluster).include(ServiceField::Tags);
    let request = request.set_services(Some(names.into())).send();
    let reply = reader.call("ecs:DescribeServices", request).await?;
    note_failures(reader, source, "ECS service", reply.failures());
    Ok(reply.services.unwrap_or_default())
}

/// ECS lists what it could not describe inside a successful reply, with what does not exist.
pub(super) fn note_failures(
    reader: &Reader<'_>,
    source: Source,
    what: &str,
    failures: &[types::Failure],
) {
    let failed = failures.iter().filter(|it| it.reason() != Some("MISSING")).map(|it| {
        let why = because("ECS could not describe it", it.reason());
        (Failure::new(GapKind::Failed, why), last_part(it.arn().unwrap_or_default()))
    });
    reader.unread(source, what, failed);
}

fn primary(service: &Service) -> Option<&Deployment> {
    service.deployments().iter().find(|deployment| deployment.status() == Some("PRIMARY"))
}

fn resource(service: &Service, cluster: &str, place: &Place) -> Option<Resource> {
    let name = service.service_name()?;
    let mut it = ecs_service::KIND.resource(place, &key(place, cluster, name), name);
    service.tags().iter().for_each(|tag| it.tag(tag.key(), tag.value()));
    it.fact("cluster", Some(cluster));
    it.part_of = vec![cluster.into()];
    it.fact("task definition", service.task_definition().map(last_part));
    it.fact("launch type", service.launch_type());
    it.watch(&[]);

    // Under CodeDeploy, the task sets hold the load balancers.
    let in_sets = service.task_sets().iter().flat_map(|set| set.load_balancers());
    for balancer in service.load_balancers().iter().chain(in_sets) {
        let other =
            balancer.advanced_configuration().and_then(|it| it.alternate_target_group_arn());
        for group in balancer.target_group_arn().into_iter().chain(other) {
            it.needed_by(group, Via::TargetGroup);
        }
    }
    let network = service.network_configuration().and_then(|it| it.awsvpc_configuration());
    it.security_groups = network.map(|it| it.security_groups().to_vec()).unwrap_or_default();

    it.rests_on(&subnet::KIND, network.map(|it| it.subnets()).unwrap_or_default());
    let (status, summary) = tasks(service);
    it.condition("tasks", status, summary);
    service.deployments().iter().for_each(|deployment| add_rollout(&mut it, deployment));
    Some(it)
}

fn tasks(service: &Service) -> (Status, String) {
    let (running, desired) = (service.running_count(), service.desired_count());
    let deploying =
        primary(service).is_some_and(|it| it.rollout_state() == Some(&Rollout::InProgress));
    let starting = running + service.pending_count() >= desired;
    let status = match running {
        _ if service.status().is_some_and(|status| status != "ACTIVE") => {
            return (Status::Stopped, "has been deleted".into());
        }
        _ if desired == 0 => return (Status::Stopped, "is scaled to zero".into()),
        _ if running >= desired => Status::Ok,
        // It serves nothing, and its first tasks may or may not come up.
        0 if deploying && starting => Status::Unknown,
        0 => Status::Failing,
        _ if deploying || starting => Status::Changing,
        _ => Status::Degraded,
    };
    (status, format!("is running {running} of {}", text::count(desired as usize, "task")))
}

fn add_rollout(it: &mut Resource, deployment: &Deployment) {
    let definition = deployment.task_definition().map_or("a task definition", last_part);
    let failed = deployment.failed_tasks().unsigned_abs() as usize;
    let (status, summary) = match deployment.rollout_state() {
        Some(Rollout::Failed) => {
            let summary = format!("failed to deploy {definition}");
            (Status::Degraded, because(summary, deployment.rollout_state_reason()))
        }
        Some(Rollout::InProgress) if failed > 0 => {
            let failed = text::count(failed, "failed task");
            (Status::Degraded, format!("is deploying {definition}, with {failed}"))
        }
        Some(Rollout::InProgress) => (Status::Changing, format!("is deploying {definition}")),
        _ => return,
    };
    let condition = it.condition("deployment", status, summary);
    condition.since = time::from_aws(deployment.created_at());
    condition.codes = AwsCodes::new(
        deployment.rollout_state().map(Rollout::as_str),
        deployment.rollout_state_reason(),
    );
}

fn add_service_events(it: &mut Resource, service: &Service, window: Window) {
    let own_name = format!("(service {}) ", it.id);
    for event in service.events() {
        if let Some(at) = time::from_aws(event.created_at()).filter(|&at| window.contains(at))
            && let Some(message) = event.message()
        {
            let message = message.trim_start_matches(&own_name);
            it.event(at, message, is_trouble(message)).codes = AwsCodes::new(None, Some(message));
        }
    }
}

/// ECS puts names in brackets, and a target group may well be called `failed-payments`.
fn is_trouble(message: &str) -> bool {
    let mut prose = message.split(')').filter_map(|part| part.split('(').next());
    prose.any(|part| TROUBLE.iter().any(|words| part.contains(words)))
}

async fn add_containers(reader: &Reader<'_>, key: &str, service: &Service) -> Result {
    let Some(definition) = service.task_definition() else { return Ok(()) };
    let task = ecs_definitions::read(reader, definition).await?;
    let containers = task.as_deref().map(TaskDefinition::container_definitions).unwrap_or_default();
    let options = containers.iter().filter_map(|it| it.log_configuration()?.options());
    // The second is FireLens's name for it.
    let groups = options.filter_map(|it| it.get("awslogs-group").or(it.get("log_group_name")));
    super::environment::note(
        reader,
        key,
        containers.iter().flat_map(|it| it.environment()).filter_map(|it| it.value()),
    );
    reader.amend(key, |it| {
        if let Some(task) = task.as_deref() {
            add_limits(it, task);
            it.fact("memory", task.memory().map(|size| format!("{size} MB")));
            it.rests_on(
                &iam_role::KIND,
                task.task_role_arn().into_iter().chain(task.execution_role_arn()),
            );
        }
        for source in containers.iter().flat_map(|it| it.secrets()).map(|it| it.value_from()) {
            // A secret's ARN may go on to name one field of it. A parameter may go by its name.
            match Arn::parse(source) {
                Some(_) => it.rests_on(&secret::KIND, [source.split(':').take(7).join(":")]),
                None => {
                    it.rests_on(&parameter::KIND, [format!("/{}", source.trim_start_matches('/'))])
                }
            }
        }
        it.log_groups = groups.unique().cloned().collect();
        it.fact("images", Some(containers.iter().filter_map(|it| it.image()).join(", ")));
    });
    Ok(())
}

/// ECS gives use as a share of what is reserved. Without a size for the whole task, a container
/// may borrow idle CPU, and grow past its soft memory limit up to its hard one, if it has one.
fn add_limits(service: &mut Resource, task: &TaskDefinition) {
    if task.cpu().is_none() {
        service.limit("CPUUtilization", Limit::Soft);
    }
    if task.memory().is_none() {
        let containers = task.container_definitions().iter();
        let reserved: i32 =
            containers.clone().filter_map(|it| it.memory_reservation().or(it.memory())).sum();
        let hard: Option<i32> = containers.map(|it| it.memory()).sum();
        let limit =
            hard.filter(|_| reserved > 0).map(|hard| 100.0 * f64::from(hard) / f64::from(reserved));
        service.limit("MemoryUtilization", limit.map_or(Limit::Soft, Limit::At));
    }
}

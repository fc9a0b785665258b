//! The deploys of an ECS service, and what each replaced.

use std::collections::HashMap;

use aws_sdk_ecs::types::TaskDefinition;
use aws_sdk_ecs::types::{CreatedAt, Service, ServiceDeployment, TaskDefinitionStatus};
use futures::future::join_all;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use std::collections::BTreeSet;
use triage_catalogue::{Change, ChangeKind, Command, Place, Source};
use triage_evidence::Window;
use triage_wording::text;

use super::{
    ecs,
    words::{because, last_part},
};
use crate::{failure::Result, reader::Reader, time};

/// A rollback inside the window can belong to a deployment that began before it.
const LONGEST_ROLLOUT: SignedDuration = SignedDuration::from_hours(6);
/// What one call can describe.
const BATCH: usize = 20;
const MAX_PAGES: usize = 5;

/// A move from one task definition to another, each written `FAMILY:REVISION`.
struct Move {
    at: Timestamp,
    from: Option<String>,
    to: String,
    /// Why ECS itself went back, if it did.
    rollback: Option<String>,
}

/// Adds the deploys of up to ten services of one cluster.
pub(super) async fn add(
    reader: &Reader<'_>,
    cluster: &str,
    names: &[String],
    window: Window,
) -> Result {
    let services = ecs::fetch(reader, cluster, names, Source::Deploys).await?;
    let reads = services.iter().map(|service| add_service(reader, cluster, service, window));
    join_all(reads.collect_vec()).await;
    Ok(())
}

async fn add_service(reader: &Reader<'_>, cluster: &str, service: &Service, window: Window) {
    let Some(name) = service.service_name() else { return };
    let history = history(reader, cluster, name, window).await;
    let mut moves =
        reader.part(Source::Deploys, "earlier ECS deployments", history).unwrap_or_default();
    // There is no history under CodeDeploy, but a service always knows its latest deployment.
    if moves.is_empty() {
        moves.extend(latest(service));
    }
    // Under CodeDeploy or an external controller, ECS refuses a new task definition.
    let rolling = service.deployment_controller().is_none_or(|it| it.r#type().as_str() == "ECS");
    let moves = moves.iter().filter(|it| window.contains(it.at));
    let changes = moves.map(|it| async move {
        let mut change = change(it, reader.place, cluster, name, rolling);
        if let Some(previous) = it.from.as_deref().filter(|from| *from != it.to) {
            match tokio::join!(definition(reader, previous), definition(reader, &it.to)) {
                (Definition::Read(old), Definition::Read(new)) => {
                    change.settings = differences(&old, &new);
                    // CloudFormation and Terraform deregister the revision that they replace, and ECS then refuses to go back to it.
                    change.undo.take_if(|_| {
                        old.status.is_some_and(|it| it != TaskDefinitionStatus::Active)
                    });
                }
                (Definition::Deleted, _) => change.undo = None,
                _ => {}
            }
        }
        reader.sink.add(|seen| seen.changes.push(change));
    });
    join_all(changes.collect_vec()).await;
}

enum Definition {
    Read(Box<TaskDefinition>),
    Deleted,
    Unread,
}

async fn definition(reader: &Reader<'_>, name: &str) -> Definition {
    let request = reader.ecs.describe_task_definition().task_definition(name);
    match reader.call("ecs:DescribeTaskDefinition", request.send()).await {
        // ECS has no other code for one that has been deleted.
        Err(failure) if failure.is("ClientException") => Definition::Deleted,
        reply => {
            let reply = reader.part(Source::Details, "earlier ECS task definitions", reply);
            reply
                .and_then(|it| it.task_definition)
                .map_or(Definition::Unread, |it| Definition::Read(it.into()))
        }
    }
}

/// What a deploy changed. Of a variable it gives the name, and never the value.
fn differences(old: &TaskDefinition, new: &TaskDefinition) -> Vec<String> {
    let settings = |task: &TaskDefinition| {
        let images = task
            .container_definitions()
            .iter()
            .filter_map(|it| it.image())
            .map(last_part)
            .join(", ");
        let own = [
            ("memory", task.memory()),
            ("CPU", task.cpu()),
            ("role", task.task_role_arn().map(last_part)),
        ];
        own.map(|(name, value)| (name, value.unwrap_or("none").to_owned()))
            .into_iter()
            .chain([("image", images)])
    };
    let variables = |task: &TaskDefinition| -> BTreeSet<_> {
        let containers = task.container_definitions().iter();
        let plain = containers
            .clone()
            .flat_map(|it| it.environment())
            .map(|it| (it.name.clone().unwrap_or_default(), it.value.clone()));
        plain
            .chain(
                containers
                    .flat_map(|it| it.secrets())
                    .map(|it| (it.name.clone(), Some(it.value_from.clone()))),
            )
            .collect()
    };
    let (before, after) = (variables(old), variables(new));
    let names = before.symmetric_difference(&after).map(|(name, _)| name).unique().collect_vec();
    let changed = settings(old).zip(settings(new)).filter(|(old, new)| old != new);
    let changed = changed.map(|((name, old), (_, new))| format!("{name} {old} → {new}"));
    (!names.is_empty())
        .then(|| format!("variables {}", text::some_of(&names, 3)))
        .into_iter()
        .chain(changed)
        .collect()
}

fn latest(service: &Service) -> Option<Move> {
    let deployments = service.deployments().iter();
    let deployments = deployments.map(|it| (it.created_at(), it.task_definition()));
    let sets = service.task_sets().iter().map(|it| (it.created_at(), it.task_definition()));
    let mut all = deployments
        .chain(sets)
        .filter_map(|(at, definition)| {
            Some((time::from_aws(at)?, last_part(definition?).to_owned()))
        })
        .sorted();
    let (at, to) = all.next_back()?;
    Some(Move { at, from: all.next_back().map(|(_, from)| from), to, rollback: None })
}

async fn history(
    reader: &Reader<'_>,
    cluster: &str,
    name: &str,
    window: Window,
) -> Result<Vec<Move>> {
    let created = CreatedAt::builder()
        .after(time::to_aws(Window::ending(window.start, LONGEST_ROLLOUT).start))
        .before(time::to_aws(window.end));
    let request = reader.ecs.list_service_deployments().cluster(cluster).service(name);
    let request = request.created_at(created.build()).max_results(BATCH as i32);
    let (mut moves, mut token) = (Vec::new(), None);
    for _ in 0..MAX_PAGES {
        let page = request.clone().set_next_token(token).send();
        let page = reader.call("ecs:ListServiceDeployments", page).await?;
        let arns =
            page.service_deployments().iter().filter_map(|it| it.service_deployment_arn.clone());
        moves.extend(describe(reader, arns.collect()).await?);
        token = page.next_token.filter(|token| !token.is_empty());
        if token.is_none() {
            return Ok(moves);
        }
    }
    reader.cut(Source::Deploys, &format!("every deploy of {name}"), "too many".into());
    Ok(moves)
}

/// A deployment names revisions of the service, and only a revision names its task definition.
async fn describe(reader: &Reader<'_>, arns: Vec<String>) -> Result<Vec<Move>> {
    if arns.is_empty() {
        return Ok(Vec::new());
    }
    let request = reader.ecs.describe_service_deployments().set_service_deployment_arns(Some(arns));
    let reply = reader.call("ecs:DescribeServiceDeployments", request.send()).await?;
    ecs::note_failures(reader, Source::Deploys, "ECS deployment", reply.failures());
    let deployments = reply.service_deployments();

    let arns =
        deployments.iter().flat_map(revisions).flatten().unique().map(String::from).collect_vec();
    let mut definitions = HashMap::new();
    for arns in arns.chunks(BATCH) {
        let request =
            reader.ecs.describe_service_revisions().set_service_revision_arns(Some(arns.into()));
        let reply = reader.call("ecs:DescribeServiceRevisions", request.send()).await?;
        ecs::note_failures(reader, Source::Deploys, "ECS service revision", reply.failures());
        let found = reply.service_revisions.into_iter().flatten();
        definitions.extend(found.filter_map(|it| it.service_revision_arn.zip(it.task_definition)));
    }

    let mut moves = Vec::new();
    for deployment in deployments {
        let [from, to, back] = revisions(deployment)
            .map(|arn| definitions.get(arn?).map(|definition| last_part(definition).to_owned()));
        if let Some(rollback) = deployment.rollback()
            && let Some((at, back)) = time::from_aws(rollback.started_at()).zip(back)
        {
            let reason = rollback.reason().unwrap_or_default().into();
            moves.push(Move { at, from: to.clone(), to: back, rollback: Some(reason) });
        }
        let at = time::from_aws(deployment.started_at().or(deployment.created_at()));
        moves.extend(at.zip(to).map(|(at, to)| Move { at, from, to, rollback: None }));
    }
    Ok(moves)
}

/// The revisions that a deployment left, went to, and rolled back to.
fn revisions(deployment: &ServiceDeployment) -> [Option<&str>; 3] {
    [
        deployment.source_service_revisions().first().and_then(|it| it.arn()),
        deployment.target_service_revision().and_then(|it| it.arn()),
        deployment.rollback().and_then(|it| it.service_revision_arn()),
    ]
}

fn change(it: &Move, place: &Place, cluster: &str, name: &str, rolling: bool) -> Change {
    // The family is worth naming only when it changed.
    let to = match it.to.split_once(':') {
        Some((family, revision))
            if it.from.as_ref().is_none_or(|from| from.split(':').next() == Some(family)) =>
        {
            revision
        }
        _ => &it.to,
    };
    let previous = it.from.as_deref().filter(|from| *from != it.to);
    let summary = match &it.rollback {
        Some(reason) => because(format!("was rolled back to task definition {to}"), Some(reason)),
        None if it.from.is_some() && previous.is_none() => {
            format!("was redeployed on task definition {to}")
        }
        None => format!("moved to task definition {to}"),
    };
    let update = ["ecs", "update-service", "--cluster", cluster, "--service", name];
    Change {
        place: place.clone(),
        at: it.at,
        kind: ChangeKind::Deploy,
        resources: vec![ecs::key(place, cluster, name)],
        summary,

        undo: previous.filter(|_| rolling && it.rollback.is_none()).map(|previous| {
            Command::aws(place, &[&update[..], &["--task-definition", previous]].concat())
        }),
        ..Change::default()
    }
}

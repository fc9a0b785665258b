//! What AWS does that would otherwise pass for an all-clear, or for a fault that is not there.

use std::time::Duration;

use serde_json::{Value, json};
use triage_catalogue::{GapKind, Reading, Source, Status, Tool};
use triage_stand_ins::eventually;

use crate::{
    account::*,
    fake::{Fake, gaps},
    wire::Reply,
};

async fn describe(aws: &Fake, key: &str) -> Reading {
    aws.ask(Tool::DescribeResource, json!({"resources": [key]})).await
}

fn statuses(reading: &Reading) -> Vec<Status> {
    reading.resources[0].conditions.iter().map(|it| it.status).collect()
}

fn sources(reading: &Reading) -> Vec<Source> {
    reading.gaps.iter().map(|gap| gap.source).collect()
}

#[tokio::test]
async fn a_read_that_could_reveal_a_failure_counts_as_status() {
    let aws = Fake::start().await;
    aws.on("ecs:ListTasks", |_| Reply::Throttled);
    assert_eq!(sources(&describe(&aws, SERVICE).await), [Source::Status]);

    aws.on("autoscaling:DescribeScalingActivities", |_| Reply::Throttled);
    assert_eq!(sources(&describe(&aws, GROUP).await), [Source::Status]);
    let size = "/AutoScalingGroups/0/DesiredCapacity";
    aws.alter("autoscaling:DescribeAutoScalingGroups", size, json!(1));
    assert_eq!(sources(&describe(&aws, GROUP).await), [Source::Details]);
}

#[tokio::test]
async fn what_serves_nothing_is_not_merely_changing() {
    let aws = Fake::start().await;
    aws.alter("autoscaling:DescribeAutoScalingGroups", "/AutoScalingGroups/0/Instances", json!([]));
    assert_eq!(statuses(&describe(&aws, GROUP).await), [Status::Failing]);
    aws.set("autoscaling:DescribeScalingActivities", json!({}));
    assert_eq!(statuses(&describe(&aws, GROUP).await), [Status::Unknown]);

    let starting = json!({
        "serviceName": "checkout", "desiredCount": 2, "runningCount": 0, "pendingCount": 2,
        "deployments": [{"status": "PRIMARY", "rolloutState": "IN_PROGRESS"}],
    });
    aws.alter("ecs:DescribeServices", "/services/0", starting);
    assert_eq!(statuses(&describe(&aws, SERVICE).await)[0], Status::Unknown);
}

#[tokio::test]
async fn a_failure_inside_a_successful_ecs_reply_is_a_gap_unless_the_thing_is_missing() {
    for (tool, action) in [
        (Tool::FindResources, "ecs:DescribeServices"),
        (Tool::DescribeResource, "ecs:DescribeServices"),
        (Tool::DescribeResource, "ecs:DescribeTasks"),
        (Tool::RecentChanges, "ecs:DescribeServiceDeployments"),
        (Tool::RecentChanges, "ecs:DescribeServiceRevisions"),
    ] {
        let aws = Fake::start().await;
        let failures =
            json!([{"arn": "a/gone", "reason": "MISSING"}, {"arn": "a/b", "reason": "other"}]);
        aws.set(action, json!({"failures": failures}));
        let reading = aws.ask(tool, arguments(tool)).await;
        let is_named = matches!(gaps(&reading)[..], [(GapKind::Failed, it)] if it.ends_with(" b"));
        assert!(is_named, "{action}: {:?}", reading.gaps);
    }
}

#[tokio::test]
async fn a_name_in_an_ecs_event_is_not_taken_for_trouble() {
    let aws = Fake::start().await;
    aws.set("ecs:ListTasks", json!({}));
    let message = "(service checkout) registered 1 targets in (target-group failed-payments)";
    aws.alter("ecs:DescribeServices", "/services/0/events/0/message", message.into());
    assert!(!describe(&aws, SERVICE).await.resources[0].events[0].trouble);
}

#[tokio::test]
async fn no_rollback_is_suggested_to_a_deregistered_task_definition() {
    let aws = Fake::start().await;
    aws.set("cloudtrail:LookupEvents", json!({}));
    let ask = || aws.ask(Tool::RecentChanges, json!({"resources": [SERVICE]}));
    aws.alter("ecs:DescribeTaskDefinition", "/taskDefinition/status", "INACTIVE".into());
    assert_eq!(ask().await.changes[0].undo, None);
    assert_eq!(aws.calls("ecs:DescribeTaskDefinition")[0].input["taskDefinition"], "checkout:211");
    aws.on("ecs:DescribeTaskDefinition", |_| Reply::Error(400, "ClientException"));
    assert_eq!(ask().await.changes[0].undo, None);
}

#[tokio::test]
async fn an_inactive_function_is_well_only_if_it_is_idle() {
    let aws = Fake::start().await;
    for (state, code, status) in [
        ("Inactive", Some("Idle"), Status::Ok),
        ("Inactive", Some("DisabledKMSKey"), Status::Failing),
        ("ActiveNonInvocable", None, Status::Unknown),
        ("Deactivated", None, Status::Stopped),
    ] {
        let function = json!({"FunctionName": "mailer", "State": state, "StateReasonCode": code});
        aws.set("lambda:GetFunctionConfiguration", function);
        assert_eq!(statuses(&describe(&aws, FUNCTION).await)[0], status, "{state} {code:?}");
    }
}

#[tokio::test]
async fn an_event_source_without_an_arn_can_be_stuck_too() {
    let aws = Fake::start().await;
    let kafka = json!({
        "FunctionArn": FUNCTION, "Topics": ["orders"], "LastProcessingResult": "PROBLEM: no route",
    });
    aws.alter("lambda:ListEventSourceMappings", "/EventSourceMappings/0", kafka);
    let function = describe(&aws, FUNCTION).await.resources.remove(0);
    assert_eq!(function.conditions[2].summary, "cannot process orders: PROBLEM: no route");
}

#[tokio::test]
async fn an_instance_in_a_zone_that_is_down_still_shows_its_checks() {
    let aws = Fake::start().await;
    aws.on("ec2:DescribeInstances", |_| Reply::Error(503, "Unavailable"));
    for tool in [Tool::InstanceStatus, Tool::DescribeResource] {
        let reading = aws.ask(tool, arguments(tool)).await;
        let instance = reading.resources.iter().find(|it| it.key == INSTANCE).unwrap();
        assert_eq!((instance.conditions[1].status, reading.gaps.len()), (Status::Failing, 1));
    }
}

#[tokio::test]
async fn hidden_managed_instances_are_asked_for_where_the_region_knows_of_them() {
    let aws = Fake::start().await;
    let actions = ["ec2:DescribeInstances", "ec2:DescribeInstanceStatus"];
    for action in actions {
        aws.on(action, |call| match call.input.get("IncludeManagedResources") {
            Some(_) => Reply::Error(400, "UnknownParameter"),
            None => Reply::Body(reply(call)),
        });
    }
    let reading = aws.ask(Tool::InstanceStatus, json!({})).await;
    assert_eq!((statuses(&reading)[1], gaps(&reading)), (Status::Failing, vec![]));
    assert!(actions.iter().all(|it| aws.calls(it)[0].input["IncludeManagedResources"] == "true"));
}

#[tokio::test]
async fn a_clusters_instance_logs_to_the_clusters_groups() {
    let aws = Fake::start().await;
    for (engine, cluster, group) in [
        ("postgres", None, "/aws/rds/instance/orders-1/audit"),
        ("aurora-mysql", Some("orders"), "/aws/rds/cluster/orders/audit"),
        ("docdb", Some("orders"), "/aws/docdb/orders/audit"),
    ] {
        let mut database = json!({
            "DBInstanceIdentifier": "orders-1", "DBInstanceArn": DATABASE, "Engine": engine,
            "EnabledCloudwatchLogsExports": ["audit"],
        });
        if let Some(cluster) = cluster {
            database["DBClusterIdentifier"] = cluster.into();
        }
        aws.alter("rds:DescribeDBInstances", "/DBInstances/DBInstance", database);
        assert_eq!(describe(&aws, DATABASE).await.resources[0].log_groups, [group]);
    }
}

#[tokio::test]
async fn time_that_aws_has_forgotten_is_unread_rather_than_quiet() {
    let aws = Fake::start().await;
    for (tool, days, mut arguments) in [
        (Tool::ExplainAlarm, 30, json!({})),
        (Tool::ServiceMap, 30, json!({})),
        (Tool::RecentChanges, 90, json!({})),
        (Tool::AwsHealth, 90, json!({})),
        (Tool::DescribeResource, 14, json!({"resources": [DATABASE]})),
    ] {
        arguments["end"] = json!(ago((days + 1) * 24 * 60));
        let found = aws.ask(tool, arguments).await.gaps;
        assert!(
            matches!(&found[..], [gap] if gap.why == format!("AWS keeps {days} days")),
            "{tool}"
        );
    }
    assert_eq!(aws.ask(Tool::ExplainAlarm, json!({"start": ago(30 * 24 * 60)})).await.gaps, []);
}

#[tokio::test]
async fn only_an_action_that_failed_is_reported_as_failed() {
    let aws = Fake::start().await;
    let item = json!({
        "AlarmName": "slow-hosts", "Timestamp": at(17), "HistoryItemType": "Action",
        "HistorySummary": "Words that are neither success nor failure",
    });
    aws.set("cloudwatch:DescribeAlarmHistory", json!({"AlarmHistoryItems": [item]}));
    assert_eq!(aws.ask(Tool::ExplainAlarm, arguments(Tool::ExplainAlarm)).await.history, []);
}

#[tokio::test]
async fn a_metric_that_cloudwatch_would_refuse_is_kept_out_of_its_batch() {
    let metric = |namespace, dimensions: Value| json!({"namespace": namespace, "name": "Errors", "stat": "Sum", "dimensions": dimensions});
    let metrics = [
        metric("Shop", json!({"Page": "cart"})),
        metric(":Shop", json!({})),
        metric("Shop", json!({":Page": "cart"})),
        metric("Shop", json!({"Page": "café"})),
    ];
    let reading = Fake::start().await.ask(Tool::ReadMetrics, json!({"metrics": metrics})).await;
    assert_eq!((reading.series.len(), reading.gaps[0].kind), (1, GapKind::Invalid));
}

#[tokio::test]
async fn a_log_group_that_cannot_be_queried_hides_no_other() {
    let aws = Fake::start().await;
    aws.on("logs:StartQuery", |call| {
        match call.input["logGroupNames"].to_string().contains("delivery") {
            true => Reply::Error(400, "InvalidParameterException"),
            false => Reply::Body(reply(call)),
        }
    });
    let groups = json!({"log_groups": ["/delivery", "/ecs/checkout"]});
    let reading = aws.ask(Tool::SearchLogs, groups).await;
    assert_eq!(reading.patterns.len(), 1);
    assert_eq!(gaps(&reading), [(GapKind::Failed, "the logs in /delivery")]);
}

#[tokio::test]
async fn health_turns_to_its_standby_when_its_own_region_is_silent() {
    let aws = Fake::start().await;
    aws.on("health:DescribeEvents", |call| match &*call.region {
        "us-east-1" => Reply::Silence,
        _ => Reply::Body(reply(call)),
    });
    let wait_ten_seconds = async {
        eventually("a first call", || !aws.calls("health:").is_empty()).await;
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(10)).await;
        tokio::time::resume();
    };
    let ask = aws.ask(Tool::AwsHealth, json!({"deadline_ms": 20_000}));
    let (reading, ()) = tokio::join!(ask, wait_ten_seconds);
    assert_eq!((reading.health.len(), gaps(&reading)), (1, vec![]));
}

#[tokio::test]
async fn a_kind_that_is_still_being_listed_at_the_deadline_costs_the_others_no_callers() {
    let aws = Fake::start().await;
    aws.on("ecs:DescribeTaskDefinition", |_| Reply::Silence);
    let reading = aws.ask(Tool::FindResources, json!({"deadline_ms": 14_000})).await;
    let database = reading.resources.iter().find(|it| it.key == DATABASE).unwrap();
    assert_eq!(database.admits, ["sg-app"]);
    assert!(reading.gaps.iter().any(|gap| gap.kind == GapKind::TimedOut), "{:?}", reading.gaps);
}

#[tokio::test]
async fn a_denial_names_what_would_lift_it() {
    let aws = Fake::start().await;
    for (message, remedy) in [
        ("User: u is not authorized to perform: kms:Decrypt on resource: k", "allow kms:Decrypt"),
        ("not authorized to perform: <https://example.com>", "allow dynamodb:DescribeTable"),
        (
            "with an explicit deny in a service control policy",
            "a service control policy forbids dynamodb:DescribeTable",
        ),
        (
            "with an explicit deny in an identity-based policy",
            "a policy's Deny statement forbids dynamodb:DescribeTable",
        ),
    ] {
        let denial = move |_: &_| Reply::Explained(400, "AccessDeniedException", message);
        aws.on("dynamodb:DescribeTable", denial);
        assert_eq!(describe(&aws, TABLE).await.gaps[0].why, format!("access denied; {remedy}"));
    }
}

#[tokio::test]
async fn a_queue_that_does_not_exist_is_unmatched() {
    let aws = Fake::start().await;
    aws.on("sqs:GetQueueUrl", |_| Reply::Error(400, "AWS.SimpleQueueService.NonExistentQueue"));
    let reading = describe(&aws, QUEUE).await;
    assert_eq!((gaps(&reading), &reading.unmatched[..]), (vec![], &[QUEUE.into()][..]));
}

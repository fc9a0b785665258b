//! What holds for every call of every tool. A new action in the catalogue is tested here unasked.

use std::{collections::BTreeSet, time::Duration};

use aws_config::retry::RetryConfig;
use futures::{StreamExt, stream};
use itertools::Itertools;
use serde_json::{Value, json};
use triage_catalogue::{GapKind, Reading, Tool};

use crate::{
    account::{self, PRIVATE, arguments},
    fake::{self, Fake, gaps},
    model::operations,
    wire::Reply,
};

/// Made only for a query that is abandoned, and of no consequence to the reading.
const STOP: &str = "logs:StopQuery";

async fn for_each_tool<F: Future<Output = ()>>(check: impl Fn(Tool, Fake) -> F) {
    let check = async |&tool| check(tool, Fake::start().await).await;
    stream::iter(Tool::ALL).for_each_concurrent(4, check).await;
}

/// The tool's reading, without what differs from run to run.
fn comparable(mut reading: Reading) -> Reading {
    reading.resources.iter_mut().for_each(|it| it.links.sort());
    Reading { read_at: Default::default(), ..reading }
}

#[tokio::test]
async fn each_tool_calls_exactly_the_actions_in_its_catalogue_entry() {
    for_each_tool(|tool, aws| async move {
        assert_eq!(aws.ask(tool, arguments(tool)).await.gaps, []);
        if tool == Tool::SearchLogs {
            aws.on("logs:GetQueryResults", |_| Reply::Throttled);
            aws.ask(tool, arguments(tool)).await;
            triage_stand_ins::eventually("a stop", || !aws.calls(STOP).is_empty()).await;
        }
        // It needs no permission, and no policy can deny it.
        let calls = aws.calls("").into_iter().filter(|it| it.action != "sts:GetCallerIdentity");
        let (actions, called): (BTreeSet<_>, BTreeSet<_>) =
            calls.map(|call| (call.action, call.operation)).unzip();
        assert_eq!(Vec::from_iter(actions), tool.actions(), "{tool}");
        assert_eq!(Vec::from_iter(called), operations(tool), "{tool}");
    })
    .await;
}

#[test]
fn the_catalogue_holds_only_actions_that_read_no_data_and_change_nothing() {
    let reveal_data = [
        "dynamodb:GetItem",
        "dynamodb:GetRecords",
        "ec2:DescribeInstanceAttribute",
        "ec2:GetPasswordData",
        "lambda:GetFunction",
        "s3:GetObject",
        "secretsmanager:GetSecretValue",
        "ssm:GetParameter",
        "ssm:GetParameters",
        "ssm:GetParametersByPath",
        "states:DescribeExecution",
    ];
    for action in Tool::ALL.iter().flat_map(|tool| tool.actions()) {
        let operation = action.split_once(':').unwrap().1;
        let reads =
            ["Describe", "Get", "List", "Lookup"].iter().any(|it| operation.starts_with(it));
        assert!(reads || ["apigateway:GET", "logs:StartQuery", STOP].contains(&action), "{action}");
        assert!(!action.contains('*') && !reveal_data.contains(&action), "{action}");
    }
}

/// A failure can hide only later calls to its own service, so one run fails an operation of each.
async fn each_failure_is_a_gap(reply: fn() -> Reply, kind: GapKind) {
    let runs = Tool::ALL.iter().flat_map(|&tool| {
        let operations = operations(tool).into_iter().filter(|it| *it != STOP);
        let services = operations.into_group_map_by(|it| service(it));
        let turns = services.into_values().flat_map(|it| it.into_iter().enumerate());
        turns.into_group_map().into_values().map(move |failing| (tool, failing))
    });
    let check = async |(tool, failing): (Tool, Vec<&'static str>)| {
        let aws = Fake::start().await;
        failing.iter().for_each(|operation| aws.on(operation, move |_| reply()));
        let found = aws.ask(tool, arguments(tool)).await.gaps;
        let named = found.iter().map(|gap| (gap.kind, gap.why.rsplit(' ').next().unwrap()));
        let expected = failing.iter().map(|operation| (kind, action(operation)));
        let by_name = |it: &(GapKind, &str)| it.1.to_owned();
        let named = named.sorted_by_key(by_name).dedup().collect_vec();
        assert_eq!(named, expected.sorted_by_key(by_name).collect_vec(), "{tool} {failing:?}");
    };
    stream::iter(runs).for_each_concurrent(4, check).await;
}

/// The operation's service, or the one whose reply it waits for.
fn service(operation: &str) -> &str {
    match action(operation).split_once(':').unwrap().0 {
        "logs" | "servicequotas" => "cloudwatch",
        "application-autoscaling" => "ecs",
        service => service,
    }
}

fn action(operation: &str) -> &str {
    if operation.starts_with("apigateway") { "apigateway:GET" } else { operation }
}

#[tokio::test]
async fn each_denial_is_a_gap_that_names_the_action() {
    each_failure_is_a_gap(|| Reply::Denied, GapKind::Denied).await;
}

#[tokio::test]
async fn lasting_throttling_is_a_gap_that_names_the_action() {
    each_failure_is_a_gap(|| Reply::Throttled, GapKind::Throttled).await;
}

#[tokio::test]
async fn passing_throttling_changes_nothing() {
    for_each_tool(|tool, aws| async move {
        let expected = comparable(aws.ask(tool, arguments(tool)).await);
        for action in operations(tool) {
            let mut refusal = Some(Reply::Throttled);
            aws.on(action, move |call| refusal.take().unwrap_or(Reply::Body(account::reply(call))));
        }
        let retry = RetryConfig::standard().with_max_backoff(Duration::from_millis(1));
        let reading = fake::ask(&fake::tools(aws.url(), retry).await, tool, arguments(tool)).await;
        assert_eq!(comparable(reading), expected, "{tool}");
    })
    .await;
}

#[tokio::test]
async fn throttling_gets_nine_attempts_and_an_outage_three() {
    let outage: fn() -> Reply = || Reply::Error(500, "InternalFailure");
    for (tool, action) in [
        (Tool::ListAlarms, "cloudwatch:DescribeAlarms"),
        (Tool::InstanceStatus, "ec2:DescribeInstances"),
        (Tool::ServiceMap, "xray:GetServiceGraph"),
    ] {
        for (reply, attempts) in [(outage, 3), (|| Reply::Throttled, 9)] {
            let aws = Fake::start().await;
            aws.on(action, move |_| reply());
            let retry = RetryConfig::standard().with_max_backoff(Duration::from_millis(1));
            fake::ask(&fake::tools(aws.url(), retry).await, tool, arguments(tool)).await;
            assert_eq!(aws.calls(action).len(), attempts, "{action}");
        }
    }
}

#[tokio::test]
async fn throttled_calls_do_not_use_up_the_attempts_of_later_ones() {
    let aws = Fake::start().await;
    aws.on("xray:GetServiceGraph", |_| Reply::Throttled);
    let retry = RetryConfig::standard().with_max_backoff(Duration::from_millis(1));
    let tools = fake::tools(aws.url(), retry).await;
    for _ in 0..15 {
        fake::ask(&tools, Tool::ServiceMap, json!({})).await;
    }
    assert_eq!(aws.calls("xray:GetServiceGraph").len(), 15 * 9);
}

#[tokio::test]
async fn a_call_outlasts_a_crowd_at_a_quota_that_still_serves_some() {
    let aws = Fake::start().await;
    let mut attempts = 0;
    aws.on("xray:GetServiceGraph", move |call| {
        attempts += 1;
        if (2..16).contains(&attempts) {
            Reply::Throttled
        } else {
            Reply::Body(account::reply(call))
        }
    });
    let retry = RetryConfig::standard().with_max_backoff(Duration::from_millis(1));
    let tools = fake::tools(aws.url(), retry).await;
    for _ in 0..2 {
        assert_eq!(fake::ask(&tools, Tool::ServiceMap, json!({})).await.gaps, []);
    }
    assert_eq!(aws.calls("xray:GetServiceGraph").len(), 16);
}

/// What an action's request and reply call the token for the next page, if it has pages.
fn tokens(action: &str) -> Option<(&'static str, &'static str)> {
    let (service, operation) = action.split_once(':').unwrap();
    Some(match (service, operation) {
        (_, "GetMetricData" | "GetServiceGraph") => ("NextToken", "NextToken"),
        ("tag", _) => ("PaginationToken", "PaginationToken"),
        (_, "ListTables") => ("ExclusiveStartTableName", "LastEvaluatedTableName"),
        (_, "DescribeTable" | "DescribeTargetHealth") => return None,
        (_, "DescribeKey") | ("apigateway", "GetStages") => return None,
        ("apigateway", _) => ("position", "position"),
        ("apigatewayv2" | "states", _) if operation != "DescribeStateMachine" => {
            ("nextToken", "nextToken")
        }
        ("ecs" | "eks" | "states", _) if operation.starts_with("Describe") => return None,
        _ if operation.starts_with("Get") || operation.ends_with("Query") => return None,
        ("ec2", _) => ("NextToken", "nextToken"),
        ("ecs" | "eks" | "health" | "logs", _) => ("nextToken", "nextToken"),
        (_, "ListResourceRecordSets") => ("name", "NextRecordName"),
        ("route53", _) => ("marker", "NextMarker"),
        ("cloudfront" | "elasticloadbalancing" | "kms" | "lambda", _) => ("Marker", "NextMarker"),
        ("elasticache" | "iam" | "rds", _) => ("Marker", "Marker"),
        _ => ("NextToken", "NextToken"),
    })
}

fn with_token(action: &str, mut body: Value, token: &str) -> Reply {
    let service = action.split_once(':').unwrap().0;
    let list = if service == "cloudfront" { &mut body["DistributionList"] } else { &mut body };
    list[tokens(action).unwrap().1] = token.into();
    if ["cloudfront", "iam", "route53"].contains(&service) {
        list["IsTruncated"] = (!token.is_empty()).into();
    }
    Reply::Body(body)
}

#[tokio::test]
async fn an_empty_page_with_a_token_is_not_the_end() {
    for_each_tool(|tool, aws| async move {
        let expected = comparable(aws.ask(tool, arguments(tool)).await);
        for action in operations(tool) {
            let Some((sent, _)) = tokens(action) else { continue };
            aws.on(action, move |call| match call.input[sent].as_str() {
                Some("page2") => Reply::Body(account::reply(call)),
                _ => with_token(action, json!({}), "page2"),
            });
        }
        assert_eq!(comparable(aws.ask(tool, arguments(tool)).await), expected, "{tool}");
    })
    .await;
}

#[tokio::test]
async fn an_empty_token_is_the_end_and_a_repeated_one_is_a_gap() {
    for_each_tool(|tool, aws| async move {
        let end_with = |token: &'static str| {
            for action in operations(tool).into_iter().filter(|it| tokens(it).is_some()) {
                aws.on(action, move |call| with_token(action, account::reply(call), token));
            }
        };
        // The models forbid some services an empty token, and the SDKs allow for one from any.
        aws.beyond_the_model();
        end_with("");
        assert_eq!(aws.ask(tool, arguments(tool)).await.gaps, [], "{tool}");
        end_with("page2");
        let found = aws.ask(tool, arguments(tool)).await.gaps;
        assert!(found.iter().any(|gap| gap.why.ends_with("repeated a page token")), "{tool}");
    })
    .await;
}

#[tokio::test]
async fn an_empty_account_reads_as_empty_and_not_as_unread() {
    for_each_tool(|tool, aws| async move {
        tool.actions().into_iter().for_each(|action| aws.set(action, json!({})));
        for action in ["lambda:GetFunctionConfiguration", "dynamodb:DescribeTable"] {
            aws.on(action, |_| Reply::Error(404, "ResourceNotFoundException"));
        }
        aws.on("iam:ListAttachedRolePolicies", |_| Reply::Error(404, "NoSuchEntity"));
        aws.on("states:ListExecutions", |_| Reply::Error(400, "StateMachineDoesNotExist"));
        let reading = aws.ask(tool, arguments(tool)).await;
        // CloudWatch owes a result for each metric, even one without points.
        let owed = [(GapKind::Failed, "metric data for Errors")];
        assert_eq!(gaps(&reading), if tool == Tool::ReadMetrics { &owed[..] } else { &[] });
        let found = [
            reading.alarms.len(),
            reading.resources.len(),
            reading.metrics.len(),
            reading.series.len(),
            reading.patterns.len(),
            reading.changes.len(),
            reading.health.len(),
        ];
        assert_eq!(found, [0; 7], "{tool}");
    })
    .await;
}

#[tokio::test]
async fn no_tool_reads_out_the_teams_own_data() {
    for_each_tool(|tool, aws| async move {
        let tools = fake::tools(aws.url(), RetryConfig::disabled()).await.recording();
        let reading = fake::ask(&tools, tool, arguments(tool)).await;
        let all = serde_json::to_string(&reading).unwrap() + &tools.recorded().unwrap().to_json();
        assert!(reading.gaps.is_empty() && !all.contains(PRIVATE), "{tool}: {all}");
    })
    .await;
}

#[tokio::test]
async fn a_recording_of_each_tool_replays_as_it_was_read() {
    for_each_tool(|tool, aws| async move {
        // Left alone, the account gives one answer whatever the Region or the window.
        aws.on("cloudtrail:LookupEvents", |call| match &*call.region {
            "us-east-1" => Reply::Body(json!({})),
            _ => Reply::Body(account::reply(call)),
        });
        aws.on("cloudwatch:GetMetricData", |call| {
            let mut body = account::reply(call);
            let start = call.input["StartTime"].as_f64().unwrap() as i64;
            body["MetricDataResults"][0]["Timestamps"][0]["$time"] = start.into();
            Reply::Body(body)
        });
        let tools = fake::tools(aws.url(), RetryConfig::disabled()).await.recording();
        let live = fake::ask(&tools, tool, arguments(tool)).await;
        let replay = fake::over(tools.recorded().unwrap());
        let replayed = fake::ask(&replay, tool, arguments(tool)).await;
        assert_eq!(
            comparable(replayed),
            comparable(Reading { bytes_scanned: live.bytes_scanned.map(|_| 0), ..live }),
            "{tool}"
        );
    })
    .await;
}

#[test]
fn the_manual_lists_each_tools_actions() {
    for tool in Tool::ALL {
        let actions = tool.actions().into_iter().filter_map(|action| action.split_once(':'));
        let services = actions.chunk_by(|(service, _)| *service);
        let mut services = services.into_iter().map(|(service, actions)| {
            format!("`{service}:` `{}`", actions.map(|(_, operation)| operation).join("`, `"))
        });
        let row = format!("| `{tool}` | {} |", services.join("; "));
        assert!(include_str!("../../../../docs/tools.md").contains(&row), "{row}");
    }
}

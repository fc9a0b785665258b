//! Deploys, CloudTrail and AWS Health.

use serde_json::json;
use triage_catalogue::{ChangeKind, GapKind, Tool};

use crate::{
    account::*,
    fake::{Fake, gaps},
    wire::Reply,
};

/// Each deploy's summary and undo command, before CloudTrail has heard of any.
async fn deploys(aws: &Fake, key: &str) -> Vec<(String, Option<String>)> {
    aws.set("cloudtrail:LookupEvents", json!({}));
    let changes = aws.ask(Tool::RecentChanges, json!({"resources": [key]})).await.changes;
    assert!(changes.iter().all(|it| it.kind == ChangeKind::Deploy && it.resources == [key]));
    changes.into_iter().map(|it| (it.summary, it.undo.map(|undo| undo.to_string()))).collect()
}

#[tokio::test]
async fn a_deploy_comes_with_the_command_that_undoes_it() {
    let aws = Fake::start().await;
    let undo = "aws ecs update-service --cluster prod --service checkout --task-definition \
                checkout:211 --region eu-west-1";
    assert_eq!(
        deploys(&aws, SERVICE).await,
        [("moved to task definition 212".into(), Some(undo.into()))]
    );
    let undo = "aws lambda update-alias --function-name mailer --name live --function-version 9 \
                --region eu-west-1";
    assert_eq!(deploys(&aws, FUNCTION).await, [("moved to version 10".into(), Some(undo.into()))]);
}

#[tokio::test]
async fn a_rollback_by_ecs_is_a_change_of_its_own() {
    let aws = Fake::start().await;
    let rollback = json!({"startedAt": at(10), "serviceRevisionArn": "old", "reason": "breaker"});
    aws.alter("ecs:DescribeServiceDeployments", "/serviceDeployments/0/rollback", rollback);
    let last = ("was rolled back to task definition 211: breaker".into(), None);
    assert_eq!(deploys(&aws, SERVICE).await[1], last);
}

#[tokio::test]
async fn a_service_without_deployment_history_still_gives_its_latest_deploy() {
    let aws = Fake::start().await;
    aws.set("ecs:ListServiceDeployments", json!({}));
    assert_eq!(deploys(&aws, SERVICE).await, [("moved to task definition 212".into(), None)]);
}

#[tokio::test]
async fn cloudtrail_gives_who_changed_what_without_the_noise() {
    let aws = Fake::start().await;
    aws.on("cloudtrail:LookupEvents", |call| {
        let filter = &call.input["LookupAttributes"][0]["AttributeValue"];
        let mut body = reply(call);
        let events = body["Events"].as_array_mut().unwrap();
        if call.region == "us-east-1" {
            if filter != "iam.amazonaws.com" {
                assert!(filter == "route53.amazonaws.com" || filter == "cloudfront.amazonaws.com");
                return Reply::Body(json!({}));
            }
            let record =
                json!({"requestParameters": {"roleName": "app"}, "errorCode": "AccessDenied"});
            *events = vec![trail_event("iam", "DeleteRolePolicy", record)];
        } else {
            assert_eq!(filter, "false");
            let automatic = json!({"userIdentity": {"invokedBy": "ecs.amazonaws.com"}});
            events.push(trail_event("elasticloadbalancing", "DeregisterTargets", automatic));
            events.push(trail_event("logs", "CreateLogStream", json!({})));
        }
        Reply::Body(body)
    });
    let mut changes = aws.ask(Tool::RecentChanges, json!({"onset": ago(20)})).await.changes;
    changes.sort_by_key(|change| change.summary.clone());
    let told: Vec<_> = (changes.iter())
        .map(|it| (&*it.resources[0], &*it.summary, it.actor.as_deref(), it.refused.as_deref()))
        .collect();
    let expected = [
        ("app", "was changed by DeleteRolePolicy", None, Some("AccessDenied")),
        ("mailer", "was changed by UpdateFunctionConfiguration", Some("deploy/ci"), None),
    ];
    assert_eq!(told, expected);
}

#[tokio::test]
async fn health_gives_open_issues_even_when_its_own_region_is_down() {
    let aws = Fake::start().await;
    aws.on("health:DescribeEvents", |call| match &*call.region {
        "us-east-1" => Reply::Error(503, "ServiceUnavailable"),
        _ => Reply::Body(reply(call)),
    });
    let reading = aws.ask(Tool::AwsHealth, json!({})).await;
    let [issue] = &reading.health[..] else { panic!("{reading:?}") };
    assert_eq!((&*issue.arn, issue.end, &issue.affected[..]), (OPEN, None, &[SERVICE.into()][..]));
    assert_eq!(aws.calls("health:DescribeAffectedEntities")[0].region, "us-east-2");
}

#[tokio::test]
async fn health_without_a_support_plan_says_so() {
    let aws = Fake::start().await;
    aws.on("health:DescribeEvents", |_| Reply::Error(400, "SubscriptionRequiredException"));
    let reading = aws.ask(Tool::AwsHealth, json!({})).await;
    assert_eq!(gaps(&reading), [(GapKind::Unavailable, "AWS Health")]);
    assert_eq!(reading.gaps[0].why, "no support plan");
}

#[tokio::test]
async fn services_deploys_share_one_call_unless_one_of_them_fails_it() {
    let aws = Fake::start().await;
    aws.set("cloudtrail:LookupEvents", json!({}));
    let both = json!({"resources": [SERVICE, SERVICE.replace("checkout", "vault")]});
    aws.ask(Tool::RecentChanges, both.clone()).await;
    assert_eq!(aws.calls("ecs:DescribeServices").len(), 1);

    aws.on("ecs:DescribeServices", |call| match call.input.to_string().contains("vault") {
        true => Reply::Error(400, "AccessDeniedException"),
        false => Reply::Body(reply(call)),
    });
    let reading = aws.ask(Tool::RecentChanges, both).await;
    assert_eq!(reading.changes[0].summary, "moved to task definition 212");
    assert_eq!(gaps(&reading), [(GapKind::Denied, "the deploys of ECS services")]);
}

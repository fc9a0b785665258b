//! The SDK clients of one account in one Region, and the gate that every call passes.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use aws_config::{Region, SdkConfig, timeout::TimeoutConfig};
use aws_smithy_async::future::pagination_stream::PaginationStream;
use aws_smithy_runtime_api::client::{orchestrator::HttpResponse, result::SdkError};
use tokio::{sync::Semaphore, time::Instant};
use triage_catalogue::GapKind;

use crate::{
    failure::{ApiError, Failure, Result},
    resources::TaskDefinitions,
    throttle_retries::ThrottleRetries,
};

/// For each service, so that one which is throttling or silent holds up no other.
const CALLS_IN_FLIGHT: usize = 16;

/// Where AWS's quota is low enough to matter: the starts of the actions that share it, its calls a
/// second, and how many may go at once after a pause. The first that fits applies. A burst is about
/// half of what AWS allows, which leaves room for the account's other callers.
const RATES: &[(&[&str], u32, u32)] = &[
    (&["cloudtrail:LookupEvents"], 2, 1),
    (&["cloudwatch:DescribeAlarmContributors"], 9, 4),
    (&["cloudwatch:DescribeAlarmHistory"], 20, 10),
    (&["cloudwatch:DescribeAlarms"], 9, 4),
    (&["logs:DescribeLogGroups"], 10, 5),
    (&["logs:GetQueryResults"], 10, 5),
    (&["logs:StartQuery"], 10, 5),
    (&["apigateway:"], 5, 20),
    (&["ecs:DescribeServices", "ecs:ListServices"], 20, 50),
    (&["ecs:DescribeTaskDefinition"], 20, 25),
    (&["ecs:DescribeTasks", "ecs:ListTasks"], 20, 50),
    (&["ecs:"], 20, 25),
    (&["elasticloadbalancing:"], 10, 20),
    (&["lambda:"], 15, 7),
    (&["route53:"], 4, 4),
    (&["servicequotas:"], 5, 5),
];

type Reply<T, E> = Result<T, SdkError<E, HttpResponse>>;

pub(crate) struct RegionClients {
    pub(crate) autoscaling: aws_sdk_autoscaling::Client,
    pub(crate) cloudtrail: aws_sdk_cloudtrail::Client,
    pub(crate) cloudwatch: aws_sdk_cloudwatch::Client,
    pub(crate) dynamodb: aws_sdk_dynamodb::Client,
    pub(crate) ec2: aws_sdk_ec2::Client,
    pub(crate) ecs: aws_sdk_ecs::Client,
    pub(crate) elb: aws_sdk_elasticloadbalancingv2::Client,
    pub(crate) health: aws_sdk_health::Client,
    pub(crate) lambda: aws_sdk_lambda::Client,
    pub(crate) logs: aws_sdk_cloudwatchlogs::Client,
    pub(crate) rds: aws_sdk_rds::Client,
    pub(crate) sqs: aws_sdk_sqs::Client,
    pub(crate) sts: aws_sdk_sts::Client,
    pub(crate) tagging: aws_sdk_resourcegroupstagging::Client,
    pub(crate) xray: aws_sdk_xray::Client,
    pub(crate) acm: aws_sdk_acm::Client,
    pub(crate) rest: aws_sdk_apigateway::Client,
    pub(crate) http: aws_sdk_apigatewayv2::Client,
    pub(crate) scaling: aws_sdk_applicationautoscaling::Client,
    pub(crate) cloudformation: aws_sdk_cloudformation::Client,
    pub(crate) cloudfront: aws_sdk_cloudfront::Client,
    pub(crate) eks: aws_sdk_eks::Client,
    pub(crate) elasticache: aws_sdk_elasticache::Client,
    pub(crate) events: aws_sdk_eventbridge::Client,
    pub(crate) iam: aws_sdk_iam::Client,
    pub(crate) kms: aws_sdk_kms::Client,
    pub(crate) route53: aws_sdk_route53::Client,
    pub(crate) secrets: aws_sdk_secretsmanager::Client,
    pub(crate) quotas: aws_sdk_servicequotas::Client,
    pub(crate) states: aws_sdk_sfn::Client,
    pub(crate) sns: aws_sdk_sns::Client,
    pub(crate) task_definitions: TaskDefinitions,
    renewal: String,
    in_flight: Mutex<HashMap<&'static str, Arc<Semaphore>>>,
    next_turn: Mutex<HashMap<&'static str, Instant>>,
}

impl RegionClients {
    pub(crate) fn new(account: &SdkConfig, region: &str, renewal: &str) -> Self {
        // Set here rather than on the account, whose configuration also serves slow model calls.
        let timeouts = TimeoutConfig::builder()
            .connect_timeout(Duration::from_secs(3))
            .operation_attempt_timeout(Duration::from_secs(20))
            .operation_timeout(Duration::from_secs(30))
            .build();
        let region = Region::new(region.to_owned());
        let config = &account.to_builder().region(region).timeout_config(timeouts).build();
        macro_rules! client {
            ($sdk:ident) => {{
                let own = $sdk::config::Builder::from(config);
                $sdk::Client::from_conf(own.interceptor(ThrottleRetries::beyond(config)).build())
            }};
        }
        Self {
            autoscaling: client!(aws_sdk_autoscaling),
            cloudtrail: client!(aws_sdk_cloudtrail),
            cloudwatch: client!(aws_sdk_cloudwatch),
            dynamodb: client!(aws_sdk_dynamodb),
            ec2: client!(aws_sdk_ec2),
            ecs: client!(aws_sdk_ecs),
            elb: client!(aws_sdk_elasticloadbalancingv2),
            health: client!(aws_sdk_health),
            lambda: client!(aws_sdk_lambda),
            logs: client!(aws_sdk_cloudwatchlogs),
            rds: client!(aws_sdk_rds),
            sqs: client!(aws_sdk_sqs),
            sts: client!(aws_sdk_sts),
            tagging: client!(aws_sdk_resourcegroupstagging),
            xray: client!(aws_sdk_xray),
            acm: client!(aws_sdk_acm),
            rest: client!(aws_sdk_apigateway),
            http: client!(aws_sdk_apigatewayv2),
            scaling: client!(aws_sdk_applicationautoscaling),
            cloudformation: client!(aws_sdk_cloudformation),
            cloudfront: client!(aws_sdk_cloudfront),
            eks: client!(aws_sdk_eks),
            elasticache: client!(aws_sdk_elasticache),
            events: client!(aws_sdk_eventbridge),
            iam: client!(aws_sdk_iam),
            kms: client!(aws_sdk_kms),
            route53: client!(aws_sdk_route53),
            secrets: client!(aws_sdk_secretsmanager),
            quotas: client!(aws_sdk_servicequotas),
            states: client!(aws_sdk_sfn),
            sns: client!(aws_sdk_sns),
            task_definitions: TaskDefinitions::default(),
            renewal: renewal.into(),
            in_flight: Mutex::default(),
            next_turn: Mutex::default(),
        }
    }

    /// Sends `request`, which needs the IAM `action`, when its turn comes.
    pub(crate) fn call<T, E: ApiError>(
        &self,
        action: &'static str,
        request: impl Future<Output = Reply<T, E>>,
    ) -> impl Future<Output = Result<T>> {
        // The SDKs' futures are many kilobytes each, and readers hold several at once.
        let request = Box::pin(request);
        async move {
            self.wait_for_turn(action).await;
            let _permit = self.room_for(action).acquire_owned().await;
            request.await.map_err(|error| Failure::of(&error, action, &self.renewal))
        }
    }

    /// Puts each page of an SDK paginator through [`call`](Self::call). `token` gives a page's
    /// token for the next.
    pub(crate) fn pages<T, E>(
        &self,
        action: &'static str,
        stream: PaginationStream<Reply<T, E>>,
        token: fn(&T) -> Option<&str>,
    ) -> Pages<'_, T, E> {
        Pages { clients: self, action, stream, token, has_more: true }
    }

    /// The items of every page of an operation that has no paginator. `split` gives a page's items,
    /// and its token for the next.
    pub(crate) async fn all_pages<T, E: ApiError, I, F: Future<Output = Reply<T, E>>>(
        &self,
        action: &'static str,
        request: impl Fn(Option<String>) -> F,
        split: impl Fn(T) -> (Option<Vec<I>>, Option<String>),
    ) -> Result<Vec<I>> {
        let (mut all, mut token) = (Vec::new(), None);
        loop {
            let (items, next) = split(self.call(action, request(token.clone())).await?);
            all.extend(items.into_iter().flatten());
            match next.filter(|next| !next.is_empty()) {
                None => return Ok(all),
                next if next == token => {
                    return Err(Failure::new(
                        GapKind::Failed,
                        format!("{action} repeated a page token"),
                    ));
                }
                next => token = next,
            }
        }
    }

    fn room_for(&self, action: &'static str) -> Arc<Semaphore> {
        let service = action.split(':').next().unwrap_or(action);
        let mut rooms = self.in_flight.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(rooms.entry(service).or_insert_with(|| Semaphore::new(CALLS_IN_FLIGHT).into()))
    }

    async fn wait_for_turn(&self, action: &str) {
        let fits = |starts: &[&str]| starts.iter().any(|start| action.starts_with(start));
        let limit = RATES.iter().find(|(starts, ..)| fits(starts));
        let Some(&(&[quota, ..], rate, burst)) = limit else { return };
        // A turn is taken only when it has come, so a read that is dropped delays nobody.
        while let Some(wait) = self.take_turn(quota, Duration::from_secs(1) / rate, burst) {
            tokio::time::sleep(wait).await;
        }
    }

    /// Takes the turn if it has come, and otherwise says how long that will be.
    fn take_turn(&self, quota: &'static str, interval: Duration, burst: u32) -> Option<Duration> {
        let now = Instant::now();
        let mut turns = self.next_turn.lock().unwrap_or_else(PoisonError::into_inner);
        let turn = turns.entry(quota).or_insert(now);
        let wait = turn.duration_since(now).saturating_sub(interval * (burst - 1));
        if !wait.is_zero() {
            return Some(wait);
        }
        *turn = now.max(*turn) + interval;
        None
    }
}

pub(crate) struct Pages<'a, T, E> {
    clients: &'a RegionClients,
    action: &'static str,
    stream: PaginationStream<Reply<T, E>>,
    token: fn(&T) -> Option<&str>,
    has_more: bool,
}

impl<T, E: ApiError> Pages<'_, T, E> {
    pub(crate) async fn next(&mut self) -> Result<Option<T>> {
        // Asking the paginator whether it has ended would use up a turn.
        if !self.has_more {
            return Ok(None);
        }
        let Some(page) = self.clients.call(self.action, self.stream.try_next()).await? else {
            // It takes a repeated token for the end, though pages remain.
            let why = format!("{} repeated a page token", self.action);
            return Err(Failure::new(GapKind::Failed, why));
        };
        self.has_more = (self.token)(&page).is_some_and(|token| !token.is_empty());
        Ok(Some(page))
    }

    pub(crate) fn has_more(&self) -> bool {
        self.has_more
    }

    /// The items of every page.
    pub(crate) async fn all<I>(self, items: impl Fn(T) -> Option<Vec<I>>) -> Result<Vec<I>> {
        self.until(items, |_| false).await
    }

    /// The items of as many pages as it takes to have enough.
    pub(crate) async fn until<I>(
        mut self,
        items: impl Fn(T) -> Option<Vec<I>>,
        is_enough: impl Fn(&[I]) -> bool,
    ) -> Result<Vec<I>> {
        let mut all = Vec::new();
        while !is_enough(&all) {
            let Some(page) = self.next().await? else { break };
            all.extend(items(page).into_iter().flatten());
        }
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use aws_config::BehaviorVersion;
    use aws_sdk_cloudtrail::operation::lookup_events::LookupEventsError;
    use aws_smithy_async::{future::pagination_stream::fn_stream::FnStream, rt::sleep::TokioSleep};

    use super::*;

    const LOOK_UP: &str = "cloudtrail:LookupEvents";

    fn clients() -> RegionClients {
        let config = SdkConfig::builder().behavior_version(BehaviorVersion::latest());
        RegionClients::new(&config.sleep_impl(TokioSleep::new()).build(), "eu-west-1", "")
    }

    #[tokio::test(start_paused = true)]
    async fn cloudtrail_is_called_twice_a_second_however_many_ask() {
        let (clients, start) = (clients(), Instant::now());
        futures::future::join_all((0..5).map(|_| clients.wait_for_turn(LOOK_UP))).await;
        assert_eq!(start.elapsed(), Duration::from_secs(2));
    }

    #[tokio::test(start_paused = true)]
    async fn ecs_calls_wait_only_for_those_that_share_their_quota() {
        let (clients, start) = (clients(), Instant::now());
        let fifty =
            |action| futures::future::join_all([action; 50].map(|it| clients.wait_for_turn(it)));
        tokio::join!(fifty("ecs:DescribeServices"), fifty("ecs:ListTasks"));
        assert_eq!(start.elapsed(), Duration::ZERO);
        fifty("ecs:DescribeTasks").await;
        assert_eq!(start.elapsed(), Duration::from_millis(2500));
    }

    #[tokio::test(start_paused = true)]
    async fn a_silent_service_holds_up_no_other() {
        let clients = clients();
        let silence = || std::future::pending::<Reply<u8, LookupEventsError>>();
        let stuck = (0..2 * CALLS_IN_FLIGHT).map(|_| clients.call("sqs:ListQueues", silence()));
        let other = async {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let reply = async { Reply::<u8, LookupEventsError>::Ok(7) };
            tokio::time::timeout(Duration::from_secs(1), clients.call(LOOK_UP, reply)).await
        };
        tokio::select! {
            _ = futures::future::join_all(stuck) => panic!("silence ended"),
            answer = other => assert_eq!(answer.unwrap().unwrap(), 7),
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_listing_of_one_page_takes_one_turn() {
        let (clients, start) = (clients(), Instant::now());
        let stream = FnStream::<Reply<u8, LookupEventsError>>::new(|sender| {
            Box::pin(async move { drop(sender.send(Ok(7)).await) })
        });
        let pages = clients.pages(LOOK_UP, PaginationStream::new(stream), |_| None);
        assert_eq!(pages.all(|page| Some(vec![page])).await.unwrap(), [7]);
        assert_eq!(start.elapsed(), Duration::ZERO);
    }
}

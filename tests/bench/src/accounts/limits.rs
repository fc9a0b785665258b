//! AWS's rate limits, as token buckets that all callers share.

use std::{collections::HashMap, time::Instant};

/// The starts of the actions that share a bucket, its calls a second, and its size. Where the
/// size is not known it is one second's calls. ECS's are from "Request throttling for the Amazon ECS
/// API", in its developer guide.
const LIMITS: &[(&[&str], f64, f64)] = &[
    (&["cloudtrail:LookupEvents"], 2.0, 2.0),
    (&["cloudwatch:DescribeAlarmHistory"], 20.0, 20.0),
    (&["cloudwatch:DescribeAlarms"], 9.0, 9.0),
    (&["cloudwatch:GetMetricData"], 500.0, 500.0),
    (&["ecs:DescribeServices", "ecs:ListServices"], 20.0, 100.0),
    (&["ecs:DescribeTaskDefinition"], 20.0, 50.0),
    (&["ecs:DescribeTasks", "ecs:ListTasks"], 20.0, 100.0),
    (&["ecs:"], 20.0, 50.0),
    (&["elasticloadbalancing:"], 10.0, 40.0),
    (&["logs:DescribeLogGroups"], 10.0, 10.0),
    (&["logs:GetQueryResults"], 10.0, 10.0),
    (&["logs:StartQuery"], 10.0, 10.0),
];

/// One account's buckets, by Region and limit: the tokens left, and when.
#[derive(Default)]
pub(super) struct Buckets(HashMap<(String, usize), (f64, Instant)>);

impl Buckets {
    /// Whether the call is served. One that is refused costs no token.
    pub(super) fn admit(&mut self, region: &str, action: &str, now: Instant) -> bool {
        let applies = |starts: &[&str]| starts.iter().any(|start| action.starts_with(start));
        let Some(index) = LIMITS.iter().position(|(starts, ..)| applies(starts)) else {
            return true;
        };
        let (_, rate, size) = LIMITS[index];
        let (tokens, counted) = self.0.entry((region.into(), index)).or_insert((size, now));
        *tokens = size.min(*tokens + rate * now.duration_since(*counted).as_secs_f64());
        *counted = now;
        let is_served = *tokens >= 1.0;
        *tokens -= f64::from(is_served);
        is_served
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn cloudtrail_serves_two_calls_a_second_in_each_region() {
        let (mut buckets, start) = (Buckets::default(), Instant::now());
        let mut served = |region, millis| {
            let now = start + Duration::from_millis(millis);
            (0..5).filter(|_| buckets.admit(region, "cloudtrail:LookupEvents", now)).count()
        };
        assert_eq!([0, 400, 600, 60_000].map(|millis| served("eu-west-1", millis)), [2, 0, 1, 2]);
        assert_eq!(served("us-east-1", 60_000), 2);
    }
}

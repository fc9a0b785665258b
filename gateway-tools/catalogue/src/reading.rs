//! What a tool returns.

use std::collections::BTreeMap;

use crate::Metric;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Alarm, AlarmEvent, Change, HealthEvent, KindId, KindSpec, Link, LogPattern, Place, Resource,
    Series,
};
use triage_evidence::Window;

/// What one tool call saw, and what it could not see.
///
/// An empty list means "none" only for the `places` listed, and where no gap says otherwise.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// "Now" for this reading; a snapshot's capture time. Required, so that no error body can
    /// pass for an empty reading.
    pub read_at: Timestamp,
    /// The places that were asked.
    pub places: Vec<Place>,
    /// What the configuration calls each account, by id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub account_names: BTreeMap<String, String>,
    /// The time that was asked about, for tools that look back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<Window>,
    /// What failed, or was cut.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Gap>,
    /// Names and ids in the arguments that matched nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmatched: Vec<String>,
    /// From `list_alarms` and `explain_alarm`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alarms: Vec<Alarm>,
    /// From `explain_alarm`, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<AlarmEvent>,
    /// From `instance_status`, `find_resources`, `describe_resource` and `service_map`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<Resource>,
    /// From `service_map`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
    /// From `list_metrics`, each with no statistic.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<Metric>,
    /// From `read_metrics`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub series: Vec<Series>,
    /// From `search_logs`, the most frequent first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patterns: Vec<LogPattern>,
    /// From `search_logs`: what it cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes_scanned: Option<u64>,
    /// From `recent_changes`, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// From `recent_changes`: the part of the window that CloudTrail was asked about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trail_window: Option<Window>,
    /// From `aws_health`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub health: Vec<HealthEvent>,
}

/// Something that could not be read, or not all of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// Which source.
    pub source: Source,
    /// Where, unless everywhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// Words that follow "could not read": `alarms`, `ECS services`.
    pub what: String,
    /// The kind of resource, if only one went unread.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource_kind: Option<KindId>,
    /// The kind of failure.
    pub kind: GapKind,
    /// The reason, with the missing IAM action or the remedy where there is one.
    pub why: String,
}

const EXCLUDED: &str = "the configuration excludes it";

impl Gap {
    /// A gap over the whole of `source`, everywhere.
    pub fn new(source: Source, kind: GapKind, why: impl Into<String>) -> Self {
        Self {
            source,
            place: None,
            what: source.to_string(),
            resource_kind: None,
            kind,
            why: why.into(),
        }
    }

    /// The gap that a log group leaves if the team has chosen to keep it from `triage`.
    pub fn excluded_logs() -> Self {
        Self::new(Source::Logs, GapKind::Denied, EXCLUDED)
    }

    /// Whether it is one of [`excluded_logs`](Self::excluded_logs).
    pub fn is_excluded(&self) -> bool {
        self.why == EXCLUDED
    }

    /// Narrows the gap to `what`.
    pub fn about(self, what: impl Into<String>) -> Self {
        Self { what: what.into(), ..self }
    }

    /// Narrows the gap to one kind of resource.
    pub fn of_kind(self, kind: &KindSpec) -> Self {
        Self { resource_kind: Some(kind.into()), ..self }
    }

    /// Narrows the gap to `place`.
    pub fn at(self, place: &Place) -> Self {
        Self { place: Some(place.clone()), ..self }
    }
}

/// Somewhere that evidence comes from. It displays as words that follow "could not read".
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// Alarms and their states.
    #[strum(to_string = "alarms")]
    Alarms,
    /// The mute rules in force.
    #[strum(to_string = "alarm mute rules")]
    MuteRules,
    /// Alarms' past states and actions.
    #[strum(to_string = "alarm history")]
    AlarmHistory,
    /// The series behind an alarm that watches many.
    #[strum(to_string = "alarm contributors")]
    Contributors,
    /// EC2 instances and their status checks.
    #[strum(to_string = "instance status")]
    Instances,
    /// Which resources exist.
    #[strum(to_string = "the list of resources")]
    Inventory,
    /// A resource's state and target health.
    #[strum(to_string = "resource status")]
    Status,
    /// What explains a resource but is not its state: events, console output, security groups.
    #[strum(to_string = "resource details")]
    Details,
    /// Which metrics exist.
    #[strum(to_string = "the list of metrics")]
    MetricNames,
    /// Metric data.
    #[strum(to_string = "metrics")]
    Metrics,
    /// Metric data from before the window.
    #[strum(to_string = "metric baselines")]
    Baselines,
    /// Which log groups exist.
    #[strum(to_string = "the list of log groups")]
    LogGroups,
    /// Log lines.
    #[strum(to_string = "logs")]
    Logs,
    /// X-Ray's service graph.
    #[strum(to_string = "X-Ray")]
    Traces,
    /// Deploys, from the services that run the code.
    #[strum(to_string = "deploys")]
    Deploys,
    /// CloudTrail's management events.
    #[strum(to_string = "CloudTrail")]
    CloudTrail,
    /// CloudTrail's events from well before an onset.
    #[strum(to_string = "earlier changes")]
    EarlierChanges,
    /// AWS Health.
    #[strum(to_string = "AWS Health")]
    Health,
    /// One that a newer version knows. It may have held anything.
    #[serde(other)]
    #[strum(to_string = "a source that this version does not know")]
    Other,
}

/// Why something could not be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GapKind {
    /// There are no valid credentials for the account.
    Credentials,
    /// IAM or the configuration forbids it.
    Denied,
    /// AWS kept throttling the call.
    Throttled,
    /// The deadline passed first.
    TimedOut,
    /// Only a part was read or returned, to keep to a limit.
    Cut,
    /// The account, the deployment or the snapshot does not have it.
    Unavailable,
    /// The arguments made no sense.
    Invalid,
    /// Anything else.
    #[serde(other)]
    Failed,
}

//! What a question asks for. Each intent has one file: when it applies, what it needs read, and
//! what it answers. A question may have several.

mod account;
mod alarms;
mod aspect;
mod aws_status;
mod cause;
mod changes;
mod check_up;
mod complaint;
mod history;
mod instances;
mod logs;
mod recovery;
mod resource;
mod unread_topic;

use std::{collections::HashSet, sync::LazyLock};

use jiff::Timestamp;
use triage_catalogue::{Alarm, Change, Condition, Resource, Tool};

pub(crate) use self::{cause::trail_name, complaint::complained_of};
use crate::{
    incidents::Incident,
    needs::Need,
    question::{Environment, Topic},
    signs::{Case, Seen, Sign},
};

/// Every intent. The first to have a doubt gives the reason for `unknown`.
static ALL: &[&dyn Intent] = &[
    &unread_topic::UnreadTopic,
    &aspect::OneAspect,
    &alarms::Alarms,
    &instances::Instances,
    &logs::Logs,
    &resource::NamedResource,
    &check_up::CheckUp,
    &complaint::Complaint,
    &account::WholeAccount,
    &history::History,
    &recovery::SinceLastTurn,
    &cause::WhyItFails,
    &changes::Changes,
    &aws_status::AwsStatus,
];

/// One thing that a question may ask for.
pub(crate) trait Intent: Sync {
    /// Words that signal this intent, in lower case. Such a word is taken as a resource's name only
    /// if a resource is called that.
    fn cues(&self) -> Vec<&'static str> {
        Vec::new()
    }

    fn applies(&self, inquiry: &Inquiry<'_, '_>) -> bool;

    fn needs(&self, inquiry: &Inquiry<'_, '_>) -> Vec<Need>;

    /// Its say in the verdict, if no incident has settled that.
    fn answer<'a>(&self, _inquiry: &Inquiry<'_, 'a>) -> Answer<'a> {
        Answer::Health
    }

    /// What it has to tell, whatever the verdict.
    fn facts<'a>(&self, _inquiry: &Inquiry<'_, 'a>) -> Vec<Fact<'a>> {
        Vec::new()
    }
}

/// A case, with the incidents that answer its question, worst first.
pub(crate) struct Inquiry<'c, 'a> {
    pub(crate) case: &'c Case<'a>,
    pub(crate) incidents: Vec<&'c Incident<'a>>,
}

/// An intent's say in the verdict.
pub(crate) enum Answer<'a> {
    /// Nothing stands against an all-clear, once its needs are met.
    Health,
    /// AWS itself has an open issue, which is what was asked.
    AwsIssue,
    /// Nothing wrong was seen, and that proves nothing.
    Unknown(Doubt<'a>),
}

/// Why seeing nothing wrong does not mean that nothing is wrong.
#[derive(Debug, Clone)]
pub(crate) enum Doubt<'a> {
    /// The question is about logs, and none was found.
    NoLogs,
    /// An alarm on the subject has no data.
    Blind(&'a Alarm),
    /// A notification was pasted, but the alarm of that name has long been quiet.
    NotNotified(&'a Alarm),
    /// Somebody complains, and this slight trouble is all that was found.
    OnlyMinor(Sign<'a>),
    /// AWS cannot tell yet.
    Unsettled(&'a Resource, &'a Condition),
    /// The subject has no status, metrics or alarms.
    NoData(&'a Resource),
    /// Nothing has called it for over a day.
    Unused(&'a Resource),
    /// No resource or alarm was found that has any data.
    NothingMeasured,
    /// There is no metric of what was asked about, for this resource or for any.
    NoMetric { what: &'static str, resource: Option<&'a Resource>, takes: Option<&'static str> },
    /// No tool reads what was asked about.
    NotRead(&'static str),
    /// The subject measures well, but something that it depends on does not.
    TroubledDependency(Sign<'a>),
    /// So many alarms lost their data together.
    WentDark { alarms: usize, at: Timestamp },
    /// All that was read belongs to another environment than this one.
    NoSuchEnvironment(Environment),
}

/// A line of the answer that stands outside any incident.
pub(crate) enum Fact<'a> {
    /// Something that happened, for the timeline.
    Moment {
        at: Timestamp,
        text: String,
        source: Citable<'a>,
    },
    /// A part of the question that the incidents do not answer.
    Unanswered(Doubt<'a>),
    Notice(String),
}

/// What a fact may rest on.
pub(crate) enum Citable<'a> {
    Seen(Seen<'a>),
    Change(&'a Change),
}

impl<'a> From<Option<Doubt<'a>>> for Answer<'a> {
    fn from(doubt: Option<Doubt<'a>>) -> Self {
        doubt.map_or(Self::Health, Self::Unknown)
    }
}

impl Inquiry<'_, '_> {
    /// What the question asks for.
    pub(crate) fn intents(&self) -> Vec<&'static dyn Intent> {
        ALL.iter().copied().filter(|intent| intent.applies(self)).collect()
    }

    fn is_about(&self, topic: Topic) -> bool {
        self.case.scope.question.is_about(topic)
    }

    /// Whether a call of `tool` has come back whole.
    pub(crate) fn has_read(&self, tool: Tool) -> bool {
        self.case.observed.calls(tool).any(|(_, reading)| reading.gaps.is_empty())
    }
}

/// Every intent's cues.
pub(crate) fn cues() -> &'static HashSet<&'static str> {
    static CUES: LazyLock<HashSet<&str>> =
        LazyLock::new(|| ALL.iter().flat_map(|intent| intent.cues()).collect());
    &CUES
}

//! Pure functions from evidence to findings.
//!
//! A turn calls [`diagnose`] after each round of tool calls. It gets the best report that the
//! evidence supports so far, and the calls that would improve it. `docs/diagnosis.md` tells how.

// Each folder imports only those above it. `.ci/check-layers` reads the order from this list.
mod question;

mod detect;

mod library;

mod topology;

mod signs;

mod incidents;

mod phrases;

mod needs;

mod mechanisms;

mod intents;

mod assess;

mod plan;

mod narrate;

mod replies;

#[cfg(test)]
mod fixtures;

use regex::Regex;
use triage_catalogue::{Reading, Tool, ToolCall};
use triage_evidence::{Evidence, Report};

pub use crate::{
    detect::{Anomaly, detect},
    library::{Background, Runbook, RunbookError, is_same_incident, revised},
    narrate::Lookups,
    needs::survey,
    question::{Earlier, Focus, Scope},
    replies::{Restatement, small_talk},
    topology::ToolResults,
};
use crate::{
    question::Question,
    signs::Case,
    topology::{Context, Observations, Subject, Topology},
};

/// The same question, asked again within this long, is someone watching for a recovery.
const WATCHING: jiff::SignedDuration = jiff::SignedDuration::from_hours(1);

/// What the evidence so far amounts to.
#[derive(Debug, Clone, Default)]
pub struct Diagnosis {
    /// The answer, as code writes it. It is never `healthy` while there are leads.
    pub report: Report,
    /// The tool calls to make next, which this crate calls leads. None has been made before.
    pub leads: Vec<ToolCall>,
    /// What a follow-up inherits.
    pub focus: Focus,
    /// What else was read about the subject, a cited line each, most telling first.
    pub facts: Vec<String>,
    /// What to look up among past incidents, and what to add to them.
    pub lookups: Lookups,
    /// Set if the rules could not tell what the question is about. It holds some of the account's
    /// resource names, from which a model can restate the question.
    pub unplaced: Option<Vec<String>>,
}

/// Parses a question. `survey` is the result of the turn's first tool call, which lists the alarms
/// that are not OK. It gives the present time and the accounts' names.
pub fn read_question(
    prompt: &str,
    subject: &triage_evidence::Subject,
    survey: &Reading,
    earlier: Earlier,
    tools: Vec<Tool>,
) -> Scope {
    let mut question = Question::read(prompt, survey.read_at, intents::cues());
    question.add_subject(subject);
    let last = earlier.turns().last().filter(|last| last.question == prompt);
    question.is_repeated =
        last.is_some_and(|last| survey.read_at.duration_since(last.report.as_of) <= WATCHING);
    let reply = replies::choose(&mut question, &earlier);
    Scope::new(question, survey, earlier, tools, reply)
}

/// Judges what has been read. Evidence in `cited` keeps its id, because someone has seen it.
///
/// Once `should_stop` holds, it looks for no more causes, and so ends soon.
pub fn diagnose(
    scope: &Scope,
    results: &ToolResults,
    background: &Background,
    cited: &[Evidence],
    should_stop: &dyn Fn() -> bool,
) -> Diagnosis {
    let observed = Observations::of(scope, results);
    let topology = Topology::of(&observed);
    let subject = Subject::of(scope, &observed, &topology);
    let case = Case::new(Context::new(scope, &observed, &topology, &subject));
    let incidents = assess::explain(&case, incidents::find(&case, should_stop), should_stop);
    let assessment = assess::assess(&case, &incidents, replies::needs);
    let leads = plan::next_calls(&case, &assessment.needs);
    let cited = if cited.is_empty() { replies::inherited_evidence(scope) } else { cited };
    let (mut report, facts, lookups) = narrate::write(&case, &assessment, cited, background);
    let mut focus = assess::focus_of(&case, &assessment);
    replies::write(&assessment, background, &mut report, &mut focus);
    narrate::add_local_times(&mut report, scope);
    Diagnosis { report, leads, focus, facts, lookups, unplaced: replies::unplaced(&case) }
}

/// Compiles the patterns that every question needs, so that the first need not wait for them.
pub fn warm_up() {
    Question::read("is web-1 down?", jiff::Timestamp::UNIX_EPOCH, intents::cues());
}

#[expect(clippy::expect_used, reason = "patterns are written in the source, and tests run each")]
fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

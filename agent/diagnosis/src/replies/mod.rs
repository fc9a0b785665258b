//! Replies that are not a diagnosis: look-ups, follow-ups and documents. Each has one file.
//!
//! The diagnosis still runs underneath, so a reply never hides trouble with its subject.

mod action;
mod alarm_settings;
mod alternatives;
mod blast_radius;
mod changes;
mod comparison;
mod console_output;
mod dependencies;
mod difference;
mod drain;
mod duration;
mod evidence;
mod firings;
mod handover;
mod impact;
mod level;
mod listing;
mod local_time;
mod log_lines;
mod measures;
mod message_loss;
mod mutes;
mod nth;
mod owner;
mod page;
mod post_mortem;
mod precedent;
mod ranking;
mod reasons;
mod restatement;
mod review;
mod runbooks;
mod running_out;
mod settings;
mod silent_alarms;
mod small_talk;
mod status_update;
mod subjects;
mod summary;
mod trend;
mod unsupported;
mod unwatched;
mod watch_hint;

use jiff::{SignedDuration, Timestamp};
use triage_evidence::{Evidence, Form, Report, Window};

use self::page::Page;
pub(crate) use self::restatement::unplaced;
pub use self::{restatement::Restatement, small_talk::small_talk};
use crate::{
    assess::Assessment,
    intents::Inquiry,
    library::Background,
    needs::Read,
    question::{Earlier, Focus, LOOKING_BACK, Leaning, Question, Scope},
    topology::Named,
};

/// The replies whose phrases mean the same in any sentence. The first that fits answers.
const UNMISTAKABLE: &[Reply] = &[
    evidence::REPLY,
    reasons::REPLY,
    alternatives::REPLY,
    post_mortem::REPLY,
    status_update::REPLY,
    handover::REPLY,
    review::REPLY,
    summary::REPLY,
    mutes::REPLY,
];
/// The others, which give way to a complaint or a "why".
const PLAIN: &[Reply] = &[
    watch_hint::REPLY,
    unsupported::REPLY,
    difference::REPLY,
    action::REPLY,
    owner::REPLY,
    runbooks::REPLY,
    precedent::REPLY,
    drain::REPLY,
    message_loss::REPLY,
    unwatched::REPLY,
    silent_alarms::REPLY,
    firings::REPLY,
    running_out::REPLY,
    alarm_settings::REPLY,
    blast_radius::REPLY,
    console_output::REPLY,
    log_lines::REPLY,
    dependencies::REPLY,
    changes::REPLY,
    duration::REPLY,
    impact::REPLY,
    trend::REPLY,
    comparison::REPLY,
    ranking::REPLY,
    settings::REPLY,
    level::REPLY,
    listing::REPLY,
    local_time::REPLY,
    nth::REPLY,
];
/// This much evidence keeps its ids from one reply to the next.
const MOST_INHERITED: usize = 120;
/// "And search?" repeats the look-up before it.
const REPEATING: &str = "and|what about|how about|same for|same thing for|now for|for|also";
/// An incident is read from this long before it began to this long after it ended.
const MARGIN: SignedDuration = SignedDuration::from_mins(30);

/// One thing that a question may ask for, other than a diagnosis.
#[derive(Clone, Copy)]
struct Reply {
    /// Whether the question's words ask for it.
    fits: fn(&Question) -> bool,
    /// Settles the subject and the time, before anything is read.
    aim: fn(&mut Question, &Earlier),
    /// What it needs read, besides what a diagnosis of that subject does.
    needs: fn(&Inquiry<'_, '_>) -> Vec<Read>,
    /// Writes it. With `None`, the diagnosis is the answer after all.
    write: fn(&mut Page<'_, '_>) -> Option<()>,
    form: Form,
    /// Whether it is about the trouble, and so needs no last line about that.
    tells_of_trouble: bool,
}

impl Reply {
    /// What a look-up has unless its file says otherwise.
    const LOOKUP: Self = Self {
        fits: |_| false,
        aim: |question, _| question.look_up(""),
        needs: |_| Vec::new(),
        write: |_| None,
        form: Form::Lookup,
        tells_of_trouble: false,
    };
    /// The same for a question about the conversation's incident, whether or not that is over.
    const FOLLOW_UP: Self = Self { aim: at_the_incident, tells_of_trouble: true, ..Self::LOOKUP };
}

fn all() -> impl Iterator<Item = &'static Reply> {
    UNMISTAKABLE.iter().chain(PLAIN)
}

fn chosen(scope: &Scope) -> Option<&'static Reply> {
    all().nth(scope.reply?)
}

/// Finds the reply that the question asks for, if any, and aims the question for it.
pub(crate) fn choose(question: &mut Question, earlier: &Earlier) -> Option<usize> {
    let find = |question: &Question| {
        let eligible =
            UNMISTAKABLE.len() + if question.wants_a_diagnosis() { 0 } else { PLAIN.len() };
        all().take(eligible).position(|reply| (reply.fits)(question))
    };
    question.earlier_request.words =
        earlier.focus().map(|focus| focus.request.clone()).unwrap_or_default();
    let is_short = question.typed.words.len() <= 5 && !question.is_complaint;
    if is_short && question.typed.opens_with(REPEATING) && find(question).is_none() {
        question.typed.words.splice(..0, question.earlier_request.words.clone());
    }
    let index = find(question)?;
    nth::narrow(question, earlier);
    (all().nth(index)?.aim)(question, earlier);
    Some(index)
}

/// Aims at the time of the conversation's last incidents, or else at the last day.
fn at_the_incident(question: &mut Question, earlier: &Earlier) {
    question.follow(Leaning::LastIncident);
    let mut reports = earlier.turns().iter().rev().map(|turn| &turn.report);
    let incidents = reports.find(|it| !it.incidents.is_empty()).map_or(&[][..], |it| &it.incidents);
    question.window = question.window.or(window_of(incidents, question.now));
    question.look_back(LOOKING_BACK);
}

/// The time of the last answer's incidents, if any of them is over and so would not be found again.
fn over_by_now(earlier: &Earlier, now: Timestamp) -> Option<Window> {
    let incidents = &earlier.last_report()?.incidents;
    window_of(incidents, now).filter(|_| incidents.iter().any(|it| it.ended.is_some()))
}

fn window_of(incidents: &[triage_evidence::Incident], now: Timestamp) -> Option<Window> {
    let start = incidents.iter().map(|it| it.started.unwrap_or(now)).min()?;
    let end = incidents.iter().map(|it| it.ended.unwrap_or(now)).max()?;
    // Look back a week at most. Older trouble that is still open shows anyway, but the history of
    // its start may be gone.
    let start = start.max(Window::ending(end, 7 * LOOKING_BACK).start);
    Some(Window {
        start: Window::ending(start, MARGIN).start,
        end: Window::around(end, MARGIN, MARGIN).end.min(now),
    })
}

pub(crate) fn needs(inquiry: &Inquiry<'_, '_>) -> Vec<Read> {
    chosen(inquiry.case.scope).map_or(Vec::new(), |reply| (reply.needs)(inquiry))
}

/// The last answer's evidence, so that `E4` means the same in a reply as it did there.
pub(crate) fn inherited_evidence(scope: &Scope) -> &[Evidence] {
    let last = scope.earlier.last_report().filter(|_| scope.reply.is_some());
    last.map_or(&[], |report| &report.evidence[..report.evidence.len().min(MOST_INHERITED)])
}

/// Makes the chosen reply the report's answer.
pub(crate) fn write<'c>(
    assessment: &'c Assessment<'c, '_>,
    background: &Background,
    report: &mut Report,
    focus: &mut Focus,
) {
    let case = assessment.inquiry.case;
    let Some(reply) = chosen(case.scope) else { return };
    // If no name matched, keep the diagnosis, which says so. A reply about some other resource
    // would be mistaken for the answer.
    if case.subject.asked.is_empty()
        && !case.subject.unmatched.is_empty()
        && case.scope.question.kinds.is_empty()
    {
        return;
    }
    let diagnosis = report.clone();
    let mut page = Page::new(assessment, &diagnosis, background);
    if (reply.write)(&mut page).is_none() {
        return;
    }
    if !reply.tells_of_trouble {
        page.trouble();
    }
    focus.listed = page.listed.iter().map(|&node| case.key(Named::Node(node))).collect();
    if case.scope.question.leaning == Leaning::LastSubject {
        focus.request = case.scope.question.request_words();
        // After "CPU on orders-db?" during checkout's incident, follow-ups are still about that
        // whole incident.
        let is_a_side_question = case.scope.inherited().is_none_or(|it| it.open.is_some());
        if is_a_side_question && shares_a_cause(&case.scope.earlier, &diagnosis) {
            focus.open = case.scope.previous().and_then(Focus::of_the_incident);
        }
    }
    // A question about the past does not check the previous turn's symptoms, so they are carried on
    // for the next turn to check.
    if let Some(earlier) =
        case.scope.inherited().filter(|_| case.scope.looks_back() && focus.watched.is_empty())
    {
        focus.watched.clone_from(&earlier.watched);
    }
    report.form = reply.form;
    page.finish(report);
}

/// Whether `report` suspects anything that the conversation's last diagnosis of trouble did.
fn shares_a_cause(earlier: &Earlier, report: &Report) -> bool {
    let mut reports = earlier.turns().iter().rev().map(|turn| &turn.report);
    reports.find(|it| it.form == Form::Diagnosis && !it.incidents.is_empty()).is_some_and(|last| {
        last.causes.iter().any(|old| report.causes.iter().any(|new| new.resource == old.resource))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures;

    #[test]
    fn a_complaint_gets_a_diagnosis_whatever_facts_it_mentions() {
        let prod = fixtures::outage();
        for question in [
            "checkout is failing, what changed?",
            "why is the CPU on orders-db so high?",
            "orders-db connections are through the roof",
            "checkout latency is high",
            "checkout is crawling. it usually copes with this",
            "customers can't pay, show me the logs",
            "is checkout's error rate ok?",
            "which services are down?",
            "did the rollback work?",
            "what alarms are firing?",
        ] {
            assert_eq!(fixtures::ask(&prod, question).form, Form::Diagnosis, "{question}");
        }
    }

    #[test]
    fn a_look_up_of_something_that_does_not_exist_is_never_answered_about_another() {
        let reports = fixtures::converse(
            &fixtures::shop().0,
            &["is checkout ok?", "what's the CPU on payments?"],
        );
        assert!(
            reports[1].answer.contains("found nothing called \"payments\""),
            "{}",
            reports[1].answer
        );
    }

    #[test]
    fn a_look_up_of_a_part_of_the_incident_leaves_the_incident_the_subject() {
        let questions = [
            fixtures::CHECKOUT,
            "what is the CPU on orders-db?",
            "how many connections does it have?",
            "write a status update",
        ];
        fixtures::tells(
            &fixtures::outage(),
            &questions,
            &["the checkout service has been failing"],
        );
    }

    #[test]
    fn a_short_follow_up_repeats_the_look_up_for_another_subject() {
        let questions = ["what's the CPU on orders-db?", "and catalog?"];
        fixtures::tells(&fixtures::shop().0, &questions, &["catalog CPU is 2"]);
    }
}

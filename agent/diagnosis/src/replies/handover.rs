//! Handover notes: what is open, what came and went, what changed, and what is muted.

use itertools::Itertools;
use triage_catalogue::AlarmState;
use triage_evidence::Form;
use triage_wording::{self as wording, text};

use super::{Reply, changes, mutes, page::Page};
use crate::{
    incidents::trigger,
    question::{Earlier, LOOKING_BACK, Leaning, Question},
};

const HANDOVER: &str = "handover|hand-over|hand over|handing over|handoff|hand-off|hand off|handing off|shift notes|shift summary|shift report|end of shift|end of my shift|next on-call|next oncall|next on call|next shift|next person|day shift|taking over";

pub(super) const REPLY: Reply =
    Reply { fits, aim, needs: changes::needs, write, form: Form::Document, ..Reply::FOLLOW_UP };

fn fits(question: &Question) -> bool {
    let typed = &question.typed;
    // In "is cart ok? about to hand over", the handover is only the reason for asking.
    let is_an_aside = typed
        .has("ok|okay|fine|all good|healthy|alright|anything wrong|anything broken")
        && !typed.has("write|draft|prepare|put together|notes|summary|summarise|summarize|report");
    typed.has(HANDOVER) && !is_an_aside && !typed.has("money|cash|payment")
}

fn aim(question: &mut Question, _: &Earlier) {
    question.follow(Leaning::Everything);
    question.look_back(LOOKING_BACK);
}

fn write(page: &mut Page<'_, '_>) -> Option<()> {
    let (case, report) = (page.case, page.report);
    page.say(format!(
        "# Handover at {} UTC, of what happened {}",
        report.as_of.strftime("%F %H:%M"),
        page.during(case.scope.period?)
    ));
    page.heading("Open");
    incidents(page, true);
    for step in &report.next_steps[..report.next_steps.len().min(1)] {
        page.say(format!("- Next: {}", step.summary));
        wording::command(step).into_iter().for_each(|command| page.command(command));
    }
    page.heading("Over");
    incidents(page, false);
    page.heading("Changes");
    let changes =
        changes::found(page.inquiry).into_iter().filter(|it| trigger::matters(it)).collect_vec();
    page.list(&changes, 8, |page, change| _ = changes::tell(page, change));
    if changes.is_empty() {
        page.say("- None found");
    }
    page.heading("Keep an eye on");
    mutes::tell(page);
    for aside in report.set_aside.iter().filter(|it| {
        it.examples.iter().all(|name| {
            case.observed
                .alarms
                .iter()
                .all(|alarm| alarm.name != *name || alarm.state != AlarmState::Alarm)
        })
    }) {
        page.say(format!("- {}: {}", aside.summary, text::some_of(&aside.examples, 3)));
    }
    page.say("- [TO FILL IN: work in hand, and promises made]");
    Some(())
}

/// Adds a line for each incident that is open, or each that is over.
pub(super) fn incidents(page: &mut Page<'_, '_>, are_open: bool) {
    let report = page.report;
    let those = report
        .incidents
        .iter()
        .filter(|it| it.ended.is_none() == are_open)
        .sorted_by_key(|it| it.started)
        .collect_vec();
    if those.is_empty() {
        page.say(if page.has_gaps { "- None found, in what could be read" } else { "- None" });
    }
    page.list(&those, 10, |page, incident| {
        let cause = report.causes.iter().find(|it| it.incident == incident.key);
        let words = match cause.filter(|_| are_open) {
            Some(cause) => format!(
                "- {}. {}: {}",
                incident.summary,
                wording::cause_label(0, cause),
                cause.summary
            ),
            None if are_open => format!("- {}", incident.summary),
            None => format!(
                "- {}: {}",
                wording::span(report, incident).unwrap_or_default(),
                incident.summary
            ),
        };
        page.quote(words, report, cause.map_or(&[], |it| &it.evidence));
    });
}

#[cfg(test)]
mod tests {
    use triage_evidence::Verdict;

    use crate::fixtures;

    #[test]
    fn the_notes_hold_the_open_incident_the_deploys_and_the_mute() {
        let facts = [
            "## Open\n\n- checkout has been returning 5xx",
            "accounts moved to task definition 36",
            "reindex-week",
            "load-test",
        ];
        fixtures::tells(&fixtures::outage(), &["handover notes please"], &facts);
    }

    #[test]
    fn a_question_asked_before_a_handover_gets_its_own_answer() {
        for question in [
            "is checkout ok? about to hand over",
            "all good? just checking before handover",
            "anything wrong before I hand off",
            "all good before I log off?",
        ] {
            let report = fixtures::ask(&fixtures::shop().0, question);
            assert!(report.form.is_diagnosis(), "{question}: {}", report.answer);
            assert_eq!(report.verdict, Verdict::Healthy, "{question}: {}", report.answer);
        }
    }
}

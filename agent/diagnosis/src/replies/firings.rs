//! "Which alarms are noisiest?", "has cart been flapping?": how often alarms fired.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::Timestamp;
use triage_catalogue::{Alarm, AlarmChange, AlarmState};
use triage_evidence::Window;
use triage_wording::text;

use super::{
    Reply,
    page::Page,
    subjects::{self, afresh},
};
use crate::{
    intents::Inquiry,
    needs::Read,
    question::{Earlier, LOOKING_BACK, Question},
    signs::Case,
};

const NOISY: &str = "noisy|noisiest|noise|flapping|flappy|flapped|flap|flaps|fired most|fired the most|fire the most|fires the most|most often|chattiest|spammy";
const COUNTING: &str = "how often|how many times|alarm history|history of|history for|last fire|last fired|last go off|last went off|how many alarms fired|how many pages";
/// So many firings of one alarm are flapping.
const FLAPPING: usize = 3;

pub(super) const REPLY: Reply =
    Reply { fits, aim, needs, write, tells_of_trouble: true, ..Reply::LOOKUP };

fn fits(question: &Question) -> bool {
    let typed = &question.typed;
    // "Is a0 flapping?" asks how it is now, which a diagnosis tells.
    let is_of_now = typed.opens_with("is") && !typed.has("any|anything|there");
    typed.has(NOISY) && !typed.has("neighbour|neighbor|real|just noise") && !is_of_now
        || typed.opens_with("when did|what time did") && typed.has("fire|go off|trigger")
        || typed.opens_with("how long was") && typed.has("in alarm|firing|alarming")
        || (typed.has(COUNTING)
            || typed.has("most") && typed.has("fired|fire|fires|off|paged|pages|triggered"))
            && typed.has("alarm|alarms|fire|fired|paged|pages|off|alert")
}

fn aim(question: &mut Question, _: &Earlier) {
    afresh(question, &[NOISY, COUNTING, "fire|go|off|how long"].join("|"));
    question.look_back(7 * LOOKING_BACK);
}

fn needs(_: &Inquiry<'_, '_>) -> Vec<Read> {
    vec![Read::AlarmHistory, Read::QuietAlarms]
}

pub(super) fn write(page: &mut Page<'_, '_>) -> Option<()> {
    let (case, period) = (page.case, page.case.scope.period?);
    let alarms = subjects::alarms(case)
        .into_iter()
        .map(|index| case.observed.alarms[index])
        .filter(|it| !it.only_scales());
    let (quiet, mut fired): (Vec<_>, Vec<_>) = alarms
        .map(|alarm| (alarm, spells(case, alarm, period)))
        .partition(|(_, spells)| spells.is_empty());
    fired.sort_by_key(|(_, spells)| Reverse(spells.len()));
    let standing = quiet.into_iter().map(|(alarm, _)| alarm);
    let standing = standing.filter(|it| it.state == AlarmState::Alarm).collect_vec();
    let flapping = fired.iter().filter(|(_, spells)| spells.len() >= FLAPPING).count();
    match (fired.len(), flapping) {
        (0, _) if page.has_gaps => page.say("The alarms' history could not all be read"),
        (0, _) if !standing.is_empty() => {
            page.say(format!("No alarm began to fire {}", page.during(period)));
        }
        (0, _) => page
            .say(format!("No alarm fired {}, so none is noisy or flapping", page.during(period))),
        (count, 0) => page.say(format!(
            "{} fired {}, and none is flapping:",
            text::count(count, "alarm"),
            page.during(period)
        )),
        (count, _) => page.say(format!(
            "{} fired {}, {flapping} of them flapping ({FLAPPING} times or more):",
            text::count(count, "alarm"),
            page.during(period)
        )),
    }
    page.list(&fired, 10, |page, (alarm, spells)| {
        let (start, end) = spells[spells.len() - 1];
        let last = end.map_or(format!("since {}, and is still firing", page.clock(start)), |end| {
            let length = text::duration(end.duration_since(start));
            format!("from {} to {} ({length})", text::clock(start, case.scope.now), page.clock(end))
        });
        let times = if spells.len() == 1 {
            "once,".into()
        } else {
            format!("{} times, last", spells.len())
        };
        let id = page.citations.cite_alarm(alarm);
        page.cite(format!("- {} fired {times} {last}", alarm.name), [id]);
    });
    page.list(&standing, 10, |page, alarm| {
        let since = alarm.since.map(|at| format!(", since {}", page.clock(at))).unwrap_or_default();
        let id = page.citations.cite_alarm(alarm);
        page.cite(format!("- {} is firing now{since}", alarm.name), [id]);
    });
    Some(())
}

/// When each firing in `period` began, and when it ended.
fn spells<'a>(
    case: &Case<'a>,
    alarm: &'a Alarm,
    period: Window,
) -> Vec<(Timestamp, Option<Timestamp>)> {
    let states = case
        .observed
        .history(alarm)
        .iter()
        .filter(|it| matches!(it.change, AlarmChange::Entered(_)))
        .collect_vec();
    let starts = states.iter().positions(|it| {
        it.change == AlarmChange::Entered(AlarmState::Alarm) && period.contains(it.at)
    });
    starts.map(|index| (states[index].at, states.get(index + 1).map(|next| next.at))).collect()
}

#[cfg(test)]
mod tests {
    use crate::fixtures;

    #[test]
    fn firings_are_counted_with_their_times() {
        let (mut prod, shop) = fixtures::shop();
        fixtures::tells(
            &prod,
            &["which alarms are noisiest this week?"],
            &["No alarm began to fire in the last 7 days", "reindexer-cpu is firing now"],
        );
        for minutes in [60, 100, 140] {
            let at = prod.ago(minutes);
            prod.metric(shop.media, "5xx").spike(at, 10, 95.0);
        }
        fixtures::tells(
            &prod,
            &["has media-5xx been flapping?"],
            &["media-5xx fired 3 times, last from 01:58 to"],
        );
    }

    #[test]
    fn an_alarm_that_has_fired_since_before_the_period_is_named() {
        let mut prod = fixtures::account();
        let database = prod.database("orders-db");
        prod.alarm("orders-cpu", database, "CPU").above(1.0);
        let mut seen = prod.observe();
        seen.history.clear();
        let rounds =
            fixtures::rounds(fixtures::snapshot_of(seen), "which alarms are noisiest this week?");
        let answer = &rounds.last().unwrap().report.answer;
        assert!(answer.contains("orders-cpu is firing now"), "{answer}");
    }
}

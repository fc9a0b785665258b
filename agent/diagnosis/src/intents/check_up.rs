//! "Is checkout ok?" also looks at checkout's logs and at what it depends on. Code that catches its
//! errors looks well in every metric of its own, while it does none of its work.

use itertools::Itertools;
use triage_catalogue::{Gap, GapKind, Role, Tool};

use super::{Answer, Inquiry, Intent, complaint::troubled_dependency, logs::recent_logs};
use crate::{needs::Need, question::Topic};

pub(super) struct CheckUp;

impl Intent for CheckUp {
    fn applies(&self, inquiry: &Inquiry<'_, '_>) -> bool {
        inquiry.case.is_check_up()
            && !inquiry.is_about(Topic::Logs)
            && !inquiry.incidents.iter().any(|incident| incident.is_breakage())
    }

    fn needs(&self, inquiry: &Inquiry<'_, '_>) -> Vec<Need> {
        let case = inquiry.case;
        let workloads = case.subject.nodes.iter().copied().filter(|&node| {
            let resource = &case.topology[node].resource;
            resource.role() == Some(Role::Workload)
                && !resource.log_groups.is_empty()
                && !case.subject.of_a_kind.contains(&node)
        });
        let workloads = workloads.collect_vec();
        if workloads.is_empty() || !case.scope.has(Tool::SearchLogs) {
            return Vec::new();
        }
        // Logs that do not exist, or that the team keeps from us, would block every all-clear for good.
        let is_by_design = |gap: &Gap| gap.is_excluded() || gap.kind == GapKind::Unavailable;
        let mut gaps = case.observed.calls(Tool::SearchLogs).flat_map(|(_, it)| &it.gaps);
        vec![recent_logs(case, &workloads).deciding_if(!gaps.all(is_by_design))]
    }

    fn answer<'a>(&self, inquiry: &Inquiry<'_, 'a>) -> Answer<'a> {
        troubled_dependency(inquiry.case, &inquiry.case.subject.nodes).into()
    }
}

#[cfg(test)]
mod tests {
    use jiff::{SignedDuration, Timestamp};
    use triage_catalogue::{Reading, Source, ToolCall, Via, kinds::state_machine};
    use triage_demo::{Account, Shop};
    use triage_evidence::{Verdict, Window};

    use super::*;
    use crate::fixtures;

    const QUESTION: &str = "is send-receipts ok?";

    #[test]
    fn errors_that_the_code_catches_are_a_problem_while_they_are_many_and_go_on() {
        for (began, minutes, lines, verdict) in [
            (12, 12, 300, Verdict::Problem),
            (140, 140, 900, Verdict::Problem),
            (12, 12, 8, Verdict::Healthy),
            (28, 5, 300, Verdict::Healthy),
            (600, 600, 900, Verdict::Healthy),
        ] {
            let (mut prod, shop) = fixtures::shop();
            let start = prod.ago(began);
            let window = Window { start, end: start + SignedDuration::from_mins(minutes) };
            prod.log_during(shop.send_receipts, window, lines, "ERROR receipt {id} was not sent");
            let report = fixtures::ask(&prod, QUESTION);
            assert_eq!(report.verdict, verdict, "{began} min ago: {}", report.answer);
        }
    }

    #[test]
    fn a_specific_error_with_most_requests_is_a_problem_however_old() {
        for (lines, verdict) in [(2400, Verdict::Problem), (300, Verdict::Healthy)] {
            let mut prod = fixtures::account();
            let job = prod.function("export");
            prod.metric(job, "invocations").usually(10.0);
            prod.log(job, prod.ago(300), lines, "WARN not stored: AccessDeniedException");
            let report = fixtures::ask(&prod, "is export ok?");
            assert_eq!(report.verdict, verdict, "{}", report.answer);
        }
    }

    #[test]
    fn trouble_in_a_dependency_rules_out_an_all_clear() {
        let ask = |stage: fn(&mut Account, &Shop, Timestamp)| {
            let (mut prod, shop) = fixtures::shop();
            let onset = prod.ago(40);
            stage(&mut prod, &shop, onset);
            fixtures::ask(&prod, "is checkout ok?")
        };
        let full = ask(|prod, shop, at| prod.fill_storage(shop.orders_db, at, 30));
        assert_eq!(full.verdict, Verdict::Problem, "{}", full.answer);
        assert_eq!(full.causes[0].resource, "orders-db", "{}", full.answer);

        let busy = ask(|prod, shop, at| _ = prod.metric(shop.orders_db, "CPU").step(at, 100.0));
        assert_eq!(busy.verdict, Verdict::Unknown, "{}", busy.answer);
        assert!(busy.headline.contains("orders-db"), "{}", busy.answer);
    }

    #[test]
    fn a_workflow_whose_step_is_no_longer_reached_is_a_problem() {
        let mut prod = fixtures::account();
        let (flow, step) = (prod.any(&state_machine::KIND, "refunds"), prod.function("pay-out"));
        prod.join(flow, step, Via::Wiring);
        prod.metric(flow, "executions").usually(50.0);
        assert_eq!(fixtures::ask(&prod, "is refunds ok?").verdict, Verdict::Healthy);

        let onset = prod.ago(60);
        prod.metric(step, "invocations").vanish(onset);
        let report = fixtures::ask(&prod, "is refunds ok?");
        assert_eq!(report.verdict, Verdict::Problem, "{}", report.answer);
    }

    #[test]
    fn a_target_that_went_quiet_days_ago_is_no_fault_of_its_balancer() {
        for (minutes, verdict) in [(60, Verdict::Problem), (2 * 24 * 60, Verdict::Healthy)] {
            let mut prod = fixtures::account();
            let (front, onset) = (prod.load_balancer("homes"), prod.ago(minutes));
            let [old, _] = ["classic", "modern"].map(|name| {
                let service = prod.service(name, 1);
                prod.target_group(name, front, service)
            });
            prod.metric(old, "requests").usually(100.0).vanish(onset);
            let report = fixtures::ask(&prod, "is homes ok?");
            assert_eq!(report.verdict, verdict, "{}", report.answer);
        }
    }

    #[test]
    fn logs_that_cannot_be_read_block_an_all_clear_unless_that_is_by_design() {
        for (gap, verdict) in [
            (Gap::new(Source::Logs, GapKind::Denied, "access denied"), Verdict::Unknown),
            (Gap::new(Source::Logs, GapKind::TimedOut, "no answer in time"), Verdict::Unknown),
            (Gap::new(Source::Logs, GapKind::Unavailable, "it does not exist"), Verdict::Healthy),
            (Gap::excluded_logs(), Verdict::Healthy),
        ] {
            let fail = |call: &ToolCall, reading: &mut Reading| {
                if call.tool() == Tool::SearchLogs {
                    (reading.patterns, reading.gaps) = (Vec::new(), vec![gap.clone()]);
                }
            };
            let snapshot = fixtures::shop().0.snapshot();
            let report =
                fixtures::rounds_with(snapshot, QUESTION, &fail, &|| false).pop().unwrap().report;
            assert_eq!(report.verdict, verdict, "{}", report.answer);
            assert!(report.coverage.unread.iter().any(|it| it.why == gap.why), "{}", gap.why);
        }
    }
}

//! Never a false all-clear.

use std::sync::Arc;

use triage_catalogue::{Gap, GapKind, Source, Tool};
use triage_demo::{Account, Check, failing_checkout};
use triage_evidence::{TurnEvent, Verdict};

use crate::world::{World, ask, shop};

#[tokio::test]
async fn what_cannot_be_found_or_understood_is_unknown() {
    let snapshot = shop().0.snapshot();
    for (prompt, reason) in [
        ("is payments down?", "nothing called \"payments\""),
        ("are checkout and payments ok?", "nothing called \"payments\""),
        ("payments status", "nothing called \"payments\""),
        ("any errors from payments?", "nothing called \"payments\""),
        ("is search ok? what about paymnts?", "nothing called \"paymnts\""),
        ("is https://pay.example.com/ down?", "nothing called \"pay.example.com\""),
        ("is staging ok?", "nothing called \"staging\""),
        ("what's up with i-0123456789abcdef0?", "nothing called \"i-0123456789abcdef0\""),
        ("any alarms in us-east-1?", "could not read alarms"),
        ("any alarms in 444455556666?", "could not read account 444455556666"),
        ("any alarms since 01/02/2026?", "YYYY-MM-DD"),
    ] {
        let report = ask(&snapshot, prompt).await;
        assert_eq!(report.verdict, Verdict::Unknown, "{prompt}");
        assert!(report.headline.contains(reason), "{prompt}: {}", report.headline);
    }
}

#[tokio::test]
async fn an_unread_source_forbids_an_all_clear_only_if_it_could_hold_a_symptom() {
    for (source, verdict) in [
        (Source::Alarms, Verdict::Unknown),
        (Source::Inventory, Verdict::Unknown),
        (Source::Status, Verdict::Unknown),
        (Source::Metrics, Verdict::Unknown),
        (Source::Traces, Verdict::Healthy),
        (Source::MuteRules, Verdict::Healthy),
    ] {
        let mut snapshot = shop().0.snapshot();
        snapshot.fail(Gap::new(source, GapKind::Denied, "missing some:Action"));
        let report = ask(&snapshot, "is checkout ok?").await;
        assert_eq!(report.verdict, verdict, "{source}");
        assert!(report.answer.contains("missing some:Action"), "{source}: {}", report.answer);
    }
}

#[tokio::test]
async fn trouble_that_no_alarm_watches_is_found_even_if_it_is_old_or_silent() {
    let (mut prod, _) = shop();
    let (always, lately) = (prod.ago(9 * 24 * 60), prod.ago(40));
    let [broken, unused] = ["broken", "unused"].map(|name| prod.function(&format!("{name}-job")));
    prod.metric(broken, "invocations").usually(100.0);
    prod.metric(broken, "errors").step(always, 60.0);
    prod.metric(unused, "invocations").vanish(lately);
    let snapshot = prod.snapshot();
    for (name, words) in
        [("broken-job", "is returning errors"), ("unused-job", "without invocations")]
    {
        let report = ask(&snapshot, &format!("is {name} ok?")).await;
        assert_eq!(report.verdict, Verdict::Problem, "{name}");
        assert!(report.headline.contains(words), "{}", report.headline);
    }
}

#[tokio::test]
async fn a_symptom_alone_is_no_cause() {
    let (mut prod, shop) = shop();
    let onset = prod.ago(15);
    prod.metric(shop.accounts.targets, "5xx").step(onset, 90.0);
    prod.deploy_service(shop.accounts.service, prod.ago(40));
    prod.deploy_service(shop.search.service, prod.ago(16));
    let report = ask(&prod.snapshot(), "why is accounts-5xx firing?").await;
    assert_eq!((report.verdict, &report.causes[..]), (Verdict::Problem, &[][..]));
    assert!(report.answer.contains("No cause found."), "{}", report.answer);
}

#[tokio::test]
async fn a_short_window_hides_neither_the_onset_nor_its_trigger() {
    let report =
        ask(&failing_checkout().0.snapshot(), "checkout errors in the last 10 minutes").await;
    assert_eq!(
        report.causes[0].summary,
        "orders-db ran out of connections after checkout was deployed"
    );
}

#[tokio::test]
async fn the_two_first_tools_are_enough_for_alarms_and_instances() {
    let (mut prod, shop) = shop();
    prod.fail_check(shop.warehouse_sync, Check::System, prod.ago(9));
    let snapshot = prod.snapshot();
    for (prompt, verdict) in [
        ("what is firing?", Verdict::Problem),
        ("what is wrong with warehouse-sync?", Verdict::Problem),
        ("is bastion ok?", Verdict::Healthy),
        ("is checkout-5xx ok?", Verdict::Healthy),
        ("is checkout ok?", Verdict::Unknown),
    ] {
        let listed = vec![Tool::ListAlarms, Tool::InstanceStatus];
        let world = Arc::new(World { listed: listed.clone(), ..World::of(snapshot.clone()) });
        assert_eq!(world.ask(prompt).await.verdict, verdict, "{prompt}");
        assert!(world.calls.lock().unwrap().iter().all(|call| listed.contains(&call.tool())));
    }
}

#[tokio::test]
async fn findings_stream_before_the_digging_starts() {
    let events =
        Arc::new(World::of(failing_checkout().0.snapshot())).events("what is firing?").await;
    let first =
        events.iter().position(|event| matches!(event, TurnEvent::Findings { .. })).unwrap();
    let calls =
        events[..first].iter().filter(|event| matches!(event, TurnEvent::ToolStarted { .. }));
    assert_eq!(calls.count(), 1);
}

#[tokio::test]
async fn a_fault_that_a_whole_group_has_is_not_blamed_on_one_member() {
    let (mut prod, shop) = shop();
    let onset = prod.ago(20);
    for (number, host) in shop.media_hosts.into_iter().enumerate() {
        prod.metric(host, "CPU").step(onset, 99.0);
        prod.alarm(&format!("cpu-{number}"), host, "CPU").above(80.0);
    }
    assert_eq!(ask(&prod.snapshot(), "any alarms firing?").await.causes[0].resource, "media-fleet");
}

#[tokio::test]
async fn a_storm_in_a_cycle_too_large_to_examine_is_still_traced_to_what_lies_under_it() {
    let mut prod = Account::prod(1);
    let (balancer, database) = (prod.load_balancer("edge"), prod.database("ledger"));
    let (filled, onset) = (prod.ago(16), prod.ago(15));
    prod.metric(database, "connections").at_most(405.0).ramp(filled, 2, 520.0);
    let ring: Vec<_> = (0..80).map(|index| prod.service(&format!("hop-{index:02}"), 1)).collect();
    for (index, &service) in ring.iter().enumerate() {
        let front = prod.target_group(&format!("hop-{index:02}"), balancer, service);
        prod.admit(ring[(index + 1) % ring.len()], service);
        prod.alarm(&format!("hop-{index:02}-5xx"), front, "5xx").above(25.0);
        prod.metric(front, "5xx").step(onset, 400.0);
    }
    prod.admit(database, ring[70]);
    let report = ask(&prod.snapshot(), "what is firing?").await;
    assert_eq!(report.causes[0].resource, "ledger", "{}", report.answer);
}

#[tokio::test]
async fn a_storm_too_large_to_examine_is_still_traced_to_its_bottom() {
    let mut prod = Account::prod(1);
    let (balancer, database) = (prod.load_balancer("edge"), prod.database("ledger"));
    let (filled, onset, mut callee) = (prod.ago(16), prod.ago(15), database);
    prod.metric(database, "connections").at_most(405.0).ramp(filled, 2, 520.0);
    for index in (0..80).rev() {
        let name = format!("hop-{index:02}");
        let service = prod.service(&name, 1);
        let front = prod.target_group(&name, balancer, service);
        prod.admit(std::mem::replace(&mut callee, service), service);
        prod.alarm(&format!("{name}-5xx"), front, "5xx").above(25.0);
        prod.metric(front, "5xx").step(onset, 400.0);
    }
    let report = ask(&prod.snapshot(), "what is firing?").await;
    assert_eq!(report.causes[0].resource, "ledger");
}

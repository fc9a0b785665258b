//! For tests: made-up accounts, and whole diagnoses of them with no agent around.

use std::sync::Arc;

use triage_catalogue::{Place, Reading, Tool, ToolCall};
use triage_demo::{Account, Shop};
use triage_evidence::Report;
use triage_tools::{Settings, Snapshot, Toolbox};

use crate::{
    Diagnosis, diagnose, library::Background, needs::survey, question::Earlier, read_question,
    topology::ToolResults,
};

/// An empty account.
pub(crate) fn account() -> Account {
    Account::prod(1)
}

/// A healthy shop, for a test to break.
pub(crate) fn shop() -> (Account, Shop) {
    let mut prod = account();
    let shop = Shop::open(&mut prod, "");
    (prod, shop)
}

/// The report, once every lead has been followed.
pub(crate) fn ask(account: &Account, question: &str) -> Report {
    rounds(account.clone().snapshot(), question).pop().unwrap().report
}

/// The report for each of `questions`, asked in one conversation.
pub(crate) fn converse(account: &Account, questions: &[&str]) -> Vec<Report> {
    let (snapshot, mut earlier) = (account.clone().snapshot(), Earlier::Nothing);
    for question in questions {
        let mut turns = earlier.turns().to_vec();
        let last = turn(snapshot.clone(), question, earlier, &|_, _| {}, &|| false).pop().unwrap();
        turns.push(triage_evidence::SavedTurn::new(
            last.report.as_of,
            (*question).into(),
            last.report,
        ));
        earlier = Earlier::Turns(last.focus.into(), turns);
    }
    earlier.turns().iter().map(|turn| turn.report.clone()).collect()
}

/// Asserts that the last of `questions` gets a reply, not a diagnosis, that holds each of `facts`.
#[track_caller]
pub(crate) fn tells(account: &Account, questions: &[&str], facts: &[&str]) {
    let Report { form, answer, .. } = converse(account, questions).pop().unwrap();
    let is_told = !form.is_diagnosis() && facts.iter().all(|fact| answer.contains(fact));
    assert!(is_told, "{questions:?} should tell {facts:?}:\n{answer}");
}

/// The shop, with checkout failing since its deploy.
pub(crate) fn outage() -> Account {
    triage_demo::failing_checkout().0
}

/// A snapshot of an account that a test has edited by hand.
pub(crate) fn snapshot_of(observed: triage_tools::Observed) -> Snapshot {
    let mut snapshot = Snapshot::new(account().ago(0));
    snapshot.add(&Place::new("111122223333", "eu-west-1"), None, observed);
    snapshot
}

/// The question for which [`proves`] makes checkout fail.
pub(crate) const CHECKOUT: &str = "why is checkout failing?";

/// Runs `stage` on a healthy shop twice: with `true`, to set up the fault, and with `false`, to set
/// up a look-alike. Asserts that the report names the mechanism `code` only the first time.
pub(crate) fn proves(
    code: &str,
    question: &str,
    stage: impl Fn(&mut Account, &Shop, jiff::Timestamp, bool),
) {
    for is_so in [true, false] {
        let (mut prod, shop) = shop();
        let onset = prod.ago(25);
        if question == CHECKOUT {
            prod.metric(shop.checkout.targets, "5xx").step(onset, 400.0);
        }
        stage(&mut prod, &shop, onset, is_so);
        let report = ask(&prod, question);
        let named = report.causes.first().and_then(|cause| cause.mechanism.as_deref());
        assert_eq!(named == Some(code), is_so, "{named:?}: {}", report.answer);
    }
}

/// The diagnosis after each round of calls.
pub(crate) fn rounds(snapshot: Snapshot, question: &str) -> Vec<Diagnosis> {
    rounds_with(snapshot, question, &|_, _| {}, &|| false)
}

/// Like [`rounds`], with each reading altered by `edit`, and stopping when `should_stop` says so.
pub(crate) fn rounds_with(
    snapshot: Snapshot,
    question: &str,
    edit: &dyn Fn(&ToolCall, &mut Reading),
    should_stop: &dyn Fn() -> bool,
) -> Vec<Diagnosis> {
    turn(snapshot, question, Earlier::Nothing, edit, should_stop)
}

/// Like [`rounds_with`], after the `earlier` turns of a conversation.
pub(crate) fn turn(
    snapshot: Snapshot,
    question: &str,
    earlier: Earlier,
    edit: &dyn Fn(&ToolCall, &mut Reading),
    should_stop: &dyn Fn() -> bool,
) -> Vec<Diagnosis> {
    let tools = Toolbox::new(Arc::new(snapshot), &Settings::default()).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let read = |call: &ToolCall| {
        let mut reading = runtime.block_on(tools.call(call));
        edit(call, &mut reading);
        Arc::new(reading)
    };

    let (first, mut results, mut rounds) = (read(&survey()), ToolResults::default(), Vec::new());
    let scope = read_question(question, &Default::default(), &first, earlier, Tool::ALL.into());
    results.add_lead(survey(), first);
    loop {
        let diagnosis: &Diagnosis =
            rounds.push_mut(diagnose(&scope, &results, &Background::default(), &[], should_stop));
        if diagnosis.leads.is_empty() {
            return rounds;
        }
        diagnosis.leads.iter().for_each(|call| results.add_lead(call.clone(), read(call)));
        assert!(rounds.len() <= 12, "{question:?} never runs out of leads");
    }
}

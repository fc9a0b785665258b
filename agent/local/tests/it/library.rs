//! Whole turns over past incidents and runbooks in folders.

use std::{
    fs::{self, File},
    future::pending,
    sync::Arc,
    time::{Duration, SystemTime},
};

use async_trait::async_trait;
use futures::StreamExt;
use tempfile::TempDir;
use triage_demo::{Account, Shop, failing_checkout};
use triage_evidence::{Report, TurnEvent, Verdict};
use triage_local::{FolderArchive, FolderRunbooks, FolderStore, LocalTools};
use triage_tools::{Settings, Toolbox};
use triage_turn::{
    Agent, Archive, Budget, Caller, Library, Question, Record, Runbook, Runbooks, Services,
    StoreError,
};
use triage_wording::{self as wording};

const V1: &str = include_str!("../fixtures/incident-v1.json");
const WHY: &str = "why is checkout throwing 5xx?";

struct Team(TempDir);

impl Team {
    fn new() -> Self {
        let team = Self(TempDir::new().unwrap());
        team.save("runbooks/other.md", b"# Other\nNothing of the shop's.");
        team
    }

    fn save(&self, path: &str, contents: &[u8]) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn archive(&self) -> FolderArchive {
        FolderArchive::new(self.0.path().join("incidents"), 90)
    }

    async fn records(&self) -> Vec<Record> {
        self.archive().similar(&[]).await.unwrap()
    }

    async fn ask(&self, who: &str, prod: &Account, prompt: &str) -> Report {
        let runbooks = Arc::new(FolderRunbooks::new(self.0.path().join("runbooks")));
        let library = Library { archive: Some(Arc::new(self.archive())), runbooks: Some(runbooks) };
        self.ask_with(library, who, prod, prompt).await
    }

    async fn ask_with(&self, library: Library, who: &str, prod: &Account, prompt: &str) -> Report {
        let toolbox = Toolbox::new(Arc::new(prod.clone().snapshot()), &Settings::default());
        let services = Services {
            tools: Arc::new(LocalTools::new(Arc::new(toolbox.unwrap()))),
            model: None,
            store: Arc::new(FolderStore::new(self.0.path().join("conversations"))),
        };
        let budget = Budget { time: Duration::from_secs(900), ..Budget::default() };
        let agent = Agent::new(services, budget).with_library(library);
        let (caller, session_id) = (Caller::new(who), "night".into());
        let question = Question {
            caller,
            session_id,
            request_id: None,
            prompt: prompt.into(),
            subject: Default::default(),
        };
        match agent.ask(question).collect::<Vec<_>>().await.pop() {
            Some(TurnEvent::Report { report }) => *report,
            other => panic!("{prompt:?} ended in {other:?}"),
        }
    }
}

fn a_week_later() -> (Account, Shop) {
    let mut prod = Account::prod(1);
    prod.wait(7 * 24 * 60);
    let shop = Shop::open(&mut prod, "");
    (prod, shop)
}

#[tokio::test]
async fn the_next_on_call_is_told_of_last_weeks_incident_and_how_it_ended() {
    let (team, (mut prod, shop)) = (Team::new(), failing_checkout());
    let first = team.ask("first", &prod, &format!("{WHY} zebra says so")).await;
    let meanwhile = team.ask("third", &prod, "what is firing?").await;
    assert_eq!((first.past_incidents.len(), meanwhile.past_incidents.len()), (0, 0));

    prod.wait(20);
    prod.roll_back(shop.checkout.service, prod.ago(18));
    let (settled, targets) = (prod.ago(14), shop.checkout.targets);
    for (part, metric) in
        [(shop.orders_db, "connections"), (targets, "5xx"), (targets, "p99 latency")]
    {
        prod.metric(part, metric).recover(settled);
    }
    team.ask("first", &prod, "did the rollback work?").await;
    assert!(team.records().await[0].incident().unwrap().ended.is_some());
    team.ask("fifth", &prod, "what happened to checkout in the last hour?").await;
    let records = team.records().await;
    assert!(matches!(&records[..], [it] if !it.json.contains("zebra")), "{records:#?}");

    let (mut prod, shop) = a_week_later();
    let quiet = team.ask("second", &prod, "is checkout-5xx ok?").await;
    assert_eq!((quiet.verdict, quiet.past_incidents.len()), (Verdict::Healthy, 1));
    assert_eq!(team.ask("fourth", &prod, "is catalog ok?").await.past_incidents, []);

    let onset = prod.ago(14);
    prod.metric(shop.checkout.targets, "5xx").step(onset, 137.0);
    let again = team.ask("second", &prod, WHY).await;
    let [past] = &again.past_incidents[..] else { panic!("{again:#?}") };
    assert_eq!(past.cause.as_ref(), Some(&first.causes[0].summary));
    assert!(
        past.ended.is_some() && past.ended_after.as_ref().unwrap().contains("211"),
        "{past:#?}"
    );
    assert!(
        again.answer.contains(&first.as_of.strftime("Before: %F").to_string()),
        "{}",
        again.answer
    );
    assert!(again.causes.iter().all(|it| !it.summary.contains("connections")), "{again:#?}");
    assert!(!format!("{again:?}").contains("zebra"));
    assert_eq!(team.records().await.len(), 2);
}

#[tokio::test]
async fn version_1_is_read_until_it_expires_and_a_newer_one_is_named_and_left_alone() {
    let (team, newer) = (Team::new(), V1.replace("\"version\": 1", "\"version\": 2"));
    team.save("incidents/a.json", V1.as_bytes());
    team.save("incidents/b.json", newer.as_bytes());
    let prod = failing_checkout().0;
    let report = team.ask("first", &prod, WHY).await;
    assert_eq!(
        wording::background(&report, 5)[0].1,
        "2026-03-02 02:41 UTC, checkout-5xx and 1 more; ended 03:01, after checkout moved to task \
         definition 211. Cause then (high): orders-db ran out of connections."
    );
    let unread = report.coverage.unread.last().unwrap();
    assert!(
        unread.what == "1 of the past incidents" && unread.why.contains("upgrade"),
        "{unread:?}"
    );
    assert!(team.records().await.iter().any(|it| it.json == newer));

    let file = team.0.path().join("incidents/a.json");
    File::open(&file)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_hours(91 * 24))
        .unwrap();
    assert_eq!(team.ask("second", &prod, WHY).await.past_incidents, []);
    assert!(!file.exists());
}

#[tokio::test]
async fn a_runbook_leads_the_next_steps_and_a_link_and_an_owner_are_cited() {
    let (team, (mut prod, shop)) = (Team::new(), failing_checkout());
    prod.tag(shop.orders_db, "acme:Owner", " data-team ");
    team.save(
        "runbooks/db/Orders-DB.MD",
        b"# Orders\nIt is big.\n## What to do\nNever restart it.",
    );
    team.save("runbooks/latin-1.md", b"caf\xe9");
    let report = team.ask("first", &prod, WHY).await;

    let cited =
        |ids: &[String]| &report.evidence.iter().find(|it| it.id == ids[0]).unwrap().summary;
    let step = &report.next_steps[0];
    assert_eq!(step.summary, "runbook db/Orders-DB.MD says: \"Never restart it.\"");
    assert_eq!(cited(&step.evidence), "Runbook db/Orders-DB.MD");
    assert!(report.next_steps[1].command.is_some());
    assert!(report.answer.contains("Owner: data-team (orders-db)"), "{}", report.answer);
    assert!(cited(&report.owners[0].evidence).contains("orders-db"));
    assert!(report.answer.contains("Could not read 1 of the runbooks"), "{}", report.answer);

    let mut prod = Account::prod(1);
    let database = prod.database("ledger");
    prod.alarm("ledger-cpu", database, "CPU")
        .above(85.0)
        .described("Runbook: https://wiki.test/cpu.md");
    let onset = prod.ago(20);
    prod.metric(database, "CPU").step(onset, 98.0);
    let linked = team.ask_with(Library::default(), "second", &prod, "what is firing?").await;
    assert_eq!(
        linked.next_steps[0].summary,
        "ledger-cpu names its runbook: https://wiki.test/cpu.md"
    );
    team.save("runbooks/cpu.md", b"Find the slow query.");
    let quoted = team.ask("third", &prod, "what is firing?").await;
    assert_eq!(quoted.next_steps[0].summary, "runbook cpu.md says: \"Find the slow query.\"");
}

struct Hung;

#[async_trait]
impl Runbooks for Hung {
    async fn all(&self) -> Result<Vec<Result<Runbook, StoreError>>, StoreError> {
        pending().await
    }
}

#[tokio::test(start_paused = true)]
async fn a_library_that_fails_is_named_and_changes_neither_verdict_nor_cause() {
    for (prod, prompt) in [(failing_checkout().0, WHY), (a_week_later().0, "is checkout ok?")] {
        let team = Team::new();
        team.save("incidents", b"a file where the folder should be");
        let broken =
            Library { archive: Some(Arc::new(team.archive())), runbooks: Some(Arc::new(Hung)) };
        let with = team.ask_with(broken, "first", &prod, prompt).await;
        let without = team.ask_with(Library::default(), "second", &prod, prompt).await;

        assert_eq!(
            (with.verdict, &with.causes, with.saved),
            (without.verdict, &without.causes, true)
        );
        let unread = with.coverage.unread.iter().skip(without.coverage.unread.len());
        assert_eq!(unread.map(|it| &it.what).collect::<Vec<_>>(), ["past incidents", "runbooks"]);
        let is_told = with.notices.iter().any(|it| it.contains("not recorded"));
        assert_eq!(is_told, with.verdict == Verdict::Problem);
    }
}

#[tokio::test(start_paused = true)]
async fn a_library_that_fails_is_not_said_to_hold_nothing() {
    for (prompt, expected) in [
        ("is there a runbook for checkout?", "There may be a runbook"),
        ("has this happened before to checkout?", "earlier incidents could not all be read"),
    ] {
        let team = Team::new();
        team.save("incidents", b"a file where the folder should be");
        let broken =
            Library { archive: Some(Arc::new(team.archive())), runbooks: Some(Arc::new(Hung)) };
        let answer = team.ask_with(broken, "first", &failing_checkout().0, prompt).await.answer;
        assert!(answer.contains(expected), "{answer}");
    }
}

#[tokio::test]
async fn a_folder_past_the_limits_or_without_runbooks_is_refused() {
    let team = Team::new();
    let read = async |folder| FolderRunbooks::new(team.0.path().join(folder)).all().await;
    team.save("empty/.git/hidden.md", b"x");
    team.save("large/a.md", &vec![b'x'; Runbook::MAX_BYTES as usize + 1]);
    (0..=Runbook::MOST).for_each(|number| team.save(&format!("many/{number}.md"), b"x"));

    assert!(read("empty").await.unwrap_err().to_string().contains("no .md files"));
    assert!(read("many").await.unwrap_err().to_string().contains("narrower"));
    assert!(read("large").await.unwrap().remove(0).unwrap_err().to_string().contains("256 KiB"));
}

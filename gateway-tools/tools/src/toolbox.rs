//! Answers a tool call in every place that it reaches.

use std::{
    cmp::Reverse,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use futures::future::join_all;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use tokio::time::{Instant, timeout_at};
use triage_catalogue::{Arn, CallScope, Gap, GapKind, Place, Reading, Request, ToolCall};
use triage_evidence::Window;
use triage_redact::Redactor;

use crate::{
    Cloud, Settings, SettingsError, Snapshot, context::ToolContext, flights::Flights, size, tool,
};

const DEFAULT_DEADLINE: Duration = Duration::from_secs(25);
const LONGEST_DEADLINE: Duration = Duration::from_secs(900);
const DEFAULT_WINDOW: SignedDuration = SignedDuration::from_hours(3);
const LONGEST_WINDOW: SignedDuration = SignedDuration::from_hours(90 * 24);
const DEFAULT_SCAN_BYTES: u64 = 1_000_000_000;
const MOST_REGIONS: usize = 40;

/// Every tool, over one cloud.
pub struct Toolbox {
    pub(crate) cloud: Arc<dyn Cloud>,
    pub(crate) settings: Settings,
    pub(crate) redactor: Redactor,
    pub(crate) flights: Flights,
    /// While recording: the snapshot, from the first call on.
    recording: Option<Mutex<Option<Snapshot>>>,
}

impl Toolbox {
    /// The tools over `cloud`.
    pub fn new(cloud: Arc<dyn Cloud>, settings: &Settings) -> Result<Self, SettingsError> {
        let redactor = Redactor::new(&settings.redact)?;
        Ok(Self {
            cloud,
            settings: settings.clone(),
            redactor,
            flights: Flights::default(),
            recording: None,
        })
    }

    /// What masks the text that the tools read, so that other text can be treated alike.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// Keeps all that is read from now on, after redaction.
    pub fn recording(self) -> Self {
        Self { recording: Some(Mutex::default()), ..self }
    }

    /// What has been recorded, if anything.
    pub fn recorded(&self) -> Option<Snapshot> {
        self.recording.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Answers one call by its deadline. Every failure is a gap in the reading.
    pub async fn call(&self, call: &ToolCall) -> Reading {
        let allowed = call.scope.deadline_ms.map_or(DEFAULT_DEADLINE, Duration::from_millis);
        let deadline = Instant::now() + allowed.min(LONGEST_DEADLINE);
        let mut reading = Reading { read_at: self.cloud.now(), ..Reading::default() };
        if let Some(recording) = &self.recording {
            let mut snapshot = recording.lock().unwrap_or_else(PoisonError::into_inner);
            // The clock stands still, so that a replay's default window is the one that was read.
            reading.read_at = snapshot.get_or_insert_with(|| Snapshot::new(reading.read_at)).now();
        }
        let gap = |kind, why: String| Gap::new(call.tool().source(), kind, why);

        let window = match window(&call.scope, reading.read_at) {
            Ok(window) => window,
            Err(why) => return Reading { gaps: vec![gap(GapKind::Invalid, why)], ..reading },
        };
        if timeout_at(deadline, self.find_places(call, &mut reading)).await.is_err() {
            reading.gaps.push(gap(GapKind::TimedOut, "signing in to AWS took too long".into()));
        }

        let places = reading.places.clone();
        let scan_bytes =
            call.scope.scan_bytes.unwrap_or(DEFAULT_SCAN_BYTES) / places.len().max(1) as u64;
        let (places, oldest_read) = (&places, &AtomicI64::new(i64::MAX));
        let reads = places.iter().map(|place| async move {
            let is_first_of_account =
                places.iter().find(|it| it.account == place.account) == Some(place);
            let context = ToolContext {
                toolbox: self,
                place,
                is_first_of_account,
                window,
                deadline,
                scan_bytes,
                oldest_read,
            };
            tool::run(&context, &call.request).await
        });
        for (index, part) in join_all(reads).await.into_iter().enumerate() {
            merge(&mut reading, part, index == 0);
        }
        let oldest_read = oldest_read.load(Ordering::Relaxed);
        if oldest_read < reading.read_at.as_millisecond() {
            reading.read_at = Timestamp::from_millisecond(oldest_read).unwrap_or(reading.read_at);
        }
        self.cloud.finish_cleanup().await;
        put_in_order(&mut reading);
        size::fit(&mut reading, call.tool().source());
        reading
    }

    pub(crate) fn record(&self, change: impl FnOnce(&mut Snapshot)) {
        if let Some(recording) = &self.recording {
            recording.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(change);
        }
    }

    /// Fills in the places that `call` reaches, and a gap for each account that it cannot.
    async fn find_places(&self, call: &ToolCall, reading: &mut Reading) {
        let source = call.tool().source();
        let (accounts, unreachable): (Vec<_>, Vec<_>) =
            self.cloud.accounts().await.into_iter().partition_result();
        self.record(|snapshot| snapshot.record_accounts(&accounts, &unreachable));

        let (wanted, regions) = places_named(call);
        let is_named = |account: &crate::Account, name: &String| {
            account.id == *name
                || account.name.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name))
        };
        for account in &accounts {
            if wanted.is_empty() || wanted.iter().any(|name| is_named(account, name)) {
                let regions = if regions.is_empty() { &account.regions } else { &regions };
                reading.places.extend(regions.iter().map(|region| Place::new(&account.id, region)));
                reading
                    .account_names
                    .extend(account.name.clone().map(|name| (account.id.clone(), name)));
            }
        }
        // Two profiles may lead to one account.
        reading.places = reading.places.drain(..).unique().collect();

        let unknown =
            wanted.iter().filter(|name| !accounts.iter().any(|account| is_named(account, name)));
        let unknown = unknown.collect_vec();
        if wanted.is_empty() || !unknown.is_empty() {
            reading.gaps.extend(unreachable.into_iter().map(|gap| Gap { source, ..gap }));
        }
        reading.gaps.extend(unknown.into_iter().map(|name| {
            Gap::new(source, GapKind::Denied, "it is not one of the configured accounts")
                .about(format!("account {name}"))
        }));
        if reading.places.is_empty() && reading.gaps.is_empty() {
            reading.gaps.push(Gap::new(
                source,
                GapKind::Unavailable,
                "no account and Region is configured",
            ));
        }
    }
}

/// The accounts and Regions that a call names, or else that its ARNs do.
fn places_named(call: &ToolCall) -> (Vec<String>, Vec<String>) {
    let keys = match &call.request {
        Request::DescribeResource(arguments) => &arguments.resources[..],
        Request::RecentChanges(arguments) => &arguments.resources[..],
        _ => &[],
    };
    let arns = keys.iter().filter_map(|key| Arn::parse(key)).collect_vec();
    let given_or = |given: &[String], part: for<'a> fn(&Arn<'a>) -> &'a str| {
        let names = match given {
            [] => arns.iter().map(part).collect_vec(),
            _ => given.iter().map(|name| name.trim()).collect(),
        };
        names
            .into_iter()
            .filter(|name| !name.is_empty())
            .map(str::to_lowercase)
            .unique()
            .collect_vec()
    };
    (
        given_or(&call.scope.accounts, |arn| arn.account),
        given_or(&call.scope.regions, |arn| arn.region),
    )
}

fn window(scope: &CallScope, now: Timestamp) -> Result<Window, String> {
    let end = scope.end.map_or(now, |end| end.min(now));
    let window =
        scope.start.map_or(Window::ending(end, DEFAULT_WINDOW), |start| Window { start, end });
    if scope.regions.len() > MOST_REGIONS {
        Err(format!("a call may name at most {MOST_REGIONS} Regions"))
    } else if window.start >= window.end {
        Err(format!("the window must start before it ends, and before now ({now:.0})"))
    } else if window.length() > LONGEST_WINDOW {
        Err("a window may be at most 90 days long".into())
    } else {
        Ok(window)
    }
}

/// Sorts across places, so that one Region's trivia cannot crowd out another's trouble, and so
/// that a replay agrees with a live read, whose replies arrive in any order.
fn put_in_order(reading: &mut Reading) {
    reading.alarms.sort_by(|a, b| (a.state, &a.place, &a.name).cmp(&(b.state, &b.place, &b.name)));
    reading.resources.sort_by_cached_key(|it| (size::worst_status(it), it.key.clone()));
    reading.patterns.sort_by_key(|pattern| Reverse((pattern.after, pattern.before)));
    reading.changes.sort_by(|a, b| (a.at, a.kind, &a.resources).cmp(&(b.at, b.kind, &b.resources)));
    reading.history.sort_by(|a, b| (a.at, &a.alarm).cmp(&(b.at, &b.alarm)));
}

fn merge(whole: &mut Reading, part: Reading, is_first: bool) {
    let Reading {
        read_at: _,
        places: _,
        account_names: _,
        window,
        gaps,
        unmatched,
        alarms,
        history,
        resources,
        links,
        metrics,
        series,
        patterns,
        bytes_scanned,
        changes,
        trail_window,
        health,
    } = part;
    // A name is unmatched only if no place has it.
    if is_first {
        whole.unmatched = unmatched;
    } else {
        whole.unmatched.retain(|name| unmatched.contains(name));
    }
    whole.window = whole.window.or(window);
    whole.trail_window = whole.trail_window.or(trail_window);
    whole.bytes_scanned =
        whole.bytes_scanned.into_iter().chain(bytes_scanned).reduce(u64::saturating_add);
    whole.gaps.extend(gaps.into_iter().dedup());
    whole.alarms.extend(alarms);
    whole.history.extend(history);
    whole.resources.extend(resources);
    whole.links.extend(links);
    whole.metrics.extend(metrics);
    whole.series.extend(series);
    whole.patterns.extend(patterns);
    whole.changes.extend(changes);
    whole.health.extend(health);
}

//! One Insights query, from its start to its last row or its stop.

use std::{sync::Arc, time::Duration};

use aws_sdk_cloudwatchlogs::{
    operation::get_query_results::GetQueryResultsOutput,
    types::{QueryStatus, ResultField},
};
use futures::future::BoxFuture;
use jiff::{Timestamp, civil::DateTime, tz::Offset};
use tokio::{runtime::Handle, sync::oneshot};
use tokio_util::task::TaskTracker;
use triage_catalogue::{GapKind, Source};
use triage_evidence::Window;
use triage_tools::LogLine;
use triage_wording::text;

use crate::{
    clients::RegionClients,
    failure::{Failure, Result},
    reader::Reader,
};

pub(super) const MAX_ROWS: usize = 10_000;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

type Refused<'a> = Vec<(Failure, &'a str)>;

pub(super) struct Search<'a> {
    pub(super) reader: &'a Reader<'a>,
    pub(super) text: &'a str,
    pub(super) window: Window,
    /// For all of the search's queries together.
    pub(super) scan_bytes: u64,
}

impl Search<'_> {
    /// Searches the groups, and gives those that AWS would not search.
    pub(super) fn run<'a>(&'a self, groups: &'a [String]) -> BoxFuture<'a, Result<Refused<'a>>> {
        Box::pin(async move {
            let failure = match self.start(groups).await {
                Ok(query) => return self.finish(query, groups).await.map(|()| Vec::new()),
                Err(failure) if failure.is_not_found() => super::no_such_group(),
                Err(failure) if failure.is("MalformedQuery") || failure.is_invalid() => failure,
                Err(failure) if failure.kind == GapKind::Denied => failure,
                Err(failure) => return Err(failure),
            };
            // One group that is missing, forbidden, of a class without queries, or has no logs that
            // old refuses the query for all. Halving finds it without reading AWS's prose.
            if let [group] = groups {
                return Ok(vec![(failure, group.as_str())]);
            }
            let (left, right) = groups.split_at(groups.len() / 2);
            let (left, right) = tokio::join!(self.run(left), self.run(right));
            Ok([left?, right?].concat())
        })
    }

    /// Starts the query in a task of its own. Were the call dropped half way, the query would
    /// run, and cost, with nobody knowing its id.
    async fn start(&self, groups: &[String]) -> Result<Running> {
        let (clients, cleanup_tasks) =
            (self.reader.clients.clone(), self.reader.cleanup_tasks.clone());
        let request = clients
            .logs
            .start_query()
            .set_log_group_names(Some(groups.into()))
            .query_string(self.text)
            .start_time(self.window.start.as_second())
            .end_time(self.window.end.as_second())
            .limit(MAX_ROWS as i32);
        let (sender, receiver) = oneshot::channel();
        self.reader.cleanup_tasks.spawn(async move {
            let started = clients.call("logs:StartQuery", request.send()).await;
            let running =
                started.map(|started| Running { id: started.query_id, clients, cleanup_tasks });
            // If nobody is waiting any more, this drops the query, which stops it.
            drop(sender.send(running));
        });
        receiver.await.map_err(|_| Failure::new(GapKind::Failed, "the query did not start"))?
    }

    async fn finish(&self, mut query: Running, groups: &[String]) -> Result {
        let (mut pause, mut counted) = (FIRST_PAUSE, 0);
        loop {
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 3 / 2);
            let results = self.results(&query, None).await?;

            let scanned = results.statistics().map_or(0, |it| it.bytes_scanned() as u64);
            let mut total = 0;
            self.reader.sink.add(|seen| {
                seen.bytes_scanned += scanned.saturating_sub(counted);
                total = seen.bytes_scanned;
                // Each poll gives all the rows so far, which are worth having at a deadline.
                seen.log_lines.retain(|line| !groups.contains(&line.group));
            });
            counted = counted.max(scanned);
            self.keep(&results, groups);

            match results.status() {
                Some(QueryStatus::Complete) => {
                    let collected = self.collect_rest(&query, results, groups).await;
                    query.id = None;
                    return collected;
                }
                Some(QueryStatus::Scheduled | QueryStatus::Running) if total > self.scan_bytes => {
                    let budget = text::quantity(self.scan_bytes as f64, "B");
                    let why = format!("the search reached its scan budget of {budget}");
                    self.reader.cut(Source::Logs, "all of the logs", why);
                    return Ok(());
                }
                Some(QueryStatus::Scheduled | QueryStatus::Running) => {}
                status => {
                    let status = status.map_or("Unknown", QueryStatus::as_str);
                    return Err(Failure::new(
                        GapKind::Failed,
                        format!("the query ended as {status}"),
                    ));
                }
            }
        }
    }

    async fn results(
        &self,
        query: &Running,
        token: Option<String>,
    ) -> Result<GetQueryResultsOutput> {
        let request = self.reader.logs.get_query_results().set_query_id(query.id.clone());
        self.reader.call("logs:GetQueryResults", request.set_next_token(token).send()).await
    }

    async fn collect_rest(
        &self,
        query: &Running,
        mut page: GetQueryResultsOutput,
        groups: &[String],
    ) -> Result {
        let matched = page.statistics().map_or(0, |it| it.records_matched() as usize);
        let mut rows = page.results().len();
        while let Some(token) = page.next_token.filter(|it| !it.is_empty() && rows < MAX_ROWS) {
            page = self.results(query, Some(token)).await?;
            rows += page.results().len();
            self.keep(&page, groups);
        }
        if matched > rows {
            let (matched, rows) = (text::count(matched, "line"), text::quantity(rows as f64, ""));
            let why = format!("{matched} matched, and only the newest {rows} were read");
            self.reader.cut(Source::Logs, "older log lines", why);
        }
        Ok(())
    }

    fn keep(&self, page: &GetQueryResultsOutput, groups: &[String]) {
        let lines = page.results().iter().filter_map(|row| line(row, groups));
        // Insights includes its end second, and a window does not.
        let lines = lines.filter(|line| self.window.contains(line.at));
        self.reader.sink.add(|seen| seen.log_lines.extend(lines));
    }
}

fn line(row: &[ResultField], groups: &[String]) -> Option<LogLine> {
    let field = |name| row.iter().find(|field| field.field() == Some(name))?.value();
    // `@log` is ACCOUNT:NAME.
    let group = field("@log").and_then(|log| log.rsplit(':').next());
    Some(LogLine {
        at: timestamp(field("@timestamp")?)?,
        group: group.or(groups.first().map(String::as_str))?.into(),
        message: field("@message")?.trim_end().into(),
    })
}

/// Insights writes `2026-03-01 02:41:07.123`, in UTC; emulators write milliseconds.
fn timestamp(text: &str) -> Option<Timestamp> {
    match text.parse() {
        Ok(milliseconds) => Timestamp::from_millisecond(milliseconds).ok(),
        Err(_) => Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok(),
    }
}

/// A query that is stopped when dropped, unless its id has been cleared.
struct Running {
    id: Option<String>,
    clients: Arc<RegionClients>,
    cleanup_tasks: TaskTracker,
}

impl Drop for Running {
    fn drop(&mut self) {
        let Some((id, runtime)) = self.id.take().zip(Handle::try_current().ok()) else { return };
        let clients = self.clients.clone();
        let stop = async move {
            let request = clients.logs.stop_query().query_id(id).send();
            // AWS also refuses to stop a query that has just ended by itself.
            if let Err(failure) = clients.call("logs:StopQuery", request).await {
                tracing::info!(?failure, "a log query was not stopped");
            }
        };
        self.cleanup_tasks.spawn_on(stop, &runtime);
    }
}

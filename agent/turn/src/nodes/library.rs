//! `consult`, which reads the team's library while evidence is gathered, and recording incidents.

use std::{sync::Arc, time::Duration};

use futures::future::{OptionFuture, try_join_all};
use itertools::Itertools;
use tracing::{Instrument, warn};
use triage_diagnosis::{Background, is_same_incident, revised};
use triage_evidence::Unread;
use triage_wording::text;

use super::{Run, Updates};
use crate::{
    Record, StoreError,
    context::Context,
    graph::Node,
    state::{Turn, Update},
};

/// Kept short, because the next round of evidence waits for the library.
const LONGEST_READ: Duration = Duration::from_secs(5);
/// An answer has room to name this many files that cannot be used. `triage doctor` names all.
const MOST_NAMED: usize = 3;

pub(crate) async fn consult(turn: Arc<Turn>, run: Run) -> Updates {
    let (context, names) = (run.context(), &turn.diagnosis.lookups.names);
    let (library, time) = (&context.library, LONGEST_READ.min(context.tool_time() / 4));
    let records = library
        .archive
        .as_ref()
        .map(|it| StoreError::within(time, "their store", it.similar(names)));
    let runbooks =
        library.runbooks.as_ref().map(|it| StoreError::within(time, "their store", it.all()));
    let both = futures::future::join(OptionFuture::from(records), OptionFuture::from(runbooks));
    let (records, runbooks) = both.instrument(context.spans.node(Node::Consult)).await;

    let decoded =
        |all: Vec<Record>| all.into_iter().map(|it| Ok((it.incident()?, it.id))).collect();
    let (records, unread_incidents) = readable("past incidents", records.map(|it| it.map(decoded)));
    let (mut runbooks, unread_runbooks) = readable("runbooks", runbooks);
    runbooks.iter_mut().for_each(|runbook| runbook.redact(&|text| context.redactor.secrets(text)));
    let (incidents, ids) = records.into_iter().unzip();
    let background = Background { incidents, runbooks, unread_incidents, unread_runbooks };
    Ok(vec![Update::Consulted(Arc::new(background), ids)])
}

/// Records the turn's incidents, or adds to their records. Gives a notice if that fails.
pub(super) async fn share(turn: &Turn, context: &Context) -> Option<String> {
    let archive = context.library.archive.as_ref()?;
    let known = turn.background.incidents.iter().zip(&turn.record_ids);
    let writes = turn.diagnosis.lookups.incidents.iter().map(|seen| {
        let same = known.clone().filter(|(it, _)| is_same_incident(it, seen));
        let same = same.max_by_key(|(it, _)| it.last_seen);
        async move {
            let Some((known, id)) = same else { return archive.add(&Record::new(seen)).await };
            match revised(known, seen) {
                Some(incident) => archive.replace(&Record::under(id.clone(), &incident)).await,
                None => Ok(()),
            }
        }
    });
    let writes = try_join_all(writes.collect_vec());
    let error = StoreError::within(context.store_time(), "the archive", writes).await.err()?;
    warn!(%error, "an incident was not recorded");
    Some(format!("This incident was not recorded for the next on-call: {}", brief(&error)))
}

/// What could be read of a source, and what could not.
fn readable<T>(
    what: &str,
    read: Option<Result<Vec<Result<T, StoreError>>, StoreError>>,
) -> (Vec<T>, Option<Unread>) {
    let items = read.unwrap_or(Ok(Vec::new())).unwrap_or_else(|error| vec![Err(error)]);
    let (read, errors): (Vec<_>, Vec<_>) = items.into_iter().partition_result();
    let unread = errors.first().map(|error| {
        warn!(what, %error, "a source of background failed");
        let what =
            if read.is_empty() { what.into() } else { format!("{} of the {what}", errors.len()) };
        Unread::new(what, text::some_of(&errors.iter().map(brief).collect_vec(), MOST_NAMED))
    });
    (read, unread)
}

fn brief(error: &StoreError) -> String {
    text::clip(&text::line(&error.to_string()), 500)
}

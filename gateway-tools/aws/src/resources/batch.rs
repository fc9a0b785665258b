//! Reading several resources of one kind together, and one by one if that fails.

use futures::future::join_all;
use itertools::Itertools;
use triage_catalogue::{KindSpec, Source};
use triage_evidence::Window;

use super::KindReader;
use crate::{failure::Result, reader::Reader};

/// The most that ECS describes in one call.
pub(super) const BATCH: usize = 10;

/// What is read of each resource.
#[derive(Clone, Copy)]
pub(super) enum Aspect {
    State,
    Deploys,
}

impl Aspect {
    /// Reads each resource alone.
    pub(super) async fn read_each(
        self,
        kind: &(impl KindReader + ?Sized),
        reader: &Reader<'_>,
        paths: &[&str],
        window: Window,
    ) {
        let reads = paths.iter().map(|path| async move {
            let result = match self {
                Self::State => kind.describe(reader, path, window).await,
                Self::Deploys => kind.deploys(reader, path, window).await,
            };
            self.note(kind.spec(), reader, result);
        });
        join_all(reads.collect_vec()).await;
    }

    /// Notes how a batch's one call went. If a single resource may have failed it, reads each alone.
    pub(super) async fn settle(
        self,
        kind: &impl KindReader,
        reader: &Reader<'_>,
        paths: &[&str],
        window: Window,
        result: Result,
    ) {
        match result {
            Err(failure) if paths.len() > 1 && failure.may_concern_one() => {
                self.read_each(kind, reader, paths, window).await;
            }
            result => self.note(kind.spec(), reader, result),
        }
    }

    /// Notes a gap, if the read failed.
    pub(super) fn note(self, kind: &KindSpec, reader: &Reader<'_>, result: Result) {
        let (source, what) = match self {
            Self::State => (Source::Status, kind.plural.to_owned()),
            Self::Deploys => (Source::Deploys, format!("the deploys of {}", kind.plural)),
        };
        reader.part_of(kind, source, &what, result);
    }
}

/// The paths of each kind, [`BATCH`] at a time.
pub(super) fn batches<'a>(
    mut known: Vec<(&'static dyn KindReader, &'a str)>,
) -> Vec<(&'static dyn KindReader, Vec<&'a str>)> {
    known.sort_by_key(|(kind, _)| kind.spec().plural);
    let kinds = known.chunk_by(|(a, _), (b, _)| a.spec().plural == b.spec().plural);
    let batches = kinds.flat_map(|same| same.chunks(BATCH));
    batches.map(|batch| (batch[0].0, batch.iter().map(|&(_, path)| path).collect())).collect()
}

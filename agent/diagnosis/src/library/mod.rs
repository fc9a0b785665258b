//! What the team knows: runbooks and past incidents. It never bears on the verdict or the causes.

mod markdown;
pub(crate) mod past;
mod quote;
pub(crate) mod runbook;

use triage_evidence::{PastIncident, Unread};

pub use self::{
    markdown::RunbookError,
    past::{is_same_incident, revised},
    runbook::Runbook,
};
pub(crate) use self::{
    past::{MOST_NAMES, STALE},
    runbook::Key,
};

/// What was read from outside the accounts.
#[derive(Debug, Clone, Default)]
pub struct Background {
    /// Recorded incidents, related or not.
    pub incidents: Vec<PastIncident>,
    /// Every runbook.
    pub runbooks: Vec<Runbook>,
    /// Set if some recorded incidents could not be read.
    pub unread_incidents: Option<Unread>,
    /// Set if some runbooks could not be read.
    pub unread_runbooks: Option<Unread>,
}

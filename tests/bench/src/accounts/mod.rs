//! How soon a diagnosis comes over three accounts, with AWS's delays and rate limits.

pub(crate) mod aws;
pub(crate) mod deployment;
pub(crate) mod estate;
mod limits;
mod resources;
mod telemetry;

use std::collections::BTreeSet;

use anyhow::Result;
use futures::future::try_join_all;
use triage_evidence::Report;
use triage_stand_ins::Launch;

use self::{
    aws::Aws,
    deployment::{Answer, Deployment},
    estate::{CAUSE, Estate, Fault, ORDINARY},
};
use crate::{
    programs::lambda_binary,
    table::{Spread, Table},
};

pub(crate) const ABOUT_CHECKOUT: &str = "why is checkout throwing 5xx?";
pub(crate) const ABOUT_EVERYTHING: &str = "what is firing, and why?";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many times to measure each row
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// The numbers of turns to ask at once
    #[arg(long, value_delimiter = ',', default_value = "1,10")]
    at_once: Vec<usize>,
    /// Also print when each tool of one turn ran, and the AWS calls by action
    #[arg(long)]
    timeline: bool,
}

pub(crate) async fn run(options: &Options) -> Result<Vec<Table>> {
    let mut table = Table::new(
        "Three accounts, 150 ms a call, shared rate limits",
        &[
            "Incident",
            "Turns at once",
            "First finding, s",
            "Whole diagnosis, s",
            "Right cause",
            "Nothing unread",
            "AWS calls a turn",
            "Of those, throttled",
        ],
    );
    let incidents = [
        ("One service", Fault::Checkout, ABOUT_CHECKOUT),
        ("Every service", Fault::Storm, ABOUT_EVERYTHING),
    ];
    for (incident, fault, question) in incidents {
        for &at_once in &options.at_once {
            let (mut answers, mut calls, mut throttled) = (Vec::new(), 0, 0);
            for _ in 0..options.runs {
                let aws = Aws::start(Estate { fault, ..ORDINARY }).await;
                let function = aws.read_by(Launch::new(lambda_binary()?));
                let deployment = Deployment::start(&function, at_once).await?;
                let turns = (0..at_once).map(|conversation| deployment.ask(conversation, question));
                answers.extend(try_join_all(turns).await?);
                if options.timeline {
                    let timeline = answers.last().map(|it| it.timeline.as_str());
                    eprintln!(
                        "{incident}, {at_once} at once\n{}{:#?}",
                        timeline.unwrap_or_default(),
                        aws.served()
                    );
                }
                calls += aws.calls();
                throttled += aws.throttled();
            }
            warn_of_gaps(incident, &answers);
            let share = |holds: fn(&Report) -> bool| {
                let count = answers.iter().filter(|it| holds(&it.report)).count();
                format!("{count} of {}", answers.len())
            };
            table.row([
                incident.into(),
                at_once.into(),
                Spread::of(answers.iter().map(|it| it.first_finding)).into(),
                Spread::of(answers.iter().map(|it| it.whole)).into(),
                share(has_right_cause).into(),
                share(|report| report.coverage.unread.is_empty()).into(),
                (calls / answers.len()).into(),
                (throttled / answers.len()).into(),
            ]);
        }
    }
    Ok(vec![table])
}

pub(crate) fn has_right_cause(report: &Report) -> bool {
    report.causes.first().is_some_and(|cause| cause.resource == CAUSE)
}

/// A turn that read less or went wrong may be quicker, so its time must not pass without a word.
pub(crate) fn warn_of_gaps(row: &str, answers: &[Answer]) {
    if let Some(wrong) = answers.iter().find(|it| !has_right_cause(&it.report)) {
        eprintln!("{row}: missed the cause:\n{}{}", wrong.timeline, wrong.report.answer);
    }
    let unread = answers.iter().flat_map(|it| &it.report.coverage.unread);
    for (what, why) in unread.map(|it| (&it.what, &it.why)).collect::<BTreeSet<_>>() {
        eprintln!("{row}: could not read {what}: {why}");
    }
}

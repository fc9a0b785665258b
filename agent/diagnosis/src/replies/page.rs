//! A reply under way: its lines, each made safe, and the evidence that they cite.

use itertools::Itertools;
use jiff::Timestamp;
use triage_evidence::{Form, Report, Verdict, Window};
use triage_wording::{self as wording, text};

use crate::{
    assess::Assessment, intents::Inquiry, library::Background, narrate::Citations, needs::Progress,
    phrases, question::Typed, signs::Case, topology::NodeId,
};

/// A list shows this many items, and counts the rest.
pub(super) const MOST_ITEMS: usize = 20;
/// More gaps than this would outweigh the facts.
const MOST_GAPS: usize = 2;

pub(super) struct Page<'c, 'a> {
    pub(super) case: &'c Case<'a>,
    pub(super) inquiry: &'c Inquiry<'c, 'a>,
    pub(super) typed: &'c Typed,
    /// The diagnosis of the question's subject.
    pub(super) report: &'c Report,
    pub(super) background: &'c Background,
    pub(super) citations: Citations,
    /// The nodes that it lists, in order, for "the second one" to mean.
    pub(super) listed: Vec<NodeId>,
    /// Whether something that it rests on could not be read.
    pub(super) has_gaps: bool,
    lines: Vec<String>,
}

impl<'c, 'a> Page<'c, 'a> {
    pub(super) fn new(
        assessment: &'c Assessment<'c, 'a>,
        report: &'c Report,
        background: &'c Background,
    ) -> Self {
        let (inquiry, case) = (&assessment.inquiry, assessment.inquiry.case);
        Self {
            case,
            inquiry,
            typed: &case.scope.question.typed,
            report,
            background,
            citations: Citations::after(&report.evidence),
            listed: Vec::new(),
            has_gaps: assessment
                .needs
                .iter()
                .any(|(need, progress)| need.decides && *progress != Progress::Met),
            lines: Vec::new(),
        }
    }

    /// Adds a sentence.
    pub(super) fn say(&mut self, words: impl AsRef<str>) {
        self.cite(words, []);
    }

    /// Adds a sentence, and the ids of its evidence.
    pub(super) fn cite(&mut self, words: impl AsRef<str>, ids: impl IntoIterator<Item = String>) {
        let (words, ids) =
            (phrases::one_line(words.as_ref()), ids.into_iter().unique().take(4).join(", "));
        let words =
            if ids.is_empty() { words } else { format!("{} [{ids}]", words.trim_end_matches('.')) };
        let is_open =
            words.starts_with(['-', '#']) || words.ends_with(':') || words.starts_with('[');
        self.lines.push(text::inert(&if is_open { words } else { wording::sentence(&words) }));
    }

    /// Like [`cite`](Self::cite), for ids of `from`, which may be an earlier report.
    pub(super) fn quote(&mut self, words: impl AsRef<str>, from: &Report, ids: &[String]) {
        let cited = ids.iter().filter_map(|id| from.evidence.iter().find(|it| it.id == *id));
        let ids = cited
            .map(|it| self.citations.add(&it.tool, &it.summary, it.link.clone()))
            .collect_vec();
        self.cite(words, ids);
    }

    /// Adds a line for each of the first `most` items, and counts the rest.
    pub(super) fn list<T>(
        &mut self,
        items: &[T],
        most: usize,
        mut line: impl FnMut(&mut Self, &T),
    ) {
        items.iter().take(most).for_each(|item| line(self, item));
        if items.len() > most {
            self.say(format!("- … and {} more", items.len() - most));
        }
    }

    /// Adds a line about a resource, as an item of a list.
    pub(super) fn item(&mut self, node: NodeId, words: &str) {
        let resource = &self.case.topology[node].resource;
        let id = self.citations.cite_resource(resource);
        self.listed.push(node);
        self.cite(format!("- {}: {words}", phrases::title(resource)), [id]);
    }

    pub(super) fn heading(&mut self, words: &str) {
        self.gap();
        self.say(format!("## {words}"));
        self.gap();
    }

    pub(super) fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(String::new());
        }
    }

    /// Adds a command, fenced so that no viewer alters it.
    pub(super) fn command(&mut self, command: impl ToString) {
        self.lines.push(format!("```\n{}\n```", command.to_string()));
    }

    /// Adds a runbook's step. It has been made safe already, and may hold the team's own link.
    pub(super) fn advise(&mut self, step: &str, ids: &[String]) {
        self.lines.push(format!("{step} [{}].", ids.join(", ")));
    }

    /// Adds a link, if it leads to the console.
    pub(super) fn link(&mut self, link: &str) {
        self.lines.extend(wording::is_console_link(link).then(|| link.to_owned()));
    }

    /// `02:41 UTC`.
    pub(super) fn clock(&self, at: Timestamp) -> String {
        format!("{} UTC", text::clock(at, self.case.scope.now))
    }

    /// `14 min ago`.
    pub(super) fn ago(&self, at: Timestamp) -> String {
        format!("{} ago", text::duration(self.case.scope.now.duration_since(at)))
    }

    /// `in the last 3 h`, or `from 01:00 to 02:00 UTC`.
    pub(super) fn during(&self, window: Window) -> String {
        match window.end >= self.case.scope.now {
            true => format!("in the last {}", text::duration(window.length())),
            false => format!(
                "from {} to {}",
                text::clock(window.start, self.case.scope.now),
                self.clock(window.end)
            ),
        }
    }

    /// The report that tells of the conversation's incident: this turn's, or else the last that did.
    pub(super) fn story(&self) -> Option<&'c Report> {
        let earlier = self.case.scope.earlier.turns().iter().rev().map(|turn| &turn.report);
        let is_inherited = self.case.scope.inherited().is_some()
            && self.case.previous.is_some_and(|it| !it.watched.is_empty());
        [self.report]
            .into_iter()
            .chain(earlier.filter(|_| is_inherited))
            .find(|it| !it.incidents.is_empty())
    }

    /// Adds a line if the subject is in trouble.
    pub(super) fn trouble(&mut self) {
        let report = self.report;
        if let (Verdict::Problem, Some(first)) = (report.verdict, report.incidents.first()) {
            let label =
                if first.ended.is_none() { "In trouble now" } else { "Earlier, and over now" };
            let words = if first.ended.is_none() {
                &report.headline
            } else {
                &report.findings.first().map_or(first.summary.clone(), |it| it.summary.clone())
            };
            self.cite(
                format!("{label}: {words}"),
                report.findings.first().into_iter().flat_map(|it| it.evidence.clone()),
            );
        }
    }

    /// Makes the lines the report's answer, followed by how the question was read and what was not.
    pub(super) fn finish(mut self, report: &mut Report) {
        let case = self.case;
        let guesses = case.subject.notices.iter().filter(|_| case.scope.inherited().is_none());
        let notices = case.scope.question.notices.iter().chain(guesses).cloned();
        let unmatched = case.subject.unmatched.iter().filter(|_| !case.subject.asked.is_empty());
        let unmatched =
            unmatched.map(|name| format!("Found nothing called {}.", phrases::quote(name)));
        let unclear = case
            .scope
            .question
            .unclear_time
            .iter()
            .map(|why| format!("This is about the present, because {why}."));
        let gaps =
            wording::unread(report).into_iter().take(if self.has_gaps { MOST_GAPS } else { 0 });
        report.notices = notices
            .chain(unmatched)
            .chain(unclear)
            .chain(gaps)
            .map(|it| phrases::one_line(&it))
            .collect();
        if report.form == Form::Document && !report.notices.is_empty() {
            self.gap();
        }
        report.notices.iter().for_each(|notice| self.say(notice));
        report.answer = self.lines.join("\n").trim_end().into();
        report.evidence = self.citations.into_evidence();
    }
}

#[cfg(test)]
mod tests {
    use triage_catalogue::{Gap, GapKind, Reading, Source, Tool, ToolCall};
    use triage_evidence::Verdict;

    use crate::fixtures;

    #[test]
    fn a_reply_that_rests_on_a_gap_says_so_and_is_no_all_clear() {
        let deny = |call: &ToolCall, reading: &mut Reading| {
            if call.tool() == Tool::ReadMetrics {
                reading.series.clear();
                reading.gaps.push(Gap::new(Source::Metrics, GapKind::Denied, "access denied"));
            }
        };
        let rounds = fixtures::rounds_with(
            fixtures::shop().0.snapshot(),
            "CPU on orders-db?",
            &deny,
            &|| false,
        );
        let report = &rounds.last().unwrap().report;
        assert!(
            report.answer.contains("Could not read metrics: access denied"),
            "{}",
            report.answer
        );
        assert_eq!(report.verdict, Verdict::Unknown);
    }
}

//! Picks out what a question names. Open language is the model's job, so this stays small, and
//! errs towards "that name matched nothing" rather than towards an all-clear.

mod aim;
mod clauses;
mod days;
mod environment;
mod focus;
mod pasted;
mod regions;
mod scope;
mod spelling;
mod time;
mod typed;
mod vocabulary;
mod words;
mod zones;

use std::{collections::HashSet, net::IpAddr, sync::LazyLock};

use itertools::Itertools;
use jiff::Timestamp;
use regex::Regex;
use triage_catalogue::{Aspect, KindSpec, Signal, kinds::ec2_instance};
use triage_evidence::Window;

pub(crate) use self::{
    aim::Leaning,
    clauses::is_in,
    environment::Environment,
    focus::Watched,
    scope::LOOKING_BACK,
    spelling::{holds, normal, runs, spellings, tokens},
    time::TimeError,
    typed::Typed,
};
use self::{
    clauses::{Clause, NEGATIONS},
    time::When,
    vocabulary::Word,
    zones::Zone,
};
pub use self::{
    focus::Focus,
    scope::{Earlier, Scope},
};
use crate::pattern;

/// A question of more words than this is taken to be pasted, and so full of ids that the asker does
/// not mean as its subject.
const LONGEST_TYPED: usize = 40;
/// With these two limits, matching a long paste against an account stays cheap.
const MOST_MENTIONS: usize = 50;
const MOST_WORDS: usize = 200;
/// Words that bring a question about an earlier time up to now.
const PRESENT: &str = "is are isn't aren't it's what's now still currently yet";

/// Words that make a question one about the previous answer's recovery, whatever its tense.
pub(super) const REMEDIES: &str = "rollback roll rolled revert reverted restart restarted fix fixed work worked help helped recovered recover recovering resolved better worse";
/// The words that single out each aspect of health.
const ASPECTS: [(Aspect, &str); 4] = [
    (Aspect::Disk, "disk disks storage space inode inodes filesystem volume volumes partition"),
    (Aspect::Memory, "memory mem ram oom swap swapping"),
    (Aspect::Cpu, "cpu"),
    (Aspect::Connections, "connections"),
];

/// What a question says, before it is matched against the account.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Question {
    pub(crate) mentions: Vec<Mention>,
    /// Its first words in lower case, in which accounts and names with spaces are looked for.
    pub(crate) words: Vec<String>,
    /// The kinds that it names: "the database".
    pub(crate) kinds: Vec<&'static KindSpec>,
    /// Whether "and" or "or" may set a kind beside a name.
    pub(crate) is_a_list: bool,
    pub(crate) accounts: Vec<String>,
    pub(crate) regions: Vec<String>,
    pub(crate) window: Option<Window>,
    /// Why a time that it gives could not be understood.
    pub(crate) unclear_time: Option<TimeError>,
    /// The environment that it keeps to: "in prod".
    pub(crate) environment: Option<Environment>,
    /// How something ambiguous in it was understood.
    pub(crate) notices: Vec<String>,
    /// Whether it says that something is wrong, as against asking whether all is well.
    pub(crate) is_complaint: bool,
    pub(crate) clauses: Vec<Clause>,
    /// Whether it is an alarm's notification, and so says that the alarm lately changed state.
    pub(crate) is_notification: bool,
    /// Whether it says "slow" or "failing".
    pub(crate) complaint: Option<Signal>,
    pub(crate) topics: Vec<Topic>,
    pub(crate) typed: Typed,
    /// When it is asked.
    pub(crate) now: Timestamp,
    /// The one moment that it asks about, which `window` surrounds.
    pub(crate) instant: Option<Timestamp>,
    /// The moment that the present is to be set beside.
    pub(crate) compared_with: Option<Timestamp>,
    /// The zone that the asker thinks in.
    pub(crate) zone: Option<Zone>,
    pub(crate) leaning: Leaning,
    /// The previous turn's words, if it was a look-up, so that "and search?" can repeat it.
    pub(crate) earlier_request: Typed,
    /// Whether the previous turn asked the very same, as `triage watch` does.
    pub(crate) is_repeated: bool,
    /// Whether it asks for something that no tool reads.
    pub(crate) is_unanswerable: bool,
    /// Whether only a model's guess says what it is about.
    pub(crate) is_guessed: bool,
}

/// What a question is about, besides names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Topic {
    Alarms,
    Instances,
    Logs,
    Changes,
    Paging,
    AwsItself,
    /// "anything", "everything".
    Everything,
    /// "it", "still", "did the rollback work".
    Earlier,
    /// "what happened".
    Past,
    /// "broken", "the site": words that make a whole question without a name.
    Trouble,
}

/// Something that may be a name.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Mention {
    pub(crate) text: String,
    pub(crate) certainty: Certainty,
    /// Whether it signals an intent if no resource has it as its name: "billing".
    pub(crate) is_cue: bool,
}

/// How sure it is that a mention is a name, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Certainty {
    /// A familiar word where a name would stand: "is accounts down?".
    Unlikely,
    /// An unfamiliar word. If it matches nothing, it was just a word.
    Possible,
    /// An unfamiliar word where a name would stand: "is payments down?".
    Likely,
    /// It is shaped like a name: `orders-db`.
    Sure,
    /// Quoted, an id, an ARN, or from a notification. It means one thing, not a family.
    Exact,
}

impl Mention {
    pub(crate) fn new(text: impl Into<String>, certainty: Certainty) -> Self {
        Self { text: text.into(), certainty, is_cue: false }
    }

    pub(crate) fn exact(text: impl Into<String>) -> Self {
        Self::new(text, Certainty::Exact)
    }

    /// Whether `instance_status` alone can settle it.
    pub(crate) fn is_instance_id(&self) -> bool {
        static ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?i-u)i-[0-9a-f]{3,17}$"));
        ID.is_match(&self.text)
    }

    pub(crate) fn is_address(&self) -> bool {
        self.text.parse::<IpAddr>().is_ok()
    }
}

impl Question {
    /// `cues` are the words that signal an intent, unless a resource has one as its name.
    pub(crate) fn read(text: &str, now: Timestamp, cues: &HashSet<&str>) -> Self {
        let mut question = Self { now, ..Self::default() };
        let text = text
            .replace(['“', '”', '„'], "\"")
            .replace(['‘', '’'], "'")
            .replace(" yday", " yesterday")
            // Someone who logs off is not asking about logs.
            .replace(" I log off", " I sleep")
            .replace(" i log off", " i sleep")
            .replace("before logging off", "before bed");
        let pasted = pasted::read(&text);
        question.is_notification = pasted.is_notification;
        pasted.places.iter().for_each(|place| question.add_place(&place.account, &place.region));
        question.mentions.extend(pasted.names.into_iter().map(Mention::exact));
        let sites = pasted.sites.into_iter();
        question.mentions.extend(sites.map(|text| Mention::new(text, Certainty::Likely)));
        question
            .mentions
            .extend(pasted.paths.into_iter().map(|text| Mention::new(text, Certainty::Possible)));
        let typed = words::without_chat_marks(&pasted.rest);
        question.typed = Typed::of(&words::without_chat_marks(&text));
        let words = typed.split_whitespace().take(MOST_WORDS);
        let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        question.words = words.map(str::to_lowercase).collect();

        let rest = question.take_quoted(&typed);
        let (when, rest, zone) = time::take(&rest, now);
        question.zone = zone;
        question.read_words(&rest, cues);
        question.clauses = clauses::split(&rest);
        question.is_complaint |= question.clauses.iter().any(|clause| clause.says(NEGATIONS));
        // "Is it quiet?" is no complaint, but "why is it quiet?" and "it went quiet" are.
        question.is_complaint |=
            question.says("why gone went") && question.says("quiet silent idle");
        let is_past = question.is_in_past_tense();
        if is_past {
            question.topics.push(Topic::Past);
        }
        match when {
            Some(Ok(When { window, is_whole_day, instant, notice })) => {
                question.instant = instant;
                // "It was fine yesterday" and "we deployed yesterday, any errors?" are about now.
                let runs_to_now =
                    question.says(PRESENT) || is_whole_day && !question.is_about(Topic::Past);
                question.window =
                    Some(if runs_to_now { Window { end: now, ..window } } else { window });
                question.notices.extend(notice);
            }
            Some(Err(why)) => question.unclear_time = Some(why),
            None => {}
        }

        let mentions = question
            .mentions
            .drain(..)
            .sorted_by_key(|mention| std::cmp::Reverse(mention.certainty));
        question.mentions =
            mentions.unique_by(|mention| mention.text.to_lowercase()).take(MOST_MENTIONS).collect();
        question
    }

    /// Adds what the caller said that it is about, apart from its words.
    pub(crate) fn add_subject(&mut self, subject: &triage_evidence::Subject) {
        let ids = subject
            .names()
            .map(|name| Mention::exact(ec2_instance::KIND.path_of(name).unwrap_or(name)));
        self.mentions.splice(..0, ids);
        let [account, region] = [&subject.account, &subject.region]
            .map(|part| part.as_deref().unwrap_or_default().trim());
        self.add_place(account, region);
    }

    /// "Was there an outage?", "why did it fire?", "which alarms fired?", but not "did it recover?".
    fn is_in_past_tense(&self) -> bool {
        let is_about_a_remedy = self.says(REMEDIES) || self.is_about(Topic::Changes);
        // "Did the restart cause errors?" asks what happened, though it names a remedy.
        self.clauses.iter().any(Clause::is_in_the_past)
            && (!is_about_a_remedy
                || self.is_complaint
                    && !self.says(PRESENT)
                    && !self.says("fix fixed help helped work worked"))
    }

    /// Whether it speaks of several environments, of which `name` is one.
    fn names_another_environment(&self, name: &str) -> bool {
        Environment::called(name).is_some() && self.environment.is_none()
    }

    /// The aspects of health that it singles out.
    pub(crate) fn aspects(&self) -> impl Iterator<Item = Aspect> {
        ASPECTS.into_iter().filter(|(_, words)| self.says(words)).map(|(aspect, _)| aspect)
    }

    /// Whether it plainly asks how things are, so that an unfamiliar word in it is not the topic.
    pub(crate) fn asks_after_health(&self) -> bool {
        let is_plain = |topic: &Topic| !matches!(topic, Topic::Everything | Topic::Instances);
        self.topics.iter().any(is_plain)
            || self
                .says("how how's hows doing going happening check why what's whats worry worried")
    }

    pub(crate) fn is_about(&self, topic: Topic) -> bool {
        self.topics.contains(&topic)
    }

    /// Whether it holds any of `words`, which spaces separate.
    pub(crate) fn says(&self, words: &str) -> bool {
        words.split(' ').any(|word| self.words.iter().any(|own| own == word))
    }

    fn add_place(&mut self, account: &str, region: &str) {
        for (known, new) in [(&mut self.accounts, account), (&mut self.regions, region)] {
            if !new.is_empty()
                && known.len() < MOST_MENTIONS
                && !known.iter().any(|known| known == new)
            {
                known.push(new.into());
            }
        }
    }

    /// Takes out what is in quotes, unless it is plain language that someone's shell left quoted.
    fn take_quoted(&mut self, text: &str) -> String {
        static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#""([^"\n]{1,255})"|`([^`\n]{1,255})`|(?:^|[ (])'([^'\n]{1,255})'"#)
        });
        // It is slow to compile, and most questions have no quotes.
        if !text.contains(['"', '`', '\'']) {
            return text.into();
        }
        let is_typed = text.split_whitespace().count() <= LONGEST_TYPED;
        let rest = QUOTED.replace_all(text, |found: &regex::Captures<'_>| {
            let inner = found.iter().skip(1).flatten().map(|part| part.as_str().trim()).join("");
            let familiar =
                tokens(&inner).iter().map(|it| vocabulary::look_up(it).is_some()).collect_vec();
            let is_whole = found[0].trim() == text.trim();
            let is_a_sentence =
                is_whole && familiar.len() > 1 && familiar[0] && inner.contains(' ');
            if !is_typed || is_a_sentence || familiar.iter().all(|&it| it) && familiar.len() < 2 {
                return format!(" {inner} ");
            }
            // People quote error messages too, and only a name goes without spaces.
            let certainty = if inner.contains(' ') { Certainty::Sure } else { Certainty::Exact };
            self.mentions.push(Mention::new(inner, certainty));
            " them ".to_owned()
        });
        rest.into_owned()
    }
}

/// Whether a word says what sort of thing something is: "service", "queue".
pub(crate) fn is_a_kind_of_thing(token: &str) -> bool {
    token == "svc" || matches!(vocabulary::look_up(token), Some(Word::Generic | Word::Kind))
}

/// Whether a word only holds a sentence together.
pub(crate) fn is_grammar(token: &str) -> bool {
    matches!(
        vocabulary::look_up(token),
        Some(Word::Filler | Word::Lead | Word::Article | Word::Conjunction)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<String> {
        let question =
            Question::read(text, Timestamp::from_second(1_800_000_000).unwrap(), &HashSet::new());
        let likely =
            question.mentions.into_iter().filter(|mention| mention.certainty >= Certainty::Likely);
        likely.map(|mention| mention.text).collect()
    }

    #[test]
    fn everyday_questions_name_nothing() {
        for text in [
            "any alarms firing?",
            "\"What is firing?\"",
            "What’s on fire right now?",
            "is everything OK in prod",
            "Is it still down?",
            "did the rollback work?",
            "what happened overnight?",
            "are there any unhealthy EC2 instances in eu-west-1?",
            "give me a quick summary of the current alarms, please",
            "why wasn't I paged?",
            "it failed at 01:10, then 01:53 and 2027-01-14T02:00:00Z",
            "is anything broken in the last 2h?",
            "wtf is going on",
            "<@U024BE7LH> :fire: hey folks, anything up?",
        ] {
            assert_eq!(names(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn words_about_a_log_stay_as_typed() {
        let text = "grep \"commit log offset\"";
        let question = Question::read(text, Timestamp::UNIX_EPOCH, &HashSet::new());
        assert_eq!(question.typed.quotes, ["commit log offset"]);
    }

    #[test]
    fn names_are_found_however_they_are_typed() {
        for (text, name) in [
            ("why is checkout throwing 5xx?", "checkout"),
            ("  what's up with I-0ABC1234…?\r\n", "I-0ABC1234"),
            ("payments down??", "payments"),
            ("payments", "payments"),
            ("is “High CPU (web)” real?", "High CPU (web)"),
            ("how's the orders-db's latency", "orders-db"),
            ("who owns 10.0.1.5?", "10.0.1.5"),
        ] {
            assert_eq!(names(text), [name], "{text}");
        }
    }
}

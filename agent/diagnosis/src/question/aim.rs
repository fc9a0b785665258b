//! How a reply narrows or widens the question that it answers.

use itertools::Itertools;
use jiff::SignedDuration;
use triage_evidence::Window;

use super::{
    Certainty, Mention, Question, Topic,
    clauses::{Clause, is_in},
    environment::Environment,
    spelling::tokens,
    typed::{PLEASANTRIES, is_spelling_of},
    vocabulary::{self, Word},
};

/// A word after one of these stands where a name would.
const BEFORE_A_NAME: &str = "on of for does in from about";
/// Words that any request may hold, and that name nothing.
const REQUEST_WORDS: &str = "average avg mean peak max maximum min minimum total count number value level \
    usage utilization utilisation percent percentage figure figures amount sec second seconds per \
    exact approx roughly rough actual live configured set reading atm rn ago pull fetch print dump \
    grab display tail bit moment instant sure reference record name names plz thx sorry kindly \
    quickly understand wondering curious able possible currently usually normally typical baseline";
/// Phrases that ask for a diagnosis, whatever else is said.
const WHY: &str = "why|wtf|root cause|what is wrong|what is going on|what is up with|investigate|diagnose|\
    troubleshoot|debug|causing|what caused|look into|how come";
/// Words that open a clause that asks, as against one that tells.
const ASKING: &str = "what whats which who whos when where how hows is are was were do does did has have had can \
    could should will would any anything show list give tell get find search grep compare top write \
    if draft print tail pull please pls just only i";

/// What a question with no subject of its own is about.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Leaning {
    /// Whatever its words suggest.
    #[default]
    ByItsWords,
    /// The subject of the previous turn.
    LastSubject,
    /// The last trouble in the conversation, even after a side question.
    LastIncident,
    /// Whole accounts, besides whatever it names.
    Everything,
}

impl Question {
    /// Whether it reports trouble or asks for its cause, so that no single fact would answer it.
    pub(crate) fn wants_a_diagnosis(&self) -> bool {
        let clauses = self.clauses.iter().filter(|clause| !clause.tokens.is_empty()).collect_vec();
        let tells_of_trouble = |clause: &&Clause| {
            // "Can't" is read as "can" and "t", and asks nothing.
            let asks = opens_with_a_question(clause)
                && !clause.tokens.windows(2).any(|pair| pair[0] == "can" && pair[1] == "t");
            let is_a_statement =
                clauses.len() > 1 && clause.tokens.len() > 2 || clause.says("is are keeps has");
            clause.complains() && !asks && is_a_statement
        };
        self.is_notification || self.typed.has(WHY) || clauses.iter().any(tells_of_trouble)
    }

    /// Whether it only asks how something is, so that an odd word in it reports no trouble.
    pub(crate) fn only_asks(&self) -> bool {
        !self.is_complaint
            && self.typed.opens_with("is|are|how is|how are|what about|how about")
            && self.typed.has("ok|okay|fine|healthy|alright|too|also|as well|affected|doing")
    }

    /// Makes it a request for facts. An unfamiliar word still counts as a name if a resource has
    /// it, or if it stands where a name would ("CPU on payments") and is not one of `phrases`, the
    /// words of the request itself.
    pub(crate) fn look_up(&mut self, phrases: &str) {
        let is_own = |word: &str| {
            is_in(REQUEST_WORDS, word)
                || phrases.split(['|', ' ']).any(|own| is_spelling_of(word, own))
        };
        let words =
            self.typed.words.iter().filter(|word| !is_in("a an the my our", word)).collect_vec();
        let stands_as_a_name = |name: &str| {
            let is_placed = |at: usize| {
                words[..at].last().is_some_and(|word| is_in(BEFORE_A_NAME, word))
                    || !["ing", "ed", "ly", "est"].iter().any(|ending| name.ends_with(ending))
                        && words
                            .get(at + 1)
                            .is_some_and(|next| phrases.split('|').any(|own| own == *next))
            };
            self.typed.owners.iter().any(|it| it == name)
                || words.iter().positions(|word| *word == name).any(is_placed)
        };
        for mention in self.mentions.iter_mut().filter(|it| it.certainty < Certainty::Exact) {
            let word = mention.text.to_lowercase();
            let is_shaped = word.contains(|c: char| c.is_ascii_digit() || "-_./:".contains(c));
            if mention.certainty > Certainty::Unlikely && Environment::called(&word).is_none() {
                mention.is_cue |= is_own(&word) || !is_shaped && !stands_as_a_name(&word);
                if !mention.is_cue {
                    mention.certainty = mention.certainty.max(Certainty::Likely);
                }
            }
        }
        self.stop_complaining();
        self.try_familiar_words();
        self.leaning = Leaning::LastSubject;
    }

    /// Makes it a question about what went before. Only a real name changes its subject.
    pub(crate) fn follow(&mut self, leaning: Leaning) {
        self.follow_names_only();
        self.stop_complaining();
        self.kinds.clear();
        self.leaning = leaning;
    }

    /// Makes each odd word a name only if a resource has it.
    pub(crate) fn follow_names_only(&mut self) {
        let is_a_word = |it: &&mut Mention| {
            it.certainty < Certainty::Exact && Environment::called(&it.text).is_none()
        };
        self.mentions.iter_mut().filter(is_a_word).for_each(|mention| mention.is_cue = true);
        self.try_familiar_words();
    }

    /// Adds everyday plurals as possible names, since a service may be called `accounts` or
    /// `users`. Each counts only if a resource has that name.
    fn try_familiar_words(&mut self) {
        let is_plural = |word: &&String| {
            word.len() > 4 && word.ends_with('s') && vocabulary::look_up(word) == Some(Word::Filler)
        };
        let is_new =
            |word: &&String| self.mentions.iter().all(|it| !it.text.eq_ignore_ascii_case(word));
        let is_counted =
            self.typed.has("how many customers|how many users|how many requests|affected|impacted");
        let words =
            self.typed.words.iter().filter(is_plural).filter(is_new).filter(|_| !is_counted);
        let mentions = words
            .map(|word| Mention { is_cue: true, ..Mention::new(word, Certainty::Unlikely) })
            .collect_vec();
        self.mentions.extend(mentions);
    }

    /// Makes it a question about the present alone.
    pub(crate) fn keep_to_now(&mut self) {
        (self.window, self.instant, self.unclear_time) = (None, None, None);
        self.topics.retain(|topic| *topic != Topic::Past);
    }

    /// Makes it reach this far back, unless it gives a time of its own.
    pub(crate) fn look_back(&mut self, length: SignedDuration) {
        self.window.get_or_insert(Window::ending(self.now, length));
    }

    /// Takes `words` to be no names.
    pub(crate) fn forget(&mut self, words: &str) {
        let words = tokens(words);
        let is_among = |name: &str| tokens(name).iter().all(|token| words.contains(token));
        self.mentions.retain(|mention| !is_among(&mention.text));
        self.kinds.retain(|kind| !kind.words.iter().any(|word| is_among(word)));
    }

    /// Its words that are no names, for a follow-up such as "and search?" to repeat.
    pub(crate) fn request_words(&self) -> Vec<String> {
        let is_a_name = |word: &&String| {
            self.mentions.iter().any(|it| !it.is_cue && it.text.eq_ignore_ascii_case(word))
        };
        self.typed.words.iter().filter(|word| !is_a_name(word)).cloned().collect()
    }

    fn stop_complaining(&mut self) {
        (self.is_complaint, self.complaint) = (false, None);
        self.clauses.clear();
    }
}

/// Whether the clause asks, perhaps after one other word: "so is cart down?", but not "cart is down".
fn opens_with_a_question(clause: &Clause) -> bool {
    match &clause.tokens[..] {
        [first, ..] if is_in(ASKING, first) => true,
        [first, second, ..] if is_in("is are was were has have", second) => {
            is_in(PLEASANTRIES, first)
        }
        [_, second, ..] => is_in(ASKING, second),
        _ => false,
    }
}

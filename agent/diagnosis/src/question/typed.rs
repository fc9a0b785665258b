//! The asker's own words, in the form in which a reply looks for its phrases.

use itertools::Itertools;

use super::{clauses::is_in, vocabulary};

/// A request is short. A longer text is a story or a paste, and gets a diagnosis.
const LONGEST_REQUEST: usize = 40;
/// A text with this many labels, such as "Priority:", is pasted.
const PASTED_LABELS: usize = 3;
/// A word of this many letters is still known with one of them wrong.
const TYPO_FROM: usize = 7;
/// Words that may come before what is asked.
pub(super) const PLEASANTRIES: &str = "hi hey hello yo ok okay so and also then now please pls plz just quick quickly \
    thanks thx sorry great cool right well but um hmm btw triage team all folks guys kindly \
    can could would will you u i we need want wanna like id lets to go ahead know do happen see check tell me remind";
/// Short forms, as they are spelt out.
const SHORT_FORMS: [(&str, &str); 11] = [
    ("gimme", "give me"),
    ("lemme", "let me"),
    ("whats", "what is"),
    ("wat", "what"),
    ("whos", "who is"),
    ("hows", "how is"),
    ("wheres", "where is"),
    ("whens", "when is"),
    ("theres", "there is"),
    ("u", "you"),
    ("r", "are"),
];

/// The words that the asker typed, without any message that they quote.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Typed {
    /// In lower case, without apostrophes or marks around them. Empty if the text is long, or pasted.
    pub(crate) words: Vec<String>,
    /// What stands in quotes, as it was typed.
    pub(crate) quotes: Vec<String>,
    /// The words that end in "'s".
    pub(super) owners: Vec<String>,
    /// Where each clause after the first begins, counted from the last word.
    clauses: Vec<usize>,
}

impl Typed {
    pub(crate) fn of(text: &str) -> Self {
        let own = text.lines().filter(|line| !line.trim_start().starts_with('>'));
        let own = own.flat_map(str::split_whitespace).take(LONGEST_REQUEST + 1).collect_vec();
        let labels = own.iter().filter(|word| word.ends_with(':')).count();
        if own.len() > LONGEST_REQUEST
            || labels >= PASTED_LABELS
            || text.trim_start().starts_with('[')
        {
            return Self::default();
        }
        let own = own.join(" ").replace(['“', '”', '„', '`'], "\"").replace(['‘', '’'], "'");
        let mut typed = Self { quotes: quotes(&own), ..Self::default() };
        let mut starts = Vec::new();
        for clause in
            own.to_lowercase().replace(". ", ",").replace(": ", ",").split([',', '?', '!'])
        {
            starts.push(typed.words.len());
            // "RCU/WCU" is two words, but a path is one.
            let halves = |word| {
                Some(str::split(word, '/').collect_vec())
                    .filter(|it| it.len() == 2 && it.iter().all(|half| half.len() > 2))
            };
            clause
                .split(' ')
                .flat_map(|word| halves(word).unwrap_or(vec![word]))
                .for_each(|word| typed.add(word));
        }
        typed.clauses = starts.into_iter().skip(1).map(|start| typed.words.len() - start).collect();
        typed
    }

    fn add(&mut self, word: &str) {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        let bare = word.replace(['\'', ';'], "");
        match (SHORT_FORMS.iter().find(|(short, _)| *short == bare), word.strip_suffix("'s")) {
            (Some((_, long)), _) => self.words.extend(long.split(' ').map(String::from)),
            (None, Some(owner)) if !is_in("it that let", owner) => {
                self.owners.push(owner.into());
                self.words.push(owner.into());
            }
            _ => self.words.extend(Some(bare).filter(|it| !it.is_empty())),
        }
    }

    /// Whether it holds any of `phrases`, which `|` separates.
    pub(crate) fn has(&self, phrases: &str) -> bool {
        self.find(phrases).is_some()
    }

    /// The words that follow the first of `phrases` that it holds.
    pub(crate) fn find(&self, phrases: &str) -> Option<&[String]> {
        (0..self.words.len()).find_map(|at| after(&self.words[at..], phrases))
    }

    /// Whether a clause of it starts with one of `phrases`, pleasantries aside.
    pub(crate) fn opens_with(&self, phrases: &str) -> bool {
        let later = self.clauses.iter().map(|length| &self.words[self.words.len() - length..]);
        [&self.words[..]].into_iter().chain(later).any(|words| {
            let polite = words.iter().take_while(|word| is_in(PLEASANTRIES, word)).count();
            (0..=polite).any(|at| after(&words[at..], phrases).is_some())
        })
    }

    /// Whether it is nothing but `words`, which spaces separate.
    pub(crate) fn is_only(&self, words: &str) -> bool {
        !self.words.is_empty() && self.words.iter().all(|word| is_in(words, word))
    }
}

/// What is left of `words`, if they start with one of `phrases`.
fn after<'w>(words: &'w [String], phrases: &str) -> Option<&'w [String]> {
    phrases.split('|').find_map(|phrase| {
        phrase.split_whitespace().try_fold(words, |rest, wanted| {
            let (word, rest) = rest.split_first()?;
            is_spelling_of(word, wanted).then_some(rest)
        })
    })
}

pub(super) fn is_spelling_of(word: &str, wanted: &str) -> bool {
    word == wanted
        || wanted.len() >= TYPO_FROM
            && word.len().abs_diff(wanted.len()) <= 1
            && word.bytes().next() == wanted.bytes().next()
            && vocabulary::look_up(word).is_none()
            && strsim::osa_distance(word, wanted) == 1
}

fn quotes(text: &str) -> Vec<String> {
    let spaced = format!(" {text} ").replace(" '", " \"").replace("' ", "\" ").replace("'?", "\"?");
    let is_closed = spaced.matches('"').count() % 2 == 0;
    let inside = spaced.split('"').skip(1).step_by(2).map(str::trim);
    inside.filter(|it| is_closed && !it.is_empty()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_found_however_it_is_typed_but_never_inside_a_name_or_a_quoted_message() {
        let typed = Typed::of("Hey, what’s orders-db's CONECTIONS count?\n> the cpu is high");
        assert!(typed.opens_with("what is") && typed.has("memory|connections count"));
        assert!(!typed.has("db|cpu"));
        assert_eq!(Typed::of("grep 'no such host' or \"a b\"?").quotes, ["no such host", "a b"]);
    }
}

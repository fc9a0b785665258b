//! The words of on-call questions. Any other word may be a name.

use std::{collections::HashMap, sync::LazyLock};

use triage_catalogue::{Signal, kinds};

use super::Topic;

/// The part that a familiar word plays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Word {
    Filler,
    Article,
    Conjunction,
    /// A name often follows it.
    Lead,
    /// It describes trouble, and often follows a name.
    Complaint(Option<Signal>),
    /// It asks how something is, and often follows a name.
    Status,
    /// It stands for every resource of the kinds that list it.
    Kind,
    /// A name if the account has one like it, and otherwise just a word for "everything".
    Generic,
    Topic(Topic),
}

const WORDS: &[(Word, &str)] = &[
    (Word::Article, "a an the my our your their"),
    (Word::Conjunction, "and or"),
    (
        Word::Lead,
        "is are was were isnt arent wasnt with about of on for in to at does did doesnt didnt has \
         hasnt from why hows check investigate diagnose triage explain describe debug inspect me",
    ),
    (
        Word::Filler,
        "what whats when where which who whose how i im ive we us you they them there theres here \
         these those he she be been being am do dont done doing have had having can cant could should \
         would will wont may might must need needs want know think tell show give list get got getting \
         see seeing seen look looks looking find found say says said seem seems go goes going gone keep \
         keeps make makes made take taking let lets help please pls thanks thank hi hello hey yes no not \
         so but if then than as by into out over under off after before during since until ago \
         between around just only also too very really much many more most some each every other \
         another one ones two both such same new old now right currently current moment present today \
         tonight morning night recently recent lately latest last past next first time times long \
         minute minutes hour hours day days week quick quickly short brief summary summarise summarize \
         overview report update details detail info information states situation thing \
         things stuff something someone anyone nobody nothing happening matter cause caused causing \
         root reason because worry worried attention important urgent real actually exactly maybe \
         normal usual unusual active open running run runs returning returns throwing throws showing \
         responding giving triggered triggering started start began begin mean means watch watches \
         affected impact impacted owner owns account accounts region regions resource resources \
         environment metric metrics cpu memory disk data insufficient missing blind \
         checks events event scheduled maintenance high low user users customer customers people team \
         call oncall on-call shift step steps evidence sure utc load scale scaling scale-out traffic \
         requests request response responses connection connections rate stop hang noisy \
         muted suppressed disabled composite critical fire way lot bit like well e.g i.e etc eg ie insufficient_data \
         ongoing outstanding unresolved pending existing known major minor serious severe big \
         small weird strange odd suspicious elevated excessive intermittent random sudden suddenly \
         briefly properly correctly normally besides except apart aside fyi asap btw wtf omg yo hmm ugh \
         hell heck folks guys cc sleep asleep bed away awake woke wake storage space ram oom swap \
         inode inodes disks swapping age left while mine nope ever went came shot jumped dropped rose \
         fell graph graphs chart charts dashboard dashboards filesystem volume volumes partition mem \
         without though although everyone sanity double-check trigger public ping snapshot \
         few couple always never sometimes often almost nearly basically mostly probably apparently \
         afaict afaik half lots loads hrs mins secs silent retry retries mad crazy anymore already \
         doubled tripled quadrupled halved twice climbed climbing grew growing surged msgs \
         checking hand handing handover handoff",
    ),
    (
        Word::Complaint(Some(Signal::Errors)),
        "fail fails failing failed failure failures error errors erroring 5xx 5xxs 4xx 500s 502s 503s \
         504s faults unavailable availability crash crashes crashing crashed throttling throttled \
         exception exceptions 500ing 502ing 503ing 504ing 500 502 503 504 400 401 403 404 429",
    ),
    (
        Word::Complaint(Some(Signal::Latency)),
        "slow slower slowly slowness sluggish crawling latency lag lagging laggy timeout timeouts timing",
    ),
    (
        Word::Complaint(None),
        "down broken broke break breaking borked busted dead die dies dying stuck unhealthy bad \
         degraded impaired unreachable unresponsive stopped restarting problem problems issue issues \
         trouble outage outages incident incidents spike spiking backing backed backlog behind full \
         overloaded red misbehaving acting wrong unstable offline flaky sick hanging hung frozen \
         complain complains complaining complaint complaints fires empty",
    ),
    (
        Word::Status,
        "up healthy health ok okay fine good well alright alive working clear quiet green status \
         state stable responsive reachable available operational online busy idle safe sitrep calm \
         works",
    ),
    (
        Word::Generic,
        "site website app apps application api service services system systems platform backend \
         frontend cluster group fleet stack infra infrastructure server servers box boxes",
    ),
    (
        Word::Topic(Topic::Alarms),
        "alarm alarms alarming alert alerts alerting firing fired cloudwatch",
    ),
    (Word::Topic(Topic::Instances), "instance instances ec2 host hosts machine machines vm vms"),
    (Word::Topic(Topic::Logs), "log logs"),
    (
        Word::Topic(Topic::Changes),
        "change changed changes deploy deploys deployed deployment deployments release released",
    ),
    (Word::Topic(Topic::Paging), "page pages paged paging notified notification"),
    (Word::Topic(Topic::AwsItself), "aws amazon"),
    (Word::Topic(Topic::Everything), "any anything everything all else anywhere elsewhere overall"),
    (
        Word::Topic(Topic::Earlier),
        "it its that this still again yet back better worse recovered recover recovering recovery \
         resolved fix fixed work worked helped rollback roll rolled revert reverted restart restarted",
    ),
    (
        Word::Topic(Topic::Past),
        "happened happen history earlier flapping flap flapped missed handover",
    ),
];

pub(super) fn look_up(word: &str) -> Option<Word> {
    static INDEX: LazyLock<HashMap<&str, Word>> = LazyLock::new(|| {
        let own = WORDS
            .iter()
            .flat_map(|&(part, words)| words.split_whitespace().map(move |word| (word, part)));
        let of_kinds =
            kinds::ALL.iter().flat_map(|kind| kind.words).map(|&word| (word, Word::Kind));
        own.chain(of_kinds).collect()
    });
    INDEX.get(word).copied()
}

//! Keeps a reading within what the Gateway carries, and says what that cost.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;
use triage_catalogue::{Gap, GapKind, Reading, Resource, Source, Status};
use triage_wording::text;

/// The Gateway carries 6 MB, but wraps a result in a string, escaping every quote.
const MAX_BYTES: usize = 4_000_000;

/// Shortens the lists that do not fit. Each comes with what matters most first, or else by time.
pub(crate) fn fit(reading: &mut Reading, source: Source) {
    let Reading {
        read_at: _,
        places: _,
        account_names: _,
        window: _,
        gaps,
        unmatched: _,
        alarms,
        history,
        resources,
        links,
        metrics,
        series,
        patterns,
        bytes_scanned: _,
        changes,
        trail_window: _,
        health,
    } = reading;
    let mut room = Room { left: MAX_BYTES.saturating_sub(bytes(gaps) + 65_536), cuts: Vec::new() };
    room.admit(alarms, "alarm");
    room.admit_resources(resources);
    room.admit(links, "link");
    room.admit(metrics, "metric");
    room.admit(series, "metric");
    room.admit(patterns, "log pattern");
    room.admit_newest(changes, "change");
    room.admit(health, "event");
    room.admit_newest(history, "history item");
    let gap = |what| Gap::new(source, GapKind::Cut, "the result passed 4 MB").about(what);
    gaps.extend(room.cuts.into_iter().map(gap));
}

struct Room {
    left: usize,
    cuts: Vec<String>,
}

impl Room {
    /// Keeps failing resources first, and settings last. Of the rest, the most numerous kinds give
    /// way, so that a thousand services cannot crowd out the one database under them.
    fn admit_resources(&mut self, resources: &mut Vec<Resource>) {
        let mut counts = HashMap::<_, usize>::new();
        let ranked = resources.drain(..).enumerate().map(|(position, it)| {
            let nth = counts.entry((it.place.clone(), it.kind.clone())).or_default();
            *nth += 1;
            ((worst_status(&it), it.is_setting(), *nth), position, it)
        });
        let ranked = ranked.sorted_by_key(|(rank, ..)| *rank);
        let (positions, mut kept): (Vec<_>, Vec<_>) = ranked.map(|(_, at, it)| (at, it)).unzip();
        self.admit(&mut kept, "resource");
        let in_order = positions.into_iter().zip(kept).sorted_by_key(|(position, _)| *position);
        resources.extend(in_order.map(|(_, it)| it));
    }

    fn admit_newest<T: Serialize>(&mut self, oldest_first: &mut Vec<T>, noun: &str) {
        oldest_first.reverse();
        self.admit(oldest_first, noun);
        oldest_first.reverse();
    }

    fn admit<T: Serialize>(&mut self, items: &mut Vec<T>, noun: &str) {
        let mut fits = |item: &&T| {
            self.left.checked_sub(bytes(item) + 1).map(|left| self.left = left).is_some()
        };
        let kept = items.iter().take_while(|item| fits(item)).count();
        if kept < items.len() {
            self.cuts.push(format!("a further {}", text::count(items.len() - kept, noun)));
            items.truncate(kept);
        }
    }
}

/// The status of its worst condition, by which resources are both ordered and cut.
pub(crate) fn worst_status(resource: &Resource) -> Status {
    resource.conditions.iter().map(|condition| condition.status).min().unwrap_or(Status::Ok)
}

fn bytes(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

#[cfg(test)]
mod tests {
    use triage_catalogue::{
        KindSpec, Place,
        kinds::{ecs_service, rds_instance, security_group},
    };

    use super::*;

    #[test]
    fn a_numerous_kind_gives_way_to_a_rare_one_and_settings_to_both() {
        let place = Place::new("111122223333", "eu-west-1");
        let many = |kind: &'static KindSpec, count| {
            let place = &place;
            (0..count).map(move |index| {
                let id = format!("{index:04}");
                let mut it = kind.resource(place, &kind.key(place, &id), &id);
                it.console_output = "x".repeat(10_000);
                it
            })
        };
        let resources = many(&security_group::KIND, 5)
            .chain(many(&ecs_service::KIND, 500))
            .chain(many(&rds_instance::KIND, 2));
        let mut reading = Reading { resources: resources.collect(), ..Reading::default() };
        fit(&mut reading, Source::Inventory);

        let kinds = reading.resources.iter().map(|it| it.kind.0.as_str()).dedup_with_count();
        let [(services, service), databases] = kinds.collect_vec()[..] else { panic!() };
        assert_eq!((service, databases), (ecs_service::KIND.id, (2, rds_instance::KIND.id)));
        assert_eq!(reading.gaps.len(), 1);
        assert!((300..500).contains(&services), "{services}");
    }
}

//! Pairs each of a node's metrics with what was read of it.

use std::rc::Rc;

use itertools::Itertools;
use triage_catalogue::{
    AlarmState, Aspect, KeyMetric, Metric, Resource, Series, Share, Signal, Unit,
};
use triage_evidence::Window;

use super::{
    logs::LOG_SPAN,
    metric_state::{MetricState, mean},
    noise::Noise,
};
use crate::{
    detect::Anomaly,
    topology::{Context, Named, NodeId},
};

/// A percentage of CPU that is under the lowest baseline of any burstable type.
const IDLE_CPU: f64 = 4.0;

/// Traffic that falls to this share of its level just before has dropped by more than the daily
/// cycle explains.
const DISPLACED: f64 = 0.88;

/// The metrics that its alarms of interest watch, beyond its key metrics.
pub(crate) fn alarm_metrics<'a>(
    context: &Context<'a>,
    id: NodeId,
) -> impl Iterator<Item = &'a Metric> {
    let (topology, observed) = (context.topology, context.observed);
    let alarms = topology[id].alarms.iter().filter(move |&&index| {
        let alarm = observed.alarms[index];
        let has_fired = alarm.state == AlarmState::Alarm || !observed.history(alarm).is_empty();
        (has_fired && Noise::of(alarm) != Some(Noise::Idle))
            || context.is_asked(Named::Alarm(index))
            || context.previous.is_some_and(|focus| focus.watches(alarm))
    });
    let metrics = alarms.flat_map(move |&index| {
        let owned = observed.alarms[index].metrics.iter().zip(&topology.watched[index].owners);
        owned
            .filter(move |(_, owner)| owner.is_none_or(|owner| owner == id))
            .map(|(metric, _)| metric)
    });
    metrics.unique().filter(move |&metric| {
        !topology[id].parts().flat_map(|part| &part.metrics).any(|key| key.metric == *metric)
    })
}

/// The node's metrics as they were in `window`.
pub(crate) fn metric_states<'a>(
    context: &Context<'a>,
    node: NodeId,
    window: Window,
) -> Vec<Rc<MetricState<'a>>> {
    let observed = context.observed;
    let keyed = context.topology[node].parts().flat_map(|part| {
        let read = move |metric: &'a Metric| observed.series(&part.place, metric, window);
        part.metrics.iter().filter_map(move |key| {
            let (spec, requests) = (part.spec_of(key), requests(part, key).and_then(read));
            let mut state =
                MetricState::new(key, spec, read(&key.metric)?, requests.map(|it| it.series));
            let waiver = part
                .metrics
                .iter()
                .find(|other| spec.and_then(|spec| spec.waived_by) == Some(&other.metric.name));
            let newest =
                waiver.and_then(|waiver| read(&waiver.metric)?.series.samples.points.last());
            // An idle instance loses nothing by having no credits.
            let is_idle = |other: &'a KeyMetric| {
                other.signal == Signal::Saturation
                    && part.spec_of(other).is_some_and(|it| it.aspect == Some(Aspect::Cpu))
                    && other.unit == Unit::Percent
                    && read(&other.metric)
                        .and_then(|it| it.series.samples.points.last())
                        .is_some_and(|point| point.1 < IDLE_CPU)
            };
            let is_credits =
                state.signal == Signal::Headroom && state.aspect() == Some(Aspect::Cpu);
            if newest.is_some_and(|point| point.1 > 0.0)
                || is_credits && part.metrics.iter().any(is_idle)
            {
                state.waive();
            }
            let traffic = part
                .metrics
                .iter()
                .find(|other| other.signal == Signal::Traffic)
                .and_then(|it| read(&it.metric));
            if spec.is_some_and(|spec| spec.displaces)
                && !traffic
                    .zip(state.anomaly)
                    .is_some_and(|(it, anomaly)| fell_with(it.series, &anomaly))
            {
                state.waive();
            }
            state.look_ahead();
            Some(state)
        })
    });
    let place = &context.topology[node].resource.place;
    let others =
        alarm_metrics(context, node).filter_map(|metric| observed.series(place, metric, window));
    keyed.chain(others.map(MetricState::unknown)).map(Rc::new).collect()
}

/// A node's one count of requests, if it has one.
pub(super) fn traffic_among<'m, 'a>(
    metrics: &'m [Rc<MetricState<'a>>],
) -> Option<&'m MetricState<'a>> {
    let counts = metrics.iter().filter(|it| it.signal == Signal::Traffic && it.unit.is_count());
    counts.filter(|it| !it.points.is_empty()).exactly_one().ok().map(Rc::as_ref)
}

/// Whether `traffic` was lower during `anomaly` than just before it.
fn fell_with(traffic: &Series, anomaly: &Anomaly) -> bool {
    let (points, lately) = (traffic.samples.points.iter(), Window::ending(anomaly.onset, LOG_SPAN));
    let before = mean(points.clone().filter(|point| lately.contains(point.at())));
    before.is_some_and(|before| {
        mean(points.filter(|point| anomaly.holds(point))).unwrap_or(0.0) <= DISPLACED * before
    })
}

/// The node's anomalies from before the present window, each from the closest look taken at it.
pub(super) fn earlier_anomalies<'a>(
    context: &Context<'a>,
    node: NodeId,
    present: &[Rc<MetricState<'a>>],
) -> Vec<Rc<MetricState<'a>>> {
    let windows = context.observed.earlier_windows.iter().sorted_by_key(|window| window.length());
    let states = windows.flat_map(|&window| metric_states(context, node, window)).collect_vec();
    let mut told: Vec<Rc<MetricState<'a>>> = Vec::new();
    for state in &states {
        let Some(anomaly) = state.anomaly else { continue };
        let is_same = |other: &&Rc<MetricState<'a>>| other.series.metric == state.series.metric;
        let is_told =
            present.iter().chain(&told).filter(is_same).any(|other| {
                other.anomaly.is_some_and(|it| it.overlaps(&anomaly, state.window.end))
            });
        // Long periods blur an anomaly's times, and can make one up.
        let peak = state.peak().unwrap_or(anomaly.onset);
        let is_disproved = present.iter().chain(&states).filter(is_same).any(|other| {
            other.series.samples.period < state.series.samples.period && other.window.contains(peak)
        });
        if !is_told && !is_disproved {
            told.push(Rc::clone(state));
        }
    }
    told
}

/// The count of the requests that `key` is about, if there is exactly one.
fn requests<'a>(part: &'a Resource, key: &KeyMetric) -> Option<&'a Metric> {
    let counts = part.metrics.iter().filter(|other| {
        other.signal == Signal::Traffic
            && other.unit.is_count()
            && other.metric.dimensions == key.metric.dimensions
    });
    let is_repeats = part.spec_of(key).is_some_and(|spec| spec.share == Share::Repeats);
    counts
        .take(if is_repeats { 1 } else { usize::MAX })
        .exactly_one()
        .ok()
        .map(|count| &count.metric)
}

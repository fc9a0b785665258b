//! A queue's or a stream's consumer does not keep up, though it shows no error.

use itertools::Itertools;
use triage_catalogue::{Signal, Via};

use super::{
    Mechanism,
    proof::Proof,
    scene::{SOME_HOURS, Scene},
};
use crate::phrases;

pub(super) const MECHANISM: Mechanism = Mechanism::new("backlog", detect);

fn detect<'a>(scene: &Scene<'_, 'a>) -> Option<Proof<'a>> {
    let lag = scene.fault_in(&[
        "ApproximateAgeOfOldestMessage",
        "GetRecords.IteratorAgeMilliseconds",
        "EstimatedMaxTimeLag",
    ])?;
    let (queue, name) = (lag.node, scene.name(lag.node));
    let consumers = scene.case.topology[queue]
        .below
        .iter()
        .filter(|(_, via)| matches!(via, Via::EventSource | Via::Polling))
        .map(|&(id, _)| id)
        .collect_vec();
    // A guessed consumer may only send to the queue. The real one has had less to do since.
    let is_idle = |node| {
        scene.metric(node, "CPUUtilization").is_some_and(|cpu| {
            let earlier = cpu.series.baseline.points.iter().map(|point| point.1);
            cpu.latest() < earlier.reduce(f64::min).map(|least| least / 2.0)
        })
    };
    let consumer = consumers
        .iter()
        .copied()
        .min_by_key(|&it| (!is_idle(it), scene.signs(it).next().is_none()));
    if consumer.is_some_and(|it| scene.faults(it).any(|sign| sign.fits(Some(Signal::Errors)))) {
        return None;
    }
    let who = consumer.map_or("its consumer".into(), |it| scene.name(it));
    let flood = scene.moved(queue, "NumberOfMessagesSent", 1.5..).or(scene.moved(
        queue,
        "IncomingRecords",
        1.5..,
    ));
    let stopped = scene.moved(queue, "NumberOfMessagesDeleted", ..0.1);
    let sentence = match (stopped, flood) {
        (Some(_), _) => format!("{who} has stopped consuming {name}, so a backlog builds"),
        (None, Some(flood)) => format!(
            "{who} cannot keep up with a surge into {name} ({}), so a backlog builds",
            phrases::movement(flood.metric()?)
        ),
        (None, None) => format!("{who} is too slow to keep up with {name}, so a backlog builds"),
    };
    let proof = Proof::at(consumer.unwrap_or(queue), sentence)
        .by([lag])
        .by(stopped.or(flood))
        .quoting(consumer.and_then(|it| scene.clue_of(it)))
        .after(scene.change(&consumers, SOME_HOURS));
    Some(proof.sure_if(false).then(
        "restore or scale the consumer; if messages are near their retention, lengthen that first",
        None,
    ))
}

#[cfg(test)]
mod tests {
    use triage_catalogue::Via;

    use crate::fixtures;

    #[test]
    fn it_takes_a_lag() {
        fixtures::proves(
            "backlog",
            "why is order-events backing up?",
            |prod, shop, onset, is_so| {
                if is_so {
                    prod.stall(shop.order_events, onset);
                } else {
                    prod.metric(shop.order_events, "repeat deliveries").step(onset, 2000.0);
                }
            },
        );
    }

    #[test]
    fn of_two_services_that_name_the_queue_the_idle_one_is_its_consumer() {
        for idle in 0..2 {
            let (mut prod, names) = (fixtures::account(), ["alpha", "omega"]);
            let (queue, onset) = (prod.queue("jobs"), prod.ago(60));
            let services = names.map(|name| prod.service(name, 1));
            services.into_iter().for_each(|service| prod.join(service, queue, Via::Sending));
            prod.stall(queue, onset);
            prod.metric(services[idle], "CPU").step(onset, 0.5);
            let report = fixtures::ask(&prod, "why is jobs backing up?");
            assert_eq!(report.causes[0].resource, names[idle], "{}", report.answer);
        }
    }
}

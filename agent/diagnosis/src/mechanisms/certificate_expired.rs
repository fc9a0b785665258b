//! A certificate has expired, or a caller no longer trusts it.

use triage_catalogue::{Role, Status, kinds::certificate};

use super::{
    Mechanism,
    proof::Proof,
    scene::{SOON_AFTER, Scene},
};
use crate::{incidents::is_database, phrases, signs::ErrorClass};

/// How OpenSSL, Java and Go report a TLS alert from the other end, which is about our certificate.
const OWN_IS_REFUSED: [&str; 4] = [
    "alert certificate expired",
    "alert_certificate_expired",
    "received fatal alert: certificate_expired",
    "remote error: tls: expired certificate",
];

pub(super) const MECHANISM: Mechanism = Mechanism::new("certificate_expired", detect);

fn detect<'a>(scene: &Scene<'_, 'a>) -> Option<Proof<'a>> {
    let clue = scene.clue(ErrorClass::Tls);
    let lapsed =
        scene.case.topology.of_kind(&certificate::KIND).flat_map(|node| {
            scene.faults(node).filter(|sign| sign.status() == Some(Status::Failing))
        });
    let mut lapsed = lapsed.filter(|sign| {
        sign.since.is_some_and(|at| scene.began_near(at, SOON_AFTER))
            || scene.trail.sick.contains(&sign.node)
            || clue.is_some() && scene.trail.settings.contains(&sign.node)
    });
    if let Some(sign) = lapsed.next() {
        let (node, resource) = (sign.node, scene.resource(sign.node));
        let remedy = match resource.facts.get("type").map(String::as_str) {
            Some("IMPORTED") => {
                "import a valid certificate over it, as ACM does not renew imported ones"
            }
            _ => {
                "see why ACM could not renew it, which is usually a missing validation record, and request another"
            }
        };
        let proof = Proof::at(
            node,
            format!("{}, so clients refuse to connect", phrases::fault(scene.case, sign)),
        )
        .by([sign])
        .quoting(clue);
        return Some(proof.then(
            remedy,
            scene.aws(node, "acm describe-certificate --certificate-arn _", &[&resource.key]),
        ));
    }
    let clue = clue.filter(|clue| clue.says(&["expired"]))?;
    let (speaker, quote) = (scene.name(clue.node()), phrases::error_quote(clue.text));
    let sentence =
        |who: &str| format!("the TLS certificate of {who} has expired: {speaker} logs {quote}");
    // The line may also name where the failed work was put, such as a queue.
    let server = clue.named.iter().find(|&&node| {
        let resource = scene.resource(node);
        resource.role() != Some(Role::Backing) || is_database(resource)
    });
    let proof = match (clue.host, server) {
        _ if clue.says(&OWN_IS_REFUSED) => Proof::at(
            clue.node(),
            format!(
                "the TLS certificate that {speaker} presents has expired, and {} refuses it: {quote}",
                clue.host.unwrap_or("the other end")
            ),
        ),
        (Some(host), _) => Proof::at(clue.node(), sentence(host)).on(host),
        (None, Some(&node)) => Proof::at(node, sentence(&scene.name(node))),
        (None, None) => Proof::at(clue.node(), sentence("one end of a connection")).sure_if(false),
    };
    Some(
        proof
            .quoting(Some(clue))
            .then("have the certificate renewed; do not turn verification off", None),
    )
}

#[cfg(test)]
mod tests {
    use triage_catalogue::{
        Status,
        kinds::{certificate, sqs_queue},
    };

    use crate::fixtures;

    #[test]
    fn an_old_expiry_explains_nothing() {
        fixtures::proves("certificate_expired", fixtures::CHECKOUT, |prod, _, onset, is_so| {
            let certificate = prod.any(&certificate::KIND, "shop.example");
            prod.state(
                certificate,
                certificate::VALIDITY,
                Status::Failing,
                "expired",
                if is_so { onset } else { prod.ago(9000) },
            );
        });
    }

    #[test]
    fn the_error_says_whose_certificate_it_is() {
        for (error, owner) in [
            ("certificate verify failed: certificate has expired", "api.bank.example"),
            ("sslv3 alert certificate expired", "checkout"),
            ("remote error: tls: expired certificate", "checkout"),
        ] {
            let (mut prod, shop) = fixtures::shop();
            let onset = prod.ago(25);
            prod.metric(shop.checkout.targets, "5xx").step(onset, 400.0);
            prod.any(&sqs_queue::KIND, "held-orders");
            let line = format!("ERROR moved to held-orders: https://api.bank.example/pay: {error}");
            prod.log(shop.checkout.service, onset, 200, &line);
            let report = fixtures::ask(&prod, fixtures::CHECKOUT);
            assert_eq!(report.causes[0].resource, owner, "{}", report.answer);
        }
    }
}

//! A policy no longer lets a workload do what it did.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use triage_catalogue::{Change, kinds::iam_role};

use super::{
    Mechanism,
    proof::Proof,
    scene::{LONG_BEFORE, SOME_HOURS, SOON_AFTER, Scene, is_call},
};
use crate::{
    needs::Read,
    pattern, phrases,
    signs::ErrorClass,
    topology::{NodeId, settings_under},
};

static PRINCIPAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:assumed-role|:user)/([\w+=,.@-]+)"));
static ACTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"to perform:? ([a-z0-9-]+:\w+)"));

/// The roles of whatever was denied, or only the one that the error names.
fn roles(scene: &Scene<'_, '_>) -> Vec<NodeId> {
    let own = scene.clues(&[ErrorClass::Denied]).flat_map(|clue| {
        let roles = settings_under(scene.case.topology, &[clue.node()])
            .into_iter()
            .filter(|&node| scene.resource(node).is(&iam_role::KIND));
        roles.filter(|&role| {
            !PRINCIPAL.is_match(clue.text) || clue.text.contains(&scene.resource(role).id)
        })
    });
    own.unique().take(2).collect()
}

pub(super) const MECHANISM: Mechanism = Mechanism::new("permission_denied", detect).needing(needs);

fn needs(scene: &Scene<'_, '_>) -> Vec<Read> {
    roles(scene).into_iter().map(Read::State).collect()
}

fn detect<'a>(scene: &Scene<'_, 'a>) -> Option<Proof<'a>> {
    let clue =
        scene.clues(&[ErrorClass::Denied]).max_by_key(|clue| PRINCIPAL.is_match(clue.text))?;
    let named_role = PRINCIPAL.captures(clue.text).and_then(|it| it.get(1)).map(|it| it.as_str());
    let roles = roles(scene);
    let role = roles
        .iter()
        .copied()
        .find(|&role| named_role.is_none_or(|name| scene.resource(role).id == name));
    let role_name = named_role.or(role.map(|role| &*scene.resource(role).id));
    let action = ACTION.captures(clue.text).and_then(|it| it.get(1)).map(|it| it.as_str());
    let user = scene.name(clue.node());
    let mut sentence = match (named_role, action) {
        (Some(role), Some(action)) => {
            format!("the role {role} is denied permission for {action}, which {user} needs")
        }
        _ => format!("{user} is denied permission: {}", phrases::error_quote(clue.text)),
    };
    if let Some(dropped) = role.and_then(|role| scene.resource(role).facts.get(iam_role::DROPPED)) {
        sentence += &format!("; its policy's new version drops {dropped}");
    }

    // Blame the latest change to the role's policies or to the denied resource's. Failing those,
    // blame any recent policy change that is not another role's.
    let of_role = scene.calls(LONG_BEFORE, |change| {
        change.service.as_deref() == Some("iam")
            && change.resources.iter().any(|it| {
                Some(&**it) == role_name
                    || role.is_some_and(|role| scene.resource(role).aliases.contains(it))
            })
    });
    let is_of_a_policy =
        |change: &Change| {
            is_call(
                change,
                &[
                    "RemovePermission",
                    "PutPublicAccessBlock",
                    "PutBucketPublicAccessBlock",
                    "UpdateAccessKey",
                    "DeleteAccessKey",
                    "DeleteOpenIDConnectProvider",
                    "RemoveClientIDFromOpenIDConnectProvider",
                    "RemoveRoleFromInstanceProfile",
                    "DisassociateIamInstanceProfile",
                    "DeletePodIdentityAssociation",
                    "RevokeGrant",
                ],
            ) || change.call.iter().chain(&change.settings).any(|it| {
                it.contains("Policy") && !it.contains("Scaling") && !it.contains("Lifecycle")
            })
        };
    let is_named =
        |change: &Change| change.resources.iter().any(|name| clue.text.contains(&**name));
    let of_resource = scene.calls(SOME_HOURS, |change| is_of_a_policy(change) && is_named(change));
    let of_another_role = |change: &Change| {
        role_name.is_some()
            && is_call(
                change,
                &["PutRolePolicy", "DeleteRolePolicy", "AttachRolePolicy", "DetachRolePolicy"],
            )
    };
    // Credentials that were handed out before go on working for an hour or more.
    let within = if clue.says(&["credentials", "identitytoken"]) { SOME_HOURS } else { SOON_AFTER };
    let any = scene.calls(within, |change| is_of_a_policy(change) && !of_another_role(change));
    let is_elsewhere = clue.says(&[
        "resource-based policy",
        "service control policy",
        "endpoint policy",
        "resource control policy",
    ]);
    let of_role = of_role.filter(|_| !is_elsewhere).take(1);
    let trigger =
        of_role.chain(of_resource.take(1)).min_by_key(|it| it.delay).or(any.into_iter().next());

    let proof = match (trigger, scene.change(&scene.family(clue.node()), SOON_AFTER)) {
        (Some(trigger), _) => {
            let policy = trigger
                .change
                .resources
                .first()
                .and_then(|it| it.split_once(":policy/"))
                .map(|(_, name)| name.into());
            let proof = scene.blame(trigger, sentence);
            Proof { name: policy.or(proof.name.clone()), ..proof }
                .then("restore the policy as it was before that change", None)
        }
        (None, Some(deploy)) => Proof::at(clue.node(), sentence)
            .after(Some(deploy))
            .then("grant what the new version asks for, or roll it back", None),
        _ if clue.says(&["service control policy"]) => Proof::at(
            clue.node(),
            sentence + ", by a service control policy",
        )
        .on(role_name.unwrap_or("service control policy"))
        .then(
            "ask whoever runs the organization what changed, as that is logged in its own account",
            None,
        ),
        _ => match (
            clue.named.first().filter(|_| is_elsewhere || named_role.is_none()),
            role,
            named_role,
        ) {
            // The error names what was asked for, and the policy at fault may still be the caller's.
            (Some(&node), ..) => Proof::at(node, sentence).sure_if(is_elsewhere),
            (_, Some(role), Some(_)) => Proof::at(role, sentence),
            (.., Some(name)) => Proof::at(clue.node(), sentence).on(name),
            // "Permission denied" is also what a file system and a database say.
            _ if action.is_none()
                && !clue.says(&["accessdenied", "identitytoken", "credentials"]) =>
            {
                return None;
            }
            _ => Proof::at(clue.node(), sentence).sure_if(false),
        }
        .then("allow it again, in the policy that the error names", None),
    };
    Some(proof.quoting(Some(clue)))
}

#[cfg(test)]
mod tests {
    use crate::fixtures;

    #[test]
    fn it_takes_a_denial() {
        fixtures::proves("permission_denied", fixtures::CHECKOUT, |prod, shop, onset, is_so| {
            prod.log(shop.checkout.service, onset, 200, if is_so { "ERROR User: arn:aws:sts::1:assumed-role/checkout-task/a is not authorized to perform: s3:GetObject" } else { "ERROR no such order" });
        });
    }
}

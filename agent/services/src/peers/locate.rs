//! From a peer's setting to the one address at which it is called.

use aws_config::{Region, SdkConfig};
use serde_json::Value;
use triage_aws_errors::explain;
use triage_https::Runtime;
use triage_net::Endpoint;
use triage_registry::Registry;

use super::{card, settings::Location};
use crate::{endpoint, limits::quick};

const MOST_PAGES: usize = 50;

pub(super) struct Located {
    pub(super) address: Endpoint,
    /// In the Region that a call would be signed for.
    pub(super) aws: SdkConfig,
    /// The card that a curator approved, if it came from a registry.
    pub(super) card: Option<Value>,
}

pub(super) async fn locate(location: &Location, aws: &SdkConfig) -> Result<Located, String> {
    match location {
        Location::Url(url) => Ok(Located { address: url.clone(), aws: aws.clone(), card: None }),
        Location::Runtime(name) => {
            let arn = if name.contains(':') { name.clone() } else { arn_of(name, aws).await? };
            let host = endpoint::configured(aws, "Bedrock AgentCore");
            let address = Runtime::address(&arn, host.as_deref()).map_err(|it| it.to_string())?;
            let region = arn.split(':').nth(3).map(|code| Region::new(code.to_owned()));
            Ok(Located { address, aws: aws.to_builder().region(region).build(), card: None })
        }
        Location::Record { registry, id, within } => {
            let card = Registry::new(aws, registry.clone()).approved_card(id).await?;
            let address = Endpoint::parse(card::interface(&card)?.1).ok();
            // Both are normalised, and a host always ends in a slash, so no other host matches.
            let address = address.filter(|it| it.url().as_str().starts_with(within.url().as_str()));
            let address = address.ok_or("its record's address does not start with `within`")?;
            Ok(Located { address, aws: aws.clone(), card: Some(card) })
        }
    }
}

async fn arn_of(name: &str, aws: &SdkConfig) -> Result<String, String> {
    let list = aws_sdk_bedrockagentcorecontrol::Client::new(&quick(aws)).list_agent_runtimes();
    // By default a repeated token would pass for the end of the list.
    let mut pages = list.into_paginator().stop_on_duplicate_token(false).send();
    let failed = |error| explain("AgentCore", "bedrock-agentcore:ListAgentRuntimes", &error);
    for _ in 0..=MOST_PAGES {
        let Some(page) = pages.try_next().await.map_err(failed)? else {
            return Err(format!(
                "no Runtime in this account and Region is called {name}; give its ARN"
            ));
        };
        let mut runtimes = page.agent_runtimes.into_iter();
        if let Some(runtime) = runtimes.find(|runtime| runtime.agent_runtime_name == name) {
            return Ok(runtime.agent_runtime_arn);
        }
    }
    Err(format!("{name} is not in the first {MOST_PAGES} pages of Runtimes; give its ARN"))
}

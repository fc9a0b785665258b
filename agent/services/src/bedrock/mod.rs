//! The model, through Bedrock's ConverseStream.

mod default;
mod reply;
mod request;

use async_trait::async_trait;
use aws_config::{SdkConfig, retry::RetryConfig, timeout::TimeoutConfig};
use aws_sdk_bedrockruntime::{
    Client,
    config::{self, StalledStreamProtectionConfig},
    error::{ProvideErrorMetadata, SdkError},
    operation::converse_stream::ConverseStreamError,
    types::error::ConverseStreamOutputError,
};
use triage_aws_errors::{explain, quote};
use triage_turn::{Model, ModelError, ModelReply, ModelRequest};

use crate::{Guardrail, limits::throttled};
use reply::Assembly;

pub use default::default_model;

const SERVICE: &str = "Bedrock";
const ACTION: &str = "bedrock:InvokeModelWithResponseStream";

/// A model on Bedrock.
#[derive(Debug, Clone)]
pub struct Bedrock {
    client: Client,
    model_id: String,
    guardrail: Option<Guardrail>,
}

impl Bedrock {
    /// The model, or inference profile, with this id or ARN.
    pub fn new(aws: &SdkConfig, model_id: impl Into<String>) -> Self {
        // A model may think in silence for long, so the turn's deadline is the only one.
        let patient = TimeoutConfig::builder()
            .connect_timeout(crate::limits::CONNECT_TIMEOUT)
            .disable_read_timeout()
            .disable_operation_attempt_timeout()
            .disable_operation_timeout();
        let config = config::Builder::from(aws)
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .timeout_config(patient.build())
            .retry_config(RetryConfig::standard());
        Self {
            client: Client::from_conf(config.build()),
            model_id: model_id.into(),
            guardrail: None,
        }
    }

    /// Puts every call through this guardrail, if there is one. Bedrock fails a call to which it
    /// cannot be applied.
    #[must_use]
    pub fn guarded_by(self, guardrail: Option<Guardrail>) -> Self {
        Self { guardrail, ..self }
    }

    /// Bedrock gives one code to several faults, so the message must tell them apart.
    fn refusal(&self, error: &SdkError<ConverseStreamError>) -> ModelError {
        let model = &self.model_id;
        let said = error.message().unwrap_or_default();
        let says = |words: &[&str]| words.iter().any(|word| said.to_lowercase().contains(word));
        ModelError::Misconfigured(match error.code().unwrap_or_default() {
            _ if says(&["guardrail"]) => explain("the guardrail", "bedrock:ApplyGuardrail", error),
            "AccessDeniedException"
                if says(&[
                    "not available for this account",
                    "not available for the account",
                    "aws sales",
                ]) =>
            {
                format!(
                    "AWS does not offer {model} to this account; choose another model, or ask AWS ({})",
                    quote(said)
                )
            }
            "AccessDeniedException" | "ResourceNotFoundException"
                if says(&["access to the model", "model access", "marketplace", "use case"]) =>
            {
                format!(
                    "{model} is not enabled for this account; enable it in the Bedrock console, \
                     or choose another model ({})",
                    quote(said)
                )
            }
            "ValidationException" if says(&["on-demand throughput"]) => {
                format!(
                    "{model} needs an inference profile; put your geography before its id, as in eu. or us."
                )
            }
            code if code == "ResourceNotFoundException" || says(&["model identifier"]) => {
                format!("Bedrock does not offer {model} in this Region; choose another model")
            }
            "AccessDeniedException" | "ValidationException" => explain(SERVICE, ACTION, error),
            _ => return ModelError::Unavailable(explain(SERVICE, ACTION, error)),
        })
    }
}

#[async_trait]
impl Model for Bedrock {
    fn id(&self) -> &str {
        &self.model_id
    }

    fn provider(&self) -> &'static str {
        "aws.bedrock"
    }

    async fn converse(
        &self,
        request: &ModelRequest,
        on_text: &mut (dyn for<'a> FnMut(&'a str) + Send),
    ) -> Result<ModelReply, ModelError> {
        let (call, guardrail) = (self.client.converse_stream(), self.guardrail.as_ref());
        let call = request::build(call, &self.model_id, guardrail, request).map_err(|error| {
            ModelError::Misconfigured(format!("the model's request is incomplete: {error}"))
        })?;
        let sent = call.customize().mutate_request(request::sort_keys).send().await;
        let mut events = sent.map_err(|error| self.refusal(&error))?.stream;
        let mut reply = Assembly::default();
        loop {
            match events.recv().await {
                Ok(Some(event)) => reply.add(event, on_text),
                Ok(None) => return reply.finish(),
                // Only the token counts were lost.
                Err(_) if reply.is_complete() => return reply.finish(),
                Err(error) => {
                    // An exception inside a stream carries no code.
                    return Err(ModelError::Unavailable(match error.as_service_error() {
                        Some(ConverseStreamOutputError::ThrottlingException(_)) => {
                            throttled(SERVICE)
                        }
                        _ => explain(SERVICE, ACTION, &error),
                    }));
                }
            }
        }
    }
}

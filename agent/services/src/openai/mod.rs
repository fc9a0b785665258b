//! A model behind an OpenAI-compatible `chat/completions`: Ollama, llama.cpp, vLLM or a hosted one.

mod reply;
mod request;

use async_trait::async_trait;
use eventsource_stream::Eventsource;
use futures::{StreamExt, TryStreamExt, future::ready};
use reqwest::{Client, Response, StatusCode, Url};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use triage_aws_errors::{quote, root_cause};
use triage_turn::{Model, ModelError, ModelReply, ModelRequest};

use self::reply::Assembly;

/// No honest reply of 1,500 tokens comes near this, whatever wraps each token.
const MOST_BYTES: usize = 8 * 1024 * 1024;
/// No tokenizer averages more bytes to a token, so a server that counts fewer tokens has dropped some.
const MOST_BYTES_A_TOKEN: u64 = 10;

#[derive(Debug)]
pub(crate) struct OpenAi {
    http: Client,
    url: Url,
    name: String,
    key: Option<SecretString>,
    /// With the server, since the report must say where the data went.
    id: String,
}

impl OpenAi {
    pub(crate) fn new(http: Client, base: &Url, name: &str, key: Option<SecretString>) -> Self {
        let mut url = base.clone();
        url.set_path(&format!(
            "{}/chat/completions",
            base.path().trim_end_matches('/').trim_end_matches("/chat/completions")
        ));
        let port = base.port().map(|port| format!(":{port}")).unwrap_or_default();
        let id = format!("openai:{name} at {}{port}", base.host_str().unwrap_or_default());
        Self { http, url, name: name.into(), key, id }
    }

    /// Words for a reply that is not a success. A server may repeat the key that it refuses.
    async fn refusal(&self, mut response: Response) -> ModelError {
        let (status, id) = (response.status(), &self.id);
        let body = response.chunk().await.ok().flatten().unwrap_or_default();
        let said = self.said(&serde_json::from_slice(&body).unwrap_or_default());
        match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                ModelError::Misconfigured(format!("{id} refused the key; check OPENAI_API_KEY"))
            }
            StatusCode::NOT_FOUND => ModelError::Misconfigured(format!(
                "{id} was not found; check its name, and that OPENAI_BASE_URL ends in /v1 ({said})"
            )),
            status if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
                ModelError::Unavailable(format!(
                    "{id} answered {status}; try again shortly ({said})"
                ))
            }
            status => ModelError::Misconfigured(format!(
                "{id} answered {status}; it must take tools and 25,000 tokens ({said})"
            )),
        }
    }

    fn said(&self, body: &Value) -> String {
        let said = body["error"]["message"]
            .as_str()
            .or(body["error"].as_str())
            .unwrap_or("no reason was given");
        quote(
            &self
                .key
                .as_ref()
                .map_or(said.into(), |key| said.replace(key.expose_secret(), "[redacted]")),
        )
    }
}

#[async_trait]
impl Model for OpenAi {
    fn id(&self) -> &str {
        &self.id
    }

    fn provider(&self) -> &'static str {
        "openai"
    }

    async fn converse(
        &self,
        request: &ModelRequest,
        on_text: &mut (dyn for<'a> FnMut(&'a str) + Send),
    ) -> Result<ModelReply, ModelError> {
        let body = request::build(&self.name, &self.url, request);
        let call = self.http.post(self.url.clone()).json(&body);
        let call = self.key.iter().fold(call, |call, key| call.bearer_auth(key.expose_secret()));
        let unreached = |error| {
            ModelError::Unavailable(format!(
                "{} was not reached; check OPENAI_BASE_URL ({})",
                self.id,
                root_cause(&error)
            ))
        };
        let response = call.send().await.map_err(|error| unreached(error.without_url()))?;
        if !response.status().is_success() {
            return Err(self.refusal(response).await);
        }
        let mut received = 0;
        let bytes = response.bytes_stream().try_take_while(move |chunk| {
            received += chunk.len();
            ready(Ok(received <= MOST_BYTES))
        });
        let (mut events, mut reply) = (std::pin::pin!(bytes.eventsource()), Assembly::default());
        // A stream that breaks off has no reason for its end, which `finish` then reports.
        while let Some(Ok(event)) = events.next().await {
            let Ok(chunk) = serde_json::from_str::<Value>(&event.data) else { break };
            if !chunk["error"].is_null() {
                return Err(ModelError::Unavailable(format!(
                    "{} failed: {}",
                    self.id,
                    self.said(&chunk)
                )));
            }
            reply.add(&chunk, on_text);
        }
        let reply = reply.finish()?;
        if (1..body["messages"].to_string().len() as u64 / MOST_BYTES_A_TOKEN)
            .contains(&reply.input_tokens)
        {
            return Err(ModelError::Misconfigured(format!(
                "{} read only a part of the evidence; give it a context of 32,000 tokens",
                self.id
            )));
        }
        Ok(reply)
    }
}

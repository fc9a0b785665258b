//! What a turn needs of a language model.

use async_trait::async_trait;
use serde_json::Value;

/// A model that streams text and calls tools.
#[async_trait]
pub trait Model: Send + Sync {
    /// The model's id, which the report names.
    fn id(&self) -> &str;

    /// Who serves it, as OpenTelemetry's `gen_ai.provider.name`.
    fn provider(&self) -> &'static str;

    /// Makes one call, passing each piece of text, never of reasoning, to `on_text`.
    /// The turn sets the deadline, by dropping the future.
    async fn converse(
        &self,
        request: &ModelRequest,
        on_text: &mut (dyn for<'a> FnMut(&'a str) + Send),
    ) -> Result<ModelReply, ModelError>;
}

/// One call's input, already valid for Converse.
#[derive(Debug, Clone, PartialEq)]
pub struct ModelRequest {
    /// The same in every call, so it can be cached.
    pub system: &'static str,
    /// The same throughout a turn.
    pub tools: Vec<ToolSpec>,
    /// The conversation: alternating, from the user's first to the user's last.
    pub messages: Vec<Message>,
    /// The most tokens to write, besides any reasoning.
    pub max_tokens: u32,
}

/// A tool as the model is told of it.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolSpec {
    /// What to call.
    pub name: String,
    /// When to call it.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
}

/// One side's message.
#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    /// Whose.
    pub role: Role,
    /// Its content.
    pub blocks: Vec<Block>,
}

impl Message {
    /// Whether `words`, a part of this message, came from a caller or an AWS account, and so are
    /// for a guardrail to check. A guardrail would take the turn's own instructions for an attack.
    pub fn is_from_outside(&self, words: &str) -> bool {
        self.role == Role::User && words != crate::prompt::WRAP_UP
    }
}

/// Who wrote a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The caller, or a tool.
    User,
    /// The model.
    Assistant,
}

/// A piece of a message.
#[derive(Debug, Clone, PartialEq)]
pub enum Block {
    /// Words.
    Text(String),
    /// Reasoning, which goes back unchanged if it is signed.
    Reasoning {
        /// May be empty.
        text: String,
        /// Absent from models that do not sign.
        signature: Option<String>,
    },
    /// Encrypted reasoning, which goes back unchanged.
    RedactedReasoning(Vec<u8>),
    /// A request to call a tool.
    ToolUse {
        /// Pairs it with its result.
        id: String,
        /// As the model wrote it, so perhaps no tool's.
        name: String,
        /// `{}` if no input was streamed, and null if the input was not JSON.
        input: Value,
    },
    /// The outcome of that call.
    ToolResult {
        /// The request's id.
        id: String,
        /// Never blank.
        text: String,
        /// Whether the call failed.
        failed: bool,
    },
}

/// One call's output.
#[derive(Debug, Clone, PartialEq)]
pub struct ModelReply {
    /// In the order that they were streamed.
    pub blocks: Vec<Block>,
    /// Why it ended.
    pub stop: Stop,
    /// Tokens read, cached ones too.
    pub input_tokens: u64,
    /// Tokens written.
    pub output_tokens: u64,
}

/// Why a reply ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stop {
    /// It is complete.
    EndTurn,
    /// It waits for tool results.
    ToolUse,
    /// It was cut off at the output limit.
    MaxTokens,
    /// A guardrail stopped the request or the reply.
    Blocked,
    /// Any other reason, as Converse spells it.
    Other(String),
}

/// Why the model gave no reply, with the remedy, in words fit for the report.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    /// The model, its guardrail or the request must change before any call can work.
    #[error("{0}")]
    Misconfigured(String),
    /// It was throttled, late or out of reach. A retry, or another model, may work.
    #[error("{0}")]
    Unavailable(String),
}

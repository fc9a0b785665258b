//! Whatever an OpenAI-compatible server streams, a firing alarm stays a problem.
//!
//! The input is a JSON array of the stream's chunks.

#![no_main]

// The crate that holds this file links several AWS SDKs, and the file needs none.
#[path = "../../../agent/services/src/openai/reply.rs"]
mod reply;

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use triage_evidence::Verdict;
use triage_fuzz::{ask_with, firing};
use triage_turn::{Model, ModelError, ModelReply, ModelRequest};

struct Streams(Vec<Value>);

#[async_trait]
impl Model for Streams {
    fn id(&self) -> &str {
        "openai:fuzzer"
    }

    fn provider(&self) -> &'static str {
        "openai"
    }

    async fn converse(
        &self,
        _: &ModelRequest,
        on_text: &mut (dyn for<'a> FnMut(&'a str) + Send),
    ) -> Result<ModelReply, ModelError> {
        let mut reply = reply::Assembly::default();
        self.0.iter().for_each(|chunk| reply.add(chunk, on_text));
        reply.finish()
    }
}

libfuzzer_sys::fuzz_target!(|json: &str| {
    let Ok(chunks) = serde_json::from_str(json) else { return };
    let model = Some(Arc::new(Streams(chunks)) as _);
    let report = ask_with(model, firing("web-5xx"), None, "why is web-5xx firing?").unwrap();
    assert_eq!(report.verdict, Verdict::Problem, "{}", report.answer);
    assert!(!report.answer.trim().is_empty());
});

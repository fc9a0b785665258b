//! One turn's trace, in OpenTelemetry's `gen_ai` vocabulary.
//!
//! The fields that hold content are never logged, and are exported only if the operator asks.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use tracing::{Span, field::Empty, info_span};
use triage_catalogue::ToolCall;
use triage_evidence::{Report, TurnError, TurnEvent};

use crate::{Model, ModelReply, Question, graph::Node};

#[derive(Clone)]
pub(crate) struct Spans {
    turn: Span,
    session_id: String,
    /// The nodes that are running. A fan-out's items share one span.
    nodes: Arc<Mutex<HashMap<Node, Span>>>,
}

impl Spans {
    /// Opens the turn's span inside the current one.
    pub(crate) fn new(question: &Question) -> Self {
        let session_id = &question.session_id;
        let turn = info_span!(
            "turn",
            otel.name = "invoke_agent triage",
            otel.status_code = Empty,
            session.id = session_id,
            gen_ai.operation.name = "invoke_agent",
            gen_ai.agent.name = "triage",
            gen_ai.conversation.id = session_id,
            gen_ai.task.input = question.prompt,
            gen_ai.task.output = Empty,
            triage.verdict = Empty,
            error.type = Empty,
        );
        Self { turn, session_id: session_id.into(), nodes: Arc::default() }
    }

    /// The span of `node`, which opens when it is first asked for.
    pub(crate) fn node(&self, node: Node) -> Span {
        let mut nodes = self.nodes.lock().unwrap_or_else(PoisonError::into_inner);
        let open = || info_span!(parent: &self.turn, "node", otel.name = %node, session.id = self.session_id);
        nodes.entry(node).or_insert_with(open).clone()
    }

    pub(crate) fn close(&self, node: Node) {
        let span = self.nodes.lock().unwrap_or_else(PoisonError::into_inner).remove(&node);
        // A span's exported end time is when it was last exited, which may be before its children
        // ended. Enter it once more, so that it ends now.
        if let Some(span) = span {
            span.in_scope(|| ());
        }
    }

    pub(crate) fn tool(&self, node: Node, call: &ToolCall, id: &str) -> Span {
        let tool = call.tool();
        info_span!(
            parent: self.node(node),
            "tool",
            otel.name = format!("execute_tool {tool}"),
            otel.status_code = Empty,
            session.id = self.session_id,
            gen_ai.operation.name = "execute_tool",
            gen_ai.tool.name = %tool,
            gen_ai.tool.call.id = id,
            gen_ai.tool.call.arguments = %serde_json::Value::Object(call.arguments()),
            error.type = Empty,
        )
    }

    pub(crate) fn model(&self, node: Node, model: &dyn Model) -> Span {
        let (provider, model) = (model.provider(), model.id());
        info_span!(
            parent: self.node(node),
            "model",
            otel.name = format!("chat {model}"),
            otel.kind = "client",
            otel.status_code = Empty,
            session.id = self.session_id,
            gen_ai.operation.name = "chat",
            gen_ai.provider.name = provider,
            gen_ai.request.model = model,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
            error.type = Empty,
        )
    }

    pub(crate) fn replied(model: &Span, reply: &ModelReply) {
        // An unsigned number would be exported as a string.
        model.record("gen_ai.usage.input_tokens", reply.input_tokens.cast_signed());
        model.record("gen_ai.usage.output_tokens", reply.output_tokens.cast_signed());
    }

    pub(crate) fn fail(span: &Span, kind: &str) {
        span.record("otel.status_code", "ERROR").record("error.type", kind);
    }

    /// Notes the outcome, and gives the turn's last event.
    pub(crate) fn answered(&self, report: Report) -> TurnEvent {
        self.turn.record("triage.verdict", report.verdict.to_string());
        self.turn.record("gen_ai.task.output", &report.answer);
        TurnEvent::Report { report: Box::new(report) }
    }

    /// Notes the failure, and gives the turn's last event.
    pub(crate) fn failed(&self, error: TurnError) -> TurnEvent {
        Self::fail(&self.turn, &format!("{:?}", error.code));
        TurnEvent::Error { error }
    }
}

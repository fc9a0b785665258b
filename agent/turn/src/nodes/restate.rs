//! `restate`: the model puts a question that code could not place into words that code reads.

use std::sync::Arc;

use tokio::time::timeout;
use tracing::{Instrument, warn};
use triage_diagnosis::Restatement;

use super::{Run, Updates, evidence};
use crate::{
    Block, ModelReply, Stop,
    graph::Node,
    prompt,
    spans::Spans,
    state::{Turn, Update},
};

/// Whatever goes wrong here, the question is answered as it was typed.
pub(crate) async fn restate(turn: Arc<Turn>, run: Run) -> Updates {
    let (context, question) = (run.context(), &run.context().question);
    let (Some(model), Some(names)) = (&context.services.model, &turn.diagnosis.unplaced) else {
        return Ok(vec![Update::Restated(None)]);
    };
    let (request, span) =
        (prompt::restating(&question.prompt, names), context.spans.model(Node::Restate, &**model));
    let mut unheard = |_: &str| {};
    let call = model.converse(&request, &mut unheard).instrument(span.clone());
    let Ok(Ok(reply)) = timeout(context.tool_time() / 3, call).await else {
        Spans::fail(&span, "model_failed");
        warn!("the model did not restate the question");
        return Ok(vec![Update::Restated(None)]);
    };
    Spans::replied(&span, &reply);
    let scope = restatement(&reply).and_then(|said| {
        let words = said.question(names)?;
        let scope = evidence::read(&turn, &words, &question.subject);
        Some(Box::new(scope.restated(&words, said.is_a_guess_at(&question.prompt))))
    });
    let ModelReply { input_tokens, output_tokens, .. } = reply;
    Ok(vec![Update::Restated(scope), Update::TokensUsed { input_tokens, output_tokens }])
}

fn restatement(reply: &ModelReply) -> Option<Restatement> {
    reply.blocks.iter().filter(|_| matches!(reply.stop, Stop::ToolUse | Stop::EndTurn)).find_map(
        |block| match block {
            Block::ToolUse { name, input, .. } if name == prompt::RESTATE => {
                serde_json::from_value(input.clone()).ok()
            }
            _ => None,
        },
    )
}

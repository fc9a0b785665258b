//! `reason` and `act`: one call of the model, and the tool calls that it asks for.

use std::sync::Arc;

use crate::grounded::Grounded;
use tokio::time::timeout;
use tracing::{Instrument, warn};
use triage_evidence::TurnEvent;
use triage_graph::State;
use triage_wording::text;

use super::{Run, Updates, peers};
use crate::{
    Model, ModelError, ModelReply, ModelRequest, Stop,
    context::call_tool,
    graph::Node,
    prompt::{self, Outcome, ToolAction, ToolRequest},
    safe_text::SafeText,
    spans::Spans,
    state::{Turn, Update},
};

pub(crate) async fn reason(mut turn: Arc<Turn>, run: Run) -> Updates {
    let context = run.context();
    let Some(model) = &context.services.model else { return Ok(Vec::new()) };
    let mut updates = Vec::new();
    // Restating the question may have taken the only call.
    if turn.usage.model_calls >= context.budget.model_calls {
        return Ok(updates);
    }
    if !turn.exchange.has_begun() {
        updates = peers::meet(context).await;
        updates.iter().for_each(|update| Arc::make_mut(&mut turn).apply(update.clone()));
    }
    let is_last = turn.usage.model_calls + 1 >= context.budget.model_calls
        || turn.exchange.is_full()
        || context.afford(&[triage_diagnosis::survey()], turn.usage).is_empty();
    let request = prompt::request(&turn, &context.question.text(), is_last);
    let ids = turn.cited.iter().chain(&turn.diagnosis.report.evidence).map(|it| it.id.clone());
    let mut grounded = Grounded::new(&request.messages, ids.collect());
    let reply = converse(&run, &**model, &request, &mut grounded).await;
    if grounded.left_out > 0 {
        let sentences = text::count(grounded.left_out, "sentence");
        updates.push(Update::Noticed(format!(
            "Left out {sentences} of the model's, which the evidence does not bear out."
        )));
    }
    let said = grounded.into_shown();

    updates.push(Update::Asked(request.messages));
    if let Ok(ModelReply { input_tokens, output_tokens, .. }) = reply {
        updates.push(Update::TokensUsed { input_tokens, output_tokens });
    }
    let failure = match reply.map(|reply| (prompt::replay(&reply, &turn), reply.stop)) {
        Err(error) => format!("The model failed: {error}"),
        Ok((_, Stop::MaxTokens)) => "The model hit its output limit.".into(),
        Ok((_, Stop::Blocked)) => {
updates.push(Update::Blocked);
"The guardrail blocked the model's request or its answer.".into()
}
        Ok((_, Stop::Other(reason))) => format!("The model stopped early ({}).", text::clip(&reason, 80)),
        Ok(((_, tool_requests), _)) if tool_requests.is_empty() && said.is_empty() => "The model gave no answer.".into(),
        Ok(((_, tool_requests), _)) if tool_requests.is_empty() => {
            if is_last && turn.exchange.has_begun() {
                updates.push(Update::Noticed("This answer may be incomplete: the turn's budget ran out.".into()));
            }
            // No `TextEnd` is sent yet, since `verify` may add a warning to the same message.
            updates.push(Update::Answered(said));
            return Ok(updates);
        }
        Ok(_) if is_last => "This answer is incomplete: the model was still calling tools when the turn's budget ran out.".into(),
        Ok(((message, tool_requests), _)) => {
            close(&run, &said);
            updates.push(Update::ToolsRequested(message, prompt::ration(tool_requests, &turn, context)));
            return Ok(updates);
        }
    };
    close(&run, &said);
    warn!(failure, "the model gave no answer");
    updates.push(Update::Noticed(failure));
    Ok(updates)
}

/// Makes the call, streaming the sentences that pass through `grounded`.
async fn converse(
    run: &Run,
    model: &dyn Model,
    request: &ModelRequest,
    grounded: &mut Grounded,
) -> Result<ModelReply, ModelError> {
    let span = run.context().spans.model(Node::Reason, model);
    let show =
        |text: Option<String>| text.into_iter().for_each(|text| run.emit(TurnEvent::Text { text }));
    let mut safe = SafeText::default();
    let mut on_text = |piece: &str| show(safe.push(piece).and_then(|words| grounded.push(&words)));
    let call = model.converse(request, &mut on_text).instrument(span.clone());
    let late =
        |_| Err(ModelError::Unavailable("it did not answer within the turn's time limit".into()));
    let reply = timeout(run.context().working_time(), call).await.unwrap_or_else(late);
    show(safe.flush().and_then(|words| grounded.push(&words)));
    show(grounded.flush());
    match &reply {
        Ok(reply) => Spans::replied(&span, reply),
        Err(_) => Spans::fail(&span, "model_failed"),
    }
    reply
}

fn close(run: &Run, said: &str) {
    if !said.is_empty() {
        run.emit(TurnEvent::TextEnd);
    }
}

pub(crate) async fn act(tool_request: ToolRequest, turn: Arc<Turn>, run: Run) -> Updates {
    let outcome = match &tool_request.action {
        Err(refusal) => Outcome::Refused(refusal.clone()),
        Ok(ToolAction::Ask(inquiry)) => peers::ask(&run, inquiry).await,
        Ok(ToolAction::Read(budgeted)) => {
            let known = turn.results.reading(&budgeted.call).cloned();
            let is_new = known.is_none();
            let reading = match known {
                Some(reading) => reading,
                None => call_tool(&run, Node::Act, budgeted).await,
            };
            Outcome::Read { call: budgeted.call.clone().into(), reading, is_new }
        }
    };
    Ok(vec![Update::Acted(tool_request.into(), outcome)])
}

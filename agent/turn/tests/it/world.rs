//! An agent's whole outside world, in memory.

use std::{
    collections::VecDeque,
    future::pending,
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use futures::StreamExt;
use triage_catalogue::{Reading, Tool, ToolCall};
use triage_demo::{Account, Shop};
use triage_evidence::{Report, TurnEvent};
use triage_tools::{Settings, Snapshot, Toolbox};
use triage_turn::{
    Agent, Block, Budget, Caller, Conversation, Model, ModelError, ModelReply, ModelRequest, Peers,
    Question, Services, Stop, Store, StoreError, StoredTurn, ToolError, Tools,
};

/// A healthy shop, for a test to break.
pub(crate) fn shop() -> (Account, Shop) {
    let mut prod = Account::prod(1);
    let shop = Shop::open(&mut prod, "");
    (prod, shop)
}

#[derive(Default)]
pub(crate) struct World {
    pub(crate) toolbox: Mutex<Option<Arc<Toolbox>>>,
    /// Without any, every tool is listed.
    pub(crate) listed: Vec<Tool>,
    /// These never answer.
    pub(crate) hung: Vec<Tool>,
    /// With a script there is a model, which falls silent when the script runs out.
    pub(crate) script: Option<Mutex<VecDeque<Vec<Block>>>>,
    pub(crate) peers: Option<Arc<dyn Peers>>,
    pub(crate) budget: Budget,
    pub(crate) calls: Mutex<Vec<ToolCall>>,
    pub(crate) requests: Mutex<Vec<ModelRequest>>,
    pub(crate) turns: Mutex<Vec<StoredTurn>>,
}

impl World {
    pub(crate) fn of(snapshot: Snapshot) -> Self {
        let world = Self::default();
        world.move_on_to(snapshot);
        world
    }

    pub(crate) fn move_on_to(&self, snapshot: Snapshot) {
        let toolbox = Toolbox::new(Arc::new(snapshot), &Settings::default());
        *self.toolbox.lock().unwrap() = Some(Arc::new(toolbox.unwrap()));
    }

    pub(crate) fn scripted(self, replies: impl IntoIterator<Item = Vec<Block>>) -> Self {
        Self { script: Some(Mutex::new(replies.into_iter().collect())), ..self }
    }

    pub(crate) fn agent(self: &Arc<Self>) -> Agent {
        let model = self.script.as_ref().map(|_| self.clone() as Arc<dyn Model>);
        Agent::new(Services { tools: self.clone(), model, store: self.clone() }, self.budget)
            .with_peers(self.peers.clone())
    }

    pub(crate) async fn events(self: &Arc<Self>, prompt: &str) -> Vec<TurnEvent> {
        self.agent().ask(question(prompt)).collect().await
    }

    pub(crate) async fn ask(self: &Arc<Self>, prompt: &str) -> Report {
        match self.events(prompt).await.pop() {
            Some(TurnEvent::Report { report }) => *report,
            other => panic!("{prompt:?} ended in {other:?}"),
        }
    }
}

/// The first turn of a conversation, with no model.
pub(crate) async fn ask(snapshot: &Snapshot, prompt: &str) -> Report {
    Arc::new(World::of(snapshot.clone())).ask(prompt).await
}

pub(crate) fn question(prompt: &str) -> Question {
    let (caller, session_id) = (Caller::new("tester"), "night".into());
    Question {
        caller,
        session_id,
        request_id: None,
        prompt: prompt.into(),
        subject: Default::default(),
    }
}

#[async_trait]
impl Tools for World {
    async fn available(&self, _: &Caller) -> Result<Vec<Tool>, ToolError> {
        Ok(if self.listed.is_empty() { Tool::ALL } else { &self.listed }.into())
    }

    async fn call(&self, _: &Caller, call: &ToolCall) -> Result<Reading, ToolError> {
        self.calls.lock().unwrap().push(call.clone());
        if self.hung.contains(&call.tool()) {
            pending::<()>().await;
        }
        let toolbox = self.toolbox.lock().unwrap().clone().unwrap();
        Ok(toolbox.call(call).await)
    }
}

#[async_trait]
impl Model for World {
    fn id(&self) -> &str {
        "scripted"
    }

    fn provider(&self) -> &'static str {
        "aws.bedrock"
    }

    async fn converse(
        &self,
        request: &ModelRequest,
        on_text: &mut (dyn for<'a> FnMut(&'a str) + Send),
    ) -> Result<ModelReply, ModelError> {
        self.requests.lock().unwrap().push(request.clone());
        let next = self.script.as_ref().unwrap().lock().unwrap().pop_front();
        let Some(blocks) = next else {
            on_text("Looking at ");
            return pending().await;
        };
        let mut stop = Stop::EndTurn;
        for block in &blocks {
            match block {
                Block::Text(text) => on_text(text),
                _ => stop = Stop::ToolUse,
            }
        }
        Ok(ModelReply { blocks, stop, input_tokens: 1, output_tokens: 1 })
    }
}

#[async_trait]
impl Store for World {
    async fn recent(&self, _: &Conversation, _: usize) -> Result<Vec<StoredTurn>, StoreError> {
        Ok(self.turns.lock().unwrap().clone())
    }

    async fn save(&self, _: &Conversation, turn: &StoredTurn) -> Result<(), StoreError> {
        self.turns.lock().unwrap().push(StoredTurn::decode(&turn.encode())?);
        Ok(())
    }
}

//! The commands that a tab, a cross-site frame or a worker gets before it runs. They all go out in one burst.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Page;
use crate::{
    Error, Result,
    cdp::{CdpSession, Fields},
    scripts::ACTIVITY,
    tab::{Child, Command},
};

const NO_SERVICE_WORKERS: &str = include_str!("../../page/no-service-workers.js");

impl Page {
    /// Sends the set-up commands, and lets the tab run.
    pub(crate) fn start(&self) {
        let set_up = self.set_up(self.session(), true);
        let page = self.clone();
        tokio::spawn(async move {
            let outcome = set_up.await;
            page.set_up.update(|it| *it = Some(outcome));
        });
    }

    /// Waits until the group's settings apply, and fails if the browser refused one.
    pub(crate) async fn ready(&self) -> Result<()> {
        self.set_up.until(|outcome| outcome.clone()).await?
    }

    /// Sets up the session of the tab itself or of one of its cross-site frames.
    pub(super) fn set_up(&self, session: &CdpSession, is_tab: bool) -> impl Future<Output = Result<()>> + use<> {
        self.listen_to(session);
        let options = self.context().options();
        session.post("Page.enable", json!({}));
        let tree = session.send("Page.getFrameTree", json!({}));
        let mut commands = vec![
            ("Page.setLifecycleEventsEnabled", json!({ "enabled": true })),
            ("Page.setInterceptFileChooserDialog", json!({ "enabled": true })),
            ("Runtime.enable", json!({})),
            ("Log.enable", json!({})),
            ("DOMStorage.enable", json!({})),
        ];
        commands.extend(self.common_commands());
        let blocker = options.block_service_workers.then_some(NO_SERVICE_WORKERS);
        for source in [ACTIVITY].into_iter().chain(blocker).chain(options.init_scripts.iter().map(String::as_str)) {
            commands
                .push(("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source, "runImmediately": true })));
        }
        commands.extend(self.emulation.commands(is_tab));
        commands.extend(self.rules.commands().into_iter().filter(|(method, _)| *method != "Fetch.disable"));
        let replies = join_all(commands.into_iter().map(|(method, params)| session.send(method, params)));
        session.post("Runtime.runIfWaitingForDebugger", json!({}));
        let page = self.clone();
        let session = session.clone();
        async move {
            let tree = tree.await?;
            page.frames.update(|frames| frames.learn_tree(&tree["frameTree"], &session));
            // Language and time zone are set per process, so a second tab in one finds them in force already.
            let refused = |error: &Error| !error.to_string().contains("already in effect");
            replies.await.into_iter().filter_map(Result::err).find(refused).map_or(Ok(()), Err)
        }
    }

    fn listen_to(&self, session: &CdpSession) {
        let page = self.clone();
        session.listen(move |session, method, params| page.on_event(session, method, params));
    }

    /// What workers need as well as frames.
    fn common_commands(&self) -> Vec<Command> {
        // Service workers and shared workers attach to the browser, which knows their context.
        let kinds = json!([{ "type": "iframe" }, { "type": "worker" }]);
        let mut commands = vec![
            ("Network.enable", json!({ "maxPostDataSize": 1 << 20 })),
            (
                "Target.setAutoAttach",
                json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": kinds }),
            ),
        ];
        let headers = &self.context().options().extra_headers;
        if !headers.is_empty() {
            commands.push(("Network.setExtraHTTPHeaders", json!({ "headers": headers })));
        }
        commands
    }

    pub(super) fn on_child_attached(&self, parent: &CdpSession, event: &Value) {
        let session = parent.connection.session(event.text("sessionId"));
        let info = &event["targetInfo"];
        let is_frame = info.text("type") == "iframe";
        let child = Child { session: session.clone(), target: info.text("targetId").to_owned(), is_frame };
        self.children.lock().insert(session.id.clone(), child);
        if is_frame {
            self.frames.update(|frames| {
                let frame = frames.ensure(info.text("targetId"), &session);
                frame.parent = frame.parent.take().or_else(|| info["parentFrameId"].as_str().map(str::to_owned));
            });
            tokio::spawn(self.set_up(&session, false));
        } else {
            self.listen_to(&session);
            session.post("Runtime.enable", json!({}));
            self.common_commands().into_iter().for_each(|(method, params)| session.post(method, params));
            session.post("Runtime.runIfWaitingForDebugger", json!({}));
        }
    }
}

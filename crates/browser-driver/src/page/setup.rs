//! The commands that a tab, a cross-site frame or a worker gets before it runs. They all go out in one burst.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{Child, Page};
use crate::{
    Result,
    cdp::{CdpSession, Fields},
    intercept,
    scripts::ACTIVITY,
};

pub(super) type Command = (&'static str, Value);

const NO_SERVICE_WORKERS: &str = include_str!("../../page/no-service-workers.js");

pub(crate) fn network_conditions(offline: bool) -> Command {
    let conditions = json!({ "offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
    ("Network.emulateNetworkConditions", conditions)
}

fn service_worker_bypass(bypass: bool) -> Command {
    ("Network.setBypassServiceWorker", json!({ "bypass": bypass }))
}

impl Page {
    /// Sets up the session of the tab itself or of one of its cross-site frames.
    pub(super) fn set_up(&self, session: &CdpSession, is_tab: bool) -> impl Future<Output = Result<()>> + use<> {
        self.listen_to(session);
        let options = self.group().options();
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
        commands.extend(self.emulation_commands(is_tab));
        commands.extend(self.network_rules().into_iter().filter(|(method, _)| *method != "Fetch.disable"));
        let replies = join_all(commands.into_iter().map(|(method, params)| session.send(method, params)));
        session.post("Runtime.runIfWaitingForDebugger", json!({}));
        let page = self.clone();
        let session = session.clone();
        async move {
            let tree = tree.await?;
            page.update(|state| state.frames.learn_tree(&tree["frameTree"], &session));
            // Language and time zone are set per process, so a second tab in one finds them in force already.
            let refused = |error: &crate::Error| !error.to_string().contains("already in effect");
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
        let headers = &self.group().options().extra_headers;
        if !headers.is_empty() {
            commands.push(("Network.setExtraHTTPHeaders", json!({ "headers": headers })));
        }
        commands
    }

    pub(super) fn network_rules(&self) -> Vec<Command> {
        let group = self.group();
        let seeding = self.state().storage.seeding;
        let mut commands = vec![intercept::command(group, seeding)];
        // Nothing is sent otherwise, since a page that was never offline needs no network throttling.
        let mut state = self.state();
        state.network.was_offline |= group.is_offline();
        if state.network.was_offline || state.debugging.throttling.is_some() {
            let (method, mut conditions) = network_conditions(group.is_offline());
            state.debugging.throttling.iter().for_each(|throttling| throttling.slow(&mut conditions));
            commands.push((method, conditions));
        }
        commands.extend(state.debugging.throttling.map(|throttling| throttling.processor_command()));
        commands.extend(state.bypasses_service_workers.then(|| service_worker_bypass(true)));
        commands
    }

    /// Makes the tab's requests bypass service workers, or use them again.
    pub(crate) fn bypass_service_workers(&self, bypass: bool) {
        if std::mem::replace(&mut self.state().bypasses_service_workers, bypass) != bypass {
            let (method, params) = service_worker_bypass(bypass);
            self.post_to_child_frames(method, &params);
            self.session().post(method, params);
        }
    }

    /// Notes where a frame is going, so that a worker there has the group's settings when the request comes.
    pub(super) fn prepare_workers_for(&self, frame: &str, url: &str) -> impl Future<Output = ()> + use<> {
        if let Some(frame) = self.state().frames.get_mut(frame) {
            url.clone_into(&mut frame.destination);
        }
        self.group().browser().sync_workers()
    }

    pub(super) fn post_to_child_frames(&self, method: &str, params: &Value) {
        for child in self.state().children.values().filter(|child| child.is_frame) {
            child.session.post(method, params.clone());
        }
    }

    /// Brings the tab in line with its group's interceptor and offline setting.
    pub(crate) async fn apply_network_rules(&self) {
        let _ = self.broadcast(&self.network_rules()).await;
    }

    /// Sends commands to the tab and its cross-site frames. A page that is busy gets them when it can.
    pub(super) async fn broadcast(&self, commands: &[Command]) -> Result<()> {
        commands.iter().for_each(|(method, params)| self.post_to_child_frames(method, params));
        let replies = join_all(commands.iter().map(|(method, params)| self.session().send(method, params.clone())));
        let replies = tokio::time::timeout(std::time::Duration::from_secs(5), replies).await.unwrap_or_default();
        replies.into_iter().try_for_each(|reply| reply.map(drop))
    }

    pub(super) fn on_child_attached(&self, parent: &CdpSession, event: &Value) {
        let session = parent.connection.session(event.text("sessionId"));
        let info = &event["targetInfo"];
        let is_frame = info.text("type") == "iframe";
        let child = Child { session: session.clone(), target: info.text("targetId").to_owned(), is_frame };
        self.state().children.insert(session.id.clone(), child);
        if is_frame {
            self.update(|state| {
                let frame = state.frames.ensure(info.text("targetId"), &session);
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

//! The commands that a tab, a cross-site frame or a worker gets before it runs. They all go out in one burst.

use futures_util::future::join_all;

use super::Page;
use crate::{
    Error, Result,
    cdp::{self, AnyCommand, CdpSession},
    scripts::ACTIVITY,
    tab::Child,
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
        session.post(cdp::EnablePage {});
        let tree = session.send(cdp::GetFrameTree {});
        let mut commands: Vec<AnyCommand> = vec![
            cdp::SetLifecycleEvents { enabled: true }.into(),
            cdp::SetInterceptFileChooser { enabled: true }.into(),
            cdp::EnableRuntime {}.into(),
            cdp::EnableLog {}.into(),
            cdp::EnableDomStorage {}.into(),
        ];
        commands.extend(self.common_commands());
        let blocker = options.block_service_workers.then_some(NO_SERVICE_WORKERS);
        for source in [ACTIVITY].into_iter().chain(blocker).chain(options.init_scripts.iter().map(String::as_str)) {
            commands.push(cdp::AddScriptOnNewDocument { source: source.into(), run_immediately: true }.into());
        }
        commands.extend(self.emulation.commands(is_tab));
        commands.extend(self.rules.commands().into_iter().filter(|it| *it != cdp::DisableFetch {}.into()));
        let replies = join_all(commands.into_iter().map(|command| session.send(command)));
        session.post(cdp::RunIfWaitingForDebugger {});
        let page = self.clone();
        let session = session.clone();
        async move {
            let tree = tree.await?;
            page.frames.update(|frames| frames.learn_tree(&tree.frame_tree, &session));
            // Language and time zone are set per process, so a second tab in one finds them in force already.
            let refused = |error: &Error| !matches!(error, Error::Protocol { message, .. } if message.contains("already in effect"));
            replies.await.into_iter().filter_map(Result::err).find(refused).map_or(Ok(()), Err)
        }
    }

    fn listen_to(&self, session: &CdpSession) {
        let page = self.clone();
        session.listen(move |session, event| page.on_event(session, event));
    }

    /// What workers need as well as frames.
    fn common_commands(&self) -> Vec<AnyCommand> {
        // Service workers and shared workers attach to the browser, which knows their context.
        let mut commands =
            vec![cdp::EnableNetwork::WITH_BODIES.into(), cdp::SetAutoAttach::to(&["iframe", "worker"]).into()];
        let headers = &self.context().options().extra_headers;
        if !headers.is_empty() {
            commands.push(cdp::SetExtraHeaders { headers: headers.clone() }.into());
        }
        commands
    }

    pub(super) fn on_child_attached(&self, parent: &CdpSession, event: &cdp::AttachedToTarget) {
        let session = parent.connection.session(&event.session_id);
        let info = &event.target_info;
        let is_frame = info.kind == "iframe";
        let child = Child { session: session.clone(), target: info.target_id.clone(), is_frame };
        self.children.lock().insert(session.id.clone(), child);
        if is_frame {
            self.frames.update(|frames| {
                let frame = frames.ensure(&info.target_id, &session);
                frame.parent = frame.parent.take().or_else(|| info.parent_frame_id.clone());
            });
            tokio::spawn(self.set_up(&session, false));
        } else {
            self.listen_to(&session);
            session.post(cdp::EnableRuntime {});
            self.common_commands().into_iter().for_each(|command| session.post(command));
            session.post(cdp::RunIfWaitingForDebugger {});
        }
    }
}

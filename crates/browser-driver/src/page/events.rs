//! Routes the events of a tab's sessions to its parts.

use serde_json::{Value, json};

use super::Page;
use crate::{
    Download, Error,
    cdp::{CdpSession, Fields},
    context::intercept,
    storage::origin_of,
    tab::WORLD_NAME,
};

impl Page {
    pub(super) fn on_event(&self, session: &CdpSession, method: &str, event: &Value) {
        let frames = &self.frames;
        match method {
            "Page.screencastFrame" => self.screencast.on_picture(event),
            "Page.frameNavigated" => self.on_commit(session, &event["frame"]),
            // A frame that moves to another process stays, and its new session announces it.
            "Page.frameDetached" if event.text("reason") == "swap" => {}
            "Page.frameDetached" => {
                self.network.abandon_requests(|request| request.frame == event.text("frameId"));
                frames.update(|frames| frames.remove(event.text("frameId")));
            }
            "Page.javascriptDialogOpening" | "Page.javascriptDialogClosed" | "Page.fileChooserOpened" => {
                self.dialogs.on_event(session, method, event)
            }
            "Page.windowOpen" => self.effects.expect_popup(event),
            "Page.frameRequestedNavigation" if matches!(event.text("disposition"), "newTab" | "newWindow") => {
                self.effects.expect_popup(event)
            }
            "Runtime.executionContextCreated" => frames.update(|frames| frames.add_world(&event["context"], session)),
            "Runtime.executionContextDestroyed" => {
                frames.update(|frames| frames.drop_worlds(|it| it.unique_id == event.text("executionContextUniqueId")))
            }
            "Runtime.executionContextsCleared" => self.drop_worlds_of(session),
            "Runtime.exceptionThrown"
                if frames.lock().is_our_world(session, &event["exceptionDetails"]["executionContextId"]) =>
            {
                tracing::debug!(details = %event["exceptionDetails"], "a script of ours failed");
            }
            "Target.attachedToTarget" => self.on_child_attached(session, event),
            "Target.detachedFromTarget" => self.on_child_gone(&session.connection.session(event.text("sessionId"))),
            "Inspector.targetCrashed" if session.id == self.session().id => self.end(Error::PageCrashed),
            "Inspector.targetCrashed" => {
                self.drop_worlds_of(session);
                session.fail_pending(&Error::DocumentGone);
            }
            "Fetch.requestPaused" if self.rules.is_seeding() => self.storage.serve_seed(session, event),
            "Fetch.requestPaused" => intercept::on_paused(self.context(), session, event),
            "Fetch.authRequired" => {
                intercept::on_auth_required(Some(self.context()), session, event, self.challenges.lock().repeats(event))
            }
            // The pages through which storage is restored are not the session's work.
            "Network.requestWillBeSent" if self.rules.is_seeding() || !self.is_visible => {}
            "Relay.debuggerLost" => self.on_debugger_lost(),
            "Relay.debuggerBack" => drop(tokio::spawn(self.clone().on_debugger_back())),
            "Relay.takenBack" => self.list.observer().iter().for_each(|it| it.page_taken_back(self)),
            "Debugger.scriptParsed" => self.source_maps.on_script(session, event),
            "CSS.styleSheetAdded" | "Tracing.tracingComplete" => self.debug.on_event(method, event),
            "Input.dragIntercepted" => self.input.on_drag_intercepted(event),
            _ => match method.split('.').next().unwrap_or_default() {
                "Page" => {
                    frames.update(|it| it.on_event(session, method, event, |id| self.network.is_loading_document(id)));
                    if method == "Page.frameStartedNavigating" {
                        drop(self.navigation.prepare_workers(event.text("frameId"), event.text("url")));
                    }
                }
                "Network" => self.network.on_event(session, method, event).iter().for_each(|url| self.on_cleared(url)),
                "DOMStorage" | "Storage" => self.storage.on_event(method, event),
                // Setting a tab up again replays the entries that it has had.
                "Runtime" | "Log" if self.is_detached() => {}
                "Runtime" | "Log" => self.console.on_event(session, method, event),
                _ => {}
            },
        }
    }

    fn drop_worlds_of(&self, session: &CdpSession) {
        self.frames.update(|frames| frames.drop_worlds(|world| world.session.id == session.id));
    }

    pub(super) fn on_child_gone(&self, session: &CdpSession) {
        self.children.lock().remove(&session.id);
        self.network.abandon_requests(|request| request.session.id == session.id);
        self.drop_worlds_of(session);
        session.forget(&Error::DocumentGone);
    }

    /// Takes the `Page.Frame` of a new document.
    pub(super) fn on_commit(&self, session: &CdpSession, frame: &Value) {
        self.frames.update(|frames| frames.commit(frame, session));
        self.network.on_commit(frame);
        if frame.text("id") == self.id() {
            self.document.lock().replace(frame, self.network.came_from_post(frame.text("loaderId")));
            self.console.mark_navigation();
            self.dialogs.forget_file_chooser();
            // Every answer reads the main frame, so its world is made while the document loads.
            session.post("Page.createIsolatedWorld", json!({ "frameId": self.id(), "worldName": WORLD_NAME }));
        }
        self.storage.on_commit(frame);
        drop(self.list.workers.sync());
    }

    /// Takes the URL of a response with `Clear-Site-Data`, which empties its origin's storage in every tab.
    fn on_cleared(&self, url: &str) {
        let Some(origin) = origin_of(url) else { return };
        self.context().jar().assume_cleared(&origin);
        self.list.pages().iter().for_each(|page| page.storage.note_clearing(&origin));
    }

    pub(crate) fn on_download(&self, download: Download) {
        let Some(observer) = self.list.observer() else { return };
        self.context().count_download();
        let saved = observer.download_started(download);
        // A tab that opened only to download closes again, so its opener waits in its place.
        let pages: Vec<Page> = self.opened_by().into_iter().chain([self.clone()]).collect();
        for page in &pages {
            page.effects.downloads.update(|downloads| {
                downloads.begun += 1;
                downloads.saving += 1;
                downloads.is_due = false;
            });
        }
        tokio::spawn(async move {
            saved.await;
            pages.iter().for_each(|page| page.effects.downloads.update(|downloads| downloads.saving -= 1));
        });
    }
}

//! Routes the events of a tab's sessions to its parts.

use super::Page;
use crate::{
    Download, Error,
    cdp::{self, CdpSession, Event},
    context::intercept,
    storage::origin_of,
    tab::WORLD_NAME,
};

impl Page {
    pub(super) fn on_event(&self, session: &CdpSession, event: &Event) {
        let frames = &self.frames;
        match event {
            Event::ScreencastFrame(event) => self.screencast.on_picture(event),
            Event::FrameNavigated(event) => self.on_commit(session, &event.frame),
            // A frame that moves to another process stays, and its new session announces it.
            Event::FrameDetached(event) if event.reason == cdp::DetachReason::Swap => {}
            Event::FrameDetached(event) => {
                self.network.abandon_requests(|request| request.frame == event.frame_id);
                frames.update(|frames| frames.remove(&event.frame_id));
            }
            Event::DialogOpening(_) | Event::DialogClosed(_) | Event::FileChooserOpened(_) => {
                self.dialogs.on_event(session, event)
            }
            Event::WindowOpen(event) => self.effects.expect_popup(&event.url, &event.window_features),
            Event::FrameRequestedNavigation(event)
                if matches!(event.disposition, cdp::Disposition::NewTab | cdp::Disposition::NewWindow) =>
            {
                self.effects.expect_popup(&event.url, &[])
            }
            Event::ContextCreated(event) => frames.update(|frames| frames.add_world(&event.context, session)),
            Event::ContextDestroyed(event) => {
                frames.update(|frames| frames.drop_worlds(|it| it.unique_id == event.execution_context_unique_id))
            }
            Event::ContextsCleared(_) => self.drop_worlds_of(session),
            Event::ExceptionThrown(event)
                if frames.lock().is_our_world(session, event.exception_details.execution_context_id) =>
            {
                tracing::debug!(details = ?event.exception_details, "a script of ours failed");
            }
            Event::AttachedToTarget(event) => self.on_child_attached(session, event),
            Event::DetachedFromTarget(event) => self.on_child_gone(&session.connection.session(&event.session_id)),
            Event::TargetCrashed(_) if session.id == self.session().id => self.end(Error::PageCrashed),
            Event::TargetCrashed(_) => {
                self.drop_worlds_of(session);
                session.fail_pending(&Error::DocumentGone);
            }
            Event::RequestPaused(event) if self.rules.is_seeding() => self.storage.serve_seed(session, event),
            Event::RequestPaused(event) => intercept::on_paused(self.context(), session, event),
            Event::AuthRequired(event) => {
                intercept::on_auth_required(Some(self.context()), session, event, self.challenges.lock().repeats(event))
            }
            // The pages through which storage is restored are not the session's work.
            Event::RequestWillBeSent(_) if self.rules.is_seeding() => {}
            Event::DebuggerLost(_) => self.on_debugger_lost(),
            Event::DebuggerBack(_) => drop(tokio::spawn(self.clone().on_debugger_back())),
            Event::TakenBack(_) => self.list.observer().iter().for_each(|it| it.page_taken_back(self)),
            Event::ScriptParsed(event) => self.source_maps.on_script(session, event),
            Event::StyleSheetAdded(_) | Event::TracingComplete(_) => self.debug.on_event(event),
            Event::DragIntercepted(event) => self.input.on_drag_intercepted(event),
            // Setting a tab up again replays the entries that it has had.
            Event::ConsoleApiCalled(_) | Event::LogEntryAdded(_) | Event::ExceptionThrown(_) if !self.is_detached() => {
                self.console.on_event(session, event)
            }
            _ if event.loading_frame().is_some() => {
                frames.update(|it| it.on_event(session, event, |id| self.network.is_loading_document(id)));
                if let Event::FrameStartedNavigating(event) = event {
                    drop(self.navigation.prepare_workers(&event.frame_id, &event.url));
                }
            }
            _ if event.request_id().is_some() => {
                self.network.on_event(session, event).iter().for_each(|url| self.on_cleared(url))
            }
            _ => self.storage.on_event(event),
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

    /// Takes a frame that has a new document.
    pub(super) fn on_commit(&self, session: &CdpSession, frame: &cdp::Frame) {
        self.frames.update(|frames| frames.commit(frame, session));
        self.network.on_commit(frame);
        if frame.id == self.id() {
            self.document.lock().replace(frame, self.network.came_from_post(&frame.loader_id));
            self.console.mark_navigation();
            self.dialogs.forget_file_chooser();
            // Every answer reads the main frame, so its world is made while the document loads.
            session.post(cdp::CreateIsolatedWorld { frame_id: frame.id.clone(), world_name: WORLD_NAME.into() });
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

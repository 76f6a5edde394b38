//! Applies the events of a tab's sessions to its state.

use serde_json::{Value, json};

use super::{
    Page,
    frames::{BLANK, Navigation, WORLD_NAME},
};
use crate::{
    Error,
    cdp::{CdpSession, Fields},
    intercept,
};

impl Page {
    pub(super) fn on_event(&self, session: &CdpSession, method: &str, event: &Value) {
        match method {
            "Page.screencastFrame" => self.on_picture(event),
            "Runtime.executionContextCreated" => {
                self.update(|state| state.frames.add_world(&event["context"], session))
            }
            "Runtime.executionContextDestroyed" => {
                self.update(|state| {
                    state.frames.drop_worlds(|world| world.unique_id == event.text("executionContextUniqueId"))
                });
            }
            "Runtime.executionContextsCleared" => {
                self.update(|state| state.frames.drop_worlds(|world| world.session.id == session.id));
            }
            "Runtime.exceptionThrown"
                if self.state().frames.is_our_world(session, &event["exceptionDetails"]["executionContextId"]) =>
            {
                tracing::debug!(details = %event["exceptionDetails"], "a script of ours failed");
            }
            "Target.attachedToTarget" => self.on_child_attached(session, event),
            "Target.detachedFromTarget" => self.on_child_gone(&session.connection.session(event.text("sessionId"))),
            "Inspector.targetCrashed" if session.id == self.session().id => self.end(Error::PageCrashed),
            "Inspector.targetCrashed" => {
                self.update(|state| state.frames.drop_worlds(|world| world.session.id == session.id));
                session.fail_pending(&Error::DocumentGone);
            }
            "Fetch.requestPaused" if self.state().storage.seeding => self.serve_seed(session, event),
            "Fetch.requestPaused" => intercept::on_paused(self.group(), session, event),
            "Fetch.authRequired" => {
                let again = self.state().network.challenges.repeats(event);
                intercept::on_auth_required(Some(self.group()), session, event, again);
            }
            "Relay.debuggerLost" => self.on_debugger_lost(),
            "Relay.debuggerBack" => drop(tokio::spawn(self.clone().on_debugger_back())),
            "Relay.takenBack" => self.group().observer().iter().for_each(|it| it.page_taken_back(self)),
            "Debugger.scriptParsed" => self.state().mapped_scripts.on_script(session, event),
            "CSS.styleSheetAdded" | "Tracing.tracingComplete" => {
                self.update(|state| state.debugging.on_event(method, event))
            }
            "Input.dragIntercepted" => self.update(|state| state.input.drag = Some(event["data"].clone())),
            _ => match method.split('.').next().unwrap_or_default() {
                "Page" => self.on_page_event(session, method, event),
                "Network" => self.on_network_event(session, method, event),
                "DOMStorage" | "Storage" => self.on_storage_event(method, event),
                // Setting a tab up again replays the entries that it has had.
                "Runtime" | "Log" if self.is_detached() => {}
                "Runtime" | "Log" => self.state().console.on_event(session, method, event),
                _ => {}
            },
        }
    }

    pub(super) fn on_child_gone(&self, session: &CdpSession) {
        self.update(|state| {
            state.children.remove(&session.id);
            self.abandon_requests(|request| request.session.id == session.id);
            state.frames.drop_worlds(|world| world.session.id == session.id);
        });
        session.forget(&Error::DocumentGone);
    }

    fn on_page_event(&self, session: &CdpSession, method: &str, event: &Value) {
        let id = event.text("frameId");
        match method {
            "Page.frameNavigated" => self.on_commit(session, &event["frame"]),
            "Page.frameAttached" => self.update(|state| {
                state.frames.ensure(id, session).parent = Some(event.text("parentFrameId").to_owned());
            }),
            // A frame that moves to another process stays, and its new session announces it.
            "Page.frameDetached" if event.text("reason") == "swap" => {}
            "Page.frameDetached" => self.update(|state| {
                state.frames.remove(id);
                self.abandon_requests(|request| request.frame == id);
            }),
            "Page.frameStartedNavigating" => {
                self.update(|state| {
                    let Some(frame) = state.frames.get_mut(id) else { return };
                    frame.navigation = Navigation::Started;
                    state.effects.navigations += 1;
                });
                drop(self.prepare_workers_for(id, event.text("url")));
            }
            "Page.javascriptDialogOpening" | "Page.javascriptDialogClosed" | "Page.fileChooserOpened" => {
                self.on_modal_event(session, method, event)
            }
            "Page.windowOpen" => self.update(|state| state.effects.expect_popup(event)),
            "Page.frameRequestedNavigation" if matches!(event.text("disposition"), "newTab" | "newWindow") => {
                self.update(|state| state.effects.expect_popup(event));
            }
            _ => self.update(|state| {
                let Some(frame) = state.frames.get_mut(id) else { return };
                match method {
                    "Page.frameRequestedNavigation" if frame.navigation == Navigation::None => {
                        frame.navigation = Navigation::Requested
                    }
                    "Page.navigatedWithinDocument" => {
                        frame.move_to(event.text("url"));
                        // `pushState` does not end a navigation that is on its way to the network.
                        if event.text("navigationType") != "historyApi" || !self.is_loading_document(&state.network, id)
                        {
                            frame.navigation = Navigation::None;
                        }
                    }
                    "Page.frameStoppedLoading" => {
                        frame.parsed = true;
                        frame.loaded = true;
                        if frame.navigation == Navigation::Started {
                            frame.navigation = Navigation::None;
                        }
                    }
                    "Page.lifecycleEvent" if event.text("loaderId") == frame.loader => match event.text("name") {
                        "DOMContentLoaded" => frame.parsed = true,
                        "load" => {
                            frame.parsed = true;
                            frame.loaded = true;
                        }
                        _ => {}
                    },
                    _ => {}
                }
            }),
        }
    }

    pub(super) fn on_commit(&self, session: &CdpSession, frame: &Value) {
        let is_main = frame.text("id") == self.id();
        let seeding = self.update(|state| {
            state.frames.commit(frame, session);
            let loader = frame.text("loaderId");
            self.abandon_requests(|request| (is_main || request.frame == frame.text("id")) && request.loader != loader);
            if is_main {
                state.traffic.leave_page(loader, crate::workers::origin_of(frame.text("url")));
                state.title.clear();
                state.console.mark_navigation();
                state.modals.retain(super::Modal::blocks_scripts);
                state.storage.failed_url = frame["unreachableUrl"].as_str().map(str::to_owned);
                state.storage.had_input = false;
                state.storage.from_post = state.network.came_from_post(loader);
                if state.storage.seeding {
                    // To its owner a tab is still blank while it is being given its storage.
                    state.frames.main_mut().url = BLANK.to_owned();
                } else if std::mem::take(&mut state.storage.seeded) {
                    session.post("Page.resetNavigationHistory", json!({}));
                }
            }
            state.storage.seeding
        });
        if is_main {
            // Every answer reads the main frame, so its world is made while the document loads.
            session.post("Page.createIsolatedWorld", json!({ "frameId": self.id(), "worldName": WORLD_NAME }));
        }
        drop(self.group().browser().sync_workers());
        if !seeding {
            self.note_origin(frame.text("url"), is_main);
        }
    }
}

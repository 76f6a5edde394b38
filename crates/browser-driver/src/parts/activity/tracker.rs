//! Talks to the tracker (`page/activity`) in the main world of each frame.

use std::{collections::HashSet, sync::Arc, time::Duration};

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::Activity;
use crate::{
    Result,
    cdp::{self, Fields},
    scripts::TRACKER,
    tab::World,
};

/// How long input is held back for a frame that has not confirmed the start of the action.
const CONFIRMATION_LIMIT: Duration = Duration::from_millis(40);
/// How long after its own deadline a busy frame may take to report.
const REPORT_GRACE: Duration = Duration::from_secs(6);

/// The worlds whose tracker has not confirmed the start of the last action, and the deadline for that.
#[derive(Default)]
pub(super) struct Unconfirmed {
    worlds: Vec<String>,
    deadline: Option<Instant>,
}

/// What the trackers of all frames say once their scripts are quiet.
#[derive(Default)]
pub(super) struct Report {
    pub frames: usize,
    /// Whether a frame had work to wait for, or got a message from a window.
    pub was_busy: bool,
    pub expects_download: bool,
    /// True if the action sent a message on a channel that may reply any number of times, such as to a worker.
    pub sent: bool,
    /// True if such a channel is open. `last_heard` is when one last delivered a message.
    pub listens: bool,
    pub last_heard: Option<Instant>,
    /// The responses whose body the page has asked for.
    pub reading: HashSet<String>,
    /// How long a frame that cannot run scripts goes on animating.
    pub animates_for: Duration,
    /// True if the main frame has reported its title.
    pub has_title: bool,
}

impl Report {
    fn add(&mut self, frame: &Value) {
        let duration = |key: &str| Duration::try_from_secs_f64(frame.number(key) / 1000.0).unwrap_or_default();
        self.frames += 1;
        self.has_title |= frame["title"].is_string();
        self.was_busy |= frame["wasBusy"] == true;
        self.expects_download |= frame["download"] == true;
        self.sent |= frame["sent"] == true;
        self.listens |= frame["listens"] == true;
        self.last_heard = self.last_heard.max(Instant::now().checked_sub(duration("heardAgo")));
        self.reading.extend(frame["reading"].as_object().into_iter().flat_map(|urls| urls.keys().cloned()));
        self.animates_for = self.animates_for.max(duration("animatesFor"));
    }
}

impl Activity {
    /// Tells every frame that an action begins.
    pub(super) fn tell_trackers_to_begin(self: &Arc<Self>, is_patient: bool) {
        let worlds = self.main_worlds();
        let can_answer = !self.dialogs.has_dialog();
        self.unconfirmed.update(|unconfirmed| {
            unconfirmed.worlds = worlds.iter().filter(|_| can_answer).map(|world| world.unique_id.clone()).collect();
            unconfirmed.deadline = Some(Instant::now() + CONFIRMATION_LIMIT);
        });
        for world in worlds {
            let begun = ask_tracker(&world, &format!("begin({})", json!({ "isPatient": is_patient })), false);
            let activity = self.clone();
            tokio::spawn(async move {
                // A document that is gone has nothing to confirm.
                let _ = begun.await;
                activity.unconfirmed.update(|it| it.worlds.retain(|id| *id != world.unique_id));
            });
        }
    }

    /// Waits, briefly, until every frame knows that the action has begun.
    ///
    /// Script calls need not wait, since they keep their order. Input reaches the renderer by another path.
    pub async fn until_begun(&self) {
        let deadline = self.unconfirmed.lock().deadline.filter(|deadline| *deadline > Instant::now());
        if let Some(deadline) = deadline {
            let _ = timeout_at(deadline, self.unconfirmed.until(|it| it.worlds.is_empty().then_some(()))).await;
        }
    }

    /// Waits until no frame has a timer or a reply due by `horizon`. `has_news` tells them that input or a response has
    /// come.
    pub(super) async fn until_scripts_are_quiet(&self, horizon: Instant, draw: bool, has_news: bool) -> Report {
        let window = horizon.saturating_duration_since(Instant::now()).as_secs_f64() * 1000.0;
        let log = self.tab.context().requests();
        let has_written = log.has_write_since(log.cause());
        let limits = json!({ "window": window, "draw": draw, "hasNews": has_news, "hasWritten": has_written });
        let listeners = if draw { "window.getEventListeners" } else { "undefined" };
        let call = format!("settle({limits}, {listeners})");
        // A child frame that has not answered since before the action is stuck in something else.
        let mut worlds = self.main_worlds();
        let main = self.tab.frames.lock().main().main_world.as_ref().map(|main| main.unique_id.clone());
        worlds.retain(|World { unique_id, .. }| {
            main.as_ref() == Some(unique_id) || !self.unconfirmed.lock().worlds.contains(unique_id)
        });
        let deadline = horizon.max(Instant::now()) + REPORT_GRACE;
        let answers = join_all(worlds.iter().map(|world| timeout_at(deadline, ask_tracker(world, &call, draw)))).await;
        let mut report = Report::default();
        for answer in answers.iter().flatten().flatten().filter(|answer| answer.is_object()) {
            self.tab.note_title(answer);
            report.add(answer);
        }
        report
    }

    /// Whether the page has let a drag start since this was last asked.
    pub(crate) async fn has_drag_started(&self) -> bool {
        let answers = join_all(self.main_worlds().iter().map(|world| ask_tracker(world, "dragStarted()", false))).await;
        answers.iter().flatten().any(|started| *started == true)
    }

    /// Ends the scripts of the tab's document for good, and moves it to `path`. Returns false where that is not sure.
    pub(crate) async fn retire_document(&self, path: &str) -> bool {
        let is_alone = self.tab.children.lock().is_empty() && self.tab.frames.lock().all().count() == 1;
        let is_quiet = || self.tab.context().requests().entries().open().all(|it| &*it.resource_type == "other");
        let Some(world) = self.main_worlds().pop().filter(|_| is_alone && is_quiet()) else { return false };
        let call = format!("retire(location.origin + {}, window.getEventListeners)", json!(path));
        ask_tracker(&world, &call, true).await.is_ok_and(|is_retired| is_retired == true) && is_quiet()
    }

    fn main_worlds(&self) -> Vec<World> {
        self.tab.frames.lock().all().filter_map(|(_, frame)| frame.main_world.clone()).collect()
    }
}

/// `as_console` gives the call the functions of the DevTools console, which alone can list an element's listeners.
fn ask_tracker(world: &World, call: &str, as_console: bool) -> impl Future<Output = Result<Value>> + use<> {
    let reply = world.session.send(cdp::Evaluate {
        include_command_line_api: as_console,
        await_promise: true,
        return_by_value: true,
        silent: true,
        ..world.evaluation(format!("{TRACKER}?.{call}"))
    });
    async move { Ok(reply.await?.result.value) }
}

//! The driver's side of the debugging tools. The scripts in `page/debug` are the side in each frame.

mod audit;
mod pictures;
mod profile;
mod styles;
mod trace;

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_util::future::join_all;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

pub use self::audit::{Audit, AuditFinding};
pub use self::pictures::{Area, FrozenPage};
pub use self::profile::{Profile, Profiling, Shift, Vitals};
pub use self::styles::{Cause, Rule, RuleOrigin, StyleValue, Styles};
pub use self::trace::{Function, MainThreadWork};
use crate::{
    Error, Network, PageCapture, Result, SourceMaps, Tab,
    cdp::{self, CallArgument, Event},
    network_rules::NetworkRules,
    scripts::Bundle,
    tab::{CHILD_FRAME_LIMIT, Handle, Watched, call_in},
};

/// A page that takes longer than this to answer one call counts as unresponsive.
const QUESTION_LIMIT: Duration = Duration::from_secs(60);

/// An element that a finding names.
#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct NamedElement {
    /// The element's ref, which lasts as long as the element.
    pub r#ref: String,
    /// The element's role, or else its tag with its id or classes.
    pub kind: String,
    /// The element's accessible name, or else its text.
    pub words: String,
}

#[derive(Default)]
pub(crate) struct Reports {
    /// The headers of the style sheets by their ids, while styles are being read.
    sheets: HashMap<String, cdp::StyleSheetHeader>,
    /// The event that says that a trace can be read.
    trace: Option<cdp::TracingComplete>,
}

/// Audits, profiles and explains a tab.
pub struct Diagnostics {
    pub(crate) tab: Arc<Tab>,
    pub(crate) rules: Arc<NetworkRules>,
    pub(crate) network: Arc<Network>,
    pub(crate) capture: Arc<PageCapture>,
    pub(crate) source_maps: Arc<SourceMaps>,
    pub(crate) reports: Watched<Reports>,
}

impl Diagnostics {
    pub(crate) fn on_event(&self, event: &Event) {
        self.reports.update(|reports| match event {
            Event::StyleSheetAdded(cdp::StyleSheetAdded { header }) => {
                reports.sheets.insert(header.style_sheet_id.clone(), header.clone());
            }
            Event::TracingComplete(event) => reports.trace = Some(event.clone()),
            _ => {}
        });
    }

    /// Calls a function of the debugging bundle, on an element if one is given.
    async fn call_bundle<T: DeserializeOwned>(
        &self,
        frame: &str,
        function: &str,
        element: Option<&Handle>,
        argument: Value,
    ) -> Result<T> {
        let asking = async {
            self.tab.world_with(Bundle::Inspect, frame).await?;
            let world = self.tab.world_with(Bundle::Debug, frame).await?;
            let arguments = element.map(Handle::as_argument).into_iter().chain([CallArgument::Value(argument)]);
            call_in(&world, Bundle::Debug, function, arguments.collect(), true).await
        };
        let asked = tokio::time::timeout(QUESTION_LIMIT, asking).await;
        let mut answer = asked.map_err(|_| Error::Unresponsive(QUESTION_LIMIT))??.value;
        self.tab.note_last_ref(frame, &answer);
        serde_json::from_value(answer["value"].take()).map_err(|error| Error::Script(error.to_string()))
    }

    /// The main frame, then each child frame that is visible and responsive.
    async fn shown_frames(&self) -> Vec<String> {
        let ids = self.tab.frames.lock().ids();
        let shown = ids.into_iter().map(async |id| {
            let asking = async {
                let Some((parent, iframe)) = self.tab.owner(&id).await? else { return Ok(true) };
                self.tab.evaluate_isolated(&id, "0").await?;
                self.call_bundle(&parent, "isShown", Some(&iframe), Value::Null).await
            };
            matches!(tokio::time::timeout(CHILD_FRAME_LIMIT, asking).await, Ok(Ok(true))).then_some(id)
        });
        join_all(shown).await.into_iter().flatten().collect()
    }

    /// Calls a function in all of these frames at once. Only a failure of the main frame is an error.
    async fn call_in_frames<'a, T: DeserializeOwned>(
        &self,
        frames: &'a [String],
        function: &str,
        argument: impl Fn(&str) -> Value,
    ) -> Result<Vec<(&'a str, T)>> {
        let answers =
            join_all(frames.iter().map(|frame| self.call_bundle(frame, function, None, argument(frame)))).await;
        let answers = frames.iter().zip(answers).filter(|(frame, answer)| answer.is_ok() || *frame == self.tab.id());
        answers.map(|(frame, answer)| Ok((frame.as_str(), answer?))).collect()
    }
}

//! What the debugging tools find out about a tab. `page/debug` is the side in its frames.

mod audit;
mod pictures;
mod profile;
mod styles;
mod trace;

use std::{collections::HashMap, time::Duration};

pub use audit::{Audit, Fault};
use futures_util::future::join_all;
pub use pictures::{Area, Stillness};
pub use profile::{Link, Profile, Profiling, Shift, Throttling, Vitals};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
pub use styles::{Cause, Origin, Rule, StyleValue, Styles};
pub use trace::{Function, Work};

use super::{
    Page,
    snapshot::CHILD_FRAME_LIMIT,
    world::{Handle, call_in},
};
use crate::{Error, Result, cdp::Fields, scripts::Bundle};

/// A page that takes longer over one question hangs.
const QUESTION_LIMIT: Duration = Duration::from_secs(60);

/// An element that a finding names.
#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Mention {
    /// It lasts as long as the element.
    pub r#ref: String,
    /// Its role, or else its tag with its id or classes.
    pub kind: String,
    /// Its name, or else its text.
    pub words: String,
}

#[derive(Default)]
pub(super) struct Debugging {
    pub throttling: Option<Throttling>,
    /// The headers of the style sheets by their ids, while styles are being read.
    sheets: HashMap<String, Value>,
    /// The event that says that a trace can be read.
    trace: Option<Value>,
}

impl Debugging {
    pub fn on_event(&mut self, method: &str, event: &Value) {
        if method == "CSS.styleSheetAdded" {
            self.sheets.insert(event["header"].text("styleSheetId").to_owned(), event["header"].clone());
        } else {
            self.trace = Some(event.clone());
        }
    }
}

impl Page {
    /// Does work that means nothing if the tab goes to another document meanwhile.
    pub async fn in_one_document<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let commits = self.state().frames.main().commits;
        let left = self.until(|state| (state.frames.main().commits != commits).then_some(()));
        tokio::select! {
            biased;
            left = left => left?,
            outcome = work => if !matches!(outcome, Err(Error::DocumentGone)) && !self.is_navigating() {
                return outcome;
            },
        }
        Err(Error::Refused("The page navigated meanwhile, so there is no result. Call again once it is there.".into()))
    }

    /// Calls a function of the debugging bundle, on an element if one is given.
    async fn question<T: DeserializeOwned>(
        &self,
        frame: &str,
        function: &str,
        element: Option<&Handle>,
        argument: Value,
    ) -> Result<T> {
        let asking = async {
            self.world_with(Bundle::Inspect, frame).await?;
            let world = self.world_with(Bundle::Debug, frame).await?;
            let arguments = element.map(Handle::as_argument).into_iter().chain([json!({ "value": argument })]);
            call_in(&world, Bundle::Debug, function, arguments.collect(), true).await
        };
        let asked = tokio::time::timeout(QUESTION_LIMIT, asking).await;
        let mut answer = asked.map_err(|_| Error::Unresponsive(QUESTION_LIMIT))??["value"].take();
        self.note_last_ref(frame, &answer);
        serde_json::from_value(answer["value"].take()).map_err(|error| Error::Script(error.to_string()))
    }

    /// The main frame, then each frame that shows and answers.
    async fn shown_frames(&self) -> Vec<String> {
        let ids = self.state().frames.ids();
        let shown = ids.into_iter().map(async |id| {
            let asking = async {
                let Some((parent, iframe)) = self.owner(&id).await? else { return Ok(true) };
                self.evaluate_isolated(&id, "0").await?;
                self.question(&parent, "isShown", Some(&iframe), Value::Null).await
            };
            matches!(tokio::time::timeout(CHILD_FRAME_LIMIT, asking).await, Ok(Ok(true))).then_some(id)
        });
        join_all(shown).await.into_iter().flatten().collect()
    }

    /// Asks the frames at once. Only the main one has to answer.
    async fn question_all<'a, T: DeserializeOwned>(
        &self,
        frames: &'a [String],
        function: &str,
        argument: impl Fn(&str) -> Value,
    ) -> Result<Vec<(&'a str, T)>> {
        let answers = join_all(frames.iter().map(|frame| self.question(frame, function, None, argument(frame)))).await;
        let answers = frames.iter().zip(answers).filter(|(frame, answer)| answer.is_ok() || *frame == self.id());
        answers.map(|(frame, answer)| Ok((frame.as_str(), answer?))).collect()
    }
}

//! Describes an element so that a flow can find it in a later page. Only the scripts in `page/recognise` interpret that
//! description.

mod controls;

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::time::timeout;

pub use self::controls::{Control, ControlState, SelectOption};
use crate::{Error, Result, Tab, Target, scripts::Bundle, tab::CHILD_FRAME_LIMIT};

/// A page that takes longer than this to answer one call counts as unresponsive.
const ANSWER_LIMIT: Duration = Duration::from_secs(30);

/// A way to point at one element.
#[derive(Clone, Copy)]
pub enum ElementQuery<'a> {
    /// The element that a target names.
    Target(&'a Target),
    /// The element at a point of the main frame.
    Point(f64, f64),
    /// The element that has the focus.
    Focus,
}

/// A frame of a tab.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct FrameId(String);

/// An element with the description by which a flow finds it again.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct DescribedElement {
    pub description: Value,
    pub is_password: bool,
    /// True if the element is in a banner or a dialog that lies over the page.
    pub is_in_notice: bool,
    pub control: Control,
}

/// The result of one search for a described element.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Recognition {
    /// The ref of the element, if all evidence points to the same one.
    pub chosen: Option<String>,
    /// True if the match is inexact, so that a better match might still appear.
    pub is_loose: bool,
    /// The ways in which the chosen element differs from the description.
    pub otherwise: Vec<String>,
    /// Why no element was chosen, if there were close candidates.
    pub doubt: Option<String>,
    /// The closest candidates.
    pub rivals: Vec<Candidate>,
    /// The chosen element.
    pub control: Option<Control>,
    is_identified: bool,
}

/// An element that partly matches a description.
#[derive(Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Candidate {
    pub r#ref: String,
    pub element: Value,
}

/// The optional parts of [`Signs`] to read.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SignsWanted<'a> {
    /// The heading that [`Signs::has_heading`] looks for.
    pub heading: Option<&'a str>,
    /// True if a heading that only shares a word with `heading` does not count as a match.
    pub is_strict: bool,
    /// The text that [`Signs::has_text`] looks for.
    pub text: Option<&'a str>,
    /// The lines that [`Signs::shown_lines`] looks for.
    pub wanted_lines: &'a [String],
    /// True to fill [`Signs::lines`].
    pub lists_lines: bool,
    /// The values that were typed. A message that only quotes one of them is not an error message.
    pub values: &'a [String],
    /// True to fill [`Signs::fresh_text`].
    pub follows_text: bool,
    /// True if the last reading of a large page may serve again, provided that no mutation or event has come since.
    pub may_recall: bool,
}

/// The evidence on a page of whether a step has worked.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Signs {
    /// The page's main heading.
    pub heading: Option<String>,
    /// The page's error messages and invalid fields.
    pub complaints: Vec<String>,
    /// True if the page shows a busy indicator.
    pub is_busy: bool,
    /// True if the page shows [`SignsWanted::heading`].
    pub has_heading: bool,
    /// True if the page shows [`SignsWanted::text`].
    pub has_text: bool,
    /// The wanted lines that the page shows.
    pub shown_lines: Vec<String>,
    /// True if the page shows a form that asks for a password.
    pub asks_to_sign_in: bool,
    /// The typed values that a field of the page still holds.
    pub held_values: Vec<String>,
    /// The lines of the page's text.
    pub lines: Option<Vec<TextLine>>,
    /// A number that changes when the page's text does.
    pub text_length: usize,
    /// The last line that has appeared since the previous reading.
    pub fresh_text: Option<String>,
}

/// A line of a page's text.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct TextLine {
    pub text: String,
    /// True if the line is part of a value that was typed.
    pub is_echo: bool,
}

fn read<T: DeserializeOwned>(answer: Value) -> Result<T> {
    serde_json::from_value(answer).map_err(|error| Error::Script(error.to_string()))
}

/// Describes a tab's elements for a flow, and finds them again.
pub struct Recogniser {
    pub(crate) tab: Arc<Tab>,
}

impl Recogniser {
    /// Describes an element, or returns `None` if there is none. With `reads`, its text is data and does not identify
    /// it.
    pub async fn describe(&self, at: ElementQuery<'_>, reads: bool) -> Result<Option<DescribedElement>> {
        let (frames, at) = self.frames_for(at).await?;
        for frame in frames {
            let answer = self.ask(&frame, "describe", json!({ "at": at, "reads": reads })).await?;
            let Some(mut described) = read::<Option<DescribedElement>>(answer)? else { continue };
            if frame != self.tab.id() {
                described.description["frame"] = own_name(&self.named_frames().await, &frame).into();
            }
            described.control.frame = FrameId(frame);
            return Ok(Some(described));
        }
        Ok(None)
    }

    /// Searches the recorded frame for a described element. With `roams`, an identifier may also match in another
    /// frame.
    pub async fn recognise(&self, description: &Value, reads: bool, roams: bool) -> Result<Recognition> {
        let name = description["frame"].as_str();
        let named = if name.is_some() || roams { self.named_frames().await } else { Vec::new() };
        let is_home = |names: &[String]| names.iter().any(|it| Some(it.as_str()) == name);
        let frames =
            named.iter().map(|(id, names)| (id.as_str(), is_home(names))).chain([(self.tab.id(), name.is_none())]);
        let (homes, others): (Vec<_>, Vec<_>) = frames.partition(|(_, is_home)| *is_home);
        let argument = json!({ "description": description, "reads": reads });
        let at_home = self.choose_among(homes.iter().map(|(id, _)| *id), &argument).await?;
        if at_home.chosen.is_some() || at_home.doubt.is_some() || !roams {
            return Ok(at_home);
        }
        match self.choose_among(others.iter().map(|(id, _)| *id), &argument).await {
            // The recorded frame may be one of several similar forms, so another frame counts only once that frame is
            // gone.
            Ok(mut moved) if moved.is_identified && (homes.is_empty() || name.is_none()) => {
                moved.otherwise.push("it is in another frame".into());
                Ok(moved)
            }
            _ => Ok(at_home),
        }
    }

    /// Checks the element `at` against a description.
    pub async fn recognise_at(&self, description: &Value, at: ElementQuery<'_>) -> Result<Recognition> {
        let (frames, at) = self.frames_for(at).await?;
        let argument = json!({ "description": description, "at": at, "reads": false });
        self.choose_among(frames.iter().map(String::as_str), &argument).await
    }

    /// The signs of the main frame, plus the messages of the frame `also` if that still exists.
    pub async fn signs(&self, wanted: SignsWanted<'_>, also: Option<&FrameId>) -> Result<Signs> {
        let mut signs = self.signs_of(self.tab.id(), wanted).await?;
        if let Some(FrameId(frame)) = also.filter(|frame| frame.0 != self.tab.id())
            && let Ok(inner) = self.signs_of(frame, wanted).await
        {
            signs.complaints.extend(inner.complaints);
            signs.is_busy |= inner.is_busy;
            signs.shown_lines.extend(inner.shown_lines);
            signs.held_values.extend(inner.held_values);
            signs.lines.iter_mut().zip(inner.lines).for_each(|(lines, more)| lines.extend(more));
        }
        Ok(signs)
    }

    /// Signs name no element, so the frame needs no inspecting bundle for them.
    async fn signs_of(&self, frame: &str, wanted: SignsWanted<'_>) -> Result<Signs> {
        let text = self.in_time(frame, self.tab.call(Bundle::Recognise, frame, "signs", json!(wanted))).await?;
        serde_json::from_str(text.as_str().unwrap_or_default()).map_err(|error| Error::Script(error.to_string()))
    }

    async fn choose_among(&self, frames: impl Iterator<Item = &str>, argument: &Value) -> Result<Recognition> {
        let mut found = Vec::new();
        for frame in frames {
            let answer = self.ask(frame, "choose", argument.clone()).await?;
            self.tab.note_last_ref(frame, &answer);
            let mut recognition: Recognition = read(answer)?;
            recognition.control.iter_mut().for_each(|control| control.frame = FrameId(frame.to_owned()));
            found.push(recognition);
        }
        let (mut near, far): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|it| it.chosen.is_some() || it.doubt.is_some());
        if near.len() < 2 {
            return Ok(near.pop().or(far.into_iter().next()).unwrap_or_default());
        }
        let rivals = near.into_iter().flat_map(|Recognition { chosen, mut rivals, .. }| {
            rivals.extend(chosen.map(|r#ref| Candidate { r#ref, element: argument["description"].clone() }));
            rivals
        });
        Ok(Recognition {
            doubt: Some("Several frames have one like it".into()),
            rivals: rivals.collect(),
            ..Default::default()
        })
    }

    /// The frames that may hold the element, and the argument that identifies it to their scripts.
    async fn frames_for(&self, at: ElementQuery<'_>) -> Result<(Vec<String>, Value)> {
        Ok(match at {
            ElementQuery::Target(target) => {
                let (frame, selector) = self.tab.frame_of(Some(target)).await?;
                (vec![frame], json!({ "selector": selector }))
            }
            ElementQuery::Point(x, y) => (vec![self.tab.id().to_owned()], json!({ "point": [x, y] })),
            ElementQuery::Focus => (self.tab.frames.lock().ids(), json!({ "focus": true })),
        })
    }

    async fn ask(&self, frame: &str, function: &str, mut argument: Value) -> Result<Value> {
        argument["testIdAttribute"] = json!(self.tab.context().options().test_id_attribute);
        let asking = async {
            self.tab.world_with(Bundle::Inspect, frame).await?;
            self.tab.call(Bundle::Recognise, frame, function, argument).await
        };
        self.in_time(frame, asking).await
    }

    async fn in_time(&self, frame: &str, asking: impl Future<Output = Result<Value>>) -> Result<Value> {
        let limit = if frame == self.tab.id() { ANSWER_LIMIT } else { CHILD_FRAME_LIMIT };
        timeout(limit, asking).await.map_err(|_| Error::Unresponsive(limit))?
    }

    /// Each visible child frame with its names, the most stable name first.
    async fn named_frames(&self) -> Vec<(String, Vec<String>)> {
        let ids = self.tab.frames.lock().ids();
        let naming = ids.into_iter().skip(1).map(async |id| {
            let names = timeout(CHILD_FRAME_LIMIT, self.names_of(&id)).await.ok()?.ok()??;
            Some((id, names))
        });
        let mut named: Vec<_> = join_all(naming).await.into_iter().flatten().collect();
        let count = named.len();
        for (index, (_, names)) in named.iter_mut().enumerate() {
            names.push(format!("{} of {count}", index + 1));
        }
        named
    }

    async fn names_of(&self, frame: &str) -> Result<Option<Vec<String>>> {
        let Some((parent, iframe)) = self.tab.owner(frame).await? else { return Ok(None) };
        let given = self.tab.call_on(Bundle::Recognise, &parent, "frameNames", &iframe, Value::Null).await?;
        let Some(mut names) = read::<Option<Vec<String>>>(given)? else { return Ok(None) };
        let address = self.tab.frames.lock().get(frame).and_then(|frame| url::Url::parse(&frame.url).ok());
        names.extend(address.filter(url::Url::has_host).map(|url| url.path().to_owned()));
        Ok(Some(names.iter().map(|name| without_numbers(name)).chain(names.clone()).collect()))
    }
}

fn without_numbers(name: &str) -> String {
    let mut masked: Vec<char> = name.chars().map(|it| if it.is_ascii_digit() { '*' } else { it }).collect();
    masked.dedup_by(|one, other| *one == '*' && *other == '*');
    masked.into_iter().collect()
}

/// The first name of `frame` that no other frame has.
fn own_name(named: &[(String, Vec<String>)], frame: &str) -> Option<String> {
    let (_, names) = named.iter().find(|(id, _)| id == frame)?;
    names.iter().find(|name| named.iter().filter(|(_, all)| all.contains(name)).count() == 1).cloned()
}

//! Describes an element so that it can be found in a later page, and finds it. `page/recognise` owns what a portrait means.

use std::time::Duration;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{Control, Page, Target, snapshot::CHILD_FRAME_LIMIT};
use crate::{Error, Result, scripts::Bundle};

/// A page that takes longer over one question hangs.
const ANSWER_LIMIT: Duration = Duration::from_secs(30);

/// Which element is meant.
#[derive(Clone, Copy)]
pub enum Whereabouts<'a> {
    /// The one that a target names.
    Target(&'a Target),
    /// The one at a point of the main frame.
    Point(f64, f64),
    /// The one that has the focus.
    Focus,
}

/// A frame of a tab.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct FrameId(pub(super) String);

/// An element, described.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct Portrayal {
    pub portrait: Value,
    pub is_password: bool,
    /// True if it is in a banner or a dialog that lies over the page.
    pub is_in_notice: bool,
    pub control: Control,
}

/// What a search for a portrait has found just now.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Recognition {
    /// The ref of the element, if all evidence points to one.
    pub chosen: Option<String>,
    /// Whether a better one might still appear.
    pub is_loose: bool,
    /// How it differs from the portrait.
    pub otherwise: Vec<String>,
    /// Why none was chosen, if some came close.
    pub doubt: Option<String>,
    /// Those that came closest.
    pub rivals: Vec<Rival>,
    /// The chosen element.
    pub control: Option<Control>,
    is_identified: bool,
}

/// An element that could be the one.
#[derive(Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Rival {
    pub r#ref: String,
    pub element: Value,
}

/// What is asked of a page besides the usual [`Signs`].
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SignsWanted<'a> {
    /// For [`Signs::has_heading`].
    pub heading: Option<&'a str>,
    /// Whether a heading that only shares a word with that is another.
    pub is_strict: bool,
    /// For [`Signs::has_text`].
    pub text: Option<&'a str>,
    /// For [`Signs::shown_lines`].
    pub wanted_lines: &'a [String],
    /// For [`Signs::lines`].
    pub lists_lines: bool,
    /// What was typed. A message that only quotes it is no complaint.
    pub values: &'a [String],
    /// For [`Signs::fresh_text`].
    pub follows_text: bool,
}

/// What a page shows of how a step went.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Signs {
    /// Its main heading.
    pub heading: Option<String>,
    /// Its error messages and invalid fields.
    pub complaints: Vec<String>,
    /// Whether it says that it is at work.
    pub is_busy: bool,
    /// Whether it shows the heading that was asked for.
    pub has_heading: bool,
    /// The same for a text.
    pub has_text: bool,
    /// Those of the wanted lines that it shows.
    pub shown_lines: Vec<String>,
    /// Whether it shows a form that asks for a password.
    pub asks_to_sign_in: bool,
    /// The values that stand in one of its fields.
    pub held_values: Vec<String>,
    /// The lines of its text.
    pub lines: Option<Vec<TextLine>>,
    /// A number that changes when its words do.
    pub text_length: usize,
    /// The last line that has appeared since this was last asked for.
    pub fresh_text: Option<String>,
}

/// A line of a page's text.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct TextLine {
    pub text: String,
    /// True if it is a piece of what was typed.
    pub is_echo: bool,
}

pub(super) fn read<T: DeserializeOwned>(answer: Value) -> Result<T> {
    serde_json::from_value(answer).map_err(|error| Error::Script(error.to_string()))
}

impl Page {
    /// `reads` says that the element's words are data. There is no portrait if no element is there.
    pub async fn portray(&self, at: Whereabouts<'_>, reads: bool) -> Result<Option<Portrayal>> {
        let (frames, at) = self.frames_for(at).await?;
        for frame in frames {
            let answer = self.ask(&frame, "portray", json!({ "at": at, "reads": reads })).await?;
            let Some(mut portrayal) = read::<Option<Portrayal>>(answer)? else { continue };
            if frame != self.id() {
                portrayal.portrait["frame"] = own_name(&self.named_frames().await, &frame).into();
            }
            portrayal.control.frame = FrameId(frame);
            return Ok(Some(portrayal));
        }
        Ok(None)
    }

    /// Looks for a portrait in its own frame. One that `roams` may be in another, if an identifier shows that.
    pub async fn recognise(&self, portrait: &Value, reads: bool, roams: bool) -> Result<Recognition> {
        let name = portrait["frame"].as_str();
        let named = if name.is_some() || roams { self.named_frames().await } else { Vec::new() };
        let is_home = |names: &[String]| names.iter().any(|it| Some(it.as_str()) == name);
        let frames = named.iter().map(|(id, names)| (id.as_str(), is_home(names))).chain([(self.id(), name.is_none())]);
        let (homes, others): (Vec<_>, Vec<_>) = frames.partition(|(_, is_home)| *is_home);
        let argument = json!({ "portrait": portrait, "reads": reads });
        let at_home = self.choose_among(homes.iter().map(|(id, _)| *id), &argument).await?;
        if at_home.chosen.is_some() || at_home.doubt.is_some() || !roams {
            return Ok(at_home);
        }
        match self.choose_among(others.iter().map(|(id, _)| *id), &argument).await {
            // Its frame may be one of several forms that are alike, so it has to be gone.
            Ok(mut moved) if moved.is_identified && (homes.is_empty() || name.is_none()) => {
                moved.otherwise.push("it is in another frame".into());
                Ok(moved)
            }
            _ => Ok(at_home),
        }
    }

    /// Whether the element that is there fits a portrait.
    pub async fn recognise_at(&self, portrait: &Value, at: Whereabouts<'_>) -> Result<Recognition> {
        let (frames, at) = self.frames_for(at).await?;
        let argument = json!({ "portrait": portrait, "at": at, "reads": false });
        self.choose_among(frames.iter().map(String::as_str), &argument).await
    }

    /// The signs of the main frame, with the messages of another if that is still there.
    pub async fn signs(&self, wanted: SignsWanted<'_>, also: Option<&FrameId>) -> Result<Signs> {
        let mut signs: Signs = read(self.ask(self.id(), "signs", json!(wanted)).await?)?;
        if let Some(FrameId(frame)) = also.filter(|frame| frame.0 != self.id())
            && let Ok(inner) = self.ask(frame, "signs", json!(wanted)).await.and_then(read::<Signs>)
        {
            signs.complaints.extend(inner.complaints);
            signs.is_busy |= inner.is_busy;
            signs.shown_lines.extend(inner.shown_lines);
            signs.held_values.extend(inner.held_values);
            signs.lines.iter_mut().zip(inner.lines).for_each(|(lines, more)| lines.extend(more));
        }
        Ok(signs)
    }

    async fn choose_among(&self, frames: impl Iterator<Item = &str>, argument: &Value) -> Result<Recognition> {
        let mut found = Vec::new();
        for frame in frames {
            let answer = self.ask(frame, "choose", argument.clone()).await?;
            self.note_last_ref(frame, &answer);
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
            rivals.extend(chosen.map(|r#ref| Rival { r#ref, element: argument["portrait"].clone() }));
            rivals
        });
        Ok(Recognition {
            doubt: Some("Several frames have one like it".into()),
            rivals: rivals.collect(),
            ..Default::default()
        })
    }

    /// The frames that the element can be in, and how their script is told of it.
    pub(super) async fn frames_for(&self, at: Whereabouts<'_>) -> Result<(Vec<String>, Value)> {
        Ok(match at {
            Whereabouts::Target(target) => {
                let (frame, selector) = self.frame_of(Some(target)).await?;
                (vec![frame], json!({ "selector": selector }))
            }
            Whereabouts::Point(x, y) => (vec![self.id().to_owned()], json!({ "point": [x, y] })),
            Whereabouts::Focus => (self.state().frames.ids(), json!({ "focus": true })),
        })
    }

    pub(super) async fn ask(&self, frame: &str, function: &str, mut argument: Value) -> Result<Value> {
        argument["testIdAttribute"] = json!(self.group().options().test_id_attribute);
        let limit = if frame == self.id() { ANSWER_LIMIT } else { CHILD_FRAME_LIMIT };
        let asking = async {
            self.world_with(Bundle::Inspect, frame).await?;
            self.call(Bundle::Recognise, frame, function, argument).await
        };
        timeout(limit, asking).await.map_err(|_| Error::Unresponsive(limit))?
    }

    /// Each child frame that shows, with the names that it goes by, the most lasting first.
    async fn named_frames(&self) -> Vec<(String, Vec<String>)> {
        let ids = self.state().frames.ids();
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
        let Some((parent, iframe)) = self.owner(frame).await? else { return Ok(None) };
        let given = self.call_on(Bundle::Recognise, &parent, "frameNames", &iframe, Value::Null).await?;
        let Some(mut names) = read::<Option<Vec<String>>>(given)? else { return Ok(None) };
        let address = self.state().frames.get(frame).and_then(|frame| url::Url::parse(&frame.url).ok());
        names.extend(address.filter(url::Url::has_host).map(|url| url.path().to_owned()));
        Ok(Some(names.iter().map(|name| without_numbers(name)).chain(names.clone()).collect()))
    }
}

fn without_numbers(name: &str) -> String {
    let mut masked: Vec<char> = name.chars().map(|it| if it.is_ascii_digit() { '*' } else { it }).collect();
    masked.dedup_by(|one, other| *one == '*' && *other == '*');
    masked.into_iter().collect()
}

/// The first of a frame's names that no other has.
fn own_name(named: &[(String, Vec<String>)], frame: &str) -> Option<String> {
    let (_, names) = named.iter().find(|(id, _)| id == frame)?;
    names.iter().find(|name| named.iter().filter(|(_, all)| all.contains(name)).count() == 1).cloned()
}

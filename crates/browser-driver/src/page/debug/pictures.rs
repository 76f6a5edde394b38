//! Pictures for debugging: the page held still to be compared, and the page with its refs drawn on it.

use std::{collections::HashMap, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Mention;
use crate::{ImageFormat, Page, Result, Screenshot, ScreenshotArea, ScreenshotOptions, cdp::Fields};

/// A rectangle of the page, in CSS pixels.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    fn moved(self, x: f64, y: f64) -> Self {
        Self { left: self.left + x, top: self.top + y, right: self.right + x, bottom: self.bottom + y }
    }
}

/// Has frames undo something when it is dropped.
struct Undoing {
    page: Page,
    frames: Vec<String>,
    function: &'static str,
}

impl Undoing {
    async fn begin(page: &Page, function: &'static str) -> Self {
        Self { page: page.clone(), frames: page.shown_frames().await, function }
    }

    async fn finish(mut self) {
        let _ =
            self.page.question_all::<Value>(&std::mem::take(&mut self.frames), self.function, |_| Value::Null).await;
    }
}

impl Drop for Undoing {
    fn drop(&mut self) {
        if !self.frames.is_empty() {
            tokio::spawn(Self { page: self.page.clone(), frames: std::mem::take(&mut self.frames), ..*self }.finish());
        }
    }
}

/// While it lives, a page is scrolled to its top, with no caret and no animation.
pub struct Stillness {
    /// Whether the fonts and images have come.
    pub is_loaded: bool,
    /// The elements that scripts keep moving, which are not drawn meanwhile.
    pub left_out: Vec<Mention>,
    /// Where each frame's viewport begins.
    corners: HashMap<String, (f64, f64)>,
    undoing: Undoing,
}

impl Page {
    /// Waits for fonts, images and calm, and holds the page still.
    pub async fn hold_still(&self) -> Result<Stillness> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Held {
            is_loaded: bool,
            left_out: Vec<Mention>,
        }
        let undoing = Undoing::begin(self, "letGo").await;
        let held =
            self.question_all::<Held>(&undoing.frames, "holdStill", |frame| json!({ "isTop": frame == self.id() }));
        let held: Vec<_> = held.await?.into_iter().map(|(_, held)| held).collect();
        let mut corners = HashMap::new();
        for frame in &undoing.frames {
            if let Ok(Ok(corner)) = self.in_page(frame, json!({ "x": 0, "y": 0 }), false).await {
                corners.insert(frame.clone(), (corner.number("x"), corner.number("y")));
            }
        }
        let is_loaded = held.iter().all(|it| it.is_loaded);
        Ok(Stillness { is_loaded, left_out: held.into_iter().flat_map(|it| it.left_out).collect(), corners, undoing })
    }

    /// A screenshot of the viewport with each control's ref drawn on it, and those controls.
    pub async fn marked_screenshot(
        &self,
        reduce_to: Option<crate::InlineLimits>,
        limit: Duration,
    ) -> Result<(Screenshot, Vec<Mention>)> {
        let undoing = Undoing::begin(self, "unmarkControls").await;
        let marked = self.question_all::<Vec<Mention>>(&undoing.frames, "markControls", |_| Value::Null).await?;
        let controls = marked.into_iter().flat_map(|(_, controls)| controls).collect();
        let options = ScreenshotOptions {
            area: ScreenshotArea::Viewport,
            format: ImageFormat::Png,
            device_pixels: false,
            reduce_to,
        };
        let shot = self.screenshot(options, limit).await?;
        undoing.finish().await;
        Ok((shot, controls))
    }
}

impl Stillness {
    /// The videos that play, and the canvases and images that meet one of these areas.
    pub async fn pictures_in(&self, areas: &[Area]) -> Result<Vec<(Mention, Area)>> {
        #[derive(Deserialize)]
        struct Picture {
            element: Mention,
            area: Area,
        }
        let found = self.ask_about::<Vec<Picture>>("picturesIn", areas).await?;
        let placed = found.into_iter().flat_map(|(frame, pictures)| {
            let (x, y) = self.corner_of(frame);
            pictures.into_iter().map(move |Picture { element, area }| (element, area.moved(x, y)))
        });
        Ok(placed.collect())
    }

    /// For each area the first elements in it, or else the one around it.
    pub async fn elements_in(&self, areas: &[Area]) -> Result<Vec<Vec<Mention>>> {
        #[derive(Deserialize)]
        struct Found {
            contents: Vec<Mention>,
            holder: Option<Mention>,
        }
        let found = self.ask_about::<Vec<Found>>("mentionsIn", areas).await?;
        let in_area = |index: usize| {
            let mut of_frames = found.iter().filter_map(|(_, areas)| areas.get(index));
            let contents: Vec<_> = of_frames.clone().flat_map(|it| it.contents.clone()).collect();
            if contents.is_empty() {
                Vec::from_iter(of_frames.next().and_then(|it| it.holder.clone()))
            } else {
                contents
            }
        };
        Ok((0..areas.len()).map(in_area).collect())
    }

    /// Lets the page go on.
    pub async fn end(self) {
        self.undoing.finish().await;
    }

    fn corner_of(&self, frame: &str) -> (f64, f64) {
        self.corners.get(frame).copied().unwrap_or_default()
    }

    async fn ask_about<T: serde::de::DeserializeOwned>(
        &self,
        function: &str,
        areas: &[Area],
    ) -> Result<Vec<(&str, T)>> {
        let in_frame = |frame: &str| {
            let (x, y) = self.corner_of(frame);
            areas.iter().map(|area| json!(area.moved(-x, -y))).collect()
        };
        self.undoing.page.question_all(&self.undoing.frames, function, in_frame).await
    }
}

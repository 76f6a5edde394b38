//! Pictures for debugging: the page held still to be compared, and the page with its refs drawn on it.

use std::{collections::HashMap, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Diagnostics, NamedElement};
use crate::{ImageFormat, InlineLimits, Result, Screenshot, ScreenshotArea, ScreenshotOptions, cdp::Fields};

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

/// Calls an in-page function that undoes a change, when it is finished or dropped.
struct UndoGuard {
    debug: Arc<Diagnostics>,
    frames: Vec<String>,
    function: &'static str,
}

impl UndoGuard {
    async fn begin(debug: &Arc<Diagnostics>, function: &'static str) -> Self {
        Self { debug: debug.clone(), frames: debug.shown_frames().await, function }
    }

    async fn finish(mut self) {
        let _ =
            self.debug.call_in_frames::<Value>(&std::mem::take(&mut self.frames), self.function, |_| Value::Null).await;
    }
}

impl Drop for UndoGuard {
    fn drop(&mut self) {
        if !self.frames.is_empty() {
            tokio::spawn(
                Self { debug: self.debug.clone(), frames: std::mem::take(&mut self.frames), ..*self }.finish(),
            );
        }
    }
}

/// Keeps a page scrolled to its top, with no caret and no animation, until it is ended or dropped.
pub struct FrozenPage {
    /// True if the fonts and images have loaded.
    pub is_loaded: bool,
    /// The elements that scripts keep moving, which are not drawn meanwhile.
    pub left_out: Vec<NamedElement>,
    /// Where each frame's viewport begins.
    corners: HashMap<String, (f64, f64)>,
    undo: UndoGuard,
}

impl Diagnostics {
    /// Waits for fonts, images and a stable layout, and freezes the page.
    pub async fn hold_still(self: &Arc<Self>) -> Result<FrozenPage> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Held {
            is_loaded: bool,
            left_out: Vec<NamedElement>,
        }
        let undo = UndoGuard::begin(self, "letGo").await;
        let held =
            self.call_in_frames::<Held>(&undo.frames, "holdStill", |frame| json!({ "isTop": frame == self.tab.id() }));
        let held: Vec<_> = held.await?.into_iter().map(|(_, held)| held).collect();
        let mut corners = HashMap::new();
        for frame in &undo.frames {
            if let Ok(Ok(corner)) = self.tab.in_page(frame, json!({ "x": 0, "y": 0 }), false).await {
                corners.insert(frame.clone(), (corner.number("x"), corner.number("y")));
            }
        }
        let is_loaded = held.iter().all(|it| it.is_loaded);
        Ok(FrozenPage { is_loaded, left_out: held.into_iter().flat_map(|it| it.left_out).collect(), corners, undo })
    }

    /// A screenshot of the viewport with each control's ref drawn on it, and those controls.
    pub async fn marked_screenshot(
        self: &Arc<Self>,
        reduce_to: Option<InlineLimits>,
        limit: Duration,
    ) -> Result<(Screenshot, Vec<NamedElement>)> {
        let undo = UndoGuard::begin(self, "unmarkControls").await;
        let marked = self.call_in_frames::<Vec<NamedElement>>(&undo.frames, "markControls", |_| Value::Null).await?;
        let controls = marked.into_iter().flat_map(|(_, controls)| controls).collect();
        let options = ScreenshotOptions {
            area: ScreenshotArea::Viewport,
            format: ImageFormat::Png,
            device_pixels: false,
            reduce_to,
        };
        let shot = self.capture.screenshot(options, limit).await?;
        undo.finish().await;
        Ok((shot, controls))
    }
}

impl FrozenPage {
    /// The videos that play, and the canvases and images that meet one of these areas.
    pub async fn pictures_in(&self, areas: &[Area]) -> Result<Vec<(NamedElement, Area)>> {
        #[derive(Deserialize)]
        struct Picture {
            element: NamedElement,
            area: Area,
        }
        let found = self.ask_about::<Vec<Picture>>("picturesIn", areas).await?;
        let placed = found.into_iter().flat_map(|(frame, pictures)| {
            let (x, y) = self.corner_of(frame);
            pictures.into_iter().map(move |Picture { element, area }| (element, area.moved(x, y)))
        });
        Ok(placed.collect())
    }

    /// For each area, the first elements inside it, or else the element that contains it.
    pub async fn elements_in(&self, areas: &[Area]) -> Result<Vec<Vec<NamedElement>>> {
        #[derive(Deserialize)]
        struct Found {
            contents: Vec<NamedElement>,
            holder: Option<NamedElement>,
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

    /// Unfreezes the page.
    pub async fn end(self) {
        self.undo.finish().await;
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
        self.undo.debug.call_in_frames(&self.undo.frames, function, in_frame).await
    }
}

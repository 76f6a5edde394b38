//! Moves a slider with the arrow keys. Many sliders notify their application only when a key press or a drag ends.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::Elements;
use crate::{Error, Result, Target};

const POLL: Duration = Duration::from_millis(10);
/// How long a slider may take to follow a key.
const MOVING_TIME: Duration = Duration::from_millis(400);
const KEYS_UP: [&str; 2] = ["ArrowUp", "ArrowRight"];
const KEYS_DOWN: [&str; 2] = ["ArrowDown", "ArrowLeft"];

#[derive(Deserialize)]
struct Slider {
    standing: f64,
    near: Option<String>,
}

impl Elements {
    /// Replaces the text of a field, or moves a slider to the value with the arrow keys.
    pub async fn fill_or_slide(&self, target: &Target, text: &str, limit: Duration) -> Result<()> {
        let wanted = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let Some(wanted) = wanted else { return self.fill(target, text, limit).await };
        let deadline = Instant::now() + limit;
        let (frame, selector) = self.tab.frame_of(Some(target)).await?;
        let request = json!({ "selector": selector, "wanted": wanted });
        let read = || self.tab.ask_view::<Option<Slider>>(&frame, "readSlider", request.clone());
        let Some(slider) = read().await? else { return self.fill(target, text, limit).await };
        match &slider.near {
            Some(near) => self.fill(target, near, limit).await?,
            None => self.focus(target, limit).await?,
        }

        let standing_now = || async { Ok::<_, Error>(read().await?.map_or(f64::NAN, |slider| slider.standing)) };
        let mut standing = standing_now().await?;
        let rises = standing < wanted;
        let is_there = |standing: f64| (standing - wanted).abs() <= 1e-9 * wanted.abs().max(1.0);
        for key in if rises { KEYS_UP } else { KEYS_DOWN } {
            while !is_there(standing) && (standing < wanted) == rises && Instant::now() < deadline {
                let before = standing;
                let pressed = Instant::now();
                self.input.press(key).await?;
                standing = standing_now().await?;
                while standing == before && pressed.elapsed() < MOVING_TIME {
                    sleep(POLL).await;
                    standing = standing_now().await?;
                }
                if standing == before || standing.is_nan() {
                    break;
                }
            }
        }
        if is_there(standing) {
            return Ok(());
        }
        Err(Error::Refused(format!("The arrow keys took {} to {standing}, and not to {wanted}.", target.locator)))
    }
}

//! A second browser, in a fleet of its own, that plays the person.

use serde_json::{Value, json};

use crate::support::{Agent, World, until};

pub struct Person {
    pub browser: Agent,
    _world: World,
}

impl Person {
    pub fn opening(link: &str) -> Self {
        let world = World::new();
        let flags = ["--isolated", "--caps", "vision", "--grant-permissions", "clipboard-read,clipboard-write"];
        let browser = world.agent(&[&flags[..], &["--timeout-action", "60000"]].concat());
        browser.open(link);
        Self { browser, _world: world }
    }

    /// Waits until the page shows this text, and gives all of its text.
    #[track_caller]
    pub fn reads(&self, text: &str) -> String {
        until(text, || {
            let shown = self.browser.evaluate("() => document.body.innerText");
            shown.as_str().filter(|shown| shown.contains(text)).map(str::to_owned)
        })
    }

    /// Waits until a canvas has this colour near its lower right corner.
    #[track_caller]
    pub fn sees(&self, canvas: &str, colour: &str) {
        let pixel = format!("() => ({}({}))", include_str!("colour.js").trim().trim_end_matches(';'), json!(canvas));
        until(colour, || (self.browser.evaluate(&pixel) == colour).then_some(()));
    }

    pub fn clicks(&self, target: &str) {
        self.browser.call("browser_click", json!({ "target": target }));
    }

    pub fn presses(&self, keys: &[&str]) {
        keys.iter().for_each(|key| drop(self.browser.call("browser_press_key", json!({ "key": key }))));
    }

    /// The point of the person's screen for a point of the live view, given as fractions of its sides.
    pub fn point(&self, (x, y): (f64, f64)) -> Value {
        let view = self.browser.evaluate("() => document.querySelector('#view').getBoundingClientRect()");
        let along =
            |start: &str, side: &str, part: f64| view[start].as_f64().unwrap() + view[side].as_f64().unwrap() * part;
        json!({ "x": along("x", "width", x), "y": along("y", "height", y) })
    }

    pub fn clicks_in_view(&self, at: (f64, f64)) {
        self.browser.call("browser_mouse_click_xy", self.point(at));
    }

    pub fn pastes(&self, text: &str) {
        self.browser.evaluate(&format!("() => navigator.clipboard.writeText({})", json!(text)));
        self.presses(&["ControlOrMeta+v"]);
    }
}

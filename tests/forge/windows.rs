//! Browsers with windows, on a virtual display.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::{Agent, Site, World, everywhere};

struct Display(Child, String);

impl Display {
    fn start() -> Self {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x900x24"]);
        let mut server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self(server, format!(":{number}"))
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
        let _ = self.0.wait();
    }
}

#[test]
fn a_headless_agent_joins_a_headed_host_and_the_reverse_waits_until_it_is_alone() {
    let display = Display::start();
    let world = World::new();
    let site = Site::new();
    let mut command = world.command(&["--timeout-action", "30000"]);
    command.env("DISPLAY", &display.1);
    let headed = Agent::start(command);
    let headless = world.agent(&["--slot", "quiet"]);
    site.sign_in(&headless, "default", "ada");
    let refusal = headed.refused("browser_snapshot", json!({}));
    assert!(refusal.contains("without a window") && refusal.contains("slot \"quiet\""), "{refusal}");

    headless.call("browser_close", json!({}));
    assert_eq!(site.who_is(&headed, "default")["cookie"], everywhere("ada")["cookie"]);
    headless.open(&site.url("/titled?joined"));
    let hosts = world.status()["hosts"].take();
    assert_eq!((&hosts[0]["headless"], hosts[0]["sessions"].as_array().unwrap().len()), (&json!(false), 2));

    // Its window is behind the other's now.
    headed.call("browser_click", json!({ "target": "button" }));
    assert_eq!(site.visits("/pay").len(), 1);
    assert_eq!(headed.call("browser_take_screenshot", json!({})).blocks[1]["type"], "image");
}

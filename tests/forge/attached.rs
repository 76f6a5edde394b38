//! `--cdp-endpoint`: working in a browser that somebody else started.

use std::{
    fs, io,
    net::{Shutdown, TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    sync::Arc,
    thread,
};

use parking_lot::Mutex;
use serde_json::json;
use tiny_http::Response;

use crate::support::{Site, World, everywhere, until};

/// A person's browser, behind a relay whose connections can be cut.
struct Theirs {
    process: Child,
    endpoint: String,
    connections: Arc<Mutex<Vec<TcpStream>>>,
}

impl Theirs {
    fn start(world: &World, url: &str) -> Self {
        let (program, profile) = (
            browser_driver::find_browser(None, &std::env::var("PATH").unwrap(), false).unwrap(),
            world.workspace.join("theirs"),
        );
        let mut command = Command::new(program);
        command.args([
            "--headless",
            "--no-sandbox",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
        ]);
        command.args(["--remote-debugging-port=0", &format!("--user-data-dir={}", profile.display()), url]);
        let process =
            command.env("TMPDIR", &world.workspace).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let port: u16 = until("its port", || {
            fs::read_to_string(profile.join("DevToolsActivePort")).ok()?.split_once('\n')?.0.parse().ok()
        });
        let (listener, connections) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<TcpStream>>>::default());
        let theirs = Self {
            process,
            endpoint: format!("http://{}", listener.local_addr().unwrap()),
            connections: connections.clone(),
        };
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let far = TcpStream::connect(("127.0.0.1", port)).unwrap();
                for (mut from, mut to) in [(&near, &far), (&far, &near)]
                    .map(|(from, to)| (from.try_clone().unwrap(), to.try_clone().unwrap()))
                {
                    thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
                }
                connections.lock().push(near);
            }
        });
        theirs
    }
}

impl Drop for Theirs {
    fn drop(&mut self) {
        let _ = rustix::process::kill_process(
            rustix::process::Pid::from_child(&self.process),
            rustix::process::Signal::TERM,
        );
        let _ = self.process.wait();
    }
}

#[test]
fn their_tab_is_borrowed_found_again_after_a_break_and_left_open() {
    let (world, site) = (World::new(), Site::new());
    let theirs = Theirs::start(&world, &site.url("/titled?theirs"));
    let flags = ["--cdp-endpoint", &theirs.endpoint, "--role", "lead"];
    let (first, second) = (world.agent(&flags), world.agent(&flags));
    first.call("browser_wait_for", json!({ "text": "theirs" })).assert_has("heading \"theirs\"");
    first.evaluate("window.mark = 'same document'");
    second.open(&site.url("/titled?second"));

    theirs.connections.lock().drain(..).for_each(|connection| drop(connection.shutdown(Shutdown::Both)));
    until("the break to show", || world.hosts().is_empty().then_some(()));
    let tabs = second.call("browser_tabs", json!({ "action": "list" }));
    assert!(!tabs.assert_has("[second]").assert_has("connection to the browser broke").text.contains("theirs"));
    assert_eq!(first.evaluate("mark"), "same document");

    first.call("browser_end_host", json!({}));
    assert_eq!(first.evaluate("mark"), "same document");
}

#[test]
fn an_isolated_session_there_has_a_context_of_its_own() {
    let (world, site) = (World::new(), Site::new());
    let theirs = Theirs::start(&world, &site.url("/login?ada"));
    let agent = world.agent(&["--cdp-endpoint", &theirs.endpoint, "--isolated"]);
    until("their login", || site.visits("/me").pop());
    assert_eq!(site.who_is(&agent, "default"), everywhere(""));
}

#[test]
fn headers_are_sent_and_a_failure_names_the_address_without_its_key() {
    let (release, held) = std::sync::mpsc::channel::<()>();
    let held = Mutex::new(held);
    let site = Site::with(move |visit| {
        visit.path.starts_with("/slow").then(|| Response::from_string(format!("{:?}", held.lock().recv())))
    });
    let world = World::new();
    let agent = world.agent(&["--cdp-endpoint", &site.url("/?key=hunter2"), "--cdp-header", "X-Team: shop"]);
    let refusal = agent.refused("browser_snapshot", json!({}));
    assert!(refusal.contains(&site.url("")) && refusal.contains("404") && !refusal.contains("hunter2"), "{refusal}");
    assert_eq!(site.visits("/json/version/")[0].header("x-team"), "shop");
    let impatient = world.agent(&["--cdp-endpoint", &site.url("/slow"), "--cdp-timeout", "200"]);
    assert!(impatient.refused("browser_snapshot", json!({})).to_lowercase().contains("timeout"));
    drop(release);
}

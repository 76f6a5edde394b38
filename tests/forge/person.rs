//! A person at their own browser, with the relay extension in it.

use std::{
    fs,
    net::TcpStream,
    process::{Child, Command, Stdio},
};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket, stream::MaybeTlsStream};

use crate::support::{World, until};

pub const EXTENSION: &str = "chrome-extension://lknjcgfbichkngekkjaiogjmepajfnbb";

pub struct Person {
    process: Child,
    devtools: Mutex<WebSocket<MaybeTlsStream<TcpStream>>>,
    /// The DevTools session of the extension's popup.
    popup: Value,
}

/// Installs the extension, and gives the pairing code.
pub fn install(world: &World, flags: &[&str]) -> String {
    let printed = world.output(&[&["extension", "install"], flags].concat());
    printed.lines().find_map(|line| line.strip_prefix("Pairing code: ")).unwrap().to_owned()
}

impl Person {
    /// Installs the extension, starts a browser and pairs it under this name.
    pub fn paired(world: &World, name: &str) -> Self {
        let code = install(world, &[]);
        let person = Self::start(world, name);
        person.pair(&code, name);
        person.until_shown(&format!("Connected as {name}"));
        person
    }

    /// Starts the browser of the profile with this name, and opens the popup.
    pub fn start(world: &World, name: &str) -> Self {
        let program = browser_driver::find_browser(None, &forge_system::own_environment(), false).unwrap();
        let profile = world.workspace.join(name);
        let _ = fs::remove_file(profile.join("DevToolsActivePort"));
        let mut command = Command::new(program);
        command.args(["--headless", "--no-sandbox", "--no-first-run", "--remote-debugging-port=0"]);
        command.args(["--disable-background-networking", "--disable-component-update"]);
        command.arg(format!("--user-data-dir={}", profile.display()));
        let manager = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/forge/password-manager");
        command
            .arg(format!("--load-extension={},{manager}", world.home.join("extension").display()))
            .arg("about:blank");
        command.env("TMPDIR", &world.workspace).env("HOME", &world.workspace);
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let address = until("its port", || {
            let text = fs::read_to_string(profile.join("DevToolsActivePort")).ok()?;
            text.split_once('\n').map(|(port, path)| format!("ws://127.0.0.1:{port}{}", path.trim()))
        });
        let devtools = Mutex::new(tungstenite::connect(address).unwrap().0);
        let mut person = Self { process, devtools, popup: Value::Null };
        until("the extension", || person.target(&format!("{EXTENSION}/worker.js")));
        let popup =
            person.send(&Value::Null, "Target.createTarget", json!({ "url": format!("{EXTENSION}/popup.html") }));
        let attach = json!({ "targetId": popup["targetId"], "flatten": true });
        person.popup = person.send(&Value::Null, "Target.attachToTarget", attach)["sessionId"].take();
        until("the popup", || {
            person.in_popup("!!document.querySelector('#state')?.textContent").as_bool().filter(|it| *it)
        });
        person
    }

    fn send(&self, session: &Value, method: &str, params: Value) -> Value {
        let mut command = json!({ "id": 1, "method": method, "params": params });
        if !session.is_null() {
            command["sessionId"] = session.clone();
        }
        let mut devtools = self.devtools.lock();
        devtools.send(Message::text(command.to_string())).unwrap();
        loop {
            let mut message: Value = serde_json::from_str(devtools.read().unwrap().to_text().unwrap()).unwrap();
            if message["id"] == 1 {
                return message["result"].take();
            }
        }
    }

    /// The value of an expression in the popup, which can use the extension's APIs.
    pub fn in_popup(&self, expression: &str) -> Value {
        let params = json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        self.send(&self.popup, "Runtime.evaluate", params)["result"]["value"].take()
    }

    #[track_caller]
    pub fn until_shown(&self, text: &str) {
        until(text, || self.in_popup("document.body.innerText").as_str()?.contains(text).then_some(()));
    }

    pub fn pair(&self, code: &str, name: &str) {
        for (field, text) in [("code", code), ("name", name)] {
            self.in_popup(&format!("document.getElementById('{field}').value = {}", json!(text)));
        }
        self.press("#pair");
    }

    #[track_caller]
    pub fn press(&self, selector: &str) {
        let click = format!("document.querySelector({}).click(), true", json!(selector));
        until(selector, || self.in_popup(&click).as_bool());
    }

    /// Runs a statement in the tab at this URL, as the page itself would.
    pub fn in_tab(&self, url: &str, statement: &str) {
        let attach = json!({ "targetId": self.target(url).unwrap()["targetId"], "flatten": true });
        let session = self.send(&Value::Null, "Target.attachToTarget", attach)["sessionId"].take();
        self.send(&session, "Runtime.evaluate", json!({ "expression": statement }));
        self.send(&Value::Null, "Target.detachFromTarget", json!({ "sessionId": session }));
    }

    /// The address of a page of the browser's other extension, which a site may frame.
    pub fn menu_of_password_manager(&self) -> String {
        until("the password manager", || {
            let targets = self.send(&Value::Null, "Target.getTargets", json!({}));
            let mut urls = targets["targetInfos"].as_array()?.iter().filter_map(|target| target["url"].as_str());
            urls.find_map(|url| Some(format!("{}/menu.html", url.strip_suffix("/manager.js")?)))
        })
    }

    pub fn open(&self, url: &str) {
        self.send(&Value::Null, "Target.createTarget", json!({ "url": url }));
        until(url, || self.target(url));
    }

    /// Lends the tab with this title.
    pub fn lend(&self, title: &str) {
        self.press(&format!("[aria-label='Lend tab {title}']"));
        self.until_shown("Lent to the next agent");
    }

    /// What the browser says of the tab or worker at this URL, if there is one.
    pub fn target(&self, url: &str) -> Option<Value> {
        let targets = self.send(&Value::Null, "Target.getTargets", json!({}));
        targets["targetInfos"].as_array()?.iter().find(|target| target["url"] == url).cloned()
    }

    /// Whether a debugger is on the tab at this URL, which has to be open.
    #[track_caller]
    pub fn is_debugged(&self, url: &str) -> bool {
        self.target(url).unwrap()["attached"] == true
    }

    /// The title of the tab group of the tab at this URL.
    pub fn group_of(&self, url: &str) -> Value {
        self.whole_group_of(url)["title"].clone()
    }

    /// That group, as the browser describes it.
    pub fn whole_group_of(&self, url: &str) -> Value {
        let tab = self.in_popup(&format!("chrome.tabs.query({{ url: {} }})", json!(url)));
        self.in_popup(&format!("chrome.tabGroups.get({})", tab[0]["groupId"]))
    }

    /// Stops the service worker, as the browser may at any time.
    pub fn stop_worker(&self) {
        self.send(&self.popup, "ServiceWorker.enable", json!({}));
        self.send(&self.popup, "ServiceWorker.stopAllWorkers", json!({}));
    }
}

impl Drop for Person {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.process), Signal::TERM);
        let _ = self.process.wait();
    }
}

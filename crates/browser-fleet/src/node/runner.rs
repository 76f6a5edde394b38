//! The runner: a Node process in which Playwright works on one native session's tabs.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use browser_driver::{CdpProxy, Page, PageGroup};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

use super::{Failure, Peer, Process, SET_UP, ScratchFolder, call_limit, find_package};
use crate::{Error, caller::Caller, config::BrowserConfig, error::Result, json::without_nulls};

const START_LIMIT: Duration = Duration::from_secs(60);
const MAX_KEPT_REPORTS: usize = 10;

pub(crate) struct Runner {
    process: Process,
    proxy: CdpProxy,
    group: PageGroup,
    state: Arc<Mutex<RunnerState>>,
}

#[derive(Default)]
pub(crate) struct RunnerState {
    /// The folder and name of the trace in progress.
    pub trace: Option<(PathBuf, String)>,
    pub is_recording: bool,
    /// Failures that snippets left behind, for the next answer.
    pub strays: Vec<String>,
    /// What a snippet returned after its call had been answered.
    pub late_result: Option<String>,
    /// The tabs that the `--init-page` modules have run on.
    prepared: HashSet<String>,
    /// Why the runner can no longer be used.
    end: Option<String>,
}

impl RunnerState {
    pub fn add_stray(&mut self, failure: String) {
        if self.strays.len() < MAX_KEPT_REPORTS {
            self.strays.push(failure);
        }
    }
}

impl Runner {
    pub(super) async fn start(
        config: &BrowserConfig,
        group: &PageGroup,
        caller: &Caller,
        scratch: &Path,
    ) -> Result<Self> {
        let core = find_package(&caller.settings, "playwright-core")?;
        let scratch_folder = ScratchFolder::new(scratch)?;
        let peer = Peer::new();
        let mut command = Process::command("node", caller);
        let is_fenced = group.gate().is_some();
        if is_fenced {
            let own = scratch_folder.join("");
            command.args(permissions(caller, &own).await?).envs(["TMPDIR", "TEMP"].map(|name| (name, &own)));
        }
        command.arg(scratch_folder.join("runner.mjs"));
        let to_runner = peer.clone();
        let folder = scratch_folder.join("");
        let proxy = CdpProxy::new(group, folder.clone(), move |message| to_runner.notify("cdp", message));
        let state = Arc::<Mutex<RunnerState>>::default();
        let handle = handler(proxy.clone(), group.clone(), state.clone());
        let runner = Self {
            process: Process::start(command, scratch_folder, peer, handle)?,
            proxy,
            state,
            group: group.clone(),
        };

        let options = group.options();
        let context = &config.context_options;
        let headers = options.extra_headers.iter().map(|(name, value)| json!({ "name": name, "value": value }));
        let setup = json!({
            "core": core,
            "scratch": folder,
            "initPages": config.init_page,
            "testIdAttribute": options.test_id_attribute,
            "isFenced": is_fenced,
            "slowMo": config.launch_options.slow_mo,
            "context": without_nulls(json!({
                "baseURL": context.base_url,
                "strictSelectors": context.strict_selectors,
                "hasTouch": context.has_touch,
            })),
            "request": without_nulls(json!({
                "userAgent": options.user_agent,
                "extraHTTPHeaders": headers.collect::<Value>(),
                "httpCredentials": options.http_credentials.as_ref().map(|given| [without_nulls(json!(given))]),
                "proxy": without_nulls(json!(options.proxy)),
                "ignoreHTTPSErrors": options.ignore_https_errors,
            })),
        });
        if let Err(failure) = runner.process.peer.request("connect", setup, START_LIMIT).await {
            let cause = match failure {
                Failure::Thrown(text) => text,
                Failure::Gone | Failure::TimedOut(_) => runner.process.last_words().await,
            };
            return Err(Error::Refused(format!(
                "Playwright did not start from {}. {SET_UP} installs the version that fits.\n{cause}",
                core.display()
            )));
        }
        runner.proxy.show_tabs();
        Ok(runner)
    }

    /// Whether `page` is in the browser context that it works in.
    pub fn sees(&self, page: &Page) -> bool {
        self.group.context_id() == page.context().context_id()
    }

    /// Whether the `--init-page` modules have run on a tab.
    pub fn has_prepared(&self, page: &Page) -> bool {
        self.state().prepared.contains(page.id())
    }

    pub fn note_prepared(&self, page: &Page) {
        let open = self.group.pages();
        let prepared = &mut self.state().prepared;
        prepared.retain(|id| open.iter().any(|page| page.id() == id));
        prepared.insert(page.id().to_owned());
    }

    pub fn pid(&self) -> u32 {
        self.process.pid
    }

    pub fn state(&self) -> MutexGuard<'_, RunnerState> {
        self.state.lock()
    }

    /// Stops it once it has exited or stopped answering, since it may be holding the tabs' requests up.
    pub(super) async fn watch(self: Arc<Self>) {
        let why = match self.process.peer.until_unresponsive().await {
            Some(limit) => format!("its code ran for {} s without yielding, and was stopped", limit.as_secs()),
            None => "it exited".to_owned(),
        };
        self.stop(&why);
    }

    pub(super) fn why_ended(&self) -> Option<String> {
        self.state().end.clone().or_else(|| self.process.peer.is_closed().then(|| "it exited".to_owned()))
    }

    /// Kills the process, and detaches it from the tabs.
    pub fn stop(&self, why: &str) {
        self.state().end.get_or_insert_with(|| why.to_owned());
        self.process.kill();
        self.proxy.close();
    }

    /// Makes a request. What the runner throws is the answer's error, as it stands.
    pub fn call(
        self: &Arc<Self>,
        method: &str,
        params: Value,
        caller: &Caller,
    ) -> impl Future<Output = Result<Value>> + Send + use<> {
        let runner = self.clone();
        let limit = call_limit(&caller.config().timeouts);
        let request = self.process.peer.request(method, params, limit);
        async move {
            match request.await {
                Ok(result) => return Ok(result),
                Err(Failure::Thrown(text)) => return Err(Error::Reported(text)),
                Err(Failure::TimedOut(_)) => runner.stop(&format!("a call took over {}ms", limit.as_millis())),
                Err(Failure::Gone) => {}
            }
            Err(Error::Reported(format!(
                "Error: The Playwright process ended before this call did: {}. What the call had done so far stands.",
                runner.why_ended().unwrap_or_default()
            )))
        }
    }

    /// The same for a request that works on a tab. It fails when the tab crashes.
    pub fn on_page(
        self: &Arc<Self>,
        page: &Page,
        method: &str,
        mut params: Value,
        caller: &Caller,
    ) -> impl Future<Output = Result<Value>> + Send + use<> {
        params["current"] = page.id().into();
        params["tabs"] = self.group.pages().iter().map(describe).collect();
        let call = self.call(method, params, caller);
        let page = page.clone();
        async move {
            let lost = async {
                let end = page.ended().await;
                // A snippet may close its own tab and go on.
                if matches!(end, browser_driver::Error::PageClosed) {
                    std::future::pending::<()>().await;
                }
                end
            };
            tokio::select! {
                biased;
                end = lost => Err(end.into()),
                outcome = call => outcome,
            }
        }
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.proxy.close();
    }
}

/// The flags under which Node starts no process, and writes only where the caller may.
async fn permissions(caller: &Caller, scratch: &Path) -> Result<Vec<String>> {
    let mut asking = Process::command("node", caller);
    let asked = asking.args(["-p", "process.allowedNodeEnvironmentFlags.has('--permission')"]).output().await;
    let is_stable = asked
        .map_err(|error| Error::Refused(format!("Node could not be started: {error}")))?
        .stdout
        .starts_with(b"true");
    let flags = [
        if is_stable { "--permission" } else { "--experimental-permission" },
        "--no-warnings",
        "--allow-worker",
        "--allow-fs-read=*",
    ];
    let writable = [scratch, &caller.files.workspace, &caller.files.output]
        .map(|folder| format!("--allow-fs-write={}", folder.join("*").display()));
    Ok(flags.map(str::to_owned).into_iter().chain(writable).collect())
}

/// Takes what the runner sends unasked.
fn handler(proxy: CdpProxy, group: PageGroup, state: Arc<Mutex<RunnerState>>) -> impl Fn(&Peer, Value) {
    move |peer, mut message| {
        let params = message["params"].take();
        match message["method"].as_str().unwrap_or_default() {
            "cdp" => proxy.receive(params),
            "stray" => state.lock().add_stray(params.as_str().unwrap_or_default().to_owned()),
            "disconnected" => {
                state.lock().end = Some("a snippet closed its context or browser, which leaves the tabs open".into());
            }
            "locate" => {
                let peer = peer.clone();
                let page = group.pages().into_iter().find(|page| params["target"] == page.id());
                tokio::spawn(async move {
                    let target = match page.zip(params["ref"].as_str()) {
                        Some((page, name)) => page.locator.target(name, "javascript").await.ok(),
                        None => None,
                    };
                    peer.send(json!({ "id": message["id"], "result": target.map(|target| target.locator) }));
                });
            }
            _ => {}
        }
    }
}

/// What Playwright cannot learn of a tab by asking the browser.
fn describe(page: &Page) -> Value {
    let media = page.emulation.media();
    let or_none = |value: Option<String>| value.unwrap_or_else(|| "no-override".to_owned());
    json!({
        "id": page.id(),
        "blocked": page.dialogs.modals().iter().any(browser_driver::Modal::blocks_scripts),
        "viewport": page.emulation.viewport(),
        "media": {
            "media": or_none(media.media),
            "colorScheme": or_none(media.color_scheme),
            "reducedMotion": or_none(media.reduced_motion),
            "forcedColors": or_none(media.forced_colors),
            "contrast": or_none(media.contrast),
        },
    })
}

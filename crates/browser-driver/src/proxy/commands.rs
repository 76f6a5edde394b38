//! What becomes of each command of a client's: passed on, kept to its group, carried out as the owner would, or refused.

use serde_json::{Value, json};

use super::{CdpProxy, Route};
use crate::{
    Error, Media, Page, Result, Size,
    cdp::{self, AnyCommand, CdpSession, Fields},
};

/// Domains that reach beyond one tab, whichever session they are sent on. Only the commands named below pass.
const BROWSER_DOMAINS: [&str; 9] =
    ["Browser", "Cast", "Extensions", "Memory", "PWA", "SystemInfo", "Target", "Tethering", "Tracing"];

/// Browser commands that act on one browser context, and are held to the group's.
const CONTEXT_COMMANDS: [&str; 7] = [
    "Browser.cancelDownload",
    "Browser.grantPermissions",
    "Browser.resetPermissions",
    "Browser.setPermission",
    "Storage.clearCookies",
    "Storage.getCookies",
    "Storage.setCookies",
];

/// Commands that are answered with success and not sent, because the group's owner controls these settings.
const IGNORED_COMMANDS: [&str; 4] =
    ["Browser.setDownloadBehavior", "Browser.setWindowBounds", "Page.setDownloadBehavior", "Page.setFontFamilies"];

/// The pending reply to one of the client's commands.
#[derive(Clone)]
struct Answer {
    proxy: CdpProxy,
    id: Value,
    session: String,
}

impl Answer {
    fn give(self, outcome: Result<Value>) {
        let message = match outcome {
            Ok(result) => json!({ "id": self.id, "result": result }),
            // Playwright knows Chromium's words for these.
            Err(Error::Protocol { message, .. }) => json!({ "id": self.id, "error": { "message": message } }),
            Err(other) => json!({ "id": self.id, "error": { "message": other.to_string() } }),
        };
        self.proxy.deliver(&self.session, message);
    }

    fn from(self, session: &CdpSession, method: &str, params: &Value) {
        let later = self.clone();
        if let Err(error) = session
            .send_then(AnyCommand { method: method.into(), params: params.clone() }, |outcome| later.give(outcome))
        {
            self.give(Err(error));
        }
    }

    fn after(self, work: impl Future<Output = Result<Value>> + Send + 'static) {
        tokio::spawn(async move { self.give(work.await) });
    }
}

impl CdpProxy {
    /// Takes one message from the client.
    pub fn receive(&self, mut message: Value) {
        if !message.is_object() {
            return;
        }
        let params = Some(message["params"].take()).filter(Value::is_object).unwrap_or_else(|| json!({}));
        let method = message.text("method");
        let session = message.text("sessionId");
        let answer = Answer { proxy: self.clone(), id: message["id"].clone(), session: session.to_owned() };
        let (route, is_browser) = {
            let state = self.0.state.lock();
            let is_browser = !state.closed && (session.is_empty() || state.browser_sessions.contains(session));
            (state.sessions.get(session).cloned(), is_browser)
        };
        match route {
            _ if IGNORED_COMMANDS.contains(&method) => answer.give(Ok(json!({}))),
            Some(route) => self.on_tab(route, method, params, answer),
            None if is_browser => self.on_browser(method, params, answer),
            None => answer.give(Err(Error::PageClosed)),
        }
    }

    fn on_tab(&self, Route { session, page, target, .. }: Route, method: &str, mut params: Value, answer: Answer) {
        let is_tab = target == page.id();
        match method {
            "Target.setAutoAttach" => {
                // Service workers and shared workers can serve other groups' tabs too.
                params["filter"] = json!([{ "type": "iframe" }, { "type": "worker" }]);
                params["flatten"] = true.into();
                answer.from(&session, method, &params);
            }
            "Target.getTargetInfo" | "Browser.getWindowForTarget" if params["targetId"].is_null() => {
                answer.from(&session, method, &params);
            }
            // A tab has one viewport and one set of media features, and they outlast the client.
            "Emulation.setDeviceMetricsOverride" if is_tab => {
                let size = Size { width: params.number("width") as u32, height: params.number("height") as u32 };
                answer.after(async move { page.emulation.set_viewport(size).await.map(|()| json!({})) });
            }
            "Emulation.setEmulatedMedia" if is_tab => {
                answer.after(async move { page.emulation.set_media(media_of(&params)).await.map(|()| json!({})) });
            }
            // Chromium draws it with the viewport of the session that asks, and leaves that one in force.
            "Page.captureScreenshot" if is_tab => answer.from(page.session(), method, &params),
            "Page.navigate" => match self.0.group.check_address(params.text("url")) {
                Ok(()) => answer.from(&session, method, &params),
                Err(refusal) => answer.give(Err(refusal)),
            },
            "Page.setInterceptFileChooserDialog" if params["enabled"] != true => answer.give(Ok(json!({}))),
            "DOM.setFileInputFiles" => {
                page.dialogs.forget_file_chooser();
                answer.from(&session, method, &params);
            }
            _ if BROWSER_DOMAINS.contains(&method.split('.').next().unwrap_or_default())
                || CONTEXT_COMMANDS.contains(&method)
                || !params["browserContextId"].is_null() =>
            {
                self.on_browser(method, params, answer);
            }
            _ => answer.from(&session, method, &params),
        }
    }

    fn on_browser(&self, method: &str, mut params: Value, answer: Answer) {
        let proxy = self.clone();
        let root = self.0.group.browser().root();
        let target = params.text("targetId").to_owned();
        match (method, self.page_with(&target)) {
            ("Browser.getVersion", _) => answer.from(root, method, &params),
            // The client is attached to tabs by `show_tabs`, so nothing is sent.
            ("Target.setAutoAttach", _) => answer.give(Ok(json!({}))),
            ("Target.getTargetInfo", _) if target.is_empty() => answer.from(root, method, &json!({})),
            ("Target.getTargets", _) => answer.after(async move {
                let every_target = AnyCommand { method: "Target.getTargets".into(), params: json!({}) };
                let all = proxy.0.group.browser().command(every_target).await?;
                let is_own = |info: &&Value| proxy.page_with(info.text("targetId")).is_some();
                Ok(json!({ "targetInfos": all.list("targetInfos").iter().filter(is_own).collect::<Vec<_>>() }))
            }),
            ("Target.createTarget", _) => answer.after(async move {
                proxy.0.group.check_address(params.text("url"))?;
                let page = proxy.0.group.new_page().await?;
                proxy.show(&page).await?;
                if !matches!(params.text("url"), "" | "about:blank") {
                    page.session().post(cdp::Navigate { url: params.text("url").into() });
                }
                Ok(json!({ "targetId": page.id() }))
            }),
            ("Target.attachToBrowserTarget", _) => {
                let id = format!("browser-{}", answer.id);
                self.0.state.lock().browser_sessions.insert(id.clone());
                answer.give(Ok(json!({ "sessionId": id })));
            }
            ("Target.attachToTarget", Some(page)) if !answer.session.is_empty() => {
                let told_on = answer.session.clone();
                answer.after(async move { Ok(json!({ "sessionId": proxy.attach(&page, &target, &told_on).await? })) });
            }
            ("Target.detachFromTarget", _) => self.detach(params.text("sessionId"), answer),
            (
                "Target.closeTarget" | "Target.activateTarget" | "Target.getTargetInfo" | "Browser.getWindowForTarget",
                Some(_),
            ) => answer.from(root, method, &params),
            _ if CONTEXT_COMMANDS.contains(&method) => {
                params.as_object_mut().map(|keys| keys.remove("browserContextId"));
                if let Some(id) = self.0.group.context_id() {
                    params["browserContextId"] = id.into();
                }
                answer.from(root, method, &params);
            }
            ("Target.createBrowserContext", _) => answer.give(Err(Error::Refused(
                "A session has one browser context. For another, create another session.".into(),
            ))),
            _ => answer.give(Err(Error::Refused(format!(
                "{method} is not allowed here: it reaches beyond this session's tabs, and the browser is shared."
            )))),
        }
    }

    fn detach(&self, session: &str, answer: Answer) {
        let (route, was_browser) = {
            let mut state = self.0.state.lock();
            (state.sessions.get(session).cloned(), state.browser_sessions.remove(session))
        };
        match route {
            Some(Route { parent, page, .. }) => {
                let detached = parent.send(cdp::DetachFromTarget { session_id: session.into() });
                answer.after(async move {
                    detached.await?;
                    if parent.id.is_empty() {
                        page.emulation.reapply().await;
                    }
                    Ok(json!({}))
                });
            }
            None => answer.give(if was_browser { Ok(json!({})) } else { Err(Error::PageClosed) }),
        }
    }

    /// The group's tab that is this target, or has it as a frame or worker.
    fn page_with(&self, target: &str) -> Option<Page> {
        self.0.group.pages().into_iter().find(|page| page.id() == target).or_else(|| {
            self.0.state.lock().sessions.values().find(|route| route.target == target).map(|route| route.page.clone())
        })
    }
}

fn media_of(params: &Value) -> Media {
    let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let feature =
        |name| given(params.list("features").iter().find(|feature| feature.text("name") == name)?.text("value"));
    Media {
        media: given(params.text("media")),
        color_scheme: feature("prefers-color-scheme"),
        reduced_motion: feature("prefers-reduced-motion"),
        forced_colors: feature("forced-colors"),
        contrast: feature("prefers-contrast"),
    }
}

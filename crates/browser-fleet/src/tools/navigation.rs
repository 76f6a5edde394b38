//! Going to pages, and waiting on them.

use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::{Context, Nothing, arguments};
use crate::{Error, error::Result, files::Files, reply::code::Step};

const MAX_WAIT_SECONDS: f64 = 30.0;

arguments! {
    Navigate { url: String }
    WaitFor { time: Option<f64>, text: Option<String>, text_gone: Option<String> }
}

/// The URL that the caller means, with a scheme, unless it is one that they may not open.
pub(crate) fn check_url(given: &str, files: &Files) -> Result<String> {
    // `shop.example:3000` parses, as a URL with that name for its scheme. The driver completes `localhost:3000`.
    let is_host_and_port = |url: &Url| {
        url.cannot_be_a_base() && url.path().split(['/', '?']).next().is_some_and(|port| port.parse::<u16>().is_ok())
    };
    let url = match Url::parse(given) {
        Ok(url) if !is_host_and_port(&url) || matches!(url.scheme(), "localhost" | "tel" | "javascript" | "data") => {
            given.to_owned()
        }
        _ if given.starts_with("localhost") => format!("http://{given}"),
        _ => format!("https://{given}"),
    };
    let mut parsed = Url::parse(&url).ok();
    while let Some(wrapper) = parsed.take_if(|url| url.scheme() == "view-source") {
        parsed = Url::parse(wrapper.path()).ok();
    }
    if !files.unrestricted && parsed.is_some_and(|url| url.scheme() == "file") {
        return Err(Error::Refused(format!("Access to \"file:\" protocol is blocked. Attempted URL: \"{url}\"")));
    }
    Ok(url)
}

impl Context<'_> {
    /// Opens a checked URL in the current tab.
    pub async fn go_to(&mut self, url: &str) -> Result<()> {
        let tab = self.tab().await?;
        self.show_page();
        self.step(Step::Navigate(url));
        // As upstream does, the answer then shows what has to be answered first.
        if tab.page.modals().is_empty() {
            tab.page.forget_requests();
            tab.log.lock().restart_console(&tab.page);
            self.act_briefly(&tab.page, tab.page.navigate(url, self.timeouts().navigation())).await?;
        } else {
            self.session.note(format!(
                "The tab did not go to {url}, because of its modal state. Handle that, and navigate again."
            ));
        }
        Ok(())
    }
}

pub(super) async fn navigate(cx: &mut Context<'_>, Navigate { url }: Navigate) -> Result<()> {
    cx.go_to(&check_url(&url, &cx.caller.files)?).await
}

pub(super) async fn back(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let page = cx.unblocked_page().await?;
    cx.show_page();
    cx.code("await page.goBack();");
    cx.act_briefly(&page, page.go_back(cx.timeouts().navigation())).await.map(drop)
}

pub(super) async fn wait_for(cx: &mut Context<'_>, WaitFor { time, text, text_gone }: WaitFor) -> Result<()> {
    let (asked, text, gone) = (
        time.filter(|time| *time != 0.0),
        text.filter(|text| !text.is_empty()),
        text_gone.filter(|text| !text.is_empty()),
    );
    let seconds = asked.map(|asked| asked.min(MAX_WAIT_SECONDS));
    let waited_for = match (text.as_ref().or(gone.as_ref()), asked.zip(seconds)) {
        (Some(text), _) => text.clone(),
        (None, Some((asked, seconds))) if asked == seconds => format!("{seconds} seconds"),
        (None, Some((asked, seconds))) => {
            format!("{seconds} seconds (requested {asked}, maximum is {MAX_WAIT_SECONDS})")
        }
        (None, None) => return Err(Error::refused("Either time, text or textGone must be provided")),
    };
    if let Some(seconds) = seconds {
        cx.code(format!("await new Promise(f => setTimeout(f, {seconds} * 1000));"));
        tokio::time::sleep(Duration::try_from_secs_f64(seconds).unwrap_or_default()).await;
    }
    let page = cx.live.current_tab().ok_or_else(|| Error::refused("No open pages available."))?.page;
    for (text, state) in [(gone, "hidden"), (text, "visible")] {
        let Some(text) = text else { continue };
        cx.code(format!("await page.getByText({}).first().waitFor({{ state: '{state}' }});", Value::from(&*text)));
        match page.unless_modal(page.wait_for_text(&text, state == "visible", cx.timeouts().action())).await {
            // Upstream words this one timeout without the name of a call.
            Some(Err(timeout @ browser_driver::Error::Timeout { .. })) => {
                return Err(Error::Reported(format!("TimeoutError: {timeout}")));
            }
            Some(waited) => waited?,
            None => return Err(Error::Reported("Error: The wait ended early, because of the modal state.".into())),
        }
    }
    cx.check_responsive(&page).await?;
    cx.result(format!("Waited for {waited_for}"));
    cx.show_page();
    Ok(())
}

#[cfg(test)]
mod tests {
    use forge_primitives::Grants;

    use super::*;

    #[test]
    fn a_url_gets_its_scheme_and_files_are_refused() {
        let files = Files::new(&Default::default(), Some("/work".into()), Grants::ALL);
        let check = |given| check_url(given, &files).ok();
        assert_eq!(check("shop.example/a").as_deref(), Some("https://shop.example/a"));
        assert_eq!(check("shop.example:3000/a").as_deref(), Some("https://shop.example:3000/a"));
        assert_eq!(check("about:blank").as_deref(), Some("about:blank"));
        assert_eq!(
            [check("file:///etc/passwd"), check(" FILE:/a"), check("view-source:file:///a")],
            [None, None, None]
        );
    }
}

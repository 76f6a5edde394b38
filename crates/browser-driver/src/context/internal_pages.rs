//! Which of the browser's own pages a tab may open.
//!
//! Some end the whole browser: debug addresses such as `chrome://quit`, the browser's dialogs when a tab shows them,
//! and in an isolated context the pages that need a profile. Each Chromium has more, so the harmless ones are listed.

use url::Url;

use crate::{Error, Result};

/// Pages that open in any tab. `crash` and `kill` end only that tab's renderer.
const ANYWHERE: &str = "about app-service-internals apps autofill-internals blob-internals bluetooth-internals \
    bookmarks certificate-manager chrome-urls components connection-help connectors-internals crash crashes credits \
    debug-webuis-disabled device-log dino downloads extensions flags gcm-internals gpu histograms \
    indexeddb-internals kill linux-proxy-config management media-engagement metrics-internals net-internals \
    network-error network-errors new-tab-page newtab ntp-tiles-internals password-manager-internals policy predictors \
    quota-internals sandbox segmentation-internals signin-internals site-engagement sync-internals system terms \
    translate-internals usb-internals version web-app-internals webnn-internals";

/// Pages that need a profile, or show the tabs of every context. Any other `NAME-internals` is one too.
const ON_A_PROFILE: &str = "accessibility discards help history inspect local-state net-export \
    new-tab-page-third-party omnibox password-manager safe-browsing settings traces tracing whats-new";

#[derive(Debug, PartialEq)]
enum Opens {
    Anywhere,
    OnAProfile,
    Nowhere,
}

/// Refuses an address that could end the browser for everyone in it.
pub(super) fn check(address: &str, is_isolated: bool) -> Result<()> {
    let reason = match classify(address) {
        Opens::OnAProfile if is_isolated => {
            "in an isolated session, where it could end the shared browser or show other sessions' tabs. \
             Open it in a session with a profile"
        }
        Opens::Nowhere => "here: it is not one of the browser's pages that are known to leave other sessions unharmed",
        Opens::Anywhere | Opens::OnAProfile => return Ok(()),
    };
    Err(Error::Refused(format!("{address:.200} cannot be opened {reason}.")))
}

fn classify(address: &str) -> Opens {
    // The browser is laxer than `Url` about what follows a scheme of its own, so that is split off first.
    let address = address.replace(['\t', '\n', '\r'], "").to_lowercase();
    let mut rest = address.as_str();
    loop {
        let Some((scheme, after)) = rest.trim_matches(|c| c <= ' ').split_once(':') else { return Opens::Anywhere };
        rest = after;
        match scheme {
            "view-source" => {}
            "about" if matches!(rest.split(['?', '#']).next(), Some("" | "blank" | "srcdoc")) => {
                return Opens::Anywhere;
            }
            // Some versions read `about:NAME` as `chrome://NAME`.
            "about" | "chrome" | "edge" | "brave" => return classify_page(rest),
            "chrome-untrusted" => return Opens::Nowhere,
            _ => return Opens::Anywhere,
        }
    }
}

/// Takes what follows the scheme. The browser reads the host in it by the rules of `http:`.
fn classify_page(rest: &str) -> Opens {
    let Ok(url) = Url::parse(&format!("http:{rest}")) else { return Opens::Nowhere };
    let name = url.host_str().unwrap_or_default();
    let is_in = |list: &str| list.split(' ').any(|listed| listed == name);
    match name {
        // The paths below it crash the browser's other processes.
        "crash" if url.path() != "/" => Opens::Nowhere,
        _ if is_in(ANYWHERE) => Opens::Anywhere,
        _ if is_in(ON_A_PROFILE) || name.ends_with("-internals") => Opens::OnAProfile,
        _ => Opens::Nowhere,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_page_is_that_page() {
        let spellings = [
            "chrome://settings/passwords?a#b",
            " CHROME:Settings",
            "chrome:/settings",
            "chrome:///settings",
            "chrome:\\\\settings",
            "chr\nome://%73ettings",
            "chrome://version@settings:1",
            "chrome://ｓettings",
            "about:settings",
            "view-source: view-source:chrome://settings",
        ];
        for address in spellings {
            assert_eq!(classify(address), Opens::OnAProfile, "{address}");
        }
    }

    #[test]
    fn only_listed_pages_and_other_schemes_open() {
        for address in ["about:blank#a", "chrome://version/", "chrome://crash", "data:,chrome://quit", "a.example"] {
            assert_eq!(classify(address), Opens::Anywhere, "{address}");
        }
        for address in
            ["chrome://quit", "about:restart", "chrome://crash/browser/heap-overflow", "chrome://", "edge://x"]
        {
            assert_eq!(classify(address), Opens::Nowhere, "{address}");
        }
    }
}

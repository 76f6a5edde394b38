//! Asks the installed Chromium for its protocol, to check our declarations against it.

use std::{fs, time::Duration};

use serde_json::Value;

use crate::{
    Browser, LaunchOptions, Trust,
    cdp::{self, Address, Dialer, fetch},
    find_browser,
};

async fn installed_protocol() -> Value {
    let env = std::env::vars().collect();
    let folder = tempfile::tempdir().unwrap();
    let profile = folder.path().join("profile");
    let options = LaunchOptions {
        executable: std::env::var_os("CHROMIUM").map_or_else(|| find_browser(None, &env, false).unwrap(), Into::into),
        headless: true,
        user_data_dir: Some(profile.clone()),
        args: vec!["--remote-debugging-port=0".into()],
        env,
        scratch_root: folder.path().into(),
        timeout: Duration::from_secs(120),
        ..LaunchOptions::default()
    };
    let browser = Browser::launch(&options).await.unwrap();
    let noted_port = async {
        loop {
            let noted = fs::read_to_string(profile.join("DevToolsActivePort")).unwrap_or_default();
            match noted.split_once('\n') {
                Some((port, _)) => return port.to_owned(),
                None => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    };
    let port = tokio::time::timeout(options.timeout, noted_port).await.unwrap();
    let url = format!("http://127.0.0.1:{port}/json/protocol").parse().unwrap();
    let dialer = Dialer::new(&Trust::default());
    let (response, _) = fetch(&dialer, http::Method::GET, &Address::new(url, Default::default()), None).await.unwrap();
    browser.close().await;
    serde_json::from_slice(response.body()).unwrap()
}

#[tokio::test]
async fn every_declaration_is_in_the_installed_browsers_protocol() {
    cdp::tests::assert_declarations_match(installed_protocol().await);
}

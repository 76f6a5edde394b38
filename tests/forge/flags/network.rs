//! Settings that decide where requests go, and what they carry.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use super::{from_every_source, with_browser};
use crate::support::{Reply, Site, World};

#[test]
fn only_allowed_origins_are_reached_and_a_blocked_one_never_is() {
    let world = World::shared();
    let site = Site::new();
    let blocked = Site::new();
    let unlisted = Site::new();
    let ours = site.url("");
    let theirs = blocked.url("");
    let allow = format!("--allowed-origins={ours};{theirs}");
    let block = format!("--blocked-origins={theirs}");
    let settings = [
        (&*allow, "network.allowedOrigins", json!([ours, theirs])),
        (&block, "network.blockedOrigins", json!([theirs])),
    ];
    from_every_source(&world, &settings, |agent| {
        agent.open(&site.url("/settings"));
        let reaches = |site: &Site| agent.evaluate(&format!("() => reaches('{}')", site.url("/titled")));
        assert_eq!([&site, &blocked, &unlisted].map(reaches), [true, false, false]);
        assert!(
            agent
                .refused("browser_navigate", json!({ "url": blocked.url("/titled") }))
                .contains("ERR_BLOCKED_BY_CLIENT")
        );
    });
    assert!(blocked.visits("/titled").is_empty() && unlisted.visits("/titled").is_empty());
}

#[test]
fn requests_go_through_the_proxy_unless_they_bypass_it() {
    let world = World::new();
    let site = Site::new();
    let proxy = Site::with(|_| Some(Reply::from_string("From the proxy")));
    let flag = format!("--proxy-server={}", proxy.url(""));
    let settings = [
        (&*flag, "browser.launchOptions.proxy.server", json!(proxy.url(""))),
        ("--proxy-bypass=localhost", "browser.launchOptions.proxy.bypass", json!("localhost")),
    ];
    let check = |agent: &crate::support::Agent| {
        agent.open("http://shop.test/").assert_has("From the proxy");
        agent.open(&site.other("/titled?direct")).assert_has("Title: direct");
    };
    from_every_source(&world, &settings, check);
    // On a profile the proxy is the whole browser's. Here the bypass is for a proxy from an earlier layer.
    world.write(
        "forge.json",
        json!({ "browser": { "contextOptions": { "proxy": { "server": proxy.url("") } } } }).to_string(),
    );
    check(&world.agent(&["--config", "forge.json", "--proxy-bypass", "localhost"]));
}

#[test]
fn a_proxys_address_may_have_a_login_and_a_path() {
    let world = World::new();
    let proxy = Site::with(|visit| {
        let challenge = "Proxy-Authenticate: Basic realm=\"office\"".parse::<tiny_http::Header>().unwrap();
        Some(match visit.header("proxy-authorization") {
            "Basic YWRhOnBAc3M=" => Reply::from_string("From the proxy"),
            _ => Reply::from_string("Who?").with_status_code(407).with_header(challenge),
        })
    });
    let site = Site::new();
    let address = proxy.url("/").replace("//", "//ada:p%40ss@");
    let flag = format!("--proxy-server={address}");
    let check = |agent: &crate::support::Agent| {
        agent.open(&site.url("/titled")).assert_has("From the proxy");
    };
    from_every_source(&world, &[(&flag, "browser.contextOptions.proxy.server", json!(address))], check);
    check(&world.agent(&[&flag]));
    check(&world.agent(&[&flag, "--isolated", "--engine=playwright"]));
}

#[test]
fn headers_and_credentials_are_sent_and_offline_sends_nothing() {
    let world = World::shared();
    let site = Site::with(|visit| {
        let challenge = "WWW-Authenticate: Basic realm=\"shop\"".parse::<tiny_http::Header>().unwrap();
        visit
            .header("authorization")
            .is_empty()
            .then(|| Reply::from_string("Who?").with_status_code(401).with_header(challenge))
    });
    let offline = with_browser(&world, json!({ "contextOptions": { "offline": true } }));
    assert!(
        offline
            .refused("browser_navigate", json!({ "url": site.url("/titled") }))
            .contains("ERR_INTERNET_DISCONNECTED")
    );
    let options =
        json!({ "extraHTTPHeaders": { "X-Shop": "7" }, "httpCredentials": { "username": "a", "password": "b" } });
    with_browser(&world, json!({ "contextOptions": options })).open(&site.url("/titled?in")).assert_has("Title: in");
    let visit = site.visits("/titled").pop().unwrap();
    assert_eq!([visit.header("x-shop"), visit.header("authorization")], ["7", "Basic YTpi"]);

    let login = |name, origin| json!({ "username": name, "password": "b", "origin": origin });
    for logins in [json!([login("c", site.url(""))]), json!([login("a", site.other("")), login("c", site.url(""))])] {
        with_browser(&world, json!({ "contextOptions": { "httpCredentials": logins } })).open(&site.url("/titled"));
        assert_eq!(site.visits("/titled").pop().unwrap().header("authorization"), "Basic Yzpi");
    }
}

#[test]
fn a_bad_certificate_passes_only_when_errors_are_ignored() {
    let world = World::shared();
    let request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=shop.test -keyout - -out -";
    let pem = world.write("shop.pem", Command::new("openssl").args(request.split(' ')).output().unwrap().stdout);
    let mut server = Command::new("node");
    server.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/forge/flags/https.mjs")).arg(pem);
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let address = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let url = format!("https://127.0.0.1:{}/", serde_json::from_str::<Value>(&address).unwrap()["port"]);

    let setting = ("--ignore-https-errors", "browser.contextOptions.ignoreHTTPSErrors", json!(true));
    from_every_source(&world, &[setting], |agent| assert!(agent.open(&url).text.contains("Title: Secure")));
    assert!(world.agent(&["--isolated"]).refused("browser_navigate", json!({ "url": url })).contains("ERR_CERT_"));
    server.wait().unwrap();
}

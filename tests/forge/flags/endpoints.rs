//! The ways to name a running browser: by channel, through redirects, behind a private authority, and as a bound one.

use std::{fs, net::TcpListener, process::Command};

use serde_json::{Value, json};
use tiny_http::Header;

use super::program::Program;
use crate::support::{Agent, Reply, Site, Theirs, World, everywhere};

fn socket_of(theirs: &Theirs) -> url::Url {
    let client = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let mut answer = client.get(format!("{}/json/version", theirs.endpoint)).call().unwrap();
    let version: Value = serde_json::from_str(&answer.body_mut().read_to_string().unwrap()).unwrap();
    version["webSocketDebuggerUrl"].as_str().unwrap().parse().unwrap()
}

fn redirect(status: u16, location: &str) -> Reply {
    Reply::from_string("").with_status_code(status).with_header(Header::from_bytes("Location", location).unwrap())
}

#[track_caller]
fn first_line(agent: &Agent) -> String {
    agent.refused("browser_snapshot", json!({})).lines().nth(1).unwrap().to_owned()
}

#[test]
fn a_channel_is_found_through_its_default_profile_in_the_callers_home() {
    let world = World::new();
    let site = Site::new();
    let theirs = Theirs::start(&world, &site.url("/titled?theirs"));
    let socket = socket_of(&theirs);
    let home = world.workspace.join("person");
    let attach = |channel| {
        let mut command = world.command(&["--cdp-endpoint", channel]);
        command.env("HOME", &home);
        Agent::start(command)
    };
    // The daemon is another client's, with another home.
    assert!(first_line(&world.agent(&["--cdp-endpoint=chrome"])).contains("DevToolsActivePort file not found"));
    for (channel, folder) in [
        ("chrome", "google-chrome"),
        ("chrome-beta", "google-chrome-beta"),
        ("chrome-dev", "google-chrome-unstable"),
        ("chrome-canary", "google-chrome-canary"),
        ("chromium", "chromium"),
        ("msedge", "microsoft-edge"),
        ("msedge-beta", "microsoft-edge-beta"),
        ("msedge-dev", "microsoft-edge-dev"),
        ("msedge-canary", "microsoft-edge-canary"),
    ] {
        let agent = attach(channel);
        let file = home.join(".config").join(folder).join("DevToolsActivePort");
        let failure = format!("Error: async initializeServer: Could not connect to {channel}");
        assert_eq!(first_line(&agent), format!("{failure}: DevToolsActivePort file not found at {}.", file.display()));
        world.write(&file, "soon");
        assert_eq!(first_line(&agent), format!("{failure}: invalid DevToolsActivePort file at {}.", file.display()));
        world.write(&file, format!("{}\n{}", socket.port().unwrap(), socket.path()));
        agent.call("browser_wait_for", json!({ "text": "theirs" })).assert_has("heading \"theirs\"");
    }
}

#[test]
fn redirects_are_followed_and_a_login_stays_with_its_server() {
    let world = World::new();
    let site = Site::new();
    let theirs = Theirs::start(&world, &site.url("/titled?theirs"));
    let socket = socket_of(&theirs);
    let version = format!("{}/json/version", theirs.endpoint);
    let second = Site::with(move |_| Some(redirect(308, socket.as_str())));
    let next = second.url("/on");
    let first = Site::with(move |visit| {
        Some(match visit.path.as_str() {
            "/start" => redirect(302, "/moved"),
            "/moved" => redirect(307, &next),
            "/json/version/" => redirect(301, &version),
            _ => redirect(302, "/loop"),
        })
    });
    let with_login = |path| first.url(path).replace("http://", "ws://ada:key@");
    for endpoint in [with_login("/start"), first.url("")] {
        let agent = world.agent(&["--isolated", "--cdp-endpoint", &endpoint, "--cdp-header", "X-Team: shop"]);
        agent.open(&site.url("/titled?reached")).assert_has("Title: reached");
    }
    assert_eq!(first.visits("/moved")[0].header("authorization"), "Basic YWRhOmtleQ==");
    let elsewhere = second.visits("/on").remove(0);
    assert_eq!([elsewhere.header("authorization"), elsewhere.header("x-team")], ["", "shop"]);
    assert!(
        first_line(&world.agent(&["--cdp-endpoint", &with_login("/loop")])).ends_with("Maximum redirects exceeded")
    );
}

#[test]
fn an_endpoint_that_fails_says_so_in_upstreams_words() {
    let world = World::new();
    let site = Site::new();
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let http = site.url("");
    let ws = site.url("/").replace("http", "ws");
    for (endpoint, class, text) in [
        (format!("http://{closed}"), "Error", format!("connect ECONNREFUSED {closed}")),
        (format!("ws://{closed}/a"), "Error", format!("WebSocket error: connect ECONNREFUSED {closed}")),
        (http.clone(), "Error", format!("Unexpected status 404 when connecting to {http}/json/version/.")),
        (format!("{ws}?key=1"), "Error", format!("WebSocket error: {ws} 404 Not Found")),
        (closed.to_string(), "TypeError", "Invalid URL".into()),
    ] {
        let agent = world.agent(&["--cdp-endpoint", &endpoint]);
        assert_eq!(first_line(&agent), format!("{class}: async initializeServer: {text}"));
    }
}

/// Writes `NAME.pem`, and `NAME.both` with the key too.
fn certify(world: &World, name: &str, more: &str) {
    let request =
        format!("req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem {more}");
    let mut openssl = Command::new("openssl");
    let made = openssl.args(request.split_whitespace()).current_dir(&world.workspace).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    let read = |ending| fs::read(world.workspace.join(format!("{name}.{ending}"))).unwrap();
    world.write(format!("{name}.both"), [read("key"), read("pem")].concat());
}

#[test]
fn a_private_authority_counts_for_the_caller_that_names_it_and_no_other() {
    let world = World::new();
    let site = Site::new();
    let theirs = Theirs::start(&world, "about:blank");
    let for_address = "-addext subjectAltName=IP:127.0.0.1";
    certify(&world, "authority", "");
    let by_authority = "-CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE";
    certify(&world, "signed", &format!("{for_address} {by_authority}"));
    certify(&world, "own", for_address);
    world.write("certs/authority.pem", fs::read(world.workspace.join("authority.pem")).unwrap());
    let mut signed = Program::start(&world, "gateway.mjs", &[&theirs.endpoint, "signed.both"]);
    let mut own = Program::start(&world, "gateway.mjs", &[&theirs.endpoint, "own.both"]);
    let signed_port = signed.line();
    let own_port = own.line();

    let start = |variables: &[(&str, &str)]| {
        let mut command = world.command(&["--isolated"]);
        command.envs(variables.iter().copied());
        Agent::start(command)
    };
    let attach = |url: &str, variable| start(&[("PLAYWRIGHT_MCP_CDP_ENDPOINT", url), variable]);
    let works = |agent: Agent| assert!(agent.open(&site.url("/titled?secure")).text.contains("Title: secure"));
    let https = format!("https://127.0.0.1:{signed_port}");
    let wss = format!("wss://127.0.0.1:{signed_port}/socket");
    // The first of these starts the daemon.
    works(attach(&wss, ("SSL_CERT_FILE", "authority.pem")));
    works(attach(&https, ("SSL_CERT_DIR", "absent:certs")));
    works(attach(&https, ("NODE_EXTRA_CA_CERTS", "authority.pem")));
    works(attach(&wss, ("NODE_TLS_REJECT_UNAUTHORIZED", "0")));
    let refusal = attach(&wss, ("NODE_EXTRA_CA_CERTS", "absent.pem")).refused("browser_snapshot", json!({}));
    assert!(refusal.contains("unable to verify the first certificate"), "{refusal}");
    assert!(refusal.contains("absent.pem was passed over"), "{refusal}");

    let listed = ("NODE_EXTRA_CA_CERTS", "own.pem");
    works(attach(&format!("wss://127.0.0.1:{own_port}"), listed));
    assert!(first_line(&attach(&format!("wss://localhost:{own_port}"), listed)).contains("does not match"));
    let unlisted = attach(&format!("wss://127.0.0.1:{own_port}"), ("NODE_EXTRA_CA_CERTS", "authority.pem"));
    assert_eq!(first_line(&unlisted), "Error: async initializeServer: WebSocket error: self-signed certificate");

    assert!(first_line(&start(&[("SELENIUM_REMOTE_URL", &https)])).ends_with("unable to verify the first certificate"));
    works(start(&[("SELENIUM_REMOTE_URL", &https), ("NODE_EXTRA_CA_CERTS", "authority.pem")]));
    assert_eq!(signed.line(), "deleted");
}

#[test]
fn a_bound_browser_is_used_with_its_pages_login_and_debugger_and_left_as_it_is() {
    let world = World::new();
    let site = Site::new();
    let browser = browser_driver::find_browser(None, &forge_system::own_environment(), false).unwrap();
    let mut owner = Program::start(&world, "bound-browser.mjs", &[browser.to_str().unwrap(), &site.url("/login?ada")]);
    assert_eq!(owner.line(), "bound");

    let agent = world.agent(&["--endpoint", "desk", "--caps", "devtools", "--families", "sessions"]);
    assert_eq!(agent.evaluate("() => who"), everywhere("ada"));
    agent.call("browser_tabs", json!({ "action": "new" }));
    assert_eq!(owner.ask("report"), r#"[2,["ada"]]"#);
    agent.call("browser_close", json!({})).assert_has("[Account]");

    assert_eq!(owner.ask("pause"), "paused");
    // A new child meets a script that is paused already.
    agent.call("restart_session", json!({ "sessionId": "default" }));
    agent.call("browser_snapshot", json!({})).assert_has("### Paused");
    let resuming = agent.begin("browser_resume", json!({ "step": false }));
    assert_eq!(owner.line(), "\"resumed\"");
    drop((resuming, agent));

    assert_eq!(site.who_is(&world.agent(&["--endpoint", "desk", "--isolated"]), "default"), everywhere(""));
    world.output(&["stop"]);
    assert_eq!(owner.ask("report"), r#"[1,["ada"]]"#);
}

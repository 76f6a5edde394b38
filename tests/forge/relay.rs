//! `--extension`: working in a person's browser, through the real extension.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    sync::{Arc, Barrier},
    thread,
};

use serde_json::{Value, json};
use tiny_http::Response;
use tokio_tungstenite::tungstenite::{self, client::IntoClientRequest};

use crate::{
    person::{EXTENSION, Person, install},
    support::{Agent, Site, World, kill, until},
};

fn agent(world: &World, slot: &str) -> Agent {
    world.agent(&["--extension", "--slot", slot, "--role", "lead"])
}

fn tabs(agent: &Agent) -> String {
    agent.call("browser_tabs", json!({ "action": "list" })).text
}

#[test]
fn two_agents_work_at_once_while_a_third_tab_stays_untouched() {
    // Neither request is answered until both have come.
    let both = Arc::new(Barrier::new(2));
    let site =
        Site::with(move |visit| (visit.path == "/meet").then(|| both.wait()).map(|_| Response::from_string("met")));
    let world = World::new();
    let person = Person::paired(&world, "Default");
    let lent = site.url("/titled?lent");
    let private = site.url("/titled?private");
    person.open(&lent);
    person.open(&private);
    person.lend("lent");
    assert!(!person.is_debugged(&lent));

    let ada = agent(&world, "ada");
    let bob = agent(&world, "bob");
    ada.call("browser_snapshot", json!({})).assert_has("heading \"lent\"");
    person.until_shown("In use by ada");
    thread::scope(|scope| {
        for (agent, name) in [(&ada, "ada"), (&bob, "bob")] {
            let site = &site;
            scope.spawn(move || {
                let url = site.url(&format!("/links?{name}"));
                agent.call("browser_tabs", json!({ "action": "new", "url": url }));
                assert_eq!(agent.evaluate(&format!("async () => (await fetch('/meet?{name}')).text()")), "met");
                agent.call("browser_click", json!({ "target": "text=Popup" })).assert_has("/titled?popup");
                let picture = agent.call("browser_take_screenshot", json!({}));
                assert!(picture.blocks.iter().any(|block| block["type"] == "image"));
            });
        }
    });
    let adas = tabs(&ada);
    let bobs = tabs(&bob);
    assert!(adas.contains("?lent") && adas.contains("?ada") && !adas.contains("?bob"), "{adas}");
    assert!(bobs.contains("?bob") && !bobs.contains("?lent") && !bobs.contains("?ada"), "{bobs}");
    assert_eq!([&adas, &bobs].map(|list| list.matches("?popup").count()), [1, 1]);
    assert!(!adas.contains("private") && !bobs.contains("private") && !person.is_debugged(&private));
    assert_eq!(["/links?ada", "/links?bob"].map(|path| person.group_of(&site.url(path))), ["ada", "bob"]);
    assert_eq!([&lent, &private].map(|url| person.group_of(url)), [Value::Null, Value::Null]);

    ada.call("browser_end_host", json!({}));
    let own = ["/links?ada", "/links?bob", "/titled?popup"].map(|path| site.url(path));
    until("the agents' tabs to close", || own.iter().all(|url| person.target(url).is_none()).then_some(()));
    assert!(!person.is_debugged(&lent) && !person.is_debugged(&private));
    assert_eq!(site.visits("/titled").iter().filter(|visit| visit.query != "popup").count(), 2);
}

#[test]
fn flags_name_and_colour_the_group_or_do_without_one_and_keep_tabs_behind() {
    let world = World::new();
    let site = Site::new();
    let person = Person::paired(&world, "Default");
    let named = world.agent(&["--extension", "--session-name", "Invoices", "--session-color", "pink"]);
    let quiet = world.agent(&["--extension", "--no-tab-group", "--background"]);
    let of_named = site.url("/titled?named");
    let of_quiet = site.url("/titled?quiet");
    quiet.open(&of_quiet);
    named.open(&of_named);
    let group = until("the group", || Some(person.whole_group_of(&of_named)).filter(|it| it["title"] == "Invoices"));
    assert_eq!((&group["color"], person.group_of(&of_quiet)), (&json!("pink"), Value::Null));

    // A hand-off brings its tab to the front before it reports that it waits.
    for agent in [&named, &quiet] {
        let asking = agent.begin("browser_hand_off", json!({ "reason": "Sign in", "tab": agent.page_id() }));
        let waits = |message: &Value| message["params"]["progressToken"] == "browser_hand_off";
        until("the hand-off", || agent.unasked().into_iter().find(waits));
        agent.send_line(
            json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": asking.id } }),
        );
    }
    let is_active =
        |url| person.in_popup(&format!("chrome.tabs.query({{ url: {} }})", json!(url)))[0]["active"].clone();
    assert_eq!([&of_named, &of_quiet].map(is_active), [true, false]);
    let refusal = named.refused("browser_tabs", json!({ "action": "new", "isolatedContext": "guest" }));
    assert!(refusal.contains("cannot make an isolated context"), "{refusal}");
    let refusal = named.refused("browser_run_code_unsafe", json!({ "code": "page => 1" }));
    assert!(refusal.contains("cannot run Playwright code"), "{refusal}");
}

#[test]
fn a_lent_tab_is_given_back_and_never_closed() {
    let world = World::new();
    let site = Site::new();
    let person = Person::paired(&world, "Default");
    let url = site.url("/titled?lent");
    person.open(&url);
    person.lend("lent");
    let leaver = world.agent(&["--extension"]);
    assert_eq!(leaver.evaluate("window.mark = document.title"), "lent");
    drop(leaver);
    person.until_shown("Lent to the next agent");

    let ada = agent(&world, "ada");
    assert_eq!(ada.evaluate("mark"), "lent");
    ada.call("browser_close", json!({}));
    until("the debugger to leave", || (!person.is_debugged(&url)).then_some(()));
    assert!(!tabs(&ada).contains("?lent"));

    person.lend("lent");
    assert!(tabs(&ada).contains("?lent"));
    person.press("[aria-label='Take back lent']");
    until("the debugger to leave", || (!person.is_debugged(&url)).then_some(()));
    let listed = ada.call("browser_tabs", json!({ "action": "list" }));
    assert!(!listed.assert_has("The person took back the tab").section("Result").contains("?lent"));
}

#[test]
fn a_tab_that_the_browser_takes_the_debugger_off_stays_its_agents() {
    let world = World::new();
    let site = Site::new();
    let person = Person::paired(&world, "Default");
    let menu = person.menu_of_password_manager();
    let ada = agent(&world, "ada");
    let page = site.url("/intruded");
    let field = ada.open(&page).reference("textbox");
    ada.call("browser_type", json!({ "target": field, "text": "typed" }));

    let until_back =
        || until("the tab", || Some(ada.begin("browser_snapshot", json!({})).answer()).filter(|it| !it.is_error));
    let put_out = || {
        person.in_tab(&page, &format!("show({})", json!(menu)));
        until("the debugger to leave", || (!person.is_debugged(&page)).then_some(()));
    };
    put_out();
    person.in_tab(&page, "document.querySelector('iframe').remove()");
    until_back().assert_has(&page).assert_has(&format!("[ref={field}]: typed"));

    let ask = json!({ "reason": "Sign in", "tab": ada.page_id(), "waitSeconds": 0 });
    ada.call("browser_hand_off", ask.clone());
    put_out();
    ada.call("browser_hand_off", ask).assert_has("Still waiting");
    world.output(&["handoff", "answer", world.status()["handOffs"][0]["id"].as_str().unwrap(), "done"]);
    let refusal = ada.refused("browser_snapshot", json!({}));
    // The daemon says so, or the extension if it was the first to know.
    assert!(refusal.contains("taken the relay's debugger off"), "{refusal}");
    assert!(tabs(&ada).contains(&page));

    person.in_tab(&page, "location.assign('/framed')");
    ada.call("browser_click", json!({ "target": until_back().assert_has("and it is back").reference("Plain") }));
    ada.call("browser_snapshot", json!({})).assert_has("heading \"plain\"");
    assert!(ada.refused("browser_type", json!({ "target": field, "text": "lost" })).contains("Ref"));

    ada.open(&page);
    let launched = ada.begin("browser_click", json!({ "target": "#launch" })).answer();
    assert!(launched.text.contains(&page), "{}", launched.text);
    until_back().assert_has(&page).assert_has("Open the app");
}

#[test]
fn tabs_stay_with_their_agents_when_the_worker_or_the_daemon_restarts() {
    let world = World::new();
    let site = Site::new();
    let person = Person::paired(&world, "Default");
    person.open(&site.url("/titled?lent"));
    person.lend("lent");
    let ada = agent(&world, "ada");
    let bob = agent(&world, "bob");
    ada.evaluate("window.mark = 'of ada'");
    bob.open(&site.url("/titled?bob"));
    bob.evaluate("window.mark = 'of bob'");

    let running = bob.begin("browser_evaluate", json!({ "function": "() => new Promise(() => fetch('/running'))" }));
    until("the call to run", || site.visits("/running").pop());
    person.stop_worker();
    assert!(running.answer().assert_has("disconnected while this call ran").is_error);
    assert!(!tabs(&bob).contains("?lent"));
    assert_eq!([&ada, &bob].map(|agent| agent.evaluate("mark")), ["of ada", "of bob"]);

    world.until_saved("?lent");
    world.until_saved("?bob");
    kill(&world.status()["pid"]);
    person.until_shown("Waiting for forge-mcp");
    let newcomers = tabs(&agent(&world, "eve"));
    assert!(!newcomers.contains("/titled"), "{newcomers}");
    assert_eq!([&ada, &bob].map(|agent| agent.evaluate("mark")), ["of ada", "of bob"]);
}

#[test]
fn frames_dialogs_and_uploads_work_and_the_rest_is_refused_by_name() {
    let world = World::new();
    let site = Site::new();
    let _person = Person::paired(&world, "Default");
    let ada = world.agent(&["--extension", "--caps", "storage", "--families", "sessions"]);
    ada.open(&site.url("/framed"));
    let link = ada.call("browser_snapshot", json!({})).reference("Plain");
    ada.call("browser_click", json!({ "target": link }));
    ada.call("browser_snapshot", json!({})).assert_has("heading \"plain\"");
    // The tab is behind the popup, where a capture of a page like this hangs unless the tab is kept drawn.
    ada.evaluate("async () => { for (let i = 0; i < 30; i++) await new Promise(requestAnimationFrame); }");
    ada.call("browser_take_screenshot", json!({}));

    ada.open(&site.url("/relayed"));
    ada.call("browser_click", json!({ "target": "#ask" })).assert_has("Sure?");
    ada.call("browser_handle_dialog", json!({ "accept": true }));
    ada.call("browser_click", json!({ "target": "#file" }));
    ada.call("browser_file_upload", json!({ "paths": [world.write("note.txt", "hello")] }));
    assert_eq!(ada.evaluate("async () => [document.title, await file.files[0].text()]"), json!(["true", "hello"]));
    ada.call("browser_click", json!({ "target": "#save" })).assert_has("keeps its own downloads");

    assert!(
        ada.refused("browser_cookie_list", json!({})).contains("relay cannot read or change the browser's cookies")
    );
    assert!(ada.refused("browser_navigate", json!({ "url": "chrome://version" })).contains("relay cannot open"));
    assert!(ada.refused("save_session", json!({ "sessionId": "default" })).contains("relay cannot save"));
    assert_eq!(ada.evaluate("document.title"), "true");
    ada.call("browser_close", json!({}));
}

#[test]
fn a_wrong_code_and_a_missing_browser_are_told_to_both_sides() {
    let world = World::new();
    let impatient = world.agent(&["--extension", "--cdp-timeout", "300"]);
    let refusal = || impatient.refused("browser_snapshot", json!({}));
    assert!(refusal().contains("forge-mcp extension install"));
    let code = install(&world, &[]);
    let person = Person::start(&world, "Default");
    assert!(refusal().contains("No browser has paired yet"));
    person.pair("nonsense", "Default");
    person.until_shown("not a pairing code");
    person.pair(&format!("{}-{}", code.split_once('-').unwrap().0, "0".repeat(32)), "Default");
    person.until_shown("The pairing code is wrong");
    assert!(refusal().contains("The pairing code is wrong"));

    let patient = world.agent(&["--extension", "--cdp-timeout", "0"]);
    let waiting = patient.begin("browser_snapshot", json!({}));
    let reports = |message: &Value| message.to_string().contains("Waiting for the forge-mcp extension");
    until("progress", || patient.unasked().into_iter().find(reports));
    person.pair(&code, "Default");
    assert!(!waiting.answer().is_error);

    drop((patient, person));
    until("the browser to be gone", || (world.status()["relays"] == json!([])).then_some(()));
    assert!(refusal().contains("\"Default\" is not running"));
    let person = Person::start(&world, "Default");
    person.until_shown("Connected as Default");
    install(&world, &["--new-code"]);
    person.until_shown("Waiting for forge-mcp");
}

#[test]
fn the_profile_name_chooses_among_paired_browsers() {
    let world = World::new();
    let site = Site::new();
    let home = Person::paired(&world, "Home");
    let code = install(&world, &["--default"]);
    let work = Person::start(&world, "Work");
    work.pair(&code, "Home");
    work.until_shown("under another name");
    work.pair(&code, "Work");
    work.until_shown("Connected as Work");
    let lands_in = |flags: &[&str], person: &Person, path: &str| {
        let agent = world.agent(&[&["--extension"], flags].concat());
        agent.open(&site.url(path));
        assert!(person.target(&site.url(path)).is_some(), "{path}");
    };
    lands_in(&[], &work, "/titled?1");
    lands_in(&["--profile-dir-name", "Home"], &home, "/titled?2");
    install(&world, &["--default", "--profile-dir-name", "Home"]);
    lands_in(&[], &home, "/titled?3");
    let lost = world.agent(&["--extension", "--profile-dir-name", "Play", "--cdp-timeout", "100"]);
    assert!(lost.refused("browser_snapshot", json!({})).contains("Paired: Home, Work."));
}

#[test]
fn the_port_takes_only_the_extension_and_the_secret_is_private() {
    let world = World::new();
    let code = install(&world, &[]);
    assert_eq!(fs::metadata(world.home.join("relay.json")).unwrap().permissions().mode() & 0o777, 0o600);
    let host = format!("127.0.0.1:{}", code.split_once('-').unwrap().0);
    let knock = |origin: &str, named: &str| {
        let mut request = format!("ws://{host}/").into_client_request().unwrap();
        request.headers_mut().insert("origin", origin.parse().unwrap());
        request.headers_mut().insert("host", named.parse().unwrap());
        match tungstenite::connect(request) {
            Ok((_, response)) => Some(response.status().as_u16()),
            Err(tungstenite::Error::Http(response)) => Some(response.status().as_u16()),
            Err(_) => None,
        }
    };
    assert_eq!(until("the port", || knock(EXTENSION, &host)), 101);
    assert_eq!([knock("https://shop.example", &host), knock(EXTENSION, "shop.example")], [Some(403); 2]);
    let second = world.agent(&["--extension", "--standalone"]);
    assert!(second.refused("browser_snapshot", json!({})).contains("Only one daemon or --standalone server"));
}

#[test]
fn options_that_a_relay_cannot_honour_stop_start_up() {
    let world = World::new();
    let code = install(&world, &[]);
    let complaint = |flags: &[&str], token: &str| {
        let mut command = world.command(&[&["--extension"], flags].concat());
        String::from_utf8(command.env("PLAYWRIGHT_MCP_EXTENSION_TOKEN", token).output().unwrap().stderr).unwrap()
    };
    for flags in [&["--isolated"][..], &["--grant-permissions", "camera"], &["--user-data-dir", "mine"]] {
        assert!(complaint(flags, "").contains(flags[0]), "{flags:?}");
    }
    assert!(complaint(&[], "of another extension").contains("is not the pairing code"));
    assert!(!complaint(&[], &code).contains("pairing code"));
}

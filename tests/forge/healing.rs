//! After the death of a renderer, a browser or the daemon, the next call brings the session back.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    sync::atomic::{AtomicUsize, Ordering},
};

use serde_json::{Value, json};

use crate::support::{Agent, SESSIONS, Site, World, everywhere, is_running, kill, until};

/// Waits until the daemon has seen the end of a session's browser.
pub fn kill_browser(world: &World) {
    let host = world.hosts().remove(0);
    kill(&host);
    until("the host to be gone", || (!world.hosts().contains(&host)).then_some(()));
}

pub fn kill_renderers(world: &World) {
    let host = world.hosts().remove(0).to_string();
    for process in fs::read_dir("/proc").unwrap().flatten() {
        let read = |name| fs::read_to_string(process.path().join(name)).unwrap_or_default();
        let group = read("stat").rsplit(") ").next().and_then(|rest| rest.split(' ').nth(2).map(str::to_owned));
        if group.as_ref() == Some(&host) && read("cmdline").contains("--type=renderer") {
            kill(&process.file_name().to_str().unwrap().parse::<Value>().unwrap());
        }
    }
}

/// Signs in, opens a second tab, and waits until all of that is in a checkpoint.
fn settle_in(world: &World, site: &Site, agent: &Agent, session: &str) -> String {
    site.sign_in(agent, session, "ada");
    let button = agent.call("browser_snapshot", json!({ "sessionId": session })).reference("button");
    agent.call("browser_tabs", json!({ "action": "new", "url": site.other("/titled?second"), "sessionId": session }));
    agent.call("browser_tabs", json!({ "action": "select", "index": 0, "sessionId": session }));
    agent.call(
        "browser_evaluate",
        json!({ "function": "() => { document.cookie = 'mark=written' }", "sessionId": session }),
    );
    world.until_saved("written");
    button
}

#[track_caller]
fn assert_is_back(agent: &Agent, session: &str, old_ref: &str, cause: &str) {
    let answer = agent.call("browser_snapshot", json!({ "sessionId": session }));
    assert!(
        answer.assert_has("heading \"Account\"").assert_has("- 1: [second]").section("Notes").contains(cause),
        "{}",
        answer.text
    );
    assert_eq!(
        agent.call("browser_evaluate", json!({ "function": "who", "sessionId": session })).json(),
        everywhere("ada")
    );
    assert!(
        agent
            .refused("browser_click", json!({ "target": old_ref, "sessionId": session }))
            .contains("Take a new snapshot")
    );
}

#[test]
fn a_killed_browser_comes_back_with_login_and_tabs() {
    for session in ["default", "named"] {
        let world = World::new();
        let site = Site::new();
        let agent = world.agent(SESSIONS);
        agent.create("named", "isolated");
        let old_ref = settle_in(&world, &site, &agent, session);
        kill_browser(&world);
        assert_is_back(&agent, session, &old_ref, "The browser exited");
    }
}

#[test]
fn a_killed_renderer_comes_back_in_the_same_browser() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    let old_ref = settle_in(&world, &site, &agent, "default");
    let hosts = world.hosts();
    kill_renderers(&world);
    world.until_recovering();
    assert_is_back(&agent, "default", &old_ref, "The page in tab 0 crashed");
    assert_eq!(world.hosts(), hosts);
}

#[test]
fn a_second_fault_during_a_reload_keeps_the_address_and_the_session_storage() {
    type Fault = fn(&World);
    let faults: [(Fault, Fault); 3] =
        [(kill_browser, kill_renderers), (kill_renderers, kill_browser), (kill_browser, kill_browser)];
    for (first, second) in faults {
        let loads = AtomicUsize::new(0);
        let (site, _release) =
            Site::holding(move |visit| visit.path == "/titled" && loads.fetch_add(1, Ordering::Relaxed) == 1);
        let world = World::new();
        let agent = world.agent(&[]);
        agent.open(&site.url("/titled?kept"));
        agent.evaluate("() => { sessionStorage.draft = 'unsent' }");
        world.until_saved("unsent");
        first(&world);
        world.until_recovering();
        let snapshot = agent.begin("browser_snapshot", json!({}));
        until("the reload", || (site.visits("/titled").len() == 2).then_some(()));
        second(&world);
        snapshot.answer().assert_has("heading \"kept\"");
        assert_eq!(agent.evaluate("sessionStorage.draft ?? null"), "unsent");
    }
}

#[test]
fn a_killed_daemon_takes_its_browser_along_and_its_clients_carry_on() {
    for session in ["default", "named"] {
        let world = World::new();
        let site = Site::new();
        let agent = world.agent(SESSIONS);
        let isolated = world.agent(&["--isolated"]);
        agent.create("named", "isolated");
        site.sign_in(&isolated, "default", "bob");
        let old_ref = settle_in(&world, &site, &agent, session);
        let hosts = world.hosts();
        kill(&world.status()["pid"]);
        until("the browsers to follow", || (!hosts.iter().any(is_running)).then_some(()));
        assert_is_back(&agent, session, &old_ref, "daemon ended");
        isolated.open(&site.url("/me")).assert_has("The login and tabs are gone");
        assert_eq!(isolated.evaluate("who"), everywhere(""));
    }
}

#[test]
fn an_interrupted_click_is_not_repeated_but_a_navigation_is() {
    let (site, release) = Site::holding(|visit| visit.path == "/pay" || visit.query == "slow");
    let world = World::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/me"));
    let click = agent.begin("browser_click", json!({ "target": "button" }));
    until("the payment", || site.visits("/pay").pop());
    kill_browser(&world);
    click.answer().assert_has("outcome is unknown");

    let navigation = agent.begin("browser_navigate", json!({ "url": site.url("/titled?slow") }));
    until("the request", || site.visits("/titled").pop());
    kill_browser(&world);
    drop(release);
    navigation.answer().assert_has("heading \"slow\"");
    assert_eq!(site.visits("/pay").len(), 1);
}

#[test]
fn a_tab_that_dies_while_its_action_waits_for_a_request_holds_nobody_up() {
    for die in [kill_renderers, kill_browser] {
        let (site, _release) = Site::holding(|visit| visit.path == "/picture");
        let world = World::new();
        let agent = world.agent(&["--isolated"]);
        let other = world.agent(&["--isolated"]);
        agent.open(&site.url("/titled?first"));
        agent.evaluate("() => { onclick = () => { document.body.innerHTML = '<img src=/picture>' } }");
        let click = agent.begin("browser_click", json!({ "target": "h1" }));
        until("the request", || site.visits("/picture").pop());
        die(&world);
        click.answer();
        other.open(&site.url("/titled?other")).assert_has("heading \"other\"");
        agent.open(&site.url("/titled?again")).assert_has("heading \"again\"");
    }
}

#[test]
fn a_page_that_came_from_a_post_is_not_sent_again() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/links"));
    agent.call("browser_click", json!({ "target": "text=Order" })).assert_has("heading \"posted\"");
    kill_browser(&world);
    agent.call("browser_snapshot", json!({})).assert_has("came from a POST");
    assert_eq!(site.visits("/titled").iter().map(|visit| &visit.method).collect::<Vec<_>>(), ["POST"]);
}

#[test]
fn a_browser_that_keeps_failing_ends_in_broken_until_a_restart() {
    let world = World::new();
    let program = world.write("browser", "#!/bin/sh\necho 'out of cheese' >&2\nexit 3\n");
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let agent = world.agent(SESSIONS);
    agent.call("create_session", json!({ "name": "shop", "profileMode": "isolated", "executablePath": "browser" }));
    let route = json!({ "sessionId": "shop" });
    for status in ["error", "error", "error", "error", "broken"] {
        assert!(agent.refused("browser_snapshot", route.clone()).contains("out of cheese"));
        assert_eq!(agent.listed("shop")["status"], status);
    }
    let real = browser_driver::find_browser(None, &forge_system::own_environment(), false).unwrap();
    world.write("browser", format!("#!/bin/sh\nexec '{}' \"$@\"\n", real.display()));
    assert!(agent.refused("browser_snapshot", route.clone()).contains("restart_session"));
    assert_eq!(agent.call("restart_session", route).json()["status"], "ready");
}

#[test]
fn a_page_in_an_endless_loop_can_be_left_or_closed_and_holds_up_nobody_else() {
    let world = World::new();
    let site = Site::new();
    let stuck = world.agent(&["--timeout-action", "1000"]);
    let neighbour = world.agent(&[]);
    let spin = || {
        stuck.open(&site.url("/me"));
        let before = site.visits("/spinning").len();
        stuck.evaluate("() => { setTimeout(() => { navigator.sendBeacon('/spinning'); for (;;); }, 1500) }");
        until("the loop", || (site.visits("/spinning").len() > before).then_some(()));
    };
    spin();
    neighbour.open(&site.url("/me")).assert_has("heading \"Account\"");
    assert!(stuck.refused("browser_snapshot", json!({})).contains("endless loop"));
    spin();
    stuck.call("browser_close", json!({})).assert_has("No open tabs");
    assert_eq!(neighbour.evaluate("document.title"), "Account");
}

#[test]
fn a_stop_clears_the_temporary_folders_that_killed_browsers_left() {
    let world = World::new();
    world.agent(&["--isolated"]).evaluate("1");
    world.write(world.home.join("tmp/browser-late/profile/LOG"), "written as the folder was deleted");
    world.output(&["stop"]);
    assert_eq!(std::fs::read_dir(world.home.join("tmp")).unwrap().count(), 0);
}

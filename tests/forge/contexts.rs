//! `browser_tabs {isolatedContext}`: a tab never finds itself in a login that is not its context's.

use serde_json::{Value, json};

use crate::{
    healing::{kill_browser, kill_renderers},
    support::{Agent, SESSIONS, Site, World, everywhere, kill, until},
};

#[track_caller]
fn new_tab(agent: &Agent, session: &str, context: &str) {
    agent.call("browser_tabs", json!({ "action": "new", "isolatedContext": context, "sessionId": session }));
}

/// Who the page in the tab at `index` found its visitor to be when it was loaded.
#[track_caller]
fn who_in(agent: &Agent, session: &str, index: usize) -> Value {
    agent.call("browser_tabs", json!({ "action": "select", "index": index, "sessionId": session }));
    agent.call("browser_evaluate", json!({ "function": "() => who", "sessionId": session })).json()
}

/// Has Ada in tab 0, and Bob in tab 1, which is in the context `guest` and current.
fn sign_both_in(site: &Site, agent: &Agent, session: &str) {
    site.sign_in(agent, session, "ada");
    new_tab(agent, session, "guest");
    assert_eq!(site.who_is(agent, session), everywhere(""));
    site.sign_in(agent, session, "bob");
}

#[track_caller]
fn assert_both_are_back(agent: &Agent, session: &str) {
    agent.call("browser_snapshot", json!({ "sessionId": session })).assert_has("- Isolated context: guest");
    assert_eq!([0, 1].map(|index| who_in(agent, session, index)), [everywhere("ada"), everywhere("bob")]);
}

#[test]
fn each_login_comes_back_in_its_own_tabs_after_any_crash() {
    for profile in [&[][..], &["--isolated"]] {
        let world = World::new();
        let site = Site::new();
        let agent = world.agent(&[SESSIONS, profile, &["--slot", "ada"]].concat());
        sign_both_in(&site, &agent, "default");
        // Saving reads all of the state now, and the next checkpoint has it.
        agent.call("save_session", json!({ "sessionId": "default" }));
        // An --isolated session is in the daemon's memory only.
        if profile.is_empty() {
            agent.evaluate("() => { document.cookie = 'mark=written' }");
            world.until_saved("written");
            kill(&world.status()["pid"]);
            let answers = || !agent.begin("browser_snapshot", json!({})).answer().is_error;
            until("the daemon to be replaced", || answers().then_some(()));
            assert_both_are_back(&agent, "default");
        }
        kill_browser(&world);
        assert_both_are_back(&agent, "default");
        kill_renderers(&world);
        until("both tabs to be replaced", || {
            let tabs = agent.begin("browser_tabs", json!({ "action": "list" })).answer();
            (tabs.text.contains("crashed. The tab is back") && !tabs.text.contains("[crashed]")).then_some(())
        });
        assert_both_are_back(&agent, "default");
    }
}

#[test]
fn a_context_is_put_away_and_forked_with_its_session_and_stays_out_of_a_copied_login() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    agent.create("shop", "isolated");
    sign_both_in(&site, &agent, "shop");
    let file = agent.call("save_session", json!({ "sessionId": "shop" })).json()["stateFile"].take();
    let saved: Value = serde_json::from_slice(&std::fs::read(file.as_str().unwrap()).unwrap()).unwrap();
    assert_eq!((&saved["cookies"][0]["value"], saved["forge"]["tabs"].as_array().unwrap().len()), (&json!("ada"), 1));

    agent.call("close_session", json!({ "sessionId": "shop" }));
    assert_both_are_back(&agent, "shop");

    agent.call("fork_session", json!({ "sourceSessionId": "shop", "name": "fork", "profileMode": "isolated" }));
    assert_eq!(who_in(&agent, "fork", 0), everywhere("bob"));
    new_tab(&agent, "fork", "default");
    let own = site.who_is(&agent, "fork");
    assert_eq!([&own["cookie"], &own["local"], &own["database"]], ["ada"; 3]);

    let source = json!({ "type": "session", "sessionId": "shop" });
    agent.call("create_session", json!({ "name": "copy", "profileMode": "isolated", "profileSource": source }));
    assert_eq!(site.who_is(&agent, "copy"), everywhere("ada"));
}

#[test]
fn two_agents_on_one_profile_do_not_share_a_context_of_one_name() {
    let world = World::new();
    let site = Site::new();
    let ada = world.agent(&["--caps", "storage"]);
    let bob = world.agent(&[]);
    new_tab(&ada, "default", "guest");
    site.sign_in(&ada, "default", "ada");
    assert_eq!(site.who_is(&bob, "default"), everywhere(""));
    new_tab(&bob, "default", "guest");
    assert_eq!(site.who_is(&bob, "default"), everywhere(""));
    assert_eq!(ada.call("browser_cookie_clear", json!({})).section("Notes"), "");
}

#[test]
fn playwright_code_and_init_pages_work_in_the_context_of_the_current_tab() {
    let world = World::shared();
    let site = Site::new();
    world.write("init.cjs", "exports.default = ({ page }) => page.addInitScript('window.prepared = true');");
    let agent = world.agent(&["--isolated", "--init-page", "init.cjs"]);
    sign_both_in(&site, &agent, "default");
    let code = "async page => [(await page.context().cookies())[0].value, page.context().pages().length, await page.evaluate('prepared')]";
    assert_eq!(agent.call("browser_run_code_unsafe", json!({ "code": code })).json(), json!(["bob", 1, true]));
    agent.call("browser_tabs", json!({ "action": "select", "index": 0 }));
    assert_eq!(agent.call("browser_run_code_unsafe", json!({ "code": code })).json(), json!(["ada", 1, true]));
}

#[test]
fn contexts_and_their_names_are_limited() {
    let world = World::shared();
    let agent = world.agent(&["--isolated"]);
    let refused = |name: &str| agent.refused("browser_tabs", json!({ "action": "new", "isolatedContext": name }));
    for name in ["a".repeat(101).as_str(), "a\n### Error"] {
        assert!(refused(name).contains("one line of at most 100 characters"));
    }
    (0..16).for_each(|number| new_tab(&agent, "default", &format!("guest-{number}")));
    assert!(refused("late").contains("at most 16 isolated contexts"));
    agent.call("browser_tabs", json!({ "action": "close", "index": 3 }));
    let answer = agent.call("browser_tabs", json!({ "action": "new", "isolatedContext": "late" }));
    answer.assert_has("[isolatedContext: late]").assert_has("\"guest-3\", which had no tabs, has ended");
}

#[test]
fn the_playwright_engine_refuses_a_context_and_says_when_it_leaves_one_behind() {
    let world = World::new();
    let site = Site::new();
    sign_both_in(&site, &world.agent(&["--isolated", "--slot", "ada"]), "default");
    let agent = world.agent(&["--isolated", "--slot", "ada", "--engine", "playwright"]);
    let tabs = agent.call("browser_tabs", json!({ "action": "list" }));
    tabs.assert_has("Not restored: the isolated context \"guest\" and its tabs");
    let refusal = agent.refused("browser_tabs", json!({ "action": "new", "isolatedContext": "guest" }));
    assert!(refusal.contains("isolatedContext of browser_tabs needs the native engine"), "{refusal}");
    assert_eq!(agent.call("browser_tabs", json!({ "action": "list" })).section("Result").lines().count(), 1);
}

//! Hand-offs as clients meet them: links, waits, answers, and the calls behind them.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use crate::support::{Agent, Site, World, until};

fn listed(world: &World) -> Vec<Value> {
    serde_json::from_str(&world.output(&["handoff", "list", "--json"])).unwrap()
}

fn answer(world: &World, words: &[&str]) {
    world.output(&[&["handoff", "answer", listed(world)[0]["id"].as_str().unwrap()], words].concat());
}

#[test]
fn a_client_with_elicitation_is_given_the_link_of_a_hand_off_until_it_ends() {
    let world = World::new();
    let site = Site::new();
    for modes in [json!({ "url": {} }), json!({})] {
        let agent = Agent::spawn(world.command(&[]));
        agent.initialize(json!({ "elicitation": modes }));
        agent.open(&site.url("/me"));
        let call = agent.begin("browser_hand_off", json!({ "reason": "Sign in", "tab": agent.page_id() }));
        let sent = |method: &str| agent.unasked().into_iter().find(|message| message["method"] == method);
        let asked = until("the elicitation", || sent("elicitation/create"));
        let waiting = world.status()["handOffs"][0].take();
        assert!(asked["params"]["message"].as_str().unwrap().contains(waiting["link"].as_str().unwrap()));
        assert_eq!(asked["params"]["url"] == waiting["link"], modes["url"].is_object());
        world.output(&["handoff", "answer", waiting["id"].as_str().unwrap(), "done"]);
        assert!(!call.answer().is_error);
        assert_eq!(until("its withdrawal", || sent("notifications/cancelled"))["params"]["requestId"], asked["id"]);
    }
}

#[test]
fn a_hand_off_ends_in_each_of_four_ways() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&[]);
    let other = world.agent(&[]);
    agent.open(&site.url("/me"));
    let ask = json!({ "reason": "Enter the code", "tab": agent.page_id() });
    assert!(other.refused("browser_hand_off", ask.clone()).contains("no tab with the page id"));
    let waiting = || listed(&world).pop();
    let answers: [(&[&str], _, _); 3] = [
        (&["done"], false, "is done"),
        (&["not-now"], true, "not now"),
        (&["feedback", "wrong account"], true, "\"wrong account\""),
    ];
    for (words, is_error, expected) in answers {
        let call = agent.begin("browser_hand_off", ask.clone());
        let id = until("the hand-off", waiting)["id"].as_str().unwrap().to_owned();
        let answer = [&["handoff", "answer", &id], words].concat();
        world.output(&answer);
        assert_eq!(call.answer().assert_has(expected).is_error, is_error);
        assert!(!world.run(&answer).status.success(), "a second answer is refused");
    }
    assert!(
        agent
            .unasked()
            .iter()
            .any(|message| message["params"]["message"].as_str().is_some_and(|text| text.contains("Enter the code")))
    );

    let call = agent.begin("browser_hand_off", ask);
    until("the hand-off", waiting);
    agent.send_line(
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": call.id } }),
    );
    until("it to be abandoned", || waiting().is_none().then_some(()));
    assert_eq!(agent.evaluate("document.title"), "Account");
}

#[test]
fn a_hand_off_outlasts_its_call_and_its_answer_is_collected_once() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated", "--hand-off-wait", "1"]);
    agent.open(&site.url("/me"));
    let tab = agent.page_id();
    let ask = |reason: &str| agent.call("browser_hand_off", json!({ "reason": reason, "tab": tab }));
    let first = agent.call("browser_hand_off", json!({ "reason": "Sign in", "tab": tab, "waitSeconds": 0 }));
    let link = listed(&world)[0]["link"].as_str().unwrap().to_owned();
    first.assert_has("Still waiting").assert_has(&link);
    ask("Please sign in").assert_has("Still waiting").assert_has(&link);
    assert_eq!(listed(&world).iter().map(|it| &it["reason"]).collect::<Vec<_>>(), ["Please sign in"]);
    answer(&world, &["done", "but do not", "order yet"]);
    ask("Sign in, please").assert_has("The person is done").assert_has("\"but do not order yet\"");

    assert!(!ask("Again").assert_has("Still waiting").text.contains(&link));
    answer(&world, &["done", "twice"]);
    agent.call("browser_snapshot", json!({})).assert_has("The hand-off \"Again\" has ended").assert_has("twice");
    assert!(!agent.call("browser_snapshot", json!({})).text.contains("twice"));
    ask("Again").assert_has("twice").assert_has("This answers your earlier call");

    ask("Third").assert_has("Still waiting");
    answer(&world, &["not-now"]);
    agent.call("browser_snapshot", json!({})).assert_has("not now");
    ask("Something else").assert_has("Still waiting");
    for wait in [-1, 86_401] {
        let refusal = agent.refused("browser_hand_off", json!({ "reason": "Wait", "tab": tab, "waitSeconds": wait }));
        assert!(refusal.contains("from 0 to 86400"), "{refusal}");
    }
    assert!(world.refusal(&["--hand-off-wait", "86401"]).contains("at most 86400"));
}

#[test]
fn calls_behind_a_hand_off_are_refused_with_its_link_and_never_run() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/me"));
    agent.call("browser_hand_off", json!({ "reason": "Sign in", "tab": agent.page_id(), "waitSeconds": 0 }));
    let behind =
        [1, 2].map(|_| agent.begin("browser_evaluate", json!({ "function": "() => document.title = 'Late'" })));
    for call in behind {
        assert!(call.answer().assert_has(listed(&world)[0]["link"].as_str().unwrap()).is_error);
    }
    answer(&world, &["done"]);
    assert_eq!(agent.evaluate("document.title"), "Account");
}

#[test]
fn a_stateless_client_gives_its_roots_and_shows_the_link_in_rounds() {
    let world = World::new();
    let site = Site::new();
    let agent = Agent::spawn(world.command(&["--isolated"]));
    let root = world.write("project/keep", "").parent().unwrap().to_owned();
    let roots = json!({ "roots": { "roots": [{ "uri": format!("file://{}", root.display()) }] } });
    let send = |modes: &Value, mut call: Value, earlier: &Value, responses: &Value| {
        call["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": { "name": "tests", "version": "1" },
            "io.modelcontextprotocol/clientCapabilities": { "roots": {}, "elicitation": modes },
        });
        if !earlier.is_null() {
            call["requestState"] = earlier["requestState"].clone();
            call["inputResponses"] = responses.clone();
        }
        agent.request("tools/call", call)
    };
    let with_roots = |modes: &Value, call: &Value| {
        let asked = send(modes, call.clone(), &Value::Null, &Value::Null).response()["result"].take();
        assert_eq!(
            [&asked["resultType"], &asked["inputRequests"]["roots"]["method"]],
            ["input_required", "roots/list"]
        );
        send(modes, call.clone(), &asked, &roots)
    };
    let url = json!({ "url": {} });
    let form = json!({ "form": {} });
    let new_tab = json!({ "name": "browser_tabs", "arguments": { "action": "new", "url": site.url("/me") } });
    let tab = with_roots(&url, &new_tab).answer().section("Page ids")["- 0: ".len()..][..32].to_owned();
    with_roots(&url, &json!({ "name": "browser_snapshot", "arguments": { "filename": "page.yml" } })).answer();
    assert!(root.join("page.yml").exists());

    let call = json!({ "name": "browser_hand_off", "arguments": { "reason": "Sign in", "tab": tab } });
    for modes in [url, form] {
        let asked = with_roots(&modes, &call).response()["result"].take();
        let shown = &asked["inputRequests"]["link"]["params"];
        let link = listed(&world)[0]["link"].take();
        assert_eq!(shown["url"] == link, modes["url"].is_object(), "{asked}");
        assert!(shown["message"].as_str().is_some_and(|it| it.contains("Sign in") && !it.contains("http")), "{asked}");
        let retry = |action| send(&modes, call.clone(), &asked, &json!({ "link": { "action": action } }));
        retry("decline").answer().assert_has("Still waiting").assert_has(link.as_str().unwrap());
        let waiting = retry("accept");
        answer(&world, &["done"]);
        waiting.answer().assert_has("The person is done");
    }
    assert!(agent.unasked().iter().all(|message| message["id"].is_null()), "the server sent a request");
}

#[cfg(target_os = "linux")]
#[test]
fn a_desktop_is_told_of_a_new_hand_off_in_plain_text() {
    let world = World::new();
    let site = Site::new();
    let told = world.workspace.join("told");
    let program = world.write("bin/notify-send", format!("#!/bin/sh\nprintf '%s\\n' \"$@\" >> '{}'\n", told.display()));
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = world.command(&["--isolated", "--headless", "--slot", "ada"]);
    let path = format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).env("WAYLAND_DISPLAY", world.workspace.join("no-display"));
    let agent = Agent::start(command);
    agent.open(&site.url("/me"));
    let ask = json!({ "reason": "--pay <b>$(now)</b>", "tab": agent.page_id(), "waitSeconds": 0 });
    agent.call("browser_hand_off", ask.clone());
    agent.call("browser_hand_off", ask);
    let link = listed(&world)[0]["link"].as_str().unwrap().to_owned();
    assert_eq!(
        until("the notification", || fs::read_to_string(&told).ok().filter(|text| text.contains(&link))),
        format!(
            "--app-name=forge-mcp\n--\nforge-mcp: ada is waiting for you\n--pay &lt;b&gt;$(now)&lt;/b&gt;\n{link}\n"
        )
    );
}

//! The tools that a page registers through WebMCP.

use serde_json::{Value, json};

use crate::support::{Agent, Site, World, until};

fn offered(agent: &Agent) -> Vec<Value> {
    let mut tools = agent.request("tools/list", json!({})).response()["result"]["tools"].as_array().unwrap().clone();
    tools.retain(|tool| tool["name"].as_str().unwrap().starts_with("webmcp_"));
    tools
}

#[test]
fn a_pages_tools_are_offered_while_it_is_open() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    let page = agent.open(&site.url("/webmcp"));
    page.assert_has("- 3 webmcp tools available on the page").assert_has("  - add to cart: Adds an item ### Error\n");
    until("the notification", || {
        agent.unasked().into_iter().find(|message| message["method"] == "notifications/tools/list_changed")
    });
    let tools = offered(&agent);
    assert_eq!(tools[0]["name"], "webmcp_add_to_cart");
    assert_eq!(tools[0]["inputSchema"]["properties"]["count"]["type"], "number");
    assert!(tools[0]["description"].as_str().unwrap().starts_with("[UNTRUSTED"));

    agent.call("webmcp_add_to_cart", json!({ "count": 2 })).assert_has("\"inCart\": \"2 in the cart\"");
    assert!(agent.refused("webmcp_refuse", json!({})).contains("\"isError\": true"));
    assert!(agent.refused("webmcp_break", json!({})).contains("out of stock"));

    agent.open(&site.url("/titled?plain"));
    assert_eq!(offered(&agent), Vec::<Value>::new());
}

#[test]
fn no_webmcp_leaves_them_alone() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated", "--no-webmcp"]);
    assert!(!agent.open(&site.url("/webmcp")).assert_has("Shop").text.contains("webmcp tool"));
    assert_eq!(offered(&agent), Vec::<Value>::new());
}

//! What the families hand to the facade, and what they make of its answers.

use forge_mcp::{
    BrowserAnswer, BrowserPart, BrowserRequest, Family, McpServerBuilder, Role, SessionRoute, SessionSlot,
};
use serde_json::{Value, json};

use crate::support::{Client, with_fake, worker};

#[tokio::test]
async fn the_slot_rides_along_and_no_argument_changes_it() {
    let (server, fake) = with_fake(McpServerBuilder::new());
    let mut client = Client::start(&server, worker()).await;
    client.call("browser_navigate", json!({ "url": "about:blank", "slot": "bob", "role": "lead" })).await;
    let call = fake.calls.lock().remove(0);
    let arguments = json!({ "url": "about:blank" }).as_object().unwrap().clone();
    assert_eq!((call.slot, call.route), (worker(), SessionRoute::Default));
    assert_eq!(call.request, BrowserRequest::Tool { name: "browser_navigate".into(), arguments });
}

#[tokio::test]
async fn a_session_id_routes_a_call_and_is_refused_without_its_family() {
    let (server, fake) = with_fake(McpServerBuilder::new().family(Family::Sessions));
    let mut client = Client::start(&server, worker()).await;
    assert!(client.refused("browser_close", json!({ "instanceId": "b" })).await.contains("--families instances"));
    client.call("browser_close", json!({ "sessionId": "a" })).await;
    assert_eq!(fake.calls.lock().remove(0).route, SessionRoute::Session("a".into()));
}

#[tokio::test]
async fn only_a_leads_end_host_reaches_the_fleet() {
    let (server, fake) = with_fake(McpServerBuilder::new());
    let refusal = Client::start(&server, worker()).await.refused("browser_end_host", json!({})).await;
    assert!(refusal.contains("\"ada\" is a worker. Ask your lead"), "{refusal}");
    assert!(fake.calls.lock().is_empty());
    Client::start(&server, SessionSlot::named("shop", "bob", Role::Lead))
        .await
        .call("browser_end_host", json!({}))
        .await;
    assert_eq!(fake.calls.lock()[0].request, BrowserRequest::EndHost);
}

#[tokio::test]
async fn a_bad_page_id_is_refused_with_the_rule() {
    let (server, fake) = with_fake(McpServerBuilder::new());
    let mut client = Client::start(&server, worker()).await;
    for tab in [json!(241), json!("241"), json!(""), json!(" "), json!("G".repeat(32)), json!("A".repeat(33))] {
        let refusal = client.refused("browser_hand_off", json!({ "reason": "Sign in", "tab": tab })).await;
        assert!(refusal.contains("32 hex"), "{tab}: {refusal}");
    }
    assert!(fake.calls.lock().is_empty());
    let tab = "0A".repeat(16);
    client.call("browser_hand_off", json!({ "reason": "Sign in", "tab": tab })).await;
    assert_eq!(
        fake.calls.lock()[0].request,
        BrowserRequest::HandOff { reason: "Sign in".into(), tab: tab.parse().unwrap() }
    );
}

#[tokio::test]
async fn parts_become_blocks_in_order() {
    let (server, fake) = with_fake(McpServerBuilder::new());
    *fake.answer.lock() = Some(BrowserAnswer::new(vec![
        BrowserPart::Image { data: "AAAA".into(), mime_type: "image/png".into() },
        BrowserPart::Text("one".into()),
        BrowserPart::Text("two".into()),
        BrowserPart::Link { uri: "file:///a.webm".into(), name: "a.webm".into(), mime_type: "video/webm".into() },
    ]));
    let content = json!([
        { "type": "image", "data": "AAAA", "mimeType": "image/png" },
        { "type": "text", "text": "one" },
        { "type": "text", "text": "two" },
        { "type": "resource_link", "uri": "file:///a.webm", "name": "a.webm", "mimeType": "video/webm" },
    ]);
    let result = Client::start(&server, worker()).await.call("browser_snapshot", json!({})).await;
    assert_eq!(result, json!({ "content": content }));
}

#[tokio::test]
async fn a_server_without_a_fleet_lists_its_tools_and_refuses_them() {
    let mut client = Client::start(&McpServerBuilder::new().family(Family::Sessions).build().unwrap(), worker()).await;
    assert!(client.tools().await.iter().any(|tool| tool["name"] == "browser_snapshot"));
    for tool in ["browser_snapshot", "list_sessions"] {
        assert!(client.refused(tool, json!({})).await.contains("No browser host is available"));
    }
}

#[tokio::test]
async fn offered_tools_are_announced_to_their_slot_when_they_change() {
    let (server, fake) = with_fake(McpServerBuilder::new());
    let mut client = Client::start(&server, worker()).await;
    let offer = |names: &[&str]| {
        let mut answer = BrowserAnswer::text("done");
        answer.offered_tools =
            Some(names.iter().map(|name| json!({ "name": name, "inputSchema": { "type": "object" } })).collect());
        *fake.answer.lock() = Some(answer);
    };
    let changes = |unasked: &[Value]| {
        unasked.iter().filter(|message| message["method"] == "notifications/tools/list_changed").count()
    };
    for _ in 0..2 {
        offer(&["add_to_cart", "browser_click"]);
        client.call("browser_snapshot", json!({})).await;
        assert_eq!((client.tools().await.len(), changes(&client.unasked)), (28, 1));
    }
    client.call("add_to_cart", json!({ "count": "2" })).await;
    let arguments = json!({ "count": "2" }).as_object().unwrap().clone();
    assert_eq!(fake.calls.lock()[2].request, BrowserRequest::Tool { name: "add_to_cart".into(), arguments });
    assert_eq!(Client::start(&server, SessionSlot::generated("shop", Role::Worker)).await.tools().await.len(), 27);

    offer(&[]);
    client.call("browser_snapshot", json!({})).await;
    assert_eq!((client.tools().await.len(), changes(&client.unasked)), (27, 2));
}

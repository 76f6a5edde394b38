//! Arguments that a schema does not list, and numbers in the place of addresses.

use forge_mcp::{BrowserAnswer, BrowserRequest, Family, McpServerBuilder};
use serde_json::{Value, json};

use crate::support::{Client, with_fake, worker};

fn with_families() -> McpServerBuilder {
    Family::ALL.iter().copied().fold(McpServerBuilder::new(), McpServerBuilder::family)
}

#[tokio::test]
async fn a_newer_versions_argument_is_checked_and_passed_on_though_it_is_not_listed() {
    let (server, fake) = with_fake(McpServerBuilder::new());
    let mut client = Client::start(&server, worker()).await;
    assert!(!Value::from(client.tools().await).to_string().contains("maxResults"));
    let result = client.call("browser_find", json!({ "text": "a", "maxResults": "2" })).await;
    assert_eq!(result["content"], json!([{ "type": "text", "text": "done" }]));
    let BrowserRequest::Tool { arguments, .. } = fake.calls.lock().remove(0).request else { panic!("not a tool") };
    assert_eq!(arguments["maxResults"], 2);
    assert!(client.refused("browser_find", json!({ "maxResults": "few" })).await.contains("at maxResults"));
}

#[tokio::test]
async fn an_unknown_argument_is_named_at_any_depth_and_in_any_answer() {
    let (server, fake) = with_fake(with_families());
    let mut client = Client::start(&server, worker()).await;
    let field = json!({ "ref": "e1", "name": "Age", "type": "textbox", "value": "7", "slowly": true });
    let note = r#"- Ignored, because browser_fill_form has no such argument: "fields[0].slowly", "submit"."#;
    for (given, expected) in [
        ("", json!([format!("### Notes\n{note}")])),
        ("### Result\nDone", json!([format!("### Result\nDone\n### Notes\n{note}")])),
        ("### Page\n### Notes\n- Healed.", json!([format!("### Page\n### Notes\n- Healed.\n{note}")])),
        ("{}", json!(["{}", format!("### Notes\n{note}")])),
    ] {
        *fake.answer.lock() = Some(BrowserAnswer::text(given));
        let result = client.call("browser_fill_form", json!({ "fields": [field], "submit": true })).await;
        let texts: Value = result["content"].as_array().unwrap().iter().map(|block| block["text"].clone()).collect();
        assert_eq!(texts, expected);
    }
    assert!(client.refused("browser_click", json!({ "selector": "a" })).await.ends_with("argument: \"selector\"."));

    let flood: Value = (0..1000).map(|number| (format!("{number:0100}"), 1)).collect();
    let note = client.call("browser_snapshot", flood).await["content"][1]["text"].take();
    assert!(note.as_str().is_some_and(|note| note.ends_with("and 990 more.") && note.len() < 1000), "{note}");
}

#[tokio::test]
async fn a_number_is_no_address_in_any_tool() {
    let (server, fake) = with_fake(with_families());
    let mut client = Client::start(&server, worker()).await;
    let mut checked = 0;
    for tool in client.tools().await {
        let properties = &tool["inputSchema"]["properties"];
        let places = [
            (&properties["url"], json!({ "url": 123 }), "url"),
            (&properties["url"], json!({ "url": true }), "url"),
            (&properties["actions"], json!({ "actions": [{ "type": "navigate", "url": 123 }] }), "actions[0].url"),
        ];
        for (_, arguments, path) in places.into_iter().filter(|(schema, ..)| schema.is_object()) {
            let refusal = client.refused(tool["name"].as_str().unwrap(), arguments).await;
            assert!(refusal.contains("expected string") && refusal.contains(&format!("→ at {path}")), "{refusal}");
            checked += 1;
        }
    }
    assert!(checked >= 9 && fake.calls.lock().is_empty(), "{checked}");
}

#[tokio::test]
async fn a_server_that_ignores_roots_never_asks_for_them() {
    let (server, fake) = with_fake(McpServerBuilder::new().ignore_roots(true));
    let mut client = Client::connect(&server, worker());
    client.roots = json!([{ "uri": "file:///shop" }]);
    client.initialize("2025-06-18", json!({ "roots": {} })).await;
    client.call("browser_snapshot", json!({})).await;
    assert!(client.unasked.is_empty() && fake.calls.lock()[0].workspace.is_none());
}

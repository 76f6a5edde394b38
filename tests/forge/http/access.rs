//! Who gets in, and what a bad request is told.

use serde_json::{Value, json};

use super::{client::Server, create_token};
use crate::support::{Site, World};

#[test]
fn the_greeting_gives_the_url_and_a_client_configuration() {
    let world = World::new();
    let server = Server::new(&world, &[]);
    let url = format!("http://localhost:{}", server.port);
    assert!(server.greeting.starts_with(&format!("Listening on {url}\n")), "{}", server.greeting);
    let configuration = &server.greeting[server.greeting.find('{').unwrap()..=server.greeting.rfind('}').unwrap()];
    let expected = json!({ "mcpServers": { "playwright": { "url": format!("{url}/mcp") } } });
    assert_eq!(serde_json::from_str::<Value>(configuration).unwrap(), expected);

    let second = world.run(&["--port", &server.port.to_string()]);
    let error = String::from_utf8(second.stderr).unwrap();
    assert!(!second.status.success() && error.contains("cannot listen on localhost:"), "{error}");
}

#[test]
fn only_allowed_hosts_and_origins_get_in() {
    let world = World::new();
    let token = create_token(&world, &[]);
    let server = Server::new(&world, &[]);
    let client = server.client(Some(&token));
    let ours = format!("localhost:{}", server.port);
    for path in ["/mcp", "/sse", "/metrics"] {
        assert_eq!(
            client.with("host", "other.test").get(path).whole(),
            (403, format!("Access is only allowed at {ours}"))
        );
        assert_eq!(client.without("host").get(path).whole(), (400, "Missing host".into()));
        for origin in ["http://other.test", "null", "http://localhost:1"] {
            assert_eq!(client.with("origin", origin).get(path).status, 403, "{origin}");
        }
    }
    assert_eq!(client.with("origin", &format!("http://{ours}")).get("/metrics").status, 200);

    let listed = Server::new(&world, &["--allowed-hosts", "One.test,two.test:8080"]);
    assert_eq!(listed.client(None).get("/").whole(), (403, "Access is only allowed at one.test, two.test:8080".into()));
    assert_eq!(listed.client(None).with("host", "ONE.test").get("/metrics").status, 200);

    let any = Server::new(&world, &["--allowed-hosts", "*"]);
    let rebound = any.client(None).with("host", "other.test");
    assert_eq!(rebound.get("/metrics").status, 200);
    assert_eq!(rebound.with("origin", "http://other.test").get("/metrics").status, 401);
    assert_eq!(rebound.with("origin", "http://third.test").get("/metrics").status, 403);
}

#[test]
fn the_port_and_hosts_come_from_variables_and_files_too() {
    let world = World::new();
    world.write(
        "forge.json",
        json!({ "server": { "port": 0, "host": "0.0.0.0", "allowedHosts": ["a.test"] } }).to_string(),
    );
    let mut by_variables = world.command(&[]);
    by_variables.envs([
        ("PLAYWRIGHT_MCP_PORT", "0"),
        ("PLAYWRIGHT_MCP_HOST", "0.0.0.0"),
        ("PLAYWRIGHT_MCP_ALLOWED_HOSTS", "a.test"),
    ]);
    for command in [by_variables, world.command(&["--config", "forge.json"])] {
        let server = Server::start(command);
        assert_eq!(server.client(None).get("/").whole(), (403, "Access is only allowed at a.test".into()));
        assert_eq!(server.client(None).with("host", "a.test").get("/").status, 401);
    }
}

#[test]
fn a_token_is_needed_when_asked_for_and_on_any_address_but_loopback() {
    let world = World::new();
    let token = create_token(&world, &[]);
    for flags in [&["--require-token"][..], &["--host", "0.0.0.0"]] {
        let server = Server::new(&world, flags);
        assert!(server.greeting.contains("Bearer TOKEN"));
        for path in ["/mcp", "/sse", "/metrics"] {
            let reply = server.client(None).get(path);
            assert_eq!((reply.status, reply.header("www-authenticate")), (401, "Bearer"));
        }
        assert_eq!(server.client(Some(&token)).get("/metrics").status, 200);
        assert_eq!(server.client(None).get("/healthz").whole(), (200, "ok\n".into()));
    }
}

#[test]
fn a_wrong_token_or_a_proxy_does_not_pass_as_a_local_caller() {
    let world = World::new();
    let token = create_token(&world, &[]);
    let server = Server::new(&world, &[]);
    let (id, _) = token.rsplit_once('_').unwrap();
    for wrong in ["", "wrong", id, &id[6..], &format!("{id}_{}", "0".repeat(32)), "forge_../../config_x"] {
        assert_eq!(server.client(Some(wrong)).get("/metrics").status, 401, "{wrong}");
    }
    assert_eq!(server.client(None).with("x-forwarded-for", "192.0.2.1").get("/metrics").status, 401);
    assert_eq!(server.client(None).get("/metrics").status, 200);
}

#[test]
fn a_session_id_is_no_use_to_another_caller() {
    let world = World::new();
    let lead = create_token(&world, &["--role", "lead"]);
    let worker = create_token(&world, &[]);
    let server = Server::new(&world, &[]);
    let session = server.session(Some(&lead));
    for other in [session.without("authorization"), session.with("authorization", &format!("Bearer {worker}"))] {
        assert_eq!(other.begin("ping", json!({})).whole(), (404, "Session not found".into()));
        assert_eq!(other.send("DELETE", "/mcp", "").status, 404);
    }
    assert_eq!(session.request("ping", json!({}))["result"], json!({}));
}

#[test]
fn a_bad_request_is_told_why_and_the_session_goes_on() {
    let world = World::new();
    let server = Server::new(&world, &[]);
    let client = server.client(None);
    let session = server.session(None);
    assert_eq!(client.get("/mcp").whole(), (400, "Invalid request".into()));
    assert_eq!(client.send("POST", "/sse", "{}").whole(), (400, "Missing sessionId".into()));
    assert_eq!(client.send("POST", "/sse?sessionId=none", "{}").whole(), (404, "Session not found".into()));
    assert_eq!(client.send("PUT", "/sse", "").whole(), (405, "Method not allowed".into()));
    assert!((400..500).contains(&session.send("POST", "/mcp", "{ not JSON").status));
    assert_eq!(session.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().len(), 27);
}

#[test]
fn metrics_count_calls_hosts_and_sessions() {
    for flags in [&["--isolated"][..], &["--isolated", "--standalone"]] {
        let world = World::new();
        let site = Site::new();
        let server = Server::new(&world, flags);
        let client = server.session(None);
        let metrics = || server.client(None).get("/metrics").whole().1;
        assert!(metrics().contains("\nforge_hosts 0\n"));
        client.open(&site.url("/titled?a"));
        client.attempt("browser_navigate", json!({}));
        client.attempt("made\"up", json!({}));
        let text = metrics();
        for line in [
            r#"forge_calls_total{tool="browser_navigate",outcome="ok"} 1"#,
            r#"forge_calls_total{tool="browser_navigate",outcome="refused"} 1"#,
            r#"forge_calls_total{tool="other",outcome="refused"} 1"#,
            r#"forge_call_duration_seconds_bucket{tool="browser_navigate",le="+Inf"} 2"#,
            r#"forge_call_duration_seconds_count{tool="browser_navigate"} 2"#,
            r#"forge_sessions{status="ready"} 1"#,
            "forge_hosts 1",
            "forge_queued_calls 0",
        ] {
            assert!(text.lines().any(|found| found == line), "no {line} in:\n{text}");
        }
    }
}

//! A session's settings hold for its workers too, and on a shared profile for nobody else's tabs.

use serde_json::{Value, json};
use tiny_http::{Header, Response};

use crate::support::{Agent, Site, World};

const SERVICE: &str = "onactivate = event => event.waitUntil(clients.claim());
    onfetch = event => { if (event.request.url.endsWith('/data')) event.respondWith(fetch('/data').catch(() => new Response('cached'))) }";
const ASKING: &str = "const answer = port => port.onmessage = () => fetch('/data?own').then(reply => reply.text(), () => 'failed').then(text => port.postMessage(text));
    answer(self); self.onconnect = event => answer(event.ports[0])";

fn site() -> Site {
    Site::with(|visit| {
        let (kind, body) = match visit.path.as_str() {
            "/service.js" => ("text/javascript", SERVICE),
            "/asking.js" => ("text/javascript", ASKING),
            "/data" => ("text/plain", "live"),
            _ => return None,
        };
        let headers = [format!("Content-Type: {kind}"), "Cache-Control: no-store".to_owned()];
        Some(
            headers
                .iter()
                .fold(Response::from_string(body), |reply, line| reply.with_header(line.parse::<Header>().unwrap())),
        )
    })
}

fn agent_on(world: &World, site: &Site, flags: &[&str]) -> Agent {
    let agent = world.agent(&[flags, &["--caps", "network"]].concat());
    agent.open(&site.url("/served"));
    assert_eq!(agent.evaluate("viaAll"), json!(["live", "live", "live"]));
    agent
}

fn set_state(agent: &Agent, state: &str) {
    agent.call("browser_network_state_set", json!({ "state": state }));
}

#[test]
fn routes_and_offline_mode_reach_running_workers() {
    for flags in [&["--isolated"][..], &[]] {
        let world = World::new();
        let site = site();
        let agent = agent_on(&world, &site, flags);
        agent.call("browser_route", json!({ "pattern": "**/data*", "body": "mocked" })).assert_has("a shared worker");
        assert_eq!(agent.evaluate("viaAll").as_array().unwrap()[..2], ["mocked", "mocked"]);
        agent.call("browser_unroute", json!({}));
        set_state(&agent, "offline");
        assert_eq!(agent.evaluate("viaAll"), json!(["cached", "failed", "failed"]));
        set_state(&agent, "online");
        assert_eq!(agent.evaluate("viaAll"), json!(["live", "live", "live"]));
    }
}

#[test]
fn workers_send_the_headers_and_the_user_agent() {
    for flags in [&["--isolated"][..], &[]] {
        let world = World::new();
        let site = site();
        let options = json!({ "userAgent": "Robot/1", "extraHTTPHeaders": { "x-team": "shop" } });
        world.write("config.json", json!({ "browser": { "contextOptions": options } }).to_string());
        agent_on(&world, &site, &[flags, &["--config", "config.json"]].concat());
        let sent: Vec<Value> = site
            .visits("/data")
            .iter()
            .map(|visit| json!([visit.header("user-agent"), visit.header("x-team")]))
            .collect();
        assert_eq!(sent, vec![json!(["Robot/1", "shop"]); 3]);
    }
}

#[test]
fn a_service_worker_of_two_sessions_takes_neither_ones_settings_to_the_other() {
    let world = World::new();
    let site = site();
    let first = agent_on(&world, &site, &[]);
    first.call("browser_route", json!({ "pattern": "**/data", "body": "mocked" }));
    let second = agent_on(&world, &site, &[]);
    assert_eq!([first.evaluate("viaService"), second.evaluate("viaService")], ["mocked", "live"]);
    first.call("browser_unroute", json!({}));
    set_state(&second, "offline");
    assert_eq!([first.evaluate("viaService"), second.evaluate("viaService")], ["live", "failed"]);
    first.open(&site.other("/titled"));
    assert_eq!(second.evaluate("viaService"), "cached");
}

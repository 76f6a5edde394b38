//! Settings that pages can see.

use serde_json::json;

use super::{facts, from_every_source, with_browser};
use crate::support::{Reply, Site, World, until};

fn site_with_a_worker() -> Site {
    let script = || {
        Reply::from_data(Vec::new()).with_header("Content-Type: text/javascript".parse::<tiny_http::Header>().unwrap())
    };
    Site::with(move |visit| (visit.path == "/worker.js").then(script))
}

#[test]
fn without_settings_a_page_sees_upstreams_defaults() {
    let world = World::shared();
    let site = site_with_a_worker();
    let agent = world.agent(&["--isolated"]);
    let facts = facts(&agent, &site);
    assert_eq!(
        json!([
            facts["viewport"],
            facts["touch"],
            facts["media"],
            facts["permissions"][0] == "granted",
            facts["hasGc"]
        ]),
        json!([[1280, 720], false, [false, false, false, false], false, false])
    );
    assert_eq!(agent.evaluate("() => workers()"), 1);
    agent.open(&site.url("/strict")).assert_has("Title: No script ran");
}

#[test]
fn size_user_agent_permissions_scripts_state_and_workers_reach_the_page() {
    let world = World::shared();
    let site = site_with_a_worker();
    world.write("mark.js", "window.marks = ['early']");
    let cookie = json!({ "name": "sid", "value": "ada", "domain": "127.0.0.1", "path": "/", "expires": -1 });
    let origin = json!({ "origin": site.url(""), "localStorage": [{ "name": "user", "value": "ada" }] });
    world.write("state.json", json!({ "cookies": [cookie], "origins": [origin] }).to_string());
    let settings = [
        ("--viewport-size=640x480", "browser.contextOptions.viewport", json!({ "width": 640, "height": 480 })),
        ("--user-agent=Shopper/1", "browser.contextOptions.userAgent", json!("Shopper/1")),
        (
            "--grant-permissions=geolocation,clipboard-read",
            "browser.contextOptions.permissions",
            json!(["geolocation", "clipboard-read"]),
        ),
        ("--init-script=mark.js", "browser.initScript", json!(["mark.js"])),
        ("--storage-state=state.json", "browser.contextOptions.storageState", json!("state.json")),
        ("--block-service-workers", "browser.contextOptions.serviceWorkers", json!("block")),
    ];
    from_every_source(&world, &settings, |agent| {
        let facts = facts(agent, &site);
        assert_eq!(
            json!(["viewport", "userAgent", "permissions", "marks", "stored"].map(|name| &facts[name])),
            json!([[640, 480], "Shopper/1", ["granted", "granted"], ["early"], "ada"])
        );
        let visit = site.visits("/settings").pop().unwrap();
        assert_eq!([visit.header("user-agent"), visit.header("cookie")], ["Shopper/1", "sid=ada"]);
        assert_eq!(agent.evaluate("() => workers()"), 0);
    });
}

#[test]
fn a_device_sets_size_touch_and_user_agent_and_yields_to_their_own_flags() {
    let world = World::shared();
    let site = Site::new();
    let seen = |flags: &[&str], variable: Option<(&str, &str)>| {
        let mut command = world.command(&[flags, &["--isolated"]].concat());
        command.envs(variable);
        facts(&crate::support::Agent::start(command), &site)
    };
    for phone in [seen(&["--device", "iPhone 15"], None), seen(&[], Some(("PLAYWRIGHT_MCP_DEVICE", "iPhone 15")))] {
        assert_eq!(json!([phone["viewport"], phone["scale"], phone["touch"]]), json!([[393, 659], 3, true]));
        assert!(phone["userAgent"].as_str().unwrap().contains("iPhone"));
    }
    for phone in [
        seen(&["--mobile", "--viewport-size", "400,500"], None),
        seen(&["--viewport-size=400x500"], Some(("PLAYWRIGHT_MCP_MOBILE", "1"))),
    ] {
        assert_eq!(json!([phone["viewport"], phone["touch"]]), json!([[400, 500], true]));
        assert!(phone["userAgent"].as_str().unwrap().contains("Pixel 10"));
    }
}

#[test]
fn context_options_that_have_no_flag_reach_the_page() {
    let world = World::shared();
    let site = Site::new();
    let options = json!({
        "screen": { "width": 1900, "height": 1000 }, "deviceScaleFactor": 2, "hasTouch": true, "isMobile": true,
        "locale": "de-DE", "timezoneId": "Asia/Tokyo", "bypassCSP": true,
        "geolocation": { "latitude": 48.5, "longitude": 2 }, "permissions": ["geolocation"],
        "colorScheme": "dark", "reducedMotion": "reduce", "contrast": "more", "forcedColors": "active",
        "viewport": { "width": 400, "height": 600 },
    });
    let agent = with_browser(&world, json!({ "contextOptions": options }));
    let facts = facts(&agent, &site);
    assert_eq!(
        json!(["screen", "scale", "touch", "locale", "timeZone", "media"].map(|name| &facts[name])),
        json!([[1900, 1000], 2, true, "de-DE", "Asia/Tokyo", [true, true, true, true]])
    );
    assert_eq!(agent.evaluate("() => latitude()"), 48.5);
    agent.open(&site.url("/strict")).assert_has("Title: A script ran");
    // A phone lays out a page that does not ask otherwise at this width.
    assert_eq!(agent.evaluate("() => innerWidth"), 980);

    let agent = with_browser(&world, json!({ "contextOptions": { "bypassCSP": true, "javaScriptEnabled": false } }));
    agent.open(&site.url("/strict")).assert_has("Title: No script ran");
}

#[test]
fn downloads_can_be_refused() {
    let world = World::shared();
    let site = Site::new();
    for (accepts, name) in [(false, "refused"), (true, "accepted")] {
        let config = json!({ "outputDir": name, "browser": { "contextOptions": { "acceptDownloads": accepts } } });
        world.write("forge.json", config.to_string());
        let agent = world.agent(&["--isolated", "--config", "forge.json"]);
        agent.open(&site.url("/settings"));
        agent.call("browser_click", json!({ "target": "a" }));
        until("the download", || (!accepts || world.workspace.join("accepted/hello.txt").exists()).then_some(()));
    }
    assert!(!world.workspace.join("refused/hello.txt").exists());
}

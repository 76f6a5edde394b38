//! Real Playwright beside a native session: snippets, `--init-page`, tracing, the recorder and the debugger.

use std::{fs, os::unix::fs::PermissionsExt};

use browser_fleet::{Fleet, Settings, config::EngineName};
use forge_primitives::{BrowserCall, BrowserRequest, Progress, Role, SessionSlot};
use serde_json::{Value, json};

use crate::support::{Agent, Answer, Site, World, is_running, kill, until};

const RUN: &str = "browser_run_code_unsafe";

fn code(body: &str) -> Value {
    json!({ "code": format!("async page => {{ {body} }}") })
}

#[track_caller]
fn run(agent: &Agent, body: &str) -> Answer {
    agent.call(RUN, code(body))
}

/// The Node process of the one session that has one.
pub fn node_process(world: &World) -> Value {
    let status = world.status();
    let mut processes = status["sessions"].as_array().unwrap().iter().map(|session| session["nodePid"].clone());
    processes.find(Value::is_u64).expect("a session with a Node process")
}

pub fn wait_for_exit(pid: &Value) {
    until("the process to exit", || (!is_running(pid)).then_some(()));
}

#[test]
fn a_snippet_reaches_its_own_session_only() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    let neighbour = world.agent(&["--isolated"]);
    site.sign_in(&neighbour, "default", "grace");
    neighbour.open(&site.url("/titled?theirs"));
    site.sign_in(&agent, "default", "ada");
    let hosts = world.hosts();
    let me = site.url("/me");
    assert_eq!(run(&agent, "return page.context().pages().map(p => p.url())").json(), json!([me]));
    assert_eq!(run(&agent, "return (await page.context().cookies()).map(c => c.value)").json(), json!(["ada"]));

    let theirs = neighbour.call("browser_tabs", json!({ "action": "list" })).section("Page ids")[5..].to_owned();
    for session in ["page.context().newCDPSession(page)", "page.context().browser().newBrowserCDPSession()"] {
        let send = |command: &str| format!("const cdp = await {session}; return cdp.send({command})");
        let targets = run(&agent, &send("'Target.getTargets'")).json();
        assert_eq!(
            targets["targetInfos"].as_array().unwrap().iter().map(|info| &info["url"]).collect::<Vec<_>>(),
            [&me]
        );
        let of_theirs = |method| format!("'Target.{method}', {{ targetId: '{theirs}' }}");
        for command in ["'Browser.close'".to_owned(), of_theirs("closeTarget"), of_theirs("attachToTarget")] {
            assert!(agent.refused(RUN, code(&send(&command))).contains("is not allowed here"), "{command}");
        }
    }
    assert!(agent.refused(RUN, code("await page.context().browser().newContext()")).contains("create another session"));
    run(&agent, "await page.context().clearCookies(); await page.context().browser().close()")
        .assert_has("leaves the tabs open");
    assert_eq!(run(&agent, "return page.url()").json(), me);
    assert_eq!((site.who_is(&neighbour, "default")["cookie"].as_str(), world.hosts()), (Some("grace"), hosts));
}

#[test]
fn pages_that_a_snippet_opens_are_the_sessions_tabs() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&[]);
    agent.open(&site.url("/playground"));
    let popup = "const [popup] = await Promise.all([page.waitForEvent('popup'), page.getByText('Pop').click()]);";
    run(&agent, &format!("{popup} await (await page.context().newPage()).goto('{}')", site.url("/titled?opened")));
    agent.call("browser_tabs", json!({ "action": "select", "index": 2 })).assert_has("?popup").assert_has("?opened");
    let urls = run(
        &agent,
        "await page.context().pages()[1].close(); return [page, ...page.context().pages()].map(p => p.url())",
    );
    assert_eq!(urls.json(), json!(["/titled?opened", "/playground", "/titled?opened"].map(|path| site.url(path))));
}

#[test]
fn a_snippet_takes_the_refs_of_our_snapshots() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&[]);
    let page = agent.open(&site.url("/playground"));
    let second = page.text.lines().filter(|line| line.contains("Twin")).nth(1).unwrap();
    let second = second.split_once("[ref=").unwrap().1.trim_end_matches(']');
    let inner = page.reference("Inner");
    let steps = format!(
        "await page.locator('aria-ref={second}').click();
        await page.locator('aria-ref={inner}').fill('typed');
        const field = page.frameLocator('iframe').getByLabel('Inner');
        return [await page.textContent('#out'), await field.inputValue(), await page.locator('aria-ref=e999').count()]"
    );
    assert_eq!(run(&agent, &steps).json(), json!(["second", "typed", 0]));
    let own = "const ref = /Ask. \\[ref=(\\w+)/.exec(await page.getByText('Ask').ariaSnapshot({ mode: 'ai' }))[1];
        return page.locator('aria-ref=' + ref).textContent()";
    assert_eq!(run(&agent, own).json(), "Ask");
}

#[test]
fn dialogs_file_choosers_and_downloads_stay_the_agents() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&[]);
    let page = agent.open(&site.url("/playground"));
    let click = |name: &str| agent.call("browser_click", json!({ "target": page.reference(name) }));
    run(&agent, "await page.getByText('Ask').click(); return page.textContent('#out')")
        .assert_has("\"confirm\" dialog");
    let mut told = agent.call("browser_handle_dialog", json!({ "accept": true })).text;
    until("the snippet's result", || {
        told += &agent.call("browser_snapshot", json!({})).text;
        told.contains("has returned: \"true\"").then_some(())
    });
    let answered =
        "page.once('dialog', d => d.dismiss()); await page.getByText('Ask').click(); return page.textContent('#out')";
    assert_eq!(run(&agent, answered).json(), "false");
    click("Ask").assert_has("\"confirm\" dialog");
    agent.call("browser_handle_dialog", json!({ "accept": true }));

    let first = world.write("first.txt", "1");
    let second = world.write("second.txt", "2");
    click("Attach").assert_has("[File chooser]");
    agent.call("browser_file_upload", json!({ "paths": [first] })).assert_has("first.txt");
    let choose = "const [chooser] = await Promise.all([page.waitForEvent('filechooser'), page.click('input')]);";
    run(&agent, &format!("{choose} await chooser.setFiles({})", json!(second)));
    assert_eq!(agent.evaluate("() => out.textContent"), "second.txt");

    let download =
        "const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Save').click()]);";
    run(&agent, &format!("{download} await download.saveAs('copy.txt')"));
    for file in ["copy.txt", ".playwright-mcp/note.txt"] {
        until(file, || fs::read_to_string(world.workspace.join(file)).ok().filter(|text| text == "saved"));
    }
}

#[test]
fn the_viewport_and_media_are_one_for_snippets_and_tools_and_outlast_the_runner() {
    let world = World::new();
    let site = Site::new();
    world.write("config.json", r#"{"browser":{"contextOptions":{"colorScheme":"dark"}}}"#);
    let agent = world.agent(&["--viewport-size", "700x500", "--config", "config.json"]);
    agent.open(&site.url("/titled"));
    let look =
        "() => [innerWidth, ...['print', '(prefers-color-scheme: dark)'].map(query => matchMedia(query).matches)]";
    assert_eq!(run(&agent, "await page.screenshot(); return page.viewportSize().width").json(), 700);
    assert_eq!(agent.evaluate(look), json!([700, false, true]));
    let resize = "await page.setViewportSize({ width: 400, height: 300 }); await page.emulateMedia({ media: 'print' })";
    run(&agent, resize);
    agent.call("browser_resize", json!({ "width": 900, "height": 300 }));
    run(&agent, resize);
    assert_eq!(agent.evaluate(look), json!([400, true, true]));
    run(&agent, "await page.context().close()");
    run(&agent, "");
    assert_eq!(agent.evaluate(look), json!([400, true, true]));
}

#[test]
fn a_snippet_that_fails_or_hangs_costs_only_its_runner() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&[]);
    let other = world.agent(&[]);
    agent.open(&site.url("/titled?mine"));
    assert_eq!(agent.refused(RUN, code("throw new Error('no')")), "### Error\nError: no");
    assert!(agent.refused(RUN, json!({ "code": "async page => {" })).contains("SyntaxError"));
    assert!(agent.refused(RUN, json!({ "code": "42" })).contains("has to be a function"));
    assert!(agent.refused(RUN, json!({})).contains(r#"At least one of "code" or "filename""#));
    assert!(agent.refused(RUN, json!({ "filename": "../outside.js" })).contains("File access denied"));
    assert!(
        agent.refused(RUN, code("Promise.reject(new Error('stray')); await new Promise(() => {})")).contains("stray")
    );
    assert_eq!(run(&agent, "return 'a\\ud800'.length").json(), 2);
    assert!(agent.refused(RUN, code("throw 'half \\ud800'")).contains("half"));
    run(&agent, "page.once('console', () => { throw new Error('left behind') })");
    let mut told = agent.begin("browser_evaluate", json!({ "function": "() => console.log(1)" })).answer().text;
    until("the stray failure", || {
        told += &agent.begin("browser_snapshot", json!({})).answer().text;
        told.contains("left behind").then_some(())
    });

    let runner = node_process(&world);
    let spinning = agent.begin(RUN, code("await page.route('**', () => {}); for (;;);"));
    other.open(&site.url("/titled?theirs")).assert_has("theirs");
    spinning.answer().assert_has("without yielding").assert_has("Playwright code set up are gone");
    wait_for_exit(&runner);
    agent.open(&site.url("/titled?after"));
    assert_eq!(run(&agent, "return page.url()").json(), site.url("/titled?after"));
}

#[test]
fn cancelling_a_call_stops_its_snippet() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&[]);
    let waiting =
        agent.begin(RUN, code(&format!("await page.goto('{}'); await new Promise(() => {{}})", site.url("/titled"))));
    until("the snippet to start", || site.visits("/titled").pop());
    let runner = node_process(&world);
    agent.send_line(
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": waiting.id } }),
    );
    wait_for_exit(&runner);
    assert_eq!(run(&agent, "return page.url()").assert_has("a call was cancelled").json(), site.url("/titled"));
}

#[test]
fn a_tab_behind_a_dialog_does_not_hold_up_snippets_in_another() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&[]);
    let ask = agent.open(&site.url("/playground")).reference("Ask");
    agent.call("browser_click", json!({ "target": ask }));
    agent.call("browser_tabs", json!({ "action": "new", "url": site.url("/titled?free") }));
    assert_eq!(run(&agent, "return page.title()").json(), "free");
    agent.call("browser_tabs", json!({ "action": "select", "index": 0 }));
    agent.call("browser_handle_dialog", json!({ "accept": true }));
    assert_eq!(run(&agent, "return page.textContent('#out')").json(), "true");
}

#[tokio::test]
async fn a_caller_without_the_grant_runs_no_code_on_either_engine() {
    let world = World::new();
    let fleet = Fleet::open(world.home.join("sessions"), world.home.join("scratch"));
    for engine in [EngineName::Native, EngineName::Playwright] {
        let mut settings = Settings { workspace: world.workspace.clone(), ..Settings::default() };
        settings.environment.insert("PATH".into(), std::env::var("PATH").unwrap());
        settings.config.browser.isolated = true;
        settings.config.browser.engine = Some(engine);
        let mut slot = SessionSlot::generated("project", Role::Lead);
        slot.grants.run_code = false;
        let request = BrowserRequest::Tool { name: RUN.into(), arguments: code("").as_object().unwrap().clone() };
        let answer = fleet.call(settings.into(), BrowserCall::new(slot, request), Progress::default()).await;
        assert!(answer.is_error && format!("{answer:?}").contains("may not run Playwright code"), "{answer:?}");
    }
    fleet.stop().await;
}

#[test]
fn the_runner_ends_with_its_session_and_with_the_daemon() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--families", "sessions"]);
    run(&agent, "");
    let runner = node_process(&world);
    agent.call("close_session", json!({ "sessionId": "default" }));
    wait_for_exit(&runner);
    run(&agent, "").assert_has("Playwright code set up are gone");

    let runner = node_process(&world);
    let spinning = agent.begin(RUN, code(&format!("await fetch('{}'); for (;;);", site.url("/titled"))));
    until("the snippet to start", || site.visits("/titled").pop());
    kill(&world.status()["pid"]);
    wait_for_exit(&runner);
    assert!(spinning.answer().is_error);
}

#[test]
fn init_pages_run_on_every_tab_before_it_loads() {
    let world = World::new();
    let site = Site::new();
    world.write("helper.ts", "export enum Mark { Typed = 'typed' }");
    world.write(
        "first.ts",
        "import { Mark } from './helper.ts';
        export default async ({ page }: { page: any }) => { console.log('noise'); await page.addInitScript(`marks = ['${Mark.Typed}']`); };",
    );
    world.write("second.mjs", "export default ({ page }) => page.addInitScript(`marks.push('module')`);");
    let agent = world.agent(&["--families", "sessions", "--init-page", "first.ts", "second.mjs"]);
    let marks = json!(["typed", "module"]);
    agent.open(&site.url("/titled"));
    assert_eq!(agent.evaluate("() => marks"), marks);
    agent.call("browser_tabs", json!({ "action": "new", "url": site.url("/titled?second") }));
    assert_eq!(agent.evaluate("() => marks"), marks);
    agent.call("restart_session", json!({ "sessionId": "default" }));
    assert_eq!(agent.evaluate("() => marks"), marks);

    let broken = world.write("broken.cjs", "exports.default = () => { throw new Error('boom') };");
    let refusal =
        world.agent(&["--init-page", "broken.cjs"]).refused("browser_navigate", json!({ "url": site.url("/me") }));
    assert!(refusal.contains(&format!("Error: Failed to load init page \"{}\": boom", broken.display())), "{refusal}");
    assert!(site.visits("/me").is_empty());
}

#[test]
fn playwrights_own_settings_reach_snippets_and_traces() {
    let world = World::new();
    let site = Site::new();
    let context = json!({ "baseURL": site.url("/"), "strictSelectors": true, "extraHTTPHeaders": { "x-team": "red" } });
    let browser = json!({ "contextOptions": context, "launchOptions": { "tracesDir": "kept" } });
    world.write("config.json", json!({ "browser": browser }).to_string());
    let agent = world.agent(&["--config", "config.json", "--caps", "devtools"]);
    agent.call("browser_start_tracing", json!({})).assert_has("(kept/trace-");
    run(&agent, "await page.goto('/playground'); await page.request.get('/me')");
    assert_eq!(site.visits("/me")[0].header("x-team"), "red");
    assert!(agent.refused(RUN, code("await page.click('button')")).contains("strict mode violation"));
    agent.open(&site.url("/titled?native"));
    let stopped = agent.call("browser_stop_tracing", json!({}));
    let linked = |title: &str| {
        let file = stopped.text.split_once(&format!("[{title}](")).unwrap().1.split_once(')').unwrap().0;
        fs::read_to_string(world.workspace.join(file)).unwrap()
    };
    assert!(["goto", "browser_navigate", "frame-snapshot"].iter().all(|entry| linked("Trace").contains(entry)));
    assert!(linked("Network log").contains("/titled?native"));
}

#[test]
fn the_recorder_gives_what_was_done_as_code() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--caps", "devtools", "--codegen", "python"]);
    let page = agent.open(&site.url("/playground"));
    agent.call("browser_start_recording", json!({}));
    assert!(agent.refused("browser_start_recording", json!({})).contains("already in progress"));
    agent.call("browser_click", json!({ "target": page.reference("Twin") }));
    let recorded = agent.call("browser_stop_recording", json!({}));
    recorded.assert_has("```python\npage.").assert_has("get_by_role(\"button\", name=\"Twin\").first.click()");
}

#[test]
fn a_paused_snippet_is_stepped_and_resumed() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--caps", "devtools"]);
    agent.open(&site.url("/playground"));
    let steps = "await page.context().debugger.requestPause(); const twins = page.getByText('Twin');
        await twins.first().click(); await twins.last().click(); return 'done'";
    run(&agent, steps).assert_has("Paused before");
    assert_eq!(agent.evaluate("() => out.textContent"), "");
    assert!(agent.refused("browser_resume", json!({ "location": "a.js:x" })).contains("Invalid location"));
    agent.call("browser_resume", json!({ "step": true })).assert_has("Paused before");
    assert_eq!(agent.evaluate("() => out.textContent"), "first");
    assert_eq!(agent.call("browser_resume", json!({})).json(), "done");
}

#[test]
fn without_playwright_its_tools_name_the_command_that_installs_it() {
    let world = World::new();
    let site = Site::new();
    let without_node_path = |arguments: &[&str]| {
        let mut command = world.command(arguments);
        command.env_remove("NODE_PATH");
        command
    };
    let agent = Agent::start(without_node_path(&[]));
    let on_child = Agent::start(without_node_path(&["--engine", "playwright"]));
    assert!(on_child.refused("browser_snapshot", json!({})).contains("`forge-mcp setup playwright`"));
    agent.open(&site.url("/titled"));
    assert!(agent.refused(RUN, code("")).contains("`forge-mcp setup playwright`"));

    // An npm that needs no registry: it fails once, and then links to the packages that the tests have.
    let script =
        "#!/bin/sh\n[ -e \"$0.tried\" ] || { touch \"$0.tried\"; exit 1; }\nln -s \"$NODE_PATH\" node_modules\n";
    let npm = world.write("bin/npm", script);
    fs::set_permissions(&npm, fs::Permissions::from_mode(0o755)).unwrap();
    let set_up = |path: String| world.command(&["setup", "playwright"]).env("PATH", path).output().unwrap();
    let with_npm = format!("{}:{}", npm.parent().unwrap().display(), std::env::var("PATH").unwrap());
    assert!(String::from_utf8_lossy(&set_up("/nowhere".into()).stderr).contains("there is no npm"));
    assert!(!set_up(with_npm.clone()).status.success() && !world.home.join("playwright").exists());
    assert!(set_up(with_npm).status.success());
    assert!(set_up("/nowhere".into()).status.success(), "a second run needs no npm");
    assert_eq!(run(&agent, "return page.url()").json(), site.url("/titled"));
}

#[test]
fn a_stopped_trace_holds_no_secret() {
    let world = World::new();
    let site = Site::new();
    world.write("secrets.env", "PASS=hunter2hunter2\n");
    let agent = world.agent(&["--isolated", "--caps", "devtools", "--secrets", "secrets.env"]);
    agent.open(&site.url("/search"));
    agent.call("browser_start_tracing", json!({}));
    agent.call("browser_type", json!({ "target": "input", "text": "PASS", "submit": true }));
    agent.call("browser_stop_tracing", json!({}));
    let folders = ["traces", "traces/resources"].map(|name| world.workspace.join(".playwright-mcp").join(name));
    let files = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
    let all: String = files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
    assert!(all.contains("<secret>PASS</secret>") && !all.contains("hunter2"));
}

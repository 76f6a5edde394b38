//! `--snapshot-mode diff` and `--max-answer-chars`.

use std::fs;

use serde_json::json;

use crate::support::{Site, World};

#[test]
fn an_action_answers_with_what_changed_and_its_refs_work() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated", "--snapshot-mode", "diff"]);
    let page = agent.open(&site.url("/shelf?30"));
    assert!(page.section("Snapshot").starts_with("```yaml"));
    let lent = agent.call("browser_click", json!({ "target": page.reference("\"Lend\"") }));
    let returned = agent.call("browser_click", json!({ "target": lent.reference("\"Return\"") }));
    insta::assert_snapshot!(format!("{}\n\n{}", lent.text, returned.text));
    agent.call("browser_hover", json!({ "target": page.reference("\"Book 3\"") })).assert_has("No changes.");

    let removal = json!({ "function": "() => shelf.firstChild.remove()" });
    agent.call("browser_evaluate", removal).assert_has("\n-    - listitem");

    // A part that was asked for is not what the next changes build on.
    agent.call("browser_snapshot", json!({ "depth": 1 }));
    agent.call("browser_hover", json!({ "target": "text=Nothing" })).assert_has("No changes.");
    agent.call("browser_snapshot", json!({})).assert_has("Book 29");
    assert!(agent.open(&site.url("/shelf?30")).section("Snapshot").starts_with("```yaml"));
}

#[test]
fn an_agent_that_has_not_seen_a_tab_gets_all_of_it() {
    let world = World::new();
    let site = Site::new();
    let [first, second] = [(); 2].map(|()| world.agent(&["--isolated", "--slot", "ada", "--snapshot-mode", "diff"]));
    first.open(&site.url("/shelf?30"));
    second.call("browser_click", json!({ "target": "text=Lend" })).assert_has("Book 0").assert_has("Return");
}

#[test]
fn a_long_answer_is_cut_at_a_node_and_the_rest_is_saved() {
    let world = World::shared();
    let site = Site::new();
    let secrets = world.write("secrets.env", "LAST=Book 199");
    let agent = world.agent(&["--isolated", "--max-answer-chars", "2000", "--secrets", secrets.to_str().unwrap()]);
    assert_eq!(agent.open(&site.url("/shelf?200")).section("Notes"), "");
    let cut = agent.call("browser_snapshot", json!({}));
    assert!((1800..=2000).contains(&cut.text.chars().count()), "{}", cut.text);
    let file = cut.section("Notes").split("The rest is in ").nth(1).unwrap().split(". ").next().unwrap();
    let rest = fs::read_to_string(world.workspace.join(file)).unwrap();
    assert!(rest.contains("<secret>LAST</secret>"));

    agent.call("browser_snapshot", json!({ "filename": "whole.yml" }));
    let shown = cut.section("Snapshot").strip_prefix("```yaml\n").unwrap().strip_suffix("```").unwrap();
    let whole = fs::read_to_string(world.workspace.join("whole.yml")).unwrap();
    assert_eq!(shown.to_owned() + rest.strip_prefix("### Snapshot\n").unwrap(), whole);

    let value = agent.call("browser_evaluate", json!({ "function": "'é'.repeat(9000)" }));
    assert!(
        value.assert_has("characters of Result").assert_has("### Ran Playwright code").text.chars().count() <= 2000
    );
}

#[test]
fn settings_that_cannot_be_honoured_stop_start_up() {
    let world = World::new();
    assert!(world.refusal(&["--max-answer-chars", "50"]).contains("at least 1000"));
    assert!(world.refusal(&["--snapshot-mode", "diff", "--engine", "playwright"]).contains("needs the native engine"));
}

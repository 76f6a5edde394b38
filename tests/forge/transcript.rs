//! `--save-session`.

use std::fs::{self, File};

use serde_json::json;

use crate::support::{Agent, Site, World};

#[test]
fn a_saved_session_lists_each_call_without_its_secrets() {
    let world = World::new();
    let site = Site::new();
    world.write("secrets.env", "WORD=hunter2");
    let mut command = world.command(&["--isolated", "--save-session", "--secrets", "secrets.env"]);
    command.stderr(File::create(world.workspace.join("stderr")).unwrap());
    let agent = Agent::start(command);
    agent.open(&site.url("/titled?hunter2"));
    agent.refused("browser_click", json!({ "target": "e99" }));

    let said = fs::read_to_string(world.workspace.join("stderr")).unwrap();
    let folder = said.lines().find_map(|line| line.strip_prefix("Session: ")).expect("the folder is named");
    let transcript = fs::read_to_string(format!("{folder}/session.md")).unwrap();
    insta::assert_snapshot!(transcript.replace(&site.url(""), "SITE").trim(), @r#"
    ### Tool call: browser_navigate
    - Args
    ```json
    {
      "url": "SITE/titled?<secret>WORD</secret>"
    }
    ```
    - Result
    ```json
    {
      "code": "await page.goto('SITE/titled?<secret>WORD</secret>');",
      "page": "- Page URL: SITE/titled?<secret>WORD</secret>\n- Page Title: <secret>WORD</secret>",
      "snapshot": "- heading \"<secret>WORD</secret>\" [level=1] [ref=e2]"
    }
    ```

    ### Tool call: browser_click
    - Args
    ```json
    {
      "target": "e99"
    }
    ```
    - Result
    ```json
    {
      "error": "Error: Ref e99 not found in the current page snapshot. Try capturing new snapshot.",
      "isError": true
    }
    ```
    "#);
}

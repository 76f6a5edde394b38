//! `--output-max-size` deletes our own old files, and nobody else's.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::json;

use crate::support::{Agent, Site, World};

/// Takes a screenshot, and gives its file.
fn screenshot(world: &World, agent: &Agent) -> PathBuf {
    let answer = agent.call("browser_take_screenshot", json!({}));
    let (_, link) = answer.section("Result").split_once("](").unwrap();
    world.workspace.join(link.trim_end_matches(')'))
}

#[test]
fn only_files_that_we_wrote_are_deleted() {
    let site = Site::new();
    for (engine, folder) in [("native", "."), ("native", "out"), ("playwright", "."), ("playwright", "out")] {
        let world = World::new();
        let theirs = ["src/main.rs", "notes.md", "page-2020-01-01T00-00-00-000Z.png"];
        let theirs = theirs.map(|name| world.write(Path::new(folder).join(name), [b'x'; 5000]));
        let agent = world.agent(&["--isolated", "--engine", engine, "--output-dir", folder, "--output-max-size=1000"]);
        agent.open(&site.url("/titled?Shop"));
        agent.call("browser_snapshot", json!({ "filename": "report.md" }));
        let edited = screenshot(&world, &agent);
        fs::write(&edited, [b'y'; 5000]).unwrap();
        let old = screenshot(&world, &agent);
        assert!(old.exists());
        world.output(&["stop"]);

        let new = screenshot(&world, &agent);
        assert!(!old.exists() && new.exists(), "{engine} in {folder}");
        for file in theirs.into_iter().chain([edited, world.workspace.join("report.md")]) {
            assert!(file.exists(), "{engine} deleted {}", file.display());
        }
    }
}

#[test]
fn an_empty_output_folder_is_the_default_one() {
    let world = World::new();
    world.write("config.ini", "outputDir =\n");
    world.write("config.json", r#"{ "outputDir": "" }"#);
    for flags in [["--config", "config.ini"], ["--config", "config.json"]] {
        for upstream in ["--upstream=0.0.83", "--upstream=0.0.86"] {
            let agent = world.agent(&[&["--isolated", upstream], &flags[..]].concat());
            assert_eq!(screenshot(&world, &agent).parent().unwrap(), world.workspace.join(".playwright-mcp"));
        }
    }
}

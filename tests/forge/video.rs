//! Video, and what is drawn over the page. Files are read back with ffprobe and ffmpeg.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use serde_json::{Value, json};

use crate::support::{Agent, Site, World, kill, until};

const FLAGS: &[&str] = &["--isolated", "--caps", "devtools"];

/// The size of a finished video. Only a file that was finished has a duration.
fn finished_size(file: &Path) -> Option<(u64, u64)> {
    let entries = ["-v", "error", "-of", "json", "-show_entries", "stream=width,height:format=duration"];
    let output = Command::new("ffprobe").args(entries).arg(file).output().expect("ffprobe is installed");
    let facts: Value = serde_json::from_slice(&output.stdout).ok()?;
    facts["format"]["duration"].as_str()?.parse::<f64>().ok().filter(|seconds| *seconds >= 1.0)?;
    facts["streams"][0]["width"].as_u64().zip(facts["streams"][0]["height"].as_u64())
}

/// The colours that a video or image shows in turn at a point, given as fractions of its sides.
pub fn colours(file: &Path, (x, y): (f64, f64)) -> Vec<&'static str> {
    let filter = format!("format=rgb24,crop=1:1:iw*{x}:ih*{y}");
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-v", "error", "-i"]).arg(file).args(["-vf", &filter, "-f", "rawvideo", "-"]);
    let names = ["black", "blue", "green", "cyan", "red", "magenta", "yellow", "white"];
    let name = |pixel: &[u8]| names[pixel.iter().fold(0, |bits, part| bits * 2 + usize::from(*part > 127))];
    let mut seen: Vec<_> = ffmpeg.output().unwrap().stdout.chunks(3).map(name).collect();
    seen.dedup();
    seen
}

fn start(agent: &Agent) {
    agent.call("browser_start_video", json!({ "filename": "clip.webm" }));
}

#[test]
fn a_video_shows_what_happened_in_each_tab() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(FLAGS);
    agent.open(&site.url("/paint?red"));
    start(&agent);
    agent.call("browser_video_chapter", json!({ "title": "Painting", "duration": 1500 }));
    let style = json!({ "highlight": "box-shadow: 0 0 0 2000px lime" });
    agent.call("browser_video_show_actions", json!({ "duration": 1500, "style": style }));
    agent.call("browser_click", json!({ "target": "button" }));
    agent.call("browser_tabs", json!({ "action": "new", "url": site.url("/paint?yellow") }));
    agent.call("browser_resize", json!({ "width": 400, "height": 700 }));
    let answer = agent.call("browser_stop_video", json!({}));
    assert_eq!(answer.section("Result"), "- [Video](./clip.webm)\n- [Video](./clip-1.webm)");

    let first = world.workspace.join("clip.webm");
    let second = world.workspace.join("clip-1.webm");
    assert_eq!([finished_size(&first), finished_size(&second)], [Some((800, 450)); 2]);
    let mut shown = colours(&first, (0.5, 0.44));
    shown.retain(|colour| *colour != "red");
    assert_eq!(shown, ["black", "green", "blue"], "the chapter card, the shown action, and what the click did");
    assert_eq!(colours(&second, (0.5, 0.5)).last(), Some(&"yellow"));
}

#[test]
fn a_video_is_an_mp4_if_its_name_says_so_and_by_default_under_0_0_88() {
    let world = World::shared();
    let site = Site::new();
    for (version, arguments) in [("0.0.83", json!({ "filename": "clip.MP4" })), ("0.0.88", json!({}))] {
        let agent = world.agent(&[FLAGS, &["--upstream", version]].concat());
        agent.open(&site.url("/paint?red"));
        agent.call("browser_start_video", arguments);
        agent.open(&site.url("/paint?yellow"));
        let answer = agent.call("browser_stop_video", json!({}));
        let file =
            world.workspace.join(answer.section("Result").trim_start_matches("- [Video](").trim_end_matches(')'));
        assert!(file.extension().unwrap().eq_ignore_ascii_case("mp4") && fs::read(&file).unwrap()[4..8] == *b"ftyp");
        assert_eq!(finished_size(&file), Some((800, 450)));
        assert_eq!(colours(&file, (0.5, 0.5)).last(), Some(&"yellow"));
    }
}

#[test]
fn a_video_is_finished_when_the_browser_crashes_and_goes_on_in_a_new_file() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(FLAGS);
    agent.open(&site.url("/paint?red"));
    start(&agent);
    let clip = world.workspace.join("clip.webm");
    until("the first pictures", || (fs::metadata(&clip).unwrap().len() > 0).then_some(()));
    kill(&world.hosts()[0]);
    until("the file to be finished", || finished_size(&clip));
    assert_eq!(colours(&clip, (0.5, 0.5)), ["red"]);
    agent.open(&site.url("/paint?blue"));
    agent.call("browser_stop_video", json!({})).assert_has("./clip.webm").assert_has("./clip-1.webm");
    assert_eq!(colours(&world.workspace.join("clip-1.webm"), (0.5, 0.5)).last(), Some(&"blue"));
}

#[test]
fn a_video_is_finished_when_its_session_closes() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(FLAGS);
    agent.open(&site.url("/paint?red"));
    agent.call("browser_start_video", json!({ "filename": "clip.webm", "size": { "width": 321, "height": 240 } }));
    agent.call("browser_close", json!({}));
    assert_eq!(finished_size(&world.workspace.join("clip.webm")), Some((320, 240)));
    agent.call("browser_stop_video", json!({})).assert_has("No videos were recorded.");
}

#[test]
fn a_video_is_finished_when_its_session_is_put_away() {
    let world = World::new();
    let site = Site::new();
    world.configure("idle_timeout_seconds = 2");
    let agent = world.agent(FLAGS);
    agent.open(&site.url("/paint?red"));
    start(&agent);
    until("the session to be put away", || (world.status()["sessions"][0]["status"] == "closed").then_some(()));
    assert_eq!(finished_size(&world.workspace.join("clip.webm")), Some((800, 450)));
}

#[test]
fn a_missing_or_failing_ffmpeg_is_named() {
    let world = World::new();
    let site = Site::new();
    let path = std::env::var_os("PATH").unwrap();
    let tools = world.workspace.join("bin");
    let ffmpeg = world.workspace.join("bin/ffmpeg");
    fs::create_dir(&tools).unwrap();
    for entry in std::env::split_paths(&path).filter_map(|folder| folder.read_dir().ok()).flatten().flatten() {
        if entry.file_name() != "ffmpeg" {
            // Of two programs of one name, the first counts.
            let _ = std::os::unix::fs::symlink(entry.path(), tools.join(entry.file_name()));
        }
    }
    let mut command = world.command(FLAGS);
    command.env("PATH", &tools);
    let agent = Agent::start(command);
    agent.open(&site.url("/paint?red"));
    assert!(agent.refused("browser_start_video", json!({})).contains("Video needs ffmpeg, which is not on the PATH"));

    fs::write(&ffmpeg, "#!/bin/sh\necho 'Unknown encoder' >&2\nexit 1\n").unwrap();
    fs::set_permissions(&ffmpeg, fs::Permissions::from_mode(0o755)).unwrap();
    start(&agent);
    let failure = agent.refused("browser_stop_video", json!({}));
    assert!(failure.contains("clip.webm") && failure.contains("Unknown encoder"), "{failure}");
}

#[test]
fn bad_video_arguments_are_refused_by_name() {
    let world = World::shared();
    let agent = world.agent(FLAGS);
    for (tool, arguments, cause) in [
        ("browser_start_video", json!({ "fps": 0 }), "fps"),
        ("browser_start_video", json!({ "size": { "width": 0, "height": 100 } }), "size"),
        ("browser_start_video", json!({ "filename": "../clip.webm" }), "outside allowed roots"),
        ("browser_start_video", json!({ "filename": "clip.avi" }), ".webm"),
        ("browser_video_chapter", json!({ "title": "One", "duration": -1 }), "duration"),
    ] {
        let refusal = agent.refused(tool, arguments);
        assert!(refusal.contains(cause), "{refusal}");
    }
    agent.call("browser_stop_video", json!({})).assert_has("No videos were recorded.");
}

#[test]
fn a_highlight_is_seen_but_is_in_no_snapshot_and_takes_no_click() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(FLAGS);
    let button = agent.open(&site.url("/paint?red")).reference("button");
    let snapshot = || agent.call("browser_snapshot", json!({}));
    let markup = "() => document.documentElement.childElementCount";
    let seen = || {
        agent.call("browser_take_screenshot", json!({ "filename": "seen.png" }));
        colours(&world.workspace.join("seen.png"), (0.5, 0.5))
    };
    let before = (snapshot().section("Snapshot").to_owned(), agent.evaluate(markup));
    agent.call("browser_highlight", json!({ "target": button, "style": "box-shadow: 0 0 0 2000px lime" }));
    assert_eq!(seen(), ["green"]);
    assert_eq!(snapshot().section("Snapshot"), before.0);
    agent.call("browser_click", json!({ "target": button }));
    agent.call("browser_hide_highlight", json!({ "target": button }));
    assert_eq!(seen(), ["blue"]);
    assert_eq!(agent.evaluate(markup), before.1);
}

//! The entry point of the MCPB bundle, with this binary in it. `scripts/test-packages` tests the bundle as it is packed.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use crate::support::{Agent, Site, World};

/// Lays the bundle out in the workspace, and gives the command of a host that has no standard input for it.
fn in_desktop_host(world: &World, flags: &[&str]) -> Command {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for name in ["bundle.mjs", "launch.mjs"] {
        world.write(name, fs::read(root.join("packaging/npm").join(name)).unwrap());
    }
    let system = Command::new("node").args(["-p", "`${process.platform}-${process.arch}`"]).output().unwrap().stdout;
    let folder = world.workspace.join("bin").join(String::from_utf8(system).unwrap().trim());
    fs::create_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_forge-mcp"), folder.join("forge-mcp")).unwrap();

    let plain = world.command(&[]);
    let mut host = Command::new("node");
    host.arg(root.join("tests/packages/desktop-host.mjs")).arg(world.workspace.join("bundle.mjs")).args(flags);
    host.env_clear().envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    host.current_dir(&world.workspace);
    host
}

#[test]
fn the_bundle_answers_in_a_host_that_has_no_standard_input() {
    let world = World::new();
    let site = Site::new();
    let agent = Agent::start(in_desktop_host(&world, &["--isolated"]));
    agent.open(&site.url("/titled?bundled")).assert_has("heading \"bundled\"");
    // Characters of three bytes straddle the chunks of a pipe.
    assert!(agent.evaluate("() => '€'.repeat(200000)") == "€".repeat(200_000));
}

#[test]
fn the_bundle_ends_with_the_binary_and_passes_on_what_it_said() {
    let world = World::new();
    let output = in_desktop_host(&world, &["--caps", "sight"]).stdin(Stdio::null()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("sight"));
}

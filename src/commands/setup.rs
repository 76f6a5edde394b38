//! `forge-mcp setup`: installs the pinned npm packages of an optional part under `FORGE_HOME`.

use std::{
    fs::{self, File},
    io,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use browser_fleet::config::{PLAYWRIGHT_CORE_VERSION, PLAYWRIGHT_MCP_VERSION};
use serde_json::{Value, json};

use super::say;
use crate::{
    home::Home,
    options::playwright::{AUDIT_FOLDER, FOLDER},
};

pub const PLAYWRIGHT: Part = Part {
    title: "Playwright",
    folder: FOLDER,
    packages: &[("@playwright/mcp", PLAYWRIGHT_MCP_VERSION), ("playwright-core", PLAYWRIGHT_CORE_VERSION)],
};
pub const AUDIT: Part = Part { title: "axe-core", folder: AUDIT_FOLDER, packages: &[("axe-core", "4.14.1")] };
/// npm's own defaults keep trying for minutes where there is no network.
const NPM_FLAGS: [&str; 7] = [
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--loglevel=http",
    "--fetch-retries=1",
    "--fetch-retry-mintimeout=1000",
    "--fetch-timeout=60000",
];

pub struct Part {
    title: &'static str,
    /// The folder in `FORGE_HOME` that it is installed into.
    folder: &'static str,
    packages: &'static [(&'static str, &'static str)],
}

impl Part {
    pub fn set_up(&self, home: &Home) -> Result<()> {
        home.create()?;
        let folder = home.join(self.folder);
        let lock = home.join(&format!("{}.lock", self.folder));
        // A team's servers all start at once, and one of them installs.
        let lock = File::create(&lock).with_context(|| format!("cannot write {}", lock.display()))?;
        lock.lock().context("cannot wait for another installation")?;
        if !self.is_installed(&folder) {
            let names = Vec::from_iter(self.packages.iter().map(|(name, version)| format!("{name}@{version}")));
            eprintln!("Installing {} with npm", names.join(" and "));
            self.install(home, &folder)?;
        }
        say(format_args!("{} is installed in {}", self.title, folder.display()));
        Ok(())
    }

    /// Installs beside `folder` and then takes its place, so that a failure leaves what was there.
    fn install(&self, home: &Home, folder: &Path) -> Result<()> {
        let staging = tempfile::Builder::new().prefix(&format!(".{}-", self.folder)).tempdir_in(home.folder())?;
        let fresh = staging.path().join("new");
        fs::create_dir(&fresh)?;
        let dependencies: Value = self.packages.iter().copied().collect();
        fs::write(fresh.join("package.json"), json!({ "private": true, "dependencies": dependencies }).to_string())?;
        // On Windows it is a script, which only a search with `PATHEXT` finds.
        let npm = forge_system::find_program("npm", &forge_system::own_environment(), &fresh).context(
            "there is no npm on the PATH. Install Node 20 or later (https://nodejs.org), and run this again",
        )?;
        let mut npm = Command::new(npm);
        npm.envs(forge_system::own_environment());
        npm.arg("install").args(NPM_FLAGS).current_dir(&fresh).stdin(Stdio::null()).stdout(io::stderr());
        ensure!(npm.status().context("cannot run npm")?.success(), "npm failed, and nothing was changed");
        ensure!(
            self.is_installed(&fresh),
            "npm did not install the versions that were asked for, and nothing was changed"
        );
        if folder.exists() {
            forge_system::rename(folder, staging.path().join("old"))
                .with_context(|| format!("cannot replace {}", folder.display()))?;
        }
        forge_system::rename(fresh, folder).with_context(|| format!("cannot create {}", folder.display()))
    }

    fn is_installed(&self, folder: &Path) -> bool {
        self.packages.iter().all(|(name, version)| {
            let manifest = fs::read(folder.join("node_modules").join(name).join("package.json")).unwrap_or_default();
            serde_json::from_slice::<Value>(&manifest).is_ok_and(|manifest| manifest["version"] == *version)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pinned_versions_are_those_that_the_tests_run_with() {
        let manifest: Value = serde_json::from_str(include_str!("../../package.json")).unwrap();
        for (name, version) in PLAYWRIGHT.packages.iter().chain(AUDIT.packages) {
            assert_eq!(manifest["devDependencies"][name], *version);
        }
    }
}

//! `[profiles.NAME.extensions]` in `config.toml`: the unpacked extensions of each profile.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use forge_primitives::ProfileName;
use serde::Deserialize;

use super::files::expand;

type Folders = BTreeMap<String, PathBuf>;

#[derive(Default, Deserialize)]
pub struct Profiles(BTreeMap<String, Profile>);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Profile {
    extensions: Folders,
}

impl Profiles {
    /// The folders by id, for each profile's name. Relative paths start at `base`.
    pub fn extensions(&self, base: &Path) -> Result<BTreeMap<String, Folders>> {
        let resolve = |(name, profile): (&String, &Profile)| {
            let name: ProfileName = name.parse().with_context(|| format!("profiles.{name}"))?;
            let folders = profile.extensions.iter().map(|(id, folder)| (id.clone(), expand(folder, base)));
            Ok((name.as_str().to_owned(), folders.collect()))
        };
        self.0.iter().map(resolve).collect()
    }
}

//! The state file: Playwright's storage state, with our additions under the key `forge`.

use std::path::{Path, PathBuf};

use browser_driver::{Cookie, OriginState, StorageState};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Tabs;
use crate::{
    Error,
    error::Result,
    fs::{
        format::{Format, decode, parse_object, set_aside_if_damaged},
        off_thread, read_text, write_private,
    },
    vault::{Sealed, Vault},
};

const SEALED_AS: &str = "state";
/// A state is in the memory of the shared daemon several times over while it is read or written.
const MAX_STATE_BYTES: u64 = 128 << 20;

/// The state of a session, or the part of a profile's state that Chromium's own files do not keep.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub(crate) struct Saved {
    pub cookies: Vec<Cookie>,
    pub origins: Vec<OriginState>,
    pub forge: Extra,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Extra {
    #[serde(serialize_with = "current_version")]
    version: u64,
    #[serde(flatten)]
    pub tabs: Tabs,
    /// What the session held that this file lacks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_carried: Vec<String>,
    /// For a profile, the origins that may have stored something in it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub visited: Vec<String>,
    /// For a profile, the cookies that were deleted so recently that Chromium's files may still have them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deleted_cookies: Vec<Cookie>,
    /// The names of the downloads that had not finished.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub downloads: Vec<String>,
}

fn current_version<S: serde::Serializer>(_: &u64, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_u64(Format::STATE.version)
}

/// Reads a storage-state file that the user names, upstream's or ours. It is never changed.
pub fn read_storage_state(path: &Path) -> Result<StorageState> {
    let Saved { cookies, origins, .. } = Saved::read(path, None)?;
    Ok(StorageState { cookies, origins })
}

fn check_size(path: &Path, bytes: u64) -> Result<()> {
    if bytes <= MAX_STATE_BYTES {
        return Ok(());
    }
    let path = path.display();
    let most = MAX_STATE_BYTES >> 20;
    let size = bytes.div_ceil(1 << 20);
    Err(Error::Refused(format!("A session's state is at most {most} MiB, and that of {path} is {size} MiB.")))
}

fn check_file_size(path: &Path) -> Result<()> {
    // An encrypted state is a third larger.
    let bytes = path.metadata().map_or(0, |file| file.len());
    if bytes > MAX_STATE_BYTES / 3 * 4 + 1024 { check_size(path, bytes) } else { Ok(()) }
}

impl Saved {
    pub fn new(StorageState { cookies, origins }: StorageState, tabs: Tabs) -> Self {
        Self { cookies, origins, forge: Extra { tabs, ..Extra::default() } }
    }

    pub async fn load(path: PathBuf, vault: &Vault) -> Result<Option<Self>> {
        let vault = vault.clone();
        off_thread(move || set_aside_if_damaged(Self::read(&path, Some(&vault)))).await
    }

    pub async fn store(self, path: PathBuf, vault: &Vault) -> Result<()> {
        let vault = vault.clone();
        off_thread(move || self.write(&path, Some(&vault))).await
    }

    /// Keeps only the session cookies, which Chromium drops from a profile even when it closes normally.
    pub fn keep_only_what_profiles_drop(&mut self) {
        self.cookies.retain(|cookie| cookie.expires < 0.0);
        self.origins.clear();
        self.forge.deleted_cookies.clear();
    }

    /// Reads a file without changing it. This blocks.
    pub(super) fn read(path: &Path, vault: Option<&Vault>) -> Result<Self> {
        check_file_size(path)?;
        let text = read_text(path)?;
        let check_plain_size = || check_size(path, text.len() as u64);
        let mut json = parse_object(path, &text).or_else(|error| check_plain_size().and(Err(error)))?;
        if json["forge"]["sealed"].is_object() && json["forge"]["version"] == Format::ENCRYPTED_STATE.version {
            let refusal = format!(
                "{} is an encrypted state, which only its own session opens. Resume or fork that.",
                path.display()
            );
            let sealed: Sealed = decode(path, json["forge"]["sealed"].take())?;
            let bytes = vault.ok_or(Error::Refused(refusal))?.open(&sealed, SEALED_AS, path)?;
            json = parse_object(path, &String::from_utf8_lossy(&bytes))?;
        } else {
            check_plain_size()?;
        }
        // Playwright's own state files have no version.
        Format::STATE.check(path, json["forge"]["version"].as_u64().unwrap_or_default())?;
        decode(path, json)
    }

    /// Writes the file, encrypted if `vault` is set to encrypt states. This blocks.
    pub fn write(&self, path: &Path, vault: Option<&Vault>) -> Result<()> {
        let mut bytes = serde_json::to_vec(self).expect("state serializes");
        check_size(path, bytes.len() as u64)?;
        if let Some(vault) = vault.filter(|vault| vault.settings().encrypts_state) {
            let sealed = vault.seal(&bytes, SEALED_AS)?;
            bytes = json!({ "forge": Format::ENCRYPTED_STATE.stamp(json!({ "sealed": sealed })) }).to_string().into();
        }
        write_private(path, &bytes)
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::PermissionsExt};

    use browser_driver::{Item, TabState};
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn items() -> impl Strategy<Value = Vec<Item>> {
        vec((".*", ".*").prop_map(|(name, value)| Item { name, value, escaped: None }), 0..3)
    }

    prop_compose! {
        fn cookie()(name in ".*", value in ".*", expires in prop_oneof![Just(-1.0), 0.0..4e9], flags in any::<[bool; 2]>(), partition in any::<Option<(String, bool)>>()) -> Cookie {
            let (partition_key, has_cross_site_ancestor) = partition.unzip();
            let domain = ".shop.example".into();
            let path = "/".into();
            let same_site = flags[0].then(|| "Strict".into());
            Cookie { name, value, url: None, domain, path, expires, http_only: flags[0], secure: flags[1], same_site, partition_key, has_cross_site_ancestor }
        }
    }

    prop_compose! {
        fn saved()(cookies in vec(cookie(), 0..3), origins in vec((".*", items(), any::<Option<String>>()), 0..3), tabs in vec((".*", any::<bool>(), items(), any::<Option<String>>()), 0..3), next_frame in any::<u32>()) -> Saved {
            let origins = origins.into_iter().map(|(origin, local_storage, database)| OriginState { origin, local_storage, indexed_db: database.map(|name| vec![json!({ "name": name })]) });
            let tabs = tabs.into_iter().map(|(url, from_post, items, isolated_context)| TabState { id: "AB".repeat(16), session_storage: [(url.clone(), items)].into(), title: url.clone(), url, from_post, had_input: from_post, had_opener: !from_post, isolated_context });
            let login = StorageState { cookies, origins: origins.collect() };
            let contexts = [("guest".to_owned(), login.clone())].into();
            let mut saved = Saved::new(login, Tabs { list: tabs.collect(), current: 1, next_frame, contexts });
            saved.forge.version = Format::STATE.version;
            saved
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn state_comes_back_as_it_was_written(state in saved()) {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("state.json");
            state.write(&path, None).unwrap();
            prop_assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
            prop_assert_eq!(set_aside_if_damaged(Saved::read(&path, None)).unwrap(), Some(state));
        }

        #[test]
        fn a_file_cut_off_anywhere_is_set_aside(state in saved(), cut in any::<prop::sample::Index>()) {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("state.json");
            let bytes = serde_json::to_vec(&state).unwrap();
            let kept = &bytes[..cut.index(bytes.len())];
            fs::write(&path, kept).unwrap();
            prop_assert!(set_aside_if_damaged(Saved::read(&path, None)).unwrap_err().to_string().contains("set aside"));
            let left: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap()).collect();
            prop_assert!(!path.exists() && left == [kept]);
        }
    }

    #[test]
    fn a_state_over_the_limit_leaves_the_last_good_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state.json");
        let mut state = Saved::default();
        state.write(&path, None).unwrap();
        state.forge.visited = vec!["x".repeat(MAX_STATE_BYTES as usize)];
        assert!(state.write(&path, None).unwrap_err().to_string().contains("at most 128 MiB"));
        assert!(read_storage_state(&path).is_ok());
    }

    #[test]
    fn a_newer_file_is_refused_and_left_in_place() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state.json");
        fs::write(&path, r#"{"cookies": 7, "forge": {"version": 2}}"#).unwrap();
        assert!(matches!(set_aside_if_damaged(Saved::read(&path, None)), Err(Error::Newer { found: 2, .. })));
        assert!(path.exists());
    }
}

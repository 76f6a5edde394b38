//! Giving the caller's files to a page.

use std::{fs, path::PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use browser_driver::{ChosenFiles, DroppedFile};
use forge_primitives::{
    Upstream,
    catalogue::{DropOn, FileUpload},
};
use serde_json::json;

use super::Context;
use crate::{Error, answer::code::literal, error::Result, fs::errno, fs::off_thread};

/// Files that are dropped, or that go to a remote browser, travel inside one message.
const MAX_SENT_BYTES: u64 = 50 << 20;
/// What upstream puts before a failure that the input itself causes.
const SETTING: &str = "fileChooser.setFiles: Error: ";

async fn resolve_all(cx: &Context<'_>, names: Vec<String>) -> Result<Vec<PathBuf>> {
    cx.caller.off_thread(move |caller| names.iter().map(|name| caller.files.resolve(name)).collect()).await
}

fn count_folders(paths: &[PathBuf]) -> Result<usize> {
    let is_folder = |path: &PathBuf| Ok(usize::from(fs::metadata(path).map_err(errno::failed("stat", path))?.is_dir()));
    paths.iter().map(is_folder).sum()
}

/// The browser takes any paths for any input, and the page then gets files that it cannot read, or none.
fn check_choice(paths: &[PathBuf], wants_folder: bool) -> Result<()> {
    Err(Error::Refused(match count_folders(paths)? {
        2.. => "Multiple directories are not supported".into(),
        1 if paths.len() > 1 => "File paths must be all files or a single directory".into(),
        1 if !wants_folder => {
            format!("{SETTING}File input does not support directories, pass individual files instead")
        }
        0 if wants_folder => format!("{SETTING}[webkitdirectory] input requires passing a path to a directory"),
        _ => return Ok(()),
    }))
}

pub(super) async fn upload(cx: &mut Context<'_>, FileUpload { paths }: FileUpload) -> Result<()> {
    let page = cx.page_with_modal(false).await?;
    let paths = match paths {
        Some(names) => Some(resolve_all(cx, names).await?),
        None => None,
    };
    cx.show_page();
    match &paths {
        Some(paths) => cx.code(format!("await fileChooser.setFiles({})", json!(paths))),
        None if cx.caller.follows(Upstream::V0_0_86) => {}
        None => cx.code("await fileChooser.setFiles(undefined)"),
    }
    if let Some(paths) = paths.clone() {
        // An input that is gone, or whose page does not respond, fails when it is given the files.
        let wants_folder = tokio::time::timeout(cx.timeouts().action(), page.dialogs.chooser_wants_folder()).await;
        off_thread(move || check_choice(&paths, matches!(wants_folder, Ok(Ok(true)))))
            .await
            .map_err(|error| Error::Reported(error.to_string()))?;
    }
    // The browser passes over an empty list of paths, where an empty list of contents clears the input.
    let contents = match paths.clone().filter(|paths| paths.is_empty() || !cx.live.host.browser.sees_our_files()) {
        Some(paths) => Some(off_thread(move || read_all(&paths, "sent to a remote browser at once.")).await?),
        None => None,
    };
    let chosen = contents.as_deref().map(ChosenFiles::Contents).or(paths.as_deref().map(ChosenFiles::Paths));
    match cx.act(&page, page.dialogs.choose_files(chosen)).await {
        Err(error) if !error.is_crash() => Err(Error::Reported(format!("{SETTING}{error}"))),
        outcome => outcome.map(drop),
    }
}

pub(super) async fn drop_on(cx: &mut Context<'_>, DropOn { target, paths, data, .. }: DropOn) -> Result<()> {
    let page = cx.page().await?;
    let paths = resolve_all(cx, paths.unwrap_or_default()).await?;
    if paths.is_empty() && data.is_none() {
        return Err(Error::refused("At least one of \"paths\" or \"data\" must be provided."));
    }
    let target = cx.target(&page, &target).await?;
    let checked = paths.clone();
    if off_thread(move || count_folders(&checked)).await? > 0 {
        return Err(Error::refused("Dropping a directory is not supported — pass individual files."));
    }
    let mut payload = data.as_ref().map_or_else(|| json!({}), |data| json!({ "data": data }));
    match &paths[..] {
        [] => {}
        [one] => payload["files"] = json!(one),
        several => payload["files"] = json!(several),
    }
    cx.show_page();
    cx.code(format!("await page.{}.drop({});", target.locator, literal(&payload, false)));
    let files = off_thread(move || read_all(&paths, "dropped at once. Use the page's file chooser.")).await?;
    cx.act(&page, page.elements.drop_on(&target, &files, &data.unwrap_or_default(), cx.timeouts().action()))
        .await
        .map(drop)
}

/// `purpose` ends the refusal of files that are too large.
fn read_all(paths: &[PathBuf], purpose: &str) -> Result<Vec<DroppedFile>> {
    if count_folders(paths)? > 0 {
        return Err(Error::refused("A folder cannot be sent to a remote browser. Use a session on this machine."));
    }
    if paths.iter().filter_map(|path| fs::metadata(path).ok()).map(|file| file.len()).sum::<u64>() > MAX_SENT_BYTES {
        return Err(Error::Refused(format!("At most {} MiB can be {purpose}", MAX_SENT_BYTES >> 20)));
    }
    let read = |path: &PathBuf| {
        Ok(DroppedFile {
            name: path.file_name().unwrap_or_default().display().to_string(),
            mime_type: mime_guess::from_path(path).first_or_octet_stream().to_string(),
            base64: BASE64_STANDARD.encode(fs::read(path).map_err(Error::file("read", path))?),
        })
    };
    paths.iter().map(read).collect()
}

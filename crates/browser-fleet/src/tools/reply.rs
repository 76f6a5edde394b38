//! The one builder that every tool fills, and that words the answer in upstream's sections.

use std::{path::PathBuf, sync::Arc};

use browser_driver::{Modal, Page, SnapshotOptions};
use forge_primitives::{BrowserAnswer, BrowserPart};
use futures_util::future::join_all;

use super::{Context, webmcp};
use crate::{
    answer::{Header, changes, code, link_to, tab_rows},
    config::{ImageResponses, Language, SnapshotMode},
    error::Result,
    session::Tab,
};

/// What a tool has to say.
#[derive(Default)]
pub(crate) struct Reply {
    pub error: Option<String>,
    pub results: Vec<String>,
    pub code: Vec<String>,
    pub snapshot: Snapshot,
    /// MIME type and base64.
    pub images: Vec<(String, String)>,
    pub shows_page_ids: bool,
    /// The files that this answer names.
    pub files: Vec<PathBuf>,
}

/// Whether the answer ends with a snapshot.
#[derive(Default)]
pub(crate) enum Snapshot {
    #[default]
    None,
    /// As the snapshot mode has it: in a linked file, or as what has changed.
    AfterAction,
    /// Inline, or in the named file.
    Asked(SnapshotOptions, Option<String>),
}

#[derive(Default)]
struct Sections(String);

impl Sections {
    fn add(&mut self, title: &str, lines: &[impl AsRef<str>]) {
        if !lines.is_empty() {
            self.0.extend([if self.0.is_empty() { "### " } else { "\n### " }, title]);
            lines.iter().for_each(|line| self.0.extend(["\n", line.as_ref()]));
        }
    }
}

impl Context<'_> {
    /// Writes a file for the agent, and gives the line that links to it.
    pub fn save(
        &mut self,
        title: &str,
        name: Option<&str>,
        (prefix, extension): (&str, &str),
        bytes: &[u8],
    ) -> Result<(PathBuf, String)> {
        let path = self.caller.files.write(name, prefix, extension, bytes)?;
        self.reply.files.push(path.clone());
        let link = format!("- [{title}]({})", self.caller.files.show(&path));
        Ok((path, link))
    }

    /// Adds a text result, or a link to it if the caller named a file.
    pub fn result_or_file(&mut self, title: &str, text: String, name: Option<&str>) -> Result<()> {
        let result = match name.filter(|name| !name.is_empty()) {
            Some(name) => self.save(title, Some(name), ("", ""), self.caller.redact(text).as_bytes())?.1,
            None => text,
        };
        self.reply.results.push(result);
        Ok(())
    }

    /// Looks at the tabs once more, and words the answer.
    pub async fn answer(mut self) -> Result<BrowserAnswer> {
        let config = self.caller.config();
        let follows_changes = config.snapshot.mode == SnapshotMode::Diff;
        let is_asked = matches!(self.reply.snapshot, Snapshot::Asked(..));
        let wanted = match std::mem::take(&mut self.reply.snapshot) {
            Snapshot::AfterAction if config.snapshot.mode != SnapshotMode::None => {
                // A remote caller cannot follow a link to a file here.
                Some((
                    SnapshotOptions { boxes: config.snapshot.boxes, ..SnapshotOptions::default() },
                    None,
                    follows_changes || self.caller.slot.remote || self.caller.settings.inline_snapshots,
                ))
            }
            Snapshot::Asked(options, name) => Some((options, name.clone(), name.is_none())),
            _ => None,
        };
        let mut just_read = None;
        let snapshot = match (&wanted, self.live.current_tab()) {
            (Some((options, ..)), Some(tab)) => {
                let options = &SnapshotOptions { secrets: config.secrets.clone(), ..options.clone() };
                let snapshot = self.with_page_tools(&tab.page, take_snapshot(&tab, options)).await?;
                just_read = (options.is_whole() && !snapshot.is_empty()).then(|| tab.page.clone());
                webmcp::ahead_of(snapshot, &tab.page)
            }
            _ => String::new(),
        };
        let (tabs, current) = self.live.tabs();
        let headers = headers(&tabs, current, just_read.as_ref()).await;
        let changes = match (&wanted, tabs.get(current)) {
            (Some((options, _, true)), Some(tab)) if follows_changes && options.is_whole() && !snapshot.is_empty() => {
                self.remember(tab, &snapshot, is_asked).await
            }
            _ => None,
        };

        let mut sections = Sections::default();
        sections.add("Error", self.reply.error.as_slice());
        sections.add("Result", &self.reply.results);
        if config.codegen != Language::None && !self.reply.code.is_empty() {
            sections.add(
                "Ran Playwright code",
                &[&format!("```{}", code::fence(config.codegen)), &self.reply.code.join("\n"), "```"],
            );
        }
        if let Some(tab) = tabs.get(current) {
            if wanted.is_some() && changes.is_none() || headers.iter().any(|(_, changed)| *changed) {
                sections.add("Open tabs", &if tabs.len() == 1 { Vec::new() } else { tab_rows(&headers) });
                sections.add("Page", &headers[current].0.lines());
            }
            let modals = tab.page.modals();
            sections.add("Modal state", &modals.iter().map(modal_line).collect::<Vec<_>>());
            match wanted {
                Some((_, _, true)) => match changes {
                    Some(changes) => sections.add("Snapshot", &[changes]),
                    None => sections.add("Snapshot", &["```yaml", &snapshot, "```"]),
                },
                Some((_, name, false)) => {
                    let text = self.caller.redact(snapshot);
                    match self.save("Snapshot", name.as_deref(), ("page", "yml"), text.as_bytes()) {
                        Ok((_, link)) => sections.add("Snapshot", &[link]),
                        Err(error) if name.is_some() => return Err(error),
                        // The action has happened, and must not look as if it had failed.
                        Err(error) => {
                            self.session.note(format!("The snapshot stands in the answer. {error}"));
                            sections.add("Snapshot", &["```yaml", &text, "```"]);
                        }
                    }
                }
                None => {}
            }
        }
        let events = self.events(tabs.get(current));
        sections.add("Events", &events);
        if self.reply.shows_page_ids {
            sections.add(
                "Page ids",
                &tabs
                    .iter()
                    .enumerate()
                    .map(|(index, tab)| format!("- {index}: {}", tab.page.id()))
                    .collect::<Vec<_>>(),
            );
        }
        if let Some(limit) = config.output_max_size.filter(|limit| *limit > 0) {
            self.caller.files.trim_output(limit, &self.reply.files);
        }
        Ok(self.into_parts(sections.0))
    }

    /// Notes that the caller is about to know `snapshot`. Gives what has changed for it, if that is to stand in its place.
    async fn remember(&self, tab: &Tab, snapshot: &str, is_asked: bool) -> Option<String> {
        let (slot, new) = (&self.caller.slot.name, Arc::<str>::from(snapshot));
        // A shell's slot goes on from process to process. Any other new process has seen nothing.
        let client = (!self.caller.settings.inline_snapshots).then(|| self.caller.settings.client_id.clone());
        let reader = (slot.clone(), client);
        let old = tab.log.lock().seen.replace((reader.clone(), new.clone()));
        let (_, old) = old.filter(|(seen_by, _)| *seen_by == reader && !is_asked)?;
        let changes = tokio::task::spawn_blocking(move || changes::between(&old, &new)).await.ok()??;
        if changes.is_empty() {
            return Some("No changes.".to_owned());
        }
        let is_explained = tab.log.lock().explained_to.replace(reader.clone()) == Some(reader);
        let legend = if is_explained { String::new() } else { format!("\n{}", changes::LEGEND) };
        Some(format!("```diff\n{changes}\n```{legend}"))
    }

    fn events(&mut self, current: Option<&Tab>) -> Vec<String> {
        let console = current.filter(|tab| tab.page.modals().is_empty()).and_then(|tab| {
            let written = tab.log.lock().write_console(&tab.page, self.caller);
            written
                .inspect_err(|error| self.session.note(format!("The console log was not written. {error}")))
                .ok()
                .flatten()
        });
        let events =
            console.map(|(line, file)| (line, Some(file))).into_iter().chain(self.live.downloads.take_events());
        let (lines, files): (Vec<_>, Vec<_>) = events.unzip();
        self.reply.files.extend(files.into_iter().flatten());
        lines
    }

    fn into_parts(self, text: String) -> BrowserAnswer {
        let offered_tools = self.offered_tools();
        let (mode, is_error) = (self.caller.config().image_responses, self.reply.error.is_some());
        let images = if mode == ImageResponses::Omit { Vec::new() } else { self.reply.images };
        let has_text = mode != ImageResponses::Only || images.is_empty() || is_error;
        let text = has_text.then(|| BrowserPart::Text(self.caller.redact(text)));
        let images = images.into_iter().map(|(mime_type, data)| BrowserPart::Image { data, mime_type });
        let links = self.reply.files.iter().filter(|_| self.caller.slot.remote).filter_map(|path| link_to(path));
        let mut answer = BrowserAnswer::new(text.into_iter().chain(images).chain(links).collect());
        answer.is_error = is_error;
        answer.offered_tools = offered_tools;
        answer
    }
}

/// Each tab's header, and whether it differs from the one that an answer last showed.
///
/// A page that has `just_read` its snapshot need not be asked for its title.
pub(crate) async fn headers(tabs: &[Tab], current: usize, just_read: Option<&Page>) -> Vec<(Header, bool)> {
    join_all(tabs.iter().enumerate().map(|(index, tab)| async move {
        let title = match just_read.filter(|page| **page == tab.page) {
            Some(page) => page.last_title(),
            None => tab.page.unless_modal(tab.page.title()).await.unwrap_or_default(),
        };
        let header = Header::of(&tab.page, tab.isolated_context.clone(), title, index == current);
        let changed = tab.log.lock().show(&header);
        (header, changed)
    }))
    .await
}

async fn take_snapshot(tab: &Tab, options: &SnapshotOptions) -> Result<String> {
    match tab.page.unless_modal(tab.page.snapshot(options)).await {
        // The action closed its own tab, which the list of tabs shows.
        None | Some(Err(browser_driver::Error::PageClosed)) => Ok(String::new()),
        Some(snapshot) => Ok(snapshot?),
    }
}

fn modal_line(modal: &Modal) -> String {
    match modal {
        Modal::Dialog { kind, message } => {
            format!("- [\"{kind}\" dialog with message \"{message}\"]: can be handled by browser_handle_dialog")
        }
        Modal::FileChooser { .. } => "- [File chooser]: can be handled by browser_file_upload".to_owned(),
    }
}

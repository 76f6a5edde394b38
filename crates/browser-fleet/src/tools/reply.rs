//! The one builder that every tool fills, and that words the answer in upstream's sections.

use std::{path::PathBuf, sync::Arc};

use browser_driver::{Modal, Page, SnapshotOptions};
use forge_primitives::{BrowserPart, Upstream};
use futures_util::future::join_all;

use super::{Context, Origin, webmcp};
use crate::{
    answer::{
        Answer, DismissedDialog, Header, Line, MAX_INLINE_DIFF_CHARS, Revision, Section, Title, changes, code, link_to,
        tab_rows,
    },
    caller::{Caller, Syntax},
    config::{Config, ImageResponses, Language, SnapshotMode},
    engine::native::Tab,
    error::Result,
    view::Block,
};

/// How an answer shows the page. Actions work in the same way under all three.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Renderer {
    /// Upstream's whole snapshot.
    Snapshot,
    /// The lines of the snapshot that have changed.
    Diff,
    /// A lean view, or its changes.
    View,
}

impl Renderer {
    /// A step has the lean renderer, which can leave the page out and still report what went wrong.
    pub fn of(origin: Origin, config: &Config) -> Self {
        match config.snapshot.mode {
            _ if config.lean || origin != Origin::Agent => Self::View,
            SnapshotMode::Diff => Self::Diff,
            _ => Self::Snapshot,
        }
    }
}

/// What a tool has to say.
#[derive(Default)]
pub(crate) struct Reply {
    pub error: Option<String>,
    pub results: Vec<Line>,
    pub code: Vec<String>,
    pub snapshot: Snapshot,
    /// MIME type and base64.
    pub images: Vec<(String, String)>,
    pub shows_page_ids: bool,
    /// The page whose title the tool has just read.
    pub just_read: Option<Page>,
    /// The files that this answer names.
    pub files: Vec<PathBuf>,
    /// What a step has read, as JSON.
    pub value: Option<String>,
    pub dismissed_dialogs: Vec<DismissedDialog>,
}

/// Whether the answer ends with a snapshot.
#[derive(Default)]
pub(crate) enum Snapshot {
    #[default]
    None,
    /// The snapshot mode decides between a linked file and a diff.
    AfterAction,
    /// Inline, or in the named file.
    Asked(SnapshotOptions, Option<String>),
    /// With `--lean`: a new view, down to this depth, or what a tool has printed already.
    View(Option<usize>),
    Blocks(Vec<Block>),
}

/// A snapshot that an answer is to end with.
struct Wanted {
    options: SnapshotOptions,
    destination: Destination,
}

/// Where a snapshot goes.
#[derive(PartialEq)]
enum Destination {
    Inline,
    /// A file of this name, or else a new one in the output folder.
    File(Option<String>),
}

impl Context<'_> {
    /// Writes a file for the agent, and gives the line that links to it.
    pub async fn save(
        &mut self,
        title: &str,
        name: Option<&str>,
        (prefix, extension): (&'static str, &str),
        bytes: Vec<u8>,
    ) -> Result<(PathBuf, Line)> {
        let name = name.map(str::to_owned);
        let extension = extension.to_owned();
        let written = self.caller.off_thread(move |it| it.files.write(name.as_deref(), prefix, &extension, &bytes));
        let path = written.await?;
        Ok((path.clone(), self.link(title, path)))
    }

    /// The line that links to a file that this call wrote.
    pub fn link(&mut self, title: &str, path: PathBuf) -> Line {
        let link = format!("- [{}]({})", self.caller.redact(title.to_owned()), self.caller.files.show(&path));
        self.reply.files.push(path);
        Line::own(link)
    }

    /// Adds a text result, or a link to it if the caller named a file.
    pub async fn result_or_file(&mut self, title: &str, lines: Vec<Line>, name: Option<&str>) -> Result<()> {
        if name.is_none_or(str::is_empty) {
            // An empty result still has its section.
            self.reply.results.extend(if lines.is_empty() { vec![Line::default()] } else { lines });
            return Ok(());
        }
        let text = self.caller.off_thread(|caller| Ok(Line::join(lines, &caller.redactor))).await?;
        let (_, link) = self.save(title, name, ("", ""), text.into()).await?;
        self.result(link);
        Ok(())
    }

    /// Looks at the tabs once more, and puts the answer together.
    pub async fn answer(mut self) -> Result<Answer> {
        let config = self.caller.config();
        let is_asked = matches!(self.reply.snapshot, Snapshot::Asked(..));
        if self.renderer == Renderer::View && !is_asked {
            return self.lean_answer().await;
        }
        let wanted = self.wanted_snapshot();
        let mut just_read = self.reply.just_read.take();
        let snapshot = match (&wanted, self.live.current_tab()) {
            (Some(Wanted { options, .. }), Some(tab)) => {
                let options = &self.as_configured(options.clone());
                let snapshot = webmcp::with_page_tools(&self, &tab.page, take_snapshot(&tab, options)).await?;
                just_read = (options.is_whole() && !snapshot.is_empty()).then(|| tab.page.clone());
                let tools = self.caller.redact_long(webmcp::listing(&tab.page), Syntax::Prose).await?;
                tools + &self.caller.redact_long(snapshot, Syntax::Snapshot).await?
            }
            _ => String::new(),
        };
        let (tabs, current) = self.live.tabs();
        let headers = headers(&tabs, current, just_read.as_ref(), self.caller).await;
        let follows_changes = config.snapshot.mode == SnapshotMode::Diff
            && !snapshot.is_empty()
            && wanted.as_ref().is_some_and(|it| it.destination == Destination::Inline && it.options.is_whole());
        let changes = match tabs.get(current).filter(|_| follows_changes) {
            Some(tab) => self.remember(tab, &snapshot, is_asked).await,
            None => None,
        };

        let mut answer = Answer { is_error: self.reply.error.is_some(), ..Answer::default() };
        answer.add(Title::Error, self.reply.error.take());
        answer.add(Title::Result, std::mem::take(&mut self.reply.results));
        if config.codegen != Language::None && self.renderer != Renderer::View && !self.reply.code.is_empty() {
            let lines = vec![Line::in_syntax(Syntax::Code, self.reply.code.join("\n"))];
            answer.sections.push(Section::fenced(Title::Code, code::fence(config.codegen), lines));
        }
        if let Some(tab) = tabs.get(current) {
            if wanted.is_some() && changes.is_none() || headers.iter().any(|(_, changed)| *changed) {
                answer.add(Title::OpenTabs, if tabs.len() == 1 { Vec::new() } else { tab_rows(&headers) });
                answer.add(Title::Page, headers[current].0.lines());
            }
            answer.add(Title::ModalState, tab.page.dialogs.modals().iter().map(modal_line));
            match (changes, wanted) {
                (Some(changes), _) => answer.sections.push(changes),
                (None, Some(wanted)) => answer.sections.extend(self.snapshot_sections(tab, snapshot, wanted).await?),
                (None, None) => {}
            }
        }
        answer.add(Title::Events, self.events(tabs.get(current)).await);
        if self.reply.shows_page_ids {
            answer.add(Title::PageIds, page_id_rows(&tabs));
        }
        Ok(self.attach(answer))
    }

    /// Snapshot options with what the caller's settings add.
    pub fn as_configured(&self, options: SnapshotOptions) -> SnapshotOptions {
        let config = self.caller.config();
        SnapshotOptions {
            secrets: self.caller.secret_values(),
            is_steady: config.snapshot.mode == SnapshotMode::Diff,
            ..options
        }
    }

    fn wanted_snapshot(&mut self) -> Option<Wanted> {
        let config = &self.caller.config().snapshot;
        match std::mem::take(&mut self.reply.snapshot) {
            Snapshot::AfterAction if config.mode != SnapshotMode::None => {
                // A remote caller cannot follow a link to a file here.
                let is_inline = config.mode == SnapshotMode::Diff
                    || self.caller.slot.remote
                    || self.caller.settings.inline_snapshots;
                let options = SnapshotOptions { boxes: config.boxes, ..SnapshotOptions::default() };
                Some(Wanted {
                    options,
                    destination: if is_inline { Destination::Inline } else { Destination::File(None) },
                })
            }
            Snapshot::Asked(options, None) => Some(Wanted { options, destination: Destination::Inline }),
            Snapshot::Asked(options, name) => Some(Wanted { options, destination: Destination::File(name) }),
            _ => None,
        }
    }

    /// The sections for a snapshot that is redacted already. From 0.0.88 on, a small change follows the link to it.
    async fn snapshot_sections(&mut self, tab: &Tab, snapshot: String, wanted: Wanted) -> Result<Vec<Section>> {
        let has_revisions = self.caller.follows(Upstream::V0_0_88) && self.renderer == Renderer::Snapshot;
        if !has_revisions || !tab.page.dialogs.modals().is_empty() || !wanted.options.is_whole() {
            return Ok(vec![self.snapshot_section(snapshot, wanted.destination).await?]);
        }
        let last = tab.log.lock().revision.clone();
        let current = self.session.retained.revisions.next(last.as_ref(), &snapshot, self.reader());
        let is_after_action = wanted.destination == Destination::File(None);
        let mut sections = vec![Section {
            revision: Some(current.number),
            ..self.snapshot_section(snapshot, wanted.destination).await?
        }];
        tab.log.lock().revision = Some(current.clone());
        if let Some(last) = last.filter(|last| is_after_action && last.reader == current.reader) {
            sections.extend(self.changes_since(tab, last, current.snapshot).await);
        }
        Ok(sections)
    }

    async fn changes_since(&self, tab: &Tab, last: Revision, new: Arc<str>) -> Option<Section> {
        let changes = tokio::task::spawn_blocking(move || changes::between(&last.snapshot, &new)).await.ok()??;
        let section = match changes.chars().count() {
            0 => Section::new(Title::SnapshotChanges, vec![Line::own("- None")]),
            1..=MAX_INLINE_DIFF_CHARS => self.diff_section(Title::SnapshotChanges, tab, changes),
            _ => return None,
        };
        Some(Section { revision: Some(last.number), ..section })
    }

    /// A diff, with the legend if this caller has not had it for this tab.
    fn diff_section(&self, title: Title, tab: &Tab, changes: String) -> Section {
        let is_explained = tab.log.lock().explained_to.replace(self.reader()) == Some(self.reader());
        let legend = (!is_explained).then_some(changes::LEGEND);
        Section { legend, ..Section::fenced(title, "diff", vec![Line::own(changes)]) }
    }

    /// The section that holds a snapshot, or links to it.
    async fn snapshot_section(&mut self, snapshot: String, destination: Destination) -> Result<Section> {
        if let Destination::File(name) = destination {
            match self.save("Snapshot", name.as_deref(), ("page", "yml"), snapshot.clone().into()).await {
                Ok((path, link)) => {
                    return Ok(Section { linked: Some(path), ..Section::new(Title::Snapshot, vec![link]) });
                }
                Err(error) if name.is_some() => return Err(error),
                // The action has happened, and must not look as if it had failed.
                Err(error) => self.session.note(format!("The snapshot stands in the answer. {error}")),
            }
        }
        Ok(Section::fenced(Title::Snapshot, "yaml", vec![Line::own(snapshot)]))
    }

    /// Records `snapshot` as the caller's last. Gives the changes since the one before, if they are to replace it.
    async fn remember(&self, tab: &Tab, snapshot: &str, is_asked: bool) -> Option<Section> {
        let new = Arc::<str>::from(snapshot);
        let reader = self.reader();
        let old = tab.log.lock().seen.replace((reader.clone(), new.clone()));
        let (_, old) = old.filter(|(seen_by, _)| *seen_by == reader && !is_asked)?;
        let changes = tokio::task::spawn_blocking(move || changes::between(&old, &new)).await.ok()??;
        if changes.is_empty() {
            return Some(Section::new(Title::Snapshot, vec![Line::own("No changes.")]));
        }
        Some(self.diff_section(Title::Snapshot, tab, changes))
    }

    async fn events(&mut self, current: Option<&Tab>) -> Vec<Line> {
        let mut lines = Vec::new();
        if let Some(tab) = current.filter(|tab| tab.page.dialogs.modals().is_empty()) {
            match self.write_console(tab).await {
                Ok(line) => lines.extend(line),
                Err(error) => self.session.note(format!("The console log was not written. {error}")),
            }
        }
        lines.extend(self.download_events());
        lines
    }

    pub(super) fn download_events(&mut self) -> Vec<Line> {
        let mut lines = Vec::new();
        for (line, file) in self.live.downloads.take_events() {
            lines.push(line.into());
            self.reply.files.extend(file);
        }
        lines
    }

    /// Appends the tab's new console entries to its log, and gives the line that points to them.
    async fn write_console(&mut self, tab: &Tab) -> Result<Option<Line>> {
        let messages = tab.log.lock().take_console(&tab.page, self.caller);
        if messages.is_empty() {
            return Ok(None);
        }
        let mut file = tab.log.lock().console_file.clone();
        let (line, file) = self.caller.off_thread(move |caller| Ok((file.append(&messages, caller)?, file))).await?;
        self.reply.files.extend(file.path.clone());
        tab.log.lock().console_file = file;
        Ok(Some(line))
    }

    /// Adds what an answer has besides its text.
    pub(super) fn attach(self, mut answer: Answer) -> Answer {
        answer.offered_tools = webmcp::offered_tools(&self);
        let mode = self.caller.config().image_responses;
        let images = if mode == ImageResponses::Omit { Vec::new() } else { self.reply.images };
        if mode == ImageResponses::Only && !images.is_empty() && !answer.is_error {
            answer.sections.clear();
        }
        let images = images.into_iter().map(|(mime_type, data)| BrowserPart::Image { data, mime_type });
        let links = self.reply.files.iter().filter(|_| self.caller.slot.remote).filter_map(|path| link_to(path));
        answer.attachments = images.chain(links).collect();
        answer.files = self.reply.files;
        answer.value = self.reply.value;
        answer.dismissed_dialogs = self.reply.dismissed_dialogs;
        answer
    }
}

/// Each tab's header, and whether it differs from the one that an answer last showed.
///
/// A page that was `just_read` need not be asked for its title.
pub(crate) async fn headers(
    tabs: &[Tab],
    current: usize,
    just_read: Option<&Page>,
    caller: &Caller,
) -> Vec<(Header, bool)> {
    join_all(tabs.iter().enumerate().map(|(index, tab)| async move {
        let title = match just_read.filter(|page| **page == tab.page) {
            Some(page) => page.last_title(),
            None => tab.page.dialogs.unless_modal(tab.page.title()).await.unwrap_or_default(),
        };
        let header = Header::of(&tab.page, tab.isolated_context.clone(), title, index == current, caller);
        let changed = tab.log.lock().show(&header);
        (header, changed)
    }))
    .await
}

async fn take_snapshot(tab: &Tab, options: &SnapshotOptions) -> Result<String> {
    match tab.page.dialogs.unless_modal(tab.page.reader.snapshot(options)).await {
        // The action closed its own tab, which the list of tabs shows.
        None | Some(Err(browser_driver::Error::PageClosed)) => Ok(String::new()),
        Some(snapshot) => Ok(snapshot?),
    }
}

pub(super) fn page_id_rows(tabs: &[Tab]) -> Vec<Line> {
    tabs.iter().enumerate().map(|(index, tab)| Line::own(format!("- {index}: {}", tab.page.id()))).collect()
}

pub(super) fn modal_line(modal: &Modal) -> String {
    match modal {
        Modal::Dialog { kind, message, .. } => {
            format!("- [\"{kind}\" dialog with message \"{message}\"]: can be handled by browser_handle_dialog")
        }
        Modal::FileChooser { .. } => "- [File chooser]: can be handled by browser_file_upload".to_owned(),
    }
}

//! What a running tool works with, and the steps that all tools share.

use std::time::Duration;

use browser_driver::{
    Error::{DocumentGone, NoMatch},
    Modal, Page, SettleMode, Target,
};
use forge_primitives::{Upstream, catalogue::Tool};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::reply::{Reply, Snapshot};
use super::{Call, Origin, Renderer, recording::Descriptions};
use crate::{
    Error,
    answer::{
        Line, Reader,
        code::{Step, locator_language},
    },
    caller::Caller,
    config::{SnapshotMode, Timeouts},
    engine::{
        Engine, EngineKind,
        native::{Native, Tab},
    },
    error::Result,
    flow::EnteredValues,
    session::Session,
};

/// However short the action timeout, a page gets this long before it is said to hang.
const LEAST_RESPONSE_TIME: Duration = Duration::from_secs(5);
const PASSWORDS_LIMIT: Duration = Duration::from_secs(1);
const TARGET_POLL: Duration = Duration::from_millis(50);
const KINDS_OF_TARGET: &str = "Use a ref from the page snapshot (e.g. \"e5\"), a CSS selector, or a locator \
    (e.g. \"getByRole('button', { name: 'Submit' })\").";

pub(super) struct Context<'a> {
    pub session: &'a Session,
    pub live: &'a Native,
    pub caller: &'a Caller,
    pub reply: Reply,
    pub tool: &'static Tool,
    pub origin: Origin,
    pub renderer: Renderer,
    /// True if the answer shows the locators of refs, as its code does.
    pub shows_locators: bool,
    /// What a flow has put into the page's controls.
    pub entered: Option<&'a EnteredValues>,
    /// The descriptions of the call's elements, while the call is being recorded as a step.
    pub descriptions: Option<Descriptions>,
    /// In a batch, the elements that the call's selectors have matched, each in a few words.
    pub matches: Mutex<Vec<String>>,
}

impl<'a> Context<'a> {
    pub fn new(Call { session, caller, tool, origin, entered, .. }: Call<'a>, live: &'a Native) -> Self {
        let renderer = Renderer::of(origin, caller.config());
        let shows_locators = renderer != Renderer::View;
        Self {
            session,
            live,
            caller,
            reply: Reply::default(),
            tool,
            origin,
            renderer,
            shows_locators,
            entered,
            descriptions: None,
            matches: Mutex::default(),
        }
    }

    /// The context of a further part of a call that began on the native engine.
    pub fn of(call: Call<'a>, engine: &'a dyn Engine) -> Result<Self> {
        match engine.kind() {
            EngineKind::Native(native) => Ok(Self::new(call, native)),
            EngineKind::Child(_) => Err(Error::refused("This session has left the native engine. Call again.")),
        }
    }

    pub fn is_step(&self) -> bool {
        !matches!(self.origin, Origin::Agent | Origin::AfterReading)
    }

    /// True if the answer to every action says what the action changed.
    fn follows_changes(&self) -> bool {
        match self.renderer {
            Renderer::Snapshot => false,
            Renderer::Diff => true,
            Renderer::View => self.caller.config().snapshot.mode != SnapshotMode::None,
        }
    }

    pub fn timeouts(&self) -> &'a Timeouts {
        &self.caller.config().timeouts
    }

    /// The current tab, which is opened if there is none.
    pub async fn tab(&self) -> Result<Tab> {
        let tab = self.live.ready_tab().await?;
        tab.page.until_attached().await?;
        Ok(tab)
    }

    /// The current page, unless a dialog or file chooser has to be answered first.
    pub async fn unblocked_page(&self) -> Result<Page> {
        let page = self.tab().await?.page;
        if page.dialogs.awaits_approval() {
            // The person may be about to answer. If not, the call is refused.
            let _ = tokio::time::timeout(self.timeouts().action(), page.dialogs.until_approval_is_over()).await;
        }
        if page.dialogs.modals().is_empty() && !page.dialogs.awaits_approval() { Ok(page) } else { Err(self.blocked()) }
    }

    /// The current page, once it is known to answer.
    pub async fn page(&self) -> Result<Page> {
        let page = self.unblocked_page().await?;
        self.check_responsive(&page).await?;
        if page.dialogs.modals().is_empty() { Ok(page) } else { Err(self.blocked()) }
    }

    /// The current page and an element in it. The search shares its round trip with the check that the page answers.
    pub async fn page_and_target(&self, text: &str) -> Result<(Page, Target)> {
        let page = self.unblocked_page().await?;
        if page.is_navigating() {
            // The element has to be sought in the document that is on its way.
            self.check_responsive(&page).await?;
        }
        let ((), target) = tokio::try_join!(biased; self.check_responsive(&page), self.target(&page, text))?;
        Ok((page, target))
    }

    pub async fn check_responsive(&self, page: &Page) -> Result<()> {
        let limit =
            self.timeouts().action().clamp(LEAST_RESPONSE_TIME, self.timeouts().navigation().max(LEAST_RESPONSE_TIME));
        Ok(page
            .dialogs
            .unless_modal(page.check_responsive(limit, self.timeouts().navigation()))
            .await
            .unwrap_or(Ok(()))?)
    }

    pub fn blocked(&self) -> Error {
        let held = self.live.current_tab().filter(|tab| tab.page.dialogs.awaits_approval());
        let mut waiting = self.session.retained.oversight.waiting().into_iter().map(|request| request.listed());
        if let Some(listed) = held.and_then(|tab| waiting.rfind(|listed| listed.tab.as_str() == tab.page.id())) {
            return Error::Reported(format!(
                "Error: The form that this tab has sent waits for a person's approval. {}\nCall again to go on waiting, or navigate to give it up.",
                listed.directions()
            ));
        }
        Error::Reported(format!("Error: Tool \"{}\" does not handle the modal state.", self.tool.name))
    }

    /// The current page, for the tool that answers a dialog or else a file chooser.
    pub async fn page_with_modal(&self, dialog: bool) -> Result<Page> {
        let page = self.tab().await?.page;
        if page.dialogs.modals().iter().map(Modal::blocks_scripts).any(|is_dialog| is_dialog == dialog) {
            return Ok(page);
        }
        Err(Error::Reported(format!(
            "Error: The tool \"{}\" can only be used when there is related modal state present.",
            self.tool.name
        )))
    }

    /// The element that a ref or selector names.
    pub async fn target(&self, page: &Page, text: &str) -> Result<Target> {
        // Within a batch the agent cannot wait for an element that an earlier step brings.
        let patience = if self.is_step() { self.timeouts().action() } else { Duration::ZERO };
        let found = async {
            let language = locator_language(self.caller.config().codegen);
            let deadline = Instant::now() + patience;
            loop {
                let found = if self.origin == Origin::Action {
                    page.locator.first_match(text).await
                } else if self.shows_locators || page.overlay.shows_actions() {
                    page.locator.target(text, language).await
                } else {
                    page.locator.unworded_target(text).await
                };
                match found {
                    Err(NoMatch(_) | DocumentGone) if Instant::now() < deadline => {
                        tokio::time::sleep(TARGET_POLL).await
                    }
                    found => break found,
                }
            }
        };
        let limit = self.timeouts().navigation().max(LEAST_RESPONSE_TIME) + patience;
        let found = tokio::time::timeout(limit, page.dialogs.unless_modal(found)).await;
        let found = found.map_err(|_| browser_driver::Error::Unresponsive(limit))?.ok_or_else(|| self.blocked())?;
        if let Ok(target) = &found {
            self.session.retained.trail.name_target(target.label.as_ref().unwrap_or(&target.locator), &page.url());
        }
        if let (Some(descriptions), Ok(target)) = (&self.descriptions, &found) {
            descriptions.describe(page, text, target).await;
        }
        let found = if self.renderer == Renderer::View {
            super::lean::targets::explain(self, page, text, found).await?
        } else {
            found
        };
        found.map_err(
            |error| if self.caller.follows(Upstream::V0_0_86) { with_advice(error, text) } else { error.into() },
        )
    }

    /// The element of an optional `target` argument, which clients also leave out by sending it empty.
    pub async fn optional_target(&self, page: &Page, text: Option<String>) -> Result<Option<Target>> {
        match text.filter(|text| !text.is_empty()) {
            Some(text) => self.target(page, &text).await.map(Some),
            None => Ok(None),
        }
    }

    /// Does `action` and waits for what it started. A dialog ends both, and then there is no result.
    pub async fn act<T>(
        &mut self,
        page: &Page,
        action: impl Future<Output = browser_driver::Result<T>>,
    ) -> Result<Option<T>> {
        self.show_changes();
        self.act_with(page, Some(self.patience()), action).await
    }

    /// How much of what an action starts is waited for.
    pub fn patience(&self) -> SettleMode {
        let window = self.timeouts().settle();
        if matches!(self.reply.snapshot, Snapshot::None) {
            SettleMode::Undrawn(window)
        } else {
            SettleMode::Drawn(window)
        }
    }

    /// As [`act`](Self::act), for an action that upstream does not wait after. An answer that is to say what changed has to.
    pub async fn act_briefly<T>(
        &mut self,
        page: &Page,
        action: impl Future<Output = browser_driver::Result<T>>,
    ) -> Result<Option<T>> {
        // A recording has to see what the action sends.
        if self.follows_changes() || self.descriptions.is_some() {
            self.act(page, action).await
        } else {
            self.act_in_passing(page, action).await
        }
    }

    /// The same for an action that is waited for only briefly, and only if the answer shows the page.
    pub async fn act_in_passing<T>(
        &mut self,
        page: &Page,
        action: impl Future<Output = browser_driver::Result<T>>,
    ) -> Result<Option<T>> {
        self.show_changes();
        let patience = (!matches!(self.reply.snapshot, Snapshot::None)).then_some(SettleMode::Glance);
        self.act_with(page, patience, action).await
    }

    /// Does work in a page that may stop answering. A dialog ends it, and then there is no result.
    pub async fn in_time<T>(
        &self,
        page: &Page,
        work: impl Future<Output = browser_driver::Result<T>>,
    ) -> Result<Option<T>> {
        let limit = self.timeouts().navigation().max(self.timeouts().action()) + LEAST_RESPONSE_TIME * 2;
        let done = tokio::time::timeout(limit, page.dialogs.unless_new_modal(work)).await;
        Ok(done.map_err(|_| browser_driver::Error::Unresponsive(limit))?.transpose()?)
    }

    pub async fn act_with<T>(
        &mut self,
        page: &Page,
        patience: Option<SettleMode>,
        action: impl Future<Output = browser_driver::Result<T>>,
    ) -> Result<Option<T>> {
        let begun = match patience {
            Some(SettleMode::Glance) => Some((page.activity.begin_brief_action().await, SettleMode::Glance)),
            Some(patience) => Some((page.activity.begin_action().await, patience)),
            None => {
                page.activity.slow_down().await;
                None
            }
        };
        let result = self.in_time(page, action).await?;
        let has_title = match begun.filter(|_| result.is_some()) {
            Some((begun, patience)) => page.dialogs.unless_modal(begun.settle(patience)).await == Some(true),
            None => false,
        };
        self.reply.just_read = has_title.then(|| page.clone());
        page.until_attached().await?;
        match page.failure() {
            Some(crash @ browser_driver::Error::PageCrashed) => Err(crash.into()),
            _ => Ok(result),
        }
    }

    /// Tells the request log what the current tab's password fields hold, however that got there.
    pub async fn note_passwords(&self) {
        let tab = self.live.current_tab().filter(|_| super::typing::shows_bodies(self.session, self.caller));
        if let Some(Tab { page, .. }) = tab.filter(|tab| !tab.page.is_navigating()) {
            let _ = tokio::time::timeout(PASSWORDS_LIMIT, page.dialogs.unless_modal(page.recogniser.note_passwords()))
                .await;
        }
    }

    /// Has the answer end with a snapshot.
    pub fn show_page(&mut self) {
        self.reply.snapshot = Snapshot::AfterAction;
    }

    /// The same after an action of which upstream shows nothing, if the caller follows changes.
    pub fn show_changes(&mut self) {
        if self.follows_changes() {
            self.show_page();
        }
    }

    /// Who reads this answer. A shell's slot goes on from process to process. Any other new process has seen nothing.
    pub fn reader(&self) -> Reader {
        let settings = &self.caller.settings;
        (self.caller.slot.name.clone(), (!settings.inline_snapshots).then(|| settings.client_id.clone()))
    }

    /// Adds a step to the code, in the caller's language.
    pub fn step(&mut self, step: Step<'_>) {
        self.reply.code.push(step.render(self.caller.config().codegen));
    }

    /// Adds a line to the code that upstream only has in JavaScript.
    pub fn code(&mut self, line: impl Into<String>) {
        self.reply.code.push(line.into());
    }

    pub fn result(&mut self, text: impl Into<Line>) {
        self.reply.results.push(text.into());
    }
}

/// Why a target was not found, with what upstream adds from 0.0.86 on. Agents often paste a snapshot's whole line.
fn with_advice(error: browser_driver::Error, target: &str) -> Error {
    let pasted = target.split_once("[ref=").and_then(|(_, rest)| rest.split_once(']')).map(|(name, _)| name);
    let advice = pasted.map(|name| {
        format!("To use the element with [ref={name}] from the page snapshot, pass \"{name}\" as the target.")
    });
    match (error, advice) {
        (error @ browser_driver::Error::NoMatch(_), Some(advice)) => Error::Refused(format!("{error} {advice}")),
        (browser_driver::Error::Script(cause) | browser_driver::Error::Ambiguous(cause), advice) => {
            let advice = advice.as_deref().unwrap_or(KINDS_OF_TARGET);
            Error::Refused(format!("\"{target}\" is not a valid target. {advice}\n{cause}"))
        }
        (error, _) => error.into(),
    }
}

//! Puts a login and tabs back into a browser, and replaces tabs that have crashed.

use std::{sync::atomic::Ordering, time::Duration};

use browser_driver::{Error as DriverError, OriginState, Page, StorageState, TabState};
use futures_util::future::join_all;

use super::{Native, contexts};
use crate::{
    engine::{
        Extent, Landing, Login, NOT_RESTORED, Restoration, Restored, note_on_opener,
        restoration::{initial_state, url_to_reload},
    },
    error::Result,
    store::{Kind, Tabs},
};

const RELOAD_LIMIT: Duration = Duration::from_secs(15);
/// A page that crashes this often while it loads is taken to be the cause.
const MAX_LOADS: usize = 2;

/// Puts the network rules, the login and the tabs in place, in that order.
pub(super) async fn restore(native: &Native, Restoration { login, tabs, landing }: Restoration) -> Result<Restored> {
    native.first_frame.store(tabs.next_frame, Ordering::Relaxed);
    native.apply_network_rules().await;
    let group = native.own_group();
    let login = match login {
        Login::Initial => initial_state(&native.config).await?,
        Login::Own(login) => login,
        Login::Profile(origins) => {
            group.jar().remember(origins);
            StorageState::default()
        }
    };
    let refused = group.put_cookies(&login.cookies).await?;
    let mut missing: Vec<_> =
        refused.iter().map(|name| format!("the cookie \"{name}\", which the browser refused")).collect();

    // In an attached browser the tabs may well be there still.
    let kept = native.borrow_tabs(tabs.list.iter().map(|tab| tab.id.as_str()).collect()).await;
    // Upstream's browser starts on a profile with a blank tab, which a first new tab comes after.
    let owes_blank_tab = native.kind == Kind::Default && native.is_on_profile() && !native.is_guest();
    native.owes_blank_tab.store(owes_blank_tab, Ordering::Relaxed);
    let pages = open_tabs(native, &tabs, &login.origins, &kept).await?;
    if let Some(page) = pages.get(tabs.current) {
        native.select(page)?;
    }
    let loads =
        pages.iter().zip(&tabs.list).enumerate().filter(|(index, (page, _))| {
            !kept.contains(page) && (*index != tabs.current || landing == Landing::AsBefore)
        });
    for outcome in join_all(loads.map(|(_, (page, tab))| reload(native, page.clone(), tab))).await {
        missing.extend(outcome?);
    }
    let have_stayed = !pages.is_empty() && pages.iter().all(|page| kept.contains(page));
    Ok(Restored { extent: if have_stayed { Extent::TabsStayed } else { Extent::Reloaded(None) }, missing })
}

/// Gives a page for each saved tab, blank unless it is among `kept`, with all storage in place.
///
/// The origins go in through the first tab, which spares a fork the cost of a second renderer.
async fn open_tabs(native: &Native, tabs: &Tabs, origins: &[OriginState], kept: &[Page]) -> Result<Vec<Page>> {
    let first_own = tabs.list.iter().position(|tab| tab.isolated_context.is_none());
    if tabs.list.is_empty() && !origins.is_empty() {
        native.new_tab().await?.page.storage.seed(origins, &Default::default()).await?;
    } else if first_own.is_none() {
        native.own_group().restore_origins(origins).await?;
    }
    for (name, login) in &tabs.contexts {
        contexts::open(native, name, login).await?;
    }
    let mut pages = Vec::new();
    for (index, tab) in tabs.list.iter().enumerate() {
        if let Some(page) = kept.iter().find(|page| page.id() == tab.id) {
            if tab.had_input {
                page.note_input();
            }
            pages.push(page.clone());
            continue;
        }
        let page = match &tab.isolated_context {
            Some(name) => contexts::new_isolated_tab(native, name).await?.page,
            None => native.new_tab().await?.page,
        };
        page.storage.seed(if first_own == Some(index) { origins } else { &[] }, &tab.session_storage).await?;
        pages.push(page);
    }
    Ok(pages)
}

/// Replaces each tab whose renderer has died.
pub(super) async fn revive_tabs(native: &Native, landing: Landing) -> Result<()> {
    let notes = &native.retained.notes;
    let (tabs, current) = native.tabs();
    let has_crashed = |page: &Page| page.failure().is_some();
    let crashed: Vec<_> = tabs.iter().enumerate().filter(|(_, tab)| has_crashed(&tab.page)).collect();
    for (index, tab) in tabs.iter().enumerate() {
        if tab.page.opener().is_some_and(|opener| has_crashed(&opener) || has_crashed(&tab.page)) {
            notes.add(note_on_opener(index));
        }
    }
    for (index, tab) in crashed {
        let state = tab.state();
        let page = replace(native, &tab.page, &state).await?;
        notes.add(format!(
            "The page in tab {index} crashed. The tab is back with its login and sessionStorage. {NOT_RESTORED}"
        ));
        if index != current || landing == Landing::AsBefore {
            notes.add_missing(reload(native, page, &state).await?);
        }
    }
    Ok(())
}

/// Puts a blank tab in the place of a crashed one, with its sessionStorage, size and media.
async fn replace(native: &Native, old: &Page, state: &TabState) -> Result<Page> {
    let page = native.group_of(old).new_page().await?;
    page.number_frames_from(old.next_frame_number());
    native.tabs.lock().follow(&native.contexts).swap(old, &page);
    old.close().await;
    page.storage.seed(&[], &state.session_storage).await?;
    if let Some(size) = old.emulation.viewport() {
        page.emulation.set_viewport(size).await?;
    }
    page.emulation.set_media(old.emulation.media()).await?;
    Ok(page)
}

/// Loads a tab's page again. Gives what to report if that cannot or must not be done.
async fn reload(native: &Native, mut page: Page, state: &TabState) -> Result<Option<String>> {
    let allowed = url_to_reload(state, &native.caller.lock().files);
    let url = match allowed {
        Ok(Some(url)) => url,
        other => return Ok(other.err()),
    };
    for _ in 0..MAX_LOADS {
        if let Some(tab) = native.tabs.lock().follow(&native.contexts).find(&page) {
            tab.set_lost_input(state.had_input);
        }
        // The next call on the tab reports a module that fails.
        let _ = native.run_init_pages(&page).await;
        match page.dialogs.unless_modal(page.navigation.navigate(&url, RELOAD_LIMIT)).await {
            None | Some(Ok(())) => return Ok(None),
            Some(Err(DriverError::Disconnected)) => return Err(DriverError::Disconnected.into()),
            Some(Err(DriverError::PageCrashed)) => page = replace(native, &page, state).await?,
            Some(Err(_)) if native.host.browser.is_closed() => return Err(DriverError::Disconnected.into()),
            Some(Err(error)) => {
                return Ok(Some(format!("the page {url} ({})", error.to_string().lines().next().unwrap_or_default())));
            }
        }
    }
    Ok(Some(format!("the page {url}, which crashed again; its tab is blank")))
}

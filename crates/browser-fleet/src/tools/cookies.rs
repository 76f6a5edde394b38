//! Cookies, and the storage state that holds them with localStorage.

use std::fs::File;

use browser_driver::{CaptureDepth, Cookie, OriginState};
use forge_primitives::{
    Upstream,
    catalogue::{CookieDelete, CookieGet, CookieList, CookieSet, SetStorageState, ToFile},
};
use serde_json::json;

use super::{Context, Nothing};
use crate::{
    Error,
    answer::{code::quote, note_on_secrets_in_state},
    caller::Files,
    error::Result,
    fs::{errno, off_thread},
    json::without_nulls,
    read_storage_state, write_private,
};

/// What a cookie without the attribute is treated as.
const DEFAULT_SAME_SITE: &str = "Lax";
/// The last second of the year 9999.
const LAST_EXPIRY: f64 = 253_402_300_799.0;

fn note_if_shared(cx: &Context<'_>) {
    let others = cx.live.host_slot().map_or(0, |slot| slot.members().len().saturating_sub(1));
    if cx.live.current_group().context_id().is_none() {
        cx.session.note(format!(
            "This changed the cookies of a shared profile, for every session on it ({others} other live now)."
        ));
    }
}

pub(super) async fn list(cx: &mut Context<'_>, CookieList { domain, path }: CookieList) -> Result<()> {
    let domain = domain.unwrap_or_default();
    let path = path.unwrap_or_default();
    let cookies = cx.live.current_group().cookies().await?;
    let is_listed = |cookie: &&Cookie| {
        if cx.caller.follows(Upstream::V0_0_86) {
            lies_under(cookie, &domain, &path)
        } else {
            cookie.domain.contains(&domain) && cookie.path.starts_with(&path)
        }
    };
    for cookie in cookies.iter().filter(is_listed) {
        cx.result(format!("{}={} (domain: {}, path: {})", cookie.name, cookie.value, cookie.domain, cookie.path));
    }
    if cx.reply.results.is_empty() {
        cx.result("No cookies found");
    }
    cx.code("await page.context().cookies();");
    Ok(())
}

/// Whether a cookie is of that domain or a subdomain, and of that path or one below it. An empty one stands for any.
fn lies_under(cookie: &Cookie, domain: &str, path: &str) -> bool {
    let dotted = |domain: &str| format!(".{}", domain.trim_start_matches('.').to_lowercase());
    let below = cookie.path.strip_prefix(path);
    (domain.is_empty() || dotted(&cookie.domain).ends_with(&dotted(domain)))
        && below.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || path.ends_with('/'))
}

pub(super) async fn get(cx: &mut Context<'_>, CookieGet { name }: CookieGet) -> Result<()> {
    cx.result(match cx.live.current_group().cookies().await?.into_iter().find(|cookie| cookie.name == name) {
        Some(Cookie { value, domain, path, http_only, secure, same_site, .. }) => {
            let same_site = same_site.as_deref().unwrap_or(DEFAULT_SAME_SITE);
            format!("{name}={value} (domain: {domain}, path: {path}, httpOnly: {http_only}, secure: {secure}, sameSite: {same_site})")
        }
        None => format!("Cookie '{name}' not found"),
    });
    cx.code("await page.context().cookies();");
    Ok(())
}

fn no_domain(cx: &Context<'_>, url: &str) -> Error {
    if cx.caller.follows(Upstream::V0_0_86) {
        return Error::Refused(format!(
            "Cannot infer the cookie domain from the page URL \"{url}\", specify \"domain\"."
        ));
    }
    let advice = "The current page has no domain for the cookie. Give \"domain\", or navigate first.";
    browser_driver::Error::Refused(format!("Cookie should have a url or a domain/path pair\n{advice}")).into()
}

/// The browser would take any number, and set some other expiry.
fn check_expiry(seconds: f64) -> browser_driver::Result<()> {
    if seconds == -1.0 || (0.0..=LAST_EXPIRY).contains(&seconds) {
        return Ok(());
    }
    Err(browser_driver::Error::Refused(
        "Cookie should have a valid expires, only -1 or a positive number for the unix timestamp in seconds is allowed"
            .into(),
    ))
}

pub(super) async fn set(cx: &mut Context<'_>, given: CookieSet) -> Result<()> {
    let url = cx.tab().await?.page.url();
    let here = url::Url::parse(&url).ok().and_then(|url| url.host_str().map(str::to_owned));
    let domain = given.domain.filter(|domain| !domain.is_empty()).or(here);
    let domain = domain.ok_or_else(|| no_domain(cx, &url))?;
    given.expires.as_ref().and_then(serde_json::Number::as_f64).map(check_expiry).transpose()?;
    let cookie = without_nulls(json!({
        "name": given.name,
        "value": given.value,
        "domain": domain,
        "path": given.path.filter(|path| !path.is_empty()).as_deref().unwrap_or("/"),
        "expires": given.expires,
        "httpOnly": given.http_only,
        "secure": given.secure,
        "sameSite": given.same_site,
    }));
    cx.code(format!("await page.context().addCookies([{cookie}]);"));
    cx.live.current_group().add_cookies(&[serde_json::from_value(cookie).expect("the fields of a cookie")]).await?;
    note_if_shared(cx);
    Ok(())
}

/// The Playwright code that deletes these cookies.
pub(super) fn deletion_code(CookieDelete { name, domain, path }: &CookieDelete) -> String {
    let given = [("name", Some(name)), ("domain", domain.as_ref()), ("path", path.as_ref())];
    let fields: Vec<_> = given.iter().filter_map(|(key, text)| Some(format!("{key}: {}", quote((*text)?)))).collect();
    format!("await page.context().clearCookies({{ {} }});", fields.join(", "))
}

pub(super) async fn delete(cx: &mut Context<'_>, given: CookieDelete) -> Result<()> {
    let fits = |wanted: &Option<String>, actual: &str| wanted.as_ref().is_none_or(|it| it.is_empty() || it == actual);
    let is_chosen = |cookie: &Cookie| {
        cookie.name == given.name && fits(&given.domain, &cookie.domain) && fits(&given.path, &cookie.path)
    };
    let group = cx.live.current_group();
    let mut namesakes = group.cookies().await?;
    namesakes.retain(|cookie| cookie.name == given.name);
    if let Some(Cookie { domain, path, .. }) = namesakes.first().filter(|_| !namesakes.iter().any(is_chosen)) {
        cx.session.note(format!(
            "Nothing was deleted: domain and path have to match exactly. A cookie of that name has the domain {domain} and the path {path}."
        ));
    } else {
        group.delete_cookies(is_chosen).await?;
        note_if_shared(cx);
    }
    cx.code(deletion_code(&given));
    Ok(())
}

pub(super) async fn clear(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    cx.live.current_group().clear_cookies().await?;
    cx.code("await page.context().clearCookies();");
    note_if_shared(cx);
    Ok(())
}

pub(super) async fn save_state(cx: &mut Context<'_>, ToFile { filename }: ToFile) -> Result<()> {
    cx.live.current_group().capture(CaptureDepth::Exact).await?;
    let mut state = cx.live.current_group().jar().export();
    for cookie in &mut state.cookies {
        cookie.same_site.get_or_insert_with(|| DEFAULT_SAME_SITE.to_owned());
    }
    let saved = cx.caller.off_thread(move |caller| {
        let path = match filename.filter(|name| !name.is_empty()) {
            Some(name) => caller.files.resolve(name)?,
            None => caller.files.create_stamped("storage-state", "json", jiff::Timestamp::now())?.0,
        };
        // Opening it first gives upstream's errors, and keeps an earlier state until the new one is whole.
        Files::open_named(&path, File::options().create(true).append(true))?;
        let text = format!("{:#}", json!(state));
        write_private(&path, text.as_bytes())?;
        Ok((path, note_on_secrets_in_state(&text, &caller.redactor)))
    });
    let (path, note) = saved.await?;
    note.into_iter().for_each(|note| cx.session.note(note));
    let link = cx.link("Storage state", path.clone());
    cx.result(link);
    cx.code(format!("await page.context().storageState({{ path: {} }});", quote(&cx.caller.files.show(&path))));
    Ok(())
}

pub(super) async fn restore_state(cx: &mut Context<'_>, SetStorageState { filename }: SetStorageState) -> Result<()> {
    let path = cx.caller.resolve(&filename).await?;
    let file = path.clone();
    let state = off_thread(move || read_storage_state(&file)).await.map_err(|error| {
        let class = if matches!(error, Error::Damaged { .. }) { "SyntaxError" } else { "Error" };
        Error::Reported(format!(
            "{class}: Error reading storage state from {}:\n{}",
            path.display(),
            errno::unread(error)
        ))
    })?;
    let group = cx.live.current_group();
    group.capture(CaptureDepth::Exact).await?;
    let held = group
        .jar()
        .export()
        .origins
        .into_iter()
        .filter(|old| !state.origins.iter().any(|new| new.origin == old.origin));
    let emptied = held.map(|old| OriginState { origin: old.origin, ..OriginState::default() });
    let mut origins: Vec<OriginState> = emptied.collect();
    origins.extend(state.origins);
    for origin in &mut origins {
        origin.indexed_db.get_or_insert_default();
    }
    group.clear_cookies().await?;
    for name in group.put_cookies(&state.cookies).await? {
        cx.session.note(format!("Not restored: the cookie \"{name}\", which the browser refused."));
    }
    group.restore_origins(&origins).await?;
    cx.result(format!("Storage state restored from {filename}"));
    cx.code(format!("await page.context().setStorageState({});", quote(&filename)));
    note_if_shared(cx);
    Ok(())
}

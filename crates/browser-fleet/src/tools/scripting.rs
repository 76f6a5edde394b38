//! The calls that only scripts make.

use browser_driver::{ElementProperty, FetchRequest, Page, Question, ResultFormat, Subject};
use forge_primitives::catalogue::{EvaluateAll, FileUpload, Inspect, InspectNow, OnElement, Request, Script, SetFiles};
use serde_json::json;

use super::{Context, Nothing, files};
use crate::{Error, caller::check_url, error::Result, url_pattern::destination_of};

/// A script is a series of calls, which `families/script` runs. It is never one call of a batch or of a script.
pub(super) async fn refuse_nested(_: &mut Context<'_>, _: Script) -> Result<()> {
    Err(Error::refused("A script cannot be a part of another call."))
}

async fn page_to_read(cx: &mut Context<'_>) -> Result<Page> {
    let page = cx.unblocked_page().await?;
    if page.is_navigating() {
        cx.check_responsive(&page).await?;
    }
    Ok(page)
}

pub(super) async fn inspect(
    cx: &mut Context<'_>,
    Inspect { target, what, name }: Inspect<ElementProperty>,
) -> Result<()> {
    let page = page_to_read(cx).await?;
    let reading = page.locator.read(&target, what, name.as_deref(), cx.timeouts().action());
    cx.reply.value = Some(cx.in_time(&page, reading).await?.ok_or_else(|| cx.blocked())?.to_string());
    Ok(())
}

pub(super) async fn inspect_now(cx: &mut Context<'_>, InspectNow { questions }: InspectNow<Question>) -> Result<()> {
    let page = page_to_read(cx).await?;
    let answers = cx.in_time(&page, page.locator.read_now(&questions)).await?.ok_or_else(|| cx.blocked())?;
    cx.reply.value = Some(answers.to_string());
    Ok(())
}

pub(super) async fn evaluate_all(cx: &mut Context<'_>, EvaluateAll { target, function }: EvaluateAll) -> Result<()> {
    let page = cx.page().await?;
    let target = page.locator.all_matches(&target).await?;
    let evaluating = page.evaluate(&function, Subject::All(&target), ResultFormat::Json, cx.timeouts().navigation());
    cx.reply.value = cx.act(&page, evaluating).await?.and_then(|evaluation| evaluation.json);
    Ok(())
}

pub(super) async fn reveal(cx: &mut Context<'_>, OnElement { target, .. }: OnElement) -> Result<()> {
    let (page, target) = cx.page_and_target(&target).await?;
    cx.act(&page, page.elements.reveal(&target, cx.timeouts().action())).await.map(drop)
}

pub(super) async fn reload(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let page = cx.unblocked_page().await?;
    cx.act_in_passing(&page, page.navigation.reload(cx.timeouts().navigation())).await.map(drop)
}

pub(super) async fn set_files(cx: &mut Context<'_>, SetFiles { target, paths }: SetFiles) -> Result<()> {
    let (page, target) = cx.page_and_target(&target).await?;
    page.dialogs.open_chooser_of(&target, cx.timeouts().action()).await?;
    let outcome = files::upload(cx, FileUpload { paths: Some(paths) }).await;
    if outcome.is_err() {
        page.dialogs.choose_files(None).await?;
    }
    outcome
}

pub(super) async fn request(cx: &mut Context<'_>, Request { url, method, headers, body }: Request) -> Result<()> {
    if !url.starts_with("http://") && !url.starts_with("https://") {
        return Err(Error::refused("page.request takes only http and https URLs."));
    }
    let url = check_url(&url, &cx.caller.files)?;
    if let Some(to) = destination_of(&url).filter(|to| !cx.live.config.policies.admit(to)) {
        return Err(super::navigation::blocked_by_policy(cx, &to, "nothing was sent"));
    }
    let page = cx.page().await?;
    let request = FetchRequest { url, method, headers, body };
    let group = cx.live.group_of(&page);
    let response = cx.in_time(&page, group.fetch(&page, &request, cx.timeouts().navigation())).await?;
    cx.reply.value = Some(json!(response.ok_or_else(|| cx.blocked())?).to_string());
    Ok(())
}

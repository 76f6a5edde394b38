//! The current page's localStorage, or with `LOCAL` false its sessionStorage.

use forge_primitives::catalogue::{StorageEntry, StorageKey};

use super::{Context, Nothing};
use crate::{answer::code::quote, error::Result};

const fn area(local: bool) -> &'static str {
    if local { "localStorage" } else { "sessionStorage" }
}

pub(super) async fn list<const LOCAL: bool>(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let items = cx.page().await?.storage.web_storage(LOCAL).await?;
    cx.reply.results.extend(items.iter().map(|item| format!("{}={}", item.name, item.value).into()));
    if items.is_empty() {
        cx.result(format!("No {} items found", area(LOCAL)));
    }
    cx.code(format!("await page.{}.items();", area(LOCAL)));
    Ok(())
}

pub(super) async fn get<const LOCAL: bool>(cx: &mut Context<'_>, StorageKey { key }: StorageKey) -> Result<()> {
    let item = cx.page().await?.storage.web_storage(LOCAL).await?.into_iter().find(|item| item.name == key);
    cx.result(
        item.map_or_else(|| format!("{} key '{key}' not found", area(LOCAL)), |item| format!("{key}={}", item.value)),
    );
    cx.code(format!("await page.{}.getItem({});", area(LOCAL), quote(&key)));
    Ok(())
}

pub(super) async fn set<const LOCAL: bool>(
    cx: &mut Context<'_>,
    StorageEntry { key, value }: StorageEntry,
) -> Result<()> {
    cx.page().await?.storage.change_web_storage(LOCAL, Some(&key), Some(&value)).await?;
    cx.code(format!("await page.{}.setItem({}, {});", area(LOCAL), quote(&key), quote(&value)));
    Ok(())
}

pub(super) async fn delete<const LOCAL: bool>(cx: &mut Context<'_>, StorageKey { key }: StorageKey) -> Result<()> {
    cx.page().await?.storage.change_web_storage(LOCAL, Some(&key), None).await?;
    cx.code(format!("await page.{}.removeItem({});", area(LOCAL), quote(&key)));
    Ok(())
}

pub(super) async fn clear<const LOCAL: bool>(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    cx.page().await?.storage.change_web_storage(LOCAL, None, None).await?;
    cx.code(format!("await page.{}.clear();", area(LOCAL)));
    Ok(())
}

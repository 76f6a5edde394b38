//! Assertions, and locators, for agents that write tests.

use browser_driver::{ElementProperty, Target};
use forge_primitives::catalogue::{Control, OnElement, VerifyElement, VerifyList, VerifyText, VerifyValue};
use serde_json::Value;

use super::Context;
use crate::{
    Error,
    answer::code::{Step, locator_language},
    error::Result,
};

fn done(cx: &mut Context<'_>, assertion: Step<'_>) -> Result<()> {
    cx.step(assertion);
    cx.result("Done");
    Ok(())
}

fn visible(cx: &mut Context<'_>, found: Option<Target>, otherwise: String) -> Result<()> {
    done(cx, Step::ExpectVisible(&found.ok_or(Error::Reported(otherwise))?.code))
}

pub(super) async fn generate_locator(cx: &mut Context<'_>, OnElement { target, .. }: OnElement) -> Result<()> {
    cx.shows_locators = true;
    let (_, target) = cx.page_and_target(&target).await?;
    cx.result(target.locator);
    Ok(())
}

pub(super) async fn element_visible(
    cx: &mut Context<'_>,
    VerifyElement { role, accessible_name }: VerifyElement,
) -> Result<()> {
    let found = cx
        .page()
        .await?
        .locator
        .find_by_role(&role, &accessible_name, locator_language(cx.caller.config().codegen))
        .await?;
    visible(cx, found, format!("Element with role \"{role}\" and accessible name \"{accessible_name}\" not found"))
}

pub(super) async fn text_visible(cx: &mut Context<'_>, VerifyText { text }: VerifyText) -> Result<()> {
    let found = cx.page().await?.locator.find_by_text(&text, locator_language(cx.caller.config().codegen)).await?;
    visible(cx, found, "Text not found".into())
}

pub(super) async fn list_visible(cx: &mut Context<'_>, VerifyList { target, items, .. }: VerifyList) -> Result<()> {
    let page = cx.page().await?;
    let list = cx.target(&page, &target).await?;
    let mut yaml = "- list:".to_owned();
    for item in items {
        let entry = page.locator.text_within(&list, &item).await?;
        if page.locator.count(&entry).await? == 0 {
            return Err(Error::Reported(format!("Item \"{item}\" not found")));
        }
        yaml += &format!(
            "\n  - listitem: {}",
            page.elements.read(&entry, ElementProperty::TextContent, cx.timeouts().expect()).await?
        );
    }
    let body = cx.target(&page, "body").await?;
    done(cx, Step::ExpectSnapshot(&body.code, &yaml))
}

pub(super) async fn value(cx: &mut Context<'_>, VerifyValue { r#type, target, value, .. }: VerifyValue) -> Result<()> {
    let (page, target) = cx.page_and_target(&target).await?;
    let (reading, expected, assertion) = match r#type {
        Control::Checkbox | Control::Radio => {
            (ElementProperty::Checked, Value::from(value == "true"), Step::ExpectChecked(&target.code, value == "true"))
        }
        _ => (ElementProperty::InputValue, Value::from(&*value), Step::ExpectValue(&target.code, &value)),
    };
    let actual = page.elements.read(&target, reading, cx.timeouts().expect()).await?;
    if actual != expected {
        let actual = actual.as_str().map_or_else(|| actual.to_string(), str::to_owned);
        return Err(Error::Reported(format!("Expected value \"{value}\", but got \"{actual}\"")));
    }
    done(cx, assertion)
}

//! Typing, keys and form controls.

use browser_driver::SelectBy;
use forge_primitives::catalogue::{Control, Field, FillForm, OnElement, PressKey, SelectOption, Type};
use futures_util::FutureExt;

use super::{Context, Entry};
use crate::{
    answer::code::{Step, quote},
    error::Result,
};

pub(super) async fn type_text(cx: &mut Context<'_>, arguments: Type) -> Result<()> {
    let (page, target) = cx.page_and_target(&arguments.target).await?;
    let submit = arguments.submit == Some(true);
    let slowly = arguments.slowly == Some(true);
    let limit = cx.timeouts().action();
    let entry = Entry::of(&arguments.text, cx.session, cx.caller).await?;
    let shown = entry.shown();
    if slowly {
        cx.code(format!(
            "await page.{}.pressSequentially({});",
            target.locator,
            shown.render(cx.caller.config().codegen, quote)
        ));
    } else {
        cx.step(Step::Fill(&target.code, shown));
    }
    if submit {
        cx.step(Step::Press(&target.code, "Enter"));
    }
    let entered = cx.entered;
    let typing = async {
        if slowly {
            entry.press(&page, &target, limit).await?;
        } else {
            entry.fill(&page, &target, limit).await?;
        }
        if submit {
            if let Some(entered) = entered
                && let Err(difference) = entered.check(&page).await
            {
                return Ok(Err(difference));
            }
            page.elements.focus(&target, limit).await?;
            page.input.press("Enter").await?;
        }
        Ok(Ok(()))
    };
    let outcome = if submit || slowly {
        cx.show_page();
        cx.act(&page, typing).await?
    } else {
        cx.act_briefly(&page, typing).await?
    };
    outcome.unwrap_or(Ok(()))
}

pub(super) async fn press_key(cx: &mut Context<'_>, PressKey { key }: PressKey) -> Result<()> {
    let page = cx.page().await?;
    cx.code(format!("// Press {}", key.replace(['\n', '\r'], " ")));
    cx.code(format!("await page.keyboard.press({});", quote(&key)));
    if key == "Enter" {
        cx.show_page();
        cx.act(&page, page.input.press(&key)).await.map(drop)
    } else {
        cx.act_briefly(&page, page.input.press(&key)).await.map(drop)
    }
}

pub(super) async fn focus(cx: &mut Context<'_>, OnElement { target, .. }: OnElement) -> Result<()> {
    let (page, target) = cx.page_and_target(&target).await?;
    cx.act_with(&page, None, page.elements.focus(&target, cx.timeouts().action())).await.map(drop)
}

pub(super) async fn fill_form(cx: &mut Context<'_>, FillForm { fields }: FillForm) -> Result<()> {
    let page = cx.page().await?;
    let limit = cx.timeouts().action();
    for (index, Field { target, r#type, value, .. }) in fields.iter().enumerate() {
        let target = cx.target(&page, target).await?;
        page.overlay.announce(&format!("Fill {}", target.locator), browser_driver::Spot::Element(&target), limit).await;
        let filling = match r#type {
            Control::Textbox | Control::Slider => {
                let entry = Entry::of(value, cx.session, cx.caller).await?;
                cx.step(Step::Fill(&target.code, entry.shown()));
                let page = &page;
                let target = &target;
                async move { entry.fill(page, target, limit).await }.boxed()
            }
            Control::Checkbox | Control::Radio => {
                cx.step(Step::SetChecked(&target.code, value == "true"));
                page.elements.set_checked(&target, value == "true", limit).boxed()
            }
            Control::Combobox => {
                let labels = std::slice::from_ref(value);
                cx.step(Step::Select(&target.code, labels));
                page.elements.choose(&target, labels, SelectBy::Label, limit).boxed()
            }
        };
        if index + 1 < fields.len() {
            cx.act_in_passing(&page, filling).await?;
        } else {
            cx.act_briefly(&page, filling).await?;
        }
    }
    Ok(())
}

pub(super) async fn select_option(
    cx: &mut Context<'_>,
    SelectOption { target, values, .. }: SelectOption,
) -> Result<()> {
    let (page, target) = cx.page_and_target(&target).await?;
    cx.show_page();
    cx.step(Step::Select(&target.code, &values));
    let choosing = page.elements.choose(&target, &values, SelectBy::ValueOrLabel, cx.timeouts().action());
    cx.act_briefly(&page, choosing).await.map(drop)
}

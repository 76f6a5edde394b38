//! Typing, keys and form controls.

use browser_driver::SelectBy;
use serde::Deserialize;

use super::{Context, arguments};
use crate::{
    answer::code::{Step, quote},
    error::Result,
};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Control {
    Textbox,
    Slider,
    Checkbox,
    Radio,
    Combobox,
}

arguments! {
    Type { target: String, text: String, submit: Option<bool>, slowly: Option<bool> }
    PressKey { key: String }
    FillForm { fields: Vec<Field> }
    Field { target: String, r#type: Control, value: String }
    SelectOption { target: String, values: Vec<String> }
}

pub(super) async fn type_text(cx: &mut Context<'_>, arguments: Type) -> Result<()> {
    let (page, target) = cx.page_and_target(&arguments.target).await?;
    let (submit, slowly, limit) =
        (arguments.submit == Some(true), arguments.slowly == Some(true), cx.timeouts().action());
    let (text, shown) = cx.secret_or(&arguments.text);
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
    let typing = async {
        if slowly {
            page.focus(&target, limit).await?;
            page.type_text(text).await?;
        } else {
            page.fill(&target, text, limit).await?;
        }
        if submit {
            page.focus(&target, limit).await?;
            page.press("Enter").await?;
        }
        Ok(())
    };
    if submit || slowly {
        cx.show_page();
        cx.act(&page, typing).await.map(drop)
    } else {
        cx.act_briefly(&page, typing).await.map(drop)
    }
}

pub(super) async fn press_key(cx: &mut Context<'_>, PressKey { key }: PressKey) -> Result<()> {
    let page = cx.page().await?;
    cx.code(format!("// Press {}", key.replace(['\n', '\r'], " ")));
    cx.code(format!("await page.keyboard.press({});", quote(&key)));
    if key == "Enter" {
        cx.show_page();
        cx.act(&page, page.press(&key)).await.map(drop)
    } else {
        cx.act_briefly(&page, page.press(&key)).await.map(drop)
    }
}

pub(super) async fn fill_form(cx: &mut Context<'_>, FillForm { fields }: FillForm) -> Result<()> {
    let (page, limit) = (cx.page().await?, cx.timeouts().action());
    for Field { target, r#type, value } in &fields {
        let target = cx.target(&page, target).await?;
        page.announce(&format!("Fill {}", target.locator), browser_driver::Spot::Element(&target), limit).await;
        match r#type {
            Control::Textbox | Control::Slider => {
                let (text, shown) = cx.secret_or(value);
                cx.step(Step::Fill(&target.code, shown));
                cx.act_briefly(&page, page.fill(&target, text, limit)).await?
            }
            Control::Checkbox | Control::Radio => {
                cx.step(Step::SetChecked(&target.code, value == "true"));
                cx.act_briefly(&page, page.set_checked(&target, value == "true", limit)).await?
            }
            Control::Combobox => {
                let labels = std::slice::from_ref(value);
                cx.step(Step::Select(&target.code, labels));
                cx.act_briefly(&page, page.select(&target, labels, SelectBy::Label, limit)).await?
            }
        };
    }
    Ok(())
}

pub(super) async fn select_option(cx: &mut Context<'_>, SelectOption { target, values }: SelectOption) -> Result<()> {
    let (page, target) = cx.page_and_target(&target).await?;
    cx.show_page();
    cx.step(Step::Select(&target.code, &values));
    cx.act_briefly(&page, page.select(&target, &values, SelectBy::ValueOrLabel, cx.timeouts().action())).await.map(drop)
}

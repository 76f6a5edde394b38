//! `browser_styles`.

use browser_driver::{Cause, Error::NoMatch, Origin, Rule, StyleValue};

use super::{Group, Wording};
use crate::{
    Error,
    error::Result,
    tools::{Context, arguments},
};

const MAX_PROPERTIES: usize = 50;
const MOST_BEATEN: usize = 2;

arguments! {
    Explain { target: String, properties: Option<Vec<String>> }
}

pub(in crate::tools) async fn styles(cx: &mut Context<'_>, Explain { target, properties }: Explain) -> Result<()> {
    let properties = Vec::from_iter(properties.iter().flatten().map(|name| name.trim().to_owned()));
    if properties.len() > MAX_PROPERTIES {
        return Err(Error::Argument(format!("properties: at most {MAX_PROPERTIES} are explained at once")));
    }
    let (page, element) = cx.page_and_target(&target).await.map_err(|error| match error {
        Error::Browser(error @ NoMatch(_)) if target.to_lowercase().contains("role") => {
            Error::Refused(format!("{error} A role matches only what shows. Name a hidden element by text or CSS."))
        }
        error => error,
    })?;
    let styles = cx.examine(&page, page.styles(&element, &properties)).await?;

    let wording = cx.wording(&page);
    let mut groups = vec![Group::line(format!("{}, box: {}", wording.element(&styles.element), styles.r#box))];
    groups.extend(styles.causes.iter().map(|cause| wording.cause(cause)));
    groups.extend(styles.causes.is_empty().then(|| Group::line("Nothing hides, clips or covers it.".into())));
    groups.extend(Group::of("Winning rules", styles.values.iter().map(|value| wording.value(value))));
    groups.extend(wording.unread_maps(&styles.unread_maps));
    cx.report("styles", &groups).await
}

impl Wording<'_> {
    fn cause(&self, Cause { text, by, rules }: &Cause) -> Group {
        let by = by.as_ref().map(|it| format!(": {}", self.element(it))).unwrap_or_default();
        Group { head: format!("{text}{by}"), items: rules.iter().map(|rule| self.rule(rule)).collect() }
    }

    fn value(&self, StyleValue { property, value, is_animated, rule, beats }: &StyleValue) -> String {
        let computed = format!("{property}: {value}");
        let source = rule.as_ref().map_or("no rule sets it".into(), |rule| self.rule(rule));
        let is_as_written = value.is_empty() || rule.as_ref().is_some_and(|rule| rule.text.starts_with(&computed));
        let mut line =
            if is_as_written && rule.is_some() { source } else { format!("{}, from {source}", self.short(&computed)) };
        line = line.replace(", from no rule", ", and no rule");
        line.extend(is_animated.then_some("; an animation overrides it"));
        line.extend(beats.iter().take(MOST_BEATEN).map(|rule| format!("; beats {}", self.rule(rule))));
        line
    }

    fn rule(&self, rule: &Rule) -> String {
        let (selector, text) = (self.short(&rule.selector), self.short(&rule.text));
        let written = match (rule.origin, &rule.place) {
            (Origin::Attributes | Origin::Inline, _) => format!("{text} in {selector}"),
            (Origin::Browser, _) => format!("{selector} {{ {text} }} of the browser"),
            (Origin::Sheet, Some(place)) => format!("{selector} {{ {text} }} at {}", self.place(place)),
            (Origin::Sheet, None) => format!("{selector} {{ {text} }} in a sheet that a script made"),
        };
        written + &rule.from.as_ref().map(|it| format!(", inherited from {}", self.element(it))).unwrap_or_default()
    }
}

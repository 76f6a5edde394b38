//! `browser_styles`.

use browser_driver::{Cause, Error::NoMatch, Rule, RuleOrigin, StyleValue};
use forge_primitives::catalogue::Styles;

use super::{Group, Wording};
use crate::{Error, error::Result, tools::Context};

const MAX_PROPERTIES: usize = 50;
const MOST_IN_LINE: usize = 12;
const MOST_BEATEN: usize = 2;

pub(in crate::tools) async fn styles(cx: &mut Context<'_>, Styles { target, properties }: Styles) -> Result<()> {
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
    let styles = cx.examine(&page, page.debug.styles(&element, &properties)).await?;

    let wording = cx.wording(&page);
    let mut groups = vec![Group::line(format!("{}, box: {}", wording.element(&styles.element), styles.r#box))];
    groups.extend(styles.causes.iter().map(|cause| wording.cause(cause)));
    groups.extend(styles.causes.is_empty().then(|| Group::line("Nothing hides, clips or covers it.".into())));
    let by_property = styles.values.iter().map(|value| wording.value(value));
    let winners = if properties.is_empty() { wording.by_rule(&styles.values) } else { by_property.collect() };
    groups.extend(Group::of("Winning rules", winners));
    groups.extend(wording.unread_maps(&styles.unread_maps));
    cx.report("styles", &groups).await
}

impl Wording<'_> {
    fn cause(&self, Cause { text, by, rules }: &Cause) -> Group {
        let by = by.as_ref().map(|it| format!(": {}", self.element(it))).unwrap_or_default();
        Group { head: format!("{text}{by}"), items: rules.iter().map(|rule| self.rule(rule)).collect() }
    }

    /// One line for each rule, with those of its declarations that win.
    fn by_rule(&self, values: &[StyleValue]) -> Vec<String> {
        let mut rules: Vec<(&Rule, Vec<String>)> = Vec::new();
        for (rule, is_animated) in values.iter().filter_map(|it| Some((it.rule.as_ref()?, it.is_animated))) {
            let text = self.short(&rule.text) + if is_animated { " (animated)" } else { "" };
            let is_same = |it: &Rule| (&it.selector, &it.place, &it.from) == (&rule.selector, &rule.place, &rule.from);
            match rules.iter_mut().find(|(known, _)| is_same(known)) {
                Some((_, texts)) => texts.insert(0, text),
                None => rules.push((rule, vec![text])),
            }
        }
        let lines = rules.iter().flat_map(|(rule, texts)| texts.chunks(MOST_IN_LINE).map(move |texts| (rule, texts)));
        lines.map(|(rule, texts)| self.rule_with(rule, &texts.join("; "))).collect()
    }

    fn value(&self, StyleValue { property, value, is_animated, rule, beats }: &StyleValue) -> String {
        let computed = self.short(&format!("{property}: {value}"));
        let mut line = match rule {
            Some(rule) if value.is_empty() || rule.text == computed => self.rule(rule),
            Some(rule) => format!("{computed}, from {}", self.rule(rule)),
            None => format!("{computed}, and no rule sets it"),
        };
        line.extend(is_animated.then_some("; an animation overrides it"));
        line.extend(beats.iter().take(MOST_BEATEN).map(|rule| format!("; beats {}", self.rule(rule))));
        line
    }

    fn rule(&self, rule: &Rule) -> String {
        self.rule_with(rule, &self.short(&rule.text))
    }

    fn rule_with(&self, rule: &Rule, text: &str) -> String {
        let selector = self.short(&rule.selector);
        let written = match (rule.origin, &rule.place) {
            (RuleOrigin::Attributes | RuleOrigin::Inline, _) => format!("{text} in {selector}"),
            (RuleOrigin::Browser, _) => format!("{selector} {{ {text} }} of the browser"),
            (RuleOrigin::Sheet, Some(place)) => format!("{selector} {{ {text} }} at {}", self.place(place)),
            (RuleOrigin::Sheet, None) => format!("{selector} {{ {text} }} in a sheet that a script made"),
        };
        written + &rule.from.as_ref().map(|it| format!(", inherited from {}", self.element(it))).unwrap_or_default()
    }
}

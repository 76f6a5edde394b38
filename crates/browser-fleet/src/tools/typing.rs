//! What is typed for a text: itself, or the secret that it names.

use std::time::Duration;

use browser_driver::{Confinement, Page, Target};

use super::{Context, Nothing};
use crate::{
    answer::{Line, code::Text},
    caller::Caller,
    error::Result,
    session::Session,
    vault::SecretTerms,
};

/// What agents put around a name, as they would in a template or in code.
const WRAPPINGS: [&str; 6] = ["<secret>", "</secret>", "process.env", "os.environ", "secrets.", "env."];
/// A shorter name is too near to ordinary words for a slip to be told from them.
const LEAST_NAME_WITH_SLIP: usize = 6;

pub(super) struct Entry<'a> {
    session: &'a Session,
    caller: &'a Caller,
    given: &'a str,
    value: String,
    /// Set for a stored secret.
    terms: Option<&'a SecretTerms>,
}

impl<'a> Entry<'a> {
    pub async fn of(given: &'a str, session: &'a Session, caller: &'a Caller) -> Result<Self> {
        let stored = caller.stored_secret(given);
        let value = match (stored, caller.config().secrets.get(given).filter(|value| !value.is_empty())) {
            (Some(secret), _) => caller.vault.text_of(secret).await?,
            (None, Some(value)) => {
                session.trail(caller).add_secret(given, None, true);
                value.clone()
            }
            (None, None) => {
                if let Some(name) = names(caller).find(|name| is_near_miss(given, name)) {
                    session.note(format!(
                        "{given:?} was typed as plain text. To type the secret, give exactly its name: {name}"
                    ));
                }
                given.to_owned()
            }
        };
        Ok(Self { session, caller, given, value, terms: stored.map(|secret| &secret.terms) })
    }

    /// The text as generated code shows it.
    pub fn shown(&self) -> Text<'a> {
        if self.caller.has_secret(self.given) { Text::Secret(self.given) } else { Text::Plain(self.given) }
    }

    /// Replaces the text of a field, or moves a slider to the number.
    pub async fn fill(&self, page: &Page, target: &Target, limit: Duration) -> browser_driver::Result<()> {
        self.note_if_password(page, target).await;
        let filled = match self.terms {
            Some(terms) => {
                page.elements.enter_bound_text(target, &self.value, false, limit, |it| self.admit(terms, it)).await
            }
            None => page.elements.fill_or_slide(target, &self.value, limit).await,
        };
        // What the field holds may be a part of the secret, which redaction would not find.
        filled.map_err(|error| match error {
            browser_driver::Error::Mistyped(_) if self.caller.has_secret(self.given) => {
                browser_driver::Error::Refused("The secret was entered, but the field now holds something else.".into())
            }
            other => other,
        })
    }

    /// Adds to it, key by key.
    pub async fn press(&self, page: &Page, target: &Target, limit: Duration) -> browser_driver::Result<()> {
        self.note_if_password(page, target).await;
        if let Some(terms) = self.terms {
            return page.elements.enter_bound_text(target, &self.value, true, limit, |it| self.admit(terms, it)).await;
        }
        page.elements.focus(target, limit).await?;
        page.input.type_text(&self.value).await
    }

    /// The page may send a password as soon as it is typed, so the request log has to know it first.
    async fn note_if_password(&self, page: &Page, target: &Target) {
        if self.caller.notes_passwords || shows_bodies(self.session, self.caller) {
            page.recogniser.note_if_password(target, &self.value).await;
        }
    }

    fn admit(&self, terms: &SecretTerms, origin: &str) -> browser_driver::Result<()> {
        let typed = terms.allows(origin);
        self.session.trail(self.caller).add_secret(&terms.name, Some(origin), typed);
        if typed {
            self.caller.typed_secrets.add(&terms.name, &self.value, terms.lifetime(), &self.session.id);
        }
        let refusal = || {
            format!(
                "The secret {} was not typed: this field's origin is {origin}, and its own are {}.",
                terms.name,
                terms.origin_list()
            )
        };
        typed.then_some(()).ok_or_else(|| browser_driver::Error::Refused(refusal()))
    }
}

/// True if the bodies of the session's requests may be shown, in a HAR file or an approval.
pub(super) fn shows_bodies(session: &Session, caller: &Caller) -> bool {
    session.retained.requests.keeps_bodies() || session.policies(caller).confinement() == Confinement::Writes
}

fn names(caller: &Caller) -> impl Iterator<Item = &str> {
    let stored = caller.stored_secrets().iter().map(|secret| secret.terms.name.as_str());
    stored.chain(caller.config().secrets.iter().filter(|(_, value)| !value.is_empty()).map(|(name, _)| name.as_str()))
}

fn is_near_miss(given: &str, name: &str) -> bool {
    if given.len() > name.len() + 40 {
        return false;
    }
    let key = |text: &str| String::from_iter(text.chars().filter(|it| it.is_alphanumeric())).to_lowercase();
    let bare = key(&WRAPPINGS.iter().fold(given.to_owned(), |text, wrapping| text.replace(wrapping, "")));
    let slips = if name.len() < LEAST_NAME_WITH_SLIP { 0 } else { 2 };
    // A part of a name, as PASSWORD is of SHOP_PASSWORD, counts only where it is written like one.
    let is_part =
        bare.len() >= LEAST_NAME_WITH_SLIP && !given.contains(char::is_lowercase) && key(name).contains(&bare);
    !bare.is_empty() && (is_part || strsim::osa_distance(&bare, &key(name)) <= slips)
}

pub(super) async fn list(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let caller = cx.caller;
    let describe = |name| match caller.stored_secret(name) {
        Some(secret) if secret.value().is_none() => format!("- {name}: it cannot be read just now"),
        Some(secret) => format!(
            "- {name}: {}on {}",
            if secret.terms.totp { "a one-time code, " } else { "" },
            secret.terms.origin_list()
        ),
        None => format!("- {name}: on any page"),
    };
    let lines = std::collections::BTreeSet::from_iter(names(caller).map(describe));
    cx.result(Line::own(if lines.is_empty() {
        "There are no secrets.".into()
    } else {
        Vec::from_iter(lines).join("\n")
    }));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::is_near_miss;

    #[test]
    fn a_near_miss_is_a_name_with_a_slip_or_a_wrapping() {
        for given in [
            "shop_password",
            "SHOP_PASWORD",
            "${SHOP_PASSWORD}",
            "<secret>SHOP_PASSWORD</secret>",
            "process.env.SHOP_PASSWORD",
            "PASSWORD",
        ] {
            assert!(is_near_miss(given, "SHOP_PASSWORD"), "{given}");
        }
        for (given, name) in [("shop", "SHOP_PASSWORD"), ("my password", "SHOP_PASSWORD"), ("pen", "PIN"), ("", "PIN")]
        {
            assert!(!is_near_miss(given, name), "{given}");
        }
    }
}

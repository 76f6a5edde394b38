//! Checks the declared commands, events and fields against the protocol that the installed Chromium serves.
//!
//! Each type is deserialized from its description in that protocol. Serde then names every field and variant that the
//! type has, and fails if a field's type does not fit.

use serde::{
    Deserializer,
    de::{
        DeserializeOwned, Error as _, IntoDeserializer, Visitor,
        value::{Error, MapAccessDeserializer, MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};
use serde_json::{Value, json};

use super::{Command, Event, Fields, protocol::check_declarations};

/// What only our extension speaks.
const RELAY_DOMAIN: &str = "Relay";
const RELAY_FIELD: &str = "heldBy";
/// Arrays are empty below this depth, which ends types that contain themselves.
const MAX_DEPTH: usize = 8;

pub(super) struct Checker {
    protocol: Value,
    faults: Vec<String>,
}

impl Checker {
    pub fn command<C: Command + DeserializeOwned>(&mut self, method: &str) {
        self.check::<C>(method, "commands", "parameters");
        self.check::<C::Reply>(method, "commands", "returns");
    }

    pub fn event<E: DeserializeOwned>(&mut self, method: &str) {
        self.check::<E>(method, "events", "parameters");
    }

    fn check<T: DeserializeOwned>(&mut self, method: &str, list: &str, part: &str) {
        let (domain, name) = method.split_once('.').unwrap();
        let Some(message) = find(&self.protocol, domain, list, name) else {
            return self.faults.extend((domain != RELAY_DOMAIN).then(|| format!("{method} is not in the {list}")));
        };
        let node = &json!({ "type": "object", "properties": message.list(part) });
        let is_sent = (list, part) == ("commands", "parameters");
        if let Err(fault) = T::deserialize(Schema { protocol: &self.protocol, domain, node, is_sent, depth: 0 }) {
            self.faults.push(format!("{method}: {fault}"));
        }
    }
}

fn find<'a>(protocol: &'a Value, domain: &str, list: &str, name: &str) -> Option<&'a Value> {
    let domain = protocol.list("domains").iter().find(|it| it["domain"] == domain)?;
    domain.list(list).iter().find(|it| it["name"] == name || it["id"] == name)
}

/// The description of one value, which deserializes as a sample of that value.
#[derive(Clone, Copy)]
struct Schema<'a> {
    protocol: &'a Value,
    domain: &'a str,
    node: &'a Value,
    is_sent: bool,
    depth: usize,
}

impl<'a> Schema<'a> {
    fn inner(self, node: &'a Value) -> Self {
        let Some(name) = node["$ref"].as_str() else { return Self { node, depth: self.depth + 1, ..self } };
        let (domain, name) = name.split_once('.').unwrap_or((self.domain, name));
        Self { domain, ..self }.inner(find(self.protocol, domain, "types", name).unwrap())
    }

    fn properties(self, owner: &str, names: &[&'static str]) -> Result<Vec<(&'static str, Self)>, Error> {
        let property = |&name: &&'static str| match self.node.list("properties").iter().find(|it| it["name"] == name) {
            Some(node) => Ok((name, self.inner(node))),
            None => Err(Error::custom(format!("the protocol has no {owner}.{name}"))),
        };
        names.iter().filter(|name| **name != RELAY_FIELD).map(property).collect()
    }
}

impl<'de> IntoDeserializer<'de> for Schema<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Schema<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.node.text("type") {
            "string" | "binary" => visitor.visit_str(""),
            "boolean" => visitor.visit_bool(true),
            "integer" => visitor.visit_u8(1),
            "number" => visitor.visit_f64(0.5),
            "array" => {
                let item = (self.depth < MAX_DEPTH).then(|| self.inner(&self.node["items"]));
                visitor.visit_seq(SeqDeserializer::new(item.into_iter()))
            }
            _ => visitor.visit_map(MapDeserializer::new(std::iter::empty::<(&str, Self)>())),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        // The protocol leaves some objects undescribed, such as `auxData`.
        let Some(described) = self.node["properties"].as_array() else { return self.deserialize_any(visitor) };
        let mut required = described.iter().filter(|it| self.is_sent && it["optional"] != true);
        if let Some(lacking) = required.find(|it| !fields.contains(&it.text("name"))) {
            return Err(Error::custom(format!("{name} lacks the required {}", lacking["name"])));
        }
        visitor.visit_map(MapDeserializer::new(self.properties(name, fields)?.into_iter()))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let Some(words) = self.node["enum"].as_array() else {
            let first = self.properties(name, variants)?.into_iter().take(1);
            return visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(first)));
        };
        match variants.iter().find(|&&word| word != "other" && !words.contains(&word.into())) {
            Some(word) => Err(Error::custom(format!("the protocol has no {name}::{word}"))),
            None => visitor.visit_enum(variants[0].into_deserializer()),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map identifier ignored_any
    }
}

pub(crate) fn assert_declarations_match(protocol: Value) {
    let mut checker = Checker { protocol, faults: Vec::new() };
    check_declarations(&mut checker);
    assert_eq!(checker.faults, [""; 0]);

    // The proxy passes a client's messages on as JSON, and names only their methods.
    let proxy = concat!(include_str!("../proxy/mod.rs"), include_str!("../proxy/commands.rs"));
    let is_word = |text: &str| !text.is_empty() && text.chars().all(char::is_alphabetic);
    let methods = proxy.split('"').filter_map(|text| text.split_once('.'));
    let methods: Vec<_> = methods.filter(|(domain, name)| is_word(domain) && is_word(name)).collect();
    assert!(methods.len() > 20);
    for (domain, name) in methods {
        let is_in = |list| find(&checker.protocol, domain, list, name).is_some();
        assert!(is_in("commands") || is_in("events"), "the proxy names {domain}.{name}");
    }

    // The check itself has to notice a wrong method, field, type and word, and a missing parameter.
    checker.event::<super::TargetCrashed>("Inspector.targetBurned");
    checker.event::<super::WindowOpen>("Page.frameStoppedLoading");
    checker.event::<super::Session>("Page.screencastFrame");

    checker.event::<super::FrameDetached>("Page.frameRequestedNavigation");
    checker.command::<super::EnablePage>("Page.navigate");
    assert_eq!(checker.faults.len(), 5, "{:?}", checker.faults);
}

#[test]
fn an_event_of_another_version_is_read() {
    let params = r#"{ "frameId": null, "reason": "evicted", "added": 1 }"#;
    let Ok(Some(Event::FrameDetached(event))) = Event::parse("Page.frameDetached", params) else { panic!() };
    assert_eq!((event.frame_id.as_str(), event.reason), ("", super::DetachReason::Other));
    assert!(matches!(Event::parse("Page.windowOpen", "{}"), Ok(Some(Event::WindowOpen(_)))));
    assert!(matches!(Event::parse("Page.unheardOf", "{}"), Ok(None)));
}

#[test]
fn an_unset_parameter_is_left_out_but_a_null_argument_is_sent() {
    assert_eq!(json!(super::HandleDialog { accept: false, prompt_text: None }), json!({ "accept": false }));
    assert_eq!(json!(super::CallArgument::Value(Value::Null)), json!({ "value": null }));
}

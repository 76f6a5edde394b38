//! Small changes to JSON objects.

use serde_json::Value;

/// Adds the keys of one object to another.
pub(crate) fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}

/// Takes these keys out of an object.
pub(crate) fn remove(object: &mut Value, keys: &[&str]) {
    if let Value::Object(object) = object {
        object.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

/// An object without its null members, which JavaScript would tell from absent ones.
pub(crate) fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(object) = &mut object {
        object.retain(|_, value| !value.is_null());
    }
    object
}
